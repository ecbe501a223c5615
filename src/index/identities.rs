//! Between a segment's documents and their ids.
//!
//! Columns hold the ids. A term for each first byte narrows the search for one, at a small part of
//! the size of a term for each id.

use std::io;

use super::{Block, Detail, Segment, ValueKind};
use crate::model::DocumentId;

pub fn id_term(id: DocumentId) -> String {
    format!("{}{:02x}", ValueKind::Id.prefix(), id.0[0])
}

impl Segment {
    pub fn find(&self, id: DocumentId) -> io::Result<Option<u32>> {
        let values = self.values()?;
        let Some(term) = values.term(&id_term(id)) else { return Ok(None) };
        values.with_postings(&term, Detail::Documents, |mut postings| {
            let (mut block, mut found) = (Block::EMPTY, None);
            while found.is_none() && postings.next_from(0, &mut block) {
                found = block.docs().iter().copied().find(|doc| self.id(*doc) == id);
            }
            found
        })
    }

    /// The id of each document.
    pub fn ids(&self) -> io::Result<Vec<DocumentId>> {
        Ok((0..self.documents()).map(|doc| self.id(doc)).collect())
    }
}
