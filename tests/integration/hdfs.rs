//! The whole program against a real NameNode.

use std::collections::BTreeSet;
use std::fs;
use std::process::Stdio;

use serde_json::Value;

use crate::hadoop::{Cluster, new_hdfs_folder, read_sequence_files, write_sequence_file};
use crate::program::{EXAMPLES, Mailquarry, accounts, mbox, numbered, text};
use crate::purge::{OLD, SECRET, files_with, import_old_and_new, purge};
use crate::waiting::wait_for;

fn hashes(hits: &[Value]) -> Vec<String> {
    let mut hashes: Vec<String> =
        hits.iter().map(|hit| hit["sha256"].as_str().unwrap().to_owned()).collect();
    hashes.sort();
    hashes
}

/// Attaching an archive's shards elsewhere is also a way to list them.
fn shards_of(archive: &str) -> Vec<String> {
    let sample = Mailquarry::new().json(&["attach", &format!("{archive}/shards"), "--dry-run"]);
    sample["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["file"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn an_archive_on_hdfs_answers_as_a_local_one_does_and_hadoop_reads_its_shards() {
    let local = Mailquarry::with_examples();
    for codec in ["zstd", "deflate"] {
        let remote = Mailquarry::at(&format!("{}/archive", new_hdfs_folder()));
        let summary =
            remote.json(&["import", EXAMPLES, "--custodians-from-folders", "--codec", codec]);
        assert_eq!(accounts(&summary), [69, 69, 0, 0, 0]);
        let hits = remote.hits("\"price cap\" OR attachment:lantern", &[]);
        assert_eq!(hits, local.hits("\"price cap\" OR attachment:lantern", &[]));
        assert_eq!(remote.raw(&hits[0]["id"]), local.raw(&hits[0]["id"]));

        let (records, all) =
            (read_sequence_files(&shards_of(&remote.archive)), remote.hits("*", &[]));
        let read: BTreeSet<(&str, &str)> =
            records.iter().map(|(key, hash)| (&key[..32], hash.as_str())).collect();
        let stored =
            all.iter().map(|hit| (hit["id"].as_str().unwrap(), hit["sha256"].as_str().unwrap()));
        assert_eq!((records.len(), read), (69, stored.collect()));
    }
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn a_file_that_hadoop_wrote_is_attached_where_it_lies() {
    let folder = new_hdfs_folder();
    let (program, local) = (Mailquarry::at(&format!("{folder}/archive")), Mailquarry::new());
    (0..50).for_each(|it| program.write(&format!("mail/ada_{it}.eml"), numbered(it)));
    write_sequence_file(&program.path("mail"), &format!("{folder}/old/part-0"), "BLOCK", "deflate");
    let summary =
        program.json(&["attach", &format!("{folder}/old"), "--key-pattern", "{custodian}_*"]);
    assert_eq!(accounts(&summary), [50, 50, 0, 0, 0]);
    local.run(&["import", program.path("mail").to_str().unwrap()]);
    assert_eq!(hashes(&program.hits("custodian:ada", &[])), hashes(&local.hits("*", &[])));
    assert_eq!(text(&program.raw(&program.hits("subject:7", &[])[0]["id"])), numbered(7));
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn two_importers_share_an_archive_on_hdfs() {
    let program = Mailquarry::at(&format!("{}/archive", new_hdfs_folder()));
    program.write("ada.mbox", mbox((0..200).map(numbered)));
    let start = |size| {
        program
            .command(&["import", "ada.mbox", "--shard-size", size])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in [start("20"), start("33")] {
        assert!(child.wait().unwrap().success());
    }
    program.assert_numbered_once(200);
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn a_lost_namenode_is_a_clear_error_and_loses_nothing_that_was_committed() {
    let mut cluster = Cluster::start();
    let program = Mailquarry::at(&format!("{}/archive", cluster.url));
    program.write("ada.mbox", mbox((0..10).map(numbered)));
    program.run(&["import", "ada.mbox"]);
    fs::write(program.path("ada.mbox"), mbox((0..1000).map(numbered))).unwrap();

    let mut import = program.command(&["import", "ada.mbox", "--shard-size", "1"]);
    let child = import.env("MAILQUARRY_HDFS_TIMEOUT", "15").stderr(Stdio::piped()).spawn().unwrap();
    let stored = || program.json(&["status"])["messages"].as_u64().unwrap();
    let committed = wait_for("a commit", || Some(stored()).filter(|messages| *messages > 10));
    cluster.kill();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains(&cluster.url), "{}", text(&output.stderr));
    assert!(program.complaint(1, &["search", "*"]).contains("NameNode"));

    cluster.restart();
    assert!(stored() >= committed);
    program.run(&["import", "ada.mbox"]);
    program.assert_numbered_once(1000);
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn an_archive_on_hdfs_is_reindexed_compacted_and_verified() {
    let program = Mailquarry::at(&format!("{}/archive", new_hdfs_folder()));
    for numbers in [0..6, 6..12] {
        program.write("ada.mbox", mbox(numbers.map(numbered)));
        program.run(&["import", "ada.mbox"]);
    }
    let before = program.hits("note", &[]);
    assert_eq!(program.json(&["compact", "--grace", "0"])["deleted_files"], 17);
    program.run(&["reindex"]);
    assert_eq!(program.json(&["repair"])["periods_rebuilt"], serde_json::json!([]));
    assert_eq!(program.json(&["verify"])["intact"], 12);
    assert_eq!(program.hits("note", &[]), before);
}

#[test]
#[ignore = "needs HDFS: run scripts/test"]
fn a_purge_on_hdfs_also_clears_the_caches_of_other_machines() {
    let archive = format!("{}/archive", new_hdfs_folder());
    let (program, other) = (Mailquarry::at(&archive), Mailquarry::at(&archive));
    import_old_and_new(&program);
    assert_eq!(other.count(SECRET, &[]), 3);
    assert!(!files_with(&other.path("cache"), SECRET).is_empty());

    assert_eq!(purge(&program, &OLD)["removed"], 3);
    assert_eq!((other.count(SECRET, &[]), other.count("*", &[])), (0, 3));
    for machine in [&program, &other] {
        assert_eq!(files_with(&machine.path("cache"), SECRET), [""; 0]);
    }
    assert_eq!(Mailquarry::new().json(&["attach", &format!("{archive}/shards")])["read"], 3);
    assert_eq!(program.json(&["verify"])["intact"], 3);
}
