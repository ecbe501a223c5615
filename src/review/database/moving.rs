//! Moves all of a SQLite database into an empty one. The copy is one transaction, and the mark that
//! retires the file is a second, so a kill at any point leaves what the same move can finish.

use std::path::Path;

use serde::Serialize;

use super::rows::VALUES_AT_ONCE;
use super::sqlite::{self, RETIRED, Sqlite};
use super::{Database, DatabaseError, DatabaseUrl, Sql, Value};
use crate::model::FieldHasher;
use crate::review::audit::{self, Event, Verdict};
use crate::review::migrations;

const BYTES_AT_ONCE: usize = 8 << 20;

#[derive(Debug, Serialize)]
pub struct Moved {
    /// False if an earlier run had copied it.
    pub copied: bool,
    /// As the SQLite file has them.
    pub tables: Vec<Table>,
    /// Of the trail as it was moved.
    pub audit: Verdict,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Table {
    pub name: String,
    pub rows: u64,
    /// The sum of the rows' hashes, which needs no sorting.
    #[serde(skip)]
    checksum: u128,
}

impl Database {
    /// `event` is recorded once, as the first new entry of the trail.
    pub fn relocate(file: &Path, url: &DatabaseUrl, event: Event) -> Result<Moved, DatabaseError> {
        let source = Self(Box::new(Sqlite::open(file)?.even_if_retired()));
        // Any other file would be given empty tables, and those would be moved.
        if !source.read(|source| source.has_table("audit"))? {
            let reason = format!("{} is no review database", file.display());
            return Err(DatabaseError::NotMoved(reason));
        }
        migrations::apply(&source, migrations::VERSIONS)?;
        let new = Self::open(url)?;
        // Writing, so that a server which still runs on the file changes nothing meanwhile.
        let (moved, last) = source.write(|source| {
            let names = table_names(source)?;
            let tables = survey(source, &names)?;
            let (verdict, last) = (audit::verify(source, None)?, last_entry(source)?);
            let copied = match sqlite::successor(&*source.0)? {
                Some(earlier) => {
                    new.read(|target| check_successor(target, &last, earlier, file))?
                }
                None => {
                    let copied = new.write(|target| fill(target, source, &tables, &verdict))?;
                    source.script(&format!("CREATE TABLE {RETIRED} (url TEXT NOT NULL)"))?;
                    let retire = format!("INSERT INTO {RETIRED} VALUES ($1)");
                    source.execute(&retire, &[&url.to_string()])?;
                    copied
                }
            };
            Ok::<_, DatabaseError>((Moved { copied, tables, audit: verdict }, last))
        })?;
        new.write(|target| match last_entry(target)? == last {
            true => audit::append(target, event),
            false => Ok(()),
        })?;
        Ok(moved)
    }
}

/// In the order of their creation, so that a row comes after those that it refers to.
fn table_names(source: &Sql) -> Result<Vec<String>, DatabaseError> {
    let query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' \
        AND name NOT IN ('migrations', $1) ORDER BY rowid";
    source.query(query, &[&RETIRED], |row| row.get(0))
}

fn last_entry(sql: &Sql) -> Result<Option<(u64, String)>, DatabaseError> {
    let query = "SELECT number, hash FROM audit ORDER BY number DESC LIMIT 1";
    sql.first(query, &[], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// A file that was moved has fallen behind, and is not copied a second time.
fn check_successor(
    target: &Sql,
    last: &Option<(u64, String)>,
    url: String,
    file: &Path,
) -> Result<bool, DatabaseError> {
    let Some((number, hash)) = last else { return Ok(false) };
    match target.number("SELECT 1 FROM audit WHERE number = $1 AND hash = $2", &[number, hash])? {
        0 => Err(DatabaseError::NotMoved(format!(
            "{} was moved to {url} before, and this database does not continue its audit trail",
            file.display()
        ))),
        _ => Ok(false),
    }
}

/// False if the target had all of it already.
fn fill(
    target: &Sql,
    source: &Sql,
    tables: &[Table],
    verdict: &Verdict,
) -> Result<bool, DatabaseError> {
    let names: Vec<String> = tables.iter().map(|table| table.name.clone()).collect();
    let before = survey(target, &names)?;
    if before == tables {
        return Ok(false);
    }
    if let Some(Table { name, .. }) = before.iter().find(|table| table.rows > 0) {
        let reason = format!("the new database has {name} of its own; name an empty one");
        return Err(DatabaseError::NotMoved(reason));
    }
    names.iter().try_for_each(|name| copy(target, source, name))?;
    let after = survey(target, &names)?;
    if let Some((wanted, found)) = tables.iter().zip(&after).find(|(wanted, it)| wanted != it) {
        return Err(DatabaseError::NotMoved(format!(
            "the copy of the table {} differs, with {} rows for {}",
            wanted.name, found.rows, wanted.rows
        )));
    }
    if audit::verify(target, None)? != *verdict {
        return Err(DatabaseError::NotMoved("the copy of the audit trail differs".to_owned()));
    }
    Ok(true)
}

fn copy(target: &Sql, source: &Sql, table: &str) -> Result<(), DatabaseError> {
    let insert = format!("INSERT INTO {table} VALUES {{rows}}");
    let (mut rows, mut bytes) = (Vec::new(), 0);
    source.0.query(&format!("SELECT * FROM {table}"), &[], &mut |row| {
        bytes += row.0.iter().map(|value| content(value).len()).sum::<usize>();
        rows.push(row.0.clone());
        if bytes >= BYTES_AT_ONCE || rows.len() * row.0.len() >= VALUES_AT_ONCE {
            bytes = 0;
            target.execute_rows(&insert, rows.drain(..))?;
        }
        Ok(())
    })?;
    target.execute_rows(&insert, rows)
}

fn survey(sql: &Sql, names: &[String]) -> Result<Vec<Table>, DatabaseError> {
    let mut tables = Vec::new();
    for name in names {
        let mut table = Table { name: name.clone(), rows: 0, checksum: 0 };
        sql.0.query(&format!("SELECT * FROM {name}"), &[], &mut |row| {
            table.rows += 1;
            table.checksum = table.checksum.wrapping_add(hash(&row.0));
            Ok(())
        })?;
        tables.push(table);
    }
    Ok(tables)
}

fn hash(row: &[Value]) -> u128 {
    let mut hasher = FieldHasher::new("row");
    for value in row {
        let (kind, number) = match value {
            Value::Null => (0u8, 0),
            Value::Integer(number) => (1, *number),
            Value::Text(text) => (2, text.len() as i64),
            Value::Bytes(bytes) => (3, bytes.len() as i64),
        };
        hasher = hasher.field([kind]).field(number.to_le_bytes()).field(content(value));
    }
    u128::from_be_bytes(hasher.finish())
}

fn content(value: &Value) -> &[u8] {
    match value {
        Value::Null | Value::Integer(_) => &[],
        Value::Text(text) => text.as_bytes(),
        Value::Bytes(bytes) => bytes,
    }
}
