//! Splits text into the folded words that are indexed and searched.
//!
//! The text as written decides what separates, so `™` never becomes `tm`. The letters, digits and
//! marks that remain are decomposed and case folded, lose their accents and are composed again.

use std::ops::Range;
use std::sync::OnceLock;

use caseless::Caseless;
use unicode_normalization::char::compose;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};

/// The words of a text, in order.
pub struct Words<'a> {
    text: &'a str,
    /// The first byte that has not been read.
    position: usize,
    /// What is left of the folded form of the last character read, last first.
    pending: Vec<char>,
    /// Where that character starts.
    pending_start: usize,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0, pending: Vec::new(), pending_start: 0 }
    }

    /// Appends the next folded word to `word` (never empty) and returns its byte range in the text.
    /// The ranges of two words overlap where one character holds both, as `½` does.
    #[inline]
    pub fn next_into(&mut self, word: &mut String) -> Option<Range<usize>> {
        self.next_if_wanted(word, |_| true)
    }

    /// The same, but an ASCII word is appended only if it is wanted as it is written.
    #[inline]
    pub fn next_if_wanted(
        &mut self,
        word: &mut String,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        loop {
            if self.pending.is_empty() {
                let Range { start, end } = ascii_run(bytes, self.position)?;
                if bytes.get(end).is_none_or(u8::is_ascii) {
                    self.position = end;
                    if is_wanted(&bytes[start..end]) {
                        let first = word.len();
                        word.push_str(&self.text[start..end]);
                        word[first..].make_ascii_lowercase();
                    }
                    return Some(start..end);
                }
                self.position = start;
            }
            if let Some(range) = self.read_beyond_ascii(word) {
                return Some(range);
            }
        }
    }

    /// Reads up to the end of a word, or past one separator if no word comes before it.
    #[inline(never)]
    fn read_beyond_ascii(&mut self, word: &mut String) -> Option<Range<usize>> {
        let first = word.len();
        let mut range = 0..0;
        let mut base = None;
        while let Some(character) = self.peek() {
            let class = traits(character).class;
            match (class, base) {
                (Class::Separator, _) => {
                    self.pending.pop();
                    break;
                }
                (Class::Ignored | Class::Point, _) => {}
                (Class::Accent, None | Some(Class::Accentless)) => {}
                (Class::Accent | Class::Mark, Some(_)) => word.push(character),
                (_, None) => {
                    range.start = self.pending_start;
                    base = Some(if class == Class::Mark { Class::Accentless } else { class });
                    word.push(character);
                }
                (Class::Alone, Some(Class::Alone)) => {
                    // Only the jamo of one Hangul syllable compose.
                    let last = word.chars().next_back();
                    let Some(syllable) = last.and_then(|last| compose(last, character)) else {
                        break;
                    };
                    word.pop();
                    word.push(syllable);
                }
                (Class::Alone, _) | (_, Some(Class::Alone)) => break,
                _ => {
                    base = Some(class);
                    word.push(character);
                }
            }
            self.pending.pop();
            if class != Class::Ignored {
                range.end = self.position;
            }
        }
        base?;
        if is_nfc_quick(word[first..].chars()) != IsNormalized::Yes {
            let composed: String = word[first..].nfc().collect();
            word.replace_range(first.., &composed);
        }
        Some(range)
    }

    /// The next character of the folded text.
    fn peek(&mut self) -> Option<char> {
        if self.pending.is_empty() {
            let character = self.text[self.position..].chars().next()?;
            self.pending_start = self.position;
            self.position += character.len_utf8();
            if traits(character).folds_to_itself {
                self.pending.push(character);
            } else if character.is_ascii() {
                self.pending.push(character.to_ascii_lowercase());
            } else {
                self.pending.extend(decompose_and_fold(std::iter::once(character)));
                // `3½` is 3, 1 and 2, as `3 1/2` is, and not 31 and 2.
                if self.pending.contains(&FRACTION_SLASH) {
                    self.pending.insert(0, ' ');
                }
                self.pending.reverse();
            }
        }
        self.pending.last().copied()
    }
}

/// After any ASCII separators, the run of ASCII letters and digits, which may be empty.
#[inline(always)]
fn ascii_run(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    if let Some(run) = bytes[from..].first_chunk().and_then(run_in_chunk) {
        return Some(from + run.start..from + run.end);
    }
    let mut start = from;
    while BYTES[usize::from(*bytes.get(start)?)] == ASCII_SEPARATOR {
        start += 1;
    }
    let mut end = start;
    while end < bytes.len() && BYTES[usize::from(bytes[end])] == ASCII_WORD {
        end += 1;
    }
    Some(start..end)
}

