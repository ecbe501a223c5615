use super::SegmentFile;
use crate::model::{FileId, Version};
use crate::storage::Location;

const COMMITS_PER_FOLDER: u64 = 1000;
pub const COMMIT_EXTENSION: &str = ".json";
pub const SNAPSHOT_EXTENSION: &str = ".snapshot";

/// The names of an archive's files.
#[derive(Debug, Clone)]
pub struct Layout {
    pub root: Location,
}

impl Layout {
    pub fn commits(&self) -> Location {
        self.root.join("catalog/commits")
    }

    pub fn commit(&self, Version(number): Version) -> Location {
        self.commits()
            .join(&format!("{:09}/{number:012}{COMMIT_EXTENSION}", number / COMMITS_PER_FOLDER))
    }

    pub fn snapshots(&self) -> Location {
        self.root.join("catalog/snapshots")
    }

    pub fn snapshot(&self, Version(number): Version) -> Location {
        self.snapshots().join(&format!("{number:012}{SNAPSHOT_EXTENSION}"))
    }

    pub fn shards(&self) -> Location {
        self.root.join("shards")
    }

    pub fn shard(&self, id: FileId) -> Location {
        self.root.join(&shard_name(id))
    }

    pub fn id_run(&self, id: FileId) -> Location {
        self.root.join(&id_run_name(id))
    }

    pub fn pin_list(&self, id: FileId) -> Location {
        self.root.join(&pin_list_name(id))
    }

    pub fn purge_list(&self, id: FileId) -> Location {
        self.root.join(&purge_list_name(id))
    }

    pub fn segment(&self, segment: &SegmentFile) -> Location {
        self.root.join(&segment_name(segment))
    }
}

/// The version that a commit's or a snapshot's file is named after.
pub fn version_in(file: &Location, extension: &str) -> Option<Version> {
    file.name().strip_suffix(extension)?.parse().ok().map(Version)
}

/// The id in the name of a shard, an id run or a segment.
pub fn id_in(name: &str) -> Option<FileId> {
    name.rsplit_once('.')?.0.rsplit(['/', '_']).next()?.parse().ok()
}

/// The folders whose files the catalog names, each with their extension.
pub const DATA_FOLDERS: [(&str, &str); 5] = [
    ("shards", ".seq"),
    ("ids", ".ids"),
    ("segments", ".seg"),
    ("pins", ".pin"),
    ("catalog/purges", ".jsonl"),
];

pub fn shard_name(id: FileId) -> String {
    format!("shards/{id}.seq")
}

pub fn id_run_name(id: FileId) -> String {
    format!("ids/{id}.ids")
}

pub fn pin_list_name(id: FileId) -> String {
    format!("pins/{id}.pin")
}

pub fn purge_list_name(id: FileId) -> String {
    format!("catalog/purges/{id}.jsonl")
}

pub fn segment_name(segment: &SegmentFile) -> String {
    format!("segments/{}_{}.seg", segment.period, segment.id)
}
