//! Gives each term of an expression the meaning that its field calls for.

use std::ops::{Bound, Range};
use std::time::Instant;

use super::dates::parse_date;
use super::error::{Fault, Span, Warnings, cite};
use super::expression::{Expression, Leaf, Shape};
use super::fields::{FLAGS, Field};
use super::lexer::{Kind, Nearness, Token};
use super::matcher::{TermMatcher, check_regex_fits_words};
use super::sizes::parse_size;
use super::terms::{split_into_terms, term_of, unescape};
use super::tree::{Pattern, Piece, Proximity, Query, Role, Term, TextField, ValueField};
use super::{List, Mention, ParseOptions, Syntax, numbers, slips, values};
use crate::model::{ContentHash, DocumentId, PhoneNumber, ProblemKind};
use crate::schema::FieldName;
use crate::text::{Words, fold_value};

/// Lucene's own ceiling, and what its bare `~` means.
const MOST_LUCENE_EDITS: u8 = 2;

static BARE: Field = Field::Text(TextField::Default);

pub fn lower(
    expression: &Expression,
    options: &ParseOptions,
    warnings: &mut Warnings,
) -> Result<(Query, Vec<Mention>), Fault> {
    let mut lowering = Lowering { options, warnings, started: Instant::now(), lists: Vec::new() };
    Ok((lowering.query(expression, &BARE)?, lowering.lists))
}

/// The index has each number's national spellings too. So the digits find it with any country or
/// none, and a number with a country must only look for whole addresses that have none.
fn any_spelling(number: &PhoneNumber, role: Role, as_typed: Pattern) -> Query {
    let digits = Pattern::Word(Term::Exact(number.digits.clone()));
    let patterns = if as_typed == digits { vec![digits] } else { vec![as_typed, digits] };
    let mut queries: Vec<Query> =
        patterns.into_iter().map(|it| Query::Text(TextField::People(role), it)).collect();
    if number.has_country() {
        let whole = |digits| Query::Value(ValueField::Address(role), Term::Exact(digits));
        queries.extend(number.national_spellings().map(whole));
    }
    if queries.len() == 1 { queries.remove(0) } else { Query::Or(queries) }
}

struct Lowering<'a> {
    options: &'a ParseOptions<'a>,
    warnings: &'a mut Warnings,
    started: Instant,
    lists: Vec<Mention>,
}

