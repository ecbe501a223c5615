use super::{
    Archive, ArchiveError, LARGEST_STORED_MESSAGE, Origin, Place, Shard, StoredMessage, record_key,
};
use crate::sequence_file::{Item, Reader, read_header};
use crate::storage::{Entry, Storage};

/// Refuses a file in the shards folder that a later release wrote. A shard has one writer, so its
/// first sound record tells. Other faults are left to whoever reads all of it.
pub fn check_shard_format(storage: &dyn Storage, file: &Entry) -> Result<(), ArchiveError> {
    let first_record = || {
        let mut input = storage.open(&file.location).ok()?;
        let (format, start) = read_header(&mut input).ok()?;
        let items = Reader::at(input, &format, start..file.size, LARGEST_STORED_MESSAGE);
        items.map_while(Result::ok).find_map(|item| match item {
            Item::Block(block) => block.records.into_iter().next(),
            Item::Damaged(_) => None,
        })
    };
    first_record().map_or(Ok(()), |record| record_key::check_format(&file.location, &record.key))
}

impl Archive {
    /// Visits every message of a shard, or fails.
    pub fn read_whole_shard(
        &self,
        shard: &Shard,
        mut visit: impl FnMut(Place, StoredMessage) -> Result<(), ArchiveError>,
    ) -> Result<(), ArchiveError> {
        let mut unread = shard.id_sum;
        let faults = self.read_shard(shard, |place, message| {
            unread.toggle(message.id);
            visit(place, message)
        })?;
        let lack = (unread != Default::default()).then(|| "it lacks messages".to_owned());
        match faults.into_iter().next().or(lack) {
            Some(reason) => Err(ArchiveError::damaged(&self.shard_location(shard), reason)),
            None => Ok(()),
        }
    }

    /// Visits each sound message of a shard, and returns what is wrong with the rest.
    pub fn read_shard(
        &self,
        shard: &Shard,
        mut visit: impl FnMut(Place, StoredMessage) -> Result<(), ArchiveError>,
    ) -> Result<Vec<String>, ArchiveError> {
        let (location, mut faults) = (self.shard_location(shard), Vec::new());
        let input = self.storage().open(&location)?;
        let is_omitted = |message: &StoredMessage| matches!(&shard.origin, Origin::Attached(it) if it.omitted.binary_search(&message.id).is_ok());
        for item in Reader::at(input, &shard.format, shard.range.clone(), LARGEST_STORED_MESSAGE) {
            let block = match item.map_err(ArchiveError::reading(&location))? {
                Item::Block(block) => block,
                Item::Damaged(damage) => {
                    faults.push(format!("at byte {}, {}", damage.offset, damage.reason));
                    continue;
                }
            };
            for (ordinal, record) in (0..).zip(block.records) {
                match shard.message(block.offset, ordinal, record) {
                    Ok(message) if is_omitted(&message) => {}
                    Ok(message) => visit(
                        Place { offset: block.offset, length: block.length, ordinal },
                        message,
                    )?,
                    Err(fault) => {
                        let reason = fault.into_damage(&location)?;
                        faults.push(format!("at byte {}, {reason}", block.offset));
                    }
                }
            }
        }
        Ok(faults)
    }
}
