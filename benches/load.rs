//! Many clients for a long time, while imports run and some queries are ruinous; then a crowd.
//! It fails on a wrong total, a stall, a slow or needless refusal, or memory that keeps growing.

pub mod support;

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::Value;
use support::workload::{Query, queries, url};
use support::{Corpus, MAILQUARRY, Outcome, Server, get, import, measure, on_threads, percentile};

const NEWCOMER: &str = "newcomer";
const MESSAGES_PER_IMPORT: u64 = 200;
const PAUSE_BETWEEN_IMPORTS: Duration = Duration::from_secs(5);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(1);
/// Each must expand and pair most of the words of every message.
const RUINOUS: [&str; 3] = [
    "((*e* W/50 *a*) W/50 *i*) W/50 *o*",
    "((*t* W/99 *s*) W/99 (*n* W/99 *r*)) NOT W/1 *",
    "(*a* PRE/80 *e*) W/80 (*o* PRE/80 *u*)",
];
const ONE_RUINOUS_IN: usize = 200;
const ONE_COUNT_IN: usize = 20;
const MEMORY_SAMPLES: u32 = 10;
/// The last third of the run may need this much more memory than the middle one.
const MEMORY_SLACK: f64 = 1.2;
/// More than the server lets wait.
const CROWD: usize = 600;
const CROWDED_FOR: Duration = Duration::from_secs(10);
/// Beyond the server's time limit for a query.
const STALL: Duration = Duration::from_secs(90);
/// The server lets a request wait for 5 s.
const SLOWEST_REFUSAL_MILLISECONDS: f64 = 7000.0;

