//! What the steps hand to each other, each as one line of JSON. These names are a format.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::archive::{Archive, ArchiveError, Catalog, Generation, Pending, SegmentFile};
use crate::index::Indexed;
use crate::maintain::MaintainError;
use crate::model::{ContentHash, FileId, Version};

const FORMAT: u32 = 1;

/// What a task and its result are for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Heading {
    format: u32,
    /// Its number in the plan, from 1.
    pub task: u64,
    /// The hash of the first commit.
    archive: ContentHash,
    generation: u32,
    /// A catalog that was restored from a backup gives out generation numbers again.
    schema: ContentHash,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    #[serde(flatten)]
    pub heading: Heading,
    pub(super) index: Vec<Pending>,
    /// Each group of segments becomes one.
    pub(super) merge: Vec<Vec<FileId>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskResult {
    #[serde(flatten)]
    pub(super) heading: Heading,
    pub(super) indexed: Indexed,
    pub(super) merged: Vec<Merge>,
    pub(super) warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Merge {
    pub old: Vec<FileId>,
    pub new: SegmentFile,
}

impl Heading {
    pub(super) fn new(archive: ContentHash, generation: &Generation, task: u64) -> Self {
        let schema = schema_hash(generation);
        Self { format: FORMAT, task, archive, generation: generation.number, schema }
    }

    /// `None` if it was given up.
    pub(super) fn generation<'a>(&self, catalog: &'a Catalog) -> Option<&'a Generation> {
        catalog.generation_numbered(self.generation).filter(|it| schema_hash(it) == self.schema)
    }

    pub(super) fn check_archive(&self, identity: ContentHash) -> Result<(), MaintainError> {
        if self.archive == identity {
            return Ok(());
        }
        Err(MaintainError::Invalid(format!(
            "task {} was planned for another archive, or before this one's catalog was rebuilt",
            self.task
        )))
    }
}

fn schema_hash(generation: &Generation) -> ContentHash {
    let settings = serde_json::to_vec(&(&generation.schema, &generation.renames));
    ContentHash::of(&settings.expect("they hold no map"))
}

pub(super) fn identity(archive: &Archive) -> Result<ContentHash, ArchiveError> {
    let first = archive.log().read_commit(Version(1))?.map(|(_, hash)| hash);
    first.ok_or_else(|| ArchiveError::damaged(archive.root(), "its first commit is missing"))
}

/// Reads a [`Task`] or a [`TaskResult`].
pub fn read_line<T: DeserializeOwned>(line: &str) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Start {
        format: u32,
    }
    let Start { format } = serde_json::from_str(line).map_err(|error| error.to_string())?;
    if format > FORMAT {
        return Err(format!(
            "it has format {format}, and this mailquarry reads format {FORMAT}; upgrade it"
        ));
    }
    serde_json::from_str(line).map_err(|error| error.to_string())
}
