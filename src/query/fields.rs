//! The names that may stand before a colon.

use serde::{Deserialize, Serialize};

use super::List;
use super::error::{Fault, Span, cite};
use super::tree::{Flag, Role, TextField, ValueField};
use crate::schema::{FieldKind, FieldName, HEADER_PREFIX, LONGEST_HEADER_NAME, Schema, closest};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Field {
    Text(TextField),
    Value(ValueField),
    Folder,
    After,
    Before,
    Date,
    Larger,
    Smaller,
    Has,
    Is,
    Problem,
    List(List),
    /// Custom fields.
    Number(FieldName),
    Time(FieldName),
}

static NAMED: [(&str, Field); 33] = [
    ("subject", Field::Text(TextField::Subject)),
    ("body", Field::Text(TextField::Body)),
    ("attachment", Field::Text(TextField::Attachment)),
    ("filename", Field::Text(TextField::Filename)),
    ("filetype", Field::Value(ValueField::FileType)),
    ("from", Field::Text(TextField::People(Role::From))),
    ("to", Field::Text(TextField::People(Role::To))),
    ("cc", Field::Text(TextField::People(Role::Cc))),
    ("bcc", Field::Text(TextField::People(Role::Bcc))),
    ("recipient", Field::Text(TextField::People(Role::Recipient))),
    ("participant", Field::Text(TextField::People(Role::Participant))),
    ("custodian", Field::Value(ValueField::Custodian)),
    ("label", Field::Value(ValueField::Label)),
    ("bucket", Field::Value(ValueField::Bucket)),
    ("id", Field::Value(ValueField::Id)),
    ("sha256", Field::Value(ValueField::Sha256)),
    ("thread", Field::Value(ValueField::Thread)),
    ("copies", Field::Value(ValueField::Copies)),
    ("messageid", Field::Value(ValueField::MessageId)),
    ("folder", Field::Folder),
    ("after", Field::After),
    ("before", Field::Before),
    ("date", Field::Date),
    ("larger", Field::Larger),
    ("smaller", Field::Smaller),
    ("has", Field::Has),
    ("is", Field::Is),
    ("problem", Field::Problem),
    ("tag", Field::List(List::Tag)),
    ("tagging", Field::List(List::Tagging)),
    ("sample", Field::List(List::Sample)),
    ("report", Field::List(List::Report)),
    ("bates", Field::List(List::Bates)),
];

/// What other products call our fields.
const FOREIGN_NAMES: [(&str, &str); 12] = [
    ("sender", "from"),
    ("author", "from"),
    ("sent", "date"),
    ("received", "date"),
    ("since", "after"),
    ("until", "before"),
    ("size", "larger"),
    ("in", "folder"),
    ("text", "body"),
    ("content", "body"),
    ("ext", "filetype"),
    ("rfc822msgid", "messageid"),
];

pub static FLAGS: [(Field, &str, Flag); 4] = [
    (Field::Has, "attachment", Flag::HasAttachment),
    (Field::Has, "inline_picture", Flag::HasInlinePicture),
    (Field::Is, "undated", Flag::Undated),
    (Field::Is, "inclusive", Flag::Inclusive),
];

impl Field {
    /// The built-in field of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        if let Some(header) = name.strip_prefix(HEADER_PREFIX) {
            let is_name = (1..=LONGEST_HEADER_NAME).contains(&header.len()) && header.is_ascii();
            return is_name.then(|| Self::Text(TextField::Header(header.to_owned())));
        }
        NAMED.iter().find(|(known, _)| *known == name).map(|(_, field)| field.clone())
    }

    /// The custom field of this name, or the field that this alias stands for.
    pub fn in_schema(name: &str, schema: &Schema) -> Option<Self> {
        let name = FieldName::new(name)?;
        let Some((name, field)) = schema.custom_field(name) else {
            return Self::named(schema.aliases.get(&name)?);
        };
        Some(match field.kind {
            FieldKind::Words => Self::Text(TextField::Custom(name)),
            FieldKind::Value => Self::Value(ValueField::Custom(name)),
            FieldKind::Number => Self::Number(name),
            FieldKind::Date => Self::Time(name),
        })
    }

    pub fn built_in_names<'a>() -> impl Iterator<Item = &'a str> {
        NAMED.iter().map(|(name, _)| *name)
    }

    /// The name with its colon, or nothing for what a bare term searches.
    pub fn prefix(&self) -> String {
        match self {
            Self::Text(TextField::Header(name)) => format!("{HEADER_PREFIX}{name}:"),
            Self::Text(TextField::Custom(name))
            | Self::Value(ValueField::Custom(name))
            | Self::Number(name)
            | Self::Time(name) => format!("{name}:"),
            Self::Value(ValueField::Address(role) | ValueField::Domain(role)) => {
                Self::Text(TextField::People(*role)).prefix()
            }
            _ => match NAMED.iter().find(|(_, field)| field == self) {
                Some((name, _)) => format!("{name}:"),
                None => String::new(),
            },
        }
    }

    pub fn is_date(&self) -> bool {
        matches!(self, Self::After | Self::Before | Self::Date | Self::Time(_))
    }

    pub fn takes_range(&self) -> bool {
        self.is_date() || matches!(self, Self::Number(_))
    }
}

pub fn unknown_field(name: &str, span: Span, schema: &Schema) -> Fault {
    let fault = Fault::new(span, format!("There is no field {}.", cite(name)));
    let as_text = "To search for text with a colon, put it in quotes.";
    let name: String = name.chars().take(30).flat_map(char::to_lowercase).collect();
    if name.starts_with("header") {
        return fault.suggest(format!(
            "Name a header in up to {LONGEST_HEADER_NAME} ASCII characters, as in `header.x-mailer:`."
        ));
    }
    let own = schema.custom.keys().chain(schema.aliases.keys()).map(FieldName::as_str);
    let of_header = schema.custom.iter().find(|(_, it)| it.header.eq_ignore_ascii_case(&name));
    if let Some(known) = of_header.map(|(name, _)| name.as_str()).or(closest(&name, own.clone())) {
        return fault.suggest(format!("Did you mean `{known}:`? {as_text}"));
    }
    if name.starts_with("x-") || name.ends_with("-to") {
        return fault.suggest(format!("Did you mean `{HEADER_PREFIX}{name}:`?"));
    }
    match closest_name(&name) {
        Some(known) => fault.suggest(format!("Did you mean `{known}:`? {as_text}")),
        None => {
            let names: Vec<&str> = Field::built_in_names().chain(own).collect();
            fault.suggest(format!("{as_text} The fields are {} and header.NAME.", names.join(", ")))
        }
    }
}

fn closest_name(name: &str) -> Option<&'static str> {
    if let Some((_, ours)) = FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == name) {
        return Some(ours);
    }
    closest(name, Field::built_in_names())
}
