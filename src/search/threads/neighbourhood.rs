//! One thread, worked out from only the mail around it, for a server that opens no segments.
//!
//! Whether two messages are joined depends only on the mail that shares a handle with them, or
//! their subject within a month. So the same rules are run on what has been gathered, and more is
//! gathered, until that is complete for each member. The thread is then that of all visible mail.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::gather::{Gather, Trace};
use super::graph::{Entry, Ties, Traces};
use super::inclusive::{holders, stretch_around};
use super::inference::{LONGEST_PAUSE_SECONDS, People};
use super::listing::Conversation;
use crate::index::{Handle, Topic};
use crate::model::DocumentId;
use crate::query::Query;
use crate::search::places::Stored;
use crate::search::task::Spot;
use crate::search::{SearchError, View, Visibility};

/// How many messages of a thread are fetched together.
const MESSAGES_PER_READ: usize = 25;

pub struct Neighbourhood {
    /// In the order of entries.
    traces: Vec<Trace>,
    pub ties: Ties,
    /// Oldest first.
    pub thread: Vec<Entry>,
    pub current: Entry,
}

impl Traces for [Trace] {
    fn count(&self) -> Entry {
        self.len() as Entry
    }

    fn sent(&self, entry: Entry) -> Option<i64> {
        self[entry as usize].sent
    }

    fn topic(&self, entry: Entry) -> Topic {
        Topic(self[entry as usize].topic)
    }

    fn handles(&self, entry: Entry) -> impl Iterator<Item = (Handle, u8)> {
        self[entry as usize].handles.iter().map(|(handle, distance)| (Handle(*handle), *distance))
    }
}

/// What has been gathered in full.
#[derive(Default)]
struct Covered {
    handles: HashSet<u64>,
    topics: HashMap<u64, RangeInclusive<i64>>,
}

impl Covered {
    /// What is still missing, which counts as covered from now on.
    fn extend_to(&mut self, traces: &[Trace], thread: &[Entry]) -> Gather {
        let mut more = Gather::default();
        let members = thread.iter().map(|entry| &traces[*entry as usize]);
        for member in members.clone() {
            let key = Topic(member.topic).key();
            let Some(sent) = member.sent.filter(|_| key != 0) else { continue };
            let (mut first, mut last) =
                (sent - LONGEST_PAUSE_SECONDS, sent + LONGEST_PAUSE_SECONDS);
            if let Some(known) = self.topics.get(&key) {
                // A side that must grow doubles the range, so that a thread of years takes few rounds.
                let (start, end) = (*known.start(), *known.end());
                first = if first < start { first.min(start - (end - start)) } else { start };
                last = if last > end { last.max(end + (end - start)) } else { end };
            }
            if self.topics.insert(key, first..=last) != Some(first..=last) {
                more.topics.insert(key, first..=last);
            }
        }
        // A reply joins by its subject only if its handles join it to nothing.
        let replies = traces.iter().filter(|trace| {
            let topic = Topic(trace.topic);
            topic.response().is_some() && self.topics.contains_key(&topic.key())
        });
        let handles = members.chain(replies).flat_map(|trace| &trace.handles).map(|(it, _)| *it);
        more.handles.extend(handles.filter(|handle| self.handles.insert(*handle)));
        more
    }
}

impl View<'_> {
    pub(super) fn neighbourhood(
        &self,
        visibility: &Visibility,
        start: Spot,
    ) -> Result<Option<Neighbourhood>, SearchError> {
        let (mut traces, mut covered) = (Vec::<Trace>::new(), Covered::default());
        let (mut wanted, mut periods) =
            (Gather { start: Some(start), ..Gather::default() }, vec![start.period]);
        loop {
            traces.extend(self.scatter(&wanted, visibility, &periods)?);
            traces.sort_by_key(|trace| (trace.sent.is_none(), trace.sent, trace.key));
            traces.dedup_by_key(|trace| (trace.sent, trace.key));
            let Some(current) = traces.iter().position(|it| it.is_start) else { return Ok(None) };
            let people = |entry: Entry| {
                let Trace { senders, recipients, .. } = &traces[entry as usize];
                Ok(People::named(senders, recipients))
            };
            let (ties, current) = (Ties::of(&traces[..], people, &self.budget)?, current as Entry);
            let all = 0..traces.len() as Entry;
            let thread: Vec<Entry> = all.filter(|it| ties.are_joined(*it, current)).collect();
            wanted = covered.extend_to(&traces, &thread);
            if wanted.handles.is_empty() && wanted.topics.is_empty() {
                return Ok(Some(Neighbourhood { traces, ties, thread, current }));
            }
            // Any period may name a handle, but a subject counts only at its own times.
            let ranges = wanted.topics.values().map(|times| Query::Sent {
                from: Some(*times.start()),
                before: Some(times.end() + 1),
            });
            let anywhere = (!wanted.handles.is_empty()).then_some(Query::All);
            periods = self.periods_for(&Query::Or(ranges.chain(anywhere).collect()));
        }
    }
}

impl Neighbourhood {
    /// Every copy of every message of the thread.
    pub fn copies(&self) -> Vec<Spot> {
        let copies = self.thread.iter().flat_map(|entry| &self.traces[*entry as usize].copies);
        copies.map(|copy| copy.spot).collect()
    }
}

/// Reads a gathered thread's messages as they are needed.
pub struct Visit<'a> {
    view: &'a View<'a>,
    around: &'a Neighbourhood,
    read: HashMap<Entry, Stored>,
    /// By the first entry of each stretch that has been judged.
    holders: HashMap<Entry, HashMap<Entry, Entry>>,
}

impl<'a> Visit<'a> {
    pub fn new(view: &'a View<'a>, around: &'a Neighbourhood) -> Self {
        Self { view, around, read: HashMap::new(), holders: HashMap::new() }
    }

    fn trace(&self, entry: Entry) -> &Trace {
        &self.around.traces[entry as usize]
    }
}

impl Conversation for Visit<'_> {
    fn id(&self, entry: Entry) -> DocumentId {
        self.trace(entry).copies[0].id
    }

    fn custodians(&self, entry: Entry) -> Result<Vec<String>, SearchError> {
        Ok(self.trace(entry).copies.iter().map(|copy| copy.custodian.clone()).collect())
    }

    fn read(&mut self, entry: Entry) -> Result<Stored, SearchError> {
        if !self.read.contains_key(&entry) {
            let thread = &self.around.thread;
            let start = thread.partition_point(|it| *it < entry);
            let start = start - start % MESSAGES_PER_READ;
            let near = &thread[start..thread.len().min(start + MESSAGES_PER_READ)];
            let spots = near.iter().map(|entry| self.trace(*entry).copies[0].spot).collect();
            self.read = near.iter().copied().zip(self.view.stored(spots, true)?).collect();
        }
        Ok(self.read[&entry].clone())
    }

    fn holder(&mut self, entry: Entry) -> Result<Option<Entry>, SearchError> {
        let (view, around) = (self.view, self.around);
        let stretch = stretch_around(&around.thread, entry);
        if !self.holders.contains_key(&stretch[0]) {
            let found = holders(stretch, &view.budget, |entry| self.read(entry))?;
            self.holders.insert(stretch[0], found);
        }
        Ok(self.holders[&stretch[0]].get(&entry).copied())
    }
}
