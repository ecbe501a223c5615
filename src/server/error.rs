//! Every refusal, as the problem details of RFC 9457.

use std::fmt::Display;

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::review::DatabaseError;
use crate::service::ServiceError;

/// Why a request has no answer (RFC 9457).
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = ProblemDetails)]
pub struct HttpError {
    pub status: u16,
    /// The name of the status.
    pub title: &'static str,
    /// What is wrong, in a sentence.
    pub detail: String,
    /// The parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameter: Option<String>,
    #[serde(flatten)]
    #[schema(value_type = Option<QueryFault>)]
    pub fault: Option<Box<QueryFault>>,
}

/// Where an invalid query goes wrong, in Unicode characters.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct QueryFault {
    /// The text at fault: `q`, or `within`.
    pub query: String,
    /// Counted from 0.
    pub position: usize,
    /// Counted from 1.
    pub column: usize,
    pub length: usize,
    pub suggestion: Option<String>,
}

impl HttpError {
    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        Self {
            status: status.as_u16(),
            title: status.canonical_reason().unwrap_or_default(),
            detail: detail.to_string(),
            parameter: None,
            fault: None,
        }
    }

    pub fn bad_parameter(name: &str, detail: impl Display) -> Self {
        Self { parameter: Some(name.to_owned()), ..Self::new(StatusCode::BAD_REQUEST, detail) }
    }

    pub fn busy() -> Self {
        let reason = "The server is busy with other searches. Try again shortly.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, reason)
    }

    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(error = cause.to_string(), "A request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }

    pub async fn no_such_route(uri: Uri) -> Self {
        Self::new(StatusCode::NOT_FOUND, format_args!("There is nothing at {}.", uri.path()))
    }

    pub async fn no_such_method(method: Method, uri: Uri) -> Self {
        let reason = format!("{} does not take {method}.", uri.path());
        Self::new(StatusCode::METHOD_NOT_ALLOWED, reason)
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<ServiceError> for HttpError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::Query { text, error } => Self {
                fault: Some(Box::new(QueryFault {
                    query: text,
                    position: error.column - 1,
                    column: error.column,
                    length: error.length,
                    suggestion: error.suggestion,
                })),
                ..Self::new(StatusCode::BAD_REQUEST, error.message)
            },
            ServiceError::Parameter { name, .. } => Self::bad_parameter(name, sentence(&error)),
            ServiceError::Solr(reason) => Self::new(StatusCode::BAD_REQUEST, reason),
            ServiceError::Invalid(_) => Self::new(StatusCode::BAD_REQUEST, sentence(&error)),
            ServiceError::NoSuchDocument(_)
            | ServiceError::NotUnpacked { .. }
            | ServiceError::NotFound(_) => Self::new(StatusCode::NOT_FOUND, sentence(&error)),
            ServiceError::Unproven(_) => Self::new(StatusCode::UNAUTHORIZED, sentence(&error)),
            ServiceError::Forbidden(_) => Self::new(StatusCode::FORBIDDEN, sentence(&error)),
            ServiceError::Conflict(_) | ServiceError::Refused(_) => {
                Self::new(StatusCode::CONFLICT, sentence(&error))
            }
            ServiceError::Throttled { .. } => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, sentence(&error))
            }
            ServiceError::NoSearcher(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, sentence(&error))
            }
            // Not a 5xx, which clients repeat: the same query would fail again.
            ServiceError::Stopped(_) => {
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, sentence(&error))
            }
            // Even a stranger gets this answer, so only the log says where the database is.
            ServiceError::Database(
                DatabaseError::Unreachable { .. } | DatabaseError::Retired(_),
            ) => {
                tracing::error!(error = error.to_string(), "A request failed");
                let reason = "The review database cannot be reached. Try again shortly.";
                Self::new(StatusCode::SERVICE_UNAVAILABLE, reason)
            }
            _ => Self::internal(error),
        }
    }
}

/// The service words its errors to follow `error:` in a terminal.
pub fn sentence(error: &impl Display) -> String {
    let text = error.to_string();
    let mut characters = text.trim_end_matches('.').chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).chain(['.']).collect()
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let media_type = [(CONTENT_TYPE, "application/problem+json")];
        let mut response = (self.status(), media_type, Json(&self)).into_response();
        let hint = match self.status() {
            StatusCode::UNAUTHORIZED => {
                Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, HeaderValue::from(10))),
            _ => None,
        };
        response.headers_mut().extend(hint);
        // Outside the API, `pages::show_errors` finds it there and makes a page of it.
        response.extensions_mut().insert(self);
        response
    }
}
