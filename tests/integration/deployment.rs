//! The systemd units in `examples/systemd`.

use std::fs;
use std::process::Command;

use crate::program::{Mailquarry, text};
use crate::serving::Server;

const UNITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/systemd");
const INSTALLED: &str = "/usr/local/bin/mailquarry";
const TOKEN: &str = "a-token-that-is-long-enough";

/// The unit's own command, on loopback and with its files in the test's folder.
fn command_of(program: &Mailquarry, unit: &str) -> Command {
    let unit = fs::read_to_string(format!("{UNITS}/mailquarry-{unit}.service")).unwrap();
    let mut line = unit.replace("\\\n", "").split_once(INSTALLED).unwrap().1.to_owned();
    for (there, here) in [
        ("/etc/mailquarry/", ""),
        ("/var/lib/mailquarry/", ""),
        ("%H", "127.0.0.1"),
        ("%i", "ada"),
        ("${IMAP_SERVER}", "imaps://127.0.0.1"),
        ("${IMAP_USER}", "ada"),
        ("${CUSTODIAN}", "ada"),
    ] {
        line = line.replace(there, here);
    }
    let words = line.lines().next().unwrap().split_whitespace();
    let words = words.map(|word| if word.starts_with("0.0.0.0:") { "127.0.0.1:0" } else { word });
    let mut command = program.command(&words.collect::<Vec<_>>());
    command.env("MAILQUARRY_SEARCHER_TOKEN", TOKEN);
    command
}

#[test]
fn the_command_of_each_unit_runs() {
    let program = Mailquarry::with_examples();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    program.write("chain.pem", made.cert.pem());
    program.write("key.pem", made.signing_key.serialize_pem());
    program.write("collector-token", TOKEN);
    for unit in ["serve", "searcher", "collect"] {
        let server = Server::spawn(&program, command_of(&program, unit));
        assert!(server.url.starts_with("https://"), "{unit}: {}", server.url);
    }
    for unit in ["index", "compact"] {
        let output = command_of(&program, unit).output().unwrap();
        assert!(output.status.success(), "{unit}: {}", text(&output.stderr));
    }
    // It has understood its flags by the time that it misses the password.
    let complaint = text(&command_of(&program, "pull@").output().unwrap().stderr);
    assert!(complaint.contains("pull/ada.password") && !complaint.contains("Usage"), "{complaint}");
}

#[test]
#[ignore = "needs systemd-analyze"]
fn systemd_finds_no_fault_in_the_units() {
    let (program, mut units) = (Mailquarry::new(), Vec::new());
    for entry in fs::read_dir(UNITS).unwrap().flatten().filter(|it| it.path().extension().is_some())
    {
        let (name, unit) = (entry.file_name(), fs::read_to_string(entry.path()).unwrap());
        // It looks for the program.
        let unit = unit.replace(INSTALLED, env!("CARGO_BIN_EXE_mailquarry"));
        program.write(name.to_str().unwrap(), unit);
        units.push(program.path(name));
    }
    let mut verify = Command::new("systemd-analyze");
    let output = verify.args(["verify", "--recursive-errors=no"]).args(&units).output().unwrap();
    // A misspelt setting is only a warning.
    let said = text(&output.stderr);
    assert!(units.len() == 9 && output.status.success() && !said.contains("mailquarry-"), "{said}");
}
