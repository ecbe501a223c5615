//! A small file is one request. A larger one goes in parts, which the store joins at the end.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{MultipartId, ObjectStore, PutOptions};
use tokio::task::JoinHandle;

use super::Bucket;
use super::bucket::Mark;
use crate::net::{block_on, runtime};
use crate::storage::error::earlier_write_failed;
use crate::storage::{Location, StorageError, Upload};

/// S3's limit.
const MOST_PARTS: usize = 10_000;
const PARTS_UNDER_WAY: usize = 2;
/// A store that has gone must not hold up the report of that.
const ABORT_PATIENCE: Duration = Duration::from_secs(10);

/// Parts grow from 8 to 128 MiB, so that a file can have 484 GiB and a small one takes little memory.
fn part_bytes(number: usize) -> usize {
    (8 << 20) << (number / (MOST_PARTS / 5))
}

pub(super) struct S3Upload {
    bucket: Arc<Bucket>,
    target: Location,
    key: Path,
    mark: Mark,
    /// The next part.
    buffer: Vec<u8>,
    /// Set from the first part until the parts are joined.
    id: Option<MultipartId>,
    stored: Vec<PartId>,
    under_way: VecDeque<JoinHandle<object_store::Result<PartId>>>,
    has_failed: bool,
}

impl S3Upload {
    pub fn new(bucket: &Arc<Bucket>, target: &Location, key: Path) -> Self {
        Self {
            bucket: Arc::clone(bucket),
            target: target.clone(),
            key,
            mark: Mark::random(),
            buffer: Vec::new(),
            id: None,
            stored: Vec::new(),
            under_way: VecDeque::new(),
            has_failed: false,
        }
    }

    fn parts(&self) -> usize {
        self.stored.len() + self.under_way.len()
    }

    async fn send_part(&mut self) -> io::Result<()> {
        let number = self.parts();
        if number == MOST_PARTS {
            return Err(io::Error::new(ErrorKind::FileTooLarge, "a file on S3 can have 484 GiB"));
        }
        let id = match &self.id {
            Some(id) => id.clone(),
            None => {
                let options = self.mark.attributes().into();
                let id = self.bucket.store.create_multipart_opts(&self.key, options).await;
                self.id.insert(id.map_err(|error| self.bucket.explain(&error))?).clone()
            }
        };
        self.wait_until_under_way(PARTS_UNDER_WAY - 1).await?;
        let (store, key) = (self.bucket.store.clone(), self.key.clone());
        let part = std::mem::take(&mut self.buffer).into();
        let sending = async move { store.put_part(&key, &id, number, part).await };
        self.under_way.push_back(runtime().spawn(sending));
        Ok(())
    }

    async fn wait_until_under_way(&mut self, most: usize) -> io::Result<()> {
        while self.under_way.len() > most
            && let Some(part) = self.under_way.pop_front()
        {
            self.stored.push(part.await?.map_err(|error| self.bucket.explain(&error))?);
        }
        Ok(())
    }

    async fn complete(&mut self) -> io::Result<()> {
        if self.has_failed {
            return Err(earlier_write_failed());
        }
        let Some(id) = self.id.clone() else {
            let content = std::mem::take(&mut self.buffer).into();
            let put = self.bucket.store.put_opts(&self.key, content, PutOptions::default()).await;
            return put.map(drop).map_err(|error| self.bucket.explain(&error));
        };
        self.send_part().await?;
        self.wait_until_under_way(0).await?;
        let parts = std::mem::take(&mut self.stored);
        if let Err(error) = self.bucket.store.complete_multipart(&self.key, &id, parts).await {
            // After a lost reply, the repeated request finds no such upload any more.
            let object = self.bucket.head(&self.key).await.ok().flatten();
            if !object.is_some_and(|object| self.mark.is_on(&object)) {
                return Err(self.bucket.explain(&error));
            }
        }
        self.id = None;
        Ok(())
    }
}

impl Write for S3Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = match self.has_failed {
            true => Err(earlier_write_failed()),
            // A full part waits for more bytes, so that the last part is never empty.
            false if !bytes.is_empty() && self.buffer.len() == part_bytes(self.parts()) => {
                block_on(self.send_part())
            }
            false => Ok(()),
        };
        if let Err(error) = sent {
            self.has_failed = true;
            return Err(StorageError::new("write", &self.target, error).into());
        }
        let count = bytes.len().min(part_bytes(self.parts()) - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    /// Nothing can be read before the end, and a part has a least size.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for S3Upload {
    fn finish(mut self: Box<Self>) -> Result<(), StorageError> {
        block_on(self.complete()).map_err(|error| StorageError::new("write", &self.target, error))
    }
}

impl Drop for S3Upload {
    /// It waits on a channel, because `block_on` would panic if async code dropped it.
    fn drop(&mut self) {
        let Some(id) = self.id.take() else { return };
        let (store, key) = (self.bucket.store.clone(), self.key.clone());
        let (under_way, (done, has_ended)) = (std::mem::take(&mut self.under_way), mpsc::channel());
        runtime().spawn(async move {
            // A part that arrives after the abort would be kept.
            for part in under_way {
                let _ = part.await;
            }
            let _ = done.send(store.abort_multipart(&key, &id).await);
        });
        let _ = has_ended.recv_timeout(ABORT_PATIENCE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_add_up_to_the_stated_limit() {
        assert_eq!((0..MOST_PARTS).map(|it| part_bytes(it) as u64).sum::<u64>() >> 30, 484);
    }
}
