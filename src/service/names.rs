//! The names that people give to accounts, cases and tags.

use super::ServiceError;
use crate::review::Key;
use crate::text::is_reordering;

const LONGEST_NAME: usize = 100;

/// `noun` says what is being named.
pub fn checked_name(noun: &str, text: &str) -> Result<String, ServiceError> {
    let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_hidden = |it: char| it.is_control() || it == '\u{200B}' || is_reordering(it);
    let fault = match name {
        _ if name.is_empty() => "is empty".to_owned(),
        _ if name.chars().count() > LONGEST_NAME => {
            format!("is longer than {LONGEST_NAME} characters")
        }
        _ if name.contains(is_hidden) => "holds a character that cannot be seen".to_owned(),
        _ if name.parse::<Key>().is_ok() => "could be taken for an id".to_owned(),
        _ => return Ok(name),
    };
    Err(ServiceError::Parameter { name: "name", reason: format!("the {noun}'s name {fault}") })
}
