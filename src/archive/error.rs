use std::io;
use std::path::PathBuf;

use crate::model::Version;
use crate::schema::SchemaError;
use crate::storage::{Location, StorageError};

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    Storage(#[from] StorageError),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("there is no archive at {0}; import or attach mail to create one, or give --archive")]
    Missing(Location),
    #[error(
        "{0} has shards but no catalog; restore its catalog folder from a backup, or run `repair`"
    )]
    CatalogLost(Location),
    #[error("{location} is damaged: {reason}; restore it from a backup, or see `repair --help`")]
    Damaged { location: Location, reason: String },
    #[error(
        "a newer mailquarry wrote {location}: it has format {found}, and this mailquarry reads format {known}; upgrade it"
    )]
    Newer { location: Location, found: u32, known: u32 },
    #[error("the catalog has no version {wanted}; the newest is {newest}")]
    NoSuchVersion { wanted: Version, newest: Version },
    #[error("the catalog refused a commit: {0}")]
    Refused(String),
    #[error("the work was stopped")]
    Halted,
    #[error("cannot {action} {location}: {cause}")]
    Stream { action: &'static str, location: Location, cause: io::Error },
    #[error("cannot use the local folder {}: {cause}; choose another with --cache", folder.display())]
    LocalSpace { folder: PathBuf, cause: io::Error },
}

impl ArchiveError {
    pub fn damaged(location: &Location, reason: impl ToString) -> Self {
        Self::Damaged { location: location.clone(), reason: reason.to_string() }
    }

    pub fn reading(location: &Location) -> impl Fn(io::Error) -> Self {
        |cause| Self::of_stream("read", location, cause)
    }

    pub fn writing(location: &Location) -> impl Fn(io::Error) -> Self {
        |cause| Self::of_stream("write", location, cause)
    }

    /// An error of the storage names its file already.
    fn of_stream(action: &'static str, location: &Location, cause: io::Error) -> Self {
        match cause.downcast() {
            Ok(error) => Self::Storage(error),
            Err(cause) => Self::Stream { action, location: location.clone(), cause },
        }
    }

    /// Refuses a file that a later release wrote.
    pub fn check_format(location: &Location, found: u32, known: u32) -> Result<(), Self> {
        if found > known {
            return Err(Self::Newer { location: location.clone(), found, known });
        }
        Ok(())
    }
}
