//! An open segment.

use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use tantivy::columnar::{Column, ColumnValues, StrColumn};
use tantivy::directory::OwnedBytes;
use tantivy::schema::{Field, Value};
use tantivy::store::StoreReader;
use tantivy::{Index, SegmentReader, TantivyDocument};

use super::bundle::Bundle;
use super::custom::{CUSTOM_COLUMNS, CustomColumn};
use super::fields::{FIELDS, Facet, HANDLE_COLUMNS, Number};
use super::value_numbers::number_values;
use super::{DocSet, Handle, Outline, TermIndex, Topic, WordIndex};
use crate::archive::{Archive, ArchiveError, SegmentFile};
use crate::model::{DocumentId, FileId, Period, Version};
use crate::schema::{FieldName, WordField};
use crate::storage::Location;

/// Its methods that can fail give an `io::Error`, which [`Segment::damaged`] names.
pub struct Segment {
    pub id: FileId,
    pub period: Period,
    location: Location,
    reader: SegmentReader,
    numbers: Vec<Arc<dyn ColumnValues<u64>>>,
    handles: [Column<u64>; 2],
    messages: DocSet,
    has_attachments: bool,
    words: [OnceLock<WordIndex>; WordField::ALL.len()],
    values: OnceLock<TermIndex>,
    facets: [OnceLock<Option<StrColumn>>; Facet::ALL.len()],
    value_numbers: [OnceLock<Option<Vec<u32>>>; Facet::ALL.len()],
    with_problems: OnceLock<DocSet>,
}

impl Segment {
    pub fn load(archive: &Archive, file: &SegmentFile) -> Result<Self, ArchiveError> {
        Self::open(
            archive.segment_location(file),
            file,
            OwnedBytes::new(archive.map_segment(file)?),
        )
    }

    fn open(
        location: Location,
        file: &SegmentFile,
        bytes: OwnedBytes,
    ) -> Result<Self, ArchiveError> {
        let bundle = Bundle::open(&location, bytes)?;
        let open = || -> tantivy::Result<_> {
            let segment = Index::open(bundle)?.searchable_segments()?.pop();
            let segment = segment.ok_or(io::Error::other("it is empty"))?;
            let reader = SegmentReader::open(&segment)?;
            let column = |number: Number| Ok(reader.fast_fields().u64(number.column())?.values);
            let numbers =
                Number::ALL.into_iter().map(column).collect::<tantivy::Result<Vec<_>>>()?;
            let [own, ancestors] = HANDLE_COLUMNS.map(|name| reader.fast_fields().u64(name));
            Ok((reader, numbers, [own?, ancestors?]))
        };
        let (reader, numbers, handles) =
            open().map_err(|error| ArchiveError::damaged(&location, error))?;
        let places = &numbers[Number::Place as usize];
        let messages = DocSet::full(reader.max_doc()).filtered(|doc| places.get_val(doc) == 0);
        if (messages.count(), u64::from(reader.max_doc())) != (file.messages, file.documents) {
            return Err(ArchiveError::damaged(
                &location,
                "its counts are not those in the catalog",
            ));
        }
        Ok(Self {
            id: file.id,
            period: file.period,
            has_attachments: file.documents > file.messages,
            words: Default::default(),
            values: OnceLock::new(),
            facets: Default::default(),
            value_numbers: Default::default(),
            with_problems: OnceLock::new(),
            location,
            reader,
            numbers,
            handles,
            messages,
        })
    }

    pub fn damaged(&self, error: impl ToString) -> ArchiveError {
        ArchiveError::damaged(&self.location, error)
    }

    pub fn documents(&self) -> u32 {
        self.reader.max_doc()
    }

    /// The first document of each family.
    pub fn messages(&self) -> &DocSet {
        &self.messages
    }

    pub fn has_attachments(&self) -> bool {
        self.has_attachments
    }

