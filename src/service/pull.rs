//! Archiving an IMAP account.

use serde::Serialize;

use super::{Service, ServiceError, Site};
use crate::archive::ArchiveError;
use crate::imap::ImapError;
use crate::index::IndexSummary;
use crate::ingest::{self, PullError, PullOptions, PullSummary};
use crate::model::Progress;

#[derive(Debug, Clone, Serialize)]
pub struct PullReport {
    #[serde(flatten)]
    pub pulled: PullSummary,
    /// Null if indexing was left for later.
    pub index: Option<IndexSummary>,
}

impl From<ImapError> for ServiceError {
    fn from(error: ImapError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<PullError> for ServiceError {
    fn from(error: PullError) -> Self {
        match error {
            PullError::Imap(error) => error.into(),
            PullError::Archive(error) => error.into(),
            PullError::Invalid(reason) => Self::Invalid(reason),
        }
    }
}

impl Site {
    /// An archive is created only for an account that can be read.
    pub fn open_for_pull(
        &self,
        options: &PullOptions,
        progress: &dyn Progress,
    ) -> Result<Service, ServiceError> {
        match Service::open(self) {
            Err(ServiceError::Archive(ArchiveError::Missing(_))) => {
                ingest::check_pull(options, progress)?;
                Service::open_or_create(self, None)
            }
            opened => opened,
        }
    }
}

impl Service {
    pub fn pull(
        &self,
        options: &PullOptions,
        then_index: bool,
        progress: &dyn Progress,
    ) -> Result<PullReport, ServiceError> {
        let pulled = ingest::pull(&self.archive, options, progress);
        // What came before a server gave out is searchable too.
        let index = then_index.then(|| self.index(progress)).transpose();
        Ok(PullReport { pulled: pulled?, index: index? })
    }
}
