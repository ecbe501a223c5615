//! A query's structure before fields give its terms a meaning, and what both grammars use to
//! build it.

use super::characters::is_dash;
use super::error::{Fault, Span, cite};
use super::fields::Field;
use super::token::{Kind, Nearness, Token};
use crate::model::Limits;

/// Whatever the limit is set to, recursion over a deeper tree could overflow a thread's stack.
const DEEPEST_SAFE_LEVEL: u32 = 128;

pub struct Expression<'a> {
    pub shape: Shape<'a>,
    pub span: Span,
    levels: u32,
}

pub enum Shape<'a> {
    Leaf(Leaf<'a>),
    Field(&'a Field, Box<Expression<'a>>),
    And(Vec<Expression<'a>>),
    Or(Vec<Expression<'a>>),
    Not(Box<Expression<'a>>),
    Preferring(Box<Expression<'a>>, Vec<Expression<'a>>),
    Boost(Box<Expression<'a>>, f32),
    Near { sides: Box<[Expression<'a>; 2]>, nearness: Nearness, negated: bool },
}

pub struct Leaf<'a> {
    /// One token, or the several that make a phrase in `dtsearch`.
    pub tokens: &'a [Token<'a>],
    /// Lucene's `~N`.
    pub tilde: Option<&'a Token<'a>>,
}

impl<'a> Leaf<'a> {
    pub fn first(&self) -> &'a Token<'a> {
        &self.tokens[0]
    }

    pub fn span(&self) -> Span {
        let last = self.tilde.unwrap_or(&self.tokens[self.tokens.len() - 1]);
        self.first().span.through(last.span)
    }

    pub fn text(&self) -> String {
        self.tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
    }

    pub fn is_lone_star(&self) -> bool {
        matches!(self.tokens, [Token { kind: Kind::Word, text: "*", .. }]) && self.tilde.is_none()
    }
}

/// A place in the tokens. It refuses to build anything deeper than the limit.
pub struct Cursor<'a> {
    tokens: &'a [Token<'a>],
    position: usize,
    open_groups: u32,
    level_limit: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token<'a>], limits: &Limits) -> Self {
        let level_limit = limits.query_levels.min(DEEPEST_SAFE_LEVEL);
        Self { tokens, position: 0, open_groups: 0, level_limit }
    }

    pub fn rest(&self) -> &'a [Token<'a>] {
        &self.tokens[self.position..]
    }

    pub fn take(&mut self, count: usize) -> &'a [Token<'a>] {
        let taken = &self.rest()[..count];
        self.position += count;
        taken
    }

    pub fn take_if(&mut self, wanted: impl Fn(&Kind) -> bool) -> Option<&'a Token<'a>> {
        let token = self.rest().first().filter(|token| wanted(&token.kind))?;
        self.position += 1;
        Some(token)
    }

    pub fn is_at_end_of_group(&self) -> bool {
        self.rest().first().is_none_or(|token| token.kind == Kind::Close)
    }

    /// After an operand, passes over a full stop or comma, and over `&` or a dash before another.
    pub fn skip_punctuation(&mut self) {
        while let [Token { kind: Kind::Word, text, .. }, following @ ..] = self.rest() {
            let joins = *text == "&" || text.chars().all(|c| is_dash(c) || matches!(c, '/' | ':'));
            let ends = text.chars().all(|c| matches!(c, '.' | ',' | ';' | '…'));
            if !(ends || joins && following.first().is_some_and(Token::starts_operand)) {
                return;
            }
            self.position += 1;
        }
    }

    pub fn open_group(&mut self) -> Result<Option<Span>, Fault> {
        let Some(open) = self.take_if(|kind| *kind == Kind::Open) else {
            return Ok(None);
        };
        self.open_groups += 1;
        self.check_levels(self.open_groups, open.span)?;
        Ok(Some(open.span))
    }

    /// Returns the span of the whole group.
    pub fn close_group(&mut self, open: Span) -> Result<Span, Fault> {
        self.open_groups -= 1;
        match self.take_if(|kind| *kind == Kind::Close) {
            Some(close) => Ok(open.through(close.span)),
            None => Err(Fault::new(open, "This parenthesis is never closed.")
                .suggest("Add `)` where the group ends.")),
        }
    }

    pub fn finish(&self) -> Result<(), Fault> {
        match self.rest().first() {
            None => Ok(()),
            Some(close) => Err(Fault::new(close.span, "This parenthesis closes nothing.")
                .suggest("Remove it, or add `(` where the group starts.")),
        }
    }

    /// The fault when a term should come next and does not.
    pub fn missing_term(&self) -> Fault {
        let (token, side) = match (self.tokens[..self.position].last(), self.rest().first()) {
            (Some(previous), _) if self.is_at_end_of_group() => (previous, "after"),
            (_, Some(next)) => (next, "before"),
            (_, None) => return Fault::new(Span::new(0, 0), "The query is empty."),
        };
        let fault =
            Fault::new(token.span, format!("A term is missing {side} {}.", cite(token.text)));
        if token.text.chars().all(char::is_alphabetic) {
            return fault.suggest("Add one, or put the word in quotes to search for it.");
        }
        fault.suggest("Add one, or remove this.")
    }

    pub fn leaf(&self, leaf: Leaf<'a>) -> Expression<'a> {
        Expression { span: leaf.span(), shape: Shape::Leaf(leaf), levels: 0 }
    }

    pub fn build(&self, shape: Shape<'a>, span: Span) -> Result<Expression<'a>, Fault> {
        let deepest =
            |parts: &[Expression]| parts.iter().map(|part| part.levels).max().unwrap_or(0);
        let levels = match &shape {
            Shape::Leaf(_) => 0,
            Shape::Field(_, inner) => inner.levels,
            Shape::Not(inner) | Shape::Boost(inner, _) => inner.levels + 1,
            Shape::And(parts) | Shape::Or(parts) => deepest(parts) + 1,
            Shape::Preferring(required, optional) => required.levels.max(deepest(optional)) + 1,
            Shape::Near { sides, .. } => deepest(&sides[..]) + 1,
        };
        self.check_levels(levels, span)?;
        Ok(Expression { shape, span, levels })
    }

    /// One or more parts under `Shape::And` or `Shape::Or`. A single part stands for itself.
    pub fn join(
        &self,
        operator: fn(Vec<Expression<'a>>) -> Shape<'a>,
        mut parts: Vec<Expression<'a>>,
    ) -> Result<Expression<'a>, Fault> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let start = parts.iter().map(|part| part.span.start).min().unwrap_or(0);
        let end = parts.iter().map(|part| part.span.end).max().unwrap_or(0);
        self.build(operator(parts), Span::new(start, end))
    }

    fn check_levels(&self, levels: u32, span: Span) -> Result<(), Fault> {
        let limit = self.level_limit;
        if levels <= limit {
            return Ok(());
        }
        let message = format!("The query nests more than {limit} levels (the limit query_levels).");
        Err(Fault::new(span, message).suggest("Write `a OR b OR c` as one flat list."))
    }
}
