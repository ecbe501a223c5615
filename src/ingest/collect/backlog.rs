//! What the log holds, shared by the thread that writes it and the one that archives it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::AppendError;
use super::folder::{LogFile, LogFolder};

/// With less room than this, clients are told to go elsewhere before they send anything.
const LEAST_ROOM: u64 = 64 << 10;
/// So they are for this long after a write has failed. Only another write can show that it works.
const DISK_FAULT_LASTS: Duration = Duration::from_secs(5);

/// A collector's state. Counts are of copies, since it started.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct CollectorStatus {
    pub host: String,
    /// False while the log is full or its disk fails.
    pub accepting: bool,
    /// Acknowledged.
    pub appended: u64,
    /// Turned away because the log was full or its disk failed.
    pub refused: u64,
    /// Added to the archive.
    pub archived: u64,
    /// Left out because the archive had them: retries, and what was read again after a crash.
    pub already_archived: u64,
    /// How often the log was synced.
    pub syncs: u64,
    /// What the log holds. At 0, all acknowledged mail is in the archive.
    pub log_bytes: u64,
    pub log_limit: u64,
    /// When the oldest mail in the log came.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub waiting_since: Option<Timestamp>,
    /// Log files that could not be wholly read, and are kept in the folder `damaged`.
    pub damaged_files: u64,
    /// Shards of this collector that it has yet to index.
    pub unindexed_shards: u64,
    /// Null unless the last write to the log failed.
    pub disk_error: Option<String>,
    /// Null unless the last attempt to archive failed.
    pub archive_error: Option<String>,
    /// Null unless some of its mail could not be indexed.
    pub index_error: Option<String>,
}

pub struct Backlog {
    pub(super) folder: LogFolder,
    state: Mutex<State>,
    changed: Condvar,
}

pub(super) struct State {
    pub status: CollectorStatus,
    /// The first is being archived.
    pub rotated: VecDeque<LogFile>,
    /// When the file that is being written was begun.
    pub open_since: Option<Timestamp>,
    pub disk_failed: Option<Instant>,
    /// Nothing more will be rotated.
    pub is_closed: bool,
}

impl Backlog {
    pub(super) fn new(folder: LogFolder, files: Vec<LogFile>, host: String, limit: u64) -> Self {
        let log_bytes = files.iter().map(|file| file.bytes).sum();
        let state = State {
            status: CollectorStatus { host, log_bytes, log_limit: limit, ..Default::default() },
            rotated: files.into(),
            open_since: None,
            disk_failed: None,
            is_closed: false,
        };
        Self { folder, state: Mutex::new(state), changed: Condvar::new() }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a change that somebody may be waiting for.
    pub(super) fn announce(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    pub fn status(&self) -> CollectorStatus {
        let (accepting, damaged_files) = (self.check_room().is_ok(), self.folder.count_damaged());
        let state = self.state();
        let waiting_since = state.rotated.iter().map(|it| it.begun).chain(state.open_since).min();
        CollectorStatus { accepting, damaged_files, waiting_since, ..state.status.clone() }
    }

    /// The file in the log's folder that says so, if the archive has been opened before.
    pub fn reached_note(&self) -> Option<PathBuf> {
        self.folder.reached_note()
    }

    /// A full disk must not keep the log from being emptied, so a failure is only logged.
    pub fn note_reached(&self) {
        if let Err(error) = self.folder.note_reached() {
            tracing::warn!(%error, "The log's folder cannot be written");
        }
    }

    pub fn report<T>(&self, change: impl FnOnce(&mut CollectorStatus) -> T) -> T {
        change(&mut self.state().status)
    }

    pub(super) fn check_room(&self) -> Result<(), AppendError> {
        let state = self.state();
        let is_recent = state.disk_failed.is_some_and(|time| time.elapsed() < DISK_FAULT_LASTS);
        match &state.status.disk_error {
            _ if state.is_closed => Err(AppendError::Stopping),
            Some(reason) if is_recent => Err(AppendError::Disk(reason.clone())),
            _ if !state.status.has_room_for(LEAST_ROOM) => Err(AppendError::Full),
            _ => Ok(()),
        }
    }

    /// Waits for a rotated file. False once the log is closed and empty.
    pub fn wait_for_mail(&self) -> bool {
        let is_idle = |state: &mut State| state.rotated.is_empty() && !state.is_closed;
        let state = self.changed.wait_while(self.state(), is_idle);
        !state.unwrap_or_else(PoisonError::into_inner).rotated.is_empty()
    }

    /// Ends early if the log is closed.
    pub fn pause(&self, time: Duration) {
        drop(self.changed.wait_timeout_while(self.state(), time, |state| !state.is_closed));
    }

    pub fn is_closed(&self) -> bool {
        self.state().is_closed
    }
}

impl CollectorStatus {
    /// An empty log takes an append of any size, which would otherwise be refused for ever.
    pub(super) fn has_room_for(&self, bytes: u64) -> bool {
        self.log_bytes == 0 || self.log_bytes + bytes <= self.log_limit
    }
}
