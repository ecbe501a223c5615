//! Writes the queries that lead on from a query: narrowed by a filter, or without one.

mod form;

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::criteria::SEARCH_DEFAULTS;
use super::{Criteria, Service, ServiceError};
use crate::index::Facet;
use crate::model::ProblemKind;
use crate::query::{
    self, Flag, List, ParseOptions, Pattern, Piece, Query, Role, Syntax, Term, TextField,
    ValueField,
};
use crate::schema::Schema;
use crate::search::unsearchable;
use crate::text::fold_value;
pub use form::Narrowing;

/// Each filter that can be taken out again costs a parse of the whole query.
const MOST_FILTERS: usize = 12;

#[derive(Debug, Clone, Copy)]
pub enum Filter<'a> {
    Value(Facet, &'a str),
    /// From the start of the first day to the start of the second.
    Days(Date, Date),
    Flag(Flag),
    /// With this tag, or else with none.
    Tag(Option<&'a str>),
}

/// A query, with what is needed to write others in its syntax. A filter's value is text from mail,
/// so its clause is printed from a query tree and parsed back before it is used.
pub struct Refiner {
    typed: String,
    /// What the query requires, one by one.
    parts: Vec<Query>,
    /// The query as text to which a clause can be appended.
    stem: String,
    syntax: Syntax,
    zone: TimeZone,
    schema: Schema,
}

impl Service {
    pub fn refiner(&self, text: &str, criteria: &Criteria) -> Result<Refiner, ServiceError> {
        let (syntax, schema) =
            (criteria.syntax.unwrap_or(SEARCH_DEFAULTS.0), self.archive.schema());
        Refiner::new(text, syntax, self.zone(criteria)?, Schema::clone(&schema))
    }
}

impl Refiner {
    fn new(
        text: &str,
        syntax: Syntax,
        zone: TimeZone,
        schema: Schema,
    ) -> Result<Self, ServiceError> {
        let parsed = query::parse(text, &ParseOptions { syntax, zone: &zone, schema: &schema })
            .map_err(|error| ServiceError::Query { text: text.to_owned(), error })?;
        let (typed, parts) = (text.trim().to_owned(), conjuncts(parsed.query));
        let mut refiner = Self { typed, parts, stem: String::new(), syntax, zone, schema };
        if !refiner.parts.is_empty() {
            let (typed, and) = (&refiner.typed, refiner.and());
            let meant = [&refiner.parts[..], &[Query::Flag(Flag::Undated)]].concat();
            let keeps_meaning = |stem: &String| {
                refiner.reads_as(&format!("{stem}is:undated"), &meant, parsed.warnings.len())
            };
            let as_typed = [format!("{typed}{and}"), format!("({typed}){and}")];
            refiner.stem =
                as_typed.into_iter().find(keeps_meaning).unwrap_or(parsed.reading + " AND ");
        }
        Ok(refiner)
    }

    /// The query narrowed by a filter, unless the syntax has no way to name its value.
    pub fn with(&self, filter: Filter) -> Option<String> {
        let (clause, text) = self.clause(filter)?;
        Some(if self.parts.contains(&clause) {
            self.typed.clone()
        } else {
            format!("{}{text}", self.stem)
        })
    }

    pub fn has(&self, filter: Filter) -> bool {
        self.clause(filter).is_some_and(|(clause, _)| self.parts.contains(&clause))
    }

    /// The query without the filter if it has it, and else with it.
    pub fn toggled(&self, filter: Filter) -> Option<String> {
        let (clause, text) = self.clause(filter)?;
        Some(match self.parts.iter().position(|part| *part == clause) {
            Some(place) => self.without(place),
            None => self.with_reading(&text),
        })
    }

    /// The query narrowed by another's reading, which is one operand in any syntax.
    pub fn with_reading(&self, reading: &str) -> String {
        format!("{}{reading}", self.stem)
    }

    /// Each filter that the query has, as text, and the query without it.
    pub fn filters(&self) -> Vec<(String, String)> {
        let places = self.parts.iter().enumerate().filter(|(_, part)| is_filter(part));
        let filter = |(place, part)| (self.print(part), self.without(place));
        places.take(MOST_FILTERS).map(filter).collect()
    }

    fn without(&self, place: usize) -> String {
        let mut rest = self.parts.clone();
        let text = self.print(&rest.remove(place));
        let cuts = [format!("{}{text}", self.and()), format!("{text}{}", self.and())];
        let mut as_typed = cuts.iter().map(|cut| self.typed.replacen(cut, "", 1));
        let without = as_typed.find(|it| self.reads_as(it, &rest, usize::MAX));
        without.unwrap_or_else(|| self.print(&all_of(rest)))
    }

    /// The query for what a search counts as unsearchable.
    pub fn unsearchable(&self) -> Option<String> {
        simplified(unsearchable(&all_of(self.parts.clone()))).map(|query| self.print(&query))
    }

    /// Whether some term stands for several words.
    pub fn has_inexact_terms(&self) -> bool {
        self.parts.iter().any(has_inexact_terms)
    }

    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    fn and(&self) -> &'static str {
        if self.syntax == Syntax::Simple { " " } else { " AND " }
    }

    fn options(&self) -> ParseOptions<'_> {
        ParseOptions { syntax: self.syntax, zone: &self.zone, schema: &self.schema }
    }

    fn print(&self, query: &Query) -> String {
        query::print(query, &self.options())
    }

    fn reads_as(&self, text: &str, parts: &[Query], most_warnings: usize) -> bool {
        query::parse(text, &self.options())
            .is_ok_and(|it| it.warnings.len() <= most_warnings && conjuncts(it.query) == parts)
    }

    fn clause(&self, filter: Filter) -> Option<(Query, String)> {
        let start = |day: Date| {
            Some(day.to_zoned_datetime(self.zone.clone()).ok()?.timestamp().as_second())
        };
        let clause = match filter {
            Filter::Value(facet, value) => self.value_clause(facet, &fold_value(value))?,
            Filter::Days(from, before) => {
                Query::Sent { from: Some(start(from)?), before: Some(start(before)?) }
            }
            Filter::Flag(flag) => Query::Flag(flag),
            Filter::Tag(Some(name)) => Query::Listed(List::Tag, self.term(&fold_value(name))),
            Filter::Tag(None) => Query::Not(Box::new(List::Tag.any())),
        };
        let text = self.print(&clause);
        self.reads_as(&text, std::slice::from_ref(&clause), usize::MAX).then_some((clause, text))
    }

    fn value_clause(&self, facet: Facet, value: &str) -> Option<Query> {
        let whole = |field| Query::Value(field, self.term(value));
        Some(match facet {
            Facet::Custodian => whole(ValueField::Custodian),
            Facet::Sender => whole(ValueField::Address(Role::From)),
            Facet::Recipient => whole(ValueField::Address(Role::Recipient)),
            // Not `participant:`, which also looks into attached messages.
            Facet::Domain => Query::Or(
                [Role::From, Role::Recipient].map(|it| whole(ValueField::Domain(it))).into(),
            ),
            Facet::Folder => {
                let segments = value.split(['/', '\\']).map(str::trim).filter(|it| !it.is_empty());
                Query::Folder(segments.map(|segment| self.term(segment)).collect())
            }
            Facet::Custom(_) => return None,
            Facet::Label => whole(ValueField::Label),
            Facet::Bucket => whole(ValueField::Bucket),
            Facet::Filetype => whole(ValueField::FileType),
            Facet::Problem => {
                Query::Problem(Some(ProblemKind::ALL.into_iter().find(|it| it.name() == value)?))
            }
        })
    }

    /// Only Lucene's syntax can escape a sign. In the others, `?` stands in for it.
    fn term(&self, value: &str) -> Term {
        let is_reserved = |it: char| match self.syntax {
            Syntax::Lucene => false,
            Syntax::Dtsearch if it == '#' => value.contains("##"),
            _ => matches!(it, '*' | '?') || query::is_quote(it),
        };
        if !value.contains(is_reserved) {
            return Term::Exact(value.to_owned());
        }
        let mut pieces = Vec::new();
        for (number, literal) in value.split(is_reserved).enumerate() {
            pieces.extend((number > 0).then_some(Piece::AnyCharacter));
            pieces.extend((!literal.is_empty()).then(|| Piece::Literal(literal.to_owned())));
        }
        Term::Wildcard(pieces)
    }
}

