mod custom;
mod dates;
mod errors;
mod lists;
mod matching;
mod meanings;
mod properties;
mod term_lists;

use std::sync::LazyLock;

use jiff::tz::TimeZone;

use super::{ParseOptions, Parsed, QueryError, Syntax, parse};
use crate::schema::Schema;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let text = "[fields]
        mailer = { header = 'X-Mailer', kind = 'words' }
        matter = { header = 'X-Matter', kind = 'value' }
        score = { header = 'X-Score', kind = 'number' }
        expires = { header = 'Expires', kind = 'date' }
        [aliases]
        writer = 'from'
        points = 'score'
        relay = 'header.Received'";
    Schema::parse(text).unwrap()
});

/// Parses, and checks on the way that the reading means the same.
fn parse_in(zone: &TimeZone, syntax: Syntax, text: &str) -> Result<Parsed, QueryError> {
    let options = ParseOptions { syntax, zone, schema: &SCHEMA };
    let parsed = parse(text, &options)?;
    let again = parse(&parsed.reading, &options).map(|again| again.query);
    assert_eq!(again.as_ref(), Ok(&parsed.query), "{syntax} {text:?} reads {:?}", parsed.reading);
    Ok(parsed)
}

fn parsed(syntax: Syntax, text: &str) -> Parsed {
    parse_in(&TimeZone::UTC, syntax, text).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

fn refused(syntax: Syntax, text: &str) -> QueryError {
    match parse_in(&TimeZone::UTC, syntax, text) {
        Ok(parsed) => panic!("{text:?} was read as {}", parsed.reading),
        Err(error) => error,
    }
}

fn assert_readings(syntax: Syntax, cases: &[(&str, &str)]) {
    for (text, reading) in cases {
        assert_eq!(parsed(syntax, text).reading, *reading, "for {text:?}");
    }
}
