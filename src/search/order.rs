//! The orders in which hits can be listed.

use std::{fmt, io};

use serde::{Deserialize, Serialize};
use utoipa::openapi::{ObjectBuilder, RefOr, Type};

use crate::index::{CustomColumn, Segment};
use crate::model::DocumentId;
use crate::schema::FieldName;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Sort {
    /// Ties go to the newer message.
    #[default]
    Relevance,
    Newest,
    Oldest,
    /// By a custom field's lowest value, or its highest if descending. Hits without one come last,
    /// and ties go to the newer message.
    Field {
        name: FieldName,
        is_descending: bool,
    },
}

impl Sort {
    pub const NAMED: [(Self, &str); 3] =
        [(Self::Relevance, "relevance"), (Self::Newest, "newest"), (Self::Oldest, "oldest")];
}

const CHOICES: &str = "relevance, newest, oldest, or a custom field as NAME, NAME:asc or NAME:desc";

impl TryFrom<String> for Sort {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if let Some((sort, _)) = Self::NAMED.iter().find(|(_, name)| *name == text) {
            return Ok(*sort);
        }
        let (name, direction) = text.split_once([':', ' ']).unwrap_or((&text, "asc"));
        match (FieldName::new(name), direction.trim()) {
            (Some(name), "asc" | "ascending") => Ok(Self::Field { name, is_descending: false }),
            (Some(name), "desc" | "descending") => Ok(Self::Field { name, is_descending: true }),
            _ => Err(format!("expected {CHOICES}")),
        }
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field { name, is_descending: true } => write!(f, "{name}:desc"),
            Self::Field { name, is_descending: false } => write!(f, "{name}:asc"),
            _ => Self::NAMED
                .iter()
                .filter(|(sort, _)| sort == self)
                .try_for_each(|(_, name)| f.pad(name)),
        }
    }
}

impl From<Sort> for String {
    fn from(sort: Sort) -> Self {
        sort.to_string()
    }
}

impl utoipa::PartialSchema for Sort {
    fn schema() -> RefOr<utoipa::openapi::Schema> {
        ObjectBuilder::new().schema_type(Type::String).description(Some(CHOICES)).into()
    }
}

impl utoipa::ToSchema for Sort {}

/// The first 64 bytes of a custom field's key. A cursor holds them, so they are few.
type ValueKey = [u64; 8];

/// No key is all zeros or all ones, so this is last in either direction.
const NO_VALUE: ValueKey = [u64::MAX; 8];

/// A hit's place in the order; the lowest comes first. No two hits have the same one, and it does
/// not depend on segments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SortKey {
    /// Alone, this settles most comparisons.
    pub(super) lead: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    value: Option<ValueKey>,
    time: u64,
    message: DocumentId,
    place: u32,
}

/// Gives the documents of one segment their keys.
pub(super) struct Sorter<'a> {
    sort: Sort,
    segment: &'a Segment,
    /// The field's column, and the key of each of its entries.
    values: Option<(CustomColumn, Vec<ValueKey>)>,
}

impl<'a> Sorter<'a> {
    pub fn new(sort: Sort, segment: &'a Segment) -> io::Result<Self> {
        let mut values = None;
        if let Sort::Field { name, is_descending } = sort
            && let Some(column) = segment.custom(name)?
        {
            let keys = column.entries(|key, _| value_key(key, is_descending))?;
            values = Some((column, keys));
        }
        Ok(Self { sort, segment, values })
    }

    #[inline]
    pub fn lead(&self, doc: u32, score: f32) -> u64 {
        match self.sort {
            Sort::Relevance => score_lead(score),
            Sort::Newest | Sort::Oldest => self.time(doc),
            Sort::Field { .. } => self.value(doc)[0],
        }
    }

    /// No document of the segment has a lower lead.
    pub fn lowest_lead(&self) -> u64 {
        let Some(times) = self.segment.sent_between() else { return 0 };
        match self.sort {
            Sort::Newest => self.time_key(*times.end()),
            Sort::Oldest => self.time_key(*times.start()),
            Sort::Relevance | Sort::Field { .. } => 0,
        }
    }

    pub fn key(&self, doc: u32, score: f32) -> SortKey {
        SortKey {
            lead: self.lead(doc, score),
            value: matches!(self.sort, Sort::Field { .. }).then(|| self.value(doc)),
            time: self.time(doc),
            message: self.segment.message_id(doc),
            place: doc - self.segment.message_of(doc),
        }
    }

    fn value(&self, doc: u32) -> ValueKey {
        let Some((column, keys)) = &self.values else { return NO_VALUE };
        let ordinals = column.ordinals(self.segment.message_of(doc));
        ordinals.map(|ordinal| keys[ordinal]).min().unwrap_or(NO_VALUE)
    }

    /// Undated mail comes last in either direction.
    fn time(&self, doc: u32) -> u64 {
        self.segment.sent(doc).map_or(u64::MAX, |sent| self.time_key(sent))
    }

    fn time_key(&self, sent: i64) -> u64 {
        let ascending = sent.abs_diff(i64::MIN);
        if self.sort == Sort::Oldest { ascending } else { !ascending }
    }
}

/// The bits of numbers from zero up sort as the numbers do.
#[inline]
fn score_lead(score: f32) -> u64 {
    u64::from(!score.to_bits())
}

/// The lowest score whose lead is no higher.
pub(super) fn score_of_lead(lead: u64) -> f32 {
    u32::try_from(lead).map_or(0.0, |lead| f32::from_bits(!lead))
}

fn value_key(key: &str, is_descending: bool) -> ValueKey {
    let mut bytes = key.bytes();
    std::array::from_fn(|_| {
        let part = (0..8).fold(0, |part, _| part << 8 | u64::from(bytes.next().unwrap_or(0)));
        if is_descending { !part } else { part }
    })
}
