//! A case's tags, and which documents have them now.

use std::collections::HashSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::database::row;
use super::{DatabaseError, Key, Sql};
use crate::model::DocumentId;
use crate::text::fold_value;

const USUAL: [&str; 5] =
    ["Responsive", "Not responsive", "Privileged", "Hot", "Needs further review"];

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Tag {
    pub id: Key,
    pub name: String,
    /// Another one whenever its documents have changed.
    #[serde(skip)]
    pub edition: String,
}

pub fn create_usual(sql: &Sql, case: Key) -> Result<(), DatabaseError> {
    USUAL.iter().try_for_each(|name| create(sql, case, name).map(drop))
}

pub fn create(sql: &Sql, case: Key, name: &str) -> Result<Tag, DatabaseError> {
    let place = sql.number("SELECT MAX(place) FROM tags WHERE case_id = $1", &[&case])? + 1;
    let id = Key::random();
    sql.execute(
        "INSERT INTO tags VALUES ($1, $2, $3, $4, $5, '')",
        &[&id, &case, &name, &fold_value(name), &place],
    )?;
    Ok(Tag { id, name: name.to_owned(), edition: String::new() })
}

/// In the order in which they were made.
pub fn all(sql: &Sql, case: Key) -> Result<Vec<Tag>, DatabaseError> {
    let query = "SELECT id, name, edition FROM tags WHERE case_id = $1 ORDER BY place";
    sql.query(query, &[&case], |row| {
        Ok(Tag { id: row.get(0)?, name: row.get(1)?, edition: row.get(2)? })
    })
}

pub fn rename(sql: &Sql, tag: Key, name: &str) -> Result<(), DatabaseError> {
    let statement = "UPDATE tags SET name = $2, folded = $3 WHERE id = $1";
    sql.execute(statement, &[&tag, &name, &fold_value(name)]).map(drop)
}

/// With its taggings. Gives the number of documents that had it.
pub fn delete(sql: &Sql, tag: Key) -> Result<u64, DatabaseError> {
    let marks = sql.execute("DELETE FROM marks WHERE tag = $1", &[&tag])?;
    sql.execute("DELETE FROM taggings WHERE tag = $1", &[&tag])?;
    sql.execute("DELETE FROM tags WHERE id = $1", &[&tag])?;
    Ok(marks)
}

/// Whether or not the case's scope still has them.
pub fn documents(sql: &Sql, tag: Key) -> Result<Vec<DocumentId>, DatabaseError> {
    sql.query("SELECT document FROM marks WHERE tag = $1", &[&tag], |row| row.get(0))
}

/// Whatever changes the tag's marks must call this.
pub(super) fn begin_edition(sql: &Sql, tag: Key) -> Result<(), DatabaseError> {
    sql.execute("UPDATE tags SET edition = $2 WHERE id = $1", &[&tag, &Key::random()]).map(drop)
}

/// Which of the documents has which tag, in any case.
pub fn on_documents<'a>(
    sql: &Sql,
    documents: impl Iterator<Item = &'a DocumentId>,
) -> Result<HashSet<(DocumentId, Key)>, DatabaseError> {
    let query = "SELECT document, tag FROM marks WHERE document IN ({rows})";
    let rows = documents.map(|document| row([document]));
    sql.query_rows(query, &[], rows, |row| Ok((row.get(0)?, row.get(1)?))).map(HashSet::from_iter)
}

/// Each document with the tag, and who gave it.
pub fn authors(sql: &Sql, tag: Key) -> Result<Vec<(DocumentId, String)>, DatabaseError> {
    let query = "SELECT document, author FROM marks WHERE tag = $1";
    sql.query(query, &[&tag], |row| Ok((row.get(0)?, row.get(1)?)))
}
