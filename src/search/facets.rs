//! Exact counts of hits by value and by date.

use std::collections::BTreeMap;
use std::io;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tantivy::columnar::StrColumn;
use utoipa::ToSchema;

use super::Scope;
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
    values: BTreeMap<Facet, FxHashMap<String, u64>>,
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
        for facet in &request.facets {
            if let Facet::Custom(name) = *facet {
                let is_date = schema.custom.get(&name).is_some_and(|it| it.kind == FieldKind::Date);
                self.count_custom(name, is_date.then_some(&request.zone), segment, hits)?;
                continue;
            }
            match segment.facet(*facet)? {
                Some(column) => self.count_values(*facet, column, scope, segment, hits)?,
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

    fn count_values(
        &mut self,
        facet: Facet,
        column: &StrColumn,
        scope: Scope,
        segment: &Segment,
        hits: &DocSet,
    ) -> io::Result<()> {
        // For each value, its count and the last hit that counted, so that no hit counts twice.
        let mut counts = vec![(0, u32::MAX); column.num_terms()];
        let missing = self.missing.entry(facet).or_default();
        let has_one_at_most =
            facet.is_inherited() && !column.ords().get_cardinality().is_multivalue();
        for hit in hits.iter() {
            let docs = match scope {
                // In this scope a hit is its own message.
                Scope::Message if facet.is_inherited() => hit..hit + 1,
                _ if facet.is_inherited() => segment.message_of(hit)..segment.message_of(hit) + 1,
                Scope::Message => segment.family_of(hit),
                Scope::Document => hit..hit + 1,
            };
            let mut has_value = false;
            let mut count = |ordinal: u64| {
                let (count, last_hit) = &mut counts[ordinal as usize];
                *count += u64::from(std::mem::replace(last_hit, hit) != hit);
                has_value = true;
            };
            match has_one_at_most {
                true => column.ords().first(docs.start).into_iter().for_each(&mut count),
                false => docs.flat_map(|doc| column.term_ords(doc)).for_each(&mut count),
            }
            *missing += u64::from(!has_value);
        }
        let counted = (0..).zip(counts).filter(|(_, (count, _))| *count > 0);
        let (ordinals, counts): (Vec<u64>, Vec<u64>) =
            counted.map(|(at, (count, _))| (at, count)).unzip();
        let (values, mut counts) = (self.values.entry(facet).or_default(), counts.into_iter());
        values.reserve(ordinals.len());
        let has_all = column.dictionary().sorted_ords_to_term_cb(&ordinals, |value| {
            *values.entry(String::from_utf8_lossy(value).into_owned()).or_default() +=
                counts.next().unwrap_or(0);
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
        counts
            .into_iter()
            .for_each(|(label, count)| *values.entry(label.to_owned()).or_default() += count);
        Ok(())
    }

    pub fn add(&mut self, other: Self) {
        for (facet, mut others) in other.values {
            let values = self.values.entry(facet).or_default();
            if others.len() > values.len() {
                std::mem::swap(values, &mut others);
            }
            others
                .into_iter()
                .for_each(|(value, count)| *values.entry(value).or_default() += count);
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
            let counted = self.values.remove(facet).unwrap_or_default().into_iter();
            let mut values: Vec<FacetValue> =
                counted.map(|(value, count)| FacetValue { value, count }).collect();
            if matches!(facet, Facet::Custodian | Facet::Folder | Facet::Label | Facet::Custom(_)) {
                values = merge_spellings(values);
            }
            values
                .sort_unstable_by(|a, b| b.count.cmp(&a.count).then_with(|| a.value.cmp(&b.value)));
            let (distinct, missing) =
                (values.len() as u64, self.missing.remove(facet).unwrap_or(0));
            values.truncate(request.limit);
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

/// Queries ignore letter case, so `Inbox` and `INBOX` are one value, shown as the first in order.
fn merge_spellings(mut values: Vec<FacetValue>) -> Vec<FacetValue> {
    values.sort_unstable_by(|a, b| a.value.cmp(&b.value));
    let mut merged: BTreeMap<String, FacetValue> = BTreeMap::new();
    for value in values {
        let count = value.count;
        merged.entry(fold_value(&value.value)).and_modify(|it| it.count += count).or_insert(value);
    }
    merged.into_values().collect()
}
