//! From an id, through the id runs, to the stored message.

use std::collections::HashSet;
use std::sync::Arc;

use super::Archive;
use crate::archive::{
    ArchiveError, Catalog, IdEntry, IdRun, LARGEST_STORED_MESSAGE, Place, Shard, StoredMessage,
    id_run, parallel,
};
use crate::model::{DocumentId, FileId};
use crate::sequence_file::{Record, decode_block};

impl Archive {
    /// Writes the run that finds these entries, whose `shard` numbers point into `shards`.
    pub fn write_id_run(
        &self,
        shards: Vec<FileId>,
        entries: &mut [IdEntry],
    ) -> Result<IdRun, ArchiveError> {
        let run = IdRun { id: FileId::random(), shards, entries: entries.len() as u64 };
        self.write_file(&self.layout.id_run(run.id), &id_run::encode(entries))?;
        Ok(run)
    }

    pub fn read_id_run(&self, run: &IdRun) -> Result<Vec<IdEntry>, ArchiveError> {
        let location = self.layout.id_run(run.id);
        id_run::decode(&location, run, &self.storage.read(&location)?)
    }

    /// Those of the sorted `ids` that the archive has, sorted. Runs in `probed` are passed over.
    pub fn known_ids(
        &self,
        catalog: &Catalog,
        probed: &HashSet<FileId>,
        ids: &[DocumentId],
    ) -> Result<Vec<DocumentId>, ArchiveError> {
        let runs = catalog.id_runs.iter().filter(|run| !probed.contains(&run.id));
        let mut known: Vec<DocumentId> =
            self.probe_all(runs, ids)?.into_iter().map(|(_, entry)| entry.id).collect();
        known.sort_unstable();
        known.dedup();
        Ok(known)
    }

    /// The live shard of each of the sorted `ids` that the archive has.
    pub fn shards_holding<'a>(
        &self,
        catalog: &'a Catalog,
        ids: &[DocumentId],
    ) -> Result<Vec<&'a Arc<Shard>>, ArchiveError> {
        let found = self.probe_all(&catalog.id_runs, ids)?;
        Ok(found.iter().filter_map(|(run, entry)| catalog.shard_of(run, entry)).collect())
    }

    /// The entries for the sorted `ids`, in the order of the runs. Many runs are asked at once.
    pub(in crate::archive) fn probe_all<'a>(
        &self,
        runs: impl IntoIterator<Item = &'a IdRun>,
        ids: &[DocumentId],
    ) -> Result<Vec<(&'a IdRun, IdEntry)>, ArchiveError> {
        let runs: Vec<&IdRun> = runs.into_iter().collect();
        let readers = parallel::readers(self.root(), runs.len());
        let mut found = Vec::new();
        for (run, entries) in
            runs.iter().zip(parallel::map(&runs, readers, |run| self.probe(run, ids)))
        {
            found.extend(entries?.into_iter().map(|entry| (*run, entry)));
        }
        Ok(found)
    }

    /// The run's entries for the sorted `ids`.
    pub fn probe(&self, run: &IdRun, ids: &[DocumentId]) -> Result<Vec<IdEntry>, ArchiveError> {
        self.id_runs.probe(self.storage(), &self.layout.id_run(run.id), run, ids)
    }

    /// Fetches a message with one ranged read of its shard, and checks it against its hash.
    pub fn fetch(
        &self,
        catalog: &Catalog,
        id: DocumentId,
    ) -> Result<Option<StoredMessage>, ArchiveError> {
        let Some((shard, entry)) = self.entry_of(catalog, id)? else { return Ok(None) };
        self.message_in(shard, &self.read_block(shard, entry.place)?, entry).map(Some)
    }

    pub(in crate::archive) fn entry_of<'a>(
        &self,
        catalog: &'a Catalog,
        id: DocumentId,
    ) -> Result<Option<(&'a Arc<Shard>, IdEntry)>, ArchiveError> {
        let readers = parallel::readers(self.root(), 1);
        for runs in catalog.id_runs.rchunks(readers) {
            let found = parallel::map(runs, readers, |run| self.probe(run, &[id]));
            for (run, entries) in runs.iter().zip(found).rev() {
                let Some(entry) = entries?.pop() else { continue };
                // Until it is merged, a run still lists where compaction took a message from.
                if let Some(shard) = catalog.shard_of(run, &entry) {
                    return Ok(Some((shard, entry)));
                }
            }
        }
        Ok(None)
    }

    pub(in crate::archive) fn read_block(
        &self,
        shard: &Shard,
        place: Place,
    ) -> Result<Vec<Record>, ArchiveError> {
        let block = self.storage.read_range(&self.shard_location(shard), place.block())?;
        decode_block(&shard.format, block, LARGEST_STORED_MESSAGE)
            .map_err(|error| self.damaged_block(shard, place, error.to_string()))
    }

    pub(in crate::archive) fn message_in(
        &self,
        shard: &Shard,
        block: &[Record],
        IdEntry { id, place, .. }: IdEntry,
    ) -> Result<StoredMessage, ArchiveError> {
        let damaged = |reason| self.damaged_block(shard, place, reason);
        let record = block.get(place.ordinal as usize).cloned();
        let message = record.map(|record| shard.message(place.offset, place.ordinal, record));
        match message {
            Some(Ok(message)) if message.id == id => Ok(message),
            Some(Err(fault)) => Err(damaged(fault.into_damage(&self.shard_location(shard))?)),
            _ => Err(damaged(format!("message {id} is no longer what was archived"))),
        }
    }

    fn damaged_block(&self, shard: &Shard, place: Place, reason: String) -> ArchiveError {
        let reason = format!("at byte {}, {reason}", place.offset);
        ArchiveError::damaged(&self.shard_location(shard), reason)
    }
}
