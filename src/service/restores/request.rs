//! What is asked for, who may ask, and who keeps the password meanwhile.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Destination, Destinations, OnPrivileged, Restore};
use crate::export::Layout;
use crate::imap::{Account, Endpoint, Login, Proof};
use crate::review::jobs::{Job, JobKind, JobState, NewJob, NewTask};
use crate::review::{Key, Role, audit};
use crate::service::criteria::{SEARCH_DEFAULTS, Session};
use crate::service::jobs::SettledCriteria;
use crate::service::{Caller, Criteria, Service, ServiceError};

const MOST_AT_ONCE: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RestoreRequest {
    pub query: String,
    #[schema(value_type = String)]
    pub server: Endpoint,
    pub user: String,
    #[serde(flatten)]
    pub layout: Layout,
    /// The tags whose documents keep their whole message back.
    pub withhold: Vec<String>,
    pub on_privileged: Option<OnPrivileged>,
}

/// A request with its settled criteria, as the job keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = RestoreOrder)]
pub struct Order {
    #[serde(flatten)]
    pub asked: RestoreRequest,
    #[serde(flatten)]
    #[schema(inline)]
    pub criteria: SettledCriteria,
    /// The ids of the tags in `withhold`, which a renaming does not change.
    pub tags: Vec<Key>,
}

impl RestoreRequest {
    pub fn account(&self) -> Account {
        Account { server: self.server.clone(), user: self.user.clone() }
    }
}

/// The secrets of the restores that this process works on.
#[derive(Default)]
pub struct Logins {
    held: Mutex<HashMap<Key, Login>>,
    /// `None` unless a server has been told of some.
    destinations: Option<Destinations>,
}

impl Logins {
    fn lock(&self) -> MutexGuard<'_, HashMap<Key, Login>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn of(&self, job: Key) -> Option<Login> {
        self.lock().get(&job).cloned()
    }

    fn for_a_visitor(&self, account: Account, proof: Proof) -> Result<Login, ServiceError> {
        let off = "this server restores to no mail server; its operator can name one with \
            `serve --restore-to`";
        let destinations = self.destinations.as_ref().ok_or(ServiceError::Forbidden(off.into()))?;
        let login = destinations.login(account, proof)?;
        if self.lock().len() >= MOST_AT_ONCE {
            let reason = format!("{MOST_AT_ONCE} restores are running; wait for one to end");
            return Err(ServiceError::Conflict(reason));
        }
        Ok(login)
    }
}

impl Service {
    pub fn allow_restores(&mut self, destinations: Destinations) {
        self.logins.destinations = Some(destinations);
    }

    pub fn restore_destinations(&self, caller: &Caller) -> Result<Vec<Destination>, ServiceError> {
        caller.require(Role::Manager)?;
        Ok(self.logins.destinations.iter().flat_map(|it| it.allowed.clone()).collect())
    }

    /// Whether the caller may ask at all, which is settled before any parameter is looked at.
    pub fn check_may_restore(&self, criteria: &Criteria) -> Result<(), ServiceError> {
        self.case_of(criteria)?;
        criteria.caller.require(Role::Manager)
    }

    /// For a server, which must then call [`Self::run_restore`].
    pub fn create_restore(
        &self,
        criteria: &Criteria,
        request: RestoreRequest,
        proof: Proof,
    ) -> Result<Restore, ServiceError> {
        let (session, order) = self.take_restore_order(criteria, request)?;
        let login = self.logins.for_a_visitor(order.asked.account(), proof)?;
        self.submit_restore(&session, &order, login)
    }

