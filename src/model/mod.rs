//! Which ids, periods, problems and limits does every layer share?

mod address;
mod hash;
mod id;
mod limits;
mod ocr;
mod period;
mod phone;
mod problem;
mod progress;
mod wording;

pub use address::{Address, domain_of};
pub use hash::{ContentHash, ContentHasher, FieldHasher};
pub use id::{BatchId, DocumentId, FileId, IdSum, Version, random_bytes};
pub use limits::Limits;
pub use ocr::Ocr;
pub use period::{Period, PeriodLength};
pub use phone::PhoneNumber;
pub use problem::{Problem, ProblemKind};
#[cfg(test)]
pub use progress::Notices;
pub use progress::{Notice, Progress, Stage};
pub use wording::{counted, grouped};
