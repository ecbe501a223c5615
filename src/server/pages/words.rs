//! The words that a query's wildcards stand for.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use super::frame::{Frame, Section};
use super::link::SearchLink;
use super::{render, wording};
use crate::search::Expansion;
use crate::server::error::HttpError;
use crate::server::input::Input;
use crate::server::visit::Visit;
use crate::service::{ExpandRequest, ExpandResponse};

const WORDS_LISTED: usize = 500;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WordsPlace {
    q: String,
}

#[derive(Template)]
#[template(path = "words.html")]
struct WordsPage {
    frame: Frame,
    response: ExpandResponse,
    link: SearchLink,
}

pub async fn page(
    visit: Visit,
    Input { own, mut criteria }: Input<WordsPlace>,
) -> Result<Response, HttpError> {
    let frame = Frame::settle(&visit, &mut criteria, Section::Mail).await?;
    let mut link = SearchLink::new(criteria.clone());
    link.place.q = own.q.clone();
    let page = visit.run(criteria, move |service, criteria| {
        let request = ExpandRequest { query: own.q, within: None, criteria, limit: WORDS_LISTED };
        Ok(render(StatusCode::OK, &WordsPage { frame, response: service.expand(&request)?, link }))
    });
    page.await
}

impl WordsPage {
    /// No field that a query can name covers both.
    fn is_bare(term: &Expansion) -> bool {
        ["subject", "body"].iter().all(|field| term.fields.iter().any(|it| it == field))
    }
}
