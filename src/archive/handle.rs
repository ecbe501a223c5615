mod lookup;

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use memmap2::Mmap;

use super::commit_log::CommitLog;
use super::id_run::IdRunReader;
use super::layout::Layout;
use super::snapshot_policy::{self, SnapshotWriter};
use super::{
    ArchiveError, Cache, Catalog, Change, IdRun, Origin, SegmentFile, Shard, StoredSchema,
};
use crate::model::{BatchId, FileId, Version};
use crate::schema::Schema;
use crate::storage::{Location, Storage};

/// How many old versions are kept in memory.
const EARLIER_KEPT: usize = 4;
/// An old version is made from one in memory if that is at most this many commits before it.
const NEAR: u64 = 1000;

/// An open archive. Any number of processes may read and write one at the same time.
pub struct Archive {
    storage: Arc<dyn Storage>,
    pub(super) layout: Layout,
    cache: Cache,
    newest: Mutex<Arc<Catalog>>,
    /// The old versions that were last asked for, since a cursor asks again with every page.
    earlier: Mutex<Vec<Arc<Catalog>>>,
    id_runs: IdRunReader,
    snapshots: SnapshotWriter,
    /// Whether our next commit must make up for a snapshot that is missing.
    owes_snapshot: AtomicBool,
}

impl Archive {
    pub fn open(
        storage: Arc<dyn Storage>,
        root: Location,
        cache: Cache,
    ) -> Result<Self, ArchiveError> {
        let layout = Layout { root };
        let log = CommitLog { storage: &*storage, layout: &layout };
        let newest = log.newest()?;
        let mut catalog = log.nearest_snapshot(newest)?;
        let replayed = newest.0 - catalog.version.0;
        log.replay(&mut catalog, newest, |_, _| Ok(()))?;
        if catalog.version == Version(0) {
            if storage.metadata(&layout.shards())?.is_some() && log.newest()? == Version(0) {
                return Err(ArchiveError::CatalogLost(layout.root));
            }
            return Err(ArchiveError::Missing(layout.root));
        }
        let catalog = Arc::new(catalog);
        let archive = Self {
            newest: Mutex::new(catalog.clone()),
            earlier: Mutex::default(),
            id_runs: IdRunReader::default(),
            snapshots: SnapshotWriter::default(),
            owes_snapshot: snapshot_policy::is_overdue(&catalog, replayed).into(),
            storage,
            layout,
            cache,
        };
        // A cache that cannot be cleared is no reason to refuse a search; `purge` reports it.
        let _ = archive.clear_cache_of_purged(&catalog);
        Ok(archive)
    }

    /// Creates an empty archive unless there is one.
    pub fn create(
        storage: &dyn Storage,
        root: &Location,
        schema: &str,
    ) -> Result<(), ArchiveError> {
        let schema = StoredSchema::try_from(schema.to_owned())?;
        let layout = Layout { root: root.clone() };
        let log = CommitLog { storage, layout: &layout };
        // In this order, because another creator commits before it writes a shard.
        let has_shards = storage.metadata(&layout.shards())?.is_some();
        if log.newest()? > Version(0) {
            return Ok(());
        }
        if has_shards {
            return Err(ArchiveError::CatalogLost(layout.root));
        }
        let change = Change::Create { schema, rebuilt: false };
        log.append(&Catalog::default(), BatchId::random(), change).map(drop)
    }

    pub fn root(&self) -> &Location {
        &self.layout.root
    }

