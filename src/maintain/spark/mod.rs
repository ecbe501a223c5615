//! Has Spark run the steps of a batch. `driver.py` is the job, and the catalog says what came of it.

mod submit;

use std::collections::BTreeSet;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use serde::Deserialize;
pub use submit::Spark;
use submit::Submission;

use super::MaintainError;
use super::batch::{Scope, plan};
use crate::archive::{Archive, ArchiveError, Change};
use crate::index::IndexSummary;
use crate::model::{FileId, Notice, Progress, Stage, Version, counted};

/// How long progress may be behind the catalog.
const LOOK_INTERVAL: Duration = Duration::from_secs(2);
/// The driver prints this before the JSON of each `batch commit`.
const REPORT_PREFIX: &str = "mailquarry-commit ";

/// What a commit knows and the catalog does not. A driver in cluster mode is out of earshot.
#[derive(Deserialize)]
struct Report {
    reused: u64,
    failures: Vec<Failure>,
    warnings: Vec<String>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Failure {
    source: String,
    reason: String,
}

/// Indexes what is pending now in the generation with this number, or in the live one.
pub fn index_on_spark(
    archive: &Archive,
    generation: Option<u32>,
    spark: &Spark,
    progress: &dyn Progress,
) -> Result<IndexSummary, MaintainError> {
    let start = archive.catalog()?;
    let scope = Scope { generation, through: Some(start.version) };
    let (target, pending) = scope.pending(&start)?.pop().expect("a scope has a generation");
    // An earlier job may have been lost in its last round.
    if pending.is_empty() && plan(archive, scope, 1, true)?.is_empty() {
        return Ok(IndexSummary::default());
    }
    progress.begin(Stage::Indexing);
    progress.expect(pending.iter().map(|it| it.messages).sum());
    let mut watch = Watch {
        archive,
        progress,
        generation: target.number,
        shards: pending.iter().map(|it| it.shard).collect(),
        seen: start.version,
        summary: IndexSummary::default(),
        failures: BTreeSet::new(),
    };
    let mut job = Submission::start(archive, scope, spark)?;
    let mut next_look = Instant::now();
    loop {
        match job.lines.recv_timeout(LOOK_INTERVAL) {
            Ok(line) => watch.hear(&line, spark),
            Err(RecvTimeoutError::Timeout) if job.has_ended() => break,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if Instant::now() >= next_look {
            // The job may outlast a store that is away for a moment, and the last look is checked.
            let _ = watch.look();
            next_look = Instant::now() + LOOK_INTERVAL;
        }
        if progress.is_halted() {
            return Err(ArchiveError::Halted.into());
        }
    }
    let status = job.wait()?;
    watch.look()?;
    watch.conclude(scope, status)
}

struct Watch<'a> {
    archive: &'a Archive,
    progress: &'a dyn Progress,
    generation: u32,
    /// Those that were pending at the start.
    shards: BTreeSet<FileId>,
    seen: Version,
    summary: IndexSummary,
    failures: BTreeSet<Failure>,
}

impl Watch<'_> {
    fn hear(&mut self, line: &str, spark: &Spark) {
        let report = line.strip_prefix(REPORT_PREFIX).map(serde_json::from_str::<Report>);
        let Some(Ok(report)) = report else { return (spark.log)(line) };
        self.summary.reused += report.reused;
        self.failures.extend(report.failures);
        report.warnings.into_iter().for_each(|it| self.progress.notice(Notice::Warning(it)));
    }

    /// Counts the commits since the last look.
    fn look(&mut self) -> Result<(), ArchiveError> {
        while let Some((commit, _)) = self.archive.log().read_commit(self.seen.next())? {
            self.seen = self.seen.next();
            match commit.change {
                Change::Index { generation, done, segments, .. }
                    if generation == self.generation
                        && done.iter().any(|it| self.shards.contains(&it.shard)) =>
                {
                    let added = IndexSummary::of(&segments, 0);
                    self.progress.advance(added.indexed);
                    self.summary.add(&added);
                }
                Change::Purge(purge) => {
                    let rewritten = purge.shards.iter().filter_map(|it| it.new.as_ref());
                    self.shards.extend(rewritten.map(|it| it.id));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whatever `spark-submit` says, the job is done only if the catalog has its mail.
    fn conclude(
        self,
        scope: Scope,
        status: std::process::ExitStatus,
    ) -> Result<IndexSummary, MaintainError> {
        let catalog = self.archive.catalog()?;
        let (_, pending) = scope.pending(&catalog)?.pop().expect("a scope has a generation");
        let left: u64 = pending.iter().map(|it| it.messages).sum();
        let file_of = |shard| self.archive.shard_location(&catalog.shards[&shard]).to_string();
        let files: BTreeSet<String> = pending.iter().map(|it| file_of(it.shard)).collect();
        let is_explained = |file: &String| self.failures.iter().any(|it| it.source == *file);
        if !status.success() || !files.iter().all(is_explained) {
            return Err(MaintainError::Refused(format!(
                "the Spark job did not finish (spark-submit: {status}); its output, or in cluster \
                 mode its driver's log, says why. Indexed: {}. Still pending: {}. Run the command \
                 again to go on",
                counted(self.summary.indexed, "message"),
                counted(left, "message")
            )));
        }
        // A later attempt has read the others.
        for Failure { source, reason } in self.failures {
            if files.contains(&source) {
                self.progress.notice(Notice::Failed { source, reason });
            }
        }
        Ok(IndexSummary { unreadable: left, ..self.summary })
    }
}
