use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::Arc;
use std::time::Instant;

use hdrs::File;

use super::client::{JavaClient, explain, path};
use super::{REQUEST_BYTES, is_folder};
use crate::storage::contract::{LONGEST_UNTOUCHED, unfinished_beside};
use crate::storage::error::earlier_write_failed;
use crate::storage::{Location, StorageError, Upload};

/// Writes under a temporary name. Only a rename can refuse a name that is taken.
pub(super) struct JavaUpload {
    client: Arc<JavaClient>,
    target: Location,
    temporary: Location,
    /// `None` after a failure.
    writer: Option<BufWriter<File>>,
    touched: Instant,
    is_renamed: bool,
}

impl JavaUpload {
    pub fn start(client: &Arc<JavaClient>, target: &Location) -> Result<Self, StorageError> {
        let temporary = unfinished_beside(target);
        let file = path(target).and_then(|_| client.create(&temporary));
        let file = file.map_err(|error| StorageError::new("create", target, error))?;
        Ok(Self {
            client: Arc::clone(client),
            target: target.clone(),
            temporary,
            writer: Some(BufWriter::with_capacity(REQUEST_BYTES, file)),
            touched: Instant::now(),
            is_renamed: false,
        })
    }

    pub fn publish(&mut self, overwrite: bool) -> io::Result<()> {
        let writer = self.writer.take().ok_or_else(earlier_write_failed)?;
        let file = writer.into_inner().map_err(|failure| explain(failure.into_error()))?;
        file.try_close().map_err(explain)?;
        // Java would move the file into a folder of that name.
        match self.client.entry(&self.target)? {
            Some(_) if !overwrite => return Err(ErrorKind::AlreadyExists.into()),
            Some(entry) if is_folder(&entry) => return Err(ErrorKind::IsADirectory.into()),
            _ => {}
        }
        loop {
            match self.client.rename(&self.temporary, &self.target) {
                // libhdfs has no rename that replaces, so the name is free for a moment.
                Err(error) if overwrite && error.kind() == ErrorKind::AlreadyExists => {
                    self.client.delete(&self.target)?;
                }
                renamed => return renamed.inspect(|()| self.is_renamed = true),
            }
        }
    }
}

impl Write for JavaUpload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.touched.elapsed() >= LONGEST_UNTOUCHED {
            // If the file is gone or HDFS is down, closing it says so.
            let _ = self.client.touch(&self.temporary);
            self.touched = Instant::now();
        }
        let fail = |error| StorageError::new("write", &self.target, explain(error));
        let mut writer = self.writer.take().ok_or_else(|| fail(earlier_write_failed()))?;
        let count = writer.write(&bytes[..bytes.len().min(REQUEST_BYTES)]).map_err(fail)?;
        self.writer = Some(writer);
        Ok(count)
    }

    /// Nobody can read the file before it is finished.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for JavaUpload {
    fn finish(mut self: Box<Self>) -> Result<(), StorageError> {
        self.publish(true).map_err(|error| StorageError::new("write", &self.target, error))
    }
}

impl Drop for JavaUpload {
    fn drop(&mut self) {
        self.writer = None;
        if !self.is_renamed {
            let _ = self.client.delete(&self.temporary);
        }
    }
}
