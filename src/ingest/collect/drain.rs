//! Moves a rotated log file into the archive, a shard for each bucket, and then deletes it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::{Timestamp, Unit};

use super::Backlog;
use super::folder::LogFile;
use super::reader::{Item, LogReader};
use crate::archive::{Archive, ArchiveError, Change};
use crate::ingest::Delivery;
use crate::ingest::batch::Batch;
use crate::model::{BatchId, counted};
use crate::sequence_file::WriteCodec;

/// This much mail is looked up and compressed at a time.
const CHUNK_BYTES: usize = 8 << 20;
/// What a copy takes in memory beside its bytes, and each of its envelope's recipients.
const COPY_BYTES: usize = 600;
const RECIPIENT_BYTES: usize = 60;

#[derive(Debug, thiserror::Error)]
pub enum DrainError {
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error("cannot archive {}: {cause}", file.display())]
    Log { file: PathBuf, cause: io::Error },
    #[error(
        "{0} is no longer the archive that this collector opened; put that back or mount its \
         disk, or restart the collector to use what is there now"
    )]
    Gone(String),
}

/// A batch that may have added a shard. A commit that failed may still have taken place.
#[derive(Debug, Clone, Copy)]
pub struct Written {
    pub batch: BatchId,
    /// Of its mail, unpacked.
    pub bytes: u64,
}

#[derive(Default)]
struct Survey {
    /// Where each bucket's records are.
    buckets: BTreeMap<Option<String>, Vec<u64>>,
    damage: Vec<Range<u64>>,
}

impl Backlog {
    /// Archives the first rotated file.
    pub fn drain_one(
        &self,
        archive: &Archive,
        written: &mut Vec<Written>,
    ) -> Result<(), DrainError> {
        let Some(file) = self.state().rotated.front().copied() else { return Ok(()) };
        let outcome = self.drain(archive, &file, written);
        let mut state = self.state();
        match &outcome {
            Ok(()) => {
                state.rotated.pop_front();
                state.status.log_bytes -= file.bytes;
            }
            // The others need not wait for it.
            Err(DrainError::Log { .. }) => state.rotated.rotate_left(1),
            Err(_) => {}
        }
        outcome
    }

    fn drain(
        &self,
        archive: &Archive,
        file: &LogFile,
        written: &mut Vec<Written>,
    ) -> Result<(), DrainError> {
        // The next commit would also succeed in an empty folder, or another archive, where no
        // reader would ever find it.
        let catalog = archive.catalog()?;
        if archive.log().read_commit(catalog.version)?.map(|(_, hash)| hash) != catalog.hash {
            return Err(DrainError::Gone(archive.root().to_string()));
        }
        drop(catalog);
        let path = self.folder.path_of(file);
        let mut reader = match self.folder.read(file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                let reason = "it was deleted before its mail was archived".to_owned();
                return self.set_aside(archive, file, reason);
            }
            reader => reader.map_err(log_error(&path))?,
        };
        let mut survey = survey(&mut reader, &path).map_err(log_error(&path))?;
        survey.damage.extend(Some(reader.length..file.bytes).filter(|lost| !lost.is_empty()));
        for (bucket, offsets) in &survey.buckets {
            let (batch, bytes) = fill(archive, &mut reader, &path, bucket.as_deref(), offsets)?;
            written.push(Written { batch: batch.id, bytes });
            let (offered, added) = (batch.offered, batch.commit()?);
            self.report(|status| {
                status.archived += added;
                status.already_archived += offered - added;
            });
            tracing::info!(bucket, added, already_archived = offered - added, "Archived");
        }
        let Some(first) = survey.damage.first() else {
            return fs::remove_file(&path).map_err(log_error(&path));
        };
        let reason = format!(
            "{} in {} cannot be read, from byte {}, and may have held acknowledged mail; the rest \
             is archived",
            counted(survey.damage.iter().map(|range| range.end - range.start).sum(), "byte"),
            counted(survey.damage.len() as u64, "place"),
            first.start
        );
        self.set_aside(archive, file, reason)
    }

    /// The archive lists the file as a failed input, so that those who search it hear of the gap.
    fn set_aside(
        &self,
        archive: &Archive,
        file: &LogFile,
        reason: String,
    ) -> Result<(), DrainError> {
        let source = self.damaged_prefix() + &file.name();
        tracing::error!(file = source, reason, "A file of the log is damaged, and is kept");
        let failed = BTreeMap::from([(source, reason)]);
        let change = Change::Failures { mended: Vec::new(), failed };
        archive.commit(change)?.map_err(ArchiveError::Refused)?;
        self.folder.set_aside(file).map_err(log_error(&self.folder.path_of(file)))
    }

    /// Takes the damaged files that somebody has since removed off the archive's list.
    pub fn forget_removed_damage(&self, archive: &Archive) -> Result<(), ArchiveError> {
        let (catalog, prefix) = (archive.catalog()?, self.damaged_prefix());
        let is_removed = |source: &&String| {
            let kept = source.strip_prefix(&prefix).map(|name| self.folder.damaged().join(name));
            kept.is_some_and(|kept| matches!(kept.try_exists(), Ok(false)))
        };
        let mended: Vec<String> =
            catalog.failed_inputs.keys().filter(is_removed).cloned().collect();
        if mended.is_empty() {
            return Ok(());
        }
        let change = Change::Failures { mended, failed: BTreeMap::new() };
        archive.commit(change)?.map_err(ArchiveError::Refused)
    }

    fn damaged_prefix(&self) -> String {
        format!("{}:{}/", self.report(|it| it.host.clone()), self.folder.damaged().display())
    }
}

