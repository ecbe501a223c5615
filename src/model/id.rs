use std::fmt;

use serde::{Deserialize, Serialize};

use super::hash::{ContentHash, FieldHasher, hexadecimal};

/// Names a message or an attachment for good. Tags and productions refer to these, so the
/// derivations below can never change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocumentId(pub [u8; 16]);
hexadecimal!(DocumentId, 16);

impl DocumentId {
    pub fn of_imported(content: &ContentHash, custodian: &str, folder: &str) -> Self {
        let hasher = FieldHasher::new("imported").field(content.0);
        Self(hasher.field(custodian).field(folder).finish())
    }

    /// A message that came with a bucket or an SMTP envelope. `envelope` is the sender and then the
    /// recipients, or nothing.
    pub fn of_collected(
        content: &ContentHash,
        custodian: &str,
        folder: &str,
        bucket: &str,
        envelope: &[&str],
    ) -> Self {
        let hasher = FieldHasher::new("collected").field(content.0);
        let hasher = hasher.field(custodian).field(folder).field(bucket);
        Self(envelope.iter().fold(hasher, |hasher, address| hasher.field(address)).finish())
    }

    /// The item with the id `node` in a PST. A better conversion must not make it another message.
    pub fn of_converted(pst: &ContentHash, node: u32, custodian: &str, folder: &str) -> Self {
        let hasher = FieldHasher::new("converted").field(pst.0).field(node.to_be_bytes());
        Self(hasher.field(custodian).field(folder).finish())
    }

    /// A record of an attached SequenceFile: number `ordinal` of the block at `offset`.
    pub fn of_record(content: &ContentHash, sync: &[u8; 16], offset: u64, ordinal: u32) -> Self {
        let hasher = FieldHasher::new("record").field(content.0).field(sync);
        let hasher = hasher.field(offset.to_be_bytes());
        Self(hasher.field(ordinal.to_be_bytes()).finish())
    }

    /// `twin` counts the earlier siblings that have the same content.
    pub fn of_attachment(parent: Self, content: &ContentHash, twin: u32) -> Self {
        let hasher = FieldHasher::new("attachment").field(parent.0);
        Self(hasher.field(content.0).field(twin.to_be_bytes()).finish())
    }

    pub fn number(self) -> u128 {
        u128::from_be_bytes(self.0)
    }
}

/// Names one commit, and the mail that it archives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BatchId(pub [u8; 16]);
hexadecimal!(BatchId, 16);

impl BatchId {
    pub fn random() -> Self {
        Self(random_bytes())
    }
}

/// Names a shard, an id run or a segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub [u8; 16]);
hexadecimal!(FileId, 16);

impl FileId {
    pub fn random() -> Self {
        Self(random_bytes())
    }
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

/// The number of a catalog commit. The first is 1.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Version(pub u64);

impl Version {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A checksum of a set of ids that does not depend on their order: their exclusive or.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct IdSum([u8; 16]);
hexadecimal!(IdSum, 16);

impl IdSum {
    /// Adds an id, or takes it out again.
    pub fn toggle(&mut self, id: DocumentId) {
        self.0 = (u128::from_be_bytes(self.0) ^ id.number()).to_be_bytes();
    }

    /// The same for a whole set.
    pub fn toggle_all(&mut self, ids: Self) {
        self.toggle(DocumentId(ids.0));
    }
}
