//! Matches a pattern in one field of one segment: documents first, positions only for candidates.

use tantivy::postings::TermInfo;

use super::anchors::{Anchors, Offsets};
use super::error::Fault;
use super::lookup::Lookup;
use super::positions::PositionFinder;
use super::spans::{Passage, Shape};
use crate::index::{DocSet, WordIndex};

/// Positions are loaded for a few candidates at a time, whose words times the pattern's leaves
/// come to about this. That bounds memory however wide a wildcard is.
const WINDOW_POSITIONS: u64 = if cfg!(test) { 64 } else { 8 << 20 };
/// Each term may mark all of a document's anchors, so a wide wildcard is listed instead.
const MOST_TERMS_BY_ANCHORS: usize = if cfg!(test) { 3 } else { 64 };

pub struct FieldMatcher<'a> {
    pub lookup: Lookup<'a>,
    pub words: &'a WordIndex,
    /// The terms of each leaf.
    pub leaves: Vec<&'a [TermInfo]>,
}

impl FieldMatcher<'_> {
    pub fn documents(&self, shape: &Shape, within: &DocSet) -> Result<DocSet, Fault> {
        if let Shape::Word(leaf) = shape {
            return self.lookup.documents(self.leaves[*leaf], within);
        }
        Ok(within.of_sorted(self.frequencies(shape, within)?.into_iter().map(|(doc, _)| doc)))
    }

    /// The matching documents in their order, with how often each matches.
    pub fn frequencies(&self, shape: &Shape, within: &DocSet) -> Result<Vec<(u32, u32)>, Fault> {
        if let Shape::Word(leaf) = shape {
            return self.lookup.frequencies(self.leaves[*leaf], within);
        }
        let (mut candidates, mut found) = (self.candidates(shape, within.clone())?, Vec::new());
        if let Some((anchor, others)) = self.anchoring(shape) {
            let mut anchored = candidates.clone();
            // The ends of values take positions, so only a phrase can never cross one.
            if !matches!(shape, Shape::Phrase(_)) {
                anchored.subtract(&self.words.with_several_values);
            }
            candidates.subtract(&anchored);
            self.in_windows(anchored, |docs, window| {
                let mut anchors = Anchors::of(self.lookup, self.leaves[anchor], docs, window)?;
                for (leaf, offsets) in &others {
                    if !anchors.is_empty() {
                        anchors.keep_by(self.lookup, self.leaves[*leaf], *offsets)?;
                    }
                }
                found.extend(anchors.counts());
                Ok(())
            })?;
        }
        self.in_windows(candidates, |docs, it| self.try_window(shape, &docs, &it, &mut found))?;
        found.sort_by_key(|(doc, _)| *doc);
        Ok(found)
    }

    /// For a shape that [`Anchors`] can count: the leaf to list, and where the others must stand.
    fn anchoring(&self, shape: &Shape) -> Option<(usize, Vec<(usize, Offsets)>)> {
        match shape {
            Shape::Phrase(leaves) => {
                let mut words: Vec<(i64, usize)> = (0..).zip(leaves.iter().copied()).collect();
                words.sort_by_cached_key(|(_, leaf)| self.postings(*leaf));
                let ((origin, rarest), others) = words.split_first()?;
                let others = others.iter().map(|(at, leaf)| (*leaf, (at - origin, at - origin)));
                Some((*rarest, others.collect())).filter(|_| self.has_few_terms(leaves))
            }
            Shape::Near(near) => {
                let (Shape::Word(left), Shape::Word(right)) = (&near.left, &near.right) else {
                    return None;
                };
                let distance = i64::from(near.distance);
                let offsets = (if near.ordered { 0 } else { -distance }, distance);
                self.has_few_terms(&[*right]).then(|| (*left, vec![(*right, offsets)]))
            }
            _ => None,
        }
    }

    fn has_few_terms(&self, leaves: &[usize]) -> bool {
        leaves.iter().all(|leaf| self.leaves[*leaf].len() <= MOST_TERMS_BY_ANCHORS)
    }

    fn postings(&self, leaf: usize) -> u64 {
        self.leaves[leaf].iter().map(|term| u64::from(term.doc_freq)).sum()
    }

    /// Gives each window as a list and as a set.
    fn in_windows(
        &self,
        candidates: DocSet,
        mut visit: impl FnMut(Vec<u32>, DocSet) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if candidates.is_empty() {
            return Ok(());
        }
        let (docs, leaves) = (candidates.list(|doc| doc), self.leaves.len() as u64);
        let cost = |words: u64, docs: u64| words * leaves.min(16) + 2 * leaves * docs;
        if cost(self.words.totals.1, docs.len() as u64) < WINDOW_POSITIONS {
            return visit(docs, candidates);
        }
        let mut spent = 0;
        let mut windows = docs.split_inclusive(|doc| {
            spent += cost(self.words.length(*doc), 1);
            let is_full = spent >= WINDOW_POSITIONS;
            spent = if is_full { 0 } else { spent };
            is_full
        });
        windows
            .try_for_each(|docs| visit(docs.to_vec(), candidates.of_sorted(docs.iter().copied())))
    }

    /// At least the documents that have the words which the shape needs, wherever they stand.
    fn candidates(&self, shape: &Shape, within: DocSet) -> Result<DocSet, Fault> {
        if within.is_empty() {
            return Ok(within);
        }
        match shape {
            Shape::Word(leaf) => self.lookup.documents(self.leaves[*leaf], &within),
            Shape::Phrase(leaves) | Shape::Sloppy(leaves, _) => {
                let mut leaves = leaves.clone();
                leaves.sort_by_cached_key(|leaf| (self.postings(*leaf), *leaf));
                leaves.dedup();
                // A word that most documents have costs more to read than it rules out.
                let rare =
                    leaves.partition_point(|it| 2 * self.postings(*it) < self.words.totals.0);
                let mut rare = leaves.into_iter().take(rare.max(1));
                rare.try_fold(within, |within, leaf| self.candidates(&Shape::Word(leaf), within))
            }
            Shape::Or(shapes) => {
                let mut any = within.cleared();
                for shape in shapes {
                    any.unite(&self.candidates(shape, within.clone())?);
                }
                Ok(any)
            }
            Shape::AllOf(shapes) => {
                shapes.iter().try_fold(within, |within, shape| self.candidates(shape, within))
            }
            Shape::Near(near) => self.candidates(&near.right, self.candidates(&near.left, within)?),
            Shape::Filtered(filter) if filter.is_negated => {
                self.candidates(&filter.subject, within)
            }
            Shape::Filtered(filter) => {
                self.candidates(&filter.condition, self.candidates(&filter.subject, within)?)
            }
            Shape::Start | Shape::End => Ok(within),
        }
    }

    fn try_window(
        &self,
        shape: &Shape,
        docs: &[u32],
        candidates: &DocSet,
        found: &mut Vec<(u32, u32)>,
    ) -> Result<(), Fault> {
        let finder = PositionFinder::new(self.lookup, docs, candidates);
        let positions = self.leaves.iter().map(|terms| finder.find(terms));
        let positions = positions.collect::<Result<Vec<_>, _>>()?;
        let may_cross = || docs.iter().any(|doc| self.words.with_several_values.contains(*doc));
        let needs_ends = !matches!(shape, Shape::Phrase(_)) && (shape.has_edges() || may_cross());
        let ends =
            finder.find(if needs_ends { self.words.end_of_value.as_slice() } else { &[] })?;
        let mut leaves = Vec::with_capacity(positions.len());
        for (number, doc) in docs.iter().enumerate() {
            leaves.clear();
            leaves.extend(positions.iter().map(|positions| positions.of(number)));
            self.lookup.meter.spend(leaves.len())?;
            let passage =
                Passage { leaves: &leaves, ends: ends.of(number), meter: self.lookup.meter };
            match passage.frequency(shape)? {
                0 => {}
                frequency => found.push((*doc, frequency as u32)),
            }
        }
        Ok(())
    }
}
