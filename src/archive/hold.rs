use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Renames;
use crate::model::FileId;

/// Mail that no purge may remove, whenever it arrives. A condition that is empty admits all mail.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub id: FileId,
    pub name: String,
    pub by: String,
    pub placed: Timestamp,
    pub custodians: Vec<String>,
    /// The other names that renames and merges have given to those custodians' mail.
    pub other_names: BTreeSet<String>,
    /// Sent time: `from` is included and `before` is not.
    pub from: Option<Timestamp>,
    pub before: Option<Timestamp>,
    pub tz: String,
    pub query: Option<HoldQuery>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HoldQuery {
    pub text: String,
    pub syntax: String,
    /// What its meaning rested on when the hold was placed, a statement for each thing.
    pub premises: BTreeSet<String>,
}

impl Hold {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.custodians.iter().chain(&self.other_names)
    }

    /// Follows a change of the live renames. No name is ever dropped, since mail may still arrive
    /// under it.
    pub fn follow(&mut self, before: &Renames, after: &Renames) {
        let gained = before.names_gained(after, self.names());
        self.other_names.extend(gained);
    }
}
