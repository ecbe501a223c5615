//! The search of an export or a restore, which its job repeats long after the request has ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::Version;
use crate::query::Syntax;
use crate::review::Role;
use crate::review::jobs::Job;
use crate::search::Scope;
use crate::service::criteria::{SEARCH_DEFAULTS, Session};
use crate::service::{Criteria, Service, ServiceError};

/// The limit on queries is for the user's own, and not for finding threads or tagged documents.
const AMPLE_TIME: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SettledCriteria {
    pub syntax: Syntax,
    pub scope: Scope,
    pub dedupe: bool,
    pub tz: String,
    pub as_of: Option<u64>,
    pub since: Option<u64>,
    pub timeout_seconds: Option<f64>,
}

impl SettledCriteria {
    pub(in crate::service) fn new(criteria: &Criteria, session: &Session) -> Self {
        Self {
            syntax: session.stamp.syntax,
            scope: session.stamp.scope,
            dedupe: criteria.dedupe,
            tz: session.stamp.tz.clone(),
            as_of: criteria.as_of,
            since: criteria.since,
            timeout_seconds: criteria.time_limit.map(|limit| limit.as_secs_f64()),
        }
    }
}

impl Service {
    /// For the query of the job's owner, with the rights that they have now.
    pub(in crate::service) fn selecting_session(
        &self,
        job: &Job,
        settled: &SettledCriteria,
        version: Version,
    ) -> Result<Session<'_>, ServiceError> {
        self.session(&self.owners_criteria(job, settled)?, SEARCH_DEFAULTS, Some(version))
    }

    /// For the work on what was selected, also with the rights that the owner has now.
    pub(in crate::service) fn working_session(
        &self,
        job: &Job,
        settled: &SettledCriteria,
        version: Version,
    ) -> Result<Session<'_>, ServiceError> {
        let criteria =
            Criteria { time_limit: Some(AMPLE_TIME), ..self.owners_criteria(job, settled)? };
        let mut session = self.session(&criteria, SEARCH_DEFAULTS, Some(version))?;
        // The list stands, whatever the case's dates have become, and so does every tag.
        session.view.case = None;
        Ok(session)
    }

    fn owners_criteria(
        &self,
        job: &Job,
        settled: &SettledCriteria,
    ) -> Result<Criteria, ServiceError> {
        let caller = self.caller_of(job.account)?;
        match job.case_id {
            Some(_) => caller.require(Role::Manager)?,
            None => caller.require_whole_archive()?,
        }
        Ok(Criteria {
            case: job.case_id.map(|case| case.to_string()),
            syntax: Some(settled.syntax),
            scope: Some(settled.scope),
            dedupe: settled.dedupe,
            tz: Some(settled.tz.clone()),
            as_of: settled.as_of,
            since: settled.since,
            time_limit: settled.timeout_seconds.map(Duration::from_secs_f64),
            ..Criteria::new(caller)
        })
    }
}
