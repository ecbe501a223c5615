//! Streams the records of a JSON file: one object, an array, JSON Lines, or an object that lists
//! them. After a broken record it finds the next one.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::record::Record;
use super::scan::{self, Extent};
use crate::mail::recognise::SAMPLE_BYTES;
use crate::mail::source::Source;
use crate::mail::{Entry, MailItem};

/// Bounds what a record that is never closed costs.
const LARGEST_RECORD: usize = 16 << 20;
/// JSON that has no text message among this many objects is something else.
const SAMPLED_RECORDS: usize = 1000;
const FIRST_WINDOW: usize = 4 << 10;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// JSON starts with ASCII, so UTF-16 shows even without a byte order mark.
pub fn utf16_in(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => Some(UTF_16LE),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => Some(UTF_16BE),
        _ => None,
    }
}

pub fn starts_as_json(bytes: &[u8]) -> bool {
    let is_padding =
        |byte: &u8| byte.is_ascii_whitespace() || b"\0\x1E\xEF\xBB\xBF\xFE\xFF".contains(byte);
    matches!(bytes.iter().find(|byte| !is_padding(byte)), Some(b'{' | b'['))
}

pub fn holds_text_messages<R: Read>(source: &mut Source<R>) -> bool {
    // The first record may be longer than the usual sample.
    [SAMPLE_BYTES, LARGEST_RECORD].into_iter().any(|length| {
        let mut records = TextMessages::new(Source::new(source.peek(length)), u64::MAX);
        (0..SAMPLED_RECORDS).any(|_| records.next().is_some() && records.has_seen_message)
    })
}

pub struct TextMessages<R> {
    source: Source<R>,
    largest: usize,
    line: u64,
    /// How many blanks start this line, as long as nothing but brackets and commas follows them.
    indent: Option<usize>,
    is_in_indent: bool,
    /// For each open array, whether it is the list in an object.
    arrays: Vec<bool>,
    has_seen_message: bool,
    pending_warnings: Vec<&'static str>,
    given_warnings: Vec<&'static str>,
}

impl<R: Read> TextMessages<R> {
    pub fn new(mut source: Source<R>, max_message_bytes: u64) -> Self {
        if let Some(encoding) = utf16_in(source.peek(2)) {
            source = source.into_utf8(encoding);
        }
        Self {
            source,
            largest: max_message_bytes.min(LARGEST_RECORD as u64) as usize,
            line: 1,
            indent: Some(0),
            is_in_indent: true,
            arrays: Vec::new(),
            has_seen_message: false,
            pending_warnings: Vec::new(),
            given_warnings: Vec::new(),
        }
    }

    /// The whole file as one item, if it is one object and nothing else.
    pub fn lone(source: &mut Source<R>, max_message_bytes: u64) -> Option<MailItem> {
        let file = source.peek(LARGEST_RECORD.min(max_message_bytes as usize) + 1);
        let entry = TextMessages::new(Source::new(file), max_message_bytes).next()?.ok()?;
        let is_whole = file.len() as u64 <= max_message_bytes && file.len() <= LARGEST_RECORD;
        match entry {
            Entry::Item(item)
                if is_whole && Record::parse(file).is_ok_and(|it| it.check().is_ok()) =>
            {
                Some(MailItem { raw: file.to_vec(), offset: None, ..item })
            }
            _ => None,
        }
    }

    fn consume(&mut self, length: usize) {
        for &byte in self.source.peek(length) {
            match byte {
                b'\n' => {
                    (self.line, self.indent, self.is_in_indent) = (self.line + 1, Some(0), true)
                }
                b' ' | b'\t' if self.is_in_indent => self.indent = self.indent.map(|it| it + 1),
                b' ' | b'\t' | b',' | b'[' | 0x1E | 0xEF | 0xBB | 0xBF => self.is_in_indent = false,
                _ => self.indent = None,
            }
        }
        self.source.consume(length);
    }

    /// Of the object that starts here.
    fn extent(&mut self, is_resumed: bool) -> Extent {
        let mut wanted = FIRST_WINDOW;
        loop {
            let bytes = self.source.peek(wanted);
            let has_ended = bytes.len() < wanted;
            match scan::object(bytes, is_resumed) {
                Extent::Unfinished if has_ended => {
                    return Extent::Broken("the file ends inside it");
                }
                Extent::Unfinished if wanted < LARGEST_RECORD => wanted *= 2,
                extent => return extent,
            }
        }
    }

