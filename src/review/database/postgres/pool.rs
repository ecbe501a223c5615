//! A bounded number of connections, made when they are needed and replaced when they break.

use std::sync::mpsc;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use postgres::Client;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{PostgresUrl, explain, is_loss_of_connection};
use crate::net;
use crate::review::DatabaseError;
use crate::review::database::LONGEST_WAIT;

#[derive(Clone)]
pub struct Connector {
    url: Arc<PostgresUrl>,
    tls: Option<MakeRustlsConnect>,
}

impl Connector {
    pub fn new(url: &Arc<PostgresUrl>) -> Result<Self, String> {
        let tls = url.has_tls().then(|| net::client_tls(url.authorities.as_deref())).transpose()?;
        Ok(Self { url: url.clone(), tls: tls.map(MakeRustlsConnect::new) })
    }

    /// The client's own time limit ends once a socket is open, so it would wait for ever on a
    /// port where nothing answers.
    fn connect(&self) -> Result<Client, String> {
        let (Self { url, tls }, (sender, outcome)) = (self.clone(), mpsc::channel());
        let hosts = url.config.get_hosts().len() as u32;
        let limit = url.config.get_connect_timeout().map_or(LONGEST_WAIT, |it| *it * (hosts + 2));
        thread::spawn(move || {
            let _ = sender.send(match tls {
                Some(tls) => url.config.connect(tls),
                None => url.config.connect(postgres::NoTls),
            });
        });
        let outcome = outcome.recv_timeout(limit).map_err(|_| "it does not answer".to_owned())?;
        outcome.map_err(|error| match explain(&error) {
            reason if reason.contains("password missing") => "it asks for a password, which \
                --database-password-file or MAILQUARRY_DATABASE_PASSWORD gives"
                .to_owned(),
            reason if reason.contains("TLS handshake") => format!(
                "{reason} (in the URL, sslrootcert=FILE names whom to trust, and sslmode=disable \
                 goes without TLS)"
            ),
            reason => reason,
        })
    }
}

pub struct Pool {
    connector: Connector,
    state: Mutex<State>,
    returned: Condvar,
}

struct State {
    idle: Vec<Client>,
    /// How many more may be lent.
    free: usize,
}

/// One of the pool's places. Its connection, if it still has one, goes back when it is dropped.
pub struct Loan<'a> {
    pool: &'a Pool,
    pub client: Option<Client>,
}

impl Pool {
    pub fn new(connector: Connector, size: usize) -> Self {
        let state = Mutex::new(State { idle: Vec::new(), free: size });
        Self { connector, state, returned: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn unreachable(&self, reason: String) -> DatabaseError {
        DatabaseError::Unreachable { url: self.connector.url.to_string(), reason }
    }

    /// Lends a connection on which `begin` has run. An idle one may have been closed by a restart;
    /// as it has done nothing yet, a new one takes its place unnoticed.
    pub fn begin(&self, begin: &str) -> Result<Loan<'_>, DatabaseError> {
        let mut loan = self.wait_for_place()?;
        if let Some(mut client) = loan.client.take() {
            match client.batch_execute(begin) {
                Ok(()) => {
                    loan.client = Some(client);
                    return Ok(loan);
                }
                Err(error) if is_loss_of_connection(&error) => {}
                // A writer that has waited too long does not wait as long again.
                Err(error) => return Err(self.unreachable(explain(&error))),
            }
        }
        let mut client = self.connector.connect().map_err(|reason| self.unreachable(reason))?;
        client.batch_execute(begin).map_err(|error| self.unreachable(explain(&error)))?;
        loan.client = Some(client);
        Ok(loan)
    }

    fn wait_for_place(&self) -> Result<Loan<'_>, DatabaseError> {
        let waited = self.returned.wait_timeout_while(self.lock(), LONGEST_WAIT, |it| it.free == 0);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if state.free == 0 {
            return Err(self.unreachable("every connection to it is busy".to_owned()));
        }
        state.free -= 1;
        Ok(Loan { pool: self, client: state.idle.pop() })
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.lock();
        state.idle.extend(self.client.take());
        state.free += 1;
        self.pool.returned.notify_one();
    }
}
