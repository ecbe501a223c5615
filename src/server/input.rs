//! A request's parameters, from its URL, a form or JSON. None is ever ignored, since a misspelt
//! one would change a count: the names that a route takes are those that its OpenAPI type lists.

mod pairs;
mod values;

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use self::pairs::{LARGEST_BODY, form_pairs};
use self::pairs::{Pairs, from_form};
pub use self::values::{choice, choices, flag, given, lines, optional_flag};
use super::error::HttpError;
use crate::model::DocumentId;
use crate::query::Syntax;
use crate::search::Scope;
use crate::service::{Caller, Criteria};

/// How a query is read, and what it may see.
#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct CriteriaParameters {
    /// The name or id of a case. By default the whole archive for an administrator, and for
    /// others their only case.
    pub case: Option<String>,
    /// `simple` by default; for a report, `dtsearch`.
    #[serde(default, deserialize_with = "choice")]
    pub syntax: Option<Syntax>,
    /// `message` by default; for a report, `document`.
    #[serde(default, deserialize_with = "choice")]
    pub scope: Option<Scope>,
    /// Keep one of each set of duplicates among the matches.
    #[serde(default, deserialize_with = "flag", skip_serializing_if = "std::ops::Not::not")]
    #[param(required = false)]
    pub dedupe: bool,
    /// The time zone of dates, such as `Europe/Berlin` or `-05:00`. By default the case's, or UTC.
    pub tz: Option<String>,
    /// Only mail archived by this catalog version.
    pub as_of: Option<u64>,
    /// Only mail archived after this catalog version.
    pub since: Option<u64>,
}

impl CriteriaParameters {
    pub fn asked_by(self, caller: Caller) -> Criteria {
        let Self { case, syntax, scope, dedupe, tz, as_of, since } = self;
        Criteria { case, syntax, scope, dedupe, tz, as_of, since, ..Criteria::new(caller) }
    }

    /// For a route whose path names the case.
    pub fn under(self, case: String) -> Result<Self, HttpError> {
        if self.case.as_ref().is_some_and(|given| !given.is_empty() && *given != case) {
            return Err(HttpError::bad_parameter("case", "`case` is not the case in the path."));
        }
        Ok(Self { case: Some(case), ..self })
    }

    pub fn in_case(case: Option<String>) -> Self {
        Self { case, ..Self::default() }
    }
}

/// For a route that reads in a case, and takes no other criteria.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CaseParameter {
    /// The name or id of the case.
    pub case: Option<String>,
}

/// A route's own parameters, with the criteria.
#[derive(Debug, Clone, ToSchema)]
pub struct Input<T> {
    #[serde(flatten)]
    pub own: T,
    #[serde(flatten)]
    pub criteria: CriteriaParameters,
}

/// A route's parameters, where it takes no criteria.
pub struct Fields<T>(pub T);

/// The parameters in a route's path.
pub struct InPath<T>(pub T);

/// For a route that takes no parameters.
pub struct NoInput;

/// The `{id}` of a route.
pub struct IdInPath(pub DocumentId);

impl<T: DeserializeOwned + IntoParams, S: Sync> FromRequest<S> for Input<T> {
    type Rejection = HttpError;

    async fn from_request(request: Request, _: &S) -> Result<Self, HttpError> {
        let mut known = T::into_params(|| None);
        known.extend(CriteriaParameters::into_params(|| None));
        let form = Pairs::read(request).await?.into_form(&known)?;
        Ok(Self { own: from_form(&form)?, criteria: from_form(&form)? })
    }
}

impl<T: DeserializeOwned + IntoParams, S: Sync> FromRequest<S> for Fields<T> {
    type Rejection = HttpError;

    async fn from_request(request: Request, _: &S) -> Result<Self, HttpError> {
        from_form(&Pairs::read(request).await?.into_form(&T::into_params(|| None))?).map(Self)
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for InPath<T> {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, HttpError> {
        let found = Path::<T>::from_request_parts(parts, state).await;
        let refusal = format!("There is nothing at {}.", parts.uri.path());
        found.map(|Path(it)| Self(it)).map_err(|_| HttpError::new(StatusCode::NOT_FOUND, refusal))
    }
}

impl<S: Sync> FromRequest<S> for NoInput {
    type Rejection = HttpError;

    async fn from_request(request: Request, _: &S) -> Result<Self, HttpError> {
        Pairs::read(request).await?.into_form(&[]).map(|_| Self)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for IdInPath {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, HttpError> {
        let id = Path::<DocumentId>::from_request_parts(parts, state).await;
        id.map(|Path(id)| Self(id))
            .map_err(|_| HttpError::bad_parameter("id", "An id is 32 hexadecimal digits."))
    }
}
