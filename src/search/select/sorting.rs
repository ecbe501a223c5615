//! Orders messages by several fields.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::matches::Filter;
use super::values::{Source, for_each_term};
use super::{Matches, numbers};
use crate::index::{DocSet, Segment};
use crate::model::DocumentId;
use crate::query::solr::MailField;
use crate::query::{Query, TextField, ValueField};
use crate::schema::Decimal;
use crate::search::bm25::Scores;
use crate::search::budget::Meter;
use crate::search::error::Fault;
use crate::search::evaluate::Evaluation;
use crate::search::related::Sought;
use crate::search::scoring::Scoring;
use crate::search::task::{Share, Spot, Task};
use crate::search::{Scope, SearchError};
use crate::text::fold_value;

/// Texts are ordered by this much of their start, which a cursor has to hold.
const LONGEST_KEY: usize = 200;
const BY_ID: MailField = MailField::Value(ValueField::Id);
const BY_SUBJECT: MailField = MailField::Text(TextField::Subject);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum SortBy {
    Score,
    /// By a message's lowest value, or its highest if descending. Those without one come last.
    Field(MailField),
}

/// Each key with whether it descends. The id settles the last ties.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Order(pub Vec<(SortBy, bool)>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Key<'a> {
    /// The bits of numbers from zero up sort as the numbers do.
    Score(u32),
    Number(Decimal),
    Id(DocumentId),
    Text(Cow<'a, str>),
}

/// A message's place in an order, whatever segment holds it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Position(Vec<Option<Key<'static>>>, DocumentId);

#[derive(Serialize, Deserialize)]
pub struct Placed {
    pub position: Position,
    pub(super) spot: Spot,
    pub(super) score: f32,
}

pub fn is_sortable(field: &MailField) -> bool {
    let has_keys = matches!(
        Source::of(field),
        Some(Source::Column(_) | Source::Numbers | Source::Terms(None, _))
    );
    has_keys || [BY_ID, BY_SUBJECT].contains(field)
}

impl Order {
    pub fn has_score(&self) -> bool {
        self.0.iter().any(|(by, _)| *by == SortBy::Score)
    }

    fn compare<'a>(&self, a: &'a impl Keyed, b: &'a impl Keyed) -> Ordering {
        let each = self.0.iter().enumerate().map(|(place, (_, is_descending))| {
            match (a.key(place), b.key(place)) {
                (Some(a), Some(b)) if *is_descending => b.cmp(&a),
                (Some(a), Some(b)) => a.cmp(&b),
                (a, b) => a.is_none().cmp(&b.is_none()),
            }
        });
        each.into_iter().find(|it| it.is_ne()).unwrap_or_else(|| a.id().cmp(&b.id()))
    }
}

trait Keyed {
    fn key(&self, place: usize) -> Option<Key<'_>>;
    fn id(&self) -> DocumentId;
}

impl Position {
    /// Whether its keys are of the kinds that the order has.
    pub fn is_in(&self, order: &Order) -> bool {
        let fits = |(key, (by, _)): (&Option<Key>, &(SortBy, bool))| match (key, by) {
            (Some(Key::Score(_)), SortBy::Score) | (None, SortBy::Field(_)) => true,
            (Some(Key::Id(_)), SortBy::Field(field)) => *field == BY_ID,
            (Some(Key::Number(_)), SortBy::Field(field)) => field.is_numeric(),
            (Some(Key::Text(_)), SortBy::Field(field)) => !field.is_numeric() && *field != BY_ID,
            _ => false,
        };
        self.0.len() == order.0.len() && self.0.iter().zip(&order.0).all(fits)
    }
}

impl Keyed for Position {
    fn key(&self, place: usize) -> Option<Key<'_>> {
        self.0.get(place)?.as_ref().map(Key::borrowed)
    }

    fn id(&self) -> DocumentId {
        self.1
    }
}

impl Key<'_> {
    fn borrowed(&self) -> Key<'_> {
        match self {
            Self::Text(text) => Key::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    fn into_owned(self) -> Key<'static> {
        match self {
            Self::Score(bits) => Key::Score(bits),
            Self::Number(number) => Key::Number(number),
            Self::Id(id) => Key::Id(id),
            Self::Text(text) => Key::Text(Cow::Owned(text.into_owned())),
        }
    }

    fn of_text(text: &str) -> Key<'static> {
        let mut folded = fold_value(text);
        folded.truncate(folded.floor_char_boundary(LONGEST_KEY));
        Key::Text(Cow::Owned(folded))
    }
}

