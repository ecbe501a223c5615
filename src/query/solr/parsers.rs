//! Chooses the parser for each query of a request, and keeps them all within the limits.

use std::time::Instant;

use super::clauses::{Group, Reading};
use super::grammar::{Grammar, Term, escape};
use super::leaves::{NOTHING, any_of};
use super::local::too_long;
use super::minimum::least_of;
use super::{Clock, Local, MailField, Parameters, Settings, unsupported};
use crate::query::error::{Fault, Span, Warnings, cite};
use crate::query::token::{Kind, Token};
use crate::query::{Mention, Query};
use crate::schema::Schema;

/// A level of parentheses makes up to four levels of the tree, whose depth a thread's stack bounds.
const DEEPEST_SAFE_LEVEL: u32 = 64;
/// References and `qf` repeat text. All of a request may come to this many times `query_bytes`.
const MOST_REPEATS: u64 = 16;

/// Local parameters that only label a query, or tune Solr's caches.
const OF_ANY_PARSER: [&str; 7] = ["type", "v", "tag", "ex", "key", "cache", "cost"];
const OF_DISMAX: &str = "df q.op sow q.alt qf qs mm mm.autoRelax pf pf2 pf3 ps ps2 ps3 bq tie lowercaseOperators stopwords";

pub struct SolrParser<'a> {
    request: &'a Parameters,
    pub(super) schema: &'a Schema,
    pub(super) clock: &'a Clock,
    pub(super) warnings: Warnings,
    pub(super) lists: Vec<Mention>,
    spent_bytes: u64,
    started: Instant,
    levels: u32,
}

impl<'a> SolrParser<'a> {
    pub fn new(request: &'a Parameters, schema: &'a Schema, clock: &'a Clock) -> Self {
        Self {
            request,
            schema,
            clock,
            warnings: Warnings::default(),
            lists: Vec::new(),
            spent_bytes: 0,
            started: Instant::now(),
            levels: 0,
        }
    }

    pub fn local(&self, text: &str) -> Result<Local, String> {
        Local::parse(text, self.request, self.schema.limits.query_bytes)
    }

    /// Only the standard parser lets the text choose another, so that what people type cannot.
    pub fn local_for(&self, text: &str, parser: &str) -> Result<Local, String> {
        if parser == "lucene" { self.local(text) } else { Ok(Local::plain(text)) }
    }

    /// `parser` is used unless the local parameters name one.
    pub fn parse(&mut self, local: &Local, parser: &str) -> Result<Query, String> {
        let query = self.optional(local, parser)?;
        if query.is_none() {
            self.warnings.add(format!(
                "The query {} has no words, so it matches nothing.",
                cite(&local.text)
            ));
        }
        Ok(query.unwrap_or(NOTHING))
    }

    /// The lists that the queries name, and the warnings.
    pub fn finish(self) -> (Vec<Mention>, Vec<String>) {
        (self.lists, self.warnings.into_messages())
    }

    pub(super) fn nested(&mut self, text: &str) -> Result<Option<Query>, String> {
        if self.levels >= self.most_levels() {
            return Err("The query nests too deeply (the limit query_levels).".to_owned());
        }
        self.spend(text.len())?;
        let local = self.local(text)?;
        self.deeper(|parser| parser.optional(&local, "lucene"))
    }

