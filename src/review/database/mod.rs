//! The one narrow way to a database. Statements are in the SQL that SQLite and PostgreSQL share,
//! with `$1`, `$2` for parameters and the types `BIGINT`, `TEXT` and `BYTEA`.

mod moving;
mod postgres;
mod rows;
mod sqlite;
#[cfg(test)]
mod tests;
mod url;
mod value;

use std::time::Duration;

use super::migrations;
pub use moving::Moved;
pub(super) use rows::row;
pub use url::DatabaseUrl;
pub use value::{FromValue, Json, Row, ToValue, Value};

/// How long a transaction waits for its turn.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, thiserror::Error)]
pub enum DatabaseError {
    #[error("cannot use the review database {url}: {reason}; --database names another")]
    Unreachable { url: String, reason: String },
    #[error("the review database was moved to {0}; name that with --database")]
    Retired(String),
    #[error("nothing was moved: {0}")]
    NotMoved(String),
    #[error(
        "the review database has format version {found}, and this program knows {known}; use a newer mailquarry"
    )]
    Newer { found: u64, known: u64 },
    #[error("the review database failed: {0}")]
    Failed(String),
}

type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<(), DatabaseError>;

/// An open transaction, which is rolled back if it is dropped.
trait Transaction {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<u64, DatabaseError>;
    fn query(&self, query: &str, parameters: &[Value], visit: Visitor)
    -> Result<(), DatabaseError>;
    /// Several statements without parameters.
    fn script(&self, statements: &str) -> Result<(), DatabaseError>;
    fn has_table(&self, name: &str) -> Result<bool, DatabaseError>;
    fn commit(self: Box<Self>) -> Result<(), DatabaseError>;
}

trait Engine: Send + Sync {
    /// It sees one state of the database.
    fn begin_reading(&self) -> Result<Box<dyn Transaction + '_>, DatabaseError>;
    /// Writers take turns, across all processes.
    fn begin_writing(&self) -> Result<Box<dyn Transaction + '_>, DatabaseError>;
}

pub struct Database(Box<dyn Engine>);

/// Runs statements in one transaction.
pub struct Sql<'a>(Box<dyn Transaction + 'a>);

pub type Parameters<'a> = &'a [&'a dyn ToValue];

impl Database {
    /// Creates a SQLite file if there is none, and brings its tables up to date.
    pub fn open(url: &DatabaseUrl) -> Result<Self, DatabaseError> {
        match url {
            DatabaseUrl::Sqlite(path) => Self::with_engine(sqlite::Sqlite::open(path)?),
            DatabaseUrl::Postgres(url) => Self::with_engine(self::postgres::Postgres::open(url)?),
        }
    }

    fn with_engine(engine: impl Engine + 'static) -> Result<Self, DatabaseError> {
        let database = Self(Box::new(engine));
        migrations::apply(&database, migrations::VERSIONS)?;
        Ok(database)
    }

    pub fn read<T, E: From<DatabaseError>>(
        &self,
        work: impl FnOnce(&Sql) -> Result<T, E>,
    ) -> Result<T, E> {
        work(&Sql(self.0.begin_reading()?))
    }

    /// All of `work` is made durable, or none of it. Every other writer waits meanwhile, so `work`
    /// must not search, or start another write.
    pub fn write<T, E: From<DatabaseError>>(
        &self,
        work: impl FnOnce(&Sql) -> Result<T, E>,
    ) -> Result<T, E> {
        let sql = Sql(self.0.begin_writing()?);
        let result = work(&sql)?;
        sql.0.commit()?;
        Ok(result)
    }
}

impl Sql<'_> {
    /// Gives the number of rows that changed.
    pub fn execute(&self, statement: &str, parameters: Parameters) -> Result<u64, DatabaseError> {
        self.0.execute(statement, &values(parameters))
    }

    pub fn query<T>(
        &self,
        query: &str,
        parameters: Parameters,
        mut read: impl FnMut(&Row) -> Result<T, DatabaseError>,
    ) -> Result<Vec<T>, DatabaseError> {
        let mut rows = Vec::new();
        self.0.query(query, &values(parameters), &mut |row| read(row).map(|it| rows.push(it)))?;
        Ok(rows)
    }

    /// For a query with at most one row.
    pub fn first<T>(
        &self,
        query: &str,
        parameters: Parameters,
        read: impl FnMut(&Row) -> Result<T, DatabaseError>,
    ) -> Result<Option<T>, DatabaseError> {
        Ok(self.query(query, parameters, read)?.into_iter().next())
    }

    /// For a query that gives one number, such as a count. No row, or NULL, is 0.
    pub fn number(&self, query: &str, parameters: Parameters) -> Result<u64, DatabaseError> {
        Ok(self.first(query, parameters, |row| row.get::<Option<u64>>(0))?.flatten().unwrap_or(0))
    }

    pub(super) fn script(&self, statements: &str) -> Result<(), DatabaseError> {
        self.0.script(statements)
    }

    pub(super) fn has_table(&self, name: &str) -> Result<bool, DatabaseError> {
        self.0.has_table(name)
    }
}

fn values(parameters: Parameters) -> Vec<Value> {
    parameters.iter().map(|parameter| parameter.to_value()).collect()
}
