//! Matches a wildcard in time linear in the word.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::tree::Piece;

/// What follows the prefix in every match of a term.
#[derive(Default)]
pub struct Stencil {
    /// Bytes, and `None` for one character of any kind.
    pub places: Vec<Option<u8>>,
    /// Whether every word that goes on so is a match.
    pub is_enough: bool,
}

pub struct Wildcard {
    /// Before the first `*`.
    head: Vec<Piece>,
    /// The texts between stars, in order.
    inner: Vec<String>,
    /// After the last `*`, if there is one.
    tail: Option<Vec<Piece>>,
}

impl Wildcard {
    /// `None` if there is a `?` or `=` between two stars: only an automaton keeps that linear.
    pub fn new(pieces: &[Piece]) -> Option<Self> {
        let mut runs = pieces.split(|piece| *piece == Piece::AnyRun);
        let head = runs.next()?.to_vec();
        let tail = runs.next_back().map(<[Piece]>::to_vec);
        let mut inner = Vec::new();
        for run in runs {
            let [Piece::Literal(text)] = run else { return None };
            inner.push(text.clone());
        }
        Some(Self { head, inner, tail })
    }

    pub fn stencil(&self) -> Stencil {
        let spell = |piece: &Piece| match piece {
            Piece::Literal(text) => text.bytes().map(Some).collect(),
            _ => vec![None],
        };
        let ends_open = self.inner.is_empty() && self.tail.as_ref().is_some_and(Vec::is_empty);
        let is_enough = ends_open && !self.head.contains(&Piece::Digit);
        Stencil { places: self.head.iter().flat_map(spell).collect(), is_enough }
    }

    pub fn matches(&self, word: &str) -> bool {
        self.unmatched_middle(word).is_some_and(|middle| self.tail.is_some() || middle.is_empty())
    }

    fn unmatched_middle<'a>(&self, mut text: &'a str) -> Option<&'a str> {
        for piece in &self.head {
            text = match piece {
                Piece::Literal(literal) => text.strip_prefix(literal.as_str())?,
                sign => text.strip_prefix(|character| stands_for(sign, character))?,
            };
        }
        for piece in self.tail.iter().flatten().rev() {
            text = match piece {
                Piece::Literal(literal) => text.strip_suffix(literal.as_str())?,
                sign => text.strip_suffix(|character| stands_for(sign, character))?,
            };
        }
        // Taking the first place of each text leaves the most room for the rest.
        for literal in &self.inner {
            text = text.split_once(literal.as_str())?.1;
        }
        Some(text)
    }
}

fn stands_for(sign: &Piece, character: char) -> bool {
    *sign == Piece::AnyCharacter
        || character.is_numeric() && character.general_category() == GeneralCategory::DecimalNumber
}

pub fn to_regex(pieces: &[Piece]) -> String {
    let mut pattern = String::from("(?s)");
    for piece in pieces {
        match piece {
            Piece::Literal(text) => pattern.push_str(&regex::escape(text)),
            Piece::AnyRun => pattern.push_str(".*"),
            Piece::AnyCharacter => pattern.push('.'),
            Piece::Digit => pattern.push_str(r"\d"),
        }
    }
    pattern
}
