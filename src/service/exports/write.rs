//! The steps that write: each custodian's parts, and then the manifest.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::freeze::Selected;
use super::task::{ALL_PARTS, ExportTask, Step, pin_name};
use crate::export::{
    Field, Manifest, OutputFile, Part, PartWriter, Source, Summary, Treatments, WrittenPart,
};
use crate::extract::Extractor;
use crate::model::{Ocr, counted};
use crate::query::Query;
use crate::review::exports::{self, PartData};
use crate::review::{DatabaseError, audit, productions};
use crate::service::ServiceError;
use crate::service::jobs::{TaskEnd, TaskError};

/// One file's hash takes one core, so a custodian's parts are written this many at a time.
const PARTS_AT_ONCE: usize = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finished {
    pub manifest: Manifest,
    /// The manifest's own.
    pub file: OutputFile,
    pub warnings: Vec<String>,
}

impl ExportTask<'_> {
    pub(super) fn write_parts(&self, numbers: (u64, u64)) -> Result<TaskEnd, TaskError> {
        let Self { service, work, id, folder, .. } = self;
        let (session, database) = (self.session()?, service.review()?);
        let (settings, view) = (self.settings(&session)?, &session.view);
        let (families, visibility) = (view.families(), session.selection(Query::All).visibility);
        let has_threads = settings.format.has_rows() && settings.template.has(Field::ThreadId);
        let threads = has_threads.then(|| view.threads(&visibility)).transpose()?;
        let extractor = Extractor::new(&view.schema().limits, &Ocr::default())?;
        let source =
            Source { archive: &service.archive, catalog: &view.catalog, cache: &service.blocks };
        let advance = || {
            work.advance(1);
            self.go_on()
        };

        let write = |part: &Part| -> Result<(), TaskError> {
            let place = (*id, part.number);
            if self.written(part)?.is_some() {
                work.advance(part.messages);
                return Ok(());
            }
            work.check()?;
            work.describe(format!("Writing part {}", part.ordinal));
            let treatments: Option<Treatments> =
                database.read(|sql| exports::load_json(sql, place, PartData::Treatments))?;
            if settings.withholds && treatments.is_none() {
                return Err(lost(part, "privilege check").into());
            }
            let writer = PartWriter {
                settings: &settings,
                treatments: &treatments.unwrap_or_default(),
                threads: threads.as_deref(),
                source: &source,
                families: &families,
                extractor: &extractor,
                advance: &advance,
                folder,
                part,
            };
            let (written, documents) = writer.write(&self.items(part)?)?;
            if let Some(path) = part.path(settings.format).filter(|_| work.task.attempt > 1) {
                folder.tidy_part(&path)?;
            }
            work.checkpoint_with(&json!({ "part": part.number }), |sql| {
                if let Some(first) = &settings.bates {
                    productions::assign(
                        sql,
                        *id,
                        first.number + part.documents_before,
                        &documents,
                    )?;
                }
                Ok(exports::store_json(sql, place, PartData::Written, &written)?)
            })
        };

        let (parts, next) = (self.parts(numbers)?, AtomicUsize::new(0));
        work.expect(parts.iter().map(|part| part.messages).sum());
        work.reach(0);
        let lane = || {
            while let Some(part) = parts.get(next.fetch_add(1, Ordering::Relaxed)) {
                write(part).inspect_err(|_| next.store(parts.len(), Ordering::Relaxed))?;
            }
            Ok::<_, TaskError>(())
        };
        std::thread::scope(|scope| {
            let lanes: Vec<_> =
                (0..PARTS_AT_ONCE.min(parts.len())).map(|_| scope.spawn(lane)).collect();
            let mut ends = lanes.into_iter().map(|lane| lane.join());
            ends.try_for_each(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(TaskEnd::done(&json!({ "parts": parts.len() })))
    }

    fn written(&self, part: &Part) -> Result<Option<WrittenPart>, ServiceError> {
        let place = (self.id, part.number);
        Ok(self.service.review()?.read(|sql| exports::load_json(sql, place, PartData::Written))?)
    }

    pub(super) fn write_manifest(&self) -> Result<TaskEnd, TaskError> {
        let parts = self.parts(ALL_PARTS)?;
        let finished = match self.work.saved()? {
            Some(finished) => finished,
            None => self.summarise(&parts)?,
        };
        self.service.blocks.clear();
        parts.iter().try_for_each(|part| Summary::delete_sheets(&self.folder, part))?;
        // A copy in the archive would outlast a purge, so its pin stays for as long as it does.
        if self.order.asked.out.is_some() {
            self.service.archive.unpin(&pin_name(self.id))?;
        }
        self.folder.release()?;
        Ok(TaskEnd::done(&finished))
    }

    fn summarise(&self, parts: &[Part]) -> Result<Finished, TaskError> {
        let session = self.session()?;
        self.check_later_tags(&session, parts)?;
        let settings = self.settings(&session)?;
        let (mut summary, mut absent) = (Summary::start(&settings, &self.folder)?, 0);
        for part in parts {
            self.work.check()?;
            let written = self.written(part)?.ok_or_else(|| lost(part, "list of files"))?;
            summary.add(part, &written)?;
            if let Some(file) = written.files.first() {
                absent += u64::from(!self.folder.has(file)?);
            }
        }
        let Some(Selected { provenance, gaps, .. }) = Step::Freeze.output(&self.work.job) else {
            return Err(DatabaseError::Failed("an export has lost its first step".into()).into());
        };
        let (manifest, file) = summary.finish(provenance, &gaps)?;
        let warning =
            format!("Taken from the folder before the export ended: {}.", counted(absent, "part"));
        let finished = Finished {
            manifest,
            file,
            warnings: (absent > 0).then_some(warning).into_iter().collect(),
        };
        self.work.checkpoint_with(&finished, |sql| {
            let Manifest { tally, first_bates, last_bates, .. } = &finished.manifest;
            let detail = json!({
                "job": self.id,
                "manifest_sha256": finished.file.sha256,
                "counts": tally,
                "first_bates": first_bates,
                "last_bates": last_bates,
            });
            let event = session.caller.event(session.case.as_ref(), "export.finish", detail);
            audit::append(sql, audit::Event { account: self.work.job.owner.clone(), ..event })?;
            Ok(productions::finish(sql, self.id)?)
        })?;
        Ok(finished)
    }
}

fn lost(part: &Part, what: &str) -> DatabaseError {
    DatabaseError::Failed(format!("part {} of an export has lost its {what}", part.number))
}
