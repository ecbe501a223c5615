//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{
    EUC_KR, Encoding, GBK, ISO_2022_JP, ISO_8859_15, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252,
};
use mail_parser::decoders::charsets::map::charset_decoder;

use super::seven_bit;

/// The detector is slow, and has made up its mind long before this many bytes.
const DETECTION_BYTES: usize = 64 << 10;

/// Reads `bytes` by their byte-order mark, else as `charset`, else as whatever they look like.
/// A label that the bytes contradict counts as none.
pub fn decode<'a>(bytes: &'a [u8], charset: Option<&str>) -> Cow<'a, str> {
    // UTF-16's mark is the start of UTF-32's.
    match bytes {
        [0xFF, 0xFE, 0, 0, rest @ ..] => return decode_utf32(rest, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, rest @ ..] => return decode_utf32(rest, u32::from_be_bytes),
        _ => {}
    }
    if let Some((encoding, mark_length)) = Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[mark_length..]).0;
    }
    let label = charset.unwrap_or_default().trim_matches([' ', '\t', '"', '\'']);
    let label = label.to_ascii_lowercase();
    let encoding = match label.as_str() {
        // Mailers write these whatever the text holds.
        "" | "us-ascii" | "us_ascii" | "ascii" | "ansi_x3.4-1968" | "x-user-defined" => None,
        "utf-7" | "utf7" | "unicode-1-1-utf-7" | "csutf7" if bytes.is_ascii() => {
            return seven_bit::decode_utf7(bytes).into();
        }
        "iso-2022-kr" | "csiso2022kr" => {
            return decode_as(&seven_bit::iso_2022_kr_to_euc(bytes), EUC_KR).into_owned().into();
        }
        "hz-gb-2312" | "hz" => {
            return decode_as(&seven_bit::hz_to_euc(bytes), GBK).into_owned().into();
        }
        "utf-32" | "utf-32le" | "utf-32be" => match bytes {
            [0, ..] => return decode_utf32(bytes, u32::from_be_bytes),
            [_, _, _, 0, ..] => return decode_utf32(bytes, u32::from_le_bytes),
            _ => None,
        },
        "cp949" | "ms949" | "uhc" => Some(EUC_KR),
        "cp932" => Some(encoding_rs::SHIFT_JIS),
        "cp950" | "ms950" => Some(encoding_rs::BIG5),
        "cp874" => Some(encoding_rs::WINDOWS_874),
        label if label.contains("gb2312") => Some(GBK),
        label if label.starts_with("iso-2022-jp") => Some(ISO_2022_JP),
        label if label.starts_with("iso-2022-") => None,
        label => match Encoding::for_label_no_replacement(label.as_bytes()) {
            Some(encoding) => Some(encoding),
            // Mail has spellings and DOS code pages that the web's list lacks.
            None => match charset_decoder(label.as_bytes()) {
                Some(decoder) if str::from_utf8(bytes).is_err() => return decoder(bytes).into(),
                _ => None,
            },
        },
    };
    match encoding {
        Some(encoding) => decode_as(bytes, encoding),
        None => decode_unlabelled(bytes),
    }
}

fn decode_utf32(bytes: &[u8], number: fn([u8; 4]) -> u32) -> Cow<'static, str> {
    let units = bytes.as_chunks::<4>().0.iter();
    units.map(|unit| char::from_u32(number(*unit)).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn decode_as<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    // These labels are defaults that get stuck on UTF-8, and their own text is hardly ever valid UTF-8.
    let is_western = encoding == WINDOWS_1252 || encoding == ISO_8859_15;
    let is_wide = encoding == UTF_16LE || encoding == UTF_16BE;
    if (is_western || is_wide && bytes.contains(&b' ') && !bytes.contains(&0))
        && let Ok(text) = str::from_utf8(bytes)
    {
        return text.into();
    }
    let (text, is_malformed) = encoding.decode_without_bom_handling(bytes);
    if !is_malformed || is_wide {
        return text;
    }
    if encoding == UTF_8 || !bytes.is_ascii() && str::from_utf8(bytes).is_ok() {
        return decode_unlabelled(bytes);
    }
    // A few bad bytes are damage; many mean that the label is wrong.
    let bad = text.matches(char::REPLACEMENT_CHARACTER).count();
    let foreign = text.chars().filter(|character| !character.is_ascii()).count();
    if bad * 10 <= foreign || bad == 1 && text.ends_with(char::REPLACEMENT_CHARACTER) {
        return text;
    }
    decode_unlabelled(bytes)
}

fn decode_unlabelled(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if memchr::memmem::find(bytes, b"\x1b$").is_none() => return text.into(),
        Err(_) if is_mostly_utf8(bytes) => return decode_mixed(bytes).into(),
        _ => {}
    }
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + DETECTION_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(&bytes[..end], end == bytes.len());
    // On little evidence the detector reads `£5` as Polish, unless it is told to expect Western text.
    let domain = has_few_foreign_letters(&bytes[..end]).then_some(&b"fr"[..]);
    detector.guess(domain, Utf8Detection::Allow).decode_without_bom_handling(bytes).0
}

fn has_few_foreign_letters(bytes: &[u8]) -> bool {
    let seen = bytes
        .iter()
        .filter(|byte| !byte.is_ascii())
        .fold(0_u128, |seen, byte| seen | 1 << (byte - 0x80));
    seen.count_ones() <= 3
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().bytes().filter(|&byte| byte >= 0xC0).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good > bad
}

