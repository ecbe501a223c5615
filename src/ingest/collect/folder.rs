//! The folder of a log, which one collector holds at a time.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::reader::LogReader;
use super::record::Marker;
use crate::model::random_bytes;
use crate::storage::Location;

const LOCK: &str = "lock";
/// Holds the URL of the archive that the log's mail is for.
const ARCHIVE: &str = "archive";
/// Is there once that archive has been opened.
const REACHED: &str = "reached";
const DAMAGED: &str = "damaged";

/// Named `MILLISECONDS-MARKER.open.wal`, and once it is rotated `MILLISECONDS-MARKER.BYTES.wal`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogFile {
    pub begun: Timestamp,
    /// In the name, where no damage to the file reaches it.
    pub marker: Marker,
    pub is_open: bool,
    pub bytes: u64,
}

impl LogFile {
    pub fn begin() -> Self {
        Self { begun: Timestamp::now(), marker: random_bytes(), is_open: true, bytes: 0 }
    }

    pub fn name(&self) -> String {
        let state = if self.is_open { "open".to_owned() } else { self.bytes.to_string() };
        format!("{}-{}.{state}.wal", self.begun.as_millisecond(), hex::encode(self.marker))
    }

    fn named(name: &str, bytes: u64) -> Option<Self> {
        let (stem, state) = name.strip_suffix(".wal")?.split_once('.')?;
        let (begun, marker) = stem.rsplit_once('-')?;
        let file = Self {
            begun: Timestamp::from_millisecond(begun.parse().ok()?).ok()?,
            marker: hex::decode(marker).ok()?.try_into().ok()?,
            is_open: state == "open",
            bytes: state.parse().unwrap_or(bytes),
        };
        (file.name() == name).then_some(file)
    }
}

pub struct LogFolder {
    pub path: PathBuf,
    /// The system lets go of it when the process ends, however it ends.
    _lock: File,
}

impl LogFolder {
    /// Also returns the files that an earlier collector left, oldest first.
    pub fn open(path: &Path, archive: &Location) -> io::Result<(Self, Vec<LogFile>)> {
        let path = std::path::absolute(path)?;
        create_privately(&path)?;
        let lock = File::create(path.join(LOCK))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                io::Error::other("another collector is using it; give each its own --wal")
            }
            TryLockError::Error(cause) => cause,
        })?;
        let folder = Self { path: path.canonicalize()?, _lock: lock };
        let files = folder.list()?;
        folder.dedicate(archive, !files.is_empty())?;
        Ok((folder, files))
    }

    pub fn is_at(path: &Path) -> bool {
        fs::read_dir(path).into_iter().flatten().flatten().any(|entry| {
            entry.file_name() == LOCK || entry.path().extension().is_some_and(|it| it == "wal")
        })
    }

    fn list(&self) -> io::Result<Vec<LogFile>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.ends_with(".wal") {
                continue;
            }
            let Some(file) = LogFile::named(&name, entry.metadata()?.len()) else {
                let advice = "give it its own name back, or move it away";
                return Err(io::Error::other(format!("{name} is no name of ours; {advice}")));
            };
            self.read(&file).map_err(|cause| io::Error::other(format!("{name}: {cause}")))?;
            files.push(file);
        }
        files.sort_unstable();
        Ok(files)
    }

    /// Otherwise a mistyped URL would make a new archive, and the waiting mail would go there.
    fn dedicate(&self, archive: &Location, has_mail: bool) -> io::Result<()> {
        let note = self.path.join(ARCHIVE);
        let known = match fs::read_to_string(&note) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            other => other?,
        };
        match known.trim_end_matches('\n') {
            known if known == archive.to_string() => Ok(()),
            known if has_mail && !known.is_empty() => Err(io::Error::other(format!(
                "it holds mail for {known}; name that with --archive, or delete {} if the archive \
                 has moved",
                note.display()
            ))),
            _ => {
                self.reached_note().map_or(Ok(()), fs::remove_file)?;
                fs::write(&note, format!("{archive}\n"))
            }
        }
    }

    /// The file that says so, if the archive has been opened before.
    pub fn reached_note(&self) -> Option<PathBuf> {
        Some(self.path.join(REACHED)).filter(|note| note.exists())
    }

    pub fn note_reached(&self) -> io::Result<()> {
        File::create(self.path.join(REACHED)).map(drop)
    }

    pub fn path_of(&self, file: &LogFile) -> PathBuf {
        self.path.join(file.name())
    }

    pub fn read(&self, file: &LogFile) -> io::Result<LogReader<File>> {
        LogReader::new(File::open(self.path_of(file))?, file.marker, file.is_open)
    }

    /// Makes the names of its files durable.
    pub fn sync(&self) -> io::Result<()> {
        File::open(&self.path)?.sync_all()
    }

    pub fn damaged(&self) -> PathBuf {
        self.path.join(DAMAGED)
    }

    pub fn count_damaged(&self) -> u64 {
        fs::read_dir(self.damaged()).map_or(0, |files| files.count() as u64)
    }

    /// Keeps a file for a person to look at. An empty one stands for a file that has vanished.
    pub fn set_aside(&self, file: &LogFile) -> io::Result<()> {
        create_privately(&self.damaged())?;
        let kept = self.damaged().join(file.name());
        match fs::rename(self.path_of(file), &kept) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                File::options().create(true).append(true).open(kept).map(drop)
            }
            other => other,
        }
    }
}

fn create_privately(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|path| !path.exists()).collect();
    // The folder above may be a new archive, which other users may have to read.
    folder.parent().map_or(Ok(()), fs::create_dir_all)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    missing.into_iter().filter_map(Path::parent).try_for_each(|it| File::open(it)?.sync_all())
}
