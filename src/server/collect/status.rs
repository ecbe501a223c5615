//! What operators watch of a collector.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::ingest::{Collector, CollectorStatus};
use crate::server::error::HttpError;
use crate::server::input::NoInput;
use crate::server::metrics::OPEN_METRICS;

/// Say whether mail is taken
#[utoipa::path(
    get,
    path = "/healthz",
    security(()),
    responses(
        (status = OK, description = "It is, even if the archive is down", body = String),
        (status = SERVICE_UNAVAILABLE, description = "The log is full, or its disk fails"),
    )
)]
pub async fn health(State(collector): State<Arc<Collector>>) -> Result<&'static str, HttpError> {
    Ok(collector.check_room().map(|()| "ok\n")?)
}

/// Say what the log holds, and what has gone wrong
#[utoipa::path(
    get,
    path = "/api/v1/collector",
    responses((status = OK, description = "The collector's state", body = CollectorStatus))
)]
pub async fn status(State(collector): State<Arc<Collector>>, _: NoInput) -> Json<CollectorStatus> {
    Json(collector.backlog().status())
}

/// Archive what the log holds, without waiting for its size or interval
#[utoipa::path(
    post,
    path = "/api/v1/collector/rotate",
    responses((status = ACCEPTED, description = "It has begun"))
)]
pub async fn rotate(State(collector): State<Arc<Collector>>, _: NoInput) -> StatusCode {
    collector.rotate();
    StatusCode::ACCEPTED
}

/// Give figures to Prometheus
#[utoipa::path(
    get,
    path = "/metrics",
    responses((
        status = OK,
        description = "The collector's state",
        body = String,
        content_type = "application/openmetrics-text"
    ))
)]
pub async fn metrics(
    State(collector): State<Arc<Collector>>,
    _: NoInput,
) -> Result<Response, HttpError> {
    let status = collector.backlog().status();
    let mut registry = Registry::with_prefix("mailquarry_collector");
    for (name, help, value) in [
        ("appended", "Copies that were acknowledged", status.appended),
        ("refused", "Copies that a full or failing log turned away", status.refused),
        ("archived", "Copies that were added to the archive", status.archived),
        ("already_archived", "Copies that the archive had", status.already_archived),
        ("syncs", "Syncs of the log", status.syncs),
    ] {
        registry.register(name, help, ConstCounter::new(value));
    }
    let waited = |since| Timestamp::now().duration_since(since).as_secs().max(0) as u64;
    let waiting = status.waiting_since.map_or(0, waited);
    let is_on = u64::from;
    for (name, help, value) in [
        ("accepting", "1 while mail is taken", is_on(status.accepting)),
        ("log_bytes", "What the log holds", status.log_bytes),
        ("log_limit_bytes", "What it may hold", status.log_limit),
        ("waiting_seconds", "The age of the oldest mail in the log", waiting),
        ("damaged_files", "Log files that could not be wholly read", status.damaged_files),
        ("unindexed_shards", "Shards that it has yet to index", status.unindexed_shards),
        ("archive_failing", "1 while archiving fails", is_on(status.archive_error.is_some())),
        ("index_failing", "1 while indexing fails", is_on(status.index_error.is_some())),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    let mut text = String::new();
    encode(&mut text, &registry).map_err(HttpError::internal)?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text).into_response())
}
