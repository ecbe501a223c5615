//! Writes a file, and starts it again when a DataNode or the NameNode fails under it.
//!
//! `hdfs-native` cannot repeat a call whose reply was lost, nor ask for a block away from a
//! DataNode that is down, which the NameNode goes on offering for ten minutes. So an upload keeps a
//! local copy of what it has sent.

use std::io::{self, ErrorKind, Read, Seek, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use bytes::Bytes;
use tempfile::SpooledTempFile;

use super::Cluster;
use super::draft::Draft;
use crate::storage::contract::LONGEST_UNTOUCHED;
use crate::storage::error::earlier_write_failed;
use crate::storage::{Location, StorageError, Upload};

/// Each request has its own deadline.
const REQUEST_BYTES: usize = 1 << 20;
const COPY_BYTES_IN_MEMORY: usize = 2 << 20;
const LARGEST_COPY_BYTES: u64 = 2 << 30;
/// Holds a whole shard.
const LARGE_BLOCK_BYTES: u64 = 512 << 20;

/// In a cluster with no DataNode to spare, only a file with fewer replicas can miss a dead one.
const ATTEMPTS_WITH_ALL_REPLICAS: u32 = 3;
const ATTEMPTS_PER_REPLICA_LESS: u32 = 20;
const MOST_ATTEMPTS: u32 = 64;
const MOST_TIMEOUTS_LOST: u32 = 10;
const PAUSE_PER_FAILURE: Duration = Duration::from_millis(10);

pub(super) struct HdfsUpload {
    cluster: Arc<Cluster>,
    target: Location,
    draft: Draft,
    buffer: Vec<u8>,
    /// All that has left the buffer. `None` once it has outgrown its limit or the local disk.
    copy: Option<SpooledTempFile>,
    sent_bytes: u64,
    pub(super) touched: Instant,
    failures: u32,
    time_lost: Duration,
    /// What the file is to have in the end, if the draft has less.
    full_replication: Option<u32>,
    has_failed: bool,
}

impl HdfsUpload {
    pub fn start(cluster: &Arc<Cluster>, target: &Location) -> Result<Self, StorageError> {
        let draft = Draft::create(cluster, target, &cluster.site.write_options())
            .map_err(|error| StorageError::new("create", target, error))?;
        Ok(Self {
            cluster: Arc::clone(cluster),
            target: target.clone(),
            draft,
            buffer: Vec::new(),
            copy: Some(SpooledTempFile::new(COPY_BYTES_IN_MEMORY)),
            sent_bytes: 0,
            touched: Instant::now(),
            failures: 0,
            time_lost: Duration::ZERO,
            full_replication: None,
            has_failed: false,
        })
    }

    /// Makes the content durable, and gives it its name.
    pub fn publish(&mut self, overwrite: bool) -> io::Result<()> {
        self.send(true)?;
        if let Some(copies) = self.full_replication {
            // The NameNode adds the missing replicas as soon as it has somewhere to put them.
            self.draft.set_replication(copies)?;
        }
        self.draft.rename(&self.target, overwrite)
    }

    fn send(&mut self, is_last: bool) -> io::Result<()> {
        if mem::replace(&mut self.has_failed, true) {
            return Err(earlier_write_failed());
        }
        let bytes = Bytes::from(mem::take(&mut self.buffer));
        self.sent_bytes += bytes.len() as u64;
        self.copy.take_if(|copy| {
            self.sent_bytes > LARGEST_COPY_BYTES || copy.write_all(&bytes).is_err()
        });

        let mut began = Instant::now();
        let mut written = self.draft.write(bytes);
        while let Err(error) =
            written.and_then(|()| if is_last { self.draft.close() } else { Ok(()) })
        {
            self.failures += 1;
            self.time_lost += mem::replace(&mut began, Instant::now()).elapsed();
            if !self.is_worth_another_attempt(&error) {
                return Err(error);
            }
            thread::sleep(PAUSE_PER_FAILURE * self.failures);
            self.replace_draft(is_last)?;
            written = self.send_copy();
        }
        self.has_failed = false;
        Ok(())
    }

    fn is_worth_another_attempt(&self, error: &io::Error) -> bool {
        use ErrorKind::{NotFound, PermissionDenied, QuotaExceeded, StorageFull};
        !matches!(error.kind(), NotFound | PermissionDenied | QuotaExceeded | StorageFull)
            && self.copy.is_some()
            && self.failures < MOST_ATTEMPTS
            && self.time_lost < self.cluster.site.timeout * MOST_TIMEOUTS_LOST
    }

    fn replace_draft(&mut self, is_last: bool) -> io::Result<()> {
        // This also fails if a purge has deleted the draft, which must not come back.
        let replication = self.full_replication.unwrap_or(0).max(self.draft.replication()?);
        let mut options = self.cluster.site.write_options();
        // Every further block would be another chance to be sent to the dead DataNode.
        let expected = if is_last { 0 } else { LARGE_BLOCK_BYTES.max(self.sent_bytes * 2) };
        let block_bytes = expected.max(self.sent_bytes).max(REQUEST_BYTES as u64);
        options.block_size = Some(block_bytes.next_power_of_two());
        if let Some(beyond) = self.failures.checked_sub(ATTEMPTS_WITH_ALL_REPLICAS)
            && replication > 1
        {
            let fewer = replication.saturating_sub(1 + beyond / ATTEMPTS_PER_REPLICA_LESS);
            (options.replication, self.full_replication) = (Some(fewer.max(1)), Some(replication));
        }
        self.draft = Draft::create(&self.cluster, &self.target, &options)?;
        Ok(())
    }

    fn send_copy(&mut self) -> io::Result<()> {
        // A copy that cannot be read is given up.
        let mut copy = self.copy.take().ok_or_else(earlier_write_failed)?;
        copy.rewind()?;
        let mut written = Ok(());
        for start in (0..self.sent_bytes).step_by(REQUEST_BYTES) {
            let mut bytes = vec![0; (self.sent_bytes - start).min(REQUEST_BYTES as u64) as usize];
            copy.read_exact(&mut bytes)?;
            written = self.draft.write(bytes.into());
            if written.is_err() {
                break;
            }
        }
        self.copy = Some(copy);
        written
    }

    fn show_life(&mut self) {
        if self.touched.elapsed() >= LONGEST_UNTOUCHED {
            // If the draft is gone or HDFS is down, sending says so.
            let _ = self.draft.touch();
            self.touched = Instant::now();
        }
    }
}

impl Write for HdfsUpload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.show_life();
        if self.buffer.len() == REQUEST_BYTES {
            self.send(false).map_err(|error| StorageError::new("write", &self.target, error))?;
        }
        let count = bytes.len().min(REQUEST_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    /// Nobody can read the file before it is finished.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for HdfsUpload {
    fn finish(mut self: Box<Self>) -> Result<(), StorageError> {
        self.publish(true).map_err(|error| StorageError::new("write", &self.target, error))
    }
}
