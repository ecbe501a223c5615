//! Shares pending mail out evenly, cutting shards between blocks where they are too few for that.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use crate::archive::{Archive, Catalog, IdRun, Pending};
use crate::model::{FileId, IdSum};

/// A core indexes this much of our own shards in a few minutes, which is what a crash costs.
pub const TASK_BYTES: u64 = 256 << 20;

/// The count and checksum of the messages in each block of a shard, by offset.
type Blocks = BTreeMap<u64, (u64, IdSum)>;

/// Batches of about equal size, for `workers` to finish together.
pub fn share_out(
    archive: &Archive,
    catalog: &Catalog,
    pending: Vec<Pending>,
    workers: u64,
) -> Vec<Vec<Pending>> {
    let total: u64 = pending.iter().map(Pending::bytes).sum();
    let waves = total.div_ceil(workers * TASK_BYTES).max(1);
    let share = total.div_ceil(workers * waves).max(1);
    // Many waves even themselves out, and a cut costs the reading of an id run.
    let is_worth_cutting = |it: &&Pending| workers > 1 && waves <= 2 && it.bytes() > share / 4;
    let large: HashSet<FileId> =
        pending.iter().filter(is_worth_cutting).map(|it| it.shard).collect();
    let blocks: HashMap<FileId, Blocks> =
        catalog.id_runs.par_iter().flat_map_iter(|run| blocks_in(archive, run, &large)).collect();

    let (mut batches, mut before) = (BTreeMap::<u64, Vec<Pending>>::new(), 0);
    for whole in pending {
        let parts = blocks.get(&whole.shard).and_then(|blocks| cut(&whole, blocks));
        for part in parts.unwrap_or_else(|| vec![whole]) {
            let batch = batches.entry((before + part.bytes() / 2) / share).or_default();
            before += part.bytes();
            match batch.last_mut() {
                Some(last) if last.shard == part.shard => join(last, part),
                _ => batch.push(part),
            }
        }
    }
    batches.into_values().collect()
}

/// An id run that cannot be read only leaves its shards uncut.
fn blocks_in(archive: &Archive, run: &IdRun, wanted: &HashSet<FileId>) -> HashMap<FileId, Blocks> {
    let mut blocks = HashMap::<FileId, Blocks>::new();
    if run.shards.iter().any(|it| wanted.contains(it)) {
        for entry in archive.read_id_run(run).unwrap_or_default() {
            let shard = run.shards.get(entry.shard as usize).filter(|it| wanted.contains(*it));
            if let Some(shard) = shard {
                let block = blocks.entry(*shard).or_default().entry(entry.place.offset);
                let (messages, id_sum) = block.or_default();
                *messages += 1;
                id_sum.toggle(entry.id);
            }
        }
    }
    blocks
}

/// A part for each block, or `None` if they would not add up to the whole.
fn cut(whole: &Pending, blocks: &Blocks) -> Option<Vec<Pending>> {
    let is_pending = |offset: &u64| whole.ranges.iter().any(|range| range.contains(offset));
    let blocks: Vec<_> = blocks.iter().filter(|(offset, _)| is_pending(offset)).collect();
    let ends = blocks.iter().skip(1).map(|(offset, _)| **offset).chain([u64::MAX]);
    let (mut parts, mut start, mut all_ids) = (Vec::new(), 0, IdSum::default());
    for (&(_, &(messages, id_sum)), end) in blocks.iter().zip(ends) {
        let ranges = whole.ranges_within(&(start..end));
        parts.push(Pending { shard: whole.shard, ranges, messages, id_sum });
        all_ids.toggle_all(id_sum);
        start = end;
    }
    let messages: u64 = parts.iter().map(|it| it.messages).sum();
    (messages == whole.messages && all_ids == whole.id_sum).then_some(parts)
}

fn join(first: &mut Pending, next: Pending) {
    first.messages += next.messages;
    first.id_sum.toggle_all(next.id_sum);
    for range in next.ranges {
        match first.ranges.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => first.ranges.push(range),
        }
    }
}
