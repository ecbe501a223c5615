//! Writing the audit trail, and who may read it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::criteria::{Session, zone_named};
use super::{Caller, Criteria, Service, ServiceError};
use crate::export::CsvRows;
use crate::query;
use crate::review::audit::{self, Anchor, Entry, Filter, Verdict};
use crate::review::{Case, Role};

pub const MOST_ENTRIES: u64 = 10_000;

/// Empty texts filter nothing.
#[derive(Debug, Clone, Default, Serialize)]
pub struct AuditRequest {
    pub case: Option<String>,
    pub account: Option<String>,
    pub action: Option<String>,
    pub text: Option<String>,
    /// Spelt as in a query, and included.
    pub from: Option<String>,
    pub to: Option<String>,
    pub tz: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AuditFormat {
    Csv,
    Jsonl,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AuditPage {
    /// The newest first.
    pub entries: Vec<Entry>,
    /// Give it as `before` for the next page. Null on the last.
    pub next: Option<u64>,
}

/// The entries of an export, oldest first, a few at a time.
pub struct AuditExport {
    filter: Filter,
    format: AuditFormat,
    after: Option<u64>,
}

impl Service {
    /// Returns once the entry is durable. A command leaves none where there is no review
    /// database, or none that its user may write to.
    pub(super) fn record(
        &self,
        caller: &Caller,
        case: Option<&Case>,
        action: &'static str,
        detail: serde_json::Value,
    ) -> Result<(), ServiceError> {
        if !self.has_trail() {
            return Ok(());
        }
        Ok(self.trail.record(self.review()?, caller.event(case, action, detail))?)
    }

    /// Before a change to the catalog, which would stand though its entry could not be written.
    pub(super) fn reach_trail(&self) -> Result<(), ServiceError> {
        if self.has_trail() { self.review()?.read(|_| Ok(())) } else { Ok(()) }
    }

    fn has_trail(&self) -> bool {
        self.database.get().is_some() || self.database_url.is_writable()
    }

    pub fn audit_page(
        &self,
        caller: &Caller,
        request: &AuditRequest,
        before: Option<u64>,
        limit: u64,
    ) -> Result<AuditPage, ServiceError> {
        let (filter, _) = self.audit_filter(caller, request)?;
        if !(1..=MOST_ENTRIES).contains(&limit) {
            let reason = format!("a page holds 1 to {MOST_ENTRIES} entries");
            return Err(ServiceError::Parameter { name: "limit", reason });
        }
        let mut entries =
            self.review()?.read(|sql| audit::entries(sql, &filter, true, before, limit + 1))?;
        let has_more = entries.len() as u64 > limit;
        entries.truncate(limit as usize);
        Ok(AuditPage { next: entries.last().filter(|_| has_more).map(|it| it.number), entries })
    }

    pub fn export_audit(
        &self,
        caller: &Caller,
        request: &AuditRequest,
        format: AuditFormat,
    ) -> Result<AuditExport, ServiceError> {
        let (filter, case) = self.audit_filter(caller, request)?;
        self.record(caller, case.as_ref(), "audit.export", json!(request))?;
        Ok(AuditExport { filter, format, after: None })
    }

    pub fn verify_audit(
        &self,
        caller: &Caller,
        anchor: Option<&Anchor>,
    ) -> Result<Verdict, ServiceError> {
        caller.require_whole_archive()?;
        Ok(self.review()?.read(|sql| audit::verify(sql, anchor))?)
    }

    /// A case manager reads the trail of one of their cases, and an administrator all of it.
    fn audit_filter(
        &self,
        caller: &Caller,
        request: &AuditRequest,
    ) -> Result<(Filter, Option<Case>), ServiceError> {
        caller.require(Role::Manager)?;
        let given = |text: &Option<String>| {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
        };
        let criteria = Criteria { case: given(&request.case), ..Criteria::new(caller.clone()) };
        let case = self.case_of(&criteria)?;
        let zone = zone_named(request.tz.as_deref().unwrap_or_default())?;
        let seconds = |name, text| {
            let seconds = given(text).map(|text| query::read_seconds(&text, &zone)).transpose();
            seconds.map_err(|reason| ServiceError::Parameter { name, reason })
        };
        let moment = |second| jiff::Timestamp::from_second(second).ok();
        let filter = Filter {
            account: given(&request.account),
            case: case.as_ref().map(|case| case.id),
            action: given(&request.action).map(|action| action.to_lowercase()),
            text: given(&request.text),
            from: seconds("from", &request.from)?.and_then(|it| moment(it.start)),
            before: seconds("to", &request.to)?.and_then(|it| moment(it.end)),
        };
        Ok((filter, case))
    }
}

impl Session<'_> {
    /// Records what was read, with the settings under which it was.
    pub fn record(
        &self,
        action: &'static str,
        mut detail: serde_json::Value,
    ) -> Result<(), ServiceError> {
        detail["stamp"] = json!(self.stamp);
        self.service.record(&self.caller, self.case.as_ref(), action, detail)
    }
}

impl AuditExport {
    pub fn next_piece(&mut self, service: &Service) -> Result<Option<Vec<u8>>, ServiceError> {
        let (is_first, after) = (self.after.is_none(), self.after);
        let entries =
            service.review()?.read(|sql| audit::entries(sql, &self.filter, false, after, 2_000))?;
        if entries.is_empty() && !is_first {
            return Ok(None);
        }
        self.after = Some(entries.last().map_or(u64::MAX, |entry| entry.number));
        Ok(Some(match self.format {
            AuditFormat::Jsonl => {
                let line = |entry| serde_json::to_string(entry).expect("an entry is flat") + "\n";
                entries.iter().map(line).collect::<String>().into_bytes()
            }
            AuditFormat::Csv => csv(&entries, is_first).expect("memory takes any bytes"),
        }))
    }
}

fn csv(entries: &[Entry], has_header: bool) -> std::io::Result<Vec<u8>> {
    let header = "number time account address case_id case_name action detail previous hash";
    let (header, mut bytes): (Vec<_>, _) = (header.split(' ').collect(), Vec::new());
    let mut csv = match has_header {
        true => CsvRows::start(&mut bytes, &header)?,
        false => CsvRows::continuing(&mut bytes),
    };
    for entry in entries {
        let fields = json!(entry);
        csv.write(&header.iter().map(|name| fields[name].clone()).collect::<Vec<_>>())?;
    }
    csv.finish()?;
    Ok(bytes)
}
