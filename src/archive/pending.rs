//! Arithmetic on the pending part of a shard, which several indexers may share out.

use std::ops::Range;

use super::Pending;

impl Pending {
    /// Its ranges, as far as they lie in `span`.
    pub fn ranges_within(&self, span: &Range<u64>) -> Vec<Range<u64>> {
        let clipped = self.ranges.iter().map(|it| it.start.max(span.start)..it.end.min(span.end));
        clipped.filter(|it| !it.is_empty()).collect()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        other.ranges.iter().any(|range| !self.ranges_within(range).is_empty())
    }

    pub fn covers(&self, other: &Self) -> bool {
        let shared = other.ranges.iter().flat_map(|range| self.ranges_within(range));
        shared.map(|it| it.end - it.start).sum::<u64>() == other.bytes()
    }

    /// What stays once `part` is taken out. `None` if that is no part of it, which also shows when
    /// bytes, count and checksum would not run out together.
    pub fn without(&self, part: &Self) -> Option<Self> {
        if part.shard != self.shard || !part.is_in_order() || !self.covers(part) {
            return None;
        }
        let starts = [0].into_iter().chain(part.ranges.iter().map(|it| it.end));
        let ends = part.ranges.iter().map(|it| it.start).chain([u64::MAX]);
        let ranges = starts.zip(ends).flat_map(|(start, end)| self.ranges_within(&(start..end)));
        let messages = self.messages.checked_sub(part.messages)?;
        let mut rest = Self { ranges: ranges.collect(), messages, ..*self };
        rest.id_sum.toggle_all(part.id_sum);
        let adds_up =
            if messages == 0 { rest.id_sum == Default::default() } else { !rest.ranges.is_empty() };
        adds_up.then_some(rest)
    }

    fn is_in_order(&self) -> bool {
        self.ranges.iter().flat_map(|it| [it.start, it.end]).is_sorted()
    }

    /// At least how many of its messages are not pending in `other`, which is of the same shard.
    pub fn lag_behind(&self, other: Option<&Self>) -> u64 {
        other.map_or(self.messages, |other| {
            self.messages.saturating_sub(other.messages).max(u64::from(!other.covers(self)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{DocumentId, FileId, IdSum};

    /// A shard of six blocks with a message each, of which `blocks` has a bit for those pending.
    fn pending(blocks: u8) -> Pending {
        let mut pending = Pending {
            shard: FileId([0; 16]),
            ranges: Vec::new(),
            messages: blocks.count_ones().into(),
            id_sum: IdSum::default(),
        };
        pending.id_sum.toggle(DocumentId([blocks; 16]));
        for start in (0..6).filter(|it| blocks >> it & 1 == 1).map(|it: u64| 10 * it + 10) {
            match pending.ranges.last_mut() {
                Some(last) if last.end == start => last.end += 10,
                _ => pending.ranges.push(start..start + 10),
            }
        }
        pending
    }

    #[test]
    fn parts_of_a_shard_behave_as_sets_of_blocks() {
        for (a, b) in (1..64).flat_map(|a| (1..64).map(move |b| (a, b))) {
            let (whole, part) = (pending(a), pending(b));
            assert_eq!(whole.overlaps(&part), a & b != 0);
            assert_eq!(whole.without(&part), (a & b == b).then(|| pending(a & !b)));
            assert_eq!(whole.lag_behind(Some(&part)) == 0, a & b == a);
        }
    }
}
