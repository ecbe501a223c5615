//! The mailbox, flags and labels that an archived message gets on a server.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::archive::Custody;
use crate::imap::gmail::{self, SystemLabel};
use crate::imap::{Folder, Namespace, encode_name, keyword};

/// `\Deleted` is not among them, or the next mail program would remove what was restored.
const SYSTEM_FLAGS: [&str; 4] = ["\\Seen", "\\Answered", "\\Flagged", "\\Draft"];
/// For mail that has labels in place of a folder, and none of them.
const UNLABELLED: &str = "Archive";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = RestoreLayout)]
pub struct Layout {
    /// The folder or label under which everything goes.
    pub into: Option<String>,
    /// Whether each custodian gets a folder.
    pub by_custodian: bool,
}

/// What a server has said of itself.
pub enum Target {
    Plain(Namespace),
    Gmail { all_mail: String, folders: Vec<Folder> },
}

/// All names are as the server spells them.
#[derive(Debug, Default)]
pub struct Filing {
    pub mailbox: String,
    pub flags: Vec<String>,
    pub labels: Vec<String>,
    /// A mailbox that stands for one more label.
    pub copy_to: Option<String>,
    /// If it is in this mailbox, it stays there. Gmail would move it to Trash.
    pub unless_in: Option<String>,
}

/// A copy's place, whatever kind of mailbox it came from.
struct Origin<'a> {
    /// `None` if only labels file it.
    folder: Option<&'a str>,
    labels: Vec<&'a str>,
    flags: Vec<String>,
}

impl<'a> Origin<'a> {
    fn of(custody: &'a Custody, is_from_takeout: bool) -> Self {
        let mut flags = Vec::new();
        for flag in &custody.flags {
            let system = SYSTEM_FLAGS.iter().find(|it| it.eq_ignore_ascii_case(flag));
            let own = (!flag.starts_with('\\') && !flag.is_empty()).then(|| keyword(flag));
            flags.extend(system.map(ToString::to_string).or(own));
        }
        let mut labels = Vec::new();
        for label in custody.labels.iter().filter(|label| !label.trim().is_empty()) {
            match label.as_str() {
                // Takeout writes a message's state among its labels.
                "Opened" if is_from_takeout => flags.push("\\Seen".to_owned()),
                "Unread" | "Archived" if is_from_takeout => {}
                category if is_from_takeout && category.starts_with("Category ") => {}
                label if !labels.contains(&label) => labels.push(label),
                _ => {}
            }
        }
        // The folder of Takeout's mail is only the name of its file.
        let is_labelled =
            custody.folder == gmail::FOLDER || (is_from_takeout && !was_pulled(custody));
        Self { folder: (!is_labelled).then_some(custody.folder.as_str()), labels, flags }
    }

    /// The label that is most like a folder.
    fn chief_label(&self) -> Option<&'a str> {
        let order = [Some(&gmail::TRASH), Some(&gmail::SPAM), Some(&gmail::INBOX), None];
        let mut order = order.into_iter().chain([Some(&gmail::SENT), Some(&gmail::DRAFTS)]);
        order
            .find_map(|kind| self.labels.iter().copied().find(|it| gmail::system_label(it) == kind))
    }
}

pub(super) fn was_pulled(custody: &Custody) -> bool {
    ["imap://", "imaps://"].iter().any(|scheme| custody.source.starts_with(scheme))
}

fn levels(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').map(str::trim).filter(|level| !level.is_empty())
}

impl Layout {
    pub(super) fn file(&self, custody: &Custody, is_from_takeout: bool, target: &Target) -> Filing {
        let origin = Origin::of(custody, is_from_takeout);
        let custodian = Some(custody.custodian.as_str()).filter(|_| self.by_custodian);
        let top: Vec<&str> =
            self.into.as_deref().into_iter().chain(custodian).flat_map(levels).collect();
        let mut filing = match target {
            Target::Plain(namespace) => in_a_folder(origin, &top, namespace),
            Target::Gmail { all_mail, folders } => with_labels(origin, &top, all_mail, folders),
        };
        filing.flags.sort();
        filing.flags.dedup();
        filing
    }
}

/// One copy, so its other labels become keywords.
fn in_a_folder(mut origin: Origin, top: &[&str], namespace: &Namespace) -> Filing {
    let folder = origin.folder.or_else(|| origin.chief_label()).unwrap_or(UNLABELLED);
    for label in origin.labels.iter().filter(|label| **label != folder) {
        let is_star = gmail::system_label(label) == Some(&gmail::STARRED);
        origin.flags.push(if is_star { "\\Flagged".to_owned() } else { keyword(label) });
    }
    let path = top.iter().copied().chain(levels(folder));
    Filing { mailbox: mailbox_name(path, namespace), flags: origin.flags, ..Filing::default() }
}

fn mailbox_name<'a>(path: impl Iterator<Item = &'a str>, namespace: &Namespace) -> String {
    let Namespace { prefix, separator } = namespace;
    let level = |text: &str| match text {
        "." | ".." => "_".to_owned(),
        _ => encode_name(&text.replace(|it: char| it.is_control() || separator.contains(it), "_")),
    };
    let mut path: Vec<String> = path.map(level).collect();
    match path.first_mut() {
        None => return "INBOX".to_owned(),
        Some(first) if first.eq_ignore_ascii_case("INBOX") => first.make_ascii_uppercase(),
        // These would lead out of the user's own mailboxes.
        Some(first) if first.starts_with(['~', '#']) => first.replace_range(..1, "_"),
        Some(_) => {}
    }
    let name = path.join(if separator.is_empty() { "_" } else { separator });
    if name == "INBOX" || name.starts_with(prefix) { name } else { format!("{prefix}{name}") }
}

fn with_labels(origin: Origin, top: &[&str], all_mail: &str, folders: &[Folder]) -> Filing {
    let mut filing = Filing { mailbox: all_mail.into(), flags: origin.flags, ..Filing::default() };
    let folder = origin.folder.map(|it| if it.is_empty() && top.is_empty() { "Inbox" } else { it });
    let mut names: Vec<&str> = folder.into_iter().chain(origin.labels).collect();
    if names.is_empty() && !top.is_empty() {
        names.push("");
    }
    let mailbox_of = |label: &SystemLabel| {
        folders.iter().find(|it| it.has(label.attribute)).map(|it| it.name.clone())
    };
    for name in names {
        match gmail::system_label(name).filter(|_| top.is_empty()) {
            Some(label) if gmail::OUTSIDE_ALL_MAIL.contains(&label) => {
                if let Some(mailbox) = mailbox_of(label) {
                    (filing.mailbox, filing.unless_in) = (mailbox, Some(all_mail.into()));
                }
            }
            // Google's documentation and its servers are said to spell this label differently.
            Some(label) if *label == gmail::DRAFTS => filing.copy_to = mailbox_of(label),
            Some(label) => filing.labels.push(label.label.to_owned()),
            None => {
                let path = top.iter().copied().chain(levels(name)).collect::<Vec<_>>().join("/");
                let path = path.trim_start_matches('\\');
                filing.labels.extend((!path.is_empty()).then(|| encode_name(path)));
            }
        }
    }
    filing
}
