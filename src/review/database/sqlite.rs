//! SQLite in write-ahead mode: one connection that writes, and as many as are needed to read.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ToSql, params_from_iter};

use super::{DatabaseError, Engine, LONGEST_WAIT, Row, Transaction, Value, Visitor};

/// A file with this table has been moved to the URL in it. Whoever went on with the file would
/// miss new tags and fork the audit trail, so every transaction looks.
pub const RETIRED: &str = "moved_to";

pub struct Sqlite {
    path: PathBuf,
    writer: Mutex<Connection>,
    idle_readers: Mutex<Vec<Connection>>,
    may_be_retired: bool,
}

enum Open<'a> {
    Reading { connection: Option<Connection>, idle: &'a Mutex<Vec<Connection>> },
    Writing(MutexGuard<'a, Connection>),
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self, DatabaseError> {
        let set_up = || -> Result<Connection, Box<dyn std::error::Error>> {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            // Two processes that both switch a new file to write-ahead mode do not wait for each other.
            let turn = private_file(&path.with_added_extension("lock"))?;
            turn.lock()?;
            // Closing a descriptor of an open database would drop SQLite's locks on it.
            if !path.exists() {
                private_file(path)?;
            }
            let connection = connect(path)?;
            connection.execute_batch("PRAGMA journal_mode = WAL")?;
            Ok(connection)
        };
        let writer = Mutex::new(set_up().map_err(|cause| DatabaseError::Unreachable {
            url: path.display().to_string(),
            reason: cause.to_string(),
        })?);
        Ok(Self {
            path: path.to_owned(),
            writer,
            idle_readers: Mutex::default(),
            may_be_retired: false,
        })
    }

    pub fn even_if_retired(self) -> Self {
        Self { may_be_retired: true, ..self }
    }

    fn begin<'a>(
        &self,
        open: Open<'a>,
        begin: &str,
    ) -> Result<Box<dyn Transaction + 'a>, DatabaseError> {
        open.execute(begin, &[])?;
        match successor(&open)? {
            Some(url) if !self.may_be_retired => Err(DatabaseError::Retired(url)),
            _ => Ok(Box::new(open)),
        }
    }
}

/// The database to which the file was moved.
pub(super) fn successor(open: &dyn Transaction) -> Result<Option<String>, DatabaseError> {
    let mut url = None;
    if open.has_table(RETIRED)? {
        let query = format!("SELECT url FROM {RETIRED}");
        open.query(&query, &[], &mut |row| row.get::<String>(0).map(|found| url = Some(found)))?;
    }
    Ok(url)
}

/// The database holds password hashes and lawyers' notes.
fn private_file(path: &Path) -> std::io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(LONGEST_WAIT)?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")?;
    Ok(connection)
}

impl Engine for Sqlite {
    fn begin_reading(&self) -> Result<Box<dyn Transaction + '_>, DatabaseError> {
        let idle = self.idle_readers.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let connection = Some(idle.map_or_else(|| connect(&self.path), Ok)?);
        self.begin(Open::Reading { connection, idle: &self.idle_readers }, "BEGIN")
    }

    fn begin_writing(&self) -> Result<Box<dyn Transaction + '_>, DatabaseError> {
        let open = Open::Writing(self.writer.lock().unwrap_or_else(PoisonError::into_inner));
        self.begin(open, "BEGIN IMMEDIATE")
    }
}

impl Open<'_> {
    fn connection(&self) -> &Connection {
        match self {
            Self::Reading { connection, .. } => connection.as_ref().expect("it is taken on drop"),
            Self::Writing(connection) => connection,
        }
    }

    /// To SQLite `$2` is a name, numbered by where it first stands; `?2` is a number.
    fn prepare(&self, statement: &str) -> rusqlite::Result<rusqlite::CachedStatement<'_>> {
        self.connection().prepare_cached(&statement.replace('$', "?"))
    }
}

impl Transaction for Open<'_> {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<u64, DatabaseError> {
        Ok(self.prepare(statement)?.execute(params_from_iter(parameters))? as u64)
    }

    fn query(
        &self,
        query: &str,
        parameters: &[Value],
        visit: Visitor,
    ) -> Result<(), DatabaseError> {
        let mut statement = self.prepare(query)?;
        let (columns, mut own) = (statement.column_count(), Row(Vec::new()));
        let mut rows = statement.query(params_from_iter(parameters))?;
        while let Some(row) = rows.next()? {
            own.0.clear();
            for column in 0..columns {
                own.0.push(match row.get_ref(column)? {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(number) => Value::Integer(number),
                    ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
                    ValueRef::Text(_) | ValueRef::Real(_) => Value::Text(row.get(column)?),
                });
            }
            visit(&own)?;
        }
        Ok(())
    }

    fn script(&self, statements: &str) -> Result<(), DatabaseError> {
        Ok(self.connection().execute_batch(statements)?)
    }

    fn has_table(&self, name: &str) -> Result<bool, DatabaseError> {
        // Unlike `table_exists`, a query notices what another process has created.
        let query = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = $1";
        Ok(self.prepare(query)?.exists([name])?)
    }

    fn commit(self: Box<Self>) -> Result<(), DatabaseError> {
        self.execute("COMMIT", &[]).map(drop)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let has_ended = self.connection().is_autocommit() || self.execute("ROLLBACK", &[]).is_ok();
        if has_ended && let Self::Reading { connection, idle } = self {
            idle.lock().unwrap_or_else(PoisonError::into_inner).extend(connection.take());
        }
    }
}

impl ToSql for Value {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => ValueRef::Null.to_sql(place),
            Self::Integer(number) => number.to_sql(place),
            Self::Text(text) => text.to_sql(place),
            Self::Bytes(bytes) => bytes.to_sql(place),
        }
    }
}

impl From<rusqlite::Error> for DatabaseError {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Failed(cause.to_string())
    }
}
