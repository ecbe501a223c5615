//! Term reports that a case keeps, with the documents behind every number. Those are stored and
//! not searched for again, as tags, the index and the scope may all have changed since.

use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::changes::check_open;
use super::keeping::{find_kept, new_kept};
use super::names::{checked_list_name, query_for};
use crate::query::{self, List, ParseOptions, Query};
use crate::review::kept::{self, Kept, Kind, Part};
use crate::review::{DatabaseError, Key, Sql};
use crate::schema::Schema;
use crate::search::{Counts, Figure, Measure, Scope};
use crate::service::criteria::{REPORT_DEFAULTS, zone_named};
use crate::service::report::Total;
use crate::service::{Criteria, Report, ReportRequest, Service, ServiceError};
use crate::text::fold_value;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct KeptReport {
    #[serde(flatten)]
    pub kept: Kept,
    /// The list and the limiting query, as they were typed.
    pub terms: String,
    pub within: Option<String>,
    pub report: Report,
    /// Every number of its tables.
    pub numbers: Vec<ReportNumber>,
}

/// A search for `query` in `scope`, without de-duplication, finds the `count` that were counted.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ReportNumber {
    /// Null for all custodians together.
    pub custodian: Option<String>,
    /// Null for the total.
    pub line: Option<usize>,
    pub measure: Measure,
    pub count: u64,
    pub query: String,
    pub scope: Scope,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    terms: String,
    within: Option<String>,
    report: Report,
}

impl Service {
    pub fn keep_report(
        &self,
        request: &ReportRequest,
        name: Option<&str>,
    ) -> Result<KeptReport, ServiceError> {
        let mut session = self.session(&request.criteria, REPORT_DEFAULTS, None)?;
        let case = session.case()?.clone();
        check_open(&case)?;
        let name = name.map(|name| checked_list_name(List::Report, name)).transpose()?;
        let (report, mut listing) = session.report(request, true)?;
        let mut parts = Vec::new();
        for number in numbers_of(&report) {
            let term = number
                .line
                .and_then(|line| report.terms.binary_search_by_key(&line, |it| it.line).ok());
            let custodian = number.custodian.map(|(_, name)| fold_value(name));
            let places =
                listing.figures.remove(&Figure { custodian, term, measure: number.measure });
            parts.push(Part::new(number.path(), places.unwrap_or_default())?);
        }
        let within = request.within.clone().filter(|within| !within.trim().is_empty());
        let stored = Stored { terms: request.terms.clone(), within, report };
        let kept = self.write_in_case(&session.caller, &case, "report.keep", |sql, made| {
            let kept = new_kept(sql, case.id, Kind::Report, name, made)?;
            kept::add(sql, case.id, Kind::Report, &kept, &stored, &listing.documents)?;
            kept::add_parts(sql, kept.id, &parts)?;
            let detail = json!({"id": kept.id, "name": kept.name, "total": stored.report.total});
            Ok((kept, detail))
        })?;
        Ok(KeptReport::new(kept, stored))
    }

    /// By its name or id.
    pub fn kept_report(&self, criteria: &Criteria, name: &str) -> Result<KeptReport, ServiceError> {
        let session = self.session(criteria, REPORT_DEFAULTS, None)?;
        let case = session.case()?.id;
        let (kept, mut stored, documents): (_, Stored, _) = self.review()?.read(|sql| {
            let kept = find_kept(sql, case, Kind::Report, name)?;
            let (stored, documents) =
                (kept::content(sql, kept.id)?, kept::documents(sql, kept.id)?);
            Ok::<_, ServiceError>((kept, stored, documents))
        })?;
        stored.report.warnings.extend(session.check_still_in_scope(Kind::Report, documents)?);
        session.record("report.view", json!({"id": kept.id, "name": kept.name}))?;
        Ok(KeptReport::new(kept, stored))
    }
}

impl KeptReport {
    fn new(kept: Kept, Stored { terms, within, report }: Stored) -> Self {
        let numbers = numbers_of(&report).into_iter().map(|number| ReportNumber {
            query: query_for(List::Report, &format!("{}/{}", kept.name, number.path())),
            scope: number.measure.unit(report.stamp.scope),
            custodian: number.custodian.map(|(_, name)| name.to_owned()),
            line: number.line,
            measure: number.measure,
            count: number.count,
        });
        Self { numbers: numbers.collect(), kept, terms, within, report }
    }

    /// The query for the mail in its scope that is in no hit's family, in the report's own syntax.
    pub fn left_out(&self) -> String {
        format!("{} AND NOT {}", self.report.within, query_for(List::Report, &self.kept.name))
    }
}

/// The term on a line of a kept report, to highlight in its documents. There is none if it did
/// not run, or cannot be read under the present schema.
pub fn term_on_line(
    sql: &Sql,
    report: Key,
    line: usize,
    schema: &Schema,
) -> Result<Option<Query>, DatabaseError> {
    let Report { terms, stamp, .. } = kept::content::<Stored>(sql, report)?.report;
    let parse = || {
        let row = terms.iter().find(|row| row.line == line && row.counts.is_some())?;
        let options =
            ParseOptions { syntax: stamp.syntax, zone: &zone_named(&stamp.tz).ok()?, schema };
        query::parse(row.reading.as_ref()?, &options).ok()
    };
    Ok(parse().map(|parsed| parsed.query).filter(|query| !query.has_lists()))
}

struct Number<'a> {
    /// The place of the custodian's table, from 1. A name may hold signs that no query can.
    custodian: Option<(usize, &'a str)>,
    line: Option<usize>,
    measure: Measure,
    count: u64,
}

impl Number<'_> {
    fn path(&self) -> String {
        let line = self.line.map_or("any".to_owned(), |line| line.to_string());
        let custodian = self.custodian.map(|(place, _)| format!("/{place}")).unwrap_or_default();
        format!("{line}/{}{custodian}", self.measure.name())
    }
}

fn numbers_of<'a>(report: &'a Report) -> Vec<Number<'a>> {
    let mut numbers = Vec::new();
    let mut add_table =
        |custodian: Option<(usize, &'a str)>, rows: Vec<(usize, Counts)>, total: Total| {
            let mut add =
                |line, measure, count| numbers.push(Number { custodian, line, measure, count });
            for (line, counts) in rows {
                Measure::ALL.into_iter().for_each(|it| add(Some(line), it, it.of(counts)));
            }
            add(None, Measure::Hits, total.hits);
            add(None, Measure::WithFamily, total.with_family);
        };
    let rows = report.terms.iter().filter_map(|row| Some((row.line, row.counts?)));
    add_table(None, rows.collect(), report.total);
    for (place, own) in (1..).zip(report.custodians.iter().flatten()) {
        let rows = own.terms.iter().map(|row| (row.line, row.counts));
        add_table(Some((place, &own.custodian)), rows.collect(), own.total);
    }
    numbers
}
