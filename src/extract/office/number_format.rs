//! The number formats that `office_oxide` does not show as Excel does (ECMA-376, 18.8.31): masks
//! of digits such as `000-00-0000`, and dates and times.

use jiff::civil::Date;

const DAY_SECONDS: f64 = 86_400.0;
/// Excel's own limit.
const LONGEST_CODE: usize = 255;

pub struct NumberFormat {
    sections: Vec<Section>,
}

#[derive(Default)]
struct Section {
    /// Such as `[<=9999999]`: the comparison and the number.
    condition: Option<(String, f64)>,
    pieces: Vec<Piece>,
}

#[derive(PartialEq)]
enum Piece {
    Literal(char),
    /// `0`, `#` or `?`.
    Digit(char),
    /// A letter of `ymdhs`, and how often it stands.
    Field(char, usize),
    /// `[h]`, `[m]` or `[s]`.
    Elapsed(char),
    Meridiem,
    /// A sign of an ordinary amount, such as a decimal point.
    Arithmetic(char),
}

impl NumberFormat {
    /// None if the library's text is enough.
    pub fn parse(code: &str) -> Option<Self> {
        let (mut sections, mut section) = (Vec::new(), Section::default());
        let code = code.replace("General", "#").replace("AM/PM", "\0").replace("am/pm", "\0");
        let mut letters = code.chars().take(LONGEST_CODE);
        while let Some(letter) = letters.next() {
            let pieces = &mut section.pieces;
            match letter.to_ascii_lowercase() {
                ';' => sections.push(std::mem::take(&mut section)),
                '"' => {
                    pieces.extend(letters.by_ref().take_while(|it| *it != '"').map(Piece::Literal))
                }
                '\\' => pieces.extend(letters.next().map(Piece::Literal)),
                '_' | '*' => pieces.extend(letters.next().map(|_| Piece::Literal(' '))),
                '[' => section
                    .bracket(&letters.by_ref().take_while(|it| *it != ']').collect::<String>()),
                '\0' => pieces.push(Piece::Meridiem),
                '0' | '#' | '?' => pieces.push(Piece::Digit(letter)),
                '.' | ',' | '%' | '/' | 'e' | '@' => pieces.push(Piece::Arithmetic(letter)),
                field @ ('y' | 'm' | 'd' | 'h' | 's') => match pieces.last_mut() {
                    Some(Piece::Field(last, count)) if *last == field => *count += 1,
                    _ => pieces.push(Piece::Field(field, 1)),
                },
                _ => pieces.push(Piece::Literal(letter)),
            }
        }
        sections.push(section);
        sections.iter().any(|it| it.is_time() || it.is_mask()).then_some(Self { sections })
    }

    /// `date` is the day that the number stands for, if any.
    pub fn show(&self, number: f64, date: Option<Date>) -> Option<String> {
        let section = self.sections.iter().find(|section| section.takes(number))?;
        match number.abs() {
            size if !(0.0..1e15).contains(&size) => None,
            size if section.is_time() => section.show_time(size, date),
            size => section.is_mask().then(|| section.show_mask(size)),
        }
    }
}

impl Section {
    fn bracket(&mut self, content: &str) {
        let bound = content.trim_start_matches(['<', '>', '=']);
        match content.to_ascii_lowercase().as_str() {
            "h" | "hh" => self.pieces.push(Piece::Elapsed('h')),
            "m" | "mm" => self.pieces.push(Piece::Elapsed('m')),
            "s" | "ss" => self.pieces.push(Piece::Elapsed('s')),
            _ if bound.len() < content.len() => {
                let comparison = content[..content.len() - bound.len()].to_owned();
                self.condition = bound.parse().ok().map(|bound| (comparison, bound));
            }
            _ => {}
        }
    }

    fn takes(&self, number: f64) -> bool {
        self.condition.as_ref().is_none_or(|(comparison, bound)| {
            number < *bound && comparison.contains('<')
                || number > *bound && comparison.contains('>')
                || number == *bound && comparison.contains('=')
        })
    }

