//! Dates, sizes, people and errors as the pages word them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::{Address, ProblemKind};
use crate::server::error::QueryFault;
use crate::text::is_reordering;

/// Of a long query, this many characters are shown on each side of the fault.
const CONTEXT: usize = 80;

pub fn number(count: &u64) -> String {
    crate::model::grouped(*count)
}

pub fn counted(count: &u64, noun: &str) -> String {
    crate::model::counted(*count, noun)
}

pub fn day(time: Option<Timestamp>, zone: &TimeZone) -> String {
    in_zone(time, zone, "%-d %b %Y")
}

pub fn moment(time: Option<Timestamp>, zone: &TimeZone) -> String {
    in_zone(time, zone, "%a %-d %b %Y, %H:%M %Z")
}

/// For a list, whose zone is named elsewhere.
pub fn minute(time: Option<Timestamp>, zone: &TimeZone) -> String {
    in_zone(time, zone, "%-d %b %Y, %H:%M")
}

fn in_zone(time: Option<Timestamp>, zone: &TimeZone, format: &str) -> String {
    time.map_or("Undated".to_owned(), |it| {
        it.to_zoned_datetime(zone.clone()).strftime(format).to_string()
    })
}

pub fn size(bytes: &u64) -> String {
    match *bytes {
        ..1024 => counted(bytes, "byte"),
        1024..1_048_576 => format!("{:.0} KB", *bytes as f64 / 1024.0),
        1_048_576..1_073_741_824 => format!("{:.1} MB", *bytes as f64 / 1_048_576.0),
        _ => format!("{:.1} GB", *bytes as f64 / 1_073_741_824.0),
    }
}

pub fn sender(from: &Address) -> &str {
    let known = [&from.name, &from.address].into_iter().find(|it| !it.is_empty());
    known.map_or("(no sender)", String::as_str)
}

/// For a round badge.
pub fn initial(name: &str) -> String {
    name.chars().find(|it| it.is_alphanumeric()).unwrap_or('?').to_uppercase().collect()
}

pub fn file_name(name: &str) -> String {
    if name.is_empty() { "(no name)".to_owned() } else { name.replace(is_reordering, "\u{FFFD}") }
}

pub fn problem(kind: &ProblemKind) -> &'static str {
    match kind {
        ProblemKind::Encrypted => "Encrypted",
        ProblemKind::NoText => "No text",
        ProblemKind::Unsupported => "Unsupported type",
        ProblemKind::Damaged => "Damaged",
        ProblemKind::Limit => "Past a limit",
    }
}

/// A message's pieces, with whether each stood between backticks.
pub fn prose(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.split('`').zip([false, true].into_iter().cycle())
}

/// The query before, at and after its fault.
pub fn around(fault: &QueryFault) -> (String, String, String) {
    let part = |from, length| fault.query.chars().skip(from).take(length).collect::<String>();
    let (start, length) = (fault.position, fault.length.min(CONTEXT));
    let before = part(start.saturating_sub(CONTEXT), start.min(CONTEXT));
    (before, part(start, length), part(start + length, CONTEXT))
}
