//! Pins keep what an export reads from compaction, reindexing and purge.
//!
//! A pin's list is `MQPN`, the format (u32, big-endian), and sorted message ids of 16 bytes each.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::layout::id_in;
use super::{Archive, ArchiveError, Catalog, Change};
use crate::model::{BatchId, ContentHash, DocumentId, FileId, Version};

const MAGIC: &[u8; 4] = b"MQPN";
const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pin {
    /// The catalog version that stays readable.
    pub version: Version,
    pub by: String,
    pub since: Timestamp,
    /// The messages that no purge may remove. `None` is all that the version has.
    pub messages: Option<PinList>,
    /// What a read of the version needs. These may be condemned, and are not deleted.
    pub files: PinnedFiles,
}

/// Their ids, sorted. Names would take long to make for a large catalog.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PinnedFiles(Arc<[FileId]>);

impl PinnedFiles {
    /// The shards, the id runs and the live generation's segments.
    pub(super) fn of(catalog: &Catalog) -> Self {
        let mut ids: Vec<FileId> = catalog.shards.keys().copied().collect();
        ids.extend(catalog.id_runs.iter().map(|run| run.id));
        ids.extend(catalog.generation.segments.iter().map(|segment| segment.id));
        ids.sort_by_key(|id| u128::from_be_bytes(id.0));
        Self(ids.into())
    }

    pub fn contains(&self, name: &str) -> bool {
        id_in(name).is_some_and(|id| self.0.binary_search(&id).is_ok())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PinList {
    pub id: FileId,
    pub messages: u64,
    pub sha256: ContentHash,
}

impl Archive {
    /// Keeps the newest version readable until [`Self::unpin`], and returns it. If the name is
    /// pinned already, that pin's version is returned.
    pub fn pin(&self, name: &str, by: &str) -> Result<Version, ArchiveError> {
        loop {
            let catalog = self.catalog()?;
            if let Some(pin) = catalog.pins.get(name) {
                return Ok(pin.version);
            }
            let change = Change::Pin { name: name.to_owned(), by: by.to_owned() };
            self.try_commit(&catalog, BatchId::random(), change)?;
        }
    }

    /// Says which messages the pin is for, so that a purge may remove the others.
    pub fn narrow_pin(&self, name: &str, mut ids: Vec<DocumentId>) -> Result<(), ArchiveError> {
        ids.sort_unstable();
        ids.dedup();
        let mut bytes = [*MAGIC, FORMAT.to_be_bytes()].concat();
        bytes.extend(ids.iter().flat_map(|id| id.0));
        let (id, sha256) = (FileId::random(), ContentHash::of(&bytes));
        let location = self.layout.pin_list(id);
        self.write_file(&location, &bytes)?;
        let messages = PinList { id, messages: ids.len() as u64, sha256 };
        let outcome = self.commit(Change::NarrowPin { name: name.to_owned(), messages })?;
        outcome.inspect_err(|_| self.discard(&location)).map_err(ArchiveError::Refused)
    }

    /// Returns whether there was such a pin.
    pub fn unpin(&self, name: &str) -> Result<bool, ArchiveError> {
        Ok(self.commit(Change::Unpin { name: name.to_owned() })?.is_ok())
    }

    /// Sorted.
    pub fn read_pin_list(&self, list: &PinList) -> Result<Vec<DocumentId>, ArchiveError> {
        let location = self.layout.pin_list(list.id);
        let bytes = self.storage().read(&location)?;
        let content = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let Some((format, ids)) = content.filter(|_| ContentHash::of(&bytes) == list.sha256) else {
            return Err(ArchiveError::damaged(&location, "its hash is not the one in the catalog"));
        };
        ArchiveError::check_format(&location, u32::from_be_bytes(*format), FORMAT)?;
        Ok(ids.as_chunks().0.iter().copied().map(DocumentId).collect())
    }
}
