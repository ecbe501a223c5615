use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::arguments::{choice, location, name};
use super::criteria::CriteriaFlags;
use super::export_text::{write_export, write_list, write_template};
use super::failure::{Failure, Outcome};
use super::output::{self, tell};
use super::progress::TerminalProgress;
use crate::export::{Format, Resolution};
use crate::model::{Progress, Stage};
use crate::review::Key;
use crate::review::jobs::JobState;
use crate::service::{Caller, Export, ExportRequest, Service, Site};
use crate::storage::Location;
use crate::text;

/// Each takes a custodian, and uses several threads for it. One is often waiting for the disk.
const WORKERS: usize = 3;

#[derive(Args)]
pub struct Arguments {
    /// The search whose hits are exported, each with its whole family. * is all mail
    #[arg(required_unless_present = "custodians")]
    query: Option<String>,
    /// Only this custodian's mail; may be repeated
    #[arg(long = "custodian", value_name = "NAME", value_parser = name)]
    custodians: Vec<String>,
    /// mbox, native, csv or loadfile
    #[arg(long, value_parser = choice::<Format>)]
    format: Format,
    /// A new or empty folder, or an hdfs:// or s3:// URL. The same command again resumes an unfinished export
    #[arg(long, value_name = "URL", value_parser = location())]
    out: Location,
    /// What to call it in the list of exports
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// How much mail goes in one part, such as 500M or 2G [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    part_size: Option<u64>,
    /// The columns of a csv or a loadfile; `exports template` prints the usual ones
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Print the export as JSON
    #[arg(long)]
    json: bool,
    /// [default: that of the case's last production, or PROD]
    #[arg(long, help_heading = "Bates numbers", value_name = "PREFIX", value_parser = name)]
    bates_prefix: Option<String>,
    /// [default: the next free number]
    #[arg(long, help_heading = "Bates numbers", value_name = "NUMBER")]
    bates_start: Option<u64>,
    /// [default: as before, or 7]
    #[arg(long, help_heading = "Bates numbers", value_name = "DIGITS")]
    bates_digits: Option<u8>,
    /// Withhold and log the documents with this tag of the case; may be repeated
    #[arg(long, help_heading = "Privilege", value_name = "TAG", value_parser = name)]
    withhold: Vec<String>,
    /// Produce the untagged attachments of a withheld document, which are otherwise withheld with it
    #[arg(long, help_heading = "Privilege")]
    produce_attachments: bool,
    #[command(flatten)]
    decision: Decision,
    #[command(flatten)]
    criteria: CriteriaFlags,
}

