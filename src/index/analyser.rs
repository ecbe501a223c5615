//! The terms that stand for words, with a marker after each value so that no match can cross two.
//!
//! A field's positions are: the words of a value, [`END_OF_VALUE`], a free position, the words of
//! the next value, and so on.

use crate::model::ContentHash;

/// Only a tokenizer's name is stored, so the names carry the version of the rules for words.
pub const WORDS: &str = "mailquarry-words-1";
pub const NAMED_WORDS: &str = "mailquarry-named-words-1";
/// No word can be this.
pub const END_OF_VALUE: &str = "\u{1}";
/// tantivy's format is meant for terms of under 64 KiB.
pub const LONGEST_TERM: usize = 60_000;

/// Replaces the end of a term that is too long by a hash of it all, so that it is still found.
pub fn fit_term(term: &mut String) {
    if term.len() > LONGEST_TERM {
        let hash = ContentHash::of(term.as_bytes());
        term.truncate(term.floor_char_boundary(LONGEST_TERM));
        term.push_str(&format!("\u{2}{hash}"));
    }
}

/// A term without the hash that [`fit_term`] may have given it.
pub fn shown_term(term: &str) -> &str {
    if term.len() < LONGEST_TERM / 2 { term } else { term.split('\u{2}').next().unwrap_or(term) }
}
