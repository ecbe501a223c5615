//! Which of an account's mailboxes are read.

use super::{PullError, PullOptions};
use crate::imap::{Folder, gmail};
use crate::text::fold_value;

const MOST_NAMED: usize = 50;

#[derive(Default)]
pub struct Choice {
    pub folders: Vec<Folder>,
    /// Mail that was asked for, and that the server does not show.
    pub gap: Option<String>,
}

pub fn choose(all: &[Folder], is_gmail: bool, options: &PullOptions) -> Result<Choice, PullError> {
    let is_under = |folder: &Folder, name: &String| {
        let name = fold_value(name.trim_matches('/'));
        let label = is_gmail.then(|| gmail::label_of(folder).unwrap_or("All Mail"));
        let mut paths = label.into_iter().chain([folder.path.as_str()]).map(fold_value);
        paths.any(|path| path == name || path.starts_with(&format!("{name}/")))
    };
    for name in options.folders.iter().chain(&options.except) {
        if !all.iter().any(|folder| is_under(folder, name)) {
            let known: Vec<&str> = all.iter().take(MOST_NAMED).map(|it| it.path.as_str()).collect();
            let more = if all.len() > known.len() { ", and more" } else { "" };
            return Err(PullError::Invalid(format!(
                "the account has no folder or label {name:?}; it has {}{more}",
                known.join(", ")
            )));
        }
    }
    let mut choice = Choice { folders: all.to_vec(), gap: None };
    if !options.folders.is_empty() {
        choice.folders.retain(|folder| options.folders.iter().any(|name| is_under(folder, name)));
    } else if is_gmail {
        choice = all_of_gmail(all);
    }
    if let Some(name) =
        options.except.iter().find(|name| !choice.folders.iter().any(|it| is_under(it, name)))
    {
        return Err(PullError::Invalid(format!(
            "{name:?} cannot be left out, as it is not among the folders that are read{}",
            if is_gmail { "; All Mail holds every label but Spam and Trash" } else { "" }
        )));
    }
    choice.folders.retain(|folder| !options.except.iter().any(|name| is_under(folder, name)));
    Ok(choice)
}

/// Each message is in just one of three mailboxes, and a user can hide any of them.
fn all_of_gmail(all: &[Folder]) -> Choice {
    let outside = gmail::OUTSIDE_ALL_MAIL.map(|it| (it.name, it.attribute));
    let (mut choice, mut hidden) = (Choice::default(), Vec::new());
    for (name, attribute) in [("All Mail", gmail::ALL_MAIL)].into_iter().chain(outside) {
        match all.iter().find(|folder| folder.has(attribute)) {
            Some(folder) => choice.folders.push(folder.clone()),
            None => hidden.push(name),
        }
    }
    if hidden.contains(&"All Mail") {
        choice.folders = all.to_vec();
    }
    choice.gap = (!hidden.is_empty()).then(|| {
        format!(
            "Gmail hides {}, so mail that is only there was not pulled; tick \"Show in IMAP\" in \
             its settings for labels",
            hidden.join(" and ")
        )
    });
    choice
}
