//! Joins the messages that bear or name the same Message-ID or conversation index.

use super::graph::{Entry, Link, Ties, Traces};
use crate::index::Handle;
use crate::search::{Budget, SearchError};

/// Handles are sorted in shares, of about this many entries each, to save memory.
const ENTRIES_PER_SHARE: u32 = 1 << 20;
const MOST_SHARES: u32 = 8;
/// Mailboxes may date their copies of one message differently, but by less than this.
const SAME_MESSAGE_SECONDS: i64 = 24 * 3600;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    handle: Handle,
    entry: Entry,
    /// 0 if the handle is the entry's own, 1 if it is its nearest ancestor's, and so on.
    distance: u8,
}

pub fn tie<T: Traces + ?Sized>(
    entries: &T,
    ties: &mut Ties,
    budget: &Budget,
) -> Result<(), SearchError> {
    let shares = u64::from(entries.count().div_ceil(ENTRIES_PER_SHARE).min(MOST_SHARES));
    let mut joiner = Joiner { entries, ties, nearest: vec![u8::MAX; entries.count() as usize] };
    let meter = budget.meter();
    // Shares are ranges, so handles are settled in one order however much mail there is.
    let share_of = |handle: Handle| ((handle.0 >> 32) * shares) >> 32;
    for share in 0..shares {
        let mut mentions = Vec::new();
        for entry in 0..entries.count() {
            meter.spend(1)?;
            let wanted = entries.handles(entry).filter(|(handle, _)| share_of(*handle) == share);
            mentions.extend(wanted.map(|(handle, distance)| Mention { handle, entry, distance }));
        }
        mentions.sort_unstable();
        mentions.dedup_by_key(|mention| (mention.handle, mention.entry));
        for same in mentions.chunk_by_mut(|a, b| a.handle == b.handle).filter(|it| it.len() > 1) {
            meter.spend(same.len())?;
            joiner.settle(same);
        }
    }
    Ok(())
}

struct Joiner<'a, T: ?Sized> {
    entries: &'a T,
    ties: &'a mut Ties,
    /// For each entry, the distance of the parent found so far.
    nearest: Vec<u8>,
}

impl<T: Traces + ?Sized> Joiner<'_, T> {
    /// Some mailers give many messages one Message-ID. An answer to it is then joined to the latest
    /// one with its subject.
    fn settle(&mut self, mentions: &mut [Mention]) {
        let mut bearers = mentions.iter().filter(|it| it.distance == 0).map(|it| it.entry);
        let first = bearers.next();
        if first.is_none_or(|first| bearers.all(|other| self.are_one_message(first, other))) {
            return self.join(mentions);
        }
        mentions.sort_by_cached_key(|mention| self.topic(mention.entry));
        let (mut start, mut bearer) = (0, None);
        for (place, mention) in mentions.iter().enumerate() {
            let is_bearer = mention.distance == 0;
            if self.topic(mention.entry) != self.topic(mentions[start].entry)
                || is_bearer && bearer.is_some_and(|it| !self.are_one_message(it, mention.entry))
            {
                self.join(&mentions[start..place]);
                (start, bearer) = (place, None);
            }
            bearer = bearer.or(is_bearer.then_some(mention.entry));
        }
        self.join(&mentions[start..]);
    }

    fn join(&mut self, mentions: &[Mention]) {
        let [first, _, ..] = mentions else { return };
        let link =
            if first.handle.is_message_id() { Link::Headers } else { Link::ConversationIndex };
        let bearer = mentions.iter().find(|it| it.distance == 0).map(|it| it.entry);
        for &Mention { entry, distance, .. } in mentions {
            self.ties.join(first.entry, entry);
            let parent = bearer.filter(|bearer| distance > 0 && *bearer < entry);
            if parent.is_some() && distance < self.nearest[entry as usize] {
                self.nearest[entry as usize] = distance;
                self.ties.explain(entry, link, parent);
            } else if Some(entry) != bearer
                && self.ties.parent(entry).is_none()
                && self.ties.link(entry) != Some(Link::Headers)
            {
                self.ties.explain(entry, link, None);
            }
        }
    }

    fn topic(&self, entry: Entry) -> u64 {
        self.entries.topic(entry).key()
    }

    fn are_one_message(&self, one: Entry, other: Entry) -> bool {
        let times = self.entries.sent(one).zip(self.entries.sent(other));
        self.topic(one) == self.topic(other)
            && times.is_none_or(|(one, other)| (one - other).abs() <= SAME_MESSAGE_SECONDS)
    }
}
