//! One JSON object as a [`Message`].

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::keys::{self, Key};
use super::time::{self, Sent};
use super::{people, stream};
use crate::mail::{Header, Message};
use crate::model::{Address, FieldHasher, PhoneNumber, Problem, ProblemKind};
use crate::text::{self, fold_value};

const LABEL: &str = "text message";
/// A `channel` with one of these names is how the message travelled, not where it was posted.
const SERVICES: &str = "sms mms rcs imessage whatsapp signal telegram slack teams chat";
/// A shorter id is a row's number, which other sources use for other messages.
const SHORTEST_UNIQUE_ID: usize = 16;

/// `None` if these stored bytes are no text message.
pub fn read(raw: &[u8]) -> Option<Message> {
    if !stream::starts_as_json(raw) {
        return None;
    }
    let record = Record::parse(raw).ok().filter(Record::is_message)?;
    Some(record.message())
}

/// The keys in their order, repeated ones included.
pub struct Record(Vec<Member>);

struct Member {
    name: String,
    meaning: Option<(Key, usize)>,
    value: Value,
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Record;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record, A::Error> {
        let mut members = Vec::new();
        while let Some((name, value)) = map.next_entry::<String, Value>()? {
            let meaning = match keys::meaning(&name) {
                Some((Key::Conversation, _)) if is_service(&value) => Some((Key::Service, 0)),
                meaning => meaning,
            };
            members.push(Member { name, meaning, value });
        }
        Ok(Record(members))
    }
}

fn is_service(value: &Value) -> bool {
    let is_known = |name: &str| SERVICES.split(' ').any(|it| it.eq_ignore_ascii_case(name));
    value.as_str().is_some_and(is_known)
}

impl Record {
    pub fn parse(raw: &[u8]) -> Result<Self, serde_json::Error> {
        let decoded = text::decode(raw, stream::utf16_in(raw).map(|it| it.name()));
        let json = without_half_characters(&decoded);
        let mut reader = serde_json::Deserializer::from_str(&json);
        let record = (&mut reader).deserialize_map(Members)?;
        reader.end().map(|()| record)
    }

    /// Enough of a message's keys to tell it from other JSON.
    pub fn looks_like_message(&self) -> bool {
        let has = [self.has_sender(), self.has_content(), self.has(Key::To), self.has(Key::Time)];
        has.into_iter().filter(|it| *it).count() >= 3
    }

