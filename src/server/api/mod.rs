//! What does the REST API answer? An area has its `routes` and its OpenAPI `Description`.

pub mod accounts;
mod archive;
pub mod audit;
mod cases;
pub mod casework;
mod expand;
pub mod exports;
pub mod holds;
mod jobs;
mod messages;
mod openapi;
mod previews;
mod problems;
mod report;
pub mod restores;
mod search;
mod sql;
mod status;
mod threads;
pub mod tokens;

use std::sync::Arc;

use axum::Router;
use axum::http::Uri;
use axum::routing::{get, post};

use super::app::App;
pub use openapi::described;
pub use status::health;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/v1/search", get(search::search).post(search::search_by_post))
        .route("/api/v1/messages/{id}", get(messages::message))
        .route("/api/v1/messages/{id}/raw", get(messages::raw))
        .route("/api/v1/messages/{id}/eml", get(messages::eml))
        .route("/api/v1/report", post(report::report))
        .route("/api/v1/problems", get(problems::problems))
        .route("/api/v1/expand", get(expand::expand).post(expand::expand_by_post))
        .route("/api/v1/status", get(status::status))
        .route("/api/v1/openapi.json", get(openapi::openapi))
        .merge(archive::routes())
        .merge(jobs::routes())
        .merge(exports::routes())
        .merge(restores::routes())
        .merge(accounts::routes())
        .merge(audit::routes())
        .merge(cases::routes())
        .merge(threads::routes())
        .merge(casework::routes())
        .merge(sql::routes())
        .merge(holds::routes())
        .merge(previews::routes())
        .merge(tokens::routes())
}

/// Whether the answer to this URL is for a program, and not a page.
pub fn owns(uri: &Uri) -> bool {
    uri.path().split('/').nth(1) == Some("api")
        || super::solr::owns(uri)
        || uri.path() == "/metrics"
}