fn conjuncts(query: Query) -> Vec<Query> {
    match query {
        Query::All => Vec::new(),
        Query::And(parts) => parts.into_iter().flat_map(conjuncts).collect(),
        single => vec![single],
    }
}

fn all_of(mut parts: Vec<Query>) -> Query {
    match parts.len() {
        0 => Query::All,
        1 => parts.remove(0),
        _ => Query::And(parts),
    }
}

fn is_filter(query: &Query) -> bool {
    match query {
        Query::Or(parts) => parts.len() <= MOST_FILTERS && parts.iter().all(is_filter),
        Query::Not(inner) => is_filter(inner),
        Query::Text(TextField::People(_), _) => true,
        Query::Value(..) | Query::Folder(_) | Query::Sent { .. } => true,
        Query::Number { .. } | Query::Time { .. } | Query::Listed(..) => true,
        other => matches!(other, Query::Flag(_) | Query::Problem(_)),
    }
}

/// Without the operands that match all or nothing. `None` matches nothing.
fn simplified(query: Query) -> Option<Query> {
    match query {
        Query::And(parts) => {
            let parts = parts.into_iter().map(simplified).collect::<Option<_>>()?;
            Some(all_of(conjuncts(Query::And(parts))))
        }
        Query::Or(parts) => {
            let mut parts: Vec<Query> = parts.into_iter().filter_map(simplified).collect();
            match parts.len() {
                _ if parts.contains(&Query::All) => Some(Query::All),
                0 | 1 => parts.pop(),
                _ => Some(Query::Or(parts)),
            }
        }
        Query::Not(inner) => match simplified(*inner) {
            None => Some(Query::All),
            Some(Query::All) => None,
            Some(inner) => Some(Query::Not(Box::new(inner))),
        },
        leaf => Some(leaf),
    }
}

