//! How are files kept on HDFS?
//!
//! `hdfs-native` speaks the protocol. This folder adds what that crate leaves out: deadlines,
//! retries, checked ranges, renames whose reply was lost, and writes that outlive a node.

mod cluster;
mod draft;
mod errors;
mod login;
mod reader;
mod site;
#[cfg(test)]
mod tests;
mod upload;

use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use hdfs_native::client::FileStatus;

use self::cluster::Cluster;
use self::reader::HdfsReader;
use self::site::Site;
use self::upload::HdfsUpload;
use super::error::is_absent;
use super::{Entry, EntryKind, Location, ReadSeek, Storage, StorageError, Upload};

/// The files of one NameNode or nameservice.
pub(super) struct Hdfs {
    cluster: Arc<Cluster>,
}

impl Hdfs {
    pub fn from_environment(authority: &str) -> io::Result<Self> {
        Self::new(Site::from_environment()?, authority)
    }

    /// Connects at the first call.
    fn new(site: Site, authority: &str) -> io::Result<Self> {
        Ok(Self { cluster: Arc::new(Cluster::new(site, authority)?) })
    }

    fn reader(&self, file: &Location) -> Result<HdfsReader, StorageError> {
        HdfsReader::open(&self.cluster, file)
            .map_err(|error| StorageError::new("read", file, error))
    }
}

impl Storage for Hdfs {
    fn metadata(&self, location: &Location) -> Result<Option<Entry>, StorageError> {
        match self.cluster.retry(async |client| client.get_file_info(path(location)).await) {
            Ok(status) => Ok(Some(to_entry(location.clone(), &status))),
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(StorageError::new("look up", location, error)),
        }
    }

    fn list(&self, folder: &Location) -> Result<Vec<Entry>, StorageError> {
        let fail = |error| StorageError::new("list", folder, error);
        let statuses =
            self.cluster.retry(async |client| client.list_status(path(folder), false).await);
        let mut entries = Vec::new();
        // The NameNode sorts them by name.
        for status in statuses.map_err(fail)? {
            // A file lists as itself.
            if status.path == path(folder) {
                return Err(fail(ErrorKind::NotADirectory.into()));
            }
            entries.push(to_entry(folder.join(&status.path[path(folder).len()..]), &status));
        }
        Ok(entries)
    }

    fn read(&self, file: &Location) -> Result<Bytes, StorageError> {
        let mut reader = self.reader(file)?;
        reader.read_range(0..reader.size())
    }

    fn read_range(&self, file: &Location, range: Range<u64>) -> Result<Bytes, StorageError> {
        self.reader(file)?.read_range(range)
    }

    fn open(&self, file: &Location) -> Result<Box<dyn ReadSeek + Send>, StorageError> {
        Ok(Box::new(self.reader(file)?))
    }

    fn create(&self, file: &Location) -> Result<Box<dyn Upload>, StorageError> {
        Ok(Box::new(HdfsUpload::start(&self.cluster, file)?))
    }

    fn create_if_absent(&self, file: &Location, content: &[u8]) -> Result<bool, StorageError> {
        let mut upload = HdfsUpload::start(&self.cluster, file)?;
        match upload.write_all(content).and_then(|()| upload.publish(false)) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(StorageError::new("create", file, error)),
        }
    }

    fn delete(&self, file: &Location) -> Result<(), StorageError> {
        match self.cluster.retry(async |client| client.delete(path(file), false).await) {
            Err(error) if !is_absent(&error) => Err(StorageError::new("delete", file, error)),
            _ => Ok(()),
        }
    }

    /// The NameNode refuses a delete that is not recursive if anything is in the folder.
    fn delete_empty_folder(&self, folder: &Location) {
        let _ = self.delete(folder);
    }
}

fn path(location: &Location) -> &str {
    location.hdfs_parts().expect("only HDFS locations are routed here").1
}

fn to_entry(location: Location, status: &FileStatus) -> Entry {
    let kind = if status.isdir { EntryKind::Folder } else { EntryKind::File };
    let modified =
        std::time::UNIX_EPOCH + std::time::Duration::from_millis(status.modification_time);
    Entry { location, kind, size: status.length as u64, is_link: false, modified }
}
