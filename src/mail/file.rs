//! Opens a file as whatever kind of mail it holds.

mod kind;

use std::io::{self, Read};

use jiff::Timestamp;

use self::kind::{Hint, Kind};
use super::header::Entity;
use super::mbox::Mbox;
use super::recognise::{self, SAMPLE_BYTES};
use super::separator::{self, Separator};
use super::source::Source;
use super::text_message::{self, TextMessages};
use super::{emlx, outlook};

/// Room for the length line and the property list around an `.emlx` file's message.
const EMLX_WRAPPING_BYTES: u64 = 64 << 10;
const OTHER_JSON: &str =
    "not mail (a text message is a valid JSON object with sender, recipients, time and text)";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MailItem {
    /// A whole `.eml`, `.msg` or TNEF file, or the JSON of a text message.
    pub raw: Vec<u8>,
    /// From the mbox separator or Apple Mail's property list.
    pub container_date: Option<Timestamp>,
    /// Of its separator in an mbox, counted after unzipping.
    pub offset: Option<u64>,
    /// A doubt about it, such as that it may be several messages, for the user to see.
    pub warning: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    Item(MailItem),
    /// Mail that cannot be stored. The rest of a mailbox goes on.
    Failed {
        offset: Option<u64>,
        reason: String,
    },
}

impl Entry {
    pub(super) fn too_large(offset: Option<u64>, limit: u64) -> Self {
        let reason =
            format!("the message is larger than the limit of {limit} bytes (message_bytes)");
        Self::Failed { offset, reason }
    }
}

pub enum MailFile<R> {
    /// With the reason, for the list of skipped files.
    NotMail(&'static str),
    Single(Entry),
    Mailbox(Entries<R>),
    /// The bytes of a PST or an OST, which cannot be read in one pass.
    Pst(Source<R>),
    /// The bytes of a zip, a tar or a compressed file, which may hold mail.
    Packed(Source<R>),
}

pub enum Entries<R> {
    Mbox(Mbox<R>),
    Texts(TextMessages<R>),
}

impl<R: Read> Iterator for Entries<R> {
    type Item = io::Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::Mbox(entries) => entries.next(),
            Self::Texts(entries) => entries.next(),
        }
    }
}

/// Recognises mail by its content, gzipped or not. A file that is named as mail is stored even if
/// its content is not recognised.
pub fn open<R: Read>(input: R, name: &str, max_message_bytes: u64) -> io::Result<MailFile<R>> {
    let mut source = Source::new(input);
    let hint = Hint::of(name);
    let starts_as_json = text_message::starts_as_json(source.peek(SAMPLE_BYTES));
    let is_named_json = matches!(hint, Hint::Json | Hint::JsonLines);
    let may_be_texts = starts_as_json
        || is_named_json && matches!(Kind::of(source.peek(SAMPLE_BYTES), hint), Kind::Other(_));
    if may_be_texts && text_message::holds_text_messages(&mut source) {
        return Ok(open_texts(source, hint, max_message_bytes));
    }
    let mbox = |source| MailFile::Mailbox(Entries::Mbox(Mbox::new(source, max_message_bytes)));
    let sample = source.peek(SAMPLE_BYTES);
    let failed =
        |reason: &str| MailFile::Single(Entry::Failed { offset: None, reason: reason.into() });
    let entry = match Kind::of(sample, hint) {
        Kind::Other(reason) => {
            let reason = if starts_as_json && reason == "not mail" { OTHER_JSON } else { reason };
            return source.take_error().map_or(Ok(MailFile::NotMail(reason)), Err);
        }
        Kind::Unreadable(reason) => return Ok(failed(reason)),
        Kind::Mailbox { date } if holds_one_message(&mut source, hint, max_message_bytes) => {
            read_message(source, date, max_message_bytes)?
        }
        Kind::Mailbox { .. } => return Ok(mbox(source)),
        Kind::Pst => return Ok(MailFile::Pst(source)),
        Kind::Packed => return Ok(MailFile::Packed(source)),
        Kind::Message
            if hint == Hint::Nothing && lacks_first_separator(&mut source, max_message_bytes) =>
        {
            return Ok(mbox(source));
        }
        Kind::Message => read_message(source, None, max_message_bytes)?,
        Kind::Emlx => read_emlx(source, max_message_bytes)?,
        Kind::CompoundFile => {
            let starts_as_msg = outlook::is_msg(source.peek(SAMPLE_BYTES));
            let entry = read_message(source, None, max_message_bytes)?;
            let is_msg = match &entry {
                Entry::Item(item) => outlook::is_msg(&item.raw),
                Entry::Failed { .. } => starts_as_msg,
            };
            if !is_msg && hint != Hint::Message {
                return Ok(MailFile::NotMail("not mail"));
            }
            entry
        }
    };
    Ok(MailFile::Single(entry))
}

