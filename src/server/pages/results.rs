//! A search's total, facets and hits.

use std::collections::BTreeSet;

use askama::Template;

use super::facets::{FACETS, FacetList, VALUES_LISTED};
use super::frame::Frame;
use super::link::{Place, SearchLink, url};
use super::marked::Marked;
use super::reader::{Reader, Setting};
use super::timeline::Timeline;
use super::wording;
use crate::model::{DocumentId, PeriodLength, ProblemKind};
use crate::review::{Case, Role};
use crate::search::Hit;
use crate::server::input::CriteriaParameters;
use crate::service::{Criteria, Refiner, SearchRequest, SearchResponse, Service, ServiceError};

const PAGE: u32 = 50;

#[derive(Template)]
#[template(path = "results.html")]
pub struct Results {
    frame: Frame,
    response: SearchResponse,
    refiner: Refiner,
    link: SearchLink,
    facets: FacetList,
    timeline: Option<Timeline>,
    reader: Option<Reader>,
    /// Of the message in the reader.
    may_restore: bool,
    open_family: Option<DocumentId>,
}

/// The URL of the page before this one. Tagging can take hits out, so they are counted afresh.
pub fn earlier_page(
    service: &Service,
    link: &SearchLink,
    criteria: &Criteria,
) -> Result<String, ServiceError> {
    let Place { q, sort, cursor: Some(cursor), .. } = &link.place else {
        return Ok(link.to_first_page());
    };
    let sort = sort.unwrap_or_default();
    Ok(match service.cursor_before(q, criteria, sort, cursor, PAGE as usize)? {
        Some((cursor, skipped)) => link.to_page(&cursor, skipped.try_into().unwrap_or(u32::MAX)),
        None => link.to_first_page(),
    })
}

impl Results {
    pub fn load(
        service: &Service,
        frame: Frame,
        link: SearchLink,
        criteria: Criteria,
    ) -> Result<Self, ServiceError> {
        let place = &link.place;
        let response = service.search(&SearchRequest {
            query: place.q.clone(),
            criteria: criteria.clone(),
            sort: place.sort.unwrap_or_default(),
            limit: PAGE as usize,
            cursor: place.cursor.clone(),
            facets: FACETS.map(|(facet, _)| facet).into(),
            facet_limit: VALUES_LISTED,
            histogram: Some(PeriodLength::Day),
        })?;
        let refiner = service.refiner(&place.q, &criteria)?;
        let tags = link.criteria.case.as_ref().map(|it| service.case_tags(&frame.caller, it));
        let tags = tags.transpose()?.unwrap_or_default();
        let read = |id| Reader::load(service, id, link.clone(), &criteria, Setting::BesideList);
        let reader = place.open.filter(|_| response.total > 0).map(read).transpose()?;
        Ok(Self {
            facets: FacetList::new(&response, &tags, &refiner, &link),
            timeline: Timeline::new(&response, &refiner, &link),
            may_restore: service.restore_destinations(&frame.caller).is_ok_and(|it| !it.is_empty()),
            open_family: reader.as_ref().map(Reader::family),
            frame,
            reader,
            response,
            refiner,
            link,
        })
    }

    /// The case, unless it is closed.
    fn open_case(&self) -> Option<&Case> {
        self.frame.case.as_ref().filter(|case| !case.closed)
    }

    fn may_export(&self) -> bool {
        self.frame.caller.has(Role::Manager)
    }

    fn to_save(&self) -> String {
        let place =
            Place { q: self.link.place.q.clone(), sort: self.link.place.sort, ..Place::default() };
        url("/save", &place, &self.link.criteria)
    }

    fn to_sample(&self, case: &Case) -> String {
        let criteria = CriteriaParameters { case: None, ..self.link.criteria.clone() };
        url(&format!("/cases/{}/samples", case.id), &[("q", &self.link.place.q)], &criteria)
    }

    fn noun(&self) -> &str {
        self.response.stamp.scope.noun()
    }

    /// A message stays chosen while one of its attachments is read.
    fn is_open(&self, hit: &Hit) -> bool {
        let is_listed = |id| self.response.hits.iter().any(|hit| Some(hit.id) == id);
        let open = self.link.place.open;
        Some(hit.id) == if is_listed(open) { open } else { self.open_family }
    }

    fn to_hit(&self, hit: &Hit) -> String {
        self.link.opening(Some(hit.id))
    }

    fn day(&self, hit: &Hit) -> String {
        wording::day(hit.date, self.refiner.zone())
    }

    fn problems(hit: &Hit) -> BTreeSet<ProblemKind> {
        hit.problems.iter().map(|problem| problem.kind).collect()
    }

    fn skipped(&self) -> u32 {
        self.link.place.cursor.as_ref().and(self.link.place.skipped).unwrap_or(0)
    }

    fn range(&self) -> String {
        if self.response.hits.is_empty() {
            return "No more results".to_owned();
        }
        // Tagging can take hits out of the earlier pages.
        let others = self.response.total.saturating_sub(self.response.hits.len() as u64);
        let skipped = u64::from(self.skipped()).min(others);
        let [first, last] =
            [1, self.response.hits.len() as u64].map(|it| wording::number(&(skipped + it)));
        format!("{first}–{last} of {}", wording::number(&self.response.total))
    }

    fn next_page(&self) -> Option<String> {
        let cursor = self.response.next_cursor.as_ref()?;
        Some(self.link.to_page(cursor, self.skipped().saturating_add(PAGE)))
    }

    fn to_unsearchable(&self) -> Option<String> {
        let query = self.refiner.unsearchable().filter(|_| self.response.unsearchable > 0)?;
        Some(self.link.to_query(&query))
    }
}
