//! Turns documents' words into each word's documents and positions, in tantivy's format.
//!
//! tantivy adds each word to a list of its own as it comes, which misses the processor's cache
//! several times a word. Here words are only numbered as they come, and sorted once at the end.

use std::io;

use tantivy::Directory;
use tantivy::fieldnorm::{FieldNormReader, FieldNormsSerializer};
use tantivy::index::SegmentComponent::{FieldNorms, Positions, Postings, Terms};
use tantivy::postings::{FieldSerializer, InvertedIndexSerializer};

use super::fields::FIELDS;
use super::term_table::TermTable;
use super::{END_OF_VALUE, LONGEST_TERM, fit_term};
use crate::schema::WordField;
use crate::text::Words;

/// Stands for the position that is left free after the end of a value.
const FREE: u32 = u32::MAX;
/// A word's number, and its place in the sorted list.
const BYTES_PER_WORD: usize = 8;
/// The document of every so many words is noted, so that finding any word's is quick.
const WORDS_PER_MARK: usize = 16;

#[derive(Default)]
pub struct Inverter {
    words: [Inverted; WordField::ALL.len()],
    values: Inverted,
    word: String,
    has_long_term: bool,
}

#[derive(Default)]
struct Inverted {
    terms: TermTable,
    /// The number of the term at each position, document after document.
    text: Vec<u32>,
    /// Where in `text` each document starts.
    starts: Vec<u32>,
}

impl Inverter {
    /// What is added from now on belongs to it.
    pub fn start_document(&mut self) {
        self.has_long_term = false;
        for field in self.words.iter_mut().chain([&mut self.values]) {
            field.starts.push(field.text.len() as u32);
        }
    }

    /// One value of a field. `prefix` goes before each of its words.
    pub fn add_words(&mut self, field: WordField, prefix: &str, text: &str) {
        let (field, word) = (&mut self.words[field as usize], &mut self.word);
        let mut words = Words::new(text);
        prefix.clone_into(word);
        let needs_copy = |plain: &[u8]| !prefix.is_empty() || plain.len() > LONGEST_TERM;
        while let Some(range) = words.next_if_wanted(word, needs_copy) {
            field.text.push(if word.is_empty() {
                field.terms.number_of_plain(&text.as_bytes()[range.start..], range.len())
            } else {
                self.has_long_term |= word.len() > LONGEST_TERM;
                fit_term(word);
                let number = field.terms.number(word.as_bytes());
                prefix.clone_into(word);
                number
            });
        }
        field.text.extend([field.terms.number(END_OF_VALUE.as_bytes()), FREE]);
    }

    /// A whole value, with its prefix.
    pub fn add_value(&mut self, mut term: String) {
        self.has_long_term |= term.len() > LONGEST_TERM;
        fit_term(&mut term);
        self.values.text.push(self.values.terms.number(term.as_bytes()));
    }

    /// Whether [`fit_term`] has shortened a term of this document.
    pub fn has_long_term(&self) -> bool {
        self.has_long_term
    }

    pub fn memory_bytes(&self) -> usize {
        let bytes = |it: &Inverted| {
            it.terms.memory_bytes() + (it.text.len() + it.starts.len()) * BYTES_PER_WORD
        };
        self.words.iter().chain([&self.values]).map(bytes).sum()
    }

