//! Keeps the documents of the tags that were last asked for, so that a search need not read them.

use std::sync::{Mutex, PoisonError};

use lru::LruCache;

use crate::query::IdSet;
use crate::review::tags::{self, Tag};
use crate::review::{DatabaseError, Key, Sql};

/// At 20 bytes each. One tag is kept however large it is.
const MOST_IDS: usize = 10_000_000;

/// Each with the edition of its tag that it was read from.
pub struct TagCache(Mutex<LruCache<Key, (String, IdSet)>>);

impl Default for TagCache {
    fn default() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
    }
}

impl TagCache {
    /// `tag` must have been read in this transaction. Its edition then says exactly whether any
    /// process has changed its documents.
    pub fn documents(&self, sql: &Sql, tag: &Tag) -> Result<IdSet, DatabaseError> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = lock().get(&tag.id).cloned();
        if let Some((_, documents)) = kept.filter(|(edition, _)| *edition == tag.edition) {
            return Ok(documents);
        }
        let documents = IdSet::new(tags::documents(sql, tag.id)?);
        let mut kept = lock();
        kept.put(tag.id, (tag.edition.clone(), documents.clone()));
        let mut ids: usize = kept.iter().map(|(_, (_, documents))| documents.len()).sum();
        while ids > MOST_IDS && kept.len() > 1 {
            ids -= kept.pop_lru().map_or(0, |(_, (_, documents))| documents.len());
        }
        Ok(documents)
    }
}
