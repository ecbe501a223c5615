//! A stored mail item to a [`Message`].

use jiff::Timestamp;

use super::header::{self, Entity, Field};
use super::journal::Report;
use super::part::Part;
use super::{
    Header, Message, Subject, address, date, encoded_word, mime, outlook, recognise, text_message,
};
use crate::model::{Address, Limits, Problem, ProblemKind};
use crate::text;

/// How many lines, such as a POP server's `+OK`, may stand before the header.
const MOST_LEADING_LINES: usize = 4;

/// The start of a subject is enough to bring its mail together.
const LIKENESS_BYTES: usize = 48;

/// What an import needs to know of a message.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Glance {
    pub sent: Option<Timestamp>,
    pub labels: Vec<String>,
    /// Sorting by this brings copies, replies and the issues of a newsletter together, so that
    /// they are compressed together. It may be empty.
    pub likeness: String,
}

/// Reads the header alone, and agrees with [`parse`].
pub fn glance(raw: &[u8]) -> Glance {
    match text_message::read(raw) {
        Some(Message { sent, labels, .. }) => Glance { sent, labels, ..Glance::default() },
        None => glance_at(raw, true),
    }
}

/// When the first server took the message, or else when Outlook says that it was delivered.
pub fn first_received(raw: &[u8]) -> Option<Timestamp> {
    if outlook::is_item(raw) {
        return outlook::glance(raw)?.received;
    }
    received_time(&split_message(&recognise::with_plain_lines(raw)).1)
}

fn glance_at(raw: &[u8], may_be_report: bool) -> Glance {
    if outlook::is_item(raw) {
        let sent = match outlook::glance(raw) {
            Some(glance) if glance.may_be_journal_report => {
                parse_item(raw, &Limits::default(), may_be_report).sent
            }
            glance => glance.and_then(|glance| glance.sent),
        };
        return Glance { sent, ..Glance::default() };
    }
    let bytes = recognise::with_plain_lines(raw);
    let (_, entity) = split_message(&bytes);
    let report = may_be_report.then(|| Report::open(&entity)).flatten();
    let original_sent = report.and_then(|report| glance_at(&report.original, false).sent);
    let sent = original_sent.or_else(|| sent_time(&entity));
    Glance { sent, labels: labels(&entity), likeness: likeness(&entity) }
}

/// The subject without its `Re:`, or else the sender.
fn likeness(entity: &Entity) -> String {
    let value = |name| entity.first(name).map(|it| encoded_word::decode(it.text(None)));
    let start = |text: &str| text[..text.floor_char_boundary(LIKENESS_BYTES)].to_ascii_lowercase();
    let topic = start(Subject::split(&value("subject").unwrap_or_default()).topic);
    if topic.is_empty() { start(&value("from").unwrap_or_default()) } else { topic }
}

/// Reads whatever can be read. Anything that is left out is named in a problem.
/// A journal report gives its original, with the envelope's recipients.
pub fn parse(raw: &[u8], limits: &Limits) -> Message {
    text_message::read(raw).unwrap_or_else(|| parse_item(raw, limits, true))
}

fn parse_item(raw: &[u8], limits: &Limits, may_be_report: bool) -> Message {
    if let Some(converted) = outlook::to_mime(raw, limits) {
        return Message { labels: Vec::new(), ..parse_item(&converted, limits, may_be_report) };
    }
    let bytes = recognise::with_plain_lines(raw);
    let (leading_text, mut entity) = split_message(&bytes);
    let mut message =
        Message { sent: sent_time(&entity), labels: labels(&entity), ..Message::default() };
    if !entity.fields.iter().any(Field::is_typical_of_mail) {
        message.problems.push(Problem::new(ProblemKind::Damaged, "no mail header was found"));
        entity = Entity { fields: Vec::new(), body: raw };
    }
    let root = Part::new(&entity, "text/plain");
    read_header(&entity, root.charset.as_deref(), &mut message);
    match may_be_report.then(|| Report::open(&entity)).flatten() {
        Some(report) => {
            let Message { headers, sent, labels, .. } = message;
            message = parse_item(&report.original, limits, false);
            (message.sent, message.labels) = (message.sent.or(sent), labels);
            report.add_to(&mut message, headers);
        }
        None => mime::read_parts(&root, limits, &mut message),
    }
    message.problems.extend(outlook::message_problems(&entity));
    if !leading_text.is_empty() {
        message.bodies.push(text::decode(leading_text, None).into_owned());
    }
    message
}

