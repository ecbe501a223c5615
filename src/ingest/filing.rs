//! Decides a message's custodian and folder from where its file lies. Both are part of the
//! message's id, so a change here makes a second import add the mail again.

use super::walk::Folder;
use crate::archive::UNASSIGNED;

const MAILBOX_EXTENSIONS: [&str; 10] =
    ["mbox", "mbx", "mbs", "txt", "eml", "pst", "ost", "json", "jsonl", "ndjson"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Custodians {
    /// A mailbox file names its custodian, and loose messages have none.
    #[default]
    FromMailboxNames,
    /// Each folder or mailbox file directly under the imported path is a custodian.
    FromFolders,
    Named(String),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Filing {
    pub custodian: String,
    pub folder: String,
}

/// `folders` starts with the imported path, and is empty if that is the file itself.
/// `mailbox` is the file's name if it holds many messages.
pub fn file_under(custodians: &Custodians, folders: &[Folder], mailbox: Option<&str>) -> Filing {
    let own_folder = folders.last().map(|folder| folder.name.as_str());
    // Apple Mail exports a mailbox as `Name.mbox/mbox`.
    let apple_export = own_folder.filter(|name| name.ends_with(".mbox") && mailbox == Some("mbox"));
    let mailbox = apple_export.or(mailbox).map(mailbox_name);
    // A Maildir is one mailbox: the folders directly under it are its own, and no custodians.
    let top_level = usize::from(!folders.first().is_some_and(|root| root.is_maildir));
    let top = folders.get(top_level).filter(|_| *custodians == Custodians::FromFolders);
    let custodian = match (custodians, top) {
        (Custodians::Named(name), _) => name,
        (_, Some(top)) => folder_name(&top.name),
        (_, None) => mailbox.unwrap_or(UNASSIGNED),
    };
    let end = folders.len() - usize::from(apple_export.is_some());
    let mut segments = segments(&folders[top.map_or(0, |_| top_level).min(end)..end]);
    segments.extend(mailbox);
    Filing { custodian: custodian.trim().to_owned(), folder: segments.join("/") }
}

/// The mail folders that the path from the first of `folders` to the last stands for.
fn segments(folders: &[Folder]) -> Vec<&str> {
    // Below its `.mbox` folder, Apple Mail's own store only spreads files over numbered folders.
    let in_apple_store = folders.last().is_some_and(|folder| folder.name == "Messages");
    let apple_mailbox = folders.iter().rposition(|folder| folder.name.ends_with(".mbox"));
    let end = apple_mailbox.filter(|_| in_apple_store).map_or(folders.len(), |index| index + 1);
    let mut segments = Vec::new();
    for pair in folders[..end].windows(2) {
        let (parent, folder) = (&pair[0], &pair[1]);
        if parent.is_maildir && matches!(folder.name.as_str(), "cur" | "new" | "tmp") {
            continue;
        }
        match folder.name.strip_prefix('.').filter(|_| folder.is_maildir) {
            Some(levels) => segments.extend(levels.split('.').filter(|level| !level.is_empty())),
            None => segments.push(folder_name(&folder.name)),
        }
    }
    segments
}

/// Thunderbird keeps the folders under `Inbox` in `Inbox.sbd`.
fn folder_name(name: &str) -> &str {
    without_extension(name, &["sbd", "mbox"])
}

/// Other endings stay, as they are more often part of a name (`ada.lind`).
fn mailbox_name(name: &str) -> &str {
    without_extension(without_extension(name, &["gz"]), &MAILBOX_EXTENSIONS)
}

fn without_extension<'a>(name: &'a str, extensions: &[&str]) -> &'a str {
    match name.rsplit_once('.') {
        Some((stem, extension))
            if !stem.is_empty()
                && extensions.iter().any(|it| it.eq_ignore_ascii_case(extension)) =>
        {
            stem
        }
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `!` marks a Maildir, and a file that does not end in `.eml` is a mailbox.
    fn filed(custodians: Custodians, path: &str) -> String {
        let mut names: Vec<&str> = path.split('/').collect();
        let file = names.pop().filter(|name| !name.ends_with(".eml"));
        let folder = |name: &&str| Folder {
            name: name.trim_end_matches('!').to_owned(),
            is_maildir: name.ends_with('!'),
        };
        let filing = file_under(&custodians, &names.iter().map(folder).collect::<Vec<_>>(), file);
        format!("{}|{}", filing.custodian, filing.folder)
    }

    #[test]
    fn a_mailbox_names_its_custodian() {
        for (path, wanted) in [
            ("ada.lind.MBOX.gz", "ada.lind|ada.lind"),
            ("ada.lind", "ada.lind|ada.lind"),
            ("Sent.mbox/mbox", "Sent|Sent"),
            ("root/Inbox.sbd/Deals", "Deals|Inbox/Deals"),
            ("root/new/1.eml", "unassigned|new"),
            ("1.eml", "unassigned|"),
        ] {
            assert_eq!(filed(Custodians::FromMailboxNames, path), wanted);
        }
    }

    #[test]
    fn top_folders_name_custodians_and_a_mail_programs_own_folders_vanish() {
        for (path, wanted) in [
            ("root/ada/Inbox/2019/1.eml", "ada|Inbox/2019"),
            ("root/ada!/cur/1.eml", "ada|"),
            ("root/ada!/.Deals.2019!/new/1.eml", "ada|Deals/2019"),
            ("root/ada/Sent.mbox/mbox", "ada|Sent"),
            ("root/ada.mbox/mbox", "ada|ada"),
            ("root/ada/In.mbox/Old.mbox/5F3A/Data/1/Messages/1.eml", "ada|In/Old"),
            ("ada!/.Sent!/cur/1.eml", "ada|Sent"),
            ("root/ben.mbox", "ben|ben"),
            ("root/1.eml", "unassigned|"),
        ] {
            assert_eq!(filed(Custodians::FromFolders, path), wanted);
        }
    }
}
