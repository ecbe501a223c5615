//! Sorts mail into periods, in memory while it fits and through a scratch file when it does not.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bytes::{Buf, BufMut, Bytes};
use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::archive::{ArchiveError, Cache, StoredMessage};
use crate::model::{Period, PeriodLength, Version};

const MEMORY_BYTES: usize = if cfg!(test) { 16 << 10 } else { 160 << 20 };
/// Mail goes to the scratch file in pieces of this size.
const PIECE_BYTES: usize = 2 << 20;
/// A worker holds about this much at a time, and puts like mail together within it.
const WINDOW_BYTES: usize = if cfg!(test) { 16 << 10 } else { 16 << 20 };
/// What a waiting message costs beside its own bytes.
const MESSAGE_OVERHEAD: usize = 500;
/// To keep every core busy, a period is shared out, but not in parts smaller than this.
const SMALLEST_SHARE_BYTES: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct Unindexed {
    pub stored: StoredMessage,
    pub sent: Option<Timestamp>,
    /// See [`crate::mail::Glance`].
    pub likeness: String,
    pub archived: Version,
}

/// A message, with the number of the pending shard that it came from.
pub type Numbered = (usize, Unindexed);

pub struct Regrouper<'a> {
    cache: &'a Cache,
    length: PeriodLength,
    periods: BTreeMap<Period, Vec<Piece>>,
    bytes_in_memory: usize,
    scratch: Option<File>,
}

#[derive(Default)]
struct Piece {
    bytes: usize,
    in_memory: Vec<Numbered>,
    spilled: Option<Range<u64>>,
}

/// Mail of one period for one worker.
pub struct Share {
    pub period: Period,
    pieces: VecDeque<Piece>,
    bytes: usize,
}

pub struct Scratch(Option<Mutex<File>>);

impl<'a> Regrouper<'a> {
    pub fn new(cache: &'a Cache, length: PeriodLength) -> Self {
        Self { cache, length, periods: BTreeMap::new(), bytes_in_memory: 0, scratch: None }
    }

    pub fn add(&mut self, shard: usize, messages: Vec<Unindexed>) -> Result<(), ArchiveError> {
        for message in messages {
            let pieces = self.periods.entry(Period::of(message.sent, self.length)).or_default();
            let piece = match pieces.last_mut() {
                Some(piece) if piece.spilled.is_none() && piece.bytes < PIECE_BYTES => piece,
                _ => pieces.push_mut(Piece::default()),
            };
            let bytes = message.stored.raw.len() + MESSAGE_OVERHEAD;
            piece.bytes += bytes;
            self.bytes_in_memory += bytes;
            piece.in_memory.push((shard, message));
        }
        if self.bytes_in_memory > MEMORY_BYTES {
            self.spill()?;
        }
        Ok(())
    }

    fn spill(&mut self) -> Result<(), ArchiveError> {
        let scratch = match &mut self.scratch {
            Some(file) => file,
            none => none.insert(self.cache.scratch_file()?),
        };
        let scratch = Mutex::new(scratch);
        let pieces: Vec<&mut Piece> =
            self.periods.values_mut().flatten().filter(|it| it.spilled.is_none()).collect();
        let spilled = pieces.into_par_iter().try_for_each(|piece| {
            let packed = pack(std::mem::take(&mut piece.in_memory))?;
            let mut scratch = scratch.lock().unwrap_or_else(PoisonError::into_inner);
            let start = scratch.stream_position()?;
            piece.spilled = Some(start..start + packed.len() as u64);
            scratch.write_all(&packed)
        });
        self.bytes_in_memory = 0;
        spilled.map_err(|cause| self.cache.error(cause))
    }

    /// The work for `workers` workers, largest first so that they finish together.
    pub fn finish(mut self, workers: usize) -> Result<(Vec<Share>, Scratch), ArchiveError> {
        if self.scratch.is_some() {
            self.spill()?;
        }
        let total: usize = self.periods.values().flatten().map(|piece| piece.bytes).sum();
        let share_bytes = total.div_ceil(workers).max(SMALLEST_SHARE_BYTES);
        let mut shares: Vec<Share> = Vec::new();
        for (period, pieces) in self.periods {
            for piece in pieces {
                let share = match shares.last_mut() {
                    Some(share) if share.period == period && share.bytes < share_bytes => share,
                    _ => shares.push_mut(Share { period, pieces: VecDeque::new(), bytes: 0 }),
                };
                share.bytes += piece.bytes;
                share.pieces.push_back(piece);
            }
        }
        shares.sort_by_key(|share| std::cmp::Reverse(share.bytes));
        Ok((shares, Scratch(self.scratch.map(Mutex::new))))
    }
}

impl Share {
    /// The next part of its mail; `None` at the end. Like mail lies side by side, which lets the
    /// blocks of stored text be small and still compress well.
    pub fn next_window(&mut self, scratch: &Scratch) -> io::Result<Option<Vec<Numbered>>> {
        let (mut window, mut bytes) = (Vec::new(), 0);
        while bytes < WINDOW_BYTES
            && let Some(piece) = self.pieces.pop_front()
        {
            bytes += piece.bytes;
            window.append(&mut scratch.load(piece)?);
        }
        window.sort_by_cached_key(|(_, it)| (it.likeness.clone(), it.sent));
        Ok((bytes > 0).then_some(window))
    }
}

impl Scratch {
    fn load(&self, piece: Piece) -> io::Result<Vec<Numbered>> {
        let (Some(range), Some(file)) = (piece.spilled, &self.0) else {
            return Ok(piece.in_memory);
        };
        let mut packed = vec![0; (range.end - range.start) as usize];
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut packed)?;
        drop(file);
        unpack(&packed)
    }
}

/// A zstd frame with a checksum. For each message: two lengths, its details as JSON, its bytes.
fn pack(messages: Vec<Numbered>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for message in messages {
        let (details, raw) = (serde_json::to_vec(&message)?, &message.1.stored.raw);
        bytes.put_u64(details.len() as u64);
        bytes.put_u64(raw.len() as u64);
        bytes.put_slice(&details);
        bytes.put_slice(raw);
    }
    let mut compressor = zstd::bulk::Compressor::new(-1)?;
    compressor.include_checksum(true)?;
    compressor.compress(&bytes)
}

fn unpack(packed: &[u8]) -> io::Result<Vec<Numbered>> {
    let mut bytes = Bytes::from(zstd::decode_all(packed)?);
    let mut messages = Vec::new();
    while !bytes.is_empty() {
        let (details, raw) = (bytes.get_u64() as usize, bytes.get_u64() as usize);
        let mut message: Numbered = serde_json::from_slice(&bytes.split_to(details))?;
        message.1.stored.raw = bytes.split_to(raw);
        messages.push(message);
    }
    Ok(messages)
}
