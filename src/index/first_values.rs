use std::io;

use tantivy::columnar::StrColumn;

use super::{Facet, Segment};

/// A facet's column with its dictionary unpacked, since looking one value up unpacks a whole block.
pub struct FirstValues {
    column: Option<StrColumn>,
    values: Vec<String>,
}

impl FirstValues {
    pub fn read(segment: &Segment, facet: Facet) -> io::Result<Self> {
        Ok(Self { column: segment.facet(facet)?.cloned(), values: segment.facet_values(facet)? })
    }

    /// The first that the document gave, where it has several.
    pub fn of(&self, doc: u32) -> Option<&str> {
        let ordinal = self.column.as_ref()?.term_ords(doc).next()?;
        self.values.get(ordinal as usize).map(String::as_str)
    }

    pub fn bytes(&self) -> usize {
        self.values.iter().map(|value| value.len() + size_of::<String>()).sum()
    }
}
