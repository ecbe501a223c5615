//! Opening and committing with a very large catalog.
//!
//! The commits are written here, in the stored format, as a billion messages would take days to
//! import. The id runs are real, since commits read them; the shards and segments do not exist.

pub mod support;

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use support::{MAILQUARRY, Outcome, Server, measure, megabytes_under, percentile, scratch};

const USAGE: &str = "usage: cargo bench --bench catalog -- [SHARDS COMMITS [MESSAGES_PER_SHARD]]";
/// A large catalog gets a snapshot every 1,000 commits, so this is the most that an open replays.
const AFTER_SNAPSHOT: u64 = 999;
const ARRIVALS_PER_RUN: usize = 20;
/// An arrival and its indexing, and for each merged run three commits of compaction.
const COMMITS_PER_RUN: u64 = 2 * ARRIVALS_PER_RUN as u64 + 3;
const OPENS: usize = 5;
const COMMITS_TIMED: u64 = 100;

fn main() -> Outcome<()> {
    let numbers: Result<Vec<u64>, _> = support::arguments().iter().map(|it| it.parse()).collect();
    let (shards, commits, messages) = match numbers.map_err(|_| USAGE)?[..] {
        [] => (100_000, 10_000, 10_000),
        [shards, commits] => (shards, commits, 10_000),
        [shards, commits, messages] => (shards, commits, messages),
        _ => return Err(USAGE.into()),
    };
    if commits < 1000 {
        return Err("it takes at least 1,000 commits".into());
    }
    for is_attached in [false, true] {
        println!("{} shards:", if is_attached { "attached" } else { "imported" });
        let scratch = scratch()?;
        let mut history = History::start(scratch.path(), is_attached, messages)?;
        // Rounded down, so that there are at least as many shards as were asked for.
        let arrivals = (commits + AFTER_SNAPSHOT - history.version) / COMMITS_PER_RUN - 1;
        history.shards_per_arrival = shards.div_ceil(arrivals * ARRIVALS_PER_RUN as u64);
        history.extend_to(commits - 1)?;
        let archive = history.archive.clone();
        let first = measure(MAILQUARRY, &[&"--archive", &archive, &"pin", &"release", &"0"])?;
        println!("  replaying every commit and writing a snapshot: {:.2} s", first.seconds);
        history.follow(commits)?;
        history.extend_to(commits + AFTER_SNAPSHOT)?;
        history.write_id_runs()?;
        time_opening(&archive)?;
        time_commits(&archive)?;
    }
    Ok(())
}

fn time_opening(archive: &Path) -> Outcome<()> {
    let open = |_| measure(MAILQUARRY, &[&"--archive", &archive, &"schema", &"show"]);
    let runs = (0..OPENS).map(open).collect::<Outcome<Vec<_>>>()?;
    let status = measure(MAILQUARRY, &[&"--archive", &archive, &"status", &"--json"])?;
    let status: Value = serde_json::from_str(&status.output)?;
    println!(
        "  {} messages, {} shards, {} segments, {} id runs; snapshot {:.0} MB; opening takes {:.0} MB",
        status["messages"],
        status["shards"],
        status["segments"],
        fs::read_dir(archive.join("ids"))?.count(),
        megabytes_under(&archive.join("catalog/snapshots"))?,
        runs[0].peak_megabytes
    );
    report("opening (all of `schema show`)", runs.iter().map(|run| run.seconds * 1000.0).collect());
    Ok(())
}

fn time_commits(archive: &Path) -> Outcome<()> {
    let mut command = Command::new(MAILQUARRY);
    command.args(["serve", "--no-auth", "--listen", "0", "--archive"]).arg(archive);
    let server = Server::start(command)?;
    let timed = |request: &dyn Fn(u64) -> Outcome<()>, numbers: std::ops::RangeInclusive<u64>| {
        let once = |number| {
            let started = Instant::now();
            request(number).map(|()| started.elapsed().as_secs_f64() * 1000.0)
        };
        numbers.map(once).collect::<Outcome<Vec<f64>>>()
    };
    let release = |number: u64| -> Outcome<()> {
        ureq::delete(format!("{}api/v1/pins/{number}", server.url)).call()?;
        Ok(())
    };
    report("one commit (releasing a pin)", timed(&release, 1..=COMMITS_TIMED)?);
    let feed = |number: u64| -> Outcome<()> {
        let request = ureq::post(format!("{}solr/mail/update/extract", server.url));
        request.content_type("message/rfc822").send(message(number))?;
        Ok(())
    };
    report("the first message fed, which reads the runs' headers", timed(&feed, 1..=1)?);
    report(
        "a message fed (probed, stored, indexed; two commits)",
        timed(&feed, 2..=COMMITS_TIMED)?,
    );
    Ok(())
}

