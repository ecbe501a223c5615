//! Prints a parsed query fully parenthesised, in the syntax that it was typed in.

use std::fmt;
use std::ops::Bound;

use super::dates::{day_ending_at, print_moment};
use super::fields::{FLAGS, Field};
use super::tree::{Pattern, Piece, Proximity, Query, Term, TextField, ValueField};
use super::{List, ParseOptions, Syntax};

/// Words that are quoted, because some syntax takes them for an operator or warns of them.
const RESERVED: [&str; 12] = [
    "and",
    "or",
    "not",
    "but",
    "andany",
    "andnot",
    "butnot",
    "around",
    "xfirstword",
    "xlastword",
    "xfilter",
    "*",
];

pub fn print(query: &Query, options: &ParseOptions) -> String {
    Reading(options).query(query)
}

struct Reading<'a>(&'a ParseOptions<'a>);

fn group(parts: impl Iterator<Item = String>, separator: &str) -> String {
    format!("({})", parts.collect::<Vec<_>>().join(separator))
}

impl Reading<'_> {
    fn is_lucene(&self) -> bool {
        self.0.syntax == Syntax::Lucene
    }

    fn query(&self, query: &Query) -> String {
        match query {
            Query::All => if self.is_lucene() { "*:*" } else { "*" }.to_owned(),
            Query::And(parts) => group(parts.iter().map(|part| self.conjunct(part)), " AND "),
            Query::Or(parts) => group(parts.iter().map(|part| self.query(part)), " OR "),
            Query::AtLeast { least, of } => {
                format!("{}~{least}", group(of.iter().map(|part| self.query(part)), " "))
            }
            Query::Not(inner) => format!("(NOT {})", self.query(inner)),
            Query::Preferring { required, optional } => {
                let required = std::iter::once(format!("+{}", self.query(required)));
                group(required.chain(optional.iter().map(|part| self.query(part))), " ")
            }
            Query::Boost(inner, boost) if matches!(**inner, Query::Boost(..)) => {
                format!("({})^{boost}", self.query(inner))
            }
            Query::Boost(inner, boost) => format!("{}^{boost}", self.query(inner)),
            Query::Text(field, pattern) => self.text(field, pattern),
            Query::Value(field, term) => {
                let lead = if matches!(field, ValueField::Domain(_)) { "@" } else { "" };
                Field::Value(field.clone()).prefix() + &self.value(lead, std::slice::from_ref(term))
            }
            Query::Folder(segments) => Field::Folder.prefix() + &self.value("", segments),
            Query::Sent { from, before } => self.sent(*from, *before),
            Query::Time { field, from, before } => {
                format!("{field}:{}", self.times(*from, *before))
            }
            Query::Number { field, low: Bound::Included(low), high }
                if *high == Bound::Included(*low) =>
            {
                format!("{field}:{low}")
            }
            Query::Number { field, low, high } => {
                let [low, high] = [low, high].map(|end| end.map(|number| number.to_string()));
                format!("{field}:{}", spell_range(&low, &high, str::to_owned))
            }
            Query::Larger(bytes) => format!("larger:{bytes}"),
            Query::Smaller(bytes) => format!("smaller:{bytes}"),
            Query::Flag(flag) => {
                let named = FLAGS.iter().filter(|(.., known)| known == flag);
                named.map(|(field, name, _)| field.prefix() + name).collect()
            }
            Query::Problem(kind) => format!("problem:{}", kind.map_or("*", |kind| kind.name())),
            Query::Listed(list, term) => self.listed(*list, term),
            Query::Ids(ids) => match &ids.origin {
                Some((list, term)) => self.listed(*list, term),
                None if ids.is_empty() => self.query(&Query::Not(Box::new(Query::All))),
                None => group(ids.ids().iter().map(|id| format!("id:{id}")), " OR "),
            },
        }
    }

    fn listed(&self, list: List, term: &Term) -> String {
        match list {
            List::Note => list.spelling().to_owned(),
            _ => list.spelling().to_owned() + &self.value("", std::slice::from_ref(term)),
        }
    }

    /// Lucene itself finds nothing for `a AND (NOT b)`, and readings get pasted into it.
    fn conjunct(&self, part: &Query) -> String {
        match part {
            Query::Not(inner) if self.is_lucene() => format!("NOT {}", self.query(inner)),
            _ => self.query(part),
        }
    }

    fn text(&self, field: &TextField, pattern: &Pattern) -> String {
        let prefix = Field::Text(field.clone()).prefix();
        match pattern {
            Pattern::Word(Term::Wildcard(pieces))
                if !prefix.is_empty() && pieces[..] == [Piece::AnyRun] =>
            {
                prefix + "*"
            }
            _ => prefix + &self.pattern(pattern),
        }
    }

    fn pattern(&self, pattern: &Pattern) -> String {
        match pattern {
            Pattern::Word(term) => {
                let word = self.word(term);
                let is_quoted_regex = matches!(term, Term::Regex(_)) && !self.is_lucene();
                let needs_quotes = is_quoted_regex || RESERVED.contains(&word.as_str());
                if needs_quotes { format!("\"{word}\"") } else { word }
            }
            Pattern::Phrase(words) => self.phrase(words),
            Pattern::Sloppy { words, slop } => format!("{}~{slop}", self.phrase(words)),
            Pattern::Or(parts) => group(parts.iter().map(|part| self.pattern(part)), " OR "),
            Pattern::AllOf(parts) => group(parts.iter().map(|part| self.pattern(part)), " AND "),
            Pattern::Near(proximity) => self.proximity(proximity, ""),
            Pattern::NotNear(proximity) => self.proximity(proximity, "NOT "),
            Pattern::Start => "xfirstword".to_owned(),
            Pattern::End => "xlastword".to_owned(),
        }
    }

    fn proximity(&self, proximity: &Proximity, not: &str) -> String {
        let Proximity { left, right, distance, ordered } = proximity;
        let operator = if *ordered { "PRE" } else { "W" };
        format!("({} {not}{operator}/{distance} {})", self.pattern(left), self.pattern(right))
    }

    fn phrase(&self, words: &[Term]) -> String {
        format!("\"{}\"", words.iter().map(|term| self.word(term)).collect::<Vec<_>>().join(" "))
    }

    fn word(&self, term: &Term) -> String {
        match term {
            Term::Regex(regex) if !self.is_lucene() => format!("##{regex}"),
            Term::Fuzzy { word, fixed, edits } if !self.is_lucene() => {
                with_percent_signs(word, *fixed, *edits)
            }
            _ => term.to_string(),
        }
    }

    /// A whole value, or the segments of a folder path.
    fn value(&self, lead: &str, segments: &[Term]) -> String {
        let literal = |text: &str| if self.is_lucene() { escape(text) } else { text.to_owned() };
        let (text, suffix) = match segments {
            [regex @ Term::Regex(_)] => return self.pattern(&Pattern::Word(regex.clone())),
            [Term::Range { low, high }] => {
                return spell_range(low, high, |end| format!("\"{}\"", escape_brackets(end)));
            }
            [Term::Fuzzy { word, edits, .. }] => (literal(word), format!("~{edits}")),
            _ => {
                let spelled = segments.iter().map(|segment| match segment {
                    Term::Wildcard(pieces) => spell_wildcard(pieces, literal),
                    exact => literal(&exact.to_string()),
                });
                (spelled.collect::<Vec<_>>().join("/"), String::new())
            }
        };
        let is_plain = text.chars().all(|c| c.is_alphanumeric() || "@._-+*?/".contains(c))
            && !text.starts_with('/');
        let quote = if is_plain { "" } else { "\"" };
        format!("{quote}{lead}{text}{quote}{suffix}")
    }

    fn sent(&self, from: Option<i64>, before: Option<i64>) -> String {
        let moment = |second| print_moment(second, self.0.zone);
        match (from, before) {
            (Some(from), None) => format!("after:{}", moment(from)),
            (None, Some(before)) => format!("before:{}", moment(before)),
            _ => format!("date:{}", self.times(from, before)),
        }
    }

    fn times(&self, from: Option<i64>, before: Option<i64>) -> String {
        let moment = |second| print_moment(second, self.0.zone);
        let start = from.map_or("*".to_owned(), moment);
        let Some(before) = before else { return format!("[{start} TO *]") };
        match from.and(day_ending_at(before, self.0.zone)) {
            Some(last_day) => format!("[{start} TO {last_day}]"),
            None => format!("[{start} TO {}}}", moment(before)),
        }
    }
}