    /// Replaces the empty dictionaries, postings, positions and lengths of a finished segment.
    pub fn write(mut self, segment: &tantivy::Segment) -> tantivy::Result<()> {
        // The last document ends where another would start.
        self.start_document();
        for component in [FieldNorms, Terms, Postings, Positions] {
            let deleted = segment.index().directory().delete(&segment.relative_path(component));
            deleted.map_err(io::Error::other)?;
        }
        let mut lengths = FieldNormsSerializer::from_write(segment.open_write(FieldNorms)?)?;
        let mut fields = vec![(FIELDS.values, self.values)];
        for (field, inverted) in WordField::ALL.into_iter().zip(self.words) {
            lengths.serialize_field(FIELDS.words(field), &inverted.length_codes())?;
            fields.push((FIELDS.words(field), inverted));
        }
        lengths.close()?;
        // tantivy copies all that was written so far after each field.
        fields.sort_by_key(|(_, inverted)| inverted.text.len());
        let mut output = InvertedIndexSerializer::open(segment)?;
        for (field, inverted) in fields.into_iter().filter(|(_, it)| !it.text.is_empty()) {
            let (sorted, ends) = inverted.sort();
            // Lengths would only add each block's best score, which exact totals cannot use.
            let mut output = output.new_field(field, sorted.len() as u64, None)?;
            inverted.write_terms(&sorted, &ends, field != FIELDS.values, &mut output)?;
            output.close()?;
        }
        Ok(output.close()?)
    }
}

impl Inverted {
    fn length_codes(&self) -> Vec<u8> {
        let texts = self.starts.windows(2).map(|it| &self.text[it[0] as usize..it[1] as usize]);
        let lengths = texts.map(|text| text.iter().filter(|term| **term != FREE).count());
        lengths.map(|length| FieldNormReader::fieldnorm_to_id(length as u32)).collect()
    }

    /// The places in `text` of term 0, of term 1 and so on, and where each term's end.
    fn sort(&self) -> (Vec<u32>, Vec<u32>) {
        let places = || (0..).zip(&self.text).filter(|(_, term)| **term != FREE);
        let (mut next, mut total) = (vec![0u32; self.terms.len()], 0);
        places().for_each(|(_, term)| next[*term as usize] += 1);
        next.iter_mut().for_each(|count| (*count, total) = (total, total + *count));
        let mut sorted = vec![0; total as usize];
        places().for_each(|(place, term)| {
            sorted[next[*term as usize] as usize] = place;
            next[*term as usize] += 1;
        });
        (sorted, next)
    }

    fn write_terms(
        &self,
        sorted: &[u32],
        ends: &[u32],
        has_positions: bool,
        output: &mut FieldSerializer,
    ) -> io::Result<()> {
        let (documents, mut gaps) = (Documents::of(&self.starts), Vec::new());
        for (term, number) in self.terms.sorted() {
            let start = number.checked_sub(1).map_or(0, |earlier| ends[earlier as usize]);
            let mut places = &sorted[start as usize..ends[number as usize] as usize];
            // The number of documents serves only the best scores.
            output.new_term(term, 0, has_positions)?;
            while let Some(first) = places.first() {
                let (doc, mut earlier, end) = documents.at(*first);
                gaps.clear();
                for place in places.iter().take_while(|place| **place < end) {
                    gaps.push(place - std::mem::replace(&mut earlier, *place));
                }
                places = &places[gaps.len()..];
                output.write_doc(doc, gaps.len() as u32, &gaps);
            }
            output.close_term()?;
        }
        Ok(())
    }
}

/// Those that have the field.
struct Documents {
    /// Each with the start and the end of its text.
    all: Vec<(u32, u32, u32)>,
    marks: Vec<u32>,
}

impl Documents {
    fn of(starts: &[u32]) -> Self {
        let all = (0..).zip(starts.windows(2)).map(|(doc, it)| (doc, it[0], it[1]));
        let all: Vec<_> = all.filter(|(_, start, end)| start < end).collect();
        let mut marks = Vec::new();
        for (number, (_, _, end)) in (0..).zip(&all) {
            marks.resize((*end as usize).div_ceil(WORDS_PER_MARK), number);
        }
        Self { all, marks }
    }

