//! Unpacks tantivy's postings and positions.
//!
//! tantivy's own readers are costly to open, which a wildcard pays for each word in
//! each segment, and they cannot skip blocks while they tell where a block's positions start.
//!
//! ```text
//! postings:  if there is a full block, the length of the skips and then one skip for each;
//!            full blocks, as bit-packed documents and counts; the rest, as variable numbers
//! a skip:    last document (u32), width of the documents; and with positions: width of the
//!            counts, their sum (u32), two bytes that are not read
//! positions: the number of full blocks, the width of each, the blocks; the rest, as variable numbers
//! ```
//! The bytes have passed their checksum, so nothing here expects damage.

use std::ops::Range;

use bitpacking::{BitPacker, BitPacker4x};

pub const BLOCK: usize = BitPacker4x::BLOCK_LEN;
/// How many of a document's places are compared at once.
const LANES: usize = 8;
/// More are searched by halving.
const MOST_COMPARED: usize = 48;
/// Unpacked positions are kept up to this many, which fit in the processor's nearest cache.
const MOST_SUMS: usize = if cfg!(test) { 300 } else { 4096 };

/// Some of a term's documents.
pub struct Block {
    docs: [u32; BLOCK],
    counts: [u32; BLOCK],
    length: usize,
    /// How many of the term's positions are in earlier blocks.
    pub positions_before: u64,
}

impl Block {
    pub const EMPTY: Self =
        Self { docs: [0; BLOCK], counts: [0; BLOCK], length: 0, positions_before: 0 };

    #[inline]
    pub fn docs(&self) -> &[u32] {
        &self.docs[..self.length]
    }

    /// How often each document has the term, if that was asked for.
    #[inline]
    pub fn counts(&self) -> &[u32] {
        &self.counts[..self.length]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Documents,
    /// Only in a field of words.
    Counts,
}

/// One term's blocks, in order.
pub struct Postings<'a> {
    skips: &'a [u8],
    skip_bytes: usize,
    blocks: &'a [u8],
    /// How many documents follow the full blocks.
    rest: usize,
    last_doc: Option<u32>,
    positions_before: u64,
    detail: Detail,
}

impl<'a> Postings<'a> {
    pub(super) fn new(mut bytes: &'a [u8], documents: usize, detail: Detail) -> Self {
        let (full, mut length) = (documents / BLOCK, [0]);
        if full > 0 {
            read_numbers(&mut bytes, &mut length);
        }
        let (skips, blocks) = bytes.split_at(length[0] as usize);
        let (skip_bytes, rest) = (skips.len().checked_div(full).unwrap_or(1), documents % BLOCK);
        Self { skips, skip_bytes, blocks, rest, last_doc: None, positions_before: 0, detail }
    }

    /// Reads the next block, but skips those that end before `doc`. False at the end.
    pub fn next_from(&mut self, doc: u32, block: &mut Block) -> bool {
        while let Some(skip) = self.skips.split_off(..self.skip_bytes) {
            let number =
                |at: usize| skip[at..].first_chunk().map_or(0, |it| u32::from_le_bytes(*it));
            let (doc_width, count_width) = (skip[4] & 0x1F, skip.get(5).copied().unwrap_or(0));
            let (docs, counts) = self.blocks.split_at(packed_bytes(doc_width));
            self.blocks = &counts[packed_bytes(count_width)..];
            let (earlier, last) = (self.last_doc.replace(number(0)), number(0));
            block.positions_before = self.positions_before;
            self.positions_before += if skip.len() > 6 { u64::from(number(6)) } else { 0 };
            if last >= doc {
                let packer = BitPacker4x::new();
                packer.decompress_strictly_sorted(earlier, docs, &mut block.docs, doc_width);
                if self.detail == Detail::Counts {
                    packer.decompress(counts, &mut block.counts, count_width);
                    block.counts.iter_mut().for_each(|count| *count += 1);
                }
                block.length = BLOCK;
                return true;
            }
        }
        let length = std::mem::take(&mut self.rest);
        read_numbers(&mut self.blocks, &mut block.docs[..length]);
        add_up(self.last_doc.unwrap_or(0), &mut block.docs[..length]);
        if self.detail == Detail::Counts {
            read_numbers(&mut self.blocks, &mut block.counts[..length]);
        }
        (block.length, block.positions_before) = (length, self.positions_before);
        block.docs().last().is_some_and(|last| *last >= doc)
    }
}

/// One term's positions, document after document. It only moves forwards.
pub struct PositionStream<'a> {
    widths: &'a [u8],
    blocks: &'a [u8],
    /// The running sum before some of the gaps between positions, then the sum after each.
    sums: &'a mut Vec<u32>,
    /// Which gaps those are.
    unpacked: Range<u64>,
}

impl<'a> PositionStream<'a> {
    /// `room` spares each term an allocation.
    pub fn new(mut bytes: &'a [u8], room: &'a mut Vec<u32>) -> Self {
        let mut full = [0];
        read_numbers(&mut bytes, &mut full);
        let (widths, blocks) = bytes.split_at(full[0] as usize);
        Self { widths, blocks, sums: room, unpacked: 0..0 }
    }

