//! Takes the results of tasks into the catalog, each wholly or not at all.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;

use super::lines::{Merge, Task, TaskResult, identity};
use super::task::segments_named;
use crate::archive::{
    Archive, ArchiveError, Catalog, Change, Generation, Pending, SegmentFile, segment_name,
};
use crate::index::{IndexSummary, Indexed};
use crate::maintain::MaintainError;
use crate::maintain::compact::Merged;
use crate::model::{BatchId, FileId, Notice, Progress};

/// Keeps a commit's file to a few megabytes.
const RESULTS_PER_COMMIT: usize = 64;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Committed {
    #[serde(flatten)]
    pub index: IndexSummary,
    pub merged: Merged,
    /// Results whose mail had been indexed already.
    pub repeated: u64,
    /// Results that could not be used, so that their mail needs another plan.
    pub refused: u64,
    /// The messages that the live generation and the next still lack, added up.
    pub pending: u64,
}

enum Rejection {
    Repeated,
    /// No later commit can take it either.
    Stale(&'static str),
    Faulty(String),
}

const GIVEN_UP: &str = "its generation was given up";

pub fn commit(
    archive: &Archive,
    results: &[TaskResult],
    progress: &dyn Progress,
) -> Result<Committed, MaintainError> {
    let identity = identity(archive)?;
    results.iter().try_for_each(|it| it.heading.check_archive(identity))?;
    let mut committer = Committer { archive, progress, summary: Committed::default() };
    let mut generations = BTreeMap::<Option<u32>, Vec<&TaskResult>>::new();
    let catalog = archive.catalog()?;
    for result in results {
        let number = result.heading.generation(&catalog).map(|it| it.number);
        generations.entry(number).or_default().push(result);
        result.warnings.iter().for_each(|it| progress.notice(Notice::Warning(it.clone())));
    }
    // New mail goes to a generation in the making first, as with any indexer.
    for batch in generations.values().rev().flat_map(|it| it.chunks(RESULTS_PER_COMMIT)) {
        committer.commit_indexed(batch)?;
        committer.commit_merged(batch)?;
    }
    let catalog = archive.catalog()?;
    let awaited = [&catalog.generation].into_iter().chain(&catalog.next);
    Ok(Committed { pending: awaited.map(Generation::pending_messages).sum(), ..committer.summary })
}

/// The numbers of the tasks whose mail may not all be indexed yet.
pub fn unfinished(archive: &Archive, tasks: &[Task]) -> Result<Vec<u64>, MaintainError> {
    let (catalog, identity) = (archive.catalog()?, identity(archive)?);
    tasks.iter().try_for_each(|it| it.heading.check_archive(identity))?;
    let is_finished = |task: &Task| {
        let generation = task.heading.generation(&catalog);
        generation.is_some_and(|it| task.index.iter().all(|part| is_indexed(&catalog, it, part)))
    };
    Ok(tasks.iter().filter(|it| !is_finished(it)).map(|it| it.heading.task).collect())
}

fn is_indexed(catalog: &Catalog, generation: &Generation, part: &Pending) -> bool {
    if catalog.shards.contains_key(&part.shard) {
        return generation.pending.get(&part.shard).is_none_or(|it| !it.overlaps(part));
    }
    // A purge or a compaction has put its mail into some other shard.
    generation.pending.is_empty()
}

struct Committer<'a> {
    archive: &'a Archive,
    progress: &'a dyn Progress,
    summary: Committed,
}

