//! What keeps a catalog quick as its commits add up.

use std::fs;

use crate::program::{FIXTURES, Mailquarry, accounts, mbox, numbered};
use crate::serving::Server;

fn snapshots(program: &Mailquarry) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(program.path("archive/catalog/snapshots")).unwrap();
    files.map(|file| file.unwrap().path()).collect()
}

/// Each message is a shard and a commit of its own.
fn import_singly(program: &Mailquarry, numbers: std::ops::Range<usize>) -> [u64; 5] {
    program
        .write("ada.mbox", mbox(numbers.map(|it| numbered(it) + &numbered(it + 5000).repeat(2))));
    accounts(&program.json(&["import", "ada.mbox", "--shard-size", "1"]))
}

#[test]
fn id_runs_stay_few_without_a_compaction_and_still_find_everything() {
    let program = Mailquarry::new();
    assert_eq!(import_singly(&program, 0..210), [210, 210, 0, 0, 0]);
    assert!(program.json(&["status"])["shards"].as_u64() > Some(64));
    assert_eq!(import_singly(&program, 0..215), [215, 5, 210, 0, 0]);
    program.assert_numbered_once(215);
    assert_eq!(program.json(&["verify"])["intact"], 215);
    let runs = fs::read_dir(program.path("archive/ids")).unwrap().count() as u64;
    let replaced = program.json(&["status"])["condemned_files"].as_u64().unwrap();
    assert!(runs - replaced < 40, "{runs} runs, of which {replaced} were replaced");
}

#[test]
fn a_snapshot_says_what_the_commits_do_and_a_missing_one_is_made_up_for() {
    let program = Mailquarry::new();
    let attached = format!("{FIXTURES}/sequence-files/block-lz4.seq");
    program.run(&["attach", &attached, "--key-pattern", r"(?<folder>\d)\d\.eml"]);
    program.run(&["reindex"]);
    import_singly(&program, 0..10);
    let server = Server::start(&program, &[]);
    let first = server.get("/api/v1/search?q=*&limit=50").json();
    import_singly(&program, 10..220);
    let answers = || (program.json(&["status"]), program.hits("*", &[]));
    let before = answers();
    assert_eq!(program.json(&["verify"])["intact"], 280);

    let cursor = first["next_cursor"].as_str().unwrap();
    let rest = server.get(&format!("/api/v1/search?q=*&limit=50&cursor={cursor}")).json();
    assert_eq!((&rest["total"], rest["hits"].as_array().unwrap().len()), (&70.into(), 20));
    drop(server);

    assert!(!snapshots(&program).is_empty());
    for snapshot in snapshots(&program) {
        let mut bytes = fs::read(&snapshot).unwrap();
        bytes[20] ^= 1;
        fs::write(snapshot, bytes).unwrap();
    }
    assert_eq!(answers(), before);
    snapshots(&program).into_iter().for_each(|file| fs::remove_file(file).unwrap());
    program.run(&["hold", "place", "all"]);
    assert_eq!(snapshots(&program).len(), 1);
    assert_eq!(program.json(&["verify"])["intact"], 280);
}
