//! `collect --smtp`, with a client of our own and with Postfix.

mod client;
mod custodians;
mod postfix;
mod protocol;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::program::Mailquarry;

const JOURNAL: &str = "journal@archive.invalid";
const PASSWORD: &str = "kiln-7-lantern";
const SECURE: &[&str] =
    &["--tls-certificate", "tls.crt", "--tls-key", "tls.key", "--smtp-password-file", "password"];

struct Collector {
    process: Child,
    port: u16,
}

impl Collector {
    fn start(program: &Mailquarry, flags: &[&str]) -> Self {
        Self::at(program, 0, flags)
    }

    fn at(program: &Mailquarry, port: u16, flags: &[&str]) -> Self {
        let address = format!("127.0.0.1:{port}");
        let own = ["collect", "--smtp", &address, "--wal", "wal", "--stop-timeout", "300"];
        let mut command = program.command(&[&own[..], flags].concat());
        command.env_remove("MAILQUARRY_SMTP_PASSWORD").stdout(Stdio::piped());
        command.stderr(File::create(program.path("collector.log")).unwrap());
        let (mut process, mut url) = (command.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let port = url.trim().strip_prefix("smtp://127.0.0.1:").and_then(|it| it.parse().ok());
        let collector = Self { process, port: port.unwrap_or_default() };
        assert!(port.is_some(), "{url}{}", log(program));
        collector
    }

    /// All that it took is then archived and indexed.
    fn stop(mut self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        assert_eq!(self.process.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn log(program: &Mailquarry) -> String {
    fs::read_to_string(program.path("collector.log")).unwrap()
}

/// With the files that [`SECURE`] names.
fn with_credentials() -> Mailquarry {
    let program = Mailquarry::new();
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    program.write("tls.crt", made.cert.pem());
    program.write("tls.key", made.signing_key.serialize_pem());
    program.write("password", format!("{PASSWORD}\n"));
    program
}

fn message(from: &str, to: &str, subject: &str) -> String {
    format!(
        "From: {from}\r\nTo: {to}\r\nDate: Thu, 14 Mar 2024 09:30:00 +0000\r\nSubject: {subject}\r\n\r\nText\r\n"
    )
}

/// Of the copies that match, in order.
fn custodians(program: &Mailquarry, query: &str) -> Vec<String> {
    let hits = program.hits(query, &[]);
    let mut names: Vec<String> =
        hits.iter().map(|hit| hit["custodian"].as_str().unwrap().into()).collect();
    names.sort();
    names
}
