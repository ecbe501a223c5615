//! Runs a plan over one segment, a set of documents at a time.
//!
//! In message scope every set holds whole families, so the same AND, OR and NOT serve both scopes.

use std::ops::Range;

use tantivy::postings::TermInfo;

use super::bm25::{Scores, Weights};
use super::budget::Meter;
use super::error::Fault;
use super::lookup::Lookup;
use super::plan::{Node, Plan, TermSet};
use super::related::Answer;
use super::text_clause::FieldMatcher;
use super::threads::Judge;
use super::{Budget, Scope, SearchError, Stop};
use crate::index::{DocSet, Segment, ValueKind};
use crate::query::IdSet;

/// Finding one id in a dictionary costs about as much as reading the ids of this many documents.
const READS_PER_LOOKUP: usize = 128;

/// A document that is a reason for a hit.
#[derive(Debug, Clone, Copy)]
pub struct Credit {
    pub doc: u32,
    /// The clause and its target, if words matched.
    pub text: Option<(u32, u32)>,
}

/// Terms that were looked up for the statistics, by slot, so that they are not looked up again.
pub type KnownTerms = Vec<Option<Vec<TermInfo>>>;

#[derive(Clone, Copy)]
pub struct Evaluation<'a> {
    pub plan: &'a Plan,
    pub segment: &'a Segment,
    pub budget: &'a Budget,
}

impl Evaluation<'_> {
    /// The documents that match, among whole families `within`.
    pub fn matches(self, within: &DocSet) -> Result<DocSet, SearchError> {
        Ok(self.run(within, Notes::None, &[])?.0)
    }

    /// The reasons for those matches.
    pub fn credits(self, within: &DocSet) -> Result<Vec<Credit>, SearchError> {
        match self.run(within, Notes::Credits(Vec::new()), &[])?.1 {
            Notes::Credits(credits) => Ok(credits),
            _ => Ok(Vec::new()),
        }
    }

    /// The matches, with the scores of the hits among them.
    pub fn scored(
        self,
        within: &DocSet,
        weights: &Weights,
        known: &[Option<Vec<TermInfo>>],
    ) -> Result<(DocSet, Scores), SearchError> {
        match self.run(within, Notes::Scores(weights, Scores::default()), known)? {
            (matched, Notes::Scores(_, scores)) => Ok((matched, scores)),
            (matched, _) => Ok((matched, Scores::default())),
        }
    }

    fn run<'w>(
        self,
        within: &DocSet,
        notes: Notes<'w>,
        known: &[Option<Vec<TermInfo>>],
    ) -> Result<(DocSet, Notes<'w>), SearchError> {
        self.budget.check()?;
        let Self { plan, segment, budget } = self;
        let meter = &budget.meter();
        let mut run = Run { plan, segment, meter, notes, known, is_in_alternative: false };
        let matched = run.node(&plan.root, within).map_err(|fault| fault.within(segment))?;
        Ok((matched, run.notes))
    }
}

/// What a run keeps beside the matches.
#[derive(Default)]
enum Notes<'w> {
    #[default]
    None,
    Credits(Vec<Credit>),
    Scores(&'w Weights, Scores),
}

struct Run<'a, 'w> {
    plan: &'a Plan,
    segment: &'a Segment,
    meter: &'a Meter<'a>,
    notes: Notes<'w>,
    known: &'a [Option<Vec<TermInfo>>],
    /// Whether a document that fails the present node can still be a hit.
    is_in_alternative: bool,
}

impl Run<'_, '_> {
    fn node(&mut self, node: &Node, within: &DocSet) -> Result<DocSet, Fault> {
        let segment = self.segment;
        self.meter.spend(segment.documents() as usize / 64)?;
        if within.is_empty() {
            return Ok(within.clone());
        }
        match node {
            Node::All => Ok(within.clone()),
            Node::And(nodes) => self.all(nodes, within),
            Node::Or(nodes) => self.any(nodes, within),
            Node::AtLeast(least, nodes) => self.at_least(*least, nodes, within),
            Node::Not(node) => {
                let notes = std::mem::take(&mut self.notes);
                let mut rest = within.clone();
                rest.subtract(&self.node(node, within)?);
                self.notes = notes;
                Ok(rest)
            }
            Node::Preferring { required, optional } => {
                let matched = self.node(required, within)?;
                if self.takes_notes() {
                    self.any(optional, &matched)?;
                }
                Ok(matched)
            }
            Node::Text(clause) => self.text(*clause, within),
            Node::Values { prefix, terms, is_inherited } => {
                let lookup = Lookup { index: segment.values()?, meter: self.meter };
                self.values(&lookup.terms(prefix, terms)?, *is_inherited, within)
            }
            Node::Folder(wanted) => self.values(&self.folders(wanted)?, true, within),
            Node::Sent(times) => Ok(self.sent(times, within)),
            Node::Undated => Ok(within.filtered(|doc| segment.sent(doc).is_none())),
            Node::AnyProblem => {
                let mut docs = segment.with_problems()?.clone();
                docs.intersect(within);
                Ok(self.own(docs, within))
            }
            Node::Size(sizes) => Ok(self.sized(sizes, within)),
            Node::Ids(ids) => self.listed(ids, within),
            Node::IdsLike(terms) => {
                let docs = within.filtered(|doc| terms.matches(&segment.id(doc).to_string()));
                Ok(self.own(docs, within))
            }
            Node::Content(contents) => {
                Ok(self.own(within.among(&contents.documents(segment)?), within))
            }
            Node::Related(number) => self.related(*number, within),
        }
    }

