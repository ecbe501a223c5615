//! Concordance's load file. It has no escapes, so its three special characters are spelled out
//! where data has them.

const QUOTE: char = 'þ';
const SEPARATOR: char = '\u{14}';
const LINE_BREAK: char = '®';

pub fn push_row(rows: &mut String, values: &[impl AsRef<str>]) {
    for (column, value) in values.iter().enumerate() {
        rows.extend((column > 0).then_some(SEPARATOR));
        rows.push(QUOTE);
        let mut characters = value.as_ref().chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                QUOTE => rows.push_str("th"),
                LINE_BREAK => rows.push_str("(R)"),
                '\r' if characters.peek() == Some(&'\n') => {}
                '\r' | '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => rows.push(LINE_BREAK),
                other if other.is_control() => rows.push(' '),
                other => rows.push(other),
            }
        }
        rows.push(QUOTE);
    }
    rows.push_str("\r\n");
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_with;

    proptest! {
        #![proptest_config(seeded_with(8))]

        #[test]
        fn no_value_breaks_its_row(values in prop::collection::vec("[aþ®\u{14}\r\n\u{2028}\u{b}]*", 1..5)) {
            let mut row = String::new();
            push_row(&mut row, &values);
            let row = row.strip_suffix("\r\n").unwrap();
            let breaks = ['\r', '\n', '\u{2028}', '\u{b}'];
            prop_assert!(!row.contains(breaks));
            prop_assert_eq!(row.split(SEPARATOR).count(), values.len());
            prop_assert_eq!(row.matches(QUOTE).count(), 2 * values.len());
        }
    }
}
