//! Joins clauses by Lucene's rules, in which each is optional, required or prohibited.

use super::grammar::{Body, Clause, Conjunction, Sign, Term};
use super::leaves::{all_of, any_of, literal};
use super::{MailField, SolrParser};
use crate::query::Query;
use crate::query::error::{Fault, Span};
use crate::query::token::{Kind, Token};

/// How the clauses of one text are read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// Where a term without a field is looked for, each with its boost.
    pub fields: &'a [(MailField, f32)],
    /// Whether a clause without an operator is required.
    pub requires_all: bool,
    /// Of a phrase that has none of its own.
    pub slop: u32,
}

#[derive(Default)]
pub struct Group {
    pub required: Vec<Query>,
    pub optional: Vec<Query>,
    pub prohibited: Vec<Query>,
}

impl Group {
    pub fn is_negative(&self) -> bool {
        self.required.is_empty() && self.optional.is_empty() && !self.prohibited.is_empty()
    }

    /// With at `least` so many of the optional clauses. `None` if it has no clauses.
    pub fn into_query(self, least: usize) -> Option<Query> {
        let Self { mut required, mut optional, prohibited } = self;
        let least = least.max(usize::from(required.is_empty())).min(optional.len());
        match least {
            0 => {}
            1 => required.push(any_of(std::mem::take(&mut optional))),
            _ if least == optional.len() => required.append(&mut optional),
            _ => required.push(Query::AtLeast { least, of: std::mem::take(&mut optional) }),
        }
        required.extend(prohibited.into_iter().map(|query| Query::Not(Box::new(query))));
        let required = Some(required).filter(|it| !it.is_empty()).map(all_of)?;
        Some(match optional.is_empty() {
            true => required,
            false => Query::Preferring { required: Box::new(required), optional },
        })
    }
}

fn boosted(query: Query, boost: f32) -> Query {
    if boost == 1.0 { query } else { Query::Boost(Box::new(query), boost) }
}

impl SolrParser<'_> {
    pub(super) fn group(&mut self, clauses: &[Clause], reading: Reading) -> Result<Group, Fault> {
        // `mm` reaches into parentheses that hold the whole query.
        if let [Clause { sign: Sign::None, boost: None, field, body: Body::Group(inner), .. }] =
            clauses
        {
            let named = self.field_of(*field)?;
            let fields = named.as_ref().map_or(reading.fields, std::slice::from_ref);
            return self.deeper(|parser| parser.group(inner, Reading { fields, ..reading }));
        }
        let mut group = Group::default();
        for (place, clause) in clauses.iter().enumerate() {
            let Some(query) = self.clause(clause, reading)? else { continue };
            let after = clauses.get(place + 1).map_or(Conjunction::None, |next| next.conjunction);
            let beside = [clause.conjunction, after];
            let is_required = match (clause.sign, after) {
                (Sign::Prohibited, _)
                    if beside.contains(&Conjunction::And) || !beside.contains(&Conjunction::Or) =>
                {
                    group.prohibited.push(query);
                    continue;
                }
                (Sign::Prohibited, _) => {
                    self.warnings.add("`a OR NOT b` matches a, and everything without b. Solr reads it as `a AND NOT b`.");
                    group.optional.push(Query::Not(Box::new(query)));
                    continue;
                }
                (_, Conjunction::And) => true,
                _ if reading.requires_all => !beside.contains(&Conjunction::Or),
                (sign, _) => sign == Sign::Required || clause.conjunction == Conjunction::And,
            };
            if is_required { &mut group.required } else { &mut group.optional }.push(query);
        }
        Ok(group)
    }

    fn clause(&mut self, clause: &Clause, reading: Reading) -> Result<Option<Query>, Fault> {
        let query = match (clause.field, &clause.body) {
            (Some(("*", _)), Body::Term(term)) if term.token.text == "*" => Some(Query::All),
            (Some(("_query_", _)), Body::Term(Term { token, .. })) => self
                .nested(&literal(token.text))
                .map_err(|message| Fault::new(token.span, message))?,
            (_, Body::Nested(text, span)) => {
                self.nested(text).map_err(|message| Fault::new(*span, message))?
            }
            (field, Body::Term(term)) => {
                let named = self.field_of(field)?;
                let fields = named.as_ref().map_or(reading.fields, std::slice::from_ref);
                self.term(term, Reading { fields, ..reading })?
            }
            (field, Body::Group(inner)) => {
                let named = self.field_of(field)?;
                let fields = named.as_ref().map_or(reading.fields, std::slice::from_ref);
                let group =
                    self.deeper(|parser| parser.group(inner, Reading { fields, ..reading }))?;
                if group.is_negative() {
                    self.warnings.add("A group of only negated clauses matches everything else here; in Solr it matches nothing.");
                }
                group.into_query(0)
            }
        };
        Ok(query.map(|query| boosted(query, clause.boost.unwrap_or(1.0))))
    }

    pub(super) fn term(&mut self, term: &Term, reading: Reading) -> Result<Option<Query>, Fault> {
        let mut queries = Vec::new();
        for (field, boost) in reading.fields {
            let mut term = term.clone();
            if term.token.kind == Kind::Quoted
                && reading.slop > 0
                && matches!(field, MailField::Text(_))
            {
                term.tilde
                    .get_or_insert(Token { kind: Kind::Tilde(Some(reading.slop)), ..term.token });
            }
            let query = match self.leaf(&term, field) {
                // A word is no number, which is no fault where other fields can hold it.
                Err(_) if field.is_numeric() && reading.fields.len() > 1 => None,
                outcome => outcome?,
            };
            queries.extend(query.map(|query| boosted(query, *boost)));
        }
        Ok(Some(queries).filter(|it| !it.is_empty()).map(any_of))
    }

    fn field_of(&self, named: Option<(&str, Span)>) -> Result<Option<(MailField, f32)>, Fault> {
        let Some((name, span)) = named else { return Ok(None) };
        let field = MailField::require(&literal(name), self.schema);
        Ok(Some((field.map_err(|message| Fault::new(span, message))?, 1.0)))
    }
}
