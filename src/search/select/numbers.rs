//! Counts messages by ranges of a number or a time.

use std::io;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Matches;
use super::matches::{Filter, unreadable};
use crate::index::{DocSet, Segment};
use crate::query::solr::MailField;
use crate::schema::Decimal;
use crate::search::SearchError;
use crate::search::task::{Share, Task};

pub type Interval = (Bound<Decimal>, Bound<Decimal>);

impl Matches<'_> {
    /// How many messages have a value in each interval. They may overlap.
    pub fn count_within(
        &self,
        field: &MailField,
        intervals: &[Interval],
    ) -> Result<Vec<u64>, SearchError> {
        let (filter, field) = (self.filter.clone(), field.clone());
        let mut counts =
            self.scatter(&CountIntervals { filter, field, intervals: intervals.into() })?;
        counts.resize(intervals.len(), 0);
        Ok(counts)
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountIntervals {
    filter: Arc<Filter>,
    field: MailField,
    intervals: Vec<Interval>,
}

impl Task for CountIntervals {
    const NAME: &'static str = "select-intervals";
    type Answer = Vec<u64>;

    fn run(&self, share: &Share) -> Result<Vec<u64>, SearchError> {
        let Self { filter, field, intervals } = self;
        filter.fold(self, share, |segment, hits| {
            let meter = share.view.budget.meter();
            let (mut single, mut several) = (Vec::new(), Vec::new());
            for_each_hit(segment, field, hits, |numbers| match numbers {
                [] => {}
                [number] => single.push(*number),
                _ => several.push(numbers.to_vec()),
            })?;
            single.sort_unstable();
            let mut counts = Vec::with_capacity(intervals.len());
            for interval in intervals {
                meter.spend(several.len())?;
                let below =
                    single.partition_point(|it| !(interval.0, Bound::Unbounded).contains(it));
                let within = single[below..].partition_point(|it| interval.contains(it));
                let others =
                    several.iter().filter(|all| all.iter().any(|it| interval.contains(it)));
                counts.push((within + others.count()) as u64);
            }
            Ok(counts)
        })
    }

    fn merge(&self, mut sums: Vec<u64>, more: Vec<u64>) -> Vec<u64> {
        sums.resize(self.intervals.len(), 0);
        sums.iter_mut().zip(more).for_each(|(sum, count)| *sum += count);
        sums
    }

    fn is_portable(&self) -> bool {
        self.filter.is_portable()
    }
}

/// Visits each hit's distinct values of a numeric field.
pub(super) fn for_each_hit(
    segment: &Segment,
    field: &MailField,
    hits: &DocSet,
    mut visit: impl FnMut(&[Decimal]),
) -> io::Result<()> {
    let Some(column) = field.custom().map(|(name, _)| segment.custom(name)).transpose()?.flatten()
    else {
        hits.iter().for_each(|doc| visit(built_in(segment, field, doc).as_slice()));
        return Ok(());
    };
    let entries = column.entries(|_, shown| of_shown(shown))?.into_iter();
    let (entries, mut own) = (entries.collect::<io::Result<Vec<_>>>()?, Vec::new());
    for doc in hits.iter() {
        own.clear();
        own.extend(column.ordinals(doc).map(|ordinal| entries[ordinal]));
        visit(&own);
    }
    Ok(())
}

pub(super) fn built_in(segment: &Segment, field: &MailField, doc: u32) -> Option<Decimal> {
    match field {
        MailField::Sent => segment.sent(doc).map(Decimal::from),
        MailField::Size => Some(Decimal::from(segment.size(doc) as i64)),
        _ => None,
    }
}

/// A custom number or time, from the form in which it is shown.
pub(super) fn of_shown(shown: &str) -> io::Result<Decimal> {
    let time = || shown.parse().ok().map(|time: Timestamp| time.as_second().into());
    Decimal::parse(shown).or_else(time).ok_or_else(|| unreadable("a custom field's value"))
}
