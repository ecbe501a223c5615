//! Writes `.msg`, TNEF and PST files for tests and benchmarks. It shares only two tables with the
//! readers, and `outlook.rs` has other programs read what it writes.

mod msg;
mod pst;
mod pst_blocks;
mod pst_heap;
mod tnef;

use std::collections::BTreeMap;

pub use msg::{compound_file, msg};
pub use pst::{Pst, pst};
pub use pst_blocks::{Layout, Obfuscation};
pub use tnef::tnef;

/// 2021-03-04T05:06:07Z
pub const SENT: i64 = 1_614_834_367;

/// The named properties, with the first four bytes of their set and their number or text.
pub const LOCATION: u16 = 0x8000;
pub const EMAIL: u16 = 0x8001;
pub const OWNER: u16 = 0x8002;
const CATEGORIES: u16 = 0x8003;
const NAMES: [(u32, Result<u32, &str>); 4] = [
    (0x62002, Ok(0x8208)),
    (0x62004, Ok(0x8083)),
    (0x62003, Ok(0x811F)),
    (0x20329, Err("Keywords")),
];

#[derive(Debug, Clone)]
pub enum Value {
    Number(u32),
    /// Seconds since 1970.
    Time(i64),
    Text(String),
    Narrow(Vec<u8>),
    Binary(Vec<u8>),
    Texts(Vec<String>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Value {
    /// Its type, and the bytes of each member.
    fn encode(&self) -> (u16, Vec<Vec<u8>>) {
        match self {
            Self::Number(number) => (0x03, vec![number.to_le_bytes().into()]),
            Self::Time(time) => {
                (0x40, vec![((time + 11_644_473_600) * 10_000_000).to_le_bytes().into()])
            }
            Self::Text(text) => (0x1F, vec![utf16(text)]),
            Self::Narrow(bytes) => (0x1E, vec![bytes.clone()]),
            Self::Binary(bytes) => (0x102, vec![bytes.clone()]),
            Self::Texts(texts) => (0x101F, texts.iter().map(|text| utf16(text)).collect()),
        }
    }
}

pub type Properties = BTreeMap<u16, Value>;

#[derive(Debug, Clone, Default)]
pub struct Item {
    pub properties: Properties,
    pub recipients: Vec<Properties>,
    pub attachments: Vec<(Properties, Option<Object>)>,
}

#[derive(Debug, Clone)]
pub enum Object {
    Message(Item),
    /// The name and content of its one stream.
    Ole(&'static str, Vec<u8>),
}

impl Item {
    pub fn new(class: &str, subject: &str) -> Self {
        Self::default().with(0x001A, class).with(0x0037, subject)
    }

    /// From Ada, sent at [`SENT`].
    pub fn mail(subject: &str, body: &str) -> Self {
        let item =
            Self::new("IPM.Note", subject).with(0x1000, body).with(0x0039, Value::Time(SENT));
        item.with(0x0C1A, "Ada Lind").with(0x0C1E, "SMTP").with(0x0C1F, "ada@example.com")
    }

    pub fn with(mut self, id: u16, value: impl Into<Value>) -> Self {
        self.properties.insert(id, value.into());
        self
    }

    /// `kind` is 1 for To, 2 for Cc and 3 for Bcc.
    pub fn recipient(mut self, kind: u32, name: &str, address: &str) -> Self {
        let address_type = if address.starts_with('/') { "EX" } else { "SMTP" };
        let texts = [(0x3001, name), (0x3002, address_type), (0x3003, address)];
        let texts = texts.into_iter().map(|(id, text)| (id, text.into()));
        self.recipients.push(texts.chain([(0x0C15, Value::Number(kind))]).collect());
        self
    }

    pub fn file(mut self, name: &str, content: impl Into<Vec<u8>>) -> Self {
        let data = Value::Binary(content.into());
        let properties = [(0x3701, data), (0x3705, Value::Number(1)), (0x3707, name.into())];
        self.attachments.push((properties.into(), None));
        self
    }

    pub fn object(mut self, name: &str, object: Object) -> Self {
        let method = if matches!(object, Object::Message(_)) { 5 } else { 6 };
        let properties = [(0x3001, name.into()), (0x3705, Value::Number(method))];
        self.attachments.push((properties.into(), Some(object)));
        self
    }

    /// Has something of every kind, and an attachment that needs several blocks of any PST.
    pub fn sample() -> Self {
        let inner = Self::mail("Inner", "saffron").recipient(1, "Counsel", "counsel@example.net");
        Self::mail("Café ledger", "The lantern is lit.")
            .recipient(1, "Sales", "sales@example.org")
            .recipient(2, "Ben Ode", "ben@example.org")
            .recipient(3, "Cy Roe", "cy@example.org")
            .with(CATEGORIES, Value::Texts(vec!["Amber".into(), "Teal".into()]))
            .file("quarterly figures, final.txt", long_text())
            .object("Inner", Object::Message(inner.file("deep.txt", "quince")))
    }
}

pub fn long_text() -> String {
    (0..9000).map(|number| format!("row {number}\n")).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn guid(first: u32) -> Vec<u8> {
    [&first.to_le_bytes()[..], &[0, 0, 0, 0, 0xC0, 0, 0, 0, 0, 0, 0, 0x46]].concat()
}

fn numbers(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn tag(id: u16, kind: u16) -> u32 {
    u32::from(id) << 16 | u32::from(kind)
}

/// The sets, the entries and the texts that say what the named properties are.
fn name_map() -> Properties {
    let (mut sets, mut entries, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (set, name)) in (0..).zip(NAMES) {
        match name {
            Ok(number) => {
                entries.extend(numbers(&[number, index << 16 | (3 + sets.len() as u32 / 16) << 1]));
                sets.extend(guid(set));
            }
            Err(text) => {
                entries.extend(numbers(&[texts.len() as u32, index << 16 | 2 << 1 | 1]));
                texts.extend([numbers(&[text.len() as u32 * 2]), utf16(text)].concat());
            }
        }
    }
    (2..).zip([sets, entries, texts].map(Value::Binary)).collect()
}