    /// One document's `count` positions, which come after `before` others.
    #[inline]
    pub fn places(&mut self, before: u64, count: u32) -> Places<'_> {
        if before + u64::from(count) > self.unpacked.end {
            self.unpack(before..before + u64::from(count));
        }
        let sums = &self.sums[(before - self.unpacked.start) as usize..];
        Places { origin: sums[0].wrapping_sub(1), sums: &sums[1..], count: count as usize }
    }

    fn unpack(&mut self, gaps: Range<u64>) {
        if gaps.start >= self.unpacked.end {
            let skipped = (gaps.start - self.unpacked.end) as usize / BLOCK;
            let (widths, later) = self.widths.split_at(skipped);
            let bytes: usize = widths.iter().copied().map(packed_bytes).sum();
            (self.widths, self.blocks) = (later, &self.blocks[bytes..]);
            let start = self.unpacked.end + (skipped * BLOCK) as u64;
            self.unpacked = start..start;
        } else if self.length() > MOST_SUMS {
            let (done, length) = ((gaps.start - self.unpacked.start) as usize, self.length());
            self.sums.copy_within(done..=length, 0);
            self.unpacked.start = gaps.start;
        }
        while self.unpacked.end < gaps.end {
            let length = self.length();
            if self.sums.len() < 1 + length + BLOCK + LANES {
                self.sums.resize(1 + length + BLOCK + LANES, 0);
            }
            // Only differences between sums are used, so they may start anywhere, and wrap.
            let (sum, sums) = (self.sums[length], &mut self.sums[length + 1..][..BLOCK]);
            if let Some(width) = self.widths.split_off_first() {
                let read = BitPacker4x::new().decompress_sorted(sum, self.blocks, sums, *width);
                self.blocks = &self.blocks[read..];
            } else {
                let rest = &mut sums[..self.blocks.iter().filter(|byte| **byte >= LAST).count()];
                read_numbers(&mut self.blocks, rest);
                add_up(sum, rest);
            }
            self.unpacked.end += BLOCK as u64;
        }
    }

    fn length(&self) -> usize {
        (self.unpacked.end - self.unpacked.start) as usize
    }
}

/// Where a term stands in one document. Places count from 1, which leaves 0 for the start.
///
/// Most words occur only a few times in a document. Doing the work for a fixed number of places
/// then spares a loop whose end cannot be predicted.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    origin: u32,
    /// At least [`LANES`] more than `count`.
    sums: &'a [u32],
    count: usize,
}

impl Places<'_> {
    pub fn count(self) -> usize {
        self.count
    }

    #[inline]
    pub fn append_to(self, list: &mut Vec<u32>) {
        let (length, mut chunks) =
            (list.len() + self.count, self.sums.as_chunks::<LANES>().0.iter());
        while list.len() < length
            && let Some(sums) = chunks.next()
        {
            list.extend_from_slice(&sums.map(|sum| sum.wrapping_sub(self.origin)));
        }
        list.truncate(length);
    }

    #[inline]
    pub fn contains(self, place: u32) -> bool {
        let sum = place.wrapping_add(self.origin);
        self.any_few(|it| it == sum).unwrap_or_else(|| self.from(place).next() == Some(place))
    }

    /// Whether one lies from `first` to `last`, other than at `but`.
    #[inline]
    pub fn has(self, first: u32, last: u32, but: u32) -> bool {
        let fits = |place: u32| (place.wrapping_sub(first) <= last - first) & (place != but);
        let any = self.any_few(|sum| fits(sum.wrapping_sub(self.origin)));
        any.unwrap_or_else(|| self.from(first).take(2).any(fits))
    }

    /// Whether a running sum passes the test. `None` if there are too many to try them all.
    #[inline(always)]
    fn any_few(self, test: impl Fn(u32) -> bool) -> Option<bool> {
        if self.count > MOST_COMPARED {
            return None;
        }
        let (mut found, mut left) = ([0i32; LANES], self.count as i32);
        for sums in &self.sums.as_chunks::<LANES>().0[..self.count.div_ceil(LANES)] {
            for (at, sum) in sums.iter().enumerate() {
                found[at] |= -i32::from((at as i32) < left) & -i32::from(test(*sum));
            }
            left -= LANES as i32;
        }
        Some(found.into_iter().fold(0, |any, one| any | one) != 0)
    }

    /// In order, those that are not before this place.
    pub fn from(self, first: u32) -> impl Iterator<Item = u32> {
        let (sums, origin) = (&self.sums[..self.count], self.origin);
        let place = move |sum: &u32| sum.wrapping_sub(origin);
        sums[sums.partition_point(|sum| place(sum) < first)..].iter().map(place)
    }
}

fn packed_bytes(width: u8) -> usize {
    usize::from(width) * BLOCK / 8
}

/// The bit that marks the last byte of a variable number.
const LAST: u8 = 0x80;

