//! Gmail's own labels. Their mailboxes are named in the user's language, so they are known by
//! their attributes, and archived under the names that an English Takeout gives them.

use super::Folder;

/// The folder of all mail that is pulled from Gmail. A message's id depends on its folder, and must
/// not change with its labels.
pub const FOLDER: &str = "[Gmail]";
pub const ALL_MAIL: &str = "\\All";
/// A user can have IMAP show at most so many messages of each mailbox, and IMAP does not say so.
pub const FOLDER_LIMITS: [usize; 4] = [1000, 2000, 5000, 10_000];

#[derive(Debug, PartialEq, Eq)]
pub struct SystemLabel {
    pub name: &'static str,
    /// In `X-GM-LABELS`.
    pub label: &'static str,
    /// In `LIST`.
    pub attribute: &'static str,
}

const fn system(name: &'static str, label: &'static str, attribute: &'static str) -> SystemLabel {
    SystemLabel { name, label, attribute }
}

pub const INBOX: SystemLabel = system("Inbox", "\\Inbox", "\\Inbox");
pub const SENT: SystemLabel = system("Sent", "\\Sent", "\\Sent");
pub const DRAFTS: SystemLabel = system("Drafts", "\\Draft", "\\Drafts");
pub const STARRED: SystemLabel = system("Starred", "\\Starred", "\\Flagged");
const IMPORTANT: SystemLabel = system("Important", "\\Important", "\\Important");
pub const SPAM: SystemLabel = system("Spam", "\\Spam", "\\Junk");
pub const TRASH: SystemLabel = system("Trash", "\\Trash", "\\Trash");
pub const OUTSIDE_ALL_MAIL: [&SystemLabel; 2] = [&TRASH, &SPAM];
const SYSTEM_LABELS: [&SystemLabel; 7] =
    [&INBOX, &SENT, &DRAFTS, &STARRED, &IMPORTANT, &SPAM, &TRASH];

pub fn system_label(name: &str) -> Option<&'static SystemLabel> {
    SYSTEM_LABELS.into_iter().find(|it| it.name.eq_ignore_ascii_case(name))
}

/// What the archive calls one of `X-GM-LABELS`.
pub fn archived_name(label: &str) -> &str {
    let is_it = |it: &&SystemLabel| [it.label, it.attribute].contains(&label);
    SYSTEM_LABELS.into_iter().find(is_it).map_or(label, |it| it.name)
}

/// The label that all mail in a mailbox has. All Mail stands for none.
pub fn label_of(folder: &Folder) -> Option<&str> {
    let system = SYSTEM_LABELS.into_iter().find(|it| folder.has(it.attribute));
    let system = system.or(Some(&INBOX).filter(|_| folder.name.eq_ignore_ascii_case("INBOX")));
    (!folder.has(ALL_MAIL)).then(|| system.map_or(folder.path.as_str(), |it| it.name))
}
