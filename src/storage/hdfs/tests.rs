//! What only HDFS can do wrong. The conformance suite covers the rest.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use super::site::tests::site_with;
use super::{Hdfs, HdfsUpload, Site, path};
use crate::hadoop;
use crate::storage::{Entry, Location, Storage, Upload};

const SHORT: Duration = Duration::from_millis(300);
const LONG: Duration = Duration::from_secs(60);

fn authority(location: &Location) -> &str {
    location.hdfs_parts().unwrap().0
}

fn connect(location: &Location, timeout: Duration) -> Hdfs {
    Hdfs::new(Site::load(None, timeout), authority(location)).unwrap()
}

fn new_folder() -> Location {
    Location::parse(&hadoop::new_hdfs_folder()).unwrap()
}

/// A port that takes connections and answers nothing.
fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// Relays to a NameNode, but hangs up in place of the reply to the first rename.
fn lose_a_rename_reply(name_node: &str) -> (String, Arc<AtomicBool>) {
    let (listener, address) = listen();
    let name_node = name_node.to_owned();
    let was_lost = Arc::new(AtomicBool::new(false));
    let result = (address, Arc::clone(&was_lost));
    thread::spawn(move || {
        for client in listener.incoming() {
            let (client, server) = (client.unwrap(), TcpStream::connect(&name_node).unwrap());
            let is_doomed = AtomicBool::new(false);
            thread::scope(|scope| {
                scope.spawn(|| relay(&server, &client, |_| !is_doomed.load(SeqCst)));
                relay(&client, &server, |request| {
                    let is_rename = memchr::memmem::find(request, b"rename2").is_some();
                    is_doomed.fetch_or(is_rename && !was_lost.swap(true, SeqCst), SeqCst);
                    true
                })
            })
            .ok();
        }
    });
    result
}

fn relay(
    mut from: &TcpStream,
    mut to: &TcpStream,
    passes: impl Fn(&[u8]) -> bool,
) -> io::Result<()> {
    let mut buffer = [0; 8192];
    loop {
        let count = from.read(&mut buffer)?;
        if count == 0 || !passes(&buffer[..count]) {
            from.shutdown(Shutdown::Both)?;
            return to.shutdown(Shutdown::Both);
        }
        to.write_all(&buffer[..count])?;
    }
}

