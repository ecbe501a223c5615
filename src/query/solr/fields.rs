//! The fields of a message as Solr's clients see it: one document, with its attachments.

use serde::{Deserialize, Serialize};

use crate::query::error::cite;
use crate::query::fields::Field;
use crate::query::{Role, TextField, ValueField};
use crate::schema::{FieldKind, FieldName, Schema, closest};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum MailField {
    Text(TextField),
    Value(ValueField),
    /// Of the sender and the recipients.
    Domain,
    Folder,
    Problem,
    Sent,
    Size,
    Number(FieldName),
    Time(FieldName),
    /// One such as `has`, which only a query can name.
    Condition(Field),
}

/// The names from Solr's mail importer and its example schemas, and those of our own facets.
const OTHER_NAMES: [(&str, &str); 10] = [
    ("sentDate", "date"),
    ("xMailer", "header.x-mailer"),
    ("allTo", "recipient"),
    ("flags", "label"),
    ("content", "body"),
    ("attachmentNames", "filename"),
    ("sender", "from"),
    ("text", ""),
    ("_text_", ""),
    ("catchAllField", ""),
];

impl MailField {
    pub const DEFAULT: Self = Self::Text(TextField::Default);

    /// In any letter case. A name in the schema goes before one of Solr's.
    pub fn named(name: &str, schema: &Schema) -> Option<Self> {
        if let Some(field) = Field::named(name).or_else(|| Field::in_schema(name, schema)) {
            return Some(field.into());
        }
        match OTHER_NAMES.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)) {
            Some((_, ours)) => Some(Field::named(ours).map_or(Self::DEFAULT, Self::from)),
            None if name.eq_ignore_ascii_case("size") => Some(Self::Size),
            None => name.eq_ignore_ascii_case("domain").then_some(Self::Domain),
        }
    }

    pub fn require(name: &str, schema: &Schema) -> Result<Self, String> {
        Self::named(name, schema).ok_or_else(|| {
            let own = schema.custom.keys().chain(schema.aliases.keys()).map(FieldName::as_str);
            let known = Field::built_in_names().chain(OTHER_NAMES.map(|it| it.0)).chain(own);
            let start: String = name.chars().take(FieldName::LONGEST).collect();
            let advice = match closest(&start, known) {
                Some(known) => format!("Did you mean `{known}`?"),
                None => "The schema's [aliases] can give a field this name.".to_owned(),
            };
            format!("undefined field {}. {advice}", cite(name).trim_matches('`'))
        })
    }

    /// The name and kind of one of the schema's own fields.
    pub fn custom(&self) -> Option<(FieldName, FieldKind)> {
        match *self {
            Self::Text(TextField::Custom(name)) => Some((name, FieldKind::Words)),
            Self::Value(ValueField::Custom(name)) => Some((name, FieldKind::Value)),
            Self::Number(name) => Some((name, FieldKind::Number)),
            Self::Time(name) => Some((name, FieldKind::Date)),
            _ => None,
        }
    }

    pub fn is_date(&self) -> bool {
        matches!(self, Self::Sent | Self::Time(_))
    }

    pub fn is_numeric(&self) -> bool {
        self.is_date() || matches!(self, Self::Size | Self::Number(_))
    }

    /// A message matches if one of these does.
    pub(super) fn searched(&self) -> Vec<Field> {
        let domain = |role| Field::Value(ValueField::Domain(role));
        vec![match self {
            Self::Text(field) => Field::Text(field.clone()),
            Self::Value(field) => Field::Value(field.clone()),
            Self::Domain => return vec![domain(Role::From), domain(Role::Recipient)],
            Self::Folder => Field::Folder,
            Self::Problem => Field::Problem,
            Self::Sent => Field::Date,
            Self::Size => return Vec::new(),
            Self::Number(name) => Field::Number(*name),
            Self::Time(name) => Field::Time(*name),
            Self::Condition(field) => field.clone(),
        }]
    }
}

impl From<Field> for MailField {
    fn from(field: Field) -> Self {
        match field {
            Field::Text(field) => Self::Text(field),
            Field::Value(field) => Self::Value(field),
            Field::Folder => Self::Folder,
            Field::Problem => Self::Problem,
            Field::Date => Self::Sent,
            Field::Number(name) => Self::Number(name),
            Field::Time(name) => Self::Time(name),
            other => Self::Condition(other),
        }
    }
}
