//! Marks the spans that matched in a text, with the evaluator that counted them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::plan::TextClause;
use super::spans::{Edges, Passage, Proximity, Shape, Span};
use super::{Budget, Stop, sloppy};
use crate::text::Words;

/// Of prose, with the space after it.
const BYTES_PER_WORD: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// Inside a span that matched, between the words that the query named.
    Between,
    /// A word or a phrase that the query named, in a span that matched.
    Term,
}

/// A piece of a text. The pieces of a text, joined, are the text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Fragment {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
}

/// Sorted byte ranges that do not overlap.
pub type Marks = Vec<(Range<usize>, Mark)>;

/// Cuts the part of a text in `shown` into fragments.
pub fn fragments(text: &str, marks: &Marks, shown: Range<usize>) -> Vec<Fragment> {
    let (mut fragments, mut done) = (Vec::new(), shown.start);
    let mut add_up_to = |end: usize, mark| {
        let end = end.min(shown.end);
        if end > done {
            fragments.push(Fragment { text: text[done..end].to_owned(), mark });
            done = end;
        }
    };
    for (range, mark) in marks {
        add_up_to(range.start, None);
        add_up_to(range.end, Some(*mark));
    }
    add_up_to(shown.end, None);
    fragments
}

/// The marks of these clauses in one value.
pub fn marks(clauses: &[&TextClause], text: &str, budget: &Budget) -> Result<Marks, Stop> {
    if clauses.is_empty() {
        return Ok(Vec::new());
    }
    let meter = budget.meter();
    let sets: Vec<_> = clauses.iter().flat_map(|clause| &clause.leaves).collect();
    let mut ranges = Vec::with_capacity(text.len() / BYTES_PER_WORD);
    let mut positions = vec![Vec::new(); sets.len()];
    let (mut words, mut word) = (Words::new(text), String::new());
    let may_match = |written: &[u8]| clauses.iter().any(|clause| clause.sieve.passes(written));
    while let Some(range) = words.next_if_wanted(&mut word, may_match) {
        ranges.push(range);
        if word.is_empty() {
            continue;
        }
        meter.spend(sets.len())?;
        for (set, positions) in sets.iter().zip(&mut positions) {
            if set.matches(&word) {
                positions.push(ranges.len() as u32);
            }
        }
        word.clear();
    }
    let (ends, mut positions) = ([ranges.len() as u32 + 1], positions.iter().map(Vec::as_slice));
    let mut found = Found::default();
    for clause in clauses {
        let leaves: Vec<&[u32]> = positions.by_ref().take(clause.leaves.len()).collect();
        found.outermost(&Passage { leaves: &leaves, ends: &ends, meter: &meter }, &clause.shape)?;
    }
    Ok(found.into_marks(&ranges))
}

#[derive(Default)]
struct Found {
    /// Their union is that of all matching spans.
    spans: Vec<Span>,
    terms: Vec<Span>,
}

impl Found {
    fn outermost(&mut self, passage: &Passage, shape: &Shape) -> Result<(), Stop> {
        match shape {
            Shape::Or(shapes) => shapes.iter().try_for_each(|shape| self.outermost(passage, shape)),
            Shape::Near(near) => self.outermost_near(passage, near),
            _ => {
                let spans = passage.spans(shape)?;
                self.spans.extend(&spans);
                self.terms_of(passage, shape, &spans)
            }
        }
    }

