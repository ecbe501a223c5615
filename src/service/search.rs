use std::time::Instant;

use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::criteria::{SEARCH_DEFAULTS, Session};
use super::cursor::Cursor;
use super::field_names::{known_facets, known_sort};
use super::{Criteria, Service, ServiceError, Stamp};
use crate::index::Facet;
use crate::model::PeriodLength;
use crate::search::{FacetRequest, Facets, Hit, Page, Ranking, Selection, Sort};

/// Beyond this many, hits come by cursor or as a stream.
const MOST_HITS: usize = 10_000;
/// A stream ranks this many hits in one pass, and loads them a few at a time.
const HITS_PER_PASS: usize = if cfg!(test) { 7 } else { 200_000 };
const HITS_PER_LOAD: usize = 2_000;

#[derive(Debug, Clone)]
#[cfg_attr(test, derive(Default))]
pub struct SearchRequest {
    pub query: String,
    pub criteria: Criteria,
    pub sort: Sort,
    pub limit: usize,
    pub cursor: Option<String>,
    pub facets: Vec<Facet>,
    /// How many values of each facet to list.
    pub facet_limit: usize,
    pub histogram: Option<PeriodLength>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct SearchResponse {
    /// Exact.
    pub total: u64,
    /// The query as it was understood, fully parenthesised.
    pub reading: String,
    pub warnings: Vec<String>,
    /// Messages (in document scope, documents) within the query's custodians and dates that have
    /// a part which could not be read.
    pub unsearchable: u64,
    #[serde(flatten)]
    pub stamp: Stamp,
    #[serde(flatten)]
    pub facets: Facets,
    pub next_cursor: Option<String>,
    /// Milliseconds to parse the query, count its hits and pick the best.
    pub search_ms: f64,
    /// The same, with loading the hits and making their snippets.
    pub took_ms: f64,
    pub hits: Vec<Hit>,
}

/// Hits in their order, a few at a time, all from one catalog version.
pub struct HitStream<'a> {
    session: Session<'a>,
    selection: Selection,
    sort: Sort,
    ranking: Ranking,
    loaded: usize,
    /// How many hits may still be ranked after this pass.
    wanted: usize,
}

impl Service {
    pub fn search(&self, request: &SearchRequest) -> Result<SearchResponse, ServiceError> {
        if request.limit > MOST_HITS {
            let reason =
                format!("a page holds at most {MOST_HITS} hits; follow the cursor for more");
            return Err(ServiceError::Invalid(reason));
        }
        let started = Instant::now();
        let (mut response, mut stream) = self.stream(request)?;
        while let Some(hits) = stream.next_hits()? {
            response.hits.extend(hits);
        }
        Ok(SearchResponse {
            took_ms: milliseconds_since(started),
            next_cursor: stream.cursor(),
            ..response
        })
    }

    /// The cursor of the `size` hits that now come just before those of `cursor`, and how many
    /// hits lie before them. `None` if they are the first.
    pub fn cursor_before(
        &self,
        query: &str,
        criteria: &Criteria,
        sort: Sort,
        cursor: &str,
        size: usize,
    ) -> Result<Option<(String, usize)>, ServiceError> {
        let cursor = Cursor::decode(cursor)?;
        let session = self.session(criteria, SEARCH_DEFAULTS, Some(cursor.version))?;
        let sort = known_sort(sort, session.view.schema())?;
        let selection = session.selection(session.parse(query)?.query);
        let last = cursor.position_in(&selection, sort)?;
        let start = session.view.page_ending_at(&selection, sort, last, size)?;
        let encode = |after| Cursor::encode(cursor.version, after, &selection, sort);
        Ok(start.map(|(after, skipped)| (encode(after), skipped)))
    }

    /// The response without its hits and cursor, and a stream of any number of hits.
    pub fn stream(
        &self,
        request: &SearchRequest,
    ) -> Result<(SearchResponse, HitStream<'_>), ServiceError> {
        let started = Instant::now();
        let cursor = request.cursor.as_deref().map(Cursor::decode).transpose()?;
        let session =
            self.session(&request.criteria, SEARCH_DEFAULTS, cursor.as_ref().map(|it| it.version))?;
        let parsed = session.parse(&request.query)?;
        let sort = known_sort(request.sort, session.view.schema())?;
        let selection = session.selection(parsed.query);
        let after = cursor.map(|cursor| cursor.position_in(&selection, sort)).transpose()?;
        let facets = FacetRequest {
            facets: known_facets(&request.facets, session.view.schema())?,
            limit: request.facet_limit,
            histogram: request.histogram,
            zone: session.zone.clone(),
        };
        let limit = request.limit.min(HITS_PER_PASS);
        let mut ranking = session.view.rank(&selection, Page { sort, limit, after }, &facets)?;
        let search_ms = milliseconds_since(started);

        let mut warnings = [parsed.warnings, session.gap_warnings()].concat();
        warnings.extend(session.undated_warning(&selection)?);
        let is_later_page = request.cursor.is_some();
        let detail =
            json!({ "query": request.query, "total": ranking.total, "later_page": is_later_page });
        session.record("search", detail)?;
        let response = SearchResponse {
            total: ranking.total,
            reading: parsed.reading,
            warnings,
            unsearchable: session.view.unsearchable(&selection)?,
            stamp: session.stamp.clone(),
            facets: std::mem::take(&mut ranking.facets),
            next_cursor: None,
            search_ms,
            took_ms: milliseconds_since(started),
            hits: Vec::new(),
        };
        let wanted = request.limit - limit;
        Ok((response, HitStream { session, selection, sort, ranking, loaded: 0, wanted }))
    }
}

impl HitStream<'_> {
    pub fn zone(&self) -> &TimeZone {
        &self.session.zone
    }

    pub fn next_hits(&mut self) -> Result<Option<Vec<Hit>>, ServiceError> {
        // The time limit is not for however long the reader takes.
        self.session.renew_budget();
        if self.loaded == self.ranking.hits_on_page() {
            if self.ranking.next.is_none() || self.wanted == 0 {
                return Ok(None);
            }
            let page = Page {
                sort: self.sort,
                limit: self.wanted.min(HITS_PER_PASS),
                after: self.ranking.next,
            };
            self.ranking =
                self.session.view.rank(&self.selection, page, &FacetRequest::default())?;
            (self.loaded, self.wanted) = (0, self.wanted - page.limit);
        }
        let part = self.loaded..self.ranking.hits_on_page().min(self.loaded + HITS_PER_LOAD);
        self.loaded = part.end;
        let mut hits = self.session.view.hits(&self.ranking, part)?;
        self.session.show_tags(&mut hits)?;
        Ok(Some(hits))
    }

    /// Once the stream has ended: where the hits go on, if they do.
    pub fn cursor(&self) -> Option<String> {
        let version = self.session.view.catalog.version;
        self.ranking.next.map(|after| Cursor::encode(version, after, &self.selection, self.sort))
    }
}

pub(super) fn milliseconds_since(started: Instant) -> f64 {
    started.elapsed().as_micros() as f64 / 1000.0
}
