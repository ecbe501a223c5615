//! What happens inside a case? Tags, notes, saved searches, samples, kept reports and progress.

mod changes;
mod interval;
mod keeping;
mod names;
mod notes;
mod progress;
mod reports;
mod samples;
mod searches;
mod tagged;
mod taggings;
mod tags;
mod target;

pub use notes::{Coding, NoteInCase};
pub use progress::ReviewProgress;
pub use reports::{KeptReport, ReportNumber, term_on_line};
pub use samples::{Sample, SampleRequest};
pub use searches::SavedSearch;
pub(super) use tagged::TagCache;
pub use taggings::TagRequest;
pub use tags::TagCount;
pub use target::Target;
