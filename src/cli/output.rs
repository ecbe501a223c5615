//! Writing to a terminal, where text from mail must stay text.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use console::{Alignment, measure_text_width, pad_str, style};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::failure::{Failure, Outcome};
use crate::export::{Cell, Table};
use crate::model::{Address, grouped};
use crate::search::{Fragment, Mark};
use crate::text::is_reordering;

/// A longer cell pushes the rest of its row along, and does not widen the column.
const WIDEST_COLUMN: usize = 60;

/// Runs `write` on buffered standard output.
pub fn print(
    write: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<Outcome, Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)?;
    out.flush()?;
    Ok(Outcome::Done)
}

pub fn print_bytes(bytes: &[u8]) -> Result<Outcome, Failure> {
    print(|out| Ok(out.write_all(bytes)?))
}

pub fn print_json(value: &impl Serialize) -> Result<Outcome, Failure> {
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from)?;
        Ok(writeln!(out)?)
    })
}

/// Prints the value as JSON, or else what `write` makes of it for people.
pub fn print_either(
    json: bool,
    value: &impl Serialize,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Outcome, Failure> {
    if json { print_json(value) } else { print(|out| Ok(write(out)?)) }
}

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn tell(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn warning(text: &str) -> String {
    format!("{} {}", style("warning:").for_stderr().yellow().bold(), one_line(text))
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|text| tell(warning(text)));
}

fn is_unsafe(character: char) -> bool {
    character.is_control() || is_reordering(character)
}

/// With a space for each character that could move the cursor or reorder the line.
pub fn one_line(text: &str) -> String {
    text.replace(is_unsafe, " ")
}

/// The same, but with line breaks and tabs.
pub fn plain_text(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|it| is_unsafe(it) && it != '\n' && it != '\t', " ")
}

pub fn marked(parts: &[Fragment], tidy: fn(&str) -> String) -> String {
    let styled = |part: &Fragment| match part.mark {
        Some(Mark::Term) => style(tidy(&part.text)).red().bold().to_string(),
        Some(Mark::Between) => style(tidy(&part.text)).underlined().to_string(),
        None => tidy(&part.text),
    };
    parts.iter().map(styled).collect()
}

pub fn people(people: &[Address]) -> String {
    one_line(&people.iter().map(Address::to_string).collect::<Vec<_>>().join(", "))
}

pub fn date(time: Option<Timestamp>, zone: &TimeZone) -> String {
    time.map_or("undated".to_owned(), |time| {
        time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M %Z").to_string()
    })
}

/// Writes the first `columns` columns. Those that hold numbers are set to the right.
pub fn write_table(out: &mut dyn Write, table: &Table, columns: usize) -> io::Result<()> {
    write_rows(out, &table.header, &table.rows, columns)
}

pub fn write_rows(
    out: &mut dyn Write,
    header: &[&str],
    cells: &[Vec<Cell>],
    columns: usize,
) -> io::Result<()> {
    let text = |cell: &Cell| match cell {
        Cell::Text(text) => one_line(text),
        Cell::Number(number) => grouped(*number),
    };
    let header: Vec<String> = header.iter().map(|name| style(name).bold().to_string()).collect();
    let rows = cells.iter().map(|row| row.iter().map(text).collect());
    let lines: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
    let layout = |column: usize| {
        let widths = lines.iter().map(|line| measure_text_width(&line[column]));
        let is_text = |row: &&Vec<Cell>| matches!(&row[column], Cell::Text(text) if text.len() > 5);
        let has_numbers = cells.iter().any(|row| matches!(row[column], Cell::Number(_)));
        let is_numeric = has_numbers && cells.iter().find(is_text).is_none();
        (
            widths.max().unwrap_or(0).min(WIDEST_COLUMN),
            if is_numeric { Alignment::Right } else { Alignment::Left },
        )
    };
    let layout: Vec<(usize, Alignment)> = (0..columns).map(layout).collect();
    for line in &lines {
        let cells: Vec<_> = line
            .iter()
            .zip(&layout)
            .map(|(cell, (width, side))| pad_str(cell, *width, *side, None))
            .collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

/// The values of one custom field, on one line.
pub fn field_values(values: &[serde_json::Value]) -> String {
    one_line(&crate::index::listed_values(values))
}
