//! PostgreSQL, made to behave as SQLite does: one writer at a time, readers that see one state,
//! and text that is compared by its bytes. A statement is one round trip and is planned for its own
//! parameters, so a connection keeps nothing between transactions.

mod pool;
mod url;
mod values;

use std::cell::RefCell;
use std::error::Error;
use std::sync::Arc;

use postgres::Client;
use postgres::error::{Severity, SqlState};
use postgres::fallible_iterator::FallibleIterator;

use super::{DatabaseError, Engine, LONGEST_WAIT, Row, Transaction, Value, Visitor};
use pool::{Connector, Loan, Pool};
pub use url::PostgresUrl;

const MOST_READERS: usize = 10;
/// The key of the advisory lock that a writer holds. Every version must use the same.
const WRITERS_TURN: i64 = i64::from_be_bytes(*b"mquarry1");
/// A writer whose process or machine has frozen keeps the others waiting no longer.
const LONGEST_PAUSE_SECONDS: u64 = 60;

pub struct Postgres {
    readers: Pool,
    writer: Pool,
}

struct Open<'a> {
    pool: &'a Pool,
    loan: RefCell<Loan<'a>>,
    /// After an error PostgreSQL answers `COMMIT` with a rollback, and calls that a success.
    fault: RefCell<Option<DatabaseError>>,
    is_committed: bool,
}

impl Postgres {
    pub fn open(url: &Arc<PostgresUrl>) -> Result<Self, DatabaseError> {
        let connector = Connector::new(url)
            .map_err(|reason| DatabaseError::Unreachable { url: url.to_string(), reason })?;
        let readers = Pool::new(connector.clone(), MOST_READERS);
        let engine = Self { readers, writer: Pool::new(connector, 1) };
        let mut encoding = String::new();
        engine.begin_reading()?.query(
            "SELECT current_setting('server_encoding')",
            &[],
            &mut |row| row.get(0).map(|found| encoding = found),
        )?;
        // SQL_ASCII stores whatever bytes it is given.
        if encoding != "UTF8" && encoding != "SQL_ASCII" {
            let reason = format!("its encoding is {encoding}, and it must be UTF8");
            return Err(engine.readers.unreachable(reason));
        }
        Ok(engine)
    }
}

impl Engine for Postgres {
    fn begin_reading(&self) -> Result<Box<dyn Transaction + '_>, DatabaseError> {
        Open::begin(&self.readers, "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    }

    /// A stricter level would fix what the writer sees before its turn has come.
    fn begin_writing(&self) -> Result<Box<dyn Transaction + '_>, DatabaseError> {
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; \
             SET LOCAL lock_timeout = '{}s'; \
             SET LOCAL idle_in_transaction_session_timeout = '{LONGEST_PAUSE_SECONDS}s'; \
             SELECT set_config('synchronous_commit', 'on', true) \
               WHERE current_setting('synchronous_commit') = 'off'; \
             SELECT pg_advisory_xact_lock({WRITERS_TURN})",
            LONGEST_WAIT.as_secs()
        );
        Open::begin(&self.writer, &begin)
    }
}

impl<'a> Open<'a> {
    fn begin(pool: &'a Pool, begin: &str) -> Result<Box<dyn Transaction + 'a>, DatabaseError> {
        let loan = RefCell::new(pool.begin(begin)?);
        Ok(Box::new(Self { pool, loan, fault: RefCell::new(None), is_committed: false }))
    }

    fn run<T>(
        &self,
        work: impl FnOnce(&mut Client) -> Result<T, postgres::Error>,
    ) -> Result<T, DatabaseError> {
        if let Some(fault) = &*self.fault.borrow() {
            return Err(fault.clone());
        }
        let mut loan = self.loan.borrow_mut();
        work(loan.client.as_mut().expect("it is taken only on drop")).map_err(|error| {
            let fault = match is_loss_of_connection(&error) {
                true => self.pool.unreachable(explain(&error)),
                false => DatabaseError::Failed(explain(&error)),
            };
            self.fault.borrow_mut().insert(fault).clone()
        })
    }
}

impl Transaction for Open<'_> {
    fn execute(&self, statement: &str, parameters: &[Value]) -> Result<u64, DatabaseError> {
        let owned: Vec<_> = parameters.iter().map(values::parameter).collect();
        let typed: Vec<_> = owned.iter().map(|(value, kind)| (&**value, kind.clone())).collect();
        self.run(|client| client.execute_typed(statement, &typed))
    }

    fn query(
        &self,
        query: &str,
        parameters: &[Value],
        visit: Visitor,
    ) -> Result<(), DatabaseError> {
        let owned: Vec<_> = parameters.iter().map(values::parameter).collect();
        let typed = owned.iter().map(|(value, kind)| (&**value, kind.clone()));
        self.run(|client| {
            let (mut rows, mut own) = (client.query_typed_raw(query, typed)?, Row(Vec::new()));
            while let Some(row) = rows.next()? {
                own.0.clear();
                for index in 0..row.len() {
                    own.0.push(values::column(&row, index)?);
                }
                if let Err(error) = visit(&own) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    /// The database's own collation would sort names and times by the rules of some language.
    fn script(&self, statements: &str) -> Result<(), DatabaseError> {
        self.run(|client| client.batch_execute(&statements.replace(" TEXT", " TEXT COLLATE \"C\"")))
    }

    fn has_table(&self, name: &str) -> Result<bool, DatabaseError> {
        let query =
            "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1";
        Ok(self.execute(query, &[Value::Text(name.to_owned())])? > 0)
    }

    fn commit(mut self: Box<Self>) -> Result<(), DatabaseError> {
        self.run(|client| client.batch_execute("COMMIT"))?;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.is_committed {
            self.loan.get_mut().client.take_if(|client| client.batch_execute("ROLLBACK").is_err());
        }
    }
}

fn is_loss_of_connection(error: &postgres::Error) -> bool {
    let severity = error.as_db_error().and_then(|it| it.parsed_severity());
    error.is_closed()
        || matches!(severity, Some(Severity::Fatal | Severity::Panic))
        || error.source().is_some_and(|cause| cause.is::<std::io::Error>())
}

/// Without the server's details, which may quote a row.
fn explain(error: &postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) if *refusal.code() == SqlState::INSUFFICIENT_PRIVILEGE => {
            format!("{} (the URL's user should own the database and its tables)", refusal.message())
        }
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
