//! The log of who put a tag on which documents, or took it off. A tag's marks are always what
//! its taggings that are not undone would give if they were run again in their order.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use utoipa::ToSchema;

use super::database::row;
use super::tags::{self, Tag};
use super::{Authorship, DatabaseError, Key, Row, Sql};
use crate::model::DocumentId;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Tagging {
    pub id: Key,
    /// The tag's present name.
    pub tag: String,
    pub tag_id: Key,
    /// Whether the tag was taken off.
    pub remove: bool,
    /// How many documents it was meant for, with families and duplicates.
    pub documents: u64,
    /// How many of those were not so already.
    pub changed: u64,
    /// Null unless it was for all results of a search.
    pub query: Option<String>,
    #[serde(flatten)]
    pub made: Authorship,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub undone: Option<Timestamp>,
    pub undone_by: Option<String>,
    /// Those of its search, in the answer to the request that made it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub warnings: Vec<String>,
}

pub struct NewTagging<'a> {
    pub case: Key,
    pub tag: Tag,
    pub remove: bool,
    pub documents: &'a [DocumentId],
    pub query: Option<String>,
    pub made: Authorship,
}

const SELECT: &str = "SELECT taggings.id, tags.name, tag, removes, LENGTH(changed), \
    LENGTH(confirmed), query, account, author, created, undone, undone_by \
    FROM taggings JOIN tags ON tags.id = tag WHERE taggings.case_id = $1";
const MARK: &str = "INSERT INTO marks VALUES {rows} ON CONFLICT (tag, document) DO";
const UNMARKED_AT_ONCE: usize = 1000;

fn read(row: &Row) -> Result<Tagging, DatabaseError> {
    let ids = |column| row.get::<u64>(column).map(|bytes| bytes / size_of::<DocumentId>() as u64);
    Ok(Tagging {
        id: row.get(0)?,
        tag: row.get(1)?,
        tag_id: row.get(2)?,
        remove: row.get(3)?,
        documents: ids(4)? + ids(5)?,
        changed: ids(4)?,
        query: row.get(6)?,
        made: Authorship::read(row, 7)?,
        undone: row.get(10)?,
        undone_by: row.get(11)?,
        warnings: Vec::new(),
    })
}

pub fn find(sql: &Sql, case: Key, id: Key) -> Result<Option<Tagging>, DatabaseError> {
    sql.first(&format!("{SELECT} AND taggings.id = $2"), &[&case, &id], read)
}

/// The documents that a tagging changed when it was made.
pub fn changed(sql: &Sql, case: Key, id: Key) -> Result<Option<Vec<DocumentId>>, DatabaseError> {
    let query = "SELECT changed FROM taggings WHERE case_id = $1 AND id = $2";
    sql.first(query, &[&case, &id], |row| row.get(0))
}

/// The newest first.
pub fn recent(
    sql: &Sql,
    case: Key,
    skipped: u64,
    limit: u64,
) -> Result<Vec<Tagging>, DatabaseError> {
    let query = format!("{SELECT} ORDER BY number DESC LIMIT $2 OFFSET $3");
    sql.query(&query, &[&case, &limit, &skipped], read)
}

pub fn apply(sql: &Sql, new: NewTagging) -> Result<Tagging, DatabaseError> {
    let NewTagging { case, tag, remove, documents, query, made } = new;
    let touched = match remove {
        true => unmark(sql, tag.id, documents)?,
        false => mark(sql, tag.id, documents, &made.author)?,
    };
    if !touched.is_empty() {
        tags::begin_edition(sql, tag.id)?;
    }
    let touched: FxHashSet<DocumentId> = touched.into_iter().collect();
    let (changed, confirmed): (Vec<DocumentId>, Vec<DocumentId>) =
        documents.iter().copied().partition(|document| touched.contains(document));
    let (id, number) = (Key::random(), sql.number("SELECT MAX(number) FROM taggings", &[])? + 1);
    let (changed, confirmed) = (&changed[..], &confirmed[..]);
    let Authorship { account, author, created } = &made;
    sql.execute(
        "INSERT INTO taggings VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, NULL, NULL, $10, $11)",
        &[
            &number, &id, &case, &tag.id, &remove, &query, account, author, created, &changed,
            &confirmed,
        ],
    )?;
    Ok(Tagging {
        id,
        tag: tag.name,
        tag_id: tag.id,
        remove,
        documents: documents.len() as u64,
        changed: changed.len() as u64,
        query,
        made,
        undone: None,
        undone_by: None,
        warnings: Vec::new(),
    })
}

