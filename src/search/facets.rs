//! Exact counts of hits by value and by date.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tantivy::columnar::StrColumn;
use utoipa::ToSchema;

use super::Scope;
use super::value_counts::{Counted, ValueCounts};
use crate::index::{DocSet, Facet, Segment};
use crate::model::PeriodLength;
use crate::schema::{FieldKind, FieldName, Schema};
use crate::text::fold_value;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FacetRequest {
    pub facets: Vec<Facet>,
    /// How many values of each are listed. All are counted.
    pub limit: usize,
    pub histogram: Option<PeriodLength>,
    /// Of the histogram, and of the days by which a date field is counted.
    #[serde(with = "jiff::fmt::serde::tz::required")]
    pub zone: TimeZone,
}

impl Default for FacetRequest {
    fn default() -> Self {
        Self { facets: Vec::new(), limit: 0, histogram: None, zone: TimeZone::UTC }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Facets {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub facets: BTreeMap<Facet, FacetValues>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub histogram: Option<Histogram>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct FacetValues {
    /// The commonest first.
    pub values: Vec<FacetValue>,
    /// How many values there are, listed or not.
    pub distinct: u64,
    /// Hits that have no value.
    pub missing: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct FacetValue {
    pub value: String,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Histogram {
    pub interval: PeriodLength,
    /// From the first hit's interval to the last one's, empty ones included.
    pub buckets: Vec<Bucket>,
    pub undated: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Bucket {
    /// The interval's first day, in the search's time zone.
    #[schema(value_type = String, format = Date)]
    pub start: Date,
    pub count: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct FacetCounter {
    values: BTreeMap<Facet, ValueCounts>,
    missing: BTreeMap<Facet, u64>,
    days: BTreeMap<Date, u64>,
    undated: u64,
}

impl FacetCounter {
    pub fn count(
        &mut self,
        request: &FacetRequest,
        schema: &Schema,
        scope: Scope,
        segment: &Segment,
        hits: &DocSet,
    ) -> io::Result<()> {
        if hits.is_empty() {
            return Ok(());
        }
        let listed = Hits { set: hits, scope, segment, messages: OnceCell::new() };
        for facet in &request.facets {
            if let Facet::Custom(name) = *facet {
                let is_date = schema.custom.get(&name).is_some_and(|it| it.kind == FieldKind::Date);
                self.count_custom(name, is_date.then_some(&request.zone), segment, hits)?;
                continue;
            }
            match segment.facet(*facet)? {
                Some(column) => self.count_values(*facet, column, &listed)?,
                None => *self.missing.entry(*facet).or_default() += hits.count(),
            }
        }
        if let Some(interval) = request.histogram {
            let zone = &request.zone;
            for doc in hits.iter() {
                match segment.sent_time(doc) {
                    Some(sent) => {
                        *self
                            .days
                            .entry(interval.first_day(zone.to_datetime(sent).date()))
                            .or_default() += 1
                    }
                    None => self.undated += 1,
                }
            }
        }
        Ok(())
    }

    fn count_values(&mut self, facet: Facet, column: &StrColumn, hits: &Hits) -> io::Result<()> {
        let (mut ordinals, missing) = ordinals(column, facet.is_inherited(), hits);
        *self.missing.entry(facet).or_default() += missing;
        let values = self.values.entry(facet).or_default();
        if let Some(numbers) = hits.segment.value_numbers(facet)? {
            values.add_ordinals(&ordinals, numbers);
            return Ok(());
        }
        ordinals.sort_unstable();
        let mut runs = ordinals.chunk_by(u64::eq);
        let distinct: Vec<u64> = runs.clone().map(|run| run[0]).collect();
        let has_all = column.dictionary().sorted_ords_to_term_cb(&distinct, |value| {
            let count = runs.next().map_or(0, <[u64]>::len);
            values.add_text(String::from_utf8_lossy(value).into(), count as u64);
        })?;
        has_all.then_some(()).ok_or_else(|| io::Error::other("a facet's dictionary is too short"))
    }

    /// With a zone, the values are times, and are counted by their days in it.
    fn count_custom(
        &mut self,
        name: FieldName,
        zone: Option<&TimeZone>,
        segment: &Segment,
        hits: &DocSet,
    ) -> io::Result<()> {
        let missing = self.missing.entry(Facet::Custom(name)).or_default();
        let Some(column) = segment.custom(name)? else {
            *missing += hits.count();
            return Ok(());
        };
        let labels = column.entries(|_, shown| {
            match zone.and_then(|zone| Some((zone, shown.parse::<Timestamp>().ok()?))) {
                Some((zone, time)) => zone.to_datetime(time).date().to_string(),
                None => shown.to_owned(),
            }
        })?;
        let (mut counts, mut own) = (FxHashMap::<&str, u64>::default(), Vec::new());
        for hit in hits.iter() {
            own.extend(
                column.ordinals(segment.message_of(hit)).map(|ordinal| labels[ordinal].as_str()),
            );
            own.sort_unstable();
            own.dedup();
            *missing += u64::from(own.is_empty());
            own.drain(..).for_each(|label| *counts.entry(label).or_default() += 1);
        }
        let values = self.values.entry(Facet::Custom(name)).or_default();
        counts.into_iter().for_each(|(label, count)| values.add_text(label.into(), count));
        Ok(())
    }

    pub fn add(&mut self, other: Self) {
        for (facet, others) in other.values {
            self.values.entry(facet).or_default().add(others);
        }
        other
            .missing
            .into_iter()
            .for_each(|(facet, count)| *self.missing.entry(facet).or_default() += count);
        other.days.into_iter().for_each(|(day, count)| *self.days.entry(day).or_default() += count);
        self.undated += other.undated;
    }

    pub fn finish(mut self, request: &FacetRequest) -> Facets {
        let mut facets = BTreeMap::new();
        for facet in &request.facets {
            let counts = self.values.remove(facet).unwrap_or_default();
            let (distinct, values) = match facet {
                Facet::Custodian | Facet::Folder | Facet::Label | Facet::Custom(_) => {
                    let values = merge_spellings(counts.into());
                    (values.len(), values)
                }
                _ => counts.with_commonest(request.limit),
            };
            let (distinct, missing) = (distinct as u64, self.missing.remove(facet).unwrap_or(0));
            let values = commonest(values, request.limit);
            facets.insert(*facet, FacetValues { values, distinct, missing });
        }
        Facets { facets, histogram: request.histogram.map(|interval| self.histogram(interval)) }
    }

    fn histogram(&self, interval: PeriodLength) -> Histogram {
        let (first, last) =
            (self.days.keys().next().copied(), self.days.keys().next_back().copied());
        let starts = std::iter::successors(first, |start| {
            Some(interval.next(*start)).filter(|next| Some(*next) <= last)
        });
        let buckets = starts
            .map(|start| Bucket { start, count: self.days.get(&start).copied().unwrap_or(0) });
        Histogram { interval, buckets: buckets.collect(), undated: self.undated }
    }
}

/// Of one segment.
struct Hits<'a> {
    set: &'a DocSet,
    scope: Scope,
    segment: &'a Segment,
    /// The message of each, once a facet has needed them.
    messages: OnceCell<Vec<u32>>,
}

/// The ordinal of each value of each hit, once for that hit, and how many hits have none.
fn ordinals(column: &StrColumn, is_inherited: bool, hits: &Hits) -> (Vec<u64>, u64) {
    let (&Hits { set: hits, scope, segment, ref messages }, column) = (hits, column.ords());
    if is_inherited && column.get_cardinality().is_full() {
        let messages = messages.get_or_init(|| match scope {
            Scope::Message => hits.list(|hit| hit),
            Scope::Document => hits.list(|hit| segment.message_of(hit)),
        });
        let mut ordinals = vec![0; messages.len()];
        column.values.get_vals(messages, &mut ordinals);
        return (ordinals, 0);
    }
    let total = hits.count();
    let (mut ordinals, mut own, mut missing) = (Vec::with_capacity(total as usize), Vec::new(), 0);
    for hit in hits.iter() {
        let docs = match scope {
            // In this scope a hit is its own message.
            Scope::Message if is_inherited => hit..hit + 1,
            _ if is_inherited => segment.message_of(hit)..segment.message_of(hit) + 1,
            Scope::Message => segment.family_of(hit),
            Scope::Document => hit..hit + 1,
        };
        docs.for_each(|doc| own.extend(column.values_for_doc(doc)));
        own.sort_unstable();
        own.dedup();
        missing += u64::from(own.is_empty());
        ordinals.append(&mut own);
    }
    (ordinals, missing)
}

fn commonest(mut values: Counted, limit: usize) -> Vec<FacetValue> {
    let order =
        |a: &(Arc<str>, u64), b: &(Arc<str>, u64)| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0));
    if values.len() > limit {
        values.select_nth_unstable_by(limit, order);
        values.truncate(limit);
    }
    values.sort_unstable_by(order);
    values
        .into_iter()
        .map(|(value, count)| FacetValue { value: value.to_string(), count })
        .collect()
}

/// Queries ignore letter case, so `Inbox` and `INBOX` are one value, shown as the first in order.
fn merge_spellings(mut values: Counted) -> Counted {
    values.sort_unstable();
    let mut merged = BTreeMap::new();
    for (value, count) in values {
        merged.entry(fold_value(&value)).or_insert((value, 0)).1 += count;
    }
    merged.into_values().collect()
}
