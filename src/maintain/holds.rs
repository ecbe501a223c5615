//! Which mail a hold covers.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;

use crate::archive::{Catalog, Generation, Hold, HoldQuery};
use crate::query::{self, ParseOptions, Parsed, Pattern, Query, Term, TextField, ValueField};
use crate::schema::FieldName;
use crate::text::fold_value;

/// A hold as queries, to be run in message scope.
pub struct Coverage {
    /// Its custodians and dates.
    pub frame: Query,
    /// `None` if it has no query, or none that can be trusted.
    pub query: Option<Query>,
    /// Why its query cannot be trusted.
    pub fault: Option<String>,
}

impl Coverage {
    pub fn of(hold: &Hold, generation: &Generation) -> Self {
        let mut frame = vec![Query::All];
        if !hold.custodians.is_empty() {
            frame.push(Query::of_custodians(hold.names()));
        }
        if hold.from.or(hold.before).is_some() {
            let [from, before] = [hold.from, hold.before].map(|it| it.map(Timestamp::as_second));
            frame.push(Query::Sent { from, before });
        }
        let read = hold.query.as_ref().map(|it| reread(it, &hold.tz, generation)).transpose();
        Self { frame: Query::And(frame), fault: read.clone().err(), query: read.ok().flatten() }
    }

    /// Nobody can say that an unsearchable part does not match, so its family is held.
    pub fn held(&self) -> Query {
        let matching = self.query.clone().map(|it| Query::Or(vec![it, Query::Problem(None)]));
        Query::And([self.frame.clone()].into_iter().chain(matching).collect())
    }

    /// The families that are held for their unsearchable parts alone.
    pub fn held_unread(&self) -> Option<Query> {
        let misses = Query::Not(Box::new(self.query.clone()?));
        Some(Query::And(vec![self.frame.clone(), Query::Problem(None), misses]))
    }
}

/// The hold's custodians who are not among the `known` folded names, and never were.
pub fn absent_custodians<'a>(
    hold: &'a Hold,
    catalog: &Catalog,
    known: &BTreeSet<String>,
) -> Vec<&'a String> {
    let renamed = catalog.generations().flat_map(|it| &it.renames.0);
    let former: BTreeSet<String> =
        renamed.flat_map(|it| it.old.iter().chain([&it.new])).map(|it| fold_value(it)).collect();
    let is_absent = |name: String| !known.contains(&name) && !former.contains(&name);
    hold.custodians.iter().filter(|name| is_absent(fold_value(name))).collect()
}

/// What a hold says of itself when its query cannot be used.
pub fn widening(fault: &str) -> String {
    format!(
        "It covers all mail of its custodians and dates, because {fault}. To narrow it, place it again and release this one."
    )
}

fn reread(stored: &HoldQuery, tz: &str, generation: &Generation) -> Result<Query, String> {
    let unreadable = |reason: String| {
        format!("its query can no longer be read ({})", reason.trim_end_matches('.'))
    };
    let zone =
        DateTimeParser::new().parse_time_zone(tz).map_err(|it| unreadable(it.to_string()))?;
    let syntax = stored.syntax.parse().map_err(unreadable)?;
    let options = ParseOptions { syntax, zone: &zone, schema: &generation.schema };
    let parsed = query::parse(&stored.text, &options).map_err(|it| unreadable(it.to_string()))?;
    match stored.premises.difference(&premises(&parsed, generation)).next() {
        Some(premise) => {
            Err(format!("its query has another meaning now: when it was placed, {premise}"))
        }
        None => Ok(parsed.query),
    }
}

/// The statements that must stay true for the query to find the same mail. They are stored, and
/// compared as text.
pub fn premises(parsed: &Parsed, generation: &Generation) -> BTreeSet<String> {
    let mut premises = BTreeSet::from([format!("it read {}", parsed.reading)]);
    add_premises(&parsed.query, generation, &mut premises);
    premises
}

fn add_premises(query: &Query, generation: &Generation, premises: &mut BTreeSet<String>) {
    let schema = &generation.schema;
    let custom = |name: &FieldName| {
        schema.custom.get(name).map(|field| format!("the field {name} was {field}").to_lowercase())
    };
    let stemming = || format!("stems were {}", schema.stemming.name());
    match query {
        Query::And(queries) | Query::Or(queries) | Query::AtLeast { of: queries, .. } => {
            queries.iter().for_each(|it| add_premises(it, generation, premises));
        }
        Query::Not(query) | Query::Boost(query, _) | Query::Preferring { required: query, .. } => {
            add_premises(query, generation, premises);
        }
        Query::Text(field, pattern) => {
            premises.extend(has_stem(pattern).then(stemming));
            let languages = schema.ocr.languages.iter().filter(|_| schema.ocr.enabled);
            premises.extend(languages.map(|it| format!("OCR read pictures in {it}")));
            match field {
                TextField::Custom(name) => premises.extend(custom(name)),
                TextField::Default => {
                    let bare = || schema.custom.iter().filter(|(_, field)| field.relevance.bare);
                    let mut names: Vec<&str> = schema.bare_fields().map(|it| it.name()).collect();
                    names.extend(bare().map(|(name, _)| name.as_str()));
                    premises.insert(format!("a bare term searched {}", names.join(", ")));
                    premises.extend(bare().filter_map(|(name, _)| custom(name)));
                }
                _ => {}
            }
        }
        Query::Value(field, term) => {
            premises.extend(matches!(term, Term::Stem(_)).then(stemming));
            match field {
                ValueField::Custom(name) => premises.extend(custom(name)),
                ValueField::Custodian => {
                    let renames = generation.renames.0.iter();
                    let renames: Vec<_> =
                        renames.map(|it| format!("{} to {}", it.old.join(", "), it.new)).collect();
                    premises
                        .insert(format!("the renames of custodians were [{}]", renames.join("; ")));
                }
                _ => {}
            }
        }
        Query::Folder(terms) => {
            premises.extend(terms.iter().any(|it| matches!(it, Term::Stem(_))).then(stemming));
        }
        Query::Time { field, .. } | Query::Number { field, .. } => premises.extend(custom(field)),
        _ => {}
    }
}

fn has_stem(pattern: &Pattern) -> bool {
    let is_stem = |term: &Term| matches!(term, Term::Stem(_));
    match pattern {
        Pattern::Word(term) => is_stem(term),
        Pattern::Phrase(words) | Pattern::Sloppy { words, .. } => words.iter().any(is_stem),
        Pattern::Or(patterns) | Pattern::AllOf(patterns) => patterns.iter().any(has_stem),
        Pattern::Near(pair) | Pattern::NotNear(pair) => {
            has_stem(&pair.left) || has_stem(&pair.right)
        }
        Pattern::Start | Pattern::End => false,
    }
}
