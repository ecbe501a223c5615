use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::archive::ArchiveError;
use crate::index::Segment;

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// With what each searcher did instead.
    #[error("no searcher can answer, so nothing was searched ({0})")]
    NoSearcher(String),
}

/// Why a query ended without an answer, though the archive is sound.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Stop {
    #[error("{0}")]
    Invalid(String),
    #[error(
        "a nested proximity expression has more than {0} spans in one document \
         (limits.query_spans); use a shorter distance or narrower wildcards inside it"
    )]
    TooManySpans(u32),
    #[error(
        "the query was stopped after {0:?} (limits.query_seconds); narrow it, or allow more time"
    )]
    OutOfTime(Duration),
    /// It would take more memory than it may.
    #[error("{0}")]
    TooLarge(String),
    #[error("the query was cancelled")]
    Cancelled,
}

/// What can go wrong inside one segment.
#[derive(Debug)]
pub enum Fault {
    Unreadable(io::Error),
    Stopped(Stop),
    /// Met while reading other segments on its behalf.
    Elsewhere(Box<SearchError>),
}

impl Fault {
    pub fn within(self, segment: &Segment) -> SearchError {
        match self {
            Self::Unreadable(error) => segment.damaged(error).into(),
            Self::Stopped(stop) => stop.into(),
            Self::Elsewhere(error) => *error,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}
