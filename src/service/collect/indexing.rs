//! Indexes what a collector has archived, and merges the small files that come of it.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::Mutex;

use super::{Attempt, attempt};
use crate::archive::{ArchiveError, Origin};
use crate::index::index_shards;
use crate::ingest::{Backlog, Written};
use crate::maintain::{self, CompactOptions};
use crate::model::{BatchId, FileId, counted};
use crate::service::Service;
use crate::service::feed::Unwatched;

const INDEX_RETRY_PAUSE: Duration = Duration::from_secs(10);
/// These bound the collector's memory.
const INDEXED_BYTES: u64 = 34 << 20;
const INDEXING_THREADS: usize = 2;
const MERGED_BYTES: u64 = 32 << 20;
/// Replaced files are deleted even if no mail comes.
const IDLE_COMPACTION: Duration = Duration::from_mins(10);
/// After a compaction it rests for this many times as long.
const COMPACTION_REST: u32 = 3;

/// Takes only collected mail, so that no large import that waits for other workers delays it.
pub(super) struct Indexing<'a> {
    service: &'a Service,
    backlog: &'a Backlog,
    pool: ThreadPool,
    waiting: VecDeque<Written>,
    failed: Vec<Written>,
    /// Whether the shards that an earlier collector left have been looked for.
    has_adopted: bool,
    /// When the last error was.
    failed_at: Option<Instant>,
    compaction: SyncSender<()>,
    /// Held to index and to merge segments, so that their memory does not add up. It is fair, so
    /// new mail waits for one merge at most.
    turn: Arc<Mutex<()>>,
}

impl<'a> Indexing<'a> {
    pub(super) fn new(
        service: &'a Arc<Service>,
        backlog: &'a Backlog,
        options: CompactOptions,
    ) -> Self {
        let (compaction, occasions) = mpsc::sync_channel(1);
        let turn = Arc::new(Mutex::new(()));
        let (compacted, its_turn) = (service.clone(), turn.clone());
        // A stop does not wait for it.
        thread::spawn(move || keep_compact(&compacted, options, &occasions, &its_turn));
        Self {
            service,
            backlog,
            pool: pool(INDEXING_THREADS),
            waiting: VecDeque::new(),
            failed: Vec::new(),
            has_adopted: false,
            failed_at: None,
            compaction,
            turn,
        }
    }

    pub(super) fn run(mut self, written: &Receiver<Written>) {
        let mut is_last_try = false;
        loop {
            if self.failed_at.is_none_or(|time| time.elapsed() >= INDEX_RETRY_PAUSE) {
                self.failed_at = None;
                self.waiting.extend(self.failed.drain(..));
                self.adopt();
            }
            self.waiting.extend(written.try_iter());
            self.backlog.report(|status| {
                status.unindexed_shards = (self.waiting.len() + self.failed.len()) as u64;
            });
            if !self.waiting.is_empty() {
                self.index_some();
                continue;
            }
            if self.failed_at.is_none() {
                self.backlog.report(|status| status.index_error = None);
                let _ = self.compaction.try_send(());
            }
            let pause = if self.failed_at.is_some() { INDEX_RETRY_PAUSE } else { IDLE_COMPACTION };
            match written.recv_timeout(pause) {
                Ok(batch) => self.waiting.push_back(batch),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) if is_last_try => return,
                Err(RecvTimeoutError::Disconnected) => (is_last_try, self.failed_at) = (true, None),
            }
        }
    }

    fn adopt(&mut self) {
        if self.has_adopted {
            return;
        }
        match attempt(|| Ok(self.service.unindexed_collected()?)) {
            Ok(left) => {
                self.waiting.extend(left);
                self.has_adopted = true;
            }
            Err(error) => self.note_failure(error),
        }
    }

    fn index_some(&mut self) {
        let mut bytes = 0;
        let fitting = self.waiting.iter().take_while(|batch| {
            bytes += batch.bytes;
            bytes <= INDEXED_BYTES
        });
        let count = fitting.count().max(1);
        let batches: Vec<Written> = self.waiting.drain(..count).collect();
        let (service, turn) = (self.service, self.turn.clone());
        let _turn = turn.blocking_lock();
        if let Err(error) = self.pool.install(|| attempt(|| service.index_batches(&batches))) {
            self.failed.extend(batches);
            self.note_failure(error);
        }
    }

    fn note_failure(&mut self, error: String) {
        self.failed_at = Some(Instant::now());
        if self.backlog.report(|status| status.index_error.replace(error.clone())).is_none() {
            tracing::warn!(error, "Archived mail is not searchable yet");
        }
    }
}

impl Service {
    fn index_batches(&self, batches: &[Written]) -> Attempt<()> {
        let batches: HashSet<BatchId> = batches.iter().map(|it| it.batch).collect();
        let catalog = self.archive.catalog()?;
        let is_own =
            |id: &FileId| catalog.shards.get(id).is_some_and(|it| batches.contains(&it.batch));
        let shards = catalog.generation.pending.keys().copied().filter(is_own).collect();
        drop(catalog);
        match index_shards(&self.archive, &shards, &mut HashSet::new(), &Unwatched)?.unreadable {
            0 => Ok(()),
            messages => Err(format!("{} cannot be read", counted(messages, "message")).into()),
        }
    }

    /// The pending shards that any collector wrote, as their first message tells.
    fn unindexed_collected(&self) -> Result<Vec<Written>, ArchiveError> {
        let (catalog, mut left) = (self.archive.catalog()?, Vec::new());
        let pending = catalog.generation.pending.keys().filter_map(|id| catalog.shards.get(id));
        for shard in pending.filter(|shard| matches!(shard.origin, Origin::Imported { .. })) {
            let read = self.archive.read_shard(shard, |_, first| {
                if first.custody.host.is_some() {
                    let bytes = shard.messages * first.raw.len() as u64;
                    left.push(Written { batch: shard.batch, bytes: bytes.max(shard.range.end) });
                }
                Err(ArchiveError::Halted)
            });
            match read {
                Ok(_) | Err(ArchiveError::Halted) => {}
                Err(ArchiveError::Storage(error)) if error.is_not_found() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(left)
    }
}

fn keep_compact(
    service: &Service,
    options: CompactOptions,
    occasions: &Receiver<()>,
    turn: &Mutex<()>,
) {
    let (pool, mut has_failed) = (pool(1), false);
    while occasions.recv().is_ok() {
        let started = Instant::now();
        let (archive, take_turn) = (&service.archive, || turn.try_lock().ok());
        let compact =
            || Ok(maintain::compact_within(archive, options, MERGED_BYTES, take_turn, &Unwatched)?);
        let outcome = pool.install(|| attempt(compact));
        if let (Err(error), false) = (&outcome, has_failed) {
            tracing::warn!(error, "Small files were not merged");
        }
        has_failed = outcome.is_err();
        thread::sleep(started.elapsed() * COMPACTION_REST);
    }
}

/// Long tasks on the shared pool would hold up the compression of new shards.
fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().expect("the system has threads to give")
}
