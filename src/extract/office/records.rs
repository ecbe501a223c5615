//! What `office_oxide` leaves in the records of old Excel and PowerPoint files.

use std::collections::HashMap;
use std::io::Read;

use encoding_rs::{UTF_16LE, WINDOWS_1252};
use office_oxide::xlsx::numfmt::builtin_format_code;

use super::embedded;
use super::number_format::NumberFormat;
use crate::extract::findings::Findings;

const END: u16 = 0x0A;
const HEADER: u16 = 0x14;
const FOOTER: u16 = 0x15;
const FILE_PASS: u16 = 0x2F;
const CONTINUE: u16 = 0x3C;
const OBJECT: u16 = 0x5D;
const CELL_FORMAT: u16 = 0xE0;
const SHARED_STRINGS: u16 = 0xFC;
const NUMBER_FORMAT: u16 = 0x41E;
const BEGINNING: u16 = 0x809;
const TEXT_OBJECT: u16 = 0x1B6;
const NOTE_OBJECT: u8 = 0x19;

/// Up to any encryption. A record (MS-XLS 2.1.4) is a type and a length of two bytes each.
fn workbook_records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    let records = std::iter::from_fn(move || {
        let (&[a, b, c, d], rest) = stream.split_first_chunk()?;
        let data;
        (data, stream) = rest.split_at_checked(u16::from_le_bytes([c, d]).into())?;
        Some((u16::from_le_bytes([a, b]), data))
    });
    records.take_while(|(kind, _)| *kind != FILE_PASS)
}

/// The number format of each cell format. Excel 95 gives a code's length in one byte, and no flag.
pub fn number_formats(stream: &[u8]) -> Vec<Option<NumberFormat>> {
    let (mut codes, mut ids) = (HashMap::new(), Vec::new());
    for record in workbook_records(stream).take_while(|(kind, _)| *kind != END) {
        match record {
            (NUMBER_FORMAT, [low, high, length, rest @ ..]) => {
                let code = match rest {
                    [_, flag, letters @ ..] if rest.len() != usize::from(*length) => {
                        letters_of(*flag, letters)
                    }
                    _ => letters_of(0, rest),
                };
                codes.insert(u16::from_le_bytes([*low, *high]), code);
            }
            (CELL_FORMAT, [_, _, low, high, ..]) => ids.push(u16::from_le_bytes([*low, *high])),
            _ => {}
        }
    }
    let code = |id: u16| codes.get(&id).map(String::as_str).or(builtin_format_code(id.into()));
    ids.into_iter().take(1 << 16).map(|id| code(id).and_then(NumberFormat::parse)).collect()
}

/// Whether zeros stand where a sheet's records or the shared strings should.
pub fn has_blank_stretch(stream: &[u8]) -> bool {
    let (mut depth, mut blanks, mut last_kind) = (0_usize, 0, 0);
    workbook_records(stream).any(|(kind, data)| {
        match kind {
            BEGINNING => depth += 1,
            END => depth = depth.saturating_sub(1),
            _ => {}
        }
        blanks = if kind == 0 && depth > 0 { blanks + 1 } else { 0 };
        last_kind = if kind == CONTINUE { last_kind } else { kind };
        blanks >= 16
            || last_kind == SHARED_STRINGS && memchr::memmem::find(data, &[0; 256]).is_some()
    })
}

/// Text boxes, headers and footers. A text object has its length at 10, and its text in the
/// `CONTINUE` records after it.
pub fn workbook_asides(stream: &[u8]) -> String {
    let (mut text, mut letters_left, mut is_note) = (String::new(), 0, false);
    for record in workbook_records(stream) {
        match record {
            (HEADER | FOOTER, [length, _, flag @ (0 | 1), letters @ ..]) if *length > 0 => {
                text.extend(["\n", &without_codes(&letters_of(*flag, letters))]);
            }
            (OBJECT, [_, _, _, _, kind, ..]) => is_note = *kind == NOTE_OBJECT,
            (TEXT_OBJECT, [_, _, _, _, _, _, _, _, _, _, low, high, ..]) if !is_note => {
                letters_left = usize::from(u16::from_le_bytes([*low, *high]));
                text.push('\n');
            }
            (CONTINUE, [flag, letters @ ..]) if letters_left > 0 => {
                let piece = letters_of(*flag, letters);
                letters_left = letters_left.saturating_sub(piece.encode_utf16().count());
                text += &piece;
            }
            _ => letters_left = 0,
        }
    }
    text
}

