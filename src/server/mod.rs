//! How do people ask over a network? `api` is REST and `pages` is the browser; both are thin
//! layers over `service`, behind the one `guard`.

mod access;
mod api;
mod app;
mod collect;
mod daemon;
mod download;
mod error;
mod guard;
mod input;
mod listen;
mod metrics;
mod pages;
mod peer;
mod ranges;
mod searcher;
mod smtp;
mod solr;
mod tls;
mod turns;
mod upload;
mod visit;
mod warnings;

pub use access::{Access, SHORTEST_TOKEN, is_fit_token};
pub use collect::collector_routes;
pub use daemon::{Daemon, Stopping, origin, serve_http};
pub use listen::{Server, Settings};
pub use searcher::{SearcherSettings, serve_searcher};
pub use smtp::{SmtpSettings, serve_smtp};
pub use tls::Tls;
