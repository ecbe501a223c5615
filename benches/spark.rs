//! Indexing through a standalone Spark cluster, beside one process on the same cores.

pub mod support;

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;
use std::{env, fs, thread};

use serde_json::Value;
use support::{MAILQUARRY, Outcome, files_under, measure, scratch};

const USAGE: &str = "usage: SPARK_HOME=DIR cargo bench --bench spark -- MAIL_FOLDER [COPIES]";
/// The driver prints this once the executors are up.
const READY: &str = "Spark is ready";

fn main() -> Outcome<()> {
    let arguments = support::arguments();
    let (folder, copies) = match &arguments[..] {
        [folder] => (folder, 4),
        [folder, copies] => (folder, copies.parse()?),
        _ => return Err(USAGE.into()),
    };
    let home = PathBuf::from(env::var_os("SPARK_HOME").ok_or(USAGE)?);
    let (scratch, cores) = (scratch()?, thread::available_parallelism()?.get());
    let [local, spread] = ["local", "spark"].map(|name| scratch.path().join(name));
    for copy in 0..copies {
        let custodian = format!("--custodian=copy-{copy}");
        measure(MAILQUARRY, &[&"--archive", &local, &"import", folder, &custodian, &"--no-index"])?;
    }
    for file in files_under(&local)? {
        let copy = spread.join(file.strip_prefix(&local)?);
        fs::create_dir_all(copy.parent().ok_or("a file has a folder")?)?;
        fs::copy(file, copy)?;
    }

    let alone = measure(MAILQUARRY, &[&"--archive", &local, &"index", &"--json"])?;
    let expected: Value = serde_json::from_str(&alone.output)?;
    println!(
        "one process on {cores} cores: {} messages in {:.1} s, {} segments",
        expected["indexed"], alone.seconds, expected["segments"]
    );

    let cluster = Cluster::start(&home, scratch.path(), cores)?;
    let (start_up, seconds, summary) = index_on_spark(&spread, &cluster.url, cores)?;
    if summary["documents"] != expected["documents"] {
        return Err(format!("Spark indexed other mail: {summary}").into());
    }
    println!(
        "{cores} workers of one core: {seconds:.1} s after {start_up:.1} s of start-up, {} segments",
        summary["segments"]
    );
    println!("Spark reaches {:.0}% of the local speed", 100.0 * alone.seconds / seconds);
    Ok(())
}

/// The seconds until Spark was ready, those from then until the command ended, and its summary.
fn index_on_spark(archive: &Path, master: &str, cores: usize) -> Outcome<(f64, f64, Value)> {
    let mut command = Command::new(MAILQUARRY);
    command.arg("--archive").arg(archive).args(["index", "--json", "--spark", master, "--"]);
    for setting in [
        &format!("spark.cores.max={cores}"),
        "spark.scheduler.minRegisteredResourcesRatio=1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime=300s",
        "spark.ui.enabled=false",
    ] {
        command.args(["--conf", setting]);
    }
    command.env("SPARK_LOCAL_IP", "127.0.0.1").stdout(Stdio::piped()).stderr(Stdio::piped());
    let (started, mut job) = (Instant::now(), command.spawn()?);
    let (mut start_up, mut log) = (None, Vec::new());
    for line in BufReader::new(job.stderr.take().ok_or("it has no standard error")?).lines() {
        let line = line?;
        if line.starts_with(READY) {
            start_up = Some(started.elapsed().as_secs_f64());
        }
        log.push(line);
    }
    let (output, total) = (job.wait_with_output()?, started.elapsed().as_secs_f64());
    let start_up = start_up.filter(|_| output.status.success()).ok_or_else(|| log.join("\n"))?;
    Ok((start_up, total - start_up, serde_json::from_slice(&output.stdout)?))
}

/// A master, and a worker for each core.
struct Cluster {
    url: String,
    daemons: Vec<Child>,
}

impl Cluster {
    fn start(home: &Path, folder: &Path, workers: usize) -> Outcome<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let url = format!("spark://127.0.0.1:{port}");
        let mut cluster = Self { url: url.clone(), daemons: Vec::new() };
        let mut launch = |class: &str, flags: &[&str], when_up: &str| -> Outcome<()> {
            let mut command = Command::new(home.join("bin/spark-class"));
            command.arg(format!("org.apache.spark.deploy.{class}"));
            command.args(["--host", "127.0.0.1", "--webui-port", "0"]).args(flags);
            command.env("SPARK_LOCAL_IP", "127.0.0.1");
            command.env("SPARK_MASTER_OPTS", "-Dspark.master.rest.enabled=false");
            command.envs([("SPARK_WORKER_DIR", folder), ("SPARK_LOCAL_DIRS", folder)]);
            let daemon = cluster.daemons.push_mut(command.stderr(Stdio::piped()).spawn()?);
            let log = BufReader::new(daemon.stderr.take().ok_or("it has no standard error")?);
            let mut lines = log.lines().map_while(Result::ok);
            lines.find(|line| line.contains(when_up)).ok_or(format!("{class} did not start"))?;
            thread::spawn(move || lines.count());
            Ok(())
        };
        launch("master.Master", &["--port", &port], "elected leader")?;
        for _ in 0..workers {
            launch("worker.Worker", &["--cores", "1", &url], "Successfully registered")?;
        }
        Ok(cluster)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for daemon in &mut self.daemons {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }
}
