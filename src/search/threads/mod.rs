//! Which messages belong together, and which of them must be read?
//!
//! Everything here is worked out from the visible mail alone, so hidden mail leaves no trace.

mod cache;
mod gather;
mod graph;
mod headers;
mod inclusive;
mod inference;
mod listing;
mod neighbourhood;
mod quotation;

pub(super) use cache::ThreadCache;
pub(super) use gather::Gather;
pub use graph::{Link, Threads};
pub(super) use inclusive::Judge;
pub use listing::{ThreadMessage, ThreadView};
