//! Runs `spark-submit` with the driver program and this binary.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tempfile::TempDir;

use crate::archive::Archive;
use crate::maintain::MaintainError;
use crate::maintain::batch::Scope;

const DRIVER: &str = include_str!("driver.py");
/// The job takes these from this process wherever it has none of its own. They go on its command
/// line, so none may be a secret.
const SHARED_VARIABLES: [&str; 10] = [
    "AWS_CHECKSUM_ALGORITHM",
    "AWS_DEFAULT_REGION",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AWS_REGION",
    "AWS_SERVER_SIDE_ENCRYPTION",
    "AWS_SSE_KMS_KEY_ID",
    "HADOOP_USER_NAME",
    "MAILQUARRY_HDFS_TIMEOUT",
    "MAILQUARRY_S3_TIMEOUT",
];

/// Where and how to submit a job.
pub struct Spark {
    pub master: String,
    /// For `spark-submit`.
    pub options: Vec<String>,
    /// Shows a line of Spark's own output.
    pub log: fn(&str),
}

/// A running job, which is told to end when this is dropped.
pub struct Submission {
    process: Child,
    /// Its standard output and standard error.
    pub lines: Receiver<String>,
    _folder: TempDir,
}

impl Submission {
    pub fn start(archive: &Archive, scope: Scope, spark: &Spark) -> Result<Self, MaintainError> {
        let program = match env::var_os("SPARK_HOME").filter(|it| !it.is_empty()) {
            Some(home) => PathBuf::from(home).join("bin/spark-submit"),
            None => PathBuf::from("spark-submit"),
        };
        Self::spawn(Command::new(&program), archive, scope, spark).map_err(|cause| {
            MaintainError::Refused(format!(
                "cannot run {}: {cause}; set SPARK_HOME, or put spark-submit on the PATH",
                program.display()
            ))
        })
    }

    fn spawn(
        mut command: Command,
        archive: &Archive,
        scope: Scope,
        spark: &Spark,
    ) -> io::Result<Self> {
        let (folder, binary) = (TempDir::with_prefix("mailquarry-")?, env::current_exe()?);
        let (driver, binary) =
            (folder.path().join("mailquarry_driver.py"), binary.to_string_lossy());
        fs::write(&driver, DRIVER)?;
        let variables: BTreeMap<&str, String> =
            SHARED_VARIABLES.into_iter().filter_map(|it| Some((it, env::var(it).ok()?))).collect();
        let job = json!({
            "variables": variables,
            "binary": binary,
            "archive": archive.root(),
            "cache_mib": archive.cache().max_bytes >> 20,
            "generation": scope.generation,
            "through": scope.through,
        });
        command.args(["--master", &spark.master, "--name", "mailquarry index"]);
        let root = archive.root().to_string();
        if root.starts_with("hdfs://") {
            // Under Kerberos, Spark then gets a delegation token from the archive's NameNode too.
            let name_node = root.split('/').take(3).collect::<Vec<_>>().join("/");
            command.arg(format!("--conf=spark.kerberos.access.hadoopFileSystems={name_node}/"));
        }
        // The last `--files` is the only one that counts.
        let files: Vec<&str> = own_files(&spark.options).into_iter().chain([&*binary]).collect();
        command.args(&spark.options).args(["--files", &files.join(",")]);
        // In hexadecimal, since YARN puts a driver's arguments through a shell and its own macros.
        command.arg(driver).arg(hex::encode(job.to_string()));

        let (output, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        end_with_this_process(&mut command);
        let process = command.spawn()?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { process, lines, _folder: folder })
    }

    /// What it started may keep its output open for longer.
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    pub fn wait(mut self) -> Result<ExitStatus, MaintainError> {
        let lost = |cause| MaintainError::Refused(format!("cannot wait for spark-submit: {cause}"));
        self.process.wait().map_err(lost)
    }
}

impl Drop for Submission {
    fn drop(&mut self) {
        if !self.has_ended() {
            let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
            let _ = self.process.wait();
        }
    }
}

/// The files that the user's options ship with the job.
fn own_files(options: &[String]) -> Option<&str> {
    let last = |name: &str, setting: &str| {
        let value_at = |at: usize| match options[at].strip_prefix(name)? {
            "" => options.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        };
        (0..options.len()).rev().filter_map(value_at).find_map(|it| it.strip_prefix(setting))
    };
    let configured = || last("--conf", "spark.files=").or(last("-c", "spark.files="));
    last("--files", "").or_else(configured).filter(|it| !it.is_empty())
}

#[cfg(target_os = "linux")]
fn end_with_this_process(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    let ask = || -> io::Result<()> {
        Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?)
    };
    // SAFETY: it makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(ask) };
}

/// Elsewhere a job that loses this process runs to its end, which does no harm.
#[cfg(not(target_os = "linux"))]
fn end_with_this_process(_: &mut Command) {}