#[test]
fn a_name_node_that_never_answers_is_an_error_and_not_absence() {
    let (_listener, address) = listen();
    let file = Location::parse(&format!("hdfs://{address}/file")).unwrap();
    let error = connect(&file, SHORT).metadata(&file).unwrap_err().to_string();
    assert!(error.contains("did not answer within 300ms") && error.contains(&address), "{error}");
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn a_commit_whose_reply_is_lost_still_knows_whether_it_won() {
    let folder = new_folder();
    let file = folder.join("commit");
    for (content, wins) in [(b"first", true), (b"later", false)] {
        let (relay, was_lost) = lose_a_rename_reply(authority(&folder));
        let storage = Hdfs::new(Site::load(None, LONG), &relay).unwrap();
        assert_eq!(storage.create_if_absent(&file, content).unwrap(), wins);
        assert!(was_lost.load(SeqCst));
        assert_eq!(storage.read(&file).unwrap(), "first");
        assert_eq!(storage.list(&folder).unwrap().len(), 1);
    }
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn the_sites_nameservice_is_used_past_a_frozen_name_node() {
    let file = new_folder().join("file");
    let (_listener, frozen) = listen();
    let properties = [
        ("fs.defaultFS", "hdfs://prod"),
        ("dfs.ha.namenodes.prod", "frozen, live"),
        ("dfs.namenode.rpc-address.prod.frozen", &frozen),
        ("dfs.namenode.rpc-address.prod.live", authority(&file)),
        ("fs.permissions.umask-mode", "027"),
    ];
    let (site, _folder) = site_with(&properties, Duration::from_secs(10));
    let storage = Hdfs::new(site, "").unwrap();
    assert!(storage.create_if_absent(&file, b"mail").unwrap());
    let status = storage.cluster.retry(async |client| client.get_file_info(path(&file)).await);
    assert_eq!(status.unwrap().permission, 0o640);
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn a_lost_cluster_gives_clear_errors_and_keeps_what_was_committed() {
    let mut cluster = hadoop::Cluster::start();
    let root = Location::parse(&cluster.url).unwrap();
    let (kept, unfinished) = (root.join("kept"), root.join("unfinished"));
    let patient = connect(&root, LONG);
    assert!(patient.create_if_absent(&kept, b"committed").unwrap());
    let mut upload = patient.create(&unfinished).unwrap();
    upload.write_all(&vec![1; 2 << 20]).unwrap();

    cluster.freeze();
    let error = connect(&root, SHORT).read(&kept).unwrap_err().to_string();
    assert!(error.contains("did not answer"), "{error}");

    cluster.kill();
    let error = connect(&root, SHORT * 10).list(&root).unwrap_err().to_string();
    assert!(error.contains("NameNode") && error.contains("unreachable"), "{error}");

    cluster.restart();
    assert_eq!(patient.read(&kept).unwrap(), "committed");
    assert_eq!(patient.metadata(&unfinished).unwrap(), None);
    upload.finish().unwrap();
    assert!(patient.read(&unfinished).unwrap() == vec![1; 2 << 20]);
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn reads_and_writes_outlive_a_data_node_that_every_full_pipeline_needs() {
    let mut cluster = hadoop::Cluster::with(3, 3);
    let root = Location::parse(&cluster.url).unwrap();
    let storage = connect(&root, LONG);
    let content: Vec<u8> = (0..1_700_001u64).flat_map(u64::to_le_bytes).collect();
    let (head, tail) = content.split_at(6 << 20);
    let begin = |name| {
        let mut upload = storage.create(&root.join(name)).unwrap();
        upload.write_all(head).unwrap();
        upload
    };
    let end = |mut upload: Box<dyn Upload>| {
        upload.write_all(tail).unwrap();
        upload.finish().unwrap();
    };
    end(begin("before"));
    let interrupted = begin("during");
    cluster.stop_data_node(0);
    end(interrupted);
    end(begin("after"));
    assert!(storage.create_if_absent(&root.join("commit"), &content).unwrap());
    assert!(!storage.create_if_absent(&root.join("commit"), b"late").unwrap());

    let files = storage.list(&root).unwrap();
    assert_eq!(files.len(), 4);
    let check = || {
        for Entry { location, .. } in &files {
            assert!(storage.read(location).unwrap() == content, "{location}");
            let status = storage.cluster.retry(async |it| it.get_file_info(path(location)).await);
            assert_eq!(status.unwrap().replication, Some(3));
        }
    };
    check();
    cluster.start_data_node(0);
    cluster.stop_data_node(1);
    check();
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn a_slow_upload_keeps_its_file_young_and_does_not_bring_it_back() {
    let folder = new_folder();
    let storage = connect(&folder, LONG);
    let mut upload = HdfsUpload::start(&storage.cluster, &folder.join("slow")).unwrap();
    let draft = storage.list(&folder).unwrap().remove(0).location;
    storage.cluster.retry(async |client| client.set_times(path(&draft), 1, 1).await).unwrap();
    let age = || storage.metadata(&draft).unwrap().unwrap().modified.elapsed().unwrap();
    upload.write_all(b"soon").unwrap();
    assert!(age() > Duration::from_hours(1));
    upload.touched -= Duration::from_mins(1);
    upload.write_all(b"a minute later").unwrap();
    assert!(age() < Duration::from_mins(10));

    storage.delete(&draft).unwrap();
    assert!(Box::new(upload).finish().is_err());
    assert_eq!(storage.list(&folder).unwrap(), []);
}
