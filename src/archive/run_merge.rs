//! Keeps id runs few, since every import and every fetch probes each of them.

use std::collections::BTreeMap;

use super::{Archive, ArchiveError, Catalog, Change, IdRun, parallel};
use crate::model::FileId;

/// A merged run has at most this many entries, and only runs of up to half of it are merged.
pub const MERGED_RUN_ENTRIES: u64 = 4_000_000;
/// Runs are alike in size within this factor.
const TIER_FACTOR: u64 = 16;
/// This many runs of a tier are merged at once, which bounds what one commit pays.
const CROWD: usize = 32;

impl Archive {
    /// Follows each arrival of mail, so that runs do not pile up where nobody compacts. An entry is
    /// rewritten once for each tier, of which there are six.
    pub(super) fn merge_crowded_id_runs(&self) -> Result<(), ArchiveError> {
        let catalog = self.catalog()?;
        let mut tiers: BTreeMap<u32, Vec<&IdRun>> = BTreeMap::new();
        for run in catalog.id_runs.iter().filter(|run| run.entries <= MERGED_RUN_ENTRIES / 2) {
            tiers.entry(run.entries.max(1).ilog(TIER_FACTOR)).or_default().push(run);
        }
        let Some(mut crowd) = tiers.into_values().find(|tier| tier.len() >= CROWD) else {
            return Ok(());
        };
        crowd.sort_by_key(|run| run.entries);
        let mut entries = 0;
        let fitting = crowd.into_iter().take(CROWD).take_while(|run| {
            entries += run.entries;
            entries <= MERGED_RUN_ENTRIES
        });
        self.merge_id_runs(&catalog, &fitting.cloned().collect::<Vec<_>>()).map(drop)
    }

    /// Drops the entries of shards that were merged away. Returns false if it lost a race.
    pub fn merge_id_runs(&self, catalog: &Catalog, group: &[IdRun]) -> Result<bool, ArchiveError> {
        let mut shards = Vec::<FileId>::new();
        let mut entries = Vec::with_capacity(group.iter().map(|run| run.entries as usize).sum());
        let readers = parallel::readers(self.root(), group.len());
        for runs in group.chunks(readers) {
            for (run, read) in
                runs.iter().zip(parallel::map(runs, readers, |it| self.read_id_run(it)))
            {
                let renumber = |id: &FileId| {
                    catalog.shards.get(id)?;
                    shards.push(*id);
                    Some(shards.len() as u32 - 1)
                };
                let numbers: Vec<Option<u32>> = run.shards.iter().map(renumber).collect();
                for mut entry in read? {
                    if let Some(Some(number)) = numbers.get(entry.shard as usize) {
                        entry.shard = *number;
                        entries.push(entry);
                    }
                }
            }
        }
        let run = self.write_id_run(shards, &mut entries)?;
        let outcome = self.commit(Change::ReplaceIdRuns {
            old: group.iter().map(|it| it.id).collect(),
            new: vec![run.clone()],
        })?;
        Ok(outcome.inspect_err(|_| self.discard_id_run(&run)).is_ok())
    }
}
