//! Long work that outlives a request, and a process: who may steer it, and how it is run.

mod control;
mod kinds;
mod presence;
mod reporting;
mod searching;
mod work;
mod worker;

pub use control::NoticePage;
pub(super) use reporting::Reporter;
pub use searching::SettledCriteria;
pub use work::{TaskEnd, TaskError, Work};
pub use worker::Workers;
