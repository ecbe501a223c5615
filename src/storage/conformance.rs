//! The contract of [`Storage`], checked on every back end.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Barrier;
use std::thread;

use super::{Entry, EntryKind, Location, Storage, Storages};

macro_rules! on_every_back_end {
    ($($check:ident),* $(,)?) => {
        mod local {
            $(#[test]
            fn $check() {
                let folder = tempfile::tempdir().unwrap();
                let root = super::Location::from_path(&folder.path().join("root")).unwrap();
                super::$check(&super::Storages::new(), &root);
            })*
        }

        mod hdfs {
            $(#[test]
            #[ignore = "needs HDFS: run scripts/test"]
            fn $check() {
                let root = super::Location::parse(&crate::hadoop::new_hdfs_folder()).unwrap();
                super::$check(&super::Storages::new(), &root);
            })*
        }

        /// One test, so that the checks share a server.
        #[test]
        #[ignore = "needs SeaweedFS: run scripts/test"]
        fn s3() {
            let server = crate::seaweed::Seaweed::start();
            let variables = server.environment().into_iter().collect();
            super::s3::settings::TEST_VARIABLES.set(variables).unwrap();
            $(
                println!("{}", stringify!($check));
                let root = Location::parse(&server.url(stringify!($check))).unwrap();
                $check(&Storages::new(), &root);
            )*
            assert_eq!(server.unfinished_uploads(), 0);
        }
    };
}

on_every_back_end!(
    absent_things_are_not_found,
    an_upload_appears_only_when_finished,
    a_dropped_upload_leaves_nothing,
    an_upload_replaces_an_older_file,
    ranges_are_exact_or_an_error,
    a_large_file_streams_and_seeks,
    an_empty_file_is_a_file,
    listings_are_sorted_and_keep_odd_names,
    files_and_folders_are_not_taken_for_each_other,
    racing_creators_have_one_winner,
    calls_work_on_the_blocking_threads_of_a_runtime,
);

fn put(storage: &dyn Storage, file: &Location, content: &[u8]) {
    let mut upload = storage.create(file).unwrap();
    upload.write_all(content).unwrap();
    upload.finish().unwrap();
}

fn names(storage: &dyn Storage, folder: &Location) -> Vec<String> {
    storage.list(folder).unwrap().iter().map(|entry| entry.location.name().to_owned()).collect()
}

/// On S3 there is no folder until a file is in it.
fn entries_if_any(storage: &dyn Storage, folder: &Location) -> Vec<Entry> {
    match storage.list(folder) {
        Err(error) if error.is_not_found() && folder.s3_parts().is_some() => Vec::new(),
        entries => entries.unwrap(),
    }
}

fn absent_things_are_not_found(storage: &dyn Storage, root: &Location) {
    let file = root.join("absent");
    assert_eq!(storage.metadata(&file).unwrap(), None);
    let errors = [
        storage.list(&file).err(),
        storage.read(&file).err(),
        storage.read_range(&file, 0..1).err(),
        storage.open(&file).err(),
    ];
    for error in errors.map(Option::unwrap) {
        assert!(error.is_not_found() && error.to_string().contains(&file.to_string()), "{error}");
    }
    storage.delete(&file).unwrap();

    put(storage, &file, b"for a moment");
    storage.delete(&file).unwrap();
    assert_eq!(storage.metadata(&file).unwrap(), None);
}

fn an_upload_appears_only_when_finished(storage: &dyn Storage, root: &Location) {
    let file = root.join("new/folders/file");
    let mut upload = storage.create(&file).unwrap();
    upload.write_all(b"whole").unwrap();
    upload.flush().unwrap();
    assert!(entries_if_any(storage, &root.join("new/folders")).iter().all(Entry::is_unfinished));
    upload.finish().unwrap();
    assert_eq!(names(storage, &root.join("new/folders")), ["file"]);
    assert_eq!(storage.read(&file).unwrap(), "whole");
}

fn a_dropped_upload_leaves_nothing(storage: &dyn Storage, root: &Location) {
    let mut upload = storage.create(&root.join("file")).unwrap();
    upload.write_all(&vec![7; 9 << 20]).unwrap();
    drop(upload);
    assert_eq!(entries_if_any(storage, root), []);
}

fn an_upload_replaces_an_older_file(storage: &dyn Storage, root: &Location) {
    put(storage, &root.join("file"), b"older");
    assert_eq!(storage.read_range(&root.join("file"), 0..3).unwrap(), "old");
    put(storage, &root.join("file"), b"new");
    assert_eq!(storage.read_range(&root.join("file"), 0..3).unwrap(), "new");
}

fn ranges_are_exact_or_an_error(storage: &dyn Storage, root: &Location) {
    let file = root.join("digits");
    put(storage, &file, b"0123456789");
    assert_eq!(storage.read_range(&file, 3..7).unwrap(), "3456");
    assert_eq!(storage.read_range(&file, 10..10).unwrap(), "");
    for (start, end) in [(5, 11), (11, 11), (0, u64::MAX), (7, 3)] {
        let error = storage.read_range(&file, start..end).unwrap_err();
        assert!(error.to_string().contains("it has 10"), "{error}");
    }
}