/// The first run, if it ends in the chunk and all is ASCII. It tests all the bytes at once, since a
/// loop's end is mispredicted at nearly every word. Each byte's top bit holds its verdict.
#[inline(always)]
fn run_in_chunk(chunk: &[u8; 16]) -> Option<Range<usize>> {
    let each = |byte: u8| u128::from_le_bytes([byte; 16]);
    let chunk = u128::from_le_bytes(*chunk);
    if chunk & each(0x80) != 0 {
        return None;
    }
    let between =
        |bytes: u128, low: u8, high: u8| (bytes + each(0x80 - low)) & !(bytes + each(0x7F - high));
    let inside =
        (between(chunk, b'0', b'9') | between(chunk | each(0x20), b'a', b'z')) & each(0x80);
    let after = !(inside | inside.wrapping_sub(1)) & each(0x80);
    (after != 0).then(|| inside.trailing_zeros() as usize / 8..after.trailing_zeros() as usize / 8)
}

/// The form in which whole values are compared: trimmed, NFKC and case folded, with accents kept.
pub fn fold_value(text: &str) -> String {
    if text.is_ascii() {
        return text.trim().to_ascii_lowercase();
    }
    let folded: String = decompose_and_fold(text.nfd()).nfc().collect();
    folded.trim().to_owned()
}

/// Whether the character ends a word and belongs to none.
pub fn is_separator(character: char) -> bool {
    traits(character).class == Class::Separator
}

/// Whether the character is a word by itself, as in Han or Thai.
pub fn stands_alone(character: char) -> bool {
    traits(character).class == Class::Alone
}

/// Unicode's compatibility caseless form. It takes two rounds, as each step can undo the other.
fn decompose_and_fold(text: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    text.default_case_fold().nfkd().default_case_fold().nfkd()
}

const FRACTION_SLASH: char = '\u{2044}';

const ASCII_SEPARATOR: u8 = 0;
const ASCII_WORD: u8 = 1;
const BEYOND_ASCII: u8 = 2;

static BYTES: [u8; 256] = {
    let mut table = [BEYOND_ASCII; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        let is_word = byte.is_ascii_alphanumeric();
        table[byte as usize] = if is_word { ASCII_WORD } else { ASCII_SEPARATOR };
        byte += 1;
    }
    table
};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Separator,
    /// Invisible: neither part of a word nor the end of one.
    Ignored,
    /// A Latin, Greek or Cyrillic letter, or a letter or digit that all scripts share.
    Accentless,
    /// A letter or digit that is a word by itself, with the marks that follow it.
    Alone,
    /// A letter or digit of any other script.
    Letter,
    /// A mark that scripts share. The letter before it decides whether it is kept.
    Accent,
    /// An Arabic or Hebrew vowel point.
    Point,
    /// A mark of any other script.
    Mark,
}

#[derive(Clone, Copy)]
struct Traits {
    class: Class,
    folds_to_itself: bool,
}

/// Working out a character takes five table searches, so each block of 256 is done on first use.
fn traits(character: char) -> Traits {
    static BLOCKS: [OnceLock<Box<[Traits; 256]>>; 256] = [const { OnceLock::new() }; 256];
    let code = character as usize;
    let Some(block) = BLOCKS.get(code >> 8) else {
        return work_out_traits(character);
    };
    let block = block.get_or_init(|| {
        Box::new(std::array::from_fn(|low| {
            work_out_traits(char::from_u32((code & !0xFF | low) as u32).unwrap_or(' '))
        }))
    });
    block[code & 0xFF]
}

fn work_out_traits(character: char) -> Traits {
    let class = classify(character);
    let folds_to_itself = matches!(class, Class::Separator | Class::Ignored)
        || matches!(character, '가'..='힣')
        || decompose_and_fold(std::iter::once(character)).eq([character]);
    Traits { class, folds_to_itself }
}

fn classify(character: char) -> Class {
    match character {
        // The soft hyphen and the joiners.
        '\u{AD}' | '\u{34F}' | '\u{200C}' | '\u{200D}' | '\u{2060}' | '\u{FEFF}' => Class::Ignored,
        // Variation selectors choose a glyph, not a character.
        '\u{180B}'..='\u{180D}' | '\u{180F}' | '\u{FE00}'..='\u{FE0F}' => Class::Ignored,
        '\u{E0100}'..='\u{E01EF}' => Class::Ignored,
        // The prolonged sound mark and the repeat marks are Japanese, but listed under no script.
        'ー' | 'ｰ' | '〆' | '〱'..='〵' | '〼' => Class::Alone,
        _ => match character.general_category_group() {
            GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number => {
                classify_letter(character)
            }
            GeneralCategoryGroup::Mark => classify_mark(character),
            _ => Class::Separator,
        },
    }
}

fn classify_letter(letter: char) -> Class {
    match letter.script() {
        Script::Latin | Script::Greek | Script::Cyrillic | Script::Common => Class::Accentless,
        Script::Han | Script::Hiragana | Script::Katakana | Script::Hangul => Class::Alone,
        Script::Thai | Script::Lao | Script::Khmer | Script::Myanmar => Class::Alone,
        _ => Class::Letter,
    }
}

