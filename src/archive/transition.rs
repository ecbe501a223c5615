//! Which changes may follow a version of the catalog, and what they make of it.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{id_run_name, pin_list_name, purge_list_name, segment_name, shard_name};
use super::pin::PinnedFiles;
use super::snapshot_policy;
use super::{Arrival, Catalog, Change, Generation, IdRun, Origin, Pin, SegmentFile, Shard};
use crate::model::{BatchId, ContentHash, FileId, Version};
use crate::storage::Location;
use crate::text::fold_value;

pub(super) fn require(holds: bool, reason: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}

impl Catalog {
    /// Says why a change cannot follow this version, if it cannot.
    pub fn check(&self, change: &Change) -> Result<(), String> {
        let is_first = self.version == Version(0);
        require(
            matches!(change, Change::Create { .. }) == is_first,
            "only the first commit creates the archive",
        )?;
        if let Some(name) = new_files(change).iter().find(|name| self.strays.contains(*name)) {
            return Err(format!(
                "{name} was taken for a leftover by a compaction or a purge; run the command again"
            ));
        }
        let numbered = |number: &u32| {
            self.generation_numbered(*number).ok_or(format!("generation {number} was given up"))
        };
        match change {
            Change::Create { .. }
            | Change::Failures { .. }
            | Change::Recovered
            | Change::DoubtHolds
            | Change::Move { .. }
            | Change::Forget { .. } => Ok(()),
            Change::Archive(Arrival { shards, .. }) => require(
                !shards.iter().any(|it| self.shards.contains_key(&it.id)),
                "a shard is already in the archive",
            ),
            Change::Index { generation, done, .. } => {
                let pending = &numbered(generation)?.pending;
                require(
                    done.iter().all(|it| pending.get(&it.shard) == Some(it)),
                    "a shard was indexed meanwhile",
                )
            }
            Change::Begin { generation, .. } => {
                require(*generation == self.last_generation + 1, "another reindex began meanwhile")
            }
            Change::Switch { generation, accepts_gaps } => {
                require(*generation != self.generation.number, "the generation is live already")?;
                let lag = numbered(generation)?.lag_behind(&self.generation);
                require(
                    *accepts_gaps || lag == 0,
                    "the generation lacks mail that is searchable now",
                )
            }
            Change::Drop { generation } => require(
                numbered(generation)?.number != self.generation.number,
                "the generation is live",
            ),
            Change::ReplaceSegments { generation, old, new } => {
                let old: FxHashSet<&FileId> = old.iter().collect();
                let found: Vec<&SegmentFile> = numbered(generation)?
                    .segments
                    .iter()
                    .filter(|it| old.contains(&it.id))
                    .collect();
                require(found.len() == old.len(), "a segment was replaced meanwhile")?;
                let (before, after) =
                    (found.iter().map(|it| it.messages), new.iter().map(|it| it.messages));
                require(
                    before.sum::<u64>() == after.sum::<u64>(),
                    "the new segments do not hold as many messages as the old",
                )
            }
            Change::MergeShards { old, shard, .. } => self.check_merge(old, shard),
            Change::ReplaceIdRuns { old, .. } => {
                let live = self.id_run_ids();
                require(old.iter().all(|id| live.contains(id)), "an id run was replaced meanwhile")
            }
            Change::Pin { name, .. } => require(!self.pins.contains_key(name), "the pin exists"),
            Change::NarrowPin { name, .. } | Change::Unpin { name } => {
                require(self.pins.contains_key(name), "the pin was released")
            }
            Change::Hold(hold) => require(
                !self.holds.iter().any(|it| fold_value(&it.name) == fold_value(&hold.name)),
                "a hold has that name already",
            ),
            Change::Release { hold, .. } => {
                require(self.holds.iter().any(|it| it.id == *hold), "the hold was released already")
            }
            Change::ConfirmHolds { .. } => require(
                !self.is_recovering,
                "the catalog is still being rebuilt; run `repair` first",
            ),
            Change::Purge(purge) => self.check_purge(purge),
            Change::Condemn { files } => {
                let named = self.named_files();
                require(
                    !files.iter().any(|name| named.contains(name)),
                    "a file was committed meanwhile",
                )
            }
        }
    }

    fn check_merge(&self, old: &[FileId], merged: &Shard) -> Result<(), String> {
        let found: Option<Vec<&Arc<Shard>>> = old.iter().map(|id| self.shards.get(id)).collect();
        let found = found.ok_or("a shard was merged meanwhile")?;
        require(
            found.iter().map(|it| it.messages).sum::<u64>() == merged.messages,
            "the merged shard lacks messages",
        )?;
        let states: HashSet<_> = found.iter().map(|shard| self.indexing_state(shard)).collect();
        require(
            states.len() == 1 && !states.contains(&None),
            "the shards are no longer indexed alike",
        )
    }

