//! A snapshot: the whole catalog at one version, in pieces that all cores can read at once.
//!
//! ```text
//! header   "MQSN", format (u32), the number of batches (u64)
//! batch    id (16 bytes), the version that archived it (u64)
//! piece    a line of JSON; the first is the catalog without its long lists
//! trailer  CRC-32 of all that
//! ```
//! Numbers are big-endian. Batches are binary because each commit of mail adds one for good.

use std::sync::Arc;

use bytes::BufMut;
use serde::{Deserialize, Serialize};

use super::id_run::checked;
use super::{ArchiveError, AttachedFile, Catalog, IdRun, Pending, SegmentFile, Shard, parallel};
use crate::model::{BatchId, Version};
use crate::schema::SCHEMA_FORMAT;
use crate::storage::Location;

const MAGIC: &[u8] = b"MQSN";
const FORMAT: u32 = 1;
const _: () = assert!(SCHEMA_FORMAT == 1, "a snapshot holds schemas: raise its FORMAT too");
const BATCH_BYTES: usize = 24;
const PIECE_ENTRIES: usize = 2048;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Piece {
    Rest(Box<Catalog>),
    Shards(Vec<Arc<Shard>>),
    IdRuns(Vec<IdRun>),
    Attached(Vec<(Location, AttachedFile)>),
    /// Of the generation with this number.
    Segments(u32, Vec<SegmentFile>),
    Pending(u32, Vec<Pending>),
}

/// Equal catalogs give equal bytes.
pub fn encode(mut catalog: Catalog) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    bytes.put_u32(FORMAT);
    bytes.put_u64(catalog.batches.len() as u64);
    for (batch, version) in catalog.batches.iter() {
        bytes.put_slice(&batch.0);
        bytes.put_u64(version.0);
    }
    let mut pieces = Vec::new();
    cut(catalog.shards.values().cloned(), Piece::Shards, &mut pieces);
    cut(std::mem::take(&mut catalog.id_runs), Piece::IdRuns, &mut pieces);
    let attached = Arc::unwrap_or_clone(std::mem::take(&mut catalog.attached));
    cut(attached, Piece::Attached, &mut pieces);
    for generation in catalog.generations_mut() {
        let number = generation.number;
        cut(
            std::mem::take(&mut generation.segments),
            |it| Piece::Segments(number, it),
            &mut pieces,
        );
        let pending = std::mem::take(&mut generation.pending).into_values();
        cut(pending, |it| Piece::Pending(number, it), &mut pieces);
    }
    for piece in [Piece::Rest(Box::new(catalog))].into_iter().chain(pieces) {
        serde_json::to_writer(&mut bytes, &piece).expect("the catalog's types have string keys");
        bytes.push(b'\n');
    }
    bytes.put_u32(crc32fast::hash(&bytes));
    bytes
}

fn cut<T>(
    entries: impl IntoIterator<Item = T>,
    piece: impl Fn(Vec<T>) -> Piece,
    pieces: &mut Vec<Piece>,
) {
    let mut entries = entries.into_iter().peekable();
    while entries.peek().is_some() {
        pieces.push(piece(entries.by_ref().take(PIECE_ENTRIES).collect()));
    }
}

pub fn decode(location: &Location, bytes: &[u8]) -> Result<Catalog, ArchiveError> {
    let malformed = || ArchiveError::damaged(location, "it is not laid out as a snapshot is");
    let content = checked(location, bytes)?.strip_prefix(MAGIC).ok_or_else(malformed)?;
    let (format, content) = content.split_first_chunk().ok_or_else(malformed)?;
    ArchiveError::check_format(location, u32::from_be_bytes(*format), FORMAT)?;
    let (count, content) = content.split_first_chunk().ok_or_else(malformed)?;
    let length = (u64::from_be_bytes(*count) as usize).saturating_mul(BATCH_BYTES);
    let (batches, text) = content.split_at_checked(length).ok_or_else(malformed)?;

    let mut start = 0;
    let lines: Vec<&[u8]> = memchr::memchr_iter(b'\n', text)
        .map(|end| &text[std::mem::replace(&mut start, end + 1)..end])
        .collect();
    let threads = parallel::cores().min(text.len() >> 20);
    let pieces = parallel::map(&lines, threads, |line| {
        // Checking a whole line is quicker than checking each string in it.
        let line = str::from_utf8(line).map_err(|error| ArchiveError::damaged(location, error))?;
        serde_json::from_str::<Piece>(line).map_err(|error| ArchiveError::damaged(location, error))
    });
    let mut pieces = pieces.into_iter();
    let Some(Piece::Rest(mut catalog)) = pieces.next().transpose()? else {
        return Err(malformed());
    };
    let mut attached = Vec::new();
    for piece in pieces {
        match piece? {
            Piece::Rest(_) => return Err(malformed()),
            Piece::Shards(shards) => {
                catalog.shards.extend(shards.into_iter().map(|it| (it.id, it)))
            }
            Piece::IdRuns(runs) => catalog.id_runs.extend(runs),
            Piece::Attached(files) => attached.extend(files),
            Piece::Segments(number, segments) => {
                let generation = catalog.generations_mut().find(|it| it.number == number);
                generation.ok_or_else(malformed)?.segments.extend(segments);
            }
            Piece::Pending(number, pending) => {
                let generation = catalog.generations_mut().find(|it| it.number == number);
                let pending = pending.into_iter().map(|it| (it.shard, it));
                generation.ok_or_else(malformed)?.pending.extend(pending);
            }
        }
    }
    catalog.attached = Arc::new(attached.into_iter().collect());
    catalog.batches.extend(batches.as_chunks::<BATCH_BYTES>().0.iter().map(|entry| {
        let version = u64::from_be_bytes(std::array::from_fn(|at| entry[16 + at]));
        (BatchId(std::array::from_fn(|at| entry[at])), Version(version))
    }));
    Ok(*catalog)
}
