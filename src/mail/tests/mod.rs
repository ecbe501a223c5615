//! Whole messages and files, read through the module's public functions.

mod files;
mod headers;
mod mailboxes;
mod parts;
mod wrapped;

use super::{Entry, MailFile, MailItem, Message};
use crate::model::Limits;

const NOTE: &str = "From: ada@example.com\nSubject: Note\n\nledger\n";

/// Also checks that a glance agrees.
fn read(raw: impl AsRef<[u8]>) -> Message {
    let message = super::parse(raw.as_ref(), &Limits::default());
    let glance = super::glance(raw.as_ref());
    assert_eq!((glance.sent, &glance.labels), (message.sent, &message.labels));
    message
}

fn entries(file: impl std::io::Read, name: &str, limit: u64) -> Vec<Entry> {
    match super::open(file, name, limit).unwrap() {
        MailFile::NotMail(_) | MailFile::Pst(_) | MailFile::Packed(_) => Vec::new(),
        MailFile::Single(entry) => vec![entry],
        MailFile::Mailbox(mailbox) => mailbox.map(Result::unwrap).collect(),
    }
}

fn items(file: impl AsRef<[u8]>, name: &str) -> Vec<MailItem> {
    let item = |entry| match entry {
        Entry::Item(item) => item,
        Entry::Failed { reason, .. } => panic!("{reason}"),
    };
    entries(file.as_ref(), name, u64::MAX).into_iter().map(item).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
