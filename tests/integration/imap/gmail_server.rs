//! A stand-in for Gmail in German, after Google's pages "IMAP Extensions" and "OAuth 2.0 Mechanism".
//! Labels are mailboxes with UIDs of their own, and All Mail has neither Spam nor Trash.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;

use super::PASSWORD;
use super::session::{announced, read_line, read_literal};

pub const ALL_MAIL: &str = "[Gmail]/Alle Nachrichten";
/// The mailbox, its attribute, and its label.
const OWN: [(&str, &str, &str); 8] = [
    ("INBOX", "", "\\Inbox"),
    (ALL_MAIL, " \\All", ""),
    ("[Gmail]/Entw&APw-rfe", " \\Drafts", "\\Drafts"),
    ("[Gmail]/Gesendet", " \\Sent", "\\Sent"),
    ("[Gmail]/Markiert", " \\Flagged", "\\Starred"),
    ("[Gmail]/Papierkorb", " \\Trash", "\\Trash"),
    ("[Gmail]/Spam", " \\Junk", "\\Spam"),
    ("[Gmail]/Wichtig", " \\Important", "\\Important"),
];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mail {
    pub text: String,
    /// Encoded.
    pub labels: BTreeSet<String>,
    pub flags: String,
    pub date: String,
}

#[derive(Default)]
pub struct Account {
    pub mail: Vec<Mail>,
    pub token: String,
    /// A mailbox that is not shown in IMAP.
    pub hidden: &'static str,
    /// The setting that shows only so many of each mailbox's newest messages.
    pub folder_limit: Option<usize>,
    /// For each mailbox, the messages in the order in which they got their UIDs.
    numbered: BTreeMap<String, Vec<usize>>,
}

pub struct Gmail {
    pub port: u16,
    account: Arc<Mutex<Account>>,
}

impl Gmail {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let gmail = Self { port: listener.local_addr().unwrap().port(), account: Arc::default() };
        let shared = gmail.account.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let account = shared.clone();
                thread::spawn(move || serve(BufReader::new(socket), &account));
            }
        });
        gmail
    }

    pub fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap()
    }
}

fn label_of(mailbox: &str) -> &str {
    OWN.iter().find(|it| it.0 == mailbox).map_or(mailbox, |it| it.2)
}