fn report(what: &str, mut milliseconds: Vec<f64>) {
    let [median, most] = [50, 100].map(|percent| percentile(&mut milliseconds, percent));
    println!("  {what}: median {median:.0} ms, slowest {most:.0} ms");
}

fn message(number: u64) -> String {
    format!("From: ada@example.com\nDate: 4 Mar 2024 10:00 +0000\nSubject: note {number}\n\nText\n")
}

fn random<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    hex::encode(bytes)
}

struct History {
    archive: PathBuf,
    is_attached: bool,
    messages_per_shard: u64,
    shards_per_arrival: u64,
    version: u64,
    hash: String,
    /// The next changes, last first, each with its batch.
    planned: Vec<(String, Value)>,
    /// The id runs in use, with their sizes.
    runs: Vec<(Value, u64)>,
}

impl History {
    /// Imports one message, and sets the pins that will be released.
    fn start(folder: &Path, is_attached: bool, messages_per_shard: u64) -> Outcome<Self> {
        let (archive, mail) = (folder.join("archive"), folder.join("first.eml"));
        fs::write(&mail, message(0))?;
        measure(MAILQUARRY, &[&"--archive", &archive, &"import", &mail])?;
        let commits = fs::read_dir(archive.join("catalog/commits/000000000"))?.count();
        let mut history = Self {
            archive,
            is_attached,
            messages_per_shard,
            shards_per_arrival: 0,
            version: 0,
            hash: String::new(),
            planned: Vec::new(),
            runs: Vec::new(),
        };
        history.follow(commits as u64)?;
        for number in 0..=COMMITS_TIMED {
            let pin = json!({ "pin": { "name": number.to_string(), "by": "benchmark" } });
            history.commit(&random::<16>(), &pin)?;
        }
        Ok(history)
    }

    fn path(&self) -> PathBuf {
        let version = self.version;
        self.archive.join(format!("catalog/commits/{:09}/{version:012}.json", version / 1000))
    }

    /// Goes on after a commit that the program made.
    fn follow(&mut self, version: u64) -> Outcome<()> {
        self.version = version;
        self.hash = fs::read_to_string(self.path())?.lines().nth(1).ok_or("no hash")?.to_owned();
        Ok(())
    }