/// UTF-8 into which a footer or a quotation was pasted in Windows-1252.
fn decode_mixed(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

#[cfg(test)]
mod tests {
    use encoding_rs::{KOI8_R, SHIFT_JIS, WINDOWS_1251};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_byte_order_mark_beats_the_label() {
        assert_eq!(decode(b"\xEF\xBB\xBFcaf\xC3\xA9", Some("koi8-r")), "café");
        assert_eq!(decode(b"\xFF\xFEc\0\xE9\0", Some("utf-8")), "cé");
        assert_eq!(decode(b"\xFE\xFF\0c\0\xE9", None), "cé");
    }

    #[test]
    fn labels_are_read_as_mail_spells_them() {
        let cases: [(&str, &[u8], &str); 12] = [
            ("ISO-8859-1", b"c\x9Cur \x80", "cœur €"),
            ("'iso-8859-2' ", b"\xB3\xF3d\xBC", "łódź"),
            ("iso_8859_5", b"\xDC\xD8\xE0", "мир"),
            ("cp850", b"M\x81ller", "Müller"),
            ("ks_c_5601-1987", b"\xC7\xD1", "한"),
            ("cp932", b"\x93\x8C", "東"),
            ("eucgb2312_cn", b"\xB4\xF0\xB8\xB4", "答复"),
            ("utf-7", b"Fr+APY-sche 1+-1 +ZeVnLA.", "Frösche 1+1 日本."),
            ("unicode-1-1-utf-7", b"C++ and a+b", "C++ and a+b"),
            ("iso-2022-kr", b"\x1b$)Ca \x0eGQ\x0f b", "a 한 b"),
            ("hz-gb-2312", b"a ~{:OM,~} b", "a 合同 b"),
            ("utf-16be", b"\0a\0 \0b", "a b"),
        ];
        for (label, bytes, text) in cases {
            assert_eq!(decode(bytes, Some(label)), text, "{label}");
        }
    }

    #[test]
    fn short_western_text_needs_no_usable_label() {
        let texts = [
            "Gebühren",
            "déjà signé",
            "Müller",
            "£5",
            "it’s",
            "José",
            "São Paulo",
            "naïve",
            "€ 20",
            "“quoted”",
            "Ångström",
            "Søren",
            "crème brûlée",
            "½ price",
            "a – b",
            "©2001",
            "Straße",
            "señor",
            "à",
            "Zoë",
            "20°C",
            "§ 12",
            "Acme™",
            "François",
            "a\u{a0}b",
            "cœur",
            "Café",
            "don’t",
            "più",
            "Bjørn Håkon",
            "Hélène",
            "we’ll",
            "wait…",
            "• item",
            "Þór",
            "ÉTÉ",
            "Fünf Äpfel",
        ];
        for text in texts {
            for label in [None, Some("us-ascii"), Some("utf-8"), Some("x-unknown")] {
                assert_eq!(decode(&WINDOWS_1252.encode(text).0, label), text, "{label:?}");
            }
        }
    }

    #[test]
    fn other_scripts_are_detected() {
        let russian = "Договор подписан вчера, оплата будет в пятницу.";
        let japanese = "契約書は昨日署名されました。";
        let cases = [
            ("Umowa została podpisana, płatność będzie w piątek.", encoding_rs::WINDOWS_1250),
            (russian, WINDOWS_1251),
            (russian, KOI8_R),
            (japanese, SHIFT_JIS),
            (japanese, ISO_2022_JP),
        ];
        for (text, encoding) in cases {
            assert_eq!(decode(&encoding.encode(text).0, Some("us-ascii")), text);
        }
    }

    #[test]
    fn a_label_that_the_bytes_contradict_is_ignored() {
        assert_eq!(decode("Hervé".as_bytes(), Some("iso-8859-1")), "Hervé");
        assert_eq!(decode(b"plain words", Some("utf-16")), "plain words");
        let japanese = "契約書は昨日署名されました。";
        assert_eq!(decode(&SHIFT_JIS.encode(japanese).0, Some("iso-2022-jp")), japanese);
        assert_eq!(decode(japanese.as_bytes(), Some("euc-jp")), japanese);
    }

    #[test]
    fn a_legacy_footer_does_not_spoil_utf8() {
        assert_eq!(decode(b"Gr\xC3\xBC\xC3\x9Fe -- Soci\xE9t", Some("utf-8")), "Grüße -- Sociét");
    }

    #[test]
    fn clean_text_is_not_copied() {
        for label in [None, Some("us-ascii"), Some("utf-8"), Some("iso-8859-1")] {
            assert!(matches!(decode(b"plain", label), Cow::Borrowed("plain")));
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_first_word_in_ascii_survives_any_bytes_after_it(
            noise in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(b"+-~{}\x0e\x0f\x1b$A".to_vec())], 0..40),
            label in prop::sample::select(vec!["", "utf-7", "utf-8", "hz", "iso-2022-kr", "iso-2022-jp", "big5", "cp850"]),
        ) {
            let bytes = [b"word ", &noise[..]].concat();
            prop_assert!(decode(&bytes, Some(label)).starts_with("word "));
        }
    }
}
