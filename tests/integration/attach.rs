use std::fs;

use crate::program::{FIXTURES, Mailquarry, accounts, text};

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{FIXTURES}/sequence-files/{name}.seq")).unwrap()
}

#[test]
fn a_folder_is_attached_in_place_with_custodians_from_paths() {
    let program = Mailquarry::new();
    program.write("hadoop/ada/part-0", fixture("block-lz4"));
    program.write("hadoop/ben/part-0", fixture("record-gzip"));
    program.write("hadoop/ben/part-0-copy", fixture("record-gzip"));
    program.write("hadoop/_SUCCESS", "");
    let attach = [
        "attach",
        "hadoop",
        "--path-pattern",
        "hadoop/{custodian}/*",
        "--key-pattern",
        r"(?<folder>\d)\d\.eml",
    ];
    let sample = program.json(&[&attach[..], &["--dry-run"]].concat());
    let record = &sample["files"][1]["records"][0];
    assert_eq!((&record["custodian"], &record["folder"]), (&"ben".into(), &"0".into()));
    assert!(!program.path("archive").exists());

    assert_eq!(accounts(&program.json(&attach)), [180, 120, 60, 0, 1]);
    assert_eq!(accounts(&program.json(&attach)), [180, 0, 180, 0, 1]);
    assert_eq!(program.count("custodian:ben folder:3", &[]), 10);
    assert!(text(&program.raw(&program.hits("marker31", &[])[0]["id"])).contains("longtail"));
    assert!(!program.path("archive/shards").exists());
}

#[test]
fn damage_is_reported_with_every_search_until_the_file_is_mended() {
    let program = Mailquarry::new();
    let whole = fixture("record-deflate");
    program.write("mail.seq", &whole[..whole.len() - 50]);
    let output = program.expect_status(3, &["attach", "mail.seq", "--json"]);
    assert_eq!(accounts(&serde_json::from_slice(&output.stdout).unwrap()), [60, 59, 0, 1, 0]);
    assert!(program.complaint(0, &["search", "x"]).contains("damaged parts of 1 attached file"));
    assert!(program.run(&["status"]).contains("mail.seq"));

    program.write("mail.seq", whole);
    assert_eq!(accounts(&program.json(&["attach", "mail.seq"])), [60, 1, 59, 0, 0]);
    assert_eq!(program.complaint(0, &["search", "x"]), "");
}