fn has_inexact_terms(query: &Query) -> bool {
    match query {
        Query::And(parts) | Query::Or(parts) => parts.iter().any(has_inexact_terms),
        Query::Not(inner) | Query::Boost(inner, _) => has_inexact_terms(inner),
        Query::Preferring { required, optional } => {
            has_inexact_terms(required) || optional.iter().any(has_inexact_terms)
        }
        Query::Text(_, pattern) => is_inexact(pattern),
        _ => false,
    }
}

fn is_inexact(pattern: &Pattern) -> bool {
    let is_wide = |term: &Term| !matches!(term, Term::Exact(_));
    match pattern {
        Pattern::Word(term) => is_wide(term),
        Pattern::Phrase(words) | Pattern::Sloppy { words, .. } => words.iter().any(is_wide),
        Pattern::Or(parts) | Pattern::AllOf(parts) => parts.iter().any(is_inexact),
        Pattern::Near(near) | Pattern::NotNear(near) => {
            is_inexact(&near.left) || is_inexact(&near.right)
        }
        Pattern::Start | Pattern::End => false,
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn refiner(text: &str, syntax: Syntax) -> Refiner {
        Refiner::new(text, syntax, TimeZone::fixed(jiff::tz::offset(-5)), Schema::default())
            .unwrap()
    }

    #[test]
    fn a_filter_applies_to_the_whole_query_which_stays_as_typed() {
        for (syntax, typed, expected) in [
            (Syntax::Simple, "*", "custodian:ada"),
            (Syntax::Simple, "Price cap", "Price cap custodian:ada"),
            (Syntax::Simple, "a OR b", "(a OR b) custodian:ada"),
            (Syntax::Simple, "a custodian:ADA", "a custodian:ADA"),
            (Syntax::Dtsearch, "price cap!", "price cap! AND custodian:ada"),
            (Syntax::Lucene, "a b", "(a b) AND custodian:ada"),
        ] {
            let narrowed = refiner(typed, syntax).with(Filter::Value(Facet::Custodian, "Ada"));
            assert_eq!(narrowed.as_deref(), Some(expected));
        }
    }

    #[test]
    fn signs_in_a_value_never_become_syntax() {
        let label = Filter::Value(Facet::Label, "x\" OR * (");
        assert_eq!(refiner("*", Syntax::Simple).with(label).unwrap(), r#"label:"x? or ? (""#);
        assert_eq!(refiner("*:*", Syntax::Lucene).with(label).unwrap(), r#"label:"x\" or \* (""#);
        let regex = Filter::Value(Facet::Label, "##a");
        assert_eq!(refiner("*", Syntax::Dtsearch).with(regex).unwrap(), "label:??a");
    }

    #[test]
    fn a_value_that_would_be_read_as_something_wider_has_no_filter() {
        assert_eq!(refiner("*", Syntax::Simple).with(Filter::Value(Facet::Sender, "root")), None);
    }

    #[test]
    fn a_filter_comes_out_as_it_went_in() {
        let march = Filter::Days(date(2024, 3, 1), date(2024, 4, 1));
        for syntax in Syntax::ALL {
            let narrowed = refiner(&refiner("Gas*", syntax).with(march).unwrap(), syntax);
            assert!(narrowed.has(march) && narrowed.has_inexact_terms());
            assert_eq!(
                narrowed.filters(),
                [("date:[2024-03-01 TO 2024-03-31]".into(), "Gas*".into())]
            );
        }
    }

    #[test]
    fn the_unsearchable_query_keeps_only_custodians_and_dates() {
        let query = |text| refiner(text, Syntax::Simple).unsearchable().unwrap();
        assert_eq!(query("gas -oil custodian:ada"), "(problem:* AND custodian:ada)");
        assert_eq!(query("gas OR custodian:ada"), "problem:*");
    }
}
