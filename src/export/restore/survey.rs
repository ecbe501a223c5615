//! What a mailbox on the server holds.
//!
//! Two messages are the same only if their bytes are. Three headers pick out the few that could be,
//! and each of those is downloaded once. It takes about 50 bytes for each message in the mailbox.

use std::collections::{BTreeSet, HashMap};

use crate::imap::{Appended, Connection, Fetched, ImapError, Mailbox};
use crate::model::{ContentHash, FieldHasher};

const HEADERS: [&str; 3] = ["message-id", "date", "subject"];
const HEADER_ITEMS: &str = "UID BODY.PEEK[HEADER.FIELDS (MESSAGE-ID DATE SUBJECT)]";

/// A message as IMAP can carry it: with CRLF, and without NUL.
pub struct Content {
    pub bytes: Vec<u8>,
    pub hash: ContentHash,
}

impl Content {
    pub fn of(message: &[u8]) -> Self {
        let mut bytes = Vec::with_capacity(message.len() + message.len() / 32);
        for line in message.split_inclusive(|byte| *byte == b'\n') {
            match line.strip_suffix(b"\n").filter(|text| !text.ends_with(b"\r")) {
                Some(text) => bytes.extend(text.iter().chain(b"\r\n")),
                None => bytes.extend_from_slice(line),
            }
        }
        // Dovecot gives a stored NUL back as this byte, so the message still matches its copy there.
        bytes.iter_mut().filter(|byte| **byte == 0).for_each(|byte| *byte = 0x80);
        Self { hash: ContentHash::of(&bytes), bytes }
    }
}

/// The same for a whole message and for a server's excerpt of its header.
fn clue(message: &[u8]) -> u64 {
    let mut fields: Vec<Vec<u8>> = Vec::new();
    let lines = message.split(|byte| *byte == b'\n');
    for line in lines.take_while(|line| !matches!(line, [] | [b'\r'])) {
        let letters =
            line.iter().filter(|it| !it.is_ascii_whitespace()).map(u8::to_ascii_lowercase);
        match fields.last_mut().filter(|_| line[0].is_ascii_whitespace()) {
            Some(field) => field.extend(letters),
            None => fields.push(letters.collect()),
        }
    }
    let first = |name: &str| {
        let mut values = fields.iter().filter_map(|it| it.strip_prefix(name.as_bytes()));
        values.find(|value| value.starts_with(b":")).unwrap_or_default()
    };
    let hasher = HEADERS.iter().fold(FieldHasher::new("clue"), |all, name| all.field(first(name)));
    u128::from_be_bytes(hasher.finish()) as u64
}

pub struct Survey {
    pub mailbox: Mailbox,
    /// The connection on which it was brought up to date. An addition can be in doubt only if
    /// that has ended.
    made_on: Option<[u8; 8]>,
    uids: BTreeSet<u32>,
    /// By clue and UID, those whose bytes have not been seen.
    unread: BTreeSet<(u64, u32)>,
    /// A server need not say which UID it gives.
    hashes: HashMap<ContentHash, Option<u32>>,
}

impl Survey {
    pub fn new(mailbox: Mailbox) -> Self {
        let (uids, unread, hashes) = Default::default();
        Self { mailbox, made_on: None, uids, unread, hashes }
    }

    /// Whether the mailbox has the message, and under which UID. `earlier` is where some restore
    /// once put it, which also finds it on a server that rewrites what it is given.
    pub fn find(
        &mut self,
        connection: &mut Connection,
        content: &Content,
        earlier: Option<Appended>,
    ) -> Result<Option<Option<u32>>, ImapError> {
        let Self { mailbox, made_on, uids, unread, hashes } = self;
        if *made_on != Some(connection.id) {
            let mut new = all_uids(connection, mailbox)?;
            new.retain(|uid| !uids.contains(uid));
            fetch_all(connection, mailbox, &new, HEADER_ITEMS, &mut |message| {
                uids.insert(message.uid);
                unread.insert((clue(&message.bytes), message.uid));
            })?;
            *made_on = Some(connection.id);
        }
        if let Some(Appended { validity, uid }) = earlier
            && validity == mailbox.validity
            && uids.contains(&uid)
        {
            return Ok(Some(Some(uid)));
        }
        let clue = clue(&content.bytes);
        let alike: Vec<u32> = unread.range((clue, 0)..=(clue, u32::MAX)).map(|it| it.1).collect();
        fetch_all(connection, mailbox, &alike, "UID BODY.PEEK[]", &mut |message| {
            unread.remove(&(clue, message.uid));
            hashes.insert(Content::of(&message.bytes).hash, Some(message.uid));
        })?;
        Ok(hashes.get(&content.hash).copied())
    }

    pub fn note(&mut self, content: &Content, appended: Option<Appended>) {
        let uid = appended.filter(|it| it.validity == self.mailbox.validity).map(|it| it.uid);
        self.uids.extend(uid);
        self.hashes.insert(content.hash, uid);
    }
}

fn all_uids(connection: &mut Connection, mailbox: &Mailbox) -> Result<Vec<u32>, ImapError> {
    let listing = connection.uids(mailbox)?;
    let reason = "it lists only some of the folder's messages, so this one may be there";
    (listing.unlisted == 0).then_some(listing.uids).ok_or_else(|| ImapError::Refused(reason.into()))
}

/// Fails if one is still there and was not shown, since it might be the message in hand.
fn fetch_all(
    connection: &mut Connection,
    mailbox: &Mailbox,
    uids: &[u32],
    items: &str,
    take: &mut dyn FnMut(Fetched),
) -> Result<(), ImapError> {
    for page in uids.chunks(Connection::MOST_FETCHED_AT_ONCE) {
        let mut awaited: BTreeSet<u32> = page.iter().copied().collect();
        connection.fetch(mailbox, &mut awaited, items, &mut |message| {
            take(message);
            Ok(true)
        })?;
        if !awaited.is_empty()
            && let Some(uid) = all_uids(connection, mailbox)?.iter().find(|it| awaited.contains(it))
        {
            let reason =
                format!("it does not show the folder's message {uid}, which may be this one");
            return Err(ImapError::Refused(reason));
        }
    }
    Ok(())
}