/// The quoted strings of a command.
fn strings(command: &str) -> Vec<String> {
    let quoted = Regex::new(r#""((?:[^"\\]|\\.)*)""#).unwrap();
    let found = quoted.captures_iter(command);
    found.map(|it| it[1].replace("\\\"", "\"").replace("\\\\", "\\")).collect()
}

/// In each of the forms that a string may take.
fn spelled(name: &str) -> String {
    match name {
        _ if name.contains('"') => format!("{{{}}}\r\n{name}", name.len()),
        _ if name.contains(' ') || name == "\\Sent" => format!("{name:?}"),
        _ => name.to_owned(),
    }
}

impl Account {
    /// UIDs, each with the place of its message.
    fn contents(&mut self, mailbox: &str) -> Vec<(usize, usize)> {
        let label = label_of(mailbox);
        let is_in = |mail: &Mail| match ["\\Trash", "\\Spam"]
            .iter()
            .find(|it| mail.labels.contains(**it))
        {
            Some(outside) => label == *outside,
            None => label.is_empty() || mail.labels.contains(label),
        };
        let numbered = self.numbered.entry(mailbox.to_owned()).or_default();
        let known: BTreeSet<usize> = numbered.iter().copied().collect();
        for (place, mail) in self.mail.iter().enumerate() {
            if is_in(mail) && !known.contains(&place) {
                numbered.push(place);
            }
        }
        let all = (1..).zip(numbered.iter().copied()).filter(|(_, it)| is_in(&self.mail[*it]));
        let mut all: Vec<(usize, usize)> = all.collect();
        all.split_off(all.len().saturating_sub(self.folder_limit.unwrap_or(usize::MAX)))
    }

    fn list(&self) -> String {
        let labels: BTreeSet<&String> = self.mail.iter().flat_map(|it| &it.labels).collect();
        let labels = labels.into_iter().filter(|it| !it.starts_with('\\'));
        let all = OWN.iter().map(|it| (it.0, it.1)).chain(labels.map(|it| (it.as_str(), "")));
        let lines = all.filter(|it| it.0 != self.hidden).map(|(name, attribute)| {
            format!("* LIST (\\HasNoChildren{attribute}) \"/\" {}\r\n", spelled(name))
        });
        "* LIST (\\Noselect \\HasChildren) \"/\" \"[Gmail]\"\r\n".to_owned()
            + &lines.collect::<String>()
    }

    /// `UID FETCH`, `STORE` or `COPY`.
    fn on_messages(&mut self, mailbox: &str, command: &str) -> String {
        let (words, mut answer) = (command.split(' ').collect::<Vec<_>>(), String::new());
        let is_meant = |uid: usize| {
            let mut ranges = words[2].split(',').map(|it| it.split_once(':').unwrap_or((it, it)));
            ranges.any(|(low, high)| (low.parse().unwrap()..=high.parse().unwrap()).contains(&uid))
        };
        for (number, (uid, place)) in
            (1..).zip(self.contents(mailbox)).filter(|it| is_meant(it.1.0))
        {
            let Mail { text, labels, flags, date } = &mut self.mail[place];
            if words[1] != "FETCH" {
                assert!(words[1] == "COPY" || words[3] == "+X-GM-LABELS", "{command}");
                labels.extend(strings(command).iter().map(|it| label_of(it).to_owned()));
                continue;
            }
            let others = labels.iter().filter(|it| *it != label_of(mailbox));
            let labels = others.map(|it| spelled(it)).collect::<Vec<_>>().join(" ");
            let (section, part) = match command.contains("HEADER.FIELDS") {
                true => (
                    "HEADER.FIELDS (MESSAGE-ID DATE SUBJECT)",
                    text.split("\r\n\r\n").next().unwrap(),
                ),
                false => ("", text.as_str()),
            };
            answer += &format!(
                "* {number} FETCH (X-GM-LABELS ({labels}) RFC822.SIZE {} INTERNALDATE \"{date}\" \
                 FLAGS ({flags}) BODY[{section}] {{{}}}\r\n{part} UID {uid})\r\n",
                text.len(),
                part.len()
            );
        }
        answer
    }
}

fn serve(mut client: BufReader<TcpStream>, account: &Mutex<Account>) -> io::Result<()> {
    let (mut out, mut selected) = (client.get_ref().try_clone()?, String::new());
    let mut tell = |text: String| out.write_all(text.as_bytes());
    tell("* OK Gimap ready for requests\r\n".into())?;
    loop {
        let line = read_line(&mut client)?;
        let (tag, command) = line.trim_end().split_once(' ').unwrap();
        let mut rest = String::new();
        if announced(command).is_some() || command.starts_with("AUTHENTICATE") {
            tell("+ \r\n".into())?;
            rest = read_literal(&mut client, announced(command).unwrap_or(0))?;
            rest += read_line(&mut client)?.trim_end();
        }
        let (mut account, mut status) = (account.lock().unwrap(), "OK Success".to_owned());
        let refusal = "NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)";
        match command.split(' ').next().unwrap() {
            "CAPABILITY" => {
                tell("* CAPABILITY IMAP4rev1 UIDPLUS X-GM-EXT-1 AUTH=XOAUTH2\r\n".into())?
            }
            "LOGIN" if rest == PASSWORD => {}
            "LOGIN" => status = format!("{refusal} {rest}"),
            "AUTHENTICATE" => {
                let proof =
                    format!("user=ada@example.com\x01auth=Bearer {}\x01\x01", account.token);
                if rest != STANDARD.encode(proof) {
                    tell(format!("+ {}\r\n", STANDARD.encode(r#"{"status":"401"}"#)))?;
                    assert_eq!(read_line(&mut client)?, "\r\n");
                    status = refusal.to_owned();
                }
            }
            "LIST" => tell(account.list())?,
            "EXAMINE" | "SELECT" => {
                selected = strings(command).remove(0);
                let count = account.contents(&selected).len();
                tell(format!("* OK [UIDVALIDITY 11] UIDs valid.\r\n* {count} EXISTS\r\n"))?;
            }
            "UID" if command == "UID SEARCH ALL" => {
                let uids = account.contents(&selected).into_iter().map(|it| format!(" {}", it.0));
                tell(format!("* SEARCH{}\r\n", uids.collect::<String>()))?;
            }
            "UID" => tell(account.on_messages(&selected, command))?,
            "APPEND" => {
                let [mailbox, date] = <[String; 2]>::try_from(strings(command)).unwrap();
                let flags = command.split(['(', ')']).nth(1).unwrap().to_owned();
                let label = Some(label_of(&mailbox).to_owned()).filter(|it| !it.is_empty());
                account.mail.push(Mail {
                    text: rest,
                    labels: label.into_iter().collect(),
                    flags,
                    date,
                });
                let uid = account.contents(&mailbox).last().unwrap().0;
                status = format!("OK [APPENDUID 11 {uid}] (Success)");
            }
            _ => status = "BAD Unknown command".to_owned(),
        }
        tell(format!("{tag} {status}\r\n"))?;
    }
}
