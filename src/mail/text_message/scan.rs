//! Finds where a JSON object ends without building it, and gives up soon on one that is broken.

use super::keys;

const DEEPEST: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// An object of this many bytes.
    Whole(usize),
    /// The object holds a list of messages, which starts after this many bytes.
    List {
        start: usize,
        has_other_keys: bool,
    },
    /// The bytes end first.
    Unfinished,
    Broken(&'static str),
}

/// `bytes` start with a `{`, or, if `is_resumed`, after the list in an object.
pub fn object(bytes: &[u8], is_resumed: bool) -> Extent {
    let mut open = if is_resumed { vec![b'{'] } else { Vec::new() };
    let (mut at, mut previous, mut string) = (0, if is_resumed { b']' } else { b':' }, 0..0);
    let (mut keys_seen, mut has_text) = (0, false);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => continue,
            b'"' => match string_length(&bytes[at..]) {
                Ok(length) => (string, at) = (at..at + length, at + length + 1),
                Err(extent) => return extent,
            },
            b':' if open.len() == 1 => {
                keys_seen += 1;
                let meaning = keys::meaning(&String::from_utf8_lossy(&bytes[string.clone()]));
                has_text |= matches!(meaning, Some((keys::Key::Text, _)));
            }
            b'{' | b'[' => {
                let is_in_list = open.last() == Some(&b'[') && matches!(previous, b'[' | b',');
                if previous != b':' && !is_in_list {
                    return Extent::Broken("it is not closed before the next object starts");
                }
                if open.len() == DEEPEST {
                    return Extent::Broken("it is nested more than 32 deep");
                }
                let name = || String::from_utf8_lossy(&bytes[string.clone()]);
                if byte == b'[' && open.len() == 1 && !has_text && keys::names_a_list(&name()) {
                    return Extent::List { start: at, has_other_keys: keys_seen > 1 };
                }
                open.push(byte);
            }
            b'}' | b']' => {
                if open.pop() != Some(if byte == b'}' { b'{' } else { b'[' }) {
                    return Extent::Broken("its brackets do not match");
                }
                if open.is_empty() {
                    return Extent::Whole(at);
                }
            }
            _ => {}
        }
        previous = byte;
    }
    Extent::Unfinished
}

/// Up to the closing quote.
fn string_length(bytes: &[u8]) -> Result<usize, Extent> {
    let mut at = 0;
    loop {
        let rest = bytes.get(at..).ok_or(Extent::Unfinished)?;
        at += memchr::memchr3(b'"', b'\\', b'\n', rest).ok_or(Extent::Unfinished)?;
        match bytes[at] {
            b'"' => return Ok(at),
            b'\\' => at += 2,
            _ => {
                return Err(Extent::Broken("a line ends inside quotes; write a line break as \\n"));
            }
        }
    }
}
