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
        let dated =
            chunk.items.into_par_iter().map(|(source, item)| identify(&source, item, id, started));
        let mut dated: Vec<_> = dated.collect();
        dated.sort_by_cached_key(|(sent, _)| *sent);
        batch.mailboxes.extend(chunk.mailboxes);
        batch.add(dated.into_iter().map(|(_, message)| message).collect())?;
        if batch.bytes() >= options.shard_bytes || batch.messages() >= SHARD_MESSAGES {
            added += std::mem::replace(&mut batch, Batch::new(archive, options.codec)).commit()?;
        }
    }
    Ok(added + batch.commit()?)
}

/// The message with its id and custody, and its sent time.
fn identify(
    source: &Source,
    item: MailItem,
    batch: BatchId,
    imported: Timestamp,
) -> (Option<Timestamp>, StoredMessage) {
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
    (
        glance.sent.or(item.container_date),
        StoredMessage { id, sha256, custody, raw: Bytes::from(item.raw) },
    )
}
