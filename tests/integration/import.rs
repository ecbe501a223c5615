use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::program::{EXAMPLES, Mailquarry, accounts, eml, mbox, numbered, text};

#[test]
fn a_second_import_adds_nothing() {
    let program = Mailquarry::new();
    let import = || accounts(&program.json(&["import", EXAMPLES, "--custodians-from-folders"]));
    assert_eq!(import(), [69, 69, 0, 0, 0]);
    assert_eq!(import(), [69, 0, 69, 0, 0]);
    assert_eq!(program.json(&["status"])["catalog_version"], 3);
}

#[test]
fn originals_come_back_byte_for_byte_with_their_custody() {
    let program = Mailquarry::new();
    let original = b"From: a@example.com\r\nSubject: caf\xe9\r\n\r\nmixed\nline ends\r\0";
    program.write("mail/Ada Lind/Inbox/2019/odd.eml", original);
    program.run(&["import", "mail", "--custodians-from-folders", "--codec", "deflate"]);
    let hit = &program.hits("café custodian:\"ada lind\" folder:inbox/2019", &[])[0];
    assert_eq!(program.raw(&hit["id"]), original);
    let shown = program.json(&["show", hit["id"].as_str().unwrap()]);
    assert!(shown["source"].as_str().unwrap().ends_with("/mail/Ada Lind/Inbox/2019/odd.eml"));
    assert_eq!((&shown["date"], &shown["archived"]), (&Value::Null, &2.into()));
}

#[test]
fn an_id_never_changes() {
    let program = Mailquarry::new();
    program.write("mail/ada/in/1.eml", "Subject: fixed\nFrom: a@example.com\n\nfor good\n");
    program.run(&["import", "mail", "--custodians-from-folders"]);
    assert_eq!(program.hits("*", &[])[0]["id"], "61a5a664750b1006976537d726f88a24");
}

#[test]
fn what_is_not_mail_is_listed_and_what_fails_spoils_nothing_else() {
    let program = Mailquarry::new();
    let schema = include_str!("../../index-schema/default.toml").replace("536_870_912", "2000");
    program.write("small.toml", schema);
    program.write("mail/notes.txt", "a shopping list");
    program.write(
        "mail/box.mbox",
        mbox([numbered(0), eml("big", "2020-01-01", &"x\n".repeat(2000)), numbered(1)].into_iter()),
    );
    symlink(program.path("mail"), program.path("mail/loop")).unwrap();
    let output = program.expect_status(3, &["import", "mail", "--schema", "small.toml", "--json"]);
    assert_eq!(accounts(&serde_json::from_slice(&output.stdout).unwrap()), [3, 2, 0, 1, 2]);
    let said = text(&output.stderr);
    assert!(
        said.contains("notes.txt: not mail")
            && said.contains("failed:")
            && said.contains("box.mbox: at byte"),
        "{said}"
    );
    program.assert_numbered_once(2);
}

#[test]
fn the_archive_is_not_imported_into_itself() {
    let program = Mailquarry::new();
    program.write("1.eml", numbered(0));
    let summary = program.json(&["import", ".", "--cache", "archive/scratch"]);
    assert_eq!(accounts(&summary), [1, 1, 0, 0, 1]);
}

#[test]
fn a_missing_input_creates_no_archive_and_a_missing_archive_is_an_error() {
    let program = Mailquarry::new();
    assert!(program.complaint(1, &["import", "nowhere"]).contains("nowhere does not exist"));
    assert!(program.complaint(1, &["search", "x"]).contains("there is no archive at"));
    assert!(!program.path("archive").exists());
}

#[test]
fn the_same_mailbox_under_another_custodian_is_warned_of() {
    let program = Mailquarry::new();
    program.write("ada.mbox", mbox((0..2).map(numbered)));
    assert_eq!(program.json(&["import", "ada.mbox"])["custodians"]["ada"], 2);
    assert_eq!(program.complaint(0, &["import", "ada.mbox", "--custodian", "ada"]), "");
    let said = program.complaint(0, &["import", "ada.mbox", "--custodian", "adda"]);
    assert!(said.contains("imported before under the custodian \"ada\""), "{said}");
}

#[test]
fn every_search_says_when_mail_is_not_yet_indexed() {
    let program = Mailquarry::new();
    program.write("ada.mbox", mbox((0..3).map(numbered)));
    program.run(&["import", "ada.mbox", "--no-index"]);
    assert!(
        program.complaint(0, &["search", "*", "--count"]).contains("3 messages not yet indexed")
    );
    assert_eq!(program.json(&["index"])["indexed"], 3);
    assert_eq!(program.complaint(0, &["search", "*", "--count"]), "");
}

#[test]
fn a_damaged_shard_is_indexed_in_part_and_the_rest_once_it_is_restored() {
    let program = Mailquarry::new();
    program.write("ada.mbox", mbox((0..3000).map(numbered)));
    program.run(&["import", "ada.mbox", "--no-index"]);
    let shard =
        fs::read_dir(program.path("archive/shards")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&shard).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() / 2..][..20].fill(0);
    fs::write(&shard, damaged).unwrap();
    assert!(program.complaint(3, &["index"]).contains(shard.to_str().unwrap()));
    let pending = program.json(&["status"])["pending"].as_u64().unwrap();
    assert!((1..1400).contains(&pending));
    assert_eq!(program.count("*", &[]) + pending, 3000);
    assert!(program.complaint(0, &["search", "*", "--count"]).contains("cannot repeat"));
    fs::write(&shard, whole).unwrap();
    program.run(&["index"]);
    program.assert_numbered_once(3000);
}

#[test]
fn several_folders_keep_their_names_as_under_their_parent() {
    let program = Mailquarry::new();
    ["ada/Inbox/1.eml", "ada/Sent/1.eml"]
        .into_iter()
        .for_each(|name| program.write(name, numbered(0)));
    assert_eq!(
        accounts(&program.json(&["import", "ada/Inbox", "ada/Sent", "--custodian", "ada"]))[1],
        2
    );
    assert_eq!(program.count("folder:sent", &[]), 1);
    assert_eq!(accounts(&program.json(&["import", "ada", "--custodian", "ada"]))[1], 0);
}

#[test]
fn mailboxes_of_one_name_in_several_folders_are_warned_of() {
    let program = Mailquarry::new();
    program.write("mail/ada/Inbox", mbox((0..2).map(numbered)));
    program.write("mail/ben/Inbox", mbox((2..4).map(numbered)));
    assert!(program.complaint(0, &["import", "mail"]).contains("--custodians-from-folders"));
}

#[test]
fn status_lists_a_failed_input_until_it_has_been_imported_whole() {
    let program = Mailquarry::new();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, mbox((0..300).map(numbered)).as_bytes()).unwrap();
    let whole = packed.finish().unwrap();
    program.write("mail/ada.mbox.gz", &whole[..whole.len() - 200]);
    program.complaint(3, &["import", "mail"]);
    assert!(program.run(&["status"]).contains("ada.mbox.gz: the rest cannot be read"));
    program.write("mail/ada.mbox.gz", whole);
    program.run(&["import", "mail/ada.mbox.gz"]);
    assert!(!program.run(&["status"]).contains("Failed"));
    program.assert_numbered_once(300);
}