impl Lowering<'_> {
    fn query(&mut self, expression: &Expression, field: &Field) -> Result<Query, Fault> {
        Ok(match &expression.shape {
            Shape::Leaf(leaf) => {
                let query = self.leaf(leaf, field)?;
                if let Query::Listed(list, term) = &query {
                    self.lists.push(Mention { list: *list, term: term.clone(), span: leaf.span() });
                }
                query
            }
            Shape::Field(inner_field, inner) => self.query(inner, inner_field)?,
            Shape::And(parts) => Query::And(self.queries(parts, field)?),
            Shape::Or(parts) => Query::Or(self.queries(parts, field)?),
            Shape::Not(inner)
                if matches!(field, Field::Number(_)) && is_after_dash(inner, expression.span) =>
            {
                return Err(Fault::new(expression.span, "This dash may be a minus sign or NOT.")
                    .suggest("Write `\"-5\"` for the negative number, or `NOT 5`."));
            }
            Shape::Not(inner) => Query::Not(Box::new(self.query(inner, field)?)),
            Shape::Boost(inner, boost) => Query::Boost(Box::new(self.query(inner, field)?), *boost),
            Shape::Preferring(required, optional) => Query::Preferring {
                required: Box::new(self.query(required, field)?),
                optional: self.queries(optional, field)?,
            },
            Shape::Near { .. } => {
                let mut searched = TextField::Default;
                let pattern = self.pattern(expression, field, &mut searched)?;
                Query::Text(searched, pattern)
            }
        })
    }

    fn queries(&mut self, parts: &[Expression], field: &Field) -> Result<Vec<Query>, Fault> {
        parts.iter().map(|part| self.query(part, field)).collect()
    }

    /// Part of a proximity expression. `searched` becomes the one field that its terms name.
    fn pattern(
        &mut self,
        expression: &Expression,
        field: &Field,
        searched: &mut TextField,
    ) -> Result<Pattern, Fault> {
        let mut patterns = |parts: &[Expression]| -> Result<Vec<Pattern>, Fault> {
            parts.iter().map(|part| self.pattern(part, field, searched)).collect()
        };
        match &expression.shape {
            Shape::And(parts) => patterns(parts).map(Pattern::AllOf),
            Shape::Or(parts) => patterns(parts).map(Pattern::Or),
            Shape::Field(inner_field, inner) => self.pattern(inner, inner_field, searched),
            Shape::Leaf(leaf) => {
                settle_field(field, searched, expression.span)?;
                self.words(leaf)
            }
            Shape::Near { sides, nearness, negated } => {
                let mut side = |side: &Expression| match edge_of_value(side) {
                    Some(edge) => Ok(edge),
                    None => self.pattern(side, field, searched),
                };
                let patterns = [side(&sides[0])?, side(&sides[1])?];
                proximity(patterns, *nearness, *negated, expression.span)
            }
            Shape::Not(_) | Shape::Preferring(..) | Shape::Boost(..) => {
                Err(Fault::new(expression.span, "NOT cannot be inside a proximity search.")
                    .suggest("Write `a NOT W/5 b`, or `(a W/5 b) AND NOT c`."))
            }
        }
    }

    fn leaf(&mut self, leaf: &Leaf, field: &Field) -> Result<Query, Fault> {
        match leaf.first().kind {
            Kind::Everything => return Ok(Query::All),
            Kind::FirstWord | Kind::LastWord => return Err(misplaced_edge(leaf.span())),
            _ if leaf.is_lone_star() && *field == BARE => return Ok(Query::All),
            _ => {}
        }
        match field {
            Field::Text(text_field) => self.text(leaf, text_field),
            Field::Value(value @ (ValueField::Thread | ValueField::Copies)) => {
                self.digits(leaf, value, 2 * size_of::<DocumentId>())
            }
            Field::Value(value @ ValueField::Sha256) => {
                self.digits(leaf, value, 2 * size_of::<ContentHash>())
            }
            Field::Value(value) => Ok(Query::Value(value.clone(), self.value(leaf, field)?)),
            Field::List(list) => Ok(Query::Listed(*list, self.value(leaf, field)?)),
            Field::Folder => self.folder(leaf),
            Field::After | Field::Before | Field::Date | Field::Time(_) => self.sent(leaf, field),
            Field::Number(name) => self.number(leaf, *name),
            Field::Larger => Ok(Query::Larger(parse_size(&self.plain(leaf)?, leaf.span())?.floor)),
            Field::Smaller => {
                Ok(Query::Smaller(parse_size(&self.plain(leaf)?, leaf.span())?.ceiling))
            }
            Field::Has | Field::Is | Field::Problem => self.named_condition(leaf, field),
        }
    }

    fn text(&mut self, leaf: &Leaf, field: &TextField) -> Result<Query, Fault> {
        if let TextField::People(role) = *field {
            if leaf.first().text.contains('@')
                && let Some(term) = self.regex_or_range_of_values(leaf)?
            {
                return Ok(Query::Value(ValueField::Address(role), term));
            }
            let syntax = self.options.syntax;
            if let Some((field, pieces)) = values::read_address(leaf, role, syntax, self.warnings)?
            {
                return Ok(Query::Value(field, self.whole_term(leaf, pieces)?));
            }
            let is_plain = leaf.tokens.iter().all(Token::is_text) && leaf.tilde.is_none();
            if let Some(number) =
                PhoneNumber::parse(&self.unescaped(&leaf.text())).filter(|_| is_plain)
            {
                return Ok(any_spelling(&number, role, self.words(leaf)?));
            }
        }
        Ok(Query::Text(field.clone(), self.words(leaf)?))
    }

    fn words(&mut self, leaf: &Leaf) -> Result<Pattern, Fault> {
        let span = leaf.span();
        let mut terms = Vec::new();
        for token in leaf.tokens {
            match token.kind {
                Kind::Regex => terms.push(Term::Regex(token.text.to_owned())),
                Kind::Range(low, high) => terms.push(self.range(low, high, span, only_word)?),
                Kind::FirstWord | Kind::LastWord => return Err(misplaced_edge(span)),
                _ => {
                    slips::check_words(token, self.options.syntax, self.warnings)?;
                    terms.extend(split_into_terms(token, self.options.syntax, self.warnings)?);
                }
            }
        }
        for term in &terms {
            self.check_runnable(term, span)?;
            if let Term::Regex(regex) = term {
                check_regex_fits_words(regex).map_err(|message| Fault::new(span, message))?;
            }
        }
        if terms.is_empty() {
            let message = format!("{} has no letter or digit to search for.", cite(&leaf.text()));
            return Err(Fault::new(span, message)
                .suggest("Punctuation and symbols are not indexed; leave it out."));
        }
        let is_quoted = leaf.first().kind == Kind::Quoted;
        Ok(match (leaf.tilde, terms.len()) {
            (Some(tilde), 1) if !is_quoted => Pattern::Word(fuzzy(terms.remove(0), tilde)?),
            (_, 1) => Pattern::Word(terms.remove(0)),
            (None | Some(Token { kind: Kind::Tilde(Some(0)), .. }), _) => Pattern::Phrase(terms),
            (Some(Token { kind: Kind::Tilde(Some(slop)), .. }), _) if is_quoted => {
                Pattern::Sloppy { words: terms, slop: *slop }
            }
            (Some(_), _) => {
                return Err(Fault::new(span, "Only a single word can be fuzzy.")
                    .suggest("Write `word~1`, or `\"a b\"~5` for words near each other."));
            }
        })
    }

    fn value(&mut self, leaf: &Leaf, field: &Field) -> Result<Term, Fault> {
        if let Some(term) = self.regex_or_range_of_values(leaf)? {
            return Ok(term);
        }
        let pieces = values::read_value(leaf, self.options.syntax, self.warnings)?;
        let pieces = match field {
            Field::Value(ValueField::MessageId) => values::trim(pieces, &['<'], &['>']),
            Field::Value(ValueField::FileType) => values::trim(pieces, &['.'], &[]),
            _ => pieces,
        };
        self.whole_term(leaf, pieces)
    }

    /// An id or a hash. A part of one would find nothing, and give no reason.
    fn digits(&self, leaf: &Leaf, field: &ValueField, count: usize) -> Result<Query, Fault> {
        let digits = fold_value(&self.unescaped(&leaf.text()));
        let is_whole = digits.len() == count && digits.bytes().all(|it| it.is_ascii_hexdigit());
        if !is_whole || !leaf.first().is_text() || leaf.tilde.is_some() {
            let name = Field::Value(field.clone()).prefix();
            let message = format!("`{name}` takes {count} hexadecimal digits.");
            return Err(Fault::new(leaf.span(), message).suggest("Paste the whole id or hash."));
        }
        Ok(Query::Value(field.clone(), Term::Exact(digits)))
    }

    fn folder(&mut self, leaf: &Leaf) -> Result<Query, Fault> {
        if let Some(term) = self.regex_or_range_of_values(leaf)? {
            return Ok(Query::Folder(vec![term]));
        }
        let path = values::read_value(leaf, self.options.syntax, self.warnings)?;
        let mut segments = Vec::new();
        for segment in values::split(&path, &['/', '\\']) {
            let segment = values::trim(segment, &[], &[]);
            if !segment.is_empty() {
                segments.push(self.whole_term(leaf, segment)?);
            }
        }
        if segments.is_empty() {
            return Err(empty_value(leaf.span()));
        }
        if segments.len() > 1 && leaf.tilde.is_some() {
            return Err(Fault::new(leaf.span(), "A path of several folders cannot be fuzzy."));
        }
        Ok(Query::Folder(segments))
    }

    fn whole_term(&self, leaf: &Leaf, pieces: Vec<Piece>) -> Result<Term, Fault> {
        if pieces.is_empty() {
            return Err(empty_value(leaf.span()));
        }
        let term = term_of(pieces);
        self.check_runnable(&term, leaf.span())?;
        match leaf.tilde {
            Some(tilde) => fuzzy(term, tilde),
            None => Ok(term),
        }
    }

    fn regex_or_range_of_values(&self, leaf: &Leaf) -> Result<Option<Term>, Fault> {
        let term = match leaf.tokens {
            [Token { kind: Kind::Regex, text, .. }] => Term::Regex((*text).to_owned()),
            [Token { kind: Kind::Quoted, text, .. }]
                if self.options.syntax == Syntax::Dtsearch && text.starts_with("##") =>
            {
                Term::Regex(text["##".len()..].to_owned())
            }
            [Token { kind: Kind::Range(low, high), span, .. }] => {
                let whole = |text: &str| Some(fold_value(text)).filter(|value| !value.is_empty());
                self.range(*low, *high, *span, whole)?
            }
            _ => return Ok(None),
        };
        self.check_runnable(&term, leaf.span())?;
        Ok(Some(term))
    }

    fn range(
        &self,
        low: Bound<&str>,
        high: Bound<&str>,
        span: Span,
        fold: fn(&str) -> Option<String>,
    ) -> Result<Term, Fault> {
        if self.options.syntax != Syntax::Lucene {
            return Err(Fault::new(span, "In this syntax only dates and numbers take a range.")
                .suggest("Use the lucene syntax for a range of words, or quotes for a phrase."));
        }
        let end = |bound: Bound<&str>| match bound.map(|text| fold(&self.unescaped(text))) {
            Bound::Included(Some(folded)) => Ok(Bound::Included(folded)),
            Bound::Excluded(Some(folded)) => Ok(Bound::Excluded(folded)),
            Bound::Unbounded => Ok(Bound::Unbounded),
            _ => Err(Fault::new(span, "Each end of this range must be one word, or `*`.")
                .suggest("For dates write `date:[A TO B]`.")),
        };
        let (low, high) = (end(low)?, end(high)?);
        if let (Bound::Included(a) | Bound::Excluded(a), Bound::Included(b) | Bound::Excluded(b)) =
            (&low, &high)
            && a > b
        {
            return Err(Fault::new(span, "This range ends before it starts.")
                .suggest("Words are in dictionary order, in which 10 comes before 9."));
        }
        Ok(Term::Range { low, high })
    }

    fn sent(&self, leaf: &Leaf, field: &Field) -> Result<Query, Fault> {
        let span = leaf.span();
        let date =
            |text: &str| -> Result<Range<i64>, Fault> { parse_date(text, self.options.zone, span) };
        let (from, before) = match (field, &leaf.first().kind) {
            (Field::Date | Field::Time(_), Kind::Range(low, high)) => {
                let second = |bound, is_low| match bound {
                    Bound::Unbounded => Ok(None),
                    Bound::Included(text) | Bound::Excluded(text) => {
                        let covered = date(&self.unescaped(text))?;
                        let takes_start = is_low == matches!(bound, Bound::Included(_));
                        Ok(Some(if takes_start { covered.start } else { covered.end }))
                    }
                };
                (second(*low, true)?, second(*high, false)?)
            }
            (Field::Date | Field::Time(_), _) if leaf.is_lone_star() => (None, None),
            _ => {
                let covered = date(&self.plain(leaf)?)?;
                match field {
                    Field::After => (Some(covered.start), None),
                    Field::Before => (None, Some(covered.start)),
                    _ => (Some(covered.start), Some(covered.end)),
                }
            }
        };
        if from.zip(before).is_some_and(|(from, before)| from >= before) {
            return Err(Fault::new(span, "No time lies in this range.")
                .suggest("Put the earlier date first."));
        }
        Ok(match *field {
            Field::Time(field) => Query::Time { field, from, before },
            _ => Query::Sent { from, before },
        })
    }

    fn number(&self, leaf: &Leaf, field: FieldName) -> Result<Query, Fault> {
        let text = |end: Bound<&str>| end.map(|text| self.unescaped(text));
        let (low, high) = match leaf.tokens {
            _ if leaf.tilde.is_some() => {
                return Err(Fault::new(leaf.span(), "A number cannot be fuzzy."));
            }
            _ if leaf.is_lone_star() => (Bound::Unbounded, Bound::Unbounded),
            [Token { kind: Kind::Range(low, high), span, .. }] => {
                numbers::parse_range(text(*low), text(*high), *span)?
            }
            _ => numbers::parse_comparison(&self.unescaped(&leaf.text()), leaf.span())?,
        };
        Ok(Query::Number { field, low, high })
    }

    /// `has:`, `is:` and `problem:`.
    fn named_condition(&self, leaf: &Leaf, field: &Field) -> Result<Query, Fault> {
        let mut choices = Vec::new();
        if *field == Field::Problem {
            choices.extend(ProblemKind::ALL.map(|kind| (kind.name(), Query::Problem(Some(kind)))));
            choices.push(("*", Query::Problem(None)));
        }
        let flags = FLAGS.iter().filter(|(owner, ..)| owner == field);
        choices.extend(flags.map(|(_, name, flag)| (*name, Query::Flag(*flag))));
        choices.extend((*field == Field::Has).then(|| ("note", List::Note.any())));
        let typed = self.plain(leaf)?;
        let name = fold_value(&typed).replace(['-', ' '], "_");
        let singular = name.strip_suffix('s').unwrap_or(&name);
        if let Some((_, query)) = choices.iter().find(|(known, _)| *known == singular) {
            return Ok(query.clone());
        }
        let prefix = field.prefix();
        let known: Vec<String> =
            choices.iter().map(|(name, _)| format!("`{prefix}{name}`")).collect();
        Err(Fault::new(leaf.span(), format!("`{prefix}` does not take {}.", cite(&typed)))
            .suggest(format!("Write {}.", known.join(" or "))))
    }

    /// The text of a term for a field that has no wildcards or other forms.
    fn plain(&self, leaf: &Leaf) -> Result<String, Fault> {
        if !leaf.first().is_text() || leaf.tilde.is_some() {
            return Err(Fault::new(leaf.span(), "This field takes one plain value.")
                .suggest("For a span of time write `date:[A TO B]`."));
        }
        Ok(self.unescaped(&leaf.text()))
    }

    fn unescaped(&self, text: &str) -> String {
        unescape(text, self.options.syntax).map(|(character, _)| character).collect()
    }

    fn check_runnable(&self, term: &Term, span: Span) -> Result<(), Fault> {
        if matches!(term, Term::Exact(_)) {
            return Ok(());
        }
        // A few bytes of regular expression can take many milliseconds to compile.
        let limit = self.options.schema.limits.query_seconds;
        if self.started.elapsed().as_secs() > limit {
            let message =
                format!("Reading the query took over {limit} s (the limit query_seconds).");
            return Err(Fault::new(span, message).suggest("Use fewer regular expressions."));
        }
        TermMatcher::new(term, self.options.schema.stemming)
            .map(drop)
            .map_err(|message| Fault::new(span, message))
    }
}

