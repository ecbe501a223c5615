//! Making cases, and setting their scope and members.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::json;

use super::accounts::account_named;
use super::criteria::{zone_name, zone_named};
use super::membership::{case_in, scope_custodians, scope_parts};
use super::{Caller, Service, ServiceError, checked_name};
use crate::archive::{Generation, Renames};
use crate::query::{self, Query, Syntax};
use crate::review::{Account, Case, CaseScope, Key, Role, Sql, accounts, audit, cases, tags};
use crate::search::Boundary;
use crate::text::fold_value;

const LONGEST_DESCRIPTION: usize = 10_000;

/// What is `None` stays as it is. An empty text takes a limit away.
#[derive(Debug, Clone, Default)]
pub struct CaseChange {
    pub name: Option<String>,
    pub description: Option<String>,
    pub tz: Option<String>,
    pub custodians: Option<Vec<String>>,
    /// A day, month or year, spelt as in a query.
    pub from: Option<String>,
    pub to: Option<String>,
    pub undated: Option<bool>,
    pub query: Option<String>,
    pub syntax: Option<Syntax>,
    pub closed: Option<bool>,
}

impl Service {
    /// Its maker becomes a member.
    pub fn create_case(&self, caller: &Caller, change: &CaseChange) -> Result<Case, ServiceError> {
        caller.require(Role::Manager)?;
        caller.require_unbound()?;
        let blank = Case {
            id: Key::random(),
            name: String::new(),
            description: String::new(),
            tz: "UTC".to_owned(),
            scope: CaseScope { syntax: Syntax::Simple.to_string(), ..CaseScope::default() },
            renames_seen: Renames::default(),
            closed: false,
            created: Timestamp::now(),
        };
        let case = change.apply(blank, &self.archive.catalog()?.generation)?;
        self.review()?.write(|sql| {
            save(sql, caller, &case, "case.create")?;
            tags::create_usual(sql, case.id)?;
            if let Some(account) = caller.account() {
                cases::set_member(sql, case.id, account, true)?;
            }
            Ok(case)
        })
    }

    pub fn change_case(
        &self,
        caller: &Caller,
        name: &str,
        change: &CaseChange,
    ) -> Result<Case, ServiceError> {
        let catalog = self.archive.catalog()?;
        self.review()?.write(|sql| {
            let case = managed_case(sql, caller, name)?;
            let case = change.apply(case, &catalog.generation)?;
            save(sql, caller, &case, "case.change").map(|()| case)
        })
    }

    pub fn members(&self, caller: &Caller, case: &str) -> Result<Vec<Account>, ServiceError> {
        let database = self.review()?;
        database
            .read(|sql| Ok(accounts::in_case(sql, case_in(sql, caller, case, Role::Reviewer)?.id)?))
    }

    /// Gives the members as they are afterwards.
    pub fn set_member(
        &self,
        caller: &Caller,
        case: &str,
        account: &str,
        joins: bool,
    ) -> Result<Vec<Account>, ServiceError> {
        self.review()?.write(|sql| {
            let (case, account) = (managed_case(sql, caller, case)?, account_named(sql, account)?);
            if cases::set_member(sql, case.id, account.id, joins)? {
                caller.forget_cases();
                let action = if joins { "member.add" } else { "member.remove" };
                let detail = json!({ "account": account.name });
                audit::append(sql, caller.event(Some(&case), action, detail))?;
            }
            Ok(accounts::in_case(sql, case.id)?)
        })
    }
}

/// A token that could widen its case's scope, or its circle, would not be bound by it.
fn managed_case(sql: &Sql, caller: &Caller, name: &str) -> Result<Case, ServiceError> {
    let case = case_in(sql, caller, name, Role::Manager)?;
    caller.require_unbound().map(|()| case)
}

fn save(sql: &Sql, caller: &Caller, case: &Case, action: &'static str) -> Result<(), ServiceError> {
    if cases::find(sql, &case.name)?.is_some_and(|other| other.id != case.id) {
        return Err(ServiceError::Conflict(format!("the name {} is taken", case.name)));
    }
    cases::save(sql, case)?;
    caller.forget_cases();
    let Case { description, tz, scope, closed, .. } = case;
    let detail = json!({ "description": description, "tz": tz, "scope": scope, "closed": closed });
    Ok(audit::append(sql, caller.event(Some(case), action, detail))?)
}

impl CaseChange {
    fn apply(&self, case: Case, generation: &Generation) -> Result<Case, ServiceError> {
        // Only somebody who gives the query again can vouch for the names in it.
        if self.query.is_none() && self.syntax.is_none() {
            scope_parts(&case, generation)?;
        }
        let text = |given: &Option<String>, kept: &str| {
            given.as_deref().unwrap_or(kept).trim().replace("\r\n", "\n")
        };
        let description = text(&self.description, &case.description);
        if description.chars().count() > LONGEST_DESCRIPTION {
            let reason = format!("a description has at most {LONGEST_DESCRIPTION} characters");
            return Err(ServiceError::parameter("description", reason));
        }
        let tz = text(&self.tz, &case.tz);
        let zone =
            zone_named(&tz).map_err(|error| ServiceError::parameter("tz", error.to_string()))?;
        let custodians = self.custodians.clone();
        let scope = CaseScope {
            custodians: distinct(custodians.unwrap_or_else(|| scope_custodians(&case, generation))),
            from: day("from", &self.from, case.scope.from)?,
            to: day("to", &self.to, case.scope.to)?,
            undated: self.undated.unwrap_or(case.scope.undated),
            query: text(&self.query, &case.scope.query),
            syntax: self.syntax.map_or(case.scope.syntax, |syntax| syntax.to_string()),
        };
        if let Some((from, to)) = scope.from.zip(scope.to).filter(|(from, to)| from > to) {
            return Err(ServiceError::parameter(
                "to",
                format!("the last day, {to}, is before the first, {from}"),
            ));
        }
        let case = Case {
            name: checked_name("case", self.name.as_deref().unwrap_or(&case.name))?,
            description,
            tz: zone_name(&zone).unwrap_or(tz),
            scope,
            renames_seen: generation.renames.clone(),
            closed: self.closed.unwrap_or(case.closed),
            ..case
        };
        let query = Query::And(scope_parts(&case, generation)?.into());
        Boundary::new(query, generation.schema.parsed.clone())?;
        Ok(case)
    }
}

fn distinct(names: Vec<String>) -> Vec<String> {
    let trimmed = names.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    let mut names: Vec<String> = trimmed.map(str::to_owned).collect();
    names.sort_by_cached_key(|name| fold_value(name));
    names.dedup_by_key(|name| fold_value(name));
    names
}

/// `from` takes the first day of a month or a year, and `to` the last.
fn day(
    name: &'static str,
    given: &Option<String>,
    kept: Option<Date>,
) -> Result<Option<Date>, ServiceError> {
    let refusal = |reason| ServiceError::Parameter { name, reason };
    let text = match given.as_deref().map(str::trim) {
        None => return Ok(kept),
        Some("") => return Ok(None),
        Some(text) if text.contains(':') => {
            return Err(refusal("give a day, without a time".into()));
        }
        Some(text) => text,
    };
    let seconds = query::read_seconds(text, &TimeZone::UTC).map_err(refusal)?;
    let second = if name == "from" { seconds.start } else { seconds.end - 1 };
    let moment = Timestamp::from_second(second).map_err(|cause| refusal(cause.to_string()))?;
    Ok(Some(TimeZone::UTC.to_datetime(moment).date()))
}
