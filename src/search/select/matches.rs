use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::index::{DocSet, Segment};
use crate::model::{FileId, Period};
use crate::query::Query;
use crate::search::error::Fault;
use crate::search::evaluate::Evaluation;
use crate::search::related::Sought;
use crate::search::task::{Share, Task, joined};
use crate::search::{Scope, SearchError, View, Visibility};

/// The visible messages that match a query.
pub struct Matches<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) visibility: &'a Visibility,
    pub(super) filter: Arc<Filter>,
    count: u64,
    /// Those that have any.
    periods: Vec<Period>,
}

#[derive(Serialize, Deserialize)]
pub struct Filter {
    sought: Arc<Sought>,
    within: Option<Arc<Filter>>,
    /// Lets one process judge each segment once for all tasks. A searcher judges it for each.
    #[serde(skip)]
    judged: Mutex<HashMap<FileId, Arc<DocSet>>>,
}

impl View<'_> {
    pub fn matches<'a>(
        &'a self,
        query: &Query,
        visibility: &'a Visibility,
    ) -> Result<Matches<'a>, SearchError> {
        Matches::new(self, visibility, query, None, &self.periods_for(query))
    }
}

impl<'a> Matches<'a> {
    fn new(
        view: &'a View<'a>,
        visibility: &'a Visibility,
        query: &Query,
        within: Option<Arc<Filter>>,
        periods: &[Period],
    ) -> Result<Self, SearchError> {
        let sought = view.seek(query, Scope::Message, visibility)?;
        let task = CountMatches(Arc::new(Filter { sought, within, judged: Mutex::default() }));
        let (count, mut periods) = view.scatter(&task, visibility, periods)?;
        periods.sort_unstable();
        periods.dedup();
        Ok(Self { view, visibility, filter: task.0, count, periods })
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn narrowed(&self, query: &Query) -> Result<Self, SearchError> {
        Self::new(self.view, self.visibility, query, Some(self.filter.clone()), &self.periods)
    }

    pub(super) fn scatter<T: Task>(&self, task: &T) -> Result<T::Answer, SearchError> {
        self.view.scatter(task, self.visibility, &self.periods)
    }
}

impl Filter {
    pub fn is_portable(&self) -> bool {
        self.sought.is_portable() && self.within.as_ref().is_none_or(|it| it.is_portable())
    }

    /// What `read` makes of each segment's hits, merged.
    pub fn fold<T: Task>(
        &self,
        task: &T,
        share: &Share,
        read: impl Fn(&Segment, &DocSet) -> Result<T::Answer, Fault> + Sync,
    ) -> Result<T::Answer, SearchError> {
        share.by_segment(task, |segment| {
            share.view.budget.check()?;
            let hits = self.hits(share, segment)?;
            if hits.is_empty() {
                return Ok(Default::default());
            }
            read(segment, &hits).map_err(|fault| fault.within(segment))
        })
    }

    fn hits(&self, share: &Share, segment: &Segment) -> Result<Arc<DocSet>, SearchError> {
        let judged = || self.judged.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(hits) = judged().get(&segment.id) {
            return Ok(hits.clone());
        }
        let within = match &self.within {
            Some(wider) => segment.with_families(Arc::unwrap_or_clone(wider.hits(share, segment)?)),
            None => share.visible(segment)?,
        };
        let (plan, budget) = (self.sought.plan(share.view.schema())?, &share.view.budget);
        let matched = Evaluation { plan, segment, budget }.matches(&within)?;
        let hits = Arc::new(Scope::Message.hits(segment, matched));
        judged().insert(segment.id, hits.clone());
        Ok(hits)
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountMatches(Arc<Filter>);

impl Task for CountMatches {
    const NAME: &'static str = "select-count";
    /// With the period of each segment that has any.
    type Answer = (u64, Vec<Period>);

    fn run(&self, share: &Share) -> Result<Self::Answer, SearchError> {
        self.0.fold(self, share, |segment, hits| Ok((hits.count(), vec![segment.period])))
    }

    fn merge(&self, one: Self::Answer, other: Self::Answer) -> Self::Answer {
        (one.0 + other.0, joined(one.1, other.1))
    }

    fn is_portable(&self) -> bool {
        self.0.is_portable()
    }
}

pub(super) fn unreadable(what: &str) -> io::Error {
    io::Error::other(format!("{what} cannot be read"))
}