fn classify_mark(mark: char) -> Class {
    match (mark, mark.script()) {
        // Madda and hamza make other letters; they are not vowel points.
        ('\u{653}'..='\u{655}' | '\u{65F}', _) => Class::Accent,
        ('\u{64B}'..='\u{652}' | '\u{670}', _) | (_, Script::Arabic | Script::Hebrew) => {
            Class::Point
        }
        (_, Script::Inherited | Script::Common | Script::Greek | Script::Cyrillic) => Class::Accent,
        _ => Class::Mark,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn words_with_sources(text: &str) -> Vec<(String, &str)> {
        let mut words = Words::new(text);
        let mut found = Vec::new();
        let mut word = String::new();
        while let Some(range) = words.next_into(&mut word) {
            found.push((std::mem::take(&mut word), &text[range]));
        }
        found
    }

    fn words(text: &str) -> Vec<String> {
        words_with_sources(text).into_iter().map(|(word, _)| word).collect()
    }

    fn assert_words(cases: &[(&str, &str)]) {
        for (text, expected) in cases {
            assert_eq!(words(text).join(" "), *expected, "in {text:?}");
        }
    }

    #[test]
    fn everything_but_letters_digits_and_marks_separates() {
        assert_words(&[
            ("E-mail can't Q3_forecast 1,250.00", "e mail can t q3 forecast 1 250 00"),
            ("Acme™ can’t\u{A0}a\u{200B}b", "acme can t a b"),
            ("❤\u{FE0F} =\u{338} ...", ""),
        ]);
    }

    #[test]
    fn soft_hyphens_joiners_and_variation_selectors_are_ignored() {
        assert_words(&[
            ("in\u{AD}den\u{200D}ture", "indenture"),
            ("葛\u{E0100}城 1\u{FE0F}\u{20E3}", "葛 城 1"),
        ]);
    }

    #[test]
    fn case_accents_and_compatibility_forms_do_not_count() {
        assert_words(&[
            ("RÉSUMÉ re\u{301}sume\u{301} Straße oﬃce", "resume resume strasse office"),
            ("İstanbul ＡＢＣ１ CO₂ 𝐀", "istanbul abc1 co2 a"),
            ("ΟΔΌΣ οδός Ёлка", "οδοσ οδοσ елка"),
            ("3½ coŀlegi", "3 1 2 col legi"),
        ]);
    }

    #[test]
    fn vowel_points_go_and_the_marks_of_other_scripts_stay() {
        assert_words(&[("שָׁלוֹם", "שלום"), ("أَحْمَد", "أحمد"), ("किताब", "किताब"), ("が", "が")]);
    }

    #[test]
    fn scripts_without_spaces_have_a_word_for_each_character() {
        assert_words(&[
            ("ab合同12", "ab 合 同 12"),
            ("サーバーx ｻｰﾊﾞｰ", "サ ー バ ー x サ ー バ ー"),
            ("한국 \u{1112}\u{1161}\u{11AB}\u{1100}\u{116E}\u{11A8}", "한 국 한 국"),
            ("ที่ดิน", "ที่ ดิ น"),
        ]);
    }

    #[test]
    fn a_range_covers_the_word_as_written() {
        let found = words_with_sources("“Cafe\u{301}” \u{AD}ok\u{AD} 東京");
        let sources: Vec<&str> = found.iter().map(|(_, source)| *source).collect();
        assert_eq!(sources, ["Cafe\u{301}", "ok", "東", "京"]);
    }

    #[test]
    fn a_word_is_appended_without_touching_what_came_before() {
        let mut word = String::from("Xᄒ");
        let mut words = Words::new("ᅡ AB");
        while words.next_into(&mut word).is_some() {}
        assert_eq!(word, "Xᄒ\u{1161}ab");
    }

    #[test]
    fn values_keep_their_accents_and_punctuation() {
        assert_eq!(fold_value(" Allen-P\t"), "allen-p");
        assert_eq!(fold_value("\u{A0}GEO\u{308}FFNET Straße"), "geöffnet strasse");
    }

    #[test]
    fn every_character_folds_to_words_that_fold_to_themselves() {
        for character in '\0'..'\u{20000}' {
            for word in words(character.encode_utf8(&mut [0; 4])) {
                assert_eq!(words(&word), [word.as_str()], "from {character:?}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_cases(2000))]

        #[test]
        fn words_are_stable_under_composition_and_a_second_split(
            text in "[aZ1 éßİς≠½ﷺأبَשָかがｶﾞー한가กำ่ि\u{915}\u{1112}\u{1161}\u{11AB}\u{301}\u{323}\u{3099}\u{AD}]{0,12}"
        ) {
            let found = words(&text);
            prop_assert_eq!(&words(&text.nfd().collect::<String>()), &found);
            prop_assert_eq!(&words(&text.nfc().collect::<String>()), &found);
            prop_assert_eq!(&words(&found.join(" ")), &found);
            prop_assert_eq!(fold_value(&fold_value(&text)), fold_value(&text));
        }

        #[test]
        fn ascii_words_are_the_runs_of_letters_and_digits(text in "([a-z]{0,20}[\\x00-\\x7F]{1,4}){0,9}") {
            let runs = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
            let expected: Vec<_> = runs.map(|run| (run.to_ascii_lowercase(), run)).collect();
            prop_assert_eq!(words_with_sources(&text), expected);
        }
    }
}
