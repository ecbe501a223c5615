//! Tells a list's numbers and bullets from terms that only look like them.

use std::collections::HashSet;

use super::{continues_query, trim};
use crate::query::characters::{is_dash, is_number, is_quote, is_space};

/// The last two are what Word's Symbol and Wingdings bullets paste as.
const BULLETS: [char; 11] = ['•', '·', '▪', '◦', '‣', '●', '○', '■', '➢', '\u{F0B7}', '\u{F0A7}'];

/// What the list as a whole says about its doubtful markers.
#[derive(Default)]
pub struct Numbering {
    /// The labels that lines start with before a full stop, in lower case.
    labels: HashSet<String>,
    /// Several lines have bullets, so an `o` is the one that Word gives a second level.
    has_bullets: bool,
}

pub fn has_marker(text: &str) -> bool {
    Numbering::default().strip_marker(text).len() != text.len()
}

impl Numbering {
    pub fn of(lines: &[String]) -> Self {
        let labels = lines.iter().filter_map(|line| line.split_once('.'));
        let labels = labels.filter(|(label, _)| is_label(label));
        let is_bulleted =
            |line: &&String| line.starts_with(BULLETS) || line.split(is_space).next() == Some("o");
        Self {
            labels: labels.map(|(label, _)| label.to_lowercase()).collect(),
            has_bullets: lines.iter().filter(is_bulleted).count() > 1,
        }
    }

    pub fn strip_marker<'a>(&self, line: &'a str) -> &'a str {
        if let Some(term) = line.strip_prefix(BULLETS) {
            return term;
        }
        let (first, rest) = line.split_at(line.find(is_space).unwrap_or(line.len()));
        let term = trim(rest);
        let is_marker = if rest.trim_start_matches(' ').starts_with('\t') {
            is_marker_before_tab(first)
        } else {
            !continues_query(term) && self.is_marker_before_space(first, term)
        };
        if is_marker { term } else { strip_touching_number(line) }
    }

    fn is_marker_before_space(&self, first: &str, term: &str) -> bool {
        if let Some(label) = first.strip_suffix(')') {
            let label = label.strip_prefix('(').unwrap_or(label);
            let is_area_code = label.len() == 3 && term.starts_with(|c: char| c.is_ascii_digit());
            return is_label(label) && !is_area_code && (!term.is_empty() || is_number(label));
        }
        match first.strip_suffix('.') {
            Some(label) if label.len() == 1 && !is_number(label) => self.is_letter_of_list(label),
            Some(label) => is_label(label),
            None => (is_sign_bullet(first) || first == "o" && self.has_bullets) && !term.is_empty(),
        }
    }

    /// `J. Smith` and `v. Jones` are terms, unless the list has the label that comes before.
    fn is_letter_of_list(&self, label: &str) -> bool {
        let has = |label: &str| self.labels.contains(label);
        match (label, label.to_ascii_lowercase().as_bytes()) {
            ("a" | "i", _) => true,
            (_, b"a") => has("b"),
            (_, b"i") if has("ii") => true,
            (_, b"v") if has("iv") => true,
            (_, b"x") if has("ix") => true,
            (_, &[letter @ b'b'..=b'z']) => (b'a'..letter).all(|c| has(&char::from(c).to_string())),
            _ => false,
        }
    }
}

/// `7`, `2.1`, `b`, `aa` or `iv`.
fn is_label(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let is_letter = match lower.as_bytes() {
        [letter] => letter.is_ascii_alphabetic(),
        [first, second] => first.is_ascii_alphabetic() && first == second,
        _ => false,
    };
    let units = lower.trim_start_matches('l').trim_start_matches('x');
    let is_roman = (2..=7).contains(&lower.len())
        && ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"].contains(&units);
    is_letter || is_roman || text.split('.').all(|part| is_number(part) && part.len() <= 5)
}

fn is_sign_bullet(text: &str) -> bool {
    text == "*" || text.strip_prefix(is_dash) == Some("")
}

/// Word puts a tab after every kind of marker, and a term has no use for one.
fn is_marker_before_tab(first: &str) -> bool {
    let label = first.trim_start_matches(['(', '[', '#']).trim_end_matches([')', ']', '.']);
    is_label(label) || is_sign_bullet(first) || matches!(first, "§" | "Ø")
}

/// `1)term`, `1."a phrase"` and `1.(a OR b)`, but not `10.5` or `3.com`.
fn strip_touching_number(line: &str) -> &str {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let opens_term = |term: &&str| term.starts_with(|c| c == '(' || is_quote(c));
    let term = after_digits.strip_prefix(')').or(after_digits.strip_prefix('.').filter(opens_term));
    term.filter(|_| after_digits.len() < line.len()).unwrap_or(line)
}
