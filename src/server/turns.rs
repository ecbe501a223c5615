//! Shares the cores among searches, so that slow ones cannot hold up quick ones.
//!
//! Each search has threads of its own, among which the system takes turns. In one shared pool, a
//! slow search's work would have to end before another's began.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::http::StatusCode;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use super::error::HttpError;
use crate::search::{Cancel, Stop};
use crate::service::ServiceError;

const LONGEST_WAIT: Duration = Duration::from_secs(5);
const WAITING_PER_TURN: usize = 32;
/// After this long a search is slow, and makes way for the next.
const SLOW: Duration = Duration::from_secs(1);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

pub struct Turns {
    quick: Arc<Semaphore>,
    slow: Arc<Semaphore>,
    waiting: Semaphore,
    most_waiting: usize,
    threads: Arc<Threads>,
}

/// A handler's future is dropped when its client goes.
struct CancelOnDrop<'a>(&'a Cancel);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Turns {
    /// This many quick searches run at once, beside as many slow ones.
    pub fn new(turns: usize) -> Self {
        let [quick, slow] = [turns; 2].map(|turns| Arc::new(Semaphore::new(turns)));
        let most_waiting = turns * WAITING_PER_TURN;
        let waiting = Semaphore::new(most_waiting);
        Self { quick, slow, waiting, most_waiting, threads: Arc::default() }
    }

    /// Runs `work` when its turn comes. It must heed `cancel`.
    pub async fn run<T: Send + 'static>(
        &self,
        cancel: &Cancel,
        work: impl FnOnce() -> Result<T, ServiceError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let _guard = CancelOnDrop(cancel);
        // The work holds the turn too, as it may outlast this future.
        let turn = Arc::new(Mutex::new(self.wait().await?));
        let (sender, mut receiver) = oneshot::channel();
        let (threads, held) = (self.threads.clone(), turn.clone());
        let pool = threads.lend()?;
        pool.clone().spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(work));
            threads.take_back(pool);
            drop(held);
            if let Err(Ok(Err(ServiceError::Stopped(Stop::Cancelled)))) = sender.send(outcome) {
                tracing::info!("Cancelled a query whose client has gone");
            }
        });
        let mut patience = SLOW;
        let outcome = loop {
            if let Ok(outcome) = timeout(patience, &mut receiver).await {
                break outcome;
            }
            if let Ok(slow) = self.slow.clone().try_acquire_owned() {
                *turn.lock().unwrap_or_else(PoisonError::into_inner) = slow;
                break receiver.await;
            }
            if self.waiting.available_permits() < self.most_waiting {
                cancel.cancel();
            }
            patience = BETWEEN_LOOKS;
        };
        match outcome {
            Ok(Ok(Err(ServiceError::Stopped(Stop::Cancelled)))) => Err(HttpError::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "Too many slow searches are running, so this one was stopped. Try again shortly.",
            )),
            Ok(Ok(result)) => Ok(result?),
            _ => Err(HttpError::internal("the search broke off")),
        }
    }

    async fn wait(&self) -> Result<OwnedSemaphorePermit, HttpError> {
        let _place = self.waiting.try_acquire().map_err(|_| HttpError::busy())?;
        let turn = timeout(LONGEST_WAIT, self.quick.clone().acquire_owned()).await;
        turn.map_err(|_| HttpError::busy())?.map_err(HttpError::internal)
    }
}

#[derive(Default)]
struct Threads {
    idle: Mutex<Vec<Arc<ThreadPool>>>,
    lent: AtomicUsize,
}

impl Threads {
    /// A lone search gets every core. On a busy server each gets one thread, which wastes least.
    fn lend(&self) -> Result<Arc<ThreadPool>, HttpError> {
        let sharers = (self.lent.load(Ordering::Relaxed) + 1).next_power_of_two();
        let width = (rayon::current_num_threads() / sharers).max(1);
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = match idle.iter().rposition(|pool| pool.current_num_threads() == width) {
            Some(place) => idle.remove(place),
            None => {
                let pool = ThreadPoolBuilder::new().num_threads(width);
                Arc::new(
                    pool.thread_name(|_| "search".into()).build().map_err(HttpError::internal)?,
                )
            }
        };
        self.lent.fetch_add(1, Ordering::Relaxed);
        Ok(pool)
    }

    fn take_back(&self, pool: Arc<ThreadPool>) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(pool);
        self.lent.fetch_sub(1, Ordering::Relaxed);
    }
}
