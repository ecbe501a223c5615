//! Envelopes, in which alone blind copies and the members of lists appear: SMTP's, and that of an
//! Exchange journal report, which has the original as an attachment and the envelope as its body.

use rustc_hash::FxHashSet;

use super::header::Entity;
use super::part::{ATTACHED_MESSAGE, Part};
use super::{Header, Message, address, mime, recognise};
use crate::model::{Address, Limits};

pub struct Report {
    pub original: Vec<u8>,
    /// The rest of the report.
    wrapper: Message,
}

impl Report {
    /// None if this is no report, or has no original.
    pub fn open(entity: &Entity) -> Option<Self> {
        let is_from_exchange_2003 = entity
            .first("content-identifier")
            .is_some_and(|field| field.text(None).trim().eq_ignore_ascii_case("ExJournalReport"));
        if entity.first("x-ms-journal-report").is_none() && !is_from_exchange_2003 {
            return None;
        }
        // An import dates a report without knowing the limits, and must find the same original.
        let mut wrapper = Message::default();
        mime::read_parts(&Part::new(entity, "text/plain"), &Limits::default(), &mut wrapper);
        let index = wrapper.attachments.iter().position(|attachment| {
            attachment.media_type == ATTACHED_MESSAGE || recognise::is_message(&attachment.content)
        })?;
        let original = wrapper.attachments.remove(index);
        wrapper.problems.extend(original.problems);
        Some(Self { original: original.content, wrapper })
    }

    /// Adds the envelope to the parsed original. Anyone can send mail that claims to be a report,
    /// so nothing else that it holds is dropped: `own` header fields get the prefix `Journal-`.
    pub fn add_to(self, message: &mut Message, own: Vec<Header>) {
        let Message { bodies, attachments, inline_pictures, problems, .. } = self.wrapper;
        let mut envelope = Envelope::new(message);
        bodies.iter().for_each(|body| envelope.read(body));
        let prefixed = |Header { name, value }| Header { name: format!("Journal-{name}"), value };
        message.headers.extend(own.into_iter().map(prefixed));
        let lines = |value| Header { name: "Journal-Envelope".to_owned(), value };
        message.headers.extend(bodies.into_iter().map(lines));
        message.attachments.extend(attachments);
        message.inline_pictures.extend(inline_pictures);
        message.problems.extend(problems);
    }
}

/// Adds the headers `SMTP-From` and `SMTP-To`, and the recipients that the message does not name.
pub fn add_smtp_envelope(message: &mut Message, sender: &str, recipients: &[String]) {
    // Google Workspace readdresses its copy, and can say in a header whom it was for.
    let original =
        message.headers.iter().filter(|it| it.name.eq_ignore_ascii_case("x-gm-original-to"));
    let mut all: Vec<Address> = original.flat_map(|it| people(&it.value)).collect();
    all.extend(recipients.iter().map(|it| Address { name: String::new(), address: it.clone() }));
    let mut envelope = Envelope::new(message);
    all.into_iter().for_each(|person| envelope.add_person(None, person));
    let header =
        |name: &str, value: &str| Header { name: name.to_owned(), value: format!("<{value}>") };
    message.headers.push(header("SMTP-From", sender));
    message.headers.extend(recipients.iter().map(|it| header("SMTP-To", it)));
    if message.from.is_empty() {
        message.from = people(sender);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    To,
    Cc,
    Bcc,
}

struct Envelope<'a> {
    message: &'a mut Message,
    known: FxHashSet<(Role, String)>,
}

impl<'a> Envelope<'a> {
    fn new(message: &'a mut Message) -> Self {
        let mut known = FxHashSet::default();
        for (role, list) in
            [(Role::To, &message.to), (Role::Cc, &message.cc), (Role::Bcc, &message.bcc)]
        {
            known.extend(list.iter().map(|person| (role, identity(person))));
        }
        Self { message, known }
    }

    fn read(&mut self, text: &str) {
        let (mut other_text, mut is_in_list) = (String::new(), false);
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let (name, value) = line.split_once(':').unwrap_or_default();
            match name.to_ascii_lowercase().as_str() {
                "to" => self.add(Some(Role::To), value),
                "cc" => self.add(Some(Role::Cc), value),
                "bcc" => self.add(Some(Role::Bcc), value),
                "recipient" => self.add(None, value),
                "recipients" => {
                    is_in_list = true;
                    self.add(None, value);
                }
                "sender" if self.message.from.is_empty() => self.message.from = people(value),
                "sender" | "on-behalf-of" | "subject" | "message-id" | "label" | "mailbox"
                | "sentutc" | "receivedutc" => {}
                _ if is_in_list && line.contains('@') => self.add(None, line),
                _ => other_text.extend([line, "\n"]),
            }
        }
        if !other_text.is_empty() {
            self.message.bodies.push(other_text);
        }
    }

    fn add(&mut self, role: Option<Role>, value: &str) {
        people(value).into_iter().for_each(|person| self.add_person(role, person));
    }

    /// Someone with no role, whom the header does not name, got a blind copy.
    fn add_person(&mut self, role: Option<Role>, person: Address) {
        let is_known = |role| self.known.contains(&(role, identity(&person)));
        let role = match role {
            None if is_known(Role::To) || is_known(Role::Cc) => return,
            role => role.unwrap_or(Role::Bcc),
        };
        if self.known.insert((role, identity(&person))) {
            match role {
                Role::To => self.message.to.push(person),
                Role::Cc => self.message.cc.push(person),
                Role::Bcc => self.message.bcc.push(person),
            }
        }
    }
}

/// The recipient, and the list or mailbox through which the mail reached them.
fn people(value: &str) -> Vec<Address> {
    let mut list = value.to_owned();
    for label in ["expanded:", "forwarded:", "smtp:"] {
        if let Some(start) = list.to_ascii_lowercase().find(label) {
            list.replace_range(start..start + label.len(), "");
        }
    }
    address::parse_list(&list)
}

fn identity(person: &Address) -> String {
    if person.address.is_empty() { &person.name } else { &person.address }.to_lowercase()
}
