//! What searches, reports and expansions have in common: how a query is read and what it may see.

use std::time::Duration;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Caller, Service, ServiceError};
use crate::archive::{ArchiveError, PastPurge};
use crate::model::{Version, counted};
use crate::query::{self, ParseOptions, Parsed, Query, Syntax};
use crate::review::Case;
use crate::search::{Budget, Cancel, Scope, Selection, View, Visibility};

/// What is `None` takes the operation's default.
#[derive(Debug, Clone)]
pub struct Criteria {
    pub caller: Caller,
    /// Its name or id.
    pub case: Option<String>,
    pub syntax: Option<Syntax>,
    pub scope: Option<Scope>,
    pub dedupe: bool,
    /// A name such as `Europe/Berlin`, or an offset such as `+02:00`.
    pub tz: Option<String>,
    pub as_of: Option<u64>,
    pub since: Option<u64>,
    /// In place of the schema's `query_seconds`.
    pub time_limit: Option<Duration>,
    pub cancel: Cancel,
}

impl Criteria {
    pub fn new(caller: Caller) -> Self {
        Self {
            caller,
            case: None,
            syntax: None,
            scope: None,
            dedupe: false,
            tz: None,
            as_of: None,
            since: None,
            time_limit: None,
            cancel: Cancel::default(),
        }
    }

    fn tz_in<'a>(&'a self, case: Option<&'a Case>) -> &'a str {
        let given = self.tz.as_deref().filter(|name| !name.trim().is_empty());
        given.or(case.map(|case| case.tz.as_str())).unwrap_or_default()
    }
}

#[cfg(test)]
impl Default for Criteria {
    fn default() -> Self {
        Self::new(Caller::operator())
    }
}

/// No name is UTC.
pub fn zone_named(name: &str) -> Result<TimeZone, ServiceError> {
    let name = name.trim();
    if name.is_empty() {
        return Ok(TimeZone::UTC);
    }
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        let advice = "use a name such as America/New_York, or an offset such as -05:00";
        ServiceError::Invalid(format!("{name:?} is not a time zone; {advice}"))
    })
}

pub(super) fn zone_name(zone: &TimeZone) -> Option<String> {
    let offset = || zone.to_fixed_offset().ok().map(|offset| offset.to_string());
    zone.iana_name().map(str::to_owned).or_else(offset)
}

/// All that is needed to get the same answer again.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Stamp {
    /// The newest catalog version through which all mail is indexed. Give it as `as_of` to repeat
    /// the search later, or as `since` to search only what has come since.
    pub version: u64,
    /// The index that answered. Another one may read the same mail otherwise.
    pub generation: u32,
    pub as_of: Option<u64>,
    pub since: Option<u64>,
    pub syntax: Syntax,
    pub scope: Scope,
    pub dedupe: bool,
    pub tz: String,
    /// The name of the case within whose scope it was. Null for the whole archive.
    pub case: Option<String>,
    /// Messages that should have been searched, and are not indexed yet.
    pub pending: u64,
}

/// One request's settled criteria, and its view of the archive.
pub(super) struct Session<'a> {
    pub view: View<'a>,
    pub stamp: Stamp,
    pub zone: TimeZone,
    pub caller: Caller,
    pub case: Option<Case>,
    pub service: &'a Service,
    visibility: Visibility,
}

pub(super) const SEARCH_DEFAULTS: (Syntax, Scope) = (Syntax::Simple, Scope::Message);
pub(super) const REPORT_DEFAULTS: (Syntax, Scope) = (Syntax::Dtsearch, Scope::Document);

impl Service {
    /// The zone that the criteria name, or else their case's.
    pub fn zone(&self, criteria: &Criteria) -> Result<TimeZone, ServiceError> {
        zone_named(criteria.tz_in(self.case_of(criteria)?.as_ref()))
    }

