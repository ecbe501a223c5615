//! The inputs that a job could not take, or passed over. There may be millions.

use serde::Serialize;
use utoipa::ToSchema;

use super::leases::Lease;
use crate::model::Notice;
use crate::review::database::row;
use crate::review::{DatabaseError, Key, Sql};

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct JobNotice {
    /// `failed` for what may be mail and was not stored, `skipped` for what is not mail, or
    /// `warning`.
    pub kind: String,
    /// Empty for a warning.
    pub source: String,
    pub reason: String,
}

#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct NoticeCounts {
    pub failed: u64,
    pub skipped: u64,
    pub warnings: u64,
}

impl NoticeCounts {
    pub fn total(&self) -> u64 {
        self.failed + self.skipped + self.warnings
    }
}

pub fn add(sql: &Sql, lease: &Lease, notices: &[Notice]) -> Result<(), DatabaseError> {
    if notices.is_empty() {
        return Ok(());
    }
    let last = sql.number("SELECT MAX(number) FROM job_notices WHERE job = $1", &[&lease.job])?;
    let rows = (last + 1..).zip(notices).map(|(number, notice)| {
        let (kind, source, reason) = match notice {
            Notice::Failed { source, reason } => ("failed", source.as_str(), reason),
            Notice::Skipped { source, reason } => ("skipped", source.as_str(), reason),
            Notice::Warning(text) => ("warning", "", text),
        };
        // Names in a zip can hold a NUL, which a page cannot show.
        let [source, reason] = [source, reason].map(|text| text.replace('\0', "\u{fffd}"));
        row([&lease.job, &number, &lease.task, &kind, &source, &reason])
    });
    sql.execute_rows("INSERT INTO job_notices VALUES {rows}", rows)
}

/// For a task that starts again from its beginning.
pub fn clear(sql: &Sql, lease: &Lease) -> Result<(), DatabaseError> {
    let statement = "DELETE FROM job_notices WHERE job = $1 AND task = $2";
    sql.execute(statement, &[&lease.job, &lease.task]).map(drop)
}

pub fn count(sql: &Sql, job: Key) -> Result<NoticeCounts, DatabaseError> {
    let query = "SELECT COUNT(*) FROM job_notices WHERE job = $1 AND kind = $2";
    let of = |kind: &str| sql.number(query, &[&job, &kind]);
    Ok(NoticeCounts { failed: of("failed")?, skipped: of("skipped")?, warnings: of("warning")? })
}

/// Failures first, then warnings, then what was skipped.
pub fn page(sql: &Sql, job: Key, offset: u64, limit: u64) -> Result<Vec<JobNotice>, DatabaseError> {
    sql.query(
        "SELECT kind, source, reason FROM job_notices WHERE job = $1 ORDER BY \
         CASE kind WHEN 'failed' THEN 0 WHEN 'warning' THEN 1 ELSE 2 END, number LIMIT $2 OFFSET $3",
        &[&job, &limit, &offset],
        |row| Ok(JobNotice { kind: row.get(0)?, source: row.get(1)?, reason: row.get(2)? }),
    )
}
