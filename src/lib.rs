//! mailquarry: exact full-text search over archived mail.
//!
//! The product's interfaces are its command line and its REST API; this library only runs them.
//! `docs/architecture.md` says what each module is for and which may import which.

mod archive;
mod cli;
mod export;
mod extract;
mod imap;
mod index;
mod ingest;
mod mail;
mod maintain;
mod model;
mod net;
mod query;
mod review;
mod schema;
mod search;
mod sequence_file;
mod server;
mod service;
mod sql;
mod storage;
mod text;

#[cfg(test)]
#[cfg_attr(
    feature = "libhdfs",
    expect(dead_code, reason = "only the built-in client stops clusters")
)]
#[path = "../tests/integration/hadoop.rs"]
mod hadoop;
#[cfg(test)]
#[path = "../tests/integration/outlook_files/mod.rs"]
mod outlook_files;
#[cfg(test)]
#[path = "../tests/integration/postgres_server.rs"]
pub mod postgres_server;
#[cfg(test)]
#[path = "../tests/integration/seaweed.rs"]
pub mod seaweed;
#[cfg(test)]
mod testing;

pub use cli::run;
