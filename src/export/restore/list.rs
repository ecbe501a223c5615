//! The hits of a search, in the order of the shards, in a scratch file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use crate::archive::Cache;
use crate::export::{ExportError, Format, Frozen, Item, Part, freeze};
use crate::search::{Selection, View};

pub struct FrozenList {
    pub frozen: Frozen,
    pub custodians: u64,
    cache: Cache,
    file: File,
    /// Of each part, in bytes.
    lengths: Vec<usize>,
}

impl FrozenList {
    /// `go_on` may halt it.
    pub fn new(
        view: &View,
        selection: &Selection,
        go_on: &dyn Fn() -> Result<(), ExportError>,
    ) -> Result<Self, ExportError> {
        let cache = view.archive.cache().clone();
        let (mut file, mut lengths, mut custodians) = (cache.scratch_file()?, Vec::new(), 0);
        let keep = |part: &Part, items: Vec<u8>| {
            lengths.push(items.len());
            custodians += u64::from(part.ordinal == 1);
            file.write_all(&items).map_err(|cause| ExportError::from(cache.error(cause)))
        };
        let frozen = freeze(view, selection, (Format::Mbox, u64::MAX), go_on, keep)?;
        Ok(Self { frozen, custodians, cache, file, lengths })
    }

    pub fn parts(&self) -> impl Iterator<Item = Result<Vec<Item>, ExportError>> {
        let mut offset = 0;
        self.lengths.iter().map(move |length| {
            let mut bytes = vec![0; *length];
            let items = self.file.read_exact_at(&mut bytes, offset).and_then(|()| {
                Item::decode_all(&bytes).ok_or_else(|| io::Error::other("a scratch file changed"))
            });
            offset += *length as u64;
            items.map_err(|cause| ExportError::from(self.cache.error(cause)))
        })
    }
}
