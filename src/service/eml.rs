//! A message in the form that every mail program opens.

use std::borrow::Cow;

use super::original::Original;
use super::{Criteria, Service, ServiceError};
use crate::mail;
use crate::model::DocumentId;

impl Service {
    /// Converts an Outlook item or a text message, stored or attached. Other mail is given as it is.
    pub fn eml(&self, id: DocumentId, criteria: &Criteria) -> Result<Original, ServiceError> {
        let Original { bytes, media_type, .. } = self.original(id, criteria)?;
        let bytes = match mail::to_eml(&bytes, &self.archive.schema().limits) {
            Cow::Owned(converted) => converted.into(),
            Cow::Borrowed(_) if media_type == "message/rfc822" => bytes.clone(),
            Cow::Borrowed(_) => {
                return Err(ServiceError::Invalid(format!(
                    "the attachment {id} is not a message; ask for its raw bytes"
                )));
            }
        };
        Ok(Original { bytes, name: format!("{id}.eml"), media_type: "message/rfc822".into() })
    }
}