/// One sort key's values in one segment.
enum Column<'a> {
    Score,
    Id,
    BuiltIn(&'a MailField),
    /// Keys, and for each document the place of its own among them.
    Listed(Vec<Key<'static>>, Vec<u32>),
}

impl<'a> Column<'a> {
    fn of(
        (by, is_descending): &'a (SortBy, bool),
        segment: &Segment,
        hits: &DocSet,
        meter: &Meter,
    ) -> Result<Self, Fault> {
        let field = match by {
            SortBy::Score => return Ok(Self::Score),
            SortBy::Field(field) if *field == BY_ID => return Ok(Self::Id),
            SortBy::Field(field @ (MailField::Sent | MailField::Size)) => {
                return Ok(Self::BuiltIn(field));
            }
            SortBy::Field(field) => field,
        };
        let (mut keys, mut places) = (Vec::new(), vec![u32::MAX; segment.documents() as usize]);
        let mut offer = |keys: &[Key], doc: u32, place: usize| {
            let own = &mut places[doc as usize];
            if keys.get(*own as usize).is_none_or(|own| (keys[place] > *own) == *is_descending) {
                *own = place as u32;
            }
        };
        match (field.custom(), Source::of(field)) {
            (Some((name, _)), _) => {
                if let Some(column) = segment.custom(name)? {
                    let entries = column.entries(|key, shown| match field.is_numeric() {
                        true => numbers::of_shown(shown).map(Key::Number),
                        false => Ok(Key::of_text(key)),
                    })?;
                    keys = entries.into_iter().collect::<Result<_, _>>()?;
                    hits.iter()
                        .for_each(|doc| column.ordinals(doc).for_each(|it| offer(&keys, doc, it)));
                }
            }
            (_, Some(Source::Column(facet))) => {
                if let Some(column) = segment.facet(facet)? {
                    let mut stream = column.dictionary().stream()?;
                    while stream.advance() {
                        keys.push(Key::of_text(&String::from_utf8_lossy(stream.key())));
                    }
                    for doc in hits.iter() {
                        let ordinals = segment.family_of(doc).flat_map(|it| column.term_ords(it));
                        ordinals.for_each(|it| offer(&keys, doc, it as usize));
                    }
                }
            }
            (_, Some(Source::Terms(None, prefixes))) => {
                for_each_term(segment, None, &prefixes, hits, meter, |term, having| {
                    keys.push(Key::of_text(&term));
                    having.iter().for_each(|doc| offer(&keys, *doc, keys.len() - 1));
                })?;
            }
            // Only the store has whole subjects.
            _ => {
                let store = segment.store()?;
                for doc in hits.iter() {
                    let subject = store.message(doc)?.0.subject;
                    meter.spend(1_000)?;
                    if !subject.is_empty() {
                        keys.push(Key::of_text(&subject));
                        offer(&keys, doc, keys.len() - 1);
                    }
                }
            }
        }
        Ok(Self::Listed(keys, places))
    }
}

/// A message whose keys are read only as far as a comparison needs them.
struct Candidate<'a> {
    segment: &'a Segment,
    columns: &'a [Column<'a>],
    doc: u32,
    score: f32,
}

impl Keyed for Candidate<'_> {
    fn key(&self, place: usize) -> Option<Key<'_>> {
        match &self.columns[place] {
            Column::Score => Some(Key::Score(self.score.to_bits())),
            Column::Id => Some(Key::Id(self.id())),
            Column::BuiltIn(field) => {
                numbers::built_in(self.segment, field, self.doc).map(Key::Number)
            }
            Column::Listed(keys, places) => {
                keys.get(places[self.doc as usize] as usize).map(Key::borrowed)
            }
        }
    }

    fn id(&self) -> DocumentId {
        self.segment.message_id(self.doc)
    }
}

/// The first messages of an order, and the highest score of all.
#[derive(Default, Serialize, Deserialize)]
pub struct First {
    pub placed: Vec<Placed>,
    pub best_score: f32,
}

