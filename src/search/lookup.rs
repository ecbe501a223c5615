//! Reads a field's dictionary and postings.

use tantivy::InvertedIndexReader;
use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption;

use super::budget::Meter;
use super::error::Fault;
use super::plan::TermSet;
use super::stencil::Stencil;
use crate::index::{DocSet, END_OF_VALUE, LONGEST_TERM, fit_term, shown_term};

/// Opening a term's postings costs about as much as this many steps.
pub const STEPS_PER_TERM: usize = 32;
/// In tantivy's postings.
pub const DOCUMENTS_PER_BLOCK: usize = 128;
/// Counting in an array beats sorting once there is a posting for this many documents.
const DOCUMENTS_PER_POSTING: usize = 16;

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub index: &'a InvertedIndexReader,
    pub meter: &'a Meter<'a>,
}

impl Lookup<'_> {
    /// Every term of the set that the field has, once each.
    pub fn terms(self, prefix: &str, set: &TermSet) -> Result<Vec<TermInfo>, Fault> {
        let mut found = Vec::new();
        if self.index.terms().num_terms() == 0 {
            return Ok(found);
        }
        for word in &set.exact {
            found.extend(self.term(prefix, word)?);
        }
        for (_, matcher) in &set.inexact {
            self.scan_fitting(prefix, matcher.prefix(), matcher.after_prefix(), |word, term| {
                if matcher.matches(word) {
                    found.push(term.clone());
                }
            })?;
        }
        if set.inexact.len() + set.exact.len() > 1 {
            found.sort_unstable_by_key(|term| term.postings_range.start);
            found.dedup();
        }
        Ok(found)
    }

    pub fn term(self, prefix: &str, word: &str) -> Result<Option<TermInfo>, Fault> {
        self.meter.spend(STEPS_PER_TERM)?;
        if prefix.is_empty() && word.len() <= LONGEST_TERM {
            return Ok(self.index.terms().get(word)?);
        }
        let mut term = [prefix, word].concat();
        fit_term(&mut term);
        Ok(self.index.terms().get(term)?)
    }

    /// Visits each word under `prefix` that begins with `start`.
    pub fn scan(
        self,
        prefix: &str,
        start: &str,
        visit: impl FnMut(&str, &TermInfo),
    ) -> Result<(), Fault> {
        self.scan_fitting(prefix, start, Vec::new(), visit)
    }

    /// It may leave out words that do not go on as `rest` does; see [`Stencil`].
    fn scan_fitting(
        self,
        prefix: &str,
        start: &str,
        rest: Vec<Option<u8>>,
        mut visit: impl FnMut(&str, &TermInfo),
    ) -> Result<(), Fault> {
        let low = [prefix, start].concat();
        // No UTF-8 text holds this byte.
        let high = [low.as_bytes(), &[0xFF]].concat();
        let stencil = Stencil { settled: low.len(), rest };
        let mut stream = self.index.terms().search(stencil).ge(low).lt(high).into_stream()?;
        while let Some((key, term)) = stream.next() {
            self.meter.spend(key.len())?;
            let word = std::str::from_utf8(&key[prefix.len()..]).map_err(std::io::Error::other)?;
            if word != END_OF_VALUE {
                visit(shown_term(word), term);
            }
        }
        Ok(())
    }

    /// Those of the documents `within` that have one of the terms.
    pub fn documents(self, terms: &[TermInfo], within: &DocSet) -> Result<DocSet, Fault> {
        let mut found = within.cleared();
        self.blocks(terms, IndexRecordOption::Basic, Some(within), |docs, _| {
            found.insert_all(docs.iter().copied());
        })?;
        found.intersect(within);
        Ok(found)
    }

    /// How often the terms occur in each of the documents `within` that has any, in their order.
    pub fn frequencies(
        self,
        terms: &[TermInfo],
        within: &DocSet,
    ) -> Result<Vec<(u32, u32)>, Fault> {
        let option = IndexRecordOption::WithFreqs;
        let postings: usize = terms.iter().map(|term| term.doc_freq as usize).sum();
        let most = postings.min(within.count() as usize);
        let mut found: Vec<(u32, u32)> = Vec::with_capacity(most);
        if terms.len() > 1 && most * DOCUMENTS_PER_POSTING >= within.capacity() {
            let (mut sums, mut having) = (vec![0; within.capacity()], within.cleared());
            self.blocks(terms, option, Some(within), |docs, frequencies| {
                for (doc, frequency) in docs.iter().zip(frequencies) {
                    sums[*doc as usize] += frequency;
                    having.insert(*doc);
                }
            })?;
            having.intersect(within);
            found.extend(having.iter().map(|doc| (doc, sums[doc as usize])));
            return Ok(found);
        }
        let mut block = [(0, 0); DOCUMENTS_PER_BLOCK];
        self.blocks(terms, option, Some(within), |docs, frequencies| {
            let mut kept = 0;
            // Whether a document is wanted cannot be predicted, so nothing branches on it.
            for (doc, frequency) in docs.iter().zip(frequencies) {
                block[kept] = (*doc, *frequency);
                kept += usize::from(within.contains(*doc));
            }
            found.extend_from_slice(&block[..kept]);
        })?;
        if terms.len() > 1 {
            found.sort_unstable_by_key(|(doc, _)| *doc);
            found.dedup_by(|later, earlier| {
                let is_same = later.0 == earlier.0;
                earlier.1 += if is_same { later.1 } else { 0 };
                is_same
            });
        }
        Ok(found)
    }

    pub fn for_each_block(
        self,
        terms: &[TermInfo],
        option: IndexRecordOption,
        visit: impl FnMut(&[u32], &[u32]),
    ) -> Result<(), Fault> {
        self.blocks(terms, option, None, visit)
    }

    /// It may leave out a block that has none of the documents `within`.
    fn blocks(
        self,
        terms: &[TermInfo],
        option: IndexRecordOption,
        within: Option<&DocSet>,
        mut visit: impl FnMut(&[u32], &[u32]),
    ) -> Result<(), Fault> {
        let Some(first) = terms.first() else { return Ok(()) };
        let mut postings = self.index.read_block_postings_from_terminfo(first, option)?;
        for (number, term) in terms.iter().enumerate() {
            self.meter.spend(STEPS_PER_TERM + term.doc_freq as usize)?;
            if number > 0 {
                self.index.reset_block_postings_from_terminfo(term, &mut postings)?;
            }
            // Looking for where to skip to must not cost more than reading a rare term whole.
            let within = within.filter(|it| term.doc_freq as usize > it.capacity() / 64);
            loop {
                visit(postings.docs(), if option.has_freq() { postings.freqs() } else { &[] });
                if !next_block(&mut postings, within) {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// False if no later block can have one of the documents `within`.
fn next_block(postings: &mut BlockSegmentPostings, within: Option<&DocSet>) -> bool {
    // Only a term's last block is short.
    let Some(last) = postings.docs().get(DOCUMENTS_PER_BLOCK - 1) else { return false };
    let Some(wanted) = within.map_or(Some(last + 1), |it| it.first_from(last + 1)) else {
        return false;
    };
    postings.seek(wanted) < postings.docs().len()
}
