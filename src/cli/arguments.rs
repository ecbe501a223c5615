use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use serde::de::{DeserializeOwned, IntoDeserializer};

use super::database::DatabaseFlags;
use super::failure::{Failure, Outcome};
use super::{
    attach, compact, custodian, expand, export, extract, hold, import, index, pin, problems, purge,
    reindex, repair, report, schema, search, serve, show, status, thread, verify,
};
use crate::archive::Cache;
use crate::extract::{CHILD_COMMAND, serve_parent};
use crate::model::ContentHash;
use crate::service::Site;
use crate::storage::{Location, Storages, without_credentials};

const EXIT_STATUS: &str = "Exit status: 0 done, 1 failed, 2 wrong usage or an invalid query, \
    3 finished but some input could not be stored or read.";

/// Exact full-text search over archived mail.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUS, max_term_width = 100)]
pub(super) struct Arguments {
    /// The archive: a folder, or an hdfs:// or s3:// URL
    #[arg(long, global = true, help_heading = "Archive", env = "MAILQUARRY_ARCHIVE", hide_env_values = true, default_value = "mail-archive", value_name = "URL", value_parser = location())]
    archive: Location,
    /// A local folder for scratch files and copies of remote segments [default: inside a local
    /// archive, else ~/.cache/mailquarry]
    #[arg(
        long,
        global = true,
        help_heading = "Archive",
        env = "MAILQUARRY_CACHE",
        value_name = "DIR"
    )]
    cache: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseFlags,
    /// How much room copies of remote segments may take
    #[arg(
        long,
        global = true,
        help_heading = "Archive",
        default_value_t = 20_480,
        value_name = "MIB"
    )]
    cache_size: u32,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Store and index mail files, mailboxes and folders of them
    Import(import::Arguments),
    /// Index existing Hadoop SequenceFiles where they lie
    Attach(attach::Arguments),
    /// Store and index what is new in an IMAP or Gmail account
    Pull(super::pull::Arguments),
    /// Take mail as it flows, through a write-ahead log
    Collect(Box<super::collect::Arguments>),
    /// Index whatever is pending
    Index(index::Arguments),
    /// Index in three steps that a batch system can spread over machines
    #[command(subcommand)]
    Batch(super::batch::Command),
    /// Find messages
    Search(search::Arguments),
    /// Print a message or an attachment
    Show(show::Arguments),
    /// List the thread of a message, and mark the inclusive ones
    Thread(thread::Arguments),
    /// List where else a message or an attachment occurs
    Copies(thread::Arguments),
    /// Count the hits of each term in a list
    Report(report::Arguments),
    /// List the words that a wildcard, stem or fuzzy term stands for
    Expand(expand::Arguments),
    /// List the most frequent or most distinctive words of a search's hits
    Terms(super::terms::Arguments),
    /// Answer SQL over the mail
    Sql(super::sql::Arguments),
    /// Hand mail over as mailboxes, original files, a table or a production
    Export(Box<export::Arguments>),
    /// List, resume, cancel and delete exports
    #[command(subcommand)]
    Exports(export::Command),
    /// Put a search's results into an IMAP or Gmail mailbox
    Restore(Box<super::restore::Arguments>),
    /// Serve the search pages and the REST API
    Serve(serve::Arguments),
    /// Read the index for servers that were started with --searchers
    Searcher(super::searcher::Arguments),
    /// Report what could not be searched, by reason, type and custodian
    Problems(problems::Arguments),
    /// Print what would be searchable if these files were attached to a message
    Extract(extract::Arguments),
    #[command(name = CHILD_COMMAND, hide = true)]
    ReadAttachments,
    /// Say what the archive holds
    Status(status::Arguments),
    /// Build the index again, perhaps under another schema, while searches go on
    Reindex(reindex::Arguments),
    /// Merge small files, and delete those that are no longer used
    Compact(compact::Arguments),
    /// Reread everything, and prove that the archive is whole
    Verify(verify::Arguments),
    /// Rebuild lost segments, id runs or a lost catalog from the shards
    Repair(repair::Arguments),
    /// Place, list and release legal holds
    #[command(subcommand)]
    Hold(hold::Command),
    /// Remove for good the mail that retention rules let go, after showing the plan
    Purge(purge::Arguments),
    /// List what exports keep in place, or release it
    #[command(subcommand)]
    Pin(pin::Command),
    /// Manage who can sign in
    #[command(subcommand)]
    Account(super::account::Command),
    /// Manage the API tokens with which programs act for an account
    #[command(subcommand)]
    Token(super::token::Command),
    /// Manage cases, their scopes and their members
    #[command(subcommand)]
    Case(super::case::Command),
    /// Tag documents in a case, undo that, and manage its tags
    #[command(subcommand)]
    Tag(super::tag::Command),
    /// Draw random samples in a case, and estimate from their tags
    #[command(subcommand)]
    Sample(super::sample::Command),
    /// Read, export and check the audit trail
    #[command(subcommand)]
    Audit(super::audit::Command),
    /// Move the review database to PostgreSQL
    #[command(subcommand)]
    Database(super::database::Command),
    /// Mend a custodian's name
    #[command(subcommand)]
    Custodian(custodian::Command),
    /// Work with the index schema
    #[command(subcommand)]
    Schema(schema::Arguments),
    /// Print the script with which a shell completes commands and flags
    Completions(super::completions::Completions),
    /// Print the man page, or write one for each command
    Man(super::manual::Man),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    crate::sql::meter_sqlite_memory();
    let arguments = Arguments::try_parse().unwrap_or_else(|error| hide_credentials(error).exit());
    match arguments.run() {
        Ok(outcome) => outcome.into(),
        Err(failure) => failure.report(),
    }
}

