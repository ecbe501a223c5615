//! The queue, and one job with its tasks and the inputs that it could not take.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;
use utoipa::IntoParams;

use crate::index::Facet;
use crate::review::Key;
use crate::review::jobs::{Job, JobKind, JobState, Task, TaskState};
use crate::server::error::HttpError;
use crate::server::input::{CaseParameter, Fields, InPath, NoInput};
use crate::server::pages::frame::{Frame, Section};
use crate::server::pages::{render, wording};
use crate::server::visit::Visit;
use crate::service::{Criteria, Filter, NoticePage, Uploaded, upload_of};

pub struct JobView(pub Job);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Offset {
    offset: Option<u64>,
}

#[derive(Template)]
#[template(path = "archive/jobs.html")]
struct JobsPage {
    frame: Frame,
    jobs: Vec<JobView>,
}

#[derive(Template)]
#[template(path = "archive/job.html")]
struct JobPage {
    frame: Frame,
    view: JobView,
    uploaded: Option<Uploaded>,
    mail_url: Option<String>,
    notices: NoticePage,
}

pub fn percent(task: &Task) -> u64 {
    match task.total.filter(|total| *total > 0) {
        _ if task.state == TaskState::Done => 100,
        Some(total) => (100.0 * task.done as f64 / total as f64).min(99.0) as u64,
        None => 0,
    }
}

impl JobView {
    pub fn job(&self) -> &Job {
        &self.0
    }

    pub fn url(&self) -> String {
        let folder = if self.0.kind == JobKind::Restore { "restores" } else { "archive/jobs" };
        format!("/{folder}/{}", self.0.id)
    }

    pub fn is_moving(&self) -> bool {
        self.0.state == JobState::Queued || self.running_task().is_some()
    }

    pub fn running_task(&self) -> Option<&Task> {
        self.0.tasks.iter().find(|task| task.state == TaskState::Running)
    }

    pub fn percent(&self) -> u64 {
        self.0.tasks.iter().map(percent).sum::<u64>() / self.0.tasks.len().max(1) as u64
    }

    pub fn created(&self) -> String {
        wording::moment(Some(self.0.created), &TimeZone::UTC)
    }

    /// What an import counted under this name.
    fn figure(&self, name: &str) -> Option<u64> {
        let outputs = self.0.tasks.iter().filter_map(|task| task.output.as_ref());
        let mut summaries = outputs.flat_map(|output| [output, &output["index"]]);
        summaries.find_map(|summary| summary.get(name).and_then(Value::as_u64))
    }

    pub fn figures(&self) -> Vec<(&'static str, u64)> {
        let titles = [
            ("Read", "read"),
            ("Added", "added"),
            ("Already in the archive", "already_archived"),
            ("Failed", "failed"),
            ("Skipped", "skipped_files"),
        ];
        titles.into_iter().filter_map(|(title, name)| Some((title, self.figure(name)?))).collect()
    }

    /// Its words and its class. A job that left something out must not look simply done.
    pub fn badge(&self) -> (&'static str, &'static str) {
        let has_gaps = ["failed", "unreadable"].iter().any(|name| self.figure(name) > Some(0));
        let class = match self.0.state {
            JobState::Done if has_gaps => return ("Done, with failures", "warning"),
            JobState::Done => "good",
            JobState::Running => "busy",
            JobState::Interrupted | JobState::NeedsDecision => "warning",
            JobState::Failed => "bad",
            JobState::Queued | JobState::Cancelled | JobState::Deleting => "",
        };
        (self.0.state.title(), class)
    }

    fn is_command(&self) -> bool {
        self.0.kind == JobKind::Command
    }

    fn can_cancel(&self) -> bool {
        !self.is_command() && (self.0.state.is_active() || self.0.state == JobState::NeedsDecision)
    }

    fn can_retry(&self) -> bool {
        !self.0.attended && matches!(self.0.state, JobState::Failed | JobState::Cancelled)
    }

