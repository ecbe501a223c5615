//! The parsers for text that people type: each term is looked for in the fields of `qf`, and what
//! is not valid syntax is text.

use super::clauses::{Group, Reading};
use super::grammar::{Body, Clause, Conjunction, Grammar, Sign, Term, escape};
use super::leaves::literal;
use super::local::find_unescaped;
use super::minimum::least_of;
use super::parsers::{located, requires_all};
use super::{MailField, Settings, SolrParser, list_items, unsupported};
use crate::query::Query;
use crate::query::characters::{is_quote, is_space};
use crate::query::error::{Span, cite};
use crate::query::token::{Kind, Token};

impl SolrParser<'_> {
    pub(super) fn dismax(
        &mut self,
        text: &str,
        settings: Settings,
        is_extended: bool,
    ) -> Result<Option<Query>, String> {
        if let Some(name) = ["bf", "boost"].into_iter().find(|it| settings.filled(it).is_some()) {
            return Err(unsupported(name));
        }
        let allows_all = |item: &str| matches!(item, "*" | "-_query_");
        if settings
            .filled("uf")
            .is_some_and(|it| !it.contains('*') || !list_items(it).all(allows_all))
        {
            return Err(unsupported("uf"));
        }
        if settings.filled("tie").is_some() {
            self.warnings.add("The scores of a term's fields are added up, whatever `tie` is.");
        }
        let (query, mut optional) = match (text.trim(), settings.filled("q.alt")) {
            ("", Some(other)) => (self.nested(other)?, Vec::new()),
            ("", None) => return Ok(None),
            ("*", _) if is_extended => (Some(Query::All), Vec::new()),
            _ => self.typed(text, settings, is_extended)?,
        };
        for text in settings.all("bq") {
            optional.extend(self.nested(text)?);
        }
        Ok(query.and_then(|query| {
            Group { required: vec![query], optional, ..Group::default() }.into_query(0)
        }))
    }

    /// The query, and the phrases that raise the rank.
    fn typed(
        &mut self,
        text: &str,
        settings: Settings,
        is_extended: bool,
    ) -> Result<(Option<Query>, Vec<Query>), String> {
        let schema = self.schema;
        let is_field =
            |name: &str| name == "*" || MailField::named(&literal(name), schema).is_some();
        let grammar = Grammar {
            is_field: &is_field,
            has_lowercase_operators: is_extended && settings.is_on("lowercaseOperators")?,
            has_nested_queries: false,
            most_levels: self.levels_left(),
        };
        let plain = as_text(text, is_extended.then_some(&is_field));
        if plain.is_empty() {
            return Ok((None, Vec::new()));
        }
        let (text, clauses) = match is_extended.then(|| grammar.parse(text)) {
            Some(Ok(clauses)) => (text, clauses),
            failure => {
                if let Some(Err(fault)) = failure {
                    self.warnings.add(format!(
                        "{} It was searched for as plain text.",
                        located(text, fault)
                    ));
                }
                let grammar = Grammar { has_lowercase_operators: false, ..grammar };
                (plain.as_str(), grammar.parse(&plain).map_err(|fault| located(&plain, fault))?)
            }
        };
        let items = settings.all("qf").iter().flat_map(|it| list_items(it));
        let mut fields =
            items.map(|item| self.weighted_field(item, "qf")).collect::<Result<Vec<_>, _>>()?;
        if fields.is_empty() {
            fields.push((self.default_field(settings)?, 1.0));
        }
        let wants_all = requires_all(settings)?;
        let slop = settings.number("qs")?.unwrap_or(0);
        let reading = Reading { fields: &fields, requires_all: is_extended && wants_all, slop };
        let group = self.group(&clauses, reading).map_err(|fault| located(text, fault))?;
        // In edismax, q.op has already had its say.
        let rule =
            settings.filled("mm").unwrap_or(if wants_all && !is_extended { "100%" } else { "0" });
        let least = least_of(rule, group.optional.len())?;
        Ok((group.into_query(least), self.phrases(&clauses, settings)?))
    }

    fn phrases(&mut self, clauses: &[Clause], settings: Settings) -> Result<Vec<Query>, String> {
        let words = clauses.iter().filter_map(|clause| match &clause.body {
            Body::Term(Term { token, .. }) if token.kind == Kind::Word => (clause.field.is_none()
                && clause.sign != Sign::Prohibited
                && clause.conjunction != Conjunction::Or)
                .then_some(token.text),
            _ => None,
        });
        let (words, mut phrases) = (words.collect::<Vec<_>>(), Vec::new());
        for (name, slop, length) in
            [("pf", "ps", words.len().max(2)), ("pf2", "ps2", 2), ("pf3", "ps3", 3)]
        {
            let slop: u32 = settings.number(slop)?.or(settings.number("ps")?).unwrap_or(0);
            for item in settings.all(name).iter().flat_map(|it| list_items(it)) {
                let (item, own_slop) = without_slop(item);
                let fields = [self.weighted_field(&item, name)?];
                if !matches!(fields[0].0, MailField::Text(_)) {
                    continue;
                }
                let slop = own_slop.unwrap_or(slop);
                for run in words.windows(length) {
                    let text = run.join(" ");
                    let token =
                        Token { kind: Kind::Quoted, text: &text, span: Span::new(0, text.len()) };
                    let reading = Reading { fields: &fields, requires_all: false, slop };
                    let phrase = self.term(&Term { token, tilde: None }, reading);
                    phrases.extend(phrase.map_err(|fault| located(&text, fault))?);
                }
            }
        }
        Ok(phrases)
    }

    /// `subject^2` or `content`, in the parameter `name`.
    fn weighted_field(&self, item: &str, name: &str) -> Result<(MailField, f32), String> {
        let (field, boost) = item.split_once('^').unwrap_or((item, "1"));
        let boost = boost.parse().ok().filter(|it: &f32| it.is_finite() && *it >= 0.0);
        let boost =
            boost.ok_or_else(|| format!("In {name}, {} has no valid boost.", cite(item)))?;
        Ok((MailField::require(field, self.schema)?, boost))
    }
}