    /// Never lists the pairs, of which there may be more than inner spans are allowed.
    fn outermost_near(&mut self, passage: &Passage, near: &Proximity) -> Result<(), Stop> {
        let (left, right) = (passage.spans(&near.left)?, passage.spans(&near.right)?);
        for (shape, own, others, reach, may_lead) in [
            (&near.left, &left, &right, near.forward(), true),
            (&near.right, &right, &left, near.backward(), !near.ordered),
        ] {
            let edges = Edges::of(others);
            let paired: Vec<Span> = own
                .iter()
                .copied()
                .filter(|span| passage.has_neighbour(*span, &edges, reach))
                .collect();
            // With the paired spans themselves, the gap to the farthest follower covers every pair.
            for span in paired.iter().filter(|_| may_lead) {
                let farthest = passage.followers(*span, others, near.distance).next_back();
                self.spans.extend(
                    farthest.map(|index| Span { first: span.first, last: others[index].first }),
                );
            }
            self.spans.extend(&paired);
            self.terms_of(passage, shape, &paired)?;
        }
        Ok(())
    }

    /// Finds the words and phrases from which the `wanted` spans of a shape were made.
    fn terms_of(&mut self, passage: &Passage, shape: &Shape, wanted: &[Span]) -> Result<(), Stop> {
        let is_wanted = |span: &Span| wanted.binary_search(span).is_ok();
        match shape {
            _ if wanted.is_empty() => {}
            Shape::Word(_) | Shape::Phrase(_) => self.terms.extend(wanted),
            Shape::Sloppy(leaves, slop) => {
                let mut words = std::collections::BTreeSet::new();
                sloppy::for_each_match(passage, leaves, *slop, |span, choices| {
                    words.extend(choices.iter().copied().flatten().filter(|_| is_wanted(&span)));
                })?;
                self.terms.extend(words.into_iter().map(Span::at));
            }
            Shape::Or(shapes) => {
                for shape in shapes {
                    let own: Vec<Span> =
                        passage.spans(shape)?.into_iter().filter(is_wanted).collect();
                    self.terms_of(passage, shape, &own)?;
                }
            }
            Shape::Near(near) => {
                let (left, right) = (passage.spans(&near.left)?, passage.spans(&near.right)?);
                let (mut left_used, mut right_used) =
                    (vec![false; left.len()], vec![false; right.len()]);
                passage.for_each_pair(near, &left, &right, |covering, a, b| {
                    if is_wanted(&covering) {
                        (left_used[a], right_used[b]) = (true, true);
                    }
                    Ok(())
                })?;
                for (shape, spans, used) in
                    [(&near.left, left, left_used), (&near.right, right, right_used)]
                {
                    let used: Vec<Span> = spans
                        .into_iter()
                        .zip(used)
                        .filter(|(_, used)| *used)
                        .map(|(span, _)| span)
                        .collect();
                    self.terms_of(passage, shape, &used)?;
                }
            }
            Shape::Filtered(filter) => self.terms_of(passage, &filter.subject, wanted)?,
            Shape::AllOf(_) | Shape::Start | Shape::End => {}
        }
        Ok(())
    }

    /// `words` holds the byte range of each position, from 1.
    fn into_marks(self, words: &[Range<usize>]) -> Marks {
        let mut terms = byte_ranges(self.terms, words).into_iter().peekable();
        let mut marks = Vec::new();
        for span in byte_ranges(self.spans, words) {
            let mut done = span.start;
            while let Some(term) = terms.next_if(|term| term.start < span.end) {
                marks.extend((done < term.start).then_some((done..term.start, Mark::Between)));
                done = term.end;
                marks.push((term, Mark::Term));
            }
            marks.extend((done < span.end).then_some((done..span.end, Mark::Between)));
        }
        marks
    }
}

/// Sorted, with those that overlap merged. The start and the end of the value take no bytes.
fn byte_ranges(mut spans: Vec<Span>, words: &[Range<usize>]) -> Vec<Range<usize>> {
    spans.sort_unstable();
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for span in spans {
        let (first, last) = ((span.first as usize).max(1), (span.last as usize).min(words.len()));
        if first > last {
            continue;
        }
        let range = words[first - 1].start..words[last - 1].end;
        match ranges.last_mut() {
            Some(previous) if range.start < previous.end => {
                previous.end = previous.end.max(range.end)
            }
            _ => ranges.push(range),
        }
    }
    ranges
}
