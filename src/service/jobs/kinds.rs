//! What each kind of job does.

use super::{TaskEnd, TaskError, Work};
use crate::review::jobs::{Job, JobKind};
use crate::service::{Service, ServiceError};

impl Service {
    pub(super) fn run_task(&self, work: &Work) -> Result<TaskEnd, TaskError> {
        match work.job.kind {
            JobKind::Upload => self.run_upload_task(work),
            JobKind::Export => self.run_export_task(work),
            JobKind::Restore => self.run_restore_task(work),
            JobKind::Command => {
                Err(ServiceError::Refused("only its command can go on with it".into()).into())
            }
        }
    }

    /// Deletes what the job keeps outside the queue. It may be called again after a crash.
    pub(super) fn discard(&self, job: &Job) -> Result<(), ServiceError> {
        match job.kind {
            JobKind::Upload => self.discard_upload(job),
            JobKind::Export => self.discard_export(job),
            JobKind::Restore => self.discard_restore(job),
            JobKind::Command => Ok(()),
        }
    }
}