impl Matches<'_> {
    /// Scores are by `scored`, and are 1 without it or if it has no words.
    pub fn first(
        &self,
        count: usize,
        order: &Order,
        after: Option<&Position>,
        scored: Option<&Query>,
    ) -> Result<First, SearchError> {
        let scoring = scored.map(|query| self.scoring(query)).transpose()?.flatten();
        let (filter, order, after) = (self.filter.clone(), order.clone(), after.cloned());
        let task = PickFirst { filter, count, order, after, scoring };
        let mut first = self.scatter(&task)?;
        first.placed.sort_unstable_by(|a, b| task.order.compare(&a.position, &b.position));
        first.placed.truncate(count);
        Ok(first)
    }

    /// The statistics are of all mail within the query's own dates, so that no filter moves a score.
    fn scoring(&self, query: &Query) -> Result<Option<(Arc<Sought>, Scoring)>, SearchError> {
        let Self { view, visibility, .. } = *self;
        let sought = view.seek(query, Scope::Message, visibility)?;
        let has_words = sought.plan(view.schema())?.clauses.iter().any(|clause| clause.is_wanted);
        if self.count() == 0 || !has_words {
            return Ok(None);
        }
        let scoring = view.scoring(&sought, visibility, &view.periods_for(query))?;
        Ok(Some((sought, scoring)))
    }
}

#[derive(Serialize, Deserialize)]
pub struct PickFirst {
    filter: Arc<Filter>,
    count: usize,
    order: Order,
    after: Option<Position>,
    scoring: Option<(Arc<Sought>, Scoring)>,
}

impl Task for PickFirst {
    const NAME: &'static str = "select-first";
    type Answer = First;

    fn run(&self, share: &Share) -> Result<First, SearchError> {
        self.filter.fold(self, share, |segment, hits| self.in_segment(share, segment, hits))
    }

    fn merge(&self, mut all: First, more: First) -> First {
        all.best_score = all.best_score.max(more.best_score);
        all.placed.extend(more.placed);
        self.cut(&mut all.placed);
        all
    }

    fn is_portable(&self) -> bool {
        self.filter.is_portable() && self.scoring.as_ref().is_none_or(|(it, _)| it.is_portable())
    }
}

impl PickFirst {
    fn in_segment(&self, share: &Share, segment: &Segment, hits: &DocSet) -> Result<First, Fault> {
        let (count, order, meter) = (self.count, &self.order, share.view.budget.meter());
        let columns = order.0.iter().map(|key| Column::of(key, segment, hits, &meter));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let scores = self.scores(share, segment, hits).map_err(|it| Fault::Elsewhere(it.into()))?;
        let (mut first, mut is_cut) = (First::default(), false);
        for doc in hits.iter() {
            let score = scores.as_ref().map_or(1.0, |it| it.of(doc));
            first.best_score = first.best_score.max(score);
            let it = Candidate { segment, columns: &columns, doc, score };
            let is_beyond = is_cut && order.compare(&it, &first.placed[count - 1].position).is_gt();
            if count == 0
                || is_beyond
                || self.after.as_ref().is_some_and(|after| order.compare(&it, after).is_le())
            {
                continue;
            }
            let keys = (0..columns.len()).map(|place| it.key(place).map(Key::into_owned));
            let position = Position(keys.collect(), it.id());
            first.placed.push(Placed { position, spot: Spot::new(segment, doc), score });
            is_cut |= self.cut(&mut first.placed);
        }
        Ok(first)
    }

    /// Cuts a list that has grown to twice the count, and leaves its last at the end.
    fn cut(&self, placed: &mut Vec<Placed>) -> bool {
        let is_long = self.count > 0 && placed.len() / 2 >= self.count;
        if is_long {
            let by_position = |a: &Placed, b: &Placed| self.order.compare(&a.position, &b.position);
            placed.select_nth_unstable_by(self.count - 1, by_position);
            placed.truncate(self.count);
        }
        is_long
    }

    fn scores(
        &self,
        share: &Share,
        segment: &Segment,
        hits: &DocSet,
    ) -> Result<Option<Scores>, SearchError> {
        let Some((sought, scoring)) = &self.scoring else { return Ok(None) };
        let (plan, budget) = (sought.plan(share.view.schema())?, &share.view.budget);
        let within = segment.with_families(hits.clone());
        let (matched, scores) = scoring.scores(Evaluation { plan, segment, budget }, &within)?;
        let mut of_matches = Scores::default();
        of_matches.add_among(&scores, &matched);
        Ok(Some(of_matches))
    }
}
