//! What a listener hands its mail to.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use jiff::{Timestamp, Unit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::folder::LogFolder;
use super::record::Record;
use super::writer::{Append, Command, LogWriter};
use super::{Backlog, Parcel};
use crate::archive::UNASSIGNED;
use crate::model::{ContentHash, DocumentId, Limits, grouped};
use crate::storage::Location;

const LONGEST_BUCKET: usize = 100;
/// What all clients together may have on its way into the log, unless single messages are larger.
const BYTES_IN_FLIGHT: u64 = 64 << 20;
/// Hashing more than this would hold up other clients' requests.
const QUICK_BYTES: usize = 256 << 10;

pub struct CollectorSettings {
    pub folder: PathBuf,
    pub host: String,
    pub log_limit: u64,
    pub rotate_bytes: u64,
    pub rotate_interval: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AppendError {
    #[error("the collector's log is full until the archive has taken some of it; try again later")]
    Full,
    #[error("the collector cannot write its log: {0}; try again later")]
    Disk(String),
    #[error("the collector is stopping; try again later")]
    Stopping,
    #[error("the message is larger than the limit of {} bytes (message_bytes)", grouped(*limit))]
    TooLarge { limit: u64 },
    #[error("{0}")]
    Invalid(String),
}

impl AppendError {
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Full | Self::Disk(_) | Self::Stopping)
    }
}

pub struct Collector {
    backlog: Arc<Backlog>,
    commands: mpsc::Sender<Command>,
    host: String,
    message_limit: AtomicU64,
    memory: Arc<Semaphore>,
}

/// A share of the memory for mail on its way in, until this is dropped.
pub struct Reservation {
    _permit: Option<OwnedSemaphorePermit>,
}

impl Collector {
    /// Asks nothing of the archive, which may be down.
    pub fn open(settings: &CollectorSettings, archive: &Location) -> io::Result<Self> {
        let (folder, files) = LogFolder::open(&settings.folder, archive)?;
        let host = settings.host.clone();
        let backlog = Arc::new(Backlog::new(folder, files, host.clone(), settings.log_limit));
        let (commands, received) = mpsc::channel();
        let writer = LogWriter::new(backlog.clone(), settings);
        std::thread::Builder::new().name("log".into()).spawn(move || writer.run(&received))?;
        Ok(Self {
            backlog,
            commands,
            host,
            message_limit: Limits::default().message_bytes.into(),
            memory: Arc::new(Semaphore::new(BYTES_IN_FLIGHT as usize)),
        })
    }

    /// Whether a collector has had its log in this folder.
    pub fn has_used(folder: &Path) -> bool {
        LogFolder::is_at(folder)
    }

    pub fn backlog(&self) -> &Backlog {
        &self.backlog
    }

    /// The schema's limit, or the default until the archive has answered.
    pub fn message_limit(&self) -> u64 {
        self.message_limit.load(Ordering::Relaxed)
    }

    pub fn set_message_limit(&self, bytes: u64) {
        self.message_limit.store(bytes, Ordering::Relaxed);
    }

    /// Whether an append is likely to be taken now.
    pub fn check_room(&self) -> Result<(), AppendError> {
        self.backlog.check_room()
    }

    /// Waits until there is memory for a message. No one client can take it all.
    pub async fn reserve(&self, bytes: u64) -> Reservation {
        let permits = bytes.min(BYTES_IN_FLIGHT / 2) as u32;
        Reservation { _permit: self.memory.clone().acquire_many_owned(permits).await.ok() }
    }

    /// Gives an id for each envelope, once all the parcels are durable. After a retryable error
    /// either all or none of them are archived, and sending them again adds no second copy.
    pub async fn append(&self, parcels: Vec<Parcel>) -> Result<Vec<DocumentId>, AppendError> {
        let parcels = self.completed(parcels)?;
        let (ids, record) = match parcels.iter().map(|it| it.raw.len()).sum::<usize>() {
            ..=QUICK_BYTES => identify(parcels),
            _ => tokio::task::spawn_blocking(|| identify(parcels))
                .await
                .map_err(|_| AppendError::Stopping)?,
        };
        let (answer, answered) = oneshot::channel();
        self.send(Command::Append(Append { record, answer }));
        answered.await.unwrap_or(Err(AppendError::Stopping)).map(|()| ids)
    }

    fn completed(&self, mut parcels: Vec<Parcel>) -> Result<Vec<Parcel>, AppendError> {
        if parcels.is_empty() || parcels.iter().any(|it| it.envelopes.is_empty()) {
            return Err(AppendError::Invalid("there is no message to append".into()));
        }
        let limit = self.message_limit();
        if parcels.iter().any(|it| it.raw.len() as u64 > limit) {
            return Err(AppendError::TooLarge { limit });
        }
        let now = Timestamp::now().round(Unit::Second).ok();
        for envelope in parcels.iter_mut().flat_map(|it| &mut it.envelopes) {
            let bucket = envelope.bucket.as_deref().map(checked_bucket).transpose();
            envelope.bucket = bucket.map_err(AppendError::Invalid)?;
            envelope.host = Some(self.host.clone());
            envelope.container_date = envelope.container_date.or(now);
            if envelope.custodian.trim().is_empty() {
                envelope.custodian = UNASSIGNED.to_owned();
            }
        }
        Ok(parcels)
    }

    /// Sends what the log holds to the archive now.
    pub fn rotate(&self) {
        self.send(Command::Rotate);
    }

    /// Rotates for the last time.
    pub fn close(&self) {
        self.send(Command::Close);
    }

    /// A writer that has ended drops the command, and with it the sender of any answer.
    fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }
}

fn identify(parcels: Vec<Parcel>) -> (Vec<DocumentId>, Record) {
    let (mut ids, mut hashed) = (Vec::new(), Vec::with_capacity(parcels.len()));
    for parcel in parcels {
        let sha256 = ContentHash::of(&parcel.raw);
        ids.extend(parcel.envelopes.iter().map(|envelope| envelope.id_of(&sha256)));
        hashed.push((sha256, parcel));
    }
    (ids, Record::new(hashed))
}

/// The name in lower case, so that a retry in another spelling gets the same ids.
pub fn checked_bucket(name: &str) -> Result<String, String> {
    let name = name.to_lowercase();
    let is_allowed = |it: char| it.is_alphanumeric() || matches!(it, '-' | '_' | '.');
    let is_name = name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed);
    if !is_name || name.chars().count() > LONGEST_BUCKET {
        return Err(format!(
            "a bucket's name is a letter or a digit and then letters, digits, `-`, `_` and `.`, \
             {LONGEST_BUCKET} at most"
        ));
    }
    Ok(name)
}
