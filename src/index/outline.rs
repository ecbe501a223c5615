use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::FieldValues;
use crate::extract::{FileType, Properties, ReadWith};
use crate::model::{Address, ContentHash, DocumentId, Problem};
use crate::schema::{FieldName, Schema};

/// What a list of results needs to know of a family, without its text. Stored in segments as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outline {
    pub sha256: ContentHash,
    pub subject: String,
    pub custodian: String,
    pub folder: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bucket: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<Address>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<Address>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cc: Vec<Address>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bcc: Vec<Address>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// The values of the custom fields that the segment was built with, as they are shown.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<FieldName, Vec<String>>,
    /// Only if the body shows pictures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_with: Option<ReadWith>,
    /// The hashes of the pictures that the body shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<ContentHash>,
    /// In the order of their documents, which follow the message's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<AttachmentOutline>,
}

impl Outline {
    /// The attachment that is this many documents after the message.
    pub fn attachment(&self, place: u32) -> Option<&AttachmentOutline> {
        self.attachments.get(place.checked_sub(1)? as usize)
    }

    /// The values of the custom fields that the schema still has.
    pub fn field_values(&self, schema: &Schema) -> FieldValues {
        let mut fields = FieldValues::new();
        for (name, values) in &self.fields {
            if let Some(field) = schema.custom.get(name) {
                fields.insert(name.to_string(), values.iter().map(|it| field.json(it)).collect());
            }
        }
        fields
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AttachmentOutline {
    pub id: DocumentId,
    pub parent: DocumentId,
    pub name: String,
    pub file_type: FileType,
    pub size: u64,
    pub sha256: ContentHash,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    pub properties: Properties,
    #[serde(default)]
    pub read_with: ReadWith,
    /// An attached message's participants.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub people: Vec<Address>,
}
