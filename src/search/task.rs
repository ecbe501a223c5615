//! The one seam between a request and the segments: work that is done period by period and merged.
//!
//! One process runs a task over all periods. With searchers, each runs the same code over its
//! share of them, and the same function merges their answers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{SearchError, View, Visibility};
use crate::archive::{ArchiveError, SegmentFile};
use crate::index::{DocSet, Segment};
use crate::model::{FileId, Period};

/// A task and its answer cross the network, so a change to either needs a new `wire::PROTOCOL`.
pub trait Task: Serialize + DeserializeOwned + Sync {
    const NAME: &'static str;
    /// The default is the answer for no periods.
    type Answer: Default + Send + Serialize + DeserializeOwned;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError>;

    /// What the caller makes of the result must not depend on order or grouping.
    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer;

    /// False if it needs something that only this process has.
    fn is_portable(&self) -> bool {
        true
    }
}

/// Where a document lies at one catalog version, in words that every process understands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot {
    pub period: Period,
    pub segment: FileId,
    pub doc: u32,
}

impl Spot {
    pub fn new(segment: &Segment, doc: u32) -> Self {
        Self { period: segment.period, segment: segment.id, doc }
    }
}

/// Results, each with the place in the task's list of what it is for.
pub type Numbered<T> = Vec<(usize, T)>;

impl View<'_> {
    /// The answer over all these periods, or an error.
    pub(super) fn scatter<T: Task>(
        &self,
        task: &T,
        visibility: &Visibility,
        periods: &[Period],
    ) -> Result<T::Answer, SearchError> {
        match &self.searcher.fleet {
            Some(fleet) if task.is_portable() => {
                // What it opened for an export or for SQL would otherwise stay until the next one.
                self.close_replaced();
                self.close_excess();
                let answers = fleet.ask(self, task, visibility, periods)?.into_iter();
                Ok(answers.reduce(|one, other| task.merge(one, other)).unwrap_or_default())
            }
            _ => self.run_here(task, visibility, periods),
        }
    }

    /// For a task that reads documents which were already found visible. Gives its list's order.
    pub(super) fn scatter_to<R, T: Task<Answer = Numbered<R>>>(
        &self,
        task: &T,
        spots: impl Iterator<Item = Spot>,
    ) -> Result<Vec<R>, SearchError> {
        let mut periods: Vec<Period> = spots.map(|spot| spot.period).collect();
        periods.sort_unstable();
        periods.dedup();
        let mut numbered = self.scatter(task, &Visibility::default(), &periods)?;
        numbered.sort_by_cached_key(|(number, _)| *number);
        Ok(numbered.into_iter().map(|(_, result)| result).collect())
    }

    pub(super) fn run_here<T: Task>(
        &self,
        task: &T,
        visibility: &Visibility,
        periods: &[Period],
    ) -> Result<T::Answer, SearchError> {
        let answer = task.run(&Share::new(self, visibility, periods));
        self.close_excess();
        answer
    }
}

/// The periods that this process is to work on. Each is open only while it is worked on.
pub struct Share<'a> {
    pub view: &'a View<'a>,
    visibility: &'a Visibility,
    periods: BTreeMap<Period, Vec<&'a SegmentFile>>,
}

impl<'a> Share<'a> {
    pub fn new(view: &'a View<'a>, visibility: &'a Visibility, periods: &[Period]) -> Self {
        let mut periods: BTreeMap<_, _> = periods.iter().map(|it| (*it, Vec::new())).collect();
        for file in &view.generation().segments {
            if let Some(files) = periods.get_mut(&file.period) {
                files.push(file);
            }
        }
        periods.retain(|_, files| !files.is_empty());
        Self { view, visibility, periods }
    }

    pub fn visible(&self, segment: &Segment) -> Result<DocSet, SearchError> {
        self.view.visible(self.visibility, segment)
    }

    pub fn by_period<T: Task>(
        &self,
        task: &T,
        work: impl Fn(&[Arc<Segment>]) -> Result<T::Answer, SearchError> + Sync,
    ) -> Result<T::Answer, SearchError> {
        // Newest first, as most orders favour new mail, and early winners spare work later.
        let periods: Vec<_> = self.periods.values().rev().collect();
        let answers = periods.into_par_iter().map(|files| work(&self.view.open(files)?));
        answers.try_reduce(Default::default, |one, other| Ok(task.merge(one, other)))
    }

    pub fn by_segment<T: Task>(
        &self,
        task: &T,
        work: impl Fn(&Segment) -> Result<T::Answer, SearchError> + Sync,
    ) -> Result<T::Answer, SearchError> {
        self.by_period(task, |segments| {
            let answers = segments.par_iter().map(|segment| work(segment));
            answers.try_reduce(Default::default, |one, other| Ok(task.merge(one, other)))
        })
    }

    /// Reads those of the items that lie in this share, at most `batch` of one segment at a time.
    pub fn at_spots<I: Sync, R: Send>(
        &self,
        items: &[I],
        spot: impl Fn(&I) -> Spot + Sync,
        batch: usize,
        read: impl Fn(&Segment, &[&I]) -> Result<Vec<R>, SearchError> + Sync,
    ) -> Result<Numbered<R>, SearchError> {
        let numbered = items.iter().map(&spot).zip(0usize..);
        let mut own: Vec<_> =
            numbered.filter(|(spot, _)| self.periods.contains_key(&spot.period)).collect();
        own.sort_unstable();
        let segments = own.chunk_by(|(one, _), (other, _)| one.segment == other.segment);
        let batches: Vec<_> = segments.flat_map(|same| same.chunks(batch)).collect();
        let load = |batch: &[(Spot, usize)]| -> Result<Numbered<R>, SearchError> {
            let listed: Vec<&I> = batch.iter().map(|(_, number)| &items[*number]).collect();
            let segment = self.segment(batch[0].0)?;
            let results = read(&segment, &listed)?;
            Ok(batch.iter().map(|(_, number)| *number).zip(results).collect())
        };
        let loaded: Vec<_> = batches.into_par_iter().map(load).collect::<Result<_, _>>()?;
        Ok(loaded.into_iter().flatten().collect())
    }

    pub fn segment(&self, spot: Spot) -> Result<Arc<Segment>, SearchError> {
        let mut files = self.periods.get(&spot.period).into_iter().flatten();
        let lost = || ArchiveError::Refused(format!("it has no segment {}", spot.segment));
        let file = files.find(|file| file.id == spot.segment).ok_or_else(lost)?;
        Ok(self.view.open(&[*file])?.remove(0))
    }
}

pub fn joined<T>(mut one: Vec<T>, other: Vec<T>) -> Vec<T> {
    if one.is_empty() {
        return other;
    }
    one.extend(other);
    one
}

/// Writes a map as a list of pairs, since JSON has only text for keys.
pub mod pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<'de, K, V, D>(deserializer: D) -> Result<BTreeMap<K, V>, D::Error>
    where
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    {
        Vec::<(K, V)>::deserialize(deserializer).map(BTreeMap::from_iter)
    }
}
