//! The positional evaluator: which spans of words does a pattern match in one field of one document?
//!
//! It serves counting, ranking and highlighting. Inner spans are de-duplicated but never reduced to
//! the minimal ones, which would lose nested matches.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::budget::Meter;
use super::{Stop, sloppy};

/// A pattern whose words are numbered leaves.
pub enum Shape {
    Word(usize),
    Phrase(Vec<usize>),
    Sloppy(Vec<usize>, u32),
    Or(Vec<Shape>),
    /// For every pair within reach, the span that covers both.
    Near(Box<Proximity>),
    /// The spans of one shape that have, or lack, certain neighbours.
    Filtered(Box<Filter>),
    /// Only as a filter's condition.
    AllOf(Vec<Shape>),
    Start,
    End,
}

pub struct Proximity {
    pub left: Shape,
    pub right: Shape,
    pub distance: u32,
    pub ordered: bool,
}

pub struct Filter {
    pub subject: Shape,
    pub condition: Shape,
    pub reach: Reach,
    pub is_negated: bool,
}

/// Where a span's neighbour may lie.
#[derive(Clone, Copy)]
pub struct Reach {
    distance: u32,
    before: bool,
    after: bool,
}

impl Proximity {
    /// From the left operand to the right one.
    pub fn forward(&self) -> Reach {
        Reach { distance: self.distance, before: !self.ordered, after: true }
    }

    pub fn backward(&self) -> Reach {
        Reach { distance: self.distance, before: true, after: !self.ordered }
    }
}

impl Shape {
    pub fn near(proximity: Proximity) -> Self {
        let (reach, subject, condition) = if proximity.left.is_condition() {
            (proximity.backward(), proximity.right, proximity.left)
        } else if proximity.right.is_condition() {
            (proximity.forward(), proximity.left, proximity.right)
        } else {
            return Self::Near(Box::new(proximity));
        };
        Self::Filtered(Box::new(Filter { subject, condition, reach, is_negated: false }))
    }

    pub fn not_near(proximity: Proximity) -> Self {
        let (reach, subject, condition) = (proximity.forward(), proximity.left, proximity.right);
        Self::Filtered(Box::new(Filter { subject, condition, reach, is_negated: true }))
    }

    fn is_condition(&self) -> bool {
        match self {
            Self::AllOf(_) => true,
            Self::Or(shapes) => shapes.iter().any(Self::is_condition),
            _ => false,
        }
    }

    /// Whether it can match a text that has only the leaves for which `has` holds.
    pub fn is_possible(&self, has: &impl Fn(usize) -> bool) -> bool {
        match self {
            Self::Word(leaf) => has(*leaf),
            Self::Phrase(leaves) | Self::Sloppy(leaves, _) => leaves.iter().all(|leaf| has(*leaf)),
            Self::Or(shapes) => shapes.iter().any(|shape| shape.is_possible(has)),
            Self::AllOf(shapes) => shapes.iter().all(|shape| shape.is_possible(has)),
            Self::Near(near) => near.left.is_possible(has) && near.right.is_possible(has),
            Self::Filtered(it) => {
                it.subject.is_possible(has) && (it.is_negated || it.condition.is_possible(has))
            }
            Self::Start | Self::End => true,
        }
    }

    pub fn needs_a_word(&self) -> bool {
        !self.is_possible(&|_| false)
    }

    /// Whether it names the start or the end of a value.
    pub fn has_edges(&self) -> bool {
        match self {
            Self::Word(_) | Self::Phrase(_) | Self::Sloppy(..) => false,
            Self::Or(shapes) | Self::AllOf(shapes) => shapes.iter().any(Self::has_edges),
            Self::Near(near) => near.left.has_edges() || near.right.has_edges(),
            Self::Filtered(filter) => filter.subject.has_edges() || filter.condition.has_edges(),
            Self::Start | Self::End => true,
        }
    }
}

/// The positions of a first and a last word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub fn at(position: u32) -> Self {
        Self { first: position, last: position }
    }
}

/// The first and the last positions of some spans, each sorted. Being near needs no more.
pub struct Edges<'a> {
    firsts: Cow<'a, [u32]>,
    lasts: Cow<'a, [u32]>,
}

impl Edges<'_> {
    pub fn of(spans: &[Span]) -> Self {
        let mut lasts: Vec<u32> = spans.iter().map(|span| span.last).collect();
        lasts.sort_unstable();
        Self { firsts: spans.iter().map(|span| span.first).collect(), lasts: lasts.into() }
    }
}

