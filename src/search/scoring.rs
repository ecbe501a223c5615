//! The first pass of a ranked search, which weighs its words over all periods.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use serde::{Deserialize, Serialize};

use super::bm25::{Scores, Statistics, Weights};
use super::evaluate::{Evaluation, KnownTerms};
use super::related::Sought;
use super::task::{Share, Task};
use super::{SearchError, View, Visibility};
use crate::index::{DocSet, Segment};
use crate::model::{FileId, Period};

/// Of one search's wildcards, in all segments together. The rest are looked up twice.
const MOST_TERMS_KEPT: usize = if cfg!(test) { 8 } else { 200_000 };

#[derive(Serialize, Deserialize)]
pub struct Scoring {
    weights: Weights,
    /// Only from a first pass in this process. A searcher looks the terms up again.
    #[serde(skip)]
    known: HashMap<FileId, KnownTerms>,
}

impl Scoring {
    /// The documents that match, among whole families `within`, and the hits' scores by document.
    pub fn scores(
        &self,
        evaluation: Evaluation,
        within: &DocSet,
    ) -> Result<(DocSet, Scores), SearchError> {
        let known = self.known.get(&evaluation.segment.id).map_or(&[][..], Vec::as_slice);
        evaluation.scored(within, &self.weights, known)
    }
}

impl View<'_> {
    pub(super) fn scoring(
        &self,
        sought: &Arc<Sought>,
        visibility: &Visibility,
        periods: &[Period],
    ) -> Result<Scoring, SearchError> {
        let plan = sought.plan(self.schema())?;
        let weighed = self.scatter(&Weigh(sought.clone()), visibility, periods)?;
        let mut sum = Statistics::empty(plan);
        sum.add(&weighed.statistics);
        Ok(Scoring { weights: sum.weights(plan), known: weighed.known.into_iter().collect() })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Weigh(Arc<Sought>);

#[derive(Default, Serialize, Deserialize)]
pub struct Weighed {
    statistics: Statistics,
    #[serde(skip)]
    known: Vec<(FileId, KnownTerms)>,
}

impl Task for Weigh {
    const NAME: &'static str = "weigh";
    type Answer = Weighed;

    fn run(&self, share: &Share) -> Result<Weighed, SearchError> {
        let (plan, budget) = (self.0.plan(share.view.schema())?, &share.view.budget);
        let room = AtomicUsize::new(MOST_TERMS_KEPT);
        share.by_segment(self, |segment: &Segment| {
            let (statistics, terms) = Statistics::of(
                Evaluation { plan, segment, budget },
                &share.visible(segment)?,
                &room,
            )
            .map_err(|fault| fault.within(segment))?;
            Ok(Weighed { statistics, known: vec![(segment.id, terms)] })
        })
    }

    fn merge(&self, mut one: Weighed, other: Weighed) -> Weighed {
        one.statistics.add(&other.statistics);
        one.known.extend(other.known);
        one
    }

    fn is_portable(&self) -> bool {
        self.0.is_portable()
    }
}
