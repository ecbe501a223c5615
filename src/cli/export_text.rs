//! Exports and templates, as a terminal shows them.

use std::io::{self, Write};

use super::output::{self, one_line};
use crate::export::{Cell, Field, Format, Template};
use crate::model::{counted, grouped};
use crate::review::jobs::JobState;
use crate::service::{Conflicts, Export};

pub fn write_list(out: &mut dyn Write, exports: &[Export]) -> io::Result<()> {
    let row = |export: &Export| {
        vec![
            Cell::text(export.id),
            Cell::text(export.created.strftime("%F %R UTC")),
            Cell::text(export.request.asked.format.name()),
            Cell::text(export.state.title()),
            Cell::Number(export.selected.as_ref().map_or(0, |it| it.messages)),
            Cell::text(&export.title),
        ]
    };
    let header = ["Id", "Started", "Format", "State", "Messages", "Name"];
    output::write_rows(out, &header, &exports.iter().map(row).collect::<Vec<_>>(), header.len())
}

pub fn write_export(out: &mut dyn Write, export: &Export) -> io::Result<()> {
    if let Some(conflicts) = &export.conflicts {
        write_conflicts(out, conflicts)?;
    }
    let Some(manifest) = &export.manifest else {
        let total = counted(export.selected.as_ref().map_or(0, |it| it.messages), "message");
        let (id, state) = (export.id, export.state.title());
        writeln!(out, "Export {id}: {state}. Written: {} of {total}.", grouped(export.written))?;
        let failure = export.message.as_ref().filter(|_| export.state == JobState::Failed);
        return failure.map_or(Ok(()), |reason| writeln!(out, "{}", one_line(reason)));
    };
    let (tally, place) = (manifest.tally, export.request.asked.out.as_ref());
    writeln!(
        out,
        "Exported {} ({}) of {} in {} to {}.",
        counted(tally.messages, "message"),
        counted(tally.documents, "document"),
        counted(manifest.custodians.len() as u64, "custodian"),
        counted(manifest.parts.len() as u64, "part"),
        place.map_or("the archive's exports folder".to_owned(), ToString::to_string),
    )?;
    if let Some((first, last)) = manifest.first_bates.as_ref().zip(manifest.last_bates.as_ref()) {
        writeln!(out, "Bates numbers: {first} to {last}.")?;
    }
    for (what, count, noun, list) in [
        ("Withheld", tally.withheld, "document", "privilege-log.csv"),
        ("Text only", tally.text_only, "document", "left-out.csv"),
        ("Converted", tally.converted, "message", "converted.csv"),
        ("Could not be read", tally.unreadable, "document", "left-out.csv"),
    ] {
        if count > 0 {
            writeln!(out, "{what}: {}. See {list}.", counted(count, noun))?;
        }
    }
    Ok(())
}

fn write_conflicts(out: &mut dyn Write, conflicts: &Conflicts) -> io::Result<()> {
    for it in &conflicts.documents {
        let relation = if it.is_copy { "is a copy of" } else { "contains" };
        let line = format!(
            "{} {:?} ({}) {relation} {} {:?}",
            it.id, it.title, it.custodian, it.withheld, it.withheld_title
        );
        writeln!(out, "{}", one_line(&line))?;
    }
    match conflicts.total - conflicts.documents.len() as u64 {
        0 => Ok(()),
        more => writeln!(out, "And {} more.", grouped(more)),
    }
}

pub fn write_template(out: &mut dyn Write, format: Format) -> io::Result<()> {
    writeln!(
        out,
        "# One column to a line: FIELD, or Heading = FIELD.\n{}",
        Template::usual(format)
    )?;
    for (field, name, meaning) in Field::ALL {
        if format == Format::Loadfile || !field.needs_production() {
            writeln!(out, "# {name:14}{meaning}")?;
        }
    }
    writeln!(
        out,
        "# header.NAME   Any header\n# field.NAME    A custom field\n# \"text\"        Fixed text"
    )
}
