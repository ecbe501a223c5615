//! One message or attachment, to download.

use bytes::Bytes;
use serde_json::json;

use super::criteria::{SEARCH_DEFAULTS, Session};
use super::{Criteria, Service, ServiceError};
use crate::extract::Extractor;
use crate::index::AttachmentOutline;
use crate::mail;
use crate::model::{DocumentId, Ocr};
use crate::query::Query;

/// The bytes of a message as stored, or of an attachment.
pub struct Original {
    pub bytes: Bytes,
    /// As the sender wrote it, so not safe as a path or in a header.
    pub name: String,
    pub media_type: String,
}

impl Service {
    pub fn original(&self, id: DocumentId, criteria: &Criteria) -> Result<Original, ServiceError> {
        let session = self.session(criteria, SEARCH_DEFAULTS, None)?;
        let original = self.fetch_original(&session, id)?;
        session.record("download", json!({ "id": id, "bytes": original.bytes.len() }))?;
        Ok(original)
    }

    pub(super) fn fetch_original(
        &self,
        session: &Session,
        id: DocumentId,
    ) -> Result<Original, ServiceError> {
        let selection = session.selection(Query::All);
        if let Some(stored) = self.visible_message(session, &selection, id)? {
            let extension = mail::file_extension(&stored.raw);
            let media_type = match extension {
                "msg" => "application/vnd.ms-outlook",
                "json" => "application/json",
                "tnef" => "application/vnd.ms-tnef",
                _ => "message/rfc822",
            };
            return Ok(Original {
                bytes: stored.raw,
                name: format!("{id}.{extension}"),
                media_type: media_type.into(),
            });
        }
        let (stored, located) = self.by_attachment(session, &selection, id)?;
        let attachments = &located.outline.attachments;
        let index = located.attachment.ok_or(ServiceError::NoSuchDocument(id))?;
        let attachment = &attachments[index];
        let content = self.unpack(&stored.raw, &attachments[..index], attachment)?;
        let name = if attachment.name.is_empty() {
            format!("{id}.{}", attachment.file_type.name)
        } else {
            attachment.name.clone()
        };
        Ok(Original {
            bytes: content.into(),
            name,
            media_type: attachment.file_type.media_type.clone(),
        })
    }

    /// Opens only the containers around `attachment`, which are among the `earlier` ones.
    fn unpack(
        &self,
        raw: &[u8],
        earlier: &[AttachmentOutline],
        attachment: &AttachmentOutline,
    ) -> Result<Vec<u8>, ServiceError> {
        let missing = |reason: &str| ServiceError::NotUnpacked {
            id: attachment.id,
            parent: attachment.parent,
            reason: reason.to_owned(),
        };
        if let (0, Some(problem)) = (attachment.size, attachment.problems.first()) {
            return Err(missing(&problem.detail));
        }
        let (mut path, mut parent) = (vec![attachment.sha256], attachment.parent);
        for container in earlier.iter().rev() {
            if container.id == parent {
                path.insert(0, container.sha256);
                parent = container.parent;
            }
        }
        let extractor = Extractor::new(&self.archive.schema().limits, &Ocr::default())?;
        extractor.content(raw, &path)?.ok_or_else(|| missing("it could not be unpacked again"))
    }
}
