//! Indexes whatever is pending, a batch of shards to a commit.

use std::collections::HashSet;

use serde::Serialize;

use super::IndexError;
use super::apart::Indexed;
use super::indexer::{Built, Indexer, batches};
use crate::archive::{Archive, Catalog, Change, Generation, Pending, SegmentFile};
use crate::extract::Extractor;
use crate::model::{FileId, Notice, Progress, Stage};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct IndexSummary {
    /// Messages.
    pub indexed: u64,
    pub documents: u64,
    pub segments: u64,
    /// Attachments whose text was taken from another generation.
    pub reused: u64,
    /// Messages that stay pending, because their shard is damaged or cannot be read.
    pub unreadable: u64,
}

impl IndexSummary {
    pub fn add(&mut self, other: &Self) {
        self.indexed += other.indexed;
        self.documents += other.documents;
        self.segments += other.segments;
        self.reused += other.reused;
        self.unreadable += other.unreadable;
    }

    pub fn of(segments: &[SegmentFile], reused: u64) -> Self {
        Self {
            indexed: segments.iter().map(|segment| segment.messages).sum(),
            documents: segments.iter().map(|segment| segment.documents).sum(),
            segments: segments.len() as u64,
            reused,
            unreadable: 0,
        }
    }
}

/// Makes the mail that is pending now searchable. Shards in `unreadable` are passed over, and
/// those found to be so are added to it.
pub fn index_pending(
    archive: &Archive,
    unreadable: &mut HashSet<FileId>,
    progress: &dyn Progress,
) -> Result<IndexSummary, IndexError> {
    // Later arrivals are left to the next run, or a steady stream would keep this one for ever.
    let wanted = archive.catalog()?.generation.pending.keys().copied().collect();
    index_shards(archive, &wanted, unreadable, progress)
}

/// The same, for the `wanted` shards alone.
pub fn index_shards(
    archive: &Archive,
    wanted: &HashSet<FileId>,
    unreadable: &mut HashSet<FileId>,
    progress: &dyn Progress,
) -> Result<IndexSummary, IndexError> {
    let catalog = archive.catalog()?;
    // New mail goes to a generation in the making first, or that might never catch up.
    if let Some(next) = &catalog.next
        && let Err(error) =
            index_generation(archive, Some(next.number), wanted, unreadable, progress)
    {
        progress.notice(Notice::Warning(format!(
            "generation {} will index this mail later: {error}",
            next.number
        )));
    }
    let mut summary = index_generation(archive, None, wanted, unreadable, progress)?;
    let pending = &archive.catalog()?.generation.pending;
    summary.unreadable =
        unreadable.iter().filter_map(|shard| pending.get(shard)).map(|it| it.messages).sum();
    Ok(summary)
}

/// Indexes the `wanted` shards into the generation with this number, or into whichever is live.
pub fn index_generation(
    archive: &Archive,
    number: Option<u32>,
    wanted: &HashSet<FileId>,
    unreadable: &mut HashSet<FileId>,
    progress: &dyn Progress,
) -> Result<IndexSummary, IndexError> {
    let (mut summary, mut extractor) = (IndexSummary::default(), None);
    loop {
        let catalog = archive.catalog()?;
        let Some(generation) =
            catalog.generation_numbered(number.unwrap_or(catalog.generation.number))
        else {
            return Ok(summary);
        };
        let pending = generation
            .pending
            .values()
            .filter(|it| wanted.contains(&it.shard) && !unreadable.contains(&it.shard));
        let mut pending: Vec<Pending> = pending.cloned().collect();
        pending.sort_by_cached_key(|it| catalog.archived(it.shard));
        let Some(batch) = batches(&pending).next() else { return Ok(summary) };
        let extractor = match &mut extractor {
            Some((number, extractor)) if *number == generation.number => extractor,
            other => {
                progress.begin(Stage::Indexing);
                progress.expect(pending.iter().map(|it| it.messages).sum());
                let schema = &generation.schema;
                &mut other
                    .insert((generation.number, Extractor::new(&schema.limits, &schema.ocr)?))
                    .1
            }
        };
        let earlier = source_of_text(&catalog, generation);
        let indexer = Indexer {
            archive,
            catalog: &catalog,
            generation,
            earlier,
            periods: None,
            extractor,
            progress,
        };
        summary.add(&commit(&indexer, batch, indexer.build(batch)?, unreadable)?);
    }
}

/// The generation whose extracted text holds for this one.
pub(super) fn source_of_text<'a>(
    catalog: &'a Catalog,
    generation: &Generation,
) -> Option<&'a Generation> {
    let other = if generation.number == catalog.generation.number {
        catalog.next.as_ref()?
    } else {
        &catalog.generation
    };
    other.schema.limits.reads_mail_like(&generation.schema.limits).then_some(other)
}

/// Adds nothing if another indexer committed some of the batch first.
fn commit(
    indexer: &Indexer,
    batch: &[Pending],
    built: Built,
    unreadable: &mut HashSet<FileId>,
) -> Result<IndexSummary, IndexError> {
    let Indexer { archive, progress, .. } = *indexer;
    let Indexed { done, left, segments, reused, faults } = Indexed::of(batch, built);
    let summary = IndexSummary::of(&segments, reused);
    if !done.is_empty() {
        let change = Change::Index {
            generation: indexer.generation.number,
            done,
            left,
            segments: segments.clone(),
        };
        if archive.commit(change)?.is_err() {
            archive.discard_segments(&segments);
            progress.expect(summary.indexed);
            return Ok(IndexSummary::default());
        }
    }
    // If the store itself has gone, that is the error. A shard that was merged away is none.
    let newest = archive.catalog()?;
    for fault in faults {
        if let Some(notice) = fault.notice(archive, &newest) {
            unreadable.insert(fault.shard);
            progress.notice(notice);
        }
    }
    Ok(summary)
}
