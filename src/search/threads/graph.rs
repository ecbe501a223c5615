//! The threads of all visible mail, as a few numbers for each message.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use serde::Serialize;
use utoipa::ToSchema;

use super::headers;
use super::inference::{self, Directory, People};
use crate::index::{DocSet, Handle, Segment, Topic};
use crate::model::{DocumentId, FileId, Period};
use crate::search::dedupe::{FamilyCopy, copies};
use crate::search::searcher::PeriodSegments;
use crate::search::{Budget, SearchError};

/// A message together with its duplicates. Entries are numbered by sent time, the undated last.
pub type Entry = u32;
const NO_ENTRY: Entry = Entry::MAX;

/// What ties a message to its thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// In-Reply-To, References or a shared Message-ID.
    Headers,
    /// Outlook's conversation index.
    ConversationIndex,
    /// Only its subject and participants.
    Inferred,
}

/// What decides threads, of all visible mail or of a part.
pub trait Traces {
    fn count(&self) -> Entry;
    fn sent(&self, entry: Entry) -> Option<i64>;
    fn topic(&self, entry: Entry) -> Topic;
    /// [`handles_of`] all its copies.
    fn handles(&self, entry: Entry) -> impl Iterator<Item = (Handle, u8)>;
}

/// Each with 0 if it is the message's own, 1 if it is its nearest ancestor's, and so on.
pub fn handles_of(segment: &Segment, message: u32) -> impl Iterator<Item = (Handle, u8)> {
    let own = segment.own_handles(message).map(|handle| (handle, 0));
    own.chain(segment.ancestor_handles(message).zip(1..u8::MAX))
}

pub struct Entries {
    pub segments: Vec<Arc<Segment>>,
    /// For each segment, the entry of each visible message.
    by_document: HashMap<FileId, Vec<Entry>>,
    /// A segment's number and a document. An entry's first is the one that `--dedupe` keeps.
    copies: Vec<(u32, u32)>,
    /// Where each entry's copies start, and where the last one's end.
    starts: Vec<u32>,
}

impl Entries {
    fn new(
        mut periods: Vec<(PeriodSegments, Vec<DocSet>)>,
        budget: &Budget,
    ) -> Result<Self, SearchError> {
        periods.sort_by_key(|(segments, _)| segments[0].period == Period::UNDATED);
        let (mut all, mut by_document) = (Vec::new(), HashMap::new());
        let (mut places, mut starts) = (Vec::new(), vec![0]);
        for (segments, visible) in periods {
            budget.check()?;
            let copies = copies(&segments, visible.iter());
            let mut sets: Vec<&[FamilyCopy]> = copies.chunk_by(|a, b| a.key == b.key).collect();
            // The sort is stable, so mail of one second stays in the order of its content.
            sets.sort_by_cached_key(|set| segments[set[0].segment].sent(set[0].message));
            let mut entries: Vec<Vec<Entry>> =
                segments.iter().map(|it| vec![NO_ENTRY; it.documents() as usize]).collect();
            for set in sets {
                for copy in set {
                    entries[copy.segment][copy.message as usize] = starts.len() as Entry - 1;
                    places.push(((all.len() + copy.segment) as u32, copy.message));
                }
                starts.push(places.len() as u32);
            }
            by_document.extend(segments.iter().map(|segment| segment.id).zip(entries));
            all.extend(segments);
        }
        Ok(Self { segments: all, by_document, copies: places, starts })
    }

    /// The entry of a document's message, if it is visible.
    pub fn of(&self, segment: &Segment, doc: u32) -> Option<Entry> {
        let entry = self.by_document.get(&segment.id)?[segment.message_of(doc) as usize];
        (entry != NO_ENTRY).then_some(entry)
    }

    pub fn copies(&self, entry: Entry) -> impl Iterator<Item = (&Segment, u32)> {
        let range = self.starts[entry as usize] as usize..self.starts[entry as usize + 1] as usize;
        self.copies[range].iter().map(|(segment, doc)| (&*self.segments[*segment as usize], *doc))
    }

    pub fn first_copy(&self, entry: Entry) -> (&Segment, u32) {
        let (segment, doc) = self.copies[self.starts[entry as usize] as usize];
        (&self.segments[segment as usize], doc)
    }

    pub fn id(&self, entry: Entry) -> DocumentId {
        let (segment, doc) = self.first_copy(entry);
        segment.id(doc)
    }
}

impl Traces for Entries {
    fn count(&self) -> Entry {
        self.starts.len() as Entry - 1
    }

    fn sent(&self, entry: Entry) -> Option<i64> {
        let (segment, doc) = self.first_copy(entry);
        segment.sent(doc)
    }

    fn topic(&self, entry: Entry) -> Topic {
        let (segment, doc) = self.first_copy(entry);
        segment.topic(doc)
    }

