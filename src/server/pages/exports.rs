//! The list of exports, the form for a new one, and each one's own page.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use jiff::tz::TimeZone;
use serde::Deserialize;
use utoipa::IntoParams;

use super::choices::Choices;
use super::frame::{Frame, Section};
use super::link::url;
use super::{render, wording};
use crate::export::{self, Field, Format, Resolution};
use crate::model::{DocumentId, PeriodLength};
use crate::query::Syntax;
use crate::review::Key;
use crate::review::jobs::{JobState, TaskState};
use crate::search::Scope;
use crate::server::api::exports::{ExportParameters, ResumeParameters};
use crate::server::app::App;
use crate::server::error::HttpError;
use crate::server::input::{CriteriaParameters, Fields, InPath, Input, NoInput};
use crate::server::visit::Visit;
use crate::service::{Criteria, CustodianCoverage, Export, Numbering, SearchRequest, zone_named};

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/exports", get(list).post(create))
        .route("/exports/new", get(new))
        .route("/exports/{job}", get(page))
        .route("/exports/{job}/cancel", post(cancel))
        .route("/exports/{job}/resume", post(resume))
        .route("/exports/{job}/delete", post(delete))
}

const FORMATS: [(Format, &str, &str); 4] = [
    (
        Format::Loadfile,
        "Production",
        "For the other side: Bates numbers, natives, extracted text and a DAT load file.",
    ),
    (
        Format::Mbox,
        "Mailboxes",
        "An mbox for each custodian, which Thunderbird and other mail programs open.",
    ),
    (
        Format::Native,
        "Original files",
        "Each message as its .eml or .msg file, in the custodian’s folders.",
    ),
    (
        Format::Csv,
        "Spreadsheet",
        "A CSV of dates, people, subjects and hashes, without the mail itself.",
    ),
];

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Start {
    q: Option<String>,
}

#[derive(Template)]
#[template(path = "exports/list.html")]
struct ListPage {
    frame: Frame,
    exports: Vec<Shown>,
}

#[derive(Template)]
#[template(path = "exports/export.html")]
struct ExportPage {
    frame: Frame,
    shown: Shown,
}

#[derive(Template)]
#[template(path = "exports/new.html")]
struct FormPage {
    frame: Frame,
    given: ExportParameters,
    choices: Choices,
    custodians: Vec<CustodianCoverage>,
    tags: Vec<String>,
    numbering: Numbering,
    /// The search's total, and what it counts.
    hits: Option<(u64, &'static str)>,
    warnings: Vec<String>,
    failure: Option<HttpError>,
}

struct Shown {
    export: Export,
    zone: TimeZone,
}

impl Shown {
    fn new(export: Export) -> Self {
        Self { zone: zone_named(&export.request.criteria.tz).unwrap_or(TimeZone::UTC), export }
    }

    fn url(&self) -> String {
        format!("/exports/{}", self.export.id)
    }

    fn download(&self, parameter: &str, value: &str) -> String {
        let path = format!("/api/v1/exports/{}/download", self.export.id);
        url(&path, &[(parameter, value)], &CriteriaParameters::default())
    }

    fn document_url(&self, id: &DocumentId) -> String {
        let case = CriteriaParameters::in_case(self.export.case.map(|case| case.to_string()));
        url(&format!("/messages/{id}"), &(), &case)
    }

    fn started(&self) -> String {
        wording::moment(Some(self.export.created), &self.zone)
    }

    fn format(&self) -> &'static str {
        FORMATS.iter().find(|it| it.0 == self.export.request.asked.format).map_or("", |it| it.1)
    }

    fn is_mbox(&self) -> bool {
        self.export.request.asked.format == Format::Mbox
    }

    fn is_moving(&self) -> bool {
        matches!(self.export.state, JobState::Queued | JobState::Running)
    }

    /// Its class and its words.
    fn badge(&self) -> (&'static str, &'static str) {
        let is_incomplete = self.export.manifest.as_ref().is_some_and(|it| !it.complete);
        let class = match self.export.state {
            JobState::Done if is_incomplete => return ("warning", "Done, with gaps"),
            JobState::Done => "good",
            JobState::Queued | JobState::Running => "busy",
            JobState::Failed => "bad",
            JobState::NeedsDecision | JobState::Interrupted => "warning",
            JobState::Cancelled | JobState::Deleting => "",
        };
        (class, self.export.state.title())
    }

    fn bates(&self) -> Option<(&String, &String)> {
        let manifest = self.export.manifest.as_ref()?;
        manifest.first_bates.as_ref().zip(manifest.last_bates.as_ref())
    }

    /// The files that speak for the whole export, each with what it is.
    fn reports(&self) -> Vec<(&str, &'static str)> {
        let files = self.export.manifest.iter().flat_map(|it| &it.files).map(|it| it.path.as_str());
        let described = files.chain([export::MANIFEST]).filter_map(|path| {
            let (_, meaning) = [
                ("production.dat", "The load file"),
                ("metadata-", "The table"),
                ("privilege-log", "What was withheld, and why"),
                ("left-out.csv", "Everything that is missing or replaced"),
                ("converted.csv", "Messages that are not in their original form"),
                ("SHA256SUMS", "The hash of every file"),
                (export::MANIFEST, "Counts and hashes"),
            ]
            .into_iter()
            .find(|(start, _)| path.starts_with(start) && !path.ends_with(".mbox"))?;
            Some((path, meaning))
        });
        let mut reports: Vec<_> = described.collect();
        reports.sort_by_key(|(path, _)| !path.ends_with(".dat") && !path.starts_with("metadata-"));
        reports
    }
}

