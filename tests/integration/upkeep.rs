//! `compact`, `verify`, `repair`, `attach --moved` and `index --watch`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::attach::fixture;
use crate::program::{Mailquarry, mbox, numbered};

fn files(program: &Mailquarry, folder: &str) -> Vec<PathBuf> {
    fs::read_dir(program.path("archive").join(folder))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect()
}

fn import(program: &Mailquarry, numbers: std::ops::Range<usize>) {
    program.write("ada.mbox", mbox(numbers.map(numbered)));
    program.run(&["import", "ada.mbox"]);
}

fn with_three_imports() -> Mailquarry {
    let program = Mailquarry::new();
    [0..6, 6..12, 12..18].into_iter().for_each(|numbers| import(&program, numbers));
    program
}

#[test]
fn compaction_leaves_few_files_after_the_grace_and_changes_no_answer() {
    let program = with_three_imports();
    let answers = || {
        [
            program.hits("note", &[]),
            program.hits("note", &["--as-of", "3"]),
            program.hits("note", &["--since", "5"]),
        ]
    };
    let (before, cursor) =
        (answers(), program.json(&["search", "note", "--limit", "4"])["next_cursor"].clone());
    assert_eq!(before.each_ref().map(Vec::len), [18, 6, 6]);
    let next_page = ["search", "note", "--cursor", cursor.as_str().unwrap()];
    let counts = || ["shards", "ids", "segments"].map(|folder| files(&program, folder).len());

    assert_eq!(program.json(&["compact"])["segments"], json!({"from": 18, "into": 6}));
    assert_eq!(counts(), [4, 5, 24]);
    assert_eq!(program.json(&next_page)["hits"].as_array().unwrap()[..], before[0][4..]);
    program.run(&["compact", "--grace", "0"]);
    assert_eq!((counts(), answers()), ([1, 1, 6], before.clone()));
    assert!(program.complaint(2, &next_page).contains("expired"));
    program.run(&["reindex"]);
    assert_eq!(answers(), before);
    program.run(&["verify"]);
}

#[test]
fn what_a_killed_process_left_is_swept_unless_it_holds_mail_that_the_catalog_lacks() {
    let (program, other) = (with_three_imports(), Mailquarry::new());
    import(&other, 18..20);
    let strays = [
        "shards/.x.partial",
        "shards/00000000000000000000000000000001.seq",
        "shards/00000000000000000000000000000002.seq",
        "shards/notes.txt",
    ];
    for (stray, source) in strays.into_iter().zip([&program, &program, &other, &other]) {
        let original = files(source, "shards")
            .into_iter()
            .find(|it| it.extension().is_some_and(|it| it == "seq"))
            .unwrap();
        let path = program.path("archive").join(stray);
        fs::copy(original, &path).unwrap();
        File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_hours(25))
            .unwrap();
    }
    program.write("archive/shards/.young.partial", "being written");
    assert!(
        program
            .complaint(0, &["compact", "--grace", "0"])
            .contains("holds mail that the catalog lacks")
    );
    assert_eq!(
        strays.map(|it| program.path("archive").join(it).exists()),
        [false, false, true, true]
    );
    assert!(program.path("archive/shards/.young.partial").exists());
    assert_eq!(program.json(&["repair"])["recovered"], 2);
    program.assert_numbered_once(20);
}

#[test]
fn verify_names_each_missing_message() {
    let program = Mailquarry::new();
    import(&program, 0..3);
    let (lost, hits) = (files(&program, "shards").remove(0), program.hits("*", &[]));
    import(&program, 3..5);
    fs::remove_file(lost).unwrap();
    let said = program.complaint(3, &["verify"]);
    assert_eq!(said.matches("missing or altered").count(), 3);
    assert!(hits.iter().all(|hit| said.contains(hit["id"].as_str().unwrap())));
}

#[test]
fn a_fingerprint_holds_as_the_archive_grows_and_for_no_other_history() {
    let (program, twin) = (with_three_imports(), with_three_imports());
    let fingerprint = program.json(&["verify"])["fingerprint"].as_str().unwrap().to_uppercase();
    import(&program, 18..20);
    program.run(&["compact", "--grace", "0"]);
    assert!(
        program
            .run(&["verify", "--fingerprint", &fingerprint])
            .contains("earlier fingerprint holds")
    );
    assert!(
        twin.complaint(3, &["verify", "--fingerprint", &fingerprint])
            .contains("does not have the fingerprint")
    );
}

#[test]
fn a_lost_or_broken_catalog_is_rebuilt_from_the_shards_with_the_same_ids() {
    let program = with_three_imports();
    let before = program.hits("note", &[]);
    program.run(&["compact"]);
    fs::remove_dir_all(program.path("archive/catalog")).unwrap();
    assert!(program.complaint(1, &["search", "note"]).contains("repair"));
    assert!(program.run(&["repair"]).contains("could not be restored"));
    assert_eq!(program.hits("note", &[]), before);
    assert!(
        program.complaint(0, &["search", "note", "--as-of", "2"]).contains("catalog was rebuilt")
    );

    assert!(program.complaint(2, &["repair", "--catalog"]).contains("can be read"));
    program.write("archive/catalog/commits/000000000/000000000002.json", "torn");
    assert!(program.complaint(1, &["repair"]).contains("000000000002.json"));
    program.run(&["repair", "--catalog"]);
    files(&program, "ids").into_iter().for_each(|run| fs::remove_file(run).unwrap());
    assert_eq!(program.json(&["repair"])["id_runs_rebuilt"], 1);
    assert_eq!(program.hits("note", &[]), before);
    program.run(&["verify"]);
}

