//! Rereads every file, and reconciles stored, listed and indexed messages one by one.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::Serialize;

use super::fingerprint::Fingerprint;
use super::ledger::{Ledger, Sighting};
use super::redundancy::{Redundancy, check_shard_file};
use super::sweep::strays;
use crate::archive::{
    Archive, ArchiveError, Catalog, Generation, IdRun, Origin, SegmentFile, Shard, hash_ranges,
};
use crate::index::Segment;
use crate::model::{ContentHash, FileId, Notice, Progress, Stage, counted};

#[derive(Debug, Clone, Serialize)]
pub struct Verification {
    pub fingerprint: Option<String>,
    pub messages: u64,
    /// Those that were read back with the right hash.
    pub intact: u64,
    pub pending: u64,
    pub shards: u64,
    pub segments: u64,
    pub commits: u64,
    pub faults: u64,
}

/// A file that tells of messages.
#[derive(Clone, Copy)]
enum Witness<'a> {
    Shard(&'a Shard),
    /// An id run, for its entries in this shard.
    Run(&'a Shard),
    Segment(&'a Generation, &'a SegmentFile),
}

pub fn verify(
    archive: &Archive,
    earlier: Option<Fingerprint>,
    progress: &dyn Progress,
) -> Result<Verification, ArchiveError> {
    let catalog = archive.catalog()?;
    let mut witnesses: Vec<Witness> =
        catalog.shards.values().map(|it| Witness::Shard(it)).collect();
    witnesses.extend(catalog.shards.values().map(|it| Witness::Run(it)));
    witnesses.extend(
        catalog
            .generations()
            .flat_map(|it| it.segments.iter().map(move |file| Witness::Segment(it, file))),
    );
    let verifier =
        Verifier { archive, catalog: &catalog, progress, faults: AtomicU64::new(0), witnesses };
    progress.begin(Stage::Checking);
    progress.expect(verifier.witnesses.iter().map(Witness::bytes).sum());
    verifier.check_catalog(earlier);
    verifier.check_attached_files()?;
    let intact = verifier.check_messages()?;
    verifier.check_strays()?;
    let faults = verifier.faults.into_inner();
    Ok(Verification {
        fingerprint: catalog
            .hash
            .filter(|_| faults == 0)
            .map(|hash| Fingerprint(catalog.version, hash).to_string()),
        messages: catalog.messages,
        intact,
        pending: catalog.generation.pending_messages(),
        shards: catalog.shards.len() as u64,
        segments: catalog.generations().map(|it| it.segments.len() as u64).sum(),
        commits: catalog.version.0,
        faults,
    })
}

impl Witness<'_> {
    fn bytes(&self) -> u64 {
        match self {
            Self::Shard(shard) => shard.range.end - shard.range.start,
            Self::Run(_) => 0,
            Self::Segment(_, file) => file.bytes,
        }
    }
}

/// Reads the archive's own copy, not the cache's.
pub fn check_segment_file(archive: &Archive, file: &SegmentFile) -> Result<(), ArchiveError> {
    let location = archive.segment_location(file);
    if hash_ranges(archive.storage(), &location, Some(0..u64::MAX))? != file.sha256 {
        return Err(ArchiveError::damaged(&location, "its hash is not the one in the catalog"));
    }
    Ok(())
}

struct Verifier<'a> {
    archive: &'a Archive,
    catalog: &'a Catalog,
    progress: &'a dyn Progress,
    faults: AtomicU64,
    witnesses: Vec<Witness<'a>>,
}

type Record<'a> = &'a (dyn Fn(Sighting) -> Result<(), ArchiveError> + Sync);

fn start_of(hash: &ContentHash) -> u64 {
    u64::from_be_bytes(std::array::from_fn(|index| hash.0[index]))
}

