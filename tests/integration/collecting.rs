//! Runs `collect` on a free port of loopback, with its log in the folder `wal`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;

use crate::program::Mailquarry;
use crate::serving::{Answer, Server};
use crate::uploads::signal;
use crate::waiting::wait_until;

/// With these flags nothing leaves the log unless a test says so.
pub const HOLDING: &[&str] = &["--rotate-interval", "3600"];
pub const MAIL: (&str, &str) = ("content-type", "message/rfc822");

pub fn command(program: &Mailquarry, flags: &[&str]) -> Command {
    let arguments = [&["collect", "--http", "127.0.0.1:0", "--wal", "wal"], flags].concat();
    let mut command = program.command(&arguments);
    command.env_remove("MAILQUARRY_TOKEN");
    command
}

pub fn start(program: &Mailquarry, flags: &[&str]) -> Server {
    Server::spawn(program, command(program, flags))
}

/// `bucket` may end in a query.
pub fn append(collector: &Server, bucket: &str, message: &str) -> Answer {
    let (bucket, query) = bucket.split_at(bucket.find('?').unwrap_or(bucket.len()));
    collector.post(&format!("/api/v1/buckets/{bucket}/messages{query}"), MAIL, message)
}

pub fn status(collector: &Server) -> Value {
    collector.get("/api/v1/collector").json()
}

/// Returns once all that was acknowledged is in the archive.
pub fn rotate(collector: &Server) {
    assert_eq!(collector.post("/api/v1/collector/rotate", MAIL, "").status, 202);
    wait_until("the log is empty", || status(collector)["log_bytes"] == 0);
}

/// Sends SIGTERM, and gives the exit status.
pub fn stop(collector: &mut Server) -> i32 {
    signal(collector, Signal::TERM);
    collector.process.wait().unwrap().code().unwrap()
}

/// Oldest first.
pub fn log_files(program: &Mailquarry) -> Vec<PathBuf> {
    let files = fs::read_dir(program.path("wal")).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        files.filter(|it| it.extension().is_some_and(|it| it == "wal")).collect();
    files.sort();
    files
}

/// Writes every segment and shard again. The custodian `gone` must have old mail, and loses it.
pub fn reindex_compact_and_purge(program: &Mailquarry) {
    program.write("yearly.toml", "period = \"year\"");
    program.run(&["reindex", "--schema", "yearly.toml"]);
    let merged = program.json(&["compact", "--grace", "0", "--drop-previous"]);
    assert_eq!(merged["shards"]["into"], 1, "{merged}");
    let purge = ["purge", "--older-than", "1y", "--custodian", "gone", "--trust-dates"];
    let plan = program.json(&purge);
    program.run(&[&purge[..], &["--confirm", plan["code"].as_str().unwrap()]].concat());
}
