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
    assert!(program.run(&["completions", "ZSH"]).starts_with("#compdef mailquarry"));
    assert!(!program.path("archive").exists());
}

#[test]
fn every_command_has_a_man_page() {
    let program = Mailquarry::new();
    let main = program.run(&["man"]);
    assert!(main.contains(".TH mailquarry 1") && main.contains("Exit status"));
    program.run(&["man", "--out", "man/man1"]);
    let page =
        |name: &str| fs::read_to_string(program.path(format!("man/man1/mailquarry-{name}.1")));
    assert!(page("search").unwrap().contains("dedupe"));
    assert!(page("hold-list").is_ok());
    assert!(page("read-attachments").is_err(), "hidden commands stay hidden");
}
