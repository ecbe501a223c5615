//! Writes one part, and does what all formats share.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::document::{Document, Family};
use super::privilege::Treatment;
use super::room::Room;
use super::sheets::{NOTE_COLUMNS, Output, Sheets};
use super::{
    ExportError, Folder, Format, Item, OutputFile, Part, Settings, Source, Tally, Treatments,
};
use crate::archive::RawMessage;
use crate::extract::Extractor;
use crate::mail::{self, Message};
use crate::model::DocumentId;
use crate::search::{Families, Threads};

/// Each file is synced before it gets its name, so these threads mostly wait.
const FILE_THREADS: usize = 4;
const FAMILIES_PER_RUN: usize = 32;

pub(super) const WITHHELD: &str = "Withheld for privilege";
pub(super) const UNREADABLE: &str = "Its stored bytes are lost or damaged";
pub(super) const FROM_PST: &str = "An Outlook item, converted from a PST when it was imported";
const TEXT_ONLY: &str = "Produced as text only, since the original holds a withheld document";

pub struct PartWriter<'a> {
    pub settings: &'a Settings,
    pub part: &'a Part,
    pub treatments: &'a Treatments,
    /// If the template asks for them.
    pub threads: Option<&'a Threads>,
    pub source: &'a Source<'a>,
    pub families: &'a Families<'a>,
    pub extractor: &'a Extractor,
    pub folder: &'a Folder<'a>,
    /// Hears of each message, and may halt the work.
    pub advance: &'a (dyn Fn() -> Result<(), ExportError> + Sync),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct WrittenPart {
    pub tally: Tally,
    pub files: Vec<OutputFile>,
    pub has_sheets: bool,
}

impl PartWriter<'_> {
    /// Also returns the documents that got Bates numbers, in their order.
    pub fn write(&self, items: &[Item]) -> Result<(WrittenPart, Vec<DocumentId>), ExportError> {
        let Output { tally, sheets, files, numbered } = match self.settings.format {
            Format::Mbox => self.write_mbox(items)?,
            Format::Native => {
                self.each(items, |item, _, output| self.write_native(item, output))?
            }
            Format::Csv | Format::Loadfile => {
                self.each(items, |item, before, output| self.write_rows(item, before, output))?
            }
        };
        let has_sheets = sheets != Sheets::default();
        if has_sheets {
            let json = serde_json::to_vec(&sheets).expect("sheets are text");
            self.folder.write(&Sheets::path(self.part), &json)?;
        }
        Ok((WrittenPart { tally, files, has_sheets }, numbered))
    }

    /// `write` also gets the number of documents before the item's. It runs on threads of its
    /// own, since waiting for a disk in the shared pool would hold up searches.
    fn each(
        &self,
        items: &[Item],
        write: impl Fn(&Item, u64, &mut Output) -> Result<(), ExportError> + Sync,
    ) -> Result<Output, ExportError> {
        let mut documents = self.part.documents_before;
        let mut numbered = Vec::with_capacity(items.len());
        for item in items {
            numbered.push((item, documents));
            documents += u64::from(item.documents);
        }
        let write_run = |run: &[(&Item, u64)]| {
            let mut output = Output::default();
            for (item, before) in run {
                let _room = Room::wait_for(item.size);
                write(item, *before, &mut output)?;
                (self.advance)()?;
            }
            Ok(output)
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(FILE_THREADS).build();
        let pool = pool.map_err(|error| ExportError::Refused(error.to_string()))?;
        let runs: Result<Vec<Output>, ExportError> =
            pool.install(|| numbered.par_chunks(FAMILIES_PER_RUN).map(write_run).collect());
        let mut output = Output::default();
        runs?.into_iter().for_each(|run| output.append(run));
        Ok(output)
    }

    pub(super) fn path(&self) -> String {
        self.part.path(self.settings.format).unwrap_or_default()
    }

    pub(super) fn note(
        &self,
        item: &Item,
        id: DocumentId,
        number: String,
        reason: &str,
    ) -> [String; NOTE_COLUMNS.len()] {
        let sent = item.family.sent.map(|sent| sent.to_string()).unwrap_or_default();
        [id.to_string(), number, self.part.custodian.clone(), sent, reason.to_owned()]
    }

    /// For the formats that have nothing but the message's bytes. Counts the family either way.
    pub(super) fn read_whole(
        &self,
        item: &Item,
        output: &mut Output,
    ) -> Result<Option<RawMessage>, ExportError> {
        let Some(stored) = self.source.read(item)? else {
            output.tally.unreadable += u64::from(item.documents);
            output.note_left_out(&self.note(item, item.family.id, String::new(), UNREADABLE));
            return Ok(None);
        };
        output.tally.messages += 1;
        output.tally.documents += u64::from(item.documents);
        Ok(Some(stored))
    }

    /// Counts, logs and reports a document that does not go out as it is.
    pub(super) fn account_for(&self, document: &Document, output: &mut Output) {
        let Document { family, place, .. } = *document;
        let reason = match family.treatment(place) {
            Some(Treatment::Withheld { claim, ground }) => {
                output.tally.withheld += 1;
                output.sheets.log.push(document.log_row(claim, *ground));
                WITHHELD
            }
            Some(Treatment::TextOnly) => {
                output.tally.text_only += 1;
                TEXT_ONLY
            }
            None => return,
        };
        output.note_left_out(&self.note(
            family.item,
            family.ids[place],
            family.number(place),
            reason,
        ));
    }

    /// Where a family is one file: a placeholder, or the message's text alone, if the file cannot
    /// go out.
    pub(super) fn stand_in(
        &self,
        item: &Item,
        output: &mut Output,
    ) -> Result<Option<StandIn>, ExportError> {
        let Some(treatment) = self.treatments.get(&item.family.id) else { return Ok(None) };
        let parsed =
            self.source.read(item)?.map(|it| mail::parse(&it.raw, self.extractor.limits()));
        let family = Family::new(self, item, self.families.open(item.family)?, parsed);
        output.tally.messages += 1;
        output.tally.documents += u64::from(item.documents);
        for (place, id) in family.ids.iter().enumerate() {
            self.account_for(&Document::new(&family, place), output);
            if family.treatment(place).is_none() {
                let reason = "Its message is produced as text only";
                output.note_left_out(&self.note(item, *id, String::new(), reason));
            }
        }
        Ok(Some(if *treatment == Treatment::TextOnly {
            let text = family.index.texts(0)?.join("\n\n");
            StandIn {
                eml: mail::plain_message(&family.message, TEXT_ONLY, &text),
                subject: family.message.subject,
                folder: family.index.outline.folder,
            }
        } else {
            let (subject, sent) = (WITHHELD.to_owned(), item.family.sent);
            let like = Message { subject, sent, ..Message::default() };
            let text = format!("{WITHHELD}. See {} on the privilege log.", item.family.id);
            let eml = mail::plain_message(&like, WITHHELD, &text);
            StandIn { eml, subject: like.subject, folder: String::new() }
        }))
    }
}

pub(super) struct StandIn {
    pub eml: Vec<u8>,
    pub subject: String,
    pub folder: String,
}
