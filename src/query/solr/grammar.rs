//! The grammar of Solr's standard parser. It is Lucene's, with `filter(…)`, nested `{!…}` queries
//! and comments, and it leaves fields as names, so that edismax can take an unknown one for text.

use std::ops::Bound;

use super::local::{self, find_unescaped};
use crate::query::characters::{is_quote, is_space};
use crate::query::error::{Fault, Span};
use crate::query::token::{Kind, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Conjunction {
    None,
    And,
    Or,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    None,
    Required,
    Prohibited,
}

pub struct Clause<'a> {
    /// What joins it to the clause before.
    pub conjunction: Conjunction,
    pub sign: Sign,
    pub field: Option<(&'a str, Span)>,
    pub body: Body<'a>,
    pub boost: Option<f32>,
}

pub enum Body<'a> {
    Group(Vec<Clause<'a>>),
    Term(Term<'a>),
    /// With its local parameters.
    Nested(&'a str, Span),
}

#[derive(Clone)]
pub struct Term<'a> {
    pub token: Token<'a>,
    pub tilde: Option<Token<'a>>,
}

pub struct Grammar<'a> {
    /// A colon after any other name is text.
    pub is_field: &'a dyn Fn(&str) -> bool,
    pub has_lowercase_operators: bool,
    pub has_nested_queries: bool,
    pub most_levels: u32,
}

impl Grammar<'_> {
    pub fn parse<'a>(&self, text: &'a str) -> Result<Vec<Clause<'a>>, Fault> {
        let mut reader = Reader { grammar: self, text, position: 0, levels: 0 };
        let clauses = reader.group()?;
        match reader.rest() {
            "" => Ok(clauses),
            _ => Err(reader.fault("This parenthesis closes nothing.")),
        }
    }
}

struct Reader<'g, 'a> {
    grammar: &'g Grammar<'g>,
    text: &'a str,
    position: usize,
    levels: u32,
}

fn word_length(text: &str) -> usize {
    let ends = |c| is_space(c) || is_quote(c) || "()[]{}:^~".contains(c);
    find_unescaped(text, ends).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count()
}

