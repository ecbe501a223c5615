//! The documents behind each number of a term report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Counts, Scope};
use crate::model::DocumentId;

/// A column of a term report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Hits,
    WithFamily,
    Unique,
    UniqueWithFamily,
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::Hits, Self::WithFamily, Self::Unique, Self::UniqueWithFamily];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hits => "hits",
            Self::WithFamily => "with_family",
            Self::Unique => "unique",
            Self::UniqueWithFamily => "unique_with_family",
        }
    }

    pub fn of(self, counts: Counts) -> u64 {
        match self {
            Self::Hits => counts.hits,
            Self::WithFamily => counts.with_family,
            Self::Unique => counts.unique,
            Self::UniqueWithFamily => counts.unique_with_family,
        }
    }

    /// What it counts in a report that is counted by `scope`.
    pub fn unit(self, scope: Scope) -> Scope {
        if matches!(self, Self::Hits | Self::Unique) { scope } else { Scope::Document }
    }
}

/// One number of a report.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Figure {
    /// Folded. `None` for all custodians together.
    pub custodian: Option<String>,
    /// `None` for the total.
    pub term: Option<usize>,
    pub measure: Measure,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    /// The families that any term hit, with the duplicates that de-duplication left out.
    pub documents: Vec<DocumentId>,
    /// Places in `documents`. A figure of 0 is absent.
    #[serde(with = "super::task::pairs")]
    pub figures: BTreeMap<Figure, Vec<u32>>,
}

impl Listing {
    pub(super) fn add(&mut self, other: Self) {
        let first = self.documents.len() as u32;
        self.documents.extend(other.documents);
        for (figure, places) in other.figures {
            self.figures.entry(figure).or_default().extend(places.iter().map(|it| first + it));
        }
    }
}
