//! The fields that every archive has.

/// A field that is indexed as words with positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WordField {
    Subject,
    Body,
    Attachment,
    Filename,
    From,
    To,
    Cc,
    Bcc,
    Header,
    /// The people of an attached message, which only `participant:` reaches.
    Enclosed,
}

impl WordField {
    pub const ALL: [Self; 10] = [
        Self::Subject,
        Self::Body,
        Self::Attachment,
        Self::Filename,
        Self::From,
        Self::To,
        Self::Cc,
        Self::Bcc,
        Self::Header,
        Self::Enclosed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Subject => "subject",
            Self::Body => "body",
            Self::Attachment => "attachment",
            Self::Filename => "filename",
            Self::From => "from",
            Self::To => "to",
            Self::Cc => "cc",
            Self::Bcc => "bcc",
            Self::Header => "header",
            Self::Enclosed => "enclosed",
        }
    }
}

/// The names that a query may put before a colon under any schema, besides `header.NAME`.
pub const QUERY_FIELDS: [&str; 33] = [
    "subject",
    "body",
    "attachment",
    "filename",
    "filetype",
    "from",
    "to",
    "cc",
    "bcc",
    "recipient",
    "participant",
    "custodian",
    "label",
    "bucket",
    "id",
    "sha256",
    "thread",
    "copies",
    "messageid",
    "folder",
    "after",
    "before",
    "date",
    "larger",
    "smaller",
    "has",
    "is",
    "problem",
    "tag",
    "tagging",
    "sample",
    "report",
    "bates",
];

/// The facets and sort orders whose names are not among [`QUERY_FIELDS`].
pub(super) const FACETS_AND_SORTS: [&str; 5] =
    ["sender", "domain", "relevance", "newest", "oldest"];

pub const HEADER_PREFIX: &str = "header.";

/// Every leaf of `header.NAME:(…)` holds a copy of the name.
pub const LONGEST_HEADER_NAME: usize = 200;