impl<'a> Reader<'_, 'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn take(&mut self, length: usize) -> (&'a str, Span) {
        let span = Span::new(self.position, self.position + length);
        self.position = span.end;
        (&self.text[span.start..span.end], span)
    }

    fn take_if(&mut self, wanted: &str) -> bool {
        let is_next = self.rest().starts_with(wanted);
        self.position += if is_next { wanted.len() } else { 0 };
        is_next
    }

    fn fault(&self, message: &str) -> Fault {
        Fault::new(Span::new(self.position, self.position), message)
    }

    fn skip_space(&mut self) {
        self.position = self.text.len() - self.rest().trim_start_matches(is_space).len();
    }

    fn skip_space_and_comments(&mut self) -> Result<(), Fault> {
        self.skip_space();
        while self.take_if("/*") {
            let length = self.rest().find("*/");
            self.position += length.ok_or_else(|| self.fault("A comment is never closed."))? + 2;
            self.skip_space();
        }
        Ok(())
    }

    fn take_operator(&mut self, spellings: &[&str]) -> Result<bool, Fault> {
        let word = &self.rest()[..word_length(self.rest())];
        let is_it = spellings.contains(&word)
            || self.grammar.has_lowercase_operators
                && word != "not"
                && word == spellings[0].to_lowercase();
        if is_it {
            self.position += word.len();
            self.skip_space_and_comments()?;
        }
        Ok(is_it)
    }

    fn take_conjunction(&mut self) -> Result<Conjunction, Fault> {
        Ok(match () {
            () if self.take_operator(&["AND", "&&"])? => Conjunction::And,
            () if self.take_operator(&["OR", "||"])? => Conjunction::Or,
            () => Conjunction::None,
        })
    }

    fn group(&mut self) -> Result<Vec<Clause<'a>>, Fault> {
        let mut clauses = Vec::new();
        self.skip_space_and_comments()?;
        loop {
            let conjunction =
                if clauses.is_empty() { Conjunction::None } else { self.take_conjunction()? };
            clauses.push(self.clause(conjunction)?);
            self.skip_space_and_comments()?;
            if self.rest().is_empty() || self.rest().starts_with(')') {
                return Ok(clauses);
            }
        }
    }

    fn clause(&mut self, conjunction: Conjunction) -> Result<Clause<'a>, Fault> {
        let sign = self.sign()?;
        let field = self.field();
        let is_filter = self.rest().starts_with("filter(") && self.take_if("filter");
        let body = self.body(field.is_some())?;
        let boost = self.boost()?;
        Ok(Clause { conjunction, sign, field, body, boost: boost.or(is_filter.then_some(0.0)) })
    }

    /// A sign that touches nothing is punctuation.
    fn sign(&mut self) -> Result<Sign, Fault> {
        let is_bare = self.rest().chars().nth(1).is_some_and(is_space);
        Ok(match () {
            () if self.take_operator(&["NOT"])? => Sign::Prohibited,
            () if is_bare => Sign::None,
            () if self.take_if("+") => Sign::Required,
            () if self.take_if("-") || self.take_if("!") => Sign::Prohibited,
            () => Sign::None,
        })
    }

    fn field(&mut self) -> Option<(&'a str, Span)> {
        let (name, following) = self.rest().split_at(word_length(self.rest()));
        let value = following.trim_start_matches(is_space).strip_prefix(':')?;
        if name.is_empty() || !(self.grammar.is_field)(name) {
            return None;
        }
        let field = self.take(name.len());
        self.position = self.text.len() - value.trim_start_matches(is_space).len();
        Some(field)
    }

    fn body(&mut self, has_field: bool) -> Result<Body<'a>, Fault> {
        if self.take_if("(") {
            self.levels += 1;
            if self.levels > self.grammar.most_levels {
                return Err(self.fault("The query nests too deeply (the limit query_levels)."));
            }
            let clauses = self.group()?;
            self.levels -= 1;
            return match self.take_if(")") {
                true => Ok(Body::Group(clauses)),
                false => Err(self.fault("A parenthesis is never closed.")),
            };
        }
        if self.grammar.has_nested_queries && self.rest().starts_with("{!") {
            let braces = local::length(self.rest());
            let braces =
                braces.ok_or_else(|| self.fault("These local parameters cannot be read."))?;
            let text = &self.rest()[braces..];
            let length = text.find(|c| is_space(c) || matches!(c, ')' | '^')).unwrap_or(text.len());
            let (text, span) = self.take(braces + length);
            return Ok(Body::Nested(text, span));
        }
        let token = match self.rest().chars().next() {
            Some('[' | '{') => self.range()?,
            Some('/') => self.enclosed(Kind::Regex, |c| c == '/')?,
            Some(first) if is_quote(first) => self.enclosed(Kind::Quoted, is_quote)?,
            _ => self.word(has_field)?,
        };
        let tilde = self.tilde(&token)?;
        Ok(Body::Term(Term { token, tilde }))
    }

    fn word(&mut self, has_field: bool) -> Result<Token<'a>, Fault> {
        let rest = self.rest();
        let mut length = word_length(rest);
        let is_text = length > 0 && !has_field && rest[length..].starts_with(':');
        while is_text && rest[length..].starts_with(':') {
            length += 1 + word_length(&rest[length + 1..]);
        }
        let word = &rest[..length];
        if rest.starts_with(':') {
            return Err(self
                .fault("This colon follows no field's name.")
                .suggest("Write `\\:`, or use quotes."));
        }
        let is_signed = word
            .strip_prefix(['+', '-', '!'])
            .is_some_and(|it| it.starts_with(char::is_alphabetic));
        if is_signed || matches!(word, "" | "AND" | "OR" | "NOT" | "&&" | "||") {
            return Err(self.fault("A term is missing here."));
        }
        let (text, span) = self.take(length);
        Ok(Token { kind: Kind::Word, text, span })
    }

    fn enclosed(&mut self, kind: Kind<'a>, closes: fn(char) -> bool) -> Result<Token<'a>, Fault> {
        let width = |text: &str| text.chars().next().map_or(0, char::len_utf8);
        let (opener, inside) = self.rest().split_at(width(self.rest()));
        let length = find_unescaped(inside, closes)
            .ok_or_else(|| self.fault(&format!("This `{opener}` is never closed.")))?;
        let (_, span) = self.take(opener.len() + length + width(&inside[length..]));
        Ok(Token { kind, text: &inside[..length], span })
    }

    fn range(&mut self) -> Result<Token<'a>, Fault> {
        let start = self.position;
        let has_low = self.take(1).0 == "[";
        let (low, to, high) = (self.range_part()?, self.range_part()?, self.range_part()?);
        self.skip_space();
        let has_high = self.take_if("]");
        if !(to.text.eq_ignore_ascii_case("TO") && (has_high || self.take_if("}"))) {
            return Err(self.fault("This range cannot be read.").suggest("Write `[a TO b]`."));
        }
        let bound = |end: Token<'a>, is_included| match end.text {
            "*" if end.kind == Kind::Word => Bound::Unbounded,
            text if is_included => Bound::Included(text),
            text => Bound::Excluded(text),
        };
        let kind = Kind::Range(bound(low, has_low), bound(high, has_high));
        Ok(Token {
            kind,
            text: &self.text[start..self.position],
            span: Span::new(start, self.position),
        })
    }

    fn range_part(&mut self) -> Result<Token<'a>, Fault> {
        self.skip_space();
        if self.rest().starts_with(is_quote) {
            return self.enclosed(Kind::Quoted, is_quote);
        }
        let length = find_unescaped(self.rest(), |c| is_space(c) || matches!(c, ']' | '}'));
        let length = length.filter(|length| *length > 0);
        let incomplete = || self.fault("This range is not complete.").suggest("Write `[a TO b]`.");
        let (text, span) = self.take(length.ok_or_else(incomplete)?);
        Ok(Token { kind: Kind::Word, text, span })
    }

    fn tilde(&mut self, term: &Token) -> Result<Option<Token<'a>>, Fault> {
        if !(term.is_text() && self.rest().starts_with('~')) {
            return Ok(None);
        }
        let (text, span) = self.take(1 + number_length(&self.rest()[1..]));
        let amount = match (text[1..].parse::<f32>(), &term.kind) {
            _ if text == "~" => None,
            (Err(_), _) => return Err(Fault::new(span, "`~` needs a number.")),
            (Ok(slop), Kind::Quoted) => Some(slop as u32),
            // Below 1 it is a similarity, as before Lucene 4.
            (Ok(similarity), _) if 0.0 < similarity && similarity < 1.0 => {
                let length = term.text.chars().count() as f64;
                Some((((1.0 - f64::from(similarity)) * length) as u32).min(2))
            }
            (Ok(edits), _) => Some((edits as u32).min(2)),
        };
        Ok(Some(Token { kind: Kind::Tilde(amount), text, span }))
    }

    fn boost(&mut self) -> Result<Option<f32>, Fault> {
        if !(self.take_if("^=") || self.take_if("^")) {
            return Ok(None);
        }
        let (number, span) = self.take(number_length(self.rest()));
        let boost = number.parse().ok().filter(|boost: &f32| boost.is_finite());
        boost.map(Some).ok_or_else(|| Fault::new(span, "`^` needs a number of zero or more."))
    }
}

/// Text in which nothing is syntax.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        escaped.extend((!character.is_alphanumeric()).then_some('\\'));
        escaped.push(character);
    }
    escaped
}
