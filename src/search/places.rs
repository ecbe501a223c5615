//! Finds visible documents by their ids, and reads what is stored of their families.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stores::Stores;
use super::task::{Numbered, Share, Spot, Task, joined};
use super::{SearchError, View, Visibility};
use crate::index::{Outline, Segment};
use crate::model::{DocumentId, Period};
use crate::query::Query;

impl View<'_> {
    /// Looks in one period, if that is known.
    pub(super) fn find(
        &self,
        visibility: &Visibility,
        id: DocumentId,
        period: Option<Period>,
    ) -> Result<Option<Spot>, SearchError> {
        let mut periods = self.periods_for(&Query::All);
        periods.retain(|it| period.is_none_or(|period| *it == period));
        self.scatter(&Find(id), visibility, &periods)
    }

    /// One for each spot.
    pub(super) fn stored(
        &self,
        spots: Vec<Spot>,
        with_bodies: bool,
    ) -> Result<Vec<Stored>, SearchError> {
        let task = ReadStored { spots, with_bodies };
        self.scatter_to(&task, task.spots.iter().copied())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Find(DocumentId);

impl Task for Find {
    const NAME: &'static str = "find";
    type Answer = Option<Spot>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        share.by_segment(self, |segment| {
            Ok(match segment.find(self.0).map_err(|error| segment.damaged(error))? {
                Some(doc) if share.visible(segment)?.contains(doc) => Some(Spot::new(segment, doc)),
                _ => None,
            })
        })
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        one.or(other)
    }
}

/// The family of a document.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    pub family: DocumentId,
    /// Of the document in its family; 0 is the message.
    pub place: u32,
    pub sent: Option<Timestamp>,
    pub outline: Outline,
    pub bodies: Vec<String>,
}

impl Stored {
    pub fn read(stores: &mut Stores, segment: &Segment, doc: u32) -> Result<Self, SearchError> {
        let (message, sent) = (segment.message_of(doc), segment.sent_time(doc));
        let (outline, bodies) = stores.message(segment, message)?;
        Ok(Self { family: segment.id(message), place: doc - message, sent, outline, bodies })
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadStored {
    spots: Vec<Spot>,
    with_bodies: bool,
}

impl Task for ReadStored {
    const NAME: &'static str = "stored";
    type Answer = Numbered<Stored>;

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        let read = |segment: &Segment, spots: &[&Spot]| -> Result<Vec<Stored>, SearchError> {
            let (mut stores, mut all) = (Stores::default(), Vec::new());
            for spot in spots {
                let mut stored = Stored::read(&mut stores, segment, spot.doc)?;
                stored.bodies.retain(|_| self.with_bodies);
                all.push(stored);
            }
            Ok(all)
        };
        share.at_spots(&self.spots, |spot| *spot, usize::MAX, read)
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        joined(one, other)
    }
}
