//! Imports the items of a PST or an OST, each converted to a file of its own.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::sync::Arc;

use super::{Importer, Source};
use crate::archive::{ArchiveError, Conversion};
use crate::ingest::filing::Filing;
use crate::mail::{self, MailItem, Pst, PstEntry, PstError, PstItem};
use crate::model::{ContentHash, ContentHasher, Notice};
use crate::storage::{Location, ReadSeek};

const COPY_BYTES: usize = 256 << 10;

impl Importer<'_> {
    /// `content` is the whole PST, which may have been unpacked from the file that `file` names.
    pub(super) fn import_pst(
        &mut self,
        file: &Source,
        content: impl Read,
    ) -> Result<(), ArchiveError> {
        let location = &file.location;
        let (pst, sha256, size) = match self.open_pst(location, content) {
            Ok(opened) => opened,
            Err(error) => {
                self.summary.fail(
                    self.progress,
                    location,
                    format!("the PST cannot be read: {error}"),
                );
                return Ok(());
            }
        };
        self.remember_mailbox(file, size, sha256);
        for (index, entry) in pst.enumerate() {
            match entry {
                Ok(PstEntry::Item(item)) => self.accept_converted(file, sha256, item)?,
                Ok(PstEntry::Bookkeeping(classes)) => self.list_bookkeeping(location, &classes),
                Ok(PstEntry::Failed(reason)) => self.summary.fail(self.progress, location, reason),
                Err(error) => {
                    let reason = format!("the rest cannot be read after {index} items: {error}");
                    self.summary.fail(self.progress, location, reason);
                }
            }
        }
        Ok(())
    }

    /// Hashes it first, as the ids of its items depend on that. One that is packed in another file
    /// cannot be read out of order, so it is copied to scratch on the way.
    fn open_pst(
        &self,
        location: &Location,
        mut content: impl Read,
    ) -> Result<(Pst<'static>, ContentHash, u64), PstError> {
        let in_place =
            self.archive.storage().open(self.real.of(location)).ok().and_then(|mut file| {
                let mut start = [0; 4];
                (file.read_exact(&mut start).is_ok() && mail::is_pst(&start)).then_some(file)
            });
        let (input, (sha256, size)): (Box<dyn ReadSeek>, _) = match in_place {
            Some(file) => (file, hash_while_copying(&mut content, &mut io::sink())?),
            None => {
                let mut scratch = self.archive.cache().scratch_file().map_err(io::Error::other)?;
                let measured = hash_while_copying(&mut content, &mut scratch)?;
                (Box::new(scratch), measured)
            }
        };
        Ok((Pst::open(input, sha256, &self.archive.schema().limits)?, sha256, size))
    }

    fn accept_converted(
        &mut self,
        file: &Source,
        pst_sha256: ContentHash,
        item: PstItem,
    ) -> Result<(), ArchiveError> {
        let Filing { custodian, folder } = &file.filing;
        let folder = if item.folder.is_empty() {
            folder.clone()
        } else {
            format!("{folder}/{}", item.folder)
        };
        let source = Source {
            location: file.location.clone(),
            filing: Filing { custodian: custodian.clone(), folder },
            conversion: Some(Conversion { pst_sha256, node: item.node }),
        };
        let item = MailItem { raw: item.eml, container_date: None, offset: None, warning: None };
        self.accept(&Arc::new(source), mail::Entry::Item(item))
    }

    fn list_bookkeeping(&mut self, location: &Location, classes: &BTreeMap<String, u64>) {
        if classes.is_empty() {
            return;
        }
        self.summary.skipped_items += classes.values().sum::<u64>();
        let list: Vec<String> =
            classes.iter().map(|(class, count)| format!("{count} {class}")).collect();
        let reason = format!("Outlook's own records: {}", list.join(", "));
        self.progress.notice(Notice::Skipped { source: location.to_string(), reason });
    }
}

/// Returns the hash and the size.
fn hash_while_copying(
    input: &mut impl Read,
    copy: &mut impl Write,
) -> io::Result<(ContentHash, u64)> {
    let (mut hasher, mut size, mut buffer) = (ContentHasher::default(), 0, vec![0; COPY_BYTES]);
    loop {
        let length = input.read(&mut buffer)?;
        if length == 0 {
            return Ok((hasher.finish(), size));
        }
        hasher.update(&buffer[..length]);
        copy.write_all(&buffer[..length])?;
        size += length as u64;
    }
}
