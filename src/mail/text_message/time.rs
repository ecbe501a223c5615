//! When a text message was sent. A time that could be read in two ways is refused.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use regex::Regex;

use crate::mail::date;

const ADVICE: &str = "write it like 2024-03-14T09:30:00+01:00";
/// September 2001 to 2099. A lower count is more likely Apple's or a spreadsheet's than Unix time.
const UNIX_SECONDS: std::ops::Range<i128> = 1_000_000_000..4_100_000_000;

pub struct Sent {
    pub time: Timestamp,
    /// Nothing named its zone, so it was read as UTC.
    pub is_zone_assumed: bool,
}

/// `zone` applies if `written` names none.
pub fn read(written: &str, zone: Option<&str>) -> Result<Sent, String> {
    static COUNT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:/Date\()?([0-9]{1,30})(?:\.[0-9]+|(?:[+-][0-9]{4})?\)/)?$"));
    let refuse = |fault: &str| format!("the time \"{written}\" {fault}; {ADVICE}");
    let text = match COUNT.captures(written).and_then(|it| it.get(1)).map(|it| it.as_str()) {
        None => in_usual_spelling(written),
        Some(digits) if digits.len() == 8 => digits.to_owned(),
        Some(digits) if digits.len() == 14 => format!("{}T{}", &digits[..8], &digits[8..]),
        Some(digits) => {
            let time = unix_time(digits).ok_or_else(|| refuse("is no Unix time since 2001"))?;
            return Ok(Sent { time, is_zone_assumed: false });
        }
    };
    if has_doubtful_day(&text) {
        return Err(refuse("is ambiguous, as the day or the month may be first"));
    }
    let (text, own_zone) = split_zone(&text);
    let (time, has_offset) = date::parse_with_zone(text).ok_or_else(|| refuse("cannot be read"))?;
    let Some(zone) = own_zone.or(zone).filter(|_| !has_offset) else {
        return Ok(Sent { time, is_zone_assumed: !has_offset });
    };
    let time = in_zone(time, zone).ok_or_else(|| {
        refuse(&format!("is in the zone \"{zone}\", which is unknown or ambiguous"))
    })?;
    Ok(Sent { time, is_zone_assumed: false })
}

/// A time of day with no date.
pub fn is_clock(text: &str) -> bool {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^[0-9]{1,2}(:[0-9:.]+|\.[0-9]{2}|\s*[AaPp]\.?[Mm])\s*[A-Za-z. ]{0,8}([+-][0-9:]+)?$",
        )
    });
    CLOCK.is_match(text)
}

/// Databases write a day as its first moment.
pub fn without_midnight(day: &str) -> &str {
    static MIDNIGHT: LazyLock<Regex> = LazyLock::new(|| pattern(r"[T ]00:00(:00(\.0+)?)?$"));
    MIDNIGHT.find(day).map_or(day, |it| &day[..it.start()])
}

/// Mail's dates have no typographic minus, no offset in brackets and no hour without minutes.
fn in_usual_spelling(written: &str) -> String {
    static BRACKETED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(((?:UTC|GMT)[+-][0-9:]+)\)$"));
    static HOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\s[0-9]{1,2})\s*([AaPp]\.?[Mm])"));
    let text = written.replace('\u{2212}', "-");
    let text = BRACKETED.replace(&text, " ${1}");
    HOUR.replace(&text, "${1}:00 ${2}").into_owned()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// In seconds, milliseconds, microseconds or nanoseconds.
fn unix_time(digits: &str) -> Option<Timestamp> {
    let count: i128 = digits.parse().ok()?;
    let seconds =
        (0..4).map(|it| count / 1000_i128.pow(it)).find(|it| UNIX_SECONDS.contains(it))?;
    Timestamp::from_second(seconds as i64).ok()
}

fn has_doubtful_day(text: &str) -> bool {
    static DAY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|\s)0?([1-9]|1[0-2])[/-]0?([1-9]|1[0-2])[/-][0-9]{2}"));
    DAY.captures(text).is_some_and(|it| it[1] != it[2])
}

/// Takes off a last word that mail's dates do not have: `Europe/Berlin`, or an unknown `IST`.
fn split_zone(text: &str) -> (&str, Option<&str>) {
    static ZONE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[\s\[(]([A-Za-z]+/[A-Za-z_/-]+|Etc/GMT[+-][0-9]+|[A-Z]{1,4}T)[\])]?$")
    });
    let found = ZONE.captures(text).and_then(|it| it.get(1));
    let is_foreign = |zone: &str| zone.contains('/') || offset_named(zone).is_none();
    match found.filter(|it| is_foreign(it.as_str()) && it.as_str() != "OCT") {
        Some(zone) => (&text[..zone.start() - 1], Some(zone.as_str())),
        None => (text, None),
    }
}

/// In seconds east of UTC, for `+01:00` or `CET`.
fn offset_named(zone: &str) -> Option<i64> {
    let at = |zone: &str| date::parse_with_zone(&format!("2000-01-02 00:00 {zone}"));
    let (time, is_known) = at(zone)?;
    Some(at("Z")?.0.as_second() - time.as_second()).filter(|_| is_known)
}

/// `clock` is what the clock showed, read as UTC.
fn in_zone(clock: Timestamp, zone: &str) -> Option<Timestamp> {
    if zone.contains('/') {
        return TimeZone::get(zone).ok()?.to_timestamp(Offset::UTC.to_datetime(clock)).ok();
    }
    // `-300` may be three hours or 300 minutes, and programs disagree on the sign of minutes.
    let zone = zone.replace('\u{2212}', "-");
    let digits = zone.trim_start_matches(['+', '-']);
    if digits.len() == 3 && digits.bytes().all(|it| it.is_ascii_digit()) {
        return None;
    }
    Timestamp::from_second(clock.as_second() - offset_named(&zone)?).ok()
}
