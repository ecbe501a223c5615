//! The kinds of character in a query, with the forms that word processors give them.

use crate::text::is_reordering;

pub fn is_quote(character: char) -> bool {
    matches!(character, '"' | '“' | '”' | '„' | '‟' | '«' | '»' | '″' | '＂')
}

pub fn is_dash(character: char) -> bool {
    matches!(character, '-' | '\u{2010}'..='\u{2015}' | '−' | '－')
}

/// White space, with the invisible marks that come along when text is pasted.
pub fn is_space(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{200B}' | '\u{200E}' | '\u{200F}')
        || is_reordering(character)
}

pub fn is_open(character: char) -> bool {
    matches!(character, '(' | '（')
}

pub fn is_close(character: char) -> bool {
    matches!(character, ')' | '）')
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