fn letters_of(flag: u8, bytes: &[u8]) -> String {
    match flag & 1 {
        0 => bytes.iter().copied().map(char::from).collect(),
        _ => UTF_16LE.decode_without_bom_handling(bytes).0.into_owned(),
    }
}

/// A header is set with codes such as `&L`, `&12`, `&KFF0000` and `&"Arial,Bold"`.
fn without_codes(header: &str) -> String {
    let mut pieces = header.split('&');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let mut letters = piece.chars();
        let words = match letters.next() {
            Some('"') => letters.as_str().split_once('"').map_or("", |(_, words)| words),
            Some('0'..='9') => piece.trim_start_matches(|it: char| it.is_ascii_digit()),
            Some('K') => piece.get(7..).unwrap_or_default(),
            _ => letters.as_str(),
        };
        text.extend([" ", words]);
    }
    text
}

const STRING: u16 = 4026;
const EMBEDDED_STORAGE: u16 = 4113;
const TAG_DATA: u16 = 5003;
const COMMENT: u16 = 12000;

/// Comments and embedded objects. A record (MS-PPT 2.3.1) is version and instance in two bytes, a
/// type in two and a length in four. One of version 15 holds records, so the walk just goes on.
pub fn read_presentation_asides(mut stream: &[u8], findings: &mut Findings) {
    let (mut comments, mut comment_end, mut objects) = (String::new(), usize::MAX, Vec::new());
    while let Some((&[version, _, a, b, length @ ..], rest)) = stream.split_first_chunk::<8>() {
        let (kind, instance) = (u16::from_le_bytes([a, b]), version >> 4);
        let (data, after) = rest.split_at(rest.len().min(u32::from_le_bytes(length) as usize));
        stream = if version & 15 == 15 || kind == TAG_DATA { rest } else { after };
        match kind {
            COMMENT => comment_end = after.len(),
            // The author and the text. The third string is the author's initials.
            STRING if after.len() >= comment_end && instance < 2 => {
                comments.extend([&letters_of(1, data), "\n"])
            }
            EMBEDDED_STORAGE => objects.push((instance == 1, data)),
            _ => {}
        }
    }
    findings.text(comments);
    for (number, (is_packed, data)) in (1..).zip(objects) {
        let (name, mut object) = (format!("object {number}"), Vec::new());
        if !is_packed {
            object = data.to_vec();
        } else if let Err(error) = flate2::read::ZlibDecoder::new(data.get(4..).unwrap_or_default())
            .read_to_end(&mut object)
        {
            // PowerPoint leaves the end off some of these streams.
            if error.kind() != std::io::ErrorKind::UnexpectedEof {
                findings.failed(&name, &error);
            }
        }
        embedded::add_object(&name, object, findings);
    }
}

