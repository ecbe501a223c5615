//! Listing, fetching, adding and labelling messages.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::names::{decode_name, quoted};
use super::wire::{Response, Value};
use super::{Connection, ImapError, Mailbox};

const DATE_FORMAT: &str = "%d-%b-%Y %H:%M:%S %z";

pub struct Listing {
    /// Sorted.
    pub uids: Vec<u32>,
    /// How many more the server says that the mailbox has.
    pub unlisted: u32,
}

#[derive(Debug, Default)]
pub struct Fetched {
    pub uid: u32,
    /// The section that was asked for.
    pub bytes: Vec<u8>,
    /// If so, there are no bytes.
    pub is_too_large: bool,
    pub stated_size: Option<usize>,
    pub flags: Vec<String>,
    pub received: Option<Timestamp>,
    /// Gmail's, decoded. Its own start with a backslash.
    pub labels: Vec<String>,
}

/// Where the server put a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Appended {
    pub validity: u32,
    pub uid: u32,
}

impl Fetched {
    /// Takes what a response says, and returns whether the section was in it.
    fn read(&mut self, items: Vec<Value>) -> bool {
        let (mut items, mut has_section) = (items.into_iter(), false);
        while let (Some(name), Some(value)) = (items.next(), items.next()) {
            match (name.string().unwrap_or_default().to_ascii_uppercase().as_str(), value) {
                ("UID", it) => self.uid = it.string().and_then(|it| it.parse().ok()).unwrap_or(0),
                ("RFC822.SIZE", it) => {
                    self.stated_size = it.string().and_then(|it| it.parse().ok())
                }
                ("FLAGS", it) => self.flags = it.strings(),
                ("INTERNALDATE", it) => {
                    let date = it.string().unwrap_or_default();
                    self.received = Timestamp::strptime(DATE_FORMAT, date.trim()).ok();
                }
                ("X-GM-LABELS", it) => {
                    self.labels = it.strings().iter().map(|it| decode_name(it)).collect();
                }
                (name, Value::Text(bytes)) if name.starts_with("BODY[") => {
                    (self.bytes, has_section) = (bytes, true);
                }
                (name, Value::TooLarge) if name.starts_with("BODY[") => {
                    (self.is_too_large, has_section) = (true, true);
                }
                _ => {}
            }
        }
        has_section
    }
}

/// Such as `1:3,7`.
fn uid_set(uids: &BTreeSet<u32>) -> String {
    let uids: Vec<u32> = uids.iter().copied().collect();
    let runs = uids.chunk_by(|a, b| b - a == 1).map(|run| match run {
        [first, .., last] => format!("{first}:{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

impl Connection {
    /// So many fit in a command of the 8 KB that servers take.
    pub const MOST_FETCHED_AT_ONCE: usize = 500;

    pub fn uids(&mut self, mailbox: &Mailbox) -> Result<Listing, ImapError> {
        self.enter(mailbox)?;
        let (before, answers) = (self.exists, self.ask("UID SEARCH ALL")?);
        let found = answers.iter().filter(|it| it.has_word(1, "SEARCH"));
        let mut uids: Vec<u32> = found.flat_map(Response::numbers).collect();
        uids.sort_unstable();
        uids.dedup();
        let gone = answers.iter().filter(|it| it.has_word(2, "EXPUNGE")).count();
        Ok(Listing { unlisted: before.saturating_sub((uids.len() + gone) as u32), uids })
    }

    /// Offers `take` each message as it comes, and strikes those that it accepts from `awaited`.
    /// Servers leave messages out and still say OK, so the caller must look at what is left.
    /// `items` ends in the one section, without which a message counts as not given.
    pub fn fetch(
        &mut self,
        mailbox: &Mailbox,
        awaited: &mut BTreeSet<u32>,
        items: &str,
        take: &mut dyn FnMut(Fetched) -> Result<bool, ImapError>,
    ) -> Result<(), ImapError> {
        if awaited.is_empty() {
            return Ok(());
        }
        self.enter(mailbox)?;
        let (command, before) =
            (format!("UID FETCH {} ({items})", uid_set(awaited)), awaited.len());
        let (mut number, mut message) = (None, Fetched::default());
        let outcome = self.exchange(&command, b"", &mut |response| {
            if !response.has_word(2, "FETCH") {
                return Ok(());
            }
            // One message's items may be spread over several responses.
            let own = response.numbers().next();
            if std::mem::replace(&mut number, own) != own {
                message = Fetched::default();
            }
            if let Some(Value::List(items)) = response.into_values().and_then(|mut it| it.pop())
                && message.read(items)
            {
                let whole = std::mem::take(&mut message);
                let uid = whole.uid;
                if awaited.contains(&uid) && take(whole)? {
                    awaited.remove(&uid);
                }
            }
            Ok(())
        });
        self.has_advanced |= awaited.len() < before;
        outcome.map(drop)
    }

    /// `None` from a server without UIDPLUS. The flags must be atoms.
    pub fn append(
        &mut self,
        mailbox: &Mailbox,
        (flags, received): (&[&str], Option<Timestamp>),
        message: &[u8],
    ) -> Result<Option<Appended>, ImapError> {
        // Servers keep this date in 32 bits, and refuse one that does not fit.
        let received = received.filter(|it| (0..=i64::from(i32::MAX)).contains(&it.as_second()));
        let date = received.map(|it| format!(" \"{}\"", it.strftime(DATE_FORMAT)));
        let (name, flags, date) =
            (quoted(&mailbox.name), flags.join(" "), date.unwrap_or_default());
        let command = format!("APPEND {name} ({flags}){date} {{{}}}", message.len());
        let code = self.exchange(&command, message, &mut |_| Ok(()))?.code("APPENDUID");
        Ok(code.and_then(|code| {
            let (validity, uid) = code.split_once(' ')?;
            Some(Appended { validity: validity.parse().ok()?, uid: uid.parse().ok()? })
        }))
    }

    /// The labels are encoded.
    pub fn add_labels(
        &mut self,
        mailbox: &Mailbox,
        uid: u32,
        labels: &[String],
    ) -> Result<(), ImapError> {
        self.enter(mailbox)?;
        let labels: Vec<String> = labels.iter().map(|label| quoted(label)).collect();
        self.ask(&format!("UID STORE {uid} +X-GM-LABELS ({})", labels.join(" "))).map(drop)
    }

    pub fn copy(&mut self, mailbox: &Mailbox, uid: u32, to: &str) -> Result<(), ImapError> {
        self.enter(mailbox)?;
        self.ask(&format!("UID COPY {uid} {}", quoted(to))).map(drop)
    }
}
