//! BM25 over statistics that are summed across all periods searched, so that rank does not depend
//! on how mail is split into segments.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::Scope;
use super::error::Fault;
use super::evaluate::{Evaluation, KnownTerms};
use super::lookup::Lookup;
use super::plan::{Plan, Target};
use super::spans::Shape;
use crate::index::{Detail, DocSet, LENGTHS, Segment, WordIndex};
use crate::schema::WordField;

const K1: f32 = 1.2;
const B: f32 = 0.75;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Statistics {
    documents: u64,
    /// For each field, the documents that have it and the sum of its lengths.
    lengths: [(u64, u64); WordField::ALL.len()],
    /// For each slot, the documents of each of its terms, summed.
    frequencies: Vec<u64>,
}

impl Statistics {
    pub fn empty(plan: &Plan) -> Self {
        Self { documents: 0, lengths: Default::default(), frequencies: vec![0; plan.slots] }
    }

    /// It keeps a list of terms if there is `room` for that many, and takes that much.
    pub fn of(
        evaluation: Evaluation,
        visible: &DocSet,
        room: &AtomicUsize,
    ) -> Result<(Self, KnownTerms), Fault> {
        let Evaluation { plan, segment, budget } = evaluation;
        let mut statistics = Self { documents: visible.count(), ..Self::empty(plan) };
        let sees_all = statistics.documents == u64::from(segment.documents());
        let (mut known, meter) = (vec![None; plan.slots], budget.meter());
        let mut is_measured = [false; WordField::ALL.len()];
        for clause in plan.clauses.iter().filter(|clause| clause.is_wanted) {
            for (number, target) in clause.targets.iter().enumerate() {
                let words = segment.words(target.field)?;
                if !std::mem::replace(&mut is_measured[target.field as usize], true) {
                    let lengths =
                        if sees_all { words.totals } else { words.measure(visible.iter()) };
                    statistics.lengths[target.field as usize] = lengths;
                }
                let lookup = Lookup { index: &words.terms, meter: &meter };
                for (leaf, set) in clause.leaves.iter().enumerate() {
                    let (slot, terms) =
                        (clause.slot(number, leaf), lookup.terms(&target.prefix, set)?);
                    let frequency = &mut statistics.frequencies[slot];
                    if sees_all {
                        *frequency = terms.iter().map(|term| u64::from(term.doc_freq)).sum();
                    } else {
                        lookup.for_each_block(&terms, Detail::Documents, |block| {
                            *frequency +=
                                block.docs().iter().filter(|doc| visible.contains(**doc)).count()
                                    as u64;
                        })?;
                    }
                    let take = |room: usize| room.checked_sub(terms.len());
                    let fits =
                        terms.len() <= 1 || room.fetch_update(Relaxed, Relaxed, take).is_ok();
                    known[slot] = fits.then_some(terms);
                }
            }
        }
        Ok((statistics, known))
    }

    pub fn add(&mut self, other: &Self) {
        self.documents += other.documents;
        for (sum, other) in self.lengths.iter_mut().zip(other.lengths) {
            *sum = (sum.0 + other.0, sum.1 + other.1);
        }
        self.frequencies.resize(self.frequencies.len().max(other.frequencies.len()), 0);
        self.frequencies.iter_mut().zip(&other.frequencies).for_each(|(sum, other)| *sum += other);
    }

    pub fn weights(&self, plan: &Plan) -> Weights {
        let mut rarities = Vec::with_capacity(plan.clauses.len());
        for clause in &plan.clauses {
            // A word that is common in one field is common, however rare it is in another.
            let of_leaf = |leaf| {
                let slots = (0..clause.targets.len()).map(|target| clause.slot(target, leaf));
                let having =
                    slots.map(|slot| self.frequencies[slot]).max().unwrap_or(0).min(self.documents);
                (((self.documents - having) as f64 + 0.5) / (having as f64 + 0.5)).ln_1p() as f32
            };
            rarities.push(rarity(&clause.shape, &of_leaf));
        }
        let mean =
            |(documents, sum): (u64, u64)| (sum.max(1) as f64 / documents.max(1) as f64) as f32;
        Weights { rarities, mean_lengths: self.lengths.map(mean) }
    }
}

