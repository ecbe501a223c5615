//! Id runs: sorted lists that say where each message lies. They are derived from the shards.
//!
//! ```text
//! header  "MQID", format (u32), the first id of each page (16 bytes each), CRC-32 of all that
//! page    up to 64 entries, then their CRC-32
//! entry   id (16 bytes), shard number (u32), block offset (u64), block length (u64), ordinal (u32)
//! ```
//! Numbers are big-endian. The catalog holds the number of entries and the list of shards.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::{Buf, BufMut};
use serde::{Deserialize, Serialize};

use super::ArchiveError;
use crate::model::{DocumentId, FileId};
use crate::storage::{Location, Storage};

const MAGIC: &[u8] = b"MQID";
const FORMAT: u32 = 1;
const ENTRY_BYTES: usize = 40;
const PAGE_ENTRIES: usize = 64;
const PAGE_BYTES: usize = PAGE_ENTRIES * ENTRY_BYTES + 4;
/// Reading this many unwanted pages costs less than another request.
const PAGES_BRIDGED: usize = 16;
const PAGES_PER_READ: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdRun {
    pub id: FileId,
    pub shards: Vec<FileId>,
    pub entries: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IdEntry {
    pub id: DocumentId,
    /// An index into the run's `shards`.
    pub shard: u32,
    pub place: Place,
}

/// Record number `ordinal` of the block at `offset`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub offset: u64,
    pub length: u64,
    pub ordinal: u32,
}

impl Place {
    pub fn block(self) -> Range<u64> {
        self.offset..self.offset + self.length
    }
}

pub fn encode(entries: &mut [IdEntry]) -> Vec<u8> {
    entries.sort_unstable_by_key(|entry| entry.id);
    let mut bytes = Vec::with_capacity(entries.len() * (ENTRY_BYTES + 1));
    bytes.put_slice(MAGIC);
    bytes.put_u32(FORMAT);
    for page in entries.chunks(PAGE_ENTRIES) {
        bytes.put_slice(&page[0].id.0);
    }
    bytes.put_u32(crc32fast::hash(&bytes));
    for page in entries.chunks(PAGE_ENTRIES) {
        let start = bytes.len();
        for entry in page {
            bytes.put_slice(&entry.id.0);
            bytes.put_u32(entry.shard);
            bytes.put_u64(entry.place.offset);
            bytes.put_u64(entry.place.length);
            bytes.put_u32(entry.place.ordinal);
        }
        bytes.put_u32(crc32fast::hash(&bytes[start..]));
    }
    bytes
}

/// Looks ids up. It keeps each run's header, a quarter of a byte per message.
#[derive(Default)]
pub struct IdRunReader {
    first_ids: Mutex<HashMap<FileId, Arc<[DocumentId]>>>,
}

impl IdRunReader {
    pub fn forget_all_but(&self, runs: &[IdRun]) {
        let mut kept = self.first_ids.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.len() > runs.len() {
            let live: HashSet<FileId> = runs.iter().map(|run| run.id).collect();
            kept.retain(|id, _| live.contains(id));
        }
    }

    /// The entries for those of the sorted `ids` that the run has.
    pub fn probe(
        &self,
        storage: &dyn Storage,
        location: &Location,
        run: &IdRun,
        ids: &[DocumentId],
    ) -> Result<Vec<IdEntry>, ArchiveError> {
        let first_ids = self.first_ids(storage, location, run)?;
        let mut wanted = Vec::with_capacity(ids.len());
        for id in ids {
            let page = first_ids.partition_point(|first| first <= id).checked_sub(1);
            wanted.extend(page.map(|page| (page, *id)));
        }
        let start_of = |page: usize| {
            let entries = (page * PAGE_ENTRIES).min(run.entries as usize);
            (header_bytes(run) + entries * ENTRY_BYTES + page * 4) as u64
        };
        let mut found = Vec::new();
        for group in wanted.chunk_by(|(a, _), (b, _)| {
            b - a <= PAGES_BRIDGED && a / PAGES_PER_READ == b / PAGES_PER_READ
        }) {
            let (first, last) = (group[0].0, group[group.len() - 1].0);
            let pages = storage.read_range(location, start_of(first)..start_of(last + 1))?;
            for on_page in group.chunk_by(|(a, _), (b, _)| a == b) {
                let start = (on_page[0].0 - first) * PAGE_BYTES;
                let page = checked(location, &pages[start..pages.len().min(start + PAGE_BYTES)])?;
                found.extend(on_page.iter().filter_map(|(_, id)| find(page, *id)));
            }
        }
        Ok(found)
    }