    #[inline]
    pub fn message_of(&self, doc: u32) -> u32 {
        if self.has_attachments { doc - self.number(Number::Place, doc) as u32 } else { doc }
    }

    pub fn family_of(&self, doc: u32) -> Range<u32> {
        let next = (doc + 1..self.documents()).find(|doc| self.messages.contains(*doc));
        self.message_of(doc)..next.unwrap_or(self.documents())
    }

    /// These documents with all their family members.
    pub fn with_families(&self, docs: DocSet) -> DocSet {
        if !self.has_attachments {
            return docs;
        }
        let mut families = docs.cleared();
        for doc in docs.iter() {
            if !families.contains(doc) {
                families.insert_all(self.family_of(doc));
            }
        }
        families
    }

    fn number(&self, number: Number, doc: u32) -> u64 {
        self.numbers[number as usize].get_val(doc)
    }

    fn wide_number(&self, high: Number, low: Number, doc: u32) -> u128 {
        u128::from(self.number(high, doc)) << 64 | u128::from(self.number(low, doc))
    }

    /// In Unix seconds.
    pub fn sent(&self, doc: u32) -> Option<i64> {
        (self.period != Period::UNDATED).then(|| self.number(Number::Sent, doc) as i64)
    }

    /// Every document was sent within these seconds. `None` if that is not known.
    pub fn sent_between(&self) -> Option<RangeInclusive<i64>> {
        let column = &self.numbers[Number::Sent as usize];
        // The column is unsigned, so a range that crosses 1970 comes out backwards.
        let times = column.min_value() as i64..=column.max_value() as i64;
        (self.period != Period::UNDATED && !times.is_empty()).then_some(times)
    }

    pub fn sent_time(&self, doc: u32) -> Option<Timestamp> {
        Timestamp::from_second(self.sent(doc)?).ok()
    }

    pub fn size(&self, doc: u32) -> u64 {
        self.number(Number::Size, doc)
    }

    pub fn archived(&self, doc: u32) -> Version {
        Version(self.number(Number::Archived, doc))
    }

    /// No document was archived before the first of these versions or after the second.
    pub fn archived_between(&self) -> (Version, Version) {
        let column = &self.numbers[Number::Archived as usize];
        (Version(column.min_value()), Version(column.max_value()))
    }

    pub fn id(&self, doc: u32) -> DocumentId {
        DocumentId(self.wide_number(Number::IdHigh, Number::IdLow, doc).to_be_bytes())
    }

    /// The id of the message to whose family the document belongs.
    pub fn message_id(&self, doc: u32) -> DocumentId {
        self.id(self.message_of(doc))
    }

    /// Of the document's family.
    pub fn duplicate_key(&self, doc: u32) -> u128 {
        self.wide_number(Number::DuplicateHigh, Number::DuplicateLow, self.message_of(doc))
    }

    /// The first 128 bits of an attachment's SHA-256; `None` for a message.
    pub fn attachment_key(&self, doc: u32) -> Option<u128> {
        (!self.messages.contains(doc))
            .then(|| self.wide_number(Number::DuplicateHigh, Number::DuplicateLow, doc))
    }

    pub(super) fn sieve(&self, doc: u32) -> u64 {
        self.number(Number::Sieve, doc)
    }

    pub fn topic(&self, message: u32) -> Topic {
        Topic(self.number(Number::Topic, message))
    }

    pub fn own_handles(&self, message: u32) -> impl Iterator<Item = Handle> {
        self.handles[0].values_for_doc(message).map(Handle)
    }

    /// The nearest first.
    pub fn ancestor_handles(&self, message: u32) -> impl Iterator<Item = Handle> {
        self.handles[1].values_for_doc(message).map(Handle)
    }

    pub fn words(&self, field: WordField) -> io::Result<&WordIndex> {
        once(&self.words[field as usize], || WordIndex::open(&self.reader, FIELDS.words(field)))
    }

    pub fn values(&self) -> io::Result<&TermIndex> {
        once(&self.values, || TermIndex::open(&self.reader, FIELDS.values))
    }