    fn is_time(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Field(..) | Piece::Elapsed(_)))
    }

    /// Whole numbers with several places. Two points or more only part them, as in `000.000.0000`.
    fn is_mask(&self) -> bool {
        let count = |wanted: fn(&Piece) -> bool| self.pieces.iter().filter(|it| wanted(it)).count();
        let points = count(|it| *it == Piece::Arithmetic('.'));
        count(|it| matches!(it, Piece::Digit('0' | '#'))) > 1
            && count(|it| matches!(it, Piece::Arithmetic(_))) == points
            && points != 1
    }

    /// The places are filled from the right, and the first takes all digits that are left.
    fn show_mask(&self, number: f64) -> String {
        let mut digits = (number.round() as u64).to_string().trim_start_matches('0').to_owned();
        let first = self.pieces.iter().position(|piece| matches!(piece, Piece::Digit(_)));
        let mut backwards = Vec::new();
        for (index, piece) in self.pieces.iter().enumerate().rev() {
            match piece {
                Piece::Digit(place) => {
                    backwards.extend(digits.pop().or((*place == '0').then_some('0')))
                }
                Piece::Literal(letter) | Piece::Arithmetic(letter) => backwards.push(*letter),
                _ => {}
            }
            if Some(index) == first {
                backwards.extend(digits.chars().rev());
            }
        }
        backwards.into_iter().rev().collect()
    }

    fn show_time(&self, days: f64, date: Option<Date>) -> Option<String> {
        let places = self.pieces.iter().filter(|piece| **piece == Piece::Digit('0')).count();
        let scale = 10_u64.pow(places.min(3) as u32);
        let ticks = (days * DAY_SECONDS * scale as f64).round() as u64;
        let (seconds, fraction) = (ticks / scale, format!("{:01$}", ticks % scale, places.min(3)));
        let (hour, mut fraction) = (seconds / 3600 % 24, fraction.chars());
        let has_meridiem = self.pieces.contains(&Piece::Meridiem);
        let mut text = String::new();
        for (index, piece) in self.pieces.iter().enumerate() {
            let padded = |number: u64, count: usize| format!("{number:00$}", count.min(2));
            text += &match *piece {
                Piece::Literal(letter) | Piece::Arithmetic(letter) => letter.to_string(),
                Piece::Digit(_) => fraction.next().unwrap_or('0').to_string(),
                Piece::Meridiem => if hour < 12 { "AM" } else { "PM" }.to_owned(),
                Piece::Elapsed('h') => (seconds / 3600).to_string(),
                Piece::Elapsed('m') => (seconds / 60).to_string(),
                Piece::Elapsed(_) => seconds.to_string(),
                Piece::Field('h', count) if has_meridiem => padded((hour + 11) % 12 + 1, count),
                Piece::Field('h', count) => padded(hour, count),
                Piece::Field('s', count) => padded(seconds % 60, count),
                Piece::Field('m', count @ 1..=2) if self.is_minute(index) => {
                    padded(seconds / 60 % 60, count)
                }
                Piece::Field(field, count) => date?.strftime(date_field(field, count)).to_string(),
            };
        }
        Some(text)
    }

    /// An `m` is the minute after hours or before seconds, and otherwise the month.
    fn is_minute(&self, index: usize) -> bool {
        let field = |piece: &Piece| match piece {
            Piece::Field(field, _) | Piece::Elapsed(field) => Some(*field),
            _ => None,
        };
        self.pieces[..index].iter().rev().find_map(field) == Some('h')
            || self.pieces[index + 1..].iter().find_map(field) == Some('s')
    }
}

fn date_field(field: char, count: usize) -> &'static str {
    match (field, count) {
        ('y', 1..=2) => "%y",
        ('y', _) => "%Y",
        ('m', 1) => "%-m",
        ('m', 2) => "%m",
        ('m', 4) => "%B",
        ('m', _) => "%b",
        (_, 1) => "%-d",
        (_, 2) => "%d",
        (_, 3) => "%a",
        _ => "%A",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn shown(code: &str, number: f64) -> Option<String> {
        NumberFormat::parse(code)?.show(number, Some(jiff::civil::date(2017, 3, 14)))
    }

    #[test]
    fn masks_and_times_are_shown_as_in_excel() {
        let phone = r"[<=9999999]###\-####;\(###\)\ ###\-####";
        for (code, number, text) in [
            ("000-00-0000", 12_345_678.0, "012-34-5678"),
            ("00000", 2134.0, "02134"),
            ("\"INV\"000", 12345.0, "INV12345"),
            (phone, 5_551_234_567.0, "(555) 123-4567"),
            (phone, 1_234_567.0, "123-4567"),
            ("h:mm", 0.5625, "13:30"),
            ("[$-409]h:mm AM/PM;@", 0.5625, "1:30 PM"),
            ("[h]:mm:ss", 1.5, "36:00:00"),
            ("mm:ss.0", 61.5 / DAY_SECONDS, "01:01.5"),
            ("dddd m/d/yy hh:mm", 42808.25, "Tuesday 3/14/17 06:00"),
        ] {
            assert_eq!(shown(code, number).as_deref(), Some(text));
        }
        for code in ["General", "#,##0.00", "0.00E+00", "00%", "# ??/??"] {
            assert_eq!(shown(code, 12.0), None);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_code_gives_short_text(code in r#"[0#?ymdhs.;"\\\[\]<=é_-]{0,30}"#, number: f64) {
            prop_assert!(shown(&code, number).unwrap_or_default().len() < 300);
        }
    }
}