/// One field of one document.
///
/// A value takes these positions: one for its start, one for each word, one for its end.
pub struct Passage<'a> {
    /// The sorted positions of each leaf.
    pub leaves: &'a [&'a [u32]],
    /// The position of each value's end. It may be empty for a single value whose edges no shape names.
    pub ends: &'a [u32],
    pub meter: &'a Meter<'a>,
}

impl<'a> Passage<'a> {
    /// Zero if the shape does not match. An outermost `Near` counts the left spans that have a
    /// partner, so its pairs are never listed.
    pub fn frequency(&self, shape: &Shape) -> Result<usize, Stop> {
        match shape {
            Shape::Word(leaf) => Ok(self.leaves[*leaf].len()),
            Shape::Or(shapes) => shapes.iter().map(|shape| self.frequency(shape)).sum(),
            Shape::Near(near) => {
                if let (Shape::Word(left), Shape::Word(right), 0..=1) =
                    (&near.left, &near.right, self.ends.len())
                {
                    return Ok(words_near(self.leaves[*left], self.leaves[*right], near.forward()));
                }
                let (right, reach) = (self.edges(&near.right)?, near.forward());
                let has_partner = |span: Span| self.has_neighbour(span, &right, reach);
                Ok(match near.left {
                    Shape::Word(leaf) => {
                        self.leaves[leaf].iter().filter(|it| has_partner(Span::at(**it))).count()
                    }
                    _ => self
                        .spans(&near.left)?
                        .into_iter()
                        .filter(|span| has_partner(*span))
                        .count(),
                })
            }
            Shape::Phrase(leaves) => Ok(self.phrase(leaves)?.count()),
            _ => Ok(self.spans(shape)?.len()),
        }
    }

    /// Sorted and distinct.
    pub fn spans(&self, shape: &Shape) -> Result<Vec<Span>, Stop> {
        let spans: Vec<Span> = match shape {
            Shape::Word(leaf) => self.leaves[*leaf].iter().copied().map(Span::at).collect(),
            Shape::Phrase(leaves) => self.phrase(leaves)?.collect(),
            Shape::Sloppy(leaves, slop) => {
                let mut spans = Vec::new();
                sloppy::for_each_match(self, leaves, *slop, |span, _| spans.push(span))?;
                distinct(spans)
            }
            Shape::Or(shapes) => {
                let mut spans = Vec::new();
                for shape in shapes {
                    spans.extend(self.spans(shape)?);
                    if spans.len() > 2 * self.meter.budget.max_spans as usize {
                        spans = self.limited(spans)?;
                    }
                }
                distinct(spans)
            }
            Shape::Near(near) => self.covering_spans(near)?,
            Shape::Filtered(filter) => {
                let mut spans = self.spans(&filter.subject)?;
                let mut meets = self.meet(&spans, &filter.condition, filter.reach)?.into_iter();
                spans.retain(|_| meets.next() != Some(filter.is_negated));
                spans
            }
            Shape::AllOf(_) => {
                return Err(Stop::Invalid(
                    "AND cannot stand on both sides of a proximity operator".into(),
                ));
            }
            Shape::Start => {
                let starts = [0].into_iter().chain(self.ends.iter().map(|end| end + 1));
                starts.take(self.ends.len()).map(Span::at).collect()
            }
            Shape::End => self.ends.iter().copied().map(Span::at).collect(),
        };
        self.meter.spend(spans.len())?;
        Ok(spans)
    }

    /// The ends of values take positions, so no run of words crosses one.
    fn phrase(&self, leaves: &[usize]) -> Result<impl Iterator<Item = Span>, Stop> {
        let words = move || (0..).zip(leaves.iter().map(|leaf| self.leaves[*leaf]));
        let (rarest, positions) =
            words().min_by_key(|(_, positions)| positions.len()).unwrap_or_default();
        self.meter.spend(positions.len() * leaves.len())?;
        let starts_it = move |first: &u32| {
            words()
                .all(|(offset, it)| offset == rarest || it.binary_search(&(first + offset)).is_ok())
        };
        let firsts = positions.iter().filter_map(move |position| position.checked_sub(rarest));
        Ok(firsts
            .filter(starts_it)
            .map(|first| Span { first, last: first + leaves.len() as u32 - 1 }))
    }

    fn covering_spans(&self, near: &Proximity) -> Result<Vec<Span>, Stop> {
        let (left, right) = (self.spans(&near.left)?, self.spans(&near.right)?);
        let mut spans = Vec::new();
        self.for_each_pair(near, &left, &right, |covering, _, _| {
            spans.push(covering);
            if spans.len() > 2 * self.meter.budget.max_spans as usize {
                spans = self.limited(std::mem::take(&mut spans))?;
            }
            Ok(())
        })?;
        self.limited(spans)
    }

