//! Figures that are cheap enough to ask for every few seconds: no segment is opened for them.

use super::{Caller, Service, ServiceError};
use crate::review::jobs::{self, JobKind, JobState};

pub struct Vitals {
    pub messages: u64,
    pub pending: u64,
    pub documents: u64,
    /// Messages that the next generation lacks.
    pub reindexing: u64,
    pub failed_inputs: u64,
    pub shard_bytes: u64,
    pub segment_bytes: u64,
    pub segments: u64,
    pub catalog_version: u64,
    /// How many this process has open, and their bytes.
    pub open_segments: (u64, u64),
    /// Each with whether it is given its periods.
    pub searchers: Vec<(String, bool)>,
    pub jobs: Vec<(JobKind, JobState, u64)>,
}

impl Vitals {
    pub fn bytes(&self) -> u64 {
        self.shard_bytes + self.segment_bytes
    }
}

impl Service {
    pub fn vitals(&self, caller: &Caller) -> Result<Vitals, ServiceError> {
        caller.require_whole_archive()?;
        let catalog = self.archive.catalog()?;
        let segments = &catalog.generation.segments;
        Ok(Vitals {
            messages: catalog.messages,
            pending: catalog.generation.pending_messages(),
            documents: segments.iter().map(|segment| segment.documents).sum(),
            reindexing: catalog.next.as_ref().map_or(0, |next| next.pending_messages()),
            failed_inputs: catalog.failed_inputs.len() as u64,
            shard_bytes: catalog.shards.values().map(|it| it.range.end - it.range.start).sum(),
            segment_bytes: segments.iter().map(|segment| segment.bytes).sum(),
            segments: segments.len() as u64,
            catalog_version: catalog.version.0,
            open_segments: self.searcher.open_segments(),
            searchers: self.searcher.fleet().map(|fleet| fleet.states()).unwrap_or_default(),
            jobs: self.review()?.read(jobs::count_by_state)?,
        })
    }
}