    fn is_export(&self) -> bool {
        self.0.kind == JobKind::Export
    }

    fn is_half_imported(&self) -> bool {
        (self.0.kind, self.0.state) == (JobKind::Upload, JobState::Cancelled)
            && self.0.tasks.iter().any(|task| task.attempt > 0)
    }

    fn was_resumed(&self) -> bool {
        self.0.tasks.first().is_some_and(|task| task.attempt > 1)
    }

    fn deletion(&self) -> &'static str {
        match self.0.kind {
            JobKind::Upload => {
                "Delete this job? Mail that it imported stays. What it could not import is no \
                 longer listed as missing."
            }
            JobKind::Export => "Delete this export and the files that the server keeps for it?",
            JobKind::Restore => "Delete this record? Mail that was restored stays in the mailbox.",
            JobKind::Command => "Delete this record? What the command did stays.",
        }
    }
}

pub async fn list(visit: Visit, Fields(it): Fields<CaseParameter>) -> Result<Response, HttpError> {
    let page = visit.call(move |service, caller| {
        let case = it.case.as_deref().filter(|name| !name.is_empty());
        Ok(JobsPage {
            frame: Frame::load(service, caller, case, Section::Archive)?,
            jobs: service.jobs(caller, case, None)?.into_iter().map(JobView).collect(),
        })
    });
    Ok(render(StatusCode::OK, &page.await?))
}

pub async fn page(
    visit: Visit,
    InPath(id): InPath<Key>,
    Fields(Offset { offset }): Fields<Offset>,
) -> Result<Response, HttpError> {
    let page = visit.call(move |service, caller| {
        let job = service.job(caller, id)?;
        if job.kind == JobKind::Restore {
            return Ok(Err(Redirect::to(&JobView(job).url())));
        }
        let case = job.case_id.map(|case| case.to_string());
        let frame = Frame::load(service, caller, case.as_deref(), Section::Archive)?;
        let uploaded =
            Uploaded::deserialize(&job.request).ok().filter(|_| job.kind == JobKind::Upload);
        let query = uploaded.as_ref().and_then(|file| {
            let everything = service.refiner("*", &Criteria::new(caller.clone())).ok()?;
            everything.with(Filter::Value(Facet::Custodian, &file.custodian))
        });
        Ok(Ok(JobPage {
            mail_url: query.filter(|_| job.state == JobState::Done).map(|it| frame.search_url(&it)),
            notices: service.job_notices(caller, id, offset.unwrap_or(0))?,
            view: JobView(job),
            uploaded,
            frame,
        }))
    });
    Ok(page.await?.map(|page| render(StatusCode::OK, &page)).into_response())
}

pub async fn cancel(
    visit: Visit,
    InPath(id): InPath<Key>,
    _: NoInput,
) -> Result<Redirect, HttpError> {
    let job = visit.call(move |service, caller| service.cancel_job(caller, id)).await?;
    Ok(Redirect::to(&JobView(job).url()))
}

pub async fn retry(
    visit: Visit,
    InPath(id): InPath<Key>,
    _: NoInput,
) -> Result<Redirect, HttpError> {
    let job = visit.call(move |service, caller| service.retry_job(caller, id)).await?;
    Ok(Redirect::to(&JobView(job).url()))
}

pub async fn delete(
    visit: Visit,
    InPath(id): InPath<Key>,
    _: NoInput,
) -> Result<Redirect, HttpError> {
    visit.call(move |service, caller| service.delete_job(caller, id)).await?;
    Ok(Redirect::to("/archive/jobs"))
}

/// A source as people know it: that of an upload without the id of its job.
pub fn shown(source: &str) -> String {
    let own = upload_of(source).and_then(|_| source.split_once('/')).map_or(source, |it| it.1);
    if own.is_empty() { String::new() } else { wording::file_name(own) }
}