/// Seven bits to a byte, the lowest first. Unless all are one byte long, their lengths cannot be
/// predicted, so nothing branches on them.
#[inline]
fn read_numbers(bytes: &mut &[u8], numbers: &mut [u32]) {
    let first = &bytes[..numbers.len()];
    if first.iter().fold(LAST, |all, byte| all & byte) == LAST {
        numbers.iter_mut().zip(first).for_each(|(it, byte)| *it = u32::from(byte & !LAST));
        *bytes = &bytes[numbers.len()..];
        return;
    }
    let (mut read, mut done, mut number, mut shift) = (0, 0, 0u32, 0u32);
    while done < numbers.len() {
        let byte = bytes[read];
        number |= u32::from(byte & !LAST).wrapping_shl(shift);
        numbers[done] = number;
        let goes_on = u32::from(byte >> 7).wrapping_sub(1);
        (number, shift) = (number & goes_on, (shift + 7) & goes_on);
        (read, done) = (read + 1, done + usize::from(byte >> 7));
    }
    *bytes = &bytes[read..];
}

fn add_up(mut sum: u32, gaps: &mut [u32]) {
    for gap in gaps {
        sum = sum.wrapping_add(*gap);
        *gap = sum;
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use tantivy::positions::PositionSerializer;
    use tantivy::postings::serializer::PostingsSerializer;
    use tantivy::schema::IndexRecordOption;

    use super::*;

    /// Each document with its places, as tantivy stores them.
    fn written(docs: &[(u32, Vec<u32>)], option: IndexRecordOption) -> (Vec<u8>, Vec<u8>) {
        let (mut postings, mut positions) = (Vec::new(), Vec::new());
        let mut writer = PostingsSerializer::new(0.0, option, None);
        let mut position_writer = PositionSerializer::new(&mut positions);
        writer.new_term(docs.len() as u32, true);
        for (doc, places) in docs {
            writer.write_doc(*doc, places.len() as u32);
            let gaps = places.iter().zip([1].iter().chain(places)).map(|(it, before)| it - before);
            position_writer.write_positions_delta(&gaps.collect::<Vec<_>>());
        }
        writer.close_term(docs.len() as u32, &mut postings).unwrap();
        position_writer.close_term().unwrap();
        (postings, positions)
    }

    fn ascending(length: impl Strategy<Value = usize>) -> impl Strategy<Value = Vec<u32>> {
        let widest = prop::sample::select(vec![1u32, 3, 300, 3_000_000]);
        (length, widest).prop_flat_map(|(length, widest)| vec(1..=widest, length)).prop_map(
            |mut it| {
                add_up(0, &mut it);
                it
            },
        )
    }

    fn documents() -> impl Strategy<Value = Vec<(u32, Vec<u32>)>> {
        ascending(prop_oneof![1..5usize, Just(BLOCK), Just(2 * BLOCK), 100..450usize])
            .prop_flat_map(|docs| {
                let places =
                    ascending(prop_oneof![30 => 1..4usize, 5 => 7..55usize, 1 => 100..400usize]);
                let length = docs.len();
                vec(places, length)
                    .prop_map(move |all| docs.iter().map(|it| it - 1).zip(all).collect())
            })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_cases(60))]

        #[test]
        fn what_tantivy_wrote_is_read_whatever_is_skipped(
            docs in documents(),
            stride in prop_oneof![Just(1usize), 2..300usize],
        ) {
            let (bytes, positions) = written(&docs, IndexRecordOption::WithFreqsAndPositions);
            let mut postings = Postings::new(&bytes, docs.len(), Detail::Counts);
            let (mut block, mut room) = (Block::EMPTY, vec![u32::MAX; 7]);
            let mut stream = PositionStream::new(&positions, &mut room);
            for (doc, expected) in docs.iter().step_by(stride) {
                prop_assert!(block.docs().contains(doc) || postings.next_from(*doc, &mut block));
                let at = block.docs().binary_search(doc).unwrap();
                let earlier = u64::from(block.counts()[..at].iter().sum::<u32>());
                let places = stream.places(block.positions_before + earlier, block.counts()[at]);
                let mut found = vec![0];
                places.append_to(&mut found);
                prop_assert_eq!(&found[1..], expected);
                for place in expected.iter().take(3).chain(expected.last()).copied() {
                    prop_assert!(places.contains(place));
                    prop_assert_eq!(places.contains(place + 1), expected.contains(&(place + 1)));
                    let near = [(place, place, 0), (place + 1, place + 2, 0), (place - 1, place + 1, place)];
                    for (first, last, but) in near {
                        let has = expected.iter().any(|it| (first..=last).contains(it) && *it != but);
                        prop_assert_eq!(places.has(first, last, but), has);
                    }
                }
            }
            prop_assert!(!postings.next_from(docs[docs.len() - 1].0 + 1, &mut block));

            for option in [IndexRecordOption::Basic, IndexRecordOption::WithFreqsAndPositions] {
                let (bytes, mut found) = (written(&docs, option).0, Vec::new());
                let mut postings = Postings::new(&bytes, docs.len(), Detail::Documents);
                while postings.next_from(0, &mut block) {
                    found.extend_from_slice(block.docs());
                }
                prop_assert!(found.iter().eq(docs.iter().map(|(doc, _)| doc)));
            }
        }
    }
}
