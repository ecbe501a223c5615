//! How are tasks spread over several processes? A front server has a `Fleet`, and each searcher
//! is a `Station`.

mod errand;
mod member;
mod rendezvous;
mod station;
mod wire;

pub use errand::Fleet;
pub use rendezvous::SearcherUrl;
pub use station::{Refusal, Station};
