//! The URLs of views.

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::model::DocumentId;
use crate::search::Sort;
use crate::server::input::{CriteriaParameters, choice, flag};

/// The server reads URLs of up to 64 KiB; this leaves room for what further links add.
pub const LONGEST_URL: usize = 30_000;

/// Where the search page is, apart from the criteria.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Place {
    #[serde(default)]
    pub q: String,
    #[serde(default, deserialize_with = "choice")]
    pub sort: Option<Sort>,
    pub cursor: Option<String>,
    /// How many hits lie before the cursor.
    pub skipped: Option<u32>,
    /// Leads on to the page before the cursor's.
    #[serde(default, deserialize_with = "flag", skip_serializing_if = "std::ops::Not::not")]
    #[param(required = false)]
    pub earlier: bool,
    /// The document in the reader.
    #[param(value_type = Option<String>)]
    pub open: Option<DocumentId>,
}

/// One view of the search page, and the way to its neighbours.
#[derive(Clone, Default)]
pub struct SearchLink {
    pub place: Place,
    pub criteria: CriteriaParameters,
}

impl SearchLink {
    pub fn new(criteria: CriteriaParameters) -> Self {
        Self { place: Place::default(), criteria }
    }

    /// The first page of another query, read in the same way.
    pub fn to_query(&self, query: &str) -> String {
        url(
            "/",
            &Place { q: query.to_owned(), sort: self.place.sort, ..Place::default() },
            &self.criteria,
        )
    }

    /// A word has only letters and digits, and in quotes it is never an operator.
    pub fn to_word(&self, word: &str) -> String {
        self.to_query(&format!("\"{word}\""))
    }

    pub fn to_first_page(&self) -> String {
        self.to_query(&self.place.q)
    }

    pub fn to_page(&self, cursor: &str, skipped: u32) -> String {
        let (cursor, skipped) = (Some(cursor.to_owned()), Some(skipped));
        let place = Place { cursor, skipped, earlier: false, open: None, ..self.place.clone() };
        url("/", &place, &self.criteria)
    }

    pub fn to_earlier_page(&self) -> String {
        let place = Place { earlier: true, skipped: None, open: None, ..self.place.clone() };
        url("/", &place, &self.criteria)
    }

    pub fn opening(&self, open: Option<DocumentId>) -> String {
        url("/", &Place { open, ..self.place.clone() }, &self.criteria)
    }

    /// The same case, with every other choice as it is by default.
    pub fn plainly(&self) -> Self {
        let (case, tz) = (self.criteria.case.clone(), self.criteria.tz.clone());
        Self::new(CriteriaParameters { case, tz, ..CriteriaParameters::default() })
    }

    /// A route that takes the case and no other criteria.
    pub fn in_case(&self, path: &str) -> String {
        url(path, &(), &CriteriaParameters::in_case(self.criteria.case.clone()))
    }

    /// A page that takes this whole view, and leads back to it.
    pub fn via(&self, path: &str) -> String {
        url(path, &self.place, &self.criteria)
    }

    /// A page that takes this query and its criteria.
    pub fn to(&self, path: &str) -> String {
        url(path, &[("q", Some(&self.place.q).filter(|it| !it.is_empty()))], &self.criteria)
    }
}

pub fn url(path: &str, own: &impl Serialize, criteria: &CriteriaParameters) -> String {
    let forms = [serde_urlencoded::to_string(own), serde_urlencoded::to_string(criteria)];
    let forms = forms.map(|form| form.expect("parameters are flat"));
    format!("{path}?{}", forms.join("&").trim_matches('&')).trim_end_matches('?').to_owned()
}
