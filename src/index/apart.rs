//! Builds segments for a commit that another process makes.

use serde::{Deserialize, Serialize};

use super::IndexError;
use super::indexer::{Built, Indexer};
use super::pending::source_of_text;
use super::read_pending::Outcome;
use crate::archive::{Archive, Catalog, Generation, Pending, SegmentFile};
use crate::extract::Extractor;
use crate::model::{FileId, Notice, Progress, Stage};

/// Segments that are stored but not yet in the catalog. They hold the mail of `done`, except what
/// is `left`. A task's result has this as JSON, so its names are a format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Indexed {
    pub done: Vec<Pending>,
    pub left: Vec<Pending>,
    pub segments: Vec<SegmentFile>,
    /// Attachments that were not read again.
    pub reused: u64,
    pub faults: Vec<Fault>,
}

/// Why some of a shard's mail stays pending.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fault {
    pub shard: FileId,
    pub messages: u64,
    pub reason: String,
}

impl Indexed {
    pub(super) fn of(batch: &[Pending], built: Built) -> Self {
        let Built { segments, outcomes, reused } = built;
        let mut indexed = Self { segments, reused, ..Self::default() };
        for (pending, outcome) in batch.iter().zip(outcomes) {
            let shard = pending.shard;
            match outcome {
                Outcome::Whole => indexed.done.push(pending.clone()),
                Outcome::Partly { left, reason } if left.messages < pending.messages => {
                    indexed.faults.push(Fault { shard, messages: left.messages, reason });
                    indexed.done.push(pending.clone());
                    indexed.left.push(left);
                }
                Outcome::Partly { reason, .. } | Outcome::Unusable { reason } => {
                    indexed.faults.push(Fault { shard, messages: pending.messages, reason })
                }
            }
        }
        indexed
    }
}

impl Fault {
    /// `None` if the shard has left the catalog, which makes it no fault.
    pub fn notice(&self, archive: &Archive, catalog: &Catalog) -> Option<Notice> {
        Some(Notice::Failed {
            source: archive.shard_location(catalog.shards.get(&self.shard)?).to_string(),
            reason: format!("{} messages cannot be indexed: {}", self.messages, self.reason),
        })
    }
}

/// The shards of `batch` must be in the catalog.
pub fn index_apart(
    archive: &Archive,
    catalog: &Catalog,
    generation: &Generation,
    batch: &[Pending],
    progress: &dyn Progress,
) -> Result<Indexed, IndexError> {
    progress.begin(Stage::Indexing);
    progress.expect(batch.iter().map(|it| it.messages).sum());
    let extractor = &Extractor::new(&generation.schema.limits, &generation.schema.ocr)?;
    // Else every task might download the whole of the other generation.
    let is_at_hand = |other: &&Generation| {
        archive.root().local_path().is_some()
            || other.segments.iter().map(|it| it.bytes).sum::<u64>() <= archive.cache().max_bytes
    };
    let earlier = source_of_text(catalog, generation).filter(is_at_hand);
    let indexer =
        Indexer { archive, catalog, generation, earlier, periods: None, extractor, progress };
    Ok(Indexed::of(batch, indexer.build(batch)?))
}
