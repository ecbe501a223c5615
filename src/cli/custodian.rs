use clap::{Args, Subcommand};

use super::arguments::name;
use super::failure::{Failure, Outcome};
use super::intake::with_progress;
use super::reindex::rebuild;
use crate::maintain::Renaming;
use crate::service::{Service, Site, Switching};

#[derive(Subcommand)]
pub enum Command {
    /// Give a custodian another name. Ids stay the same
    Rename(Names),
    /// Move all of one custodian's mail to another who exists. Ids stay the same
    Merge(Names),
}

#[derive(Args)]
pub struct Names {
    #[arg(value_parser = name)]
    old: String,
    #[arg(value_parser = name)]
    new: String,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let (how, names) = match self {
            Self::Rename(names) => (Renaming::Rename, names),
            Self::Merge(names) => (Renaming::Merge, names),
        };
        let service = Service::open(site)?;
        let goal = with_progress(|progress| {
            Ok(service.goal_for_renaming(how, &names.old, &names.new, progress)?)
        })?
        .report;
        let title = match how {
            Renaming::Rename => format!("Rename the custodian {} to {}", names.old, names.new),
            Renaming::Merge => format!("Merge the custodian {} into {}", names.old, names.new),
        };
        rebuild(&service, &title, &goal, Switching::IfWhole, None, names.json)
    }
}
