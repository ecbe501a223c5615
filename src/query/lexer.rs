//! Cuts query text into tokens, for all three syntaxes.

use std::ops::Bound;
use std::sync::LazyLock;

use regex::Regex;

use super::characters::{is_close, is_dash, is_number, is_open, is_quote, is_space};
use super::error::{Fault, Span, cite};
use super::fields::{Field, unknown_field};
use super::token::{Kind, Nearness, Token};
use super::tree::TextField;
use super::{ParseOptions, Syntax};
use crate::model::PhoneNumber;
use crate::schema::Schema;

pub fn read_tokens<'a>(text: &'a str, options: &ParseOptions<'a>) -> Result<Vec<Token<'a>>, Fault> {
    let mut lexer = Lexer {
        text,
        position: 0,
        syntax: options.syntax,
        schema: options.schema,
        tokens: Vec::new(),
    };
    loop {
        let rest = lexer.rest().trim_start_matches(|c| is_space(c) || c == '\u{FEFF}');
        lexer.position = text.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            return Ok(lexer.tokens);
        };
        let token = lexer.read_token(first)?;
        lexer.position = token.span.end;
        lexer.tokens.push(token);
    }
}

struct Lexer<'a> {
    text: &'a str,
    /// Where the token being read starts.
    position: usize,
    syntax: Syntax,
    schema: &'a Schema,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn is_lucene(&self) -> bool {
        self.syntax == Syntax::Lucene
    }

    fn span(&self, length: usize) -> Span {
        Span::new(self.position, self.position + length)
    }

    fn token(&self, kind: Kind<'a>, length: usize) -> Token<'a> {
        Token { kind, text: &self.rest()[..length], span: self.span(length) }
    }

    /// The offset of the first character that `stops` and is not escaped.
    fn find(&self, text: &str, mut stops: impl FnMut(char) -> bool) -> Option<usize> {
        let mut characters = text.char_indices();
        while let Some((offset, character)) = characters.next() {
            if character == '\\' && self.is_lucene() {
                characters.next();
            } else if stops(character) {
                return Some(offset);
            }
        }
        None
    }

    fn ends_word(&self, character: char) -> bool {
        is_space(character)
            || is_quote(character)
            || is_open(character)
            || is_close(character)
            || self.is_lucene() && matches!(character, '^' | '~' | '!' | '[' | ']' | '{' | '}')
    }

    fn word_length(&self, text: &str) -> usize {
        self.find(text, |c| self.ends_word(c)).unwrap_or(text.len())
    }

    fn read_token(&self, first: char) -> Result<Token<'a>, Fault> {
        let width = first.len_utf8();
        if let Some(number) = self.read_phone_number() {
            return Ok(number);
        }
        if is_open(first) {
            return Ok(self.token(Kind::Open, width));
        }
        if is_close(first) {
            return Ok(self.token(Kind::Close, width));
        }
        if is_quote(first) {
            return self.read_enclosed(Kind::Quoted, width, is_quote).ok_or_else(|| {
                Fault::new(self.span(width), "This quotation mark is never closed.")
                    .suggest("Add the closing mark, or remove this one.")
            });
        }
        if matches!(first, '[' | '{')
            && let Some(range) = self.read_range()
        {
            return Ok(range);
        }
        if self.is_lucene()
            && let Some(symbol) = self.read_lucene_symbol(first)?
        {
            return Ok(symbol);
        }
        // What touches a field's colon is its value, whatever it looks like.
        let touches_field = self.tokens.last().is_some_and(|last| {
            matches!(last.kind, Kind::Field(_)) && last.span.end == self.position
        });
        if !touches_field && let Some(sign) = self.read_sign(first) {
            return Ok(sign);
        }
        let length = self.word_length(self.rest());
        let word = &self.rest()[..length];
        if !touches_field || matches!(word, "AND" | "OR" | "NOT") {
            if let Some(field) = self.read_field(word)? {
                return Ok(field);
            }
            if let Some(operator) = self.read_operator(word)? {
                return Ok(operator);
            }
        }
        Ok(self.token(Kind::Word, self.length_with_subsections(length)))
    }

    /// After `from:` and its kin, `+44 20 7946 0958` and `(415) 555-0123` need no quotes.
    fn read_phone_number(&self) -> Option<Token<'a>> {
        static SPACED: LazyLock<Regex> = LazyLock::new(|| {
            let start = r"\+[0-9]{1,3}|\([0-9]{2,5}\)|0[0-9]{1,4}|[0-9]{3}";
            let rest = r"( ?\([0-9]{1,4}\) ?[0-9]+|[ .-][0-9]+){1,6}";
            Regex::new(&format!(r"^(\([0-9]{{2,5}}\)[0-9]+|{start}){rest}"))
                .expect("the pattern is valid")
        });
        let Kind::Field(Field::Text(TextField::People(_))) = self.tokens.last()?.kind else {
            return None;
        };
        let number = SPACED.find(self.rest())?.as_str();
        let is_whole = self.word_length(&self.rest()[number.len()..]) == 0;
        let is_one_already =
            PhoneNumber::parse(number.split(' ').next()?).is_some() && number.contains(' ');
        (is_whole && !is_one_already && PhoneNumber::parse(number).is_some())
            .then(|| self.token(Kind::Word, number.len()))
    }

    fn read_enclosed(
        &self,
        kind: Kind<'a>,
        opener_width: usize,
        closes: fn(char) -> bool,
    ) -> Option<Token<'a>> {
        let inside = &self.rest()[opener_width..];
        let length = self.find(inside, closes)?;
        let closer_width = inside[length..].chars().next()?.len_utf8();
        let span = self.span(opener_width + length + closer_width);
        Some(Token { kind, text: &inside[..length], span })
    }

    /// The parentheses of `401(k)` and `10(b)(5)` are part of the term.
    fn length_with_subsections(&self, mut length: usize) -> usize {
        let rest = self.rest();
        if self.is_lucene() || !rest[..length].ends_with(|c: char| c.is_ascii_digit()) {
            return length;
        }
        while let Some(inside) = rest[length..].strip_prefix('(') {
            let label = inside.bytes().take_while(u8::is_ascii_alphanumeric).count();
            if !(1..=4).contains(&label) || !inside[label..].starts_with(')') {
                break;
            }
            length += label + "()".len();
            length += self.word_length(&rest[length..]);
        }
        length
    }

    /// `-a`, and Lucene's `+a`. A sign that touches nothing is punctuation.
    fn read_sign(&self, first: char) -> Option<Token<'a>> {
        let kind = match self.syntax {
            Syntax::Simple | Syntax::Lucene if is_dash(first) => Kind::Not,
            Syntax::Lucene if first == '+' => Kind::Required,
            _ => return None,
        };
        let next = self.rest().chars().nth(1)?;
        let touches = !is_space(next) && !is_dash(next) && !is_close(next);
        touches.then(|| self.token(kind, first.len_utf8()))
    }

    fn read_field(&self, word: &str) -> Result<Option<Token<'a>>, Fault> {
        if self.is_lucene() && word == "*:*" {
            return Ok(Some(self.token(Kind::Everything, word.len())));
        }
        let Some((name, value)) = word.split_once(':') else {
            return Ok(None);
        };
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'));
        if !is_name {
            return Ok(None);
        }
        if let Some(field) = Field::named(name) {
            return Ok(Some(self.token(Kind::Field(field), name.len() + 1)));
        }
        let is_url_or_path = value.starts_with("//") || name.len() == 1 && value.starts_with('\\');
        let is_reply_prefix = ["re", "fw", "fwd"].iter().any(|p| name.eq_ignore_ascii_case(p))
            && self.rest()[name.len() + 1..].chars().next().is_none_or(is_space);
        if is_url_or_path || is_reply_prefix {
            return Ok(None);
        }
        match Field::in_schema(name, self.schema) {
            Some(field) => Ok(Some(self.token(Kind::Field(field), name.len() + 1))),
            None => Err(unknown_field(name, self.span(name.len()), self.schema)),
        }
    }

    fn read_operator(&self, word: &str) -> Result<Option<Token<'a>>, Fault> {
        let upper = word.to_ascii_uppercase();
        let is_dtsearch = self.syntax == Syntax::Dtsearch;
        let kind = match if is_dtsearch { upper.as_str() } else { word } {
            "AND" => Kind::And,
            "OR" => Kind::Or,
            "NOT" => Kind::Not,
            "&&" if self.is_lucene() => Kind::And,
            "||" if self.is_lucene() => Kind::Or,
            _ if self.is_lucene() => return Ok(None),
            "XFIRSTWORD" if is_dtsearch => Kind::FirstWord,
            "XLASTWORD" if is_dtsearch => Kind::LastWord,
            "AROUND" => return self.read_around(),
            _ => match upper.split_once('/') {
                Some((name @ ("W" | "PRE" | ""), digits))
                    if is_number(digits) && (is_dtsearch || !name.is_empty()) =>
                {
                    return self.near(digits, name == "PRE", word.len()).map(Some);
                }
                _ => return Ok(None),
            },
        };
        Ok(Some(self.token(kind, word.len())))
    }

    /// `AROUND 5` or `AROUND(5)`.
    fn read_around(&self) -> Result<Option<Token<'a>>, Fault> {
        let after = &self.rest()["AROUND".len()..];
        let closer = if after.starts_with('(') { ")" } else { "" };
        let number = after[closer.len()..].trim_start_matches(is_space);
        let (digits, following) = number.split_at(self.word_length(number));
        match following.strip_prefix(closer) {
            Some(following) if is_number(digits) => {
                self.near(digits, false, self.rest().len() - following.len()).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn near(&self, digits: &str, ordered: bool, length: usize) -> Result<Token<'a>, Fault> {
        let distance = self.distance(digits, length)?;
        if distance == 0 {
            return Err(Fault::new(self.span(length), "No two words are 0 apart.")
                .suggest("Neighbours are 1 apart: write `W/1` or `PRE/1`."));
        }
        Ok(self.token(Kind::Near(Nearness { distance, ordered }), length))
    }

    fn distance(&self, digits: &str, length: usize) -> Result<u32, Fault> {
        let limit = self.schema.limits.query_distance;
        digits.parse().ok().filter(|distance| *distance <= limit).ok_or_else(|| {
            let message = format!("A distance is at most {limit} (the limit query_distance).");
            Fault::new(self.span(length), message).suggest("Use AND for any distance.")
        })
    }

    /// `[A TO B]`, with `{` or `}` at an end that is left out.
    fn read_range(&self) -> Option<Token<'a>> {
        let rest = self.rest();
        let length = self.find(&rest[1..], |c| matches!(c, '[' | ']' | '{' | '}'))?;
        let (inside, closer) = rest[1..].split_at(length);
        if closer.starts_with(['[', '{']) {
            return None;
        }
        // Elsewhere, `[how to apply]` is ordinary text.
        let is_expected = matches!(self.tokens.last(), Some(Token { kind: Kind::Field(field), .. }) if field.takes_range());
        let any_case = self.is_lucene() || is_expected;
        let mut start = 0;
        let mut quoted = false;
        loop {
            let end = self.find(&inside[start..], |character| {
                quoted ^= is_quote(character);
                !quoted && is_space(character)
            })? + start;
            let word = &inside[start..end];
            let is_to = word == "TO" || any_case && word.eq_ignore_ascii_case("to");
            if is_to && !inside[..start].trim_start_matches(is_space).is_empty() {
                let low = range_end(&inside[..start], rest.starts_with('['))?;
                let high = range_end(&inside[end..], closer.starts_with(']'))?;
                return Some(self.token(Kind::Range(low, high), length + "[]".len()));
            }
            start = inside.len() - inside[end..].trim_start_matches(is_space).len();
        }
    }

    fn read_lucene_symbol(&self, first: char) -> Result<Option<Token<'a>>, Fault> {
        match first {
            '!' => Ok(Some(self.token(Kind::Not, 1))),
            '~' | '^' => self.read_lucene_suffix(first).map(Some),
            '/' => {
                let regex = self.read_enclosed(Kind::Regex, 1, |c| c == '/');
                let is_whole = |regex: &Token| {
                    self.text[regex.span.end..].chars().next().is_none_or(|c| self.ends_word(c))
                };
                regex.filter(is_whole).map(Some).ok_or_else(|| {
                    let message = "`/` starts a regular expression, and another must end it.";
                    Fault::new(self.span(1), message)
                        .suggest("Write `/expression/`, or `\\/` for a slash.")
                })
            }
            '[' | ']' | '{' | '}' => Err(Fault::new(self.span(1), "This is not part of a range.")
                .suggest(format!("Write `[a TO b]`, or `\\{first}` for the bracket itself."))),
            _ => Ok(None),
        }
    }

    fn read_lucene_suffix(&self, sign: char) -> Result<Token<'a>, Fault> {
        let length = 1 + self.word_length(&self.rest()[1..]);
        let number = &self.rest()[1..length];
        let fault = |wanted: &str| {
            Fault::new(
                self.span(length),
                format!("{} needs {wanted}.", cite(&self.rest()[..length])),
            )
        };
        if sign == '^' {
            let is_decimal = is_number(&number.replacen('.', "", 1));
            return match number.parse::<f32>() {
                Ok(boost) if is_decimal && boost.is_finite() => {
                    Ok(self.token(Kind::Boost(boost), length))
                }
                _ => Err(fault("a number").suggest("Write a boost as `word^2` or `word^0.5`.")),
            };
        }
        match number {
            "" => Ok(self.token(Kind::Tilde(None), length)),
            _ if is_number(number) => {
                Ok(self.token(Kind::Tilde(Some(self.distance(number, length)?)), length))
            }
            _ => Err(fault("a whole number").suggest("Write `word~1`, `word~2` or `\"a b\"~5`.")),
        }
    }
}

fn range_end(text: &str, included: bool) -> Option<Bound<&str>> {
    let text = text.trim_matches(is_space);
    let unquoted = text.strip_prefix(is_quote).and_then(|text| text.strip_suffix(is_quote));
    match text {
        "" => None,
        "*" => Some(Bound::Unbounded),
        _ if included => Some(Bound::Included(unquoted.unwrap_or(text))),
        _ => Some(Bound::Excluded(unquoted.unwrap_or(text))),
    }
}
