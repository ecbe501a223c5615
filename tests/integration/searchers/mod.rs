//! A server with searchers gives the answers of one process, or none.

mod caches;
mod faults;
mod same_answers;

use serde_json::Value;

use crate::fleet::{comparable, figure};
use crate::program::{Mailquarry, mbox};
use crate::serving::{Server, UNREADABLE, form};

const SCHEMA: &str = "[fields]
matter = { header = 'X-Matter', kind = 'value' }
points = { header = 'X-Points', kind = 'number' }
";
/// Long enough that no searcher on a busy machine is taken for dead.
const PATIENT: [&str; 2] = ["--searcher-timeout", "120"];
const MESSAGES: usize = 400;
const WORDS: [&str; 12] = [
    "gas", "power", "price", "prices", "pricing", "cap", "ledger", "audit", "west", "deal", "due",
    "trade",
];
const PEOPLE: [&str; 5] =
    ["ada@a.example", "ben@b.example", "cy@a.example", "di@d.example", "ed@e.example"];
const TOPICS: [&str; 5] =
    ["Lunch", "Gas", "The price cap in the west", "Audit of the third quarter", ""];

/// Three years of mail in threads of every kind: by headers, by subject alone, and with Message-IDs
/// that recur. The same seed gives the same mail.
fn messages(seed: u64) -> Vec<String> {
    let mut state = seed;
    let mut below = |bound: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let (mut messages, mut earlier) = (Vec::new(), Vec::<(&str, String)>::new());
    for number in 0..MESSAGES {
        let sent = jiff::Timestamp::from_second(1_577_900_000 + number as i64 * 237_000).unwrap();
        let words: Vec<_> = (0..3 + below(25)).map(|_| WORDS[below(WORDS.len())]).collect();
        let (mut body, mut topic) = (format!("{} n{number}", words.join(" ")), TOPICS[below(5)]);
        let id = if below(12) == 0 { number - below(number + 1).min(3) } else { number };
        let mut head = format!("Message-ID: <{id}@a.example>\n");
        // One thread runs through all three years, held together by its subject alone.
        let is_monthly = number % 10 == 0;
        let kind = if is_monthly { 2 } else { below(5) };
        topic = if is_monthly { "The monthly figures of the west" } else { topic };
        if kind >= 3 {
            let parent = number - 1 - below(number.min(if kind == 3 { 8 } else { 300 }));
            head += &format!("In-Reply-To: <{parent}@a.example>\n");
            topic = if below(4) == 0 { topic } else { earlier[parent].0 };
            body += &format!("\nAda and Ben wrote:\n> {}", earlier[parent].1.replace('\n', "\n> "));
        }
        earlier.push((topic, body.clone()));
        if is_monthly || below(30) > 0 {
            head += &format!("Date: {sent}\n");
        }
        if below(3) > 0 {
            let matter = ["Alpha", "alpha", "Beta"][below(3)];
            head += &format!("X-Matter: {matter}\nX-Points: {}.{}\n", below(50), below(1000));
        }
        if below(4) == 0 {
            head += "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n";
            body = format!(
                "--b\n\n{body}\n--b\nContent-Disposition: attachment; filename=a.txt\n\n{} sheet\n--b--",
                WORDS[below(WORDS.len())]
            );
        }
        let (from, to, prefix) = (
            PEOPLE[below(5)],
            PEOPLE[if is_monthly { 0 } else { below(5) }],
            ["", "Re: "][usize::from(kind >= 2)],
        );
        messages
            .push(format!("From: {from}\nTo: {to}\nSubject: {prefix}{topic}\n{head}\n{body}\n"));
    }
    messages
}

/// Ben and Cy have copies of some of Ada's mail. Each is imported alone, so periods have several segments.
fn fill(program: &Mailquarry, seed: u64) {
    program.write("schema.toml", SCHEMA);
    let all = messages(seed);
    let ada =
        all.iter().enumerate().filter(|(number, _)| number % 6 != 3).map(|(_, it)| it.clone());
    program.write("ada.mbox", mbox(ada.chain([UNREADABLE.to_owned()])));
    program.write("ben.mbox", mbox(all.iter().step_by(3).cloned()));
    program.write("cy.mbox", mbox(all.iter().take(100).step_by(7).cloned()));
    for name in ["ada", "ben", "cy"] {
        program.run(&[
            "import",
            &format!("{name}.mbox"),
            "--custodian",
            name,
            "--schema",
            "schema.toml",
        ]);
    }
}

fn archive(seed: u64) -> Mailquarry {
    let program = Mailquarry::new();
    fill(&program, seed);
    program
}

/// Quiet, as it shares its log file with the server in front of searchers.
fn one_process(program: &Mailquarry) -> Server {
    Server::start(program, &["--log-level", "error"])
}

fn search(pairs: &[(&str, &str)]) -> String {
    format!("/api/v1/search?{}", form(pairs))
}

/// A search that needs every period, and every kind of merging.
fn broad_search() -> String {
    let counts = [("facets", "custodian,sender"), ("histogram", "month"), ("dedupe", "true")];
    search(&[&counts[..], &[("q", "gas OR pric*"), ("limit", "50")]].concat())
}

/// The answer, which both must give.
#[track_caller]
fn same(alone: &Server, front: &Server, path: &str) -> Value {
    let expected = comparable(alone.get(path).json());
    assert_eq!(comparable(front.get(path).json()), expected, "{path}");
    expected
}

fn server_figure(server: &Server, name: &str) -> u64 {
    figure(&server.get("/metrics").text(), name)
}
