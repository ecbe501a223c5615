//! One attempt at a file, under a temporary name, since HDFS shows a file from its first byte on.

use std::io::{self, ErrorKind};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use futures_util::FutureExt;
use hdfs_native::file::FileWriter;
use hdfs_native::{HdfsError, WriteOptions};

use super::{Cluster, path};
use crate::storage::Location;
use crate::storage::contract::unfinished_beside;
use crate::storage::error::earlier_write_failed;

const CLOSE_STEP: Duration = Duration::from_millis(15);
/// Java's -1.
const TIME_UNCHANGED: u64 = u64::MAX;

/// It is deleted when dropped, unless it was renamed.
pub(super) struct Draft {
    cluster: Arc<Cluster>,
    location: Location,
    /// `None` after a failure: a write cannot be repeated, as part of it may have arrived.
    writer: Option<FileWriter>,
    length: u64,
    is_renamed: bool,
}

impl Draft {
    pub fn create(
        cluster: &Arc<Cluster>,
        target: &Location,
        options: &WriteOptions,
    ) -> io::Result<Self> {
        let (location, writer) = cluster.retry(async |client| {
            // Each attempt has its own name, in case an earlier one arrives late.
            let location = unfinished_beside(target);
            let writer = client.create(path(&location), options).await?;
            Ok((location, writer))
        })?;
        let cluster = Arc::clone(cluster);
        Ok(Self { cluster, location, writer: Some(writer), length: 0, is_renamed: false })
    }

    pub fn write(&mut self, bytes: Bytes) -> io::Result<()> {
        let mut writer = self.writer.take().ok_or_else(earlier_write_failed)?;
        self.length += self.cluster.transfer(writer.write_bytes(bytes))? as u64;
        self.writer = Some(writer);
        Ok(())
    }

    /// Makes the content durable: `hdfs-native` has the DataNodes sync each block at its end.
    pub fn close(&mut self) -> io::Result<()> {
        let mut writer = self.writer.take().ok_or_else(earlier_write_failed)?;
        self.cluster.transfer(close_unhurried(&mut writer))
    }

    pub fn touch(&self) -> io::Result<()> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let (file, now) = (path(&self.location), now.as_millis() as u64);
        self.cluster.retry(async |client| client.set_times(file, now, TIME_UNCHANGED).await)
    }

    /// At most 1 for an erasure-coded file.
    pub fn replication(&self) -> io::Result<u32> {
        let file = path(&self.location);
        let status = self.cluster.retry(async |client| client.get_file_info(file).await)?;
        Ok(status.replication.unwrap_or(1))
    }

    pub fn set_replication(&self, copies: u32) -> io::Result<()> {
        let file = path(&self.location);
        self.cluster.retry(async |client| client.set_replication(file, copies).await).map(drop)
    }

    /// A rename whose reply was lost is safe to repeat. Only this draft knows the temporary name,
    /// so if that is gone and the target is whole, the first attempt worked.
    pub fn rename(&mut self, target: &Location, overwrite: bool) -> io::Result<()> {
        let (from, to) = (path(&self.location), path(target));
        let mut attempts = 0;
        let outcome = self.cluster.retry(async |client| {
            attempts += 1;
            client.rename(from, to, overwrite).await
        });
        if let Err(error) = outcome {
            if attempts == 1 || error.kind() != ErrorKind::NotFound {
                return Err(error);
            }
            let target = self.cluster.retry(async |client| client.get_file_info(to).await)?;
            if target.length as u64 != self.length {
                return Err(error);
            }
        }
        self.is_renamed = true;
        Ok(())
    }
}

/// If the client asks to complete a file before a DataNode has reported its last block,
/// `hdfs-native` sleeps for half a second. A short pause between the steps lets the report win.
async fn close_unhurried(writer: &mut FileWriter) -> Result<(), HdfsError> {
    let mut closing = pin!(writer.close());
    loop {
        if let Some(result) = closing.as_mut().now_or_never() {
            return result;
        }
        tokio::time::sleep(CLOSE_STEP).await;
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.writer = None;
        // A leftover is harmless, and not worth a timeout for each open upload.
        if self.is_renamed || !self.cluster.is_answering() {
            return;
        }
        if let Ok((client, _)) = self.cluster.client() {
            let _ = self.cluster.once(client.delete(path(&self.location), false));
        }
    }
}
