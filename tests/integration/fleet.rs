//! Runs searchers on free ports of loopback, and servers in front of them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::program::Mailquarry;
use crate::serving::Server;

pub const TOKEN: &str = "a-token-for-the-searchers";
pub const TOKEN_VARIABLE: &str = "MAILQUARRY_SEARCHER_TOKEN";

pub struct Fleet {
    pub urls: Vec<String>,
    searchers: Vec<Searcher>,
}

struct Searcher {
    command: Command,
    process: Option<Child>,
    log: PathBuf,
}

impl Fleet {
    pub fn start(program: &Mailquarry, count: usize) -> Self {
        Self::start_with(program, count, |_, _| {})
    }

    pub fn start_with(
        program: &Mailquarry,
        count: usize,
        adjust: impl Fn(usize, &mut Command),
    ) -> Self {
        Self::start_at("http", program, count, adjust)
    }

    /// Each has a cache of its own, the folder `cache-NUMBER`. It returns once all are warm.
    pub fn start_at(
        scheme: &str,
        program: &Mailquarry,
        count: usize,
        adjust: impl Fn(usize, &mut Command),
    ) -> Self {
        let ports: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
        let addresses: Vec<_> =
            ports.iter().map(|it| it.local_addr().unwrap().to_string()).collect();
        let urls = addresses.iter().map(|address| format!("{scheme}://{address}")).collect();
        let mut fleet = Self { urls, searchers: Vec::new() };
        for (number, (port, address)) in ports.into_iter().zip(&addresses).enumerate() {
            let all = fleet.urls.join(",");
            let mut command =
                program.command(&["searcher", "--listen", address, "--searchers", &all]);
            command.env("MAILQUARRY_CACHE", program.path(format!("cache-{number}")));
            command.env(TOKEN_VARIABLE, TOKEN);
            adjust(number, &mut command);
            let log = program.path(format!("searcher-{number}.log"));
            fleet.searchers.push(Searcher { command, process: None, log });
            drop(port);
            fleet.restart(number);
        }
        fleet
    }

    pub fn front(&self, program: &Mailquarry, flags: &[&str]) -> Server {
        Server::spawn(program, self.front_command(program, flags))
    }

    pub fn front_command(&self, program: &Mailquarry, flags: &[&str]) -> Command {
        front_command(program, &self.urls, flags)
    }

    pub fn kill(&mut self, number: usize) {
        self.searchers[number].kill();
    }

    pub fn restart(&mut self, number: usize) {
        self.relaunch(number);
        self.wait_until_warm(number);
    }

    pub fn relaunch(&mut self, number: usize) {
        let searcher = &mut self.searchers[number];
        searcher.kill();
        searcher.command.stdout(Stdio::piped()).stderr(File::create(&searcher.log).unwrap());
        searcher.process = Some(searcher.command.spawn().unwrap());
    }

    pub fn wait_until_warm(&mut self, number: usize) {
        let process = self.searchers[number].process.as_mut().unwrap();
        let mut url = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut url).unwrap();
        assert_eq!(url.trim(), self.urls[number], "{}", self.log(number));
    }

    pub fn signal(&self, number: usize, signal: Signal) {
        let process = self.searchers[number].process.as_ref().unwrap();
        kill_process(Pid::from_child(process), signal).unwrap();
    }

    pub fn log(&self, number: usize) -> String {
        fs::read_to_string(&self.searchers[number].log).unwrap()
    }

    /// The status of `/healthz`, unless nothing listens.
    pub fn health(&self, number: usize) -> Option<u16> {
        let response = agent().get(format!("{}/healthz", self.urls[number])).call();
        response.ok().map(|response| response.status().as_u16())
    }

    /// One of a searcher's own figures for Prometheus.
    pub fn figure(&self, number: usize, name: &str) -> u64 {
        let request = agent().get(format!("{}/metrics", self.urls[number]));
        let response = request.header("authorization", format!("Bearer {TOKEN}")).call();
        figure(&response.unwrap().body_mut().read_to_string().unwrap(), name)
    }
}

impl Searcher {
    fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

impl Drop for Searcher {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent()
}

pub fn front_command(program: &Mailquarry, urls: &[String], flags: &[&str]) -> Command {
    let mut command =
        Server::command(program, &[&["--searchers", &urls.join(",")], flags].concat());
    command.env(TOKEN_VARIABLE, TOKEN);
    command
}

pub fn figure(metrics: &str, name: &str) -> u64 {
    let start = format!("mailquarry_{name} ");
    let value = metrics.lines().find_map(|line| line.strip_prefix(&start));
    value.unwrap_or_else(|| panic!("no {name} in {metrics}")).parse().unwrap()
}

/// An answer without what differs from one run to the next.
pub fn comparable(mut answer: Value) -> Value {
    if let Some(fields) = answer.as_object_mut() {
        for name in ["search_ms", "took_ms", "created", "responseHeader"] {
            fields.remove(name);
        }
    }
    answer
}
