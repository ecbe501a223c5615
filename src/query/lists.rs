//! Sets of documents that are kept outside the index, such as those with a tag.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::error::{Fault, Span};
use super::{Piece, Query, QueryError, Term};
use crate::model::DocumentId;

/// The kinds of list that a case keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum List {
    Tag,
    /// The documents that one tagging changed, by its id.
    Tagging,
    /// `has:note`. Its term is always `*`.
    Note,
    Sample,
    Report,
    Bates,
}

impl List {
    /// As a query spells it.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Tag => "tag:",
            Self::Tagging => "tagging:",
            Self::Note => "has:note",
            Self::Sample => "sample:",
            Self::Report => "report:",
            Self::Bates => "bates:",
        }
    }

    /// The documents on any list of this kind.
    pub fn any(self) -> Query {
        Query::Listed(self, Term::Wildcard(vec![Piece::AnyRun]))
    }
}

impl Term {
    /// Whether it is a lone `*`.
    pub fn is_any(&self) -> bool {
        matches!(self, Self::Wildcard(pieces) if pieces[..] == [Piece::AnyRun])
    }
}

/// Where a query's text names a list.
#[derive(Debug, Clone, PartialEq)]
pub struct Mention {
    pub list: List,
    pub term: Term,
    pub(super) span: Span,
}

impl Mention {
    /// What it stands for, if these are its documents.
    pub fn filled(&self, ids: Vec<DocumentId>) -> Query {
        self.filled_with(IdSet::new(ids))
    }

    pub fn filled_with(&self, ids: IdSet) -> Query {
        Query::Ids(IdSet { origin: Some((self.list, self.term.clone())), ..ids })
    }

    /// An error that points at this place in `text`, the query that was parsed.
    pub fn error(&self, text: &str, message: String, suggestion: String) -> QueryError {
        Fault::new(self.span, message).suggest(suggestion).locate(text)
    }
}

impl Query {
    /// Whether what matches depends on anything but the mail itself.
    pub fn has_lists(&self) -> bool {
        match self {
            Self::And(queries) | Self::Or(queries) | Self::AtLeast { of: queries, .. } => {
                queries.iter().any(Self::has_lists)
            }
            Self::Not(query) | Self::Boost(query, _) => query.has_lists(),
            Self::Preferring { required, optional } => {
                required.has_lists() || optional.iter().any(Self::has_lists)
            }
            other => matches!(other, Self::Listed(..) | Self::Ids(_)),
        }
    }

    /// Puts the query for the documents of each list in its place.
    pub fn fill_lists(&mut self, documents: &impl Fn(List, &Term) -> Option<Self>) {
        match self {
            Self::And(queries) | Self::Or(queries) | Self::AtLeast { of: queries, .. } => {
                queries.iter_mut().for_each(|query| query.fill_lists(documents));
            }
            Self::Not(query) | Self::Boost(query, _) => query.fill_lists(documents),
            Self::Preferring { required, optional } => {
                required.fill_lists(documents);
                optional.iter_mut().for_each(|query| query.fill_lists(documents));
            }
            Self::Listed(list, term) => {
                if let Some(filled) = documents(*list, term) {
                    *self = filled;
                }
            }
            _ => {}
        }
    }
}

/// Cheap to clone. It is serialised as the list that it came from and not as its ids, so that a
/// search stays the same search while its results are being tagged.
#[derive(Clone, PartialEq)]
pub struct IdSet {
    sorted: Arc<[DocumentId]>,
    /// Ids are hashes, so their leading bits spread them evenly. This has where each bucket starts.
    starts: Arc<[usize]>,
    pub(super) origin: Option<(List, Term)>,
}

impl IdSet {
    pub fn new(mut ids: Vec<DocumentId>) -> Self {
        ids.sort_by_key(|id| id.number());
        ids.dedup();
        let buckets = ids.len() / 2 + 1;
        let mut starts = vec![0; buckets + 1];
        ids.iter().for_each(|id| starts[bucket(*id, buckets) + 1] += 1);
        (0..buckets).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        Self { sorted: ids.into(), starts: starts.into(), origin: None }
    }

    pub fn contains(&self, id: DocumentId) -> bool {
        let bucket = bucket(id, self.starts.len() - 1);
        let near = &self.sorted[self.starts[bucket]..self.starts[bucket + 1]];
        near.binary_search_by_key(&id.number(), |id| id.number()).is_ok()
    }

    /// Sorted.
    pub fn ids(&self) -> &[DocumentId] {
        &self.sorted
    }

    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }
}

fn bucket(id: DocumentId, buckets: usize) -> usize {
    (((id.number() >> 64) * buckets as u128) >> 64) as usize
}

impl fmt::Debug for IdSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ids of {:?}", self.len(), self.origin)
    }
}

impl Serialize for IdSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.origin.serialize(serializer)
    }
}
