//! A server on loopback, for benchmarks that time requests.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use super::{MAILQUARRY, Outcome, get};

pub struct Server {
    process: Child,
    /// It ends with a slash.
    pub url: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Server {
    /// Returns once the folder is imported, with a custodian for each folder in it.
    pub fn importing(folder: &str, archive: &Path) -> Outcome<Self> {
        let mut command = Command::new(MAILQUARRY);
        command.args(["serve", "--no-auth", "--listen", "0", "--custodians-from-folders"]);
        command.args(["--import", folder, "--archive"]).arg(archive);
        Self::start(command)
    }

    pub fn serving(archive: &Path, flags: &[&str]) -> Outcome<Self> {
        let mut command = Command::new(MAILQUARRY);
        command.args(["serve", "--no-auth", "--listen", "0", "--archive"]).arg(archive).args(flags);
        Self::start(command)
    }

    /// Its resident memory without mapped files, as Linux reports it.
    pub fn own_megabytes(&self) -> Outcome<f64> {
        self.megabytes("RssAnon:")
    }

    /// The most resident memory that it has had so far, mapped files included.
    pub fn peak_megabytes(&self) -> Outcome<f64> {
        self.megabytes("VmHWM:")
    }

    fn megabytes(&self, figure: &str) -> Outcome<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix(figure));
        let kibibytes: f64 = line.ok_or(figure)?.trim_end_matches("kB").trim().parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }

    /// Returns once the `serve` command has printed its URL.
    pub fn start(mut command: Command) -> Outcome<Self> {
        let process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut server = Self { process, url: String::new() };
        let output = server.process.stdout.take().ok_or("no output")?;
        server.url = BufReader::new(output).lines().next().ok_or("the server did not start")??;
        Ok(server)
    }

    /// The answer, and the milliseconds that it took.
    pub fn timed_get(&self, route: &str) -> Outcome<(Value, f64)> {
        let started = Instant::now();
        let answer = get(&format!("{}api/v1/{route}", self.url))?;
        Ok((answer, started.elapsed().as_secs_f64() * 1000.0))
    }

    pub fn post(&self, route: &str, body: &Value) -> Outcome<Value> {
        let request =
            ureq::post(format!("{}api/v1/{route}", self.url)).content_type("application/json");
        let answer = request.send(body.to_string())?.into_body().into_reader();
        Ok(serde_json::from_reader(BufReader::new(answer))?)
    }
}