/// `subject~2^3` is `subject^3` with a slop of 2.
fn without_slop(item: &str) -> (String, Option<u32>) {
    let (head, boost) = item.split_at(item.find('^').unwrap_or(item.len()));
    let (field, slop) = head.split_once('~').unwrap_or((head, ""));
    match slop.parse::<u32>() {
        Ok(slop) => (format!("{field}{boost}"), Some(slop)),
        Err(_) => (item.to_owned(), None),
    }
}

/// The text with only its signs and balanced quotes left as syntax. Beside them, dismax keeps its
/// operators, and edismax the names that `is_field` knows.
pub(super) fn as_text(text: &str, is_field: Option<&dyn Fn(&str) -> bool>) -> String {
    let balanced;
    let mut rest = text;
    if text.matches(is_quote).count() % 2 == 1 {
        balanced = text.replace(is_quote, " ");
        rest = &balanced;
    }
    let mut parts = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_space);
        if rest.is_empty() {
            return parts.join(" ");
        }
        let unsigned = rest
            .strip_prefix(['+', '-'])
            .filter(|it| it.starts_with(|c| !is_space(c) && !"+-".contains(c)));
        let (sign, term) = rest.split_at(rest.len() - unsigned.unwrap_or(rest).len());
        let word = &term[..term.find(|c| is_space(c) || is_quote(c)).unwrap_or(term.len())];
        let name = word
            .split_once(':')
            .map(|(name, _)| name)
            .filter(|name| *name != "*" && is_field.is_some_and(|it| it(name)));
        let value = name
            .map(|name| &term[name.len() + 1..])
            .filter(|value| value.starts_with(|c| !is_space(c)));
        let (field, value) = term.split_at(term.len() - value.unwrap_or(term).len());
        let (written, length) = match value.strip_prefix(is_quote) {
            Some(inside) => {
                let end = find_unescaped(inside, is_quote).unwrap_or(inside.len());
                let following = inside[end..].strip_prefix(is_quote).unwrap_or_default();
                (format!("\"{}\"", escape(&inside[..end])), value.len() - following.len())
            }
            None => match &word[field.len()..] {
                word @ ("AND" | "OR" | "NOT" | "&&" | "||")
                    if is_field.is_none() && sign.is_empty() =>
                {
                    (word.to_owned(), word.len())
                }
                word @ ("AND" | "OR" | "NOT") => (word.to_lowercase(), word.len()),
                word => (escape(word), word.len()),
            },
        };
        parts.push(format!("{sign}{field}{written}"));
        rest = &value[length..];
    }
}
