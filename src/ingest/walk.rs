//! Finds the files under a path, in name order, holding one listing per level.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::archive::Archive;
use crate::model::{Progress, Stage};
use crate::storage::{Entry, EntryKind, Location, Storage, StorageError};

/// Sizes are added up on this many threads, to be well ahead of the work on a cold disk.
const MEASURERS: usize = 4;

pub enum Found {
    File(FoundFile),
    Skipped(Location, &'static str),
    Unreadable(Location, StorageError),
}

pub struct FoundFile {
    pub location: Location,
    pub size: u64,
    /// From the path that was given, which comes first, down to the file's own folder.
    pub folders: Arc<[Folder]>,
}

#[derive(Debug, Clone)]
pub struct Folder {
    pub name: String,
    /// Whether it keeps its mail in `cur` and `new`.
    pub is_maildir: bool,
}

#[derive(Clone)]
pub struct Walk<'a> {
    storage: &'a dyn Storage,
    /// The archive's own folder, which may lie inside what is imported.
    archive: Identity,
    levels: Vec<Level>,
}

#[derive(Clone)]
struct Level {
    identity: Option<Identity>,
    folders: Arc<[Folder]>,
    entries: std::vec::IntoIter<Entry>,
}

/// A folder, however links lead to it.
#[derive(Clone, PartialEq)]
enum Identity {
    Local(PathBuf),
    Remote(Location),
}

impl Identity {
    fn of(location: &Location) -> Self {
        let path = location.local_path().and_then(|path| path.canonicalize().ok());
        path.map_or_else(|| Self::Remote(location.clone()), Self::Local)
    }
}

impl<'a> Walk<'a> {
    pub fn new(storage: &'a dyn Storage, roots: &[Entry], archive: &Location) -> Self {
        let entries = Vec::from(roots).into_iter();
        let top = Level { identity: None, folders: Arc::new([]), entries };
        Self { storage, archive: Identity::of(archive), levels: vec![top] }
    }

    /// Walks several paths as if their parent had been given, so that each keeps its own name.
    pub fn keep_root_names(&mut self) {
        let Some(top) = self.levels.first_mut() else { return };
        let roots = top.entries.as_slice();
        if roots.len() > 1 && roots.iter().any(|root| root.kind == EntryKind::Folder) {
            let is_maildir = roots.iter().any(|root| root.location.name() == "cur");
            top.folders = Arc::new([Folder { name: String::new(), is_maildir }]);
        }
    }

    /// Two walks that together find the same files, unless there is too little to share.
    fn halves(mut self) -> (Self, Option<Self>) {
        while let Some(Level { entries, folders, .. }) = self.levels.last_mut() {
            let (mut left, folders) = (Vec::from_iter(std::mem::take(entries)), folders.clone());
            if let [Entry { kind: EntryKind::Folder, location, .. }] = left.as_slice() {
                self.descend(location.clone(), &folders);
                continue;
            }
            let has_folders = left.iter().any(|entry| entry.kind == EntryKind::Folder);
            let other =
                has_folders.then(|| self.clone().with_entries(left.split_off(left.len() / 2)));
            return (self.with_entries(left), other);
        }
        (self, None)
    }

    fn with_entries(mut self, entries: Vec<Entry>) -> Self {
        if let Some(level) = self.levels.last_mut() {
            level.entries = entries.into_iter();
        }
        self
    }

    fn descend(&mut self, location: Location, above: &[Folder]) -> Option<Found> {
        let identity = Identity::of(&location);
        if identity == self.archive {
            return Some(Found::Skipped(location, "the archive itself"));
        }
        if self.levels.iter().any(|level| level.identity.as_ref() == Some(&identity)) {
            return Some(Found::Skipped(location, "a link to a folder above it"));
        }
        let entries = match self.storage.list(&location) {
            Ok(entries) => entries,
            Err(error) => return Some(Found::Unreadable(location, error)),
        };
        let inside = entries.iter().filter(|entry| entry.kind == EntryKind::Folder);
        let is_maildir = is_maildir(&inside.map(|entry| entry.location.name()).collect::<Vec<_>>());
        let folder = Folder { name: location.name().to_owned(), is_maildir };
        let folders = above.iter().cloned().chain([folder]).collect();
        self.levels.push(Level { identity: Some(identity), folders, entries: entries.into_iter() });
        None
    }
}

impl Iterator for Walk<'_> {
    type Item = Found;

    fn next(&mut self) -> Option<Found> {
        loop {
            let level = self.levels.last_mut()?;
            let Some(Entry { location, kind, size, .. }) = level.entries.next() else {
                self.levels.pop();
                continue;
            };
            let folders = level.folders.clone();
            let found = match kind {
                EntryKind::File => Some(Found::File(FoundFile { location, size, folders })),
                EntryKind::Folder => self.descend(location, &folders),
                EntryKind::Other => {
                    Some(Found::Skipped(location, "a device, a pipe or a broken link"))
                }
            };
            if found.is_some() {
                return found;
            }
        }
    }
}

/// Going by the names of the folders in it. Copying often drops a Maildir's empty folders, so
/// any of them may be missing.
pub fn is_maildir(names: &[&str]) -> bool {
    let has = |name| names.contains(&name);
    let only_its_own = names.iter().all(|name| *name == "new" || name.starts_with('.'));
    has("cur") || (has("new") && (has("tmp") || only_its_own))
}

/// Runs `work` over a walk, while a second walk adds up the sizes for the progress display.
pub fn with_measured_walk<T>(
    archive: &Archive,
    roots: &[Entry],
    progress: &dyn Progress,
    work: impl FnOnce(Walk<'_>) -> T,
) -> T {
    progress.begin(Stage::Archiving);
    let walk = || Walk::new(archive.storage(), roots, archive.root());
    let finished = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let measure = |part: Walk| {
            for found in part.take_while(|_| !finished.load(Ordering::Relaxed)) {
                if let Found::File(file) = found {
                    progress.expect(file.size);
                }
            }
        };
        scope.spawn(move || {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(MEASURERS).build();
            let parts = rayon::iter::split(walk(), Walk::halves);
            pool.expect("the system can start threads").install(|| parts.for_each(measure));
        });
        let outcome = work(walk());
        finished.store(true, Ordering::Relaxed);
        outcome
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::Storages;

    fn files(walk: Walk) -> Vec<Location> {
        walk.filter_map(|it| if let Found::File(it) = it { Some(it.location) } else { None })
            .collect()
    }

    fn files_of_halves(walk: Walk) -> (Vec<Location>, usize) {
        match walk.halves() {
            (whole, None) => (files(whole), 1),
            (one, Some(other)) => {
                let (one, other) = (files_of_halves(one), files_of_halves(other));
                ([one.0, other.0].concat(), one.1 + other.1)
            }
        }
    }

    #[test]
    fn the_halves_of_a_walk_find_what_it_finds() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a/only/x/1", "a/only/x/2", "a/only/y/3", "a/only/z", "archive/4", "b"] {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "mail").unwrap();
        }
        std::os::unix::fs::symlink(folder.path(), folder.path().join("a/only/up")).unwrap();
        let (storage, root) = (Storages::default(), Location::from_path(folder.path()).unwrap());
        let roots = [storage.metadata(&root).unwrap().unwrap()];
        let walk = Walk::new(&storage, &roots, &root.join("archive"));
        let (found, parts) = files_of_halves(walk.clone());
        assert_eq!((found.len(), &found), (5, &files(walk)));
        assert!(parts > 3, "{parts}");
    }
}
