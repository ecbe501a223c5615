//! Changing the schema, going back, and comparing two generations.

use std::collections::BTreeSet;

use jiff::civil::Date;
use serde::Serialize;

use super::criteria::REPORT_DEFAULTS;
use super::{Criteria, Service, ServiceError};
use crate::archive::{Catalog, StoredSchema};
use crate::index::{IndexSummary, index_pending, rebuild_periods};
use crate::maintain::{self, Goal, ReindexPlan, Renaming, Work};
use crate::model::{DocumentId, Notice, Period, Progress};
use crate::query::read_term_list;
use crate::search::Stop;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Switching {
    No,
    /// Only if no mail that can be searched now would become pending.
    IfWhole,
    AcceptingGaps,
}

#[derive(Debug, Clone, Serialize)]
pub struct Reindexed {
    pub generation: u32,
    pub live: bool,
    #[serde(flatten)]
    pub index: IndexSummary,
    /// The attachments that the old generation has and this one lacks. Null if the old one can no
    /// longer be read.
    pub gone: Option<Vec<DocumentId>>,
}

impl Reindexed {
    /// The live generation was already what was asked for.
    pub(super) fn needlessly(generation: u32) -> Self {
        Self { generation, live: true, index: IndexSummary::default(), gone: Some(Vec::new()) }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub old_generation: u32,
    pub new_generation: u32,
    /// Both were searched as of this catalog version.
    pub version: u64,
    pub terms: Vec<TermComparison>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct TermComparison {
    pub term: String,
    /// Null where the term cannot be run.
    pub old: Option<u64>,
    pub new: Option<u64>,
    pub gained: Vec<DocumentId>,
    pub lost: Vec<DocumentId>,
    pub errors: Vec<String>,
}

pub fn goal_for_schema(text: Option<String>) -> Result<Goal, ServiceError> {
    let schema = text.map(StoredSchema::try_from).transpose();
    Ok(Goal {
        schema: schema.map_err(|error| ServiceError::Invalid(error.to_string()))?,
        renames: None,
    })
}

impl Service {
    pub fn plan_reindex(&self, goal: &Goal) -> Result<ReindexPlan, ServiceError> {
        Ok(maintain::plan(&*self.archive.catalog()?, goal))
    }

    /// The goal of a reindex that gives a custodian's mail another name.
    pub fn goal_for_renaming(
        &self,
        how: Renaming,
        old: &str,
        new: &str,
        progress: &dyn Progress,
    ) -> Result<Goal, ServiceError> {
        self.index(progress)?;
        Ok(Goal { schema: None, renames: Some(maintain::renamed(&self.archive, how, old, new)?) })
    }

    pub fn reindex(
        &self,
        goal: &Goal,
        switching: Switching,
        progress: &dyn Progress,
    ) -> Result<Reindexed, ServiceError> {
        let plan = maintain::begin(&self.archive, goal)?;
        if plan.work == Work::Nothing {
            return Ok(Reindexed::needlessly(plan.generation));
        }
        self.complete(plan.generation, false, switching, progress)
    }

    /// Indexes what has arrived since into the previous generation, and makes that live again.
    pub fn roll_back(
        &self,
        switching: Switching,
        progress: &dyn Progress,
    ) -> Result<Reindexed, ServiceError> {
        let previous = self.archive.catalog()?.previous.as_ref().map(|it| it.number);
        let previous = previous.ok_or_else(|| {
            ServiceError::Invalid("there is no previous generation to return to".into())
        })?;
        maintain::check_segments(&self.archive, previous)?;
        let catalog = self.archive.catalog()?;
        if catalog.previous.as_ref().is_some_and(|it| it.renames != catalog.generation.renames) {
            let note = "custodians get their former names back. If files were imported again under a new name \
                and added nothing, import them once more to give that name a copy";
            progress.notice(Notice::Warning(note.to_owned()));
        }
        self.complete(previous, true, switching, progress)
    }

    pub fn abandon_reindex(&self) -> Result<u32, ServiceError> {
        Ok(maintain::abandon(&self.archive)?)
    }

    pub(super) fn complete(
        &self,
        number: u32,
        is_rollback: bool,
        switching: Switching,
        progress: &dyn Progress,
    ) -> Result<Reindexed, ServiceError> {
        let mut index = match switching {
            Switching::No => maintain::catch_up(&self.archive, number, progress)?,
            _ => maintain::switch(
                &self.archive,
                number,
                is_rollback,
                switching == Switching::AcceptingGaps,
                progress,
            )?,
        };
        if switching != Switching::No {
            index.unreadable = 0;
            index.add(&index_pending(&self.archive, &mut Default::default(), progress)?);
        }
        let catalog = self.archive.catalog()?;
        let live = catalog.generation.number == number;
        let old = if live { catalog.previous.as_ref() } else { Some(&catalog.generation) };
        let gone = old
            .zip(catalog.generation_numbered(number))
            .map(|(old, new)| maintain::vanished_ids(&self.archive, old, new));
        let gone = gone.transpose()?.flatten();
        maintain::drop_previous_if_lost(&self.archive)?;
        Ok(Reindexed { generation: number, live, index, gone })
    }

    /// Each name is `undated`, or a year, month or day, and stands for the periods that it touches.
    pub fn reindex_periods(
        &self,
        names: &[String],
        progress: &dyn Progress,
    ) -> Result<IndexSummary, ServiceError> {
        let (catalog, mut periods) = (self.archive.catalog()?, BTreeSet::new());
        for name in names {
            periods.extend(periods_named(&catalog, name.trim()).map_err(ServiceError::Invalid)?);
        }
        Ok(rebuild_periods(&self.archive, &periods, progress)?)
    }

    /// Runs each term under the live generation and the next, or else the previous and the live.
    pub fn compare(&self, terms: &str, criteria: &Criteria) -> Result<Comparison, ServiceError> {
        let list =
            read_term_list(terms).map_err(|error| ServiceError::Invalid(error.to_string()))?;
        let catalog = self.archive.catalog()?;
        let pair = match (&catalog.previous, &catalog.next) {
            (_, Some(next)) => [&catalog.generation, next],
            (Some(previous), None) => [previous, &catalog.generation],
            (None, None) => {
                return Err(ServiceError::Invalid(
                    "there is only one generation; give --schema FILE to build another".into(),
                ));
            }
        };
        let version =
            pair.map(|it| catalog.indexed_through(it).0).into_iter().chain(criteria.as_of).min();
        let criteria = Criteria { as_of: version, ..criteria.clone() };
        let mut session = self.session(&criteria, REPORT_DEFAULTS, Some(catalog.version))?;
        let mut rows = Vec::new();
        for term in list.terms.into_iter().map(|term| term.text) {
            let (mut hits, mut errors) = ([None, None], Vec::new());
            for (hits, generation) in hits.iter_mut().zip(pair) {
                session.view.generation = generation.number;
                session.renew_budget();
                match session
                    .parse(&term)
                    .and_then(|parsed| Ok(session.view.ids(&session.selection(parsed.query))?))
                {
                    Ok(ids) => *hits = Some(ids),
                    Err(
                        error @ (ServiceError::Archive(_)
                        | ServiceError::NoSearcher(_)
                        | ServiceError::Stopped(Stop::Cancelled)),
                    ) => return Err(error),
                    Err(error) => errors.push(format!("generation {}: {error}", generation.number)),
                }
            }
            let [old, new] = hits.each_ref().map(|ids| ids.as_ref().map(|ids| ids.len() as u64));
            let [before, after] = hits.map(Option::unwrap_or_default);
            let only_in = |own: &[DocumentId], other: &[DocumentId]| {
                own.iter().copied().filter(|id| other.binary_search(id).is_err()).collect()
            };
            rows.push(TermComparison {
                term,
                old,
                new,
                gained: only_in(&after, &before),
                lost: only_in(&before, &after),
                errors,
            });
        }
        let (old_generation, new_generation) = (pair[0].number, pair[1].number);
        Ok(Comparison {
            old_generation,
            new_generation,
            version: version.unwrap_or_default(),
            terms: rows,
            warnings: list.notes,
        })
    }
}

fn periods_named(catalog: &Catalog, name: &str) -> Result<Vec<Period>, String> {
    let days =
        |first: &str, end: fn(Date) -> Date| first.parse::<Date>().ok().map(|day| (day, end(day)));
    let days = days(name, |day| day)
        .or(days(&format!("{name}-01"), Date::last_of_month))
        .or(days(&format!("{name}-01-01"), Date::last_of_year));
    if days.is_none() && !name.eq_ignore_ascii_case("undated") {
        return Err(format!(
            "{name:?} is not a period; write 2019, 2019-03, 2019-03-04 or undated"
        ));
    }
    let length = catalog.generation.schema.period;
    let touches = |period: &Period| match (period.first_day(), days) {
        (Some(own), Some((first, last))) => length.first_day(first) <= own && own <= last,
        (own, days) => own.is_none() && days.is_none(),
    };
    let periods: Vec<Period> =
        catalog.generation.segments.iter().map(|it| it.period).filter(touches).collect();
    if periods.is_empty() { Err(format!("the index has no mail of {name}")) } else { Ok(periods) }
}