/// Any text that stands before the header, and the message.
fn split_message(bytes: &[u8]) -> (&[u8], Entity<'_>) {
    let start = recognise::skip_to_header(bytes);
    let entity = Entity::split(start);
    if entity.fields.iter().any(Field::is_typical_of_mail) {
        return (&[], entity);
    }
    let mut rest = start;
    for _ in 0..MOST_LEADING_LINES {
        rest = header::split_line(rest).1.trim_ascii_start();
        let later = Entity::split(rest);
        if recognise::is_mail_header(&later) {
            return (&start[..start.len() - rest.len()], later);
        }
    }
    (&[], entity)
}

fn read_header(entity: &Entity, charset: Option<&str>, message: &mut Message) {
    message.headers.reserve_exact(entity.fields.len());
    for field in &entity.fields {
        let text = field.text(charset);
        if let Some(list) = address_list(field, message) {
            list.extend(address::parse_list(&text));
        }
        let value = encoded_word::decode(text).into_owned();
        if field.is("subject") {
            add_subject(&mut message.subject, value.trim());
        } else if field.is("message-id") && message.message_id.is_none() {
            message.message_id = without_brackets(&value);
        }
        let name = String::from_utf8_lossy(field.name).into_owned();
        message.headers.push(Header { name, value });
    }
}

fn address_list<'a>(field: &Field, message: &'a mut Message) -> Option<&'a mut Vec<Address>> {
    let Message { from, to, cc, bcc, .. } = message;
    let lists = [("from", from), ("to", to), ("cc", cc), ("bcc", bcc)];
    lists.into_iter().find(|(name, _)| field.is(name)).map(|(_, list)| list)
}

/// Mail programs differ in which of several subjects they show, so all are kept.
fn add_subject(subject: &mut String, another: &str) {
    if another.is_empty() || subject == another {
        return;
    }
    if !subject.is_empty() {
        subject.push(' ');
    }
    subject.push_str(another);
}

fn without_brackets(message_id: &str) -> Option<String> {
    let inside = message_id.split_once('<').map_or(message_id, |(_, rest)| rest);
    let id = inside.split('>').next()?.trim();
    (!id.is_empty()).then(|| id.to_owned())
}

/// The Date header, else the oldest Received header, which is the last.
fn sent_time(entity: &Entity) -> Option<Timestamp> {
    written_time(entity).or_else(|| received_time(entity))
}

pub(super) fn written_time(entity: &Entity) -> Option<Timestamp> {
    entity.all("date").find_map(|field| date::parse(&encoded_word::decode(field.text(None))))
}

pub(super) fn received_time(entity: &Entity) -> Option<Timestamp> {
    let received = |field: &Field| {
        let text = field.text(None);
        let after_semicolon = text.rsplit_once(';').and_then(|(_, date)| date::parse(date));
        after_semicolon.or_else(|| date::parse(date::trailing_date(&text)?))
    };
    entity.all("received").rev().find_map(received)
}

/// Takeout encodes the whole list, in which a label that holds a comma is quoted.
fn labels(entity: &Entity) -> Vec<String> {
    let mut labels = Vec::new();
    for field in entity.all("x-gmail-labels") {
        let list = encoded_word::decode(field.text(None));
        let mut label = String::new();
        let mut is_quoted = false;
        let mut characters = list.chars();
        while let Some(character) = characters.next() {
            let escapes_quote = is_quoted && characters.as_str().starts_with('"');
            match character {
                '"' | '\\' if escapes_quote => label.extend(characters.next()),
                '"' if is_quoted || label.trim_start().is_empty() => is_quoted = !is_quoted,
                ',' if !is_quoted => labels.push(std::mem::take(&mut label)),
                _ => label.push(character),
            }
        }
        labels.push(label);
    }
    labels
        .iter()
        .map(|label| label.trim())
        .filter(|label| !label.is_empty())
        .map(str::to_owned)
        .collect()
}