    fn handles(&self, entry: Entry) -> impl Iterator<Item = (Handle, u8)> {
        self.copies(entry).flat_map(|(segment, doc)| handles_of(segment, doc))
    }
}

/// Which entries are joined so far. Everything points to an earlier entry, so nothing can loop.
pub struct Ties {
    /// Leads, in one or more steps, to the earliest entry of the thread.
    leaders: Vec<Entry>,
    parents: Vec<Entry>,
    links: Vec<Option<Link>>,
}

impl Ties {
    /// Each entry then points straight at the earliest of its thread.
    pub fn of<T: Traces + ?Sized>(
        traces: &T,
        people: impl FnMut(Entry) -> Result<People, SearchError>,
        budget: &Budget,
    ) -> Result<Self, SearchError> {
        let count = traces.count() as usize;
        let mut ties = Self {
            leaders: (0..traces.count()).collect(),
            parents: vec![NO_ENTRY; count],
            links: vec![None; count],
        };
        headers::tie(traces, &mut ties, budget)?;
        inference::tie(traces, people, &mut ties, budget)?;
        for entry in 0..count {
            ties.leaders[entry] = ties.leaders[ties.leaders[entry] as usize];
        }
        Ok(ties)
    }

    pub fn are_joined(&self, one: Entry, other: Entry) -> bool {
        self.leaders[one as usize] == self.leaders[other as usize]
    }

    fn leader(&mut self, mut entry: Entry) -> Entry {
        while self.leaders[entry as usize] != entry {
            let above = self.leaders[self.leaders[entry as usize] as usize];
            self.leaders[entry as usize] = above;
            entry = above;
        }
        entry
    }

    pub fn join(&mut self, one: Entry, other: Entry) {
        let (one, other) = (self.leader(one), self.leader(other));
        self.leaders[one.max(other) as usize] = one.min(other);
    }

    /// A parent that a wrong clock puts after its answer is not recorded.
    pub fn explain(&mut self, entry: Entry, link: Link, parent: Option<Entry>) {
        self.links[entry as usize] = Some(link);
        self.parents[entry as usize] = parent.filter(|it| *it < entry).unwrap_or(NO_ENTRY);
    }

    pub fn link(&self, entry: Entry) -> Option<Link> {
        self.links[entry as usize]
    }

    pub fn parent(&self, entry: Entry) -> Option<Entry> {
        Some(self.parents[entry as usize]).filter(|parent| *parent != NO_ENTRY)
    }
}

pub struct Threads {
    pub entries: Entries,
    pub(super) ties: Ties,
    /// Every entry, sorted by thread and then by time.
    members: Vec<Entry>,
    /// Filled in as they are asked for; see [`super::Judge`].
    pub(super) verdicts: Vec<AtomicU32>,
}

impl Threads {
    /// Each period comes with the visible documents of its segments.
    pub(super) fn new(
        periods: Vec<(PeriodSegments, Vec<DocSet>)>,
        budget: &Budget,
    ) -> Result<Self, SearchError> {
        let entries = Entries::new(periods, budget)?;
        let (all, mut directory) = (0..entries.count(), Directory::default());
        let people = |entry| {
            let (segment, doc) = entries.first_copy(entry);
            directory.people(segment, doc).map_err(|error| segment.damaged(error).into())
        };
        let ties = Ties::of(&entries, people, budget)?;
        let mut members: Vec<Entry> = all.clone().collect();
        members.sort_by_key(|entry| ties.leaders[*entry as usize]);
        Ok(Self { verdicts: all.map(|_| AtomicU32::default()).collect(), entries, ties, members })
    }

    /// The id of the earliest message of the entry's thread.
    pub fn id(&self, entry: Entry) -> DocumentId {
        self.entries.id(self.ties.leaders[entry as usize])
    }

    /// The id of the thread of a visible document's message.
    pub fn id_of(&self, segment: &Segment, doc: u32) -> Option<DocumentId> {
        self.entries.of(segment, doc).map(|entry| self.id(entry))
    }

    /// The entry's thread, oldest first.
    pub fn thread(&self, entry: Entry) -> &[Entry] {
        let leader = |entry: &Entry| self.ties.leaders[*entry as usize];
        let rest = &self.members[self.members.partition_point(|it| leader(it) < leader(&entry))..];
        &rest[..rest.partition_point(|it| leader(it) == leader(&entry))]
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &[Entry]> {
        self.members
            .chunk_by(|a, b| self.ties.leaders[*a as usize] == self.ties.leaders[*b as usize])
    }

    pub(super) fn memory_bytes(&self) -> usize {
        let documents: usize = self.entries.by_document.values().map(Vec::len).sum();
        4 * documents + 8 * self.entries.copies.len() + 21 * self.members.len()
    }
}
