//! Lists the tasks that would finish the work as it stands. It changes nothing.

use std::collections::BTreeMap;

use super::cut::{TASK_BYTES, share_out};
use super::lines::{Heading, Task, identity};
use crate::archive::{Archive, Catalog, Generation, Pending, SegmentFile};
use crate::maintain::MaintainError;
use crate::maintain::compact::small_segment_groups;
use crate::model::{FileId, Period, Version};

/// Up to this many small segments of a period are not worth a merge.
const FEW_SEGMENTS: usize = 4;

/// Which mail is to be indexed.
#[derive(Debug, Clone, Copy)]
pub struct Scope {
    /// By default the live one, and the same mail in the next.
    pub generation: Option<u32>,
    /// Mail that was archived later is left out.
    pub through: Option<Version>,
}

impl Scope {
    /// The generations to work on, each with what it lacks, oldest mail first.
    pub fn pending<'a>(
        &self,
        catalog: &'a Catalog,
    ) -> Result<Vec<(&'a Generation, Vec<Pending>)>, MaintainError> {
        let number = self.generation.unwrap_or(catalog.generation.number);
        let main = catalog.generation_numbered(number).ok_or_else(|| {
            MaintainError::Refused(format!("generation {number} does not exist, or was given up"))
        })?;
        let is_wanted = |it: &&Pending| {
            main.pending.contains_key(&it.shard)
                && self.through.is_none_or(|last| catalog.archived(it.shard) <= last)
        };
        let next = catalog.next.iter().filter(|_| self.generation.is_none());
        let lacking = |generation: &'a Generation| {
            let mut pending: Vec<Pending> =
                generation.pending.values().filter(is_wanted).cloned().collect();
            pending.sort_by_cached_key(|it| catalog.archived(it.shard));
            (generation, pending)
        };
        Ok(next.chain([main]).map(lacking).collect())
    }
}

/// Tasks that index, or else that merge the small segments which each of those leaves in a period.
pub fn plan(
    archive: &Archive,
    scope: Scope,
    workers: u64,
    merges: bool,
) -> Result<Vec<Task>, MaintainError> {
    let (catalog, identity, mut tasks) = (archive.catalog()?, identity(archive)?, Vec::new());
    for (generation, pending) in scope.pending(&catalog)? {
        let mut add = |index, merge| {
            let heading = Heading::new(identity, generation, tasks.len() as u64 + 1);
            tasks.push(Task { heading, index, merge });
        };
        if merges {
            merge_batches(generation, workers).into_iter().for_each(|it| add(Vec::new(), it));
        } else {
            let batches = share_out(archive, &catalog, pending, workers);
            batches.into_iter().for_each(|it| add(it, Vec::new()));
        }
    }
    Ok(tasks)
}

fn merge_batches(generation: &Generation, workers: u64) -> Vec<Vec<Vec<FileId>>> {
    let mut periods: BTreeMap<Period, Vec<SegmentFile>> = BTreeMap::new();
    for segment in &generation.segments {
        periods.entry(segment.period).or_default().push(segment.clone());
    }
    let mut groups: Vec<Vec<SegmentFile>> =
        periods.into_values().flat_map(small_segment_groups).collect();
    groups.retain(|group| group.len() > FEW_SEGMENTS);
    let total: u64 = groups.iter().flatten().map(|it| it.bytes).sum();
    let share = total.div_ceil(workers).clamp(1, TASK_BYTES);
    let (mut batches, mut before) = (BTreeMap::<u64, Vec<_>>::new(), 0);
    for group in groups {
        batches.entry(before / share).or_default().push(group.iter().map(|it| it.id).collect());
        before += group.iter().map(|it| it.bytes).sum::<u64>();
    }
    batches.into_values().collect()
}
