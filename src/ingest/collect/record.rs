//! The bytes of a log file. Numbers are big-endian.
//!
//! ```text
//! "MQWL", format (u32), the format's complement (u32)
//! for each append:
//!   the file's marker (8 bytes), the payload's length (u64), its CRC-32,
//!   the CRC-32 of those last 12 bytes
//!   payload: the length of the details (u64), the details as JSON, each message's bytes
//! ```
//!
//! A reader finds its way after damage by the marker, which is random so that no mail can hold it.

use std::io::{self, Write};

use bytes::{Buf, BufMut, Bytes};
use serde::{Deserialize, Serialize};

use crate::ingest::Envelope;
use crate::model::ContentHash;

pub const FORMAT: u32 = 1;
pub const FILE_HEADER_BYTES: usize = 12;
pub const RECORD_HEADER_BYTES: usize = 24;

pub type Marker = [u8; 8];

/// One message, of which the archive gets a copy for each envelope.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parcel {
    pub raw: Bytes,
    pub envelopes: Vec<Envelope>,
}

pub type Hashed = (ContentHash, Parcel);

#[derive(Serialize, Deserialize)]
struct Details {
    sha256: ContentHash,
    bytes: usize,
    envelopes: Vec<Envelope>,
}

pub fn file_header(format: u32) -> Vec<u8> {
    [*b"MQWL", format.to_be_bytes(), (!format).to_be_bytes()].concat()
}

/// One append, ready to be written after a marker.
pub struct Record {
    start: Vec<u8>,
    messages: Vec<Bytes>,
    pub copies: u64,
    /// With the marker.
    pub bytes: u64,
}

impl Record {
    pub fn new(parcels: Vec<Hashed>) -> Self {
        let (mut details, mut messages) = (Vec::new(), Vec::new());
        for (sha256, Parcel { raw, envelopes }) in parcels {
            details.push(Details { sha256, bytes: raw.len(), envelopes });
            messages.push(raw);
        }
        let copies = details.iter().map(|it| it.envelopes.len() as u64).sum();
        let details = serde_json::to_vec(&details).expect("an envelope has string keys");
        let details_length = (details.len() as u64).to_be_bytes();
        let (mut checksum, mut length) = (crc32fast::Hasher::new(), 0);
        let pieces = [&details_length[..], &details[..]];
        for piece in pieces.into_iter().chain(messages.iter().map(|raw| &raw[..])) {
            checksum.update(piece);
            length += piece.len() as u64;
        }
        let mut start = Vec::with_capacity(RECORD_HEADER_BYTES + details.len());
        start.put_u64(length);
        start.put_u32(checksum.finalize());
        let own_checksum = crc32fast::hash(&start);
        start.put_u32(own_checksum);
        pieces.into_iter().for_each(|piece| start.put_slice(piece));
        Self { start, messages, copies, bytes: RECORD_HEADER_BYTES as u64 + length }
    }

    pub fn write(&self, marker: &Marker, out: &mut impl Write) -> io::Result<()> {
        out.write_all(marker)?;
        out.write_all(&self.start)?;
        self.messages.iter().try_for_each(|raw| out.write_all(raw))
    }
}

/// What stands where a record should begin.
pub struct RecordHeader {
    pub has_marker: bool,
    /// Whether the length and the checksum can be believed.
    pub is_sound: bool,
    pub length: u64,
    checksum: u32,
}

impl RecordHeader {
    pub fn parse(bytes: &[u8; RECORD_HEADER_BYTES], marker: &Marker) -> Self {
        let (own_marker, mut rest) = bytes.split_at(marker.len());
        let expected = crc32fast::hash(&rest[..12]);
        let (length, checksum) = (rest.get_u64(), rest.get_u32());
        let is_sound = rest.get_u32() == expected;
        Self { has_marker: own_marker == marker, is_sound, length, checksum }
    }

    /// `None` if the payload is damaged.
    pub fn decode(&self, mut payload: Bytes) -> Option<Vec<Hashed>> {
        if crc32fast::hash(&payload) != self.checksum {
            return None;
        }
        let details_length = usize::try_from(payload.try_get_u64().ok()?).ok()?;
        let mut take = |bytes: usize| (bytes <= payload.len()).then(|| payload.split_to(bytes));
        let details: Vec<Details> = serde_json::from_slice(&take(details_length)?).ok()?;
        let mut parcels = Vec::with_capacity(details.len());
        for Details { sha256, bytes, envelopes } in details {
            parcels.push((sha256, Parcel { raw: take(bytes)?, envelopes }));
        }
        payload.is_empty().then_some(parcels)
    }
}
