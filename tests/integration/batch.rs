//! `batch plan`, `batch task` and `batch commit`, as another batch system would drive them.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::program::{FIXTURES, Mailquarry, mbox, numbered, text};
use crate::purge::{OLD, SECRET, files_with, import_old_and_new, purge};

pub const NEW_FIELD: &str = r#"fields.addressee = { header = "To", kind = "words" }"#;

/// [`numbered`] messages in shards of a few dozen.
pub fn with_pending(count: usize) -> Mailquarry {
    let program = Mailquarry::new();
    program.write("ada.mbox", mbox((0..count).map(numbered)));
    program.run(&["import", "ada.mbox", "--no-index", "--shard-size", "8"]);
    program
}

/// Writes the file `plan`, and says how many tasks it has.
fn plan(program: &Mailquarry, flags: &[&str]) -> usize {
    let plan = program.run(&[&["batch", "plan"], flags].concat());
    program.write("plan", &plan);
    plan.lines().count()
}

fn task(program: &Mailquarry, number: usize) -> String {
    program.run(&["batch", "task", "plan", "--number", &number.to_string()])
}

fn commit(program: &Mailquarry, status: i32, results: &[&str]) -> Value {
    program.write("results", results.concat());
    let arguments = ["batch", "commit", "results", "--plan", "plan", "--json"];
    serde_json::from_slice(&program.expect_status(status, &arguments).stdout).unwrap()
}

/// Plans, does every task and commits.
fn round(program: &Mailquarry, flags: &[&str]) -> Value {
    plan(program, flags);
    commit(program, 0, &[&program.run(&["batch", "task", "plan"])])
}

fn segment_files(program: &Mailquarry) -> Vec<PathBuf> {
    let files = fs::read_dir(program.path("archive/segments")).unwrap();
    files.map(|it| it.unwrap().path()).collect()
}

#[test]
fn a_task_that_runs_twice_or_a_result_that_is_committed_twice_doubles_nothing() {
    let program = with_pending(60);
    assert_eq!(plan(&program, &["--workers", "3"]), 3);
    let [first, again, second, late, third] = [1, 1, 2, 2, 3].map(|it| task(&program, it));
    let summary = commit(&program, 3, &[&first, &again, &first, &second]);
    assert_eq!((&summary["repeated"], &summary["unfinished"]), (&json!(2), &json!([3])));
    assert_eq!(summary["indexed"].as_u64().unwrap() + summary["pending"].as_u64().unwrap(), 60);

    let summary = commit(&program, 0, &[&late, &second, &task(&program, 1), &third]);
    assert_eq!((&summary["repeated"], &summary["pending"]), (&json!(2), &json!(0)));
    program.assert_numbered_once(60);
    assert_eq!(program.json(&["status"])["segments"], segment_files(&program).len());
    assert_eq!(program.json(&["verify"])["intact"], 60);
    assert_eq!(plan(&program, &[]), 0);
}

#[test]
fn one_shard_is_cut_among_the_workers_and_plans_that_overlap_double_nothing() {
    for layout in ["record-gzip", "block-lz4"] {
        let (program, local) = (Mailquarry::new(), Mailquarry::new());
        let file = format!("{FIXTURES}/sequence-files/{layout}.seq");
        local.run(&["attach", &file]);
        program.run(&["attach", &file, "--no-index"]);
        assert_eq!(plan(&program, &[]), 1);
        let whole = task(&program, 1);
        assert_eq!(plan(&program, &["--workers", "3"]), 3, "{layout}");
        assert_eq!(commit(&program, 3, &[&task(&program, 2)])["unfinished"], json!([1, 3]));
        program.run(&["verify"]);
        assert!(program.complaint(0, &["search", "x"]).contains("not yet"));

        assert_eq!(commit(&program, 3, &[&whole])["refused"], 1);
        assert_eq!(round(&program, &["--workers", "5"])["pending"], 0);
        assert_eq!(
            program.hits("longtail OR marker7", &[]),
            local.hits("longtail OR marker7", &[])
        );
        assert_eq!(program.hits("*", &[]), local.hits("*", &[]));
        assert_eq!(program.json(&["verify"])["intact"], 60);
    }
}