    fn commit(&mut self, batch: &str, change: &Value) -> Outcome<()> {
        self.version += 1;
        let (version, time) = (self.version, jiff::Timestamp::now());
        let commit = json!({
            "version": version, "batch": batch, "time": time, "previous": self.hash, "change": change,
        });
        let line = format!(r#"{{"format":1,"content":{commit}}}"#);
        self.hash = hex::encode(Sha256::digest(&line));
        fs::create_dir_all(self.path().parent().ok_or("no folder")?)?;
        Ok(fs::write(self.path(), format!("{line}\n{}\n", self.hash))?)
    }

    fn extend_to(&mut self, version: u64) -> Outcome<()> {
        while self.version < version {
            let Some((batch, change)) = self.planned.pop() else {
                self.plan_a_run();
                continue;
            };
            self.commit(&batch, &change)?;
            let replaced = &change["replace_id_runs"];
            if let Some(old) = replaced["old"].as_array() {
                self.runs.retain(|(id, _)| !old.contains(id));
            }
            for run in [&change["archive"]["id_run"], &replaced["new"][0]] {
                self.runs
                    .extend(run["entries"].as_u64().map(|entries| (run["id"].clone(), entries)));
            }
        }
        Ok(())
    }

    /// Arrivals with a segment for each shard, and then a compaction.
    fn plan_a_run(&mut self) {
        let messages = self.messages_per_shard;
        let run_of = |shards: &[Value]| {
            let entries = shards.len() as u64 * messages;
            json!({ "id": random::<16>(), "shards": shards, "entries": entries })
        };
        let segment = |messages: u64| {
            json!({
                "id": random::<16>(), "period": "2020-01-01", "messages": messages,
                "documents": messages, "bytes": 200_000_000, "sha256": random::<32>(),
            })
        };
        let (mut changes, mut all_shards, mut runs, mut merged) = (vec![], vec![], vec![], vec![]);
        for _ in 0..ARRIVALS_PER_RUN {
            let batch = random::<16>();
            let shards: Vec<Value> =
                (0..self.shards_per_arrival).map(|_| self.shard(&batch)).collect();
            let each = |make: &dyn Fn(&Value) -> Value| shards.iter().map(make).collect::<Vec<_>>();
            let (ids, segments) = (each(&|it| it["id"].clone()), each(&|_| segment(messages)));
            let mut files =
                each(&|it| json!([it["origin"]["attached"]["location"], { "size": 268_435_456 }]));
            files.retain(|_| self.is_attached);
            let done = each(&|it| {
                json!({
                    "shard": it["id"], "ranges": [it["range"]], "messages": messages,
                    "id_sum": it["id_sum"],
                })
            });
            let run = run_of(&ids);
            runs.push(run["id"].as_str().unwrap_or_default().to_owned());
            all_shards.extend(ids);
            merged = vec![segments[0]["id"].clone()];
            let index = json!({ "generation": 1, "done": done, "left": [], "segments": segments });
            changes.push((
                batch,
                json!({ "archive": { "shards": shards, "id_run": run, "files": files } }),
            ));
            changes.push((random::<16>(), json!({ "index": index })));
        }
        let deleted: Vec<String> = runs.iter().map(|id| format!("ids/{id}.ids")).collect();
        let compaction = [
            json!({ "replace_segments": { "generation": 1, "old": merged, "new": [segment(messages)] } }),
            json!({ "replace_id_runs": { "old": runs, "new": [run_of(&all_shards)] } }),
            json!({ "forget": { "files": deleted } }),
        ];
        changes.extend(compaction.map(|change| (random::<16>(), change)));
        changes.reverse();
        self.planned = changes;
    }

    fn shard(&self, batch: &str) -> Value {
        let origin = match self.is_attached {
            false => json!({ "imported": { "sha256": random::<32>() } }),
            true => json!({ "attached": {
                "location": format!("/data/mail/journal/{}/part-00000", random::<8>()),
                "sha256": random::<32>(), "header_bytes": 152, "time": "2024-05-02T09:00:00Z",
                "naming": {
                    "custodian": "unassigned", "folder": "", "key_pattern": "^(?<custodian>[^/]+)/",
                },
            } }),
        };
        let format = json!({ "sync": random::<16>(), "layout": { "block": "zstd" }, "key": "text", "value": "bytes" });
        json!({
            "id": random::<16>(), "batch": batch, "format": format,
            "range": { "start": 152, "end": 268_435_456 }, "messages": self.messages_per_shard,
            "id_sum": random::<16>(), "origin": origin,
        })
    }

    /// Runs of one size are links to one file, or they would fill 40 GB.
    fn write_id_runs(&self) -> Outcome<()> {
        for (id, entries) in &self.runs {
            let model = self.archive.with_file_name(format!("{entries}.ids"));
            if !model.exists() {
                write_id_run(&model, *entries)?;
            }
            let id = id.as_str().ok_or("no id")?;
            fs::hard_link(model, self.archive.join(format!("ids/{id}.ids")))?;
        }
        Ok(())
    }
}

/// With evenly spread ids, laid out as `src/archive/id_run.rs` says.
fn write_id_run(path: &Path, entries: u64) -> Outcome<()> {
    let id = |number: u64| (u128::MAX / u128::from(entries) * u128::from(number)).to_be_bytes();
    let mut file = BufWriter::new(fs::File::create(path)?);
    let mut write = |bytes: Vec<u8>| {
        file.write_all(&bytes).and_then(|()| file.write_all(&crc32fast::hash(&bytes).to_be_bytes()))
    };
    let pages = (0..entries).step_by(64);
    write(b"MQID\0\0\0\x01".iter().copied().chain(pages.clone().flat_map(id)).collect())?;
    for first in pages {
        let numbers = first..entries.min(first + 64);
        write(numbers.flat_map(|number| id(number).into_iter().chain([0; 24])).collect())?;
    }
    Ok(file.into_inner()?.sync_all()?)
}
