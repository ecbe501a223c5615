//! The ids of hits, and of their families and duplicates among the mail that is visible.

use std::io;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::dedupe::Dropped;
use super::evaluate::Evaluation;
use super::plan::Plan;
use super::related::Sought;
use super::task::{Share, Task, joined};
use super::{SearchError, Selection, View};
use crate::index::{DocSet, Segment};
use crate::model::{ContentHash, DocumentId};

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Relatives {
    /// The message and all its attachments.
    pub family: bool,
    /// The same document in each duplicate of its family, whether or not that one matches.
    pub duplicates: bool,
}

/// A document as all its duplicates are: its family's duplicate key, and an attachment's contents.
type Likeness = (u128, Option<ContentHash>);

impl View<'_> {
    /// The ids of all hits, sorted.
    pub fn ids(&self, selection: &Selection) -> Result<Vec<DocumentId>, SearchError> {
        Ok(self.ids_with(selection, Relatives::default())?.1)
    }

    /// How many hits there are, and the sorted ids of those and their relatives.
    pub fn ids_with(
        &self,
        selection: &Selection,
        relatives: Relatives,
    ) -> Result<(u64, Vec<DocumentId>), SearchError> {
        let Selection { query, scope, dedupe, visibility } = selection;
        let sought = self.seek(query, *scope, visibility)?;
        let task = ListIds { sought, dedupe: *dedupe, relatives };
        let (hits, mut ids) = self.scatter(&task, visibility, &self.periods_for(query))?;
        ids.sort_unstable();
        Ok((hits, ids))
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListIds {
    sought: Arc<Sought>,
    dedupe: bool,
    relatives: Relatives,
}

impl Task for ListIds {
    const NAME: &'static str = "ids";
    type Answer = (u64, Vec<DocumentId>);

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let plan = self.sought.plan(share.view.schema())?;
        share.by_period(self, |segments| self.widen(share, plan, segments))
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        (one.0 + other.0, joined(one.1, other.1))
    }

    fn is_portable(&self) -> bool {
        self.sought.is_portable()
    }
}

impl ListIds {
    /// Duplicates share a sent time, and so a period.
    fn widen(
        &self,
        share: &Share,
        plan: &Plan,
        segments: &[Arc<Segment>],
    ) -> Result<(u64, Vec<DocumentId>), SearchError> {
        let (mut visible, mut chosen, relatives) = (Vec::new(), Vec::new(), self.relatives);
        for segment in segments {
            let within = share.visible(segment)?;
            let matched =
                Evaluation { plan, segment, budget: &share.view.budget }.matches(&within)?;
            chosen.push(plan.scope.hits(segment, matched));
            visible.push(within);
        }
        if self.dedupe {
            Dropped::remove_from(segments, &mut chosen);
        }
        let hits = chosen.iter().map(DocSet::count).sum();
        if relatives.duplicates {
            chosen = duplicates(segments, &chosen, &visible, relatives.family)?;
        }
        let mut ids = Vec::new();
        for (segment, docs) in segments.iter().zip(chosen) {
            let docs = if relatives.family { segment.with_families(docs) } else { docs };
            ids.extend(docs.iter().map(|doc| segment.id(doc)));
        }
        Ok((hits, ids))
    }
}

/// With `whole_families` any document will do for its family, which spares reading outlines.
fn duplicates(
    segments: &[Arc<Segment>],
    chosen: &[DocSet],
    visible: &[DocSet],
    whole_families: bool,
) -> Result<Vec<DocSet>, SearchError> {
    let likenesses = |segment: &Segment, docs: &DocSet| match whole_families {
        true => Ok(docs.iter().map(|doc| (doc, (segment.duplicate_key(doc), None))).collect()),
        false => likenesses(segment, docs).map_err(|error| segment.damaged(error)),
    };
    let mut wanted = FxHashSet::<Likeness>::default();
    for (segment, docs) in segments.iter().zip(chosen) {
        wanted.extend(likenesses(segment, docs)?.into_iter().map(|(_, likeness)| likeness));
    }
    let kinds: FxHashSet<_> = wanted.iter().map(|(key, own)| (*key, own.is_none())).collect();
    let mut all = Vec::new();
    for (segment, visible) in segments.iter().zip(visible) {
        let candidates = visible.filtered(|doc| {
            kinds.contains(&(segment.duplicate_key(doc), segment.messages().contains(doc)))
        });
        let mut docs = visible.cleared();
        for (doc, likeness) in likenesses(segment, &candidates)? {
            if wanted.contains(&likeness) {
                docs.insert(doc);
            }
        }
        all.push(docs);
    }
    Ok(all)
}

/// Duplicates may hold their attachments in another order, so a place does not tell.
fn likenesses(segment: &Segment, docs: &DocSet) -> io::Result<Vec<(u32, Likeness)>> {
    let (store, mut likenesses) = (segment.store()?, Vec::new());
    let (mut family, mut attachments) = (None, Vec::new());
    for doc in docs.iter() {
        let message = segment.message_of(doc);
        if doc != message && family.replace(message) != Some(message) {
            attachments = store.message(message)?.0.attachments;
        }
        let own = (doc - message).checked_sub(1).map(|place| attachments[place as usize].sha256);
        likenesses.push((doc, (segment.duplicate_key(doc), own)));
    }
    Ok(likenesses)
}
