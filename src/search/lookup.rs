//! Reads a field's dictionary and postings.

use tantivy::postings::TermInfo;

use super::budget::Meter;
use super::error::Fault;
use super::plan::TermSet;
use crate::index::{BLOCK, Block, Detail, DocSet, LONGEST_TERM, TermIndex, fit_term};
use crate::query::Stencil;

/// Opening a term's postings costs about as much as this many steps.
pub const STEPS_PER_TERM: usize = 32;
/// Counting in an array beats sorting once there is a posting for this many documents.
const DOCUMENTS_PER_POSTING: usize = if cfg!(test) { 16 } else { 128 };

#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub index: &'a TermIndex,
    pub meter: &'a Meter<'a>,
}

impl Lookup<'_> {
    /// Every term of the set that the field has, once each.
    pub fn terms(self, prefix: &str, set: &TermSet) -> Result<Vec<TermInfo>, Fault> {
        let mut found = Vec::new();
        if self.index.is_empty() {
            return Ok(found);
        }
        for word in &set.exact {
            found.extend(self.term(prefix, word)?);
        }
        for (_, matcher) in &set.inexact {
            self.walk(prefix, matcher.prefix(), matcher.stencil(), |word, ordinals| {
                if word.is_none_or(|word| matcher.matches(word)) {
                    self.index.terms_at(ordinals).for_each(|term| found.push(term));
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
            return Ok(self.index.term(word));
        }
        let mut term = [prefix, word].concat();
        fit_term(&mut term);
        Ok(self.index.term(&term))
    }

    /// Visits each word under `prefix` that begins with `start`.
    pub fn scan(
        self,
        prefix: &str,
        start: &str,
        mut visit: impl FnMut(&str, &TermInfo),
    ) -> Result<(), Fault> {
        self.walk(prefix, start, &Stencil::default(), |word, ordinals| {
            let word = word.expect("that stencil is not enough, so each word is named");
            self.index.terms_at(ordinals).for_each(|term| visit(word, &term));
        })
    }

    /// Those of the documents `within` that have one of the terms.
    pub fn documents(self, terms: &[TermInfo], within: &DocSet) -> Result<DocSet, Fault> {
        let mut found = within.cleared();
        self.blocks(terms, Detail::Documents, Some(within), |block| match terms {
            [_] => found.append(block.docs().iter().copied()),
            _ => found.insert_all(block.docs().iter().copied()),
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
        let postings: usize = terms.iter().map(|term| term.doc_freq as usize).sum();
        let most = postings.min(within.count() as usize);
        if terms.len() > 1 && most * DOCUMENTS_PER_POSTING >= within.capacity() {
            let (mut sums, mut having) = (vec![0; within.capacity()], within.cleared());
            self.blocks(terms, Detail::Counts, Some(within), |block| {
                for (doc, count) in block.docs().iter().zip(block.counts()) {
                    sums[*doc as usize] += count;
                    having.insert(*doc);
                }
            })?;
            having.intersect(within);
            return Ok(having.list(|doc| (doc, sums[doc as usize])));
        }
        let (mut found, mut wanted) = (Vec::with_capacity(most), [(0, 0); BLOCK]);
        self.blocks(terms, Detail::Counts, Some(within), |block| {
            let (docs, mut kept) = (block.docs(), 0);
            let all = docs.iter().copied().zip(block.counts().iter().copied());
            if docs.len() == BLOCK && within.has_all_around(docs[0], docs[BLOCK - 1]) {
                return found.extend(all);
            }
            // Whether a document is wanted cannot be predicted, so nothing branches on it.
            for (doc, count) in all {
                wanted[kept] = (doc, count);
                kept += usize::from(within.contains(doc));
            }
            found.extend_from_slice(&wanted[..kept]);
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
        detail: Detail,
        visit: impl FnMut(&Block),
    ) -> Result<(), Fault> {
        self.blocks(terms, detail, None, visit)
    }

    /// It may leave out a block that has none of the documents `within`.
    fn blocks(
        self,
        terms: &[TermInfo],
        detail: Detail,
        within: Option<&DocSet>,
        mut visit: impl FnMut(&Block),
    ) -> Result<(), Fault> {
        let mut block = Block::EMPTY;
        for term in terms {
            self.meter.spend(STEPS_PER_TERM + term.doc_freq as usize)?;
            // Looking for where to skip to must not cost more than reading a rare term whole.
            let within = within.filter(|it| term.doc_freq as usize > BLOCK.max(it.capacity() / 64));
            let wanted_from = |doc| within.map_or(Some(doc), |it| it.first_from(doc));
            self.index.with_postings(term, detail, |mut postings| {
                let mut next = wanted_from(0);
                while next.is_some_and(|doc| postings.next_from(doc, &mut block)) {
                    visit(&block);
                    // Only a term's last block is short.
                    next = block.docs().get(BLOCK - 1).and_then(|last| wanted_from(last + 1));
                }
            })?;
        }
        Ok(())
    }
}
