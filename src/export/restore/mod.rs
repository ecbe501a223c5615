//! Puts archived messages into an IMAP account, each once.
//!
//! `filing` says where a message belongs, `survey` knows what a mailbox has, and `restorer` adds
//! what it lacks.

mod filing;
mod list;
mod restorer;
mod survey;

pub use filing::Layout;
pub use list::FrozenList;
pub use restorer::Restorer;
