//! Counts phrases, and pairs of words near each other, without listing every word's positions.
//!
//! Only one word's are listed. Each other word then strikes out those that it does not stand by.

use tantivy::postings::TermInfo;

use super::error::Fault;
use super::lookup::Lookup;
use super::positions::{PositionFinder, Positions};
use crate::index::{DocSet, Places};

/// With more anchors than this for each of a term's places, the places look for the anchors. So
/// the work for a wildcard follows its positions, however many words it stands for.
const ANCHORS_PER_PLACE: usize = if cfg!(test) { 1 } else { 4 };

pub struct Anchors {
    docs: Vec<u32>,
    /// The same documents.
    wanted: DocSet,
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
        wanted: DocSet,
    ) -> Result<Self, Fault> {
        let positions = PositionFinder::new(lookup, &docs, &wanted).find(terms)?;
        Ok(Self { docs, wanted, positions })
    }

    /// Keeps those that have one of the terms at these offsets.
    pub fn keep_by(
        &mut self,
        lookup: Lookup,
        terms: &[TermInfo],
        offsets: Offsets,
    ) -> Result<(), Fault> {
        let Positions { all, starts } = &mut self.positions;
        let mut is_kept = vec![false; all.len()];
        PositionFinder::new(lookup, &self.docs, &self.wanted).visit(terms, |number, places| {
            let own = starts[number]..starts[number + 1];
            let (anchors, is_kept) = (&all[own.clone()], &mut is_kept[own]);
            if anchors.len() > ANCHORS_PER_PLACE * places.count() {
                return keep_around(places, offsets, anchors, is_kept);
            }
            for (anchor, is_kept) in anchors.iter().zip(is_kept) {
                *is_kept |= stands_by(places, offsets, *anchor);
            }
        })?;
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
        self.wanted = self.wanted.of_sorted(self.docs.iter().copied());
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

#[inline]
fn stands_by(places: Places, (from, to): Offsets, anchor: u32) -> bool {
    let place = |offset: i64| (i64::from(anchor) + offset).clamp(0, u32::MAX.into()) as u32;
    match from == to && from != 0 {
        true => places.contains(place(from)),
        false => places.has(place(from), place(to), anchor),
    }
}

/// Marks the anchors for which [`stands_by`] holds.
fn keep_around(places: Places, (from, to): Offsets, anchors: &[u32], is_kept: &mut [bool]) {
    let before = |place: i64| anchors.partition_point(|anchor| i64::from(*anchor) < place);
    let mut done = 0;
    for place in places.from(0) {
        let start = before(i64::from(place) - to).max(done);
        done = before(i64::from(place) - from + 1);
        // A word is not near itself, so there the other places decide.
        let itself = anchors[start..done].binary_search(&place).map(|it| start + it);
        let itself = itself.map(|at| (at, is_kept[at] || stands_by(places, (from, to), place)));
        is_kept[start..done].fill(true);
        if let Ok((at, verdict)) = itself {
            is_kept[at] = verdict;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_set;
    use proptest::prelude::*;
    use tantivy::positions::PositionSerializer;

    use super::*;
    use crate::index::PositionStream;

    proptest! {
        #![proptest_config(crate::testing::seeded_cases(500))]

        #[test]
        fn anchors_and_places_find_each_other_alike(
            anchors in btree_set(1..90u32, 1..60),
            own in btree_set(1..90u32, 1..60),
            (from, to) in (-5..5i64, 0..9i64).prop_map(|(from, more)| (from, from + more)),
        ) {
            let (mut bytes, mut room) = (Vec::new(), Vec::new());
            let mut writer = PositionSerializer::new(&mut bytes);
            let gaps = own.iter().zip([1].iter().chain(&own)).map(|(it, before)| it - before);
            writer.write_positions_delta(&gaps.collect::<Vec<_>>());
            writer.close_term().unwrap();
            let mut stream = PositionStream::new(&bytes, &mut room);
            let (places, anchors) = (stream.places(0, own.len() as u32), Vec::from_iter(anchors));
            let mut is_kept = vec![false; anchors.len()];
            keep_around(places, (from, to), &anchors, &mut is_kept);
            for (anchor, is_kept) in anchors.into_iter().zip(is_kept) {
                let mut offsets = own.iter().map(|it| i64::from(*it) - i64::from(anchor));
                let expected = offsets.any(|it| it != 0 && (from..=to).contains(&it));
                prop_assert_eq!([is_kept, stands_by(places, (from, to), anchor)], [expected; 2]);
            }
        }
    }
}
