//! How are files kept on HDFS through the site's own Java client?
//!
//! The `libhdfs` feature puts this in the place of `hdfs/`. Java sees to failover, retries and
//! logins. libhdfs prints each exception that it did not expect, so calls look before they leap.

mod client;
mod reader;
#[cfg(test)]
mod tests;
mod upload;

use std::io::{self, BufReader, ErrorKind, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use self::client::JavaClient;
use self::reader::JavaReader;
use self::upload::JavaUpload;
use super::{Entry, EntryKind, Location, ReadSeek, Storage, StorageError, Upload};

/// Each call into Java copies its bytes through an array on the JVM's heap.
const REQUEST_BYTES: usize = 1 << 20;

/// The files of one NameNode or nameservice.
pub(super) struct Hdfs {
    client: Arc<JavaClient>,
}

impl Hdfs {
    pub fn from_environment(authority: &str) -> io::Result<Self> {
        Ok(Self { client: Arc::new(JavaClient::connect(authority)?) })
    }

    fn reader(&self, file: &Location) -> Result<JavaReader, StorageError> {
        JavaReader::open(&self.client, file).map_err(|error| StorageError::new("read", file, error))
    }
}

impl Storage for Hdfs {
    fn metadata(&self, location: &Location) -> Result<Option<Entry>, StorageError> {
        self.client.entry(location).map_err(|error| StorageError::new("look up", location, error))
    }

    fn list(&self, folder: &Location) -> Result<Vec<Entry>, StorageError> {
        self.client.list(folder).map_err(|error| StorageError::new("list", folder, error))
    }

    fn read(&self, file: &Location) -> Result<Bytes, StorageError> {
        self.reader(file)?.read_whole().map_err(|error| StorageError::new("read", file, error))
    }

    fn read_range(&self, file: &Location, range: Range<u64>) -> Result<Bytes, StorageError> {
        self.reader(file)?.read_range(range).map_err(|error| StorageError::new("read", file, error))
    }

    fn open(&self, file: &Location) -> Result<Box<dyn ReadSeek + Send>, StorageError> {
        Ok(Box::new(BufReader::with_capacity(REQUEST_BYTES, self.reader(file)?)))
    }

    fn create(&self, file: &Location) -> Result<Box<dyn Upload>, StorageError> {
        Ok(Box::new(JavaUpload::start(&self.client, file)?))
    }

    fn create_if_absent(&self, file: &Location, content: &[u8]) -> Result<bool, StorageError> {
        let mut upload = JavaUpload::start(&self.client, file)?;
        match upload.write_all(content).and_then(|()| upload.publish(false)) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(StorageError::new("create", file, error)),
        }
    }

    fn delete(&self, file: &Location) -> Result<(), StorageError> {
        self.client.delete(file).map_err(|error| StorageError::new("delete", file, error))
    }

    fn delete_empty_folder(&self, folder: &Location) {
        if self.list(folder).is_ok_and(|entries| entries.is_empty()) {
            let _ = self.delete(folder);
        }
    }
}

fn is_folder(entry: &Entry) -> bool {
    entry.kind == EntryKind::Folder
}
