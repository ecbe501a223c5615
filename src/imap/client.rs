//! Outlasts dropped connections and throttling.

use std::time::{Duration, Instant};

use super::{Connection, ImapError, Login};
use crate::model::{Notice, Progress};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// Some servers hang up whenever they come to a damaged message.
const MOST_DROPS_AT_ONE_MESSAGE: u32 = 3;

pub struct Client<'a> {
    login: &'a Login,
    progress: &'a dyn Progress,
    largest_message: u64,
    connection: Option<Connection>,
    has_connected: bool,
}

impl<'a> Client<'a> {
    /// It connects when it is first used.
    pub fn new(login: &'a Login, largest_message: u64, progress: &'a dyn Progress) -> Self {
        Self { login, progress, largest_message, connection: None, has_connected: false }
    }

    /// Runs `step` until it has an answer, on a new connection each time. So it may have had its
    /// effect before.
    pub fn run<T>(
        &mut self,
        step: impl FnMut(&mut Connection) -> Result<T, ImapError>,
    ) -> Result<T, ImapError> {
        self.run_through(u32::MAX, step)
    }

    /// The same, for a step that may itself be why the connection drops or the server says that it
    /// is busy. If that lasts, the error is not fatal.
    pub fn run_warily<T>(
        &mut self,
        step: impl FnMut(&mut Connection) -> Result<T, ImapError>,
    ) -> Result<T, ImapError> {
        self.run_through(MOST_DROPS_AT_ONE_MESSAGE, step)
    }

    fn run_through<T>(
        &mut self,
        most_drops: u32,
        mut step: impl FnMut(&mut Connection) -> Result<T, ImapError>,
    ) -> Result<T, ImapError> {
        let (mut failures, mut drops, retries) = (0, 0, self.login.retries);
        loop {
            let error = match self.connect() {
                Err(error) => error,
                Ok(mut connection) => {
                    let outcome = step(&mut connection);
                    if std::mem::take(&mut connection.has_advanced) {
                        (failures, drops) = (0, 0);
                    }
                    match outcome {
                        Ok(_) | Err(ImapError::Refused(_) | ImapError::Renumbered) => {
                            self.connection = Some(connection);
                            return outcome;
                        }
                        Err(lost @ ImapError::Lost(_)) => {
                            drops += 1;
                            if drops >= most_drops || failures >= retries {
                                return Err(lost);
                            }
                            lost
                        }
                        Err(busy @ ImapError::Busy(_))
                            if failures >= retries && most_drops < u32::MAX =>
                        {
                            return Err(busy);
                        }
                        Err(error) => error,
                    }
                }
            };
            if error.ends_all_work() {
                return Err(error);
            }
            if failures >= retries {
                return Err(error.given_up());
            }
            self.pause(&error, failures)?;
            failures += 1;
        }
    }

    fn connect(&mut self) -> Result<Connection, ImapError> {
        if let Some(connection) = self.connection.take() {
            return Ok(connection);
        }
        match Connection::open(self.login, self.largest_message) {
            // More likely a typing error than an outage.
            Err(error @ ImapError::Unreachable(_)) if !self.has_connected => {
                Err(ImapError::Fatal(error.to_string()))
            }
            outcome => {
                self.has_connected = true;
                outcome
            }
        }
    }

    fn pause(&self, error: &ImapError, earlier: u32) -> Result<(), ImapError> {
        let length = LONGEST_PAUSE.min(FIRST_PAUSE * (1 << earlier.min(16)));
        let seconds = length.as_secs_f32();
        self.progress.notice(Notice::Warning(format!("Trying again in {seconds} s, as {error}")));
        let began = Instant::now();
        while began.elapsed() < length {
            if self.progress.is_halted() {
                return Err(ImapError::Halted);
            }
            std::thread::sleep(FIRST_PAUSE / 5);
        }
        Ok(())
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.sign_out();
        }
    }
}
