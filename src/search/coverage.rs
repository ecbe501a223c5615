//! How many messages each custodian has in each period.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::task::{Share, Task, joined};
use super::{SearchError, View, Visibility};
use crate::index::{Facet, Segment};
use crate::model::PeriodLength;
use crate::query::Query;

/// By the first day of each period, or `None` for undated mail.
pub type PeriodCounts = BTreeMap<Option<Date>, u64>;

impl View<'_> {
    /// By each spelling of a custodian's name.
    pub fn coverage(
        &self,
        visibility: &Visibility,
        interval: PeriodLength,
        zone: &TimeZone,
    ) -> Result<BTreeMap<String, PeriodCounts>, SearchError> {
        let task = Cover { interval, zone: zone.clone() };
        let counted = self.scatter(&task, visibility, &self.periods_for(&Query::All))?;
        let mut custodians = BTreeMap::<String, PeriodCounts>::new();
        for (name, start, count) in counted {
            *custodians.entry(name).or_default().entry(start).or_default() += count;
        }
        Ok(custodians)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Cover {
    interval: PeriodLength,
    #[serde(with = "jiff::fmt::serde::tz::required")]
    zone: TimeZone,
}

/// A custodian, the first day of an interval, and a number of messages.
type Cells = Vec<(String, Option<Date>, u64)>;

impl Task for Cover {
    const NAME: &'static str = "coverage";
    type Answer = Cells;

    fn run(&self, share: &Share) -> Result<Cells, SearchError> {
        share.by_segment(self, |segment| self.in_segment(share, segment))
    }

    fn merge(&self, one: Cells, other: Cells) -> Cells {
        joined(one, other)
    }
}

impl Cover {
    fn in_segment(&self, share: &Share, segment: &Segment) -> Result<Cells, SearchError> {
        share.view.budget.check()?;
        let (mut messages, Self { interval, zone }) = (share.visible(segment)?, self);
        messages.intersect(segment.messages());
        let column = segment.facet(Facet::Custodian).map_err(|cause| segment.damaged(cause))?;
        let mut counts = FxHashMap::<_, u64>::default();
        for message in messages.iter() {
            let custodian = column.and_then(|column| column.term_ords(message).next());
            let day = segment.sent_time(message).map(|sent| zone.to_datetime(sent).date());
            *counts.entry((custodian, day.map(|day| interval.first_day(day)))).or_default() += 1;
        }
        let names = segment.custodians().map_err(|cause| segment.damaged(cause))?;
        let name = |ordinal: Option<u64>| names.get(ordinal? as usize).cloned();
        let named = counts.into_iter();
        Ok(named.map(|((it, start), count)| (name(it).unwrap_or_default(), start, count)).collect())
    }
}
