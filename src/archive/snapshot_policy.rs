//! When snapshots are written, and which are kept.

use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::{Catalog, Change};
use crate::model::Version;

/// From this many entries on, writing a snapshot costs more than replaying many commits.
const LARGE_CATALOG: usize = 10_000;
const COMMITS_IF_SMALL: u64 = 100;
const COMMITS_IF_LARGE: u64 = 1000;
/// A few commits that name this many files take as long to replay as many small ones.
const FILES_BETWEEN: u64 = 20_000;

/// Whether the version that `change` makes of `base` gets a snapshot. Every writer reckons alike.
pub fn is_due(base: &Catalog, change: &Change) -> bool {
    let files = base.files_logged + weight(base, change);
    base.version.next().0.is_multiple_of(commits_between(base))
        || files / FILES_BETWEEN > base.files_logged / FILES_BETWEEN
}

/// What replaying a change costs, counted in files named. Some name few, but go through all.
pub fn weight(base: &Catalog, change: &Change) -> u64 {
    let all_files = (base.shards.len() + base.generation.segments.len()) as u64;
    let walk = match change {
        Change::Condemn { .. } | Change::Begin { .. } | Change::Move { .. } => all_files / 10,
        Change::Pin { .. } | Change::Purge(_) => all_files / 100,
        Change::ReplaceSegments { .. } => all_files / 1000,
        _ => 0,
    };
    change.files() + walk
}

/// Whether a writer was killed before its snapshot, going by how many commits had to be replayed.
pub fn is_overdue(catalog: &Catalog, replayed: u64) -> bool {
    replayed > commits_between(catalog)
}

fn commits_between(catalog: &Catalog) -> u64 {
    let entries = catalog.shards.len() + catalog.batches.len() + catalog.generation.segments.len();
    if entries < LARGE_CATALOG { COMMITS_IF_SMALL } else { COMMITS_IF_LARGE }
}

/// Those of the sorted snapshots that may go. The last two stay, and the one from which each pinned
/// version is loaded. For old cursors others stay, ever fewer with age, so that loading a version
/// never replays much more than has been committed since.
pub fn superfluous(snapshots: &[Version], pinned: &[Version]) -> Vec<Version> {
    let newest = snapshots.last().map_or(0, |it| it.0);
    let serves_cursors = |Version(number): Version| {
        let mut steps = std::iter::successors(Some(COMMITS_IF_LARGE), |step| step.checked_mul(4));
        steps.any(|step| number.is_multiple_of(step) && (newest - number) / 2 < step)
    };
    let older = snapshots.windows(3).filter(|three| {
        !serves_cursors(three[0]) && !pinned.iter().any(|it| (three[0]..three[1]).contains(it))
    });
    older.map(|three| three[0]).collect()
}

/// Writes snapshots on a thread of its own, so that no commit waits for one. Dropping it does wait.
#[derive(Default)]
pub struct SnapshotWriter(Mutex<Option<JoinHandle<()>>>);

impl SnapshotWriter {
    pub fn start(&self, write: impl FnOnce() + Send + 'static) {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // One at a time bounds the memory.
        let _ = last.take().map(JoinHandle::join);
        *last = thread::Builder::new().name("snapshot".into()).spawn(write).ok();
    }
}

impl Drop for SnapshotWriter {
    fn drop(&mut self) {
        let last = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        let _ = last.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::archive::SegmentFile;
    use crate::model::{BatchId, ContentHash, FileId};

    #[test]
    fn a_large_catalog_gets_a_snapshot_after_few_exports() {
        let hash = ContentHash::of(b"");
        let segment = serde_json::json!({
            "id": FileId::random(), "period": "2020-01-01", "messages": 1, "documents": 1,
            "bytes": 1, "sha256": hash,
        });
        let segment: SegmentFile = serde_json::from_str(&segment.to_string()).unwrap();
        let mut catalog = Catalog::default();
        catalog.generation.segments = vec![segment; 200_000];
        let mut due = Vec::new();
        for number in 1..=20 {
            let pin = Change::Pin { name: number.to_string(), by: String::new() };
            due.extend(is_due(&catalog, &pin).then_some(number));
            catalog.apply(BatchId::random(), jiff::Timestamp::now(), pin, hash);
        }
        assert_eq!(due, [10, 20]);
    }

    #[test]
    fn years_of_commits_leave_few_snapshots_and_a_near_one_for_every_version() {
        let (mut kept, pinned, newest) = (Vec::new(), [Version(7500)], 20_000_000);
        for number in (1000..=newest).step_by(1000) {
            kept.push(Version(number));
            let gone = superfluous(&kept, &pinned);
            kept.retain(|it| !gone.contains(it));
        }
        assert!(kept.len() < 20 && kept.contains(&Version(7000)), "{kept:?}");
        for age in [1, 999, 5000, 123_456, 3_000_000] {
            let nearest = kept.iter().rfind(|it| it.0 <= newest - age).unwrap();
            assert!(newest - age - nearest.0 <= 4 * age.max(1000), "{age}: {kept:?}");
        }
    }
}