impl Committer<'_> {
    /// The results are of one generation.
    fn commit_indexed(&mut self, results: &[&TaskResult]) -> Result<(), ArchiveError> {
        let lost = results.iter().map(|it| self.lost_among(&it.indexed.segments));
        let lost: Vec<Option<String>> = lost.collect::<Result<_, _>>()?;
        let (catalog, verdicts) = loop {
            let catalog = self.archive.catalog()?;
            let generation = results[0].heading.generation(&catalog);
            let mut draft = generation.map(|it| Draft::new(&catalog, it));
            let judge = |(result, lost): (&&TaskResult, &Option<String>)| match &mut draft {
                Some(draft) => draft.add(&result.indexed, lost.as_deref()),
                None => Err(Rejection::Stale(GIVEN_UP)),
            };
            let verdicts: Vec<_> = results.iter().zip(&lost).map(judge).collect();
            let is_settled = match draft.and_then(Draft::into_change) {
                Some(change) => self.archive.try_commit(&catalog, BatchId::random(), change)?,
                None => true,
            };
            if is_settled {
                break (self.archive.catalog()?, verdicts);
            }
        };
        let mut useless = Vec::new();
        for (result, verdict) in results.iter().zip(verdicts) {
            let (task, indexed) = (result.heading.task, &result.indexed);
            match verdict {
                Ok(()) => self.count(&catalog, indexed),
                Err(Rejection::Repeated) => {
                    self.summary.repeated += 1;
                    useless.extend(&indexed.segments);
                }
                Err(Rejection::Stale(reason)) => {
                    self.refuse(task, reason);
                    useless.extend(&indexed.segments);
                }
                Err(Rejection::Faulty(reason)) => self.refuse(task, &reason),
            }
        }
        self.discard(useless)
    }

    /// A merge that no longer fits is dropped, which leaves no mail out.
    fn commit_merged(&mut self, results: &[&TaskResult]) -> Result<(), ArchiveError> {
        let mut merges: Vec<&Merge> = Vec::new();
        for merge in results.iter().flat_map(|it| &it.merged) {
            match self.lost_among(std::slice::from_ref(&merge.new))? {
                None => merges.push(merge),
                Some(why) => {
                    self.progress.notice(Notice::Warning(format!("a merge was left out: {why}")))
                }
            }
        }
        let mut is_settled = merges.is_empty();
        while !is_settled {
            let catalog = self.archive.catalog()?;
            let Some(generation) = results[0].heading.generation(&catalog) else { break };
            let (mut old, mut new) = (HashSet::<FileId>::new(), Vec::new());
            for merge in &merges {
                let is_same_mail = |files: Vec<SegmentFile>| {
                    files[0].period == merge.new.period
                        && files.iter().map(|it| it.messages).sum::<u64>() == merge.new.messages
                };
                if segments_named(generation, &merge.old).is_some_and(is_same_mail)
                    && !merge.old.iter().any(|id| old.contains(id))
                    && !catalog.strays.contains(&segment_name(&merge.new))
                {
                    old.extend(&merge.old);
                    new.push(merge.new.clone());
                }
            }
            let (from, into, generation) = (old.len() as u64, new.len() as u64, generation.number);
            let change =
                Change::ReplaceSegments { generation, old: old.into_iter().collect(), new };
            is_settled =
                into == 0 || self.archive.try_commit(&catalog, BatchId::random(), change)?;
            if is_settled {
                self.summary.merged.from += from;
                self.summary.merged.into += into;
            }
        }
        self.discard(merges.into_iter().map(|it| &it.new).collect())
    }

    /// A sweep cannot come after this look: it condemns a file first, which the catalog remembers.
    fn lost_among(&self, segments: &[SegmentFile]) -> Result<Option<String>, ArchiveError> {
        let archive = self.archive;
        let look = |segment: &SegmentFile| -> Result<Option<String>, ArchiveError> {
            let location = archive.segment_location(segment);
            let size = archive.storage().metadata(&location)?.map(|it| it.size);
            Ok((size != Some(segment.bytes)).then(|| format!("{location} is missing or cut off")))
        };
        segments.par_iter().map(look).try_reduce(|| None, |first, other| Ok(first.or(other)))
    }

    fn count(&mut self, catalog: &Catalog, indexed: &Indexed) {
        self.summary.index.add(&IndexSummary::of(&indexed.segments, indexed.reused));
        for fault in &indexed.faults {
            if let Some(notice) = fault.notice(self.archive, catalog) {
                self.summary.index.unreadable += fault.messages;
                self.progress.notice(notice);
            }
        }
    }

    fn refuse(&mut self, task: u64, reason: &str) {
        self.summary.refused += 1;
        let text = format!("the result of task {task} was not used: {reason}");
        self.progress.notice(Notice::Warning(text));
    }

    /// They may hold purged text, so they do not wait for a sweep. The same result may have been
    /// committed before, and then its files stay.
    fn discard(&self, segments: Vec<&SegmentFile>) -> Result<(), ArchiveError> {
        if !segments.is_empty() {
            let named = self.archive.catalog()?.named_files();
            let unnamed = segments.into_iter().filter(|it| !named.contains(&segment_name(it)));
            unnamed.for_each(|it| self.archive.discard(&self.archive.segment_location(it)));
        }
        Ok(())
    }
}

