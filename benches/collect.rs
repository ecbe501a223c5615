//! Durable appends from many clients, beside the disk's own sync rate, and how soon they are found.

pub mod support;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use support::{MAILQUARRY, Outcome, Server, files_under, scratch};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const USAGE: &str = "usage: cargo bench --bench collect -- MAIL_FOLDER [--seconds N]";
const CLIENTS: u64 = 64;
const MESSAGE_BYTES: usize = 3 << 10;
const TOKEN: &str = "the-benchmark's-own-token";
/// Messages a second while the delay until a search finds one is measured.
const STEADY_RATES: [u64; 2] = [1000, 5000];
/// What the bodies are cut from.
const TEXT_BYTES: usize = 64 << 20;

fn main() -> Outcome<()> {
    let (folder, seconds) = match &support::arguments()[..] {
        [folder] => (folder.clone(), 15),
        [folder, flag, seconds] if flag == "--seconds" => (folder.clone(), seconds.parse()?),
        _ => return Err(USAGE.into()),
    };
    let (text, time) = (Arc::new(text_of(Path::new(&folder))?), Duration::from_secs(seconds));
    println!("the disk alone: {:.0} syncs a second of 3 KiB each", sync_rate(time / 5)?);
    at_full_speed(&text, time)?;
    STEADY_RATES.into_iter().try_for_each(|rate| until_searchable(&text, time, rate))
}

/// The bodies of real mail, since made-up words index and compress unlike it.
fn text_of(folder: &Path) -> Outcome<Vec<u8>> {
    let mut text = Vec::new();
    for file in files_under(folder)? {
        let message = String::from_utf8_lossy(&fs::read(file)?).replace('\r', "");
        text.extend(message.split_once("\n\n").map_or("", |(_, body)| body).bytes());
        if text.len() >= TEXT_BYTES {
            break;
        }
    }
    text.retain(u8::is_ascii);
    if text.len() < 2 * MESSAGE_BYTES {
        Err("the folder has too little mail".into())
    } else {
        Ok(text)
    }
}

fn sync_rate(time: Duration) -> Outcome<f64> {
    let scratch = scratch()?;
    let (mut file, started) = (File::create(scratch.path().join("syncs"))?, Instant::now());
    let mut syncs = 0.0;
    while started.elapsed() < time {
        file.write_all(&[b'x'; MESSAGE_BYTES])?;
        file.sync_data()?;
        syncs += 1.0;
    }
    Ok(syncs / started.elapsed().as_secs_f64())
}

/// The collector has its default settings, so it archives, indexes and compacts meanwhile.
fn at_full_speed(text: &Arc<Vec<u8>>, time: Duration) -> Outcome<()> {
    let site = Site::start()?;
    let started = Instant::now();
    let mut waits = site.load(text, time, None)?;
    let (seconds, appends) = (started.elapsed().as_secs_f64(), waits.len());
    waits.sort_unstable();
    let syncs = site.status()?["syncs"].as_f64().ok_or("no syncs")?;
    println!(
        "{CLIENTS} clients: {:.0} durable appends a second, {:.0} to a sync; an answer takes {:.1?}, and {:.1?} at the 99th percentile",
        appends as f64 / seconds,
        appends as f64 / syncs,
        waits[appends / 2],
        waits[appends * 99 / 100],
    );
    let rotated = site.rotate()?;
    site.wait_for("bucket:load", appends as u64, Duration::from_millis(250))?;
    println!(
        "  all {appends} were searchable {:.1?} after the last; the collector took {:.0} MB",
        rotated.elapsed(),
        site.collector.peak_megabytes()?
    );
    Ok(())
}

/// A marked message is appended last before each rotation, and searched for through `serve`.
fn until_searchable(text: &Arc<Vec<u8>>, time: Duration, rate: u64) -> Outcome<()> {
    let (site, mut delays) = (Site::start()?, Vec::new());
    let appends = std::thread::scope(|scope| {
        let load = scope.spawn(|| site.load(text, time, Some(rate)));
        while !load.is_finished() {
            std::thread::sleep(time / 8);
            let mark = format!("marked{}", delays.len());
            let message = format!("From: a@example.com\r\nSubject: {mark}\r\n\r\nText\r\n");
            site.post("buckets/load/messages", &message)?;
            let rotated = site.rotate()?;
            site.wait_for(&format!("subject:{mark}"), 1, Duration::from_millis(50))?;
            delays.push(rotated.elapsed());
        }
        Outcome::Ok(load.join().map_err(|_| "a client failed")??.len())
    })?;
    delays.sort_unstable();
    println!(
        "at {:.0} appends a second: searchable {:.1?} after a rotation, at worst {:.1?} of {}; {:.0} MB",
        appends as f64 / time.as_secs_f64(),
        delays[delays.len() / 2],
        delays[delays.len() - 1],
        delays.len(),
        site.collector.peak_megabytes()?
    );
    Ok(())
}