    pub(super) fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.levels += 1;
        let outcome = read(self);
        self.levels -= 1;
        outcome
    }

    /// The whole limit for a text at the top, and for a nested one what its surroundings leave.
    pub(super) fn levels_left(&self) -> u32 {
        self.most_levels().saturating_sub(self.levels)
    }

    fn most_levels(&self) -> u32 {
        self.schema.limits.query_levels.min(DEEPEST_SAFE_LEVEL)
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let limit = self.schema.limits.query_bytes;
        self.spent_bytes += bytes as u64 + 1;
        if bytes as u64 > limit {
            return Err(too_long(limit));
        }
        // A few bytes of regular expression can take many milliseconds to compile.
        let seconds = self.schema.limits.query_seconds;
        if self.started.elapsed().as_secs() > seconds {
            return Err(format!(
                "Reading the queries took over {seconds} s (the limit query_seconds)."
            ));
        }
        if self.spent_bytes > limit.saturating_mul(MOST_REPEATS) {
            return Err(format!(
                "The request's queries come to over {MOST_REPEATS} times the limit query_bytes."
            ));
        }
        Ok(())
    }

    pub(super) fn default_field(&self, settings: Settings) -> Result<MailField, String> {
        settings
            .filled("df")
            .map_or(Ok(MailField::DEFAULT), |name| MailField::require(name, self.schema))
    }

    fn optional(&mut self, local: &Local, parser: &str) -> Result<Option<Query>, String> {
        let (own, text) = (&local.parameters, local.text.as_str());
        self.spend(text.len())?;
        let parser = own.get("type").unwrap_or(parser);
        let known = match parser {
            "lucene" => "df q.op sow",
            "dismax" | "edismax" => OF_DISMAX,
            "term" | "field" | "prefix" | "terms" => "f separator method",
            "bool" => "must must_not should filter mm",
            _ => {
                let choices = "lucene, dismax, edismax, bool, term, terms, field and prefix";
                return Err(format!(
                    "The query parser {} is not supported; there are {choices}.",
                    cite(parser)
                ));
            }
        };
        let is_known =
            |name| OF_ANY_PARSER.contains(&name) || known.split(' ').any(|it| it == name);
        if let Some((name, _)) = own.iter().find(|(name, _)| !is_known(name)) {
            return Err(unsupported(name));
        }
        let settings = Settings { request: self.request, local: Some(own), field: None };
        match parser {
            "lucene" => self.standard(text, settings),
            "dismax" | "edismax" => self.dismax(text, settings, parser == "edismax"),
            "bool" => self.boolean(own),
            _ => self.values(text, own, parser).map(Some),
        }
    }

    fn standard(&mut self, text: &str, settings: Settings) -> Result<Option<Query>, String> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        let fields = [(self.default_field(settings)?, 1.0)];
        let reading = Reading { fields: &fields, requires_all: requires_all(settings)?, slop: 0 };
        let grammar = Grammar {
            is_field: &|_| true,
            has_lowercase_operators: false,
            has_nested_queries: true,
            most_levels: self.levels_left(),
        };
        let group = grammar.parse(text).and_then(|clauses| self.group(&clauses, reading));
        Ok(group.map_err(|fault| located(text, fault))?.into_query(0))
    }

    fn boolean(&mut self, own: &Parameters) -> Result<Option<Query>, String> {
        let mut each = |name| -> Result<Vec<Query>, String> {
            own.all(name).iter().map(|text| Ok(self.nested(text)?.unwrap_or(NOTHING))).collect()
        };
        let mut group = Group {
            required: each("must")?,
            optional: each("should")?,
            prohibited: each("must_not")?,
        };
        group
            .required
            .extend(each("filter")?.into_iter().map(|it| Query::Boost(Box::new(it), 0.0)));
        let least = least_of(own.get("mm").unwrap_or("0"), group.optional.len())?;
        Ok(group.into_query(least))
    }

    /// The parsers in whose text nothing is syntax.
    fn values(&mut self, text: &str, own: &Parameters, parser: &str) -> Result<Query, String> {
        let name =
            own.get("f").ok_or_else(|| format!("{{!{parser}}} needs a field, as `f=NAME`."))?;
        let field = MailField::require(name, self.schema)?;
        let values = match own.get("separator").filter(|it| !it.is_empty()) {
            _ if parser != "terms" => vec![text],
            separator => text.split(separator.unwrap_or(",")).filter(|it| !it.is_empty()).collect(),
        };
        let mut queries = Vec::new();
        for value in values {
            let written = escape(value) + if parser == "prefix" { "*" } else { "" };
            let token =
                Token { kind: Kind::Quoted, text: &written, span: Span::new(0, value.len()) };
            let query = self.leaf(&Term { token, tilde: None }, &field);
            queries.extend(query.map_err(|fault| located(value, fault))?);
        }
        Ok(any_of(queries))
    }
}

pub(super) fn requires_all(settings: Settings) -> Result<bool, String> {
    Ok(settings.choice("q.op", &["OR", "AND"])? == "AND")
}

pub(super) fn located(text: &str, fault: Fault) -> String {
    format!("Cannot parse {} at {}", cite(text), fault.locate(text))
}
