//! Searching as Solr's clients expect it. The matching messages are kept as a set, which is then
//! narrowed, counted by any field, sorted by several, and read.

mod matches;
mod numbers;
mod passages;
mod rows;
mod sorting;
mod values;

pub(super) use matches::CountMatches;
pub(super) use numbers::CountIntervals;
pub(super) use rows::ReadRows;
pub(super) use sorting::PickFirst;
pub(super) use values::{CountColumn, CountValues};

pub use matches::Matches;
pub use numbers::Interval;
pub use passages::PassageRequest;
pub use rows::{Row, RowRequest, is_readable};
pub use sorting::{Order, Position, SortBy, is_sortable};
pub use values::{ValueChoice, ValueCounts, is_countable};

/// One value of a field. A time is a number of Unix seconds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Datum {
    Number(crate::schema::Decimal),
    Text(String),
}
