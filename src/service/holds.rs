//! Placing, listing and releasing legal holds. They span all cases, so they are an administrator's.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::criteria::{SEARCH_DEFAULTS, Session, zone_name, zone_named};
use super::{Caller, Criteria, Service, ServiceError, checked_name};
use crate::archive::{Change, Hold, HoldQuery};
use crate::maintain::{Coverage, absent_custodians, custodian_names, premises, widening};
use crate::model::{FileId, counted};
use crate::query::{self, ParseOptions, Query, Syntax};
use crate::search::Boundary;
use crate::text::fold_value;

const MOST_CUSTODIANS: usize = 10_000;
const LONGEST_CUSTODIAN: usize = 1000;
/// Whoever places a hold this soon after a purge may have meant to stop it.
const RECENT: SignedDuration = SignedDuration::from_hours(1);

/// What is empty sets no limit.
#[derive(Debug, Clone, Default)]
pub struct NewHold {
    pub name: String,
    pub custodians: Vec<String>,
    /// Spelt as in a query, and included.
    pub from: String,
    pub to: String,
    pub tz: String,
    pub query: String,
    pub syntax: Option<Syntax>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HoldStatus {
    pub id: String,
    pub name: String,
    pub by: String,
    #[schema(value_type = String, format = DateTime)]
    pub placed: Timestamp,
    /// Empty is everyone.
    pub custodians: Vec<String>,
    /// Names that it covers too, because custodians were renamed or merged.
    pub other_names: Vec<String>,
    /// The first day or moment that it covers.
    pub from: Option<String>,
    /// The last.
    pub to: Option<String>,
    pub tz: String,
    pub query: Option<String>,
    pub syntax: Option<String>,
    /// The indexed messages that it covers now. Null if they could not be counted.
    pub messages: Option<u64>,
    /// Those of them that it covers only because a part is unsearchable.
    pub unsearchable: Option<u64>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Holds {
    /// Oldest first.
    pub holds: Vec<HoldStatus>,
    /// When a repair left it unsure that the holds are all there. Nothing is purged until they are confirmed.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub unconfirmed_since: Option<Timestamp>,
    /// Messages that are not indexed yet. No count has them, and no purge removes them.
    pub pending: u64,
}

impl Service {
    pub fn holds(&self, criteria: &Criteria) -> Result<Holds, ServiceError> {
        let mut census = self.census(criteria)?;
        let catalog = census.session.view.catalog.clone();
        Ok(Holds {
            holds: catalog.holds.iter().map(|hold| census.status(hold)).collect(),
            unconfirmed_since: catalog.holds_in_doubt,
            pending: catalog.generation.pending_messages(),
        })
    }

    /// It is in force before anything is counted, so that it loses no time to a running purge.
    pub fn place_hold(&self, caller: &Caller, new: &NewHold) -> Result<HoldStatus, ServiceError> {
        caller.require_whole_archive()?;
        let (hold, mut warnings) = self.settle_hold(caller, new)?;
        self.reach_trail()?;
        if self.archive.commit(Change::Hold(Box::new(hold.clone())))?.is_err() {
            return Err(ServiceError::Conflict(format!(
                "there is a hold \"{}\" already",
                hold.name
            )));
        }
        self.record(caller, None, "hold.place", json!(hold))?;
        let mut census = self.census(&Criteria::new(caller.clone()))?;
        let catalog = census.session.view.catalog.clone();
        let recent =
            catalog.purges.last().filter(|it| hold.placed.duration_since(it.time) < RECENT);
        warnings.extend(recent.map(|purge| {
            format!(
                "A purge removed {} at {:.0}, before this hold was in force.",
                counted(purge.record.messages, "message"),
                purge.time
            )
        }));
        let mut status =
            census.status(catalog.holds.iter().find(|it| it.id == hold.id).unwrap_or(&hold));
        status.warnings.append(&mut warnings);
        Ok(status)
    }

    /// Takes its name or id, and returns its name.
    pub fn release_hold(&self, caller: &Caller, wanted: &str) -> Result<String, ServiceError> {
        caller.require_whole_archive()?;
        let (catalog, folded) = (self.archive.catalog()?, fold_value(wanted));
        let hold = (catalog.holds.iter())
            .find(|it| it.id.to_string() == folded || fold_value(&it.name) == folded)
            .ok_or_else(|| ServiceError::NotFound(format!("there is no hold \"{wanted}\"")))?;
        self.reach_trail()?;
        let change = Change::Release { hold: hold.id, by: caller.name().to_owned() };
        self.archive.commit(change)?.map_err(ServiceError::Conflict)?;
        self.record(caller, None, "hold.release", json!(hold))?;
        Ok(hold.name.clone())
    }

    /// Says that no hold is missing after a repair. Returns false if that was not in doubt.
    pub fn confirm_holds(&self, caller: &Caller) -> Result<bool, ServiceError> {
        caller.require_whole_archive()?;
        let catalog = self.archive.catalog()?;
        if catalog.holds_in_doubt.is_none() {
            return Ok(false);
        }
        self.reach_trail()?;
        let change = Change::ConfirmHolds { by: caller.name().to_owned() };
        self.archive.commit(change)?.map_err(ServiceError::Refused)?;
        let names: Vec<&String> = catalog.holds.iter().map(|hold| &hold.name).collect();
        self.record(caller, None, "hold.confirm", json!({ "holds": names }))?;
        Ok(true)
    }

    /// Also returns the parser's warnings.
    fn settle_hold(
        &self,
        caller: &Caller,
        new: &NewHold,
    ) -> Result<(Hold, Vec<String>), ServiceError> {
        let (name, zone) = (checked_name("hold", &new.name)?, zone_named(&new.tz)?);
        let mut seen = BTreeSet::new();
        let custodians = new.custodians.iter().map(|name| name.trim().to_owned());
        let custodians: Vec<String> =
            custodians.filter(|it| !it.is_empty() && seen.insert(fold_value(it))).collect();
        if custodians.len() > MOST_CUSTODIANS
            || custodians.iter().any(|it| it.len() > LONGEST_CUSTODIAN)
        {
            let reason = format!(
                "a hold names up to {MOST_CUSTODIANS} custodians of up to {LONGEST_CUSTODIAN} bytes"
            );
            return Err(ServiceError::parameter("custodians", reason));
        }
        let span = |name, text: &str| {
            let span = (!text.trim().is_empty()).then(|| query::read_seconds(text, &zone));
            span.transpose().map_err(|reason| ServiceError::parameter(name, reason))
        };
        let from = span("from", &new.from)?.and_then(|it| Timestamp::from_second(it.start).ok());
        let before = span("to", &new.to)?.and_then(|it| Timestamp::from_second(it.end).ok());
        if from.zip(before).is_some_and(|(from, before)| before <= from) {
            return Err(ServiceError::parameter("to", "the last day lies before the first"));
        }
        let (mut stored, mut warnings) = (None, Vec::new());
        if !new.query.trim().is_empty() {
            let (catalog, syntax) = (self.archive.catalog()?, new.syntax.unwrap_or_default());
            let options = ParseOptions { syntax, zone: &zone, schema: &catalog.generation.schema };
            let parsed = query::parse(&new.query, &options)
                .map_err(|error| ServiceError::Query { text: new.query.clone(), error })?;
            if parsed.query.has_lists() {
                return Err(ServiceError::parameter(
                    "query",
                    "a hold's query cannot use tags, notes or other lists, which reviewers change and a purge cannot see",
                ));
            }
            // As in a case's scope, a message must be judged without regard to other mail.
            Boundary::new(parsed.query.clone(), catalog.generation.schema.parsed.clone())?;
            let premises = premises(&parsed, &catalog.generation);
            stored =
                Some(HoldQuery { text: new.query.clone(), syntax: syntax.to_string(), premises });
            warnings = parsed.warnings;
        }
        let hold = Hold {
            id: FileId::random(),
            name,
            by: caller.name().to_owned(),
            placed: Timestamp::now(),
            custodians,
            other_names: BTreeSet::new(),
            from,
            before,
            tz: zone_name(&zone).unwrap_or_else(|| new.tz.trim().to_owned()),
            query: stored,
        };
        Ok((hold, warnings))
    }

    fn census(&self, criteria: &Criteria) -> Result<Census<'_>, ServiceError> {
        criteria.caller.require_whole_archive()?;
        let whole =
            Criteria { cancel: criteria.cancel.clone(), ..Criteria::new(criteria.caller.clone()) };
        let session = self.session(&whole, SEARCH_DEFAULTS, None)?;
        let names = custodian_names(&self.archive, &session.view.catalog).ok();
        Ok(Census {
            known: names.map(|it| it.iter().map(|name| fold_value(name)).collect()),
            session,
        })
    }
}

/// Counts what holds cover. They are listed even if the index cannot be read.
struct Census<'a> {
    session: Session<'a>,
    /// The folded names of the custodians.
    known: Option<BTreeSet<String>>,
}

