//! How often each value of one facet occurs.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::index::name_values;

/// Occurrences are listed up to this many, so that a small count needs no table of all values.
const MOST_LISTED: usize = if cfg!(test) { 4 } else { 1 << 16 };

/// Each value once, in no order.
pub type Counted = Vec<(Arc<str>, u64)>;

/// A value's count is the sum of what the three fields hold for it. Numbers mean nothing to another
/// process, so it is sent as text.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "Counted", from = "Counted")]
pub struct ValueCounts {
    by_text: FxHashMap<Arc<str>, u64>,
    by_number: Vec<u64>,
    /// Numbers, each with a count.
    listed: Vec<(u32, u32)>,
}

impl ValueCounts {
    pub fn add_text(&mut self, value: Arc<str>, count: u64) {
        *self.by_text.entry(value).or_default() += count;
    }

    /// One occurrence of each, with their segment's [`crate::index::Segment::value_numbers`].
    pub fn add_ordinals(&mut self, ordinals: &[u64], numbers: &[u32]) {
        if ordinals.len() < numbers.len() {
            return self
                .add_numbers(ordinals.iter().map(|it| (numbers[*it as usize], 1)).collect());
        }
        let mut counted: Vec<(u32, u32)> = numbers.iter().map(|number| (*number, 0)).collect();
        ordinals.iter().for_each(|ordinal| counted[*ordinal as usize].1 += 1);
        self.add_numbers(counted);
    }

    fn add_numbers(&mut self, numbers: Vec<(u32, u32)>) {
        self.listed = super::task::joined(std::mem::take(&mut self.listed), numbers);
        if self.listed.len() > MOST_LISTED {
            self.count_listed();
        }
    }

    pub fn add(&mut self, mut other: Self) {
        if other.by_text.len() > self.by_text.len() {
            std::mem::swap(&mut self.by_text, &mut other.by_text);
        }
        other.by_text.into_iter().for_each(|(value, count)| self.add_text(value, count));
        if other.by_number.len() > self.by_number.len() {
            std::mem::swap(&mut self.by_number, &mut other.by_number);
        }
        self.by_number.iter_mut().zip(other.by_number).for_each(|(sum, count)| *sum += count);
        self.add_numbers(other.listed);
    }

    /// How many values there are, and at least the `limit` commonest. Naming the rest would cost
    /// more than counting them did.
    pub fn with_commonest(mut self, limit: usize) -> (usize, Counted) {
        self.count_listed();
        let mut counts: Vec<u64> = self.by_number.iter().copied().filter(|it| *it > 0).collect();
        if !self.by_text.is_empty() || counts.len() <= limit {
            let all = Counted::from(self);
            return (all.len(), all);
        }
        let least = *counts.select_nth_unstable_by_key(limit, |count| Reverse(*count)).1;
        (counts.len(), name_values((0..).zip(self.by_number).filter(|(_, count)| *count >= least)))
    }

    fn count_listed(&mut self) {
        let needed = self.listed.iter().map(|(number, _)| *number as usize + 1).max().unwrap_or(0);
        self.by_number.resize(needed.max(self.by_number.len()), 0);
        self.listed
            .drain(..)
            .for_each(|(number, count)| self.by_number[number as usize] += u64::from(count));
    }
}

impl From<ValueCounts> for Counted {
    fn from(mut counts: ValueCounts) -> Self {
        counts.count_listed();
        let numbered = (0..).zip(std::mem::take(&mut counts.by_number));
        let named = name_values(numbered.filter(|(_, count)| *count > 0));
        if counts.by_text.is_empty() {
            return named;
        }
        named.into_iter().for_each(|(value, count)| counts.add_text(value, count));
        counts.by_text.into_iter().collect()
    }
}

impl From<Counted> for ValueCounts {
    fn from(counted: Counted) -> Self {
        Self { by_text: counted.into_iter().collect(), ..Self::default() }
    }
}
