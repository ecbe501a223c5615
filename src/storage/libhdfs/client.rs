//! The calls to the NameNode, with libhdfs's error numbers turned into what they mean.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::time::{SystemTime, UNIX_EPOCH};

use hdrs::{Client, ClientBuilder, File, Metadata};

use super::is_folder;
use crate::storage::error::is_absent;
use crate::storage::{Entry, EntryKind, Location};

/// libhdfs's number for an exception that it has no better one for.
const INTERNAL_ERROR: i32 = 255;
/// Its number for a call that returned false.
const REFUSED: i32 = rustix::io::Errno::IO.raw_os_error();
const TIME_UNCHANGED: i64 = -1;

// hdrs links these, but does not offer them.
unsafe extern "C" {
    fn hdfsConnectNewInstance(url: *const c_char, port: u16) -> *mut c_void;
    fn hdfsUtime(system: *mut c_void, path: *const c_char, modified: i64, read: i64) -> c_int;
    fn hdfsDisconnect(system: *mut c_void) -> c_int;
}

pub(super) struct JavaClient {
    client: Client,
    url: String,
}

impl JavaClient {
    pub fn connect(authority: &str) -> io::Result<Self> {
        if std::env::var_os("CLASSPATH").is_none() {
            return Err(io::Error::other(
                "this build uses Hadoop's Java client; set CLASSPATH to what \
                 `hadoop classpath --glob` prints",
            ));
        }
        // Not libhdfs's "default", which is the local disk where fs.defaultFS is not set.
        let url = format!("hdfs://{authority}/");
        let builder = ClientBuilder::new(&url)
            .with_config("dfs.client.block.write.replace-datanode-on-failure.best-effort", "true");
        // A missing file of settings or tokens must not pass for a missing file on HDFS.
        Ok(Self { client: builder.connect().map_err(|_| java_failed())?, url })
    }

    pub fn entry(&self, location: &Location) -> io::Result<Option<Entry>> {
        match self.client.metadata(path(location)?) {
            Ok(metadata) => Ok(Some(to_entry(location.clone(), &metadata))),
            Err(error) if is_absent(&error) => Ok(None),
            // The NameNode also denies access to what would lie below a file.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                match location.parent().map(|parent| self.entry(&parent)).transpose()? {
                    Some(parent) if !parent.as_ref().is_some_and(is_folder) => Ok(None),
                    _ => Err(error),
                }
            }
            Err(error) => Err(explain(error)),
        }
    }

    fn existing(&self, location: &Location) -> io::Result<Entry> {
        let absent = || io::Error::new(ErrorKind::NotFound, "no such file or folder");
        self.entry(location)?.ok_or_else(absent)
    }

    /// The NameNode sorts the entries by name.
    pub fn list(&self, folder: &Location) -> io::Result<Vec<Entry>> {
        if !is_folder(&self.existing(folder)?) {
            return Err(ErrorKind::NotADirectory.into());
        }
        let name = path(folder)?;
        // hdrs panics on a name that JNI does not give it as UTF-8.
        let read = || {
            panic::catch_unwind(AssertUnwindSafe(|| self.client.read_dir(name)))
                .unwrap_or_else(|_| Err(unsupported_name()))
        };
        // For an empty folder, an old libhdfs leaves whatever number the JVM last set: that of a
        // wait, or of a search for a class that will be loaded the second time.
        let found = match read().or_else(|_| read()) {
            Err(error) if is_from_a_wait(&error) => return Ok(Vec::new()),
            found => found.map_err(explain)?,
        };
        let entry = |it: Metadata| to_entry(folder.join(&it.path()[name.len()..]), &it);
        Ok(found.into_inner().map(entry).collect())
    }

    /// The file, and its size.
    pub fn open(&self, file: &Location) -> io::Result<(File, u64)> {
        let entry = self.existing(file)?;
        if is_folder(&entry) {
            return Err(ErrorKind::IsADirectory.into());
        }
        Ok((self.client.open_file().read(true).open(path(file)?).map_err(explain)?, entry.size))
    }

    /// It replaces any file of that name, whatever hdrs is asked for.
    pub fn create(&self, file: &Location) -> io::Result<File> {
        self.client.open_file().write(true).create(true).open(path(file)?).map_err(explain)
    }

    /// Atomic, and fails with `AlreadyExists` if a file has that name.
    pub fn rename(&self, from: &Location, to: &Location) -> io::Result<()> {
        match self.client.rename_file(path(from)?, path(to)?) {
            Err(error) if error.raw_os_error() == Some(REFUSED) => {
                self.existing(from)?;
                self.existing(to)?;
                Err(ErrorKind::AlreadyExists.into())
            }
            renamed => renamed.map_err(explain),
        }
    }

    pub fn delete(&self, file: &Location) -> io::Result<()> {
        if self.entry(file)?.is_none() {
            return Ok(());
        }
        match self.client.remove_file(path(file)?) {
            Err(_) if self.entry(file)?.is_none() => Ok(()),
            deleted => deleted.map_err(explain),
        }
    }

    pub fn touch(&self, file: &Location) -> io::Result<()> {
        let (url, file) = (CString::new(self.url.as_str())?, CString::new(path(file)?)?);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        // SAFETY: the strings outlive the calls, and the handle is checked and is this call's own.
        unsafe {
            let system = hdfsConnectNewInstance(url.as_ptr(), 0);
            if system.is_null() {
                return Err(explain(io::Error::last_os_error()));
            }
            let status = hdfsUtime(system, file.as_ptr(), now as i64, TIME_UNCHANGED);
            let error = io::Error::last_os_error();
            hdfsDisconnect(system);
            if status == 0 { Ok(()) } else { Err(explain(error)) }
        }
    }
}

pub(super) fn explain(error: io::Error) -> io::Error {
    match error.raw_os_error() {
        Some(INTERNAL_ERROR | REFUSED) => java_failed(),
        _ => error,
    }
}

fn java_failed() -> io::Error {
    io::Error::other(
        "Hadoop's Java client failed, and names the cause on standard error; check the NameNode, \
         the URL, CLASSPATH and any Kerberos ticket",
    )
}

fn is_from_a_wait(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

pub(super) fn path(location: &Location) -> io::Result<&str> {
    let path = location.hdfs_parts().expect("only HDFS locations are routed here").1;
    if path.chars().any(|letter| letter.len_utf16() > 1) {
        return Err(unsupported_name());
    }
    Ok(path)
}

fn unsupported_name() -> io::Error {
    io::Error::other("libhdfs garbles names with a character beyond U+FFFF, such as an emoji")
}

fn to_entry(location: Location, metadata: &Metadata) -> Entry {
    let kind = if metadata.is_dir() { EntryKind::Folder } else { EntryKind::File };
    Entry { location, kind, size: metadata.len(), is_link: false, modified: metadata.modified() }
}
