//! Matches a pattern in one field of one segment: documents first, positions only for candidates.

use tantivy::postings::TermInfo;

use super::error::Fault;
use super::lookup::Lookup;
use super::positions::PositionFinder;
use super::spans::{Passage, Shape};
use crate::index::{DocSet, WordIndex};

/// Positions are loaded for a few candidates at a time, whose words times the pattern's leaves
/// come to about this. That bounds memory however wide a wildcard is.
const WINDOW_POSITIONS: u64 = if cfg!(test) { 64 } else { 8 << 20 };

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
        let mut found = within.cleared();
        self.frequencies(shape, within)?.into_iter().for_each(|(doc, _)| found.insert(doc));
        Ok(found)
    }

    /// The matching documents in their order, with how often each matches.
    pub fn frequencies(&self, shape: &Shape, within: &DocSet) -> Result<Vec<(u32, u32)>, Fault> {
        if let Shape::Word(leaf) = shape {
            return self.lookup.frequencies(self.leaves[*leaf], within);
        }
        let (mut found, mut window, mut cost) = (Vec::new(), Vec::new(), 0);
        let candidates = self.candidates(shape, within.clone())?;
        window.reserve(candidates.count() as usize);
        for doc in candidates.iter() {
            window.push(doc);
            cost += u64::from(self.words.lengths.fieldnorm(doc)) * self.leaves.len().min(16) as u64
                + 2 * self.leaves.len() as u64;
            if cost >= WINDOW_POSITIONS {
                self.try_window(shape, &window, &candidates, &mut found)?;
                window.clear();
                cost = 0;
            }
        }
        if !window.is_empty() {
            self.try_window(shape, &window, &candidates, &mut found)?;
        }
        Ok(found)
    }

    /// The documents that have the words which the shape needs, wherever they stand.
    fn candidates(&self, shape: &Shape, within: DocSet) -> Result<DocSet, Fault> {
        if within.is_empty() {
            return Ok(within);
        }
        match shape {
            Shape::Word(leaf) => self.lookup.documents(self.leaves[*leaf], &within),
            Shape::Phrase(leaves) | Shape::Sloppy(leaves, _) => {
                let mut leaves = leaves.clone();
                leaves.sort_by_cached_key(|leaf| {
                    (self.leaves[*leaf].iter().map(|it| u64::from(it.doc_freq)).sum::<u64>(), *leaf)
                });
                leaves.dedup();
                leaves
                    .into_iter()
                    .try_fold(within, |within, leaf| self.candidates(&Shape::Word(leaf), within))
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
        let finder = PositionFinder::new(self.words, self.lookup.meter, docs, candidates);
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