/// clap repeats the value that it refuses.
fn hide_credentials(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(value)) = error.get(ContextKind::InvalidValue) {
        let shown = ContextValue::String(without_credentials(value));
        error.insert(ContextKind::InvalidValue, shown);
    }
    error
}

impl Arguments {
    fn run(self) -> Result<Outcome, Failure> {
        let folder = self.cache.unwrap_or_else(|| default_cache(&self.archive));
        let cache = Cache { folder, max_bytes: u64::from(self.cache_size) << 20 };
        let database = self.database.url(&self.archive)?;
        let site =
            Site { storage: Arc::new(Storages::new()), archive: self.archive, cache, database };
        match self.command {
            Command::Import(arguments) => arguments.run(&site),
            Command::Attach(arguments) => arguments.run(&site),
            Command::Pull(arguments) => arguments.run(&site),
            Command::Collect(arguments) => arguments.run(&site),
            Command::Index(arguments) => arguments.run(&site),
            Command::Batch(command) => command.run(&site),
            Command::Search(arguments) => arguments.run(&site),
            Command::Show(arguments) => arguments.run(&site),
            Command::Thread(arguments) => arguments.thread(&site),
            Command::Copies(arguments) => arguments.copies(&site),
            Command::Report(arguments) => arguments.run(&site),
            Command::Expand(arguments) => arguments.run(&site),
            Command::Terms(arguments) => arguments.run(&site),
            Command::Sql(arguments) => arguments.run(&site),
            Command::Export(arguments) => arguments.run(&site),
            Command::Exports(command) => command.run(&site),
            Command::Restore(arguments) => arguments.run(&site),
            Command::Serve(arguments) => arguments.run(&site),
            Command::Searcher(arguments) => arguments.run(&site),
            Command::Problems(arguments) => arguments.run(&site),
            Command::Extract(arguments) => arguments.run(),
            Command::ReadAttachments => serve_parent()
                .map(|()| Outcome::Done)
                .map_err(|error| Failure::Other(error.to_string())),
            Command::Status(arguments) => arguments.run(&site),
            Command::Reindex(arguments) => arguments.run(&site),
            Command::Compact(arguments) => arguments.run(&site),
            Command::Verify(arguments) => arguments.run(&site),
            Command::Repair(arguments) => arguments.run(&site),
            Command::Hold(arguments) => arguments.run(&site),
            Command::Purge(arguments) => arguments.run(&site),
            Command::Pin(arguments) => arguments.run(&site),
            Command::Account(arguments) => arguments.run(&site),
            Command::Token(arguments) => arguments.run(&site),
            Command::Case(arguments) => arguments.run(&site),
            Command::Tag(arguments) => arguments.run(&site),
            Command::Sample(arguments) => arguments.run(&site),
            Command::Audit(arguments) => arguments.run(&site),
            Command::Database(arguments) => arguments.run(&site),
            Command::Custodian(arguments) => arguments.run(&site),
            Command::Schema(arguments) => arguments.run(&site),
            Command::Completions(arguments) => arguments.run(Self::command()),
            Command::Man(arguments) => arguments.run(Self::command()),
        }
    }
}

/// Not the system's folder for temporary files, which is often held in memory.
fn default_cache(archive: &Location) -> PathBuf {
    if let Some(folder) = archive.local_path() {
        return folder.join("scratch");
    }
    user_folder("XDG_CACHE_HOME", ".cache")
}

/// For what needs a local disk. It lies inside a local archive, and is named for a remote one's URL.
pub(super) fn data_path(archive: &Location, name: &str, extension: &str) -> PathBuf {
    if let Some(folder) = archive.local_path() {
        return folder.join(name);
    }
    let hash = ContentHash::of(archive.to_string().as_bytes()).to_string();
    user_folder("XDG_DATA_HOME", ".local/share").join(format!("{}.{extension}", &hash[..16]))
}

fn user_folder(variable: &str, in_home: &str) -> PathBuf {
    let configured = std::env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from);
    let folder = configured.or_else(|| Some(std::env::home_dir()?.join(in_home)));
    folder.unwrap_or_else(std::env::temp_dir).join("mailquarry")
}

/// Reads a path, which need not be UTF-8, or a URL.
pub fn location() -> impl TypedValueParser<Value = Location> {
    OsStringValueParser::new().try_map(|text: OsString| match text.to_str() {
        Some(text) => Location::parse(text),
        None => Location::from_path(Path::new(&text)),
    })
}

/// Reads a choice by the name that it has in JSON, in any letter case.
pub fn choice<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    T::deserialize(text.trim().to_lowercase().into_deserializer())
        .map_err(|error: serde::de::value::Error| error.to_string().replace("variant", "choice"))
}

/// Reads a name, without the white space around it.
pub fn name(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.trim().to_owned()) }
}
