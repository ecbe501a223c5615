//! Reads the pending part of one shard, and accounts for every message in it.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::regroup::Unindexed;
use crate::archive::{Archive, ArchiveError, Catalog, LARGEST_STORED_MESSAGE, Pending, Shard};
use crate::mail::{self, Glance};
use crate::model::IdSum;
use crate::sequence_file::{Block, Item, Reader};

/// Blocks are unpacked one by one, then hashed and dated side by side in groups of this size.
const GROUP_BYTES: usize = 8 << 20;

pub enum Outcome {
    Whole,
    /// What was handed over is good, and this is left.
    Partly {
        left: Pending,
        reason: String,
    },
    /// What was handed over must not be used.
    Unusable {
        reason: String,
    },
}

enum Stop {
    /// The shard's fault, which spoils nothing else.
    Shard(String),
    Fatal(ArchiveError),
}

pub fn read_pending(
    archive: &Archive,
    catalog: &Catalog,
    pending: &Pending,
    deliver: &(dyn Fn(Vec<Unindexed>) -> Result<(), ArchiveError> + Sync),
) -> Result<Outcome, ArchiveError> {
    let mut reading = Reading {
        shard: &catalog.shards[&pending.shard],
        catalog,
        left: Pending { ranges: Vec::new(), ..pending.clone() },
        first_damage: None,
        deliver,
    };
    match pending.ranges.iter().try_for_each(|range| reading.read(archive, range.clone())) {
        Ok(()) => {}
        Err(Stop::Shard(reason)) => return Ok(Outcome::Unusable { reason }),
        Err(Stop::Fatal(error)) => return Err(error),
    }
    let Reading { mut left, first_damage, .. } = reading;
    left.ranges.sort_by_key(|range| range.start);
    Ok(match first_damage {
        _ if left.messages == 0 && left.id_sum == IdSum::default() => Outcome::Whole,
        Some(reason) if left.messages > 0 => Outcome::Partly { left, reason },
        _ => Outcome::Unusable { reason: CHANGED.to_owned() },
    })
}

const CHANGED: &str = "its records are not the ones that were archived";

struct Reading<'a> {
    shard: &'a Shard,
    catalog: &'a Catalog,
    /// What has not been read, and the ranges that could not be.
    left: Pending,
    first_damage: Option<String>,
    deliver: &'a (dyn Fn(Vec<Unindexed>) -> Result<(), ArchiveError> + Sync),
}

impl Reading<'_> {
    fn read(&mut self, archive: &Archive, range: Range<u64>) -> Result<(), Stop> {
        let input = archive.storage().open(&archive.shard_location(self.shard));
        let input = input.map_err(|error| Stop::Shard(error.to_string()))?;
        let (mut blocks, mut bytes) = (Vec::new(), 0);
        for item in Reader::at(input, &self.shard.format, range, LARGEST_STORED_MESSAGE) {
            match item.map_err(|error: io::Error| Stop::Shard(error.to_string()))? {
                Item::Damaged(damage) => self.skip(damage.offset, damage.length, &damage.reason),
                Item::Block(block) => {
                    bytes += block
                        .records
                        .iter()
                        .map(|it| it.key.len() + it.value.len() + 64)
                        .sum::<usize>();
                    blocks.push(block);
                }
            }
            if bytes >= GROUP_BYTES {
                self.hand_over(std::mem::take(&mut blocks))?;
                bytes = 0;
            }
        }
        self.hand_over(blocks)
    }

    fn skip(&mut self, offset: u64, length: u64, reason: &str) {
        self.left.ranges.push(offset..offset + length);
        self.first_damage.get_or_insert_with(|| format!("at byte {offset}, {reason}"));
    }

    fn hand_over(&mut self, blocks: Vec<Block>) -> Result<(), Stop> {
        let (shard, catalog) = (self.shard, self.catalog);
        let open = |block: Block| {
            let (offset, length) = (block.offset, block.length);
            let stored = shard.messages_in(block).map_err(|reason| (offset, length, reason))?;
            Ok(stored
                .into_iter()
                .map(|stored| {
                    let Glance { sent, likeness, .. } = mail::glance(&stored.raw);
                    let sent = sent.or(stored.custody.container_date);
                    let archived = catalog.batches.get(&stored.custody.batch).copied();
                    Unindexed {
                        archived: archived.unwrap_or_else(|| catalog.archived(shard.id)),
                        stored,
                        sent,
                        likeness,
                    }
                })
                .collect::<Vec<_>>())
        };
        let mut messages = Vec::new();
        for block in
            blocks.into_par_iter().map(open).collect::<Vec<Result<_, (u64, u64, String)>>>()
        {
            match block {
                Ok(block) => messages.extend(block),
                Err((offset, length, reason)) => self.skip(offset, length, &reason),
            }
        }
        let left = self.left.messages.checked_sub(messages.len() as u64);
        self.left.messages = left.ok_or_else(|| Stop::Shard(CHANGED.to_owned()))?;
        messages.iter().for_each(|message| self.left.id_sum.toggle(message.stored.id));
        (self.deliver)(messages).map_err(Stop::Fatal)
    }
}
