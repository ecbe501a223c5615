//! Reading many messages, a block at a time.

use bytes::Bytes;

use super::{
    Archive, ArchiveError, Catalog, LARGEST_STORED_MESSAGE, Origin, Place, Shard, record_key,
};
use crate::model::{DocumentId, FileId};
use crate::sequence_file::{Record, decode_block};

/// The unpacked records of one block.
pub struct Block(Vec<Record>);

impl Block {
    pub fn records(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        self.0
            .iter()
            .map(|record| size_of::<Record>() + record.key.len() + record.value.len())
            .sum()
    }

    /// The blocks that we write have a checksum, so their messages are not hashed again. An
    /// attached file's are, since their id depends on it.
    pub fn message(&self, shard: &Shard, place: Place, id: DocumentId) -> Option<RawMessage> {
        let record = self.0.get(place.ordinal as usize)?;
        let (found, is_converted) = match shard.origin {
            Origin::Imported { .. } => record_key::glance(&record.key)?,
            Origin::Attached(_) => {
                (shard.message(place.offset, place.ordinal, record.clone()).ok()?.id, false)
            }
        };
        (found == id).then(|| RawMessage { raw: record.value.clone(), is_converted })
    }
}

/// A stored message without its custody.
pub struct RawMessage {
    pub raw: Bytes,
    /// From an item of a PST.
    pub is_converted: bool,
}

impl Archive {
    /// Where each of the sorted `ids` lies, if the archive has it.
    pub fn places(
        &self,
        catalog: &Catalog,
        ids: &[DocumentId],
    ) -> Result<Vec<Option<(FileId, Place)>>, ArchiveError> {
        let mut places = vec![None; ids.len()];
        for (run, entry) in self.probe_all(&catalog.id_runs, ids)? {
            if let Some(shard) = catalog.shard_of(run, &entry)
                && let Ok(index) = ids.binary_search(&entry.id)
            {
                places[index] = Some((shard.id, entry.place));
            }
        }
        Ok(places)
    }

    /// `None` if the block is lost or damaged. An error is a newer format, or is the storage's
    /// and may pass.
    pub fn block(&self, shard: &Shard, place: Place) -> Result<Option<Block>, ArchiveError> {
        let location = self.shard_location(shard);
        match self.storage().read_range(&location, place.block()) {
            Ok(bytes) => {
                let records = decode_block(&shard.format, bytes, LARGEST_STORED_MESSAGE).ok();
                // A block has one writer, so its first record tells.
                if let Origin::Imported { .. } = shard.origin
                    && let Some(first) = records.iter().flatten().next()
                {
                    record_key::check_format(&location, &first.key)?;
                }
                Ok(records.map(Block))
            }
            Err(error) => match self.storage().metadata(&location)? {
                Some(file) if file.size >= place.block().end => Err(error.into()),
                _ => Ok(None),
            },
        }
    }
}
