//! Reads where some terms stand in some documents.

use std::ops::Range;

use tantivy::positions::PositionReader;
use tantivy::postings::{Postings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet as _, TERMINATED};

use super::budget::Meter;
use super::error::Fault;
use super::lookup::{DOCUMENTS_PER_BLOCK, STEPS_PER_TERM};
use crate::index::{DocSet, WordIndex};

/// Seeking each wanted document beats reading a term whole if it has this many for each.
const POSTINGS_PER_SEEK: usize = if cfg!(test) { 4 } else { 128 };
/// This many unwanted positions between two wanted documents are unpacked with them.
const LONGEST_DETOUR: u64 = if cfg!(test) { 3 } else { 256 };

/// Most words occur no more often in a document, and copying too many spares a mispredicted loop.
const COPIED_AT_ONCE: usize = 8;

/// They count from 1, which leaves 0 for the start of the first value.
pub struct Positions {
    positions: Vec<u32>,
    starts: Vec<usize>,
}

impl Positions {
    /// By a document's number in the list that was asked for.
    pub fn of(&self, number: usize) -> &[u32] {
        &self.positions[self.starts[number]..self.starts[number + 1]]
    }
}

pub struct PositionFinder<'a> {
    words: &'a WordIndex,
    meter: &'a Meter<'a>,
    /// Sorted.
    docs: &'a [u32],
    /// The same documents, and perhaps others before the first and after the last.
    wanted: &'a DocSet,
    rank: Box<dyn Fn(u32) -> u32 + 'a>,
    first_rank: u32,
}

#[derive(Default)]
struct Found {
    positions: Vec<u32>,
    /// For each term and document in turn: the document's number, and how many positions it added.
    runs: Vec<(u32, u32)>,
}

/// A wanted document's share of a term's positions.
#[derive(Clone, Copy, Default)]
struct Stretch {
    doc: u32,
    count: u32,
    start: u64,
}

impl Stretch {
    fn end(&self) -> u64 {
        self.start + u64::from(self.count)
    }
}

impl<'a> PositionFinder<'a> {
    pub fn new(
        words: &'a WordIndex,
        meter: &'a Meter<'a>,
        docs: &'a [u32],
        wanted: &'a DocSet,
    ) -> Self {
        let rank = Box::new(wanted.ranks());
        let first_rank = docs.first().map_or(0, |doc| rank(*doc));
        Self { words, meter, docs, wanted, rank, first_rank }
    }

    pub fn find(&self, terms: &[TermInfo]) -> Result<Positions, Fault> {
        let mut found = Found::default();
        if !terms.is_empty() {
            found.positions.reserve(2 * self.docs.len());
            found.runs.reserve(self.docs.len());
        }
        for term in terms {
            let before = found.positions.len();
            if term.doc_freq as usize > self.docs.len() * POSTINGS_PER_SEEK {
                self.seek_each(term, &mut found)?;
            } else {
                self.read_through(term, &mut found)?;
            }
            self.meter.spend(STEPS_PER_TERM + found.positions.len() - before)?;
        }
        Ok(found.by_document(self.docs.len(), terms.len() > 1))
    }

    fn seek_each(&self, term: &TermInfo, found: &mut Found) -> Result<(), Fault> {
        let option = IndexRecordOption::WithFreqsAndPositions;
        let mut postings = self.words.terms.read_postings_from_terminfo(term, option)?;
        for (number, wanted) in (0..).zip(self.docs) {
            let doc =
                if postings.doc() < *wanted { postings.seek(*wanted) } else { postings.doc() };
            if doc == TERMINATED {
                break;
            }
            if doc == *wanted {
                postings.append_positions_with_offset(1, &mut found.positions);
                found.runs.push((number, postings.term_freq()));
            }
        }
        Ok(())
    }

    fn read_through(&self, term: &TermInfo, found: &mut Found) -> Result<(), Fault> {
        let (Some(first), Some(last)) = (self.docs.first(), self.docs.last()) else {
            return Ok(());
        };
        let option = IndexRecordOption::WithFreqs;
        let mut block = self.words.terms.read_block_postings_from_terminfo(term, option)?;
        let (mut reader, mut sums, mut number) = (None, Vec::new(), 0);
        let (mut stretches, mut end) = ([Stretch::default(); DOCUMENTS_PER_BLOCK], 0);
        while block.docs().first().is_some_and(|doc| doc <= last) {
            // Whether a document is wanted cannot be predicted, so nothing branches on it.
            let mut kept = 0;
            for (&doc, &count) in block.docs().iter().zip(block.freqs()) {
                stretches[kept] = Stretch { doc, count, start: end };
                end += u64::from(count);
                kept += usize::from(self.wanted.contains(doc) & (*first <= doc) & (doc <= *last));
            }
            let is_near = |one: &Stretch, next: &Stretch| next.start - one.end() <= LONGEST_DETOUR;
            for near in stretches[..kept].chunk_by(is_near) {
                let reader = match &mut reader {
                    Some(reader) => reader,
                    none => none.insert(self.words.gaps(term)?),
                };
                let offset = near[0].start;
                read_sums(reader, offset..near[near.len() - 1].end(), &mut sums);
                for Stretch { doc, count, start } in near {
                    // Where every document has the term, as in a phrase, the next one is right.
                    if self.docs.get(number as usize) != Some(doc) {
                        number = (self.rank)(*doc) - self.first_rank;
                    }
                    found.runs.push((number, *count));
                    number += 1;
                    found.add(&sums[(start - offset) as usize..], *count as usize);
                }
            }
            block.advance();
        }
        Ok(())
    }
}

/// The running sums of some gaps, with 0 before them and room after them for [`Found::add`].
fn read_sums(reader: &mut PositionReader, gaps: Range<u64>, sums: &mut Vec<u32>) {
    let count = (gaps.end - gaps.start) as usize;
    sums.resize(sums.len().max(1 + count + COPIED_AT_ONCE), 0);
    reader.read(gaps.start, &mut sums[1..=count]);
    let mut sum = 0u32;
    for gap in &mut sums[1..=count] {
        sum = sum.wrapping_add(*gap);
        *gap = sum;
    }
}

impl Found {
    /// A document's positions, from the running sum before its first gap onwards.
    #[inline]
    fn add(&mut self, sums: &[u32], count: usize) {
        let (length, origin) = (self.positions.len() + count, sums[0].wrapping_sub(1));
        for some in
            sums[1..].as_chunks::<COPIED_AT_ONCE>().0.iter().take(count.div_ceil(COPIED_AT_ONCE))
        {
            self.positions.extend_from_slice(&some.map(|sum| sum.wrapping_sub(origin)));
        }
        self.positions.truncate(length);
    }

    fn by_document(self, documents: usize, has_several_terms: bool) -> Positions {
        let mut starts = vec![0; documents + 1];
        self.runs
            .iter()
            .for_each(|(number, count)| starts[*number as usize + 1] += *count as usize);
        (0..documents).for_each(|number| starts[number + 1] += starts[number]);
        if !has_several_terms {
            return Positions { positions: self.positions, starts };
        }
        let (mut positions, mut next) = (vec![0; self.positions.len()], starts.clone());
        let mut unplaced = self.positions.into_iter();
        for (number, count) in self.runs {
            let next = &mut next[number as usize];
            for position in unplaced.by_ref().take(count as usize) {
                positions[*next] = position;
                *next += 1;
            }
        }
        starts.windows(2).for_each(|bounds| positions[bounds[0]..bounds[1]].sort_unstable());
        Positions { positions, starts }
    }
}
