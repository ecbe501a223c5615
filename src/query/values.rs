//! Typed text as a whole value: an address, a custodian, a folder path.

use super::Syntax;
use super::characters::{is_dash, is_quote, is_space};
use super::error::{Fault, Warnings, cite};
use super::expression::Leaf;
use super::terms::{push_piece, unescape};
use super::token::Kind;
use super::tree::{Piece, Role, ValueField};
use crate::text::fold_value;

/// The folded value, in which only `*` and `?` are wildcards. It may be empty.
pub fn read_value(
    leaf: &Leaf,
    syntax: Syntax,
    warnings: &mut Warnings,
) -> Result<Vec<Piece>, Fault> {
    let mut text = leaf.text();
    if leaf.tokens.iter().all(|token| token.kind == Kind::Word) {
        // Word puts typographic dashes into what was typed with hyphens.
        text = text.replace(is_dash, "-");
        if syntax == Syntax::Dtsearch && text.ends_with('!') {
            text.replace_range(text.len() - 1.., "*");
        }
        if syntax != Syntax::Lucene && text.ends_with('~') {
            return Err(Fault::new(
                leaf.span(),
                "This field is matched whole, so it has no stems.",
            )
            .suggest("Use `*`, or put the value in quotes if `~` is part of it."));
        }
    } else if text.contains(|c| c != '-' && is_dash(c)) {
        warnings.add(format!("The dash in {} does not match a hyphen.", cite(&text)));
    }
    let mut pieces = Vec::new();
    for (character, is_escaped) in unescape(&text, syntax) {
        match (character, is_escaped, pieces.last_mut()) {
            ('*', false, _) => push_piece(&mut pieces, Piece::AnyRun),
            ('?', false, _) => pieces.push(Piece::AnyCharacter),
            (_, _, Some(Piece::Literal(literal))) => literal.push(character),
            _ => pieces.push(Piece::Literal(character.into())),
        }
    }
    for piece in &mut pieces {
        let Piece::Literal(literal) = piece else { continue };
        // The bars keep the spaces beside a wildcard from being trimmed.
        let folded = fold_value(&format!("|{literal}|"));
        *literal = folded[1..folded.len() - 1].to_owned();
        // Full-width signs fold to ones that only Lucene's escapes could print in a reading.
        let has_sign = literal.contains(|c| matches!(c, '*' | '?') || is_quote(c))
            || syntax == Syntax::Dtsearch && literal.contains("##");
        if has_sign && syntax != Syntax::Lucene {
            let message = format!("{} holds a sign that this syntax reserves.", cite(&text));
            return Err(Fault::new(leaf.span(), message).suggest("Write `?` in its place."));
        }
    }
    Ok(trim(pieces, &[], &[]))
}

/// Without white space and the given characters at its start and end.
pub fn trim(mut pieces: Vec<Piece>, leading: &[char], trailing: &[char]) -> Vec<Piece> {
    if let Some(Piece::Literal(first)) = pieces.first_mut() {
        *first = first.trim_start_matches(|c| is_space(c) || leading.contains(&c)).to_owned();
    }
    if let Some(Piece::Literal(last)) = pieces.last_mut() {
        last.truncate(last.trim_end_matches(|c| is_space(c) || trailing.contains(&c)).len());
    }
    pieces.retain(|piece| !matches!(piece, Piece::Literal(literal) if literal.is_empty()));
    pieces
}

/// The parts between the separators, empty ones too.
pub fn split(pieces: &[Piece], separators: &[char]) -> Vec<Vec<Piece>> {
    let mut parts = Vec::new();
    let mut current = Vec::new();
    for piece in pieces {
        let Piece::Literal(literal) = piece else {
            current.push(piece.clone());
            continue;
        };
        for (index, text) in literal.split(separators).enumerate() {
            if index > 0 {
                parts.push(std::mem::take(&mut current));
            }
            if !text.is_empty() {
                current.push(Piece::Literal(text.to_owned()));
            }
        }
    }
    parts.push(current);
    parts
}

fn holds(pieces: &[Piece], wanted: fn(char) -> bool) -> bool {
    pieces.iter().any(|piece| matches!(piece, Piece::Literal(literal) if literal.contains(wanted)))
}

/// The whole address or domain that a term of `from:` and its kin names, if it names one.
pub fn read_address(
    leaf: &Leaf,
    role: Role,
    syntax: Syntax,
    warnings: &mut Warnings,
) -> Result<Option<(ValueField, Vec<Piece>)>, Fault> {
    let text = leaf.text();
    if !text.contains(['@', '＠']) {
        return Ok(None);
    }
    let pieces = trim(read_value(leaf, syntax, warnings)?, &['<'], &['>', ',', ';']);
    let parts = split(&pieces, &['@']);
    if parts.len() > 2 && holds(&pieces, |c| matches!(c, ',' | ';')) {
        return Err(Fault::new(leaf.span(), "One term cannot hold several addresses.")
            .suggest("Write `to:(ada@example.com OR ben@example.com)`."));
    }
    if holds(&pieces, char::is_whitespace) {
        warnings.add(format!(
            "{} is searched for inside one name or one address. Give the address alone to match it whole.",
            cite(&text)
        ));
        return Ok(None);
    }
    let domain = &parts[parts.len() - 1];
    let has_wildcard = domain.iter().any(|piece| !matches!(piece, Piece::Literal(_)));
    if !has_wildcard && !holds(domain, |c| c == '.') {
        return Ok(None);
    }
    Ok(Some(match &parts[..] {
        [local, domain] if matches!(local[..], [] | [Piece::AnyRun]) => {
            (ValueField::Domain(role), domain.clone())
        }
        _ => (ValueField::Address(role), pieces),
    }))
}
