//! Archives messages that were sent to us one by one.

use bytes::Bytes;
use jiff::{Timestamp, Unit};
use serde::{Deserialize, Serialize};

use super::batch::{Batch, Receipt};
use crate::archive::{Archive, ArchiveError, Custody, SmtpEnvelope, StoredMessage, id_of_copy};
use crate::mail::{self, Entry, MailFile, MailItem};
use crate::model::{BatchId, ContentHash, DocumentId};
use crate::sequence_file::WriteCodec;

/// What a sender says of a message. A collector's log stores it as JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Envelope {
    pub custodian: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// How it came, for the record of its custody.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bucket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smtp: Option<SmtpEnvelope>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// When a server received it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_date: Option<Timestamp>,
}

impl Envelope {
    /// The id that a message with this hash gets.
    pub fn id_of(&self, sha256: &ContentHash) -> DocumentId {
        let (bucket, smtp) = (self.bucket.as_deref(), self.smtp.as_ref());
        id_of_copy(sha256, &self.custodian, &self.folder, bucket, smtp)
    }
}

/// Recognises one message as import does. `name` is that of its file, if it had one.
pub fn single_message(content: &[u8], name: &str, most_bytes: u64) -> Result<MailItem, String> {
    match mail::open(content, name, most_bytes).map_err(|error| error.to_string())? {
        MailFile::Single(Entry::Item(item)) => Ok(item),
        MailFile::Single(Entry::Failed { reason, .. }) => Err(reason),
        MailFile::NotMail(reason) => {
            Err(format!("only mail is archived, and this is not a message ({reason})"))
        }
        MailFile::Mailbox(mut entries) => match (entries.next(), entries.next()) {
            (Some(Ok(Entry::Item(item))), None) => Ok(item),
            (Some(Ok(Entry::Failed { reason, .. })), None) => Err(reason),
            _ => Err("this is a mailbox, not one message; upload or import it".into()),
        },
        MailFile::Pst(_) | MailFile::Packed(_) => {
            Err("this is a file of many items, not one message; upload or import it".into())
        }
    }
}

/// One message that is ready to be archived.
pub struct Delivery {
    envelope: Envelope,
    raw: Bytes,
    sha256: ContentHash,
}

impl Delivery {
    /// Refuses what [`single_message`] does.
    pub fn new(
        content: &[u8],
        name: &str,
        mut envelope: Envelope,
        most_bytes: u64,
    ) -> Result<Self, String> {
        let item = single_message(content, name, most_bytes)?;
        envelope.container_date = envelope.container_date.or(item.container_date);
        Ok(Self::verbatim(item.raw.into(), envelope))
    }

    /// Takes the bytes as they are, because a mail server has called them a message.
    pub fn verbatim(raw: Bytes, envelope: Envelope) -> Self {
        Self::hashed(ContentHash::of(&raw), raw, envelope)
    }

    pub(super) fn hashed(sha256: ContentHash, raw: Bytes, envelope: Envelope) -> Self {
        Self { envelope, raw, sha256 }
    }

    pub(super) fn stored(self, batch: BatchId, imported: Timestamp) -> StoredMessage {
        let Self { mut envelope, raw, sha256 } = self;
        let id = envelope.id_of(&sha256);
        envelope.labels.extend(mail::glance(&raw).labels);
        let custody = Custody {
            batch,
            imported,
            custodian: envelope.custodian,
            folder: envelope.folder,
            labels: envelope.labels,
            source: envelope.source,
            source_offset: None,
            container_date: envelope.container_date,
            conversion: None,
            bucket: envelope.bucket,
            host: envelope.host,
            smtp: envelope.smtp,
            flags: envelope.flags,
        };
        StoredMessage { id, sha256, custody, raw }
    }
}

/// Puts the new messages in one shard, with one commit. They are durable when this returns.
pub fn deliver(archive: &Archive, deliveries: Vec<Delivery>) -> Result<Vec<Receipt>, ArchiveError> {
    let now = Timestamp::now().round(Unit::Second).unwrap_or_default();
    let mut batch = Batch::new(archive, WriteCodec::Zstd);
    let receipts =
        batch.add(deliveries.into_iter().map(|it| it.stored(batch.id, now)).collect())?;
    batch.commit()?;
    Ok(receipts)
}
