//! Counts messages by the values of any field: from its column if it has one, else from its terms.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tantivy::postings::TermInfo;

use super::matches::Filter;
use super::{Datum, Matches, numbers};
use crate::index::{Detail, DocSet, Facet, Segment, header_prefix};
use crate::query::solr::MailField;
use crate::query::{Query, Role, TextField, ValueField};
use crate::schema::WordField;
use crate::search::budget::Meter;
use crate::search::error::Fault;
use crate::search::facets::FacetCounter;
use crate::search::lookup::Lookup;
use crate::search::plan::kinds_of;
use crate::search::task::{Share, Task};
use crate::search::{FacetRequest, Scope, SearchError};
use crate::text::fold_value;

/// Which of a field's values are listed.
#[derive(Debug, Clone, Default)]
pub struct ValueChoice {
    /// With 0, values that only other visible mail has are listed too. Not so numbers and times.
    pub least_count: u64,
    /// Else in the order of the values.
    pub is_commonest_first: bool,
    pub offset: usize,
    pub limit: usize,
    /// Texts are compared in any letter case.
    pub prefix: String,
    pub part: String,
    pub except: Vec<String>,
}

#[derive(Default)]
pub struct ValueCounts {
    pub values: Vec<(Datum, u64)>,
    /// Messages that have no value.
    pub missing: u64,
}

/// Where a field's values are found.
pub(super) enum Source {
    Column(Facet),
    Numbers,
    /// In a field of words, or among the whole values; under any of these prefixes.
    Terms(Option<WordField>, Vec<String>),
}

impl Source {
    pub fn of(field: &MailField) -> Option<Self> {
        let words = |field| Self::Terms(Some(field), vec![String::new()]);
        let whole =
            |field| Self::Terms(None, kinds_of(field).iter().map(|it| it.prefix()).collect());
        Some(match field {
            MailField::Sent | MailField::Size | MailField::Number(_) | MailField::Time(_) => {
                Self::Numbers
            }
            MailField::Domain => Self::Column(Facet::Domain),
            MailField::Folder => Self::Column(Facet::Folder),
            MailField::Problem => Self::Column(Facet::Problem),
            MailField::Value(ValueField::Custodian) => Self::Column(Facet::Custodian),
            MailField::Value(ValueField::Label) => Self::Column(Facet::Label),
            MailField::Value(ValueField::Bucket) => Self::Column(Facet::Bucket),
            MailField::Value(ValueField::FileType) => Self::Column(Facet::Filetype),
            MailField::Value(ValueField::Custom(name))
            | MailField::Text(TextField::Custom(name)) => Self::Column(Facet::Custom(*name)),
            MailField::Value(field @ ValueField::MessageId) => whole(field),
            MailField::Text(TextField::People(Role::From)) => Self::Column(Facet::Sender),
            MailField::Text(TextField::People(Role::Recipient)) => Self::Column(Facet::Recipient),
            MailField::Text(TextField::People(role)) => whole(&ValueField::Address(*role)),
            MailField::Text(TextField::Subject) => words(WordField::Subject),
            MailField::Text(TextField::Body) => words(WordField::Body),
            MailField::Text(TextField::Attachment) => words(WordField::Attachment),
            MailField::Text(TextField::Filename) => words(WordField::Filename),
            MailField::Text(TextField::Header(name)) => {
                Self::Terms(Some(WordField::Header), vec![header_prefix(name)])
            }
            _ => return None,
        })
    }
}

pub fn is_countable(field: &MailField) -> bool {
    Source::of(field).is_some()
}

