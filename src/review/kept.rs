//! What a case keeps under a name: saved searches, samples and term reports.

use serde::Serialize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use super::database::row;
use super::{Authorship, DatabaseError, Json, Key, Row, Sql};
use crate::model::DocumentId;
use crate::text::fold_value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Search,
    Sample,
    Report,
}

impl Kind {
    /// As it is stored, and as people call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Sample => "sample",
            Self::Report => "report",
        }
    }
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Kept {
    pub id: Key,
    pub name: String,
    #[serde(flatten)]
    pub made: Authorship,
}

/// Some of the documents of what is kept, by their places among them. A report has thousands of
/// these, which overlap, so ids would take many times the room.
pub struct Part {
    name: String,
    places: Vec<u8>,
}

impl Part {
    pub fn new(name: String, mut places: Vec<u32>) -> Result<Self, DatabaseError> {
        places.sort_unstable();
        let gaps = places.iter().zip([&0].into_iter().chain(&places)).map(|(it, last)| it - last);
        let gaps: Vec<u8> = gaps.flat_map(u32::to_le_bytes).collect();
        Ok(Self { name, places: zstd::bulk::compress(&gaps, 1).map_err(failed)? })
    }
}

fn failed(cause: impl ToString) -> DatabaseError {
    DatabaseError::Failed(format!("a list of documents: {}", cause.to_string()))
}

const SELECT: &str =
    "SELECT id, name, account, author, created FROM kept WHERE case_id = $1 AND kind = $2";

fn read(row: &Row) -> Result<Kept, DatabaseError> {
    Ok(Kept { id: row.get(0)?, name: row.get(1)?, made: Authorship::read(row, 2)? })
}

/// The newest first.
pub fn all(sql: &Sql, case: Key, kind: Kind) -> Result<Vec<Kept>, DatabaseError> {
    sql.query(&format!("{SELECT} ORDER BY created DESC, id"), &[&case, &kind.name()], read)
}

/// By its id, or by its name in any letter case.
pub fn find(sql: &Sql, case: Key, kind: Kind, name: &str) -> Result<Option<Kept>, DatabaseError> {
    let query = format!("{SELECT} AND (folded = $3 OR id = $3) ORDER BY id = $3 DESC");
    sql.first(&query, &[&case, &kind.name(), &fold_value(name)], read)
}

pub fn add(
    sql: &Sql,
    case: Key,
    kind: Kind,
    kept: &Kept,
    content: &impl Serialize,
    documents: &[DocumentId],
) -> Result<(), DatabaseError> {
    let Kept { id, name, made: Authorship { account, author, created } } = kept;
    let (kind, folded, content) = (kind.name(), fold_value(name), Json(content));
    sql.execute(
        "INSERT INTO kept VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        &[id, &case, &kind, name, &folded, account, author, created, &content, &documents],
    )?;
    Ok(())
}

pub fn add_parts(sql: &Sql, kept: Key, parts: &[Part]) -> Result<(), DatabaseError> {
    let rows = parts.iter().map(|part| row([&kept, &part.name, &part.places]));
    sql.execute_rows("INSERT INTO kept_parts VALUES {rows}", rows)
}

pub fn delete(sql: &Sql, kept: Key) -> Result<(), DatabaseError> {
    sql.execute("DELETE FROM kept_parts WHERE kept = $1", &[&kept])?;
    sql.execute("DELETE FROM kept WHERE id = $1", &[&kept]).map(drop)
}

pub fn content<T: DeserializeOwned>(sql: &Sql, kept: Key) -> Result<T, DatabaseError> {
    let content =
        sql.first("SELECT content FROM kept WHERE id = $1", &[&kept], |row| row.json(0))?;
    content.ok_or_else(|| DatabaseError::Failed(format!("nothing is kept as {kept}")))
}

pub fn documents(sql: &Sql, kept: Key) -> Result<Vec<DocumentId>, DatabaseError> {
    let query = "SELECT documents FROM kept WHERE id = $1";
    Ok(sql.first(query, &[&kept], |row| row.get(0))?.unwrap_or_default())
}

pub fn part(sql: &Sql, kept: Key, name: &str) -> Result<Option<Vec<DocumentId>>, DatabaseError> {
    let query = "SELECT places FROM kept_parts WHERE kept = $1 AND name = $2";
    let Some(places) = sql.first(query, &[&kept, &name], |row| row.get::<Vec<u8>>(0))? else {
        return Ok(None);
    };
    let (gaps, all) = (zstd::decode_all(&places[..]).map_err(failed)?, documents(sql, kept)?);
    let (mut documents, mut place) = (Vec::new(), 0);
    for gap in gaps.as_chunks().0 {
        place += u32::from_le_bytes(*gap) as usize;
        documents.push(*all.get(place).ok_or_else(|| failed("it is cut short"))?);
    }
    Ok(Some(documents))
}
