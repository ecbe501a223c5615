use std::io::Write;

use rayon::prelude::*;

use super::{Archive, ArchiveError, IdEntry, Origin, Place, Shard, StoredMessage, record_key};
use crate::model::{BatchId, ContentHasher, FileId, IdSum};
use crate::sequence_file::{Format, WriteCodec};
use crate::storage::{Location, Upload};

/// Small, because fetching one message reads and unpacks its whole block.
const BLOCK_BYTES: usize = 512 << 10;
const WAITING_BYTES: usize = 32 << 20;

pub struct ShardWriter {
    id: FileId,
    batch: BatchId,
    location: Location,
    format: Format,
    upload: Box<dyn Upload>,
    hasher: ContentHasher,
    header_bytes: u64,
    length: u64,
    entries: Vec<IdEntry>,
    waiting: Vec<StoredMessage>,
    waiting_bytes: usize,
}

/// A shard that is durable but not yet in the catalog.
pub struct WrittenShard {
    pub shard: Shard,
    pub entries: Vec<IdEntry>,
}

impl ShardWriter {
    pub fn create(
        archive: &Archive,
        batch: BatchId,
        codec: WriteCodec,
    ) -> Result<Self, ArchiveError> {
        let id = FileId::random();
        let location = archive.layout.shard(id);
        let format = Format::for_writing(codec);
        let header = format.header(&[("mailquarry.format", "1")]);
        let mut writer = Self {
            upload: archive.storage().create(&location)?,
            hasher: ContentHasher::default(),
            header_bytes: header.len() as u64,
            length: 0,
            entries: Vec::new(),
            waiting: Vec::new(),
            waiting_bytes: 0,
            id,
            batch,
            location,
            format,
        };
        writer.write(&header)?;
        Ok(writer)
    }

    pub fn bytes(&self) -> u64 {
        self.length
    }

    /// Compresses on all cores, so it pays to bring many messages at once.
    pub fn append(&mut self, messages: &[StoredMessage]) -> Result<(), ArchiveError> {
        let (blocks, format) = (blocks_of(messages), &self.format);
        let encoded: Vec<_> = blocks.par_iter().map(|block| encode(format, block)).collect();
        for (block, bytes) in blocks.into_iter().zip(encoded) {
            let bytes = bytes.map_err(ArchiveError::writing(&self.location))?;
            for (ordinal, message) in (0..).zip(block) {
                let place = Place { offset: self.length, length: bytes.len() as u64, ordinal };
                self.entries.push(IdEntry { id: message.id, shard: 0, place });
            }
            self.write(&bytes)?;
        }
        Ok(())
    }

    /// Gathers messages that come one by one, and appends them together.
    pub fn push(&mut self, message: StoredMessage) -> Result<(), ArchiveError> {
        self.waiting_bytes += message.raw.len();
        self.waiting.push(message);
        if self.waiting_bytes >= WAITING_BYTES { self.append_waiting() } else { Ok(()) }
    }

    fn append_waiting(&mut self) -> Result<(), ArchiveError> {
        let waiting = std::mem::take(&mut self.waiting);
        self.waiting_bytes = 0;
        self.append(&waiting)
    }

    pub fn finish(mut self) -> Result<WrittenShard, ArchiveError> {
        self.append_waiting()?;
        self.upload.finish()?;
        let mut id_sum = IdSum::default();
        self.entries.iter().for_each(|entry| id_sum.toggle(entry.id));
        let shard = Shard {
            id: self.id,
            batch: self.batch,
            format: self.format,
            range: self.header_bytes..self.length,
            messages: self.entries.len() as u64,
            id_sum,
            origin: Origin::Imported { sha256: self.hasher.finish() },
        };
        Ok(WrittenShard { shard, entries: self.entries })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), ArchiveError> {
        self.hasher.update(bytes);
        self.length += bytes.len() as u64;
        self.upload.write_all(bytes).map_err(ArchiveError::writing(&self.location))
    }
}

/// A message larger than a block gets one of its own, so that it slows no other's fetch.
fn blocks_of(messages: &[StoredMessage]) -> Vec<&[StoredMessage]> {
    let (mut blocks, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (index, message) in messages.iter().enumerate() {
        if index > start && bytes + message.raw.len() > BLOCK_BYTES {
            blocks.push(&messages[start..index]);
            (start, bytes) = (index, 0);
        }
        bytes += message.raw.len();
    }
    blocks.extend((start < messages.len()).then(|| &messages[start..]));
    blocks
}

fn encode(format: &Format, block: &[StoredMessage]) -> std::io::Result<Vec<u8>> {
    let keys: Vec<String> = block.iter().map(record_key::encode).collect();
    let records: Vec<(&str, &[u8])> =
        keys.iter().zip(block).map(|(key, message)| (key.as_str(), &*message.raw)).collect();
    format.encode_block(&records)
}
