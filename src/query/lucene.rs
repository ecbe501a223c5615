//! The grammar of Lucene's classic query parser. It has no precedence: each clause of a group is
//! optional, required or prohibited, and AND makes its two neighbours required.

use super::error::{Fault, Warnings};
use super::expression::{Cursor, Expression, Leaf, Shape};
use super::token::{Kind, Token};

pub fn parse<'a>(cursor: Cursor<'a>, warnings: &mut Warnings) -> Result<Expression<'a>, Fault> {
    let mut parser = Parser { cursor, warnings };
    let expression = parser.group()?;
    parser.cursor.finish()?;
    Ok(expression)
}

#[derive(Clone, Copy, PartialEq)]
enum Conjunction {
    None,
    And,
    Or,
}

#[derive(Clone, Copy, PartialEq)]
enum Occurrence {
    Optional,
    Required,
    Prohibited,
}

struct Clause<'a> {
    /// What joins it to the clause before.
    conjunction: Conjunction,
    /// As its own `+`, `-` or NOT says.
    occurrence: Occurrence,
    /// With its NOT, if it is prohibited.
    expression: Expression<'a>,
}

struct Parser<'a, 'w> {
    cursor: Cursor<'a>,
    warnings: &'w mut Warnings,
}

impl<'a> Parser<'a, '_> {
    fn group(&mut self) -> Result<Expression<'a>, Fault> {
        let mut clauses = vec![self.clause(Conjunction::None)?];
        while !self.cursor.is_at_end_of_group() {
            let conjunction = match self.cursor.take_if(|kind| matches!(kind, Kind::And | Kind::Or))
            {
                Some(Token { kind: Kind::And, .. }) => Conjunction::And,
                Some(_) => Conjunction::Or,
                None => Conjunction::None,
            };
            clauses.push(self.clause(conjunction)?);
        }
        self.combine(clauses)
    }

    fn combine(&mut self, clauses: Vec<Clause<'a>>) -> Result<Expression<'a>, Fault> {
        let span = clauses[0].expression.span.through(clauses[clauses.len() - 1].expression.span);
        let has_and = clauses.iter().any(|clause| clause.conjunction == Conjunction::And);
        let has_or = clauses.iter().any(|clause| clause.conjunction == Conjunction::Or);
        let mut conditions = Vec::new();
        let mut optional = Vec::new();
        let mut has_required = false;
        let mut clauses = clauses.into_iter().peekable();
        while let Some(clause) = clauses.next() {
            let after = clauses.peek().map_or(Conjunction::None, |next| next.conjunction);
            match self.occurrence(clause.occurrence, [clause.conjunction, after]) {
                Occurrence::Optional => optional.push(clause.expression),
                occurrence => {
                    has_required |= occurrence == Occurrence::Required;
                    conditions.push(clause.expression);
                }
            }
        }
        if optional.is_empty() && !has_required {
            self.warnings.add(
                "A group of only negated clauses matches everything else here; in Lucene it matches nothing.",
            );
        }
        if has_and && has_or || has_required && !optional.is_empty() && (has_and || has_or) {
            self.warnings.add(
                "Lucene's operators have no precedence: clauses beside AND or after + are required, and the others only raise the rank. Add parentheses to mean otherwise.",
            );
        }
        if optional.is_empty() {
            return self.cursor.join(Shape::And, conditions);
        }
        if has_required {
            let required = Box::new(self.cursor.join(Shape::And, conditions)?);
            return self.cursor.build(Shape::Preferring(required, optional), span);
        }
        conditions.insert(0, self.cursor.join(Shape::Or, optional)?);
        self.cursor.join(Shape::And, conditions)
    }

    fn occurrence(&mut self, own: Occurrence, beside: [Conjunction; 2]) -> Occurrence {
        let beside_and = beside.contains(&Conjunction::And);
        match own {
            Occurrence::Optional if beside_and => Occurrence::Required,
            Occurrence::Prohibited if !beside_and && beside.contains(&Conjunction::Or) => {
                self.warnings.add(
                    "`a OR NOT b` matches a, and everything without b. Lucene reads it as `a AND NOT b`.",
                );
                Occurrence::Optional
            }
            _ => own,
        }
    }

    fn clause(&mut self, conjunction: Conjunction) -> Result<Clause<'a>, Fault> {
        let modifier = self.cursor.take_if(|kind| matches!(kind, Kind::Not | Kind::Required));
        let mut expression = self.operand()?;
        if let Some(Token { kind: Kind::Boost(boost), span, .. }) = self.cursor.rest().first() {
            self.cursor.take(1);
            let span = expression.span.through(*span);
            expression = self.cursor.build(Shape::Boost(Box::new(expression), *boost), span)?;
        }
        self.cursor.skip_punctuation();
        let occurrence = match modifier {
            None => Occurrence::Optional,
            Some(Token { kind: Kind::Required, .. }) => Occurrence::Required,
            Some(not) => {
                let span = not.span.through(expression.span);
                expression = self.cursor.build(Shape::Not(Box::new(expression)), span)?;
                Occurrence::Prohibited
            }
        };
        Ok(Clause { conjunction, occurrence, expression })
    }

    fn operand(&mut self) -> Result<Expression<'a>, Fault> {
        let Some(Token { kind: Kind::Field(field), span, .. }) = self.cursor.rest().first() else {
            return self.group_or_term();
        };
        self.cursor.take(1);
        let inner = self.group_or_term()?;
        let span = span.through(inner.span);
        self.cursor.build(Shape::Field(field, Box::new(inner)), span)
    }

    fn group_or_term(&mut self) -> Result<Expression<'a>, Fault> {
        if let Some(open) = self.cursor.open_group()? {
            let mut group = self.group()?;
            group.span = self.cursor.close_group(open)?;
            return Ok(group);
        }
        let takes_tilde = match self.cursor.rest().first().map(|token| &token.kind) {
            Some(Kind::Word | Kind::Quoted) => true,
            Some(Kind::Regex | Kind::Range(..) | Kind::Everything) => false,
            _ => return Err(self.cursor.missing_term()),
        };
        let tokens = self.cursor.take(1);
        let tilde = self.cursor.take_if(|kind| takes_tilde && matches!(kind, Kind::Tilde(_)));
        Ok(self.cursor.leaf(Leaf { tokens, tilde }))
    }
}
