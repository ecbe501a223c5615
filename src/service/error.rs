use crate::archive::ArchiveError;
use crate::extract::ExtractError;
use crate::index::IndexError;
use crate::maintain::MaintainError;
use crate::model::{DocumentId, counted};
use crate::query::QueryError;
use crate::review::DatabaseError;
use crate::search::{SearchError, Stop};
use crate::storage::{Location, StorageError};

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// `text` is the query as it was typed.
    #[error("{error}")]
    Query { text: String, error: QueryError },
    /// The request is at fault in some other way.
    #[error("{0}")]
    Invalid(String),
    /// The same, in a sentence that starts with a name from Solr's protocol and is shown as it is.
    #[error("{0}")]
    Solr(String),
    #[error("the message may not be archived or searchable, so send it again: {0}")]
    NotFed(String),
    /// `name` is as REST has it.
    #[error("{reason}")]
    Parameter { name: &'static str, reason: String },
    #[error("there is no message or indexed attachment with the id {0}")]
    NoSuchDocument(DocumentId),
    #[error(
        "the attachment {id} has no bytes of its own ({reason}); download {parent}, which holds it"
    )]
    NotUnpacked { id: DocumentId, parent: DocumentId, reason: String },
    #[error("{0} does not exist")]
    NoSuchInput(Location),
    /// A limit, the time, or a caller that has gone.
    #[error(transparent)]
    Stopped(Stop),
    /// With what each searcher did instead.
    #[error("no searcher can answer, so nothing was searched ({0})")]
    NoSearcher(String),
    /// It made sense, and the state of the archive does not allow it.
    #[error("{0}")]
    Refused(String),
    /// A name and password that do not fit.
    #[error("{0}")]
    Unproven(String),
    #[error("there were too many wrong passwords; try again in {}", counted(*minutes, "minute"))]
    Throttled { minutes: u64 },
    /// The caller's role does not allow it.
    #[error("{0}")]
    Forbidden(String),
    /// It does not exist, or the caller may not know that it does.
    #[error("{0}")]
    NotFound(String),
    /// It clashes with what somebody has done before.
    #[error("{0}")]
    Conflict(String),
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Index(#[from] IndexError),
    #[error(transparent)]
    Extract(#[from] ExtractError),
}

impl ServiceError {
    pub fn parameter(name: &'static str, reason: impl Into<String>) -> Self {
        Self::Parameter { name, reason: reason.into() }
    }
}

impl From<SearchError> for ServiceError {
    fn from(error: SearchError) -> Self {
        match error {
            SearchError::Archive(error) => Self::Archive(error),
            SearchError::Stopped(Stop::Invalid(reason)) => Self::Invalid(reason),
            SearchError::Stopped(stop) => Self::Stopped(stop),
            SearchError::NoSearcher(reasons) => Self::NoSearcher(reasons),
        }
    }
}

impl From<StorageError> for ServiceError {
    fn from(error: StorageError) -> Self {
        Self::Archive(error.into())
    }
}

impl From<MaintainError> for ServiceError {
    fn from(error: MaintainError) -> Self {
        match error {
            MaintainError::Archive(error) => Self::Archive(error),
            MaintainError::Index(error) => Self::Index(error),
            MaintainError::Invalid(reason) => Self::Invalid(reason),
            MaintainError::Refused(reason) => Self::Refused(reason),
        }
    }
}