#[test]
fn an_attached_file_that_has_gone_or_changed_is_reported_and_a_move_is_followed() {
    let program = Mailquarry::new();
    program.write("old/deep/part-0", fixture("record-snappy"));
    program.run(&["attach", "old"]);
    let id = program.hits("marker31", &[])[0]["id"].clone();
    fs::rename(program.path("old"), program.path("new")).unwrap();
    assert!(program.complaint(3, &["verify"]).contains("has gone"));
    program.write("other/deep/part-0", fixture("record-lz4"));
    assert!(
        program.complaint(1, &["attach", "--moved", "old", "other"]).contains("is not the file")
    );
    program.run(&["attach", "--moved", "old", "new"]);
    assert!(!program.raw(&id).is_empty());
    program.run(&["verify"]);

    let mut bytes = fs::read(program.path("new/deep/part-0")).unwrap();
    let key = bytes.windows(6).position(|it| it == b"07.eml").unwrap();
    bytes[key] = b'9';
    program.write("new/deep/part-0", bytes);
    assert!(program.complaint(3, &["verify"]).contains("bytes have changed"));
}

#[test]
fn a_watcher_attaches_indexes_and_compacts_what_arrives() {
    let program = Mailquarry::new();
    program.write("hadoop/ada/part-0", fixture("block-zstd"));
    program.run(&["attach", "hadoop", "--path-pattern", "hadoop/{custodian}/*"]);
    let mut watcher = program
        .command(&["index", "--watch", "--interval", "0.05"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    program.write("hadoop/ben/part-0", fixture("block-lz4"));
    program.write("hadoop/ben/part-1._COPYING_", fixture("block-gzip"));
    for number in 0..12 {
        program.write("ada.mbox", mbox([numbered(6 * number)].into_iter()));
        program.run(&["import", "ada.mbox", "--no-index"]);
    }
    let is_settled = |_: &u32| {
        std::thread::sleep(Duration::from_millis(100));
        let status = program.json(&["status"]);
        status["documents"].as_u64() >= Some(132)
            && status["pending"] == 0
            && status["shards"].as_u64() < Some(14)
    };
    let settled = (0..600).find(is_settled);
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    let said: Vec<String> =
        BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap).collect();
    assert!(settled.is_some(), "{said:?}");
    assert_eq!([program.count("custodian:ben", &[]), program.count("*", &[])], [60, 132]);
}

#[test]
fn a_lost_shard_is_made_again_from_the_files_that_it_replaced_and_those_stay_until_then() {
    let program = with_three_imports();
    let (before, originals) = (program.hits("note", &["--since", "3"]), files(&program, "shards"));
    program.run(&["compact"]);
    fs::remove_file(
        files(&program, "shards").into_iter().find(|it| !originals.contains(it)).unwrap(),
    )
    .unwrap();
    assert!(program.complaint(0, &["compact", "--grace", "0"]).contains("is kept"));
    assert_eq!(program.json(&["repair"])["shards_healed"], 1);
    program.run(&["compact", "--grace", "0"]);
    program.run(&["reindex"]);
    assert_eq!(
        (program.hits("note", &["--since", "3"]), files(&program, "shards").len()),
        (before, 1)
    );
    program.run(&["verify"]);
}

#[test]
fn a_catalog_from_before_a_compaction_is_a_fault_and_repair_loses_nothing() {
    let program = with_three_imports();
    program.run(&["compact", "--grace", "0"]);
    let mut commits = files(&program, "catalog/commits/000000000");
    commits.sort();
    commits.split_off(5).into_iter().for_each(|commit| fs::remove_file(commit).unwrap());
    assert!(program.complaint(3, &["verify"]).contains(".seq"));
    assert!(program.complaint(1, &["repair"]).contains("repair --catalog"));
    program.run(&["repair", "--catalog"]);
    program.assert_numbered_once(18);
}

#[test]
fn lost_last_commits_are_a_fault_until_their_mail_is_taken_in() {
    let program = with_three_imports();
    for version in [6, 7] {
        fs::remove_file(
            program.path(format!("archive/catalog/commits/000000000/{version:012}.json")),
        )
        .unwrap();
    }
    assert!(program.complaint(3, &["verify"]).contains("6 messages that the catalog lacks"));
    program.run(&["repair"]);
    program.assert_numbered_once(18);
    program.run(&["verify"]);
}

#[test]
fn an_id_run_is_not_rebuilt_from_a_damaged_shard() {
    let program = Mailquarry::new();
    import(&program, 0..3);
    let shard = files(&program, "shards").remove(0);
    let whole = fs::read(&shard).unwrap();
    fs::write(&shard, &whole[..whole.len() - 9]).unwrap();
    fs::remove_file(files(&program, "ids").remove(0)).unwrap();
    program.complaint(1, &["repair"]);
    fs::write(&shard, whole).unwrap();
    program.run(&["repair"]);
    import(&program, 0..3);
    program.assert_numbered_once(3);
}