    #[inline]
    fn at(&self, place: u32) -> (u32, u32, u32) {
        let mut number = self.marks[place as usize / WORDS_PER_MARK] as usize;
        while self.all[number].2 <= place {
            number += 1;
        }
        self.all[number]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use tantivy::postings::Postings as _;
    use tantivy::schema::{Field, IndexRecordOption};
    use tantivy::{DocSet as _, SegmentReader, TERMINATED, TantivyDocument};

    use super::*;

    type Lists = BTreeMap<Vec<u8>, BTreeMap<u32, Vec<u32>>>;

    /// By tantivy's own readers.
    fn read(segment: &SegmentReader, field: Field) -> Lists {
        let (index, mut lists) = (segment.inverted_index(field).unwrap(), Lists::new());
        let mut terms = index.terms().stream().unwrap();
        while let Some((key, term)) = terms.next() {
            let option = IndexRecordOption::WithFreqsAndPositions;
            let mut postings = index.read_postings_from_terminfo(term, option).unwrap();
            let list = lists.entry(key.to_vec()).or_default();
            while postings.doc() != TERMINATED {
                postings.positions(list.entry(postings.doc()).or_default());
                postings.advance();
            }
            assert_eq!(list.len(), term.doc_freq as usize);
        }
        lists
    }

    fn value() -> impl Strategy<Value = String> {
        prop_oneof![
            40 => "(([aB1]{1,2}|Q{13,17}[aé]?|É½|合)[ \\x00-]){0,12}[aZ]?",
            1 => "[aé]".prop_map(|letter| letter.repeat(LONGEST_TERM + 1) + " a"),
        ]
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_cases(12))]

        #[test]
        fn tantivy_reads_back_every_word_at_its_place(docs in vec(vec(value(), 0..3), 1..300)) {
            let mut inverter = Inverter::default();
            let fields = [(WordField::Body, ""), (WordField::Header, "to\0")];
            let (mut expected, mut values) = ([Lists::new(), Lists::new()], Lists::new());
            let mut lengths = vec![0; docs.len()];
            let mut writer = crate::index::builder::writer(Default::default()).unwrap();
            for (doc, texts) in (0..).zip(&docs) {
                writer.add_document(TantivyDocument::new()).unwrap();
                inverter.start_document();
                for ((field, prefix), lists) in fields.iter().zip(&mut expected) {
                    let mut terms = Vec::new();
                    for text in texts {
                        inverter.add_words(*field, prefix, text);
                        let (mut words, mut word) = (Words::new(text), prefix.to_string());
                        while words.next_into(&mut word).is_some() {
                            fit_term(&mut word);
                            terms.push(Some(std::mem::replace(&mut word, prefix.to_string())));
                        }
                        terms.extend([Some(END_OF_VALUE.to_owned()), None]);
                    }
                    lengths[doc as usize] = terms.iter().flatten().count() as u32;
                    for (place, term) in (0..).zip(terms).filter_map(|(at, it)| Some((at, it?))) {
                        lists.entry(term.into()).or_default().entry(doc).or_default().push(place);
                    }
                }
                for mut value in texts.iter().chain(texts).map(|it| format!("v{it}")) {
                    inverter.add_value(value.clone());
                    fit_term(&mut value);
                    values.entry(value.into()).or_default().insert(doc, Vec::new());
                }
            }
            let segment = writer.finalize().unwrap().searchable_segments().unwrap().remove(0);
            inverter.write(&segment).unwrap();
            let segment = SegmentReader::open(&segment).unwrap();
            for ((field, _), lists) in fields.iter().zip(expected) {
                prop_assert!(read(&segment, FIELDS.words(*field)) == lists, "{field:?}");
                let stored = segment.get_fieldnorms_reader(FIELDS.words(*field)).unwrap();
                for (doc, length) in (0..).zip(&lengths) {
                    prop_assert_eq!(stored.fieldnorm_id(doc), FieldNormReader::fieldnorm_to_id(*length));
                }
            }
            prop_assert!(read(&segment, FIELDS.values) == values);
            prop_assert!(read(&segment, FIELDS.words(WordField::Subject)).is_empty());
        }
    }
}
