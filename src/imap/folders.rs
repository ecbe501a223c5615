//! Listing, making and opening mailboxes.

use super::names::{decode_name, quoted};
use super::wire::{Response, Value};
use super::{Connection, ImapError};

/// A mailbox as the server lists it.
#[derive(Debug, Clone)]
pub struct Folder {
    /// As commands take it.
    pub name: String,
    /// Decoded, with `/` between its levels.
    pub path: String,
    attributes: Vec<String>,
}

impl Folder {
    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|it| it.eq_ignore_ascii_case(attribute))
    }
}

/// How the user's own mailboxes are named.
#[derive(Debug, Clone, Default)]
pub struct Namespace {
    /// Such as `INBOX.`, and mostly empty.
    pub prefix: String,
    /// Empty if there are no levels.
    pub separator: String,
}

/// A mailbox that has been opened. Its UIDs count only under its `validity`.
#[derive(Debug, Clone)]
pub struct Mailbox {
    pub name: String,
    pub validity: u32,
    pub next_uid: Option<u32>,
    is_writable: bool,
    /// `None` if the server takes any.
    lasting_flags: Option<Vec<String>>,
}

impl Mailbox {
    pub fn keeps(&self, flag: &str) -> bool {
        let covers = |it: &String| it == "\\*" || it.eq_ignore_ascii_case(flag);
        self.lasting_flags.as_ref().is_none_or(|flags| flags.iter().any(covers))
    }
}

fn separator(value: &Value) -> String {
    value.string().filter(|_| !value.is("NIL")).unwrap_or_default()
}

fn listed(response: Response) -> Option<(Folder, String)> {
    let values = response.into_values()?;
    let [_, _, attributes, between, name, ..] = &values[..] else { return None };
    let (name, between) = (name.string()?, separator(between));
    let path = match between.as_str() {
        "" => decode_name(&name),
        between => decode_name(&name).replace(between, "/"),
    };
    Some((Folder { name, path, attributes: attributes.strings() }, between))
}

impl Connection {
    fn list(&mut self, pattern: &str) -> Result<Vec<(Folder, String)>, ImapError> {
        let answers = self.ask(&format!("LIST \"\" \"{pattern}\""))?.into_iter();
        let folders: Option<Vec<_>> =
            answers.filter(|it| it.has_word(1, "LIST")).map(listed).collect();
        folders.ok_or_else(|| ImapError::Fatal("the server's list of folders is malformed".into()))
    }

    /// Those that can hold mail.
    pub fn folders(&mut self) -> Result<Vec<Folder>, ImapError> {
        let mut folders: Vec<Folder> = self.list("*")?.into_iter().map(|it| it.0).collect();
        // Every account has one, and not every server lists it.
        if !folders.iter().any(|it| it.name.eq_ignore_ascii_case("INBOX")) {
            folders.push(Folder { name: "INBOX".into(), path: "INBOX".into(), attributes: vec![] });
        }
        folders.retain(|it| !it.has("\\Noselect") && !it.has("\\NonExistent"));
        folders.sort_by(|a, b| (&a.path, &a.name).cmp(&(&b.path, &b.name)));
        folders.dedup_by(|a, b| a.name == b.name);
        Ok(folders)
    }

    pub fn namespace(&mut self) -> Result<Namespace, ImapError> {
        let answers = if self.offers("NAMESPACE") { self.ask("NAMESPACE")? } else { Vec::new() };
        let personal = answers.into_iter().find(|it| it.has_word(1, "NAMESPACE")).and_then(|it| {
            let values = it.into_values()?;
            let [prefix, between, ..] = values.get(2)?.items().first()?.items() else {
                return None;
            };
            Some(Namespace { prefix: prefix.string()?, separator: separator(between) })
        });
        if let Some(personal) = personal {
            return Ok(personal);
        }
        let separator = self.list("")?.pop().map(|it| it.1).unwrap_or_default();
        Ok(Namespace { prefix: String::new(), separator })
    }

    /// Nothing changes in a mailbox that is opened so, not even `\Recent`.
    pub fn examine(&mut self, name: &str) -> Result<Mailbox, ImapError> {
        self.select(name, false)
    }

    pub fn select_or_create(&mut self, name: &str) -> Result<Mailbox, ImapError> {
        match self.select(name, true) {
            Err(ImapError::Refused(_)) => {}
            outcome => return outcome,
        }
        self.ask(&format!("CREATE {}", quoted(name)))?;
        // Many mail programs show only the folders that are subscribed to.
        match self.ask(&format!("SUBSCRIBE {}", quoted(name))) {
            Ok(_) | Err(ImapError::Refused(_)) => self.select(name, true),
            Err(error) => Err(error),
        }
    }

    fn select(&mut self, name: &str, is_writable: bool) -> Result<Mailbox, ImapError> {
        (self.selected, self.exists) = (None, 0);
        let verb = if is_writable { "SELECT" } else { "EXAMINE" };
        let answers = self.ask(&format!("{verb} {}", quoted(name)))?;
        let code = |name| answers.iter().find_map(|it| it.code(name));
        let number = |name| code(name).and_then(|it| it.trim().parse::<u32>().ok());
        let flags = |list: String| list.split(['(', ' ', ')']).map(str::to_owned).collect();
        let mailbox = Mailbox {
            name: name.to_owned(),
            validity: number("UIDVALIDITY")
                .ok_or_else(|| ImapError::Refused("it gives the folder no UIDVALIDITY".into()))?,
            next_uid: number("UIDNEXT"),
            is_writable,
            lasting_flags: code("PERMANENTFLAGS").map(flags),
        };
        Ok(self.selected.insert(mailbox).clone())
    }

    /// Opens it again, if this connection is new or has been elsewhere.
    pub(super) fn enter(&mut self, mailbox: &Mailbox) -> Result<(), ImapError> {
        let validity = match self.selected.as_ref().filter(|it| it.name == mailbox.name) {
            Some(selected) => selected.validity,
            None => self.select(&mailbox.name, mailbox.is_writable)?.validity,
        };
        if validity == mailbox.validity { Ok(()) } else { Err(ImapError::Renumbered) }
    }
}