/// Whether a negation is one character that touches a plain term. `NOT ` is wider than any dash.
fn is_after_dash(inner: &Expression, negation: Span) -> bool {
    matches!(inner.shape, Shape::Leaf(_)) && inner.span.start - negation.start < "NOT ".len()
}

fn only_word(text: &str) -> Option<String> {
    let mut words = Words::new(text);
    let mut word = String::new();
    words.next_into(&mut word)?;
    words.next_into(&mut word).is_none().then_some(word)
}

fn empty_value(span: Span) -> Fault {
    Fault::new(span, "This value is empty.").suggest("Give one, or `*` for any.")
}

fn fuzzy(term: Term, tilde: &Token) -> Result<Term, Fault> {
    let edits = match tilde.kind {
        Kind::Tilde(Some(edits)) => u8::try_from(edits).unwrap_or(u8::MAX),
        _ => MOST_LUCENE_EDITS,
    };
    match (term, edits) {
        (term, 0) => Ok(term),
        (Term::Exact(word), ..=MOST_LUCENE_EDITS) => Ok(Term::Fuzzy { word, fixed: 0, edits }),
        (Term::Exact(_), _) => Err(Fault::new(tilde.span, "A fuzzy term allows at most 2 edits.")
            .suggest("Write `~1` or `~2`.")),
        _ => Err(Fault::new(tilde.span, "A term with a wildcard cannot also be fuzzy.")
            .suggest("Use one or the other.")),
    }
}

