use std::io::{self, Write};

use clap::Args;
use console::style;
use jiff::tz::TimeZone;
use serde_json::json;

use super::arguments::{location, name};
use super::failure::{Failure, Outcome};
use super::intake::IntakeFlags;
use super::output::{self, one_line};
use crate::archive::{AttachOptions, NamePattern};
use crate::export::{Cell, Table};
use crate::ingest::FilePreview;
use crate::model::counted;
use crate::service::{Intake, Service, Site};
use crate::storage::Location;

const PATTERNS: &str = "A PATTERN is a template such as '{custodian}/{folder}/*', where * stands for \
    anything but a slash and ** for anything, or a regular expression with the groups (?<custodian>...) \
    and (?<folder>...). A template must fit the end of the key or path, from its start or from a slash.";

#[derive(Args)]
#[command(after_help = PATTERNS)]
pub struct Arguments {
    /// SequenceFiles or folders of them, local, hdfs:// or s3://. They are never written to
    #[arg(required_unless_present = "moved", value_name = "URL", value_parser = location())]
    urls: Vec<Location>,
    /// Takes custodian and folder from each record's key
    #[arg(long, value_name = "PATTERN")]
    key_pattern: Option<NamePattern>,
    /// Takes custodian and folder from each file's path, where the key gives none
    #[arg(long, value_name = "PATTERN")]
    path_pattern: Option<NamePattern>,
    /// The custodian where no pattern gives one [default: unassigned]
    #[arg(long, value_name = "NAME", value_parser = name)]
    custodian: Option<String>,
    /// Follow attached files, or a folder of them, that now lie elsewhere. Ids stay the same
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], value_parser = location(), action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["urls", "key_pattern", "path_pattern", "custodian", "dry_run"])]
    moved: Vec<Location>,
    /// Change nothing; show what the first records of the first files would give
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    intake: IntakeFlags,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        if let [old, new] = &self.moved[..] {
            let files = Service::open(site)?.follow_move(old, new)?;
            let write = |out: &mut dyn Write| writeln!(out, "Followed {}.", counted(files, "file"));
            return output::print_either(self.json, &json!({ "moved": files }), write);
        }
        let Self { urls, key_pattern, path_pattern, custodian, .. } = self;
        let options = AttachOptions { custodian, key_pattern, path_pattern };
        if !self.dry_run {
            return self.intake.take_in(site, &urls, &Intake::Attach(options))?.1.print(self.json);
        }
        let files = site.preview_attach(&site.inputs(&urls)?, &options);
        match self.json {
            true => output::print_json(&json!({ "files": files }))?,
            false => output::print(|out| Ok(write_preview(out, &files)?))?,
        };
        Ok(if files.iter().any(|file| file.error.is_some()) {
            Outcome::Incomplete
        } else {
            Outcome::Done
        })
    }
}

fn write_preview(out: &mut dyn Write, files: &[FilePreview]) -> io::Result<()> {
    for file in files {
        writeln!(out, "{}", style(one_line(&file.file)).cyan())?;
        let mut rows = Vec::new();
        for record in &file.records {
            let notes =
                [(!record.fits_pattern, "does not fit the pattern"), (!record.is_mail, "not mail")];
            let notes: Vec<&str> =
                notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect();
            let date = output::date(record.date, &TimeZone::UTC);
            rows.push(
                [
                    &record.key,
                    &record.custodian,
                    &record.folder,
                    &date,
                    &record.subject,
                    &notes.join(", "),
                ]
                .map(Cell::text)
                .into(),
            );
        }
        let header = vec!["Key", "Custodian", "Folder", "Sent", "Subject", ""];
        output::write_table(out, &Table { name: "Sample", header, rows }, 6)?;
        if let Some(error) = &file.error {
            writeln!(out, "cannot be read: {}", one_line(error))?;
        }
        writeln!(out)?;
    }
    let verdict = if files.is_empty() { "No SequenceFile was found." } else { "This is a sample." };
    writeln!(out, "{verdict} Nothing was attached.")
}
