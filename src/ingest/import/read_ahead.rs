//! Lists folders and reads small files ahead of the import, so that it waits for neither.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};

use bytes::Bytes;

use crate::ingest::walk::Found;
use crate::storage::{Location, StorageError};

const SMALL_FILE_BYTES: u64 = 256 << 10;
/// One reader takes this many files at a time, or as many as come to this size.
const GROUP_FILES: usize = 64;
const GROUP_BYTES: u64 = 1 << 20;
/// They mostly wait for the disk or the network.
const FEWEST_READERS: usize = 8;

/// With its content, if it is a small file.
pub type Fetched = (Found, Option<Result<Bytes, StorageError>>);
type Job = (Vec<Found>, SyncSender<Vec<Fetched>>);

/// `work` gets what the walk finds, in the same order, and may stop at any point.
pub fn read_ahead<T>(
    mut walk: impl Iterator<Item = Found> + Send,
    read: impl Fn(&Location) -> Result<Bytes, StorageError> + Sync,
    work: impl FnOnce(&mut dyn Iterator<Item = Fetched>) -> T,
) -> T {
    let readers = rayon::current_num_threads().max(FEWEST_READERS);
    let (job_sender, jobs) = mpsc::channel::<Job>();
    let (turn_sender, turns) = mpsc::sync_channel(2 * readers);
    let jobs = Mutex::new(jobs);
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    let fetch = |found: Found| {
        let content = small_file(&found).map(|(location, _)| read(location));
        (found, content)
    };
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while let Some(group) = next_group(&mut walk) {
                let (sender, turn) = mpsc::sync_channel(1);
                if turn_sender.send(turn).is_err() || job_sender.send((group, sender)).is_err() {
                    break;
                }
            }
        });
        for _ in 0..readers {
            scope.spawn(|| {
                while let Some((group, sender)) = next_job() {
                    // Nobody waits for it if the work has stopped.
                    let _ = sender.send(group.into_iter().map(fetch).collect());
                }
            });
        }
        let wait = |turn: Receiver<Vec<Fetched>>| turn.recv().expect("a reader answers");
        work(&mut turns.into_iter().flat_map(wait))
    })
}

fn next_group(walk: &mut impl Iterator<Item = Found>) -> Option<Vec<Found>> {
    let (mut group, mut bytes) = (Vec::new(), 0);
    while group.len() < GROUP_FILES
        && bytes < GROUP_BYTES
        && let Some(found) = walk.next()
    {
        bytes += small_file(&found).map_or(0, |(_, size)| size);
        group.push(found);
    }
    (!group.is_empty()).then_some(group)
}

fn small_file(found: &Found) -> Option<(&Location, u64)> {
    match found {
        Found::File(file) if file.size <= SMALL_FILE_BYTES => Some((&file.location, file.size)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::ingest::walk::FoundFile;

    /// Without end, and of several sizes.
    fn files() -> impl Iterator<Item = Found> + Send {
        (0u64..).map(|number| {
            let location = Location::from_path(format!("/{number}").as_ref()).unwrap();
            let size = number % 3 * SMALL_FILE_BYTES * (number / 100 % 2);
            Found::File(FoundFile { location, size, folders: Arc::new([]) })
        })
    }

    fn read(location: &Location) -> Result<Bytes, StorageError> {
        Ok(location.name().to_owned().into())
    }

    #[test]
    fn every_file_comes_once_in_its_order_and_only_small_ones_are_read() {
        let fetched: Vec<Fetched> = read_ahead(files().take(3000), read, |all| all.collect());
        assert_eq!(fetched.len(), 3000);
        for (number, (found, content)) in fetched.into_iter().enumerate() {
            let Found::File(file) = found else { panic!("{number} is a file") };
            assert_eq!(file.location.name(), number.to_string());
            let expected = (file.size <= SMALL_FILE_BYTES).then(|| number.to_string().into());
            assert_eq!(content.map(Result::unwrap), expected);
        }
    }

    #[test]
    fn the_walk_ends_when_the_work_stops() {
        assert_eq!(read_ahead(files(), read, |all| all.take(5).count()), 5);
    }
}
