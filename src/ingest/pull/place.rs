//! How far a folder has been pulled: `pulls/HASH.json` in the archive.
//!
//! It is written after the commit that it speaks of, and names that commit. So one that was lost
//! only costs a download, and one that is newer than a restored catalog is not believed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::archive::{Archive, ArchiveError};
use crate::model::{ContentHash, FieldHasher, Version};
use crate::storage::Location;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub uid_validity: u32,
    /// The lowest UID of the last list. A server may show only a folder's newest messages.
    pub from: u32,
    /// Every message from there up to this UID is archived, but for the `missing`.
    pub through: u32,
    pub missing: BTreeSet<u32>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    source: String,
    custodian: String,
    version: Version,
    commit: Option<ContentHash>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Deserialize)]
struct Format {
    format: u32,
}

pub struct PlaceFile<'a> {
    pub archive: &'a Archive,
    /// The account, and the mailbox as the server spells it.
    pub source: String,
    pub custodian: &'a str,
}

impl PlaceFile<'_> {
    fn location(&self) -> Location {
        let name = FieldHasher::new("pull").field(&self.source).field(self.custodian).finish();
        self.archive.root().join(&format!("pulls/{}.json", hex::encode(name)))
    }

    fn commit(&self, version: Version) -> Result<Option<ContentHash>, ArchiveError> {
        Ok(self.archive.log().read_commit(version)?.map(|(_, hash)| hash))
    }

    /// `None` if there is none to be trusted.
    pub fn load(&self) -> Result<Option<Place>, ArchiveError> {
        let location = self.location();
        let bytes = match self.archive.storage().read(&location) {
            Err(error) if error.is_not_found() => return Ok(None),
            bytes => bytes?,
        };
        if let Ok(Format { format }) = serde_json::from_slice(&bytes) {
            ArchiveError::check_format(&location, format, FORMAT)?;
        }
        let Ok(stored) = serde_json::from_slice::<Stored>(&bytes) else { return Ok(None) };
        let commit = self.commit(stored.version)?;
        Ok((commit.is_some() && commit == stored.commit).then_some(stored.place))
    }

    pub fn save(&self, place: &Place) -> Result<(), ArchiveError> {
        let version = self.archive.catalog()?.version;
        let stored = Stored {
            format: FORMAT,
            source: self.source.clone(),
            custodian: self.custodian.to_owned(),
            commit: self.commit(version)?,
            version,
            place: place.clone(),
        };
        let bytes = serde_json::to_vec(&stored).expect("a place has string keys");
        self.archive.write_file(&self.location(), &bytes)
    }
}
