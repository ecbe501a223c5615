//! Which Bates numbers have been given, and to what.

use std::ops::RangeInclusive;

use jiff::Timestamp;

use super::database::row;
use super::{DatabaseError, Key, Row, Sql};
use crate::model::DocumentId;

/// A run of numbers.
#[derive(Debug, Clone)]
pub struct Production {
    pub job: Key,
    pub prefix: String,
    pub digits: u8,
    pub first: u64,
    pub documents: u64,
    /// If it was not the usual one.
    pub template: Option<String>,
    /// Until it is, its numbers are taken, and name nothing.
    pub finished: bool,
}

const SELECT: &str =
    "SELECT job, prefix, digits, first_number, documents, template, finished FROM productions";

fn read(row: &Row) -> Result<Production, DatabaseError> {
    Ok(Production {
        job: row.get(0)?,
        prefix: row.get(1)?,
        digits: row.get::<u64>(2)? as u8,
        first: row.get(3)?,
        documents: row.get(4)?,
        template: row.get(5)?,
        finished: row.get(6)?,
    })
}

fn owner(case: Option<Key>) -> String {
    case.map(|case| case.to_string()).unwrap_or_default()
}

/// Oldest first.
pub fn all(sql: &Sql, case: Option<Key>) -> Result<Vec<Production>, DatabaseError> {
    sql.query(
        &format!("{SELECT} WHERE case_id = $1 ORDER BY reserved, first_number"),
        &[&owner(case)],
        read,
    )
}

pub fn of_job(sql: &Sql, job: Key) -> Result<Option<Production>, DatabaseError> {
    sql.first(&format!("{SELECT} WHERE job = $1"), &[&job], read)
}

pub fn reserve(sql: &Sql, case: Option<Key>, production: &Production) -> Result<(), DatabaseError> {
    let Production { job, prefix, digits, first, documents, template, finished } = production;
    let (folded, digits) = (prefix.to_ascii_lowercase(), u64::from(*digits));
    sql.execute(
        "INSERT INTO productions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        &[
            job,
            &owner(case),
            prefix,
            &folded,
            &digits,
            first,
            documents,
            template,
            &Timestamp::now(),
            finished,
        ],
    )?;
    Ok(())
}

pub fn assign(
    sql: &Sql,
    job: Key,
    first: u64,
    documents: &[DocumentId],
) -> Result<(), DatabaseError> {
    let rows = (first..).zip(documents).map(|(number, document)| row([&job, &number, document]));
    sql.execute_rows("INSERT INTO bates_numbers VALUES {rows} ON CONFLICT DO NOTHING", rows)
}

pub fn finish(sql: &Sql, job: Key) -> Result<(), DatabaseError> {
    sql.execute("UPDATE productions SET finished = 1 WHERE job = $1", &[&job]).map(drop)
}

/// Its numbers stay taken.
pub fn abandon_if_unfinished(sql: &Sql, job: Key) -> Result<(), DatabaseError> {
    let statement = "DELETE FROM bates_numbers \
        WHERE job IN (SELECT job FROM productions WHERE job = $1 AND finished = 0)";
    sql.execute(statement, &[&job]).map(drop)
}

pub fn for_each_number(
    sql: &Sql,
    job: Key,
    numbers: RangeInclusive<u64>,
    mut visit: impl FnMut(u64, DocumentId),
) -> Result<(), DatabaseError> {
    let query =
        "SELECT number, document FROM bates_numbers WHERE job = $1 AND number BETWEEN $2 AND $3";
    let read = |row: &Row| {
        visit(row.get(0)?, row.get(1)?);
        Ok(())
    };
    sql.query(query, &[&job, numbers.start(), numbers.end()], read).map(drop)
}

/// Each with its production.
pub fn numbers_of(sql: &Sql, document: DocumentId) -> Result<Vec<(Key, u64)>, DatabaseError> {
    let query = "SELECT job, number FROM bates_numbers WHERE document = $1 ORDER BY job, number";
    sql.query(query, &[&document], |row| Ok((row.get(0)?, row.get(1)?)))
}
