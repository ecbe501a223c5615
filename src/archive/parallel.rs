//! Spreads small jobs over threads of their own.
//!
//! Not over rayon's: those are as few as the cores, which is too few for waiting on a network, and a
//! thread that waits there takes up other work, which may want a lock that it holds.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::storage::Location;

const REMOTE_REQUESTS: usize = 16;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// How many threads repay their start for this many small reads.
pub fn readers(root: &Location, reads: usize) -> usize {
    match root.local_path() {
        Some(_) if reads < 64 => 1,
        Some(_) => cores().min(reads / 32),
        None => REMOTE_REQUESTS,
    }
}

/// The results, in the order of the items.
pub fn map<T: Sync, R: Send>(items: &[T], threads: usize, job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.map_while(|number| Some((number, job(items.get(number)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(work)).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}
