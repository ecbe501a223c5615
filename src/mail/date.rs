//! Dates, in the forms that mailers have written them since the 1980s.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

const BELIEVABLE_YEARS: RangeInclusive<i16> = 1970..=2100;

/// English, German, French, Spanish, Italian, Portuguese and Dutch, whole or cut to three letters or more.
const MONTHS: [&str; 12] = [
    "january januar janvier enero gennaio janeiro januari jänner",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
];

const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// RFC 5322 and its obsolete forms, asctime, ISO 8601, and what Windows locales print. A date with
/// no zone is in UTC. One that is ambiguous, like `03/04/2017 10:00`, or not believable gives `None`.
pub fn parse(text: &str) -> Option<Timestamp> {
    parse_with_zone(text).map(|(time, _)| time)
}

/// Also says whether the text named its zone.
pub fn parse_with_zone(text: &str) -> Option<(Timestamp, bool)> {
    let mut pieces = Pieces::default();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        rest = match first {
            '(' => {
                let (comment, after) = rest[1..].split_once(')').unwrap_or((&rest[1..], ""));
                pieces.named_zone = pieces.named_zone.or(zone_minutes(&comment.to_lowercase()));
                after
            }
            '0' if pieces.expects_offset() && pieces.year_month_day().is_some() => {
                pieces.read_offset(rest)
            }
            '0'..='9' => pieces.read_digits(rest)?,
            '+' | '-' if pieces.expects_offset() => pieces.read_offset(rest),
            _ if first.is_alphabetic() => pieces.read_word(rest),
            _ => &rest[first.len_utf8()..],
        };
    }
    Some((pieces.timestamp()?, pieces.offset.or(pieces.named_zone).is_some()))
}

/// The end of `line` from its last weekday on, if a time of day follows that.
pub fn trailing_date(line: &str) -> Option<&str> {
    let mut has_time = false;
    for (space, _) in line.rmatch_indices([' ', '\t']) {
        let tail = &line[space + 1..];
        let word = tail.split([' ', '\t', ',']).next().unwrap_or_default();
        has_time |= word.contains(':') && word.starts_with(|first: char| first.is_ascii_digit());
        if has_time && WEEKDAYS.iter().any(|weekday| word.eq_ignore_ascii_case(weekday)) {
            return Some(tail);
        }
    }
    None
}

pub fn believable(time: Timestamp) -> Option<Timestamp> {
    BELIEVABLE_YEARS.contains(&Offset::UTC.to_datetime(time).year()).then_some(time)
}

#[derive(Clone, Copy)]
struct Number {
    value: i32,
    digits: usize,
}

impl Number {
    fn split_from(text: &str) -> Option<(Self, &str)> {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        Some((Self { value: text[..digits].parse().ok()?, digits }, &text[digits..]))
    }

    fn after(separator: char, text: &str) -> Option<(Self, &str)> {
        Self::split_from(text.strip_prefix(separator)?)
    }

    /// Splits ISO 8601's `20170314` or `100000`.
    fn in_three(self, first_digits: usize) -> [Self; 3] {
        let pieces = [
            (self.value / 10_000, first_digits),
            (self.value / 100 % 100, 2),
            (self.value % 100, 2),
        ];
        pieces.map(|(value, digits)| Self { value, digits })
    }

    /// RFC 5322, section 4.3.
    fn as_year(self) -> i32 {
        match self.digits {
            ..=2 if self.value < 50 => self.value + 2000,
            ..=3 => self.value + 1900,
            _ => self.value,
        }
    }
}

#[derive(Default)]
struct Pieces {
    /// The day and the year, in either order, when the month has a name.
    numbers: Vec<Number>,
    month: Option<i32>,
    /// A date in digits alone, and its separator.
    numeric: Option<([Number; 3], char)>,
    time: Option<[i32; 3]>,
    is_afternoon: Option<bool>,
    /// Minutes east of UTC.
    offset: Option<i32>,
    named_zone: Option<i32>,
}

