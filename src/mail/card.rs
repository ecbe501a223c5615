//! Calendars (RFC 5545) and contact cards (RFC 6350, and version 2.1, which Outlook writes).

use encoding_rs::Encoding;

use super::{Attachment, body_text, transfer};
use crate::model::{Problem, ProblemKind};
use crate::text;

/// Encoded, these hold no text.
const MEDIA: [&str; 5] = ["PHOTO", "LOGO", "SOUND", "KEY", "IMAGE"];

#[derive(Default)]
pub struct Card {
    pub properties: Vec<Property>,
    pub files: Vec<Attachment>,
}

pub struct Property {
    /// The name and the parameters, as written. Empty if the line has no name.
    head: String,
    pub value: String,
}

impl Card {
    pub fn parse(content: &[u8], charset: Option<&str>) -> Self {
        // A fold may fall inside a character, so lines are joined before they are decoded.
        let is_wide = Encoding::for_bom(content).is_some() || content.contains(&0);
        let narrowed = is_wide.then(|| text::decode(content, charset));
        let charset = charset.filter(|_| !is_wide);
        let mut card = Self::default();
        for line in unfolded(narrowed.as_ref().map_or(content, |it| it.as_bytes())) {
            let (head, value) = split_property(&line);
            card.add(text::decode(head, charset).into_owned(), value, charset);
        }
        card
    }

    fn add(&mut self, head: String, written: &[u8], charset: Option<&str>) {
        let mut property = Property { head, value: String::new() };
        let name = property.name();
        let is_base64 = property.has("base64") || property.has("b");
        let encoded = base64_in_url(written).or(is_base64.then_some(written));
        let bytes = match encoded.map(transfer::decode_base64) {
            Some(_) if MEDIA.iter().any(|it| name.ends_with(it)) => Vec::new(),
            Some(decoded) if name == "ATTACH" => {
                let names = ["x-filename", "filename", "x-apple-filename"];
                let name = names.into_iter().find_map(|it| property.parameter(it));
                let is_garbled = decoded.is_damaged || !decoded.plain_lines.is_empty();
                let garbled =
                    Problem::new(ProblemKind::Damaged, "its base64 is cut off or garbled");
                self.files.push(Attachment {
                    name: name.unwrap_or_default().to_owned(),
                    content: decoded.content,
                    problems: is_garbled.then_some(garbled).into_iter().collect(),
                    ..Attachment::default()
                });
                return;
            }
            Some(decoded) => [decoded.content, decoded.plain_lines].concat(),
            None if property.has("quoted-printable") => transfer::decode_quoted_printable(written),
            None => written.to_vec(),
        };
        let value = text::decode(&bytes, property.parameter("charset").or(charset));
        property.value = body_text::unfold_calendar(&value);
        if property.parameter("fmttype").is_some_and(|it| it.eq_ignore_ascii_case("text/html")) {
            property.value = text::html_to_text(&property.value);
        }
        self.properties.push(property);
    }

    /// Every line with its name, as a mail program shows a card that it does not understand.
    pub fn listing(&self) -> String {
        let line = |property: &Property| match (&*property.head, property.readable_date()) {
            ("", _) => property.value.clone(),
            (head, None) => format!("{head}:{}", property.value),
            (head, Some(date)) => format!("{head}:{} {date}", property.value),
        };
        self.properties.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

impl Property {
    /// In upper case.
    pub fn name(&self) -> String {
        self.head.split(';').next().unwrap_or_default().to_ascii_uppercase()
    }

    pub fn parameter(&self, wanted: &str) -> Option<&str> {
        let mut pairs = self.head.split(';').filter_map(|it| it.split_once('='));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, it)| it.trim_matches('"'))
    }

    fn has(&self, encoding: &str) -> bool {
        let mut written = self.head.split(';').skip(1).chain(self.parameter("encoding"));
        written.any(|it| it.eq_ignore_ascii_case(encoding))
    }

    /// `20170314T100000Z` would be one word.
    pub fn readable_date(&self) -> Option<String> {
        let is_date = matches!(&*self.name(), "DTSTART" | "DTEND" | "DUE" | "BDAY");
        let day: jiff::civil::Date = self.value.get(..8).filter(|_| is_date)?.parse().ok()?;
        Some(format!("{day} {}", self.value[8..].trim_start_matches('T')))
    }
}

/// The digits of a `data:` URL (RFC 2397).
pub fn base64_in_url(url: &[u8]) -> Option<&[u8]> {
    url.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case(b"data:"))?;
    let comma = memchr::memchr(b',', url)?;
    url[..comma].to_ascii_lowercase().ends_with(b"base64").then(|| &url[comma + 1..])
}

fn unfolded(content: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut lines = content
        .split(|byte| matches!(byte, b'\r' | b'\n'))
        .filter(|line| !line.is_empty())
        .peekable();
    std::iter::from_fn(move || {
        let mut line = lines.next()?.to_vec();
        let head = split_property(&line).0.to_ascii_uppercase();
        let is_quoted_printable = memchr::memmem::find(&head, b"QUOTED-PRINTABLE").is_some();
        loop {
            if is_quoted_printable && line.pop_if(|last| *last == b'=').is_some() {
                line.extend_from_slice(lines.next().unwrap_or_default());
            } else if let Some(fold) = lines.next_if(|next| matches!(next[0], b' ' | b'\t')) {
                line.extend_from_slice(&fold[1..]);
            } else {
                return Some(line);
            }
        }
    })
}

/// The name with its parameters, and the value. A line with no name is all value.
fn split_property(line: &[u8]) -> (&[u8], &[u8]) {
    let mut is_quoted = false;
    let colon = line.iter().position(|byte| {
        is_quoted ^= *byte == b'"';
        *byte == b':' && !is_quoted
    });
    let has_name =
        || !line.iter().take_while(|byte| !b":;".contains(byte)).any(|byte| *byte == b' ');
    colon.filter(|_| has_name()).map_or((&[], line), |colon| (&line[..colon], &line[colon + 1..]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_first_line_survives_any_lines_after_it(
            noise in "(ATTACH|DTSTART|;ENCODING=(B|QUOTED-PRINTABLE)|data:|base64,|2017|[:=\"\n aé]){0,20}",
        ) {
            let card = Card::parse(format!("FN:Ada\nX{noise}").as_bytes(), None);
            prop_assert!(card.listing().starts_with("FN:Ada"));
        }
    }
}
