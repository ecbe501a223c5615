//! Reads and writes the catalog's files.
//!
//! A commit is two lines: a JSON object that starts with `format`, then the SHA-256 of that line.
//! It names the hash of the one before it.

use std::io::Write;
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::layout::{COMMIT_EXTENSION, Layout, SNAPSHOT_EXTENSION, version_in};
use super::{ArchiveError, Catalog, Change, parallel, snapshot, snapshot_policy};
use crate::model::{BatchId, ContentHash, Version};
use crate::schema::SCHEMA_FORMAT;
use crate::storage::{Entry, Location, Storage};

const FORMAT: u32 = 1;
const _: () = assert!(SCHEMA_FORMAT == 1, "a commit holds schemas: raise its FORMAT too");
/// A replay reads this many commits at once.
const READ_AHEAD: u64 = 256;
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

#[derive(Serialize, Deserialize)]
struct Sealed<T> {
    format: u32,
    content: T,
}

#[derive(Serialize, Deserialize)]
pub struct Commit {
    version: Version,
    batch: BatchId,
    time: Timestamp,
    previous: Option<ContentHash>,
    pub change: Change,
}

pub struct CommitLog<'a> {
    pub storage: &'a dyn Storage,
    pub layout: &'a Layout,
}

impl CommitLog<'_> {
    /// The newest version, or 0. It is found by listing, so that a lost commit is an error when
    /// the log is replayed and is not taken for its end.
    pub fn newest(&self) -> Result<Version, ArchiveError> {
        let snapshot = self.snapshots()?.last().copied().unwrap_or_default();
        for folder in self.list(&self.layout.commits())?.iter().rev() {
            if folder.location.name().parse::<u64>().is_err() {
                continue;
            }
            let files = self.list(&folder.location)?;
            let versions = files.iter().filter_map(|it| version_in(&it.location, COMMIT_EXTENSION));
            if let Some(commit) = versions.max() {
                return Ok(commit.max(snapshot));
            }
        }
        Ok(snapshot)
    }

    /// The catalog at a version that exists.
    pub fn load(&self, version: Version) -> Result<Catalog, ArchiveError> {
        let mut catalog = self.nearest_snapshot(version)?;
        self.replay(&mut catalog, version, |_, _| Ok(()))?;
        Ok(catalog)
    }

    /// Brings the catalog up to a version that exists. `visit` sees each on the way, with its hash.
    pub fn replay(
        &self,
        catalog: &mut Catalog,
        through: Version,
        mut visit: impl FnMut(&Catalog, ContentHash) -> Result<(), ArchiveError>,
    ) -> Result<(), ArchiveError> {
        while catalog.version < through {
            let last = through.0.min(catalog.version.0 + READ_AHEAD);
            let versions: Vec<Version> = (catalog.version.next().0..=last).map(Version).collect();
            let readers = parallel::readers(&self.layout.root, versions.len());
            let commits = parallel::map(&versions, readers, |version| self.read_commit(*version));
            for (version, commit) in versions.into_iter().zip(commits) {
                let missing =
                    || ArchiveError::damaged(&self.layout.commit(version), "it is missing");
                let (commit, hash) = commit?.ok_or_else(missing)?;
                self.apply(catalog, commit, hash)?;
                visit(catalog, hash)?;
            }
        }
        Ok(())
    }

    pub fn read_commit(
        &self,
        version: Version,
    ) -> Result<Option<(Commit, ContentHash)>, ArchiveError> {
        self.read(&self.layout.commit(version), unseal)
    }

    pub fn apply(
        &self,
        catalog: &mut Catalog,
        commit: Commit,
        hash: ContentHash,
    ) -> Result<(), ArchiveError> {
        let location = self.layout.commit(catalog.version.next());
        if commit.version != catalog.version.next() || commit.previous != catalog.hash {
            return Err(ArchiveError::damaged(
                &location,
                "it does not follow the commit before it",
            ));
        }
        catalog.check(&commit.change).map_err(|reason| ArchiveError::damaged(&location, reason))?;
        catalog.apply(commit.batch, commit.time, commit.change, hash);
        Ok(())
    }

    /// Makes the version after `base`, and returns false if another writer made it first.
    pub fn append(
        &self,
        base: &Catalog,
        batch: BatchId,
        change: Change,
    ) -> Result<bool, ArchiveError> {
        base.check(&change).map_err(ArchiveError::Refused)?;
        let version = base.version.next();
        let commit = Commit { version, batch, time: Timestamp::now(), previous: base.hash, change };
        let outcome = self.storage.create_if_absent(&self.layout.commit(version), &seal(&commit));
        if matches!(outcome, Ok(true)) {
            return Ok(true);
        }
        // Neither an error nor "it exists" proves that our write had no effect: a reply can be lost.
        match (self.read_commit(version), outcome) {
            (Ok(Some((found, _))), _) => Ok(found.batch == batch),
            (_, Err(error)) => Err(error.into()),
            (Err(error), _) => Err(error),
            (Ok(None), _) => {
                Err(ArchiveError::damaged(&self.layout.commit(version), "it vanished"))
            }
        }
    }

    /// Replays every commit from the first, and holds each snapshot against the result. `visit`
    /// sees each version's hash.
    pub fn check_history(
        &self,
        newest: Version,
        mut visit: impl FnMut(Version, ContentHash),
    ) -> Result<(), ArchiveError> {
        let snapshots = self.snapshots()?;
        self.replay(&mut Catalog::default(), newest, |catalog, hash| {
            visit(catalog.version, hash);
            let location = self.layout.snapshot(catalog.version);
            if snapshots.contains(&catalog.version)
                && let Some(stored) = self.read(&location, snapshot::decode)?
                && snapshot::encode(stored) != snapshot::encode(catalog.clone())
            {
                return Err(ArchiveError::damaged(&location, "it is not the sum of the commits"));
            }
            Ok(())
        })
    }

    /// Deletes the snapshots that cannot be read, and says how many there were.
    pub fn delete_damaged_snapshots(&self) -> Result<u64, ArchiveError> {
        let mut deleted = 0;
        for location in self.snapshots()?.into_iter().map(|it| self.layout.snapshot(it)) {
            if let Err(ArchiveError::Damaged { .. }) = self.read(&location, snapshot::decode) {
                self.storage.delete(&location)?;
                deleted += 1;
            }
        }
        Ok(deleted)
    }

    pub fn replay_next(&self, catalog: &mut Catalog) -> Result<(), ArchiveError> {
        self.replay(catalog, catalog.version.next(), |_, _| Ok(()))
    }

    /// Writes a snapshot, and deletes those that are no longer needed.
    pub(super) fn write_snapshot(&self, catalog: Catalog) -> Result<(), ArchiveError> {
        let location = self.layout.snapshot(catalog.version);
        let pinned: Vec<Version> = catalog.pins.values().map(|pin| pin.version).collect();
        let bytes = snapshot::encode(catalog);
        let mut upload = self.storage.create(&location)?;
        upload.write_all(&bytes).map_err(ArchiveError::writing(&location))?;
        upload.finish()?;
        for old in snapshot_policy::superfluous(&self.snapshots()?, &pinned) {
            self.storage.delete(&self.layout.snapshot(old))?;
        }
        // What killed writers left.
        for file in self.list(&self.layout.snapshots())? {
            if file.is_unfinished()
                && file.modified.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
            {
                self.storage.delete(&file.location)?;
            }
        }
        Ok(())
    }

    /// The newest that can be read, up to this version, or else the empty catalog.
    pub(super) fn nearest_snapshot(&self, version: Version) -> Result<Catalog, ArchiveError> {
        for stored in self.snapshots()?.into_iter().rev().filter(|it| *it <= version) {
            match self.read(&self.layout.snapshot(stored), snapshot::decode) {
                Ok(Some(catalog)) if catalog.version == stored => return Ok(catalog),
                // The commits say all that a snapshot does.
                Ok(_) | Err(ArchiveError::Damaged { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Catalog::default())
    }

    fn snapshots(&self) -> Result<Vec<Version>, ArchiveError> {
        let files = self.list(&self.layout.snapshots())?;
        Ok(files.iter().filter_map(|file| version_in(&file.location, SNAPSHOT_EXTENSION)).collect())
    }

    fn list(&self, folder: &Location) -> Result<Vec<Entry>, ArchiveError> {
        match self.storage.list(folder) {
            Err(error) if error.is_not_found() => Ok(Vec::new()),
            listing => Ok(listing?),
        }
    }

    fn read<T>(
        &self,
        location: &Location,
        decode: fn(&Location, &[u8]) -> Result<T, ArchiveError>,
    ) -> Result<Option<T>, ArchiveError> {
        match self.storage.read(location) {
            Err(error) if error.is_not_found() => Ok(None),
            bytes => decode(location, &bytes?).map(Some),
        }
    }
}

fn seal(content: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec(&Sealed { format: FORMAT, content })
        .expect("the catalog's types have string keys");
    let hash = ContentHash::of(&bytes);
    bytes.extend_from_slice(format!("\n{hash}\n").as_bytes());
    bytes
}

fn unseal<T: DeserializeOwned>(
    location: &Location,
    bytes: &[u8],
) -> Result<(T, ContentHash), ArchiveError> {
    let (line, seal) = bytes.split_at(memchr::memchr(b'\n', bytes).unwrap_or(bytes.len()));
    let hash = ContentHash::of(line);
    if seal != format!("\n{hash}\n").as_bytes() {
        return Err(ArchiveError::damaged(location, "its content does not match its hash"));
    }
    let text = str::from_utf8(line).map_err(|error| ArchiveError::damaged(location, error))?;
    match serde_json::from_str::<Sealed<T>>(text) {
        Ok(sealed) => {
            ArchiveError::check_format(location, sealed.format, FORMAT)?;
            Ok((sealed.content, hash))
        }
        Err(error) => {
            if let Ok(sealed) = serde_json::from_slice::<Sealed<serde::de::IgnoredAny>>(line) {
                ArchiveError::check_format(location, sealed.format, FORMAT)?;
            }
            Err(ArchiveError::damaged(location, error))
        }
    }
}
