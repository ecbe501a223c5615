use std::io::{self, Write};

use clap::Args;

use super::arguments::name;
use super::failure::{Failure, Outcome};
use super::imap_account::AccountFlags;
use super::intake::{Finished, with_progress, write_index_summary};
use super::output;
use crate::export::Cell;
use crate::ingest::{PullCounts, PullOptions};
use crate::service::{PullReport, Site};

#[derive(Args)]
pub struct Arguments {
    /// imaps://[USER@]HOST[:PORT], or imap://… for STARTTLS. Gmail is imaps://imap.gmail.com
    #[arg(value_name = "SERVER")]
    server: String,
    /// Only this folder or label, with those under it; may be repeated
    #[arg(long = "folder", visible_alias = "label", value_name = "NAME", value_parser = name)]
    folders: Vec<String>,
    /// Leave out this folder, with those under it; may be repeated
    #[arg(long, value_name = "NAME", value_parser = name)]
    except: Vec<String>,
    /// Whose mail this is [default: the user's name, in lower case]
    #[arg(long, value_name = "NAME", value_parser = name)]
    custodian: Option<String>,
    /// Only store the mail; `index` makes it searchable later
    #[arg(long)]
    no_index: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    account: AccountFlags,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let login = self.account.login(&self.server)?;
        let custodian = self.custodian.unwrap_or_else(|| login.account.user.to_lowercase());
        let title = format!("Pull {}", login.account);
        let options = PullOptions { login, custodian, folders: self.folders, except: self.except };
        let finished = with_progress(|progress| {
            let service = site.open_for_pull(&options, progress)?;
            Ok(service
                .watched(&title, progress, |it| service.pull(&options, !self.no_index, it))?)
        })?;
        output::print_either(self.json, &finished, |out| write(out, &finished))?;
        let PullReport { pulled, index } = finished.report;
        Ok(Outcome::unless(pulled.counts.failed + index.map_or(0, |it| it.unreadable)))
    }
}

fn write(out: &mut dyn Write, finished: &Finished<PullReport>) -> io::Result<()> {
    let PullReport { pulled, index } = &finished.report;
    let row = |name: &str, on_server: u64, it: &PullCounts| {
        let numbers = [on_server, it.added, it.already_archived, it.failed, it.vanished];
        [Cell::text(name)].into_iter().chain(numbers.map(Cell::Number)).collect::<Vec<_>>()
    };
    let mut rows: Vec<_> =
        pulled.folders.iter().map(|it| row(&it.name, it.on_server, &it.counts)).collect();
    rows.push(row("All", pulled.folders.iter().map(|it| it.on_server).sum(), &pulled.counts));
    let header = ["Folder", "On the server", "Added", "Had already", "Failed", "Vanished"];
    output::write_rows(out, &header, &rows, header.len())?;
    writeln!(out, "Custodian: {}", output::one_line(&pulled.custodian))?;
    match index {
        Some(index) => write_index_summary(out, index, finished.seconds),
        None => writeln!(out, "Run `mailquarry index` to make it searchable."),
    }
}
