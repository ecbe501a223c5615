//! Clients that each send the next request as soon as they have the whole of the last answer.

use std::io::{self, BufReader};
use std::time::Instant;

use serde_json::Value;

use super::{Outcome, percentile};

pub struct Timing {
    pub per_second: f64,
    /// In milliseconds.
    pub p99: f64,
}

pub fn get(url: &str) -> Outcome<Value> {
    let answer = ureq::get(url).call().map_err(|error| format!("{url}: {error}"))?;
    Ok(serde_json::from_reader(BufReader::new(answer.into_body().into_reader()))?)
}

/// Two clients for each core go through the URLs in whole rounds, for at least this long.
pub fn drive(urls: &[String], seconds: f64) -> Outcome<Timing> {
    let (clients, started) = (2 * rayon::current_num_threads(), Instant::now());
    let client = |number: usize| -> Outcome<Vec<f64>> {
        let (agent, mut milliseconds) = (ureq::agent(), Vec::new());
        while started.elapsed().as_secs_f64() < seconds {
            for url in urls.iter().cycle().skip(number * urls.len() / clients).take(urls.len()) {
                let asked = Instant::now();
                io::copy(&mut agent.get(url).call()?.body_mut().as_reader(), &mut io::sink())?;
                milliseconds.push(asked.elapsed().as_secs_f64() * 1000.0);
            }
        }
        Ok(milliseconds)
    };
    let mut milliseconds = on_threads(clients, client)?.concat();
    let per_second = milliseconds.len() as f64 / started.elapsed().as_secs_f64();
    Ok(Timing { per_second, p99: percentile(&mut milliseconds, 99) })
}

pub fn on_threads<T: Send>(
    count: usize,
    work: impl Fn(usize) -> Outcome<T> + Sync,
) -> Outcome<Vec<T>> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|it| scope.spawn(move || work(it))).collect();
        threads.into_iter().map(|it| it.join().map_err(|_| "a thread panicked")?).collect()
    })
}