/// The messages with each value, and those with none.
#[derive(Default, Serialize, Deserialize)]
pub struct Tally(#[serde(with = "crate::search::task::pairs")] BTreeMap<Datum, u64>, u64);

impl Tally {
    fn merged(self, other: Self) -> Self {
        let (mut larger, smaller) =
            if self.0.len() < other.0.len() { (other, self) } else { (self, other) };
        smaller
            .0
            .into_iter()
            .for_each(|(value, count)| *larger.0.entry(value).or_default() += count);
        Self(larger.0, larger.1 + smaller.1)
    }
}

impl Matches<'_> {
    pub fn count_by(
        &self,
        field: &MailField,
        choice: &ValueChoice,
    ) -> Result<ValueCounts, SearchError> {
        let ValueCounts { mut values, missing } = self.chosen_values(field, choice)?;
        let is_page_full =
            choice.is_commonest_first && values.len() >= choice.offset.saturating_add(choice.limit);
        if choice.least_count == 0 && !field.is_numeric() && !is_page_full {
            let counted: HashSet<String> = values.iter().map(|(value, _)| folded(value)).collect();
            let all =
                self.view.matches(&Query::All, self.visibility)?.chosen_values(field, choice)?;
            let others =
                all.values.into_iter().filter(|(value, _)| !counted.contains(&folded(value)));
            values.extend(others.map(|(value, _)| (value, 0)));
        }
        let weight =
            |count: u64| std::cmp::Reverse(if choice.is_commonest_first { count } else { 0 });
        values.sort_unstable_by(|(a, of_a), (b, of_b)| (weight(*of_a), a).cmp(&(weight(*of_b), b)));
        Ok(ValueCounts {
            values: values.into_iter().skip(choice.offset).take(choice.limit).collect(),
            missing,
        })
    }

    fn chosen_values(
        &self,
        field: &MailField,
        choice: &ValueChoice,
    ) -> Result<ValueCounts, SearchError> {
        let mut counts = self.all_values(field)?;
        let (prefix, part) = (fold_value(&choice.prefix), fold_value(&choice.part));
        let except: HashSet<String> = choice.except.iter().map(|it| fold_value(it)).collect();
        counts.values.retain(|(value, count)| {
            let value = folded(value);
            *count >= choice.least_count
                && value.starts_with(&prefix)
                && value.contains(&part)
                && !except.contains(&value)
        });
        Ok(counts)
    }

    fn all_values(&self, field: &MailField) -> Result<ValueCounts, SearchError> {
        let filter = self.filter.clone();
        if let Some(Source::Column(facet)) = Source::of(field) {
            let request =
                FacetRequest { facets: vec![facet], limit: usize::MAX, ..Default::default() };
            let task = CountColumn { filter, request };
            let mut facets = self.scatter(&task)?.finish(&task.request).facets;
            let counted = facets.remove(&facet).unwrap_or_default();
            let values = counted.values.into_iter().map(|it| (Datum::Text(it.value), it.count));
            return Ok(ValueCounts { values: values.collect(), missing: counted.missing });
        }
        let Tally(values, missing) = self.scatter(&CountValues { filter, field: field.clone() })?;
        Ok(ValueCounts { values: values.into_iter().collect(), missing })
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountColumn {
    filter: Arc<Filter>,
    request: FacetRequest,
}

impl Task for CountColumn {
    const NAME: &'static str = "select-column";
    type Answer = FacetCounter;

    fn run(&self, share: &Share) -> Result<FacetCounter, SearchError> {
        self.filter.fold(self, share, |segment, hits| {
            let mut counter = FacetCounter::default();
            counter.count(&self.request, share.view.schema(), Scope::Message, segment, hits)?;
            Ok(counter)
        })
    }

    fn merge(&self, mut sum: FacetCounter, more: FacetCounter) -> FacetCounter {
        sum.add(more);
        sum
    }

    fn is_portable(&self) -> bool {
        self.filter.is_portable()
    }
}

/// For a field without a column.
#[derive(Serialize, Deserialize)]
pub struct CountValues {
    filter: Arc<Filter>,
    field: MailField,
}

impl Task for CountValues {
    const NAME: &'static str = "select-values";
    type Answer = Tally;

    fn run(&self, share: &Share) -> Result<Tally, SearchError> {
        let source = Source::of(&self.field);
        self.filter.fold(self, share, |segment, hits| match &source {
            Some(Source::Numbers) => number_tally(segment, &self.field, hits),
            Some(Source::Terms(words, prefixes)) => {
                let (mut values, mut lacking) = (BTreeMap::new(), hits.clone());
                let meter = share.view.budget.meter();
                for_each_term(segment, *words, prefixes, hits, &meter, |term, having| {
                    having.iter().for_each(|doc| lacking.remove(*doc));
                    values.insert(Datum::Text(term), having.len() as u64);
                })?;
                Ok(Tally(values, lacking.count()))
            }
            _ => Ok(Tally(BTreeMap::new(), hits.count())),
        })
    }

    fn merge(&self, one: Tally, other: Tally) -> Tally {
        one.merged(other)
    }

    fn is_portable(&self) -> bool {
        self.filter.is_portable()
    }
}

fn folded(value: &Datum) -> String {
    match value {
        Datum::Text(text) => fold_value(text),
        Datum::Number(number) => number.to_string(),
    }
}

fn number_tally(segment: &Segment, field: &MailField, hits: &DocSet) -> Result<Tally, Fault> {
    let mut tally = Tally::default();
    numbers::for_each_hit(segment, field, hits, |own| {
        tally.1 += u64::from(own.is_empty());
        own.iter().for_each(|number| *tally.0.entry(Datum::Number(*number)).or_default() += 1);
    })?;
    Ok(tally)
}

/// Visits, in their order, the terms that some hits have, with those hits.
pub(super) fn for_each_term(
    segment: &Segment,
    words: Option<WordField>,
    prefixes: &[String],
    hits: &DocSet,
    meter: &Meter,
    mut visit: impl FnMut(String, &[u32]),
) -> Result<(), Fault> {
    let index = match words {
        Some(field) => &segment.words(field)?.terms,
        None => segment.values()?,
    };
    let (lookup, mut terms) = (Lookup { index, meter }, BTreeMap::<String, Vec<TermInfo>>::new());
    for prefix in prefixes {
        lookup.scan(prefix, "", |word, term| {
            terms.entry(word.to_owned()).or_default().push(term.clone())
        })?;
    }
    let mut having = Vec::new();
    for (word, postings) in terms {
        having.clear();
        lookup.for_each_block(&postings, Detail::Documents, |block| {
            having.extend(
                block
                    .docs()
                    .iter()
                    .map(|doc| segment.message_of(*doc))
                    .filter(|it| hits.contains(*it)),
            );
        })?;
        having.sort_unstable();
        having.dedup();
        if !having.is_empty() {
            visit(word, &having);
        }
    }
    Ok(())
}
