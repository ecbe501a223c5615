//! A hyphen at the end of a line may break one word or join two, so both readings are kept.

use rustc_hash::FxHashSet;

const HYPHENS: [char; 3] = ['-', '\u{AD}', '\u{2010}'];
/// How many words on each side go with the other reading, so that phrases are found.
const CONTEXT_WORDS: usize = 8;
const LONGEST_WORD_BYTES: usize = 100;

/// For each such hyphen, the passage as `text` does not have it. `lines` are the page's, as printed.
pub fn other_readings(text: &str, lines: &[String]) -> Vec<String> {
    let firsts: FxHashSet<&str> = lines.iter().filter_map(|line| first_half(line)).collect();
    if firsts.is_empty() {
        return Vec::new();
    }
    let seconds: FxHashSet<&str> =
        lines.iter().filter_map(|line| line.trim_start().split(is_no_letter).next()).collect();
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut readings = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let next = words.get(index + 1).filter(|next| next.starts_with(char::is_alphabetic));
        let (other, end) = match next {
            Some(next) if first_half(word).is_some_and(|half| firsts.contains(half)) => {
                ([word.trim_end_matches(HYPHENS), next].concat(), index + 2)
            }
            _ => match seam(word, &firsts, &seconds) {
                Some(seam) => ([&word[..seam], &word[seam..]].join("-"), index + 1),
                None => continue,
            },
        };
        let before = &words[index.saturating_sub(CONTEXT_WORDS)..index];
        let after = &words[end..words.len().min(end + CONTEXT_WORDS)];
        readings.push([before, &[other.as_str()], after].concat().join(" "));
    }
    readings
}

fn is_no_letter(character: char) -> bool {
    !character.is_alphabetic()
}

/// The letters before a final hyphen.
fn first_half(line: &str) -> Option<&str> {
    let half = line.trim_end().strip_suffix(HYPHENS)?.rsplit(is_no_letter).next()?;
    (!half.is_empty()).then_some(half)
}

/// Where two halves were joined to make `word`.
fn seam(word: &str, firsts: &FxHashSet<&str>, seconds: &FxHashSet<&str>) -> Option<usize> {
    if word.len() > LONGEST_WORD_BYTES {
        return None;
    }
    let mut start = 0;
    for (place, character) in word.char_indices() {
        if is_no_letter(character) {
            start = place + character.len_utf8();
        } else if firsts.contains(&word[start..place])
            && word[place..].split(is_no_letter).next().is_some_and(|it| seconds.contains(it))
        {
            return Some(place);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn each_reading_gives_the_other(first in "[a-mßж]{1,9}", second in "[n-zé]{1,9}") {
            let lines = [format!("“{first}-"), format!("{second}” 1")];
            let (joined, apart) = (format!("“{first}{second}” 1"), format!("“{first}-{second}” 1"));
            prop_assert_eq!(other_readings(&joined, &lines), [apart]);
            prop_assert_eq!(other_readings(&lines.join("\n"), &lines), [joined]);
        }
    }
}
