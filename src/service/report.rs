//! The term report.

use std::time::Instant;

use jiff::{Timestamp, Unit};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::criteria::{REPORT_DEFAULTS, Session};
use super::search::milliseconds_since;
use super::{Criteria, Service, ServiceError, Stamp};
use crate::query::{ListedTerm, Query, read_term_list};
use crate::search::{Counts, Detail, Listing, Stop, Tallies};

const DISTANCE_RULE: &str = "A W/N B matches when the later operand's first word is 1 to N words \
    after the earlier one's last, so W/4 allows three words between. A match never crosses from one \
    field, value or document to another.";

#[derive(Debug, Clone)]
pub struct ReportRequest {
    /// One term to a line, as pasted.
    pub terms: String,
    pub within: Option<String>,
    pub criteria: Criteria,
    pub by_custodian: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub terms: Vec<TermRow>,
    pub total: Total,
    /// Each custodian's mail as a report of its own, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custodians: Option<Vec<CustodianReport>>,
    /// The reading of the query that sets the scope.
    pub within: String,
    /// Its hits.
    pub in_scope: u64,
    /// The documents in scope that have a part which could not be read.
    pub unsearchable: u64,
    pub distance_rule: String,
    #[serde(flatten)]
    pub stamp: Stamp,
    #[schema(value_type = String, format = DateTime)]
    pub created: Timestamp,
    pub warnings: Vec<String>,
    pub took_ms: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TermRow {
    pub term: String,
    /// In the list.
    pub line: usize,
    #[serde(flatten)]
    pub counts: Option<Counts>,
    /// In place of the counts, if the term could not be run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<String>,
    pub warnings: Vec<String>,
}

/// Of the union of all terms that ran.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct Total {
    pub hits: u64,
    pub with_family: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CustodianReport {
    pub custodian: String,
    /// Only those with hits.
    pub terms: Vec<CustodianRow>,
    pub total: Total,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CustodianRow {
    pub term: String,
    pub line: usize,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Service {
    pub fn report(&self, request: &ReportRequest) -> Result<Report, ServiceError> {
        Ok(self.session(&request.criteria, REPORT_DEFAULTS, None)?.report(request, false)?.0)
    }
}

impl Session<'_> {
    /// With `listing`, also the documents behind each number.
    pub fn report(
        &mut self,
        request: &ReportRequest,
        listing: bool,
    ) -> Result<(Report, Listing), ServiceError> {
        let started = Instant::now();
        let list = read_term_list(&request.terms)
            .map_err(|error| ServiceError::Invalid(error.to_string()))?;
        let within = self.parse_optional(request.within.as_deref())?;
        let selection = self.selection(within.query);
        let mut warnings = [list.notes, within.warnings, self.gap_warnings()].concat();
        warnings.extend(self.undated_warning(&selection)?);

        let (mut rows, mut queries) = (Vec::new(), Vec::new());
        for (number, term) in list.terms.into_iter().enumerate() {
            let (row, query) = read_term(self, term, &selection.query)?;
            rows.push(row);
            queries.extend(query.map(|query| (number, query)));
        }
        let detail = Detail { by_custodian: request.by_custodian, listing };
        let counted = self.view.report(&queries, &selection, detail)?;
        for (number, _) in queries {
            match counted.failures.get(&number) {
                Some(stop) => rows[number].error = Some(stop.to_string()),
                None => {
                    rows[number].counts =
                        Some(counted.overall.terms.get(&number).copied().unwrap_or_default())
                }
            }
        }
        let failed = rows.iter().filter(|row| row.error.is_some()).count();
        if failed > 0 {
            warnings.push(format!(
                "{failed} of {} terms could not be run, and count nowhere in this report.",
                rows.len()
            ));
        }
        let terms: Vec<_> = rows.iter().map(|it| (&it.term, it.counts.map(|it| it.hits))).collect();
        let total = counted.overall.total.hits;
        self.record("report", json!({ "terms": terms, "within": request.within, "total": total }))?;
        let custodians = counted
            .custodians
            .into_values()
            .map(|(name, tallies)| custodian_report(name, &tallies, &rows));
        let report = Report {
            custodians: request.by_custodian.then(|| custodians.collect()),
            terms: rows,
            total: total_of(&counted.overall),
            within: within.reading,
            in_scope: counted.in_scope,
            unsearchable: counted.unsearchable,
            distance_rule: DISTANCE_RULE.to_owned(),
            stamp: self.stamp.clone(),
            created: Timestamp::now().round(Unit::Second).unwrap_or_default(),
            warnings,
            took_ms: milliseconds_since(started),
        };
        Ok((report, counted.listing))
    }
}

/// A fault of the term goes in its row, and then there is no query.
fn read_term(
    session: &mut Session,
    term: ListedTerm,
    within: &Query,
) -> Result<(TermRow, Option<Query>), ServiceError> {
    let ListedTerm { line, text } = term;
    let mut row = TermRow {
        term: text,
        line,
        counts: None,
        error: None,
        reading: None,
        warnings: Vec::new(),
    };
    session.renew_budget();
    let read = session.parse(&row.term).and_then(|parsed| {
        (row.reading, row.warnings) = (Some(parsed.reading), parsed.warnings);
        if parsed.query.has_dates() {
            let selection =
                session.selection(Query::And(vec![parsed.query.clone(), within.clone()]));
            row.warnings.extend(session.undated_warning(&selection)?);
        }
        Ok(parsed.query)
    });
    match read {
        Ok(query) => Ok((row, Some(query))),
        Err(
            error @ (ServiceError::Stopped(Stop::Cancelled)
            | ServiceError::Archive(_)
            | ServiceError::NoSearcher(_)
            | ServiceError::Database(_)),
        ) => Err(error),
        Err(error) => Ok((TermRow { error: Some(error.to_string()), ..row }, None)),
    }
}

fn total_of(tallies: &Tallies) -> Total {
    Total { hits: tallies.total.hits, with_family: tallies.total.with_family }
}

fn custodian_report(custodian: String, tallies: &Tallies, rows: &[TermRow]) -> CustodianReport {
    let row = |(number, counts): (&usize, &Counts)| CustodianRow {
        term: rows[*number].term.clone(),
        line: rows[*number].line,
        counts: *counts,
    };
    CustodianReport {
        custodian,
        terms: tallies.terms.iter().map(row).collect(),
        total: total_of(tallies),
    }
}
