//! What does an IMAP server hold, and how is mail put there?
//!
//! `wire` reads responses, `connection` signs in and runs one command at a time, `folders` and
//! `messages` are the commands, and `client` runs them again after a drop or a throttle.

mod account;
mod client;
mod connection;
mod error;
mod folders;
pub mod gmail;
mod messages;
mod names;
mod wire;

pub use account::{Account, Endpoint, Login, Proof, split_url};
pub use client::Client;
pub use connection::Connection;
pub use error::ImapError;
pub use folders::{Folder, Mailbox, Namespace};
pub use messages::{Appended, Fetched, Listing};
pub use names::{encode_name, keyword};