#[test]
fn mail_stays_pending_if_its_result_or_its_segments_are_lost_cut_off_or_swept() {
    let truncate = |program: &Mailquarry, result: String| {
        fs::write(&segment_files(program)[0], "short").unwrap();
        result
    };
    let delete = |program: &Mailquarry, result: String| {
        fs::remove_file(&segment_files(program)[0]).unwrap();
        result
    };
    let sweep = |program: &Mailquarry, result: String| {
        for path in segment_files(program) {
            let yesterday = SystemTime::now() - Duration::from_hours(25);
            File::open(path).unwrap().set_modified(yesterday).unwrap();
        }
        program.run(&["compact"]);
        result
    };
    let forget_a_segment = |_: &Mailquarry, result: String| {
        let mut result: Value = serde_json::from_str(&result).unwrap();
        result["indexed"]["segments"].as_array_mut().unwrap().pop();
        format!("{result}\n")
    };
    type Mishap = fn(&Mailquarry, String) -> String;
    let mishaps: [(Mishap, &str); 7] = [
        (truncate, "missing or cut off"),
        (delete, "missing or cut off"),
        (sweep, "leftovers"),
        (forget_a_segment, "do not add up"),
        (|_, result| format!("{}\n", &result[..result.len() / 2]), "line 1 of results"),
        (|_, result| result.replacen("\"format\":1", "\"format\":2", 1), "format 2"),
        (|_, _| String::new(), ""),
    ];
    for (mishap, warning) in mishaps {
        let program = with_pending(24);
        plan(&program, &["--workers", "2"]);
        let spoilt = mishap(&program, task(&program, 1));
        let summary = commit(&program, 3, &[&spoilt, &task(&program, 2)]);
        assert!(summary["warnings"].to_string().contains(warning), "{summary}");
        assert_eq!(summary["unfinished"], json!([1]));
        assert_eq!(summary["pending"], 24 - program.count("*", &[]));
        assert_eq!(round(&program, &[])["indexed"], summary["pending"]);
        program.assert_numbered_once(24);
    }
}

#[test]
fn a_result_for_another_schema_or_archive_is_not_used() {
    let (program, other) = (with_pending(12), with_pending(12));
    program.run(&["index"]);
    plan(&program, &["--reindex"]);
    let outdated = task(&program, 1);
    other.write("results", &outdated);
    assert!(other.complaint(2, &["batch", "commit", "results"]).contains("another archive"));
    assert!(
        program.complaint(2, &["batch", "task", "plan", "--number", "2"]).contains("no task 2")
    );
    program.write("results", &outdated);
    assert!(program.complaint(2, &["batch", "task", "results"]).contains("is not a task"));

    program.write("schema.toml", NEW_FIELD);
    plan(&program, &["--reindex", "--schema", "schema.toml"]);
    let summary = commit(&program, 3, &[&outdated]);
    assert!(summary["warnings"][0].as_str().unwrap().contains("given up"));
    assert_eq!(round(&program, &["--reindex", "--workers", "2"])["indexed"], 12);
    assert_eq!(program.json(&["reindex"])["indexed"], 0);
    assert_eq!(program.count("addressee:ben", &[]), 12);
}

#[test]
fn a_result_from_before_a_purge_does_not_bring_the_mail_back() {
    let program = Mailquarry::new();
    import_old_and_new(&program);
    plan(&program, &["--reindex"]);
    let result = task(&program, 1);
    assert_eq!(purge(&program, &OLD)["removed"], 3);
    let summary = commit(&program, 3, &[&result, &task(&program, 1)]);
    assert!(summary["warnings"][0].as_str().unwrap().contains("purged"));
    assert_eq!(summary["unfinished"], json!([1]));
    assert_eq!(round(&program, &["--reindex"])["indexed"], 3);
    program.run(&["reindex"]);
    assert_eq!((program.count(SECRET, &[]), program.count("*", &[])), (0, 3));
    assert_eq!(files_with(&program.path("archive/segments"), SECRET), [""; 0]);
}

#[test]
fn a_result_is_not_needed_once_its_shards_are_indexed_and_compacted() {
    let program = with_pending(90);
    plan(&program, &[]);
    let result = task(&program, 1);
    program.run(&["index"]);
    assert_eq!(program.json(&["compact", "--grace", "0"])["shards"]["into"], 1);
    assert_eq!(commit(&program, 0, &[&result, &task(&program, 1)])["repeated"], 1);
    program.assert_numbered_once(90);
    assert_eq!(segment_files(&program).len(), 6);
}

#[test]
fn new_mail_goes_to_an_unfinished_generation_too() {
    let program = with_pending(12);
    plan(&program, &["--reindex"]);
    assert_eq!(round(&program, &[])["indexed"], 24);
    program.assert_numbered_once(12);
    assert_eq!(program.json(&["reindex"])["indexed"], 0);
    program.assert_numbered_once(12);
}