impl Census<'_> {
    fn status(&mut self, hold: &Hold) -> HoldStatus {
        let coverage = Coverage::of(hold, self.session.view.generation());
        let mut warnings: Vec<String> = coverage.fault.iter().map(|it| widening(it)).collect();
        let catalog = &self.session.view.catalog;
        for name in self.known.iter().flat_map(|known| absent_custodians(hold, catalog, known)) {
            warnings.push(format!(
                "No indexed mail has the custodian \"{name}\". Check the spelling; mail that arrives under that name is held."
            ));
        }
        let counts = self.count(coverage.held()).and_then(|held| {
            Ok((held, coverage.held_unread().map_or(Ok(0), |query| self.count(query))?))
        });
        let counts = counts
            .map_err(|error| warnings.push(format!("Its mail could not be counted: {error}")))
            .ok();
        let zone = zone_named(&hold.tz).unwrap_or(jiff::tz::TimeZone::UTC);
        let last = |before: i64| match query::day_ending_at(before, &zone) {
            Some(day) => day.to_string(),
            None => query::print_moment(before - 1, &zone),
        };
        HoldStatus {
            id: hold.id.to_string(),
            name: hold.name.clone(),
            by: hold.by.clone(),
            placed: hold.placed,
            custodians: hold.custodians.clone(),
            other_names: hold.other_names.iter().cloned().collect(),
            from: hold.from.map(|it| query::print_moment(it.as_second(), &zone)),
            to: hold.before.map(|it| last(it.as_second())),
            tz: hold.tz.clone(),
            query: hold.query.as_ref().map(|it| it.text.clone()),
            syntax: hold.query.as_ref().map(|it| it.syntax.clone()),
            messages: counts.map(|(held, _)| held),
            unsearchable: counts.map(|(_, unread)| unread),
            warnings,
        }
    }

    fn count(&mut self, query: Query) -> Result<u64, ServiceError> {
        self.session.renew_budget();
        Ok(self.session.view.count(&self.session.selection(query))?)
    }
}

impl HoldStatus {
    pub fn dates(&self) -> String {
        match (&self.from, &self.to) {
            (None, None) => "at any time".to_owned(),
            (Some(from), None) => format!("from {from} on ({})", self.tz),
            (None, Some(to)) => format!("through {to} ({})", self.tz),
            (Some(from), Some(to)) => format!("{from} to {to} ({})", self.tz),
        }
    }
}
