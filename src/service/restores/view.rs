//! Watching a restore.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::request::Order;
use crate::review::Key;
use crate::review::jobs::{Job, JobKind, JobState};
use crate::service::{Caller, Service, ServiceError};

/// Of the last try. Once that is done, `selected` is `restored + already_there + withheld + failed`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = RestoreTally)]
pub struct Tally {
    /// Messages with a hit.
    pub selected: u64,
    pub restored: u64,
    pub already_there: u64,
    pub withheld: u64,
    pub failed: u64,
    /// Those of the restored that did not go as they were stored, such as Outlook items.
    pub converted: u64,
    pub warnings: Vec<String>,
}

impl Tally {
    pub fn handled(&self) -> u64 {
        self.restored + self.already_there + self.withheld + self.failed
    }

    /// Each count with its title.
    pub fn figures(&self) -> [(&'static str, u64); 6] {
        [
            ("Selected", self.selected),
            ("Restored", self.restored),
            ("Already there", self.already_there),
            ("Withheld", self.withheld),
            ("Failed", self.failed),
            ("Sent converted", self.converted),
        ]
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Restore {
    /// Also that of its job, whose notices name each message that failed or was withheld.
    pub id: Key,
    pub owner: String,
    pub case: Option<Key>,
    pub state: JobState,
    /// Why it failed, or why it needs a decision.
    pub message: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub ended: Option<Timestamp>,
    pub request: Order,
    #[serde(flatten)]
    pub tally: Tally,
}

fn no_such_restore(id: Key) -> ServiceError {
    ServiceError::NotFound(format!("there is no restore {id}"))
}

impl Service {
    pub(super) fn restore_of(&self, job: Job) -> Result<Restore, ServiceError> {
        let request =
            Order::deserialize(&job.request).ok().filter(|_| job.kind == JobKind::Restore);
        let saved = job.tasks.first().and_then(|it| it.output.as_ref().or(it.checkpoint.as_ref()));
        // Until the password is forgotten, nobody can resume it.
        let state = match (job.state, self.logins.of(job.id).is_some()) {
            (JobState::Interrupted, true) => JobState::Queued,
            (JobState::Failed | JobState::NeedsDecision, true) => JobState::Running,
            (state, _) => state,
        };
        Ok(Restore {
            request: request.ok_or_else(|| no_such_restore(job.id))?,
            tally: saved.and_then(|it| Tally::deserialize(it).ok()).unwrap_or_default(),
            id: job.id,
            owner: job.owner,
            case: job.case_id,
            message: job.message,
            created: job.created,
            ended: job.ended,
            state,
        })
    }

    pub fn restore(&self, caller: &Caller, id: Key) -> Result<Restore, ServiceError> {
        match self.job(caller, id) {
            Err(ServiceError::NotFound(_)) => Err(no_such_restore(id)),
            job => self.restore_of(job?),
        }
    }

    /// Newest first. With no case, all that the caller may see.
    pub fn restores(
        &self,
        caller: &Caller,
        case: Option<&str>,
    ) -> Result<Vec<Restore>, ServiceError> {
        let jobs = self.jobs(caller, case, Some(JobKind::Restore))?;
        jobs.into_iter().map(|job| self.restore_of(job)).collect()
    }
}
