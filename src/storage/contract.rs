use std::io::{Read, Seek, Write};
use std::ops::Range;
use std::time::{Duration, SystemTime};

use bytes::Bytes;

use super::{Location, StorageError};

/// An unfinished file is named `.`, some random letters and this. A killed process leaves one.
pub(super) const UNFINISHED_SUFFIX: &str = ".partial";
/// Sweeps go by an unfinished file's age to tell a slow upload from one whose process was killed.
/// HDFS gives an open file the time of its creation, so an upload renews that this often.
pub(super) const LONGEST_UNTOUCHED: Duration = Duration::from_mins(1);

/// A new name for an unfinished file, in the folder of an HDFS location.
pub(super) fn unfinished_beside(target: &Location) -> Location {
    let random = getrandom::u64().expect("the operating system supplies random bytes");
    target.join(&format!("../.{random:016x}{UNFINISHED_SUFFIX}"))
}

/// A place that keeps files.
pub trait Storage: Send + Sync {
    /// `None` if nothing is there.
    fn metadata(&self, location: &Location) -> Result<Option<Entry>, StorageError>;

    /// A folder's direct children, sorted by name. An absent folder is an error.
    fn list(&self, folder: &Location) -> Result<Vec<Entry>, StorageError>;

    fn read(&self, file: &Location) -> Result<Bytes, StorageError>;

    /// Exactly these bytes. A range past the end is an error.
    fn read_range(&self, file: &Location, range: Range<u64>) -> Result<Bytes, StorageError>;

    /// A buffered stream, for large files.
    fn open(&self, file: &Location) -> Result<Box<dyn ReadSeek + Send>, StorageError>;

    /// Starts a file, and makes the folders above it.
    fn create(&self, file: &Location) -> Result<Box<dyn Upload>, StorageError>;

    /// Creates a whole, durable file in one atomic step, or returns false if the name is taken.
    /// After an error the file may or may not exist: read it back to find out.
    fn create_if_absent(&self, file: &Location, content: &[u8]) -> Result<bool, StorageError>;

    /// Deletes a file, if it is there.
    fn delete(&self, file: &Location) -> Result<(), StorageError>;

    /// Tidies a folder away if nothing is in it. Failing only leaves it there.
    fn delete_empty_folder(&self, folder: &Location);

    /// The places that no listing shows, where the store may keep what was written below a folder.
    fn hidden_copies(&self, _folder: &Location) -> Vec<String> {
        Vec::new()
    }
}

pub trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

/// A file being written, with its own buffer. Dropping it unfinished discards it.
pub trait Upload: Write + Send {
    /// Gives the file its name, whole and durable, in place of any file of that name. It fails if
    /// any write did.
    fn finish(self: Box<Self>) -> Result<(), StorageError>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub location: Location,
    /// For a link, the kind of its target.
    pub kind: EntryKind,
    /// Zero for all but files.
    pub size: u64,
    pub is_link: bool,
    pub modified: SystemTime,
}

impl Entry {
    /// Whether it is being written, or was when its writer was killed.
    pub fn is_unfinished(&self) -> bool {
        let name = self.location.name();
        self.kind == EntryKind::File && name.starts_with('.') && name.ends_with(UNFINISHED_SUFFIX)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    /// A socket, a pipe, a device or a link that leads nowhere.
    Other,
}
