//! Reads a log file, and accounts for each of its bytes.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

use memchr::memmem;

use super::record::{
    FILE_HEADER_BYTES, FORMAT, Hashed, Marker, RECORD_HEADER_BYTES, RecordHeader, file_header,
};

const BUFFER_BYTES: usize = if cfg!(test) { 64 } else { 64 << 10 };

#[derive(Debug, PartialEq, Eq)]
pub enum Item {
    Record {
        offset: u64,
        parcels: Vec<Hashed>,
    },
    /// An append that a crash cut short. It was never acknowledged.
    Torn(Range<u64>),
    /// It may have held mail that was acknowledged.
    Damaged(Range<u64>),
}

pub struct LogReader<R> {
    input: BufReader<R>,
    /// Of the input.
    position: u64,
    pub length: u64,
    marker: Marker,
    /// Only a file that was still being written can have a torn tail.
    is_open: bool,
    /// Where the next item begins.
    next: u64,
}

impl<R: Read + Seek> LogReader<R> {
    /// Refuses a newer format.
    pub fn new(mut input: R, marker: Marker, is_open: bool) -> io::Result<Self> {
        let length = input.seek(SeekFrom::End(0))?;
        let input = BufReader::with_capacity(BUFFER_BYTES, input);
        let mut reader = Self { input, position: length, length, marker, is_open, next: 0 };
        if let Some(header) = reader.array_at::<FILE_HEADER_BYTES>(0)? {
            let format = u32::from_be_bytes([header[4], header[5], header[6], header[7]]);
            if file_header(format) == header && format > FORMAT {
                let reason = format!(
                    "it has format {format}, and this mailquarry reads format {FORMAT}; upgrade it"
                );
                return Err(io::Error::new(ErrorKind::InvalidData, reason));
            }
            if file_header(FORMAT) == header {
                reader.next = FILE_HEADER_BYTES as u64;
            }
        }
        Ok(reader)
    }

    pub fn next_item(&mut self) -> io::Result<Option<Item>> {
        let offset = self.next;
        if offset == self.length {
            return Ok(None);
        }
        if let Some((parcels, end)) = self.record_at(offset)? {
            self.next = end;
            return Ok(Some(Item::Record { offset, parcels }));
        }
        self.next = self.marker_from(offset + 1)?.unwrap_or(self.length);
        let is_torn = self.is_open && self.next == self.length && self.is_unfinished(offset)?;
        let range = offset..self.next;
        Ok(Some(if is_torn { Item::Torn(range) } else { Item::Damaged(range) }))
    }

    /// A sound record, and where it ends.
    pub fn record_at(&mut self, offset: u64) -> io::Result<Option<(Vec<Hashed>, u64)>> {
        let Some(header) = self.header_at(offset)? else { return Ok(None) };
        let start = offset + RECORD_HEADER_BYTES as u64;
        if !header.has_marker || !header.is_sound || header.length > self.length - start {
            return Ok(None);
        }
        let mut payload = vec![0; header.length as usize];
        self.read_at(start, &mut payload)?;
        Ok(header.decode(payload.into()).map(|parcels| (parcels, start + header.length)))
    }

    /// Whether the rest of the file is the start of a record, or is none at all. A record that has
    /// its full length may have been synced, and have rotted since.
    fn is_unfinished(&mut self, offset: u64) -> io::Result<bool> {
        if offset == 0 {
            return Ok(self.length <= FILE_HEADER_BYTES as u64);
        }
        let Some(header) = self.header_at(offset)? else { return Ok(true) };
        let rest = self.length - offset - RECORD_HEADER_BYTES as u64;
        Ok(if header.is_sound { header.length > rest } else { !header.has_marker })
    }

    fn marker_from(&mut self, mut offset: u64) -> io::Result<Option<u64>> {
        let mut buffer = [0; BUFFER_BYTES];
        while self.length - offset >= self.marker.len() as u64 {
            let window = &mut buffer[..(self.length - offset).min(BUFFER_BYTES as u64) as usize];
            self.read_at(offset, window)?;
            if let Some(found) = memmem::find(window, &self.marker) {
                return Ok(Some(offset + found as u64));
            }
            offset += (window.len() + 1 - self.marker.len()) as u64;
        }
        Ok(None)
    }

    fn header_at(&mut self, offset: u64) -> io::Result<Option<RecordHeader>> {
        let bytes = self.array_at::<RECORD_HEADER_BYTES>(offset)?;
        Ok(bytes.map(|bytes| RecordHeader::parse(&bytes, &self.marker)))
    }

    fn array_at<const N: usize>(&mut self, offset: u64) -> io::Result<Option<[u8; N]>> {
        if offset + N as u64 > self.length {
            return Ok(None);
        }
        let mut bytes = [0; N];
        self.read_at(offset, &mut bytes).map(|()| Some(bytes))
    }

    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.input.seek_relative(offset as i64 - self.position as i64)?;
        self.position = offset + bytes.len() as u64;
        self.input.read_exact(bytes)
    }
}