impl Pieces {
    fn read_digits<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (first, rest) = Number::split_from(text)?;
        let has_date = self.numeric.is_some() || self.month.is_some();
        if !has_date && first.digits == 8 {
            self.numeric = Some((first.in_three(4), '-'));
            return Some(rest);
        }
        if self.numeric.is_some() && self.time.is_none() && first.digits == 6 {
            self.time = Some(first.in_three(2).map(|number| number.value));
            return Some(rest);
        }
        let Some((separator, (second, rest))) = [':', '.', '/', '-']
            .into_iter()
            .find_map(|separator| Some((separator, Number::after(separator, rest)?)))
            .filter(|&(separator, _)| !has_date || matches!(separator, ':' | '.'))
        else {
            self.numbers.push(first);
            return Some(rest);
        };
        let third = Number::after(separator, rest);
        if separator != ':' && !has_date {
            let (third, rest) = third?;
            self.numeric = Some(([first, second, third], separator));
            return Some(rest);
        }
        let (seconds, rest) = third.map_or((0, rest), |(third, rest)| (third.value, rest));
        self.time.get_or_insert([first.value, second.value, seconds]);
        let fraction = rest.strip_prefix('.');
        Some(fraction.map_or(rest, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit())))
    }

    /// The hyphens of `10:00 14-Mar-2017` are no signs.
    fn expects_offset(&self) -> bool {
        let has_day = self.numeric.is_some() || self.month.is_some();
        self.time.is_some() && has_day && self.offset.is_none()
    }

    fn read_offset<'a>(&mut self, text: &'a str) -> &'a str {
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let Some((number, rest)) = Number::split_from(unsigned) else { return &text[1..] };
        let (hours, minutes, rest) = match Number::after(':', rest) {
            Some((minutes, rest)) => (number.value, minutes.value, rest),
            None if number.digits <= 2 => (number.value, 0, rest),
            None => (number.value / 100, number.value % 100, rest),
        };
        if hours <= 14 && minutes < 60 {
            self.offset = Some(sign * (hours * 60 + minutes));
        } else {
            self.numbers.push(number);
        }
        rest
    }

    fn read_word<'a>(&mut self, text: &'a str) -> &'a str {
        let length = text.find(|letter: char| !letter.is_alphabetic()).unwrap_or(text.len());
        let (word, rest) = (text[..length].to_lowercase(), &text[length..]);
        let is_dotted = rest.starts_with(".m") || rest.starts_with(".M");
        match word.as_str() {
            "am" | "pm" if self.time.is_some() => self.is_afternoon = Some(word == "pm"),
            "a" | "p" if is_dotted => self.is_afternoon = Some(word == "p"),
            "eastern" | "central" | "mountain" | "pacific" => {
                // Windows writes `Pacific Daylight Time`.
                let season = rest.trim_start().chars().next().unwrap_or_default();
                let short = format!("{}{}t", &word[..1], season.to_ascii_lowercase());
                self.named_zone = self.named_zone.or(zone_minutes(&short));
            }
            "dst" => self.named_zone = self.named_zone.map(|minutes| minutes.min(13 * 60) + 60),
            _ if WEEKDAYS.contains(&word.as_str()) => {}
            _ if let Some(minutes) = zone_minutes(&word) => self.named_zone = Some(minutes),
            // A later month wins, as `mar` is also Tuesday in three languages.
            _ if self.month.is_none() || self.time.is_none() => {
                self.month = month_number(&word).or(self.month);
            }
            _ => {}
        }
        rest
    }

    fn year_month_day(&self) -> Option<[i32; 3]> {
        if let Some(([first, second, third], separator)) = self.numeric {
            if first.digits == 4 {
                return Some([first.value, second.value, third.value]);
            }
            let (first, second, year) = (first.value, second.value, third.as_year());
            if separator == '.' || first > 12 || first == second {
                return Some([year, second, first]);
            }
            // Month first goes with a twelve-hour clock.
            return (second > 12 || self.is_afternoon.is_some()).then_some([year, first, second]);
        }
        let (day, year) = match self.numbers[..] {
            [year, day, ..] if year.digits > 2 || year.value > 31 => (day, year),
            [day, year, ..] => (day, year),
            _ => return None,
        };
        Some([year.as_year(), self.month?, day.value])
    }

    fn timestamp(&self) -> Option<Timestamp> {
        let [year, month, day] = self.year_month_day()?;
        let [hour, minute, second] = self.time.unwrap_or_default();
        let hour = match self.is_afternoon {
            Some(is_afternoon) if hour <= 12 => hour % 12 + 12 * i32::from(is_afternoon),
            _ => hour,
        };
        let year = i16::try_from(year).ok().filter(|year| BELIEVABLE_YEARS.contains(year))?;
        let small = |value: i32| i8::try_from(value).ok();
        let second = if second == 60 { 59 } else { small(second)? };
        let local = DateTime::new(
            year,
            small(month)?,
            small(day)?,
            small(hour)?,
            small(minute)?,
            second,
            0,
        );
        let offset =
            Offset::from_seconds(self.offset.or(self.named_zone).unwrap_or(0) * 60).ok()?;
        believable(offset.to_timestamp(local.ok()?).ok()?)
    }
}

fn month_number(word: &str) -> Option<i32> {
    let is_named =
        |names: &str| word.len() >= 3 && names.split(' ').any(|name| name.starts_with(word));
    (1..).zip(MONTHS).find(|(_, names)| is_named(names)).map(|(number, _)| number)
}

