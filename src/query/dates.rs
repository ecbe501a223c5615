//! Dates as people write them, turned into Unix seconds and back.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{Timestamp, ToSpan};
use regex::{Captures, Regex};

use super::characters::{is_dash, is_number};
use super::error::{Fault, Span, cite};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// 0001-01-01T00:00:00Z. An earlier moment could not be printed with a four-digit year.
const EARLIEST_SECOND: i64 = -62_135_596_800;

static DAY_AND_TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x) ^ (?<day> .+? ) (?: t | ,?\ + )
        (?<hour> [0-9]{1,2} ) : (?<minute> [0-9]{2} )
        (?: : (?<second> [0-9]{2} ) (?: \. (?<fraction> [0-9]+ ) )? )?
        \ * (?<half> am | pm )?
        \ * (?<zone> z | utc | gmt | (?<sign> [+-] ) (?<hours> [01][0-9] ) :? (?<minutes> [0-5][0-9] )? )? $",
    )
    .expect("the pattern is valid")
});

enum DateProblem {
    Unreadable,
    /// Either number could be the month.
    DayOrMonth {
        year: i16,
        first: i8,
        second: i8,
    },
    RepeatedTime,
    OutOfRange,
}

/// The seconds that a year, month, day, minute or second covers in the zone.
pub fn parse_date(text: &str, zone: &TimeZone, span: Span) -> Result<Range<i64>, Fault> {
    let plain =
        text.trim().to_ascii_lowercase().replace(is_dash, "-").replace(char::is_whitespace, " ");
    read_date(&plain, zone).map_err(|problem| {
        let (message, suggestion) = match problem {
            DateProblem::Unreadable => (
                "is not a date",
                "Write it as `2017-03-04`, `2017-03`, `2017`, `2017-03-04T09:30` or `\"4 March 2017\"`.".to_owned(),
            ),
            DateProblem::DayOrMonth { year, first, second } => (
                "is ambiguous: either number could be the month",
                format!("Write `{year}-{first:02}-{second:02}` or `{year}-{second:02}-{first:02}`."),
            ),
            DateProblem::RepeatedTime => (
                "is ambiguous: the clocks went back, so that time came twice",
                "Add the offset, as in `2017-11-05T01:30-05:00`.".to_owned(),
            ),
            DateProblem::OutOfRange => {
                ("is too far away", "For an open end write `date:[2017 TO *]`.".to_owned())
            }
        };
        Fault::new(span, format!("{} {message}.", cite(text))).suggest(suggestion)
    })
}

/// The day that starts at this second, or else the second itself in UTC.
pub fn print_moment(second: i64, zone: &TimeZone) -> String {
    match (day_starting_at(second, zone), Timestamp::from_second(second)) {
        (Some(day), _) => day.to_string(),
        (None, Ok(moment)) => moment.to_string(),
        (None, Err(_)) => second.to_string(),
    }
}

/// The day that ends where this second starts, if one does.
pub fn day_ending_at(second: i64, zone: &TimeZone) -> Option<Date> {
    day_starting_at(second, zone)?.yesterday().ok()
}

fn day_starting_at(second: i64, zone: &TimeZone) -> Option<Date> {
    let day = zone.to_datetime(Timestamp::from_second(second).ok()?).date();
    let covered = days_to_seconds(day, 1.day(), zone).ok()?;
    (covered.start == second).then_some(day)
}

fn read_date(text: &str, zone: &TimeZone) -> Result<Range<i64>, DateProblem> {
    if !text.contains(':') {
        let (first_day, length) = read_days(text)?;
        return days_to_seconds(first_day, length, zone);
    }
    let parts = DAY_AND_TIME.captures(text).ok_or(DateProblem::Unreadable)?;
    let (day, length) = read_days(&parts["day"])?;
    let time = read_time(&parts).filter(|_| length.get_days() == 1);
    let clock = day.to_datetime(time.ok_or(DateProblem::Unreadable)?);
    let start = match read_offset(&parts) {
        Some(offset) => first_second_at(clock, &TimeZone::fixed(offset)),
        None => match zone.to_ambiguous_timestamp(clock).offset() {
            AmbiguousOffset::Fold { .. } => return Err(DateProblem::RepeatedTime),
            _ => first_second_at(clock, zone),
        },
    };
    let start = start.ok_or(DateProblem::OutOfRange)?;
    let end = start + if parts.name("second").is_some() { 1 } else { 60 };
    // Sent times are whole seconds, so the first that is not before 10.5 is 11.
    let is_within_second =
        parts.name("fraction").is_some_and(|f| f.as_str().contains(|c| c != '0'));
    printable(start + i64::from(is_within_second)..end)
}

