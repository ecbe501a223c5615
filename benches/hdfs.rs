//! The first search of an archive on HDFS, with nothing cached, beside the same search warm.

#[path = "../tests/integration/hadoop.rs"]
pub mod hadoop;
pub mod support;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use support::{MAILQUARRY, Outcome, Server, megabytes_under, percentile, scratch};

const USAGE: &str = "usage: cargo bench --bench hdfs -- MAIL_FOLDER [ROUNDS [QUERY...]]";
const QUERIES: [&str; 3] =
    ["gas", "(gas OR power) W/10 pric*", "gas after:2001-05-01 before:2001-06-01"];
const WARM_SEARCHES: usize = 21;

/// Milliseconds, as a client sees them.
struct Round {
    start: f64,
    first: f64,
    warm: f64,
    total: Value,
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    percentile(&mut values.collect::<Vec<_>>(), 50)
}

fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let started = Instant::now();
    Ok((work()?, started.elapsed().as_secs_f64() * 1000.0))
}

/// The cache and the review database lie in `home`.
fn mailquarry(arguments: &[&str], archive: &str, home: &Path) -> Command {
    let mut command = Command::new(MAILQUARRY);
    command.args(arguments).args(["--archive", archive]);
    command.env("MAILQUARRY_CACHE", home.join("cache")).env("XDG_DATA_HOME", home);
    command
}

fn search_in_a_new_server(archive: &str, home: &Path, query: &str) -> Outcome<Round> {
    let serve = mailquarry(&["serve", "--no-auth", "--listen", "0"], archive, home);
    let (server, start) = timed(|| Server::start(serve))?;
    let search = || timed(|| server.post("search", &json!({ "q": query, "limit": 10 })));
    let (answer, first) = search()?;
    let warm = (0..WARM_SEARCHES).map(|_| Ok(search()?.1)).collect::<Outcome<Vec<_>>>()?;
    Ok(Round { start, first, warm: median(warm.into_iter()), total: answer["total"].clone() })
}

fn main() -> Outcome<()> {
    let arguments = support::arguments();
    let folder = arguments.first().ok_or(USAGE)?;
    let rounds: usize = arguments.get(1).map_or(Ok(5), |it| it.parse()).map_err(|_| USAGE)?;
    let own_queries: Vec<&str> = arguments.iter().skip(2).map(String::as_str).collect();
    let queries = if own_queries.is_empty() { &QUERIES[..] } else { &own_queries };

    let (cluster, work) = (hadoop::Cluster::start(), scratch()?);
    let remote = format!("{}/archive", cluster.url);
    let local = work.path().join("archive").display().to_string();
    for archive in [&remote, &local] {
        let import = ["import", folder, "--custodians-from-folders"];
        let (_, took) = timed(|| Ok(hadoop::run(&mut mailquarry(&import, archive, work.path()))))?;
        println!("Import into {archive}: {:.1} s", took / 1000.0);
    }

    for query in queries {
        let (mut results, mut copied) = ([const { Vec::new() }; 3], 0.0);
        for _ in 0..rounds.max(1) {
            let home = scratch()?;
            for (archive, results) in [&remote, &remote, &local].into_iter().zip(&mut results) {
                results.push(search_in_a_new_server(archive, home.path(), query)?);
            }
            let cache = home.path().join("cache");
            copied = if cache.exists() { megabytes_under(&cache)? } else { 0.0 };
        }
        let total = &results[2][0].total;
        if results.iter().flatten().any(|round| round.total != *total) {
            return Err(format!("HDFS and local disk disagree about {query}").into());
        }
        println!("\n{query}: {total} hits, {copied:.1} MB copied into the cache");
        println!("{:20} {:>10} {:>10} {:>10}", "", "start, ms", "first", "warm");
        for (name, rounds) in
            ["HDFS, empty cache", "HDFS, filled cache", "local disk"].iter().zip(&results)
        {
            let of = |part: fn(&Round) -> f64| median(rounds.iter().map(part));
            let (start, first, warm) = (of(|it| it.start), of(|it| it.first), of(|it| it.warm));
            println!("{name:20} {start:10.1} {first:10.1} {warm:10.1}");
        }
    }
    Ok(())
}
