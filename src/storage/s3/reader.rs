use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::{Buf, Bytes};
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};

use super::bucket::is_about_the_range;
use super::{Bucket, file_key};
use crate::net::block_on;
use crate::storage::{Location, StorageError};

/// Most messages take one request. For a larger file they grow, which bounds the wasted bytes.
const FIRST_REQUEST_BYTES: u64 = 256 << 10;
const LARGEST_REQUEST_BYTES: u64 = 16 << 20;

/// Reads one version of an object, and fails if another takes its place.
pub(super) struct S3Reader {
    bucket: Arc<Bucket>,
    file: Location,
    key: Path,
    tag: Option<String>,
    size: u64,
    position: u64,
    /// The bytes from `position` on.
    ahead: Bytes,
    request_bytes: u64,
}

impl S3Reader {
    pub fn open(bucket: &Arc<Bucket>, file: &Location) -> io::Result<Self> {
        let key = file_key(file)?;
        let range = Some((0..FIRST_REQUEST_BYTES).into());
        let (meta, ahead) = block_on(async {
            match bucket.store.get_opts(&key, GetOptions { range, ..GetOptions::default() }).await {
                Ok(object) => Ok((object.meta.clone(), bucket.body(object).await?)),
                // An empty object has no range at all.
                Err(error) if is_about_the_range(&error) => match bucket.head(&key).await? {
                    Some(object) => Ok((object.meta, Bytes::new())),
                    None => Err(ErrorKind::NotFound.into()),
                },
                Err(error) => Err(bucket.explain(&error)),
            }
        })?;
        Ok(Self {
            bucket: Arc::clone(bucket),
            file: file.clone(),
            key,
            tag: meta.e_tag,
            size: meta.size,
            position: 0,
            ahead,
            request_bytes: 4 * FIRST_REQUEST_BYTES,
        })
    }
}

impl Read for S3Reader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() && self.position < self.size {
            let range = self.position..self.size.min(self.position + self.request_bytes);
            self.ahead = block_on(self.bucket.read_range(&self.key, range, self.tag.clone()))
                .map_err(|error| StorageError::new("read", &self.file, error))?;
            self.request_bytes = LARGEST_REQUEST_BYTES.min(4 * self.request_bytes);
        }
        let count = (&self.ahead[..]).read(output)?;
        self.ahead.advance(count);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for S3Reader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let (base, offset) = match target {
            SeekFrom::Start(start) => (start, 0),
            SeekFrom::End(offset) => (self.size, offset),
            SeekFrom::Current(offset) => (self.position, offset),
        };
        let target = base.checked_add_signed(offset).ok_or(ErrorKind::InvalidInput)?;
        if (self.position..=self.position + self.ahead.len() as u64).contains(&target) {
            self.ahead.advance((target - self.position) as usize);
        } else {
            (self.ahead, self.request_bytes) = (Bytes::new(), FIRST_REQUEST_BYTES);
        }
        self.position = target;
        Ok(target)
    }
}
