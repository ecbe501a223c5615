//! One response of a server, and the values in it. Where a response ends depends only on its lines
//! and literals, so one that is not understood never spoils the next.

use std::io::{self, BufRead, ErrorKind, Read};

/// Of a response without its literals. The list of a folder's UIDs takes about 8 bytes a message.
const LONGEST_TEXT: u64 = 128 << 20;
/// For the names and labels that come beside a message.
const ROOM_BESIDE_A_MESSAGE: u64 = 1 << 20;
const MOST_VALUES: usize = 100_000;
const STATUSES: [&str; 5] = ["OK", "NO", "BAD", "BYE", "PREAUTH"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Atom(String),
    Text(Vec<u8>),
    List(Vec<Value>),
    /// A literal that was passed over.
    TooLarge,
}

impl Value {
    pub fn is(&self, word: &str) -> bool {
        matches!(self, Self::Atom(atom) if atom.eq_ignore_ascii_case(word))
    }

    pub fn string(&self) -> Option<String> {
        match self {
            Self::Atom(atom) => Some(atom.clone()),
            Self::Text(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn strings(&self) -> Vec<String> {
        self.items().iter().filter_map(Self::string).collect()
    }
}

#[derive(Default)]
pub struct Response {
    /// Its lines without their ends. Each literal has left its `{length}`.
    text: Vec<u8>,
    literals: Vec<Value>,
}

impl Response {
    pub fn read(input: &mut dyn BufRead, largest_literal: u64) -> io::Result<Self> {
        let mut response = Self::default();
        let mut room = largest_literal.saturating_add(ROOM_BESIDE_A_MESSAGE);
        loop {
            let start = response.text.len();
            Read::take(&mut *input, LONGEST_TEXT - start as u64)
                .read_until(b'\n', &mut response.text)?;
            if response.text.pop_if(|last| *last == b'\n').is_none() {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            response.text.pop_if(|last| *last == b'\r');
            let Some(length) = response.announced_literal(start) else { return Ok(response) };
            let mut literal = Read::take(&mut *input, length);
            let (value, read) = if length <= largest_literal.min(room) {
                let mut bytes = Vec::new();
                let read = literal.read_to_end(&mut bytes)? as u64;
                room -= read;
                (Value::Text(bytes), read)
            } else {
                (Value::TooLarge, io::copy(&mut literal, &mut io::sink())?)
            };
            if read < length || response.literals.len() == MOST_VALUES {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            response.literals.push(value);
        }
    }

    /// A status ends in free text, which may look like one.
    fn announced_literal(&self, line_start: usize) -> Option<u64> {
        if !self.has_word(0, "*") || STATUSES.iter().any(|status| self.has_word(1, status)) {
            return None;
        }
        let line = self.text[line_start..].strip_suffix(b"}")?;
        str::from_utf8(&line[memchr::memrchr(b'{', line)? + 1..]).ok()?.parse().ok()
    }

    fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.text.split(|byte| *byte == b' ').filter(|word| !word.is_empty())
    }

    pub fn has_word(&self, place: usize, word: &str) -> bool {
        self.words().nth(place).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// The words that are numbers.
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        self.words().filter_map(|word| str::from_utf8(word).ok()?.parse().ok())
    }

    /// All after the first two words.
    pub fn remark(&self) -> String {
        let rest = self.text.splitn(3, |byte| *byte == b' ').nth(2).unwrap_or_default();
        String::from_utf8_lossy(rest).into_owned()
    }

    /// What follows the name in a status such as `* OK [UIDNEXT 7] Predicted`.
    pub fn code(&self, name: &str) -> Option<String> {
        let remark = self.has_word(1, "OK").then(|| self.remark())?;
        let (found, rest) = remark.strip_prefix('[')?.split_once(']')?.0.split_once(' ')?;
        found.eq_ignore_ascii_case(name).then(|| rest.to_owned())
    }

    /// `None` if it is malformed.
    pub fn into_values(self) -> Option<Vec<Value>> {
        let (mut rest, mut literals) = (&self.text[..], self.literals.into_iter());
        let (mut values, mut outer) = (Vec::new(), Vec::new());
        for _ in 0..MOST_VALUES {
            rest = rest.trim_ascii_start();
            let Some(first) = rest.first() else { return outer.is_empty().then_some(values) };
            let (value, length) = match first {
                // Dropping a value goes as deep as its lists.
                b'(' if outer.len() == 32 => return None,
                b'(' => {
                    outer.push(std::mem::take(&mut values));
                    rest = &rest[1..];
                    continue;
                }
                b')' => (Value::List(std::mem::replace(&mut values, outer.pop()?)), 1),
                b'{' => (literals.next()?, memchr::memchr(b'}', rest)? + 1),
                b'"' => quoted(rest)?,
                _ => atom(rest)?,
            };
            values.push(value);
            rest = &rest[length..];
        }
        None
    }
}

fn quoted(text: &[u8]) -> Option<(Value, usize)> {
    let (mut bytes, mut rest) = (Vec::new(), text.iter().enumerate().skip(1));
    loop {
        match rest.next()? {
            (end, b'"') => return Some((Value::Text(bytes), end + 1)),
            (_, b'\\') => bytes.push(*rest.next()?.1),
            (_, byte) => bytes.push(*byte),
        }
    }
}

/// A section such as `BODY[HEADER.FIELDS (DATE)]` is one.
fn atom(text: &[u8]) -> Option<(Value, usize)> {
    let is_section = text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"BODY["));
    let start = if is_section { memchr::memchr(b']', text)? } else { 0 };
    let end = text[start..].iter().position(|byte| b" ()".contains(byte));
    let length = end.map_or(text.len(), |end| start + end);
    Some((Value::Atom(String::from_utf8_lossy(&text[..length]).into_owned()), length))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_literal_past_the_limit_and_a_status_that_looks_like_one_spoil_nothing() {
        let mut input = &b"* 1 FETCH (BODY[] {5}\r\nhello UID 7)\r\n* NO see {3}\r\na OK\r\n"[..];
        let values = Response::read(&mut input, 4).unwrap().into_values().unwrap();
        assert_eq!(values[3].items()[1..3], [Value::TooLarge, Value::Atom("UID".into())]);
        assert_eq!(Response::read(&mut input, 4).unwrap().remark(), "see {3}");
        assert!(Response::read(&mut input, 4).unwrap().has_word(0, "a"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_response_is_read_whole_or_not_at_all(
            body in "[a-c\r\n{}1() \"]{0,40}",
            label in "[ -~]{0,12}",
        ) {
            let (name, length) = (crate::imap::names::quoted(&label), body.len());
            let sent = format!("* 1 FETCH (BODY[] {{{length}}}\r\n{body} L ({name}))\r\n");
            for cut in 0..sent.len() {
                prop_assert!(Response::read(&mut &sent.as_bytes()[..cut], 99).is_err());
            }
            let values = Response::read(&mut sent.as_bytes(), 99).unwrap().into_values().unwrap();
            prop_assert_eq!(values[3].items()[1].string(), Some(body));
            prop_assert_eq!(values[3].items()[3].strings(), [label]);
        }

        #[test]
        fn no_bytes_cause_a_panic(text in r#"\* (BODY\[|\r\n|[\]a1{}() "\\\r\n]){0,30}"#) {
            let _ = Response::read(&mut text.as_bytes(), 2).map(Response::into_values);
        }
    }
}
