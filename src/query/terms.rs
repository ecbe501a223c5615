//! Typed text as the terms of a phrase: split into words as mail is, with wildcards and other
//! signs kept on the words that they touch.

use super::Syntax;
use super::characters::is_number;
use super::error::{Fault, Span, Warnings, cite};
use super::token::{Kind, Token};
use super::tree::{Piece, Term};
use crate::text::{Words, is_separator, stands_alone};

/// Adds a piece, merging neighbours of one kind so that a term has only one spelling.
pub fn push_piece(pieces: &mut Vec<Piece>, piece: Piece) {
    match (pieces.last_mut(), piece) {
        (Some(Piece::AnyRun), Piece::AnyRun) => {}
        (Some(Piece::Literal(last)), Piece::Literal(more)) => last.push_str(&more),
        (_, piece) => pieces.push(piece),
    }
}

pub fn term_of(pieces: Vec<Piece>) -> Term {
    match &pieces[..] {
        [Piece::Literal(whole)] => Term::Exact(whole.clone()),
        _ => Term::Wildcard(pieces),
    }
}

/// The characters of typed text, each with whether a Lucene backslash made it literal.
pub fn unescape(text: &str, syntax: Syntax) -> impl Iterator<Item = (char, bool)> {
    let mut characters = text.chars();
    std::iter::from_fn(move || match characters.next()? {
        '\\' if syntax == Syntax::Lucene => {
            let code = characters.as_str().strip_prefix('u').and_then(|rest| rest.get(..4));
            match code.and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?)) {
                Some(coded) => characters.nth("uXXXX".len() - 1).map(|_| (coded, true)),
                None => Some((characters.next().unwrap_or('\\'), true)),
            }
        }
        character => Some((character, false)),
    })
}

/// The words of a word or quoted token. There may be none.
pub fn split_into_terms(
    token: &Token,
    syntax: Syntax,
    warnings: &mut Warnings,
) -> Result<Vec<Term>, Fault> {
    let mut splitter = Splitter {
        span: token.span,
        terms: Vec::new(),
        pieces: Vec::new(),
        fuzziness: None,
        follows_lone_character: false,
    };
    if syntax != Syntax::Dtsearch {
        splitter.read(token.text, syntax)?;
        return Ok(splitter.terms);
    }
    for chunk in token.text.split_whitespace() {
        match chunk.strip_prefix("##") {
            Some(regex) if token.kind == Kind::Quoted => {
                splitter.terms.push(Term::Regex(regex.to_owned()));
            }
            _ => splitter.read(chunk, syntax)?,
        }
    }
    let is_percentage = |term: &Term| matches!(term, Term::Fuzzy { word, fixed, .. } if is_number(word) && *fixed == word.len());
    if splitter.terms.iter().any(is_percentage) {
        warnings.add(format!(
            "In {}, `%` allows one more character. Leave it out to find a percentage.",
            cite(token.text)
        ));
    }
    Ok(splitter.terms)
}

struct Splitter {
    span: Span,
    terms: Vec<Term>,
    /// The word being read.
    pieces: Vec<Piece>,
    /// How many of its characters precede its first `%`, and how many `%` it has.
    fuzziness: Option<(usize, u8)>,
    /// It touches a character that is a word by itself, as in Han.
    follows_lone_character: bool,
}

impl Splitter {
    fn read(&mut self, text: &str, syntax: Syntax) -> Result<(), Fault> {
        let is_sign = |character| match character {
            '*' | '?' => true,
            '~' => syntax != Syntax::Lucene,
            '=' | '!' | '%' => syntax == Syntax::Dtsearch,
            _ => false,
        };
        let mut literal = String::new();
        let mut characters = unescape(text, syntax).peekable();
        while let Some((character, is_escaped)) = characters.next() {
            if is_escaped || !is_sign(character) {
                literal.push(character);
                continue;
            }
            self.read_literal(&std::mem::take(&mut literal))?;
            let is_final = !self.pieces.is_empty()
                && characters.peek().is_none_or(|(next, _)| is_separator(*next));
            match character {
                '*' => push_piece(&mut self.pieces, Piece::AnyRun),
                '?' => self.pieces.push(Piece::AnyCharacter),
                '=' => self.pieces.push(Piece::Digit),
                '!' if is_final => push_piece(&mut self.pieces, Piece::AnyRun),
                '~' if is_final => self.end_stem()?,
                '%' => self.allow_edit(),
                _ => self.end_word(false)?,
            }
        }
        self.read_literal(&literal)?;
        self.end_word(false)
    }

    fn read_literal(&mut self, text: &str) -> Result<(), Fault> {
        let mut words = Words::new(text);
        let mut word = String::new();
        let mut end = None;
        while let Some(range) = words.next_into(&mut word) {
            let word = std::mem::take(&mut word);
            if end.is_some() || text[..range.start].contains(is_separator) {
                self.end_word(false)?;
            }
            if word.starts_with(stands_alone) {
                self.end_word(true)?;
                self.terms.push(Term::Exact(word));
                self.follows_lone_character = true;
            } else {
                push_piece(&mut self.pieces, Piece::Literal(word));
            }
            end = Some(range.end);
        }
        if text[end.unwrap_or(0)..].contains(is_separator) {
            self.end_word(false)?;
        }
        Ok(())
    }

    fn allow_edit(&mut self) {
        self.fuzziness = Some(match (self.fuzziness, &self.pieces[..]) {
            (Some((fixed, edits)), _) => (fixed, edits.saturating_add(1)),
            (None, [Piece::Literal(prefix)]) => (prefix.chars().count(), 1),
            (None, _) => (0, 1),
        });
    }

    fn end_stem(&mut self) -> Result<(), Fault> {
        let (Term::Exact(word), None) = (term_of(std::mem::take(&mut self.pieces)), self.fuzziness)
        else {
            return Err(Fault::new(self.span, "`~` must end a plain word.")
                .suggest("Use either `~` or a wildcard or `%` on one word."));
        };
        self.terms.push(Term::Stem(word));
        self.end_word(false)
    }

    fn end_word(&mut self, precedes_lone_character: bool) -> Result<(), Fault> {
        let pieces = std::mem::take(&mut self.pieces);
        let follows_lone_character = std::mem::take(&mut self.follows_lone_character);
        if let Some((fixed, edits)) = self.fuzziness.take() {
            let Term::Exact(word) = term_of(pieces) else {
                return Err(Fault::new(self.span, "`%` must be part of a plain word.")
                    .suggest("Write `ba%nana` to allow one edit after `ba`, or leave it out."));
            };
            self.terms.push(Term::Fuzzy { word, fixed, edits });
            return Ok(());
        }
        let only_signs = !pieces.iter().any(|piece| matches!(piece, Piece::Literal(_)));
        if only_signs && (follows_lone_character || precedes_lone_character) {
            return self.add_signs_among_lone_characters(
                pieces,
                follows_lone_character && precedes_lone_character,
            );
        }
        if !pieces.is_empty() {
            self.terms.push(term_of(pieces));
        }
        Ok(())
    }

    /// Where each character is a word, so is each `?`, and a `*` at either end adds nothing.
    fn add_signs_among_lone_characters(
        &mut self,
        signs: Vec<Piece>,
        is_between: bool,
    ) -> Result<(), Fault> {
        for sign in signs {
            if sign != Piece::AnyRun {
                self.terms.push(Term::Wildcard(vec![sign]));
            } else if is_between {
                let message = "In this script each character is a word, so `*` cannot join two.";
                return Err(Fault::new(self.span, message)
                    .suggest("Use `?` for each unknown character, or a proximity search."));
            }
        }
        Ok(())
    }
}
