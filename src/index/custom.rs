//! How a segment holds custom fields, in the same tantivy fields under every schema.
//!
//! A field of words is searched in its header's words. Each value of another kind is a whole
//! value: [`custom_prefix`], then its key. For facets and sorting, each field has a column in the
//! JSON field [`CUSTOM_COLUMNS`], whose entries are a key, a NUL and the value as it is shown.

use std::collections::BTreeMap;
use std::io;

use tantivy::columnar::StrColumn;

use super::analyser::fit_term;
use crate::schema::{FieldName, FieldValue};

pub const CUSTOM_COLUMNS: &str = "custom";
/// With the longest key, this stays within the 64 KiB that tantivy keeps of an entry.
const LONGEST_SHOWN: usize = 4_000;

/// Each field's values as JSON.
pub type FieldValues = BTreeMap<String, Vec<serde_json::Value>>;

/// One field's values, as people read them.
pub fn listed_values(values: &[serde_json::Value]) -> String {
    let text = |it: &serde_json::Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
    values.iter().map(text).collect::<Vec<_>>().join("; ")
}

pub fn custom_prefix(name: FieldName) -> String {
    format!("custom.{name}\0")
}

pub fn column_entry(FieldValue { key, shown }: &FieldValue) -> String {
    let mut key = key.clone();
    fit_term(&mut key);
    format!("{key}\0{}", &shown[..shown.floor_char_boundary(LONGEST_SHOWN)])
}

/// One custom field's values in one segment. Only messages have them, on behalf of their families.
pub struct CustomColumn(pub(super) StrColumn);

impl CustomColumn {
    /// The places of a message's values among [`Self::entries`].
    pub fn ordinals(&self, message: u32) -> impl Iterator<Item = usize> {
        self.0.term_ords(message).map(|ordinal| ordinal as usize)
    }

    /// What `read` makes of each entry's key and shown value, in the order of the keys.
    pub fn entries<T>(&self, mut read: impl FnMut(&str, &str) -> T) -> io::Result<Vec<T>> {
        let (mut stream, mut entries) = (self.0.dictionary().stream()?, Vec::new());
        while stream.advance() {
            let entry = str::from_utf8(stream.key()).map_err(io::Error::other)?;
            let (key, shown) = entry.split_once('\0').unwrap_or((entry, entry));
            entries.push(read(key, shown));
        }
        Ok(entries)
    }
}
