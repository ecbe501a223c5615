use std::ops::Range;

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record_key::{self, RecordFault};
use super::{Custody, Naming, Pending};
use crate::mail::{self, Message};
use crate::model::{BatchId, ContentHash, DocumentId, FileId, IdSum, Limits};
use crate::sequence_file::{Block, Format, Record};
use crate::storage::Location;

/// Mail that was archived stays readable, however low the limit for new mail is set.
pub const LARGEST_STORED_MESSAGE: u64 = i32::MAX as u64;

/// A SequenceFile of ours, or a stretch of an attached one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub id: FileId,
    /// The batch that archived it, or the earliest of those that were merged into it.
    pub batch: BatchId,
    pub format: Format,
    /// From the start of its first block to the end of its last.
    pub range: Range<u64>,
    pub messages: u64,
    pub id_sum: IdSum,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// With the hash of the whole file.
    Imported {
        sha256: ContentHash,
    },
    Attached(Attached),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attached {
    pub location: Location,
    /// Of the file's header, which has `header_bytes`, and then the stretch.
    pub sha256: ContentHash,
    pub header_bytes: u64,
    pub time: Timestamp,
    pub naming: Naming,
    /// Records in the stretch that another shard already has or that were purged, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omitted: Vec<DocumentId>,
}

/// One copy of one mail item, byte for byte.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredMessage {
    pub id: DocumentId,
    pub sha256: ContentHash,
    pub custody: Custody,
    #[serde(skip)]
    pub raw: Bytes,
}

impl StoredMessage {
    /// With what only its SMTP envelope says.
    pub fn parse(&self, limits: &Limits) -> Message {
        let mut message = mail::parse(&self.raw, limits);
        if let Some(smtp) = &self.custody.smtp {
            mail::add_smtp_envelope(&mut message, &smtp.sender, &smtp.recipients);
        }
        message
    }
}

impl Shard {
    pub fn as_pending(&self) -> Pending {
        let ranges = vec![self.range.clone()];
        Pending { shard: self.id, ranges, messages: self.messages, id_sum: self.id_sum }
    }

    /// The messages that a block of this shard adds to the archive, or what is wrong with it.
    pub fn messages_in(&self, block: Block) -> Result<Vec<StoredMessage>, String> {
        let mut messages = Vec::with_capacity(block.records.len());
        for (ordinal, record) in (0..).zip(block.records) {
            messages
                .push(self.message(block.offset, ordinal, record).map_err(|it| it.to_string())?);
        }
        if let Origin::Attached(attached) = &self.origin {
            messages.retain(|message| attached.omitted.binary_search(&message.id).is_err());
        }
        Ok(messages)
    }

    pub(super) fn message(
        &self,
        offset: u64,
        ordinal: u32,
        record: Record,
    ) -> Result<StoredMessage, RecordFault> {
        let sha256 = ContentHash::of(&record.value);
        let (id, custody) = match &self.origin {
            Origin::Imported { .. } => {
                let (id, archived_hash, custody) = record_key::decode(&record.key)?;
                if archived_hash != sha256 {
                    return Err(RecordFault::Damaged(format!(
                        "message {id} does not match its hash"
                    )));
                }
                (id, custody)
            }
            Origin::Attached(attached) => {
                let names = attached.naming.of_key(&record.key);
                let custody = Custody {
                    batch: self.batch,
                    imported: attached.time,
                    custodian: names.custodian,
                    folder: names.folder,
                    labels: Vec::new(),
                    source: format!("{} (key {})", attached.location, record.key),
                    source_offset: Some(offset),
                    container_date: None,
                    conversion: None,
                    bucket: None,
                    host: None,
                    smtp: None,
                    flags: Vec::new(),
                };
                (DocumentId::of_record(&sha256, &self.format.sync, offset, ordinal), custody)
            }
        };
        Ok(StoredMessage { id, sha256, custody, raw: record.value })
    }
}
