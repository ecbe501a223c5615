//! Counts a list of terms against each other: hits, hits with family, and what each finds alone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::dedupe::{Dropped, copies};
use super::evaluate::Evaluation;
use super::plan::Plan;
use super::related::Sought;
use super::tally::{Counted, Member, Tally};
use super::task::{Share, Task};
use super::{Figure, Listing, Scope, SearchError, Selection, Stop, View};
use crate::index::{DocSet, Segment};
use crate::query::Query;
use crate::text::fold_value;

/// Terms run side by side in groups of this size, which bounds the sets held at once.
const TERMS_AT_ONCE: usize = 32;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub hits: u64,
    /// The documents in the families of the hits.
    pub with_family: u64,
    /// The hits that no other term has.
    pub unique: u64,
    /// The documents in families that no other term hits.
    pub unique_with_family: u64,
}

impl Counts {
    fn add(&mut self, other: Self) {
        self.hits += other.hits;
        self.with_family += other.with_family;
        self.unique += other.unique;
        self.unique_with_family += other.unique_with_family;
    }
}

/// The counts over one body of mail.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tallies {
    /// By the term's number. A term without hits may be absent.
    pub terms: BTreeMap<usize, Counts>,
    /// The union of all terms, without unique counts.
    pub total: Counts,
}

impl Tallies {
    fn add(&mut self, other: Self) {
        self.total.add(other.total);
        other
            .terms
            .into_iter()
            .for_each(|(term, counts)| self.terms.entry(term).or_default().add(counts));
    }
}

/// What a report gives besides the counts of its terms.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Detail {
    pub by_custodian: bool,
    pub listing: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ReportCounts {
    /// The hits of the scope's own query.
    pub in_scope: u64,
    /// The documents in scope that have a problem.
    pub unsearchable: u64,
    pub overall: Tallies,
    /// By folded name, with one of its spellings. Every custodian with mail in scope is there.
    pub custodians: BTreeMap<String, (String, Tallies)>,
    /// The terms that could not be run. They count nowhere.
    pub failures: BTreeMap<usize, Stop>,
    /// Empty unless it was asked for.
    pub listing: Listing,
}

impl ReportCounts {
    fn merged(mut self, other: Self) -> Self {
        self.in_scope += other.in_scope;
        self.unsearchable += other.unsearchable;
        self.overall.add(other.overall);
        self.listing.add(other.listing);
        self.failures.extend(other.failures);
        other
            .custodians
            .into_values()
            .for_each(|(name, tallies)| self.add_custodian(name, tallies));
        self
    }

    fn add_custodian(&mut self, name: String, tallies: Tallies) {
        let known = self
            .custodians
            .entry(fold_value(&name))
            .or_insert_with(|| (name.clone(), Tallies::default()));
        known.0 = name.min(std::mem::take(&mut known.0));
        known.1.add(tallies);
    }
}

struct Term<'a> {
    number: usize,
    plan: &'a Plan,
    /// Each term has the whole time limit to itself, over all periods of one process.
    nanoseconds: AtomicU64,
    failure: OnceLock<Stop>,
}

