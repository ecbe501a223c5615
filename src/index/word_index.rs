//! One field of words in an open segment.

use std::io;
use std::sync::LazyLock;

use tantivy::SegmentReader;
use tantivy::directory::OwnedBytes;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::TermInfo;
use tantivy::schema::Field;

use super::{Block, Detail, DocSet, END_OF_VALUE, TermIndex};

/// What each byte of [`WordIndex::length_codes`] stands for.
pub static LENGTHS: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|it| FieldNormReader::id_to_fieldnorm(it as u8) as f32));

pub struct WordIndex {
    pub terms: TermIndex,
    /// For each document, roughly how many words it has.
    pub length_codes: OwnedBytes,
    /// [`WordIndex::measure`] of every document.
    pub totals: (u64, u64),
    /// [`END_OF_VALUE`], unless no document has the field.
    pub end_of_value: Option<TermInfo>,
    /// The documents in which a match could cross from one value to the next.
    pub with_several_values: DocSet,
}

impl WordIndex {
    pub(super) fn open(segment: &SegmentReader, field: Field) -> tantivy::Result<Self> {
        let terms = TermIndex::open(segment, field)?;
        let lengths = segment.fieldnorms_readers().get_inner_file().open_read(field);
        let lengths = lengths.ok_or_else(|| io::Error::other("a field has no lengths"))?;
        let end_of_value = terms.term(END_OF_VALUE);
        let (mut with_several_values, mut block) = (DocSet::empty(segment.max_doc()), Block::EMPTY);
        if let Some(end) = &end_of_value {
            terms.with_postings(end, Detail::Counts, |mut postings| {
                while postings.next_from(0, &mut block) {
                    let several = block.docs().iter().zip(block.counts()).filter(|it| *it.1 > 1);
                    with_several_values.insert_all(several.map(|(doc, _)| *doc));
                }
            })?;
        }
        let length_codes = lengths.read_bytes()?;
        let words = Self { terms, length_codes, totals: (0, 0), end_of_value, with_several_values };
        Ok(Self { totals: words.measure(0..segment.max_doc()), ..words })
    }

    pub fn length(&self, doc: u32) -> u64 {
        FieldNormReader::id_to_fieldnorm(self.length_codes[doc as usize]).into()
    }

    /// How many of these documents have the field, and the sum of its lengths.
    pub fn measure(&self, docs: impl Iterator<Item = u32>) -> (u64, u64) {
        let lengths = docs.map(|doc| self.length(doc));
        lengths.fold((0, 0), |(docs, sum), length| (docs + u64::from(length > 0), sum + length))
    }
}
