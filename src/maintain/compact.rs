//! Merges small segments, shards and id runs. Each merge is a commit of its own, and one that
//! loses a race is thrown away.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::MaintainError;
use super::sweep::{condemn_strays, delete_condemned};
use crate::archive::{
    Archive, ArchiveError, Catalog, Change, MERGED_RUN_ENTRIES, Origin, SegmentFile, Shard,
    ShardWriter,
};
use crate::index::{IndexError, merge_segments};
use crate::model::{FileId, Notice, Period, Progress, Stage};

/// A merged file has at most this size, and only files of up to half of it are merged.
const MERGED_BYTES: u64 = 256 << 20;
/// A thrifty compaction waits for this many files, or for as many as fit.
const THRIFTY_FILES: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct CompactOptions {
    /// How long a condemned file stays, for the searches that may still read it.
    pub grace: Duration,
    /// Merges only what repays the work, as suits a compaction that runs all the time.
    pub is_thrifty: bool,
    pub drops_previous: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct CompactSummary {
    pub segments: Merged,
    pub shards: Merged,
    pub id_runs: Merged,
    /// Merges that a damaged file prevented.
    pub failed: u64,
    pub deleted_files: u64,
    /// Files that a later compaction deletes, once their grace has passed.
    pub condemned_files: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Merged {
    pub from: u64,
    pub into: u64,
}

pub fn compact(
    archive: &Archive,
    options: CompactOptions,
    progress: &dyn Progress,
) -> Result<CompactSummary, MaintainError> {
    compact_within(archive, options, MERGED_BYTES, || Some(()), progress)
}

/// Segments and id runs are merged in memory, which smaller `segment_bytes` lessen in proportion.
/// Each merge of segments holds a turn, and is left for the next compaction if it gets none.
pub fn compact_within<Turn>(
    archive: &Archive,
    options: CompactOptions,
    segment_bytes: u64,
    take_turn: impl Fn() -> Option<Turn>,
    progress: &dyn Progress,
) -> Result<CompactSummary, MaintainError> {
    if options.drops_previous
        && let Some(previous) = &archive.catalog()?.previous
    {
        archive
            .commit(Change::Drop { generation: previous.number })?
            .map_err(MaintainError::Refused)?;
    }
    progress.begin(Stage::Compacting);
    let catalog = archive.catalog()?;
    let (is_thrifty, purges) = (options.is_thrifty, catalog.purges.len());
    let mut compactor = Compactor { archive, progress, is_thrifty, purges, failed: 0 };
    let mut periods: BTreeMap<Period, Vec<SegmentFile>> = BTreeMap::new();
    for segment in catalog.generation.segments.iter().filter(|it| it.bytes <= MERGED_BYTES / 2) {
        periods.entry(segment.period).or_default().push(segment.clone());
    }
    let segments = compactor.merge_all(
        periods.into_values(),
        |it| it.bytes,
        segment_bytes,
        |group| match take_turn() {
            Some(_turn) => replace_segments(archive, &catalog, group),
            None => Ok(false),
        },
    )?;
    let shards = compactor.merge_all(
        mergeable_shards(&catalog),
        |it| it.range.end,
        MERGED_BYTES,
        |group| merge_shards(archive, group),
    )?;
    let catalog = archive.catalog()?;
    let most_entries = MERGED_RUN_ENTRIES * segment_bytes / MERGED_BYTES;
    let runs = [catalog.id_runs.clone()];
    let id_runs = compactor.merge_all(
        runs,
        |it| it.entries,
        most_entries,
        |group| Ok(archive.merge_id_runs(&catalog, group)?),
    )?;
    if !options.is_thrifty {
        condemn_strays(archive, progress)?;
    }
    let deleted_files = delete_condemned(archive, options.grace, progress)?;
    let condemned_files = archive.catalog()?.condemned.len() as u64;
    Ok(CompactSummary {
        segments,
        shards,
        id_runs,
        failed: compactor.failed,
        deleted_files,
        condemned_files,
    })
}

struct Compactor<'a> {
    archive: &'a Archive,
    /// How many there had been when it began.
    purges: usize,
    progress: &'a dyn Progress,
    is_thrifty: bool,
    failed: u64,
}

impl Compactor<'_> {
    /// Files are merged only with others of their set. `merge` says whether it was committed.
    fn merge_all<T>(
        &mut self,
        sets: impl IntoIterator<Item = Vec<T>>,
        size: fn(&T) -> u64,
        most: u64,
        merge: impl Fn(&[T]) -> Result<bool, MaintainError>,
    ) -> Result<Merged, MaintainError> {
        let groups: Vec<Vec<T>> =
            sets.into_iter().flat_map(|set| groups(set, size, most, self.is_thrifty)).collect();
        self.progress.expect(groups.iter().flatten().map(size).sum());
        let mut merged = Merged::default();
        for group in groups {
            match merge(&group) {
                Ok(true) => {
                    merged =
                        Merged { from: merged.from + group.len() as u64, into: merged.into + 1 }
                }
                Ok(false) => {}
                // A purge deletes files without a grace.
                Err(_) if self.archive.catalog()?.purges.len() > self.purges => {}
                Err(error) if is_about_one_file(&error) => {
                    self.failed += 1;
                    let (source, reason) =
                        ("a merge".to_owned(), format!("{error}; `verify` says more"));
                    self.progress.notice(Notice::Failed { source, reason });
                }
                Err(error) => return Err(error),
            }
            self.progress.advance(group.iter().map(size).sum());
        }
        Ok(merged)
    }
}

