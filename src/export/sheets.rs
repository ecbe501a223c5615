//! What a part has to say in the export's tables. It waits in a hidden file until all parts are
//! written. Only its job reads that file, so a change to it needs a new version of the review
//! database.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::table::push_csv_row;
use super::{ExportError, Folder, OutputFile, Part};
use crate::archive::ArchiveError;
use crate::model::DocumentId;

pub const NOTE_COLUMNS: [&str; 5] = ["Id", "Number", "Custodian", "Sent", "Reason"];
pub const LOG_COLUMNS: [&str; 13] = [
    "Number",
    "Custodian",
    "Date sent",
    "Time sent",
    "Time zone",
    "From",
    "To",
    "Cc",
    "Bcc",
    "Subject",
    "File name",
    "Privilege claimed",
    "Description",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = ExportTally)]
pub struct Tally {
    /// Messages in the output, with the placeholders among them.
    pub messages: u64,
    /// Those messages and their attachments.
    pub documents: u64,
    /// Documents on the privilege log.
    pub withheld: u64,
    /// Documents without their native, which holds a withheld one.
    pub text_only: u64,
    /// Messages that are not as their mailbox had them. `converted.csv` lists them.
    pub converted: u64,
    /// Documents whose bytes could not be read. `left-out.csv` lists them.
    pub unreadable: u64,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.messages += other.messages;
        self.documents += other.documents;
        self.withheld += other.withheld;
        self.text_only += other.text_only;
        self.converted += other.converted;
        self.unreadable += other.unreadable;
    }
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheets {
    /// Of the DAT or the CSV.
    pub rows: String,
    pub row_count: u64,
    /// CSV rows under [`NOTE_COLUMNS`].
    pub left_out: String,
    /// The same.
    pub converted: String,
    pub log: Vec<[String; LOG_COLUMNS.len()]>,
}

impl Sheets {
    pub fn path(part: &Part) -> String {
        format!(".part-{:04}.json", part.number)
    }

    pub fn read(folder: &Folder, part: &Part) -> Result<Self, ExportError> {
        let location = folder.root.join(&Self::path(part));
        let bytes = folder.storage.read(&location)?;
        Ok(serde_json::from_slice(&bytes).map_err(|it| ArchiveError::damaged(&location, it))?)
    }
}

/// What some families have added to a part.
#[derive(Default)]
pub struct Output {
    pub tally: Tally,
    pub sheets: Sheets,
    pub files: Vec<OutputFile>,
    pub numbered: Vec<DocumentId>,
}

impl Output {
    pub fn append(&mut self, later: Self) {
        self.tally.add(later.tally);
        self.files.extend(later.files);
        self.numbered.extend(later.numbered);
        self.sheets.rows += &later.sheets.rows;
        self.sheets.row_count += later.sheets.row_count;
        self.sheets.left_out += &later.sheets.left_out;
        self.sheets.converted += &later.sheets.converted;
        self.sheets.log.extend(later.sheets.log);
    }

    pub fn note_left_out(&mut self, row: &[String; NOTE_COLUMNS.len()]) {
        push_csv_row(&mut self.sheets.left_out, row);
    }

    pub fn note_converted(&mut self, row: &[String; NOTE_COLUMNS.len()]) {
        self.tally.converted += 1;
        push_csv_row(&mut self.sheets.converted, row);
    }
}