impl FormPage {
    fn formats(&self) -> impl Iterator<Item = (&'static str, &'static str, &'static str, bool)> {
        let chosen = self.given.format;
        FORMATS
            .into_iter()
            .map(move |(it, title, hint)| (it.name(), title, hint, chosen == Some(it)))
    }

    fn template(&self) -> &str {
        self.given.template.as_deref().unwrap_or_default()
    }

    fn fields(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        Field::ALL.iter().map(|(_, name, meaning)| (*name, *meaning))
    }
}

fn text_of<T: ToString>(value: &Option<T>) -> String {
    value.as_ref().map(T::to_string).unwrap_or_default()
}

/// A link from a search leads straight to the form.
async fn list(
    visit: Visit,
    Input { own, mut criteria }: Input<Start>,
) -> Result<Response, HttpError> {
    if own.q.is_some() {
        return new(visit, Input { own, criteria }).await;
    }
    let frame = Frame::settle(&visit, &mut criteria, Section::Exports).await?;
    let exports =
        visit.call(move |service, caller| service.exports(caller, criteria.case.as_deref()));
    let exports = exports.await?.into_iter().map(Shown::new).collect();
    Ok(render(StatusCode::OK, &ListPage { frame, exports }))
}

async fn new(visit: Visit, Input { own, criteria }: Input<Start>) -> Result<Response, HttpError> {
    form(visit, criteria, ExportParameters { q: own.q, ..ExportParameters::default() }, None).await
}

async fn form(
    visit: Visit,
    mut criteria: CriteriaParameters,
    mut given: ExportParameters,
    failure: Option<HttpError>,
) -> Result<Response, HttpError> {
    let frame = Frame::settle(&visit, &mut criteria, Section::Exports).await?;
    if !frame.has_mail() {
        return Ok(Redirect::to("/cases").into_response());
    }
    let choices = Choices::new(&criteria, Syntax::Simple, Scope::Message);
    let page = visit.run(criteria, move |service, criteria| {
        let numbering = service.numbering(&criteria)?;
        let everything =
            Criteria { case: criteria.case.clone(), ..Criteria::new(criteria.caller.clone()) };
        let coverage = service.coverage(&everything, PeriodLength::Year)?;
        let tags = criteria.case.as_ref().map(|case| service.case_tags(&criteria.caller, case));
        let tags: Vec<String> =
            tags.transpose()?.into_iter().flatten().map(|tag| tag.name).collect();
        if failure.is_none() {
            given.withhold =
                tags.iter().filter(|it| export::sounds_privileged(it)).cloned().collect();
            given.format = Some(if frame.case.is_some() { Format::Loadfile } else { Format::Mbox });
        }
        given.template.get_or_insert_with(|| numbering.template.clone());
        let query = given.q.clone().filter(|query| !query.trim().is_empty() && failure.is_none());
        let found = query.map(|query| {
            let (sort, facets) = Default::default();
            let (limit, cursor, facet_limit, histogram) = (0, None, 0, None);
            service.search(&SearchRequest {
                query,
                criteria,
                sort,
                limit,
                cursor,
                facets,
                facet_limit,
                histogram,
            })
        });
        let hits = found.and_then(Result::ok).map(|it| (it.total, it.stamp.scope.noun()));
        let (custodians, warnings) = (coverage.custodians, coverage.warnings);
        Ok(FormPage { frame, given, choices, custodians, tags, numbering, hits, warnings, failure })
    });
    let page = page.await?;
    Ok(render(page.failure.as_ref().map_or(StatusCode::OK, HttpError::status), &page))
}

/// The form has every format's boxes, and only the chosen one's count.
async fn create(
    visit: Visit,
    Input { own, criteria }: Input<ExportParameters>,
) -> Result<Response, HttpError> {
    let mut meant = own.clone();
    if meant.format != Some(Format::Loadfile) {
        (meant.bates_prefix, meant.bates_start, meant.bates_digits) = (None, None, None);
        (meant.template, meant.produce_attachments) = (None, false);
    }
    meant.produce_attachments &= !meant.withhold.is_empty();
    match meant.submit(&visit, criteria.clone()).await {
        Ok(export) => Ok(Redirect::to(&Shown::new(export).url()).into_response()),
        Err(failure) => form(visit, criteria, own, Some(failure)).await,
    }
}

async fn page(visit: Visit, InPath(id): InPath<Key>, _: NoInput) -> Result<Response, HttpError> {
    let page = visit.call(move |service, caller| {
        let export = service.export(caller, id)?;
        let case = export.case.map(|case| case.to_string());
        let frame = Frame::load(service, caller, case.as_deref(), Section::Exports)?;
        Ok(ExportPage { frame, shown: Shown::new(export) })
    });
    Ok(render(StatusCode::OK, &page.await?))
}

async fn cancel(visit: Visit, InPath(id): InPath<Key>, _: NoInput) -> Result<Redirect, HttpError> {
    let export = visit.call(move |service, caller| service.cancel_export(caller, id)).await?;
    Ok(Redirect::to(&Shown::new(export).url()))
}

async fn resume(
    visit: Visit,
    InPath(id): InPath<Key>,
    Fields(it): Fields<ResumeParameters>,
) -> Result<Redirect, HttpError> {
    let export =
        visit.call(move |service, caller| service.resume_export(caller, id, it.on_conflict));
    Ok(Redirect::to(&Shown::new(export.await?).url()))
}

async fn delete(visit: Visit, InPath(id): InPath<Key>, _: NoInput) -> Result<Redirect, HttpError> {
    let case = visit.call(move |service, caller| {
        let case = service.export(caller, id)?.case;
        service.delete_export(caller, id).map(|()| case)
    });
    Ok(Redirect::to(
        &case.await?.map_or("/exports".to_owned(), |case| format!("/exports?case={case}")),
    ))
}
