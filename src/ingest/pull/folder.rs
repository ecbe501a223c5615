//! Pulls one mailbox. A message leaves the place's `missing` only by being committed, or by being
//! absent from a complete list, so no way of not getting it needs to be recognised.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::place::{Place, PlaceFile};
use super::{Pull, PullCounts, PullError, PullOptions, PulledFolder};
use crate::archive::{Archive, ArchiveError};
use crate::imap::{Client, Connection, Fetched, Folder, ImapError, Listing, Mailbox, gmail};
use crate::ingest::{Delivery, Envelope, deliver};
use crate::model::{Notice, Progress, counted, random_bytes};

const COMMIT_BYTES: usize = 32 << 20;
const COMMIT_MESSAGES: usize = 20_000;
const COMMIT_INTERVAL: Duration = Duration::from_secs(60);
/// After this many messages in a row that each cost the connection, a folder is left for now.
/// If the server is still busy then, so is the account.
const MOST_LOST_IN_A_ROW: u32 = 5;
const ITEMS: &str = "UID FLAGS INTERNALDATE RFC822.SIZE BODY.PEEK[]";
const GMAIL_ITEMS: &str = "UID FLAGS INTERNALDATE RFC822.SIZE X-GM-LABELS BODY.PEEK[]";

pub struct FolderPull<'a> {
    options: &'a PullOptions,
    progress: &'a dyn Progress,
    folder: &'a Folder,
    is_gmail: bool,
    source: String,
    mailbox: Mailbox,
    file: PlaceFile<'a>,
    place: Place,
    saved: Place,
    /// With a list that has holes, no UID can be passed for good.
    may_save: bool,
    uncommitted: Vec<(u32, Delivery)>,
    uncommitted_bytes: usize,
    committed_at: Instant,
    /// The length with which a message came, if that was below its stated size.
    short: BTreeMap<u32, usize>,
    taken_short: u64,
    reasons: BTreeMap<u32, String>,
    /// What kept a commit from being made in the middle of an answer.
    fault: Option<ArchiveError>,
    counts: &'a mut PullCounts,
}

