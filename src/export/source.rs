//! Reads the messages of a frozen list.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{ExportError, Item};
use crate::archive::{Archive, ArchiveError, Block, Catalog, Place, RawMessage, Shard};
use crate::model::FileId;

/// Import sorts 32 MiB at a time by week, so custodians share the blocks of such a batch. This
/// holds one, and most of the next.
const CACHED_BYTES: usize = 64 << 20;

type BlockName = (FileId, u64);

/// Unpacked blocks, each until its last message has been read or its room is needed.
#[derive(Default)]
pub struct BlockCache(Mutex<Blocks>);

#[derive(Default)]
struct Blocks {
    held: HashMap<BlockName, Held>,
    by_age: BTreeMap<u64, BlockName>,
    added: u64,
    bytes: usize,
}

struct Held {
    block: Arc<Block>,
    unread: usize,
    age: u64,
}

impl BlockCache {
    fn lock(&self) -> MutexGuard<'_, Blocks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn clear(&self) {
        *self.lock() = Blocks::default();
    }
}

impl Blocks {
    fn read(&mut self, name: BlockName) -> Option<Arc<Block>> {
        let held = self.held.get_mut(&name)?;
        held.unread -= 1;
        let block = held.block.clone();
        if held.unread == 0 {
            self.remove(name);
        }
        Some(block)
    }

    fn remove(&mut self, name: BlockName) {
        if let Some(held) = self.held.remove(&name) {
            self.by_age.remove(&held.age);
            self.bytes -= held.block.bytes();
        }
    }

    /// One of its messages is being read.
    fn add(&mut self, name: BlockName, block: &Arc<Block>) {
        if block.records() < 2 || self.read(name).is_some() {
            return;
        }
        while self.bytes + block.bytes() > CACHED_BYTES
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.remove(oldest);
        }
        self.added += 1;
        self.bytes += block.bytes();
        self.by_age.insert(self.added, name);
        let held = Held { block: block.clone(), unread: block.records() - 1, age: self.added };
        self.held.insert(name, held);
    }
}

pub struct Source<'a> {
    pub archive: &'a Archive,
    /// The pinned one.
    pub catalog: &'a Catalog,
    pub cache: &'a BlockCache,
}

impl Source<'_> {
    /// `None` if the message is lost or damaged.
    pub(super) fn read(&self, item: &Item) -> Result<Option<RawMessage>, ExportError> {
        if let Some((shard, place)) = item.stored
            && let Some(shard) = self.catalog.shards.get(&shard)
            && let Some(block) = self.block(shard, place)?
            && let Some(message) = block.message(shard, place, item.family.id)
        {
            return Ok(Some(message));
        }
        // Its file may have been moved or repaired since the list was frozen.
        let newest = self.archive.catalog()?;
        let Some((shard, place)) = self.archive.places(&newest, &[item.family.id])?[0] else {
            return Ok(None);
        };
        let shard = &newest.shards[&shard];
        Ok(self.block(shard, place)?.and_then(|it| it.message(shard, place, item.family.id)))
    }

    fn block(&self, shard: &Shard, place: Place) -> Result<Option<Arc<Block>>, ArchiveError> {
        let name = (shard.id, place.offset);
        if let Some(block) = self.cache.lock().read(name) {
            return Ok(Some(block));
        }
        let block = self.archive.block(shard, place)?.map(Arc::new);
        Ok(block.inspect(|block| self.cache.lock().add(name, block)))
    }
}