    fn first_ids(
        &self,
        storage: &dyn Storage,
        location: &Location,
        run: &IdRun,
    ) -> Result<Arc<[DocumentId]>, ArchiveError> {
        let kept = || self.first_ids.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(first_ids) = kept().get(&run.id) {
            return Ok(first_ids.clone());
        }
        let header = storage.read_range(location, 0..header_bytes(run) as u64)?;
        check_start(location, run, &header)?;
        let (ids, _) = checked(location, &header)?[8..].as_chunks();
        let first_ids: Arc<[DocumentId]> = ids.iter().copied().map(DocumentId).collect();
        kept().insert(run.id, first_ids.clone());
        Ok(first_ids)
    }
}

fn header_bytes(run: &IdRun) -> usize {
    8 + (run.entries as usize).div_ceil(PAGE_ENTRIES) * 16 + 4
}

/// Comes before all other checks, since a newer format may be laid out in any way.
fn check_start(location: &Location, run: &IdRun, bytes: &[u8]) -> Result<(), ArchiveError> {
    let Some((format, _)) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk) else {
        return Err(ArchiveError::damaged(location, "it does not start as an id run does"));
    };
    let format = u32::from_be_bytes(*format);
    // If the header's checksum is right for our format, only the number is damaged.
    if format > FORMAT
        && let Some(rest) = bytes.get(8..header_bytes(run))
        && checked(location, &[MAGIC, &FORMAT.to_be_bytes(), rest].concat()).is_ok()
    {
        return Err(ArchiveError::damaged(location, "a checksum does not match"));
    }
    ArchiveError::check_format(location, format, FORMAT)
}

/// The bytes before a final checksum, if it is right.
pub(super) fn checked<'a>(location: &Location, bytes: &'a [u8]) -> Result<&'a [u8], ArchiveError> {
    match bytes.split_last_chunk() {
        Some((content, sum)) if crc32fast::hash(content) == u32::from_be_bytes(*sum) => Ok(content),
        _ => Err(ArchiveError::damaged(location, "a checksum does not match")),
    }
}

fn find(page: &[u8], id: DocumentId) -> Option<IdEntry> {
    let (entries, _) = page.as_chunks::<ENTRY_BYTES>();
    let index = entries.binary_search_by(|entry| entry[..16].cmp(&id.0)).ok()?;
    Some(decode_entry(&entries[index]))
}

fn decode_entry(mut bytes: &[u8]) -> IdEntry {
    let (id, shard) = (DocumentId(bytes.get_u128().to_be_bytes()), bytes.get_u32());
    let place =
        Place { offset: bytes.get_u64(), length: bytes.get_u64(), ordinal: bytes.get_u32() };
    IdEntry { id, shard, place }
}

/// All entries of a run's file, with every byte of it checked.
pub fn decode(
    location: &Location,
    run: &IdRun,
    bytes: &[u8],
) -> Result<Vec<IdEntry>, ArchiveError> {
    check_start(location, run, bytes)?;
    let entries = run.entries as usize;
    let length = header_bytes(run) + entries * ENTRY_BYTES + entries.div_ceil(PAGE_ENTRIES) * 4;
    if bytes.len() != length {
        return Err(ArchiveError::damaged(
            location,
            format!("it has {} bytes, not {length}", bytes.len()),
        ));
    }
    let (header, pages) = bytes.split_at(header_bytes(run));
    checked(location, header)?;
    let mut entries = Vec::with_capacity(entries);
    for page in pages.chunks(PAGE_BYTES) {
        entries.extend(checked(location, page)?.chunks(ENTRY_BYTES).map(decode_entry));
    }
    Ok(entries)
}