/// What reads as sentences in a file whose structure is lost, in one byte or two to a letter.
pub fn legible_runs(content: &[u8]) -> String {
    let narrow = WINDOWS_1252.decode_without_bom_handling(content).0;
    let wide = UTF_16LE.decode_without_bom_handling(content).0;
    let is_legible =
        |it: char| matches!(it, ' '..='~' | '\u{A0}'..='\u{6FF}' | '–' | '‘'..='”' | '€');
    let is_prose = |run: &&str| {
        let letters =
            run.chars().filter(|it| it.is_alphanumeric() && *it != 'ÿ' || *it == ' ').count();
        letters >= 12 && run.trim().contains(' ') && letters * 10 >= run.chars().count() * 9
    };
    let runs = [&narrow, &wide].into_iter().flat_map(|text| text.split(|it| !is_legible(it)));
    runs.filter(is_prose).flat_map(|run| [run, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::extract::tests::{damaged, found};
    use crate::testing::seeded;

    fn workbook() -> Vec<u8> {
        let record = |kind: u16, data: &[u8]| {
            [&kind.to_le_bytes()[..], &[data.len() as u8, 0], data].concat()
        };
        let text_object = |length| record(TEXT_OBJECT, &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, length, 0]);
        [
            record(FOOTER, b"\x18\0\0&L&\"Arial\"&12Draft&RTwo"),
            record(OBJECT, &[0x15, 0, 0x12, 0, 6]),
            text_object(5),
            record(CONTINUE, b"\0box"),
            record(CONTINUE, b"\x01e\0d\0"),
            record(CONTINUE, b"\0fonts"),
            record(OBJECT, &[0x15, 0, 0x12, 0, NOTE_OBJECT]),
            text_object(4),
            record(CONTINUE, b"\0note"),
        ]
        .concat()
    }

    fn presentation() -> Vec<u8> {
        let record = |first: u8, kind: u16, data: &[u8]| {
            [&[first, 0], &kind.to_le_bytes()[..], &(data.len() as u32).to_le_bytes(), data]
                .concat()
        };
        let strings = [
            record(0x00, STRING, b"A\0l\0"),
            record(0x10, STRING, b"n\0o\0"),
            record(0x20, STRING, b"A\0"),
        ];
        let comment = record(0, TAG_DATA, &record(15, COMMENT, &strings.concat()));
        let other = record(0, STRING, b"x\0");
        [other.clone(), comment, other, record(0, EMBEDDED_STORAGE, b"object")].concat()
    }

    #[test]
    fn a_workbook_gives_its_footer_and_text_box() {
        assert_eq!(
            workbook_asides(&workbook()).split_whitespace().collect::<Vec<_>>(),
            ["Draft", "Two", "boxed"]
        );
    }

    #[test]
    fn an_old_workbook_gives_its_number_formats() {
        let stream =
            b"\x1E\x04\x0A\0\xA4\0\x05\0\x0000000\xE0\0\x04\0\0\0\xA4\0\xE0\0\x04\0\0\0\x14\0";
        let formats = number_formats(stream);
        let shown =
            |index: usize, number| formats[index].as_ref().unwrap().show(number, None).unwrap();
        assert_eq!([shown(0, 2134.0), shown(1, 0.5625)], ["02134", "13:30"]);
    }

    #[test]
    fn zeros_are_damage_inside_a_sheet_and_padding_after_it() {
        let (beginning, end, zeros) = (&[9, 8, 0, 0][..], &[10, 0, 0, 0][..], &[0; 512][..]);
        assert!(has_blank_stretch(&[beginning, zeros, end].concat()));
        assert!(!has_blank_stretch(&[beginning, end, zeros].concat()));
    }

    #[test]
    fn a_presentation_gives_its_comments_and_objects() {
        let reading = found(|findings| read_presentation_asides(&presentation(), findings));
        assert_eq!(
            (&*reading.texts[0], &*reading.members[0].content),
            ("Al\nno\n", &b"object"[..])
        );
    }

    #[test]
    fn sentences_are_picked_out_of_noise() {
        let wide: Vec<u8> = "слова в два байта".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let content = [&b"\0\x01words in one byte\0\xFF\xFF\xFF\xFF"[..], &wide].concat();
        assert_eq!(legible_runs(&content), "words in one byte\nслова в два байта\n");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn damaged_records_give_text_in_proportion(stream in damaged(vec![workbook(), presentation()])) {
            prop_assert!(number_formats(&stream).len() <= stream.len());
            let slides = found(|findings| read_presentation_asides(&stream, findings)).texts.concat();
            for text in [workbook_asides(&stream), legible_runs(&stream), slides] {
                prop_assert!(text.len() <= 4 * stream.len());
            }
        }
    }
}
