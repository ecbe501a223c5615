//! What ten times the mail, over the same ten years, does to import and to a search of one month.

pub mod support;

use serde_json::json;
use support::{Corpus, Outcome, Server, import, percentile, scratch};

const USAGE: &str = "usage: cargo bench --bench growth -- [MESSAGES_OF_THE_SMALLER]";
const MONTH: &str = "after:2016-03-01 before:2016-04-01";
const QUERIES: [&str; 4] = ["te", "\"te na\"", "lo*", "(si OR ro) W/10 da*"];

fn main() -> Outcome<()> {
    let smaller: u64 = match &support::arguments()[..] {
        [] => 100_000,
        [messages] => messages.parse()?,
        _ => return Err(USAGE.into()),
    };
    println!(
        "| Messages | Import | Peak memory | In the month | Searching it | With hits and audit |\n|---|---|---|---|---|---|"
    );
    let [small, large] = [figures(smaller)?, figures(smaller * 10)?];
    let [import, month, search, whole] = [0, 1, 2, 3].map(|it| large[it] / small[it]);
    println!("| Growth | {import:.1} | | {month:.1} | {search:.1} | {whole:.1} |");
    Ok(())
}

/// The seconds of the import, the month's messages, and the mean milliseconds of its searches,
/// first alone and then with the work that does not depend on the amount of mail.
fn figures(messages: u64) -> Outcome<[f64; 4]> {
    let scratch = scratch()?;
    let [mail, archive] = ["mail", "archive"].map(|name| scratch.path().join(name));
    Corpus { messages, has_attachments: false }.write(0..messages, &mail)?;
    let (run, _) = import(&mail, &archive)?;
    let server = Server::serving(&archive, &[])?;
    let figure = |query: String, name: &str| -> Outcome<f64> {
        Ok(server.post("search", &json!({ "q": query }))?[name].as_f64().ok_or("no figure")?)
    };
    let mean = |name: &str| -> Outcome<f64> {
        let median = |query| -> Outcome<f64> {
            let times = (0..101).map(|_| figure(format!("({query}) {MONTH}"), name));
            Ok(percentile(&mut times.collect::<Outcome<Vec<_>>>()?, 50))
        };
        Ok(QUERIES.into_iter().map(median).sum::<Outcome<f64>>()? / QUERIES.len() as f64)
    };
    let (in_month, search, whole) =
        (figure(MONTH.into(), "total")?, mean("search_ms")?, mean("took_ms")?);
    let (seconds, memory) = (run.seconds, run.peak_megabytes);
    println!(
        "| {messages} | {seconds:.1} s | {memory:.0} MB | {in_month} | {search:.2} ms | {whole:.2} ms |"
    );
    Ok([seconds, in_month, search, whole])
}