    /// For each generation, whether the shard is pending. `None` if only a part of it is.
    pub fn indexing_state(&self, shard: &Shard) -> Option<Vec<bool>> {
        let state = |generation: &Generation| match generation.pending.get(&shard.id) {
            Some(pending) => (pending.messages == shard.messages).then_some(true),
            None => Some(false),
        };
        self.generations().map(state).collect()
    }

    /// Moves on to the next version. The change has passed [`Self::check`].
    pub(super) fn apply(
        &mut self,
        batch: BatchId,
        time: Timestamp,
        change: Change,
        hash: ContentHash,
    ) {
        self.version = self.version.next();
        self.hash = Some(hash);
        self.files_logged += snapshot_policy::weight(self, &change);
        let mut unused = Vec::new();
        if matches!(
            change,
            Change::Hold(_)
                | Change::Pin { .. }
                | Change::NarrowPin { .. }
                | Change::Switch { .. }
                | Change::Move { .. }
        ) {
            self.purges_outdated = self.version;
        }
        match change {
            Change::Create { schema, rebuilt } => {
                self.generation = Generation { number: 1, schema, ..Generation::default() };
                (self.last_generation, self.rebuilt) = (1, rebuilt.then_some(time));
                (self.is_recovering, self.holds_in_doubt) = (rebuilt, self.rebuilt);
            }
            Change::Archive(arrival) => self.receive(batch, arrival),
            Change::Index { generation, done, left, segments } => {
                let archived = done.iter().map(|work| self.archived(work.shard));
                self.newest_indexed = archived.fold(self.newest_indexed, Version::max);
                let generation = self.numbered_mut(generation);
                for work in done {
                    generation.pending.remove(&work.shard);
                }
                generation.pending.extend(left.into_iter().map(|work| (work.shard, work)));
                generation.segments.extend(segments);
            }
            Change::Begin { generation: number, schema, renames, keeps_segments } => {
                let mut next = Generation { number, schema, renames, ..self.generation.clone() };
                if !keeps_segments {
                    next.segments.clear();
                    next.pending =
                        self.shards.values().map(|it| (it.id, it.as_pending())).collect();
                }
                self.last_generation = number;
                let given_up = self.next.replace(next);
                unused = self.unshared(given_up.map(|it| it.segments).unwrap_or_default());
            }
            Change::Switch { generation, .. } => {
                let chosen = self.take_generation(generation);
                for hold in &mut self.holds {
                    hold.follow(&self.generation.renames, &chosen.renames);
                }
                let given_up =
                    self.previous.replace(std::mem::replace(&mut self.generation, chosen));
                unused = self.unshared(given_up.map(|it| it.segments).unwrap_or_default());
            }
            Change::Drop { generation } => {
                let given_up = self.take_generation(generation);
                unused = self.unshared(given_up.segments);
            }
            Change::ReplaceSegments { generation, old, new } => {
                let (segments, old) =
                    (&mut self.numbered_mut(generation).segments, FxHashSet::from_iter(old));
                let replaced = segments.extract_if(.., |it| old.contains(&it.id)).collect();
                segments.extend(new);
                unused = self.unshared(replaced);
            }
            Change::MergeShards { old, shard, id_run } => {
                unused = self.merge_shards(old, *shard, id_run)
            }
            Change::ReplaceIdRuns { old, new } => {
                unused = old.iter().copied().map(id_run_name).collect();
                let old = FxHashSet::from_iter(old);
                self.id_runs.retain(|run| !old.contains(&run.id));
                self.id_runs.extend(new);
            }
            Change::Failures { mended, failed } => {
                for source in &mended {
                    self.failed_inputs.remove(source);
                }
                self.failed_inputs.extend(failed);
            }
            Change::Recovered => self.is_recovering = false,
            Change::Move { from, to } => self.follow_move(&from, &to),
            Change::Pin { name, by } => {
                let files = PinnedFiles::of(self);
                let pin = Pin { version: self.version, by, since: time, messages: None, files };
                self.pins.insert(name, pin);
            }
            Change::NarrowPin { name, messages } => {
                let earlier = self.pins.get_mut(&name).and_then(|it| it.messages.replace(messages));
                unused.extend(earlier.map(|list| pin_list_name(list.id)));
            }
            Change::Unpin { name } => {
                let list = self.pins.remove(&name).and_then(|pin| pin.messages);
                unused.extend(list.map(|list| pin_list_name(list.id)));
            }
            Change::Hold(mut hold) => {
                // It may name a custodian as they were called before.
                hold.follow(&Default::default(), &self.generation.renames);
                self.holds.push(*hold);
            }
            Change::Release { hold, .. } => self.holds.retain(|it| it.id != hold),
            Change::DoubtHolds => self.holds_in_doubt = Some(time),
            Change::ConfirmHolds { .. } => self.holds_in_doubt = None,
            Change::Purge(purge) => self.apply_purge(*purge, time),
            Change::Condemn { files } => {
                self.strays.extend(files.iter().cloned());
                unused = files;
            }
            Change::Forget { files } => {
                for name in &files {
                    self.condemned.remove(name);
                    self.purged_files.remove(name);
                }
            }
        }
        self.condemned.extend(unused.into_iter().map(|name| (name, time)));
    }

