//! Hashes, sorts, compresses and commits chunks of mail while the next one is being read.

use std::sync::Arc;

use bytes::Bytes;
use jiff::{Timestamp, Unit};
use rayon::prelude::*;

use super::{ImportOptions, Source};
use crate::archive::{Archive, ArchiveError, Custody, Mailbox, StoredMessage};
use crate::ingest::batch::Batch;
use crate::mail::{self, MailItem};
use crate::model::{BatchId, ContentHash};

/// Bounds the ids that an open shard keeps in memory when messages are tiny.
const SHARD_MESSAGES: usize = 1_000_000;
const WEEK_SECONDS: i64 = 7 * 24 * 60 * 60;

/// The week, the likeness and the sent time. In this order copies and replies share a block, which
/// makes shards much smaller, and an export by date still needs few blocks at a time.
type Order = (Option<i64>, String, Option<Timestamp>);

#[derive(Default)]
pub struct Chunk {
    pub items: Vec<(Arc<Source>, MailItem)>,
    pub mailboxes: Vec<Mailbox>,
    pub bytes: usize,
}

/// Returns how many of the messages were new.
pub fn write_chunks(
    archive: &Archive,
    options: &ImportOptions,
    chunks: impl IntoIterator<Item = Chunk>,
) -> Result<u64, ArchiveError> {
    let started = Timestamp::now().round(Unit::Second).unwrap_or_default();
    let (mut batch, mut added) = (Batch::new(archive, options.codec), 0);
    for chunk in chunks {
        let id = batch.id;
        let placed =
            chunk.items.into_par_iter().map(|(source, item)| identify(&source, item, id, started));
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_cached_key(|(order, _)| order.clone());
        batch.mailboxes.extend(chunk.mailboxes);
        batch.add(placed.into_iter().map(|(_, message)| message).collect())?;
        if batch.bytes() >= options.shard_bytes || batch.messages() >= SHARD_MESSAGES {
            added += std::mem::replace(&mut batch, Batch::new(archive, options.codec)).commit()?;
        }
    }
    Ok(added + batch.commit()?)
}

/// The message with its id and custody, and its place among the others.
fn identify(
    source: &Source,
    item: MailItem,
    batch: BatchId,
    imported: Timestamp,
) -> (Order, StoredMessage) {
    let (sha256, glance) = (ContentHash::of(&item.raw), mail::glance(&item.raw));
    let custody = Custody {
        batch,
        imported,
        custodian: source.filing.custodian.clone(),
        folder: source.filing.folder.clone(),
        labels: glance.labels,
        source: source.location.to_string(),
        source_offset: item.offset,
        container_date: item.container_date,
        conversion: source.conversion,
        bucket: None,
        host: None,
        smtp: None,
        flags: Vec::new(),
    };
    let id = custody.id_under(&custody.custodian, &sha256);
    let sent = glance.sent.or(item.container_date);
    (
        (sent.map(|sent| sent.as_second() / WEEK_SECONDS), glance.likeness, sent),
        StoredMessage { id, sha256, custody, raw: Bytes::from(item.raw) },
    )
}
