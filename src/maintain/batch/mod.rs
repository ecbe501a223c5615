//! Indexing in three steps that a batch system can spread over machines: plan, task and commit.
//!
//! Nothing is leased. A task only writes files, and a commit takes a result only while its mail is
//! pending. So a task may run twice or never, and the next plan has whatever is missing.

mod commit;
mod cut;
mod lines;
mod plan;
mod task;

pub use commit::{Committed, commit, unfinished};
pub use lines::{Task, TaskResult, read_line};
pub use plan::{Scope, plan};
pub use task::run_task;