/// For Lucene, between quotes.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if matches!(character, '\\' | '*' | '?') || super::characters::is_quote(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn escape_brackets(text: &str) -> String {
    let brackets = ["[", "]", "{", "}"].into_iter();
    brackets.fold(escape(text), |text, bracket| text.replace(bracket, &format!("\\{bracket}")))
}

fn with_percent_signs(word: &str, fixed: usize, edits: u8) -> String {
    let split = word.char_indices().nth(fixed).map_or(word.len(), |(offset, _)| offset);
    format!("{}{}{}", &word[..split], "%".repeat(edits.into()), &word[split..])
}

fn spell_wildcard(pieces: &[Piece], literal: impl Fn(&str) -> String) -> String {
    let mut spelled = String::new();
    for piece in pieces {
        match piece {
            Piece::Literal(text) => spelled.push_str(&literal(text)),
            Piece::AnyRun => spelled.push('*'),
            Piece::AnyCharacter => spelled.push('?'),
            Piece::Digit => spelled.push('='),
        }
    }
    spelled
}

fn spell_range(low: &Bound<String>, high: &Bound<String>, spell: fn(&str) -> String) -> String {
    let end = |bound: &Bound<String>| match bound {
        Bound::Included(text) | Bound::Excluded(text) => spell(text),
        Bound::Unbounded => "*".to_owned(),
    };
    let open = if matches!(low, Bound::Excluded(_)) { '{' } else { '[' };
    let close = if matches!(high, Bound::Excluded(_)) { '}' } else { ']' };
    format!("{open}{} TO {}{close}", end(low), end(high))
}

/// As a user would type it.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Term::Exact(word) => word.clone(),
            Term::Wildcard(pieces) => spell_wildcard(pieces, str::to_owned),
            Term::Stem(word) => format!("{word}~"),
            Term::Fuzzy { word, fixed: 0, edits } => format!("{word}~{edits}"),
            Term::Fuzzy { word, fixed, edits } => with_percent_signs(word, *fixed, *edits),
            Term::Regex(regex) => format!("/{regex}/"),
            Term::Range { low, high } => spell_range(low, high, str::to_owned),
        })
    }
}
