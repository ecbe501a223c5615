//! Words that a search's hits use more than other mail does, as ideas for further terms.

use askama::Template;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use super::frame::{Frame, Section};
use super::link::{SearchLink, url};
use super::{render, wording};
use crate::search::{TermOptions, WordOrder};
use crate::server::error::HttpError;
use crate::server::input::Input;
use crate::server::visit::Visit;
use crate::service::{TermsRequest, TermsResponse};

const WORDS_SUGGESTED: usize = 24;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SuggestionsPlace {
    #[serde(default)]
    q: String,
}

#[derive(Template)]
#[template(path = "suggestions.html")]
struct SuggestionsPage {
    frame: Frame,
    response: TermsResponse,
    link: SearchLink,
}

pub async fn page(
    visit: Visit,
    Input { own, mut criteria }: Input<SuggestionsPlace>,
) -> Result<Response, HttpError> {
    let frame = Frame::settle(&visit, &mut criteria, Section::Mail).await?;
    let mut link = SearchLink::new(criteria.clone());
    link.place.q = own.q.clone();
    let options = TermOptions {
        order: WordOrder::Distinctive,
        limit: Some(WORDS_SUGGESTED),
        suggest: true,
        ..TermOptions::default()
    };
    let response = visit.run(criteria, move |service, criteria| {
        service.terms(&TermsRequest { query: Some(own.q), criteria, options, words: None })
    });
    Ok(render(StatusCode::OK, &SuggestionsPage { frame, response: response.await?, link }))
}

impl SuggestionsPage {
    fn to_csv(&self, by: &str) -> String {
        let own =
            [("q", &*self.link.place.q), ("by", by), ("order", "distinctive"), ("format", "csv")];
        url("/api/v1/terms", &own, &self.link.criteria)
    }
}
