//! What a commit can say. These types are stored as JSON, so their names are a format.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{AttachOptions, Hold, IdRun, PinList, Purge, Renames, Shard, StoredSchema};
use crate::model::{BatchId, ContentHash, FileId, IdSum, Period};
use crate::sequence_file::Damage;
use crate::storage::Location;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The first commit. `rebuilt` if it stands in for a catalog that was lost.
    Create {
        schema: StoredSchema,
        rebuilt: bool,
    },
    Archive(Arrival),
    /// Segments that hold the pending mail of `done`, except what is `left`.
    Index {
        generation: u32,
        done: Vec<Pending>,
        left: Vec<Pending>,
        segments: Vec<SegmentFile>,
    },
    /// Starts the next generation, in place of any other. It has all mail pending, or else starts
    /// with the live generation's segments.
    Begin {
        generation: u32,
        schema: StoredSchema,
        renames: Renames,
        keeps_segments: bool,
    },
    /// Makes the next or the previous generation live, and the live one previous.
    Switch {
        generation: u32,
        accepts_gaps: bool,
    },
    /// Gives up the next or the previous generation.
    Drop {
        generation: u32,
    },
    /// Other segments for the same mail.
    ReplaceSegments {
        generation: u32,
        old: Vec<FileId>,
        new: Vec<SegmentFile>,
    },
    /// One shard for the mail of several.
    MergeShards {
        old: Vec<FileId>,
        shard: Box<Shard>,
        id_run: IdRun,
    },
    ReplaceIdRuns {
        old: Vec<FileId>,
        new: Vec<IdRun>,
    },
    /// Inputs that could not be wholly archived, each with a reason, and those that now could.
    Failures {
        mended: Vec<String>,
        failed: BTreeMap<String, String>,
    },
    /// A rebuilt catalog has taken in all shards.
    Recovered,
    /// Attached files at or under `from` now lie at or under `to`.
    Move {
        from: Location,
        to: Location,
    },
    /// The version that this commit makes stays readable, and its mail is not purged.
    Pin {
        name: String,
        by: String,
    },
    /// Only these messages are kept from a purge.
    NarrowPin {
        name: String,
        messages: PinList,
    },
    Unpin {
        name: String,
    },
    Hold(Box<Hold>),
    Release {
        hold: FileId,
        by: String,
    },
    /// Commits may have been lost, and holds with them.
    DoubtHolds,
    ConfirmHolds {
        by: String,
    },
    Purge(Box<Purge>),
    /// Files that no commit names, and that none may name from now on.
    Condemn {
        files: Vec<String>,
    },
    /// Condemned files that have been deleted.
    Forget {
        files: Vec<String>,
    },
}

impl Change {
    /// About how many files it names.
    pub(super) fn files(&self) -> u64 {
        (match self {
            Self::Archive(arrival) => arrival.shards.len() + arrival.files.len(),
            Self::Index { done, segments, .. } => done.len() + segments.len(),
            Self::ReplaceSegments { old, .. }
            | Self::MergeShards { old, .. }
            | Self::ReplaceIdRuns { old, .. } => old.len(),
            Self::Purge(purge) => purge.shards.len() + purge.segments.len(),
            Self::Condemn { files } | Self::Forget { files } => files.len(),
            _ => 0,
        }) as u64
    }
}

/// Mail that one batch brings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrival {
    pub shards: Vec<Shard>,
    pub id_run: Option<IdRun>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mailboxes: Vec<Mailbox>,
    /// The attached files that have now been read to their end.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<(Location, AttachedFile)>,
    /// The files and folders that were given to `attach`, for `index --watch`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watched: Vec<(Location, AttachOptions)>,
    /// The batches named in recovered records, which count as archived by this commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recovered_batches: Vec<BatchId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AttachedFile {
    pub size: u64,
    /// The stretches that could not be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub damage: Vec<Damage>,
}

/// A mailbox file that was imported, remembered to notice it under another custodian.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mailbox {
    pub size: u64,
    pub first_message: ContentHash,
    pub custodian: String,
}

/// The part of a shard that a generation has yet to index.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pending {
    pub shard: FileId,
    /// Each starts and ends between blocks.
    pub ranges: Vec<Range<u64>>,
    pub messages: u64,
    pub id_sum: IdSum,
}

impl Pending {
    pub fn bytes(&self) -> u64 {
        self.ranges.iter().map(|range| range.end - range.start).sum()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentFile {
    pub id: FileId,
    pub period: Period,
    pub messages: u64,
    pub documents: u64,
    pub bytes: u64,
    pub sha256: ContentHash,
}
