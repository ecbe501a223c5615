//! Which cases may a caller see, and which mail may a case see? Every session asks here.

use std::sync::{Arc, PoisonError};

use jiff::civil::Date;

use super::caller::KnownCases;
use super::criteria::zone_named;
use super::{Caller, Criteria, Service, ServiceError};
use crate::archive::Generation;
use crate::query::{self, Flag, ParseOptions, Query, Syntax, Term};
use crate::review::{Case, DatabaseError, Key, Role, Sql, cases};
use crate::search::Boundary;
use crate::text::fold_value;

impl Service {
    pub fn cases(&self, caller: &Caller) -> Result<Vec<Case>, ServiceError> {
        if let Some(known) = caller.known_cases().filter(|known| known.are_all) {
            return Ok(known.cases.clone());
        }
        let mut listed = self.review()?.read(|sql| match caller.account() {
            Some(account) if !caller.has(Role::Administrator) => cases::of_member(sql, account),
            _ => cases::all(sql),
        })?;
        listed.retain(|case| is_open_to(case, caller));
        if let Some(mut known) = caller.known_cases() {
            *known = KnownCases { cases: listed.clone(), are_all: true };
        }
        Ok(listed)
    }

    /// By its name or id. A case of others is refused in the same words as one that does not exist.
    pub fn case_for(&self, caller: &Caller, name: &str, role: Role) -> Result<Case, ServiceError> {
        if let Some(case) = caller.known_cases().and_then(|known| among(&known.cases, name)) {
            return caller.require(role).map(|()| case);
        }
        let case = self.review()?.read(|sql| case_in(sql, caller, name, role))?;
        if let Some(mut known) = caller.known_cases().filter(|known| !known.are_all) {
            known.cases.push(case.clone());
        }
        Ok(case)
    }

    /// The case in which a request works. `None` is the whole archive.
    pub fn case_of(&self, criteria: &Criteria) -> Result<Option<Case>, ServiceError> {
        let caller = &criteria.caller;
        if let Some(name) = criteria.case.as_deref().filter(|name| !name.trim().is_empty()) {
            return self.case_for(caller, name, Role::Reviewer).map(Some);
        }
        if caller.has_whole_archive() {
            return Ok(None);
        }
        let mut own = self.cases(caller)?;
        match own.len() {
            0 => Err(ServiceError::Forbidden(
                "you are not a member of any open case; a case manager can add you".into(),
            )),
            1 => Ok(own.pop()),
            _ => Err(ServiceError::Parameter {
                name: "case",
                reason: "you are a member of several cases; name one".into(),
            }),
        }
    }

    pub(super) fn boundary(
        &self,
        case: &Case,
        generation: &Generation,
    ) -> Result<Arc<Boundary>, ServiceError> {
        let unreadable = |error: ServiceError| {
            ServiceError::Refused(format!(
                "the scope of the case can no longer be read, so a case manager must mend it: {error}"
            ))
        };
        let query = Query::And(scope_parts(case, generation).map_err(unreadable)?.into());
        let schema = &generation.schema.parsed;
        let mut kept = self.boundaries.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(boundary) = kept.get(&case.id).filter(|it| it.is_for(&query, schema)) {
            return Ok(boundary.clone());
        }
        let boundary = Boundary::new(query, schema.clone()).map_err(|it| unreadable(it.into()))?;
        Ok(kept.entry(case.id).insert_entry(Arc::new(boundary)).get().clone())
    }
}

/// The same as [`Service::case_for`], within a transaction.
pub(super) fn case_in(
    sql: &Sql,
    caller: &Caller,
    name: &str,
    role: Role,
) -> Result<Case, ServiceError> {
    let is_member = |case: &Case| -> Result<bool, DatabaseError> {
        match caller.account().filter(|_| !caller.has(Role::Administrator)) {
            Some(account) => cases::has_member(sql, case.id, account),
            None => Ok(true),
        }
    };
    match cases::find(sql, name)? {
        Some(case) if is_open_to(&case, caller) && is_member(&case)? => {
            caller.require(role).map(|()| case)
        }
        _ => Err(ServiceError::NotFound("there is no such case, or you are not a member".into())),
    }
}

fn among(cases: &[Case], name: &str) -> Option<Case> {
    let name = fold_value(name);
    let by_id = name.parse().ok().and_then(|id: Key| cases.iter().find(|case| case.id == id));
    by_id.or_else(|| cases.iter().find(|case| fold_value(&case.name) == name)).cloned()
}

fn is_open_to(case: &Case, caller: &Caller) -> bool {
    caller.only_case.is_none_or(|only| only == case.id)
        && (!case.closed || caller.has(Role::Manager))
}

/// The scope's custodians, and the names that they have been given since. An old name stays, as
/// more of the same person's mail may be imported under it.
pub(super) fn scope_custodians(case: &Case, generation: &Generation) -> Vec<String> {
    let named = &case.scope.custodians;
    [named.clone(), case.renames_seen.names_gained(&generation.renames, named)].concat()
}

/// What the custodians, the dates and the query of a case each allow.
pub(super) fn scope_parts(
    case: &Case,
    generation: &Generation,
) -> Result<[Query; 3], ServiceError> {
    let (scope, zone) = (&case.scope, &zone_named(&case.tz)?);
    let custodians = match scope.custodians.is_empty() {
        true => Query::All,
        false => Query::of_custodians(&scope_custodians(case, generation)),
    };
    let seconds = |day: Option<Date>| {
        let seconds = day.map(|day| query::read_seconds(&day.to_string(), zone)).transpose();
        seconds.map_err(ServiceError::Invalid)
    };
    let dates = match (seconds(scope.from)?.map(|it| it.start), seconds(scope.to)?.map(|it| it.end))
    {
        (None, None) => Query::All,
        (from, before) if scope.undated => {
            Query::Or(vec![Query::Sent { from, before }, Query::Flag(Flag::Undated)])
        }
        (from, before) => Query::Sent { from, before },
    };
    if scope.query.is_empty() {
        return Ok([custodians, dates, Query::All]);
    }
    let syntax =
        scope.syntax.parse::<Syntax>().map_err(|it| ServiceError::Invalid(it.to_string()))?;
    let parsed =
        query::parse(&scope.query, &ParseOptions { syntax, zone, schema: &generation.schema })
            .map_err(|error| ServiceError::Query { text: scope.query.clone(), error })?;
    if names_a_renamed_custodian(&parsed.query, case, generation) {
        let reason = "a custodian whom the scope's query names has been renamed or merged; \
            check the names in the query, and save it again";
        return Err(ServiceError::Refused(reason.into()));
    }
    Ok([custodians, dates, parsed.query])
}

/// Such a query would lose that custodian's mail, or after `NOT` let it in.
fn names_a_renamed_custodian(query: &Query, case: &Case, generation: &Generation) -> bool {
    let (changes, terms) = (case.renames_seen.changes_to(&generation.renames), query.custodians());
    changes.into_iter().any(|(old, new)| {
        let (old, new) = (fold_value(old), fold_value(new));
        let is_touched = |term: &&Term| match term {
            Term::Exact(name) => *name == old || *name == new,
            _ => true,
        };
        old != new && terms.iter().any(is_touched)
    })
}
