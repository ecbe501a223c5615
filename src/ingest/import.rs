//! Streams mail files into shards.

mod contents;
mod packed;
mod pst;
mod read_ahead;
mod writer;

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};
use std::sync::{Arc, mpsc};

use super::IngestSummary;
use super::filing::{Custodians, Filing, file_under};
use super::walk::{FoundFile, Walk, with_measured_walk};
use crate::archive::{Archive, ArchiveError, Conversion, Mailbox};
use crate::mail::{self, MailFile};
use crate::model::{ContentHash, Notice, Progress};
use crate::sequence_file::WriteCodec;
use crate::storage::{Entry, Location};
use read_ahead::{Fetched, read_ahead};
use writer::{Chunk, write_chunks};

/// Mail is sorted in chunks of this size.
const CHUNK_BYTES: usize = 32 << 20;
/// What a waiting message costs beside its own bytes.
const MESSAGE_OVERHEAD: usize = 600;

#[derive(Debug, Clone)]
pub struct ImportOptions {
    pub custodians: Custodians,
    pub codec: WriteCodec,
    /// A shard is committed, and a new one begun, once it is this large.
    pub shard_bytes: u64,
}

pub fn import(
    archive: &Archive,
    roots: &[Entry],
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<IngestSummary, ArchiveError> {
    import_roots(archive, roots, RealLocations(None), options, progress)
}

/// Imports one file as if it lay at `label`, which becomes its mail's source.
pub fn import_as(
    archive: &Archive,
    file: Entry,
    label: Location,
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<IngestSummary, ArchiveError> {
    let real = RealLocations(Some((&label, &file.location)));
    import_roots(archive, &[Entry { location: label.clone(), ..file }], real, options, progress)
}

fn import_roots(
    archive: &Archive,
    roots: &[Entry],
    real: RealLocations,
    options: &ImportOptions,
    progress: &dyn Progress,
) -> Result<IngestSummary, ArchiveError> {
    let (sender, chunks) = mpsc::sync_channel(0);
    let mut importer = Importer {
        archive,
        options,
        progress,
        real,
        mailboxes: archive.catalog()?.mailboxes.clone(),
        namesakes: HashMap::new(),
        chunk: Chunk::default(),
        sender,
        packing: 0,
        summary: IngestSummary::default(),
    };
    let (read, written) = std::thread::scope(|scope| {
        let writer = scope.spawn(|| write_chunks(archive, options, chunks));
        let read = with_measured_walk(archive, roots, progress, |walk| importer.import_all(walk));
        // Closes the channel, which lets the writer finish.
        let Importer { summary, sender, .. } = importer;
        drop(sender);
        (
            read.map(|()| summary),
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    // If the writer failed, the reader only noticed that it had gone.
    let (added, mut summary) = (written?, read?);
    summary.added = added;
    summary.already_archived = summary.read - summary.failed - added;
    summary.record_failures(archive, roots)?;
    Ok(summary)
}

struct Importer<'a> {
    archive: &'a Archive,
    options: &'a ImportOptions,
    progress: &'a dyn Progress,
    real: RealLocations<'a>,
    mailboxes: BTreeSet<Mailbox>,
    /// The custodians that a mailbox's name gave, and how many mailboxes gave each.
    namesakes: HashMap<String, u64>,
    chunk: Chunk,
    sender: mpsc::SyncSender<Chunk>,
    /// How many zips and tars are open around the current file.
    packing: u32,
    summary: IngestSummary,
}

/// A label, and the file that it stands for. Any other location is its own.
#[derive(Clone, Copy)]
struct RealLocations<'a>(Option<(&'a Location, &'a Location)>);

impl<'a> RealLocations<'a> {
    fn of(self, location: &'a Location) -> &'a Location {
        self.0.filter(|(label, _)| *label == location).map_or(location, |(_, real)| real)
    }
}

struct Source {
    location: Location,
    filing: Filing,
    conversion: Option<Conversion>,
}

impl Importer<'_> {
    fn import_all(&mut self, mut walk: Walk) -> Result<(), ArchiveError> {
        if self.options.custodians != Custodians::FromFolders {
            walk.keep_root_names();
        }
        let (storage, real) = (self.archive.storage(), self.real);
        let read = |location: &Location| storage.read(real.of(location));
        read_ahead(walk, read, |fetched| self.import_fetched(fetched))?;
        self.hand_over()
    }

    fn import_fetched(
        &mut self,
        fetched: impl Iterator<Item = Fetched>,
    ) -> Result<(), ArchiveError> {
        let storage = self.archive.storage();
        for (found, content) in fetched {
            let Some(file) = self.summary.account_for(self.progress, found) else { continue };
            let input: Result<Box<dyn Read>, _> = match content {
                Some(content) => content.map(|bytes| Box::new(io::Cursor::new(bytes)) as _),
                None => storage.open(self.real.of(&file.location)).map(|input| input as _),
            };
            let mut meter = Meter { progress: self.progress, left: file.size };
            match input {
                Ok(input) => self.import_file(&file, Metered { input, meter: &mut meter })?,
                Err(error) => self.summary.fail(self.progress, &file.location, error),
            }
            meter.advance(u64::MAX);
        }
        Ok(())
    }

    fn import_file(&mut self, file: &FoundFile, input: impl Read) -> Result<(), ArchiveError> {
        let (location, options) = (&file.location, self.options);
        let source = |mailbox| {
            let filing = file_under(&options.custodians, &file.folders, mailbox);
            Arc::new(Source { location: location.clone(), filing, conversion: None })
        };
        match mail::open(input, location.name(), self.archive.schema().limits.message_bytes) {
            Err(error) => self.summary.fail(self.progress, location, error),
            Ok(MailFile::NotMail(reason)) => self.summary.skip(self.progress, location, reason),
            Ok(MailFile::Single(entry)) => self.accept(&source(None), entry)?,
            Ok(MailFile::Pst(content)) => {
                self.import_pst(&source(Some(location.name())), content)?
            }
            Ok(MailFile::Packed(mut content)) => self.import_packed(file, &mut content)?,
            Ok(MailFile::Mailbox(entries)) => {
                let source = source(Some(location.name()));
                for (index, entry) in entries.enumerate() {
                    if let (0, Ok(mail::Entry::Item(first))) = (index, &entry) {
                        self.remember_mailbox(&source, file.size, ContentHash::of(&first.raw));
                    }
                    match entry {
                        Ok(entry) => self.accept(&source, entry)?,
                        Err(error) => {
                            let reason =
                                format!("the rest cannot be read after {index} messages: {error}");
                            self.summary.fail(self.progress, location, reason);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn remember_mailbox(&mut self, source: &Source, size: u64, first_message: ContentHash) {
        let custodian = &source.filing.custodian;
        if self.options.custodians == Custodians::FromMailboxNames
            && *self.namesakes.entry(custodian.clone()).and_modify(|it| *it += 1).or_insert(1) == 2
        {
            self.progress.notice(Notice::Warning(format!(
                "several mailbox files go to the custodian \"{custodian}\", after their name; if their \
                 folders say whose they are, --custodians-from-folders uses that"
            )));
        }
        let mailbox = Mailbox { size, first_message, custodian: custodian.clone() };
        if self.mailboxes.contains(&mailbox) {
            return;
        }
        let earlier =
            self.mailboxes.range(Mailbox { custodian: String::new(), ..mailbox.clone() }..).next();
        if let Some(earlier) =
            earlier.filter(|it| (it.size, it.first_message) == (size, first_message))
        {
            self.progress.notice(Notice::Warning(format!(
                "{} was imported before under the custodian \"{}\"; \"{custodian}\" gets a copy too",
                source.location, earlier.custodian
            )));
        }
        self.chunk.mailboxes.push(mailbox.clone());
        self.mailboxes.insert(mailbox);
    }

    fn accept(&mut self, source: &Arc<Source>, entry: mail::Entry) -> Result<(), ArchiveError> {
        if self.progress.is_halted() {
            return Err(ArchiveError::Halted);
        }
        match entry {
            mail::Entry::Item(item) => {
                if let Some(warning) = &item.warning {
                    let place = item.offset.map(|it| format!(", at byte {it}")).unwrap_or_default();
                    self.progress
                        .notice(Notice::Warning(format!("{}{place}: {warning}", source.location)));
                }
                self.summary.read_for(&source.filing.custodian, 1);
                self.chunk.bytes += item.raw.capacity() + MESSAGE_OVERHEAD;
                self.chunk.items.push((source.clone(), item));
            }
            mail::Entry::Failed { offset, reason } => {
                let place = offset.map(|offset| format!("at byte {offset}: ")).unwrap_or_default();
                self.summary.fail(self.progress, &source.location, place + &reason);
            }
        }
        if self.chunk.bytes as u64 >= self.options.shard_bytes.min(CHUNK_BYTES as u64) {
            self.hand_over()?;
        }
        Ok(())
    }

    fn hand_over(&mut self) -> Result<(), ArchiveError> {
        let sent = self.sender.send(std::mem::take(&mut self.chunk));
        sent.map_err(|_| {
            ArchiveError::writing(self.archive.root())(io::ErrorKind::BrokenPipe.into())
        })
    }
}

/// Reports a file's bytes to the progress display, in all exactly as many as were expected.
struct Meter<'a> {
    progress: &'a dyn Progress,
    left: u64,
}

impl Meter<'_> {
    fn advance(&mut self, bytes: u64) {
        let bytes = bytes.min(self.left);
        if bytes > 0 {
            self.left -= bytes;
            self.progress.advance(bytes);
        }
    }
}

struct Metered<'a, 'b> {
    input: Box<dyn Read>,
    meter: &'a mut Meter<'b>,
}

impl Read for Metered<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|length| self.meter.advance(*length as u64))
    }
}
