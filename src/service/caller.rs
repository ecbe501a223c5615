//! Who asks.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Service, ServiceError};
use crate::review::audit::Event;
use crate::review::{Account, Case, Key, Role, accounts};

#[derive(Debug, Clone)]
pub struct Caller {
    name: String,
    role: Role,
    account: Option<Key>,
    /// Set by an API token that is bound to a case.
    pub(super) only_case: Option<Key>,
    pub(super) address: Option<IpAddr>,
    known: Option<Arc<Mutex<KnownCases>>>,
}

/// The cases that one request has found to be open to its caller.
#[derive(Debug, Default)]
pub(super) struct KnownCases {
    pub cases: Vec<Case>,
    pub are_all: bool,
}

impl Caller {
    /// Whoever runs a command. They can read the archive's files, so nothing is kept from them.
    pub fn operator() -> Self {
        match std::env::var("USER").ok().filter(|it| !it.is_empty()) {
            Some(user) => Self::without_account(&format!("command line, {}", user.escape_debug())),
            None => Self::without_account("command line"),
        }
    }

    /// With all rights. No account's name starts with a parenthesis.
    pub fn without_account(how: &str) -> Self {
        let name = format!("({how})");
        Self {
            name,
            role: Role::Administrator,
            account: None,
            only_case: None,
            address: None,
            known: None,
        }
    }

    pub(super) fn of(account: Account) -> Self {
        let Account { id, name, role, .. } = account;
        Self { name, role, account: Some(id), only_case: None, address: None, known: None }
    }

    pub fn at(self, address: Option<IpAddr>) -> Self {
        Self { address, ..self }
    }

    /// This caller and its clones read a case once, so all parts of an answer agree on it. A
    /// write still checks the case afresh.
    pub fn for_one_request(self) -> Self {
        Self { known: Some(Arc::default()), ..self }
    }

    pub(super) fn known_cases(&self) -> Option<MutexGuard<'_, KnownCases>> {
        self.known.as_ref().map(|known| known.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// For when the request itself changes a case or its members.
    pub(super) fn forget_cases(&self) {
        if let Some(mut known) = self.known_cases() {
            *known = KnownCases::default();
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn account(&self) -> Option<Key> {
        self.account
    }

    pub fn has(&self, role: Role) -> bool {
        self.role >= role
    }

    pub fn has_whole_archive(&self) -> bool {
        self.has(Role::Administrator) && self.only_case.is_none()
    }

    pub fn require(&self, role: Role) -> Result<(), ServiceError> {
        let who = match role {
            _ if self.has(role) => return Ok(()),
            Role::Administrator => "an administrator",
            _ => "a case manager or an administrator",
        };
        Err(ServiceError::Forbidden(format!("only {who} may do this")))
    }

    pub fn require_whole_archive(&self) -> Result<(), ServiceError> {
        self.require(Role::Administrator).and_then(|()| self.require_unbound())
    }

    /// For what reaches beyond any one case.
    pub fn require_unbound(&self) -> Result<(), ServiceError> {
        match self.only_case {
            None => Ok(()),
            Some(_) => Err(ServiceError::Forbidden("this token is bound to one case".into())),
        }
    }

    pub fn event(
        &self,
        case: Option<&Case>,
        action: &'static str,
        detail: serde_json::Value,
    ) -> Event {
        let case = case.map(|case| (case.id, case.name.clone()));
        Event { account: self.name.clone(), address: self.address, case, action, detail }
    }
}

impl Service {
    /// The present rights of whoever started a job.
    pub fn caller_of(&self, account: Option<Key>) -> Result<Caller, ServiceError> {
        let Some(id) = account else { return Ok(Caller::without_account("job")) };
        let account = self.review()?.read(|sql| accounts::get(sql, id))?;
        let caller = account.filter(|it| !it.disabled).map(Caller::of);
        caller.ok_or_else(|| ServiceError::Forbidden("its account has been disabled".into()))
    }
}
