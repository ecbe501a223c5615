//! One field of words in an open segment.

use std::io;
use std::sync::Arc;

use tantivy::directory::{CompositeFile, FileSlice};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::positions::PositionReader;
use tantivy::postings::TermInfo;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{InvertedIndexReader, SegmentReader};

use super::{DocSet, END_OF_VALUE};

pub struct WordIndex {
    pub terms: Arc<InvertedIndexReader>,
    pub lengths: FieldNormReader,
    /// [`WordIndex::measure`] of every document.
    pub totals: (u64, u64),
    /// [`END_OF_VALUE`], unless no document has the field.
    pub end_of_value: Option<TermInfo>,
    /// The documents in which a match could cross from one value to the next.
    pub with_several_values: DocSet,
    positions: FileSlice,
}

impl WordIndex {
    pub(super) fn open(
        segment: &SegmentReader,
        positions: &CompositeFile,
        field: Field,
    ) -> tantivy::Result<Self> {
        let (terms, lengths) =
            (segment.inverted_index(field)?, segment.get_fieldnorms_reader(field)?);
        let end_of_value = terms.terms().get(END_OF_VALUE)?;
        let mut with_several_values = DocSet::empty(segment.max_doc());
        if let Some(end) = &end_of_value {
            let mut block =
                terms.read_block_postings_from_terminfo(end, IndexRecordOption::WithFreqs)?;
            while !block.docs().is_empty() {
                let several = block.docs().iter().zip(block.freqs()).filter(|(_, ends)| **ends > 1);
                several.for_each(|(doc, _)| with_several_values.insert(*doc));
                block.advance();
            }
        }
        Ok(Self {
            totals: Self::measure(&lengths, 0..segment.max_doc()),
            positions: positions.open_read(field).unwrap_or_else(FileSlice::empty),
            terms,
            lengths,
            end_of_value,
            with_several_values,
        })
    }

    /// How many of these documents have the field, and the sum of its lengths.
    pub fn measure(lengths: &FieldNormReader, docs: impl Iterator<Item = u32>) -> (u64, u64) {
        let lengths = docs.map(|doc| u64::from(lengths.fieldnorm(doc)));
        lengths.fold((0, 0), |(docs, sum), length| (docs + u64::from(length > 0), sum + length))
    }

    /// The gaps between a term's positions, document after document.
    pub fn gaps(&self, term: &TermInfo) -> io::Result<PositionReader> {
        PositionReader::open(self.positions.read_bytes_slice(term.positions_range.clone())?)
    }
}
