use std::sync::Arc;

use axum::http::header::{LOCATION, RANGE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, OpenApi, ToSchema};

use crate::export::{Format, Resolution};
use crate::review::Key;
use crate::server::access::header;
use crate::server::app::App;
use crate::server::error::HttpError;
use crate::server::input::{
    CaseParameter, CriteriaParameters, Fields, InPath, Input, NoInput, choice, flag, given, lines,
};
use crate::server::ranges;
use crate::server::visit::Visit;
use crate::service::{DownloadRequest, Export, ExportRequest, Numbering};
use crate::storage::Location;

#[derive(OpenApi)]
#[openapi(paths(
    list_exports,
    create_export,
    export_numbering,
    read_export,
    cancel_export,
    resume_export,
    download_export,
    delete_export
))]
pub struct Description;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/v1/exports", get(list_exports).post(create_export))
        .route("/api/v1/exports/numbering", get(export_numbering))
        .route("/api/v1/exports/{job}", get(read_export).delete(delete_export))
        .route("/api/v1/exports/{job}/cancel", post(cancel_export))
        .route("/api/v1/exports/{job}/resume", post(resume_export))
        .route("/api/v1/exports/{job}/download", get(download_export))
}

#[derive(Clone, Default, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct ExportParameters {
    /// The search whose hits are exported, each with its whole family.
    pub q: Option<String>,
    /// Only their mail. Without `q`, all of it.
    #[serde(default, deserialize_with = "lines")]
    #[param(explode = true)]
    pub custodians: Vec<String>,
    /// Required.
    #[serde(default, deserialize_with = "choice")]
    pub format: Option<Format>,
    /// What to call it.
    #[serde(default, deserialize_with = "given")]
    pub name: Option<String>,
    /// A new or empty folder on the server, or an `hdfs://` or `s3://` URL; for administrators only. By
    /// default the export is kept in the archive.
    #[serde(default, deserialize_with = "given")]
    pub out: Option<String>,
    /// How much mail goes in one part; 1 GiB by default.
    #[serde(default, deserialize_with = "given")]
    pub part_bytes: Option<u64>,
    /// The columns of a `csv` or a `loadfile`, one to a line: `FIELD` or `Heading = FIELD`.
    #[serde(default, deserialize_with = "given")]
    pub template: Option<String>,
    /// By default that of the case's last production, or `PROD`.
    #[serde(default, deserialize_with = "given")]
    pub bates_prefix: Option<String>,
    /// By default the next free number.
    #[serde(default, deserialize_with = "given")]
    pub bates_start: Option<u64>,
    /// By default as before, or 7.
    #[serde(default, deserialize_with = "given")]
    pub bates_digits: Option<u8>,
    /// The tags whose documents are withheld and logged.
    #[serde(default, deserialize_with = "lines")]
    #[param(explode = true)]
    pub withhold: Vec<String>,
    /// Produce the untagged attachments of a withheld document.
    #[serde(default, deserialize_with = "flag")]
    pub produce_attachments: bool,
    /// Decides beforehand, in place of stopping.
    #[serde(default, deserialize_with = "choice")]
    pub on_conflict: Option<Resolution>,
}

impl ExportParameters {
    pub async fn submit(
        self,
        visit: &Visit,
        criteria: CriteriaParameters,
    ) -> Result<Export, HttpError> {
        let missing = || {
            HttpError::bad_parameter(
                "format",
                "`format` is missing: mbox, native, csv or loadfile.",
            )
        };
        let request = ExportRequest {
            name: self.name,
            query: self.q.unwrap_or_default(),
            custodians: self.custodians,
            format: self.format.ok_or_else(missing)?,
            out: self.out.map(|out| destination(visit, &out)).transpose()?,
            part_bytes: self.part_bytes,
            template: self.template,
            bates_prefix: self.bates_prefix,
            bates_start: self.bates_start,
            bates_digits: self.bates_digits,
            withhold: self.withhold,
            produce_attachments: self.produce_attachments,
            on_conflict: self.on_conflict,
        };
        visit
            .run(criteria, move |service, criteria| service.create_export(&criteria, request))
            .await
    }
}

/// Reading a path looks at the disk, so even that is not done for others.
fn destination(visit: &Visit, text: &str) -> Result<Location, HttpError> {
    if !visit.caller.has_whole_archive() {
        return Err(HttpError::new(
            StatusCode::FORBIDDEN,
            "Only an administrator may name an output URL.",
        ));
    }
    if !text.starts_with('/') && !text.contains(":/") {
        return Err(HttpError::bad_parameter("out", "Give the folder's whole path, or a URL."));
    }
    Location::parse(text).map_err(|error| HttpError::bad_parameter("out", error))
}

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct ResumeParameters {
    /// For an export that needs a decision. Without it, the tags are read again.
    #[serde(default, deserialize_with = "choice")]
    pub on_conflict: Option<Resolution>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DownloadParameters {
    /// Of an mbox, only this custodian's mailbox.
    custodian: Option<String>,
    /// Only `manifest.json`, or one of the `files` in it.
    file: Option<String>,
    /// An mbox's parts and reports in a zip, as the other formats always are.
    #[serde(default, deserialize_with = "flag")]
    #[param(required = false)]
    zip: bool,
}

#[derive(Serialize, ToSchema)]
struct ExportList {
    /// Newest first.
    exports: Vec<Export>,
}

/// List exports
///
/// A case manager gets those of their cases, and an administrator all.
#[utoipa::path(
    get,
    path = "/api/v1/exports",
    params(CaseParameter),
    responses((status = OK, description = "The exports", body = ExportList))
)]
async fn list_exports(
    visit: Visit,
    Fields(it): Fields<CaseParameter>,
) -> Result<Json<ExportList>, HttpError> {
    let exports = visit.call(move |service, caller| service.exports(caller, it.case.as_deref()));
    Ok(Json(ExportList { exports: exports.await? }))
}

