//! What a later release stored is refused as such, and is neither called damaged nor rewritten.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::layers::sources;
use crate::program::{Mailquarry, eml};

/// With two imports, so that `compact` has files to merge.
fn archive() -> Mailquarry {
    let program = Mailquarry::new();
    for name in ["first", "second"] {
        program.write("mail.eml", eml(name, "2020-06-01T10:00:00Z", "ledger"));
        program.run(&["import", "mail.eml", "--custodian", "ada"]);
    }
    program
}

fn files(program: &Mailquarry, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = sources(&program.path("archive").join(folder));
    paths.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn assert_refused(program: &Mailquarry, command: &[&str]) {
    let complaint = program.complaint(1, command);
    assert!(
        complaint.contains("a newer mailquarry wrote") && !complaint.contains("damaged"),
        "{command:?}: {complaint}"
    );
}

#[test]
fn a_newer_id_run_is_neither_whole_nor_merged_nor_rebuilt() {
    let program = archive();
    let (path, mut run) = files(&program, "ids").pop_first().unwrap();
    run[7] = 2;
    let sum = crc32fast::hash(&run[..24]);
    run[24..28].copy_from_slice(&sum.to_be_bytes());
    // The second has another layout too.
    for run in [&run[..], &[&run[..], b"more"].concat()] {
        fs::write(&path, run).unwrap();
        for command in [&["verify"][..], &["repair"], &["compact", "--grace", "0"]] {
            assert_refused(&program, command);
            assert_eq!(fs::read(&path).unwrap(), run);
        }
    }
}

#[test]
fn an_id_run_whose_format_is_damaged_is_rebuilt() {
    let program = archive();
    let (path, mut run) = files(&program, "ids").pop_first().unwrap();
    run[7] = 3;
    fs::write(path, run).unwrap();
    assert_eq!(program.json(&["repair"])["id_runs_rebuilt"], 1);
    program.run(&["verify"]);
}

/// An uncompressed SequenceFile with one record, whose key shares only `format` with today's.
fn newer_shard() -> Vec<u8> {
    let text = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
    let (key, value) = (text("name\t{\"format\":2,\"sha256\":[]}"), b"\0\0\0\x04mail");
    [
        &b"SEQ\x06"[..],
        &text("org.apache.hadoop.io.Text"),
        &text("org.apache.hadoop.io.BytesWritable"),
        &[0; 6],
        &[7; 16],
        &((key.len() + value.len()) as u32).to_be_bytes(),
        &(key.len() as u32).to_be_bytes(),
        &key,
        value,
    ]
    .concat()
}

#[test]
fn a_newer_shard_is_not_left_out_of_a_catalog() {
    let program = archive();
    let (path, _) = files(&program, "shards").pop_first().unwrap();
    fs::write(path.with_file_name(format!("{}.seq", "7".repeat(32))), newer_shard()).unwrap();
    assert_refused(&program, &["verify"]);
    assert_refused(&program, &["repair"]);

    let (commit, _) = files(&program, "catalog/commits").pop_last().unwrap();
    fs::write(commit, "torn").unwrap();
    let before = files(&program, "catalog");
    assert_refused(&program, &["repair", "--catalog"]);
    assert_eq!(files(&program, "catalog"), before);
}

#[test]
fn a_catalog_with_a_newer_commit_is_not_replaced_even_if_damaged() {
    let program = archive();
    let mut commits = files(&program, "catalog/commits");
    let line = r#"{"format":2,"content":{}}"#;
    let hash: String = Sha256::digest(line).iter().map(|byte| format!("{byte:02x}")).collect();
    fs::write(commits.pop_last().unwrap().0, format!("{line}\n{hash}\n")).unwrap();
    assert_refused(&program, &["status"]);

    fs::write(commits.pop_first().unwrap().0, "torn").unwrap();
    let before = files(&program, "catalog");
    assert_refused(&program, &["repair", "--catalog"]);
    assert_eq!(files(&program, "catalog"), before);
}
