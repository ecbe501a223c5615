//! Gathers a word's postings from every segment.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::LazyLock;

use tantivy::termdict::TermStreamer;

use super::best::WordCount;
use super::groups::{GroupedSegment, Groups};
use crate::index::{Detail, shown_term};
use crate::schema::WordField;
use crate::search::budget::Meter;
use crate::search::error::Fault;
use crate::search::lookup::Lookup;
use crate::search::plan::TextClause;
use crate::search::text_clause::FieldMatcher;
use crate::search::{Budget, SearchError, Stop};

const COUNTED_FIELDS: [WordField; 3] = [WordField::Subject, WordField::Body, WordField::Attachment];

/// The bytes that a word can start with. The words of each are one task.
pub static FIRST_BYTES: LazyLock<Vec<u8>> =
    LazyLock::new(|| (b'0'..=b'9').chain(b'a'..=b'z').chain(0xC2..=0xF4).collect());

/// One field's dictionary in one segment, being read in order.
struct Source<'a> {
    grouped: &'a GroupedSegment,
    lookup: Lookup<'a>,
    terms: TermStreamer<'a>,
}

impl<'a> Source<'a> {
    fn open(
        grouped: &'a GroupedSegment,
        field: WordField,
        first: u8,
        meter: &'a Meter,
    ) -> Result<Self, Fault> {
        let index = &grouped.segment.words(field)?.terms;
        let terms = index.terms().range().ge([first]).lt([first + 1]).into_stream()?;
        Ok(Self { grouped, lookup: Lookup { index, meter }, terms })
    }

    fn read(&self, postings: &mut Vec<(u32, u32)>) -> Result<(), Fault> {
        let term = std::slice::from_ref(self.terms.value());
        self.lookup.for_each_block(term, Detail::Counts, |block| {
            let block = block.docs().iter().copied().zip(block.counts().iter().copied());
            postings.extend(block.filter(|(doc, _)| self.grouped.counted.contains(*doc)));
        })
    }
}

/// Counts and offers each word that starts with this byte, by merging the dictionaries.
pub fn count_all(
    groups: &Groups,
    first: u8,
    budget: &Budget,
    count: &mut WordCount,
    offer: impl Fn(&str, &mut WordCount) -> Result<(), Stop>,
) -> Result<(), SearchError> {
    budget.check()?;
    let meter = budget.meter();
    let (mut sources, mut next) = (Vec::new(), BinaryHeap::new());
    for grouped in &groups.segments {
        for field in COUNTED_FIELDS {
            let mut source = Source::open(grouped, field, first, &meter)
                .map_err(|fault| fault.within(&grouped.segment))?;
            if source.terms.advance() {
                next.push(Reverse((source.terms.key().to_vec(), sources.len())));
                sources.push(source);
            }
        }
    }
    let (mut word, mut postings) = (Vec::new(), Vec::new());
    loop {
        let Some(mut least) = next.peek_mut() else { return Ok(()) };
        let Reverse((key, number)) = &mut *least;
        let source = &mut sources[*number];
        let grouped = source.grouped;
        source.read(&mut postings).map_err(|fault| fault.within(&grouped.segment))?;
        std::mem::swap(&mut word, key);
        if source.terms.advance() {
            source.terms.key().clone_into(key);
            drop(least);
        } else {
            PeekMut::pop(least);
        }
        // A segment's fields are neighbours among the sources of one word.
        let same_word = next.peek().filter(|Reverse((key, _))| *key == word);
        let following = same_word.map(|Reverse((_, number))| sources[*number].grouped);
        if following.is_none_or(|it| !std::ptr::eq(it, grouped)) {
            count.add(grouped, &mut postings);
        }
        if following.is_none() {
            offer(shown_term(&String::from_utf8_lossy(&word)), count)?;
        }
    }
}

/// Counts the places where one word, wildcard or phrase matches.
pub fn count_listed(
    groups: &Groups,
    clause: &TextClause,
    budget: &Budget,
    count: &mut WordCount,
) -> Result<(), SearchError> {
    budget.check()?;
    let meter = budget.meter();
    let frequencies = |grouped: &GroupedSegment, field: WordField| {
        let words = grouped.segment.words(field)?;
        let lookup = Lookup { index: &words.terms, meter: &meter };
        let leaves = clause.leaves.iter().map(|set| lookup.terms("", set));
        let leaves = leaves.collect::<Result<Vec<_>, Fault>>()?;
        FieldMatcher { lookup, words, leaves: leaves.iter().map(Vec::as_slice).collect() }
            .frequencies(&clause.shape, &grouped.counted)
    };
    let mut postings = Vec::new();
    for grouped in &groups.segments {
        for field in COUNTED_FIELDS {
            postings.extend(frequencies(grouped, field).map_err(|it| it.within(&grouped.segment))?);
        }
        count.add(grouped, &mut postings);
    }
    Ok(())
}
