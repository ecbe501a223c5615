//! The collector's HTTP port. It takes mail and gives none out.

mod append;
mod status;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::ORIGIN;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::Value;
use utoipa::OpenApi;

use super::Access;
use super::access::{Credential, host};
use super::api::described;
use super::error::HttpError;
use super::guard::is_loopback;
use super::input::NoInput;
use crate::ingest::{AppendError, Collector};

pub fn collector_routes(collector: Arc<Collector>, access: Access) -> Router {
    let guarded = Router::new()
        .route("/api/v1/buckets/{bucket}/messages", post(append::message))
        .route("/api/v1/buckets/{bucket}/batches", post(append::batch))
        .route("/api/v1/collector", get(status::status))
        .route("/api/v1/collector/rotate", post(status::rotate))
        .route("/api/v1/openapi.json", get(openapi))
        .route("/metrics", get(status::metrics))
        .fallback(HttpError::no_such_route)
        .method_not_allowed_fallback(HttpError::no_such_method)
        .layer(middleware::from_fn_with_state(Arc::new(access), guard));
    Router::new()
        .route("/healthz", get(status::health))
        .method_not_allowed_fallback(HttpError::no_such_method)
        .merge(guarded)
        .with_state(collector)
}

/// The collector has no pages, so a request with an Origin is from somebody else's.
async fn guard(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let headers = request.headers();
    if headers.contains_key(ORIGIN) {
        return Err(HttpError::new(StatusCode::FORBIDDEN, "A web page cannot use a collector."));
    }
    if matches!(*access, Access::Open) {
        let named = request.uri().authority().cloned().or_else(|| host(headers));
        if !named.is_some_and(|named| is_loopback(named.host())) {
            let reason = "With --no-auth, the Host must be localhost or a loopback address.";
            return Err(HttpError::new(StatusCode::FORBIDDEN, reason));
        }
    } else if !matches!(Credential::of(headers), Credential::Token(it) if access.session_for(&it).is_some())
    {
        let reason = "Send the collector's token in the header `Authorization: Bearer TOKEN`.";
        return Err(HttpError::new(StatusCode::UNAUTHORIZED, reason));
    }
    Ok(next.run(request).await)
}

impl From<AppendError> for HttpError {
    fn from(error: AppendError) -> Self {
        let status = match error {
            _ if error.is_retryable() => StatusCode::SERVICE_UNAVAILABLE,
            AppendError::TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, super::error::sentence(&error))
    }
}

#[derive(OpenApi)]
#[openapi(
    paths(
        append::message,
        append::batch,
        status::status,
        status::rotate,
        status::metrics,
        status::health,
        openapi,
    ),
    components(schemas(HttpError)),
    security(("token" = []))
)]
struct Description;

/// Describe the collector's API
#[utoipa::path(
    get,
    path = "/api/v1/openapi.json",
    responses((status = OK, description = "An OpenAPI 3.1 document", body = Object))
)]
async fn openapi(_: NoInput) -> Json<Value> {
    described(Description::openapi())
}
