//! Decides which messages a reviewer may skip. Every doubt, and every limit, leaves one inclusive.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxBuildHasher;

use super::Threads;
use super::graph::Entry;
use super::listing::Conversation;
use super::quotation::{Author, Text};
use crate::index::{AttachmentOutline, DocSet, Outline, Segment};
use crate::mail::Subject;
use crate::model::{ContentHash, DocumentId, ProblemKind};
use crate::search::places::Stored;
use crate::search::stores::Stores;
use crate::search::{Budget, SearchError};
use crate::text::{fold_value, is_separator, stands_alone};

/// A longer thread is judged in stretches of this many, so that opening a message stays quick.
const STRETCH: usize = 250;
/// A message is compared with at most this many later ones, of at most this much text.
const MOST_HOLDERS: usize = 64;
const MOST_HOLDER_BYTES: usize = 16 << 20;

/// A verdict is this, or else the entry that holds the message: a later one, and so never 0.
const INCLUSIVE: u32 = u32::MAX;
const NOT_JUDGED: u32 = 0;

/// Reads the text of a thread the first time that one of its verdicts is wanted.
pub struct Judge<'a> {
    threads: &'a Threads,
    budget: &'a Budget,
    stores: Stores,
}

impl<'a> Judge<'a> {
    pub fn new(threads: &'a Threads, budget: &'a Budget) -> Self {
        Self { threads, budget, stores: Stores::default() }
    }

    /// Those of the documents whose message is inclusive.
    pub fn inclusive(&mut self, segment: &Segment, within: &DocSet) -> Result<DocSet, SearchError> {
        let mut inclusive = within.clone();
        for doc in within.iter() {
            if let Some(entry) = self.threads.entries.of(segment, doc)
                && self.holder(entry)?.is_some()
            {
                inclusive.remove(doc);
            }
        }
        Ok(inclusive)
    }
}

impl Conversation for Judge<'_> {
    fn id(&self, entry: Entry) -> DocumentId {
        self.threads.entries.id(entry)
    }

    fn custodians(&self, entry: Entry) -> Result<Vec<String>, SearchError> {
        let copies = self.threads.entries.copies(entry);
        let names = copies.map(|(it, doc)| it.custodian(doc).map_err(|error| it.damaged(error)));
        Ok(names.collect::<Result<_, _>>()?)
    }

    fn read(&mut self, entry: Entry) -> Result<Stored, SearchError> {
        let (segment, doc) = self.threads.entries.first_copy(entry);
        Stored::read(&mut self.stores, segment, doc)
    }

    fn holder(&mut self, entry: Entry) -> Result<Option<Entry>, SearchError> {
        let (threads, budget) = (self.threads, self.budget);
        let verdict = &threads.verdicts[entry as usize];
        if verdict.load(Relaxed) == NOT_JUDGED {
            let stretch = stretch_around(threads.thread(entry), entry);
            let holders = holders(stretch, budget, |entry| self.read(entry))?;
            for entry in stretch {
                let verdict = holders.get(entry).copied().unwrap_or(INCLUSIVE);
                threads.verdicts[*entry as usize].store(verdict, Relaxed);
            }
        }
        Ok(Some(verdict.load(Relaxed)).filter(|verdict| *verdict != INCLUSIVE))
    }
}

/// The part of its thread with which an entry is judged.
pub fn stretch_around(thread: &[Entry], entry: Entry) -> &[Entry] {
    let start = thread.partition_point(|it| *it < entry) / STRETCH * STRETCH;
    &thread[start..thread.len().min(start + STRETCH)]
}

/// The holder of each entry that has one.
pub fn holders(
    stretch: &[Entry],
    budget: &Budget,
    mut read: impl FnMut(Entry) -> Result<Stored, SearchError>,
) -> Result<HashMap<Entry, Entry>, SearchError> {
    let (mut later, mut bytes) = (VecDeque::<(Entry, Content)>::new(), 0);
    let (mut held, mut writers) = (Vec::new(), HashMap::<u64, HashSet<_>>::new());
    for &entry in stretch.iter().rev().filter(|_| stretch.len() > 1) {
        budget.check()?;
        let Stored { sent, outline, bodies, .. } = read(entry)?;
        let Some(sent) = sent.map(|time| time.as_second()) else { continue };
        let content = Content::new(sent, outline, &bodies);
        let text = FxBuildHasher.hash_one(content.texts.first().map(Text::flat));
        let sender = content.outline.from.first().map(|it| fold_value(&it.address));
        writers.entry(text).or_default().insert((sent, sender));
        if let Some((holder, _)) = later.iter().find(|(_, it)| it.holds(&content)) {
            held.push((entry, *holder, text));
            continue;
        }
        bytes += content.bytes();
        later.push_front((entry, content));
        while later.len() > MOST_HOLDERS || bytes > MOST_HOLDER_BYTES && later.len() > 1 {
            bytes -= later.pop_back().map_or(0, |(_, dropped)| dropped.bytes());
        }
    }
    // Where the same text was sent twice, a quote of it may be of either.
    held.retain(|(.., text)| writers[text].len() == 1);
    Ok(held.into_iter().map(|(entry, holder, _)| (entry, holder)).collect())
}