/// RFC 5322's names, and others that have one usual meaning. An unknown zone counts as none.
fn zone_minutes(name: &str) -> Option<i32> {
    let hours = match name {
        "hst" => -10,
        "akst" => -9,
        "pst" | "akdt" => -8,
        "mst" | "pdt" => -7,
        "cst" | "mdt" => -6,
        "est" | "cdt" => -5,
        "edt" | "ast" => -4,
        "adt" => -3,
        "ut" | "utc" | "gmt" | "z" | "wet" => 0,
        "bst" | "cet" | "met" | "mez" | "west" => 1,
        "cest" | "mest" | "mesz" | "eet" | "sast" => 2,
        "eest" | "msk" => 3,
        "msd" => 4,
        "hkt" | "sgt" | "awst" => 8,
        "jst" | "kst" => 9,
        "aest" => 10,
        "aedt" => 11,
        "nzst" => 12,
        "nzdt" => 13,
        _ => return None,
    };
    Some(hours * 60)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn dates_are_read_as_old_and_new_mailers_write_them() {
        let cases = [
            ("Tue, 14 Mar 2017 10:00:00 +0100", "2017-03-14T09:00:00Z"),
            ("Tue, 14 Mar 2017 10:00:00 -0800 (EST)", "2017-03-14T18:00:00Z"),
            ("14 Mar 2017 10:00:00 (PST)", "2017-03-14T18:00:00Z"),
            ("14 Mar 2017 10:00:00", "2017-03-14T10:00:00Z"),
            ("14 Mar 2017 10:00:00 XYZ", "2017-03-14T10:00:00Z"),
            ("1 Jan 99 10:00 EST", "1999-01-01T15:00:00Z"),
            ("1 Jan 04 10:00 UT", "2004-01-01T10:00:00Z"),
            ("3 Jan 100 10:00 GMT", "2000-01-03T10:00:00Z"),
            ("Thu Oct 28 17:00:38 2004 -0400", "2004-10-28T21:00:38Z"),
            ("Thu Apr 16 09:53:04 +0200 2015", "2015-04-16T07:53:04Z"),
            ("Thu Oct  7 17:00:38 PDT 2004", "2004-10-08T00:00:38Z"),
            ("2017-03-14T10:00:00.123456789012+05:30", "2017-03-14T04:30:00Z"),
            ("2017-03-14 10:00Z", "2017-03-14T10:00:00Z"),
            ("20170314T100000Z", "2017-03-14T10:00:00Z"),
            ("2017/3/4", "2017-03-04T00:00:00Z"),
            ("Monday, May 14, 2001 4:39:00 PM", "2001-05-14T16:39:00Z"),
            ("May 14th, 2001 12:05 a.m. Pacific Daylight Time", "2001-05-14T07:05:00Z"),
            ("5/4/2001 12:39 PM", "2001-05-04T12:39:00Z"),
            ("14/03/2017 10:00", "2017-03-14T10:00:00Z"),
            ("04.03.2017 10.30.00", "2017-03-04T10:30:00Z"),
            ("Tue, 14 Mar 2017 10:00:00 GMT+0200", "2017-03-14T08:00:00Z"),
            ("Tue, 14 Mar 2017 10:00:00 UTC-5", "2017-03-14T15:00:00Z"),
            ("Tue, 14 Mar 2017 10:00:00 0100", "2017-03-14T09:00:00Z"),
            ("Tuesday, 14-Mar-95 10:00:00 MET DST", "1995-03-14T08:00:00Z"),
            ("10:00 14-MAR-2017", "2017-03-14T10:00:00Z"),
            ("Di, 14 Okt 2003 10:00:00 MESZ", "2003-10-14T08:00:00Z"),
            ("mar, 14 feb 2017 10:00:00 +0000", "2017-02-14T10:00:00Z"),
            ("31 Dec 2016 23:59:60 +0000", "2016-12-31T23:59:59Z"),
        ];
        for (written, expected) in cases {
            assert_eq!(parse(written), Some(expected.parse().unwrap()), "{written}");
        }
    }

    #[test]
    fn a_date_that_is_ambiguous_or_not_believable_is_none() {
        let cases = [
            "",
            "soon",
            "03/04/2017 10:00",
            "14 Mar 10:00",
            "30 Feb 2017 10:00",
            "1 Jan 4501 00:00 +0000",
            "17 Oct 0001 21:20:01 -0800",
            "31 Dec 1969 16:00:00 -0800",
            "14 Mar 2017 25:00",
        ];
        for written in cases {
            assert_eq!(parse(written), None, "{written}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_printed_time_is_read_back(second in 100_000_i64..4_100_000_000, quarters in -48..=56) {
            let time = Timestamp::from_second(second).unwrap();
            let zoned = time.to_zoned_datetime(Offset::from_seconds(quarters * 900).unwrap().to_time_zone());
            for form in ["%a, %d %b %Y %T %z", "%a %b %e %T %z %Y", "%FT%T%:z", "%B %d, %Y %I:%M:%S %p GMT%z"] {
                prop_assert_eq!(parse(&zoned.strftime(form).to_string()), Some(time));
            }
        }

        #[test]
        fn any_text_gives_a_believable_date_or_none(text in "([0-9]{1,11}|[-+:./ (),é]|Mar|pm|dst|EST|pacific){0,16}") {
            let time = parse(&text);
            prop_assert_eq!(time, time.and_then(believable));
        }
    }
}
