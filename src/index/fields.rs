//! The tantivy fields of a segment. Changing any of this changes the segment format.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions,
};
use utoipa::openapi::{ObjectBuilder, RefOr, Type};

use super::analyser::{NAMED_WORDS, WORDS};
use super::custom::CUSTOM_COLUMNS;
use crate::schema::{FieldName, WordField};

/// A message's own handles, and its ancestors'; see [`super::clues::Clues`].
pub const HANDLE_COLUMNS: [&str; 2] = ["handles", "ancestors"];

pub static FIELDS: LazyLock<Fields> = LazyLock::new(Fields::new);

pub struct Fields {
    pub schema: Schema,
    words: [Field; WordField::ALL.len()],
    /// Every whole value, after the prefix of its [`ValueKind`].
    pub values: Field,
    numbers: [Field; Number::ALL.len()],
    facets: [Field; Facet::ALL.len()],
    /// The columns of [`HANDLE_COLUMNS`].
    pub handles: [Field; 2],
    /// The family's [`super::Outline`] as JSON, on its message.
    pub outline: Field,
    /// A column for each custom field, so that segments of any schema have the same fields.
    pub custom: Field,
}

impl Fields {
    fn new() -> Self {
        let mut schema = Schema::builder();
        let words = WordField::ALL.map(|field| {
            let indexing = TextFieldIndexing::default()
                .set_tokenizer(if field == WordField::Header { NAMED_WORDS } else { WORDS })
                .set_index_option(IndexRecordOption::WithFreqsAndPositions);
            let options = TextOptions::default().set_indexing_options(indexing);
            schema.add_text_field(
                field.name(),
                if is_stored(field) { options.set_stored() } else { options },
            )
        });
        let whole = TextFieldIndexing::default().set_tokenizer("raw").set_fieldnorms(false);
        let values =
            schema.add_text_field("values", TextOptions::default().set_indexing_options(whole));
        let numbers = Number::ALL.map(|number| schema.add_u64_field(number.column(), FAST));
        let facets = Facet::ALL.map(|facet| schema.add_text_field(facet.name(), FAST));
        let custom = schema.add_json_field(CUSTOM_COLUMNS, FAST);
        let outline = schema.add_text_field("outline", STORED);
        let handles = HANDLE_COLUMNS.map(|name| schema.add_u64_field(name, FAST));
        Self { schema: schema.build(), words, values, numbers, facets, handles, outline, custom }
    }

    pub fn words(&self, field: WordField) -> Field {
        self.words[field as usize]
    }

    pub fn number(&self, number: Number) -> Field {
        self.numbers[number as usize]
    }

    pub fn facet(&self, facet: Facet) -> Field {
        self.facets[facet.place().expect("custom fields have columns of their own")]
    }
}

/// Whether segments keep the field's text.
pub fn is_stored(field: WordField) -> bool {
    matches!(field, WordField::Body | WordField::Attachment)
}

/// What goes before each word of a header.
pub fn header_prefix(name: &str) -> String {
    name.to_lowercase().replace('\0', "") + "\0"
}

/// A column with one number for every document.
#[derive(Debug, Clone, Copy)]
pub enum Number {
    /// 0 for a message, then 1, 2, ... for the rest of its family.
    Place,
    /// Unix seconds, as the bits of an `i64`; 0 in the undated period.
    Sent,
    Size,
    /// The catalog version that archived the message.
    Archived,
    IdHigh,
    IdLow,
    /// What is equal among duplicates: a message's duplicate key, or the start of an attachment's
    /// SHA-256.
    DuplicateHigh,
    DuplicateLow,
    /// See [`super::Contents`].
    Sieve,
    /// A message's [`super::Topic`].
    Topic,
}

impl Number {
    pub const ALL: [Self; 10] = [
        Self::Place,
        Self::Sent,
        Self::Size,
        Self::Archived,
        Self::IdHigh,
        Self::IdLow,
        Self::DuplicateHigh,
        Self::DuplicateLow,
        Self::Sieve,
        Self::Topic,
    ];

    pub fn column(self) -> &'static str {
        match self {
            Self::Place => "place",
            Self::Sent => "sent",
            Self::Size => "size",
            Self::Archived => "archived",
            Self::IdHigh => "message_high",
            Self::IdLow => "message_low",
            Self::DuplicateHigh => "duplicate_high",
            Self::DuplicateLow => "duplicate_low",
            Self::Sieve => "sieve",
            Self::Topic => "topic",
        }
    }
}

/// Something by which hits can be counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Facet {
    Custodian,
    Sender,
    Recipient,
    /// Of the sender and the recipients.
    Domain,
    Folder,
    Label,
    Bucket,
    Filetype,
    Problem,
    Custom(FieldName),
}

impl Facet {
    /// The built-in ones.
    pub const ALL: [Self; 9] = [
        Self::Custodian,
        Self::Sender,
        Self::Recipient,
        Self::Domain,
        Self::Folder,
        Self::Label,
        Self::Bucket,
        Self::Filetype,
        Self::Problem,
    ];

    pub fn name(&self) -> &str {
        match self {
            Self::Custodian => "custodian",
            Self::Sender => "sender",
            Self::Recipient => "recipient",
            Self::Domain => "domain",
            Self::Folder => "folder",
            Self::Label => "label",
            Self::Bucket => "bucket",
            Self::Filetype => "filetype",
            Self::Problem => "problem",
            Self::Custom(name) => name.as_str(),
        }
    }

    /// Its place in [`Self::ALL`].
    pub(super) fn place(self) -> Option<usize> {
        Self::ALL.iter().position(|facet| *facet == self)
    }

    /// Whether only the message has the column, on behalf of its family.
    pub fn is_inherited(self) -> bool {
        !matches!(self, Self::Filetype | Self::Problem)
    }
}

const FACET_CHOICES: &str = "custodian, sender, recipient, domain, folder, label, bucket, filetype, problem or a custom field";

impl TryFrom<String> for Facet {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let built_in = Self::ALL.into_iter().find(|facet| facet.name() == name);
        built_in
            .or(FieldName::new(&name).map(Self::Custom))
            .ok_or_else(|| format!("expected {FACET_CHOICES}"))
    }
}

impl From<Facet> for String {
    fn from(facet: Facet) -> Self {
        facet.name().to_owned()
    }
}

impl utoipa::PartialSchema for Facet {
    fn schema() -> RefOr<utoipa::openapi::Schema> {
        ObjectBuilder::new().schema_type(Type::String).description(Some(FACET_CHOICES)).into()
    }
}

impl utoipa::ToSchema for Facet {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    Address(WordField),
    Domain(WordField),
    Custodian,
    Folder,
    Label,
    Bucket,
    /// Only its first byte.
    Id,
    MessageId,
    FileType,
    Problem,
    Has,
}

impl ValueKind {
    pub fn prefix(self) -> String {
        let (kind, field) = match self {
            Self::Address(field) => ("address.", field.name()),
            Self::Domain(field) => ("domain.", field.name()),
            Self::Custodian => ("custodian", ""),
            Self::Folder => ("folder", ""),
            Self::Label => ("label", ""),
            Self::Bucket => ("bucket", ""),
            Self::Id => ("id", ""),
            Self::MessageId => ("messageid", ""),
            Self::FileType => ("filetype", ""),
            Self::Problem => ("problem", ""),
            Self::Has => ("has", ""),
        };
        [kind, field, "\0"].concat()
    }
}

/// The values of [`ValueKind::Has`].
pub struct Mark;

impl Mark {
    pub const ATTACHMENT: &str = "attachment";
    pub const INLINE_PICTURE: &str = "inline_picture";
}