impl Threads {
    /// Takes over the verdicts of the threads that a change to the index has left as they were.
    pub(super) fn inherit_verdicts(&self, earlier: &Self) {
        let in_earlier = |entry: &Entry| {
            let (segment, doc) = self.entries.first_copy(*entry);
            earlier.entries.of(segment, doc).filter(|it| earlier.entries.id(*it) == segment.id(doc))
        };
        for thread in self.all().filter(|thread| thread.len() > 1) {
            let Some(before) = in_earlier(&thread[0]).map(|it| earlier.thread(it)) else {
                continue;
            };
            if !thread.iter().map(in_earlier).eq(before.iter().copied().map(Some)) {
                continue;
            }
            for (entry, same) in thread.iter().zip(before) {
                let verdict = match earlier.verdicts[*same as usize].load(Relaxed) {
                    plain @ (NOT_JUDGED | INCLUSIVE) => plain,
                    holder => thread[before.partition_point(|it| *it < holder)],
                };
                self.verdicts[*entry as usize].store(verdict, Relaxed);
            }
        }
    }
}

struct Content {
    sent: i64,
    outline: Outline,
    texts: Vec<Text>,
    author: Author,
}

impl Content {
    fn new(sent: i64, outline: Outline, bodies: &[String]) -> Self {
        let texts = bodies.iter().filter_map(|body| Text::new(body)).collect();
        Self { sent, author: Author::new(&outline.from), outline, texts }
    }

    fn bytes(&self) -> usize {
        self.texts.iter().map(|text| text.flat().len()).sum()
    }

    fn holds(&self, earlier: &Self) -> bool {
        let Some((first, others)) = earlier.texts.split_first() else { return false };
        earlier.sent < self.sent
            && earlier.outline.problems.is_empty()
            && self.texts.iter().any(|text| text.quotes(first, &earlier.author))
            && others.iter().all(|other| self.texts.iter().any(|text| text.contains(other)))
            && self.has_subject(&earlier.outline.subject)
            && self.has_files(&earlier.outline)
    }

    fn has_subject(&self, subject: &str) -> bool {
        let even = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let (Subject { tags, topic, .. }, own) =
            (Subject::split(subject), even(&self.outline.subject));
        tags.into_iter().chain([topic]).map(even).all(|part| {
            has_words(&own, &part) || self.texts.iter().any(|text| has_words(text.flat(), &part))
        })
    }

    fn has_files(&self, earlier: &Outline) -> bool {
        // The hash of what could not be unpacked whole proves nothing.
        let is_whole = |file: &AttachmentOutline| {
            let is_cut = |kind| matches!(kind, ProblemKind::Damaged | ProblemKind::Limit);
            file.problems.iter().all(|problem| file.size > 0 && !is_cut(problem.kind))
        };
        let files: HashSet<(ContentHash, &str)> =
            self.outline.attachments.iter().map(|it| (it.sha256, it.name.as_str())).collect();
        let pictures: HashSet<&ContentHash> =
            self.outline.pictures.iter().chain(files.iter().map(|(hash, _)| hash)).collect();
        earlier.pictures.iter().all(|picture| pictures.contains(picture))
            && earlier
                .attachments
                .iter()
                .all(|it| is_whole(it) && files.contains(&(it.sha256, it.name.as_str())))
    }
}

/// Not as part of longer words: "Notice" does not have "No".
fn has_words(text: &str, words: &str) -> bool {
    let is_edge = |next: Option<char>| next.is_none_or(|it| is_separator(it) || stands_alone(it));
    words.is_empty()
        || text.match_indices(words).any(|(at, _)| {
            is_edge(text[..at].chars().next_back())
                && is_edge(text[at + words.len()..].chars().next())
        })
}