fn log_error(file: &Path) -> impl Fn(io::Error) -> DrainError {
    |cause| DrainError::Log { file: file.to_owned(), cause }
}

fn survey(reader: &mut LogReader<File>, path: &Path) -> io::Result<Survey> {
    let mut survey = Survey::default();
    while let Some(item) = reader.next_item()? {
        match item {
            Item::Record { offset, parcels } => {
                for envelope in parcels.into_iter().flat_map(|(_, parcel)| parcel.envelopes) {
                    let offsets = survey.buckets.entry(envelope.bucket).or_default();
                    if offsets.last() != Some(&offset) {
                        offsets.push(offset);
                    }
                }
            }
            Item::Torn(Range { start, end }) => tracing::warn!(
                file = %path.display(),
                bytes = end - start,
                "Passed over a torn tail, which was never acknowledged"
            ),
            Item::Damaged(range) => survey.damage.push(range),
        }
    }
    Ok(survey)
}

/// Writes one bucket's mail from the records at these offsets, and says how many bytes that was.
fn fill<'a>(
    archive: &'a Archive,
    reader: &mut LogReader<File>,
    path: &Path,
    bucket: Option<&str>,
    offsets: &[u64],
) -> Result<(Batch<'a>, u64), DrainError> {
    let now = Timestamp::now().round(Unit::Second).unwrap_or_default();
    let mut batch = Batch::new(archive, WriteCodec::Zstd);
    let (mut chunk, mut chunk_bytes, mut bytes) = (Vec::new(), 0, 0);
    for offset in offsets {
        let changed = || io::Error::other("it changed while it was read");
        let record = reader.record_at(*offset).and_then(|record| record.ok_or_else(changed));
        for (sha256, parcel) in record.map_err(log_error(path))?.0 {
            for envelope in parcel.envelopes.into_iter().filter(|it| it.bucket.as_deref() == bucket)
            {
                let recipients = envelope.smtp.as_ref().map_or(0, |smtp| smtp.recipients.len());
                bytes += parcel.raw.len() as u64;
                chunk_bytes += parcel.raw.len() + COPY_BYTES + recipients * RECIPIENT_BYTES;
                let delivery = Delivery::hashed(sha256, parcel.raw.clone(), envelope);
                chunk.push(delivery.stored(batch.id, now));
                if chunk_bytes >= CHUNK_BYTES {
                    chunk_bytes = 0;
                    batch.add(std::mem::take(&mut chunk))?;
                }
            }
        }
    }
    batch.add(chunk)?;
    Ok((batch, bytes))
}
