//! What a browser may show of mail as it is: sanitised HTML, and pictures.

use serde_json::json;

use super::criteria::SEARCH_DEFAULTS;
use super::original::Original;
use super::{Criteria, Service, ServiceError};
use crate::model::DocumentId;
use crate::search::{Fragment, Mark};
use crate::text::{self, Highlight, SafeHtml};

impl Service {
    /// One of a message's HTML bodies, counted from 0, with what `query` matches marked.
    pub fn html_body(
        &self,
        id: DocumentId,
        part: usize,
        query: Option<&str>,
        criteria: &Criteria,
    ) -> Result<SafeHtml, ServiceError> {
        let view = self.document(id, query, criteria)?;
        let missing = || ServiceError::NotFound(format!("{id} has no HTML body number {part}"));
        let body = view.html.get(part).ok_or_else(missing)?;
        let highlights = body.text.and_then(|it| view.text_parts.get(it)).map(|it| highlights(it));
        let pictures = view.inline_pictures.iter();
        let pictures = pictures.map(|it| (it.reference.to_lowercase(), &it.content[..])).collect();
        Ok(text::safe_html(&body.source, &highlights.unwrap_or_default(), pictures))
    }

    /// An attachment whose content, whatever its name says, is a picture that is safe to show.
    pub fn picture(&self, id: DocumentId, criteria: &Criteria) -> Result<Original, ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        let original = self.fetch_original(&session, id)?;
        let media_type = text::showable_picture(&original.bytes).ok_or_else(|| {
            ServiceError::NotFound(format!("{id} is not a PNG, JPEG, GIF, WebP or BMP picture"))
        })?;
        session.record("view", json!({ "id": id }))?;
        Ok(Original { media_type: media_type.to_owned(), ..original })
    }
}

fn highlights(parts: &[Fragment]) -> Vec<Highlight> {
    let (mut highlights, mut start, mut starts_hit) = (Vec::new(), 0, true);
    for part in parts {
        let end = start + part.text.chars().filter(|it| !it.is_whitespace()).count();
        if part.mark.is_some() && end > start {
            let is_term = part.mark == Some(Mark::Term);
            highlights.push(Highlight { characters: start..end, is_term, starts_hit });
        }
        (start, starts_hit) = (end, part.mark.is_none());
    }
    highlights
}
