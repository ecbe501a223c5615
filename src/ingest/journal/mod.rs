//! Whose is a message that a mail server journals to us, and who really received it?

mod aliases;
mod organisation;
mod spelling;

use bytes::Bytes;

use super::{Envelope, Parcel};
use crate::archive::{SmtpEnvelope, UNASSIGNED};
use crate::mail::{self, Message};
use crate::model::Limits;
pub use aliases::Aliases;
pub use organisation::{Organisation, OwnDomain};

const FOLDER: &str = "Journal";
/// The journal's mailbox at any domain, unless the operator names its address.
const USUAL_MAILBOXES: [&str; 2] = ["journal", "archive"];
/// Anyone can write any number of our addresses in a header, and each would cost a copy.
const MOST_COPIES: usize = 20_000;
const MOST_COPIED_BYTES: u64 = 8 << 30;
/// Each copy repeats the envelope.
const MOST_COPIED_RECIPIENTS: usize = 4_000_000;
/// The label of mail past those limits, which a search by custodian misses.
const TOO_MANY: &str = "Too many custodians";
/// RFC 5321 allows 64 bytes, `@` and 255.
const LONGEST_ADDRESS: usize = 320;

pub struct Journal {
    pub addresses: Vec<String>,
    pub organisation: Organisation,
    pub bucket: String,
}

/// What the address of a `RCPT` command stands for.
#[derive(Debug, PartialEq, Eq)]
pub enum Addressee {
    Journal,
    /// Someone who received the message.
    Person(String),
    /// Only a relay would take mail for them.
    Stranger,
}

impl Journal {
    /// `journal+ada=example.com@…` says that ada@example.com received the message.
    pub fn addressee(&self, address: &str) -> Addressee {
        let (local, domain) = address.rsplit_once('@').unwrap_or((address, ""));
        let local = local.replace(['"', '\\'], "");
        let (mailbox, extension) = local.split_once('+').unwrap_or((&local, ""));
        if self.is_own_address(&local, domain) || address.eq_ignore_ascii_case("postmaster") {
            return Addressee::Journal;
        }
        if self.is_own_address(mailbox, domain) {
            let person = |(user, domain)| Addressee::Person(format!("{user}@{domain}"));
            return extension.rsplit_once('=').map_or(Addressee::Journal, person);
        }
        if self.addresses.is_empty() || self.organisation.owns(address) {
            return Addressee::Person(address.to_owned());
        }
        Addressee::Stranger
    }

    fn is_own_address(&self, local: &str, domain: &str) -> bool {
        if self.addresses.is_empty() {
            return USUAL_MAILBOXES.iter().any(|it| it.eq_ignore_ascii_case(local));
        }
        let address = format!("{local}@{domain}").to_lowercase();
        self.addresses.iter().any(|it| it.to_lowercase() == address)
    }

    /// One copy for each custodian, or one for nobody.
    pub fn parcel(&self, raw: Bytes, smtp: SmtpEnvelope, source: String) -> Parcel {
        let mut custodians = self.custodians(&raw, &smtp);
        let (copies, mut labels) = (custodians.len(), Vec::new());
        if copies > MOST_COPIES
            || copies * smtp.recipients.len() > MOST_COPIED_RECIPIENTS
            || copies as u64 * raw.len() as u64 > MOST_COPIED_BYTES
        {
            tracing::warn!(
                copies,
                bytes = raw.len(),
                "Too many custodians; kept once, as unassigned"
            );
            custodians.clear();
            labels.push(TOO_MANY.to_owned());
        }
        if custodians.is_empty() {
            custodians.push(UNASSIGNED.to_owned());
        }
        let shared = Envelope {
            folder: FOLDER.to_owned(),
            labels,
            source,
            bucket: Some(self.bucket.clone()),
            smtp: Some(smtp),
            ..Envelope::default()
        };
        let copy = |custodian| Envelope { custodian, ..shared.clone() };
        Parcel { raw, envelopes: custodians.into_iter().map(copy).collect() }
    }

    fn custodians(&self, raw: &[u8], smtp: &SmtpEnvelope) -> Vec<String> {
        if self.organisation.is_empty() {
            return Vec::new();
        }
        let mut message = mail::parse(raw, &Limits::default());
        mail::add_smtp_envelope(&mut message, &smtp.sender, &smtp.recipients);
        let mut custodians: Vec<String> = (participants(message, &smtp.sender).iter())
            .filter(|address| could_be_a_mailbox(address))
            .filter(|address| self.addressee(address) != Addressee::Journal)
            .flat_map(|address| self.organisation.custodians_of(address))
            .collect();
        custodians.sort_unstable();
        custodians.dedup();
        custodians
    }
}

fn could_be_a_mailbox(address: &str) -> bool {
    address.len() <= LONGEST_ADDRESS && !address.contains(char::is_control)
}

fn participants(message: Message, smtp_sender: &str) -> Vec<String> {
    let Message { from, to, cc, bcc, headers, .. } = message;
    let named = |wanted: &'static str| {
        let found = headers.iter().filter(move |it| it.name.eq_ignore_ascii_case(wanted));
        found.map(|it| it.value.as_str())
    };
    // Mail that only claims to be a journal report still reached those in its own header.
    let written = ["sender", "resent-from", "resent-to", "resent-cc", "journal-to", "journal-cc"];
    let mut lists: Vec<&str> = written.into_iter().flat_map(named).collect();
    match named("journal-envelope").next() {
        // A report comes from Exchange's own mailbox, and names the real sender, who may be a delegate.
        Some(envelope) => {
            lists.extend(envelope.lines().filter_map(|it| it.strip_prefix("Sender:")))
        }
        None => lists.push(smtp_sender),
    }
    let others = lists.into_iter().flat_map(mail::parse_addresses);
    [from, to, cc, bcc].into_iter().flatten().chain(others).map(|it| it.address).collect()
}
