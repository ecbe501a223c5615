//! What only the Java client can do wrong. The conformance suite covers the rest.

use std::io::Write;
use std::thread;
use std::time::Duration;

use super::Hdfs;
use crate::hadoop;
use crate::storage::{Location, Storage};

fn connect() -> (Hdfs, Location) {
    let folder = Location::parse(&hadoop::new_hdfs_folder()).unwrap();
    (Hdfs::from_environment(folder.hdfs_parts().unwrap().0).unwrap(), folder)
}

#[test]
#[ignore = "needs HDFS: run scripts/test-hdfs-sites"]
fn an_open_file_can_be_made_young() {
    let (storage, folder) = connect();
    let mut upload = storage.create(&folder.join("slow")).unwrap();
    let before = storage.list(&folder).unwrap().remove(0);
    // libhdfs tells the time in whole seconds.
    thread::sleep(Duration::from_secs(1));
    storage.client.touch(&before.location).unwrap();
    assert!(storage.list(&folder).unwrap()[0].modified > before.modified);
    upload.write_all(b"whole").unwrap();
    upload.finish().unwrap();
    assert_eq!(storage.read(&folder.join("slow")).unwrap(), "whole");
}

#[test]
#[ignore = "needs HDFS: run scripts/test-hdfs-sites"]
fn a_file_is_neither_moved_into_a_folder_of_its_name_nor_given_a_garbled_one() {
    let (storage, folder) = connect();
    assert!(storage.create_if_absent(&folder.join("taken/file"), b"").unwrap());
    assert!(!storage.create_if_absent(&folder.join("taken"), b"").unwrap());
    assert!(storage.create(&folder.join("taken")).unwrap().finish().is_err());
    assert_eq!(storage.list(&folder.join("taken")).unwrap().len(), 1);

    let error = storage.create_if_absent(&folder.join("\u{1F4E7}"), b"").unwrap_err();
    assert!(error.to_string().contains("beyond U+FFFF"), "{error}");
    assert_eq!(storage.list(&folder).unwrap().len(), 1);
}
