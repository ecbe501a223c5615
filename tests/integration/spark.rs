//! `index --spark` and `reindex --spark`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::batch::{NEW_FIELD, with_pending};
use crate::program::{FIXTURES, Mailquarry, mbox, numbered, text};
use crate::spark_cluster::{SparkCluster, children, has_ended};
use crate::waiting::{wait_for, wait_until};

#[test]
#[ignore = "needs Spark: run scripts/test"]
fn a_reindex_outlives_its_driver_and_a_speculative_task_doubles_nothing() {
    let (spark, program) = (SparkCluster::start(), with_pending(600));
    program.run(&["index"]);
    program.write("schema.toml", NEW_FIELD);
    let before = program.hits("note", &[]);
    let lacking = || program.json(&["status"])["reindex"]["pending"].as_u64().unwrap();

    let tasks = "spark.default.parallelism=8";
    let mut job = spark.submit(&program, &["reindex", "--schema", "schema.toml"], &[tasks]);
    let held = spark.hold_a_task(&mut job);
    wait_for("results are committed", || {
        job.assert_running();
        (lacking() < 600).then_some(())
    });
    let [driver] = children(job.process.id())[..] else { panic!("{}", job.log()) };
    job.process.kill().unwrap();
    wait_until("the driver ends with the command", || has_ended(driver));
    drop((held, job));
    assert!((1..600).contains(&lacking()));
    assert_eq!(program.json(&["status"])["generation"], 1);

    program.write("late.mbox", mbox((600..1200).map(numbered)));
    program.run(&["import", "late.mbox", "--no-index", "--shard-size", "8"]);
    let speculation = ["spark.speculation=true", "spark.speculation.quantile=0.5", tasks];
    let mut job = spark.submit(&program, &["reindex", "--no-switch"], &speculation);
    // Only another attempt can finish this task.
    let held = spark.hold_a_task(&mut job);
    let summary = job.finish();
    assert!((601..1200).contains(&summary["indexed"].as_u64().unwrap()), "{summary}");
    assert_eq!(lacking(), 0);
    let task = held.task;
    drop(held);
    wait_until("the attempt that lost ends", || has_ended(task));

    assert_eq!(program.json(&["reindex"])["indexed"], 0);
    program.assert_numbered_once(1200);
    let after = program.hits("note", &[]);
    assert!(before.iter().all(|old| after.iter().any(|new| new["id"] == old["id"])));
    assert_eq!(program.count("addressee:ben", &[]), 1200);
    assert!(program.json(&["status"])["segments"].as_u64().unwrap() <= 4 * 6);
    assert_eq!(program.json(&["verify"])["intact"], 1200);
}

/// Runs `index --spark` with a `spark-submit` that prints its arguments and does nothing else.
fn submit_in_vain(program: &Mailquarry, status: i32, options: &[&str]) -> String {
    let script = format!("#!/bin/sh\nprintf '<%s>' \"$@\"\necho\nexit {status}\n");
    program.write("spark/bin/spark-submit", script);
    fs::set_permissions(program.path("spark/bin/spark-submit"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let mut command = program.command(&[&["index", "--spark", "yarn", "--"], options].concat());
    let output = command.env("SPARK_HOME", program.path("spark")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    text(&output.stderr)
}

#[test]
fn options_are_passed_on_and_a_job_that_leaves_mail_pending_has_failed() {
    let program = with_pending(6);
    let said = submit_in_vain(&program, 0, &["--queue", "night shift", "--files", "a.xml,b.xml"]);
    assert!(said.starts_with("<--master><yarn>") && said.contains("<--queue><night shift>"));
    assert!(said.contains("<--files><a.xml,b.xml,/"), "{said}");
    assert!(said.contains("did not finish") && said.contains("pending: 6 messages"), "{said}");
    let said = submit_in_vain(&program, 7, &["--conf=spark.files=c.xml"]);
    assert!(said.contains("<--files><c.xml,/") && said.contains("status: 7"), "{said}");
}

/// The real driver program, on a stand-in for Spark that ships files as YARN does.
#[test]
fn a_driver_without_a_shipped_binary_indexes_all_but_the_damage_and_names_that() {
    let mut program = Mailquarry::new();
    let mut file = fs::read(format!("{FIXTURES}/sequence-files/block-deflate.seq")).unwrap();
    program.write("mail.seq", &file);
    program.run(&["attach", "mail.seq", "--no-index"]);
    let middle = file.len() / 2;
    file[middle..middle + 40].fill(0xAA);
    program.write("mail.seq", file);
    fs::create_dir(program.path("spark")).unwrap();
    let stand_in = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/spark/stand_in");
    symlink(stand_in, program.path("spark/bin")).unwrap();
    program.set("SPARK_HOME", program.path("spark"));
    // Whatever has the binary's name in the working folder is not it.
    program.write("mailquarry", "notes");

    let output = program.expect_status(3, &["index", "--json", "--spark", "yarn"]);
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    let found = program.count("*", &[]);
    assert!((50..60).contains(&found), "{summary}");
    assert!(summary["indexed"] == found && summary["unreadable"] == 60 - found, "{summary}");
    let failures = summary["failures"].as_array().unwrap();
    assert_eq!(failures.len(), 1, "{summary}");
    assert!(failures[0]["source"].as_str().unwrap().ends_with("mail.seq"));
}

#[test]
fn spark_is_needed_only_if_there_is_work() {
    let program = with_pending(6);
    let index = || {
        let mut command = program.command(&["index", "--spark", "local[1]"]);
        command.env("SPARK_HOME", program.path("nowhere")).output().unwrap()
    };
    assert!(text(&index().stderr).contains("set SPARK_HOME"));
    program.run(&["index"]);
    assert!(index().status.success());
    for wrong in [
        &["index", "--spark", "yarn", "--watch"][..],
        &["index", "--", "--queue", "night"],
        &["reindex", "--spark", "yarn", "--rollback"],
    ] {
        program.complaint(2, wrong);
    }
}