/// One commit in the making.
struct Draft<'a> {
    catalog: &'a Catalog,
    generation: &'a Generation,
    /// What stays pending of each shard that it touches.
    rest: BTreeMap<FileId, Pending>,
    segments: Vec<SegmentFile>,
}

impl<'a> Draft<'a> {
    fn new(catalog: &'a Catalog, generation: &'a Generation) -> Self {
        Self { catalog, generation, rest: BTreeMap::new(), segments: Vec::new() }
    }

    fn pending(&self, shard: FileId) -> Option<&Pending> {
        self.rest.get(&shard).or_else(|| self.generation.pending.get(&shard))
    }

    /// `lost` names a file of the result that is not there.
    fn add(&mut self, indexed: &Indexed, lost: Option<&str>) -> Result<(), Rejection> {
        let unsound = || Rejection::Faulty("its counts do not add up".to_owned());
        let read = |done: &Pending| match indexed.left.iter().find(|it| it.shard == done.shard) {
            Some(left) => done.without(left),
            None => Some(done.clone()),
        };
        let parts: Option<Vec<Pending>> = indexed.done.iter().map(read).collect();
        let parts = parts.ok_or_else(unsound)?;
        let is_done = |part: &Pending| {
            is_indexed(self.catalog, self.generation, part)
                || self.rest.get(&part.shard).is_some_and(|it| !it.overlaps(part))
        };
        if !parts.is_empty() && parts.iter().all(is_done) {
            return Err(Rejection::Repeated);
        }
        let mut rest = BTreeMap::new();
        for part in &parts {
            if !self.catalog.shards.contains_key(&part.shard) {
                return Err(Rejection::Stale("a shard of it was purged or merged meanwhile"));
            }
            let pending = self.pending(part.shard).filter(|it| it.covers(part));
            let pending = pending.ok_or(Rejection::Stale("some of it was indexed meanwhile"))?;
            rest.insert(part.shard, pending.without(part).ok_or_else(unsound)?);
        }
        let held: u64 = indexed.segments.iter().map(|it| it.messages).sum();
        if rest.len() != parts.len() || held != parts.iter().map(|it| it.messages).sum::<u64>() {
            return Err(unsound());
        }
        if indexed.segments.iter().any(|it| self.catalog.strays.contains(&segment_name(it))) {
            return Err(Rejection::Stale("a compaction or a purge took its files for leftovers"));
        }
        if let Some(lost) = lost {
            return Err(Rejection::Faulty(lost.to_owned()));
        }
        self.rest.extend(rest);
        self.segments.extend(indexed.segments.iter().cloned());
        Ok(())
    }

    fn into_change(self) -> Option<Change> {
        let Self { generation, rest, segments, .. } = self;
        (!rest.is_empty()).then(|| Change::Index {
            generation: generation.number,
            done: rest.keys().map(|shard| generation.pending[shard].clone()).collect(),
            left: rest.into_values().filter(|it| it.messages > 0).collect(),
            segments,
        })
    }
}
