//! Shows long work on standard error: a bar on a terminal, else a line now and then.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use console::style;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use serde::Serialize;

use super::output::{one_line, tell, warning};
use crate::model::{Notice, Progress, Stage};

const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// Standard error gets every notice. JSON repeats this many of each kind.
const MOST_KEPT: usize = 1000;

pub struct TerminalProgress {
    bar: ProgressBar,
    last_logged: Mutex<Instant>,
    notices: Mutex<Notices>,
}

#[derive(Default, Serialize)]
pub struct Notices {
    skipped: Vec<FileNotice>,
    failures: Vec<FileNotice>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct FileNotice {
    source: String,
    reason: String,
}

impl TerminalProgress {
    pub fn new() -> Self {
        Self {
            bar: ProgressBar::new(0),
            last_logged: Mutex::new(Instant::now()),
            notices: Mutex::default(),
        }
    }

    fn notices(&self) -> MutexGuard<'_, Notices> {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn finish(self) -> Notices {
        std::mem::take(&mut self.notices())
    }

    fn log_if_due(&self) {
        let Ok(mut last_logged) = self.last_logged.try_lock() else { return };
        if last_logged.elapsed() >= LOG_INTERVAL {
            *last_logged = Instant::now();
            let percent = 100 * self.bar.position() / self.bar.length().unwrap_or(0).max(1);
            let rate = match self.bar.message().as_str() {
                "" => format!("{}/s", indicatif::DecimalBytes(self.bar.per_sec() as u64)),
                unit => format!("{:.0} {unit}/s", self.bar.per_sec()),
            };
            tell(format_args!(
                "{}: {percent}%, {rate}, {} left",
                self.bar.prefix(),
                HumanDuration(self.bar.eta())
            ));
        }
    }
}

impl Drop for TerminalProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Progress for TerminalProgress {
    fn begin(&self, stage: Stage) {
        let (unit, figures) = match stage {
            Stage::Archiving | Stage::Checking | Stage::Compacting | Stage::Purging => {
                ("", "{decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}")
            }
            Stage::Indexing | Stage::Exporting | Stage::Pulling | Stage::Restoring => {
                ("messages", "{human_pos} of {human_len} {msg}, {per_sec:0}")
            }
        };
        let template = format!("{{prefix:10.bold}} {{wide_bar:.cyan/dim}} {figures}, {{eta}} left");
        self.bar.set_style(ProgressStyle::with_template(&template).expect("the template is valid"));
        self.bar.set_prefix(format!("{stage:?}"));
        self.bar.set_message(unit);
        self.bar.set_length(0);
        self.bar.reset();
        // A stage's first moments say nothing of its rate.
        *self.last_logged.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn expect(&self, amount: u64) {
        self.bar.inc_length(amount);
    }

    fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        if self.bar.is_hidden() {
            self.log_if_due();
        }
    }

    fn notice(&self, notice: Notice) {
        let mut notices = self.notices();
        let (label, list, source, reason) = match notice {
            Notice::Skipped { source, reason } => {
                (style("skipped:").dim(), &mut notices.skipped, source, reason)
            }
            Notice::Failed { source, reason } => {
                (style("failed:").red().bold(), &mut notices.failures, source, reason)
            }
            Notice::Warning(text) => {
                self.bar.suspend(|| tell(warning(&text)));
                if notices.warnings.len() < MOST_KEPT {
                    notices.warnings.push(text);
                }
                return;
            }
        };
        let line =
            if reason.contains(&source) { reason.clone() } else { format!("{source}: {reason}") };
        self.bar.suspend(|| tell(format_args!("{} {}", label.for_stderr(), one_line(&line))));
        if list.len() < MOST_KEPT {
            list.push(FileNotice { source, reason });
        }
    }
}
