use crate::archive::ArchiveError;
use crate::index::IndexError;
use crate::search::SearchError;
use crate::storage::StorageError;

#[derive(Debug, thiserror::Error)]
pub enum MaintainError {
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Index(#[from] IndexError),
    /// What was asked makes no sense for this archive.
    #[error("{0}")]
    Invalid(String),
    /// It made sense, and could not be done.
    #[error("{0}")]
    Refused(String),
}

impl From<StorageError> for MaintainError {
    fn from(error: StorageError) -> Self {
        Self::Archive(error.into())
    }
}

impl From<SearchError> for MaintainError {
    fn from(error: SearchError) -> Self {
        match error {
            SearchError::Archive(error) => Self::Archive(error),
            other => Self::Refused(other.to_string()),
        }
    }
}
