//! The form for a restore, with the earlier ones, and each one's own page.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::http::Uri;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use utoipa::IntoParams;

use super::choices::Choices;
use super::frame::{Frame, Section};
use super::link::url;
use super::{render, status_beside, wording};
use crate::export;
use crate::query::Syntax;
use crate::review::Key;
use crate::review::jobs::JobState;
use crate::search::Scope;
use crate::server::api::restores::{RestoreParameters, ResumeRestoreParameters};
use crate::server::app::App;
use crate::server::error::HttpError;
use crate::server::input::{CriteriaParameters, Fields, InPath, Input};
use crate::server::visit::Visit;
use crate::service::{Destination, NoticePage, Restore, zone_named};

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/restores", get(new).post(create))
        .route("/restores/{job}", get(page))
        .route("/restores/{job}/resume", post(resume))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Start {
    q: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct NoticesFrom {
    offset: Option<u64>,
}

#[derive(Template)]
#[template(path = "restores/new.html")]
struct FormPage {
    frame: Frame,
    given: RestoreParameters,
    choices: Choices,
    destinations: Vec<Destination>,
    tags: Vec<String>,
    earlier: Vec<Shown>,
    failure: Option<HttpError>,
}

#[derive(Template)]
#[template(path = "restores/restore.html")]
struct RestorePage {
    frame: Frame,
    shown: Shown,
    notices: NoticePage,
    failure: Option<HttpError>,
}

struct Shown {
    restore: Restore,
}

impl Shown {
    fn url(&self) -> String {
        format!("/restores/{}", self.restore.id)
    }

    fn message_url(&self, id: &str) -> String {
        let case = CriteriaParameters::in_case(self.restore.case.map(|case| case.to_string()));
        url(&format!("/messages/{id}"), &(), &case)
    }

    fn started(&self) -> String {
        let zone = zone_named(&self.restore.request.criteria.tz).unwrap_or(jiff::tz::TimeZone::UTC);
        wording::moment(Some(self.restore.created), &zone)
    }

    fn is_moving(&self) -> bool {
        matches!(self.restore.state, JobState::Queued | JobState::Running)
    }

    fn can_resume(&self) -> bool {
        !self.is_moving() && !matches!(self.restore.state, JobState::Done | JobState::Deleting)
    }

    /// Its class and its words.
    fn badge(&self) -> (&'static str, &'static str) {
        match self.restore.state {
            JobState::Done if self.restore.tally.failed > 0 => ("warning", "Done, with failures"),
            state @ JobState::Done => ("good", state.title()),
            state @ JobState::Failed => ("bad", state.title()),
            state => (if self.is_moving() { "busy" } else { "warning" }, state.title()),
        }
    }
}

impl FormPage {
    /// Each once, with whether it is chosen.
    fn servers(&self) -> Vec<(String, bool)> {
        let mut servers: Vec<_> =
            self.destinations.iter().map(|it| it.server.to_string()).collect();
        servers.sort();
        servers.dedup();
        servers.into_iter().map(|it| (it.clone(), Some(it) == self.given.server)).collect()
    }
}

fn text_of(value: &Option<String>) -> &str {
    value.as_deref().unwrap_or_default()
}

async fn new(visit: Visit, Input { own, criteria }: Input<Start>) -> Result<Response, HttpError> {
    form(visit, criteria, RestoreParameters { q: own.q, ..RestoreParameters::default() }, None)
        .await
}

async fn form(
    visit: Visit,
    mut criteria: CriteriaParameters,
    mut given: RestoreParameters,
    failure: Option<HttpError>,
) -> Result<Response, HttpError> {
    let frame = Frame::settle(&visit, &mut criteria, Section::Exports).await?;
    if !frame.has_mail() {
        return Ok(Redirect::to("/cases").into_response());
    }
    let choices = Choices::new(&criteria, Syntax::Simple, Scope::Message);
    let page = visit.call(move |service, caller| {
        let case = criteria.case.as_deref();
        let earlier = service.restores(caller, case)?.into_iter();
        let earlier = earlier.map(|restore| Shown { restore }).collect();
        let tags = case.map(|case| service.case_tags(caller, case)).transpose()?;
        let tags: Vec<String> = tags.into_iter().flatten().map(|tag| tag.name).collect();
        if failure.is_none() {
            given.into = Some("Restored".to_owned());
            given.withhold =
                tags.iter().filter(|it| export::sounds_privileged(it)).cloned().collect();
        }
        let destinations = service.restore_destinations(caller)?;
        Ok(FormPage { frame, given, choices, destinations, tags, earlier, failure })
    });
    let page = page.await?;
    Ok(render(status_beside(&page.failure), &page))
}

async fn create(
    visit: Visit,
    uri: Uri,
    Input { own, criteria }: Input<RestoreParameters>,
) -> Result<Response, HttpError> {
    match own.clone().submit(&visit, uri, criteria.clone()).await {
        Ok(restore) => Ok(Redirect::to(&Shown { restore }.url()).into_response()),
        Err(failure) => form(visit, criteria, own, Some(failure)).await,
    }
}

async fn page(
    visit: Visit,
    InPath(id): InPath<Key>,
    Fields(NoticesFrom { offset }): Fields<NoticesFrom>,
) -> Result<Response, HttpError> {
    show(visit, id, offset.unwrap_or(0), None).await
}

async fn show(
    visit: Visit,
    id: Key,
    offset: u64,
    failure: Option<HttpError>,
) -> Result<Response, HttpError> {
    let page = visit.call(move |service, caller| {
        let restore = service.restore(caller, id)?;
        let case = restore.case.map(|case| case.to_string());
        let frame = Frame::load(service, caller, case.as_deref(), Section::Exports)?;
        let notices = service.job_notices(caller, id, offset)?;
        Ok(RestorePage { frame, shown: Shown { restore }, notices, failure })
    });
    let page = page.await?;
    Ok(render(status_beside(&page.failure), &page))
}

async fn resume(
    visit: Visit,
    InPath(id): InPath<Key>,
    uri: Uri,
    Fields(it): Fields<ResumeRestoreParameters>,
) -> Result<Response, HttpError> {
    match it.submit(&visit, uri, id).await {
        Ok(restore) => Ok(Redirect::to(&Shown { restore }.url()).into_response()),
        Err(failure) => show(visit, id, 0, Some(failure)).await,
    }
}