/// Leaves the marks as if the tagging had never been made, so whatever a later one says of a
/// document stands. Gives the number of documents that gained or lost the tag.
pub fn undo(sql: &Sql, tagging: &Tagging, by: &Authorship) -> Result<u64, DatabaseError> {
    let own = "SELECT changed, confirmed FROM taggings WHERE id = $1";
    let own = sql.first(own, &[&tagging.id], |row| covered(row, 0))?.unwrap_or_default();
    // For each document, whose mark it has with the tagging and without it.
    let mut marks: FxHashMap<DocumentId, [Option<usize>; 2]> =
        own.iter().map(|document| (*document, [None; 2])).collect();
    let (tag, mut step) = (&tagging.tag_id, 0);
    let log = "SELECT id, removes, author, changed, confirmed FROM taggings \
        WHERE tag = $1 AND undone IS NULL ORDER BY number";
    let authors: Vec<String> = sql.query(log, &[tag], |row| {
        let outcomes = if row.get::<Key>(0)? == tagging.id { 1 } else { 2 };
        let removes: bool = row.get(1)?;
        for document in covered(row, 3)? {
            for mark in marks.get_mut(&document).into_iter().flatten().take(outcomes) {
                *mark = if removes { None } else { mark.or(Some(step)) };
            }
        }
        step += 1;
        row.get(2)
    })?;
    let (mut marked, mut unmarked, mut changed) = (Vec::new(), Vec::new(), 0);
    for document in &own {
        let [with, without] = marks[document];
        changed += u64::from(with.is_some() != without.is_some());
        match without {
            _ if with == without => {}
            Some(step) => marked.push((document, &authors[step])),
            None => unmarked.push(*document),
        }
    }
    let rows = marked.into_iter().map(|(document, author)| row([tag, document, author]));
    sql.execute_rows(&format!("{MARK} UPDATE SET author = excluded.author"), rows)?;
    unmark(sql, *tag, &unmarked)?;
    tags::begin_edition(sql, *tag)?;
    let statement = "UPDATE taggings SET undone = $2, undone_by = $3 WHERE id = $1";
    sql.execute(statement, &[&tagging.id, &by.created, &by.author])?;
    Ok(changed)
}

/// Gives those that did not have the tag.
fn mark(
    sql: &Sql,
    tag: Key,
    documents: &[DocumentId],
    author: &str,
) -> Result<Vec<DocumentId>, DatabaseError> {
    let rows = documents.iter().map(|document| row([&tag, document, &author]));
    sql.query_rows(&format!("{MARK} NOTHING RETURNING document"), &[], rows, |row| row.get(0))
}

/// Gives those that had the tag.
fn unmark(sql: &Sql, tag: Key, documents: &[DocumentId]) -> Result<Vec<DocumentId>, DatabaseError> {
    // Until its statistics know a tag, PostgreSQL would read all its marks for each few documents.
    // The bounds keep that to a short stretch, since the documents come in order.
    let statement = "DELETE FROM marks WHERE tag = $1 AND document BETWEEN $2 AND $3 \
        AND document IN ({rows}) RETURNING document";
    let mut unmarked = Vec::new();
    for some in documents.chunks(UNMARKED_AT_ONCE) {
        let (first, last) = (some.iter().min(), some.iter().max());
        let rows = some.iter().map(|document| row([document]));
        unmarked.extend(
            sql.query_rows(statement, &[&tag, &first, &last], rows, |row| {
                row.get::<DocumentId>(0)
            })?,
        );
    }
    Ok(unmarked)
}

fn covered(row: &Row, first: usize) -> Result<Vec<DocumentId>, DatabaseError> {
    Ok([row.get::<Vec<DocumentId>>(first)?, row.get(first + 1)?].concat())
}
