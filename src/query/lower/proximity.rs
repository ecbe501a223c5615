//! Proximity expressions, whose terms must all lie in one field.

use super::Lowering;
use crate::query::error::{Fault, Span};
use crate::query::expression::{Expression, Shape};
use crate::query::fields::Field;
use crate::query::token::{Kind, Nearness};
use crate::query::tree::{Pattern, Proximity, TextField};

impl Lowering<'_> {
    /// Part of a proximity expression. `searched` becomes the one field that its terms name.
    pub(super) fn pattern(
        &mut self,
        expression: &Expression,
        field: &Field,
        searched: &mut TextField,
    ) -> Result<Pattern, Fault> {
        let mut patterns = |parts: &[Expression]| -> Result<Vec<Pattern>, Fault> {
            parts.iter().map(|part| self.pattern(part, field, searched)).collect()
        };
        match &expression.shape {
            Shape::And(parts) => patterns(parts).map(Pattern::AllOf),
            Shape::Or(parts) => patterns(parts).map(Pattern::Or),
            Shape::Field(inner_field, inner) => self.pattern(inner, inner_field, searched),
            Shape::Leaf(leaf) => {
                settle_field(field, searched, expression.span)?;
                self.words(leaf)
            }
            Shape::Near { sides, nearness, negated } => {
                let mut side = |side: &Expression| match edge_of_value(side) {
                    Some(edge) => Ok(edge),
                    None => self.pattern(side, field, searched),
                };
                let patterns = [side(&sides[0])?, side(&sides[1])?];
                proximity(patterns, *nearness, *negated, expression.span)
            }
            Shape::Not(_) | Shape::Preferring(..) | Shape::Boost(..) => {
                Err(Fault::new(expression.span, "NOT cannot be inside a proximity search.")
                    .suggest("Write `a NOT W/5 b`, or `(a W/5 b) AND NOT c`."))
            }
        }
    }
}

/// A bare operand takes the field of its neighbours, who must agree.
fn settle_field(field: &Field, searched: &mut TextField, span: Span) -> Result<(), Fault> {
    let Field::Text(named) = field else {
        let message = format!("`{}` has no words, so nothing is near it.", field.prefix());
        return Err(Fault::new(span, message).suggest("Join it to the proximity search with AND."));
    };
    if *searched == TextField::Default {
        *searched = named.clone();
    } else if *named != TextField::Default && named != searched {
        let (first, second) = (Field::Text(searched.clone()).prefix(), field.prefix());
        let message = format!("Proximity never crosses from `{first}` to `{second}`.");
        return Err(Fault::new(span, message).suggest("Use one field, or join the two with AND."));
    }
    Ok(())
}

fn edge_of_value(side: &Expression) -> Option<Pattern> {
    let Shape::Leaf(leaf) = &side.shape else { return None };
    match leaf.first().kind {
        Kind::FirstWord => Some(Pattern::Start),
        Kind::LastWord => Some(Pattern::End),
        _ => None,
    }
}

pub(super) fn misplaced_edge(span: Span) -> Fault {
    Fault::new(span, "`xfirstword` and `xlastword` only mark a place for a term to be near.")
        .suggest("Write `term W/10 xfirstword`.")
}

fn proximity(
    [left, right]: [Pattern; 2],
    Nearness { distance, ordered }: Nearness,
    negated: bool,
    span: Span,
) -> Result<Pattern, Fault> {
    let is_edge = |pattern: &Pattern| matches!(pattern, Pattern::Start | Pattern::End);
    if is_edge(&left) && (negated || is_edge(&right)) {
        return Err(misplaced_edge(span));
    }
    if is_condition(&left) && negated {
        return Err(Fault::new(span, "AND cannot be on the left of `NOT W/N`.")
            .suggest("Write `(a NOT W/5 c) AND (b NOT W/5 c)`."));
    }
    if is_condition(&left) && is_condition(&right) {
        return Err(Fault::new(span, "AND cannot be on both sides of a proximity operator.")
            .suggest("Write `((a AND b) W/5 c) AND ((a AND b) W/5 d)`, or quote a phrase."));
    }
    let proximity = Box::new(Proximity { left, right, distance, ordered });
    Ok(if negated { Pattern::NotNear(proximity) } else { Pattern::Near(proximity) })
}

/// Whether this side has no spans of its own, and only tests those of the other.
fn is_condition(side: &Pattern) -> bool {
    match side {
        Pattern::AllOf(_) => true,
        Pattern::Or(parts) => parts.iter().any(is_condition),
        _ => false,
    }
}
