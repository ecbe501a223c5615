use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::id_map::IdMap;
use super::layout::{id_run_name, pin_list_name, purge_list_name, segment_name, shard_name};
use super::{
    AttachOptions, AttachedFile, Generation, Hold, IdEntry, IdRun, Mailbox, PastPurge, Pin,
    Renames, Shard, StoredSchema,
};
use crate::model::{BatchId, ContentHash, FileId, Version};
use crate::schema::DEFAULT_SCHEMA;
use crate::storage::Location;

/// What the archive holds at one version: the sum of the commits up to it.
///
/// Its JSON form is only the first piece of a snapshot, and lacks the batches and the shards.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub version: Version,
    /// The hash of the commit that made this version.
    pub hash: Option<ContentHash>,
    /// When this catalog took the place of a lost one, whose version numbers it does not share.
    pub rebuilt: Option<Timestamp>,
    /// Whether it has yet to take in all shards since.
    pub is_recovering: bool,
    /// The version that archived each batch.
    #[serde(skip)]
    pub batches: IdMap<BatchId, Version>,
    #[serde(skip)]
    pub shards: IdMap<FileId, Arc<Shard>>,
    pub messages: u64,
    /// No generation has indexed mail that was archived after this version.
    pub newest_indexed: Version,
    /// What replaying all commits costs, counted in files named.
    pub files_logged: u64,
    /// Oldest first.
    pub id_runs: Vec<IdRun>,
    pub mailboxes: BTreeSet<Mailbox>,
    pub attached: Arc<BTreeMap<Location, AttachedFile>>,
    /// Files and folders whose last import failed, wholly or in part, each with a reason.
    pub failed_inputs: BTreeMap<String, String>,
    pub watched: BTreeMap<Location, AttachOptions>,
    /// The one that searches use.
    pub generation: Generation,
    /// The one that a reindex builds.
    pub next: Option<Generation>,
    /// The one that a rollback returns to.
    pub previous: Option<Generation>,
    pub last_generation: u32,
    /// Files that may be deleted once running searches have ended, with the time of their sentence.
    pub condemned: BTreeMap<String, Timestamp>,
    /// Condemned files that no commit had named. Their writer may still try to.
    pub strays: BTreeSet<String>,
    #[serde(default)]
    pub pins: BTreeMap<String, Pin>,
    /// Oldest first.
    #[serde(default)]
    pub holds: Vec<Hold>,
    /// When a repair left it unsure whether the holds are all there. Nothing is purged meanwhile.
    pub holds_in_doubt: Option<Timestamp>,
    /// A purge that was planned on an earlier version than this must be planned again.
    #[serde(default)]
    pub purges_outdated: Version,
    /// Oldest first.
    #[serde(default)]
    pub purges: Vec<PastPurge>,
    /// The condemned files in which purged mail may still lie.
    #[serde(default)]
    pub purged_files: BTreeSet<String>,
}

impl Default for Generation {
    /// Stands in until the first commit is applied.
    fn default() -> Self {
        static SCHEMA: LazyLock<StoredSchema> = LazyLock::new(|| {
            DEFAULT_SCHEMA.to_owned().try_into().expect("the default schema is valid")
        });
        let (segments, pending) = Default::default();
        Self { number: 0, schema: SCHEMA.clone(), renames: Renames::default(), segments, pending }
    }
}

impl Catalog {
    pub fn generations(&self) -> impl Iterator<Item = &Generation> {
        [&self.generation].into_iter().chain(&self.next).chain(&self.previous)
    }

    pub fn generation_numbered(&self, number: u32) -> Option<&Generation> {
        self.generations().find(|generation| generation.number == number)
    }

    /// The newest version through which all mail is in this generation's segments.
    pub fn indexed_through(&self, generation: &Generation) -> Version {
        let oldest = generation.pending.keys().map(|shard| self.archived(*shard)).min();
        oldest.map_or(self.version, |Version(number)| Version(number.saturating_sub(1)))
    }

    /// The version that archived a shard's oldest mail.
    pub fn archived(&self, shard: FileId) -> Version {
        let batch = self.shards.get(&shard).and_then(|shard| self.batches.get(&shard.batch));
        batch.copied().unwrap_or_default()
    }

    /// `None` if the shard has been merged into another.
    pub fn shard_of(&self, run: &IdRun, entry: &IdEntry) -> Option<&Arc<Shard>> {
        self.shards.get(run.shards.get(entry.shard as usize)?)
    }

    pub fn id_run_ids(&self) -> HashSet<FileId> {
        self.id_runs.iter().map(|run| run.id).collect()
    }

    /// Whether a search of an earlier version would miss a file by now.
    pub fn has_deleted_segments_of(&self, earlier: &Self) -> bool {
        let kept: HashSet<FileId> =
            self.generations().flat_map(|it| &it.segments).map(|it| it.id).collect();
        let is_deleted = |it| !self.condemned.contains_key(&segment_name(it));
        earlier.generation.segments.iter().filter(|it| !kept.contains(&it.id)).any(is_deleted)
    }

    /// The paths in the archive of all files that are in use or condemned.
    pub fn named_files(&self) -> HashSet<String> {
        let lists = self.pins.values().flat_map(|it| &it.messages).map(|it| pin_list_name(it.id));
        let lists = lists.chain(self.purges.iter().map(|it| purge_list_name(it.record.list)));
        let segments = self.generations().flat_map(|it| &it.segments).map(segment_name);
        let runs = self.id_runs.iter().map(|run| id_run_name(run.id));
        let shards = self.shards.keys().copied().map(shard_name);
        segments
            .chain(runs)
            .chain(shards)
            .chain(lists)
            .chain(self.condemned.keys().cloned())
            .collect()
    }

    /// Whether mail that an earlier version had was purged since, and no pin keeps that version.
    pub fn has_purged_since(&self, earlier: Version) -> bool {
        self.purges.last().is_some_and(|purge| purge.version > earlier)
            && !self.pins.values().any(|pin| pin.version == earlier)
    }

    pub fn is_pinned(&self, file: &str) -> bool {
        self.pins.values().any(|pin| pin.files.contains(file))
    }
}
