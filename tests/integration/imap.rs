//! `pull` and `restore`, against Dovecot and against a stand-in for Gmail.

mod dovecot;
mod faults;
mod gmail;
mod gmail_server;
mod jobs;
mod proxy;
mod round_trip;
mod session;

use std::process::{Command, Output};

use serde_json::Value;

use crate::program::{Mailquarry, text};

const PASSWORD: &str = "a \"quoted\" pässword";
const DATE: &str = "03-Apr-2021 09:30:00 +0000";

/// A server as the program is told of it.
struct Remote {
    url: String,
    /// The file of the certificate to trust.
    authority: String,
}

impl Remote {
    fn command(&self, program: &Mailquarry, user: &str, arguments: &[&str]) -> Command {
        let mut command = program.command(arguments);
        command.args((arguments[0] == "restore").then_some("--to"));
        command.args([&self.url, "--user", user, "--ca-file", &self.authority, "--json"]);
        command.env("MAILQUARRY_IMAP_PASSWORD", PASSWORD).env_remove("MAILQUARRY_IMAP_TOKEN");
        command
    }

    /// The JSON of a command that must end with this status, with its standard error as `said`.
    #[track_caller]
    fn run(&self, status: i32, program: &Mailquarry, user: &str, arguments: &[&str]) -> Value {
        outcome(status, self.command(program, user, arguments).output().unwrap())
    }
}

#[track_caller]
fn outcome(status: i32, output: Output) -> Value {
    let said = text(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{said}{}", text(&output.stdout));
    assert!(!said.contains(PASSWORD));
    let mut value: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    value["said"] = said.into();
    value
}

#[track_caller]
fn assert_says(outcome: &Value, words: &str) {
    assert!(outcome["said"].as_str().unwrap().contains(words), "{outcome}");
}

/// `added`, `already_archived`, `failed` and `vanished`, which must add up.
fn pulled(summary: &Value) -> [u64; 4] {
    let keys = ["added", "already_archived", "failed", "vanished"];
    let counts = keys.map(|key| summary[key].as_u64().unwrap());
    assert_eq!(summary["read"], counts.iter().sum::<u64>());
    counts
}

/// `restored`, `already_there`, `withheld` and `failed`, which must add up.
fn restored(restore: &Value) -> [u64; 4] {
    let keys = ["restored", "already_there", "withheld", "failed"];
    let counts = keys.map(|key| restore[key].as_u64().unwrap());
    assert_eq!(restore["selected"], counts.iter().sum::<u64>());
    counts
}

fn note(number: usize) -> String {
    crate::program::numbered(number).replace('\n', "\r\n")
}
