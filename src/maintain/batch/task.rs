//! Does one task. It writes segments, and leaves the catalog alone.

use super::lines::{Merge, Task, TaskResult, identity};
use crate::archive::{Archive, Generation, Pending, SegmentFile};
use crate::index::{Indexed, index_apart, merge_segments};
use crate::maintain::MaintainError;
use crate::maintain::compact::is_about_one_file;
use crate::model::{FileId, Progress};

/// Work that others have done since the plan, or that is no longer wanted, is passed over.
pub fn run_task(
    archive: &Archive,
    task: Task,
    progress: &dyn Progress,
) -> Result<TaskResult, MaintainError> {
    let Task { heading, mut index, merge } = task;
    heading.check_archive(identity(archive)?)?;
    let catalog = archive.catalog()?;
    let generation = heading.generation(&catalog);
    let mut result = TaskResult {
        heading,
        indexed: Indexed::default(),
        merged: Vec::new(),
        warnings: Vec::new(),
    };
    let Some(generation) = generation else { return Ok(result) };
    index.retain(|part: &Pending| {
        generation.pending.get(&part.shard).is_some_and(|it| it.without(part).is_some())
    });
    if !index.is_empty() {
        result.indexed = index_apart(archive, &catalog, generation, &index, progress)?;
    }
    for old in merge {
        let Some(files) = segments_named(generation, &old) else { continue };
        match merge_files(archive, &files) {
            Ok(new) => result.merged.push(Merge { old, new }),
            Err(error) if is_about_one_file(&error) => {
                result.warnings.push(format!("a merge was left out: {error}"))
            }
            Err(error) => return Err(error),
        }
    }
    Ok(result)
}

/// `None` unless the generation has them all, and they are of one period.
pub(super) fn segments_named(generation: &Generation, ids: &[FileId]) -> Option<Vec<SegmentFile>> {
    let period = generation.segments.iter().find(|it| Some(&it.id) == ids.first())?.period;
    let found = generation.segments.iter().filter(|it| it.period == period && ids.contains(&it.id));
    Some(found.cloned().collect::<Vec<_>>()).filter(|found| found.len() == ids.len())
}

fn merge_files(archive: &Archive, files: &[SegmentFile]) -> Result<SegmentFile, MaintainError> {
    let (merged, bytes) = merge_segments(archive, files)?;
    archive.write_file(&archive.segment_location(&merged), &bytes)?;
    Ok(merged)
}
