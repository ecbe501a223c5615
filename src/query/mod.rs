//! What does this query text mean?
//!
//! Text becomes tokens (`lexer`), then an expression (`grammar` or `lucene`), then the one tree
//! that all syntaxes share (`lower`), which `reading` prints back.

mod characters;
mod dates;
mod error;
mod expression;
mod fields;
pub mod flat;
mod grammar;
mod lexer;
mod lists;
mod lower;
mod lucene;
mod matcher;
mod numbers;
mod reading;
mod sizes;
mod slips;
pub mod solr;
mod stems;
mod syntax;
mod term_list;
mod terms;
#[cfg(test)]
mod tests;
mod token;
mod tree;
mod values;
mod wildcard;

use jiff::tz::TimeZone;

use crate::schema::Schema;
use error::{Fault, Span, Warnings};

pub use characters::is_quote;
pub use dates::{day_ending_at, print_moment};
pub use error::QueryError;
pub use lists::{IdSet, List, Mention};
pub use matcher::TermMatcher;
pub use reading::print;
pub use syntax::Syntax;
#[cfg(test)]
use term_list::TermListError;
pub use term_list::{ListedTerm, ListedWord, WordList, read_term_list, read_word_list};
pub use tree::*;
pub use wildcard::Stencil;

#[derive(Debug, Clone, Copy)]
pub struct ParseOptions<'a> {
    pub syntax: Syntax,
    /// The zone of days, and of times that name none.
    pub zone: &'a TimeZone,
    pub schema: &'a Schema,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Parsed {
    pub query: Query,
    /// The query fully parenthesised. Parsing it with the same options gives the same query.
    pub reading: String,
    pub warnings: Vec<String>,
    /// Each [`Query::Listed`] of the query.
    pub lists: Vec<Mention>,
}

/// Every term of the result is one that [`TermMatcher::new`] accepts.
pub fn parse(text: &str, options: &ParseOptions) -> Result<Parsed, QueryError> {
    let mut warnings = Warnings::default();
    let (query, lists) =
        parse_tree(text, options, &mut warnings).map_err(|fault| fault.locate(text))?;
    let reading = reading::print(&query, options);
    Ok(Parsed { query, reading, warnings: warnings.into_messages(), lists })
}

/// The Unix seconds that a date covers, spelt as in a query. The error is a sentence.
pub fn read_seconds(text: &str, zone: &TimeZone) -> Result<std::ops::Range<i64>, String> {
    dates::parse_date(text, zone, Span::new(0, text.len())).map_err(|fault| {
        let QueryError { message, suggestion, .. } = fault.locate(text);
        format!("{message} {}", suggestion.unwrap_or_default())
    })
}

fn parse_tree(
    text: &str,
    options: &ParseOptions,
    warnings: &mut Warnings,
) -> Result<(Query, Vec<Mention>), Fault> {
    let limit = options.schema.limits.query_bytes;
    if text.len() as u64 > limit {
        let excess = text.floor_char_boundary(limit as usize);
        let message = format!("The query is longer than {limit} bytes (the limit query_bytes).");
        return Err(Fault::new(Span::new(excess, text.len()), message)
            .suggest("Split it into several queries, or run it as a term list."));
    }
    let tokens = lexer::read_tokens(text, options)?;
    if tokens.is_empty() {
        return Err(Fault::new(Span::new(0, 0), "The query is empty.")
            .suggest("Type a word, or * for everything."));
    }
    slips::check_tokens(&tokens, options.syntax, warnings)?;
    let cursor = expression::Cursor::new(&tokens, &options.schema.limits);
    let expression = match options.syntax {
        Syntax::Lucene => lucene::parse(cursor, warnings)?,
        syntax => grammar::parse(cursor, syntax, warnings)?,
    };
    lower::lower(&expression, options, warnings)
}