    /// All mail is read through a session, and this is where a caller is confined to a case.
    /// `pinned` is the catalog version of a cursor.
    pub(super) fn session(
        &self,
        criteria: &Criteria,
        defaults: (Syntax, Scope),
        pinned: Option<Version>,
    ) -> Result<Session<'_>, ServiceError> {
        let case = self.case_of(criteria)?;
        let catalog = match pinned
            .map_or_else(|| self.archive.catalog(), |it| self.archive.catalog_at(it))
        {
            Err(ArchiveError::NoSuchVersion { .. }) => {
                return Err(ServiceError::Invalid("the cursor is not from this archive".into()));
            }
            catalog => catalog?,
        };
        if pinned.is_some() && self.archive.catalog()?.has_purged_since(catalog.version) {
            return Err(ServiceError::Invalid(
                "the cursor has expired, as mail was purged since; search again".into(),
            ));
        }
        if pinned.is_some() && self.archive.catalog()?.has_deleted_segments_of(&catalog) {
            return Err(ServiceError::Invalid(
                "the cursor has expired, as its index was replaced; search again".into(),
            ));
        }
        let boundary =
            case.as_ref().map(|it| self.boundary(it, &catalog.generation)).transpose()?;
        let (as_of, since) = (criteria.as_of.map(Version), criteria.since.map(Version));
        let visibility = Visibility { as_of, since, case: boundary.clone() };
        check_versions(&visibility, catalog.version).map_err(ServiceError::Invalid)?;
        let tz = criteria.tz_in(case.as_ref());
        let zone = zone_named(tz)?;
        let tz = zone_name(&zone).unwrap_or_else(|| tz.to_owned());
        let pending = catalog
            .generation
            .pending
            .values()
            .filter(|it| visibility.admits(catalog.archived(it.shard)));
        let stamp = Stamp {
            version: catalog.indexed_through(&catalog.generation).0,
            generation: catalog.generation.number,
            as_of: criteria.as_of,
            since: criteria.since,
            syntax: criteria.syntax.unwrap_or(defaults.0),
            scope: criteria.scope.unwrap_or(defaults.1),
            dedupe: criteria.dedupe,
            tz,
            case: case.as_ref().map(|case| case.name.clone()),
            pending: pending.map(|pending| pending.messages).sum(),
        };
        let (generation, limits) = (catalog.generation.number, &catalog.generation.schema.limits);
        let allowed = criteria.time_limit.unwrap_or(Duration::from_secs(limits.query_seconds));
        let budget = Budget::new(allowed, limits.query_spans, criteria.cancel.clone());
        let Self { archive, searcher, .. } = self;
        let view = View { archive, searcher, catalog, generation, budget, case: boundary };
        let caller = criteria.caller.clone();
        Ok(Session { view, stamp, zone, caller, case, service: self, visibility })
    }
}

