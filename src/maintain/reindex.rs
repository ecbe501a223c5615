//! Builds a generation beside the live one, and switches to it in one commit.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::Serialize;

use super::MaintainError;
use super::redundancy::is_lost;
use super::verify::check_segment_file;
use crate::archive::{Archive, Catalog, Change, Generation, Renames, StoredSchema};
use crate::extract::Extractor;
use crate::index::{IndexError, IndexSummary, index_generation};
use crate::model::{BatchId, FileId, Progress, counted};

/// What the new generation is to be. What is `None` stays as it is.
#[derive(Debug, Clone, Default)]
pub struct Goal {
    pub schema: Option<StoredSchema>,
    pub renames: Option<Renames>,
}

/// What a reindex will do, and what that costs.
#[derive(Debug, Clone, Serialize)]
pub struct ReindexPlan {
    pub generation: u32,
    /// From the live generation, a line for each.
    pub changes: Vec<String>,
    pub work: Work,
    /// An unfinished generation that this one replaces.
    pub gives_up: Option<u32>,
    pub messages: u64,
    pub shard_bytes: u64,
    /// About how much room the new segments take, beside the old.
    pub segment_bytes: u64,
    pub attachments: Rereading,
    #[serde(skip)]
    schema: StoredSchema,
    #[serde(skip)]
    renames: Renames,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// The live generation is already what was asked for.
    Nothing,
    /// The live segments serve the new schema too.
    SwitchOnly,
    Rebuild,
    Resume,
}

/// Which attachments go through an extractor again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rereading {
    /// Those that an older extractor read, or whose segment is lost.
    Outdated,
    /// Those too that have pictures.
    Pictures,
    All,
}

pub fn plan(catalog: &Catalog, goal: &Goal) -> ReindexPlan {
    let live = &catalog.generation;
    let meets = |generation: &Generation| {
        goal.schema.as_ref().is_none_or(|schema| schema.text == generation.schema.text)
            && *goal.renames.as_ref().unwrap_or(&generation.renames) == generation.renames
    };
    let resumed = catalog.next.as_ref().filter(|next| meets(next));
    let schema = goal.schema.as_ref().unwrap_or(&resumed.unwrap_or(live).schema).clone();
    let renames = goal.renames.as_ref().unwrap_or(&resumed.unwrap_or(live).renames).clone();
    let differences = schema.changes_from(&live.schema);
    let work = match resumed {
        Some(_) => Work::Resume,
        None if goal.schema.is_none()
            || renames != live.renames
            || differences.iter().any(|it| it.needs_rebuild) =>
        {
            Work::Rebuild
        }
        None if meets(live) => Work::Nothing,
        None => Work::SwitchOnly,
    };
    let (messages, shard_bytes) = match work {
        Work::Rebuild => (
            catalog.messages,
            catalog.shards.values().map(|it| it.range.end - it.range.start).sum(),
        ),
        _ => resumed.map_or((0, 0), |it| {
            (it.pending_messages(), it.pending.values().map(|it| it.bytes()).sum())
        }),
    };
    let share = messages as f64 / catalog.messages.max(1) as f64;
    let mut changes: Vec<String> = differences.into_iter().map(|it| it.description).collect();
    changes.extend((renames != live.renames).then(|| "custodians renamed".to_owned()));
    ReindexPlan {
        generation: if work == Work::Nothing {
            live.number
        } else {
            resumed.map_or(catalog.last_generation + 1, |it| it.number)
        },
        changes,
        work,
        gives_up: catalog
            .next
            .as_ref()
            .filter(|_| matches!(work, Work::Rebuild | Work::SwitchOnly))
            .map(|it| it.number),
        messages,
        shard_bytes,
        segment_bytes: (live.segments.iter().map(|it| it.bytes).sum::<u64>() as f64 * share) as u64,
        attachments: match (
            schema.limits.reads_mail_like(&live.schema.limits),
            schema.ocr == live.schema.ocr,
        ) {
            (false, _) => Rereading::All,
            (true, false) => Rereading::Pictures,
            (true, true) => Rereading::Outdated,
        },
        schema,
        renames,
    }
}

/// Starts the generation, or joins one that is already on its way to the same goal.
pub fn begin(archive: &Archive, goal: &Goal) -> Result<ReindexPlan, MaintainError> {
    loop {
        let catalog = archive.catalog()?;
        let mut plan = plan(&catalog, goal);
        // A generation that has lost a segment since it was begun is begun again.
        if plan.work == Work::Resume
            && catalog.next.as_ref().is_some_and(|next| has_lost_segment(archive, next))
        {
            (plan.work, plan.generation) = (Work::Rebuild, catalog.last_generation + 1);
        }
        if matches!(plan.work, Work::Nothing | Work::Resume) {
            return Ok(plan);
        }
        // A generation that asks for OCR which cannot be done could never be finished.
        Extractor::new(&plan.schema.limits, &plan.schema.ocr).map_err(IndexError::from)?;
        let (schema, renames, keeps_segments) =
            (plan.schema.clone(), plan.renames.clone(), plan.work == Work::SwitchOnly);
        let change = Change::Begin { generation: plan.generation, schema, renames, keeps_segments };
        if archive.try_commit(&catalog, BatchId::random(), change)? {
            return Ok(plan);
        }
    }
}