/// JSON Lines are a mailbox even while they are one line, so that ids stay as the file grows.
fn open_texts<R: Read>(mut source: Source<R>, hint: Hint, max_message_bytes: u64) -> MailFile<R> {
    if hint != Hint::JsonLines
        && let Some(item) = TextMessages::lone(&mut source, max_message_bytes)
        && !source.has_error()
    {
        return MailFile::Single(Entry::Item(item));
    }
    MailFile::Mailbox(Entries::Texts(TextMessages::new(source, max_message_bytes)))
}

/// Whether what starts as one message goes on as an mbox.
fn lacks_first_separator<R: Read>(source: &mut Source<R>, max_message_bytes: u64) -> bool {
    let mut wanted = SAMPLE_BYTES;
    loop {
        let sample = source.peek(wanted);
        if let Some(start) = Separator::find_later(sample) {
            let first = Entity::split(recognise::skip_to_header(&sample[..start]));
            let kind = first.first("content-type").map(|kind| kind.text(None).to_ascii_lowercase());
            // Before the closing boundary, it is a mailbox that was attached.
            let is_open = kind.is_some_and(|kind| kind.starts_with("multipart/"))
                && !has_closing_boundary(first.body);
            return !first.fields.is_empty() && !is_open;
        }
        if sample.len() < wanted || wanted as u64 > max_message_bytes {
            return false;
        }
        wanted = wanted.saturating_mul(2);
    }
}

fn has_closing_boundary(body: &[u8]) -> bool {
    let mut lines = body.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    let opening = lines.find(|line| line.starts_with(b"--"));
    opening.is_some() && lines.any(|line| line.strip_suffix(b"--") == opening)
}

/// A saved message may start with a separator, and is then stored whole like any other.
fn holds_one_message<R: Read>(source: &mut Source<R>, hint: Hint, max_message_bytes: u64) -> bool {
    let is_mmdf = separator::starts_with_mmdf_line(source.peek(SAMPLE_BYTES));
    if is_mmdf || !matches!(hint, Hint::Message | Hint::Numbered) {
        return false;
    }
    // The sample grows, so that a large mailbox shows its second message early.
    let mut wanted = SAMPLE_BYTES;
    loop {
        let sample = source.peek(wanted);
        if Mbox::new(Source::new(sample), u64::MAX).nth(1).is_some() {
            return false;
        }
        if sample.len() < wanted || wanted as u64 > max_message_bytes {
            return sample.len() < wanted;
        }
        wanted = wanted.saturating_mul(2);
    }
}

fn read_message<R: Read>(
    source: Source<R>,
    container_date: Option<Timestamp>,
    limit: u64,
) -> io::Result<Entry> {
    Ok(match source.into_rest(usize::try_from(limit).unwrap_or(usize::MAX))? {
        Some(raw) => Entry::Item(MailItem { raw, container_date, offset: None, warning: None }),
        None => Entry::too_large(None, limit),
    })
}

fn read_emlx<R: Read>(source: Source<R>, limit: u64) -> io::Result<Entry> {
    let file = read_message(source, None, limit.saturating_add(EMLX_WRAPPING_BYTES))?;
    let Entry::Item(mut item) = file else { return Ok(Entry::too_large(None, limit)) };
    if let Some((message, date)) = emlx::locate(&item.raw) {
        item.raw.truncate(message.end);
        item.raw.drain(..message.start);
        item.container_date = date;
    }
    Ok(if item.raw.len() as u64 > limit {
        Entry::too_large(None, limit)
    } else {
        Entry::Item(item)
    })
}
