//! A thread as it is shown.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::graph::{Entry, Ties};
use super::neighbourhood::Visit;
use super::{Judge, Link, Threads};
use crate::model::{Address, DocumentId};
use crate::search::places::Stored;
use crate::search::snippet::snippet;
use crate::search::task::{Share, Spot};
use crate::search::{SearchError, View, Visibility};

/// A conversation. A message and its duplicates count as one.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ThreadView {
    /// The id of its earliest message.
    #[schema(value_type = String)]
    pub id: DocumentId,
    /// Of its earliest message.
    pub subject: String,
    /// Whether any of its messages is in it only by subject and participants.
    pub inferred: bool,
    pub total: u64,
    /// How many of the listed messages are inclusive.
    pub inclusive: u64,
    /// How many messages come before the listed ones.
    pub offset: u64,
    /// Oldest first.
    pub messages: Vec<ThreadMessage>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ThreadMessage {
    #[schema(value_type = String)]
    pub id: DocumentId,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub date: Option<Timestamp>,
    pub from: Address,
    pub subject: String,
    /// The start of its text.
    pub snippet: String,
    /// How many it has, at every depth.
    pub attachments: u64,
    /// How many duplicates it has.
    pub copies: u64,
    /// Its own and those of its duplicates.
    pub custodians: Vec<String>,
    /// The nearest earlier message that it answers.
    #[schema(value_type = Option<String>)]
    pub parent: Option<DocumentId>,
    /// 0 without a parent.
    pub depth: u32,
    /// Null if only its answers tie it to the thread, or it is alone.
    pub link: Option<Link>,
    /// False only if a later message has all its text and attachments.
    pub inclusive: bool,
    /// That later message, which is itself inclusive.
    #[schema(value_type = Option<String>)]
    pub held_by: Option<DocumentId>,
    /// Whether it is the message asked for, or the one with the attachment asked for.
    pub current: bool,
}

/// The messages of a thread, wherever they are read from.
pub trait Conversation {
    /// Of the entry's first copy.
    fn id(&self, entry: Entry) -> DocumentId;
    /// One for each copy.
    fn custodians(&self, entry: Entry) -> Result<Vec<String>, SearchError>;
    /// The entry's first copy.
    fn read(&mut self, entry: Entry) -> Result<Stored, SearchError>;
    /// The later, inclusive entry that has all of this one. `None` if this one is inclusive.
    fn holder(&mut self, entry: Entry) -> Result<Option<Entry>, SearchError>;
}

impl View<'_> {
    /// Lists `limit` messages from `offset`, or else around the one asked for.
    pub fn thread(
        &self,
        visibility: &Visibility,
        id: DocumentId,
        offset: Option<usize>,
        limit: usize,
    ) -> Result<Option<ThreadView>, SearchError> {
        let Some(spot) = self.find(visibility, id, None)? else { return Ok(None) };
        let Some(asked) = self.stored(vec![spot], true)?.pop() else { return Ok(None) };
        if self.searcher.fleet.is_some() {
            let Some(around) = self.neighbourhood(visibility, spot)? else { return Ok(None) };
            let (thread, ties, current) = (&around.thread[..], &around.ties, around.current);
            let listing = Listing { thread, ties, current, asked, offset, limit };
            return listing.show(Visit::new(self, &around)).map(Some);
        }
        let threads = self.threads(visibility)?;
        let Some(current) = self.entry_at(&threads, visibility, spot)? else { return Ok(None) };
        let (thread, ties) = (threads.thread(current), &threads.ties);
        let listing = Listing { thread, ties, current, asked, offset, limit };
        listing.show(Judge::new(&threads, &self.budget)).map(Some)
    }

    /// Every copy of every message in a document's thread.
    pub(in crate::search) fn thread_copies(
        &self,
        visibility: &Visibility,
        id: DocumentId,
    ) -> Result<Vec<Spot>, SearchError> {
        let Some(spot) = self.find(visibility, id, None)? else { return Ok(Vec::new()) };
        if self.searcher.fleet.is_some() {
            return Ok(self
                .neighbourhood(visibility, spot)?
                .map(|it| it.copies())
                .unwrap_or_default());
        }
        let threads = self.threads(visibility)?;
        let entry = self.entry_at(&threads, visibility, spot)?;
        let members = entry.map(|entry| threads.thread(entry)).unwrap_or_default();
        let copies = members.iter().flat_map(|member| threads.entries.copies(*member));
        Ok(copies.map(|(segment, doc)| Spot::new(segment, doc)).collect())
    }

    fn entry_at(
        &self,
        threads: &Threads,
        visibility: &Visibility,
        spot: Spot,
    ) -> Result<Option<Entry>, SearchError> {
        let segment = Share::new(self, visibility, &[spot.period]).segment(spot)?;
        Ok(threads.entries.of(&segment, spot.doc))
    }
}

struct Listing<'a> {
    thread: &'a [Entry],
    ties: &'a Ties,
    current: Entry,
    /// The copy that was asked for, which stands for the current entry.
    asked: Stored,
    offset: Option<usize>,
    limit: usize,
}

impl Listing<'_> {
    fn show(self, mut source: impl Conversation) -> Result<ThreadView, SearchError> {
        let Self { thread, ties, current, asked, offset, limit } = self;
        let place_of = |entry: Entry| thread.partition_point(|it| *it < entry);
        let around =
            place_of(current).saturating_sub(limit / 2).min(thread.len().saturating_sub(limit));
        let start = offset.unwrap_or(around).min(thread.len());
        let end = thread.len().min(start + limit);
        let mut depths = Vec::with_capacity(end);
        for entry in &thread[..end] {
            depths.push(ties.parent(*entry).map_or(0, |parent| depths[place_of(parent)] + 1));
        }
        let mut messages = Vec::new();
        for (&entry, &depth) in thread[start..end].iter().zip(&depths[start..]) {
            let holder = source.holder(entry)?;
            let Stored { family, sent, outline, bodies, .. } =
                if entry == current { asked.clone() } else { source.read(entry)? };
            let id_shown = |it: Entry| if it == current { asked.family } else { source.id(it) };
            let text = bodies.iter().find(|text| !text.trim_start().is_empty());
            let parts = text.map(|text| snippet(text, &Vec::new())).unwrap_or_default();
            let custodians = source.custodians(entry)?;
            messages.push(ThreadMessage {
                id: family,
                date: sent,
                from: outline.from.into_iter().next().unwrap_or_default(),
                subject: outline.subject,
                snippet: parts.iter().map(|part| part.text.as_str()).collect(),
                attachments: outline.attachments.len() as u64,
                copies: custodians.len() as u64 - 1,
                custodians: BTreeSet::from_iter(custodians).into_iter().collect(),
                parent: ties.parent(entry).map(id_shown),
                depth,
                link: ties.link(entry),
                inclusive: holder.is_none(),
                held_by: holder.map(id_shown),
                current: entry == current,
            });
        }
        Ok(ThreadView {
            id: source.id(thread[0]),
            subject: source.read(thread[0])?.outline.subject,
            inferred: thread.iter().any(|entry| ties.link(*entry) == Some(Link::Inferred)),
            total: thread.len() as u64,
            inclusive: messages.iter().filter(|message| message.inclusive).count() as u64,
            offset: start as u64,
            messages,
        })
    }
}