#[test]
fn damage_in_a_part_of_a_shard_stays_pending_until_it_is_mended() {
    let program = Mailquarry::new();
    let whole = fs::read(format!("{FIXTURES}/sequence-files/block-deflate.seq")).unwrap();
    program.write("mail.seq", &whole);
    program.run(&["attach", "mail.seq", "--no-index"]);
    let mut damaged = whole.clone();
    damaged[whole.len() - 60..whole.len() - 20].fill(0xAA);
    program.write("mail.seq", damaged);
    plan(&program, &["--workers", "2"]);
    let summary = commit(&program, 3, &[&program.run(&["batch", "task", "plan"])]);
    assert!(summary["failures"][0]["source"].as_str().unwrap().ends_with("mail.seq"));
    assert_eq!(summary["unreadable"], 60 - program.count("*", &[]));
    assert_eq!(summary["unreadable"], summary["pending"]);

    program.write("mail.seq", whole);
    assert_eq!(round(&program, &[])["indexed"], summary["pending"]);
    assert_eq!((program.count("*", &[]), &program.json(&["verify"])["intact"]), (60, &json!(60)));
}

#[test]
fn a_merge_that_runs_twice_or_comes_late_changes_no_answer() {
    let program = with_pending(120);
    round(&program, &["--workers", "6"]);
    let before = program.hits("note", &[]);
    assert_eq!(plan(&program, &["--merge", "--workers", "2"]), 2);
    let [first, again, second] = [1, 1, 2].map(|it| task(&program, it));
    assert!(commit(&program, 0, &[&first, &again])["merged"]["into"].as_u64().unwrap() < 6);
    program.run(&["compact", "--grace", "0"]);
    assert_eq!(commit(&program, 0, &[&second, &first])["merged"]["into"], 0);
    assert_eq!((program.hits("note", &[]), segment_files(&program).len()), (before, 6));
    program.run(&["verify"]);
}

#[test]
fn a_tethered_task_ends_when_its_input_is_closed() {
    let program = with_pending(1);
    plan(&program, &[]);
    // Reading the shard now never ends.
    let shard = fs::read_dir(program.path("archive/shards")).unwrap().next().unwrap().unwrap();
    fs::remove_file(shard.path()).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(shard.path()).status().unwrap().success());
    let mut command = program.command(&["batch", "task", "--tethered"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&fs::read(program.path("plan")).unwrap()).unwrap();
    assert!(text(&child.wait_with_output().unwrap().stderr).contains("given up"));
}

/// An uncompressed SequenceFile with a message in every `step`th month of ten years.
fn ten_years(number: usize, step: usize) -> Vec<u8> {
    let classes = "\x19org.apache.hadoop.io.Text\x22org.apache.hadoop.io.BytesWritable";
    let marker = (number as u128 + 1).to_be_bytes();
    let mut file = [b"SEQ\x06", classes.as_bytes(), &[0; 6], &marker].concat();
    for month in (number % step..120).step_by(step) {
        let mail = format!("Date: {}-{:02}-15T10:00:00Z\n\n", 2010 + month / 12, month % 12 + 1);
        let length = mail.len() as u32;
        let (record, key) = ((length + 6).to_be_bytes(), 2u32.to_be_bytes());
        file.extend([&record[..], &key, b"\x01k", &length.to_be_bytes(), mail.as_bytes()].concat());
    }
    file
}

fn a_thousand_files_end_as_a_few_segments_per_period(step: usize, index: impl Fn(&Mailquarry)) {
    let (program, in_each) = (Mailquarry::new(), 1000 / step as u64);
    (0..1000).for_each(|it| program.write(&format!("old/part-{it}"), ten_years(it, step)));
    assert_eq!(program.json(&["attach", "old", "--no-index"])["added"], 120 * in_each);
    index(&program);
    let status = program.json(&["status"]);
    let periods = status["periods"].as_array().unwrap();
    assert_eq!((periods.len(), &status["shards"]), (120, &json!(1000)));
    for period in periods {
        assert!(
            period["messages"] == in_each && period["segments"].as_u64().unwrap() <= 4,
            "{period}"
        );
    }
    assert_eq!(program.count("*", &[]), 120 * in_each);
}

/// A hundred files still meet in each period, and a tenth of the mail takes a tenth of the time.
#[test]
fn a_thousand_files_over_120_periods_end_as_a_few_segments_per_period_in_one_process() {
    a_thousand_files_end_as_a_few_segments_per_period(10, |program| drop(program.run(&["index"])));
}

#[test]
fn a_thousand_files_over_120_periods_end_as_a_few_segments_per_period_through_tasks() {
    a_thousand_files_end_as_a_few_segments_per_period(1, |program| {
        assert_eq!(round(program, &["--workers", "5"])["segments"], 600);
        assert_eq!(round(program, &["--merge", "--workers", "5"])["merged"]["from"], 600);
    });
}