    /// For a command, which may name any server. It replaces earlier tries that did not finish.
    pub fn create_own_restore(
        &self,
        criteria: &Criteria,
        request: RestoreRequest,
        login: Login,
    ) -> Result<Restore, ServiceError> {
        criteria.caller.require_whole_archive()?;
        let (session, order) = self.take_restore_order(criteria, request)?;
        self.take_back_tasks(None)?;
        for earlier in self.restores(&criteria.caller, None)? {
            let (was, is) = (&earlier.request.asked, &order.asked);
            if !matches!(earlier.state, JobState::Done | JobState::Running)
                && earlier.owner == criteria.caller.name()
                && (&was.query, was.account()) == (&is.query, is.account())
            {
                self.delete_job(&criteria.caller, earlier.id)?;
            }
        }
        self.submit_restore(&session, &order, login)
    }

    fn take_restore_order(
        &self,
        criteria: &Criteria,
        asked: RestoreRequest,
    ) -> Result<(Session<'_>, Order), ServiceError> {
        self.check_may_restore(criteria)?;
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        if asked.query.trim().is_empty() {
            let reason = "give a search; `*` is all mail".to_owned();
            return Err(ServiceError::Parameter { name: "q", reason });
        }
        session.parse(&asked.query)?;
        let tags = asked.withhold.iter().map(|name| Ok(session.find_tag(name)?.id));
        let order = Order {
            tags: tags.collect::<Result<_, ServiceError>>()?,
            criteria: SettledCriteria::new(criteria, &session),
            asked,
        };
        Ok((session, order))
    }

    fn submit_restore(
        &self,
        session: &Session,
        order: &Order,
        login: Login,
    ) -> Result<Restore, ServiceError> {
        let (caller, case) = (&session.caller, session.case.as_ref());
        let job = NewJob {
            kind: JobKind::Restore,
            title: format!("Restore to {}", order.asked.user),
            case: case.map(|case| case.id),
            request: json!(order),
            attended: true,
            tasks: vec![NewTask { step: 0, name: "Restore".into(), input: Value::Null }],
        };
        let job = self.submit_job(caller, job, |sql, id| {
            let detail = json!({ "job": id, "request": order });
            Ok(audit::append(sql, caller.event(case, "restore.create", detail)).map(drop)?)
        })?;
        self.logins.lock().insert(job.id, login);
        self.restore_of(job)
    }

    /// Takes the password again, after a failure, a cancellation, a restart or a stop for
    /// privilege. The server must then call [`Self::run_restore`].
    pub fn resume_restore(
        &self,
        caller: &Caller,
        id: Key,
        proof: Proof,
        on_privileged: Option<OnPrivileged>,
    ) -> Result<Restore, ServiceError> {
        self.restore(caller, id)?;
        self.take_back_tasks(Some(id))?;
        let restore = self.restore(caller, id)?;
        let login = self.logins.for_a_visitor(restore.request.asked.account(), proof)?;
        let conflict = |reason: &str| Err(ServiceError::Conflict(reason.to_owned()));
        match restore.state {
            _ if self.logins.of(id).is_some() => return conflict("it is still running"),
            JobState::NeedsDecision => drop(self.decide_job(caller, id, json!(on_privileged))?),
            _ if on_privileged.is_some() => return conflict("it needs no decision"),
            JobState::Failed | JobState::Cancelled => drop(self.retry_job(caller, id)?),
            JobState::Interrupted => {}
            JobState::Queued | JobState::Running => return conflict("it is still running"),
            JobState::Done | JobState::Deleting => return conflict("it has ended"),
        }
        let case = restore.case.map(|it| self.case_for(caller, &it.to_string(), Role::Manager));
        self.record(caller, case.transpose()?.as_ref(), "restore.resume", json!({ "job": id }))?;
        self.logins.lock().insert(id, login);
        self.restore(caller, id)
    }

    /// Works on it until it has ended or needs a decision, and then forgets the password.
    pub fn run_restore(&self, id: Key, watch: &dyn Fn(&Job)) -> Result<Restore, ServiceError> {
        let ended = self.run_job(id, 1, watch);
        self.logins.lock().remove(&id);
        self.restore_of(ended?)
    }
}
