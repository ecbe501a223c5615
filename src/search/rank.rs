//! Searches each period and merges their totals and best sort keys.

use std::collections::BinaryHeap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bar::Bar;
use super::bm25::Scores;
use super::dedupe::Dropped;
use super::evaluate::Evaluation;
use super::facets::FacetCounter;
use super::order::{Sorter, score_of_lead};
use super::related::Sought;
use super::scoring::Scoring;
use super::task::{Share, Spot, Task};
use super::{FacetRequest, Facets, SearchError, Selection, Sort, SortKey, View, narrow};
use crate::index::{DocSet, Segment};
use crate::query::Query;

/// How many keys a step back ranks at a time.
const KEYS_PER_PASS: usize = 50_000;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Page {
    pub sort: Sort,
    pub limit: usize,
    /// The last hit of the page before.
    pub after: Option<SortKey>,
}

pub struct Ranking {
    pub total: u64,
    pub facets: Facets,
    /// Where the next page starts, if there are more hits.
    pub next: Option<SortKey>,
    pub(super) sought: Arc<Sought>,
    pub(super) winners: Vec<Winner>,
}

impl Ranking {
    pub fn hits_on_page(&self) -> usize {
        self.winners.len()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Winner {
    key: SortKey,
    pub spot: Spot,
    pub score: Option<f32>,
    /// The matching copies that de-duplication left out.
    pub duplicates: Vec<Spot>,
}

impl View<'_> {
    pub fn count(&self, selection: &Selection) -> Result<u64, SearchError> {
        Ok(self.rank(selection, Page::default(), &FacetRequest::default())?.total)
    }

    /// How many undated hits the query's dates may have cost it.
    pub fn undated_left_out(&self, selection: &Selection) -> Result<u64, SearchError> {
        let query = narrow::undated_left_out(&selection.query);
        query.map_or(Ok(0), |query| self.count_instead(selection, query))
    }

    /// How many possible hits within the query's custodians and dates have a problem.
    pub fn unsearchable(&self, selection: &Selection) -> Result<u64, SearchError> {
        self.count_instead(selection, narrow::unsearchable(&selection.query))
    }

    fn count_instead(&self, selection: &Selection, query: Query) -> Result<u64, SearchError> {
        let Selection { scope, dedupe, .. } = *selection;
        self.count(&Selection { query, scope, dedupe, visibility: selection.visibility.clone() })
    }

    pub fn rank(
        &self,
        selection: &Selection,
        page: Page,
        facets: &FacetRequest,
    ) -> Result<Ranking, SearchError> {
        let Selection { query, scope, dedupe, visibility } = selection;
        let (sought, periods) = (self.seek(query, *scope, visibility)?, self.periods_for(query));
        let is_scored = page.sort == Sort::Relevance && page.limit > 0;
        let scoring = is_scored.then(|| self.scoring(&sought, visibility, &periods)).transpose()?;
        let task = Rank { sought, dedupe: *dedupe, page, facets: facets.clone(), scoring };
        let Ranked { total, mut winners, counter } = self.scatter(&task, visibility, &periods)?;
        let has_more = winners.len() > page.limit;
        winners.truncate(page.limit);
        let next = winners.last().filter(|_| has_more).map(|winner| winner.key);
        Ok(Ranking { total, facets: counter.finish(facets), next, sought: task.sought, winners })
    }

    /// Where a page of `size` hits starts if it is to end at `last`, and how many hits lie before
    /// it. `None` if that is the first page.
    pub fn page_ending_at(
        &self,
        selection: &Selection,
        sort: Sort,
        last: SortKey,
        size: usize,
    ) -> Result<Option<(SortKey, usize)>, SearchError> {
        let (mut keys, mut dropped, mut after) = (Vec::new(), 0, None);
        loop {
            let page = Page { sort, limit: KEYS_PER_PASS, after };
            let ranking = self.rank(selection, page, &FacetRequest::default())?;
            keys.extend(ranking.winners.iter().map(|it| it.key).take_while(|key| *key <= last));
            dropped += keys.drain(..keys.len().saturating_sub(size + 1)).count();
            after = ranking.next.filter(|next| *next < last);
            if after.is_none() {
                return Ok((keys.len() > size).then(|| (keys[0], dropped + 1)));
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Rank {
    sought: Arc<Sought>,
    dedupe: bool,
    page: Page,
    facets: FacetRequest,
    scoring: Option<Scoring>,
}

/// It keeps one winner more than the page holds, to tell whether another page follows.
#[derive(Default, Serialize, Deserialize)]
pub struct Ranked {
    total: u64,
    winners: Vec<Winner>,
    counter: FacetCounter,
}

impl Task for Rank {
    const NAME: &'static str = "rank";
    type Answer = Ranked;

    fn run(&self, share: &Share) -> Result<Ranked, SearchError> {
        // Here, so that no two threads make the plan.
        self.sought.plan(share.view.schema())?;
        let bar = Bar::new(self.page.limit + 1);
        share.by_period(self, |segments| self.in_period(share, segments, &bar))
    }

    fn merge(&self, mut one: Ranked, other: Ranked) -> Ranked {
        one.total += other.total;
        one.counter.add(other.counter);
        if !other.winners.is_empty() {
            one.winners.extend(other.winners);
            one.winners.sort_by_key(|winner| winner.key);
            one.winners.truncate(self.page.limit + 1);
        }
        one
    }

    fn is_portable(&self) -> bool {
        self.sought.is_portable()
    }
}

impl Rank {
    fn in_period(
        &self,
        share: &Share,
        segments: &[Arc<Segment>],
        bar: &Bar,
    ) -> Result<Ranked, SearchError> {
        let found = segments.par_iter().map(|segment| self.search(share, segment));
        let (mut hits, scores): (Vec<DocSet>, Vec<Scores>) =
            found.collect::<Result<Vec<_>, _>>()?.into_iter().unzip();
        let dropped = if self.dedupe {
            Dropped::remove_from(segments, &mut hits)
        } else {
            Dropped::default()
        };
        let mut ranked = Ranked::default();
        for (segment, hits) in segments.iter().zip(&hits) {
            ranked.total += hits.count();
            ranked
                .counter
                .count(&self.facets, share.view.schema(), self.sought.scope, segment, hits)
                .map_err(|error| segment.damaged(error))?;
        }
        let best = self.best(segments, &hits, &scores, bar.highest_lead())?;
        bar.raise(best.iter().map(|(key, ..)| key.lead));
        for (key, number, doc) in best {
            let segment = &segments[number];
            let copies =
                if self.dedupe { dropped.with_key(segment.duplicate_key(doc)) } else { &[] };
            let duplicates = copies
                .iter()
                .map(|copy| Spot::new(&segments[copy.segment], copy.message))
                .collect();
            let score = self.scoring.is_some().then(|| scores[number].of(doc));
            ranked.winners.push(Winner { key, spot: Spot::new(segment, doc), score, duplicates });
        }
        Ok(ranked)
    }

    /// A segment's hits, and their scores by document.
    fn search(&self, share: &Share, segment: &Segment) -> Result<(DocSet, Scores), SearchError> {
        let plan = self.sought.plan(share.view.schema())?;
        let evaluation = Evaluation { plan, segment, budget: &share.view.budget };
        let visible = share.visible(segment)?;
        let (matched, scores) = match &self.scoring {
            Some(scoring) => scoring.scores(evaluation, &visible)?,
            None => (evaluation.matches(&visible)?, Scores::default()),
        };
        Ok((plan.scope.hits(segment, matched), scores))
    }

    fn best(
        &self,
        segments: &[Arc<Segment>],
        hits: &[DocSet],
        scores: &[Scores],
        mut highest_lead: u64,
    ) -> Result<Vec<(SortKey, usize, u32)>, SearchError> {
        let Page { sort, limit, after } = self.page;
        let mut best: BinaryHeap<(SortKey, usize, u32)> = BinaryHeap::new();
        for (number, segment) in segments.iter().enumerate().filter(|_| limit > 0) {
            if hits[number].is_empty() {
                continue;
            }
            let sorter = Sorter::new(sort, segment).map_err(|error| segment.damaged(error))?;
            if sorter.lowest_lead() > highest_lead {
                continue;
            }
            let lowest_lead = after.map_or(0, |after| after.lead);
            let scores = &scores[number];
            let contenders = match sort {
                Sort::Relevance => scores.reaching(score_of_lead(highest_lead), &hits[number]),
                _ => hits[number].clone(),
            };
            for doc in contenders.iter() {
                let score = scores.of(doc);
                if !(lowest_lead..=highest_lead).contains(&sorter.lead(doc, score)) {
                    continue;
                }
                let key = sorter.key(doc, score);
                if after.is_some_and(|after| key <= after) {
                    continue;
                }
                if best.len() <= limit {
                    best.push((key, number, doc));
                } else if let Some(mut worst) = best.peek_mut().filter(|worst| key < worst.0) {
                    *worst = (key, number, doc);
                }
                if best.len() > limit {
                    highest_lead = best.peek().map_or(highest_lead, |(worst, ..)| worst.lead);
                }
            }
        }
        Ok(best.into_sorted_vec())
    }
}