    /// `None` if no message has a value.
    pub fn custom(&self, name: FieldName) -> io::Result<Option<CustomColumn>> {
        let column = self.reader.fast_fields().str(&format!("{CUSTOM_COLUMNS}.{name}"));
        Ok(column.map_err(io::Error::other)?.map(CustomColumn))
    }

    /// A built-in facet's column; `None` if no document has a value.
    pub fn facet(&self, facet: Facet) -> io::Result<Option<&StrColumn>> {
        let Some(place) = facet.place() else { return Ok(None) };
        once(&self.facets[place], || self.reader.fast_fields().str(facet.name()))
            .map(Option::as_ref)
    }

    /// By ordinal, numbers for a built-in facet's values that hold across segments, if it has any.
    pub fn value_numbers(&self, facet: Facet) -> io::Result<Option<&[u32]>> {
        let Some(place) = facet.place() else { return Ok(None) };
        once(&self.value_numbers[place], || Ok(number_values(&self.facet_values(facet)?)))
            .map(Option::as_deref)
    }

    /// The documents that have a problem of their own. Every search asks for these.
    pub fn with_problems(&self) -> io::Result<&DocSet> {
        once(&self.with_problems, || {
            let column = self.facet(Facet::Problem)?;
            let has_one = |doc| column.is_some_and(|it| it.term_ords(doc).next().is_some());
            Ok(DocSet::full(self.documents()).filtered(has_one))
        })
    }

    pub fn custodian(&self, message: u32) -> io::Result<String> {
        let mut custodian = String::new();
        if let Some(column) = self.facet(Facet::Custodian)?
            && let Some(ordinal) = column.term_ords(message).next()
        {
            column.ord_to_str(ordinal, &mut custodian)?;
        }
        Ok(custodian)
    }

    /// Every custodian's name, in each spelling.
    pub fn custodians(&self) -> io::Result<Vec<String>> {
        self.facet_values(Facet::Custodian)
    }

    /// A built-in facet's distinct values, by their ordinals.
    pub(super) fn facet_values(&self, facet: Facet) -> io::Result<Vec<String>> {
        let mut values = Vec::new();
        if let Some(column) = self.facet(facet)? {
            let mut stream = column.dictionary().stream()?;
            while stream.advance() {
                values.push(String::from_utf8_lossy(stream.key()).into_owned());
            }
        }
        Ok(values)
    }

    pub fn store(&self) -> io::Result<Store> {
        self.store_keeping(2)
    }

    /// It keeps this many blocks unpacked.
    pub fn store_keeping(&self, blocks: usize) -> io::Result<Store> {
        self.reader.get_store_reader(blocks).map(Store)
    }
}

fn once<T>(cell: &OnceLock<T>, open: impl FnOnce() -> tantivy::Result<T>) -> io::Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = open().map_err(io::Error::other)?;
    Ok(cell.get_or_init(|| value))
}

/// Reads stored documents, most cheaply in their own order.
pub struct Store(StoreReader);

impl Store {
    /// A family's outline, and the message's bodies.
    pub fn message(&self, doc: u32) -> io::Result<(Outline, Vec<String>)> {
        let document: TantivyDocument = self.0.get(doc).map_err(io::Error::other)?;
        let outline = document.get_first(FIELDS.outline).and_then(|value| value.as_str());
        let outline = serde_json::from_str(outline.unwrap_or_default())?;
        Ok((outline, texts(&document, FIELDS.words(WordField::Body))))
    }

    pub fn attachment_texts(&self, doc: u32) -> io::Result<Vec<String>> {
        let document = self.0.get(doc).map_err(io::Error::other)?;
        Ok(texts(&document, FIELDS.words(WordField::Attachment)))
    }
}

fn texts(document: &TantivyDocument, field: Field) -> Vec<String> {
    document.get_all(field).filter_map(|value| value.as_str()).map(str::to_owned).collect()
}
