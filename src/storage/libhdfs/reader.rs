use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

use bytes::Bytes;
use hdrs::File;

use super::REQUEST_BYTES;
use super::client::{JavaClient, explain};
use crate::storage::error::checked_length;
use crate::storage::{Location, StorageError};

/// Keeps its own position, since Java refuses a seek past the end.
pub(super) struct JavaReader {
    location: Location,
    file: File,
    size: u64,
    position: u64,
}

impl JavaReader {
    pub fn open(client: &JavaClient, location: &Location) -> io::Result<Self> {
        let (file, size) = client.open(location)?;
        Ok(Self { location: location.clone(), file, size, position: 0 })
    }

    pub fn read_whole(&self) -> io::Result<Bytes> {
        // The size came from an earlier call than the content.
        if self.file.read_at(&mut [0], self.size).map_err(explain)? > 0 {
            return Err(changed());
        }
        self.read_range(0..self.size)
    }

    pub fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        let mut bytes = vec![0; checked_length(&range, self.size)?];
        self.fill(&mut bytes, range.start)?;
        Ok(bytes.into())
    }

    fn fill(&self, output: &mut [u8], offset: u64) -> io::Result<()> {
        let mut filled = 0;
        while filled < output.len() {
            let end = output.len().min(filled + REQUEST_BYTES);
            let read = self.file.read_at(&mut output[filled..end], offset + filled as u64);
            match read.map_err(explain)? {
                0 => return Err(changed()),
                count => filled += count,
            }
        }
        Ok(())
    }
}

fn changed() -> io::Error {
    io::Error::other("it changed while being read")
}

impl Read for JavaReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let count = self.size.saturating_sub(self.position).min(output.len() as u64) as usize;
        self.fill(&mut output[..count], self.position)
            .map_err(|error| StorageError::new("read", &self.location, error))?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for JavaReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let target = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = target.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