    pub fn storage(&self) -> &dyn Storage {
        &*self.storage
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// The live schema, as of the last look at the catalog.
    pub fn schema(&self) -> Arc<Schema> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner).generation.schema.parsed.clone()
    }

    pub fn log(&self) -> CommitLog<'_> {
        CommitLog { storage: &*self.storage, layout: &self.layout }
    }

    /// The newest catalog, with whatever other processes have committed.
    pub fn catalog(&self) -> Result<Arc<Catalog>, ArchiveError> {
        let newest = || self.newest.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            // Storage is asked without the lock, so that a slow answer holds up no other request.
            let known = newest().version;
            let Some((commit, hash)) = self.log().read_commit(known.next())? else {
                return Ok(newest().clone());
            };
            let mut catalog = newest();
            if catalog.version == known {
                let ends_files = matches!(commit.change, Change::Purge(_) | Change::Forget { .. });
                self.log().apply(Arc::make_mut(&mut catalog), commit, hash)?;
                self.id_runs.forget_all_but(&catalog.id_runs);
                if ends_files {
                    let _ = self.clear_cache_of_purged(&catalog);
                }
            }
        }
    }

    pub fn catalog_at(&self, version: Version) -> Result<Arc<Catalog>, ArchiveError> {
        let newest = self.catalog()?;
        if version == newest.version {
            return Ok(newest);
        }
        if version > newest.version || version == Version(0) {
            return Err(ArchiveError::NoSuchVersion { wanted: version, newest: newest.version });
        }
        let mut earlier = self.earlier.lock().unwrap_or_else(PoisonError::into_inner);
        let near =
            earlier.iter().filter(|it| it.version <= version && version.0 - it.version.0 <= NEAR);
        let mut catalog = match near.max_by_key(|it| it.version) {
            Some(catalog) if catalog.version == version => return Ok(catalog.clone()),
            Some(catalog) => Catalog::clone(catalog),
            None => self.log().nearest_snapshot(version)?,
        };
        self.log().replay(&mut catalog, version, |_, _| Ok(()))?;
        if earlier.len() == EARLIER_KEPT {
            earlier.remove(0);
        }
        let catalog = Arc::new(catalog);
        earlier.push(catalog.clone());
        Ok(catalog)
    }

    /// Commits a change that was planned on `base`. Returns false if another commit came first;
    /// the caller then looks at the new catalog and plans again.
    pub fn try_commit(
        &self,
        base: &Catalog,
        batch: BatchId,
        change: Change,
    ) -> Result<bool, ArchiveError> {
        let is_snapshot_due = snapshot_policy::is_due(base, &change);
        let adds_id_run = matches!(&change, Change::Archive(arrival) if arrival.id_run.is_some());
        if !self.log().append(base, batch, change)? {
            return Ok(false);
        }
        // The commit stands. If one of these fails, opening or importing only takes longer.
        if self.owes_snapshot.swap(false, Ordering::Relaxed) || is_snapshot_due {
            self.snapshot_version_after(base.clone());
        }
        if adds_id_run && let Err(error) = self.merge_crowded_id_runs() {
            tracing::warn!(%error, "cannot merge id runs");
        }
        Ok(true)
    }

    fn snapshot_version_after(&self, mut catalog: Catalog) {
        let (storage, layout) = (self.storage.clone(), self.layout.clone());
        self.snapshots.start(move || {
            let log = CommitLog { storage: &*storage, layout: &layout };
            if let Err(error) =
                log.replay_next(&mut catalog).and_then(|()| log.write_snapshot(catalog))
            {
                tracing::warn!(%error, "cannot write a snapshot of the catalog");
            }
        });
    }

    /// Commits a change on the newest version, unless it no longer fits there. Then it says why.
    pub fn commit(&self, change: Change) -> Result<Result<(), String>, ArchiveError> {
        loop {
            let catalog = self.catalog()?;
            if let Err(reason) = catalog.check(&change) {
                return Ok(Err(reason));
            }
            if self.try_commit(&catalog, BatchId::random(), change.clone())? {
                return Ok(Ok(()));
            }
        }
    }

    pub fn shard_location(&self, shard: &Shard) -> Location {
        match &shard.origin {
            Origin::Imported { .. } => self.layout.shard(shard.id),
            Origin::Attached(attached) => attached.location.clone(),
        }
    }

    pub fn segment_location(&self, segment: &SegmentFile) -> Location {
        self.layout.segment(segment)
    }

    /// Maps a segment into memory, by way of the cache if it is remote.
    pub fn map_segment(&self, segment: &SegmentFile) -> Result<Mmap, ArchiveError> {
        self.cache.map(self.storage(), &self.segment_location(segment), segment)
    }

    /// Deletes this machine's copies of segments that a purge has replaced.
    pub fn clear_cache_of_purged(&self, catalog: &Catalog) -> Result<(), ArchiveError> {
        let Some(purge) = catalog.purges.last().filter(|_| self.root().local_path().is_none())
        else {
            return Ok(());
        };
        // An export may fetch a pinned segment again, so it is done once more when that has gone.
        let occasion = format!("{}-{}", purge.record.list, catalog.purged_files.len());
        let in_use = catalog.generations().flat_map(|it| &it.segments).map(|it| it.sha256);
        self.cache.keep_only(in_use, &occasion).map_err(|cause| self.cache.error(cause))
    }

    /// Deletes segments that lost their race to a commit.
    pub fn discard_segments(&self, segments: &[SegmentFile]) {
        segments.iter().for_each(|segment| self.discard(&self.segment_location(segment)));
    }

    pub fn write_file(&self, location: &Location, bytes: &[u8]) -> Result<(), ArchiveError> {
        let mut upload = self.storage.create(location)?;
        upload.write_all(bytes).map_err(ArchiveError::writing(location))?;
        Ok(upload.finish()?)
    }

    /// Removes a file of ours that no commit names or ever will. Failing only wastes its space.
    pub fn discard(&self, location: &Location) {
        let _ = self.storage.delete(location);
    }

    pub fn discard_purge_list(&self, list: FileId) {
        self.discard(&self.layout.purge_list(list));
    }

    pub fn discard_id_run(&self, run: &IdRun) {
        self.discard(&self.layout.id_run(run.id));
    }
}
