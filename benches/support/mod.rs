//! What the benchmarks share: their arguments, and running a program under measurement.

mod clients;
mod corpus;
mod server;
pub mod workload;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

pub use clients::{Timing, drive, get, on_threads};
pub use corpus::Corpus;
pub use server::Server;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub const MAILQUARRY: &str = env!("CARGO_BIN_EXE_mailquarry");

/// The arguments after `--`. Cargo adds `--bench` of its own.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// Under `target/`, since the system's folder for temporary files may be held in memory.
pub fn scratch() -> Outcome<tempfile::TempDir> {
    Ok(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?)
}

pub struct Run {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
    pub output: String,
}

/// Runs a program under GNU time, which reports its peak resident memory.
pub fn measure(program: &str, arguments: &[&dyn AsRef<OsStr>]) -> Outcome<Run> {
    let figures = tempfile::NamedTempFile::new()?;
    let mut command = Command::new("time");
    command
        .args(["--format", "%U %S %M", "--output"])
        .arg(figures.path())
        .arg(program)
        .args(arguments);
    let started = Instant::now();
    let finished = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run GNU time: {error}"))?;
    let seconds = started.elapsed().as_secs_f64();
    if !finished.status.success() {
        return Err(
            format!("{program} failed: {}", String::from_utf8_lossy(&finished.stderr)).into()
        );
    }
    let figures = std::fs::read_to_string(figures.path())?;
    let figures = figures.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let [user, system, kibibytes] = figures[..] else {
        return Err("GNU time gave no figures".into());
    };
    let output = String::from_utf8(finished.stdout)?;
    Ok(Run {
        seconds,
        cpu_seconds: user + system,
        peak_megabytes: kibibytes * 1024.0 / 1e6,
        output,
    })
}

/// Imports and indexes a folder with a folder for each custodian, and gives the summary too.
pub fn import(mail: &Path, archive: &Path) -> Outcome<(Run, Value)> {
    let run = measure(
        MAILQUARRY,
        &[&"--archive", &archive, &"import", &mail, &"--custodians-from-folders", &"--json"],
    )?;
    let summary: Value = serde_json::from_str(&run.output)?;
    if summary["added"] != summary["index"]["indexed"] {
        return Err(format!("not all mail was indexed: {summary}").into());
    }
    Ok((run, summary))
}

/// Fetches and compiles the Java programs in `benches/peers`.
pub fn peers_class_path() -> Outcome<String> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/build-peers");
    let built = Command::new(script).stderr(Stdio::inherit()).output()?;
    if !built.status.success() {
        return Err("scripts/build-peers failed".into());
    }
    Ok(String::from_utf8(built.stdout)?.trim().to_owned())
}

/// Sorts the values, of which there must be some.
pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent / 100).min(values.len() - 1)]
}

pub fn files_under(path: &Path) -> Outcome<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in std::fs::read_dir(path)? {
        files.extend(files_under(&entry?.path())?);
    }
    files.sort();
    Ok(files)
}

pub fn megabytes_under(path: &Path) -> Outcome<f64> {
    let sizes = files_under(path)?.into_iter().map(|file| Ok(file.metadata()?.len()));
    Ok(sizes.sum::<Outcome<u64>>()? as f64 / 1e6)
}