impl View<'_> {
    /// Each term's hits are those of a search for it AND `within`.
    pub fn report(
        &self,
        queries: &[(usize, Query)],
        within: &Selection,
        detail: Detail,
    ) -> Result<ReportCounts, SearchError> {
        let Selection { query, scope, dedupe, visibility } = within;
        let (frame, periods) = (self.seek(query, *scope, visibility)?, self.periods_for(query));
        let (mut terms, mut failures) = (Vec::new(), BTreeMap::new());
        for (number, query) in queries {
            match self.seek(query, *scope, visibility) {
                Ok(sought) => terms.push((*number, sought)),
                Err(SearchError::Stopped(stop)) if stop != Stop::Cancelled => {
                    failures.insert(*number, stop);
                }
                Err(error) => return Err(error),
            }
        }
        let mut task = CountTerms { frame, terms, dedupe: *dedupe, detail };
        // A term that fails late has already counted against the others, so they are counted again.
        loop {
            let counts = self.scatter(&task, visibility, &periods)?;
            if counts.failures.is_empty() {
                return Ok(ReportCounts { failures, ..counts });
            }
            task.terms.retain(|(number, _)| !counts.failures.contains_key(number));
            failures.extend(counts.failures);
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountTerms {
    frame: Arc<Sought>,
    terms: Vec<(usize, Arc<Sought>)>,
    dedupe: bool,
    detail: Detail,
}

impl Task for CountTerms {
    const NAME: &'static str = "report";
    /// With any failures, its counts mean nothing.
    type Answer = ReportCounts;

    fn run(&self, share: &Share) -> Result<ReportCounts, SearchError> {
        let (view, mut terms) = (share.view, Vec::new());
        for (number, sought) in &self.terms {
            let (plan, (nanoseconds, failure)) = (sought.plan(view.schema())?, Default::default());
            terms.push(Term { number: *number, plan, nanoseconds, failure });
        }
        let (frame, Self { dedupe, detail, .. }) = (self.frame.plan(view.schema())?, self);
        let run = ReportRun { view, share, frame, terms: &terms, dedupe: *dedupe, detail: *detail };
        let counts = share.by_period(self, |segments| run.period(segments))?;
        let failures = terms.iter().filter_map(|it| Some((it.number, it.failure.get()?.clone())));
        Ok(ReportCounts { failures: failures.collect(), ..counts })
    }

    fn merge(&self, one: ReportCounts, other: ReportCounts) -> ReportCounts {
        one.merged(other)
    }

    fn is_portable(&self) -> bool {
        self.frame.is_portable() && self.terms.iter().all(|(_, sought)| sought.is_portable())
    }
}

struct ReportRun<'a> {
    view: &'a View<'a>,
    share: &'a Share<'a>,
    frame: &'a Plan,
    terms: &'a [Term<'a>],
    dedupe: bool,
    detail: Detail,
}

