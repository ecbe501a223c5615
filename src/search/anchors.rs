//! Counts phrases, and pairs of words near each other, without listing every word's positions.
//!
//! Only one word's are listed. Each other word then strikes out those that it does not stand by.

use tantivy::postings::TermInfo;

use super::error::Fault;
use super::lookup::Lookup;
use super::positions::{PositionFinder, Positions};
use crate::index::DocSet;

pub struct Anchors {
    docs: Vec<u32>,
    positions: Positions,
}

/// From how far after an anchor to how far after it; negative for before. Never the anchor itself.
pub type Offsets = (i64, i64);

impl Anchors {
    /// `docs` lists the `wanted` in their order.
    pub fn of(
        lookup: Lookup,
        terms: &[TermInfo],
        docs: Vec<u32>,
        wanted: &DocSet,
    ) -> Result<Self, Fault> {
        Ok(Self { positions: PositionFinder::new(lookup, &docs, wanted).find(terms)?, docs })
    }

    /// Keeps those that have one of the terms at these offsets. `wanted` is narrowed with them.
    pub fn keep_by(
        &mut self,
        lookup: Lookup,
        terms: &[TermInfo],
        (from, to): Offsets,
        wanted: &mut DocSet,
    ) -> Result<(), Fault> {
        let Positions { all, starts } = &mut self.positions;
        let place = |anchor: u32, offset: i64| {
            (i64::from(anchor) + offset).clamp(0, u32::MAX.into()) as u32
        };
        let (mut is_kept, finder) =
            (vec![false; all.len()], PositionFinder::new(lookup, &self.docs, wanted));
        for term in terms {
            let mut tried = 0;
            finder.visit(std::slice::from_ref(term), |number, places| {
                let own = starts[number]..starts[number + 1];
                tried += own.len();
                for (anchor, is_kept) in all[own.clone()].iter().zip(&mut is_kept[own]) {
                    *is_kept |= match from == to && from != 0 {
                        true => places.contains(place(*anchor, from)),
                        false => places.has(place(*anchor, from), place(*anchor, to), *anchor),
                    };
                }
            })?;
            lookup.meter.spend(tried)?;
        }
        // How many are kept before each, so that no loop depends on a document's length.
        let (mut before, mut kept) = (vec![0; all.len() + 1], 0);
        for (at, is_kept) in is_kept.into_iter().enumerate() {
            all[kept] = all[at];
            kept += usize::from(is_kept);
            before[at + 1] = kept as u32;
        }
        all.truncate(kept);
        let (mut kept, mut start) = (0, 0);
        for number in 0..self.docs.len() {
            let end = before[starts[number + 1]] as usize;
            (self.docs[kept], starts[kept + 1]) = (self.docs[number], end);
            kept += usize::from(end > std::mem::replace(&mut start, end));
        }
        self.docs.truncate(kept);
        starts.truncate(kept + 1);
        *wanted = wanted.of_sorted(self.docs.iter().copied());
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.docs.is_empty()
    }

    /// The documents in their order, with how many anchors each has.
    pub fn counts(&self) -> impl Iterator<Item = (u32, u32)> {
        let counts = self.positions.starts.windows(2).map(|it| (it[1] - it[0]) as u32);
        self.docs.iter().copied().zip(counts).filter(|(_, count)| *count > 0)
    }
}
