/// Hears how long work is going. Called from many threads.
pub trait Progress: Sync {
    fn begin(&self, stage: Stage);
    /// Adds to the amount of work in this stage, which may still be counted while it runs.
    fn expect(&self, amount: u64);
    fn advance(&self, amount: u64);
    fn notice(&self, notice: Notice);

    /// Whether importing or indexing should stop at the next message.
    fn is_halted(&self) -> bool {
        false
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Counted in bytes of input.
    Archiving,
    /// Counted in messages.
    Indexing,
    /// Counted in bytes of the archive's files.
    Checking,
    /// The same.
    Compacting,
    /// The same.
    Purging,
    /// Counted in messages.
    Exporting,
    /// The same.
    Pulling,
    /// The same.
    Restoring,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    /// A file that holds no mail.
    Skipped {
        source: String,
        reason: String,
    },
    /// Something that may be mail, and could not be stored or read.
    Failed {
        source: String,
        reason: String,
    },
    Warning(String),
}

/// Keeps the notices and ignores the rest.
#[cfg(test)]
#[derive(Default)]
pub struct Notices(pub std::sync::Mutex<Vec<Notice>>);

#[cfg(test)]
impl Progress for Notices {
    fn begin(&self, _: Stage) {}
    fn expect(&self, _: u64) {}
    fn advance(&self, _: u64) {}
    fn notice(&self, notice: Notice) {
        self.0.lock().unwrap().push(notice);
    }
}
