//! Real Hadoop for tests, through the programs in `tests/hadoop`. `scripts/test` sets it up.
//!
//! The library's unit tests include this file too.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::TempDir;

/// The URL of a folder that does not exist yet, on the cluster that all tests share.
pub fn new_hdfs_folder() -> String {
    format!("{}/test-{:016x}", setting("MAILQUARRY_TEST_HDFS"), getrandom::u64().unwrap())
}

/// Each record's key and the hexadecimal SHA-256 of its value, as Hadoop's `SequenceFile.Reader`
/// finds them in files at some paths or URLs.
pub fn read_sequence_files(urls: &[String]) -> Vec<(String, String)> {
    let mut records = Vec::new();
    for line in run(java("ReadSequenceFiles").args(urls)).split_terminator('\0') {
        let (hash, key) = line.split_once(' ').unwrap();
        records.push((key.to_owned(), hash.to_owned()));
    }
    records
}

/// Has Hadoop's `SequenceFile.Writer` store the files below a folder, keyed by relative path.
/// `layout` is `NONE`, `RECORD` or `BLOCK`; `codec` is `deflate`, `gzip`, `bzip2` or `snappy`.
pub fn write_sequence_file(folder: &Path, url: &str, layout: &str, codec: &str) {
    run(java("WriteSequenceFile").arg(folder).args([url, layout, codec]));
}

/// A NameNode and DataNodes of one test's own, which it may break. They end when this is dropped.
pub struct Cluster {
    /// `hdfs://127.0.0.1:PORT`
    pub url: String,
    daemons: Daemons,
    /// How many DataNodes there are, and how many copies a file has.
    shape: [u32; 2],
    folder: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        Self::with(1, 1)
    }

    pub fn with(data_nodes: u32, replication: u32) -> Self {
        let (folder, shape) = (tempfile::tempdir().unwrap(), [data_nodes, replication]);
        let (daemons, url) = launch(folder.path(), shape, "0");
        Self { url, daemons, shape, folder }
    }

    /// They are numbered from 0. As after a crash, the NameNode goes on offering it to clients.
    pub fn stop_data_node(&mut self, number: u32) {
        self.daemons.ask(&["stop", &number.to_string()]);
    }

    pub fn start_data_node(&mut self, number: u32) {
        self.daemons.ask(&["start", &number.to_string()]);
    }

    /// Connections are refused from now on.
    pub fn kill(&mut self) {
        self.daemons.kill();
    }

    /// Connections stay open from now on, and nothing answers.
    pub fn freeze(&self) {
        self.daemons.freeze();
    }

    /// Kills the cluster if it is running, and starts all of it again with the same files and URL.
    pub fn restart(&mut self) {
        self.kill();
        let port = self.url.rsplit(':').next().unwrap();
        (self.daemons, _) = launch(self.folder.path(), self.shape, port);
    }
}

fn launch(folder: &Path, shape: [u32; 2], port: &str) -> (Daemons, String) {
    let shape = shape.map(|count| count.to_string());
    let mut daemons = Daemons::spawn(java("Cluster").arg(folder).args(shape).arg(port));
    let url = daemons.answer();
    assert!(url.starts_with("hdfs://"), "HDFS did not start: {url}");
    (daemons, url)
}

/// A Java process that prints a line when it has started, and one for each order that it obeys.
pub struct Daemons {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Daemons {
    pub fn spawn(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("java runs");
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub fn ask(&mut self, words: &[&str]) -> String {
        writeln!(self.process.stdin.as_mut().unwrap(), "{}", words.join("\t")).unwrap();
        self.answer()
    }

    pub fn answer(&mut self) -> String {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "Hadoop failed");
        line.trim_end().to_owned()
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    pub fn freeze(&self) {
        run(Command::new("sh").args(["-c", "kill -STOP $0", &self.process.id().to_string()]));
    }
}

impl Drop for Daemons {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn java(class: &str) -> Command {
    let mut command = Command::new("java");
    command.args(["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]);
    // Java takes the encoding of file names from the locale.
    command.args([&setting("MAILQUARRY_TEST_HADOOP_CLASSPATH"), class]).env("LC_ALL", "C.UTF-8");
    command
}

/// The standard output of a program that must succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().expect("the program runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run scripts/test"))
}
