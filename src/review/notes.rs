//! What reviewers wrote about documents. One note can be on any number of them.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use utoipa::ToSchema;

use super::database::row;
use super::{Authorship, DatabaseError, Key, Row, Sql};
use crate::model::DocumentId;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Note {
    pub id: Key,
    pub text: String,
    /// How many documents it is on. The service counts only those that are in scope now.
    pub documents: u64,
    #[serde(flatten)]
    pub made: Authorship,
}

const SELECT: &str =
    "SELECT id, text, documents, account, author, created FROM notes WHERE case_id = $1";

fn read(row: &Row) -> Result<Note, DatabaseError> {
    let made = Authorship::read(row, 3)?;
    Ok(Note { id: row.get(0)?, text: row.get(1)?, documents: row.get(2)?, made })
}

pub fn add(sql: &Sql, case: Key, note: &Note, on: &[DocumentId]) -> Result<(), DatabaseError> {
    let Note { id, text, documents, made: Authorship { account, author, created } } = note;
    sql.execute(
        "INSERT INTO notes VALUES ($1, $2, $3, $4, $5, $6, $7)",
        &[id, &case, text, documents, account, author, created],
    )?;
    sql.execute_rows("INSERT INTO noted VALUES {rows}", on.iter().map(|it| row([id, it])))
}

pub fn delete(sql: &Sql, note: Key) -> Result<(), DatabaseError> {
    sql.execute("DELETE FROM noted WHERE note = $1", &[&note])?;
    sql.execute("DELETE FROM notes WHERE id = $1", &[&note]).map(drop)
}

pub fn find(sql: &Sql, case: Key, note: Key) -> Result<Option<Note>, DatabaseError> {
    sql.first(&format!("{SELECT} AND id = $2"), &[&case, &note], read)
}

/// The newest first.
pub fn all(sql: &Sql, case: Key) -> Result<Vec<Note>, DatabaseError> {
    sql.query(&format!("{SELECT} ORDER BY created DESC, id"), &[&case], read)
}

/// For each document, the oldest first.
pub fn on_documents(
    sql: &Sql,
    case: Key,
    ids: &[DocumentId],
) -> Result<HashMap<DocumentId, Vec<Note>>, DatabaseError> {
    // After a plain JOIN, SQLite would start from all the notes of the case.
    let query = "SELECT id, text, documents, account, author, created, document FROM noted \
        CROSS JOIN notes WHERE id = note AND case_id = $1 AND document IN ({rows}) \
        ORDER BY created, id";
    let (ids, mut found) = (HashSet::<&DocumentId>::from_iter(ids), HashMap::<_, Vec<_>>::new());
    sql.query_rows(query, &[&case], ids.into_iter().map(|id| row([id])), |row| {
        found.entry(row.get::<DocumentId>(6)?).or_default().push(read(row)?);
        Ok(())
    })?;
    Ok(found)
}

pub fn documents_of(sql: &Sql, note: Key) -> Result<Vec<DocumentId>, DatabaseError> {
    sql.query("SELECT document FROM noted WHERE note = $1", &[&note], |row| row.get(0))
}

/// Each once for each of its notes.
pub fn documents(sql: &Sql, case: Key) -> Result<Vec<DocumentId>, DatabaseError> {
    let query = "SELECT document FROM notes JOIN noted ON note = id WHERE case_id = $1";
    sql.query(query, &[&case], |row| row.get(0))
}
