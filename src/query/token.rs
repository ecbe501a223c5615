//! What the lexer gives to the grammars.

use std::ops::Bound;

use super::error::Span;
use super::fields::Field;

#[derive(Debug, Clone, PartialEq)]
pub enum Kind<'a> {
    Open,
    Close,
    And,
    Or,
    /// `NOT`, `-`, or Lucene's `!`.
    Not,
    /// Lucene's `+`.
    Required,
    Near(Nearness),
    FirstWord,
    LastWord,
    Field(Field),
    Word,
    Quoted,
    /// Lucene's `/…/`.
    Regex,
    Range(Bound<&'a str>, Bound<&'a str>),
    /// Lucene's `~`, with its number.
    Tilde(Option<u32>),
    Boost(f32),
    /// Lucene's `*:*`.
    Everything,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Nearness {
    pub distance: u32,
    pub ordered: bool,
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    /// As typed, without the quotes or slashes around it. Lucene's escapes are still in it.
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Quoted)
    }

    pub fn starts_operand(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Close | Kind::And | Kind::Or | Kind::Near(_) | Kind::Tilde(_) | Kind::Boost(_)
        )
    }
}
