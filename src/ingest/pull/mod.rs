//! Archives what is new in an IMAP account.

mod choice;
mod folder;
mod place;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::archive::{Archive, ArchiveError, Change};
use crate::imap::{Client, Folder, ImapError, Login};
use crate::model::{Notice, Progress, Stage, counted};
use folder::FolderPull;

/// How often a folder is begun, if the server renumbers it meanwhile.
const MOST_STARTS: u32 = 3;

pub struct PullOptions {
    pub login: Login,
    pub custodian: String,
    /// With the folders under them. Empty for the whole account.
    pub folders: Vec<String>,
    pub except: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum PullError {
    #[error(transparent)]
    Imap(#[from] ImapError),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error("{0}")]
    Invalid(String),
}

/// `read` is always `added + already_archived + failed + vanished`.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct PullCounts {
    pub read: u64,
    pub added: u64,
    pub already_archived: u64,
    /// The next pull tries them again. A folder that cannot be read counts as one.
    pub failed: u64,
    /// They were listed, and left the folder before they could be fetched.
    pub vanished: u64,
}

#[derive(Debug, Clone, Serialize)]
pub struct PulledFolder {
    pub name: String,
    /// How many messages the server listed, new or not.
    pub on_server: u64,
    #[serde(flatten)]
    pub counts: PullCounts,
}

#[derive(Debug, Clone, Serialize)]
pub struct PullSummary {
    pub account: String,
    pub custodian: String,
    #[serde(flatten)]
    pub counts: PullCounts,
    pub folders: Vec<PulledFolder>,
}

impl PullCounts {
    fn add(&mut self, more: Self) {
        self.added += more.added;
        self.already_archived += more.already_archived;
        self.failed += more.failed;
        self.vanished += more.vanished;
        self.read = self.added + self.already_archived + self.failed + self.vanished;
    }
}

/// A signed-in account.
struct Pull<'a> {
    client: Client<'a>,
    options: &'a PullOptions,
    progress: &'a dyn Progress,
    is_gmail: bool,
    has_marked_start: bool,
}

/// Signs in and looks for the chosen folders, before a typing error can create an archive.
pub fn check_pull(options: &PullOptions, progress: &dyn Progress) -> Result<(), PullError> {
    Pull::begin(options, 1 << 20, progress).map(drop)
}

pub fn pull(
    archive: &Archive,
    options: &PullOptions,
    progress: &dyn Progress,
) -> Result<PullSummary, PullError> {
    let (mut pull, choice) = Pull::begin(options, archive.schema().limits.message_bytes, progress)?;
    let account = options.login.account.to_string();
    let mut summary = PullSummary {
        account: account.clone(),
        custodian: options.custodian.clone(),
        counts: PullCounts::default(),
        folders: Vec::new(),
    };
    // What is wrong with each source that was read, if anything.
    let mut gaps = BTreeMap::new();
    if let Some(reason) = choice.gap.clone() {
        progress.notice(Notice::Failed { source: account.clone(), reason });
        summary.counts.add(PullCounts { failed: 1, ..PullCounts::default() });
    }
    if options.folders.is_empty() && options.except.is_empty() {
        let read: BTreeSet<String> = choice.folders.iter().map(|it| pull.source_of(it)).collect();
        let (catalog, within) = (archive.catalog()?, format!("{account}/"));
        let earlier = catalog.failed_inputs.keys().filter(|it| it.starts_with(&within));
        for source in earlier.filter(|source| !read.contains(*source)) {
            gaps.insert(source.clone(), None);
            // Gmail's labels are read through All Mail.
            if !pull.is_gmail {
                let warning = format!("{source} was moved or deleted before all of it was pulled");
                progress.notice(Notice::Warning(warning));
            }
        }
    }
    if options.folders.is_empty() {
        gaps.insert(account, choice.gap);
    }

    progress.begin(Stage::Pulling);
    for (done, folder) in choice.folders.iter().enumerate() {
        match pull.take_folder(archive, folder) {
            Ok(pulled) => {
                let failed = pulled.counts.failed;
                let gap = format!("{} could not be fetched", counted(failed, "message"));
                gaps.insert(pull.source_of(folder), (failed > 0).then_some(gap));
                summary.counts.add(pulled.counts);
                summary.folders.push(pulled);
            }
            Err(error) => {
                let gap = Some(format!("the pull stopped: {error}"));
                let rest = choice.folders[done..].iter();
                gaps.extend(rest.map(|folder| (pull.source_of(folder), gap.clone())));
                // The first error says more than one in recording it.
                let _ = record(archive, gaps);
                return Err(error);
            }
        }
    }
    record(archive, gaps)?;
    Ok(summary)
}

/// Keeps the gaps where reviewers are warned of them, until a later pull has closed them.
fn record(archive: &Archive, gaps: BTreeMap<String, Option<String>>) -> Result<(), ArchiveError> {
    let (catalog, mut mended, mut failed) = (archive.catalog()?, Vec::new(), BTreeMap::new());
    for (source, gap) in gaps {
        match gap {
            _ if catalog.failed_inputs.get(&source) == gap.as_ref() => {}
            Some(reason) => drop(failed.insert(source, reason)),
            None => mended.push(source),
        }
    }
    if mended.is_empty() && failed.is_empty() {
        return Ok(());
    }
    archive.commit(Change::Failures { mended, failed })?.map_err(ArchiveError::Refused)
}

impl<'a> Pull<'a> {
    fn begin(
        options: &'a PullOptions,
        largest_message: u64,
        progress: &'a dyn Progress,
    ) -> Result<(Self, choice::Choice), PullError> {
        let mut client = Client::new(&options.login, largest_message, progress);
        let (all, is_gmail) = client.run(|it| Ok((it.folders()?, it.is_gmail())))?;
        let choice = choice::choose(&all, is_gmail, options)?;
        Ok((Self { client, options, progress, is_gmail, has_marked_start: false }, choice))
    }

    fn source_of(&self, folder: &Folder) -> String {
        format!("{}/{}", self.options.login.account, folder.path)
    }

    /// A kill in a long pull leaves part of an account, so a gap stands until the pull ends.
    fn mark_start(&mut self, archive: &Archive, folder: &Folder) -> Result<(), ArchiveError> {
        if std::mem::replace(&mut self.has_marked_start, true) {
            return Ok(());
        }
        let reason = "a pull of this account has not finished".to_owned();
        record(archive, BTreeMap::from([(self.source_of(folder), Some(reason))]))
    }

    /// An error is one that ends the whole pull.
    fn take_folder(
        &mut self,
        archive: &Archive,
        folder: &Folder,
    ) -> Result<PulledFolder, PullError> {
        let (name, counts) = (folder.path.clone(), PullCounts::default());
        let (mut pulled, mut starts) = (PulledFolder { name, on_server: 0, counts }, 0);
        loop {
            starts += 1;
            match FolderPull::run(self, archive, folder, &mut pulled) {
                Err(PullError::Imap(ImapError::Renumbered)) if starts < MOST_STARTS => {}
                Err(PullError::Imap(error)) if !error.ends_all_work() => {
                    let (source, reason) = (self.source_of(folder), error.to_string());
                    self.progress.notice(Notice::Failed { source, reason });
                    pulled.counts.add(PullCounts { failed: 1, ..PullCounts::default() });
                    return Ok(pulled);
                }
                outcome => return outcome.map(|()| pulled),
            }
        }
    }
}
