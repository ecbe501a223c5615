//! Gives each term of an expression the meaning that its field calls for.

mod conditions;
mod matching;
mod proximity;

use std::time::Instant;

use self::proximity::misplaced_edge;
use super::error::{Fault, Span, Warnings};
use super::expression::{Expression, Leaf, Shape};
use super::fields::Field;
use super::sizes::parse_size;
use super::terms::unescape;
use super::token::Kind;
use super::tree::{Query, TextField, ValueField};
use super::{Mention, ParseOptions};
use crate::model::{ContentHash, DocumentId};

static BARE: Field = Field::Text(TextField::Default);

pub fn lower(
    expression: &Expression,
    options: &ParseOptions,
    warnings: &mut Warnings,
) -> Result<(Query, Vec<Mention>), Fault> {
    let mut lowering = Lowering { options, warnings, started: Instant::now(), lists: Vec::new() };
    Ok((lowering.query(expression, &BARE)?, lowering.lists))
}

struct Lowering<'a> {
    options: &'a ParseOptions<'a>,
    warnings: &'a mut Warnings,
    started: Instant,
    lists: Vec<Mention>,
}

impl Lowering<'_> {
    fn query(&mut self, expression: &Expression, field: &Field) -> Result<Query, Fault> {
        Ok(match &expression.shape {
            Shape::Leaf(leaf) => {
                let query = self.leaf(leaf, field)?;
                if let Query::Listed(list, term) = &query {
                    self.lists.push(Mention { list: *list, term: term.clone(), span: leaf.span() });
                }
                query
            }
            Shape::Field(inner_field, inner) => self.query(inner, inner_field)?,
            Shape::And(parts) => Query::And(self.queries(parts, field)?),
            Shape::Or(parts) => Query::Or(self.queries(parts, field)?),
            Shape::Not(inner)
                if matches!(field, Field::Number(_)) && is_after_dash(inner, expression.span) =>
            {
                return Err(Fault::new(expression.span, "This dash may be a minus sign or NOT.")
                    .suggest("Write `\"-5\"` for the negative number, or `NOT 5`."));
            }
            Shape::Not(inner) => Query::Not(Box::new(self.query(inner, field)?)),
            Shape::Boost(inner, boost) => Query::Boost(Box::new(self.query(inner, field)?), *boost),
            Shape::Preferring(required, optional) => Query::Preferring {
                required: Box::new(self.query(required, field)?),
                optional: self.queries(optional, field)?,
            },
            Shape::Near { .. } => {
                let mut searched = TextField::Default;
                let pattern = self.pattern(expression, field, &mut searched)?;
                Query::Text(searched, pattern)
            }
        })
    }

    fn queries(&mut self, parts: &[Expression], field: &Field) -> Result<Vec<Query>, Fault> {
        parts.iter().map(|part| self.query(part, field)).collect()
    }

    fn leaf(&mut self, leaf: &Leaf, field: &Field) -> Result<Query, Fault> {
        match leaf.first().kind {
            Kind::Everything => return Ok(Query::All),
            Kind::FirstWord | Kind::LastWord => return Err(misplaced_edge(leaf.span())),
            _ if leaf.is_lone_star() && *field == BARE => return Ok(Query::All),
            _ => {}
        }
        match field {
            Field::Text(text_field) => self.text(leaf, text_field),
            Field::Value(value @ (ValueField::Thread | ValueField::Copies)) => {
                self.digits(leaf, value, 2 * size_of::<DocumentId>())
            }
            Field::Value(value @ ValueField::Sha256) => {
                self.digits(leaf, value, 2 * size_of::<ContentHash>())
            }
            Field::Value(value) => Ok(Query::Value(value.clone(), self.value(leaf, field)?)),
            Field::List(list) => Ok(Query::Listed(*list, self.value(leaf, field)?)),
            Field::Folder => self.folder(leaf),
            Field::After | Field::Before | Field::Date | Field::Time(_) => self.sent(leaf, field),
            Field::Number(name) => self.number(leaf, *name),
            Field::Larger => Ok(Query::Larger(parse_size(&self.plain(leaf)?, leaf.span())?.floor)),
            Field::Smaller => {
                Ok(Query::Smaller(parse_size(&self.plain(leaf)?, leaf.span())?.ceiling))
            }
            Field::Has | Field::Is | Field::Problem => self.named_condition(leaf, field),
        }
    }

    fn unescaped(&self, text: &str) -> String {
        unescape(text, self.options.syntax).map(|(character, _)| character).collect()
    }
}

/// Whether a negation is one character that touches a plain term. `NOT ` is wider than any dash.
fn is_after_dash(inner: &Expression, negation: Span) -> bool {
    matches!(inner.shape, Shape::Leaf(_)) && inner.span.start - negation.start < "NOT ".len()
}
