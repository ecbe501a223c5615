//! A private Postfix with the manual's settings. It discards all mail but the journal's copy.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::client::Client;
use super::{Collector, JOURNAL, PASSWORD, SECURE, custodians, message, with_credentials};
use crate::program::{Mailquarry, text};

const MANUAL: &str = include_str!("../../../docs/journaling.md");
const MAIN: &str = "compatibility_level = 3.6
myhostname = mail.example.com
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.1/32
mydestination =
alias_maps =
default_transport = discard
relay_transport = discard
local_transport = discard
smtp_dns_support_level = disabled
smtp_host_lookup = native
smtpd_peername_lookup = no
smtp_tls_loglevel = 1
queue_run_delay = 1s
minimal_backoff_time = 1s
maximal_backoff_time = 1s
";
const SERVICES: &str = "cleanup unix n - n - 0 cleanup
qmgr unix n - n 1 1 qmgr
tlsmgr unix - - n 1000? 1 tlsmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
proxymap unix - - n - - proxymap
error unix - - n - - error
retry unix - - n - - error
discard unix - - n - - discard
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
";

struct Postfix {
    script: Child,
    port: u16,
    log: PathBuf,
}

impl Postfix {
    /// `copying` takes the place of the setting that makes the copies.
    fn start(program: &Mailquarry, collector_port: u16, copying: Option<&str>) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let documented = |name: &str| {
            let block = MANUAL.split("```\n").find(|it| it.starts_with(&format!("# {name}\n")));
            (block.unwrap().replace("/etc/postfix", "@CONFIG@").replace("PASSWORD", PASSWORD))
                .replace("[collector.example.com]:2525", &format!("[localhost]:{collector_port}"))
        };
        let settings = documented("main.cf");
        let own = settings.lines().find(|it| it.starts_with("recipient_bcc_maps")).unwrap();
        let settings = settings.replace(own, copying.unwrap_or(own));
        let listener = format!("127.0.0.1:{port} inet n - n - - smtpd\n");
        for (name, content) in [
            ("main.cf", [MAIN, &settings].concat()),
            ("master.cf", [SERVICES, &listener, &documented("master.cf")].concat()),
            ("journal_bcc", documented("journal_bcc")),
            ("journal_password", documented("journal_password")),
            ("collector-ca.pem", fs::read_to_string(program.path("tls.crt")).unwrap()),
            ("log", String::new()),
        ] {
            program.write(&format!("postfix/{name}"), content);
        }
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/run-postfix"));
        command.arg(program.path("postfix")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let script = command.spawn().unwrap();
        let mut postfix = Self { script, port, log: program.path("postfix/log") };
        let mut line = String::new();
        BufReader::new(postfix.script.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "started\n", "{}", postfix.log());
        postfix
    }

    fn log(&self) -> String {
        text(&fs::read(&self.log).unwrap())
    }

    #[track_caller]
    fn wait_for(&self, words: &str, times: usize) {
        let started = Instant::now();
        while self.log().matches(words).count() < times {
            assert!(started.elapsed() < Duration::from_secs(120), "no {words} in\n{}", self.log());
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn submit(&self, recipients: &[&str], message: &str) {
        Client::greeted(self.port).deliver("ada@example.com", recipients, message);
    }
}

impl Drop for Postfix {
    fn drop(&mut self) {
        // This closes the script's input first.
        let _ = self.script.wait();
    }
}

fn flags() -> Vec<&'static str> {
    [SECURE, &["--journal-address", JOURNAL, "--own-domain", "example.com"]].concat()
}

#[test]
#[ignore = "needs Postfix, and root or sudo; scripts/test installs it"]
fn postfix_delivers_with_bcc_and_keeps_mail_while_the_collector_cannot_take_it() {
    let program = with_credentials();
    let collector = Collector::start(&program, &flags());
    let (port, postfix) = (collector.port, Postfix::start(&program, collector.port, None));
    let mail = |subject| message("ada@example.com", "ben@example.com", subject);
    let body = format!(".\r\n..dots, café\r\n{}\r\n", "x".repeat(5000));
    let many: Vec<String> = (0..60).map(|number| format!("reader{number}@list.example")).collect();
    let mut recipients = vec!["ben@example.com", "cy@example.com", "a=b+c@rival.example"];
    recipients.extend(many.iter().map(String::as_str));
    postfix.submit(&recipients, &(mail("first") + &body));
    postfix.wait_for(": removed", 1);
    assert!(postfix.log().contains("Verified TLS connection established"), "{}", postfix.log());
    collector.stop();

    postfix.submit(&["ben@example.com"], &mail("second"));
    postfix.wait_for("status=deferred (connect to", 1);
    program.write("password", "another password");
    let collector = Collector::at(&program, port, &flags());
    postfix.wait_for("SASL authentication failed", 1);
    drop(collector);
    program.write("password", PASSWORD);
    let collector = Collector::at(&program, port, &flags());
    postfix.wait_for(": removed", 2);
    collector.stop();

    let ours = ["ada@example.com", "ben@example.com", "cy@example.com"];
    assert_eq!(custodians(&program, "first"), ours);
    assert_eq!(custodians(&program, "second"), ours[..2]);
    let hits = program.hits("bcc:a=b+c@rival.example bcc:reader0 bcc:reader59 NOT bcc:ben", &[]);
    assert_eq!(hits.len(), 3);
    assert!(text(&program.raw(&hits[0]["id"])).ends_with(&body));
}

#[test]
#[ignore = "needs Postfix, and root or sudo; scripts/test installs it"]
fn always_bcc_delivers_but_names_no_blind_recipient() {
    let program = with_credentials();
    let collector = Collector::start(&program, &flags());
    let settings = format!("always_bcc = {JOURNAL}");
    let postfix = Postfix::start(&program, collector.port, Some(&settings));
    let mail = message("ada@example.com", "ben@example.com", "plain");
    postfix
        .submit(&["ben@example.com", "cy@example.com"], &format!("Bcc: cy@example.com\r\n{mail}"));
    postfix.wait_for(": removed", 1);
    collector.stop();
    assert_eq!(custodians(&program, "plain"), ["ada@example.com", "ben@example.com"]);
    assert_eq!(program.count("participant:cy", &[]), 0);
}
