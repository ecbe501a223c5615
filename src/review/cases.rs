//! Legal matters, and who works on them.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DatabaseError, Json, Key, Row, Sql};
use crate::archive::Renames;
use crate::text::fold_value;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Case {
    pub id: Key,
    pub name: String,
    pub description: String,
    /// The zone of its dates, and of its searches unless they name another.
    pub tz: String,
    pub scope: CaseScope,
    /// The renames of custodians that were in force when the scope named its own.
    #[serde(skip)]
    pub renames_seen: Renames,
    /// A closed case is hidden from its reviewers, and takes no more tags or notes.
    pub closed: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created: Timestamp,
}

/// The mail that a case can see: whole families that meet every part.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CaseScope {
    /// Empty for everyone.
    pub custodians: Vec<String>,
    /// The first day.
    #[schema(value_type = Option<String>, format = Date)]
    pub from: Option<Date>,
    /// The last day.
    #[schema(value_type = Option<String>, format = Date)]
    pub to: Option<Date>,
    /// Whether undated mail is in scope although there are dates.
    pub undated: bool,
    /// Empty for all mail. It is judged by message.
    pub query: String,
    /// Of the query.
    pub syntax: String,
}

/// In words.
impl fmt::Display for CaseScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.custodians.as_slice() {
            [] => write!(f, "All custodians")?,
            names => write!(f, "{}", names.join(", "))?,
        }
        match (self.from, self.to) {
            (None, None) => {}
            (Some(from), None) => write!(f, "; from {from}")?,
            (None, Some(to)) => write!(f, "; through {to}")?,
            (Some(from), Some(to)) => write!(f, "; {from} through {to}")?,
        }
        if self.undated && self.from.or(self.to).is_some() {
            write!(f, " or undated")?;
        }
        if self.query.is_empty() { Ok(()) } else { write!(f, "; matching {}", self.query) }
    }
}

const SELECT: &str =
    "SELECT id, name, description, tz, scope, renames_seen, closed, created FROM cases";

fn read(row: &Row) -> Result<Case, DatabaseError> {
    Ok(Case {
        id: row.get(0)?,
        name: row.get(1)?,
        description: row.get(2)?,
        tz: row.get(3)?,
        scope: row.json(4)?,
        renames_seen: row.json(5)?,
        closed: row.get(6)?,
        created: row.get(7)?,
    })
}

pub fn all(sql: &Sql) -> Result<Vec<Case>, DatabaseError> {
    sql.query(&format!("{SELECT} ORDER BY closed, folded"), &[], read)
}

pub fn of_member(sql: &Sql, account: Key) -> Result<Vec<Case>, DatabaseError> {
    let joined = "SELECT case_id FROM members WHERE account = $1";
    sql.query(
        &format!("{SELECT} WHERE id IN ({joined}) ORDER BY closed, folded"),
        &[&account],
        read,
    )
}

/// By its id, or by its name in any letter case.
pub fn find(sql: &Sql, name: &str) -> Result<Option<Case>, DatabaseError> {
    let query = format!("{SELECT} WHERE folded = $1 OR id = $1 ORDER BY id = $1 DESC");
    sql.first(&query, &[&fold_value(name)], read)
}

pub fn save(sql: &Sql, case: &Case) -> Result<(), DatabaseError> {
    let Case { id, name, description, tz, scope, renames_seen, closed, created } = case;
    sql.execute(
        "INSERT INTO cases VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (id) DO UPDATE \
         SET name = $2, folded = $3, description = $4, tz = $5, scope = $6, renames_seen = $7, \
         closed = $8",
        &[
            id,
            name,
            &fold_value(name),
            description,
            tz,
            &Json(scope),
            &Json(renames_seen),
            closed,
            created,
        ],
    )?;
    Ok(())
}

pub fn has_member(sql: &Sql, case: Key, account: Key) -> Result<bool, DatabaseError> {
    let query = "SELECT 1 FROM members WHERE account = $1 AND case_id = $2";
    Ok(sql.number(query, &[&account, &case])? > 0)
}

/// False if that changes nothing.
pub fn set_member(sql: &Sql, case: Key, account: Key, joins: bool) -> Result<bool, DatabaseError> {
    let statement = match joins {
        true => "INSERT INTO members VALUES ($1, $2) ON CONFLICT DO NOTHING",
        false => "DELETE FROM members WHERE account = $1 AND case_id = $2",
    };
    Ok(sql.execute(statement, &[&account, &case])? > 0)
}