/// Whether the other merges can still be done.
pub(super) fn is_about_one_file(error: &MaintainError) -> bool {
    match error {
        MaintainError::Archive(error) | MaintainError::Index(IndexError::Archive(error)) => {
            match error {
                ArchiveError::Storage(error) => error.is_not_found(),
                other => matches!(other, ArchiveError::Damaged { .. }),
            }
        }
        other => matches!(other, MaintainError::Index(IndexError::Build(_))),
    }
}

/// Packs the small files, in their order, into groups of at most `most`.
fn groups<T>(mut files: Vec<T>, size: fn(&T) -> u64, most: u64, is_thrifty: bool) -> Vec<Vec<T>> {
    files.retain(|file| size(file) <= most / 2);
    // Leaving out what outweighs all smaller files together keeps rewriting logarithmic.
    while let Some((index, largest)) =
        files.iter().map(size).enumerate().max_by_key(|(_, size)| *size)
        && is_thrifty
        && 2 * largest > files.iter().map(size).sum()
    {
        files.remove(index);
    }
    let (mut groups, mut total) = (vec![Vec::new()], 0);
    for file in files {
        total += size(&file);
        if total > most {
            total = size(&file);
            groups.push(Vec::new());
        }
        groups.last_mut().expect("there is a first group").push(file);
    }
    // The others are full, and would gain nothing by waiting.
    groups.pop_if(|last| last.len() < if is_thrifty { THRIFTY_FILES } else { 2 });
    groups
}

/// The segments of one period that would each be merged into one.
pub(super) fn small_segment_groups(files: Vec<SegmentFile>) -> Vec<Vec<SegmentFile>> {
    groups(files, |it| it.bytes, MERGED_BYTES, false)
}

fn replace_segments(
    archive: &Archive,
    catalog: &Catalog,
    group: &[SegmentFile],
) -> Result<bool, MaintainError> {
    let (merged, bytes) = merge_segments(archive, group)?;
    let location = archive.segment_location(&merged);
    archive.write_file(&location, &bytes)?;
    let (generation, old) = (catalog.generation.number, group.iter().map(|it| it.id).collect());
    let outcome = archive.commit(Change::ReplaceSegments { generation, old, new: vec![merged] })?;
    Ok(outcome.inspect_err(|_| archive.discard(&location)).is_ok())
}

/// Our own shards that no indexer is at work on, oldest first, in sets that are alike in codec and
/// in which generations have them.
fn mergeable_shards(catalog: &Catalog) -> Vec<Vec<Arc<Shard>>> {
    let mut sets: Vec<Vec<Arc<Shard>>> = Vec::new();
    let kind = |shard: &Shard| (catalog.indexing_state(shard), shard.format.write_codec());
    let small = catalog.shards.values().filter(|it| it.range.end <= MERGED_BYTES / 2);
    for shard in small.filter(|it| matches!(it.origin, Origin::Imported { .. })) {
        let is_awaited = [&catalog.generation]
            .into_iter()
            .chain(&catalog.next)
            .any(|it| it.pending.contains_key(&shard.id));
        if is_awaited || kind(shard).0.is_none() {
            continue;
        }
        match sets.iter_mut().find(|set| kind(&set[0]) == kind(shard)) {
            Some(set) => set.push(shard.clone()),
            None => sets.push(vec![shard.clone()]),
        }
    }
    sets.iter_mut().for_each(|set| set.sort_by_cached_key(|shard| catalog.archived(shard.id)));
    sets
}

fn merge_shards(archive: &Archive, group: &[Arc<Shard>]) -> Result<bool, MaintainError> {
    let mut writer = ShardWriter::create(archive, group[0].batch, group[0].format.write_codec())?;
    for shard in group {
        archive.read_whole_shard(shard, |_, message| writer.push(message))?;
    }
    replace_shards(archive, group.iter().map(|it| it.id).collect(), writer)
}

/// Commits what was written in place of the `old` shards, unless they have changed meanwhile.
pub fn replace_shards(
    archive: &Archive,
    old: Vec<FileId>,
    writer: ShardWriter,
) -> Result<bool, MaintainError> {
    let mut written = writer.finish()?;
    let id_run = archive.write_id_run(vec![written.shard.id], &mut written.entries)?;
    let location = archive.shard_location(&written.shard);
    let outcome = archive.commit(Change::MergeShards {
        old,
        shard: Box::new(written.shard),
        id_run: id_run.clone(),
    })?;
    if outcome.is_err() {
        archive.discard(&location);
        archive.discard_id_run(&id_run);
    }
    Ok(outcome.is_ok())
}

#[cfg(test)]
mod tests {
    use super::groups;

    #[test]
    fn small_files_are_packed_and_a_thrifty_pass_leaves_a_large_one_alone() {
        assert_eq!(groups(vec![40, 60, 40, 30, 10], |it| *it, 100, false), [[40, 40], [30, 10]]);
        assert_eq!(groups([&[30][..], &[1; 8]].concat(), |it| *it, 100, true), [[1; 8]]);
        assert!(groups([&[30][..], &[1; 7]].concat(), |it| *it, 100, true).is_empty());
    }

    #[test]
    fn a_thrifty_pass_merges_files_too_large_for_eight_to_fit() {
        assert_eq!(groups(vec![30; 8], |it| *it, 100, true), [[30; 3], [30; 3]]);
    }
}
