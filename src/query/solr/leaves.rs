//! One term in one field.

use std::ops::{Bound, Range};

use super::grammar::Term;
use super::{Clock, MailField, SolrParser};
use crate::query::dates::parse_date;
use crate::query::error::{Fault, Span, cite};
use crate::query::expression::{Cursor, Leaf, Shape};
use crate::query::fields::Field;
use crate::query::terms::{split_into_terms, unescape};
use crate::query::token::Kind;
use crate::query::{Mention, ParseOptions, Query, Syntax, lower};
use crate::schema::Decimal;

pub const NOTHING: Query = Query::Or(Vec::new());

type Ends = (Bound<String>, Bound<String>);

impl SolrParser<'_> {
    /// `None` if the term has no words, and so drops out of its group.
    pub(super) fn leaf(&mut self, term: &Term, field: &MailField) -> Result<Option<Query>, Fault> {
        let Term { token, tilde } = term;
        let span = token.span;
        self.spend(token.text.len()).map_err(|message| Fault::new(span, message))?;
        let limit = self.schema.limits.query_distance;
        if tilde
            .as_ref()
            .is_some_and(|it| matches!(it.kind, Kind::Tilde(Some(slop)) if slop > limit))
        {
            return Err(Fault::new(
                span,
                format!("A distance is at most {limit} (the limit query_distance)."),
            ));
        }
        let is_plain = token.is_text() && token.text != "*";
        let query = match field {
            MailField::Text(_)
                if is_plain
                    && split_into_terms(token, Syntax::Lucene, &mut self.warnings)?.is_empty() =>
            {
                return Ok(None);
            }
            MailField::Value(_) | MailField::Folder if token.text.is_empty() => NOTHING,
            MailField::Sent => {
                let (from, before) = self.times(ends(term)?, span)?;
                Query::Sent { from, before }
            }
            MailField::Time(field) => {
                let (from, before) = self.times(ends(term)?, span)?;
                Query::Time { field: *field, from, before }
            }
            MailField::Size => sizes(ends(term)?, span)?,
            MailField::Number(field) if !is_plain => {
                let (low, high) = ends(term)?;
                let number = |end| read_end(end, span, Decimal::parse);
                Query::Number { field: *field, low: number(low)?, high: number(high)? }
            }
            _ => {
                let searched = field.searched();
                let queries = searched.iter().map(|field| self.lowered(term, field));
                any_of(queries.collect::<Result<_, _>>()?)
            }
        };
        Ok(Some(query))
    }

    fn lowered(&mut self, Term { token, tilde }: &Term, field: &Field) -> Result<Query, Fault> {
        let tokens = std::slice::from_ref(token);
        let cursor = Cursor::new(tokens, &self.schema.limits);
        let leaf = cursor.leaf(Leaf { tokens, tilde: tilde.as_ref() });
        let expression = cursor.build(Shape::Field(field, Box::new(leaf)), token.span)?;
        let options =
            ParseOptions { syntax: Syntax::Lucene, zone: &self.clock.zone, schema: self.schema };
        let (query, lists) = lower::lower(&expression, &options, &mut self.warnings)?;
        // They are of many texts, so they point into none.
        self.lists.extend(lists.into_iter().map(|it| Mention { span: Span::new(0, 0), ..it }));
        Ok(query)
    }

    /// The first whole second within the ends, and the first beyond them.
    fn times(&self, (low, high): Ends, span: Span) -> Result<(Option<i64>, Option<i64>), Fault> {
        let covered = |text: &str| -> Result<Range<i64>, Fault> {
            if !Clock::is_for(text) {
                return parse_date(text, &self.clock.zone, span);
            }
            let instant = self.clock.instant(text).map_err(|message| Fault::new(span, message))?;
            let milliseconds = instant.as_millisecond();
            Ok((milliseconds + 999).div_euclid(1000)..milliseconds.div_euclid(1000) + 1)
        };
        let second = |end, is_low| match (end, is_low) {
            (Bound::<String>::Unbounded, _) => Ok(None),
            (Bound::Included(text), true) | (Bound::Excluded(text), false) => {
                covered(&text).map(|it| Some(it.start))
            }
            (Bound::Included(text) | Bound::Excluded(text), _) => {
                covered(&text).map(|it| Some(it.end))
            }
        };
        Ok((second(low, true)?, second(high, false)?))
    }
}

pub fn any_of(mut queries: Vec<Query>) -> Query {
    if queries.len() == 1 { queries.remove(0) } else { Query::Or(queries) }
}

pub fn all_of(mut queries: Vec<Query>) -> Query {
    if queries.len() == 1 { queries.remove(0) } else { Query::And(queries) }
}

pub fn literal(text: &str) -> String {
    unescape(text, Syntax::Lucene).map(|(character, _)| character).collect()
}

/// A value is the range of itself.
fn ends(Term { token, tilde }: &Term) -> Result<Ends, Fault> {
    match token.kind {
        Kind::Range(low, high) => Ok((low.map(literal), high.map(literal))),
        Kind::Word if token.text == "*" => Ok((Bound::Unbounded, Bound::Unbounded)),
        Kind::Word | Kind::Quoted if tilde.is_none() => {
            Ok((Bound::Included(literal(token.text)), Bound::Included(literal(token.text))))
        }
        _ => Err(Fault::new(token.span, "This field takes a plain value or a range.")),
    }
}

fn read_end<T>(
    end: Bound<String>,
    span: Span,
    read: fn(&str) -> Option<T>,
) -> Result<Bound<T>, Fault> {
    let read = |text: String| {
        read(&text).ok_or_else(|| Fault::new(span, format!("Invalid number {}.", cite(&text))))
    };
    Ok(match end {
        Bound::Included(text) => Bound::Included(read(text)?),
        Bound::Excluded(text) => Bound::Excluded(read(text)?),
        Bound::Unbounded => Bound::Unbounded,
    })
}

fn sizes((low, high): Ends, span: Span) -> Result<Query, Fault> {
    let beyond = |end, step: i64| {
        Ok(match read_end(end, span, |text| text.parse::<i64>().ok())? {
            Bound::Included(size) => size.saturating_add(step),
            Bound::Excluded(size) => size,
            Bound::Unbounded => step * i64::MAX,
        })
    };
    let larger = u64::try_from(beyond(low, -1)?).map_or(Query::All, Query::Larger);
    Ok(Query::And(vec![larger, Query::Smaller(u64::try_from(beyond(high, 1)?).unwrap_or(0))]))
}
