//! Runs the built program on an archive of its own.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::postgres_server;

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mail");
pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// Commands run in a temporary folder, so relative paths lie there.
pub struct Mailquarry {
    folder: TempDir,
    pub archive: String,
    /// The URL of a PostgreSQL database, in place of the usual SQLite file.
    pub database: Option<String>,
    variables: Vec<(String, OsString)>,
}

impl Default for Mailquarry {
    fn default() -> Self {
        Self::new()
    }
}

impl Mailquarry {
    pub fn new() -> Self {
        Self::at("archive")
    }

    pub fn at(archive: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let database = postgres_server::database_for(folder.path());
        Self { folder, archive: archive.to_owned(), database, variables: Vec::new() }
    }

    /// Gives every later command this environment variable.
    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) {
        self.variables.push((variable.to_owned(), value.as_ref().to_owned()));
    }

    pub fn with_examples() -> Self {
        let program = Self::new();
        program.run(&["import", EXAMPLES, "--custodians-from-folders"]);
        program
    }

    /// A program of its own, on a copy of this local archive.
    pub fn copy_of_archive(&self) -> Self {
        let copy = Self::new();
        let copied =
            Command::new("cp").arg("-r").arg(self.path("archive")).arg(copy.path("")).status();
        assert!(copied.unwrap().success());
        copy
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mailquarry"));
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command
            .env("MAILQUARRY_ARCHIVE", &self.archive)
            .env("MAILQUARRY_CACHE", self.path("cache"))
            .env("XDG_DATA_HOME", self.path("data"))
            .env_remove("MAILQUARRY_DATABASE")
            .env_remove("MAILQUARRY_DATABASE_PASSWORD")
            .env_remove("MAILQUARRY_DATABASE_PASSWORD_FILE")
            .envs(self.database.iter().map(|url| ("MAILQUARRY_DATABASE", url)));
        command.envs(self.variables.iter().cloned()).args(arguments);
        command
    }

    /// Behind the program's back, in whichever database it has.
    pub fn alter_review_state(&self, statement: &str) {
        match &self.database {
            Some(url) => postgres_server::connect(url).batch_execute(statement).unwrap(),
            None => {
                let file = rusqlite::Connection::open(self.path("archive/review.sqlite"));
                file.unwrap().execute_batch(statement).unwrap();
            }
        }
    }

    pub fn expect_status(&self, status: i32, arguments: &[&str]) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments:?}: {}", text(&output.stderr));
        output
    }

    /// The standard output of a command that must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        text(&self.expect_status(0, arguments).stdout)
    }

    /// The standard error of a command that must end with this status.
    pub fn complaint(&self, status: i32, arguments: &[&str]) -> String {
        text(&self.expect_status(status, arguments).stderr)
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat())).unwrap()
    }

    pub fn count(&self, query: &str, flags: &[&str]) -> u64 {
        self.run(&[&["search", "--count"], flags, &["--", query]].concat()).trim().parse().unwrap()
    }

    pub fn hits(&self, query: &str, flags: &[&str]) -> Vec<Value> {
        self.json(&[&["search", query, "--all"], flags].concat())["hits"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn raw(&self, id: &Value) -> Vec<u8> {
        self.expect_status(0, &["show", id.as_str().unwrap(), "--raw"]).stdout
    }

    /// Checks that the archive holds [`numbered`] messages 0 to `count`, each once and indexed.
    pub fn assert_numbered_once(&self, count: usize) {
        let status = self.json(&["status"]);
        assert_eq!((&status["messages"], &status["pending"]), (&count.into(), &0.into()));
        let number =
            |hit: &Value| hit["subject"].as_str().unwrap()["note ".len()..].parse().unwrap();
        let mut numbers: Vec<usize> = self.hits("*", &[]).iter().map(number).collect();
        numbers.sort_unstable();
        assert_eq!(numbers, (0..count).collect::<Vec<_>>());
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// `read`, `added`, `already_archived`, `failed` and `skipped_files`.
pub fn accounts(summary: &Value) -> [u64; 5] {
    ["read", "added", "already_archived", "failed", "skipped_files"]
        .map(|key| summary[key].as_u64().unwrap())
}

pub fn eml(subject: &str, date: &str, body: &str) -> String {
    format!(
        "From: Ada <ada@example.com>\nTo: ben@example.org\nDate: {date}\nSubject: {subject}\n\n{body}\n"
    )
}

/// A message in one of six months, with a body that hardly compresses.
pub fn numbered(number: usize) -> String {
    let words = (1..60u64).map(|it| {
        format!("{:x}", (number as u64 * 60 + it).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40)
    });
    eml(
        &format!("note {number}"),
        &format!("2020-0{}-15T10:00:00Z", number % 6 + 1),
        &words.collect::<Vec<_>>().join(" "),
    )
}

pub fn mbox(messages: impl Iterator<Item = String>) -> String {
    messages.map(|message| format!("From ada@example.com\n{message}\n")).collect()
}
