//! Seeded mail whose every field is known before it is written.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::program::Mailquarry;

/// As written, and as the index has it.
pub const WORDS: [(&str, &str); 14] = [
    ("gas", "gas"),
    ("Gas", "gas"),
    ("price", "price"),
    ("prices", "prices"),
    ("PRICING", "pricing"),
    ("cap", "cap"),
    ("ledger", "ledger"),
    ("the", "the"),
    ("2011", "2011"),
    ("Café", "cafe"),
    ("Ёлка", "елка"),
    ("zebra", "zebra"),
    ("a", "a"),
    ("multipart", "multipart"),
];
const PEOPLE: [(&str, &str); 7] = [
    ("Zoe", "zoe@west.example"),
    ("Ada", "ada@east.example"),
    ("", "ADA@East.Example"),
    ("Ben", "ben@east.example"),
    ("Cy", "cy@mail.east.example"),
    ("", "dee@west.example"),
    ("Root", "root"),
];
const CUSTODIANS: [&str; 5] = ["ada", "Ada", "ben", "Émile", "007"];
const DATES: [&str; 9] = [
    "2010-12-31T23:59:59Z",
    "2011-01-01T00:00:00Z",
    "2011-01-01T03:00:00Z",
    "2011-01-15T12:30:00Z",
    "2011-01-31T00:00:00Z",
    "2011-01-31T23:59:59Z",
    "2011-02-01T00:00:00Z",
    "2011-03-13T07:30:00Z",
    "2012-06-01T10:00:00Z",
];
const CASE_ZONE: &str = "America/Chicago";

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn some<T: Copy>(&mut self, choices: &[T], least: usize, most: usize) -> Vec<T> {
        (0..least + self.below(most - least + 1)).map(|_| self.pick(choices)).collect()
    }

    /// From some of the words, so that texts differ in which they have.
    fn text(&mut self, least: usize, most: usize) -> Text {
        let words = self.some(&WORDS, 4, 4);
        Text(self.some(&words, least, most))
    }
}

#[derive(Clone)]
pub struct Text(Vec<(&'static str, &'static str)>);

impl Text {
    pub fn written(&self) -> String {
        self.0.iter().map(|word| word.0).collect::<Vec<_>>().join(" ")
    }

    pub fn words(&self) -> Vec<&'static str> {
        self.0.iter().map(|word| word.1).collect()
    }
}

#[derive(Clone)]
pub struct Invented {
    pub id: String,
    /// The same for duplicates.
    pub number: usize,
    pub custodian: &'static str,
    /// Which import stored it.
    pub batch: usize,
    pub sent: Option<Timestamp>,
    pub from: Vec<(&'static str, &'static str)>,
    pub recipients: Vec<(&'static str, (&'static str, &'static str))>,
    pub subject: Text,
    pub body: Text,
    pub headers: Vec<(String, String)>,
    /// Id, name and text.
    pub attachments: Vec<(String, String, Text)>,
    pub raw: String,
}

impl Invented {
    fn new(number: usize, random: &mut Random) -> Self {
        let sent = (random.below(10) > 0).then(|| random.pick(&DATES).parse().unwrap());
        let senders = random.pick(&[1, 1, 1, 1, 1, 0, 2, 2]);
        let from = random.some(&PEOPLE, senders, senders);
        let (subject, body) = (random.text(0, 3), random.text(1, 12));
        let mut headers = vec![("Message-ID".to_owned(), format!("<M{number}@east.example>"))];
        for relay in random.some(&["relay7.example.com", "relay77.example.com", "mx.example"], 0, 2)
        {
            headers.push(("Received".into(), format!("from {relay} by hub.example")));
        }
        let list = |people: &[(&str, &str)]| {
            let written = people.iter().map(|(name, address)| format!("{name} <{address}>"));
            written.collect::<Vec<_>>().join(", ").trim().to_owned()
        };
        headers.extend((!from.is_empty()).then(|| ("From".into(), list(&from))));
        let mut recipients = Vec::new();
        for (kind, header, most) in [("to", "To", 3), ("cc", "CC", 1), ("bcc", "Bcc", 1)] {
            let people = random.some(&PEOPLE, 0, most);
            headers.extend((!people.is_empty()).then(|| (header.into(), list(&people))));
            recipients.extend(people.into_iter().map(|person| (kind, person)));
        }
        let written = |sent: Timestamp| sent.strftime("%a, %d %b %Y %T +0000").to_string();
        headers.extend(sent.map(|sent| ("Date".into(), written(sent))));
        headers.push(("Subject".into(), subject.written()));
        let attachments: Vec<_> = (0..random.pick(&[0, 0, 0, 1, 2]))
            .map(|place| (String::new(), format!("Note{place}.txt"), random.text(1, 8)))
            .collect();
        let plain = "text/plain; charset=utf-8";
        let (kind, mut content) = match attachments.len() {
            0 => (plain.to_owned(), body.written()),
            _ => (
                format!("{}/mixed; boundary=b", random.pick(&["multipart", "MultiPart"])),
                format!("--b\nContent-Type: {plain}\n\n{}\n", body.written()),
            ),
        };
        for (_, name, text) in &attachments {
            let disposition = format!("Content-Disposition: attachment; filename={name}");
            content +=
                &format!("--b\nContent-Type: {plain}\n{disposition}\n\n{}\n", text.written());
        }
        content += if attachments.is_empty() { "" } else { "--b--\n" };
        headers.push((random.pick(&["Content-Type", "content-type"]).into(), kind));
        let head: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
        let (raw, batch) = (format!("{head}\n{content}"), random.below(CUSTODIANS.len()));
        let (id, custodian) = (String::new(), CUSTODIANS[batch]);
        Self {
            id,
            number,
            custodian,
            batch,
            sent,
            from,
            recipients,
            subject,
            body,
            headers,
            attachments,
            raw,
        }
    }

