//! Finds list numbers that only their rising from line to line gives away.

use std::collections::HashMap;

use super::{continues_query, trim};
use crate::query::characters::{is_dash, is_space};

/// What may stand before a list's number, without its signs and spaces.
const NAMES: [&str; 12] = [
    "",
    "no",
    "nr",
    "item",
    "term",
    "termno",
    "search",
    "searchterm",
    "query",
    "request",
    "requestno",
    "string",
];
/// A doubtful number further than this from its neighbours is part of its term.
const WIDEST_GAP: u32 = 20;

struct Numbered<'a> {
    index: usize,
    number: u32,
    /// A term could well start this way, as `401 k` and `7-eleven` do.
    is_doubtful: bool,
    term: &'a str,
}

/// What stands before the number, and the sign after it.
type Shape = (String, Option<char>);

/// For each line, what follows its number if the list counts it.
pub fn counted_terms<'a>(lines: &[&'a str]) -> Vec<Option<&'a str>> {
    let mut shapes: HashMap<Shape, Vec<Numbered>> = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some((shape, numbered)) = split_number(index, trim(line)) {
            shapes.entry(shape).or_default().push(numbered);
        }
    }
    let mut terms = vec![None; lines.len()];
    for ((_, sign), mut group) in shapes {
        let is_doubtful = group.iter().all(|line| line.is_doubtful);
        if is_doubtful {
            group = without_strays(group);
        }
        let steps = || group.windows(2).map(|pair| (pair[0].number, pair[1].number));
        // A list in sections starts again at 1.
        let rises = steps().any(|(a, b)| a < b) && steps().all(|(a, b)| a <= b || b == 1);
        if !rises {
            continue;
        }
        let first = group[0].number;
        let is_steady = steps().filter(|&(a, b)| a + 1 == b).count() * 2 >= steps().count();
        // Years and sections of a law follow one another too.
        let is_low = first < if sign.is_some() { 1900 } else { 100 };
        let is_most = group.len() * 2 > lines.len();
        if !is_doubtful || is_most && (first == 1 || is_steady && is_low) {
            group.iter().for_each(|line| terms[line.index] = Some(line.term));
        }
    }
    terms
}

fn without_strays(group: Vec<Numbered>) -> Vec<Numbered> {
    let numbers: Vec<u32> = group.iter().map(|line| line.number).collect();
    let has_neighbour = |place: usize| {
        let near = &numbers[place.saturating_sub(2)..numbers.len().min(place + 3)];
        near.iter().any(|other| (1..=WIDEST_GAP).contains(&other.abs_diff(numbers[place])))
    };
    let kept = group.into_iter().enumerate().filter(|&(place, _)| has_neighbour(place));
    kept.map(|(_, line)| line).collect()
}

fn split_number(index: usize, line: &str) -> Option<(Shape, Numbered<'_>)> {
    let (before, rest) = line.split_at(line.find(|c: char| c.is_ascii_digit())?);
    let before = before.to_lowercase().replace(is_space, "");
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &rest[..rest.len() - after.len()];
    if digits.len() > 5 || !NAMES.contains(&before.replace(['[', '#', '.'], "").as_str()) {
        return None;
    }
    let is_sign = |c: char| matches!(c, '.' | ':' | ']' | ',' | ';' | '|') || is_dash(c);
    let mut signed = trim(after).chars();
    // In `1 -draft` the dash is the term's.
    let sign = signed
        .next()
        .filter(|&c| is_sign(c))
        .filter(|_| !after.starts_with(is_space) || signed.as_str().starts_with(is_space));
    let term = if sign.is_some() { signed.as_str() } else { after };
    let touches = !term.starts_with(is_space);
    let is_one_word = touches && term.starts_with(|c: char| sign.is_none() || c.is_ascii_digit());
    if is_one_word || trim(term).is_empty() || continues_query(trim(term)) {
        return None;
    }
    let is_doubtful = before.is_empty() && (touches || after.starts_with(is_space));
    let sign = sign.map(|sign| if is_dash(sign) { '-' } else { sign });
    Some(((before, sign), Numbered { index, number: digits.parse().ok()?, is_doubtful, term }))
}
