//! Adds a message to an account, unless it is there.

use std::borrow::Cow;
use std::collections::HashMap;

use jiff::Timestamp;

use super::filing::{Filing, Layout, Target, was_pulled};
use super::survey::{Content, Survey};
use crate::archive::StoredMessage;
use crate::imap::{Appended, Client, Connection, ImapError, Login, gmail};
use crate::mail;
use crate::model::{FieldHasher, Limits, Progress};

/// A message that is ready to go.
pub struct Parcel {
    /// Stands for these bytes in this mailbox of this account.
    pub key: [u8; 16],
    content: Content,
    filing: Filing,
    received: Option<Timestamp>,
    /// It does not go as it was stored.
    pub is_converted: bool,
}

#[derive(Default)]
pub struct Placed {
    pub is_new: bool,
    /// To be given back when the same parcel is put again.
    pub receipt: Option<Appended>,
    /// The mailbox does not keep some of its flags.
    pub has_lost_flags: bool,
}

pub struct Restorer<'a> {
    client: Client<'a>,
    login: &'a Login,
    layout: &'a Layout,
    limits: Limits,
    target: Target,
    surveys: HashMap<String, Survey>,
}

impl<'a> Restorer<'a> {
    pub fn sign_in(
        login: &'a Login,
        layout: &'a Layout,
        limits: Limits,
        progress: &'a dyn Progress,
    ) -> Result<Self, ImapError> {
        // Line ends and conversion make a message larger than it was stored.
        let mut client = Client::new(login, limits.message_bytes.saturating_mul(2), progress);
        let target = client.run(|connection| {
            if !connection.is_gmail() {
                return connection.namespace().map(Target::Plain);
            }
            let folders = connection.folders()?;
            let all_mail = folders.iter().find(|it| it.has(gmail::ALL_MAIL)).ok_or_else(|| {
                let advice = "tick \"Show in IMAP\" for it in Gmail's settings for labels";
                ImapError::Fatal(format!("Gmail hides All Mail; {advice}"))
            })?;
            Ok(Target::Gmail { all_mail: all_mail.name.clone(), folders })
        })?;
        Ok(Self { client, login, layout, limits, target, surveys: HashMap::new() })
    }

    pub fn pack(&self, StoredMessage { custody, raw, .. }: &StoredMessage) -> Parcel {
        // Tidied, it would no longer be the message that its own server still has.
        let (message, change) = match was_pulled(custody) {
            true => (Cow::Borrowed(&raw[..]), None),
            false => mail::for_mailbox(raw, &self.limits),
        };
        let (content, glance) = (Content::of(&message), mail::glance(raw));
        let filing = self.layout.file(custody, !glance.labels.is_empty(), &self.target);
        let hasher = FieldHasher::new("restored").field(self.login.account.to_string());
        Parcel {
            key: hasher.field(&filing.mailbox).field(content.hash.0).finish(),
            received: custody.container_date.or_else(|| mail::first_received(raw)).or(glance.sent),
            is_converted: change.is_some() || custody.conversion.is_some() || message.contains(&0),
            content,
            filing,
        }
    }

    pub fn put(&mut self, parcel: &Parcel, earlier: Option<Appended>) -> Result<Placed, ImapError> {
        let (surveys, mut placed) = (&mut self.surveys, Placed::default());
        let outcome = self.client.run_warily(|connection| {
            match place(connection, surveys, parcel, earlier, &mut placed) {
                Err(error @ ImapError::Renumbered) => {
                    surveys.clear();
                    Err(ImapError::Lost(error.to_string()))
                }
                Err(ImapError::Refused(words)) if words.to_uppercase().contains("[OVERQUOTA]") => {
                    Err(ImapError::Fatal(format!("the account is full: {words}")))
                }
                outcome => outcome,
            }
        });
        outcome.map(|()| placed)
    }
}

fn survey_of<'a>(
    connection: &mut Connection,
    surveys: &'a mut HashMap<String, Survey>,
    name: &str,
) -> Result<&'a mut Survey, ImapError> {
    if !surveys.contains_key(name) {
        surveys.insert(name.to_owned(), Survey::new(connection.select_or_create(name)?));
    }
    Ok(surveys.get_mut(name).expect("it has just been added"))
}

/// May run again after a drop at any point, so it always looks first.
fn place(
    connection: &mut Connection,
    surveys: &mut HashMap<String, Survey>,
    Parcel { content, filing, received, .. }: &Parcel,
    earlier: Option<Appended>,
    placed: &mut Placed,
) -> Result<(), ImapError> {
    if let Some(name) = &filing.unless_in
        && survey_of(connection, surveys, name)?.find(connection, content, None)?.is_some()
    {
        return Ok(());
    }
    let survey = survey_of(connection, surveys, &filing.mailbox)?;
    let uid = match survey.find(connection, content, placed.receipt.or(earlier))? {
        Some(uid) => uid,
        None => {
            let flags = filing.flags.iter().map(String::as_str);
            let mut flags: Vec<&str> = flags.filter(|flag| survey.mailbox.keeps(flag)).collect();
            flags.sort_by_key(|flag| if flag.starts_with('\\') { 0 } else { flag.len() });
            placed.receipt = loop {
                (placed.is_new, placed.has_lost_flags) = (true, flags.len() < filing.flags.len());
                match connection.append(&survey.mailbox, (&flags, *received), &content.bytes) {
                    // Servers limit the length and the number of keywords, so the longest goes.
                    Err(ImapError::Refused(words))
                        if ["keyword", "flag"]
                            .iter()
                            .any(|it| words.to_lowercase().contains(it))
                            && flags.last().is_some_and(|flag| !flag.starts_with('\\')) =>
                    {
                        flags.pop();
                    }
                    outcome => break outcome?,
                }
            };
            survey.note(content, placed.receipt);
            placed.receipt.map(|it| it.uid)
        }
    };
    // Also for one that was there, since a kill may have come between it and its labels.
    let uid = || uid.ok_or_else(|| ImapError::Refused("it gave no UID to put labels on".into()));
    if !filing.labels.is_empty() {
        connection.add_labels(&survey.mailbox, uid()?, &filing.labels)?;
    }
    if let Some(name) = &filing.copy_to {
        connection.copy(&survey.mailbox, uid()?, name)?;
    }
    Ok(())
}
