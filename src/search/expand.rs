//! Lists the real words that a query's wildcards, stems and fuzzy terms stand for.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tantivy::postings::TermInfo;
use utoipa::ToSchema;

use super::error::Fault;
use super::evaluate::Evaluation;
use super::lookup::Lookup;
use super::plan::{Plan, Target};
use super::related::Sought;
use super::task::{Share, Task};
use super::{Scope, SearchError, Selection, View};
use crate::index::{Detail, DocSet, Segment};
use crate::query::{Query, TermMatcher};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Expansion {
    pub term: String,
    /// The fields that were looked in.
    pub fields: Vec<String>,
    /// How many words it stands for, listed or not.
    pub distinct: u64,
    /// The commonest first.
    pub words: Vec<WordCount>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct WordCount {
    pub word: String,
    /// The hits of a search for this word alone, duplicates included.
    pub count: u64,
}

type Counts = FxHashMap<String, u64>;

impl View<'_> {
    /// Expands each inexact term of `query` over the mail that `within` selects.
    pub fn expand(
        &self,
        query: &Query,
        within: &Selection,
        limit: usize,
    ) -> Result<Vec<Expansion>, SearchError> {
        let words = Sought::words(query, within.scope, self.schema())?;
        let frame = self.seek(&within.query, within.scope, &within.visibility)?;
        let (task, periods) = (Expand { words, frame }, self.periods_for(&within.query));
        let mut counted = self.scatter(&task, &within.visibility, &periods)?.into_iter();
        let mut expansions = Vec::new();
        for Inexact { term, fields, .. } in inexact_terms(task.words.plan(self.schema())?) {
            let counts = counted.next().unwrap_or_default().into_iter();
            let mut words: Vec<_> = counts.map(|(word, count)| WordCount { word, count }).collect();
            words.sort_unstable_by(|a, b| b.count.cmp(&a.count).then_with(|| a.word.cmp(&b.word)));
            let distinct = words.len() as u64;
            words.truncate(limit);
            expansions.push(Expansion { term, fields, distinct, words });
        }
        Ok(expansions)
    }
}

struct Inexact<'a> {
    term: String,
    fields: Vec<String>,
    targets: &'a [Target],
    matcher: &'a TermMatcher,
}

/// Each once.
fn inexact_terms(plan: &Plan) -> Vec<Inexact<'_>> {
    let name = |target: &Target| {
        format!("{}.{}", target.field.name(), target.prefix)
            .trim_end_matches(['.', '\0'])
            .to_owned()
    };
    let mut all: Vec<Inexact> = Vec::new();
    for clause in &plan.clauses {
        let fields: Vec<String> = clause.targets.iter().map(name).collect();
        for (term, matcher) in clause.leaves.iter().flat_map(|leaf| &leaf.inexact) {
            let term = term.to_string();
            if !all.iter().any(|known| known.term == term && known.fields == fields) {
                all.push(Inexact {
                    term,
                    fields: fields.clone(),
                    targets: &clause.targets,
                    matcher,
                });
            }
        }
    }
    all
}

#[derive(Serialize, Deserialize)]
pub struct Expand {
    words: Arc<Sought>,
    frame: Arc<Sought>,
}

impl Task for Expand {
    const NAME: &'static str = "expand";
    /// For each inexact term.
    type Answer = Vec<Counts>;

    fn run(&self, share: &Share) -> Result<Vec<Counts>, SearchError> {
        let (view, scope) = (share.view, self.frame.scope);
        let (plan, terms) =
            (self.frame.plan(view.schema())?, inexact_terms(self.words.plan(view.schema())?));
        share.by_segment(self, |segment| {
            let evaluation = Evaluation { plan, segment, budget: &view.budget };
            let selected = evaluation.matches(&share.visible(segment)?)?;
            let count = |term: &Inexact| {
                let expander =
                    Expander { view, targets: term.targets, matcher: term.matcher, scope };
                expander.count(segment, &selected).map_err(|fault| fault.within(segment))
            };
            terms.iter().map(count).collect()
        })
    }

    fn merge(&self, mut sums: Vec<Counts>, other: Vec<Counts>) -> Vec<Counts> {
        if sums.is_empty() {
            return other;
        }
        for (sum, counts) in sums.iter_mut().zip(other) {
            counts.into_iter().for_each(|(word, count)| *sum.entry(word).or_default() += count);
        }
        sums
    }

    fn is_portable(&self) -> bool {
        self.frame.is_portable()
    }
}

struct Expander<'a> {
    view: &'a View<'a>,
    targets: &'a [Target],
    matcher: &'a TermMatcher,
    scope: Scope,
}

impl Expander<'_> {
    fn count(&self, segment: &Segment, selected: &DocSet) -> Result<Counts, Fault> {
        let meter = self.view.budget.meter();
        let mut words: BTreeMap<String, Vec<(&Target, TermInfo)>> = BTreeMap::new();
        for target in self.targets.iter().filter(|_| !selected.is_empty()) {
            let lookup = Lookup { index: &segment.words(target.field)?.terms, meter: &meter };
            lookup.scan(&target.prefix, self.matcher.prefix(), |word, term| {
                if self.matcher.matches(word) {
                    words.entry(word.to_owned()).or_default().push((target, term.clone()));
                }
            })?;
        }
        let mut counts = Counts::default();
        for (word, terms) in words {
            let mut hits = Vec::new();
            for (target, term) in terms {
                let lookup = Lookup { index: &segment.words(target.field)?.terms, meter: &meter };
                let reached = |doc: &u32| match self.scope {
                    Scope::Document if target.is_inherited => segment.family_of(*doc),
                    scope => scope.hit_of(segment, *doc)..scope.hit_of(segment, *doc) + 1,
                };
                lookup.for_each_block(&[term], Detail::Documents, |block| {
                    hits.extend(
                        block.docs().iter().flat_map(reached).filter(|hit| selected.contains(*hit)),
                    );
                })?;
            }
            hits.sort_unstable();
            hits.dedup();
            counts.extend((!hits.is_empty()).then_some((word, hits.len() as u64)));
        }
        Ok(counts)
    }
}
