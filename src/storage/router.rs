use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;

#[cfg(not(feature = "libhdfs"))]
use super::hdfs::Hdfs;
#[cfg(feature = "libhdfs")]
use super::libhdfs::Hdfs;
use super::local::LocalDisk;
use super::s3::S3;
use super::{Entry, Location, ReadSeek, Storage, StorageError, Upload};

/// Sends each location to its back end.
#[derive(Default)]
pub struct Storages {
    /// By the authority of the URL.
    clusters: Mutex<HashMap<String, Arc<Hdfs>>>,
    buckets: Mutex<HashMap<String, Arc<S3>>>,
}

impl Storages {
    pub fn new() -> Self {
        Self::default()
    }

    fn bucket(&self, name: &str) -> std::io::Result<Arc<dyn Storage>> {
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        if !buckets.contains_key(name) {
            buckets.insert(name.to_owned(), Arc::new(S3::new(name)?));
        }
        Ok(buckets[name].clone())
    }

    fn back_end(&self, location: &Location) -> Result<Arc<dyn Storage>, StorageError> {
        if let Some((name, _)) = location.s3_parts() {
            return self.bucket(name).map_err(|error| StorageError::new("use", location, error));
        }
        let Some((authority, _)) = location.hdfs_parts() else {
            return Ok(Arc::new(LocalDisk));
        };
        let mut clusters = self.clusters.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cluster) = clusters.get(authority) {
            return Ok(cluster.clone());
        }
        let cluster = Hdfs::from_environment(authority);
        let cluster = Arc::new(cluster.map_err(|error| StorageError::new("use", location, error))?);
        clusters.insert(authority.to_owned(), cluster.clone());
        Ok(cluster)
    }
}

impl Storage for Storages {
    fn metadata(&self, location: &Location) -> Result<Option<Entry>, StorageError> {
        self.back_end(location)?.metadata(location)
    }

    fn list(&self, folder: &Location) -> Result<Vec<Entry>, StorageError> {
        self.back_end(folder)?.list(folder)
    }

    fn read(&self, file: &Location) -> Result<Bytes, StorageError> {
        self.back_end(file)?.read(file)
    }

    fn read_range(&self, file: &Location, range: Range<u64>) -> Result<Bytes, StorageError> {
        self.back_end(file)?.read_range(file, range)
    }

    fn open(&self, file: &Location) -> Result<Box<dyn ReadSeek + Send>, StorageError> {
        self.back_end(file)?.open(file)
    }

    fn create(&self, file: &Location) -> Result<Box<dyn Upload>, StorageError> {
        self.back_end(file)?.create(file)
    }

    fn create_if_absent(&self, file: &Location, content: &[u8]) -> Result<bool, StorageError> {
        self.back_end(file)?.create_if_absent(file, content)
    }

    fn delete(&self, file: &Location) -> Result<(), StorageError> {
        self.back_end(file)?.delete(file)
    }

    fn delete_empty_folder(&self, folder: &Location) {
        if let Ok(back_end) = self.back_end(folder) {
            back_end.delete_empty_folder(folder);
        }
    }

    fn hidden_copies(&self, folder: &Location) -> Vec<String> {
        self.back_end(folder).map(|back_end| back_end.hidden_copies(folder)).unwrap_or_default()
    }
}
