//! A real standalone Spark cluster of one test's own, on loopback. `scripts/test` installs Spark.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::program::{Mailquarry, text};
use crate::waiting::wait_for;

/// Spark runs a speculative attempt only on a host of another name.
const WORKER_HOSTS: [&str; 2] = ["127.0.0.1", "localhost"];

/// A master and two workers of one core each. They end when this is dropped.
pub struct SparkCluster {
    pub url: String,
    /// The master comes first.
    daemons: Vec<Child>,
    folder: TempDir,
}

impl SparkCluster {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut cluster = Self { url: String::new(), daemons: Vec::new(), folder };
        let log = cluster.launch("master.Master", &["--host", "127.0.0.1"]);
        let url = Regex::new(r"spark://127\.0\.0\.1:\d+\s").unwrap();
        cluster.url = wait_for("Spark's master starts", || {
            let said = fs::read_to_string(&log).unwrap();
            assert!(cluster.daemons[0].try_wait().unwrap().is_none(), "{said}");
            url.find(&said).map(|it| it.as_str().trim().to_owned())
        });
        for host in WORKER_HOSTS {
            let url = cluster.url.clone();
            cluster.launch("worker.Worker", &["--host", host, "-c", "1", "-m", "512m", &url]);
        }
        cluster
    }

    fn launch(&mut self, class: &str, flags: &[&str]) -> PathBuf {
        let folder = self.folder.path().join(self.daemons.len().to_string());
        fs::create_dir(&folder).unwrap();
        let log = File::create(folder.join("log")).unwrap();
        let mut command = Command::new(home().join("bin/spark-class"));
        command.arg(format!("org.apache.spark.deploy.{class}"));
        command.args(["--port", "0", "--webui-port", "0"]).args(flags);
        set_up(&mut command).envs([("SPARK_WORKER_DIR", &folder), ("SPARK_LOCAL_DIRS", &folder)]);
        command.env("SPARK_MASTER_OPTS", "-Dspark.master.rest.enabled=false");
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        self.daemons.push(command.spawn().unwrap());
        folder.join("log")
    }

    /// Starts `index` or `reindex` on the cluster, with these Spark settings.
    pub fn submit(&self, program: &Mailquarry, arguments: &[&str], settings: &[&str]) -> Job {
        let mut command = program.command(arguments);
        command.args(["--json", "--spark", &self.url, "--", "--executor-memory", "512m"]);
        let usual = [
            "spark.ui.enabled=false",
            "spark.driver.host=127.0.0.1",
            "spark.cores.max=2",
            "spark.scheduler.minRegisteredResourcesRatio=1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime=300s",
        ];
        command.args(usual.iter().chain(settings).flat_map(|it| ["--conf", it]));
        let (output, log) = (program.path("job.json"), program.path("job.log"));
        command.stdout(File::create(&output).unwrap()).stderr(File::create(&log).unwrap());
        Job { process: set_up(&mut command).spawn().unwrap(), output, log }
    }

    /// Suspends the first task that is seen to run, so that the job cannot end by itself.
    pub fn hold_a_task(&self, job: &mut Job) -> HeldTask {
        let is_task = |pid: &u32| {
            let arguments = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            text(&arguments).contains("\0--tethered")
        };
        wait_for("a task runs", || {
            job.assert_running();
            let executors = self.daemons[1..].iter().flat_map(|worker| children(worker.id()));
            let task_of =
                |executor| Some((executor, descendants(executor).into_iter().find(is_task)?));
            let (executor, task) = executors.filter_map(task_of).next()?;
            signal(task, Signal::STOP);
            let has_stopped = wait_for("it stops or ends", || match state(task) {
                Some('T') => Some(true),
                None | Some('Z') => Some(false),
                _ => None,
            });
            if has_stopped { Some(HeldTask { executor, task }) } else { None }
        })
    }
}

impl Drop for SparkCluster {
    fn drop(&mut self) {
        self.daemons.iter_mut().for_each(kill_with_descendants);
    }
}

/// A `batch task` process that stands still until this is dropped.
pub struct HeldTask {
    executor: u32,
    pub task: u32,
}

impl HeldTask {
    pub fn kill_executor(&self) {
        signal(self.executor, Signal::KILL);
    }
}

impl Drop for HeldTask {
    fn drop(&mut self) {
        if state(self.task) == Some('T') {
            signal(self.task, Signal::CONT);
        }
    }
}

pub struct Job {
    pub process: Child,
    output: PathBuf,
    log: PathBuf,
}

impl Job {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn assert_running(&mut self) {
        assert!(self.process.try_wait().unwrap().is_none(), "{}", self.log());
    }

    /// The summary of a job that must succeed.
    pub fn finish(&mut self) -> Value {
        let status = wait_for("the job ends", || self.process.try_wait().unwrap());
        assert!(status.success(), "{}", self.log());
        serde_json::from_slice(&fs::read(&self.output).unwrap()).unwrap()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        kill_with_descendants(&mut self.process);
    }
}

fn home() -> PathBuf {
    let name = "MAILQUARRY_TEST_SPARK_HOME";
    std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set: run scripts/test")).into()
}

/// A small Spark on loopback, which reads none of the site's own settings.
pub fn set_up(command: &mut Command) -> &mut Command {
    command.env("SPARK_HOME", home()).env_remove("SPARK_CONF_DIR").envs([
        ("SPARK_LOCAL_IP", "127.0.0.1"),
        ("PYSPARK_PYTHON", "python3"),
        ("JAVA_TOOL_OPTIONS", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"),
    ])
}

pub fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().map(|it| it.parse().unwrap()).collect()
}

fn descendants(pid: u32) -> Vec<u32> {
    children(pid).into_iter().flat_map(|it| [vec![it], descendants(it)].concat()).collect()
}

fn state(pid: u32) -> Option<char> {
    fs::read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

pub fn has_ended(pid: u32) -> bool {
    matches!(state(pid), None | Some('Z'))
}

/// It may have ended by itself.
fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

fn kill_with_descendants(process: &mut Child) {
    if let Ok(None) = process.try_wait() {
        let descendants = descendants(process.id());
        let _ = process.kill();
        descendants.into_iter().for_each(|pid| signal(pid, Signal::KILL));
        let _ = process.wait();
    }
}
