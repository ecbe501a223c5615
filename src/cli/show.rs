use std::io::{self, IsTerminal, Write};

use clap::Args;
use console::style;
use indicatif::DecimalBytes;

use super::criteria::CriteriaFlags;
use super::failure::{Failure, Outcome};
use super::output::{self, marked, one_line, people, plain_text};
use crate::extract::Properties;
use crate::model::{DocumentId, Problem};
use crate::review::notes::Note;
use crate::service::{DocumentView, Service, Site};

#[derive(Args)]
pub struct Arguments {
    /// The id of a message or an attachment, as `search` prints it
    id: DocumentId,
    /// Write the stored bytes
    #[arg(long, conflicts_with_all = ["json", "query", "headers"])]
    raw: bool,
    /// Write it as an .eml file, converting an Outlook item
    #[arg(long, conflicts_with_all = ["raw", "json", "query", "headers"])]
    eml: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print every header
    #[arg(long)]
    headers: bool,
    /// Highlight what this query matches
    #[arg(long, allow_hyphen_values = true)]
    query: Option<String>,
    #[command(flatten)]
    criteria: CriteriaFlags,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let (service, criteria) = (Service::open(site)?, self.criteria.into());
        if self.raw || self.eml {
            let fetch = if self.eml { Service::eml } else { Service::original };
            let bytes = fetch(&service, self.id, &criteria)?.bytes;
            if io::stdout().is_terminal() {
                return output::print_bytes(
                    plain_text(&String::from_utf8_lossy(&bytes)).as_bytes(),
                );
            }
            return output::print_bytes(&bytes);
        }
        let view = service.document(self.id, self.query.as_deref(), &criteria)?;
        if self.json {
            return output::print_json(&view);
        }
        let zone = service.zone(&criteria)?;
        output::print(|out| {
            Ok(write_document(out, &view, &output::date(view.date, &zone), self.headers)?)
        })
    }
}

fn write_document(
    out: &mut dyn Write,
    view: &DocumentView,
    date: &str,
    all_headers: bool,
) -> io::Result<()> {
    let mut lines: Vec<(&str, String)> = Vec::new();
    if let Some(attachment) = &view.attachment {
        lines.push(("File", one_line(&format!("{} ({})", attachment.name, attachment.filetype))));
        lines.extend(property_lines(&attachment.properties));
        lines.push(("Message", view.family.to_string()));
    }
    if all_headers {
        lines.extend(
            view.headers.iter().map(|header| (header.name.as_str(), one_line(&header.value))),
        );
    } else {
        lines.extend([
            ("From", one_line(&view.from.to_string())),
            ("To", people(&view.to)),
            ("Cc", people(&view.cc)),
            ("Bcc", people(&view.bcc)),
            ("Date", date.to_owned()),
            ("Subject", marked(&view.subject_parts, one_line)),
        ]);
    }
    lines.extend(
        view.fields.iter().map(|(name, values)| (name.as_str(), output::field_values(values))),
    );
    write_lines(out, &lines)?;
    for (number, parts) in view.text_parts.iter().enumerate() {
        if number > 0 {
            writeln!(
                out,
                "\n{}",
                style(format!("── text {} of {} ──", number + 1, view.texts.len())).dim()
            )?;
        }
        writeln!(out, "\n{}", marked(parts, plain_text).trim_end())?;
    }
    writeln!(out)?;
    for attachment in &view.attachments {
        let indent = "  ".repeat(attachment.depth as usize - 1);
        let matched = if attachment.matched { ", matched" } else { "" };
        let (name, facts) = (
            one_line(&attachment.name),
            format!("{}, {}{matched}", attachment.filetype, DecimalBytes(attachment.size)),
        );
        writeln!(
            out,
            "{}  {indent}{} ({facts}) {}",
            style(attachment.id).dim(),
            style(name).cyan(),
            problems(&attachment.problems)
        )?;
    }
    let converted = view
        .conversion
        .map(|from| format!("from item {} of the PST with SHA-256 {}", from.node, from.pst_sha256));
    let note = |note: &Note| format!("{} ({})", one_line(&note.text), note.made.author);
    let offset = view.source_offset.map(|offset| format!(", at byte {offset}")).unwrap_or_default();
    write_lines(
        out,
        &[
            ("Problems", problems(&view.problems)),
            ("Custodian", one_line(&view.custodian)),
            ("Folder", one_line(&view.folder)),
            ("Labels", one_line(&view.labels.join("; "))),
            ("Flags", one_line(&view.flags.join(" "))),
            ("Bucket", one_line(view.bucket.as_deref().unwrap_or_default())),
            ("Collector", one_line(view.host.as_deref().unwrap_or_default())),
            (
                "Envelope",
                one_line(&view.smtp.as_ref().map(ToString::to_string).unwrap_or_default()),
            ),
            ("Received", view.received.map(|time| time.to_string()).unwrap_or_default()),
            ("Tags", view.tags.join("; ")),
            ("Review notes", view.notes.iter().map(note).collect::<Vec<_>>().join("; ")),
            ("Source", one_line(&view.source) + &offset),
            ("Converted", converted.unwrap_or_default()),
            ("Imported", format!("{}, catalog version {}", view.imported, view.archived)),
            ("SHA-256", view.sha256.to_string()),
            (
                "Note",
                if view.indexed { "" } else { "not indexed yet, so attachments are not listed" }
                    .to_owned(),
            ),
        ],
    )
}

pub fn write_lines(out: &mut dyn Write, lines: &[(&str, String)]) -> io::Result<()> {
    for (name, value) in lines.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "{:10} {value}", style(one_line(name) + ":").bold())?;
    }
    Ok(())
}

pub fn property_lines(properties: &Properties) -> [(&'static str, String); 4] {
    let Properties { title, author, created, modified } = properties;
    [("Title", title), ("Author", author), ("Created", created), ("Modified", modified)]
        .map(|(name, value)| (name, one_line(value.as_deref().unwrap_or_default())))
}

pub fn problems(problems: &[Problem]) -> String {
    let texts: Vec<String> =
        problems.iter().map(|it| format!("{}: {}", it.kind.name(), it.detail)).collect();
    one_line(&texts.join("; "))
}
