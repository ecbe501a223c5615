//! Undoes base64 and quoted-printable, as mailers and list servers really write them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memchr::memchr;

use super::header::split_line;

/// No word of prose is this long, and no full line of base64 is shorter.
const LONG_RUN: usize = 40;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Base64 {
    pub content: Vec<u8>,
    /// Lines that are plain text, such as the footer that a list server appended.
    pub plain_lines: Vec<u8>,
    /// Digits are missing, so the content is cut off or garbled.
    pub is_damaged: bool,
}

pub fn decode_base64(encoded: &[u8]) -> Base64 {
    let mut digits = Vec::with_capacity(encoded.len());
    let mut rest = encoded;
    while !rest.is_empty() {
        let line;
        (line, rest) = split_line(rest);
        digits.extend_from_slice(line);
    }
    match STANDARD.decode(&digits) {
        Ok(content) => Base64 { content, ..Base64::default() },
        Err(_) => decode_untidy_base64(encoded),
    }
}

pub fn decode_base64_word(encoded: &[u8]) -> Vec<u8> {
    let mut decoder = Base64Decoder::default();
    decoder.feed(encoded);
    decoder.content
}

fn decode_untidy_base64(encoded: &[u8]) -> Base64 {
    let mut decoder = Base64Decoder::default();
    let mut plain_lines = Vec::new();
    let lines = || encoded.split_inclusive(|&byte| byte == b'\n');
    // Text that was decoded on its way and kept its label may start with a lone word.
    let mut is_in_prose = lines().any(has_words)
        && !lines().any(is_long_run)
        && !is_whole(split_line(encoded.trim_ascii_start()).0);
    let mut may_have_ended = false;
    for line in lines() {
        is_in_prose = if is_in_prose {
            !is_long_run(line)
        } else {
            has_words(line) || may_have_ended && !is_whole(line)
        };
        if is_in_prose {
            plain_lines.extend_from_slice(line);
        } else {
            decoder.feed(line);
            let is_gap = line.trim_ascii().is_empty() && !decoder.content.is_empty();
            may_have_ended = is_gap || line.trim_ascii_end().ends_with(b"=");
        }
    }
    // Some mailers leave the padding out, which shows as two or four unused zero bits.
    let is_damaged = decoder.is_damaged || decoder.has_unused_data();
    Base64 { content: decoder.content, plain_lines, is_damaged }
}

fn foreign_count(line: &[u8]) -> usize {
    line.trim_ascii().iter().filter(|&&byte| digit(byte).is_none() && byte != b'=').count()
}

/// More spaces and punctuation than a few stray characters explain.
fn has_words(line: &[u8]) -> bool {
    let foreign = foreign_count(line);
    foreign >= 2 && foreign * 12 > line.trim_ascii().len()
}

fn is_long_run(line: &[u8]) -> bool {
    line.len() >= LONG_RUN && foreign_count(line) <= 1
}

/// Whether a line could stand alone as base64, and is no word such as `Dear` that happens to.
fn is_whole(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let is_word = line.len() > 1 && line[1..].iter().all(u8::is_ascii_lowercase);
    is_long_run(line) || STANDARD.decode(line).is_ok() && !is_word
}

/// Skips stray characters, and starts afresh after padding.
#[derive(Default)]
struct Base64Decoder {
    content: Vec<u8>,
    bits: u32,
    bit_count: u32,
    is_damaged: bool,
}

impl Base64Decoder {
    fn feed(&mut self, encoded: &[u8]) {
        for &byte in encoded {
            if let Some(digit) = digit(byte) {
                self.bits = self.bits << 6 | u32::from(digit);
                self.bit_count += 6;
                if self.bit_count >= 8 {
                    self.bit_count -= 8;
                    self.content.push((self.bits >> self.bit_count) as u8);
                    self.bits &= (1 << self.bit_count) - 1;
                }
            } else if byte == b'=' {
                self.is_damaged |= self.bit_count == 6;
                (self.bits, self.bit_count) = (0, 0);
            }
        }
    }

    fn has_unused_data(&self) -> bool {
        self.bit_count == 6 || self.bits != 0
    }
}

fn digit(byte: u8) -> Option<u8> {
    match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' => Some(62),
        b'/' => Some(63),
        _ => None,
    }
}

/// An `=` that starts neither an escape nor a soft line break stands for itself.
pub fn decode_quoted_printable(mut encoded: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(encoded.len());
    while let Some(sign) = memchr(b'=', encoded) {
        decoded.extend_from_slice(&encoded[..sign]);
        encoded = &encoded[sign + 1..];
        let mut byte = [0];
        if encoded.get(..2).is_some_and(|digits| hex::decode_to_slice(digits, &mut byte).is_ok()) {
            decoded.push(byte[0]);
            encoded = &encoded[2..];
            continue;
        }
        let blanks = encoded.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
        match &encoded[blanks..] {
            [b'\n', rest @ ..] | rest @ [] => encoded = rest,
            _ => decoded.push(b'='),
        }
    }
    decoded.extend_from_slice(encoded);
    decoded
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn intact(content: &str, plain_lines: &str) -> Base64 {
        Base64 { content: content.into(), plain_lines: plain_lines.into(), is_damaged: false }
    }

    #[test]
    fn base64_may_be_unpadded_or_padded_on_every_line() {
        assert_eq!(decode_base64(b"bGVkZ2Vycw"), intact("ledgers", ""));
        assert_eq!(decode_base64(b"bGU=\r\nZGdlcg==\r\n"), intact("ledger", ""));
    }

    #[test]
    fn a_footer_after_base64_is_kept_as_text() {
        assert_eq!(
            decode_base64(b"bGVkZ2Vy\n-- \nList\nfooter\n"),
            intact("ledger", "-- \nList\nfooter\n")
        );
        assert_eq!(
            decode_base64(b"bGVkZ2Vy\n\nSent from home\n"),
            intact("ledger", "Sent from home\n")
        );
    }

    #[test]
    fn text_that_is_only_labelled_base64_is_kept() {
        for text in ["Please shred the ledger.\nAda\n", "Hello\nplease shred everything tomorrow\n"]
        {
            assert_eq!(decode_base64(text.as_bytes()), intact("", text));
        }
    }

    #[test]
    fn cut_off_base64_is_damaged_and_keeps_its_start() {
        let decoded = decode_base64(b"bGVkZ2Vyc");
        assert_eq!((&decoded.content[..], decoded.is_damaged), (&b"ledger"[..], true));
    }

    #[test]
    fn quoted_printable_keeps_what_is_no_escape() {
        let decoded = decode_quoted_printable(b"led= \r\nger =c3=A9 a=b 1==3D2 end=");
        assert_eq!(decoded, "ledger é a=b 1==2 end".as_bytes());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_stray_character_in_base64_changes_nothing(
            content in prop::collection::vec(any::<u8>(), 30..300),
            stray in prop::sample::select(b"! \t\0*.-\xA0".to_vec()),
            place: prop::sample::Index,
        ) {
            let digits = STANDARD.encode(&content);
            let mut encoded = digits.as_bytes().chunks(76).collect::<Vec<_>>().join(&b"\r\n"[..]);
            encoded.insert(place.index(encoded.len()), stray);
            prop_assert_eq!(decode_base64(&encoded), Base64 { content, ..Base64::default() });
        }
    }
}