fn a_large_file_streams_and_seeks(storage: &dyn Storage, root: &Location) {
    let file = root.join("large");
    let content: Vec<u8> = (0..2_200_001u64).flat_map(u64::to_le_bytes).collect();
    put(storage, &file, &content);
    assert!(storage.read(&file).unwrap() == content);
    let middle = storage.read_range(&file, 1_000_001..9_000_003).unwrap();
    assert!(middle == content[1_000_001..9_000_003]);

    let mut stream = storage.open(&file).unwrap();
    let steps = [
        (SeekFrom::Current(0), 0),
        (SeekFrom::Start(4_194_301), 4_194_301),
        (SeekFrom::End(-5), content.len() - 5),
        (SeekFrom::Current(-9), content.len() - 9),
        (SeekFrom::End(3), content.len() + 3),
    ];
    for (step, position) in steps {
        assert_eq!(stream.seek(step).unwrap(), position as u64);
        let mut rest = Vec::new();
        stream.read_to_end(&mut rest).unwrap();
        assert!(rest == content.get(position..).unwrap_or_default());
    }
}

fn an_empty_file_is_a_file(storage: &dyn Storage, root: &Location) {
    let file = root.join("empty");
    put(storage, &file, b"");
    assert_eq!(storage.read(&file).unwrap(), "");
    assert_eq!(storage.open(&file).unwrap().read(&mut [0; 8]).unwrap(), 0);
    assert!(!storage.create_if_absent(&file, b"late").unwrap());
}

fn listings_are_sorted_and_keep_odd_names(storage: &dyn Storage, root: &Location) {
    let sorted = ["#1?", ".hidden", "100%", "Zoë 名", "[a]*", "a b", "a%20b"];
    for name in sorted.iter().rev() {
        put(storage, &root.join(name), name.as_bytes());
    }
    put(storage, &root.join("sub/deeper"), b"");
    let mut entries = storage.list(root).unwrap();
    let folder = entries.pop().unwrap();
    assert_eq!((folder.location, folder.kind), (root.join("sub"), EntryKind::Folder));
    assert_eq!(entries.len(), sorted.len());
    for (entry, name) in entries.into_iter().zip(sorted) {
        assert_eq!((entry.kind, entry.size), (EntryKind::File, name.len() as u64));
        assert_eq!(storage.read(&entry.location).unwrap(), name);
        assert_eq!(storage.metadata(&root.join(name)).unwrap(), Some(entry));
    }
}

fn files_and_folders_are_not_taken_for_each_other(storage: &dyn Storage, root: &Location) {
    let file = root.join("file");
    put(storage, &file, b"kept");
    assert_eq!(storage.metadata(&file.join("below")).unwrap(), None);
    let mut errors = vec![storage.list(&file).err()];
    if root.s3_parts().is_some() {
        // Keys have no hierarchy, so an object with a folder's name is simply absent.
        storage.delete(root).unwrap();
    } else {
        errors.extend([
            storage.read(root).err(),
            storage.open(root).err(),
            storage.delete(root).err(),
            storage.create_if_absent(&file.join("below"), b"").err(),
        ]);
    }
    for error in errors.into_iter().map(Option::unwrap) {
        assert!(!error.is_not_found(), "{error}");
    }
    assert_eq!(storage.read(&file).unwrap(), "kept");
}

fn racing_creators_have_one_winner(storage: &dyn Storage, root: &Location) {
    const RACERS: u8 = 6;
    for round in 0..4 {
        let file = root.join(&format!("{round}/commit"));
        let barrier = Barrier::new(RACERS.into());
        let race = |racer: u8| {
            barrier.wait();
            let has_won = storage.create_if_absent(&file, &[racer; 5000]).unwrap();
            (has_won, storage.read(&file).unwrap())
        };
        let results = thread::scope(|scope| {
            let racers: Vec<_> =
                (0..RACERS).map(|racer| scope.spawn(move || race(racer))).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).collect::<Vec<_>>()
        });
        assert_eq!(results.iter().filter(|(has_won, _)| *has_won).count(), 1);
        let winner = results.iter().position(|(has_won, _)| *has_won).unwrap();
        assert!(results.iter().all(|(_, seen)| seen[..] == [winner as u8; 5000]));
        assert_eq!(names(storage, &file.parent().unwrap()), ["commit"]);
    }
}

fn calls_work_on_the_blocking_threads_of_a_runtime(_: &dyn Storage, root: &Location) {
    let file = root.join("file");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let task = tokio::task::spawn_blocking(move || {
            let storage = Storages::new();
            put(&storage, &file, b"served");
            (storage.read(&file).unwrap(), storage)
        });
        // The storage is dropped in async code, as it is when a server stops.
        assert_eq!(task.await.unwrap().0, "served");
    });
}