/// Indexes into a generation until it has all that the live one has, but for unreadable shards.
pub fn catch_up(
    archive: &Archive,
    number: u32,
    progress: &dyn Progress,
) -> Result<IndexSummary, MaintainError> {
    let (mut summary, mut unreadable) = (IndexSummary::default(), HashSet::new());
    loop {
        let catalog = archive.catalog()?;
        let generation = catalog.generation_numbered(number).ok_or_else(|| {
            MaintainError::Refused(format!(
                "generation {number} was given up for another while it was being built"
            ))
        })?;
        // What the live generation has yet to index, its indexer brings to both.
        let lacking = generation
            .pending
            .values()
            .filter(|it| it.lag_behind(catalog.generation.pending.get(&it.shard)) > 0);
        let wanted: HashSet<FileId> =
            lacking.map(|it| it.shard).filter(|it| !unreadable.contains(it)).collect();
        if wanted.is_empty() {
            return Ok(IndexSummary {
                unreadable: generation.lag_behind(&catalog.generation),
                ..summary
            });
        }
        summary.add(&index_generation(archive, Some(number), &wanted, &mut unreadable, progress)?);
    }
}

/// Catches up and makes the generation live. With `accepts_gaps`, mail whose shard cannot be read
/// any more becomes pending, though it is searchable now.
pub fn switch(
    archive: &Archive,
    number: u32,
    is_rollback: bool,
    accepts_gaps: bool,
    progress: &dyn Progress,
) -> Result<IndexSummary, MaintainError> {
    let mut summary = IndexSummary::default();
    loop {
        let caught_up = catch_up(archive, number, progress)?;
        summary.add(&caught_up);
        let (catalog, has_gaps) = (archive.catalog()?, caught_up.unreadable > 0);
        // Another process may have switched to it first, and even on from there.
        let waiting = if is_rollback { &catalog.previous } else { &catalog.next };
        if catalog.generation_numbered(number).is_some()
            && waiting.as_ref().is_none_or(|it| it.number != number)
        {
            return Ok(summary);
        }
        if has_gaps && !accepts_gaps {
            return Err(MaintainError::Refused(format!(
                "generation {number} is not live, because it lacks {} that can be searched now. Restore their \
                 shards and run this again, or leave them pending with --accept-gaps",
                counted(caught_up.unreadable, "message")
            )));
        }
        let change = Change::Switch { generation: number, accepts_gaps: has_gaps };
        if catalog.check(&change).is_ok()
            && archive.try_commit(&catalog, BatchId::random(), change)?
        {
            return Ok(summary);
        }
    }
}

/// Gives up the generation that is being built, and returns its number.
pub fn abandon(archive: &Archive) -> Result<u32, MaintainError> {
    let next = archive.catalog()?.next.as_ref().map(|next| next.number);
    let generation =
        next.ok_or_else(|| MaintainError::Invalid("no reindex is under way".into()))?;
    archive.commit(Change::Drop { generation })?.map_err(MaintainError::Refused)?;
    Ok(generation)
}

fn has_lost_segment(archive: &Archive, generation: &Generation) -> bool {
    generation
        .segments
        .par_iter()
        .any(|file| matches!(is_lost(check_segment_file(archive, file)), Ok(true)))
}

/// Refuses a generation that has lost a segment while it was not live.
pub fn check_segments(archive: &Archive, number: u32) -> Result<(), MaintainError> {
    let catalog = archive.catalog()?;
    let files =
        catalog.generation_numbered(number).map_or(&[][..], |generation| &generation.segments);
    files.par_iter().try_for_each(|file| check_segment_file(archive, file)).map_err(|error| {
        MaintainError::Refused(format!("generation {number} cannot serve any more: {error}"))
    })
}

/// A reindex may be the cure for lost segments, and then there is nothing to roll back to.
pub fn drop_previous_if_lost(archive: &Archive) -> Result<(), MaintainError> {
    let catalog = archive.catalog()?;
    let Some(previous) = &catalog.previous else { return Ok(()) };
    for file in &previous.segments {
        if archive.storage().metadata(&archive.segment_location(file))?.is_none() {
            let _refusal = archive.commit(Change::Drop { generation: previous.number })?;
            break;
        }
    }
    Ok(())
}
