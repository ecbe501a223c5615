//! Man pages, made from the definitions of the commands.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Command};
use clap_mangen::roff::{Roff, bold, roman};

use super::failure::{Failure, Outcome};
use super::output;

const EXIT_STATUS: &[(&str, &str)] = &[
    ("0", "Done, also with no hits, skipped files or problems on documents."),
    ("1", "Failed. What was committed stays."),
    ("2", "Wrong usage or an invalid query."),
    ("3", "Finished, but some input could not be stored or read."),
];

const ENVIRONMENT: &[(&str, &str)] = &[
    ("MAILQUARRY_ARCHIVE", "The archive, unless --archive is given."),
    ("MAILQUARRY_CACHE", "The folder for scratch files and copies, unless --cache is given."),
    ("MAILQUARRY_DATABASE", "The review database, unless --database is given."),
    ("MAILQUARRY_DATABASE_PASSWORD", "PostgreSQL's password."),
    ("MAILQUARRY_DATABASE_PASSWORD_FILE", "A file with that password."),
    ("MAILQUARRY_TOKEN", "The bearer token that serve and collect ask for."),
    ("MAILQUARRY_SEARCHERS", "The searchers' URLs, with commas between them."),
    ("MAILQUARRY_SEARCHER_TOKEN", "The token that searchers ask for."),
    ("MAILQUARRY_IMAP_PASSWORD", "The password of the account for pull and restore."),
    ("MAILQUARRY_IMAP_TOKEN", "An OAuth access token for that account."),
    ("MAILQUARRY_SMTP_PASSWORD", "The password that collect asks of SMTP senders."),
    ("MAILQUARRY_HDFS_TIMEOUT", "Seconds to wait for a NameNode; 60."),
    ("MAILQUARRY_S3_TIMEOUT", "Seconds to wait for an answer from S3; 60."),
    ("XDG_CACHE_HOME", "Replaces ~/.cache."),
    ("XDG_DATA_HOME", "Replaces ~/.local/share."),
];

#[derive(Args)]
#[command(after_help = "To install them: mailquarry man --out ~/.local/share/man/man1")]
pub struct Man {
    /// Write a page for every command into this folder, instead of printing the main one
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Man {
    pub fn run(self, program: Command) -> Result<Outcome, Failure> {
        // `help` gets no page, so none may cite it.
        let program = program.disable_help_subcommand(true);
        let Some(folder) = self.out else {
            return output::print(|out| Ok(write_main_page(&clap_mangen::Man::new(program), out)?));
        };
        write_pages(program, &folder).map_err(|cause| {
            Failure::Other(format!("cannot write to {}: {cause}", folder.display()))
        })?;
        Ok(Outcome::Done)
    }
}

fn write_pages(program: Command, folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut built = program.clone();
    built.build();
    write_pages_below(&built, folder)?;
    let main = clap_mangen::Man::new(program);
    write_main_page(&main, &mut std::fs::File::create(folder.join(main.get_filename()))?)
}

fn write_pages_below(parent: &Command, folder: &Path) -> io::Result<()> {
    for command in parent.get_subcommands().filter(|it| !it.is_hide_set()) {
        let (page, mut roff) = (clap_mangen::Man::new(command.clone()), Vec::new());
        page.render(&mut roff)?;
        // The generator's name for what follows the options in `--help`.
        let roff = String::from_utf8_lossy(&roff).replace("\n.SH EXTRA\n", "\n.SH NOTES\n");
        std::fs::write(folder.join(page.get_filename()), roff)?;
        write_pages_below(command, folder)?;
    }
    Ok(())
}

fn write_main_page(page: &clap_mangen::Man, out: &mut dyn Write) -> io::Result<()> {
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    page.render_subcommands_section(out)?;
    let mut roff = Roff::new();
    for (heading, entries) in [("EXIT STATUS", EXIT_STATUS), ("ENVIRONMENT", ENVIRONMENT)] {
        roff.control("SH", [heading]);
        for (term, meaning) in entries {
            roff.control("TP", []).text([bold(*term)]).text([roman(*meaning)]);
        }
    }
    roff.to_writer(out)?;
    page.render_version_section(out)
}
