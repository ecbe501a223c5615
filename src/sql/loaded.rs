//! Reads what a row needs beyond the columns of numbers, and keeps a little of it for the next row.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

use super::SqlError;
use super::mail::Place;
use crate::archive::{ArchiveError, Fetcher};
use crate::index::{Facet, FirstValues, Outline, Segment, Store};
use crate::mail::Header;
use crate::search::View;

const STORES_KEPT: usize = 4;
const DICTIONARY_BYTES_KEPT: usize = 64 << 20;

/// What the index stores of a message.
pub struct Stored {
    pub outline: Outline,
    pub bodies: Vec<String>,
}

/// What only the shard has.
pub struct Original {
    pub headers: Vec<Header>,
    pub message_id: Option<String>,
}

/// A period's number and a segment's within it.
type SegmentNumber = (usize, usize);

pub struct Loader<'a> {
    view: &'a View<'a>,
    /// How many times a message's text or its original was read.
    pub loads: Cell<u64>,
    fetcher: RefCell<Fetcher<'a>>,
    stores: RefCell<BTreeMap<SegmentNumber, Store>>,
    dictionaries: RefCell<BTreeMap<(SegmentNumber, Facet), FirstValues>>,
    dictionary_bytes: Cell<usize>,
    stored: Last<Stored>,
    original: Last<Original>,
}

/// The tables of a join ask for the same message in turn.
struct Last<T>(RefCell<Option<(Place, Rc<T>)>>);

impl<T> Last<T> {
    fn get(
        &self,
        place: Place,
        load: impl FnOnce() -> Result<T, SqlError>,
    ) -> Result<Rc<T>, SqlError> {
        let mut last = self.0.borrow_mut();
        match &*last {
            Some((known, value)) if *known == place => Ok(value.clone()),
            _ => Ok(last.insert((place, Rc::new(load()?))).1.clone()),
        }
    }
}

impl<'a> Loader<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        Self {
            view,
            loads: Cell::new(0),
            fetcher: RefCell::new(Fetcher::new(view.archive, &view.catalog)),
            stores: RefCell::default(),
            dictionaries: RefCell::default(),
            dictionary_bytes: Cell::new(0),
            stored: Last(RefCell::default()),
            original: Last(RefCell::default()),
        }
    }

    pub fn facet(
        &self,
        segment: &Segment,
        message: Place,
        facet: Facet,
    ) -> Result<Option<String>, SqlError> {
        let key = ((message.period, message.segment), facet);
        let mut kept = self.dictionaries.borrow_mut();
        if let Some(values) = kept.get(&key) {
            return Ok(values.of(message.doc).map(str::to_owned));
        }
        if self.dictionary_bytes.get() > DICTIONARY_BYTES_KEPT {
            kept.clear();
            self.dictionary_bytes.set(0);
        }
        let values = FirstValues::read(segment, facet).map_err(|error| segment.damaged(error))?;
        self.dictionary_bytes.update(|bytes| bytes + values.bytes());
        Ok(kept.entry(key).or_insert(values).of(message.doc).map(str::to_owned))
    }

    pub fn stored(&self, segment: &Segment, message: Place) -> Result<Rc<Stored>, SqlError> {
        self.stored.get(message, || {
            let (outline, bodies) = self.read(segment, message, Store::message)?;
            Ok(Stored { outline, bodies })
        })
    }

    pub fn texts(&self, segment: &Segment, attachment: Place) -> Result<Vec<String>, SqlError> {
        self.read(segment, attachment, Store::attachment_texts)
    }

    fn read<T>(
        &self,
        segment: &Segment,
        place: Place,
        read: impl FnOnce(&Store, u32) -> io::Result<T>,
    ) -> Result<T, SqlError> {
        self.loads.update(|loads| loads + 1);
        let (key, mut stores) = ((place.period, place.segment), self.stores.borrow_mut());
        if !stores.contains_key(&key) {
            if stores.len() == STORES_KEPT {
                stores.pop_first();
            }
            stores.insert(key, segment.store().map_err(|error| segment.damaged(error))?);
        }
        Ok(read(&stores[&key], place.doc).map_err(|error| segment.damaged(error))?)
    }

    pub fn original(&self, segment: &Segment, message: Place) -> Result<Rc<Original>, SqlError> {
        self.original.get(message, || {
            self.loads.update(|loads| loads + 1);
            let id = segment.message_id(message.doc);
            let stored = self.fetcher.borrow_mut().fetch(id)?.ok_or_else(|| {
                let reason = format!("no shard has the indexed message {id}");
                ArchiveError::damaged(self.view.archive.root(), reason)
            })?;
            let parsed = stored.parse(&self.view.schema().limits);
            Ok(Original { headers: parsed.headers, message_id: parsed.message_id })
        })
    }
}
