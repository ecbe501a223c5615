//! Which conditions the index can help with, and what they leave of the mail.

use std::rc::Rc;

use rusqlite::types::ValueRef;
use rusqlite::vtab::IndexConstraintOp;

use super::SqlError;
use super::dates::DateColumn;
use super::functions::search_text;
use super::mail::{Found, Mail};
use super::tables::{Column, Field};
use crate::index::header_prefix;
use crate::model::{DocumentId, counted};
use crate::query::{Query, Role, Term, ValueField};
use crate::schema::WordField;
use crate::text::fold_value;

/// Fewer letters are in too many words to be worth looking for.
const FEWEST_LETTERS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Above,
    AtLeast,
    Below,
    AtMost,
    Like,
    Match,
}

impl Operator {
    const SIGNS: [(Self, IndexConstraintOp, &str); 7] = [
        (Self::Equal, IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ, "="),
        (Self::Above, IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GT, ">"),
        (Self::AtLeast, IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GE, ">="),
        (Self::Below, IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LT, "<"),
        (Self::AtMost, IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LE, "<="),
        (Self::Like, IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LIKE, "LIKE"),
        (Self::Match, IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_MATCH, "MATCH"),
    ];

    /// With its sign.
    pub fn of(operator: &IndexConstraintOp) -> Option<(Self, &'static str)> {
        Self::SIGNS.iter().find(|it| it.1 == *operator).map(|it| (it.0, it.2))
    }

    pub fn from_sign(sign: &str) -> Option<Self> {
        Self::SIGNS.iter().find(|it| it.2 == sign).map(|it| it.0)
    }
}

/// How the index serves a condition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Push {
    Id { of_attachment: bool },
    Search { of_attachment: bool },
    Date(DateColumn),
    Value(ValueField),
    Letters(WordField),
    HeaderName,
}

impl Push {
    /// Whatever SQLite's three collations call equal is one value in the index. Only `BINARY`
    /// orders dates as their times are ordered.
    pub fn of(field: Field, operator: Operator, collation: &str) -> Option<Self> {
        use Operator::{Equal, Like, Match};
        let of_attachment = field == Field::Attachment;
        Some(match (field, operator) {
            (Field::Message | Field::Attachment, Equal) => Self::Id { of_attachment },
            (Field::Message | Field::Attachment, Match) => Self::Search { of_attachment },
            (_, Match) => return None,
            (Field::Date | Field::Day, _) if !collation.eq_ignore_ascii_case("BINARY") => {
                return None;
            }
            (Field::Date, _) => Self::Date(DateColumn::Time),
            (Field::Day, _) => Self::Date(DateColumn::Day),
            (Field::Custodian, Equal) => Self::Value(ValueField::Custodian),
            (Field::Bucket, Equal) => Self::Value(ValueField::Bucket),
            (Field::Sender, Equal) => Self::Value(ValueField::Address(Role::From)),
            (Field::SenderDomain, Equal) => Self::Value(ValueField::Domain(Role::From)),
            (Field::MessageId, Equal) => Self::Value(ValueField::MessageId),
            (Field::RecipientAddress, Equal) => Self::Value(ValueField::Address(Role::Recipient)),
            (Field::RecipientDomain, Equal) => Self::Value(ValueField::Domain(Role::Recipient)),
            (Field::Filetype | Field::MediaType, Equal) => Self::Value(ValueField::FileType),
            (Field::HeaderName, Equal) => Self::HeaderName,
            (Field::Subject, Equal | Like) => Self::Letters(WordField::Subject),
            (Field::Body, Equal | Like) => Self::Letters(WordField::Body),
            (Field::HeaderValue, Equal | Like) => Self::Letters(WordField::Header),
            (Field::Filename, Equal | Like) => Self::Letters(WordField::Filename),
            (Field::Text, Equal | Like) => Self::Letters(WordField::Attachment),
            _ => return None,
        })
    }

    /// A guess at the share of the mail that is left, for SQLite's choice of a join order.
    pub fn share(&self) -> f64 {
        match self {
            Self::Id { .. } => 0.0,
            Self::Search { .. } | Self::Value(_) => 0.02,
            Self::Letters(_) => 0.1,
            Self::Date(_) => 0.25,
            Self::HeaderName => 0.9,
        }
    }
}

