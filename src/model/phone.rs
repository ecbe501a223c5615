//! Telephone numbers, which people spell in many ways and often without their country.

use std::fmt;
use std::ops::RangeInclusive;

use unicode_normalization::UnicodeNormalization;

/// E.164 allows 15. Fewer than 7 are a short code, which has only one spelling.
const DIGITS: RangeInclusive<usize> = 7..=15;
/// A number this long that starts with neither `+` nor 0 may start with its country's code.
const DIGITS_WITH_COUNTRY: usize = 11;
const SCHEMES: [&str; 3] = ["tel:", "sms:", "whatsapp:"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PhoneNumber {
    pub digits: String,
    /// It was written with `+` or `00`, so the digits start with a country's code.
    is_international: bool,
}

impl PhoneNumber {
    pub fn parse(written: &str) -> Option<Self> {
        // Every address of every message comes here.
        if written.contains('@') {
            return None;
        }
        let is_spacing = |it: char| {
            it.is_whitespace()
                || matches!(it, '-' | '.' | '/' | '\u{200B}'..='\u{2015}' | '\u{2212}')
                || matches!(it, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
        };
        let text = written.nfkc().filter(|it| !is_spacing(*it)).collect::<String>().to_lowercase();
        let text = SCHEMES.iter().find_map(|it| text.strip_prefix(it)).unwrap_or(&text);
        let text = text.strip_prefix('(').filter(|it| !it.starts_with("0)")).unwrap_or(text);
        let international = text.strip_prefix('+').or_else(|| text.strip_prefix("00"));
        // The 0 of `+44 (0)20` is dialled only at home.
        let digits = international.map_or(text.to_owned(), |rest| rest.replace("(0)", ""));
        let digits = digits.replace(['(', ')'], "");
        let is_number = DIGITS.contains(&digits.len())
            && digits.bytes().all(|it| it.is_ascii_digit())
            && !(international.is_some() && digits.starts_with('0'));
        is_number.then_some(Self { digits, is_international: international.is_some() })
    }

    /// Without the country's code, and without the 0 that many countries dial first.
    pub fn national(&self) -> &str {
        self.after_country().unwrap_or(&self.digits).trim_start_matches('0')
    }

    pub fn has_country(&self) -> bool {
        self.after_country().is_some()
    }

    /// How else it is written inside its country.
    pub fn national_spellings(&self) -> impl Iterator<Item = String> {
        let national = self.national();
        [national.to_owned(), format!("0{national}")].into_iter().filter(|it| *it != self.digits)
    }

    /// No code of ITU-T E.164 starts another, so the first two digits tell its length.
    fn after_country(&self) -> Option<&str> {
        let is_long = self.digits.len() >= DIGITS_WITH_COUNTRY && !self.digits.starts_with('0');
        let length = match self.digits[..2].parse::<u8>().ok()? {
            10..=19 | 70..=79 => 1,
            20 | 27 | 30..=34 | 36 | 39..=41 | 43..=49 | 51..=58 | 60..=66 => 2,
            81 | 82 | 84 | 86 | 90..=95 | 98 => 2,
            _ => 3,
        };
        (self.is_international || is_long).then(|| &self.digits[length..])
    }
}

impl fmt::Display for PhoneNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_international { "+" } else { "" }, self.digits)
    }
}