    pub(super) fn generations_mut(&mut self) -> impl Iterator<Item = &mut Generation> {
        [&mut self.generation].into_iter().chain(&mut self.next).chain(&mut self.previous)
    }

    fn numbered_mut(&mut self, number: u32) -> &mut Generation {
        self.generations_mut().find(|it| it.number == number).expect("the change was checked")
    }

    fn take_generation(&mut self, number: u32) -> Generation {
        let next = self.next.take_if(|it| it.number == number);
        next.or_else(|| self.previous.take()).expect("the change was checked")
    }

    /// The names of those segments that no generation has.
    pub(super) fn unshared(&self, segments: Vec<SegmentFile>) -> Vec<String> {
        let mut unused: FxHashMap<FileId, &SegmentFile> =
            segments.iter().map(|it| (it.id, it)).collect();
        for in_use in self.generations().flat_map(|it| &it.segments) {
            unused.remove(&in_use.id);
        }
        unused.into_values().map(segment_name).collect()
    }

    fn receive(&mut self, batch: BatchId, arrival: Arrival) {
        for batch in [batch].into_iter().chain(arrival.recovered_batches) {
            if !self.batches.contains_key(&batch) {
                self.batches.insert(batch, self.version);
            }
        }
        for shard in arrival.shards {
            self.messages += shard.messages;
            for generation in self.generations_mut() {
                generation.pending.insert(shard.id, shard.as_pending());
            }
            self.shards.insert(shard.id, Arc::new(shard));
        }
        self.id_runs.extend(arrival.id_run);
        self.mailboxes.extend(arrival.mailboxes);
        if !arrival.files.is_empty() {
            Arc::make_mut(&mut self.attached).extend(arrival.files);
        }
        self.watched.extend(arrival.watched);
    }

    /// Returns the names of the old shards.
    fn merge_shards(&mut self, old: Vec<FileId>, merged: Shard, id_run: IdRun) -> Vec<String> {
        for generation in self.generations_mut() {
            if old.iter().filter_map(|id| generation.pending.remove(id)).count() > 0 {
                generation.pending.insert(merged.id, merged.as_pending());
            }
        }
        for id in &old {
            self.shards.remove(id);
        }
        self.shards.insert(merged.id, Arc::new(merged));
        self.id_runs.push(id_run);
        old.into_iter().map(shard_name).collect()
    }

    fn follow_move(&mut self, from: &Location, to: &Location) {
        for shard in self.shards.values_mut() {
            if let Origin::Attached(attached) = &shard.origin
                && let Some(moved) = attached.location.moved(from, to)
                && let Origin::Attached(attached) = &mut Arc::make_mut(shard).origin
            {
                attached.location = moved;
            }
        }
        let follow = |location: Location| location.moved(from, to).unwrap_or(location);
        let attached = self.attached.iter().map(|(it, file)| (follow(it.clone()), file.clone()));
        self.attached = Arc::new(attached.collect());
        self.watched = std::mem::take(&mut self.watched)
            .into_iter()
            .map(|(it, how)| (follow(it), how))
            .collect();
    }
}

fn new_files(change: &Change) -> Vec<String> {
    let run_name = |run: &IdRun| id_run_name(run.id);
    match change {
        Change::Archive(it) => it
            .shards
            .iter()
            .map(|it| shard_name(it.id))
            .chain(it.id_run.iter().map(run_name))
            .collect(),
        Change::Index { segments, .. } | Change::ReplaceSegments { new: segments, .. } => {
            segments.iter().map(segment_name).collect()
        }
        Change::MergeShards { shard, id_run, .. } => vec![shard_name(shard.id), run_name(id_run)],
        Change::ReplaceIdRuns { new, .. } => new.iter().map(run_name).collect(),
        Change::NarrowPin { messages, .. } => vec![pin_list_name(messages.id)],
        Change::Purge(purge) => {
            let shards = purge.shards.iter().flat_map(|it| &it.new).map(|it| shard_name(it.id));
            let segments = purge.segments.iter().flat_map(|it| &it.new).map(segment_name);
            let runs = purge.new_id_runs.iter().map(run_name);
            shards.chain(segments).chain(runs).chain([purge_list_name(purge.record.list)]).collect()
        }
        _ => Vec::new(),
    }
}
