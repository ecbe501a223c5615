//! A write-ahead log in front of the archive. Appends are synced to it in groups, and a file of it
//! is deleted once a commit has all its mail. Ids make a second reading harmless.

mod backlog;
mod collector;
mod drain;
mod folder;
mod reader;
mod record;
#[cfg(test)]
mod tests;
mod writer;

pub use backlog::{Backlog, CollectorStatus};
pub use collector::{AppendError, Collector, CollectorSettings, Reservation, checked_bucket};
pub use drain::Written;
pub use record::Parcel;
