use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;

use super::narrow::may_match;
use super::threads::ThreadCache;
use super::{Boundary, Budget, Fleet, SearchError};
use crate::archive::{Archive, ArchiveError, Catalog, Generation, SegmentFile};
use crate::index::Segment;
use crate::model::{FileId, Period};
use crate::query::Query;
use crate::schema::Schema;

type Slots = HashMap<FileId, Arc<Slot>>;

/// Keeps segments open from one search to the next.
#[derive(Default)]
pub struct Searcher {
    segments: Mutex<Slots>,
    /// The newest catalog version seen. Segments that it has replaced are closed.
    version: AtomicU64,
    /// Counts uses of segments, to tell which was used longest ago.
    clock: AtomicU64,
    /// Whether the open segments must fit in the size of the archive's cache.
    is_bounded: bool,
    pub(super) threads: ThreadCache,
    /// The processes that run tasks in this one's place.
    pub(super) fleet: Option<Fleet>,
}

struct Slot {
    file: SegmentFile,
    segment: OnceLock<Arc<Segment>>,
    /// Held while opening, so that two searches do not download the same file.
    opening: Mutex<()>,
    last_used: AtomicU64,
}

impl Searcher {
    pub(super) fn bounded() -> Self {
        Self { is_bounded: true, ..Self::default() }
    }

    pub fn in_front_of(fleet: Fleet) -> Self {
        Self { fleet: Some(fleet), ..Self::bounded() }
    }

    pub fn fleet(&self) -> Option<&Fleet> {
        self.fleet.as_ref()
    }

    /// How many segments are open, and the size of their files.
    pub fn open_segments(&self) -> (u64, u64) {
        let slots = self.slots();
        let open = slots.values().filter(|slot| slot.segment.get().is_some());
        open.fold((0, 0), |(count, bytes), slot| (count + 1, bytes + slot.file.bytes))
    }

    fn slots(&self) -> MutexGuard<'_, Slots> {
        self.segments.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    fn new(file: &SegmentFile) -> Arc<Self> {
        let (segment, opening, last_used) = Default::default();
        Arc::new(Self { file: file.clone(), segment, opening, last_used })
    }

    fn open(&self, archive: &Archive) -> Result<Arc<Segment>, ArchiveError> {
        if let Some(segment) = self.segment.get() {
            return Ok(segment.clone());
        }
        let _opening = self.opening.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(segment) = self.segment.get() {
            return Ok(segment.clone());
        }
        let segment = Segment::load(archive, &self.file)?;
        Ok(self.segment.get_or_init(|| Arc::new(segment)).clone())
    }

    fn is_idle(slot: &Arc<Self>) -> bool {
        Arc::strong_count(slot) == 1
            && slot.segment.get().is_none_or(|segment| Arc::strong_count(segment) == 1)
    }
}

/// The archive at one catalog version, for one request.
pub struct View<'a> {
    pub archive: &'a Archive,
    pub searcher: &'a Searcher,
    pub catalog: Arc<Catalog>,
    /// The number of one of the catalog's generations; the live one, unless two are compared.
    pub generation: u32,
    pub budget: Budget,
    /// The periods outside the dates of this case are not even opened.
    pub case: Option<Arc<Boundary>>,
}

/// The segments of one period. Duplicates share a sent time, so counts add up across periods.
pub type PeriodSegments = Vec<Arc<Segment>>;

impl View<'_> {
    pub fn generation(&self) -> &Generation {
        self.catalog.generation_numbered(self.generation).unwrap_or(&self.catalog.generation)
    }

    pub fn schema(&self) -> &Schema {
        &self.generation().schema
    }

    /// The periods in which the query can match. It opens none of them.
    pub(super) fn periods_for(&self, query: &Query) -> Vec<Period> {
        let all: BTreeSet<Period> = self.generation().segments.iter().map(|it| it.period).collect();
        let can_match = |period: &Period| {
            let seconds = period.seconds(self.schema().period);
            let mut queries = self.case.iter().map(|case| case.query()).chain([query]);
            queries.all(|query| may_match(query, seconds.as_ref()))
        };
        all.into_iter().filter(can_match).collect()
    }

    /// All open in this process at once, which a task would avoid.
    pub(super) fn periods_where(
        &self,
        is_wanted: impl Fn(Period) -> bool,
    ) -> Result<Vec<PeriodSegments>, SearchError> {
        let is_in_case = |period: Period| {
            let seconds = || period.seconds(self.schema().period);
            self.case.as_ref().is_none_or(|case| may_match(case.query(), seconds().as_ref()))
        };
        let files = self.generation().segments.iter();
        let files: Vec<_> =
            files.filter(|file| is_wanted(file.period) && is_in_case(file.period)).collect();
        let mut periods: BTreeMap<Period, PeriodSegments> = BTreeMap::new();
        for segment in self.open(&files)? {
            periods.entry(segment.period).or_default().push(segment);
        }
        Ok(periods.into_values().collect())
    }

    pub(super) fn open(&self, files: &[&SegmentFile]) -> Result<Vec<Arc<Segment>>, ArchiveError> {
        self.close_replaced();
        let now = self.searcher.clock.fetch_add(1, Ordering::Relaxed);
        let mut kept = self.searcher.slots();
        let slots: Vec<Arc<Slot>> = (files.iter())
            .map(|file| kept.entry(file.id).or_insert_with(|| Slot::new(file)).clone())
            .collect();
        drop(kept);
        slots.iter().for_each(|slot| slot.last_used.store(now, Ordering::Relaxed));
        let closed: Vec<_> = slots.iter().filter(|slot| slot.segment.get().is_none()).collect();
        if !closed.is_empty() {
            self.close_excess();
            closed.into_par_iter().try_for_each(|slot| slot.open(self.archive).map(drop))?;
        }
        slots.iter().map(|slot| slot.open(self.archive)).collect()
    }

    pub(super) fn close_replaced(&self) {
        let (version, seen) = (self.catalog.version.0, &self.searcher.version);
        // Every core comes here for every period, so it only reads unless there is news.
        if seen.load(Ordering::Relaxed) >= version
            || seen.fetch_max(version, Ordering::Relaxed) >= version
        {
            return;
        }
        let in_use: HashSet<FileId> = self.generation().segments.iter().map(|it| it.id).collect();
        let replaced: Vec<_> =
            self.searcher.slots().extract_if(|id, _| !in_use.contains(id)).collect();
        self.searcher.threads.keep_only(|id| in_use.contains(id));
        for (_, slot) in replaced.iter().filter(|_| self.searcher.is_bounded) {
            self.archive.cache().discard(&slot.file);
        }
    }

    /// Closes the idle segments that were used longest ago, until the rest fit. Their copies go
    /// too, or the cache would make room by deleting open ones, which frees nothing.
    pub(super) fn close_excess(&self) {
        if !self.searcher.is_bounded {
            return;
        }
        let (cache, mut kept) = (self.archive.cache(), self.searcher.slots());
        let mut bytes: u64 = kept.values().map(|slot| slot.file.bytes).sum();
        if bytes <= cache.max_bytes {
            return;
        }
        let idle = kept.values().filter(|slot| Slot::is_idle(slot));
        let mut idle: Vec<_> =
            idle.map(|slot| (slot.last_used.load(Ordering::Relaxed), slot.file.id)).collect();
        idle.sort_unstable();
        for (_, id) in idle {
            if bytes > cache.max_bytes
                && let Some(slot) = kept.remove(&id)
            {
                bytes -= slot.file.bytes;
                cache.discard(&slot.file);
            }
        }
    }
}
