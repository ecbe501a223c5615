use std::sync::Arc;

use axum::http::header::LOCATION;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, OpenApi, ToSchema};

use crate::export::Layout;
use crate::imap::{Account, Endpoint, Proof};
use crate::review::Key;
use crate::server::app::App;
use crate::server::error::HttpError;
use crate::server::input::{
    CaseParameter, CriteriaParameters, Fields, InPath, Input, NoInput, choice, flag, form_pairs,
    given, lines,
};
use crate::server::visit::Visit;
use crate::service::{OnPrivileged, Restore, RestoreRequest, ServiceError};

#[derive(OpenApi)]
#[openapi(paths(list_restores, create_restore, read_restore, resume_restore))]
pub struct Description;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/v1/restores", get(list_restores).post(create_restore))
        .route("/api/v1/restores/{job}", get(read_restore))
        .route("/api/v1/restores/{job}/resume", post(resume_restore))
}

#[derive(Clone, Default, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct RestoreParameters {
    /// The search whose hits are restored, each as its whole message. Required.
    pub q: Option<String>,
    /// One of the `destinations`, such as `imaps://imap.example.com`. Required.
    pub server: Option<String>,
    /// The name to sign in with. Required.
    pub user: Option<String>,
    /// In the body only. It is never stored.
    pub password: Option<String>,
    /// Whether `password` is an OAuth access token, for XOAUTH2.
    #[serde(default, deserialize_with = "flag")]
    pub oauth: bool,
    /// The folder or label under which everything goes. By default mail goes where it was.
    #[serde(default, deserialize_with = "given")]
    pub into: Option<String>,
    /// Give each custodian a folder.
    #[serde(default, deserialize_with = "flag")]
    pub by_custodian: bool,
    /// A message is kept back if it has, contains or copies a document with one of these tags.
    #[serde(default, deserialize_with = "lines")]
    #[param(explode = true)]
    pub withhold: Vec<String>,
    /// Decides beforehand, in place of stopping.
    #[serde(default, deserialize_with = "choice")]
    pub on_privileged: Option<OnPrivileged>,
}

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct ResumeRestoreParameters {
    /// In the body only. It is never stored.
    pub password: Option<String>,
    /// Whether `password` is an OAuth access token, for XOAUTH2.
    #[serde(default, deserialize_with = "flag")]
    pub oauth: bool,
    /// For a restore that needs a decision. Without it, the tags are read again.
    #[serde(default, deserialize_with = "choice")]
    pub on_privileged: Option<OnPrivileged>,
}

fn proof(uri: &Uri, password: Option<String>, is_token: bool) -> Result<Proof, ServiceError> {
    let in_url = form_pairs(uri.query().unwrap_or_default().as_bytes()).unwrap_or_default();
    if in_url.iter().any(|(name, _)| name == "password") {
        return Err(ServiceError::parameter(
            "password",
            "send the password in the body, since proxies log URLs",
        ));
    }
    let secret = password.filter(|it| !it.is_empty());
    let secret = secret
        .ok_or_else(|| ServiceError::parameter("password", "give the mailbox's password"))?
        .into();
    Ok(if is_token { Proof::Token(secret, None) } else { Proof::Password(secret) })
}

/// No worker of the queue has the password, so it gets a thread of its own.
fn start(visit: &Visit, id: Key) {
    visit.app.detach(move |service| {
        if let Err(error) = service.run_restore(id, &|_| {}) {
            tracing::error!(job = %id, %error, "A restore could not be followed");
        }
    });
}

impl RestoreParameters {
    pub async fn submit(
        self,
        visit: &Visit,
        uri: Uri,
        criteria: CriteriaParameters,
    ) -> Result<Restore, HttpError> {
        let starter = visit.clone();
        let created = visit.run(criteria, move |service, criteria| {
            service.check_may_restore(&criteria)?;
            let server = Endpoint::try_from(self.server.unwrap_or_default());
            let server = server.map_err(|reason| ServiceError::parameter("server", reason))?;
            let account = Account::new(server, &self.user.unwrap_or_default());
            let Account { server, user } =
                account.map_err(|reason| ServiceError::parameter("user", reason))?;
            let request = RestoreRequest {
                query: self.q.unwrap_or_default(),
                layout: Layout { into: self.into, by_custodian: self.by_custodian },
                withhold: self.withhold,
                on_privileged: self.on_privileged,
                server,
                user,
            };
            let proof = proof(&uri, self.password, self.oauth)?;
            // Here, so that it starts even if the client has gone.
            service.create_restore(&criteria, request, proof).inspect(|it| start(&starter, it.id))
        });
        created.await
    }
}

