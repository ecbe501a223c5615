//! Turns one batch of shards into segments, on all cores.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};

use rayon::prelude::*;

use super::IndexError;
use super::builder::SegmentBuilder;
use super::earlier::EarlierReadings;
use super::read_pending::{Outcome, read_pending};
use super::regroup::{Regrouper, Scratch, Share, Unindexed};
use crate::archive::{Archive, ArchiveError, Catalog, Generation, Pending, SegmentFile};
use crate::extract::{Extractor, Family};
use crate::model::{Period, Progress};

/// A larger batch makes fewer segments, and needs more scratch space and loses more to a crash.
const BATCH_BYTES: u64 = if cfg!(test) { 16 << 10 } else { 1 << 30 };
/// A worker finishes its segment when building it takes this much memory.
const SEGMENT_MEMORY_BYTES: usize = 128 << 20;

pub fn batches(pending: &[Pending]) -> impl Iterator<Item = &[Pending]> {
    let mut bytes = 0;
    pending.chunk_by(move |last, next| {
        bytes += last.bytes();
        let fits = bytes + next.bytes() <= BATCH_BYTES;
        if !fits {
            bytes = 0;
        }
        fits
    })
}

pub struct Indexer<'a> {
    pub archive: &'a Archive,
    pub catalog: &'a Catalog,
    pub generation: &'a Generation,
    /// Where attachments' text may be taken from.
    pub earlier: Option<&'a Generation>,
    /// Mail of other periods is left out.
    pub periods: Option<&'a BTreeSet<Period>>,
    pub extractor: &'a Extractor,
    pub progress: &'a dyn Progress,
}

/// Segments that are stored but not yet in the catalog.
pub struct Built {
    pub segments: Vec<SegmentFile>,
    /// For each shard of the batch.
    pub outcomes: Vec<Outcome>,
    /// Attachments that were not read again.
    pub reused: u64,
}

impl Indexer<'_> {
    pub fn build(&self, batch: &[Pending]) -> Result<Built, IndexError> {
        let (regrouper, outcomes) = self.regroup(batch)?;
        let (shares, scratch) = regrouper.finish(rayon::current_num_threads())?;
        let reused = AtomicU64::new(0);
        let built = shares
            .into_iter()
            .par_bridge()
            .map(|share| self.build_share(share, &scratch, &outcomes, &reused));
        let mut segments = built.collect::<Result<Vec<_>, _>>()?.concat();
        segments.sort_by_key(|segment| segment.period);
        Ok(Built { segments, outcomes, reused: reused.into_inner() })
    }

    /// Readers run on threads of their own, as they wait for the regrouper, which needs the pool.
    fn regroup(&self, batch: &[Pending]) -> Result<(Regrouper<'_>, Vec<Outcome>), ArchiveError> {
        let length = self.generation.schema.period;
        let regrouper = Mutex::new(Regrouper::new(self.archive.cache(), length));
        let queue = Mutex::new(batch.iter().enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|scope| {
            for _ in 0..rayon::current_num_threads().min(batch.len()) {
                scope.spawn(|| {
                    while let Some((number, pending)) = next() {
                        let deliver = |mut messages: Vec<Unindexed>| {
                            if let Some(periods) = self.periods {
                                messages
                                    .retain(|it| periods.contains(&Period::of(it.sent, length)));
                            }
                            regrouper
                                .lock()
                                .unwrap_or_else(PoisonError::into_inner)
                                .add(number, messages)
                        };
                        let outcome = read_pending(self.archive, self.catalog, pending, &deliver);
                        let has_failed = outcome.is_err();
                        if sender.send((number, outcome)).is_err() || has_failed {
                            break;
                        }
                    }
                });
            }
        });
        let mut outcomes: Vec<_> = receiver.try_iter().collect();
        outcomes.sort_by_key(|(number, _)| *number);
        let outcomes =
            outcomes.into_iter().map(|(_, outcome)| outcome).collect::<Result<_, _>>()?;
        Ok((regrouper.into_inner().unwrap_or_else(PoisonError::into_inner), outcomes))
    }

    fn build_share(
        &self,
        mut share: Share,
        scratch: &Scratch,
        outcomes: &[Outcome],
        reused: &AtomicU64,
    ) -> Result<Vec<SegmentFile>, IndexError> {
        let (mut segments, mut open) = (Vec::new(), None);
        let mut earlier = EarlierReadings::new(self.archive, self.earlier);
        let unreadable = |cause| self.archive.cache().error(cause);
        while let Some(messages) = share.next_window(scratch).map_err(unreadable)? {
            for (shard, mut message) in messages {
                if matches!(outcomes[shard], Outcome::Unusable { .. }) {
                    continue;
                }
                if self.progress.is_halted() {
                    return Err(ArchiveError::Halted.into());
                }
                let custody = &mut message.stored.custody;
                custody.custodian = self
                    .generation
                    .renames
                    .present(&custody.custodian, message.archived)
                    .to_owned();
                let family = self.read(&message, &mut earlier)?;
                reused.fetch_add(family.reused, Ordering::Relaxed);
                let builder = match &mut open {
                    Some(builder) => builder,
                    none => none.insert(SegmentBuilder::new(share.period)?),
                };
                builder.add(&message, family, &self.generation.schema)?;
                self.progress.advance(1);
                if let Some(full) = open.take_if(|it| it.memory_bytes() >= SEGMENT_MEMORY_BYTES) {
                    segments.push(self.store(full)?);
                }
            }
        }
        segments.extend(open.map(|builder| self.store(builder)).transpose()?);
        Ok(segments)
    }

    fn read(
        &self,
        unindexed: &Unindexed,
        earlier: &mut EarlierReadings,
    ) -> Result<Family, IndexError> {
        let message = unindexed.stored.parse(self.extractor.limits());
        let has_files = !(message.attachments.is_empty() && message.inline_pictures.is_empty());
        let earlier = has_files.then(|| earlier.of(unindexed)).flatten().unwrap_or_default();
        Ok(Family::of_message(unindexed.stored.id, message, self.extractor, earlier)?)
    }

    fn store(&self, builder: SegmentBuilder) -> Result<SegmentFile, IndexError> {
        let (segment, bytes) = builder.finish()?;
        self.archive.write_file(&self.archive.segment_location(&segment), &bytes)?;
        Ok(segment)
    }
}
