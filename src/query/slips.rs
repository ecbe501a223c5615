//! Text that would parse as words but was probably meant as an operator. What we do not run is an
//! error; what might be either gets a warning.

use super::Syntax;
use super::characters::{is_dash, is_number};
use super::error::{Fault, Warnings, cite};
use super::fields::Field;
use super::sizes::unit_bytes;
use super::token::{Kind, Token};
use crate::model::PhoneNumber;
use crate::text::is_separator;

const USE_PROXIMITY: &str = "Write `W/5` for within 5 words, or `PRE/5` to keep the order.";
const USE_SLOP: &str = "Write `\"a b\"~5`, or use the dtsearch syntax.";

/// Looks at each token that stands where an operator could.
pub fn check_tokens(
    tokens: &[Token],
    syntax: Syntax,
    warnings: &mut Warnings,
) -> Result<(), Fault> {
    for (index, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..index], tokens.get(index + 1));
        refuse_detached_wildcard(before.last(), token, next)?;
        match token.kind {
            Kind::Near(_) => warn_of_lower_case_proximity(token, syntax, warnings),
            Kind::Word if matches!(next, Some(Token { kind: Kind::Tilde(_), .. })) => {}
            Kind::Word if !matches!(before.last(), Some(Token { kind: Kind::Field(_), .. })) => {
                refuse_foreign_operator(token, next, syntax)?;
                refuse_loose_part_of_value(before, token)?;
                warn_of_operator_as_word(token, next, syntax, warnings);
                if !before.is_empty() || token.text.contains('/') {
                    warn_of_misspelt_proximity(token, next, syntax, warnings);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// In `"price cap"*` the wildcard would be a term of its own.
fn refuse_detached_wildcard(
    previous: Option<&Token>,
    token: &Token,
    next: Option<&Token>,
) -> Result<(), Fault> {
    let previous = previous.filter(|previous| previous.span.end == token.span.start);
    let next = next.filter(|next| next.span.start == token.span.end);
    // Lucene's `!` is NOT where it touches what follows.
    let is_word = token.kind == Kind::Word || token.kind == Kind::Not && next.is_none();
    if !is_word || !token.text.starts_with(['*', '!', '?']) {
        return Ok(());
    }
    let wildcard = if token.text.starts_with('?') { '?' } else { '*' };
    let fix = match (previous, next) {
        (Some(Token { kind: Kind::Quoted, text, .. }), _) => {
            format!("Put it inside the quotes: {}.", cite(&format!("\"{text}{wildcard}\"")))
        }
        (_, Some(Token { kind: Kind::Quoted, text, .. })) if token.text == "*" => {
            format!("Put it inside the quotes: {}.", cite(&format!("\"*{text}\"")))
        }
        (Some(Token { kind: Kind::Close, .. }), _) => {
            "Put it on each word inside the parentheses.".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Fault::new(token.span, "A wildcard must touch a word.").suggest(fix))
}

/// `price w5 cap` and `price/5 cap`.
fn warn_of_misspelt_proximity(
    token: &Token,
    next: Option<&Token>,
    syntax: Syntax,
    warnings: &mut Warnings,
) {
    let name = token.text.trim_end_matches(|c: char| c.is_ascii_digit());
    let distance = &token.text[name.len()..];
    if !(1..=3).contains(&distance.len()) || !next.is_some_and(Token::starts_operand) {
        return;
    }
    let upper = name.trim_end_matches(is_dash).to_ascii_uppercase();
    let is_name = matches!(upper.as_str(), "W" | "PRE" | "NEAR" | "WITHIN" | "AROUND" | "ADJ");
    let is_joined = name
        .strip_suffix('/')
        .is_some_and(|word| word.ends_with(|c: char| c.is_alphabetic() || matches!(c, '*' | '!')));
    if !is_name && !is_joined {
        return;
    }
    let meant = match syntax {
        Syntax::Lucene => format!("\"a b\"~{distance}"),
        _ if upper == "PRE" => format!("a PRE/{distance} b"),
        _ => format!("a W/{distance} b"),
    };
    warnings.add(format!(
        "{} is searched for as text. For words near each other, write `{meant}`.",
        cite(token.text)
    ));
}

fn warn_of_lower_case_proximity(token: &Token, syntax: Syntax, warnings: &mut Warnings) {
    let could_be_words = syntax == Syntax::Simple || token.text.starts_with(['a', 'A']);
    if could_be_words && token.text.contains(char::is_lowercase) {
        warnings.add(format!(
            "{} is read as a proximity operator. Put it in quotes to search for it.",
            cite(token.text)
        ));
    }
}

fn refuse_foreign_operator(
    token: &Token,
    next: Option<&Token>,
    syntax: Syntax,
) -> Result<(), Fault> {
    let upper = token.text.to_ascii_uppercase();
    let is_upper = upper == token.text;
    let use_proximity = if syntax == Syntax::Lucene { USE_SLOP } else { USE_PROXIMITY };
    let fix = match upper.as_str() {
        "&&" => "Write AND.",
        "|" | "||" | "AND/OR" => "Write OR.",
        "ANDNOT" | "BUTNOT" | "%" if syntax != Syntax::Lucene => "Write AND NOT.",
        "BUT" if next.is_some_and(|next| next.kind == Kind::Not && next.text.len() > 1) => {
            "Write AND NOT."
        }
        "ANDANY" => "Leave it out with the terms after it; they do not change what matches.",
        "XOR" if is_upper => "Write `(a OR b) AND NOT (a AND b)`.",
        "XFIRSTWORD" | "XLASTWORD" => "Use the dtsearch syntax.",
        "XFILTER" => "Use fields such as `date:` and `filename:`.",
        "NEAR" | "ONEAR" | "AROUND" | "ADJ" if is_upper => use_proximity,
        "+S" | "+P" if syntax != Syntax::Lucene => use_proximity,
        "W" | "PRE" if next.is_some_and(|next| next.text == "/") => use_proximity,
        _ if looks_like_proximity(&upper) => use_proximity,
        _ => return Ok(()),
    };
    let message = format!("{} is not an operator of the {syntax} syntax.", cite(token.text));
    Err(Fault::new(token.span, message)
        .suggest(format!("{fix} To search for it as text, put it in quotes.")))
}

/// `w/s`, `/p`, `near/5`, `w\5` and their kin.
fn looks_like_proximity(upper: &str) -> bool {
    let Some((name, reach)) = upper.split_once(['/', '\\']) else {
        return false;
    };
    let is_reach = is_number(reach)
        || matches!(reach, "S" | "P" | "N" | "SENT" | "SENTENCE" | "PARA" | "PARAGRAPH" | "SEG");
    match name {
        "W" => !matches!(reach, "O" | "OUT"),
        "PRE" => is_reach || !reach.starts_with(char::is_alphabetic),
        "" | "NEAR" | "ONEAR" | "WITHIN" | "AROUND" | "ADJ" | "NOTW" => is_reach,
        _ => false,
    }
}

/// `larger:10 MB` would look for the word `mb` in everything over ten bytes.
fn refuse_loose_part_of_value(before: &[Token], token: &Token) -> Result<(), Fault> {
    let [.., Token { kind: Kind::Field(field), .. }, value @ Token { kind: Kind::Word, .. }] =
        before
    else {
        return Ok(());
    };
    let is_unit = matches!(field, Field::Larger | Field::Smaller)
        && value.text.ends_with(|c: char| c.is_ascii_digit())
        && unit_bytes(token.text).is_some();
    let is_time =
        field.is_date() && token.text.split_once(':').is_some_and(|(hour, _)| is_number(hour));
    if !is_unit && !is_time {
        return Ok(());
    }
    let quoted = format!("{}\"{} {}\"", field.prefix(), value.text, token.text);
    Err(Fault::new(value.span.through(token.span), "A value with a space in it needs quotes.")
        .suggest(format!("Write {}.", cite(&quoted))))
}

fn warn_of_operator_as_word(
    token: &Token,
    next: Option<&Token>,
    syntax: Syntax,
    warnings: &mut Warnings,
) {
    let upper = token.text.to_ascii_uppercase();
    let next_text = next.filter(|next| next.kind == Kind::Word).map_or("", |next| next.text);
    let is_before_number = is_number(next_text);
    let advice = match upper.as_str() {
        "AND" | "OR" | "NOT" => format!("The operator is {upper}, in upper case."),
        "AROUND" | "NEAR" | "WITHIN" if is_before_number && syntax != Syntax::Lucene => {
            USE_PROXIMITY.to_owned()
        }
        _ if next_text.eq_ignore_ascii_case("contains") && Field::named(&upper).is_some() => {
            format!("To search that field, write `{}:(…)`.", token.text)
        }
        _ => return,
    };
    warnings.add(format!("{} is searched for as a word. {advice}", cite(token.text)));
}

/// Looks at a token that is about to be split into words, which drops its punctuation.
pub fn check_words(token: &Token, syntax: Syntax, warnings: &mut Warnings) -> Result<(), Fault> {
    let text = token.text;
    let mut warn = |advice: &str| warnings.add(format!("In {}, {advice}", cite(text)));
    let is_address = !text.contains(' ')
        && text.split_once('@').is_some_and(|(_, domain)| domain.contains(['.', '*']));
    if is_address && text.contains(['*', '?']) && !text.contains("##") {
        warn(&format!(
            "a wildcard stays inside one word, so it stops at `.` and `-`. For whole addresses, write {}.",
            cite(&format!("participant:{text}"))
        ));
    }
    if token.kind == Kind::Quoted {
        let words: Vec<&str> = text.split_whitespace().collect();
        let is_proximity = |word: &&str| {
            word.ends_with(|c: char| c.is_ascii_digit())
                && looks_like_proximity(&word.to_ascii_uppercase())
        };
        if matches!(&words[..], [_, inner @ .., _] if inner.iter().any(is_proximity)) {
            warn("the quotes make the proximity operator text. Leave them out to use it.");
        }
        let is_regex = text.contains("##");
        if is_regex && syntax != Syntax::Dtsearch {
            warn("`##` is punctuation. It starts a regular expression in the dtsearch syntax.");
        }
        if !is_regex && text.contains(' ') && text.strip_suffix('?').is_some_and(ends_in_word) {
            warn("the final `?` stands for one more letter. Leave it out if it is punctuation.");
        }
        return Ok(());
    }
    if syntax == Syntax::Lucene {
        return Ok(());
    }
    refuse_foreign_affix(token, syntax)?;
    let is_phone_number = text.starts_with('+') && PhoneNumber::parse(text).is_some();
    let is_sign = |c| !is_phone_number && (matches!(c, '+' | '!') || is_dash(c));
    if text.strip_prefix(is_sign).is_some_and(|rest| rest.starts_with(char::is_alphanumeric)) {
        warn("the sign is punctuation. Use AND and NOT to require or exclude a term.");
    }
    if text.starts_with(['\'', '‘', '`']) {
        warn("the single quote is punctuation. A phrase takes double quotes.");
    }
    if text.contains(['[', '{']) != text.contains([']', '}']) {
        warn("the bracket is punctuation. A group takes parentheses.");
    }
    if text.contains('|') {
        warn("`|` is punctuation. Use OR between alternatives.");
    }
    if syntax == Syntax::Simple && text.strip_suffix('!').is_some_and(ends_in_word) {
        warn("`!` is punctuation. Use `*` for any ending.");
    }
    Ok(())
}

fn ends_in_word(text: &str) -> bool {
    text.ends_with(|c| !is_separator(c))
}

fn refuse_foreign_affix(token: &Token, syntax: Syntax) -> Result<(), Fault> {
    let text = token.text;
    let ends_in_number_after = |sign| {
        text.rsplit_once(sign).is_some_and(|(_, number)| is_number(&number.replacen('.', "", 1)))
    };
    let (what, fix) = if text.starts_with("##") {
        ("a regular expression without quotes", "Write `\"##expression\"` in the dtsearch syntax.")
    } else if text.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
        ("a phonic search", "List the spellings with OR, or leave out the `#`.")
    } else if syntax == Syntax::Dtsearch && text.strip_suffix('&').is_some_and(ends_in_word) {
        ("a synonym search", "List the synonyms with OR, or leave out the `&`.")
    } else if text.contains("~~") {
        ("a numeric range", "List the numbers with OR, or use wildcards.")
    } else if text == "~" || ends_in_number_after('~') {
        ("Lucene's fuzzy term or slop", "Use `W/5` for nearness, or the lucene syntax.")
    } else if ends_in_number_after('^') {
        ("Lucene's boost", "Leave it out, or use the lucene syntax.")
    } else {
        return Ok(());
    };
    let message = format!("{} is {what}, which the {syntax} syntax does not run.", cite(text));
    Err(Fault::new(token.span, message).suggest(fix))
}
