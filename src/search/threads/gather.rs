//! Finds the visible messages that bear or name some handles, or have some subjects at some times.

use std::collections::HashSet;
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::graph::handles_of;
use crate::index::{Facet, Segment};
use crate::model::DocumentId;
use crate::search::SearchError;
use crate::search::dedupe::{FamilyCopy, copies};
use crate::search::task::{Share, Spot, Task, joined};

/// All that decides the thread of a message and its duplicates.
#[derive(Serialize, Deserialize)]
pub struct Trace {
    pub sent: Option<i64>,
    pub key: u128,
    pub topic: u64,
    /// Each with its distance: 0 if it is the message's own.
    pub handles: Vec<(u64, u8)>,
    pub senders: Vec<String>,
    pub recipients: Vec<String>,
    /// The first is the one that de-duplication keeps.
    pub copies: Vec<TracedCopy>,
    /// Whether it has the document with which the search began.
    pub is_start: bool,
}

#[derive(Serialize, Deserialize)]
pub struct TracedCopy {
    pub spot: Spot,
    pub id: DocumentId,
    pub custodian: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Gather {
    pub start: Option<Spot>,
    pub handles: FxHashSet<u64>,
    /// Sent times, by the key of a topic.
    pub topics: FxHashMap<u64, RangeInclusive<i64>>,
}

impl Task for Gather {
    const NAME: &'static str = "gather";
    type Answer = Vec<Trace>;

    fn run(&self, share: &Share) -> Result<Vec<Trace>, SearchError> {
        share.by_period(self, |segments| self.in_period(share, segments))
    }

    fn merge(&self, one: Vec<Trace>, other: Vec<Trace>) -> Vec<Trace> {
        joined(one, other)
    }
}

impl Gather {
    fn in_period(
        &self,
        share: &Share,
        segments: &[Arc<Segment>],
    ) -> Result<Vec<Trace>, SearchError> {
        let (mut visible, mut keys, mut start) = (Vec::new(), HashSet::new(), None);
        for segment in segments {
            share.view.budget.check()?;
            let mut messages = share.visible(segment)?;
            messages.intersect(segment.messages());
            let wanted = messages.iter().filter(|doc| self.wants(segment, *doc));
            keys.extend(wanted.map(|doc| segment.duplicate_key(doc)));
            let own = self.start.filter(|spot| spot.segment == segment.id);
            start = start.or(own.map(|spot| segment.duplicate_key(spot.doc)));
            visible.push(messages);
        }
        keys.extend(start);
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let chosen: Vec<_> = (segments.iter().zip(&visible))
            .map(|(segment, docs)| docs.filtered(|doc| keys.contains(&segment.duplicate_key(doc))))
            .collect();
        let (copies, meter) = (copies(segments, chosen.iter()), share.view.budget.meter());
        let sets = copies.chunk_by(|one, other| one.key == other.key);
        sets.map(|set| {
            meter.spend(1_000)?;
            trace(segments, set, start == Some(set[0].key))
        })
        .collect()
    }

    fn wants(&self, segment: &Segment, message: u32) -> bool {
        let times = self.topics.get(&segment.topic(message).key());
        times.is_some_and(|times| segment.sent(message).is_some_and(|sent| times.contains(&sent)))
            || !self.handles.is_empty()
                && handles_of(segment, message).any(|(handle, _)| self.handles.contains(&handle.0))
    }
}

fn trace(
    segments: &[Arc<Segment>],
    set: &[FamilyCopy],
    is_start: bool,
) -> Result<Trace, SearchError> {
    let (mut handles, mut copies) = (Vec::new(), Vec::new());
    for copy in set {
        let (segment, doc) = (&segments[copy.segment], copy.message);
        handles.extend(handles_of(segment, doc).map(|(handle, distance)| (handle.0, distance)));
        let custodian = segment.custodian(doc).map_err(|error| segment.damaged(error))?;
        copies.push(TracedCopy { spot: Spot::new(segment, doc), id: segment.id(doc), custodian });
    }
    handles.sort_unstable();
    handles.dedup();
    let (first, doc) = (&segments[set[0].segment], set[0].message);
    let people = |facet| addresses(first, doc, facet).map_err(|error| first.damaged(error));
    Ok(Trace {
        sent: first.sent(doc),
        key: set[0].key,
        topic: first.topic(doc).0,
        senders: people(Facet::Sender)?,
        recipients: people(Facet::Recipient)?,
        handles,
        copies,
        is_start,
    })
}

fn addresses(segment: &Segment, doc: u32, facet: Facet) -> io::Result<Vec<String>> {
    let Some(column) = segment.facet(facet)? else { return Ok(Vec::new()) };
    let address = |ordinal| {
        let mut address = String::new();
        column.ord_to_str(ordinal, &mut address).map(|_| address)
    };
    column.term_ords(doc).map(address).collect()
}