#[derive(Args)]
pub struct Decision {
    /// withhold-family or text-only: what to do where an untagged document contains a withheld one,
    /// or is a copy of one [default: stop and list them]
    #[arg(long, help_heading = "Privilege", value_name = "CHOICE", value_parser = resolution)]
    on_conflict: Option<Resolution>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List exports, newest first
    List {
        /// Only this case's
        #[arg(long, value_name = "NAME")]
        case: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Say how far an export has come, or what it holds
    Show {
        id: Key,
        #[arg(long)]
        json: bool,
    },
    /// Go on with an export from its last finished part
    Resume {
        id: Key,
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        decision: Decision,
    },
    /// Stop an export. It keeps its finished parts and its pin
    Cancel { id: Key },
    /// Delete an export's files and release its pin. Its Bates numbers stay taken
    Delete { id: Key },
    /// Print the usual field template, and all fields
    Template {
        /// csv or loadfile
        #[arg(long, default_value = "loadfile", value_parser = choice::<Format>)]
        format: Format,
    },
}

fn resolution(text: &str) -> Result<Resolution, String> {
    choice(&text.replace('-', "_")).map_err(|_| "expected withhold-family or text-only".to_owned())
}

/// A bare number could be bytes or megabytes.
fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = ["K", "M", "G", "T"];
    let power = units.iter().position(|it| *it == unit.trim_end_matches('B').trim_end_matches('I'));
    let bytes =
        power.zip(number.trim().parse::<f64>().ok()).map(|(it, n)| n * 1024f64.powi(it as i32 + 1));
    bytes
        .map(|it| it as u64)
        .filter(|it| *it > 0)
        .ok_or("expected a size with its unit, such as 500M or 2G")
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let read = |path: PathBuf| match std::fs::read(&path) {
            Ok(bytes) => Ok(text::decode(&bytes, None).into_owned()),
            Err(cause) => Err(Failure::Usage(format!("cannot read {}: {cause}", path.display()))),
        };
        let request = ExportRequest {
            name: self.name,
            query: self.query.unwrap_or_default(),
            custodians: self.custodians,
            format: self.format,
            out: Some(self.out),
            part_bytes: self.part_size,
            template: self.template.map(read).transpose()?,
            bates_prefix: self.bates_prefix,
            bates_start: self.bates_start,
            bates_digits: self.bates_digits,
            withhold: self.withhold,
            produce_attachments: self.produce_attachments,
            on_conflict: self.decision.on_conflict,
        };
        let service = Service::open(site)?;
        let export = service.create_or_resume_export(&self.criteria.into(), request)?;
        work_on(&service, &export, self.decision.on_conflict, self.json)
    }
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let (service, caller) = (|| Service::open(site), &Caller::operator());
        match self {
            Self::List { case, json } => {
                let exports = service()?.exports(caller, case.as_deref())?;
                output::print_either(json, &exports, |out| write_list(out, &exports))
            }
            Self::Show { id, json } => {
                let export = service()?.export(caller, id)?;
                output::warn(&export.warnings);
                output::print_either(json, &export, |out| write_export(out, &export))
            }
            Self::Resume { id, json, decision: Decision { on_conflict } } => {
                let service = service()?;
                work_on(
                    &service,
                    &service.resume_export(caller, id, on_conflict)?,
                    on_conflict,
                    json,
                )
            }
            Self::Cancel { id } => {
                service()?.cancel_export(caller, id)?;
                output::print(|out| Ok(writeln!(out, "Cancelled the export {id}.")?))
            }
            Self::Delete { id } => {
                service()?.delete_export(caller, id)?;
                output::print(|out| Ok(writeln!(out, "Deleted the export {id}.")?))
            }
            Self::Template { format } if !format.has_rows() => {
                Err(Failure::Usage("only the formats csv and loadfile have a template".into()))
            }
            Self::Template { format } => output::print(|out| Ok(write_template(out, format)?)),
        }
    }
}

fn work_on(
    service: &Service,
    export: &Export,
    resolution: Option<Resolution>,
    json: bool,
) -> Result<Outcome, Failure> {
    if export.written > 0 {
        tell(format_args!("Resuming the export {}.", export.id));
    }
    let mut ended = run_with_progress(service, export.id)?;
    // It was cut short before it could ask.
    if ended.state == JobState::NeedsDecision && resolution.is_some() {
        service.resume_export(&Caller::operator(), export.id, resolution)?;
        ended = run_with_progress(service, export.id)?;
    }
    output::warn(&ended.warnings);
    if json || matches!(ended.state, JobState::Done | JobState::NeedsDecision) {
        output::print_either(json, &ended, |out| write_export(out, &ended))?;
    }
    let reason = ended.message.unwrap_or_else(|| ended.state.title().to_lowercase());
    match (ended.manifest, ended.state) {
        (Some(manifest), _) => Ok(Outcome::unless(u64::from(!manifest.complete))),
        (_, JobState::NeedsDecision) => Err(Failure::Other(format!(
            "{reason}\nRun the same command with --on-conflict withhold-family, or with --on-conflict \
             text-only to produce each parent without its native. Copies are withheld either way."
        ))),
        _ => Err(Failure::Other(format!(
            "the export stopped: {reason}\nThe same command resumes it, and `exports delete {}` removes it.",
            export.id
        ))),
    }
}

fn run_with_progress(service: &Service, id: Key) -> Result<Export, Failure> {
    let (progress, shown) = (TerminalProgress::new(), std::cell::Cell::new((0, 0)));
    progress.begin(Stage::Exporting);
    let job = service.run_job(id, WORKERS, &|job| {
        let Ok(export) = Export::of(job.clone()) else { return };
        let (total, written) = shown.get();
        let now = (export.selected.map_or(total, |it| it.messages), export.written.max(written));
        progress.expect(now.0.saturating_sub(total));
        progress.advance(now.1 - written);
        shown.set(now);
    })?;
    Ok(Export::of(job)?)
}
