//! Decides which words of a dictionary a term stands for.

use std::ops::{Bound, RangeBounds};

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::error::cite;
use super::stems::Stems;
use super::tree::{Piece, Term};
use super::wildcard::{self, Stencil, Wildcard};
use crate::schema::Language;
use crate::text::{Words, fold_value, is_separator};

const MOST_EDITS: usize = 10;

/// Every folded word or value that a term stands for.
pub struct TermMatcher {
    prefix: String,
    stencil: Stencil,
    test: Test,
}

/// What a word that starts with the prefix must also pass.
enum Test {
    NothingMore,
    Anything,
    Wildcard(Wildcard),
    Regex(Regex),
    Stem(Stems),
    Fuzzy { rest: Vec<char>, edits: usize },
    Range(Bound<String>, Bound<String>),
}

impl TermMatcher {
    pub fn new(term: &Term, stemming: Language) -> Result<Self, String> {
        let (prefix, test) = match term {
            Term::Exact(word) => (word.clone(), Test::NothingMore),
            Term::Wildcard(pieces) => wildcard_test(pieces)?,
            Term::Stem(word) => {
                let stems = Stems::of(word, stemming);
                (stems.prefix().to_owned(), Test::Stem(stems))
            }
            Term::Fuzzy { edits, .. } if usize::from(*edits) > MOST_EDITS => {
                return Err(format!("A fuzzy term allows at most {MOST_EDITS} edits."));
            }
            Term::Fuzzy { word, fixed, edits } => {
                let rest = word.chars().skip(*fixed).collect();
                (word.chars().take(*fixed).collect(), Test::Fuzzy { rest, edits: (*edits).into() })
            }
            Term::Regex(pattern) => {
                (prefix_of_regex(&parse_regex(pattern)?), Test::Regex(compile(pattern, true)?))
            }
            Term::Range { low, high } => {
                (prefix_of_range(low, high), Test::Range(low.clone(), high.clone()))
            }
        };
        let stencil = match &test {
            Test::Wildcard(wildcard) => wildcard.stencil(),
            _ => Stencil { places: Vec::new(), is_enough: matches!(test, Test::Anything) },
        };
        Ok(Self { prefix, stencil, test })
    }

    /// Every match starts with this.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn stencil(&self) -> &Stencil {
        &self.stencil
    }

    pub fn matches(&self, word: &str) -> bool {
        let Some(rest) = word.strip_prefix(self.prefix.as_str()) else {
            return false;
        };
        match &self.test {
            Test::NothingMore => rest.is_empty(),
            Test::Anything => true,
            Test::Wildcard(wildcard) => wildcard.matches(rest),
            Test::Regex(regex) => regex.is_match(word),
            Test::Stem(stems) => stems.is_shared_by(word),
            Test::Fuzzy { rest: wanted, edits } => is_within_edits(wanted, rest, *edits),
            Test::Range(low, high) => {
                let bounds = (low.as_ref().map(String::as_str), high.as_ref().map(String::as_str));
                RangeBounds::<str>::contains(&bounds, word)
            }
        }
    }
}

fn wildcard_test(pieces: &[Piece]) -> Result<(String, Test), String> {
    let (prefix, rest) = match pieces {
        [Piece::Literal(prefix), rest @ ..] => (prefix.clone(), rest),
        _ => (String::new(), pieces),
    };
    let test = match Wildcard::new(rest) {
        _ if rest == [Piece::AnyRun] => Test::Anything,
        Some(wildcard) => Test::Wildcard(wildcard),
        None => Test::Regex(compile(&wildcard::to_regex(pieces), false)?),
    };
    Ok((prefix, test))
}

fn prefix_of_range(low: &Bound<String>, high: &Bound<String>) -> String {
    let (
        Bound::Included(low) | Bound::Excluded(low),
        Bound::Included(high) | Bound::Excluded(high),
    ) = (low, high)
    else {
        return String::new();
    };
    low.chars().zip(high.chars()).take_while(|(a, b)| a == b).map(|(shared, _)| shared).collect()
}

