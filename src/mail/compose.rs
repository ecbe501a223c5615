//! Messages for other programs to read.

use std::borrow::Cow;

use super::outlook::{self, syntax};
use super::{Header, Message, recognise, text_message};
use crate::model::Limits;

/// A stored item in a form that can lie in an mbox, and how that differs from what is stored.
pub fn for_mailbox<'a>(raw: &'a [u8], limits: &Limits) -> (Cow<'a, [u8]>, Option<&'static str>) {
    if let Some(message) = text_message::read(raw) {
        return (
            from_text_message(&message).into(),
            Some("A text message, converted from JSON to MIME"),
        );
    }
    if let Cow::Owned(converted) = outlook::to_eml(raw, limits) {
        return (converted.into(), Some("An Outlook item, converted to MIME"));
    }
    if let Cow::Owned(plain) = recognise::with_plain_lines(raw) {
        let change = "Its UTF-16 or its classic Mac line ends were converted";
        return (recognise::skip_to_header(&plain).to_vec().into(), Some(change));
    }
    let message = recognise::skip_to_header(raw);
    let change = "A byte-order mark, blank lines or a separator before its header were removed";
    (message.into(), (message.len() < raw.len()).then_some(change))
}

/// A stored item as a file that every mail program opens. Mail is given as it is.
pub fn to_eml<'a>(raw: &'a [u8], limits: &Limits) -> Cow<'a, [u8]> {
    match text_message::read(raw) {
        Some(message) => from_text_message(&message).into(),
        None => outlook::to_eml(raw, limits),
    }
}

fn from_text_message(message: &Message) -> Vec<u8> {
    compose(message, &message.headers, &message.bodies.join("\n\n"))
}

/// A message of plain text with the people, time, subject and id of `like`. `note` goes in a
/// header of its own.
pub fn plain_message(like: &Message, note: &str, text: &str) -> Vec<u8> {
    compose(like, &[Header { name: "X-Mailquarry-Export".into(), value: note.into() }], text)
}

fn compose(like: &Message, headers: &[Header], text: &str) -> Vec<u8> {
    let mut message = Vec::new();
    for (name, people) in
        [("From", &like.from), ("To", &like.to), ("Cc", &like.cc), ("Bcc", &like.bcc)]
    {
        syntax::address_field(&mut message, name, people);
    }
    if let Some(sent) = like.sent {
        syntax::field(&mut message, "Date", &sent.strftime("%a, %d %b %Y %T +0000").to_string());
    }
    syntax::text_field(&mut message, "Subject", &like.subject);
    if let Some(id) = &like.message_id {
        syntax::field(&mut message, "Message-ID", &format!("<{}>", syntax::one_line(id)));
    }
    for Header { name, value } in headers {
        syntax::text_field(&mut message, name, value);
    }
    syntax::field(&mut message, "MIME-Version", "1.0");
    message.extend(syntax::text_part("text/plain", text));
    message
}
