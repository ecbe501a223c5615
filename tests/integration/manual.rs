//! Shell completions and man pages.

use std::fs;
use std::process::Command;

use crate::program::{Mailquarry, text};

#[test]
fn bash_completes_commands_and_flags() {
    let program = Mailquarry::new();
    program.write("script", program.run(&["completions", "bash"]));
    let offered = |words: &str| {
        let ask = format!(
            "source ./script; COMP_WORDS=(mailquarry {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _mailquarry mailquarry \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        let output = Command::new("bash").args(["-c", &ask]).current_dir(program.path("")).output();
        text(&output.unwrap().stdout).trim().to_owned()
    };
    assert_eq!(offered("reind"), "reindex");
    assert_eq!(offered("search --ded"), "--dedupe");
    assert_eq!(offered("search --syntax ''"), "simple dtsearch lucene");
    assert_eq!(offered("search --sort n"), "newest");
    assert_eq!(offered("export --format ''"), "mbox native csv loadfile");
    assert_eq!(offered("audit export --format ''"), "csv jsonl");
    assert_eq!(offered("account add ada --role m"), "manager");
    // With nothing offered, bash completes a path.
    assert_eq!(offered("import ''"), "");
    assert_eq!(offered("import --js"), "--json");
    assert!(program.run(&["completions", "ZSH"]).starts_with("#compdef mailquarry"));
    assert!(!program.path("archive").exists());
}

#[test]
fn no_shell_offers_a_hidden_command() {
    let program = Mailquarry::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = program.run(&["completions", shell]);
        assert!(script.contains("reindex") && !script.contains("read-attachments"), "{shell}");
    }
}

#[test]
fn the_help_installs_completions_in_a_new_home() {
    let program = Mailquarry::new();
    let help = program.run(&["completions", "--help"]);
    let (_, lines) = help.split_once("For bash:").unwrap();
    let script = format!("mailquarry() {{ \"$0\" \"$@\"; }}{lines}");
    let mut bash = Command::new("bash");
    bash.args(["-ec", &script, env!("CARGO_BIN_EXE_mailquarry")]).env("HOME", program.path(""));
    assert!(bash.status().unwrap().success());
    let installed = program.path(".local/share/bash-completion/completions/mailquarry");
    assert!(fs::read_to_string(installed).unwrap().contains("reindex"));
}

#[test]
fn every_command_has_a_man_page() {
    let program = Mailquarry::new();
    let main = program.run(&["man"]);
    for part in [".TH mailquarry 1", ".SH \"EXIT STATUS\"", ".SH ENVIRONMENT", "MAILQUARRY_ARCHIVE"]
    {
        assert!(main.contains(part), "{part}");
    }
    assert!(!main.contains("EXTRA") && !main.contains("help(1)"), "{main}");
    program.run(&["man", "--out", "man/man1"]);
    assert_eq!(fs::read_to_string(program.path("man/man1/mailquarry.1")).unwrap(), main);
    let page =
        |name: &str| fs::read_to_string(program.path(format!("man/man1/mailquarry-{name}.1")));
    assert!(page("search").unwrap().contains("dedupe"));
    assert!(page("search").unwrap().contains(".SH NOTES\nExamples:"));
    assert!(page("hold-list").is_ok());
    assert!(page("read-attachments").is_err(), "hidden commands stay hidden");
}