struct Site {
    collector: Server,
    searcher: Server,
    _scratch: tempfile::TempDir,
}

impl Site {
    fn start() -> Outcome<Self> {
        let scratch = scratch()?;
        let start = |arguments: &[&str]| {
            let mut command = Command::new(MAILQUARRY);
            command.args(arguments).arg("--archive").arg(scratch.path().join("archive"));
            command.env("MAILQUARRY_TOKEN", TOKEN);
            Server::start(command)
        };
        let collector = start(&["collect", "--http", "0"])?;
        let searcher = start(&["serve", "--listen", "0", "--no-auth", "--create"])?;
        Ok(Self { collector, searcher, _scratch: scratch })
    }

    fn post(&self, route: &str, body: &str) -> Outcome<()> {
        let request = ureq::post(format!("{}api/v1/{route}", self.collector.url));
        Ok(request.header("authorization", format!("Bearer {TOKEN}")).send(body).map(drop)?)
    }

    fn rotate(&self) -> Outcome<Instant> {
        let now = Instant::now();
        self.post("collector/rotate", "").map(|()| now)
    }

    fn status(&self) -> Outcome<Value> {
        let request = ureq::get(format!("{}api/v1/collector", self.collector.url));
        let mut answer = request.header("authorization", format!("Bearer {TOKEN}")).call()?;
        Ok(serde_json::from_slice(&answer.body_mut().read_to_vec()?)?)
    }

    fn wait_for(&self, query: &str, total: u64, pause: Duration) -> Outcome<()> {
        let started = Instant::now();
        while self.searcher.timed_get(&format!("search?limit=0&q={query}"))?.0["total"] != total {
            if started.elapsed() > Duration::from_mins(10) {
                return Err(format!("{query} does not find {total}: {}", self.status()?).into());
            }
            std::thread::sleep(pause);
        }
        Ok(())
    }

    /// How long each append took. All clients share one thread, to leave the cores to the collector.
    fn load(
        &self,
        text: &Arc<Vec<u8>>,
        time: Duration,
        rate: Option<u64>,
    ) -> io::Result<Vec<Duration>> {
        let address = self.collector.url.trim_start_matches("http://").trim_end_matches('/');
        let load = Arc::new(Load {
            address: address.to_owned(),
            text: text.clone(),
            date: jiff::Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S +0000").to_string(),
            next: AtomicU64::new(0),
            started: Instant::now(),
            time,
            rate,
        });
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let clients: Vec<_> =
                (0..CLIENTS).map(|_| tokio::spawn(load.clone().client())).collect();
            let mut waits = Vec::new();
            for client in clients {
                waits.extend(client.await??);
            }
            Ok(waits)
        })
    }
}

struct Load {
    address: String,
    text: Arc<Vec<u8>>,
    date: String,
    next: AtomicU64,
    started: Instant,
    time: Duration,
    rate: Option<u64>,
}

impl Load {
    /// Sends one message at a time, and waits for its acknowledgement.
    async fn client(self: Arc<Self>) -> io::Result<Vec<Duration>> {
        let mut stream = TcpStream::connect(&self.address).await?;
        stream.set_nodelay(true)?;
        let (mut waits, mut answer) = (Vec::new(), Vec::with_capacity(1024));
        while self.started.elapsed() < self.time {
            let number = self.next.fetch_add(1, Ordering::Relaxed);
            if let Some(rate) = self.rate {
                let due = self.started + Duration::from_micros(number * 1_000_000 / rate);
                tokio::time::sleep_until(due.into()).await;
            }
            let (request, sent) = (self.request(number), Instant::now());
            stream.write_all(&request).await?;
            answer.clear();
            while !answer.ends_with(b"}") && stream.read_buf(&mut answer).await? > 0 {}
            if !answer.starts_with(b"HTTP/1.1 200") {
                return Err(io::Error::other(String::from_utf8_lossy(&answer).into_owned()));
            }
            waits.push(sent.elapsed());
        }
        Ok(waits)
    }

    fn request(&self, number: u64) -> Vec<u8> {
        let (from, to, date) = (number % 997, number % 991, &self.date);
        let header = format!(
            "From: user{from}@example.com\r\nTo: user{to}@example.org\r\nDate: {date}\r\n\
             Message-ID: <{number}@example.com>\r\nSubject: Order {number}\r\n\r\n"
        );
        let head = format!(
            "POST /api/v1/buckets/load/messages?custodian=user{from} HTTP/1.1\r\nHost: localhost\r\n\
             Authorization: Bearer {TOKEN}\r\nContent-Length: {MESSAGE_BYTES}\r\n\r\n"
        );
        let start = number as usize * MESSAGE_BYTES % (self.text.len() - MESSAGE_BYTES);
        let body = &self.text[start..][..MESSAGE_BYTES - header.len()];
        [head.as_bytes(), header.as_bytes(), body].concat()
    }
}