/// What one reading of a table is limited to.
#[derive(Default)]
pub struct Conditions {
    /// Nothing can pass.
    pub is_impossible: bool,
    pub message: Option<DocumentId>,
    pub attachment: Option<DocumentId>,
    pub of_message: Vec<Rc<Found>>,
    pub of_attachment: Vec<Rc<Found>>,
    /// Letters that one word of the field must hold.
    pub letters: Vec<(WordField, String)>,
    /// Empty unless the header's name is known.
    pub header_prefix: String,
    filters: Vec<Query>,
}

impl Conditions {
    pub fn read<'v>(
        mail: &Mail,
        pushed: impl Iterator<Item = (&'static Column<Field>, Operator, ValueRef<'v>)>,
    ) -> Result<Self, SqlError> {
        let mut conditions = Self::default();
        for (column, operator, value) in pushed {
            conditions.add(mail, column, operator, value)?;
        }
        let filters = std::mem::take(&mut conditions.filters);
        // One family is tested sooner than a query is run.
        if !filters.is_empty() && conditions.message.or(conditions.attachment).is_none() {
            conditions.of_message.insert(0, mail.filter(Query::And(filters))?);
        }
        Ok(conditions)
    }

    fn add(
        &mut self,
        mail: &Mail,
        column: &Column<Field>,
        operator: Operator,
        value: ValueRef,
    ) -> Result<(), SqlError> {
        let Some(push) = Push::of(column.field, operator, "BINARY") else { return Ok(()) };
        let text = match (&push, value) {
            (_, ValueRef::Null) => {
                self.is_impossible = true;
                return Ok(());
            }
            (Push::Search { of_attachment }, _) => {
                let found = mail.search(search_text(value)?, *of_attachment)?;
                if *of_attachment { &mut self.of_attachment } else { &mut self.of_message }
                    .push(found);
                return Ok(());
            }
            (Push::Date(_), ValueRef::Integer(_) | ValueRef::Real(_)) => {
                let name = column.name;
                mail.searches.warn(format!(
                    "`{name}` is text, and is compared with a number. Put a date in single quotes."
                ));
                return Ok(());
            }
            // SQLite has rules of its own for other types, and for text after a NUL.
            (_, value) => match value.as_str() {
                Ok(text) if !text.contains('\0') => text,
                _ => return Ok(()),
            },
        };
        match push {
            Push::Id { of_attachment } => match text.trim_end_matches(' ').parse() {
                Ok(id) if of_attachment => self.attachment = Some(id),
                Ok(id) => self.message = Some(id),
                Err(_) => self.is_impossible = true,
            },
            Push::Date(date) => {
                date.doubt(column.name, operator, text)
                    .into_iter()
                    .for_each(|it| mail.searches.warn(it));
                warn_of_undated(mail)?;
                self.filters.push(date.passing(operator, text));
            }
            Push::Value(field) => {
                if field == ValueField::MessageId && text.starts_with('<') {
                    let warning = "`message_id` has no angle brackets, so leave them out.";
                    mail.searches.warn(warning.to_owned());
                }
                let folded = fold_value(text);
                // A domain is cut from an address that is folded already.
                let is_in_doubt =
                    matches!(field, ValueField::Domain(_)) && !folded.eq_ignore_ascii_case(text);
                if !folded.is_empty() && !is_in_doubt {
                    self.filters.push(Query::Value(field, Term::Exact(folded)));
                }
            }
            Push::Letters(field) => {
                // ASCII letters and digits in a row stay in a row in a word of the index.
                let runs = text.split(|it: char| !it.is_ascii_alphanumeric());
                let longest =
                    runs.max_by_key(|run| run.len()).filter(|it| it.len() >= FEWEST_LETTERS);
                self.letters.extend(longest.map(|run| (field, run.to_ascii_lowercase())));
            }
            Push::HeaderName => self.header_prefix = header_prefix(text.trim_end_matches(' ')),
            Push::Search { .. } => {}
        }
        Ok(())
    }
}

fn warn_of_undated(mail: &Mail) -> Result<(), SqlError> {
    if mail.has_compared_dates.replace(true) {
        return Ok(());
    }
    let undated = mail.undated_messages()?;
    if undated > 0 {
        let messages = counted(undated, "undated message");
        mail.searches.warn(format!(
            "The mail has {messages}, which no comparison of dates finds. See `date IS NULL`."
        ));
    }
    Ok(())
}