fn printable(seconds: Range<i64>) -> Result<Range<i64>, DateProblem> {
    if seconds.start < EARLIEST_SECOND || Timestamp::from_second(seconds.end + 1).is_err() {
        return Err(DateProblem::OutOfRange);
    }
    Ok(seconds)
}

fn days_to_seconds(
    first_day: Date,
    length: jiff::Span,
    zone: &TimeZone,
) -> Result<Range<i64>, DateProblem> {
    let start_of = |day: Date| first_second_at(day.to_datetime(Time::midnight()), zone);
    match (start_of(first_day), first_day.checked_add(length).ok().and_then(start_of)) {
        (Some(start), Some(end)) => printable(start..end),
        _ => Err(DateProblem::OutOfRange),
    }
}

/// The first second at which the zone's clocks show this time or a later one.
fn first_second_at(clock: DateTime, zone: &TimeZone) -> Option<i64> {
    let candidates = zone.to_ambiguous_timestamp(clock);
    let is_skipped = matches!(candidates.offset(), AmbiguousOffset::Gap { .. });
    let earlier = candidates.earlier().ok()?;
    let moment = if is_skipped { zone.following(earlier).next()?.timestamp() } else { earlier };
    Some(moment.as_second())
}

fn captured_number(parts: &Captures, name: &str) -> i8 {
    parts.name(name).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0)
}

fn read_time(parts: &Captures) -> Option<Time> {
    let hour = match (captured_number(parts, "hour"), parts.name("half").map(|half| half.as_str()))
    {
        (hour, None) => hour,
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "pm" { 12 } else { 0 },
        _ => return None,
    };
    Time::new(hour, captured_number(parts, "minute"), captured_number(parts, "second"), 0).ok()
}

fn read_offset(parts: &Captures) -> Option<Offset> {
    let sign = if parts.name("zone")?.as_str().starts_with('-') { -1 } else { 1 };
    let [hours, minutes] = ["hours", "minutes"].map(|name| i32::from(captured_number(parts, name)));
    Offset::from_seconds(sign * (hours * 3600 + minutes * 60)).ok()
}

#[derive(Clone, Copy)]
enum Part {
    Year(i16),
    MonthName(i8),
    Number(i8),
}

/// The first day of a year, month or day, and its length.
fn read_days(text: &str) -> Result<(Date, jiff::Span), DateProblem> {
    use Part::{MonthName, Number, Year};
    let (year, month, day, length) = match read_parts(text).ok_or(DateProblem::Unreadable)?[..] {
        [Year(year)] => (year, 1, 1, 1.year()),
        [Year(year), Number(month) | MonthName(month)]
        | [Number(month) | MonthName(month), Year(year)] => (year, month, 1, 1.month()),
        [Year(year), Number(month) | MonthName(month), Number(day)]
        | [Number(day), MonthName(month), Year(year)]
        | [MonthName(month), Number(day), Year(year)]
        | [Number(day @ 13..), Number(month), Year(year)] => (year, month, day, 1.day()),
        [Number(first @ 1..), Number(second @ 1..=12), Year(year)] if first != second => {
            return Err(DateProblem::DayOrMonth { year, first, second });
        }
        [Number(month), Number(day), Year(year)] => (year, month, day, 1.day()),
        _ => return Err(DateProblem::Unreadable),
    };
    Ok((Date::new(year, month, day).map_err(|_| DateProblem::Unreadable)?, length))
}

fn read_parts(text: &str) -> Option<Vec<Part>> {
    if text.len() == "20170304".len() && is_number(text) {
        return read_parts(&format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]));
    }
    let mut parts = Vec::new();
    let mut rest = text;
    loop {
        let is_digits = rest.starts_with(|c: char| c.is_ascii_digit());
        let belongs = if is_digits { u8::is_ascii_digit } else { u8::is_ascii_alphabetic };
        let (part, following) = rest.split_at(rest.bytes().take_while(belongs).count());
        match part {
            _ if is_digits && part.len() == 4 => parts.push(Part::Year(part.parse().ok()?)),
            _ if is_digits && part.len() <= 2 => parts.push(Part::Number(part.parse().ok()?)),
            "st" | "nd" | "rd" | "th" | "of" if !parts.is_empty() => {}
            _ => {
                let names_it = |month: &&str| part.len() >= 3 && month.starts_with(part);
                parts.push(Part::MonthName(MONTHS.iter().position(names_it)? as i8 + 1));
            }
        }
        if following.is_empty() {
            return Some(parts);
        }
        rest = following.trim_start_matches(['-', '/', '.', ',', ' ']);
    }
}
