//! Reads where some terms stand in some documents.

use tantivy::postings::TermInfo;

use super::error::Fault;
use super::lookup::{Lookup, STEPS_PER_TERM};
use crate::index::{BLOCK, Block, Detail, DocSet, Places, PositionStream, Ranks};

/// Searching a block for each wanted document beats reading it whole if it has this many for each.
const POSTINGS_PER_SEARCH: usize = 8;

/// Of each of some documents, by its number among them.
pub struct Positions {
    pub all: Vec<u32>,
    /// Where each document's start, and then where the last one's end.
    pub starts: Vec<usize>,
}

impl Positions {
    pub fn of(&self, number: usize) -> &[u32] {
        &self.all[self.starts[number]..self.starts[number + 1]]
    }
}

pub struct PositionFinder<'a> {
    lookup: Lookup<'a>,
    docs: &'a [u32],
    wanted: &'a DocSet,
    ranks: Ranks<'a>,
}

impl<'a> PositionFinder<'a> {
    /// `docs` lists the `wanted` in their order.
    pub fn new(lookup: Lookup<'a>, docs: &'a [u32], wanted: &'a DocSet) -> Self {
        Self { lookup, docs, wanted, ranks: wanted.ranks() }
    }

    pub fn find(&self, terms: &[TermInfo]) -> Result<Positions, Fault> {
        let expected = if terms.is_empty() { 0 } else { self.docs.len() };
        let (mut found, mut runs) = (Vec::with_capacity(4 * expected), Vec::new());
        let mut starts = vec![0; self.docs.len() + 1];
        self.visit(terms, |number, places| {
            places.append_to(&mut found);
            starts[number + 1] += places.count();
            if terms.len() > 1 {
                runs.push((number as u32, places.count() as u32));
            }
        })?;
        let mut sum = 0;
        starts.iter_mut().for_each(|start| (*start, sum) = (sum + *start, sum + *start));
        if terms.len() <= 1 {
            return Ok(Positions { all: found, starts });
        }
        let (mut all, mut next) = (vec![0; found.len()], starts.clone());
        let mut unplaced = found.into_iter();
        for (number, count) in runs {
            let next = &mut next[number as usize];
            for position in unplaced.by_ref().take(count as usize) {
                all[*next] = position;
                *next += 1;
            }
        }
        starts.windows(2).for_each(|bounds| all[bounds[0]..bounds[1]].sort_unstable());
        Ok(Positions { all, starts })
    }

    /// Term by term, each wanted document that has it, by its number.
    pub fn visit(
        &self,
        terms: &[TermInfo],
        mut visit: impl FnMut(usize, Places),
    ) -> Result<(), Fault> {
        let (Lookup { index, meter }, mut block, mut room) =
            (self.lookup, Block::EMPTY, Vec::new());
        let (mut before, mut shared) = ([0; BLOCK], [(0, 0); BLOCK]);
        for term in terms {
            let bytes = index.positions(term)?;
            let (mut stream, mut number) = (PositionStream::new(&bytes, &mut room), 0);
            index.with_postings(term, Detail::Counts, |mut postings| {
                while self.docs.get(number).is_some_and(|it| postings.next_from(*it, &mut block)) {
                    let (docs, counts, mut sum) = (block.docs(), block.counts(), 0);
                    for (before, count) in before.iter_mut().zip(counts) {
                        (*before, sum) = (sum, sum + u64::from(*count));
                    }
                    let kept;
                    (kept, number) = self.share(docs, &mut shared);
                    for (number, at) in shared[..kept].iter().map(|it| (it.0, it.1 as usize)) {
                        let places = stream.places(block.positions_before + before[at], counts[at]);
                        visit(number as usize, places);
                    }
                    meter.spend(sum as usize)?;
                }
                meter.spend(STEPS_PER_TERM)
            })??;
        }
        Ok(())
    }

    /// Lists the wanted among a block's documents, each as its number and its place in the block.
    /// Returns how many there are, and the number of the first wanted one after the block.
    ///
    /// Whether a document is wanted cannot be predicted, so nothing branches on it.
    #[inline]
    fn share(&self, docs: &[u32], shared: &mut [(u32, u32); BLOCK]) -> (usize, usize) {
        let last = docs[docs.len() - 1];
        let first = self.ranks.of(docs[0]);
        let end = self.ranks.of(last) + u32::from(self.wanted.contains(last));
        let mut kept = 0;
        if (end - first) as usize * POSTINGS_PER_SEARCH <= docs.len() {
            for (number, wanted) in (first..).zip(&self.docs[first as usize..end as usize]) {
                let at = docs.partition_point(|doc| doc < wanted);
                shared[kept] = (number, at as u32);
                kept += usize::from(docs[at] == *wanted);
            }
            return (kept, end as usize);
        }
        for (at, doc) in (0..).zip(docs) {
            shared[kept] = (first + kept as u32, at);
            kept += usize::from(self.wanted.contains(*doc));
        }
        // Unless every wanted document has the term, those numbers are too low.
        if kept < (end - first) as usize {
            shared[..kept].iter_mut().for_each(|it| it.0 = self.ranks.of(docs[it.1 as usize]));
        }
        (kept, end as usize)
    }
}
