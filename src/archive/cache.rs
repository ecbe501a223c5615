use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use memmap2::Mmap;

use super::{ArchiveError, SegmentFile};
use crate::model::{ContentHash, ContentHasher};
use crate::storage::{Location, Storage};

const DOWNLOAD_SUFFIX: &str = ".seg-download";
/// A download that has not grown for this long was killed.
const ABANDONED_AFTER: Duration = Duration::from_mins(10);

/// A local folder for copies of remote segments and for the indexer's scratch files.
#[derive(Debug, Clone)]
pub struct Cache {
    pub folder: PathBuf,
    /// The copies that were opened longest ago are deleted to stay under this.
    pub max_bytes: u64,
}

impl Cache {
    /// A file without a name, so that it goes even if the process is killed.
    pub fn scratch_file(&self) -> Result<File, ArchiveError> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| tempfile::tempfile_in(&self.folder))
            .map_err(|cause| self.error(cause))
    }

    pub fn error(&self, cause: io::Error) -> ArchiveError {
        ArchiveError::LocalSpace { folder: self.folder.clone(), cause }
    }

    pub(super) fn map(
        &self,
        storage: &dyn Storage,
        location: &Location,
        segment: &SegmentFile,
    ) -> Result<Mmap, ArchiveError> {
        let file = match location.local_path() {
            Some(path) => File::open(path).map_err(|cause| match cause.kind() {
                io::ErrorKind::NotFound => ArchiveError::damaged(location, "it is missing"),
                _ => ArchiveError::reading(location)(cause),
            })?,
            None => self.copy(storage, location, segment)?,
        };
        // SAFETY: segments are never written to after they get their name.
        let map = unsafe { Mmap::map(&file) }.map_err(ArchiveError::reading(location))?;
        if map.len() as u64 != segment.bytes {
            let reason = format!("it has {} bytes, not {}", map.len(), segment.bytes);
            return Err(ArchiveError::damaged(location, reason));
        }
        Ok(map)
    }

    pub fn copy(
        &self,
        storage: &dyn Storage,
        location: &Location,
        segment: &SegmentFile,
    ) -> Result<File, ArchiveError> {
        let path = self.path_of(segment);
        if let Ok(file) = File::open(&path)
            && file.metadata().is_ok_and(|metadata| metadata.len() == segment.bytes)
        {
            // Only the order of eviction depends on it.
            let _ = file.set_modified(SystemTime::now());
            return Ok(file);
        }
        let local = |cause| self.error(cause);
        fs::create_dir_all(&self.folder)
            .and_then(|()| self.make_room(segment.bytes))
            .map_err(local)?;
        let mut copy = tempfile::NamedTempFile::with_suffix_in(DOWNLOAD_SUFFIX, &self.folder)
            .map_err(local)?;
        let (mut input, mut hasher) = (storage.open(location)?, ContentHasher::default());
        let mut buffer = vec![0; 1 << 20];
        loop {
            let length = input.read(&mut buffer).map_err(ArchiveError::reading(location))?;
            if length == 0 {
                break;
            }
            hasher.update(&buffer[..length]);
            copy.write_all(&buffer[..length]).map_err(local)?;
        }
        if hasher.finish() != segment.sha256 {
            return Err(ArchiveError::damaged(location, "its hash is not the one in the catalog"));
        }
        copy.as_file().sync_all().map_err(local)?;
        copy.persist(&path).map_err(|error| local(error.error))
    }

    /// Deletes this machine's copy, if there is one. Failing only leaves it to be evicted.
    pub fn discard(&self, segment: &SegmentFile) {
        let _ = fs::remove_file(self.path_of(segment));
    }

    fn path_of(&self, segment: &SegmentFile) -> PathBuf {
        self.folder.join(format!("{}.seg", segment.sha256))
    }

    /// Deletes all other copies, once for each occasion. A copy does not say which archive it is
    /// from, so those of others go too, and are fetched again when needed.
    pub(super) fn keep_only(
        &self,
        wanted: impl Iterator<Item = ContentHash>,
        occasion: &str,
    ) -> io::Result<()> {
        let mark = self.folder.join(format!("cleared-{occasion}"));
        if mark.exists() || !self.folder.exists() {
            return Ok(());
        }
        let wanted: HashSet<ContentHash> = wanted.collect();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let hash = name.strip_suffix(".seg").and_then(|stem| stem.parse().ok());
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            let is_abandoned = name.ends_with(DOWNLOAD_SUFFIX) && age() >= Some(ABANDONED_AFTER);
            if (is_abandoned || hash.is_some_and(|hash| !wanted.contains(&hash)))
                && let Err(error) = fs::remove_file(entry.path())
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        fs::write(mark, "")
    }

    fn make_room(&self, needed: u64) -> io::Result<()> {
        let mut copies = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".seg"));
            // Another process may evict a copy at any moment.
            if stem.is_some_and(|stem| stem.parse::<ContentHash>().is_ok())
                && let Ok(metadata) = path.metadata()
            {
                copies.push((metadata.modified()?, metadata.len(), path));
            }
        }
        copies.sort();
        let mut total = needed + copies.iter().map(|(_, bytes, _)| bytes).sum::<u64>();
        for (_, bytes, path) in copies {
            if total <= self.max_bytes {
                break;
            }
            let _ = fs::remove_file(path);
            total -= bytes;
        }
        Ok(())
    }
}
