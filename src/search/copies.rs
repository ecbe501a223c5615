//! Where else a message or an attachment occurs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::places::Stored;
use super::stores::Stores;
use super::task::{Share, Spot, Task, joined};
use super::{SearchError, View, Visibility};
use crate::index::{Contents, Segment};
use crate::model::{Address, ContentHash, DocumentId, Period};
use crate::query::Query;

/// The other places of a message or an attachment.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct CopiesView {
    pub total: u64,
    /// How many come before the listed ones.
    pub offset: u64,
    /// Finds the document and all its copies.
    pub query: String,
    /// Oldest first.
    pub copies: Vec<CopyView>,
}

/// Date, sender, subject, custodian and folder are those of its message.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct CopyView {
    #[schema(value_type = String)]
    pub id: DocumentId,
    /// The id of the message that this is or belongs to.
    #[schema(value_type = String)]
    pub family: DocumentId,
    /// An attachment's file name; null for a message.
    pub name: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub date: Option<Timestamp>,
    pub from: Address,
    pub subject: String,
    pub custodian: String,
    pub folder: String,
    pub relation: Relation,
}

/// How alike a copy is; the first of these that holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// The same bytes.
    Identical,
    /// A duplicate by the rule of de-duplication.
    Duplicate,
    /// The same Message-ID, subject and sent time, and yet something differs, such as Bcc.
    SameMessageId,
}

impl View<'_> {
    pub fn copies(
        &self,
        visibility: &Visibility,
        id: DocumentId,
        offset: usize,
        limit: usize,
    ) -> Result<Option<CopiesView>, SearchError> {
        let mut all = self.occurrences(visibility, id)?;
        if all.is_empty() {
            return Ok(None);
        }
        all.retain(|it| it.id != id);
        all.sort_unstable_by_key(|it| (it.sent.unwrap_or(i64::MAX), it.id));
        let listed = all.iter().skip(offset).take(limit);
        let stored = self.stored(listed.clone().map(|it| it.spot).collect(), false)?;
        let mut copies = Vec::new();
        for (copy, Stored { family, place, sent, outline, .. }) in listed.zip(stored) {
            copies.push(CopyView {
                id: copy.id,
                family,
                name: outline.attachment(place).map(|it| it.name.clone()),
                date: sent,
                from: outline.from.into_iter().next().unwrap_or_default(),
                subject: outline.subject,
                custodian: outline.custodian,
                folder: outline.folder,
                relation: copy.relation,
            });
        }
        let (total, offset) = (all.len() as u64, offset.min(all.len()) as u64);
        Ok(Some(CopiesView { total, offset, query: format!("copies:{id}"), copies }))
    }

    /// A document and its copies; nothing if it is not visible.
    pub(super) fn occurrences(
        &self,
        visibility: &Visibility,
        id: DocumentId,
    ) -> Result<Vec<Occurrence>, SearchError> {
        let Some(spot) = self.find(visibility, id, None)? else { return Ok(Vec::new()) };
        match self.scatter(&Describe(spot), visibility, &[spot.period])? {
            Some(task) => self.scatter(&task, visibility, &self.periods_for(&Query::All)),
            None => Ok(vec![Occurrence { spot, id, sent: None, relation: Relation::Identical }]),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Occurrence {
    pub spot: Spot,
    id: DocumentId,
    sent: Option<i64>,
    relation: Relation,
}

/// Says by what a document's copies are known, unless it can have none.
#[derive(Serialize, Deserialize)]
pub struct Describe(Spot);

impl Task for Describe {
    const NAME: &'static str = "describe";
    type Answer = Option<FindCopies>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let (segment, doc) = (share.segment(self.0)?, self.0.doc);
        let Stored { place, outline, .. } = Stored::read(&mut Stores::default(), &segment, doc)?;
        Ok(match outline.attachment(place) {
            // Files that could not be unpacked all have the hash of no bytes.
            Some(file) if file.size == 0 => None,
            Some(file) => Some(FindCopies { sha256: file.sha256, message: None }),
            None => {
                let (period, sent) = (segment.period, segment.sent(doc));
                let (key, name) = (segment.duplicate_key(doc), name_of(&segment, doc));
                let message = Some(Likeness { period, sent, key, name });
                Some(FindCopies { sha256: outline.sha256, message })
            }
        })
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        one.or(other)
    }
}

#[derive(Serialize, Deserialize)]
pub struct FindCopies {
    sha256: ContentHash,
    /// `None` for an attachment.
    message: Option<Likeness>,
}

#[derive(Serialize, Deserialize)]
struct Likeness {
    period: Period,
    sent: Option<i64>,
    key: u128,
    name: Option<(u64, u64)>,
}

impl Likeness {
    fn relation(&self, segment: &Segment, doc: u32) -> Option<Relation> {
        if segment.sent(doc) != self.sent {
            return None;
        }
        if segment.duplicate_key(doc) == self.key {
            return Some(Relation::Duplicate);
        }
        (self.name.is_some() && name_of(segment, doc) == self.name)
            .then_some(Relation::SameMessageId)
    }
}

/// The hashes of a message's Message-ID and subject.
fn name_of(segment: &Segment, message: u32) -> Option<(u64, u64)> {
    let message_id = segment.own_handles(message).find(|handle| handle.is_message_id());
    message_id.map(|handle| (handle.0, segment.topic(message).key()))
}

impl Task for FindCopies {
    const NAME: &'static str = "copies";
    type Answer = Vec<Occurrence>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let contents = Contents::new([self.sha256]);
        share.by_segment(self, |segment| {
            share.view.budget.check()?;
            let identical = contents.documents(segment).map_err(|error| segment.damaged(error))?;
            let mut found: Vec<_> =
                identical.iter().map(|doc| (*doc, Relation::Identical)).collect();
            if let Some(message) = self.message.as_ref().filter(|it| it.period == segment.period) {
                let others = segment.messages().iter();
                let others = others.filter(|doc| identical.binary_search(doc).is_err());
                found.extend(others.filter_map(|doc| Some((doc, message.relation(segment, doc)?))));
            }
            if !found.is_empty() {
                let visible = share.visible(segment)?;
                found.retain(|(doc, _)| visible.contains(*doc));
            }
            let occurrence = |(doc, relation)| Occurrence {
                spot: Spot::new(segment, doc),
                id: segment.id(doc),
                sent: segment.sent(doc),
                relation,
            };
            Ok(found.into_iter().map(occurrence).collect())
        })
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        joined(one, other)
    }
}