    fn takes_notes(&self) -> bool {
        !matches!(self.notes, Notes::None)
    }

    fn all(&mut self, nodes: &[Node], within: &DocSet) -> Result<DocSet, Fault> {
        self.noting_only_matches(|run| {
            nodes.iter().try_fold(within.clone(), |within, node| run.node(node, &within))
        })
    }

    fn at_least(&mut self, least: usize, nodes: &[Node], within: &DocSet) -> Result<DocSet, Fault> {
        self.noting_only_matches(|run| {
            let mut counts = vec![0u32; run.segment.documents() as usize];
            for node in nodes {
                run.alternative(node, within)?.iter().for_each(|doc| counts[doc as usize] += 1);
            }
            Ok(within.filtered(|doc| counts[doc as usize] as usize >= least))
        })
    }

    fn alternative(&mut self, node: &Node, within: &DocSet) -> Result<DocSet, Fault> {
        let was_in_alternative = std::mem::replace(&mut self.is_in_alternative, true);
        let found = self.node(node, within);
        self.is_in_alternative = was_in_alternative;
        found
    }

    /// Drops what `evaluate` noted of documents that did not match after all.
    fn noting_only_matches(
        &mut self,
        evaluate: impl FnOnce(&mut Self) -> Result<DocSet, Fault>,
    ) -> Result<DocSet, Fault> {
        let (earlier_credits, earlier_scores) = match &mut self.notes {
            Notes::Credits(credits) => (credits.len(), None),
            // Otherwise such a document is no hit, and its score is never read.
            Notes::Scores(_, scores) if self.is_in_alternative => (0, Some(std::mem::take(scores))),
            _ => (0, None),
        };
        let matched = evaluate(self)?;
        match (&mut self.notes, earlier_scores) {
            (Notes::Credits(credits), _) => {
                credits.extract_if(earlier_credits.., |it| !matched.contains(it.doc)).for_each(drop)
            }
            (Notes::Scores(_, scores), Some(earlier)) => {
                let own = std::mem::replace(scores, earlier);
                scores.add_among(&own, &matched);
            }
            _ => {}
        }
        Ok(matched)
    }

    fn any(&mut self, nodes: &[Node], within: &DocSet) -> Result<DocSet, Fault> {
        let (mut matched, mut open) = (within.cleared(), within.clone());
        for node in nodes {
            let found = self.alternative(node, &open)?;
            self.settle(&found, &mut matched, &mut open);
        }
        Ok(matched)
    }

    /// A document that has matched needs no other alternative tried, unless notes are taken.
    fn settle(&self, found: &DocSet, matched: &mut DocSet, open: &mut DocSet) {
        matched.unite(found);
        if !self.takes_notes() {
            open.subtract(found);
        }
    }

    fn text(&mut self, number: usize, within: &DocSet) -> Result<DocSet, Fault> {
        let clause = &self.plan.clauses[number];
        let (mut matched, mut open) = (within.cleared(), within.clone());
        for (target_number, target) in clause.targets.iter().enumerate() {
            let words = self.segment.words(target.field)?;
            if words.end_of_value.is_none() {
                continue;
            }
            let lookup = Lookup { index: &words.terms, meter: self.meter };
            let known =
                |leaf| self.known.get(clause.slot(target_number, leaf)).and_then(Option::as_deref);
            // Most fields lack the word, and this spares them an allocation.
            if !clause.shape.is_possible(&|leaf| known(leaf).is_none_or(|it| !it.is_empty())) {
                continue;
            }
            // Exact words come first, since a missing one can spare the scans for the wildcards.
            let mut fresh: Vec<Option<Vec<TermInfo>>> = vec![None; clause.leaves.len()];
            let mut is_possible = !open.is_empty();
            for scans in [false, true] {
                for (leaf, set) in clause.leaves.iter().enumerate() {
                    if is_possible && set.inexact.is_empty() != scans && known(leaf).is_none() {
                        fresh[leaf] = Some(lookup.terms(&target.prefix, set)?);
                    }
                }
                let has = |leaf: usize| {
                    known(leaf).or(fresh[leaf].as_deref()).is_none_or(|terms| !terms.is_empty())
                };
                is_possible = is_possible && clause.shape.is_possible(&has);
            }
            if !is_possible {
                continue;
            }
            let leaves = fresh
                .iter()
                .enumerate()
                .map(|(leaf, fresh)| known(leaf).or(fresh.as_deref()).unwrap_or_default());
            let matcher = FieldMatcher { lookup, words, leaves: leaves.collect() };
            let is_pushed_down = target.is_inherited && self.plan.scope == Scope::Document;
            let docs = if is_pushed_down {
                matcher.documents(&clause.shape, &self.segment.with_families(open.clone()))?
            } else if self.takes_notes() {
                let frequencies = matcher.frequencies(&clause.shape, &open)?;
                let found = frequencies.iter().map(|(doc, _)| *doc);
                let docs = open.of_sorted(found.clone());
                match &mut self.notes {
                    Notes::Credits(credits) => {
                        let text = Some((number as u32, target_number as u32));
                        credits.extend(found.map(|doc| Credit { doc, text }));
                    }
                    Notes::Scores(weights, scores) => {
                        let scorer = weights.scorer(number, target, words);
                        scores.add_matches(self.plan.scope, self.segment, scorer, &frequencies);
                    }
                    Notes::None => {}
                }
                docs
            } else {
                matcher.documents(&clause.shape, &open)?
            };
            let found = self.spread(docs, target.is_inherited, within);
            self.settle(&found, &mut matched, &mut open);
        }
        Ok(matched)
    }