impl FolderPull<'_> {
    pub(super) fn run(
        pull: &mut Pull,
        archive: &Archive,
        folder: &Folder,
        pulled: &mut PulledFolder,
    ) -> Result<(), PullError> {
        let (options, progress, source) = (pull.options, pull.progress, pull.source_of(folder));
        let (mailbox, listing) = pull.client.run(|connection| {
            let mailbox = connection.examine(&folder.name)?;
            connection.uids(&mailbox).map(|listing| (mailbox, listing))
        })?;
        pulled.on_server = listing.uids.len() as u64;
        let file = PlaceFile {
            source: format!("{}/{}", options.login.account, folder.name),
            custodian: &options.custodian,
            archive,
        };
        // A server that is put back from a backup gives out used UIDs again.
        let still_counts = |place: &Place| {
            place.uid_validity == mailbox.validity
                && mailbox.next_uid.is_none_or(|next| next > place.through)
        };
        let earlier = file.load()?;
        if earlier.as_ref().is_some_and(|place| !still_counts(place)) {
            let warning = format!("{source} has been renumbered, so all of it is read again");
            progress.notice(Notice::Warning(warning));
        }
        let start = Place { uid_validity: mailbox.validity, ..Place::default() };
        let saved = earlier.filter(still_counts).unwrap_or(start);
        let mut place = saved.clone();
        place.missing.extend(listing.uids.iter().take_while(|uid| **uid < saved.from));
        place.from = listing.uids.first().copied().unwrap_or(saved.from);
        if pull.is_gmail && gmail::FOLDER_LIMITS.contains(&listing.uids.len()) {
            progress.notice(Notice::Warning(format!(
                "{source} shows exactly {}, so Gmail may be hiding older ones; lift \"Folder size \
                 limits\" in its settings for IMAP, and pull again",
                counted(pulled.on_server, "message")
            )));
        }
        let new = listing.uids.iter().filter(|uid| **uid > saved.through).count();
        if new > Connection::MOST_FETCHED_AT_ONCE || (new > 0 && saved.through == 0) {
            pull.mark_start(archive, folder)?;
        }
        let mut this = FolderPull {
            saved,
            is_gmail: pull.is_gmail,
            may_save: listing.unlisted == 0,
            uncommitted: Vec::new(),
            uncommitted_bytes: 0,
            committed_at: Instant::now(),
            short: BTreeMap::new(),
            taken_short: 0,
            reasons: BTreeMap::new(),
            fault: None,
            counts: &mut pulled.counts,
            options,
            progress,
            folder,
            source,
            mailbox,
            file,
            place,
        };
        let outcome = this.fetch_all(&mut pull.client, &listing);
        if let Some(fault) = this.fault.take() {
            return Err(fault.into());
        }
        this.commit()?;
        outcome?;
        this.account_for_the_rest(&mut pull.client, listing)
    }

    /// New mail comes first, so that what fails each time holds nothing up.
    fn fetch_all(&mut self, client: &mut Client, listing: &Listing) -> Result<(), ImapError> {
        let (old, new) =
            listing.uids.split_at(listing.uids.partition_point(|uid| *uid <= self.place.through));
        let again: Vec<u32> =
            old.iter().copied().filter(|uid| self.place.missing.contains(uid)).collect();
        self.progress.expect((new.len() + again.len()) as u64);
        let size = Connection::MOST_FETCHED_AT_ONCE;
        let mut lost_in_a_row = 0;
        for page in new.chunks(size).chain(again.chunks(size)) {
            self.place.through = self.place.through.max(page[page.len() - 1]);
            self.place.missing.extend(page);
            if lost_in_a_row >= MOST_LOST_IN_A_ROW {
                continue;
            }
            let mut awaited = page.iter().copied().collect();
            self.fetch(client, &mut awaited)?;
            let mut left: Vec<u32> = awaited.into_iter().collect();
            // A pull that is left early must not meet the same messages first each time.
            let turn = usize::from(u16::from_be_bytes(random_bytes())) % left.len().max(1);
            left.rotate_left(turn);
            for uid in left {
                let mut awaited = BTreeSet::from([uid]);
                let mut error = self.fetch(client, &mut awaited)?;
                if error.is_none() {
                    error = self.fetch(client, &mut awaited)?;
                }
                let is_lost = error.as_ref().is_some_and(ImapError::is_outage);
                lost_in_a_row = if is_lost { lost_in_a_row + 1 } else { 0 };
                self.reasons.extend(error.as_ref().map(|error| (uid, error.to_string())));
                match error.filter(|_| lost_in_a_row >= MOST_LOST_IN_A_ROW) {
                    Some(busy @ ImapError::Busy(_)) => return Err(busy.given_up()),
                    Some(_) => break,
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// The inner error concerns only these messages.
    fn fetch(
        &mut self,
        client: &mut Client,
        awaited: &mut BTreeSet<u32>,
    ) -> Result<Option<ImapError>, ImapError> {
        let (mailbox, items) =
            (self.mailbox.clone(), if self.is_gmail { GMAIL_ITEMS } else { ITEMS });
        match client.run_warily(|it| it.fetch(&mailbox, awaited, items, &mut |it| self.take(it))) {
            Err(error @ (ImapError::Refused(_) | ImapError::Lost(_) | ImapError::Busy(_))) => {
                Ok(Some(error))
            }
            outcome => outcome.map(|()| None),
        }
    }

    /// False if it should be fetched again.
    fn take(&mut self, message: Fetched) -> Result<bool, ImapError> {
        let (uid, length) = (message.uid, message.bytes.len());
        if message.is_too_large {
            self.reasons.insert(uid, "it is larger than the schema's message_bytes".into());
            return Ok(true);
        }
        if length == 0 && message.stated_size != Some(0) {
            return Ok(false);
        }
        // Exchange only estimates sizes, so a length that comes twice is believed.
        if message.stated_size.is_some_and(|size| length < size) {
            if self.short.insert(uid, length) != Some(length) {
                return Ok(false);
            }
            self.taken_short += 1;
        }
        self.short.remove(&uid);
        let envelope = self.envelope_of(&message);
        self.uncommitted.push((uid, Delivery::verbatim(message.bytes.into(), envelope)));
        self.uncommitted_bytes += length;
        self.progress.advance(1);
        let is_due = self.uncommitted_bytes >= COMMIT_BYTES
            || self.uncommitted.len() >= COMMIT_MESSAGES
            || self.committed_at.elapsed() >= COMMIT_INTERVAL;
        if is_due && let Err(fault) = self.commit() {
            self.fault = Some(fault);
            return Err(ImapError::Halted);
        }
        Ok(true)
    }

    fn envelope_of(&self, message: &Fetched) -> Envelope {
        // Gmail leaves out the label whose mailbox is open.
        let own = gmail::label_of(self.folder).filter(|_| self.is_gmail);
        let labels = message.labels.iter().map(|label| gmail::archived_name(label));
        let labels: BTreeSet<&str> = labels.chain(own).collect();
        let flags = message.flags.iter().filter(|it| !it.eq_ignore_ascii_case("\\Recent"));
        Envelope {
            custodian: self.options.custodian.clone(),
            folder: if self.is_gmail { gmail::FOLDER.into() } else { self.folder.path.clone() },
            labels: labels.into_iter().map(str::to_owned).collect(),
            source: self.source_of(message.uid),
            flags: flags.cloned().collect(),
            container_date: message.received,
            ..Envelope::default()
        }
    }

    fn source_of(&self, uid: u32) -> String {
        format!("{};UIDVALIDITY={}/;UID={uid}", self.source, self.mailbox.validity)
    }

    fn commit(&mut self) -> Result<(), ArchiveError> {
        let (uids, deliveries): (Vec<u32>, Vec<Delivery>) = self.uncommitted.drain(..).unzip();
        if !uids.is_empty() {
            let receipts = deliver(self.file.archive, deliveries)?;
            let added = receipts.iter().filter(|receipt| receipt.is_new).count() as u64;
            let already_archived = uids.len() as u64 - added;
            self.counts.add(PullCounts { added, already_archived, ..PullCounts::default() });
        }
        for uid in uids {
            self.place.missing.remove(&uid);
        }
        (self.uncommitted_bytes, self.committed_at) = (0, Instant::now());
        if self.may_save && self.place != self.saved {
            self.file.save(&self.place)?;
            self.saved = self.place.clone();
        }
        Ok(())
    }

    fn account_for_the_rest(
        &mut self,
        client: &mut Client,
        first: Listing,
    ) -> Result<(), PullError> {
        let source = self.source.clone();
        if first.unlisted > 0 {
            let messages = counted(first.unlisted.into(), "message");
            let reason = format!("the server counts {messages} more than it lists");
            self.progress.notice(Notice::Failed { source: source.clone(), reason });
            self.counts.add(PullCounts { failed: first.unlisted.into(), ..PullCounts::default() });
        }
        if self.taken_short > 0 {
            self.progress.notice(Notice::Warning(format!(
                "{source}: {} came twice with fewer bytes than the server states, and went into \
                 the archive so",
                counted(self.taken_short, "message")
            )));
        }
        if self.place.missing.is_empty() {
            return Ok(());
        }
        let now = client.run(|connection| connection.uids(&self.mailbox))?;
        let mut rest = PullCounts::default();
        for uid in std::mem::take(&mut self.place.missing) {
            let source = self.source_of(uid);
            if now.unlisted == 0 && now.uids.binary_search(&uid).is_err() {
                rest.vanished += 1;
                let warning = format!("{source} was moved or deleted before it could be fetched");
                self.progress.notice(Notice::Warning(warning));
            } else if first.unlisted > 0 && first.uids.binary_search(&uid).is_err() {
                // It has been counted among the unlisted.
                self.place.missing.insert(uid);
            } else {
                rest.failed += 1;
                let unexplained = || "the server lists it, and has not given it".to_owned();
                let reason = self.reasons.remove(&uid).unwrap_or_else(unexplained);
                self.progress.notice(Notice::Failed { source, reason });
                self.place.missing.insert(uid);
            }
        }
        self.counts.add(rest);
        Ok(self.commit()?)
    }
}
