//! How are files kept in an S3 bucket?
//!
//! `object_store` speaks the protocol and retries. This folder adds folders, checked ranges, writes
//! whose reply was lost, and the proof that the store has conditional writes.

mod bucket;
mod errors;
mod leftovers;
mod listing;
mod reader;
pub(super) mod settings;
mod upload;

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};

use self::bucket::Bucket;
use self::reader::S3Reader;
use self::upload::S3Upload;
use super::{Entry, Location, ReadSeek, Storage, StorageError, Upload};
use crate::net::block_on;

/// The objects of one bucket.
pub(super) struct S3 {
    bucket: Arc<Bucket>,
}

impl S3 {
    /// Connects at the first call.
    pub fn new(name: &str) -> io::Result<Self> {
        Ok(Self { bucket: Arc::new(settings::connect(name, settings::variables())?) })
    }
}

impl Storage for S3 {
    fn metadata(&self, location: &Location) -> Result<Option<Entry>, StorageError> {
        block_on(self.bucket.look_up(location))
            .map_err(|error| StorageError::new("look up", location, error))
    }

    fn list(&self, folder: &Location) -> Result<Vec<Entry>, StorageError> {
        block_on(self.bucket.list(folder)).map_err(|error| StorageError::new("list", folder, error))
    }

    fn read(&self, file: &Location) -> Result<Bytes, StorageError> {
        let content = block_on(async {
            let key = file_key(file)?;
            let whole = async {
                self.bucket.store.get_opts(&key, GetOptions::default()).await?.bytes().await
            };
            whole.await.map_err(|error| self.bucket.explain(&error))
        });
        content.map_err(|error| StorageError::new("read", file, error))
    }

    fn read_range(&self, file: &Location, range: Range<u64>) -> Result<Bytes, StorageError> {
        file_key(file)
            .and_then(|key| block_on(self.bucket.read_range(&key, range, None)))
            .map_err(|error| StorageError::new("read", file, error))
    }

    fn open(&self, file: &Location) -> Result<Box<dyn ReadSeek + Send>, StorageError> {
        match S3Reader::open(&self.bucket, file) {
            Ok(reader) => Ok(Box::new(reader)),
            Err(error) => Err(StorageError::new("read", file, error)),
        }
    }

    fn create(&self, file: &Location) -> Result<Box<dyn Upload>, StorageError> {
        let fail = |error| StorageError::new("create", file, error);
        let key = file_key(file).map_err(fail)?;
        self.bucket.require_conditional_writes(file).map_err(fail)?;
        Ok(Box::new(S3Upload::new(&self.bucket, file, key)))
    }

    fn create_if_absent(&self, file: &Location, content: &[u8]) -> Result<bool, StorageError> {
        let fail = |error| StorageError::new("create", file, error);
        let key = file_key(file).map_err(fail)?;
        self.bucket.require_conditional_writes(file).map_err(fail)?;
        block_on(self.bucket.put_if_absent(&key, Bytes::copy_from_slice(content))).map_err(fail)
    }

    fn delete(&self, file: &Location) -> Result<(), StorageError> {
        file_key(file)
            .and_then(|key| block_on(self.bucket.delete(&key)))
            .map_err(|error| StorageError::new("delete", file, error))
    }

    /// A folder is only the start of its files' keys, and ends with the last of them.
    fn delete_empty_folder(&self, _: &Location) {}

    fn hidden_copies(&self, folder: &Location) -> Vec<String> {
        block_on(self.bucket.leftovers(folder))
    }
}

/// Letter for letter, so that other tools see the names that we do.
fn key(location: &Location) -> io::Result<Path> {
    let (_, path) = location.s3_parts().expect("only S3 locations are routed here");
    Path::parse(path).map_err(|_| {
        io::Error::new(ErrorKind::InvalidInput, "a name on S3 cannot have a control character")
    })
}

/// A request with an empty key would be about the bucket itself.
fn file_key(file: &Location) -> io::Result<Path> {
    Some(key(file)?).filter(|key| !key.is_root()).ok_or_else(|| ErrorKind::IsADirectory.into())
}
