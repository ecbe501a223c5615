//! `collect` over HTTP.

mod appending;
mod faults;
mod load;
