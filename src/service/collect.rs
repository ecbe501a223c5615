//! The work behind a collector's log: archiving it, indexing that, and compacting. Each has a
//! thread, so that none waits for the next. Any of it may be killed at any moment.

mod indexing;

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use self::indexing::Indexing;
use super::{Service, ServiceError, Site};
use crate::archive::ArchiveError;
use crate::ingest::{Backlog, Collector, Written};
use crate::maintain::CompactOptions;

/// How long the start waits for the archive, so that one that is up exists before mail is taken.
const START_PATIENCE: Duration = Duration::from_secs(3);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

type Attempt<T> = Result<T, Box<dyn Error>>;

/// Ends once the collector is closed and its mail is archived and indexed, or cannot be.
pub struct Collecting(JoinHandle<()>);

impl Collecting {
    /// Without `upkeep`, indexing and compacting are left to other workers.
    pub fn start(site: &Site, collector: &Arc<Collector>, upkeep: Option<CompactOptions>) -> Self {
        let (site, collector) = (site.clone(), collector.clone());
        let (tried, first_try) = mpsc::channel();
        let thread = thread::spawn(move || {
            let backlog = collector.backlog();
            let open = || {
                let opened = open_archive(&site, backlog);
                if let Ok(service) = &opened {
                    collector.set_message_limit(service.archive.schema().limits.message_bytes);
                }
                let _ = tried.send(());
                let service = opened?;
                backlog.forget_removed_damage(&service.archive)?;
                Ok(Arc::new(service))
            };
            let Some(service) = persist(backlog, open) else { return };
            let (to_index, written) = mpsc::channel();
            thread::scope(|scope| {
                match upkeep {
                    Some(options) => {
                        let service = &service;
                        scope.spawn(move || Indexing::new(service, backlog, options).run(&written));
                    }
                    None => drop(written),
                }
                archive_log(&service, &collector, to_index);
            });
        });
        let _ = first_try.recv_timeout(START_PATIENCE);
        Self(thread)
    }

    pub fn has_ended(&self) -> bool {
        self.0.is_finished()
    }
}

/// Creates it only the first time. Otherwise, before its disk is mounted, the log would be emptied
/// into a new archive that the mount then hides.
fn open_archive(site: &Site, backlog: &Backlog) -> Attempt<Service> {
    let Some(note) = backlog.reached_note() else {
        let service = Service::open_or_create(site, None)?;
        backlog.note_reached();
        return Ok(service);
    };
    Service::open(site).map_err(|error| match error {
        ServiceError::Archive(ArchiveError::Missing(place)) => format!(
            "the archive at {place} is gone; put it back or mount its disk, or delete {} to start \
             a new one",
            note.display()
        )
        .into(),
        other => other.into(),
    })
}

fn archive_log(service: &Service, collector: &Collector, to_index: Sender<Written>) {
    let (backlog, archive) = (collector.backlog(), &service.archive);
    while backlog.wait_for_mail() {
        let mut written = Vec::new();
        let drain = || {
            backlog.forget_removed_damage(archive)?;
            Ok(backlog.drain_one(archive, &mut written)?)
        };
        let outcome = persist(backlog, drain);
        written.into_iter().for_each(|batch| _ = to_index.send(batch));
        if outcome.is_none() {
            return;
        }
        collector.set_message_limit(archive.schema().limits.message_bytes);
    }
}

/// Tries until it works. Once the log is closed, it tries one more time.
fn persist<T>(backlog: &Backlog, mut work: impl FnMut() -> Attempt<T>) -> Option<T> {
    let mut pause = FIRST_PAUSE;
    loop {
        let is_last = backlog.is_closed();
        let outcome = attempt(&mut work);
        let error = outcome.as_ref().err().cloned();
        match (backlog.report(|it| std::mem::replace(&mut it.archive_error, error.clone())), error)
        {
            (None, Some(error)) => tracing::warn!(error, "Mail waits in the log"),
            (Some(_), Some(error)) => tracing::debug!(error, "Mail still waits in the log"),
            (Some(_), None) => tracing::info!("The archive takes mail again"),
            (None, None) => {}
        }
        if outcome.is_ok() || is_last {
            return outcome.ok();
        }
        backlog.pause(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// A panic must not end a thread that the acknowledged mail depends on.
fn attempt<T>(work: impl FnOnce() -> Attempt<T>) -> Result<T, String> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    outcome.map_err(|_| "mailquarry met a fault of its own")?.map_err(|error| error.to_string())
}