    fn limited(&self, spans: Vec<Span>) -> Result<Vec<Span>, Stop> {
        let (spans, limit) = (distinct(spans), self.meter.budget.max_spans);
        if spans.len() > limit as usize { Err(Stop::TooManySpans(limit)) } else { Ok(spans) }
    }

    /// Calls `found` with the covering span and the index of each of the two.
    pub fn for_each_pair(
        &self,
        near: &Proximity,
        left: &[Span],
        right: &[Span],
        mut found: impl FnMut(Span, usize, usize) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        for is_swapped in [false, true].into_iter().take(if near.ordered { 1 } else { 2 }) {
            let (earlier, later) = if is_swapped { (right, left) } else { (left, right) };
            for (a, span) in earlier.iter().enumerate() {
                let followers = self.followers(*span, later, near.distance);
                self.meter.spend(followers.len())?;
                for b in followers {
                    let covering = Span { first: span.first, last: later[b].last };
                    if is_swapped { found(covering, b, a)? } else { found(covering, a, b)? }
                }
            }
        }
        Ok(())
    }

    /// The indexes of the sorted `spans` that start within `distance` after this one.
    pub fn followers(&self, span: Span, spans: &[Span], distance: u32) -> std::ops::Range<usize> {
        let farthest = span.last.saturating_add(distance).min(*self.value_at(span.last).end());
        spans.partition_point(|it| it.first <= span.last)
            ..spans.partition_point(|it| it.first <= farthest)
    }

    /// For each span, whether its neighbours meet the condition.
    fn meet(&self, spans: &[Span], condition: &Shape, reach: Reach) -> Result<Vec<bool>, Stop> {
        self.meter.spend(spans.len())?;
        let (parts, needs_all) = match condition {
            Shape::AllOf(parts) => (parts, true),
            Shape::Or(parts) => (parts, false),
            _ if spans.is_empty() => return Ok(Vec::new()),
            _ => {
                let edges = self.edges(condition)?;
                return Ok(spans
                    .iter()
                    .map(|span| self.has_neighbour(*span, &edges, reach))
                    .collect());
            }
        };
        let mut meets = vec![needs_all; spans.len()];
        for part in parts {
            for (all, one) in meets.iter_mut().zip(self.meet(spans, part, reach)?) {
                *all = if needs_all { *all && one } else { *all || one };
            }
        }
        Ok(meets)
    }

    fn edges(&self, shape: &Shape) -> Result<Edges<'a>, Stop> {
        if let Shape::Word(leaf) = shape {
            let positions = Cow::Borrowed(self.leaves[*leaf]);
            return Ok(Edges { firsts: positions.clone(), lasts: positions });
        }
        Ok(Edges::of(&self.spans(shape)?))
    }

    pub fn has_neighbour(&self, span: Span, others: &Edges, reach: Reach) -> bool {
        let value = self.value_at(span.first);
        let follows = || {
            let next =
                others.firsts.get(others.firsts.partition_point(|first| *first <= span.last));
            next.is_some_and(|next| next - span.last <= reach.distance && next <= value.end())
        };
        let precedes = || {
            let previous =
                others.lasts[..others.lasts.partition_point(|last| *last < span.first)].last();
            previous
                .is_some_and(|last| span.first - last <= reach.distance && last >= value.start())
        };
        (reach.after && follows()) || (reach.before && precedes())
    }

    /// All positions of the value that holds this one.
    pub fn value_at(&self, position: u32) -> RangeInclusive<u32> {
        let value = self.ends.partition_point(|end| *end < position);
        let start = self.ends[..value].last().map_or(0, |end| end + 1);
        start..=self.ends.get(value).copied().unwrap_or(u32::MAX)
    }
}

/// How many of the `left` positions have one of the `right` within reach, all in one value.
fn words_near(left: &[u32], right: &[u32], reach: Reach) -> usize {
    let mut earlier = 0;
    let has_partner = |position: &&u32| {
        while right.get(earlier).is_some_and(|other| other < position) {
            earlier += 1;
        }
        let (before, rest) = right.split_at(earlier);
        let is_near = |other: &u32| other.abs_diff(**position) <= reach.distance;
        (reach.before && before.last().is_some_and(is_near))
            || (reach.after && rest.iter().find(|other| other > position).is_some_and(is_near))
    };
    left.iter().filter(has_partner).count()
}

fn distinct(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable();
    spans.dedup();
    spans
}
