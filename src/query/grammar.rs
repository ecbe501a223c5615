//! The grammar of `simple` and `dtsearch`, loosest first:
//!
//! ```text
//! all       = any (AND? any)*
//! any       = negation (OR negation)*
//! negation  = NOT* proximity
//! proximity = operand (NOT? W/N operand)*
//! operand   = field? ("(" all ")" | term)
//! ```

use super::Syntax;
use super::error::{Fault, Warnings, cite};
use super::expression::{Cursor, Expression, Leaf, Shape};
use super::fields::Field;
use super::token::{Kind, Token};
use super::tree::TextField;

pub fn parse<'a>(
    cursor: Cursor<'a>,
    syntax: Syntax,
    warnings: &mut Warnings,
) -> Result<Expression<'a>, Fault> {
    let mut parser = Parser { cursor, syntax, warnings, seen: Seen::default() };
    let expression = parser.all()?;
    parser.cursor.finish()?;
    Ok(expression)
}

/// The operators that stand directly in the group being read.
#[derive(Default)]
struct Seen {
    and: bool,
    or: bool,
    proximity: bool,
    /// The last operand was a field and its term.
    fielded_last: bool,
}

struct Parser<'a, 'w> {
    cursor: Cursor<'a>,
    syntax: Syntax,
    warnings: &'w mut Warnings,
    seen: Seen,
}

