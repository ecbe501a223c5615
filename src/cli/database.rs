//! Naming the review database, and moving it.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::arguments::data_path;
use super::failure::{Failure, Outcome};
use super::output::{self, tell, write_rows};
use crate::export::Cell;
use crate::net::Secret;
use crate::review::DatabaseUrl;
use crate::service::{Caller, Site};
use crate::storage::Location;

#[derive(Args)]
pub struct DatabaseFlags {
    /// Where accounts, cases, tags, jobs and the audit trail are: a SQLite file, or
    /// postgresql://USER@HOST/DATABASE [default: a file inside a local archive, else under
    /// ~/.local/share/mailquarry]
    // It is parsed later, since clap would repeat a wrong one with its password.
    #[arg(
        long,
        global = true,
        help_heading = "Archive",
        env = "MAILQUARRY_DATABASE",
        hide_env_values = true,
        value_name = "URL"
    )]
    database: Option<String>,
    /// A file with PostgreSQL's password, which MAILQUARRY_DATABASE_PASSWORD can hold instead
    #[arg(
        long,
        global = true,
        help_heading = "Archive",
        env = "MAILQUARRY_DATABASE_PASSWORD_FILE",
        value_name = "FILE"
    )]
    database_password_file: Option<PathBuf>,
}

impl DatabaseFlags {
    pub fn url(&self, archive: &Location) -> Result<DatabaseUrl, Failure> {
        let Some(text) = &self.database else {
            return Ok(DatabaseUrl::Sqlite(usual_file(archive)));
        };
        let mut url: DatabaseUrl =
            text.parse().map_err(|reason| Failure::Usage(format!("--database: {reason}")))?;
        let file = self.database_password_file.as_deref();
        let password = Secret::find(file, "MAILQUARRY_DATABASE_PASSWORD");
        if let Some(password) = password.map_err(Failure::Other)? {
            url.set_password(&password);
        }
        Ok(url)
    }
}

fn usual_file(archive: &Location) -> PathBuf {
    data_path(archive, "review.sqlite", "sqlite")
}

#[derive(Subcommand)]
pub enum Command {
    /// Copy a SQLite file into the empty PostgreSQL database that --database names, check the
    /// copy, and retire the file. It is safe to run again
    Move {
        /// The SQLite file [default: the one that the archive has without --database]
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let Self::Move { from, json } = self;
        let file = from.unwrap_or_else(|| usual_file(&site.archive));
        let moved = site.move_database(&Caller::operator(), &file)?;
        let rows = moved.tables.iter().map(|it| vec![Cell::text(&it.name), Cell::Number(it.rows)]);
        let rows: Vec<_> = rows.collect();
        output::print_either(json, &moved, |out| write_rows(out, &["Table", "Rows"], &rows, 2))?;
        tell(format_args!(
            "{} Give every server and command --database {} from now on, as {} is retired.",
            if moved.copied { "Copied and checked." } else { "There was nothing left to copy." },
            site.database,
            file.display()
        ));
        if let Some(fault) = &moved.audit.fault {
            output::warn(&[format!("The audit trail was broken before the move. {fault}")]);
        }
        Ok(if moved.audit.intact { Outcome::Done } else { Outcome::Incomplete })
    }
}
