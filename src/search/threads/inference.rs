//! Finds what a reply or forward without reply headers answers, by subject and participants.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;
use std::io;

use rustc_hash::FxBuildHasher;

use super::graph::{Entry, Link, Ties, Traces};
use crate::index::{Facet, Segment, Topic};
use crate::mail::Response;
use crate::model::FileId;
use crate::search::{Budget, SearchError};

pub const LONGEST_PAUSE_SECONDS: i64 = 30 * 24 * 3600;
/// Of a very common subject, only this many earlier messages are considered.
const MOST_CANDIDATES: usize = 200;

pub fn tie<T: Traces + ?Sized>(
    entries: &T,
    mut people_of: impl FnMut(Entry) -> Result<People, SearchError>,
    ties: &mut Ties,
    budget: &Budget,
) -> Result<(), SearchError> {
    let topic = |entry: Entry| entries.topic(entry);
    let mut topics: Vec<(u64, Entry)> = (0..entries.count())
        .map(|entry| (topic(entry).key(), entry))
        .filter(|(key, entry)| *key != 0 && entries.sent(*entry).is_some())
        .collect();
    topics.sort_unstable();
    let meter = budget.meter();
    for same in topics.chunk_by(|a, b| a.0 == b.0) {
        if same[1..].iter().all(|(_, entry)| topic(*entry).response().is_none()) {
            continue;
        }
        let mut recent: VecDeque<Candidate> = VecDeque::new();
        for &(_, entry) in same {
            let (people, sent) = (people_of(entry)?, entries.sent(entry).unwrap_or_default());
            meter.spend(recent.len() * people.all.len())?;
            recent.truncate(MOST_CANDIDATES);
            recent.retain(|earlier| sent - earlier.sent <= LONGEST_PAUSE_SECONDS);
            if ties.link(entry).is_none()
                && let Some(parent) = answered(topic(entry), &people, &recent)
            {
                ties.join(parent, entry);
                ties.explain(entry, Link::Inferred, Some(parent));
            }
            recent.push_front(Candidate { entry, sent, people });
        }
    }
    Ok(())
}

struct Candidate {
    entry: Entry,
    sent: i64,
    people: People,
}

/// The latest message that these people could be answering, and best one from whom they write to.
fn answered(topic: Topic, people: &People, latest_first: &VecDeque<Candidate>) -> Option<Entry> {
    let (response, mut plausible) = (topic.response()?, None);
    for Candidate { entry, people: earlier, .. } in latest_first {
        let shared = people.all.iter().filter(|it| earlier.has(Some(**it))).take(2).count();
        let (had_it, goes_back) = (earlier.has(people.sender), people.has(earlier.sender));
        if shared == 2 && had_it && goes_back {
            return Some(*entry);
        }
        // Everything in a mailbox shares its owner, so one shared person is weak evidence.
        // Archives of mailing lists name no recipients at all.
        let is_plausible = shared == 2 && (had_it || goes_back)
            || response == Response::Forward && had_it
            || topic.is_distinctive()
                && (shared > 0 || !people.has_recipients && !earlier.has_recipients);
        plausible = plausible.or(is_plausible.then_some(*entry));
    }
    plausible
}

/// Hashes of a message's addresses.
pub struct People {
    sender: Option<u64>,
    /// Sorted, and with the sender.
    all: Vec<u64>,
    has_recipients: bool,
}

impl People {
    fn new([senders, mut all]: [Vec<u64>; 2]) -> Self {
        let (sender, has_recipients) = (senders.first().copied(), !all.is_empty());
        all.extend(senders);
        all.sort_unstable();
        all.dedup();
        Self { sender, all, has_recipients }
    }

    pub fn named(senders: &[String], recipients: &[String]) -> Self {
        let hash = |address: &String| FxBuildHasher.hash_one(address.as_bytes());
        Self::new([senders, recipients].map(|addresses| addresses.iter().map(hash).collect()))
    }

    fn has(&self, person: Option<u64>) -> bool {
        person.is_some_and(|person| self.all.binary_search(&person).is_ok())
    }
}

/// The hash of each address in the segments' columns of senders and recipients, by its ordinal.
#[derive(Default)]
pub struct Directory(HashMap<FileId, [Vec<u64>; 2]>);

impl Directory {
    pub fn people(&mut self, segment: &Segment, doc: u32) -> io::Result<People> {
        let hashes = self.0.entry(segment.id).or_default();
        let mut found = [Vec::new(), Vec::new()];
        for (side, facet) in [Facet::Sender, Facet::Recipient].into_iter().enumerate() {
            let Some(column) = segment.facet(facet)? else { continue };
            if hashes[side].is_empty() {
                let mut stream = column.dictionary().stream()?;
                while stream.advance() {
                    hashes[side].push(FxBuildHasher.hash_one(stream.key()));
                }
            }
            found[side].extend(column.term_ords(doc).map(|ordinal| hashes[side][ordinal as usize]));
        }
        Ok(People::new(found))
    }
}