impl<'a> Parser<'a, '_> {
    fn all(&mut self) -> Result<Expression<'a>, Fault> {
        let outer = std::mem::take(&mut self.seen);
        let mut parts = vec![self.any()?];
        while !self.cursor.is_at_end_of_group() {
            if self.cursor.take_if(|kind| *kind == Kind::And).is_none() {
                self.check_implied_and()?;
            }
            self.seen.and = true;
            parts.push(self.any()?);
        }
        let seen = std::mem::replace(&mut self.seen, outer);
        if seen.and && seen.or {
            self.warn_of_mixing("OR", "AND");
        }
        if seen.proximity && (seen.and || seen.or) {
            self.warn_of_mixing("Proximity", if seen.or { "OR" } else { "AND" });
        }
        self.cursor.join(Shape::And, parts)
    }

    fn warn_of_mixing(&mut self, tighter: &str, looser: &str) {
        self.warnings.add(format!(
            "{tighter} is mixed with {looser} without parentheses, and binds tighter. Check the reading."
        ));
    }

    /// In `dtsearch`, words side by side are a phrase. Other neighbours mean AND only where no
    /// phrase can be meant: before NOT, or beside a field.
    fn check_implied_and(&mut self) -> Result<(), Fault> {
        let next = &self.cursor.rest()[0];
        if self.syntax == Syntax::Simple || matches!(next.kind, Kind::Not | Kind::Field(_)) {
            return Ok(());
        }
        if !self.seen.fielded_last {
            let message = format!("An operator is missing before {}.", cite(next.text));
            return Err(Fault::new(next.span, message).suggest(
                "Add AND, OR, or PRE/1 for a phrase. If the parentheses are text, put the term in quotes.",
            ));
        }
        if next.is_text() {
            self.warnings.add(format!(
                "{} is not part of the field before it, and is joined to it with AND. Put a value of several words in quotes.",
                cite(next.text)
            ));
        }
        Ok(())
    }

    fn any(&mut self) -> Result<Expression<'a>, Fault> {
        let mut parts = Vec::new();
        loop {
            let is_negated = self.cursor.rest().first().is_some_and(|next| next.kind == Kind::Not);
            parts.push(self.negation()?);
            if self.cursor.take_if(|kind| *kind == Kind::Or).is_none() {
                return self.cursor.join(Shape::Or, parts);
            }
            self.seen.or = true;
            if is_negated {
                self.warn_of_mixing("NOT", "OR");
            }
        }
    }

    fn negation(&mut self) -> Result<Expression<'a>, Fault> {
        let count = self.cursor.rest().iter().take_while(|token| token.kind == Kind::Not).count();
        let nots = self.cursor.take(count);
        let mut expression = self.proximity(count > 0)?;
        for not in nots.iter().rev() {
            let span = not.span.through(expression.span);
            expression = self.cursor.build(Shape::Not(Box::new(expression)), span)?;
        }
        Ok(expression)
    }

    fn proximity(&mut self, follows_not: bool) -> Result<Expression<'a>, Fault> {
        let mut left = self.operand()?;
        let mut is_chain = false;
        loop {
            let (nearness, negated) = match self.cursor.rest() {
                [Token { kind: Kind::Near(nearness), .. }, ..] => (*nearness, false),
                [Token { kind: Kind::Not, .. }, Token { kind: Kind::Near(nearness), .. }, ..] => {
                    (*nearness, true)
                }
                _ => return Ok(left),
            };
            self.cursor.take(1 + usize::from(negated));
            if let Some(not) = self.cursor.take_if(|kind| *kind == Kind::Not) {
                return Err(Fault::new(not.span, "NOT cannot follow a proximity operator.")
                    .suggest("Write `a NOT W/5 b` for an a that has no b near it."));
            }
            let right = self.operand()?;
            let span = left.span.through(right.span);
            let sides = Box::new([left, right]);
            left = self.cursor.build(Shape::Near { sides, nearness, negated }, span)?;
            self.seen.proximity = true;
            if follows_not {
                self.warn_of_mixing("Proximity", "NOT");
            }
            if std::mem::replace(&mut is_chain, true) {
                self.warnings.add(
                    "Proximity operators without parentheses apply from left to right. Check the reading.",
                );
            }
        }
    }

    fn operand(&mut self) -> Result<Expression<'a>, Fault> {
        let operand = match self.cursor.rest() {
            [Token { kind: Kind::Field(field), span, .. }, following @ ..] => {
                self.cursor.take(1);
                self.check_end_of_field(field, following)?;
                let inner = self.group_or_term(false)?;
                let span = span.through(inner.span);
                self.cursor.build(Shape::Field(field, Box::new(inner)), span)?
            }
            _ => self.group_or_term(self.syntax == Syntax::Dtsearch)?,
        };
        self.seen.fielded_last = matches!(operand.shape, Shape::Field(..));
        self.cursor.skip_punctuation();
        Ok(operand)
    }

    /// In `dtsearch`, `subject:price cap` may be one phrase or two conditions.
    fn check_end_of_field(&self, field: &Field, following: &[Token]) -> Result<(), Fault> {
        let (Syntax::Dtsearch, Field::Text(text_field), [value, next, ..]) =
            (self.syntax, field, following)
        else {
            return Ok(());
        };
        let is_address = matches!(text_field, TextField::People(_)) && value.text.contains('@');
        let next_is_word = next.is_text() && !next.text.chars().all(|c| ".,;".contains(c));
        if value.kind != Kind::Word || is_address || !next_is_word {
            return Ok(());
        }
        let (name, value_text, next_text) = (field.prefix(), value.text, next.text);
        let message = format!("It is unclear whether {} belongs to `{name}`.", cite(next_text));
        Err(Fault::new(next.span, message).suggest(format!(
            "Write {} or {}.",
            cite(&format!("{name}\"{value_text} {next_text}\"")),
            cite(&format!("{name}{value_text} AND {next_text}"))
        )))
    }

    fn group_or_term(&mut self, words_join: bool) -> Result<Expression<'a>, Fault> {
        if let Some(open) = self.cursor.open_group()? {
            let mut group = self.all()?;
            group.span = self.cursor.close_group(open)?;
            return Ok(group);
        }
        let rest = self.cursor.rest();
        let count = match rest.first().map(|token| &token.kind) {
            Some(Kind::Word | Kind::Quoted) if words_join => {
                rest.iter().take_while(|token| token.is_text()).count()
            }
            Some(Kind::Word | Kind::Quoted | Kind::Range(..)) => 1,
            Some(Kind::FirstWord | Kind::LastWord) => 1,
            _ => return Err(self.cursor.missing_term()),
        };
        let tokens = self.cursor.take(count);
        if tokens.iter().filter(|token| token.kind == Kind::Quoted).count() > 1 {
            self.warnings.add(
                "Quoted phrases side by side are one longer phrase. Put AND or OR between separate ones.",
            );
        }
        Ok(self.cursor.leaf(Leaf { tokens, tilde: None }))
    }
}