impl ResumeRestoreParameters {
    pub async fn submit(self, visit: &Visit, uri: Uri, id: Key) -> Result<Restore, HttpError> {
        let starter = visit.clone();
        let resumed = visit.call(move |service, caller| {
            service.restore(caller, id)?;
            let proof = proof(&uri, self.password, self.oauth)?;
            let resumed = service.resume_restore(caller, id, proof, self.on_privileged);
            resumed.inspect(|_| start(&starter, id))
        });
        resumed.await
    }
}

#[derive(Serialize, ToSchema)]
struct RestoreList {
    /// Newest first.
    restores: Vec<Restore>,
    /// Where this server may send mail.
    destinations: Vec<RestoreDestination>,
}

#[derive(Serialize, ToSchema)]
struct RestoreDestination {
    server: String,
    /// A name, or `*` and how names must end. Null for everyone.
    users: Option<String>,
}

/// List restores, and where they may go
///
/// A case manager gets those of their cases, and an administrator all.
#[utoipa::path(
    get,
    path = "/api/v1/restores",
    params(CaseParameter),
    responses((status = OK, description = "The restores", body = RestoreList))
)]
async fn list_restores(
    visit: Visit,
    Fields(it): Fields<CaseParameter>,
) -> Result<Json<RestoreList>, HttpError> {
    let list = visit.call(move |service, caller| {
        let restores = service.restores(caller, it.case.as_deref())?;
        let allowed = service.restore_destinations(caller)?.into_iter();
        let allowed =
            allowed.map(|it| RestoreDestination { server: it.server.into(), users: it.users });
        Ok(RestoreList { restores, destinations: allowed.collect() })
    });
    list.await.map(Json)
}

/// Put a search's results into an IMAP or Gmail mailbox (case managers)
///
/// The routes of jobs cancel it, delete it and list its notices.
#[utoipa::path(
    post,
    path = "/api/v1/restores",
    request_body(content(
        (Input<RestoreParameters> = "application/json"),
        (Input<RestoreParameters> = "application/x-www-form-urlencoded")
    )),
    responses((status = ACCEPTED, description = "It has begun", body = Restore))
)]
async fn create_restore(
    visit: Visit,
    uri: Uri,
    Input { own, criteria }: Input<RestoreParameters>,
) -> Result<Response, HttpError> {
    let restore = own.submit(&visit, uri, criteria).await?;
    let place = [(LOCATION, format!("/api/v1/restores/{}", restore.id))];
    Ok((StatusCode::ACCEPTED, place, Json(restore)).into_response())
}

/// Say how far a restore has come
#[utoipa::path(
    get,
    path = "/api/v1/restores/{job}",
    params(("job" = String, Path)),
    responses((status = OK, description = "The restore", body = Restore))
)]
async fn read_restore(
    visit: Visit,
    InPath(id): InPath<Key>,
    _: NoInput,
) -> Result<Json<Restore>, HttpError> {
    visit.call(move |service, caller| service.restore(caller, id)).await.map(Json)
}

/// Go on with a restore that failed, was cancelled or interrupted, or needs a decision
#[utoipa::path(
    post,
    path = "/api/v1/restores/{job}/resume",
    params(("job" = String, Path)),
    request_body(content(
        (ResumeRestoreParameters = "application/json"),
        (ResumeRestoreParameters = "application/x-www-form-urlencoded")
    )),
    responses((status = OK, description = "The restore, begun again", body = Restore))
)]
async fn resume_restore(
    visit: Visit,
    InPath(id): InPath<Key>,
    uri: Uri,
    Fields(it): Fields<ResumeRestoreParameters>,
) -> Result<Json<Restore>, HttpError> {
    it.submit(&visit, uri, id).await.map(Json)
}
