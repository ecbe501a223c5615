//! Shell completions and man pages, made from the definitions of the commands.

use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;

use super::failure::{Failure, Outcome};
use super::output;

#[derive(Args)]
#[command(after_help = "For bash: mailquarry completions bash > \
    ~/.local/share/bash-completion/completions/mailquarry")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Args)]
#[command(after_help = "To install them: mailquarry man --out ~/.local/share/man/man1")]
pub struct Man {
    /// Write a page for every command into this folder, instead of printing the main one
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Completions {
    pub fn run(self, mut program: Command) -> Result<Outcome, Failure> {
        // Into memory first, since the generator panics when a pipe closes.
        let (name, mut script) = (program.get_name().to_owned(), Vec::new());
        clap_complete::generate(self.shell, &mut program, name, &mut script);
        output::print_bytes(&script)
    }
}

impl Man {
    pub fn run(self, program: Command) -> Result<Outcome, Failure> {
        let Some(folder) = self.out else {
            return output::print(|out| Ok(clap_mangen::Man::new(program).render(out)?));
        };
        std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(program, &folder))
            .map_err(|cause| {
                Failure::Other(format!("cannot write to {}: {cause}", folder.display()))
            })?;
        Ok(Outcome::Done)
    }
}
