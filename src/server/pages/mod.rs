//! What does a browser see? Each page, and each part of one, is a template in `ui/` that the
//! file of the same name fills. A view's whole state is in its URL.

mod account;
mod accounts;
mod archive;
mod assets;
mod audit;
mod case_form;
mod cases;
mod casework;
mod choices;
mod coding;
mod exports;
mod facets;
mod failure;
mod frame;
mod help;
mod holds;
mod link;
mod login;
mod marked;
mod message;
mod narrow;
mod reader;
mod related;
mod report;
mod report_tables;
mod restores;
mod results;
mod save;
mod search;
mod sql;
mod start;
mod suggestions;
mod texts;
mod timeline;
mod wording;
mod words;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};

use super::app::App;
use super::error::HttpError;
pub use failure::show_errors;
pub use login::{ask_to_sign_in, exchange_token_in_url};

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(search::page))
        .route("/reader", get(search::reader))
        .route("/help", get(help::page))
        .route("/narrow", get(narrow::form).post(narrow::submit))
        .route("/save", get(save::form).post(save::submit))
        .route("/coding", get(coding::form).post(coding::submit))
        .route("/messages/{id}", get(message::page))
        .route("/report", get(report::page).post(report::submit))
        .route("/sql", get(sql::page).post(sql::page))
        .route("/suggestions", get(suggestions::page))
        .route("/words", get(words::page))
        .merge(archive::routes())
        .route("/logout", post(login::sign_out))
        .merge(casework::routes())
        .merge(account::routes())
        .merge(accounts::routes())
        .merge(audit::routes())
        .merge(cases::routes())
        .merge(holds::routes())
        .merge(exports::routes())
        .merge(restores::routes())
}

/// These need no credentials.
pub fn public_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/login", get(login::form).post(login::submit))
        .route("/assets/{name}", get(assets::asset))
}

/// For a page that shows its error beside the form that caused it.
fn status_of<T>(outcome: &Result<T, HttpError>) -> StatusCode {
    outcome.as_ref().map_or_else(HttpError::status, |_| StatusCode::OK)
}

/// The same, for a page that has its content also when a form was refused.
fn status_beside(error: &Option<HttpError>) -> StatusCode {
    error.as_ref().map_or(StatusCode::OK, HttpError::status)
}

fn render(status: StatusCode, page: &impl Template) -> Response {
    match page.render() {
        Ok(html) => (status, Html(html)).into_response(),
        Err(cause) => HttpError::internal(cause).into_response(),
    }
}