    pub fn sender(&self) -> Option<String> {
        self.from.first().map(|(_, address)| address.to_lowercase())
    }

    pub fn sha256(&self) -> String {
        hex::encode(Sha256::digest(&self.raw))
    }

    pub fn day(&self, zone: &str) -> Option<String> {
        Some(TimeZone::get(zone).unwrap().to_datetime(self.sent?).date().to_string())
    }

    /// Each document's id with its texts, the message first.
    pub fn documents(&self) -> Vec<(&str, Vec<Vec<&'static str>>)> {
        let own = (self.id.as_str(), vec![self.subject.words(), self.body.words()]);
        let attached =
            self.attachments.iter().map(|(id, _, text)| (id.as_str(), vec![text.words()]));
        [own].into_iter().chain(attached).collect()
    }
}

pub fn domain(address: &str) -> Option<String> {
    address.split_once('@').map(|(_, domain)| domain.to_lowercase())
}

/// Part of the mail, with the criteria that ask for it.
pub struct Portion {
    pub mail: Vec<Invented>,
    pub zone: &'static str,
    pub criteria: Value,
}

/// An archive of five imports, so that a period has several segments. Returns all of it, and a case.
pub fn archive() -> (Mailquarry, [Portion; 2]) {
    let (program, mut random) = (Mailquarry::new(), Random(9));
    let mut mail: Vec<Invented> =
        (0..150).map(|number| Invented::new(number, &mut random)).collect();
    for number in 0..30 {
        let batch = (mail[number].batch + 1) % CUSTODIANS.len();
        mail.push(Invented { batch, custodian: CUSTODIANS[batch], ..mail[number].clone() });
    }
    for message in &mail {
        program.write(&format!("{}/In/{}.eml", message.batch, message.number), &message.raw);
    }
    for (batch, custodian) in CUSTODIANS.iter().enumerate() {
        program.run(&["import", &batch.to_string(), "--custodian", custodian]);
    }
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let hits: HashMap<_, _> = (program.hits("*", &[]).into_iter())
        .map(|hit| ((text(&hit["sha256"]), text(&hit["custodian"])), hit))
        .collect();
    for message in &mut mail {
        let hit = &hits[&(message.sha256(), message.custodian.to_owned())];
        message.id = text(&hit["id"]);
        for (place, attachment) in message.attachments.iter_mut().enumerate() {
            attachment.0 = text(&hit["attachments"][place]["id"]);
        }
    }
    let scope = "--custodian ada --custodian ben --from 2011-01-01 --to 2011-12-31 --undated=false";
    let mut create = vec!["case", "create", "Cap", "--tz", CASE_ZONE, "--query", "NOT zebra"];
    create.extend(scope.split(' '));
    program.run(&create);
    let is_in_case = |message: &&Invented| {
        let has_zebra = message.documents().iter().any(|it| it.1.concat().contains(&"zebra"));
        ["ada", "Ada", "ben"].contains(&message.custodian)
            && message.day(CASE_ZONE).is_some_and(|day| day.starts_with("2011"))
            && !has_zebra
    };
    let case: Vec<Invented> = mail.iter().filter(is_in_case).cloned().collect();
    assert!((20..100).contains(&case.len()), "{}", case.len());
    let case = Portion { mail: case, zone: CASE_ZONE, criteria: json!({ "case": "Cap" }) };
    (program, [Portion { mail, zone: "UTC", criteria: json!({}) }, case])
}

type Matcher = fn(&[Vec<&str>]) -> bool;

fn has(texts: &[Vec<&str>], word: &str) -> bool {
    texts.iter().any(|text| text.contains(&word))
}

fn near(texts: &[Vec<&str>], start: &str, word: &str, distance: usize) -> bool {
    texts.iter().any(|text| {
        let pairs = (0..text.len()).flat_map(|a| (0..text.len()).map(move |b| (a, b)));
        pairs.into_iter().any(|(a, b)| {
            text[a].starts_with(start) && text[b] == word && (1..=distance).contains(&a.abs_diff(b))
        })
    })
}

/// Searches, each with what it means for the texts of a family or of one document.
pub const SEARCHES: [(&str, Matcher); 7] = [
    ("*", |_| true),
    ("gas", |texts| has(texts, "gas")),
    ("gas ledger", |texts| has(texts, "gas") && has(texts, "ledger")),
    ("NOT cap", |texts| !has(texts, "cap")),
    ("pric* W/2 gas", |texts| near(texts, "pric", "gas", 2)),
    ("cafe OR zebra", |texts| has(texts, "cafe") || has(texts, "zebra")),
    ("nowhere", |_| false),
];

/// The families that hit, each with the places of its documents that count.
pub fn hits(
    mail: &[Invented],
    matches: impl Fn(&[Vec<&str>]) -> bool,
    is_by_document: bool,
    dedupe: bool,
) -> Vec<(&Invented, Vec<usize>)> {
    let mut hits = Vec::new();
    for message in mail {
        let documents = message.documents();
        let family: Vec<_> = documents.iter().flat_map(|it| it.1.clone()).collect();
        let is_hit =
            |place: &usize| matches(if is_by_document { &documents[*place].1 } else { &family });
        let places: Vec<usize> = (0..documents.len()).filter(is_hit).collect();
        let has_earlier_copy =
            mail.iter().any(|it| it.number == message.number && it.batch < message.batch);
        if !(places.is_empty() || dedupe && has_earlier_copy) {
            hits.push((message, places));
        }
    }
    hits
}
