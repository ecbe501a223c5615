use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Stop;

/// Steps of work between two looks at the clock.
const STEPS_PER_CHECK: usize = 1 << 14;

/// Lets a caller that has gone stop its query.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// What one query may use.
#[derive(Debug, Clone)]
pub struct Budget {
    pub(super) max_spans: u32,
    allowed: Duration,
    used_before: Duration,
    started: Instant,
    cancel: Cancel,
}

/// A budget as it is handed to another process.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Allowance {
    max_spans: u32,
    allowed: Duration,
    used: Duration,
}

impl Budget {
    pub fn new(allowed: Duration, max_spans: u32, cancel: Cancel) -> Self {
        Self { max_spans, allowed, used_before: Duration::ZERO, started: Instant::now(), cancel }
    }

    /// The same allowance from now on, less what was used already.
    #[must_use]
    pub fn resumed(&self, used_before: Duration) -> Self {
        Self { used_before, started: Instant::now(), ..self.clone() }
    }

    pub(super) fn allowance(&self) -> Allowance {
        let used = self.used_before + self.started.elapsed();
        Allowance { max_spans: self.max_spans, allowed: self.allowed, used }
    }

    pub(super) fn of(Allowance { max_spans, allowed, used }: Allowance, cancel: Cancel) -> Self {
        Self::new(allowed, max_spans, cancel).resumed(used)
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<(), Stop> {
        if self.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        if self.used_before + self.started.elapsed() >= self.allowed {
            return Err(Stop::OutOfTime(self.allowed));
        }
        Ok(())
    }

    pub(super) fn meter(&self) -> Meter<'_> {
        Meter { budget: self, steps: Cell::new(0) }
    }
}

/// One thread's use of a budget.
pub struct Meter<'a> {
    pub budget: &'a Budget,
    steps: Cell<usize>,
}

impl Meter<'_> {
    pub fn spend(&self, steps: usize) -> Result<(), Stop> {
        let steps = self.steps.get() + steps + 1;
        self.steps.set(steps % STEPS_PER_CHECK);
        if steps >= STEPS_PER_CHECK { self.budget.check() } else { Ok(()) }
    }
}
