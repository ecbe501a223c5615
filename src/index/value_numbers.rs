//! Gives a facet's value the same number in every segment, so that counts add up without its text.
//!
//! The numbers last as long as the process and never leave it. The table is bounded: a segment
//! that would overfill it gets no numbers, and is counted by its values' text.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

const MOST_BYTES: usize = if cfg!(test) { 1 << 10 } else { 48 << 20 };
/// What a value costs beside its text.
const VALUE_OVERHEAD: usize = 80;

static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct Table {
    numbers: FxHashMap<Arc<str>, u32>,
    values: Vec<Arc<str>>,
    bytes: usize,
}

/// The number of each value, unless the table has no room for them all.
pub(super) fn number_values(values: &[String]) -> Option<Vec<u32>> {
    let mut table = TABLE.write().unwrap_or_else(PoisonError::into_inner);
    let mut numbers = Vec::with_capacity(values.len());
    for value in values {
        numbers.push(table.number(value)?);
    }
    Some(numbers)
}

/// Puts each value in place of its number.
pub fn name_values<T>(numbered: impl Iterator<Item = (u32, T)>) -> Vec<(Arc<str>, T)> {
    let table = TABLE.read().unwrap_or_else(PoisonError::into_inner);
    numbered.map(|(number, rest)| (table.values[number as usize].clone(), rest)).collect()
}

impl Table {
    fn number(&mut self, value: &str) -> Option<u32> {
        if let Some(number) = self.numbers.get(value) {
            return Some(*number);
        }
        self.bytes =
            Some(self.bytes + value.len() + VALUE_OVERHEAD).filter(|it| *it <= MOST_BYTES)?;
        let (value, number) = (Arc::<str>::from(value), self.values.len() as u32);
        self.numbers.insert(value.clone(), number);
        self.values.push(value);
        Some(number)
    }
}