impl ReportRun<'_> {
    fn period(&self, segments: &[Arc<Segment>]) -> Result<ReportCounts, SearchError> {
        let mut selected = Vec::new();
        for segment in segments {
            let evaluation = Evaluation {
                plan: self.frame,
                segment,
                budget: &self.view.budget.resumed(Duration::ZERO),
            };
            selected.push(evaluation.matches(&self.share.visible(segment)?)?);
        }
        let (families, Detail { by_custodian, listing }) =
            (self.families(segments, &selected)?, self.detail);
        let tally =
            |by_custodian| Tally::new(&families.members, self.dedupe, by_custodian, listing);
        let mut tallies = vec![tally(false)];
        tallies.extend(by_custodian.then(|| tally(true)));
        for terms in self.terms.chunks(TERMS_AT_ONCE) {
            let hits = terms
                .par_iter()
                .map(|term| self.hits(term, segments, &selected, &families.numbers));
            for (term, hits) in terms.iter().zip(hits.collect::<Result<Vec<_>, _>>()?) {
                tallies.iter_mut().for_each(|tally| tally.count(term.number, &hits));
            }
        }
        let (groups, counted): (Vec<_>, Vec<_>) = tallies.into_iter().map(Tally::finish).unzip();
        let (mut groups, listing) =
            (groups.into_iter(), families.listing(segments, counted, self.dedupe));
        let overall = groups.next().and_then(|mut groups| groups.pop()).unwrap_or_default();
        let mut counts =
            ReportCounts { overall, listing, ..self.measure_scope(segments, selected)? };
        for (name, tallies) in families.custodians.into_iter().zip(groups.flatten()) {
            counts.add_custodian(name, tallies);
        }
        Ok(counts)
    }

    fn measure_scope(
        &self,
        segments: &[Arc<Segment>],
        mut selected: Vec<DocSet>,
    ) -> Result<ReportCounts, SearchError> {
        if self.dedupe {
            Dropped::remove_from(segments, &mut selected);
        }
        let plan = Plan::new(&Query::Problem(None), Scope::Document, self.view.schema())?;
        let (mut counts, budget) =
            (ReportCounts::default(), self.view.budget.resumed(Duration::ZERO));
        for (segment, selected) in segments.iter().zip(selected) {
            counts.unsearchable +=
                Evaluation { plan: &plan, segment, budget: &budget }.matches(&selected)?.count();
            counts.in_scope += self.frame.scope.hits(segment, selected).count();
        }
        Ok(counts)
    }

    fn families(
        &self,
        segments: &[Arc<Segment>],
        selected: &[DocSet],
    ) -> Result<Families, SearchError> {
        let numbers =
            segments.iter().map(|segment| vec![0; segment.documents() as usize]).collect();
        let mut families = Families { numbers, ..Families::default() };
        let mut known = Custodians::default();
        for copy in copies(segments, selected.iter()) {
            let segment = &segments[copy.segment];
            let custodian = match self.detail.by_custodian {
                true => known
                    .number(segment, copy.segment, copy.message)
                    .map_err(|error| segment.damaged(error))?,
                false => 0,
            };
            let docs = segment.family_of(copy.message);
            let member =
                Member { duplicate_key: copy.key, custodian, documents: docs.len() as u32 };
            families.numbers[copy.segment][copy.message as usize] = families.members.len() as u32;
            families.members.push(member);
            families.messages.push((copy.segment, copy.message));
        }
        Ok(Families { custodians: known.names, ..families })
    }

    /// Each hit as the number of its family and its place in it.
    fn hits(
        &self,
        term: &Term,
        segments: &[Arc<Segment>],
        selected: &[DocSet],
        numbers: &[Vec<u32>],
    ) -> Result<Vec<(u32, u32)>, SearchError> {
        let (mut hits, scope): (_, Scope) = (Vec::new(), self.frame.scope);
        for (number, segment) in
            segments.iter().enumerate().take_while(|_| term.failure.get().is_none())
        {
            let (started, used) = (Instant::now(), term.nanoseconds.load(Ordering::Relaxed));
            let budget = self.view.budget.resumed(Duration::from_nanos(used));
            let matched =
                Evaluation { plan: term.plan, segment, budget: &budget }.matches(&selected[number]);
            term.nanoseconds.fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
            match matched {
                Ok(matched) => hits.extend(scope.hits(segment, matched).iter().map(|doc| {
                    let message = segment.message_of(doc);
                    (numbers[number][message as usize], doc - message)
                })),
                Err(SearchError::Stopped(stop)) if stop != Stop::Cancelled => {
                    drop(term.failure.set(stop))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(hits)
    }
}

/// The families of a period that are in scope, numbered so that of duplicates the lowest is kept.
#[derive(Default)]
struct Families {
    members: Vec<Member>,
    /// The segment and the message of each.
    messages: Vec<(usize, u32)>,
    /// By segment and message.
    numbers: Vec<Vec<u32>>,
    custodians: Vec<String>,
}

impl Families {
    /// `counted` is for all custodians together, and then perhaps for each.
    fn listing(&self, segments: &[Arc<Segment>], counted: Vec<Counted>, dedupe: bool) -> Listing {
        let class = |family: u32| match dedupe {
            true => self.members[family as usize].duplicate_key,
            false => family.into(),
        };
        let hit = counted.iter().take(1).flat_map(Counted::values).flatten();
        let hit: HashSet<u128> = hit.map(|(family, _)| class(*family)).collect();
        let (mut listing, mut starts) = (Listing::default(), Vec::new());
        for (family, (segment, message)) in (0..).zip(&self.messages) {
            starts.push(listing.documents.len() as u32);
            if hit.contains(&class(family)) {
                let segment = &segments[*segment];
                listing.documents.extend(segment.family_of(*message).map(|doc| segment.id(doc)));
            }
        }
        for (is_by_custodian, counted) in [false, true].into_iter().zip(counted) {
            for ((group, term, measure), families) in counted {
                let custodian = is_by_custodian.then(|| fold_value(&self.custodians[group]));
                let places = families.into_iter().flat_map(|(family, places)| {
                    let start = starts[family as usize];
                    start + places.start..start + places.end
                });
                listing.figures.insert(Figure { custodian, term, measure }, places.collect());
            }
        }
        listing
    }
}

/// Numbers a period's custodians, whatever their letter case.
#[derive(Default)]
struct Custodians {
    names: Vec<String>,
    by_folded_name: HashMap<String, u32>,
    by_ordinal: HashMap<(usize, Option<u64>), u32>,
}

impl Custodians {
    fn number(
        &mut self,
        segment: &Segment,
        segment_number: usize,
        message: u32,
    ) -> io::Result<u32> {
        let column = segment.facet(crate::index::Facet::Custodian)?;
        let ordinal = (segment_number, column.and_then(|column| column.term_ords(message).next()));
        if let Some(number) = self.by_ordinal.get(&ordinal) {
            return Ok(*number);
        }
        let name = segment.custodian(message)?;
        let number =
            *self.by_folded_name.entry(fold_value(&name)).or_insert(self.names.len() as u32);
        match self.names.get_mut(number as usize) {
            Some(known) => *known = name.min(std::mem::take(known)),
            None => self.names.push(name),
        }
        self.by_ordinal.insert(ordinal, number);
        Ok(number)
    }
}
