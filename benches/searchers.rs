//! What searchers cost: the same requests to one process, and to a server in front of two.

pub mod support;

use std::net::TcpListener;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;
use support::workload::{CLASSES, queries};
use support::{MAILQUARRY, Outcome, Server, get, import, percentile, scratch};

const USAGE: &str = "usage: cargo bench --bench searchers -- MAIL_FOLDER";
const TOKEN: &str = "a-token-for-this-benchmark";
const THREADS_OPENED: usize = 100;

fn main() -> Outcome<()> {
    let (arguments, scratch) = (support::arguments(), scratch()?);
    let (archive, token) = (scratch.path().join("archive"), scratch.path().join("token"));
    import(arguments.first().ok_or(USAGE)?.as_ref(), &archive)?;
    std::fs::write(&token, TOKEN)?;
    let ports = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
    let addresses = [ports[0].local_addr()?.to_string(), ports[1].local_addr()?.to_string()];
    drop(ports);
    let (all, token) = (addresses.join(","), token.to_string_lossy());
    let flags = ["--searchers", &all, "--searcher-token-file", &token];
    let searchers = addresses.iter().map(|address| {
        let mut command = Command::new(MAILQUARRY);
        command.args(["searcher", "--listen", address, "--archive"]).arg(&archive).args(flags);
        Server::start(command)
    });
    let _searchers = searchers.collect::<Outcome<Vec<_>>>()?;
    let servers = [Server::serving(&archive, &[])?, Server::serving(&archive, &flags)?];

    println!("{:12} {:>16} {:>18}", "median, ms", "one process", "two searchers");
    let queries = queries(&servers[0])?;
    for class in CLASSES {
        let own = queries.iter().filter(|query| query.class == class);
        compare(class, own.map(|query| servers.each_ref().map(|server| query.url(server))))?;
    }
    let hits = get(&format!("{}api/v1/search?q=the&limit={THREADS_OPENED}", servers[0].url))?;
    let ids = hits["hits"].as_array().into_iter().flatten().filter_map(|hit| hit["id"].as_str());
    let thread = |id| servers.each_ref().map(|it| format!("{}api/v1/messages/{id}/thread", it.url));
    compare("threads", ids.map(thread))
}

/// Each request is timed on its second run, and must get the same answer from both servers.
fn compare(name: &str, requests: impl Iterator<Item = [String; 2]>) -> Outcome<()> {
    let mut times = [Vec::new(), Vec::new()];
    for urls in requests {
        let mut answers = Vec::new();
        for (url, times) in urls.iter().zip(&mut times) {
            get(url)?;
            let started = Instant::now();
            let mut answer = get(url)?;
            times.push(started.elapsed().as_secs_f64() * 1000.0);
            (answer["search_ms"], answer["took_ms"]) = (Value::Null, Value::Null);
            answers.push(answer);
        }
        if answers[0] != answers[1] {
            return Err(format!("the answers differ for {}", urls[0]).into());
        }
    }
    if times[0].is_empty() {
        return Err(format!("the mail gives no requests for {name}").into());
    }
    let [alone, spread] = times.map(|mut times| percentile(&mut times, 50));
    println!("{name:12} {alone:16.2} {spread:18.2}");
    Ok(())
}