fn rarity(shape: &Shape, of_leaf: &impl Fn(usize) -> f32) -> f32 {
    match shape {
        Shape::Word(leaf) => of_leaf(*leaf),
        Shape::Phrase(leaves) | Shape::Sloppy(leaves, _) => {
            leaves.iter().map(|leaf| of_leaf(*leaf)).sum()
        }
        Shape::Or(shapes) | Shape::AllOf(shapes) => {
            shapes.iter().map(|it| rarity(it, of_leaf)).fold(0.0, f32::max)
        }
        Shape::Near(near) => rarity(&near.left, of_leaf) + rarity(&near.right, of_leaf),
        Shape::Filtered(filter) => rarity(&filter.subject, of_leaf),
        Shape::Start | Shape::End => 0.0,
    }
}

#[derive(Serialize, Deserialize)]
pub struct Weights {
    /// Each clause's inverse document frequency.
    rarities: Vec<f32>,
    mean_lengths: [f32; WordField::ALL.len()],
}

impl Weights {
    pub fn scorer<'a>(&self, clause: usize, target: &Target, words: &'a WordIndex) -> Scorer<'a> {
        let weight = self.rarities[clause] * target.weight * (K1 + 1.0);
        let per_word = K1 * B / self.mean_lengths[target.field as usize];
        Scorer { weight, per_word, length_codes: &words.length_codes, lengths: &LENGTHS }
    }
}

#[derive(Clone, Copy)]
pub struct Scorer<'a> {
    weight: f32,
    per_word: f32,
    length_codes: &'a [u8],
    lengths: &'a [f32; 256],
}

impl Scorer<'_> {
    #[inline]
    fn score(self, (doc, frequency): (u32, u32)) -> f32 {
        let length = self.lengths[usize::from(self.length_codes[doc as usize])];
        let frequency = frequency as f32;
        self.weight * frequency / (frequency + K1 * (1.0 - B) + self.per_word * length)
    }
}

/// The score of each hit of one segment, by document. Empty while all are 0.
#[derive(Default)]
pub struct Scores(Vec<f32>);

impl Scores {
    #[inline]
    pub fn of(&self, doc: u32) -> f32 {
        self.0.get(doc as usize).copied().unwrap_or(0.0)
    }

    /// Those of the hits that score at least this.
    pub fn reaching(&self, least: f32, hits: &DocSet) -> DocSet {
        if least <= 0.0 {
            return hits.clone();
        }
        // Nearly every hit falls short, and many scores are compared at once.
        let has_any = |first: usize| {
            let run = self.0.get(first..).and_then(<[f32]>::first_chunk::<64>);
            run.is_some_and(|run| run.iter().fold(false, |any, score| any | (*score >= least)))
        };
        hits.filtered_by_runs(has_any).filtered(|doc| self.of(doc) >= least)
    }

    /// Of a family's attachments only the best counts, so that a hundred files do not outrank
    /// everything.
    pub fn add_matches(
        &mut self,
        scope: Scope,
        segment: &Segment,
        scorer: Scorer,
        frequencies: &[(u32, u32)],
    ) {
        if frequencies.is_empty() {
            return;
        }
        // In whole runs of 64, which `reaching` needs.
        self.0.resize(segment.messages().capacity(), 0.0);
        let scores = self.0.as_mut_slice();
        if scope == Scope::Document || !segment.has_attachments() {
            frequencies.iter().for_each(|it| add(&mut scores[it.0 as usize], scorer.score(*it)));
            return;
        }
        // A message starts each family, so only an attachment can share one with the match before.
        let is_same_family = |one: &(u32, u32), next: &(u32, u32)| {
            !segment.messages().contains(next.0) && segment.message_of(next.0) <= one.0
        };
        for family in frequencies.chunk_by(is_same_family) {
            let best = family.iter().map(|it| scorer.score(*it)).fold(0.0, f32::max);
            add(&mut scores[segment.message_of(family[0].0) as usize], best);
        }
    }

    pub fn add_among(&mut self, other: &Self, docs: &DocSet) {
        if !other.0.is_empty() && !docs.is_empty() {
            self.0.resize(other.0.len(), 0.0);
            docs.iter().for_each(|doc| add(&mut self.0[doc as usize], other.of(doc)));
        }
    }
}

/// A sum stays finite and is never negative, whatever boosts a query gives.
#[inline]
fn add(sum: &mut f32, score: f32) {
    let total = *sum + if score > 0.0 { score } else { 0.0 };
    *sum = if total < f32::MAX { total } else { f32::MAX };
}
