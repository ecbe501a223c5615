//! Starts a catalog in place of one that is lost or cannot be read.

use std::collections::BTreeSet;
use std::io::Write;

use jiff::Timestamp;

use super::MaintainError;
use super::redundancy::is_lost;
use crate::archive::{
    ArchiveError, Catalog, Change, CommitLog, Hold, Layout, Origin, Renames, StoredSchema,
    check_shard_format, hash_ranges,
};
use crate::model::{BatchId, Version};
use crate::schema::DEFAULT_SCHEMA;
use crate::storage::{Entry, EntryKind, Location, Storage};
use crate::text::fold_value;

/// Sets what is left of the old catalog aside and makes an empty one, into which `repair` then
/// takes the shards. Returns what could not be restored, a line for each thing.
pub fn rebuild_catalog(
    storage: &dyn Storage,
    root: &Location,
    schema: Option<StoredSchema>,
) -> Result<Vec<String>, MaintainError> {
    let layout = Layout { root: root.clone() };
    let log = CommitLog { storage, layout: &layout };
    let newest = log.newest()?;
    match log.load(newest) {
        Ok(catalog) if catalog.version > Version(0) && is_sound(&log, &catalog)? => {
            let reason = "the catalog can be read and its shards are there, so it is not replaced";
            return Err(MaintainError::Invalid(format!(
                "{reason}; run `repair` without --catalog"
            )));
        }
        Ok(_) | Err(ArchiveError::Damaged { .. }) => {}
        Err(error) => return Err(error.into()),
    }
    if newest == Version(0) && storage.metadata(&layout.shards())?.is_none() {
        return Err(ArchiveError::Missing(root.clone()).into());
    }
    for file in files_under(storage, &layout.shards())? {
        if file.location.name().ends_with(".seq") {
            check_shard_format(storage, &file)?;
        }
    }
    let salvage = Salvage::of(&log, newest)?;
    let mut losses = vec![
        "Catalog versions and fingerprints start again: those written down before no longer hold.".to_owned(),
        "Custodians have the names that they were imported under.".to_owned(),
        "A shard that is lost too goes unnoticed, so compare the number of messages with your records.".to_owned(),
        "Attached files are not in the shards; attach them again, and their ids return.".to_owned(),
        "Pins and the records of purges are gone. Purged mail returns if a shard or an attached file still has it.".to_owned(),
        format!(
            "Holds may be missing: {} could be read. Check `hold list` and run `hold confirm`; until then `purge` refuses.",
            salvage.holds.len()
        ),
    ];
    losses.extend(salvage.attached.iter().map(|file| format!("Was attached: {file}")));
    let schema = match (schema, salvage.schema) {
        (Some(given), _) => given,
        (None, Some(found)) => found,
        (None, None) => {
            losses.push(
                "The schema is the default one; `reindex --schema FILE` changes it.".to_owned(),
            );
            StoredSchema::try_from(DEFAULT_SCHEMA.to_owned()).map_err(ArchiveError::from)?
        }
    };
    let remains = files_under(storage, &root.join("catalog"))?;
    if !remains.is_empty() {
        let aside = root.join(&format!("catalog-set-aside-{}", Timestamp::now().as_second()));
        set_aside(storage, &remains, &root.join("catalog"), &aside)?;
        losses.push(format!("What was left of the old catalog is in {aside}."));
    }
    log.append(&Catalog::default(), BatchId::random(), Change::Create { schema, rebuilt: true })?;
    let mut catalog = Catalog::default();
    for mut hold in salvage.holds {
        // The mail has its first names again, and may be given the later ones once more.
        for renames in &salvage.renames {
            hold.follow(renames, &Renames::default());
            hold.follow(&Renames::default(), renames);
        }
        log.replay_next(&mut catalog)?;
        log.append(&catalog, BatchId::random(), Change::Hold(Box::new(hold)))?;
    }
    Ok(losses)
}

fn is_sound(log: &CommitLog, catalog: &Catalog) -> Result<bool, ArchiveError> {
    for shard in catalog.shards.values() {
        let Origin::Imported { sha256 } = shard.origin else { continue };
        match hash_ranges(log.storage, &log.layout.shard(shard.id), Some(0..u64::MAX)) {
            Ok(found) if found == sha256 => {}
            outcome => return is_lost(outcome.map(drop)).map(|_| false),
        }
    }
    Ok(!is_lost(log.check_history(catalog.version, |_, _| ()))?)
}

/// What the commits that can still be read say.
#[derive(Default)]
struct Salvage {
    schema: Option<StoredSchema>,
    attached: BTreeSet<Location>,
    holds: Vec<Hold>,
    renames: Vec<Renames>,
}

impl Salvage {
    fn of(log: &CommitLog, newest: Version) -> Result<Self, ArchiveError> {
        let (mut salvage, mut schemas) = (Self::default(), std::collections::HashMap::new());
        for number in 1..=newest.0 {
            let commit = match log.read_commit(Version(number)) {
                Ok(Some((commit, _))) => commit,
                Err(error @ ArchiveError::Newer { .. }) => return Err(error),
                Ok(None) | Err(_) => continue,
            };
            match commit.change {
                Change::Create { schema, .. } => {
                    salvage.schema = Some(schemas.entry(1).or_insert(schema).clone())
                }
                Change::Begin { generation, schema, renames, .. } => {
                    schemas.insert(generation, schema);
                    salvage.renames.push(renames);
                }
                Change::Hold(hold) => {
                    // If an earlier one has the name, its release is among the lost commits.
                    salvage.holds.retain(|it| fold_value(&it.name) != fold_value(&hold.name));
                    salvage.holds.push(*hold);
                }
                Change::Release { hold, .. } => salvage.holds.retain(|it| it.id != hold),
                Change::Switch { generation, .. } => {
                    salvage.schema = schemas.get(&generation).cloned()
                }
                Change::Archive(arrival) => {
                    salvage.attached.extend(arrival.shards.into_iter().filter_map(|shard| {
                        match shard.origin {
                            Origin::Attached(attached) => Some(attached.location),
                            Origin::Imported { .. } => None,
                        }
                    }))
                }
                _ => {}
            }
        }
        Ok(salvage)
    }
}

/// In name order.
fn files_under(storage: &dyn Storage, folder: &Location) -> Result<Vec<Entry>, MaintainError> {
    let mut files = Vec::new();
    let entries = match storage.list(folder) {
        Err(error) if error.is_not_found() => Vec::new(),
        entries => entries?,
    };
    for entry in entries {
        match entry.kind {
            EntryKind::Folder => files.extend(files_under(storage, &entry.location)?),
            _ => files.push(entry),
        }
    }
    Ok(files)
}

/// Deletes the oldest commit first, so that a kill never leaves what looks like a whole, shorter log.
fn set_aside(
    storage: &dyn Storage,
    files: &[Entry],
    from: &Location,
    to: &Location,
) -> Result<(), MaintainError> {
    for (file, copy) in files.iter().filter_map(|file| Some((file, file.location.moved(from, to)?)))
    {
        let mut upload = storage.create(&copy)?;
        upload.write_all(&storage.read(&file.location)?).map_err(ArchiveError::writing(&copy))?;
        upload.finish()?;
    }
    let (snapshots, commits): (Vec<_>, Vec<_>) = files
        .iter()
        .partition(|file| file.location.parent().is_some_and(|it| it.name() == "snapshots"));
    Ok(snapshots.into_iter().chain(commits).try_for_each(|file| storage.delete(&file.location))?)
}