impl Verifier<'_> {
    fn fault(&self, source: impl ToString, reason: impl ToString) {
        self.faults.fetch_add(1, Ordering::Relaxed);
        self.progress
            .notice(Notice::Failed { source: source.to_string(), reason: reason.to_string() });
    }

    fn check_catalog(&self, earlier: Option<Fingerprint>) {
        let mut is_confirmed = false;
        let visit = |version, hash| is_confirmed |= earlier == Some(Fingerprint(version, hash));
        if let Err(error) = self.archive.log().check_history(self.catalog.version, visit) {
            self.fault("the catalog", error);
        }
        for purge in &self.catalog.purges {
            if let Err(error) = self.archive.check_purge_list(&purge.record) {
                self.fault(format!("the record of purge {}", purge.version), error);
            }
        }
        if let Some(Fingerprint(version, _)) = earlier.filter(|_| !is_confirmed) {
            self.fault(
                "the catalog",
                format!("its version {version} does not have the fingerprint that was given"),
            );
        }
    }

    fn check_attached_files(&self) -> Result<(), ArchiveError> {
        // A file that only repeated others gave the archive nothing that could go missing.
        let in_use: HashSet<_> = self
            .catalog
            .shards
            .values()
            .filter_map(|shard| match &shard.origin {
                Origin::Attached(attached) => Some(&attached.location),
                Origin::Imported { .. } => None,
            })
            .collect();
        for (location, attached) in
            self.catalog.attached.iter().filter(|(it, _)| in_use.contains(it))
        {
            match self.archive.storage().metadata(location)? {
                None => self.fault(
                    location,
                    "this attached file has gone; if it was moved, use `attach --moved OLD NEW`",
                ),
                Some(file) if file.size != attached.size => {
                    self.fault(location, format!("it had {} bytes when it was attached and has {}; attach it again if it has grown", attached.size, file.size));
                }
                Some(_) if !attached.damage.is_empty() => {
                    let parts = counted(attached.damage.len() as u64, "part");
                    self.progress.notice(Notice::Warning(format!(
                        "{location} had {parts} that could not be read when it was attached"
                    )));
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn check_strays(&self) -> Result<(), ArchiveError> {
        if self.catalog.is_recovering {
            self.fault("the catalog", "it is being rebuilt; `repair` finishes that");
        }
        let mut redundancy = Redundancy::new(self.archive);
        for stray in
            strays(self.archive, &*self.archive.catalog()?)?.iter().filter(|it| it.is_shard())
        {
            let sole_copies = match redundancy.sole_copies(&stray.file) {
                Ok((sole_copies, _)) => sole_copies,
                Err(error @ ArchiveError::Newer { .. }) => return Err(error),
                // An id run that cannot be read is a fault already.
                Err(_) => continue,
            };
            if sole_copies > 0 && !self.archive.catalog()?.named_files().contains(&stray.name) {
                let cause = "an import was cut off, or commits are lost; `repair` takes them in";
                self.fault(
                    &stray.file.location,
                    format!(
                        "it holds {} that the catalog lacks: {cause}",
                        counted(sole_copies, "message")
                    ),
                );
            }
        }
        Ok(())
    }

    /// Returns how many messages are intact.
    fn check_messages(&self) -> Result<u64, ArchiveError> {
        let ledger = Mutex::new(Ledger::new(self.archive.cache()));
        let record: Record =
            &|sighting| ledger.lock().unwrap_or_else(PoisonError::into_inner).record(sighting);
        // A fault of a file is a finding. Only a lack of scratch space or a newer format ends the check.
        let is_sound = |source: &dyn ToString, outcome: Result<(), ArchiveError>| match outcome {
            Err(error @ (ArchiveError::LocalSpace { .. } | ArchiveError::Newer { .. })) => {
                Err(error)
            }
            outcome => Ok(outcome.map_err(|error| self.fault(source.to_string(), error)).is_ok()),
        };
        let hear = |(number, witness): (usize, &Witness)| {
            let sound = match *witness {
                Witness::Shard(shard) => is_sound(
                    &self.archive.shard_location(shard),
                    self.read_shard(shard, number as u32, record),
                ),
                Witness::Segment(_, file) => is_sound(
                    &self.archive.segment_location(file),
                    self.read_segment(file, number as u32, record),
                ),
                Witness::Run(_) => Ok(true),
            };
            self.progress.advance(witness.bytes());
            sound
        };
        let sound: Vec<bool> =
            self.witnesses.par_iter().enumerate().map(hear).collect::<Result<_, _>>()?;
        let run_witnesses: HashMap<FileId, u32> =
            self.catalog.shards.keys().copied().zip(self.catalog.shards.len() as u32..).collect();
        let mut has_all_runs = true;
        for run in &self.catalog.id_runs {
            has_all_runs &= is_sound(&"an id run", self.read_run(run, &run_witnesses, record))?;
        }
        let unsound = self.witnesses.iter().zip(&sound).filter(|(_, is_sound)| !**is_sound);
        let broken = unsound.filter_map(|(it, _)| {
            if let Witness::Segment(generation, _) = it { Some(generation.number) } else { None }
        });
        let (broken, mut intact): (HashSet<u32>, u64) = (broken.collect(), 0);
        ledger.into_inner().unwrap_or_else(PoisonError::into_inner).for_each_message(
            |sightings| {
                intact += u64::from(self.reconcile(sightings, &sound, has_all_runs, &broken));
            },
        )?;
        if intact != self.catalog.messages && self.faults.load(Ordering::Relaxed) == 0 {
            self.fault(
                "the catalog",
                format!(
                    "it counts {} messages, and the shards hold {intact}",
                    self.catalog.messages
                ),
            );
        }
        Ok(intact)
    }

    fn read_shard(&self, shard: &Shard, witness: u32, record: Record) -> Result<(), ArchiveError> {
        let location = self.archive.shard_location(shard);
        let faults = self.archive.read_shard(shard, |place, it| {
            record(Sighting {
                id: it.id,
                witness,
                content: start_of(&it.sha256),
                place: (place.offset, place.ordinal),
            })
        })?;
        match faults.first() {
            Some(fault) => Err(ArchiveError::damaged(&location, fault)),
            None => check_shard_file(self.archive, shard),
        }
    }

    fn read_run(
        &self,
        run: &IdRun,
        witnesses: &HashMap<FileId, u32>,
        record: Record,
    ) -> Result<(), ArchiveError> {
        for entry in self.archive.read_id_run(run)? {
            if let Some(shard) = self.catalog.shard_of(run, &entry) {
                record(Sighting {
                    id: entry.id,
                    witness: witnesses[&shard.id],
                    content: 0,
                    place: (entry.place.offset, entry.place.ordinal),
                })?;
            }
        }
        Ok(())
    }

    fn read_segment(
        &self,
        file: &SegmentFile,
        witness: u32,
        record: Record,
    ) -> Result<(), ArchiveError> {
        check_segment_file(self.archive, file)?;
        let segment = Segment::load(self.archive, file)?;
        let store = segment.store().map_err(|error| segment.damaged(error))?;
        for message in segment.messages().iter() {
            let (outline, _) = store.message(message).map_err(|error| segment.damaged(error))?;
            record(Sighting {
                id: segment.message_id(message),
                witness,
                content: start_of(&outline.sha256),
                place: (0, 0),
            })?;
        }
        Ok(())
    }

    /// Returns whether the message is intact. An unreadable run or segment is one fault already,
    /// so the messages that it would have told of are not named too.
    fn reconcile(
        &self,
        sightings: &[Sighting],
        sound: &[bool],
        has_all_runs: bool,
        broken: &HashSet<u32>,
    ) -> bool {
        let (mut stored, mut listed, mut indexed) = (Vec::new(), Vec::new(), Vec::new());
        for sighting in sightings {
            match self.witnesses[sighting.witness as usize] {
                Witness::Shard(shard) => stored.push((shard, sighting)),
                Witness::Run(shard) => listed.push((shard, sighting)),
                Witness::Segment(generation, _) => {
                    indexed.push((generation.number, sighting.content))
                }
            }
        }
        let fault = |reason: &str| self.fault(format!("message {}", sightings[0].id), reason);
        let Some(&(shard, record)) = stored.first() else {
            let place = listed.first().map(|(shard, it)| {
                format!(" in {} at byte {}", self.archive.shard_location(shard), it.place.0)
            });
            fault(&format!("missing or altered{}", place.unwrap_or_default()));
            return false;
        };
        // An altered record of an attached file has another id, and its old one is named above.
        if sightings.len() == 1 && !sound[record.witness as usize] {
            return false;
        }
        if stored.len() > 1 {
            fault("stored more than once");
        }
        if has_all_runs
            && !listed.iter().any(|(own, it)| own.id == shard.id && it.place == record.place)
        {
            fault("no id run says where it lies");
        }
        for generation in self.catalog.generations().filter(|it| !broken.contains(&it.number)) {
            let pending = generation.pending.get(&shard.id);
            let is_pending = pending
                .is_some_and(|it| it.ranges.iter().any(|range| range.contains(&record.place.0)));
            let copies: Vec<u64> = indexed
                .iter()
                .filter(|(number, _)| *number == generation.number)
                .map(|(_, it)| *it)
                .collect();
            if copies != (!is_pending).then_some(record.content).as_slice() {
                fault(&format!(
                    "generation {} has it {} times, or with other content; `reindex` mends that",
                    generation.number,
                    copies.len()
                ));
            }
        }
        true
    }
}