/// Ask for an export (case managers)
#[utoipa::path(
    post,
    path = "/api/v1/exports",
    request_body(content(
        (Input<ExportParameters> = "application/json"),
        (Input<ExportParameters> = "application/x-www-form-urlencoded")
    )),
    responses((status = ACCEPTED, description = "It is queued", body = Export))
)]
async fn create_export(
    visit: Visit,
    Input { own, criteria }: Input<ExportParameters>,
) -> Result<Response, HttpError> {
    let export = own.submit(&visit, criteria).await?;
    let place = [(LOCATION, format!("/api/v1/exports/{}", export.id))];
    Ok((StatusCode::ACCEPTED, place, Json(export)).into_response())
}

/// Say how the next production will be numbered
#[utoipa::path(
    get,
    path = "/api/v1/exports/numbering",
    params(CaseParameter),
    responses((status = OK, description = "The next Bates number, and the last field template", body = Numbering))
)]
async fn export_numbering(
    visit: Visit,
    Fields(it): Fields<CaseParameter>,
) -> Result<Json<Numbering>, HttpError> {
    let criteria = CriteriaParameters::in_case(it.case);
    visit
        .call(move |service, caller| service.numbering(&criteria.asked_by(caller.clone())))
        .await
        .map(Json)
}

/// Say how far an export has come, or what it holds
#[utoipa::path(
    get,
    path = "/api/v1/exports/{job}",
    params(("job" = String, Path)),
    responses((status = OK, description = "The export", body = Export))
)]
async fn read_export(
    visit: Visit,
    InPath(id): InPath<Key>,
    _: NoInput,
) -> Result<Json<Export>, HttpError> {
    visit.call(move |service, caller| service.export(caller, id)).await.map(Json)
}

/// Stop an export
///
/// It keeps its finished parts and its pin.
#[utoipa::path(
    post,
    path = "/api/v1/exports/{job}/cancel",
    params(("job" = String, Path)),
    responses((status = OK, description = "The export, whose tasks stop shortly", body = Export))
)]
async fn cancel_export(
    visit: Visit,
    InPath(id): InPath<Key>,
    _: NoInput,
) -> Result<Json<Export>, HttpError> {
    visit.call(move |service, caller| service.cancel_export(caller, id)).await.map(Json)
}

/// Go on with an export that failed, was cancelled or needs a decision
#[utoipa::path(
    post,
    path = "/api/v1/exports/{job}/resume",
    params(("job" = String, Path)),
    request_body(content(
        (ResumeParameters = "application/json"),
        (ResumeParameters = "application/x-www-form-urlencoded")
    )),
    responses((status = OK, description = "The export, queued again", body = Export))
)]
async fn resume_export(
    visit: Visit,
    InPath(id): InPath<Key>,
    Fields(it): Fields<ResumeParameters>,
) -> Result<Json<Export>, HttpError> {
    visit
        .call(move |service, caller| service.resume_export(caller, id, it.on_conflict))
        .await
        .map(Json)
}

/// Download a finished export
///
/// An mbox's parts come as one mailbox, and the other formats as a zip64 file. `Range` and
/// `If-Range` resume any download.
#[utoipa::path(
    get,
    path = "/api/v1/exports/{job}/download",
    params(("job" = String, Path), DownloadParameters),
    responses(
        (status = OK, description = "All of it", content(("*/*"))),
        (status = PARTIAL_CONTENT, description = "The range that was asked for", content(("*/*")))
    )
)]
async fn download_export(
    visit: Visit,
    InPath(id): InPath<Key>,
    headers: HeaderMap,
    Fields(DownloadParameters { custodian, file, zip }): Fields<DownloadParameters>,
) -> Result<Response, HttpError> {
    let range = header(&headers, RANGE).map(|range| range.chars().take(100).collect());
    let request = DownloadRequest { custodian, file, zip, range };
    let download = visit.call(move |service, caller| service.open_download(caller, id, &request));
    Ok(ranges::respond(visit.app.clone(), download.await?, &headers))
}

/// Delete an export
///
/// It is stopped, its own files are removed and its pin is released. Its Bates numbers stay taken.
#[utoipa::path(
    delete,
    path = "/api/v1/exports/{job}",
    params(("job" = String, Path)),
    responses((status = NO_CONTENT, description = "It is gone"))
)]
async fn delete_export(
    visit: Visit,
    InPath(id): InPath<Key>,
    _: NoInput,
) -> Result<StatusCode, HttpError> {
    visit.call(move |service, caller| service.delete_export(caller, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