/// A bare operand takes the field of its neighbours, who must agree.
fn settle_field(field: &Field, searched: &mut TextField, span: Span) -> Result<(), Fault> {
    let Field::Text(named) = field else {
        let message = format!("`{}` has no words, so nothing is near it.", field.prefix());
        return Err(Fault::new(span, message).suggest("Join it to the proximity search with AND."));
    };
    if *searched == TextField::Default {
        *searched = named.clone();
    } else if *named != TextField::Default && named != searched {
        let (first, second) = (Field::Text(searched.clone()).prefix(), field.prefix());
        let message = format!("Proximity never crosses from `{first}` to `{second}`.");
        return Err(Fault::new(span, message).suggest("Use one field, or join the two with AND."));
    }
    Ok(())
}

fn edge_of_value(side: &Expression) -> Option<Pattern> {
    let Shape::Leaf(leaf) = &side.shape else { return None };
    match leaf.first().kind {
        Kind::FirstWord => Some(Pattern::Start),
        Kind::LastWord => Some(Pattern::End),
        _ => None,
    }
}

fn misplaced_edge(span: Span) -> Fault {
    Fault::new(span, "`xfirstword` and `xlastword` only mark a place for a term to be near.")
        .suggest("Write `term W/10 xfirstword`.")
}

fn proximity(
    [left, right]: [Pattern; 2],
    Nearness { distance, ordered }: Nearness,
    negated: bool,
    span: Span,
) -> Result<Pattern, Fault> {
    let is_edge = |pattern: &Pattern| matches!(pattern, Pattern::Start | Pattern::End);
    if is_edge(&left) && (negated || is_edge(&right)) {
        return Err(misplaced_edge(span));
    }
    if is_condition(&left) && negated {
        return Err(Fault::new(span, "AND cannot be on the left of `NOT W/N`.")
            .suggest("Write `(a NOT W/5 c) AND (b NOT W/5 c)`."));
    }
    if is_condition(&left) && is_condition(&right) {
        return Err(Fault::new(span, "AND cannot be on both sides of a proximity operator.")
            .suggest("Write `((a AND b) W/5 c) AND ((a AND b) W/5 d)`, or quote a phrase."));
    }
    let proximity = Box::new(Proximity { left, right, distance, ordered });
    Ok(if negated { Pattern::NotNear(proximity) } else { Pattern::Near(proximity) })
}

/// Whether this side has no spans of its own, and only tests those of the other.
fn is_condition(side: &Pattern) -> bool {
    match side {
        Pattern::AllOf(_) => true,
        Pattern::Or(parts) => parts.iter().any(is_condition),
        _ => false,
    }
}