    /// A record that was cut off in its list of recipients can run on through the next ones.
    pub fn has_messages_as_recipients(&self) -> bool {
        let names = |object: &Map<String, Value>, wanted: Key| {
            object.keys().any(|name| keys::meaning(name).is_some_and(|(key, _)| key == wanted))
        };
        let lists = [Key::To, Key::Cc, Key::Bcc].into_iter().flat_map(|key| self.values(key));
        let mut objects = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_object);
        objects.any(|object| names(object, Key::Sender) && names(object, Key::Text))
    }

    fn is_message(&self) -> bool {
        self.has_sender() && self.has_content()
    }

    fn has_sender(&self) -> bool {
        self.has(Key::Sender) || self.has(Key::SenderName)
    }

    fn has_content(&self) -> bool {
        self.has(Key::Text) || self.has(Key::Media)
    }

    fn has(&self, key: Key) -> bool {
        self.0.iter().any(|it| it.meaning.is_some_and(|(own, _)| own == key))
    }

    /// Its time, or why it is not to be archived.
    pub fn check(&self) -> Result<Option<Sent>, String> {
        if !self.has_sender() {
            return Err("it has no sender (a key such as \"sender\" or \"from\")".into());
        }
        if !self.has_content() {
            return Err("it has no text (a key such as \"text\" or \"body\")".into());
        }
        self.sent()
    }

    fn values(&self, key: Key) -> impl Iterator<Item = &Value> {
        let ranked = self.0.iter().filter_map(|member| match member.meaning {
            Some((own, rank)) if own == key => Some((rank, &member.value)),
            _ => None,
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, value)| value)
    }

    /// Those that say something.
    fn texts(&self, key: Key) -> impl Iterator<Item = String> {
        let filled = self.values(key).filter(|it| is_filled(it));
        filled.map(|value| shown(value).trim().to_owned())
    }

    /// The first time that can be read. A date and a time of day may have a key each.
    fn sent(&self) -> Result<Option<Sent>, String> {
        let zone = self.texts(Key::Zone).next();
        // Phones write 0 for a time that they do not know.
        let written = self.texts(Key::Time).filter(|it| it != "0");
        let (clocks, days): (Vec<String>, Vec<String>) = written.partition(|it| time::is_clock(it));
        let mut fault = None;
        for day in &days {
            match Self::time_of(day, clocks.first(), zone.as_deref()) {
                Ok(sent) => return Ok(Some(sent)),
                Err(reason) => fault = fault.or(Some(reason)),
            }
        }
        let no_date = clocks.first().map(|clock| format!("the time \"{clock}\" has no date"));
        fault.or(no_date).map_or(Ok(None), Err)
    }

    fn time_of(day: &str, clock: Option<&String>, zone: Option<&str>) -> Result<Sent, String> {
        let day = if clock.is_some() { time::without_midnight(day) } else { day };
        let is_day_alone = !day.contains(':') && (day.len() == 8 || day.parse::<f64>().is_err());
        match clock.filter(|_| is_day_alone) {
            Some(clock) => time::read(&format!("{day} {clock}"), zone),
            None => time::read(day, zone),
        }
    }

    fn people(&self, key: Key) -> Vec<Address> {
        let read = if key == Key::Sender { people::read_one } else { people::read };
        let mut seen = HashSet::new();
        self.values(key).flat_map(read).filter(|it| seen.insert(it.to_string())).collect()
    }

    fn senders(&self) -> Vec<Address> {
        let mut senders = self.people(Key::Sender);
        for name in self.texts(Key::SenderName) {
            match senders.first_mut().filter(|it| it.name.is_empty()) {
                Some(sender) => sender.name = name,
                None => senders.push(Address { name, address: String::new() }),
            }
        }
        senders
    }

    fn message(&self) -> Message {
        let mut bodies: Vec<String> = self.values(Key::Text).map(all_text).collect();
        let unknown = self.0.iter().filter(|member| member.meaning.is_none());
        bodies.extend(unknown.flat_map(|member| inner_texts(&member.value)));
        bodies.retain(|body| !body.is_empty());
        bodies.dedup();
        let service = self.texts(Key::Service).next();
        let mut message = Message {
            subject: self.texts(Key::Subject).collect::<Vec<_>>().join(" "),
            from: self.senders(),
            to: self.people(Key::To),
            cc: self.people(Key::Cc),
            bcc: self.people(Key::Bcc),
            message_id: self.texts(Key::Id).find(|id| id.len() >= SHORTEST_UNIQUE_ID),
            labels: [LABEL.to_owned()].into_iter().chain(service).collect(),
            bodies,
            ..Message::default()
        };
        match self.sent() {
            Ok(sent) => message.sent = sent.map(|it| it.time),
            Err(reason) => message.problems.push(Problem::new(ProblemKind::Damaged, reason)),
        }
        if self.texts(Key::Media).next().is_some() {
            let detail = "the text message names pictures or files, whose content is not searched";
            message.problems.push(Problem::new(ProblemKind::Unsupported, detail));
        }
        let references = format!("<{}@conversation.invalid>", self.conversation(&message));
        message.headers.push(Header { name: "References".into(), value: references });
        let others = self.0.iter().filter(|it| !matches!(it.meaning, Some((Key::Text, _))));
        message.headers.extend(others.map(Member::header));
        message
    }

    /// Equal for the messages of one thread: those of a named conversation, or else those among
    /// the same people.
    fn conversation(&self, message: &Message) -> String {
        let name = self.texts(Key::Conversation).next().unwrap_or_default();
        // Every phone numbers its own conversations from 1.
        let is_unique = name.len() > 6 || name.contains(|it: char| !it.is_ascii_digit());
        let everyone = message.from.iter().take(1).chain(&message.to).chain(&message.cc);
        let people: BTreeSet<String> = everyone.filter(|_| !is_unique).map(identity).collect();
        let hasher = FieldHasher::new("conversation").field(&name);
        let hash: [u8; 16] = people.iter().fold(hasher, |hasher, it| hasher.field(it)).finish();
        hex::encode(hash)
    }
}

impl Member {
    fn header(&self) -> Header {
        let name =
            self.name.trim().replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-");
        Header { name: format!("X-Text-{name}"), value: shown(&self.value) }
    }
}

fn identity(person: &Address) -> String {
    match PhoneNumber::parse(&person.address) {
        Some(number) => number.national().to_owned(),
        None if person.address.is_empty() => fold_value(&person.name),
        None => fold_value(&person.address),
    }
}

fn is_filled(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => false,
        Value::Number(_) => true,
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(list) => !list.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Formatted text comes as a list of pieces, some of them objects.
fn all_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(pieces) => pieces.iter().map(all_text).collect::<Vec<_>>().join(" "),
        Value::Object(members) => {
            let wanted = members.iter().filter(|(name, _)| !keys::plain(name).ends_with("type"));
            wanted.map(|(_, value)| all_text(value)).collect::<Vec<_>>().join("\n")
        }
        other => shown(other),
    }
}

/// The words of the replies, edits and quotations that a record carries.
fn inner_texts(value: &Value) -> Vec<String> {
    let of_member = |(name, value): (&String, &Value)| match keys::meaning(name) {
        Some((Key::Text, _)) => vec![all_text(value)],
        Some(_) => Vec::new(),
        None => inner_texts(value),
    };
    match value {
        Value::Array(list) => list.iter().flat_map(inner_texts).collect(),
        Value::Object(members) => members.iter().flat_map(of_member).collect(),
        _ => Vec::new(),
    }
}

/// A text that was cut in the middle of an emoji ends with half a surrogate pair.
fn without_half_characters(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        let half = r"\\u[dD][89a-fA-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"(\\\\|{pair})|{half}")).expect("the pattern is valid")
    });
    ESCAPE.replace_all(json, |found: &Captures| {
        found.get(1).map_or("\u{FFFD}", |whole| whole.as_str()).to_owned()
    })
}
