//! Terms that match words, whole values and folders.

use std::ops::Bound;

use super::Lowering;
use super::proximity::misplaced_edge;
use crate::model::PhoneNumber;
use crate::query::error::{Fault, Span, cite};
use crate::query::expression::Leaf;
use crate::query::fields::Field;
use crate::query::matcher::{TermMatcher, check_regex_fits_words};
use crate::query::terms::{split_into_terms, term_of};
use crate::query::token::{Kind, Token};
use crate::query::tree::{Pattern, Piece, Query, Role, Term, TextField, ValueField};
use crate::query::{Syntax, slips, values};
use crate::text::{Words, fold_value};

/// Lucene's own ceiling, and what its bare `~` means.
const MOST_LUCENE_EDITS: u8 = 2;

impl Lowering<'_> {
    pub(super) fn text(&mut self, leaf: &Leaf, field: &TextField) -> Result<Query, Fault> {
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

    pub(super) fn words(&mut self, leaf: &Leaf) -> Result<Pattern, Fault> {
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

    pub(super) fn value(&mut self, leaf: &Leaf, field: &Field) -> Result<Term, Fault> {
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
    pub(super) fn digits(
        &self,
        leaf: &Leaf,
        field: &ValueField,
        count: usize,
    ) -> Result<Query, Fault> {
        let digits = fold_value(&self.unescaped(&leaf.text()));
        let is_whole = digits.len() == count && digits.bytes().all(|it| it.is_ascii_hexdigit());
        if !is_whole || !leaf.first().is_text() || leaf.tilde.is_some() {
            let name = Field::Value(field.clone()).prefix();
            let message = format!("`{name}` takes {count} hexadecimal digits.");
            return Err(Fault::new(leaf.span(), message).suggest("Paste the whole id or hash."));
        }
        Ok(Query::Value(field.clone(), Term::Exact(digits)))
    }

    pub(super) fn folder(&mut self, leaf: &Leaf) -> Result<Query, Fault> {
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
