//! Whole families, for exports: first which ones a query hits, then each one's outline and text.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::dedupe::copies;
use super::evaluate::Evaluation;
use super::related::Sought;
use super::task::{Share, Task};
use super::{SearchError, Selection, Threads, View};
use crate::archive::{ArchiveError, SegmentFile};
use crate::index::{Outline, Segment, Store};
use crate::model::{DocumentId, Period};

/// Where a family lies in the index of one catalog version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FamilyAt {
    pub id: DocumentId,
    pub sent: Option<Timestamp>,
    /// An index into the segments of its period.
    pub segment: u32,
    pub doc: u32,
}

/// A family with at least one hit.
pub struct FamilyHit {
    pub at: FamilyAt,
    /// Of the stored message.
    pub size: u64,
    pub documents: u32,
    pub hits: u32,
    pub custodian: String,
    /// Who else has a matching duplicate.
    pub other_custodians: Vec<String>,
}

impl View<'_> {
    /// Holds one period in memory at a time. Each period has the whole time limit.
    pub fn for_each_family<E: From<SearchError> + From<ArchiveError>>(
        &self,
        selection: &Selection,
        mut visit: impl FnMut(FamilyHit) -> Result<(), E>,
    ) -> Result<(), E> {
        let sought = self.seek(&selection.query, selection.scope, &selection.visibility)?;
        let plan = sought.plan(self.schema()).map_err(SearchError::from)?;
        let mut periods = self.periods_for(&selection.query);
        // Searchers spare this process fetching the periods without hits.
        if self.searcher.fleet.is_some() {
            let task = FindPeriods(sought.clone());
            periods = self.scatter(&task, &selection.visibility, &periods)?.into_iter().collect();
        }
        for period in periods {
            let segments = self.periods_where(|it| it == period)?.concat();
            let (budget, mut hits) = (self.budget.resumed(Duration::ZERO), Vec::new());
            for segment in &segments {
                let evaluation = Evaluation { plan, segment, budget: &budget };
                let visible = self.visible(&selection.visibility, segment)?;
                hits.push(plan.scope.hits(segment, evaluation.matches(&visible)?));
            }
            for set in copies(&segments, hits.iter()).chunk_by(|a, b| a.key == b.key) {
                let mut custodians = Vec::with_capacity(set.len());
                for copy in set {
                    let segment = &segments[copy.segment];
                    custodians
                        .push(segment.custodian(copy.message).map_err(|it| segment.damaged(it))?);
                }
                let everyone: BTreeSet<&String> = custodians.iter().collect();
                let kept = if selection.dedupe { &set[..1] } else { set };
                for (copy, custodian) in kept.iter().zip(&custodians) {
                    let (segment, doc) = (&segments[copy.segment], copy.message);
                    let (id, sent) = (segment.message_id(doc), segment.sent_time(doc));
                    let family = segment.family_of(doc);
                    let others = everyone.iter().filter(|name| **name != custodian);
                    visit(FamilyHit {
                        at: FamilyAt { id, sent, segment: copy.segment as u32, doc },
                        size: segment.size(doc),
                        documents: family.len() as u32,
                        hits: family.filter(|doc| hits[copy.segment].contains(*doc)).count() as u32,
                        custodian: custodian.clone(),
                        other_custodians: others.map(|name| name.to_string()).collect(),
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Reads what [`Self::for_each_family`] found at this version, opening only the segments asked for.
    pub fn families(&self) -> Families<'_> {
        let mut periods = BTreeMap::<_, Vec<_>>::new();
        for file in &self.generation().segments {
            periods.entry(file.period).or_default().push(file);
        }
        Families { view: self, periods }
    }
}

/// Finds the periods that have any hit.
#[derive(Serialize, Deserialize)]
pub struct FindPeriods(Arc<Sought>);

impl Task for FindPeriods {
    const NAME: &'static str = "periods";
    type Answer = BTreeSet<Period>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let plan = self.0.plan(share.view.schema())?;
        share.by_segment(self, |segment| {
            let budget = &share.view.budget.resumed(Duration::ZERO);
            let matched = Evaluation { plan, segment, budget }.matches(&share.visible(segment)?)?;
            Ok((!matched.is_empty()).then_some(segment.period).into_iter().collect())
        })
    }

    fn merge(&self, mut one: Self::Answer, other: Self::Answer) -> Self::Answer {
        one.extend(other);
        one
    }

    fn is_portable(&self) -> bool {
        self.0.is_portable()
    }
}

pub struct Families<'a> {
    view: &'a View<'a>,
    periods: BTreeMap<Period, Vec<&'a SegmentFile>>,
}

impl Families<'_> {
    pub fn open(&self, at: FamilyAt) -> Result<IndexedFamily, ArchiveError> {
        let lost = || ArchiveError::Refused(format!("its index has lost message {}", at.id));
        let period = self.periods.get(&Period::of(at.sent, self.view.schema().period));
        let file = period.and_then(|files| files.get(at.segment as usize)).ok_or_else(lost)?;
        let segment = self.view.open(&[*file])?.remove(0);
        if at.doc >= segment.documents() || segment.message_id(at.doc) != at.id {
            return Err(lost());
        }
        let store = segment.store().map_err(|error| segment.damaged(error))?;
        let (outline, bodies) = store.message(at.doc).map_err(|error| segment.damaged(error))?;
        Ok(IndexedFamily { at, outline, bodies, segment, store })
    }
}

/// Its documents are counted by place: 0 is the message, and the attachments follow.
pub struct IndexedFamily {
    pub at: FamilyAt,
    pub outline: Outline,
    bodies: Vec<String>,
    segment: Arc<Segment>,
    store: Store,
}

impl IndexedFamily {
    pub fn ids(&self) -> impl Iterator<Item = DocumentId> {
        [self.at.id].into_iter().chain(self.outline.attachments.iter().map(|it| it.id))
    }

    /// The place of each document's parent.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let places: BTreeMap<DocumentId, usize> = self.ids().zip(0..).collect();
        let parents = self.outline.attachments.iter().map(|it| places.get(&it.parent).copied());
        [None].into_iter().chain(parents).collect()
    }

    pub fn texts(&self, place: usize) -> Result<Vec<String>, ArchiveError> {
        if place == 0 {
            return Ok(self.bodies.clone());
        }
        let texts = self.store.attachment_texts(self.at.doc + place as u32);
        texts.map_err(|error| self.segment.damaged(error))
    }

    pub fn thread(&self, threads: &Threads) -> Option<DocumentId> {
        threads.id_of(&self.segment, self.at.doc)
    }

    pub fn duplicate_key(&self) -> u128 {
        self.segment.duplicate_key(self.at.doc)
    }
}
