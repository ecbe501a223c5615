//! The key of a record in one of our shards: `<id>.eml` (or `.msg`, `.tnef`, `.json`), a tab, and a JSON object with
//! `format`, `sha256` and the fields of [`Custody`]. Readers ignore fields that they do not know.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ArchiveError, StoredMessage};
use crate::mail;
use crate::model::{BatchId, ContentHash, DocumentId};
use crate::storage::Location;

const FORMAT: u32 = 1;

/// Where a copy came from. It lies in the shard, so that the index can be rebuilt without loss.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Custody {
    pub batch: BatchId,
    pub imported: Timestamp,
    pub custodian: String,
    /// Segments joined by `/`.
    pub folder: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The file that held the message.
    pub source: String,
    /// Where in that file, if it held many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_offset: Option<u64>,
    /// The date that the container gave, such as an mbox separator's or an IMAP server's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container_date: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversion: Option<Conversion>,
    /// What a collector was told to append it to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bucket: Option<String>,
    /// Where that collector ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub smtp: Option<SmtpEnvelope>,
    /// As IMAP spells them, such as `\Seen`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
}

/// Whom a message was delivered from and to, whatever its headers say.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SmtpEnvelope {
    /// Empty for a bounce.
    pub sender: String,
    pub recipients: Vec<String>,
}

impl fmt::Display for SmtpEnvelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from <{}>", self.sender)?;
        match self.recipients.is_empty() {
            true => Ok(()),
            false => write!(f, " to <{}>", self.recipients.join(">, <")),
        }
    }
}

/// The id of a copy that was not converted from a PST.
pub fn id_of_copy(
    sha256: &ContentHash,
    custodian: &str,
    folder: &str,
    bucket: Option<&str>,
    smtp: Option<&SmtpEnvelope>,
) -> DocumentId {
    if bucket.is_none() && smtp.is_none() {
        return DocumentId::of_imported(sha256, custodian, folder);
    }
    let mut addresses = Vec::new();
    if let Some(SmtpEnvelope { sender, recipients }) = smtp {
        // A mail server that tries again may name the recipients in another order.
        addresses.extend(recipients.iter().map(String::as_str));
        addresses.sort_unstable();
        addresses.dedup();
        addresses.insert(0, sender.as_str());
    }
    DocumentId::of_collected(sha256, custodian, folder, bucket.unwrap_or_default(), &addresses)
}

/// Marks a message whose stored bytes were made from an item of a PST or an OST.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Conversion {
    #[schema(value_type = String)]
    pub pst_sha256: ContentHash,
    /// The item's id in that file.
    pub node: u32,
}

impl Custody {
    /// The id that this copy gets when it is imported for `custodian`.
    pub fn id_under(&self, custodian: &str, sha256: &ContentHash) -> DocumentId {
        match &self.conversion {
            Some(from) => {
                DocumentId::of_converted(&from.pst_sha256, from.node, custodian, &self.folder)
            }
            None => {
                let (bucket, smtp) = (self.bucket.as_deref(), self.smtp.as_ref());
                id_of_copy(sha256, custodian, &self.folder, bucket, smtp)
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Details<C> {
    format: u32,
    sha256: ContentHash,
    #[serde(flatten)]
    custody: C,
}

pub fn encode(message: &StoredMessage) -> String {
    let details = Details { format: FORMAT, sha256: message.sha256, custody: &message.custody };
    let details = serde_json::to_string(&details).expect("custody has string keys");
    format!("{}.{}\t{details}", message.id, mail::file_extension(&message.raw))
}

/// Why a record gives no message.
#[derive(Debug, thiserror::Error)]
pub enum RecordFault {
    #[error("{0}")]
    Damaged(String),
    #[error(
        "a newer mailquarry wrote a record: it has format {0}, and this mailquarry reads format {FORMAT}; upgrade it"
    )]
    Newer(u32),
}

impl RecordFault {
    /// The reason, if it is damage. A newer record refuses its whole shard.
    pub fn into_damage(self, shard: &Location) -> Result<String, ArchiveError> {
        match self {
            Self::Damaged(reason) => Ok(reason),
            Self::Newer(found) => {
                Err(ArchiveError::Newer { location: shard.clone(), found, known: FORMAT })
            }
        }
    }
}

/// Refuses a key that a later release wrote.
pub fn check_format(shard: &Location, key: &str) -> Result<(), ArchiveError> {
    format_of(key).map_or(Ok(()), |found| ArchiveError::check_format(shard, found, FORMAT))
}

/// Looks at nothing else, since a newer format may have any name and any other fields.
fn format_of(key: &str) -> Option<u32> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    serde_json::from_str(key.split_once('\t')?.1).ok().map(|Versioned { format }| format)
}

pub fn decode(key: &str) -> Result<(DocumentId, ContentHash, Custody), RecordFault> {
    match parse(key) {
        Ok((id, details)) if details.format <= FORMAT => Ok((id, details.sha256, details.custody)),
        Ok((_, details)) => Err(RecordFault::Newer(details.format)),
        Err(reason) => Err(match format_of(key) {
            Some(format) if format > FORMAT => RecordFault::Newer(format),
            _ => RecordFault::Damaged(reason),
        }),
    }
}

fn parse(key: &str) -> Result<(DocumentId, Details<Custody>), String> {
    let unreadable = |reason: String| format!("a record's key cannot be read ({reason})");
    let (name, details) = key.split_once('\t').ok_or_else(|| unreadable("no tab".into()))?;
    let id = name.split('.').next().unwrap_or(name).parse().map_err(unreadable)?;
    Ok((id, serde_json::from_str(details).map_err(|error| unreadable(error.to_string()))?))
}

/// The id, and whether there was a conversion. Most of [`decode`]'s time goes on the other fields.
pub fn glance(key: &str) -> Option<(DocumentId, bool)> {
    #[derive(Deserialize)]
    struct Glance {
        format: u32,
        conversion: Option<Conversion>,
    }
    let (name, details) = key.split_once('\t')?;
    let Glance { format, conversion } = serde_json::from_str(details).ok()?;
    let id = name.split('.').next()?.parse().ok()?;
    (format <= FORMAT).then_some((id, conversion.is_some()))
}