impl Session<'_> {
    pub fn case(&self) -> Result<&Case, ServiceError> {
        let reason = "this belongs to a case; name one";
        self.case.as_ref().ok_or_else(|| ServiceError::parameter("case", reason))
    }

    pub fn parse(&self, text: &str) -> Result<Parsed, ServiceError> {
        self.parse_as(self.stamp.syntax, text)
    }

    pub fn parse_as(&self, syntax: Syntax, text: &str) -> Result<Parsed, ServiceError> {
        let options = ParseOptions { syntax, zone: &self.zone, schema: self.view.schema() };
        let mut parsed = query::parse(text, &options)
            .map_err(|error| ServiceError::Query { text: text.to_owned(), error })?;
        self.fill_lists(text, &mut parsed)?;
        Ok(parsed)
    }

    /// No query, or an empty one, is everything.
    pub fn parse_optional(&self, text: Option<&str>) -> Result<Parsed, ServiceError> {
        self.parse(text.filter(|text| !text.trim().is_empty()).unwrap_or("*"))
    }

    pub fn selection(&self, query: Query) -> Selection {
        Selection {
            query,
            scope: self.stamp.scope,
            dedupe: self.stamp.dedupe,
            visibility: self.visibility.clone(),
        }
    }

    /// Starts the time limit afresh, for the next of many steps.
    pub fn renew_budget(&mut self) {
        self.view.budget = self.view.budget.resumed(Duration::ZERO);
    }

    /// Says what mail the archive has that no query can reach.
    pub fn gap_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.stamp.pending > 0 {
            let messages = counted(self.stamp.pending, "message");
            let advice = match self.case {
                Some(_) => "They may or may not belong to this case.",
                None => "Run `mailquarry index`.",
            };
            warnings.push(format!("Not searched: {messages} not yet indexed. {advice}"));
        }
        if self.stamp.pending > 0 && self.has_mail_beyond_its_version() {
            warnings.push(format!(
                "Some mail archived after version {} was searched too, so --as-of cannot repeat this answer.",
                self.stamp.version
            ));
        }
        if self.view.catalog.is_recovering {
            warnings.push("Not searched: mail that the rebuilt catalog has yet to take in. Run `mailquarry repair`.".to_owned());
        }
        if let Some(time) =
            self.view.catalog.rebuilt.filter(|_| self.stamp.as_of.or(self.stamp.since).is_some())
        {
            warnings.push(format!("The catalog was rebuilt at {time:.0}. A version written down before then means other mail now."));
        }
        let is_changed_by = |purge: &&PastPurge| {
            let versions = purge.record.first_archived.0..purge.version.0;
            self.stamp.as_of.is_some_and(|as_of| versions.contains(&as_of))
        };
        if let Some(purge) = self.view.catalog.purges.iter().rfind(is_changed_by) {
            warnings.push(format!(
                "Mail was purged after that version, last at {:.0}, so this answer may lack some that it had then.",
                purge.time
            ));
        }
        let damaged =
            self.view.catalog.attached.values().filter(|it| !it.damage.is_empty()).count();
        if damaged > 0 {
            let files = counted(damaged as u64, "attached file");
            warnings.push(format!(
                "Not searched: the damaged parts of {files}. `mailquarry status` lists them."
            ));
        }
        warnings
    }

    /// Such mail is not in the archive, so no scope can judge it.
    pub fn failed_inputs_warning(&self) -> Option<String> {
        let failed = self.view.catalog.failed_inputs.len() as u64;
        (failed > 0).then(|| {
            format!(
                "Mail may be missing: {} could not be imported in full. An administrator finds \
                 the list under Archive, Imports.",
                counted(failed, "file")
            )
        })
    }

    fn has_mail_beyond_its_version(&self) -> bool {
        let catalog = &self.view.catalog;
        catalog.newest_indexed.0 > self.stamp.version
            && catalog.shards.values().any(|shard| {
                let (archived, pending) =
                    (catalog.archived(shard.id), catalog.generation.pending.get(&shard.id));
                archived.0 > self.stamp.version
                    && self.visibility.admits(archived)
                    && pending.is_none_or(|it| it.messages < shard.messages)
            })
    }

    pub fn undated_warning(&self, selection: &Selection) -> Result<Option<String>, ServiceError> {
        let left_out = self.view.undated_left_out(selection)?;
        let noun = format!("undated {}", self.stamp.scope.noun());
        let warning = || {
            format!(
                "The dates leave out {} that would otherwise match. See is:undated.",
                counted(left_out, &noun)
            )
        };
        Ok((left_out > 0).then(warning))
    }
}

fn check_versions(visibility: &Visibility, newest: Version) -> Result<(), String> {
    let Visibility { as_of, since, .. } = *visibility;
    if let Some(version) = as_of.max(since).filter(|version| *version > newest) {
        return Err(format!("the catalog has no version {version}; the newest is {newest}"));
    }
    match as_of.zip(since) {
        Some((as_of, since)) if since > as_of => {
            Err(format!("no mail is both since version {since} and as of version {as_of}"))
        }
        _ => Ok(()),
    }
}