#[derive(Parser)]
struct Arguments {
    /// A folder with a folder for each custodian [default: 100,000 invented messages]
    mail: Option<PathBuf>,
    #[arg(long, default_value_t = 64)]
    clients: usize,
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Load {
    server: Server,
    /// URLs that leave the newcomer's mail out, with their totals from before it came.
    known: Vec<(String, u64)>,
    end: Instant,
    /// The newcomer's messages whose import has begun, and those whose import has ended.
    begun: AtomicU64,
    ended: AtomicU64,
}

/// The kind of request, the status of its answer, and milliseconds.
type Answered = (&'static str, u16, f64);

fn main() -> Outcome<()> {
    let (arguments, scratch) = (Arguments::parse(), support::scratch()?);
    let [invented, archive] = ["mail", "archive"].map(|name| scratch.path().join(name));
    if arguments.mail.is_none() {
        Corpus { messages: 100_000, has_attachments: false }.write(0..100_000, &invented)?;
    }
    import(&arguments.mail.unwrap_or(invented), &archive)?;
    let server = Server::serving(&archive, &[])?;
    let with_total = |mut query: Query| {
        query.ours[0].1 = format!("({}) AND NOT custodian:{NEWCOMER}", query.text());
        let url = query.url(&server);
        Ok((url.clone(), get(&url)?["total"].as_u64().ok_or("no total")?))
    };
    let known = queries(&server)?.into_iter().map(with_total).collect::<Outcome<_>>()?;
    let length = Duration::from_secs(arguments.seconds);
    let [begun, ended] = [0, 0].map(AtomicU64::new);
    let mut load = Load { server, known, end: Instant::now() + length, begun, ended };

    let answers = on_threads(arguments.clients + 2, |number| match number {
        0 => load.keep_importing(&archive).map(|()| Vec::new()),
        1 => load.watch_memory(length / MEMORY_SAMPLES).map(|()| Vec::new()),
        _ => load.keep_asking(number, true),
    })?;
    let answers = answers.concat();
    println!("{} messages came in, and no total was wrong.", load.ended.load(SeqCst));
    summarise(&answers)?;
    let is_needless = |answer: &&Answered| answer.0 != "ruinous" && is_refusal(answer.1);
    if answers.iter().filter(is_needless).count() * 100 > answers.len() {
        return Err("more than one ordinary request in 100 was refused".into());
    }

    println!("\n{CROWD} clients:");
    load.end = Instant::now() + CROWDED_FOR;
    let answers = on_threads(CROWD, |number| load.keep_asking(number, false))?.concat();
    summarise(&answers)?;
    match answers.iter().any(|answer| is_refusal(answer.1)) {
        true => Ok(()),
        false => Err("the crowd did not reach the server's limit".into()),
    }
}

fn is_refusal(status: u16) -> bool {
    matches!(status, 429 | 503)
}

fn summarise(answers: &[Answered]) -> Outcome<()> {
    let mut groups: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    for (kind, status, milliseconds) in answers.iter().copied() {
        groups.entry((kind, status)).or_default().push(milliseconds);
    }
    println!("\n| Query | Status | Requests | Median | p99 | Longest |\n|---|---|---|---|---|---|");
    for ((kind, status), mut times) in groups {
        let cells = [50, 99, 100].map(|it| format!("{:.0} ms", percentile(&mut times, it)));
        println!("| {kind} | {status} | {} | {} |", times.len(), cells.join(" | "));
        if is_refusal(status) && percentile(&mut times, 100) > SLOWEST_REFUSAL_MILLISECONDS {
            return Err("a refusal was slow".into());
        }
    }
    Ok(())
}

impl Load {
    fn keep_importing(&self, archive: &Path) -> Outcome<()> {
        let corpus = Corpus { messages: 100_000, has_attachments: false };
        while Instant::now() < self.end {
            let (mail, first) = (support::scratch()?, self.begun.load(SeqCst));
            corpus.write(first..first + MESSAGES_PER_IMPORT, mail.path())?;
            self.begun.fetch_add(MESSAGES_PER_IMPORT, SeqCst);
            let mail = mail.path();
            measure(
                MAILQUARRY,
                &[&"--archive", &archive, &"import", &mail, &"--custodian", &NEWCOMER],
            )?;
            self.ended.fetch_add(MESSAGES_PER_IMPORT, SeqCst);
            std::thread::sleep(PAUSE_BETWEEN_IMPORTS);
        }
        Ok(())
    }

    fn watch_memory(&self, interval: Duration) -> Outcome<()> {
        let mut means = Vec::new();
        for _ in 0..MEMORY_SAMPLES {
            let sample = |_| {
                std::thread::sleep(interval / 20);
                self.server.own_megabytes()
            };
            means.push((0..20).map(sample).sum::<Outcome<f64>>()? / 20.0);
        }
        println!("Mean MB in each tenth of the run, mapped files aside: {means:.0?}");
        let [middle, last] = [&means[3..6], &means[7..]].map(|it| it.iter().sum::<f64>());
        if last > middle * MEMORY_SLACK { Err("memory kept growing".into()) } else { Ok(()) }
    }

    fn keep_asking(&self, client: usize, with_ruinous: bool) -> Outcome<Vec<Answered>> {
        let settings = ureq::Agent::config_builder().http_status_as_error(false);
        let agent = settings.timeout_global(Some(STALL)).build().new_agent();
        let search = |text: String| url(&self.server, "api/v1/search", &vec![("q", text)]);
        let mut answers = Vec::new();
        for number in (client * 37..).take_while(|_| Instant::now() < self.end) {
            let (known_url, known_total) = &self.known[number * 7 % self.known.len()];
            let (kind, url) = match number {
                _ if with_ruinous && number.is_multiple_of(ONE_RUINOUS_IN) => {
                    ("ruinous", search(RUINOUS[number / ONE_RUINOUS_IN % RUINOUS.len()].into()))
                }
                _ if number % ONE_COUNT_IN == 1 => {
                    ("new mail", search(format!("custodian:{NEWCOMER}")))
                }
                _ => ("ordinary", known_url.clone()),
            };
            let (at_least, asked) = (self.ended.load(SeqCst), Instant::now());
            let response = agent.get(&url).call()?;
            let status = response.status().as_u16();
            let answer: Value =
                serde_json::from_reader(BufReader::new(response.into_body().into_reader()))?;
            answers.push((kind, status, asked.elapsed().as_secs_f64() * 1000.0));
            let is_right = match (kind, status, answer["total"].as_u64()) {
                ("ordinary", 200, Some(total)) => total == *known_total,
                ("new mail", 200, Some(total)) => {
                    (at_least..=self.begun.load(SeqCst)).contains(&total)
                }
                // Their totals are unknown, as they were not run to their end beforehand.
                ("ruinous", 200, Some(_)) | ("ruinous", 422, _) => true,
                _ => is_refusal(status),
            };
            if !is_right {
                let (total, detail) = (&answer["total"], &answer["detail"]);
                return Err(format!("{url} gave {status} with the total {total}: {detail}").into());
            }
            if is_refusal(status) {
                std::thread::sleep(PAUSE_AFTER_REFUSAL);
            }
        }
        Ok(answers)
    }
}
