//! What did reviewers decide? Accounts, cases, tags, jobs and the audit trail, in a database.
//! Nothing here knows who may do what; `service` does.

pub mod accounts;
pub mod audit;
mod authorship;
pub mod cases;
mod database;
pub mod exports;
pub mod jobs;
pub mod kept;
mod key;
pub mod logins;
mod migrations;
pub mod notes;
pub mod productions;
pub mod restored;
pub mod taggings;
pub mod tags;
pub mod throttle;
pub mod tokens;

pub use accounts::{Account, Role};
pub use authorship::Authorship;
pub use cases::{Case, CaseScope};
pub use database::{Database, DatabaseError, DatabaseUrl, Json, Moved, Row, Sql};
pub use key::Key;