    fn values(
        &mut self,
        terms: &[TermInfo],
        is_inherited: bool,
        within: &DocSet,
    ) -> Result<DocSet, Fault> {
        let lookup = Lookup { index: self.segment.values()?, meter: self.meter };
        if is_inherited {
            let docs = lookup.documents(terms, self.segment.messages())?;
            return Ok(self.spread(docs, true, within));
        }
        Ok(self.own(lookup.documents(terms, within)?, within))
    }

    fn listed(&mut self, ids: &IdSet, within: &DocSet) -> Result<DocSet, Fault> {
        let (segment, candidates) = (self.segment, within.count() as usize);
        self.meter.spend(candidates.min(ids.len() * READS_PER_LOOKUP))?;
        if ids.len() * READS_PER_LOOKUP >= candidates {
            return Ok(self.own(within.filtered(|doc| ids.contains(segment.id(doc))), within));
        }
        let mut docs = within.cleared();
        for id in ids.ids() {
            segment.find(*id)?.into_iter().for_each(|doc| docs.insert(doc));
        }
        docs.intersect(within);
        Ok(self.own(docs, within))
    }

    fn related(&mut self, number: usize, within: &DocSet) -> Result<DocSet, Fault> {
        let unanswered = || Stop::Invalid(Plan::NEEDS_OTHER_MAIL.into());
        match self.plan.answers.get(number).ok_or_else(unanswered)? {
            Answer::Documents { by_segment, is_inherited } => {
                let docs = by_segment.get(&self.segment.id).map_or(&[][..], Vec::as_slice);
                Ok(match is_inherited {
                    true => self.spread(self.segment.messages().among(docs), true, within),
                    false => self.own(within.among(docs), within),
                })
            }
            Answer::Inclusive(threads) => Judge::new(threads, self.meter.budget)
                .inclusive(self.segment, within)
                .map_err(|error| Fault::Elsewhere(error.into())),
        }
    }

    /// For documents that match by something of their own, other than words.
    fn own(&mut self, docs: DocSet, within: &DocSet) -> DocSet {
        if let Notes::Credits(credits) = &mut self.notes {
            credits.extend(docs.iter().map(|doc| Credit { doc, text: None }));
        }
        self.spread(docs, false, within)
    }

    /// Lets what one document has count for its family, where the scope or the field says so.
    fn spread(&self, docs: DocSet, is_inherited: bool, within: &DocSet) -> DocSet {
        if !is_inherited && self.plan.scope == Scope::Document {
            return docs;
        }
        let mut families = self.segment.with_families(docs);
        families.intersect(within);
        families
    }

    fn folders(&self, wanted: &[TermSet]) -> Result<Vec<TermInfo>, Fault> {
        let lookup = Lookup { index: self.segment.values()?, meter: self.meter };
        let mut terms = Vec::new();
        lookup.scan(&ValueKind::Folder.prefix(), "", |path, term| {
            let segments: Vec<&str> =
                path.split(['/', '\\']).map(str::trim).filter(|it| !it.is_empty()).collect();
            let fits =
                |run: &[&str]| run.iter().zip(wanted).all(|(segment, set)| set.matches(segment));
            if segments.windows(wanted.len().max(1)).any(fits) {
                terms.push(term.clone());
            }
        })?;
        Ok(terms)
    }

    fn sent(&self, times: &Range<i64>, within: &DocSet) -> DocSet {
        match self.segment.sent_between() {
            Some(all) if times.contains(all.start()) && times.contains(all.end()) => within.clone(),
            _ => {
                within.filtered(|doc| self.segment.sent(doc).is_some_and(|it| times.contains(&it)))
            }
        }
    }

    fn sized(&self, sizes: &Range<u64>, within: &DocSet) -> DocSet {
        within.filtered(|doc| {
            sizes.contains(&self.segment.size(self.plan.scope.hit_of(self.segment, doc)))
        })
    }
}