    fn read_entry(&mut self) -> Option<Entry> {
        loop {
            let (offset, line) = (Some(self.source.offset()), self.line);
            let failed =
                |reason: &str| Entry::Failed { offset, reason: format!("line {line}: {reason}") };
            let outcome = match self.source.peek(BYTE_ORDER_MARK.len()) {
                [] if self.arrays.is_empty() => return None,
                [] => {
                    self.arrays.clear();
                    return Some(failed(
                        "the file ends before its closing ], so it may be cut off",
                    ));
                }
                BYTE_ORDER_MARK => Ok(self.skip(BYTE_ORDER_MARK.len())),
                [b' ' | b'\t' | b'\r' | b'\n' | b',' | 0x1A | 0x1E, ..] => Ok(self.skip(1)),
                [b'[', ..] if self.arrays.len() < SAMPLED_RECORDS => {
                    self.arrays.push(false);
                    Ok(self.skip(1))
                }
                [b']', ..] => self.close_array(),
                [b'{', ..] => self.read_object(false),
                _ => Err("a text message is a JSON object, which starts with {".to_owned()),
            };
            match outcome {
                Ok(None) => {}
                Ok(Some(Ok(item))) => return Some(Entry::Item(MailItem { offset, ..item })),
                Ok(Some(Err(reason))) => return Some(failed(&reason)),
                Err(reason) => {
                    self.skip_damage();
                    let length = self.source.offset() - offset.unwrap_or_default();
                    return Some(failed(&format!("{reason} ({length} bytes were passed over)")));
                }
            }
        }
    }

    fn skip(&mut self, length: usize) -> Option<Verdict> {
        self.consume(length);
        None
    }

    fn close_array(&mut self) -> Result<Option<Verdict>, String> {
        self.consume(1);
        if self.arrays.pop() == Some(true) { self.read_object(true) } else { Ok(None) }
    }

    /// An error means that it is no JSON, so that its end is not known.
    fn read_object(&mut self, is_resumed: bool) -> Result<Option<Verdict>, String> {
        const LIST_ONLY: &str =
            "only the listed messages are archived, not the keys around the list";
        let length = match self.extent(is_resumed) {
            Extent::Whole(length) if is_resumed => {
                if self.source.peek(length).contains(&b':') {
                    self.warn(LIST_ONLY);
                }
                return Ok(self.skip(length));
            }
            Extent::Whole(length) => length,
            Extent::List { start, has_other_keys } => {
                if has_other_keys {
                    self.warn(LIST_ONLY);
                }
                self.arrays.push(true);
                return Ok(self.skip(start));
            }
            Extent::Broken(reason) => return Err(format!("it is not valid JSON: {reason}")),
            Extent::Unfinished => return Err(self.too_large()),
        };
        let raw = self.source.peek(length).to_vec();
        let record = Record::parse(&raw).map_err(|error| {
            let fault = error.to_string();
            let fault = fault.split(" at line ").next().unwrap_or_default();
            let line = self.line + error.line() as u64 - 1;
            format!("it is not valid JSON: {fault} on line {line}")
        })?;
        if record.has_messages_as_recipients() {
            return Err("its list of recipients is not closed".to_owned());
        }
        self.consume(length);
        self.has_seen_message |= record.looks_like_message();
        Ok(Some(self.judge(&record, raw)))
    }

    fn judge(&mut self, record: &Record, raw: Vec<u8>) -> Verdict {
        if raw.len() > self.largest {
            return Err(self.too_large());
        }
        match record.check()? {
            None => self.warn("text messages with no key such as \"time\" are archived as undated"),
            Some(sent) if sent.is_zone_assumed => {
                self.warn("times that name no zone are read as UTC")
            }
            Some(_) => {}
        }
        let warning = Some(self.pending_warnings.join("; ")).filter(|it| !it.is_empty());
        self.given_warnings.append(&mut self.pending_warnings);
        Ok(MailItem { raw, container_date: None, offset: None, warning })
    }

    fn too_large(&self) -> String {
        format!("the text message is larger than the limit of {} bytes", self.largest)
    }

    /// Once a file, with the next message.
    fn warn(&mut self, warning: &'static str) {
        if !self.given_warnings.contains(&warning) && !self.pending_warnings.contains(&warning) {
            self.pending_warnings.push(warning);
        }
    }

    /// Goes on to an object that starts a line and is indented no further than the broken one, or
    /// that is a message and no key's value.
    fn skip_damage(&mut self) {
        let (own_indent, mut previous) = (self.indent, b' ');
        let mut length = self.source.peek(1).len();
        loop {
            let passed = self.source.peek(length).trim_ascii_end();
            previous = passed.last().copied().unwrap_or(previous);
            self.consume(length);
            let rest = self.source.peek(FIRST_WINDOW);
            if rest.is_empty() {
                // The closing brackets were passed over too.
                return self.arrays.clear();
            }
            length = memchr::memchr2(b'{', b'[', rest).unwrap_or(rest.len());
            if length > 0 {
                continue;
            }
            length = 1;
            let is_object = rest[0] == b'{';
            let is_level = self.indent.zip(own_indent).is_some_and(|(it, own)| it <= own);
            if is_level && (is_object || self.arrays.is_empty()) {
                return;
            }
            if is_object && previous != b':' && self.is_at_message() {
                return;
            }
        }
    }

    fn is_at_message(&mut self) -> bool {
        let Extent::Whole(length) = self.extent(false) else { return false };
        Record::parse(self.source.peek(length)).is_ok_and(|it| it.looks_like_message())
    }
}

/// A record that is JSON, or why it is refused.
type Verdict = Result<MailItem, String>;

impl<R: Read> Iterator for TextMessages<R> {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_entry().map(Ok).or_else(|| self.source.take_error().map(Err))
    }
}
