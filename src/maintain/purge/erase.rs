//! Finds and deletes the files out of use in which purged mail still lies.

use std::collections::HashSet;
use std::time::Duration;

use serde::Serialize;

use super::Plan;
use crate::archive::{Archive, ArchiveError, LARGEST_STORED_MESSAGE, shard_name};
use crate::maintain::MaintainError;
use crate::maintain::redundancy::{Redundancy, is_lost};
use crate::maintain::sweep::{Stray, delete_due, strays};
use crate::model::{Notice, Progress};
use crate::sequence_file::{Item, Reader, read_header};
use crate::storage::Location;

/// A segment is written in one go, so one that has lain unfinished for this long has no writer.
const ABANDONED_AFTER: Duration = Duration::from_mins(10);

const UNFINISHED: &str = "is unfinished and may hold purged text; if its writer was killed, \
    `compact` deletes it after a day";

#[derive(Debug, Clone, Serialize)]
pub struct Erasure {
    pub deleted_files: u64,
    /// Files with purged mail that stay until their grace has passed, or a shard is repaired.
    pub waiting_files: u64,
    /// Files with purged mail that stay until an export's pin is released.
    pub pinned_files: u64,
}

/// Deletes what earlier purges left to delete.
pub fn erase(
    archive: &Archive,
    grace: Duration,
    progress: &dyn Progress,
) -> Result<Erasure, MaintainError> {
    erase_checked(archive, grace, &HashSet::new(), progress)
}

pub(super) fn erase_checked(
    archive: &Archive,
    grace: Duration,
    redundant: &HashSet<String>,
    progress: &dyn Progress,
) -> Result<Erasure, MaintainError> {
    let catalog = archive.catalog()?;
    let deleted_files =
        delete_due(archive, &catalog, &catalog.purged_files, grace, redundant, progress)?;
    let catalog = archive.catalog()?;
    archive.clear_cache_of_purged(&catalog)?;
    if !catalog.purges.is_empty() {
        for place in archive.storage().hidden_copies(archive.root()) {
            progress.notice(Notice::Warning(format!("purged mail may remain: {place}")));
        }
    }
    let pinned_files =
        catalog.purged_files.iter().filter(|it| catalog.is_pinned(it)).count() as u64;
    let waiting_files = catalog.purged_files.len() as u64 - pinned_files;
    Ok(Erasure { deleted_files, waiting_files, pinned_files })
}

/// The plan's own shards, whose copies were read back, and the condemned ones that hold nothing alone.
pub(super) fn redundant_shards(
    archive: &Archive,
    plan: &Plan,
) -> Result<HashSet<String>, ArchiveError> {
    let touched: HashSet<_> = plan.doomed.iter().map(|it| it.shard).collect();
    let mut names: HashSet<String> = touched.into_iter().map(shard_name).collect();
    let mut redundancy = Redundancy::new(archive);
    for name in plan.catalog.condemned.keys().filter(|name| name.ends_with(".seq")) {
        if let Some(file) = archive.storage().metadata(&archive.root().join(name))?
            && redundancy.sole_copies(&file)?.0 == 0
        {
            names.insert(name.clone());
        }
    }
    Ok(names)
}

/// What killed processes left behind with the plan's mail in it. A process that is still at work on
/// such a file finds its commit refused.
pub(super) fn strays_with_mail(
    archive: &Archive,
    plan: &Plan,
    own: &[Location],
    progress: &dyn Progress,
) -> Result<Vec<String>, ArchiveError> {
    let (mut names, mut redundancy) = (Vec::new(), Redundancy::new(archive));
    let warn = |stray: &Stray, text: &str| {
        progress.notice(Notice::Warning(format!("{} {text}", stray.file.location)));
    };
    for stray in strays(archive, &*archive.catalog()?)? {
        if own.contains(&stray.file.location) {
            continue;
        }
        let is_abandoned = stray.file.modified.elapsed().is_ok_and(|age| age >= ABANDONED_AFTER);
        if stray.name.starts_with("segments/") {
            if stray.name.ends_with(".seg") || is_abandoned {
                names.push(stray.name);
            } else {
                warn(&stray, UNFINISHED);
            }
        } else if stray.name.starts_with("shards/") && holds_any(archive, &stray, plan)? {
            if stray.is_shard() && redundancy.sole_copies(&stray.file)?.0 > 0 {
                warn(
                    &stray,
                    "holds purged mail, and stays for other mail that the catalog lacks; run `repair`, and `compact` once the file is a day old",
                );
            } else {
                names.push(stray.name);
            }
        } else if stray.name.starts_with("shards/.") && is_abandoned {
            // Its last block may be cut off, and an idle import may yet finish it.
            warn(&stray, UNFINISHED);
        }
    }
    Ok(names)
}

/// Reads keys alone, as far as the file goes.
fn holds_any(archive: &Archive, stray: &Stray, plan: &Plan) -> Result<bool, ArchiveError> {
    let (location, mut is_found) = (&stray.file.location, false);
    let mut search = || {
        let mut input = archive.storage().open(location)?;
        let (format, start) =
            read_header(&mut input).map_err(|it| ArchiveError::damaged(location, it))?;
        for item in Reader::at(input, &format, start..stray.file.size, LARGEST_STORED_MESSAGE) {
            if let Item::Block(block) = item.map_err(ArchiveError::reading(location))? {
                let mut ids =
                    block.records.iter().filter_map(|it| it.key.split('.').next()?.parse().ok());
                is_found |= ids.any(|id| plan.removes(id));
            }
        }
        Ok(())
    };
    is_lost(search())?;
    Ok(is_found)
}
