//! The one tree that every syntax produces. Words and values in it are already folded.

use std::ops::Bound;

use serde::{Deserialize, Serialize};

use super::{IdSet, List};
use crate::model::ProblemKind;
use crate::schema::{Decimal, FieldName};
use crate::text::fold_value;

/// A set of documents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Query {
    All,
    And(Vec<Query>),
    Or(Vec<Query>),
    /// Matches what at least so many of the queries match (Solr's `mm`). `least` is 1 or more.
    AtLeast {
        least: usize,
        of: Vec<Query>,
    },
    Not(Box<Query>),
    /// Matches what `required` matches; `optional` only raises the rank (Lucene's `+a b`).
    Preferring {
        required: Box<Query>,
        optional: Vec<Query>,
    },
    Boost(Box<Query>, f32),
    /// Documents with a span of the pattern inside one value of the field.
    Text(TextField, Pattern),
    /// Documents with a whole value of the field that the term matches.
    Value(ValueField, Term),
    /// Consecutive whole segments anywhere in the folder path.
    Folder(Vec<Term>),
    /// Sent time in Unix seconds, `from` included and `before` excluded.
    Sent {
        from: Option<i64>,
        before: Option<i64>,
    },
    /// A custom date field with a time in these Unix seconds, as for `Sent`.
    Time {
        field: FieldName,
        from: Option<i64>,
        before: Option<i64>,
    },
    /// A custom number field with a value in this range.
    Number {
        field: FieldName,
        low: Bound<Decimal>,
        high: Bound<Decimal>,
    },
    /// Size in bytes, strictly.
    Larger(u64),
    Smaller(u64),
    Flag(Flag),
    /// `None` is any problem.
    Problem(Option<ProblemKind>),
    /// The documents on each list whose name the term matches. Only a case can say which they are.
    Listed(List, Term),
    #[serde(skip_deserializing)]
    Ids(IdSet),
}

impl Query {
    /// The mail of any of these custodians, whose names need not be folded.
    pub fn of_custodians<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let named =
            |name: &String| Self::Value(ValueField::Custodian, Term::Exact(fold_value(name)));
        Self::Or(names.into_iter().map(named).collect())
    }

    /// Whether sent time has a say in what matches.
    pub fn has_dates(&self) -> bool {
        match self {
            Self::And(queries) | Self::Or(queries) | Self::AtLeast { of: queries, .. } => {
                queries.iter().any(Self::has_dates)
            }
            Self::Not(query) | Self::Boost(query, _) | Self::Preferring { required: query, .. } => {
                query.has_dates()
            }
            other => matches!(other, Self::Sent { .. }),
        }
    }

    /// The terms for custodians that have a say in what matches.
    pub fn custodians(&self) -> Vec<&Term> {
        match self {
            Self::And(queries) | Self::Or(queries) | Self::AtLeast { of: queries, .. } => {
                queries.iter().flat_map(Self::custodians).collect()
            }
            Self::Not(query) | Self::Boost(query, _) | Self::Preferring { required: query, .. } => {
                query.custodians()
            }
            Self::Value(ValueField::Custodian, term) => vec![term],
            _ => Vec::new(),
        }
    }
}

/// A field whose values are split into words.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TextField {
    /// What a bare term searches.
    Default,
    Subject,
    Body,
    Attachment,
    Filename,
    /// Each name and each address is a value of its own.
    People(Role),
    /// By lower-case header name.
    Header(String),
    Custom(FieldName),
}

/// A field whose values are compared whole, after `text::fold_value`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueField {
    Address(Role),
    /// The part of an address after its last `@`.
    Domain(Role),
    Custodian,
    Label,
    Bucket,
    Id,
    /// Of a message as it is stored, or of an attachment.
    Sha256,
    /// The id of any document of the thread.
    Thread,
    /// The id of any of the copies.
    Copies,
    /// Without its angle brackets.
    MessageId,
    /// An attachment's detected type, as a short name (`pdf`) or as a media type.
    FileType,
    Custom(FieldName),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    From,
    To,
    Cc,
    Bcc,
    Recipient,
    Participant,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Flag {
    HasAttachment,
    HasInlinePicture,
    Undated,
    Inclusive,
}

/// A set of spans of words.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Pattern {
    Word(Term),
    /// Two or more words in a row.
    Phrase(Vec<Term>),
    /// Lucene's `"a b"~slop`.
    Sloppy {
        words: Vec<Term>,
        slop: u32,
    },
    Or(Vec<Pattern>),
    /// `A W/N B`, or `A PRE/N B` when ordered.
    Near(Box<Proximity>),
    /// `A NOT W/N B`, or `A NOT PRE/N B` when ordered: the spans of A without such a B.
    NotNear(Box<Proximity>),
    /// `(A AND B)` as one side of `Near` or the right side of `NotNear`, directly or inside `Or`
    /// and `AllOf`. That side is then a condition on the spans of the other.
    AllOf(Vec<Pattern>),
    /// `xfirstword`: a place one before the first word of a value. Only beside a proximity operator.
    Start,
    /// `xlastword`: a place one after the last word of a value.
    End,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Proximity {
    pub left: Pattern,
    pub right: Pattern,
    pub distance: u32,
    pub ordered: bool,
}

/// A set of words, or of whole values.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Term {
    Exact(String),
    Wildcard(Vec<Piece>),
    /// Every word with the same stem as this one.
    Stem(String),
    /// Words whose first `fixed` characters agree and whose rest is within `edits` edits.
    Fuzzy {
        word: String,
        fixed: usize,
        edits: u8,
    },
    /// In the `regex` crate's syntax, matched against the whole word.
    Regex(String),
    /// In code point order.
    Range {
        low: Bound<String>,
        high: Bound<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Piece {
    Literal(String),
    /// `*`
    AnyRun,
    /// `?`
    AnyCharacter,
    /// `=`
    Digit,
}
