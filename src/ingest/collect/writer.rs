//! The one thread that writes the log. Whatever arrives during one sync shares the next.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::backlog::Backlog;
use super::folder::LogFile;
use super::record::{FILE_HEADER_BYTES, FORMAT, Record, file_header};
use super::{AppendError, CollectorSettings};

const BUFFER_BYTES: usize = 256 << 10;
/// While this many files wait, only its size ends a file. An outage then leaves few, large shards.
const LONG_QUEUE: usize = 8;
/// A full log is mentioned this often.
const WARNING_PAUSE: Duration = Duration::from_mins(1);

pub struct Append {
    pub record: Record,
    pub answer: oneshot::Sender<Result<(), AppendError>>,
}

pub enum Command {
    Append(Append),
    Rotate,
    Close,
}

pub struct LogWriter {
    backlog: Arc<Backlog>,
    rotate_bytes: u64,
    rotate_interval: Duration,
    open: Option<OpenFile>,
    /// Appends that have their room in the log, and are not written yet.
    group: Vec<Append>,
    group_bytes: u64,
    warned: Option<Instant>,
}

struct OpenFile {
    /// Its `bytes` are those that are synced.
    name: LogFile,
    file: File,
    since: Instant,
}

impl LogWriter {
    pub fn new(backlog: Arc<Backlog>, settings: &CollectorSettings) -> Self {
        Self {
            backlog,
            // Room is freed a file at a time.
            rotate_bytes: settings.rotate_bytes.min(settings.log_limit / 4),
            rotate_interval: settings.rotate_interval,
            open: None,
            group: Vec::new(),
            group_bytes: 0,
            warned: None,
        }
    }

    pub fn run(mut self, commands: &Receiver<Command>) {
        loop {
            let first = match commands.recv_timeout(self.time_left()) {
                Ok(command) => Some(command),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => Some(Command::Close),
            };
            for command in first.into_iter().chain(commands.try_iter()) {
                match command {
                    Command::Append(append) => self.admit(append),
                    Command::Rotate => self.rotate(),
                    Command::Close => {
                        self.rotate();
                        return self.backlog.announce(|state| state.is_closed = true);
                    }
                }
                if self.synced_bytes() + self.group_bytes >= self.rotate_bytes {
                    self.rotate();
                }
            }
            self.commit();
            if self.time_left().is_zero() {
                self.rotate_unless_behind();
            }
        }
    }

    fn time_left(&self) -> Duration {
        let left = |open: &OpenFile| self.rotate_interval.saturating_sub(open.since.elapsed());
        self.open.as_ref().map_or(Duration::MAX, left)
    }

    fn synced_bytes(&self) -> u64 {
        self.open.as_ref().map_or(0, |open| open.name.bytes)
    }

    fn admit(&mut self, append: Append) {
        let Record { bytes, copies, .. } = append.record;
        let is_first = self.open.is_none() && self.group.is_empty();
        let bytes = bytes + if is_first { FILE_HEADER_BYTES as u64 } else { 0 };
        let has_room = self.backlog.report(|status| {
            let has_room = status.has_room_for(bytes);
            if has_room {
                status.log_bytes += bytes;
            } else {
                status.refused += copies;
            }
            has_room
        });
        if has_room {
            self.group_bytes += bytes;
            self.group.push(append);
            return;
        }
        if self.warned.is_none_or(|time| time.elapsed() >= WARNING_PAUSE) {
            self.warned = Some(Instant::now());
            tracing::error!("The log is full, so mail is refused until the archive has taken some");
        }
        let _ = append.answer.send(Err(AppendError::Full));
        self.rotate_unless_behind();
    }

    /// Writes and syncs the group, and only then answers it.
    fn commit(&mut self) {
        if self.group.is_empty() {
            return;
        }
        let (group, bytes) =
            (std::mem::take(&mut self.group), std::mem::take(&mut self.group_bytes));
        let outcome = self.write(&group, bytes).map_err(|cause| cause.to_string());
        let copies: u64 = group.iter().map(|append| append.record.copies).sum();
        let mut state = self.backlog.state();
        let earlier = std::mem::replace(&mut state.status.disk_error, outcome.clone().err());
        if outcome.is_ok() {
            state.status.appended += copies;
            state.status.syncs += 1;
            state.open_since = self.open.as_ref().map(|open| open.name.begun);
        } else {
            state.status.refused += copies;
            state.status.log_bytes -= bytes;
            state.disk_failed = Some(Instant::now());
        }
        drop(state);
        match (&outcome, earlier) {
            (Err(error), None) => {
                tracing::error!(error, "The log cannot be written, so mail is refused")
            }
            (Ok(()), Some(_)) => tracing::info!("The log can be written again"),
            _ => {}
        }
        if outcome.is_err() {
            self.abandon();
        }
        for append in group {
            let _ = append.answer.send(outcome.clone().map_err(AppendError::Disk));
        }
    }

    fn write(&mut self, group: &[Append], bytes: u64) -> io::Result<()> {
        let open = match &mut self.open {
            Some(open) => open,
            none => {
                let name = LogFile::begin();
                let file = File::create_new(self.backlog.folder.path_of(&name))?;
                none.insert(OpenFile { name, file, since: Instant::now() })
            }
        };
        let is_new = open.name.bytes == 0;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES.min(bytes as usize), &open.file);
        if is_new {
            out.write_all(&file_header(FORMAT))?;
        }
        group.iter().try_for_each(|append| append.record.write(&open.name.marker, &mut out))?;
        out.flush()?;
        drop(out);
        open.file.sync_data()?;
        if is_new {
            self.backlog.folder.sync()?;
        }
        open.name.bytes += bytes;
        Ok(())
    }

    /// After a failed sync, a second one can succeed without having written anything. So the file
    /// takes no more. If it cannot be cut back, its end is a torn tail or mail that came twice.
    fn abandon(&mut self) {
        let Some(OpenFile { name, file, .. }) = self.open.take() else { return };
        if name.bytes == 0 {
            let _ = fs::remove_file(self.backlog.folder.path_of(&name));
        } else {
            let _ = file.set_len(name.bytes);
            self.hand_over(name);
        }
    }

    fn rotate_unless_behind(&mut self) {
        let is_behind = self.backlog.state().rotated.len() >= LONG_QUEUE;
        match &mut self.open {
            Some(open) if is_behind => open.since = Instant::now(),
            _ => self.rotate(),
        }
    }

    fn rotate(&mut self) {
        self.commit();
        let Some(OpenFile { name, .. }) = self.open.take() else { return };
        let (sealed, folder) = (LogFile { is_open: false, ..name }, &self.backlog.folder);
        // Under its old name it is read just as well.
        let renamed = fs::rename(folder.path_of(&name), folder.path_of(&sealed));
        self.hand_over(if renamed.is_ok() { sealed } else { name });
    }

    fn hand_over(&self, file: LogFile) {
        self.backlog.announce(|state| {
            state.rotated.push_back(file);
            state.open_since = None;
        });
    }
}