/// Optimal string alignment, as in Lucene: an edit adds, drops or changes a character, or swaps
/// two neighbours. Only the band of the table within `edits` of its diagonal is filled.
fn is_within_edits(wanted: &[char], word: &str, edits: usize) -> bool {
    const FAR: usize = usize::MAX / 2;
    if word.len() + edits < wanted.len() {
        return false;
    }
    let length = word.chars().count();
    if length.abs_diff(wanted.len()) > edits {
        return false;
    }
    // After `read` characters of the word, slot s is the distance to `read + s - edits - 1`
    // characters of `wanted`. The slots at both ends stay far.
    let mut row = [FAR; 2 * MOST_EDITS + 3];
    let mut earlier_row = row;
    for taken in 0..=edits.min(wanted.len()) {
        row[edits + 1 + taken] = taken;
    }
    let mut previous = None;
    for (read, character) in (1..).zip(word.chars()) {
        let mut next = [FAR; 2 * MOST_EDITS + 3];
        for slot in 1..=2 * edits + 1 {
            let taken = usize::checked_sub(read + slot, edits + 1);
            let Some(taken) = taken.filter(|taken| *taken <= wanted.len()) else { continue };
            let mut distance = row[slot + 1].min(next[slot - 1]) + 1;
            if taken >= 1 {
                distance = distance.min(row[slot] + usize::from(wanted[taken - 1] != character));
            }
            if taken >= 2 && wanted[taken - 2] == character && Some(wanted[taken - 1]) == previous {
                distance = distance.min(earlier_row[slot] + 1);
            }
            next[slot] = distance;
        }
        if next[1..=2 * edits + 1].iter().all(|distance| *distance > edits) {
            return false;
        }
        (earlier_row, row, previous) = (row, next, Some(character));
    }
    row[edits + 1 + wanted.len() - length] <= edits
}

fn parse_regex(pattern: &str) -> Result<Hir, String> {
    regex_syntax::parse(pattern).map_err(|error| {
        let reason = match &error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        };
        format!("{} is not a regular expression: {reason}.", cite(pattern))
    })
}

fn compile(pattern: &str, any_case: bool) -> Result<Regex, String> {
    let whole =
        RegexBuilder::new(&format!(r"\A(?:{pattern})\z")).case_insensitive(any_case).build();
    whole.map_err(|_| "This pattern is too complex to run; make it shorter.".to_owned())
}

fn prefix_of_regex(regex: &Hir) -> String {
    match regex.kind() {
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0).to_ascii_lowercase();
            let is_folded = |c: &char| c.is_ascii() || fold_value(&c.to_string()) == c.to_string();
            text.chars().take_while(is_folded).collect()
        }
        HirKind::Concat(parts) => {
            let first = parts.iter().find(|part| !matches!(part.kind(), HirKind::Look(_)));
            first.map(prefix_of_regex).unwrap_or_default()
        }
        HirKind::Capture(capture) => prefix_of_regex(&capture.sub),
        _ => String::new(),
    }
}

/// Refuses an expression that needs what no folded word holds, which would quietly find nothing.
pub fn check_regex_fits_words(pattern: &str) -> Result<(), String> {
    let regex = parse_regex(pattern)?;
    if regex.properties().maximum_len() != Some(0) && can_match_in_word(&regex) {
        return Ok(());
    }
    Err(format!(
        "{} can match no word. A regular expression sees one word at a time, without accents, spaces or punctuation.",
        cite(pattern)
    ))
}

fn can_match_in_word(regex: &Hir) -> bool {
    match regex.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => true,
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0).to_lowercase();
            let mut word = String::new();
            Words::new(&text).next_into(&mut word);
            word == text
        }
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| !(range.start()..=range.end()).all(is_separator))
        }
        HirKind::Repetition(repetition) => {
            repetition.min == 0 || can_match_in_word(&repetition.sub)
        }
        HirKind::Capture(capture) => can_match_in_word(&capture.sub),
        HirKind::Concat(parts) => parts.iter().all(can_match_in_word),
        HirKind::Alternation(parts) => parts.iter().any(can_match_in_word),
    }
}
