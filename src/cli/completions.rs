//! Shell completions, made from the definitions of the commands.

use std::any::TypeId;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, Command, ValueHint};
use clap_complete::Shell;

use super::failure::{Failure, Outcome};
use super::output;
use crate::export::{Format, Resolution};
use crate::index::Facet;
use crate::model::PeriodLength;
use crate::query::Syntax;
use crate::review::Role;
use crate::search::{Grouping, Scope, Sort, WordOrder};
use crate::service::{AuditFormat, OnPrivileged};
use crate::storage::Location;

const NAME: &str = env!("CARGO_PKG_NAME");

/// The generated script offers flags for an empty word, which keeps bash from completing a path.
const BASH_OFFER: &str = r#"compgen -W "${opts}""#;
const BASH_FLAGS_ONLY_AFTER_A_DASH: &str = r#" -X "$([[ ${cur} == -* ]] || echo '-*')""#;

#[derive(Args)]
#[command(after_help = "For bash:
  mkdir -p ~/.local/share/bash-completion/completions
  mailquarry completions bash > ~/.local/share/bash-completion/completions/mailquarry")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, program: Command) -> Result<Outcome, Failure> {
        // Into memory first, since the generator panics when a pipe closes.
        let (mut program, mut script) = (with_hints(without_hidden(&program)), Vec::new());
        clap_complete::generate(self.shell, &mut program, NAME, &mut script);
        if self.shell == Shell::Bash {
            let offer = [BASH_OFFER, BASH_FLAGS_ONLY_AFTER_A_DASH].concat();
            script = String::from_utf8_lossy(&script).replace(BASH_OFFER, &offer).into_bytes();
        }
        output::print_bytes(&script)
    }
}

/// The generators offer hidden commands too, and clap cannot remove one.
fn without_hidden(program: &Command) -> Command {
    Command::new(NAME)
        .version(env!("CARGO_PKG_VERSION"))
        .args(program.get_arguments())
        .subcommands(program.get_subcommands().filter(|it| !it.is_hide_set()))
}

/// For the generator alone: the real parsers accept more, and word their own errors.
fn with_hints(command: Command) -> Command {
    let name = command.get_name().to_owned();
    command.mut_subcommands(with_hints).mut_args(|argument| {
        if let Some(choices) = choices(&name, &argument) {
            return argument.value_parser(PossibleValuesParser::new(choices));
        }
        match path_hint(&argument) {
            Some(hint) => argument.value_hint(hint),
            None => argument,
        }
    })
}

fn takes<T: 'static>(argument: &Arg) -> bool {
    argument.get_value_parser().type_id() == TypeId::of::<T>()
}

fn choices(command: &str, argument: &Arg) -> Option<&'static [&'static str]> {
    Some(match argument {
        it if takes::<Syntax>(it) => &["simple", "dtsearch", "lucene"],
        it if takes::<Scope>(it) => &["message", "document"],
        it if takes::<Sort>(it) => &["relevance", "newest", "oldest"],
        it if takes::<Facet>(it) => &[
            "custodian",
            "sender",
            "recipient",
            "domain",
            "folder",
            "label",
            "bucket",
            "filetype",
            "problem",
        ],
        it if takes::<PeriodLength>(it) => &["day", "week", "month", "year"],
        it if takes::<Grouping>(it) => &["all", "domain", "custodian", "period"],
        it if takes::<WordOrder>(it) => &["frequent", "distinctive"],
        it if takes::<Role>(it) => &["reviewer", "manager", "administrator"],
        it if takes::<AuditFormat>(it) => &["csv", "jsonl"],
        it if takes::<Format>(it) && command == "template" => &["csv", "loadfile"],
        it if takes::<Format>(it) => &["mbox", "native", "csv", "loadfile"],
        it if takes::<Resolution>(it) => &["withhold-family", "text-only"],
        it if takes::<OnPrivileged>(it) => &["withhold", "restore"],
        _ => return None,
    })
}

fn path_hint(argument: &Arg) -> Option<ValueHint> {
    let is_named_dir = argument.get_value_names().is_some_and(|names| names == ["DIR"]);
    match (argument.get_long(), takes::<Location>(argument)) {
        _ if is_named_dir => Some(ValueHint::DirPath),
        (Some("archive" | "out"), true) => Some(ValueHint::DirPath),
        (Some("database"), _) | (_, true) => Some(ValueHint::AnyPath),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::arguments::Arguments;

    #[test]
    fn every_offered_choice_is_accepted() {
        let (mut commands, mut offered) = (vec![Arguments::command()], 0);
        while let Some(command) = commands.pop() {
            commands.extend(command.get_subcommands().cloned());
            for argument in command.get_arguments() {
                let value = Arg::new("value").value_parser(argument.get_value_parser().clone());
                for choice in choices(command.get_name(), argument).unwrap_or_default() {
                    Command::new(NAME).arg(&value).try_get_matches_from([NAME, choice]).unwrap();
                    offered += 1;
                }
            }
        }
        assert!(offered > 40, "{offered}");
    }

    #[test]
    fn folder_flags_complete_folders() {
        let program = with_hints(Arguments::command());
        for flag in ["archive", "cache"] {
            let argument = program.get_arguments().find(|it| it.get_long() == Some(flag));
            assert_eq!(argument.unwrap().get_value_hint(), ValueHint::DirPath, "{flag}");
        }
    }
}
