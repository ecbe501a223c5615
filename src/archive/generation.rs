use std::collections::{BTreeMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Pending, SegmentFile};
use crate::model::{FileId, Version};
use crate::schema::{Schema, SchemaError};
use crate::text::fold_value;

/// All segments built under one schema, and the mail that they still lack.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Generation {
    pub number: u32,
    pub schema: StoredSchema,
    pub renames: Renames,
    pub segments: Vec<SegmentFile>,
    pub pending: BTreeMap<FileId, Pending>,
}

impl Generation {
    pub fn pending_messages(&self) -> u64 {
        self.pending.values().map(|pending| pending.messages).sum()
    }

    /// The messages that `other` has indexed and this generation has not.
    pub fn lag_behind(&self, other: &Self) -> u64 {
        self.pending.iter().map(|(shard, it)| it.lag_behind(other.pending.get(shard))).sum()
    }
}

/// A schema with the text that its author wrote, which is what the catalog keeps.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct StoredSchema {
    pub text: Arc<str>,
    pub parsed: Arc<Schema>,
}

impl TryFrom<String> for StoredSchema {
    type Error = SchemaError;

    fn try_from(text: String) -> Result<Self, SchemaError> {
        Ok(Self { parsed: Arc::new(Schema::parse(&text)?), text: text.into() })
    }
}

impl From<StoredSchema> for String {
    fn from(schema: StoredSchema) -> Self {
        schema.text.to_string()
    }
}

impl Deref for StoredSchema {
    type Target = Schema;

    fn deref(&self) -> &Schema {
        &self.parsed
    }
}

/// How custodians were renamed, oldest first. Shards and ids keep the name at import.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Renames(pub Vec<Rename>);

/// It holds for the mail that was there, so the old name is free for somebody else afterwards.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rename {
    /// Each spelling of the old name.
    pub old: Vec<String>,
    pub new: String,
    pub through: Version,
}

impl Renames {
    pub fn present<'a>(&'a self, stored: &'a str, archived: Version) -> &'a str {
        let applicable = self.0.iter().filter(|rename| archived <= rename.through);
        applicable.fold(
            stored,
            |name, it| if it.old.iter().any(|old| old == name) { &it.new } else { name },
        )
    }

    /// Each name that mail loses on the way to `after`, with the one that it gets: back through
    /// the renames that were undone, and on through the new ones.
    pub fn changes_to<'a>(&'a self, after: &'a Self) -> Vec<(&'a str, &'a str)> {
        let shared = self.0.iter().zip(&after.0).take_while(|(old, new)| old == new).count();
        let mut changes = Vec::new();
        for Rename { old, new, .. } in self.0[shared..].iter().rev() {
            changes.extend(old.iter().map(|old| (new.as_str(), old.as_str())));
        }
        for Rename { old, new, .. } in &after.0[shared..] {
            changes.extend(old.iter().map(|old| (old.as_str(), new.as_str())));
        }
        changes
    }

    /// The further names that mail of the `known` custodians gets on the way to `after`.
    pub fn names_gained<'a>(
        &self,
        after: &Self,
        known: impl IntoIterator<Item = &'a String>,
    ) -> Vec<String> {
        let mut folded: HashSet<String> = known.into_iter().map(|name| fold_value(name)).collect();
        let mut gained = Vec::new();
        for (old, new) in self.changes_to(after) {
            if folded.contains(&fold_value(old)) && folded.insert(fold_value(new)) {
                gained.push(new.to_owned());
            }
        }
        gained
    }

    /// The names under which mail was imported that now belongs to this custodian.
    pub fn former<'a>(&'a self, present: &'a str) -> impl Iterator<Item = &'a str> {
        let renamed =
            self.0.iter().flat_map(|it| it.old.iter().map(|old| (old.as_str(), it.through)));
        renamed
            .filter(move |(old, through)| self.present(old, *through) == present)
            .map(|(old, _)| old)
    }
}
