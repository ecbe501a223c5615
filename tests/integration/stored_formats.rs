//! What a release stored opens whole. `scripts/make-format-sample` made each folder of `tests/formats`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use memchr::memmem;
use regex::Regex;
use serde_json::{Value, json};

use crate::layers::sources;
use crate::program::{Mailquarry, accounts, eml, text};
use crate::serving::Server;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const LEDGER_ID: &str = "0353ccc86e0113e39f31a66a4c2a4144";
const ADVICE_ID: &str = "ea128fc6b21bfbf1dd69314cb71bdffd";

/// Of the indexed mail. Two messages were purged, and one is pending.
const TOTALS: [(&str, u64); 14] = [
    ("*", 6),
    ("ledger", 4),
    ("\"old ledger\"", 1),
    ("zurich", 1),
    ("attachment:counsel", 1),
    ("filename:advice", 1),
    ("amount:>1000", 1),
    ("from:ada@example.com", 5),
    ("custodian:ben", 2),
    ("custodian:cy cluster", 1),
    ("bucket:shop", 1),
    ("label:finance", 2),
    ("before:2021-01-01", 2),
    ("obsolete", 0),
];

const TOTALS_IN_THE_CASE: [(&str, u64); 7] = [
    ("*", 5),
    ("tag:responsive", 4),
    ("tag:privileged", 1),
    ("has:note", 1),
    ("sample:Check", 2),
    ("report:\"Terms/1/hits\"", 4),
    ("bates:ESK*", 2),
];

fn samples() -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join("tests/formats")).unwrap();
    let samples: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!samples.is_empty());
    samples
}

fn copy_of(sample: &Path) -> Mailquarry {
    let program = Mailquarry::new();
    let copied = Command::new("cp").arg("-R").arg(sample.join(".")).arg(program.path("")).status();
    assert!(copied.unwrap().success());
    program
}

/// A copy of each sample, whose attached file has been followed to its new place.
fn copies() -> impl Iterator<Item = Mailquarry> {
    samples().into_iter().map(|sample| {
        println!("In {}", sample.display());
        let program = copy_of(&sample);
        program.run(&["attach", "--moved", "/proc/self/cwd/cluster", "attached"]);
        program
    })
}

/// The sample's fingerprint, audit anchor or token.
fn kept(program: &Mailquarry, name: &str) -> String {
    let kept: Value =
        serde_json::from_slice(&fs::read(program.path("kept.json")).unwrap()).unwrap();
    kept[name].as_str().unwrap().to_owned()
}

fn assert_totals(program: &Mailquarry, totals: &[(&str, u64)], flags: &[&str]) {
    for (query, total) in totals {
        assert_eq!(program.count(query, flags), *total, "{query}");
    }
}

fn assert_whole(program: &Mailquarry, messages: u64, pending: u64) {
    let report = program.json(&["verify", "--fingerprint", &kept(program, "fingerprint")]);
    let found =
        ["messages", "intact", "pending", "faults"].map(|key| report[key].as_u64().unwrap());
    assert_eq!(found, [messages, messages, pending, 0]);
    program.run(&["audit", "verify", "--anchor", &kept(program, "anchor")]);
}

fn assert_original(program: &Mailquarry, query: &str, file: &str) {
    let raw = program.raw(&program.hits(query, &[])[0]["id"]);
    assert_eq!(raw, fs::read(program.path(file)).unwrap(), "{file}");
}

#[test]
fn the_mail_and_its_index_are_whole() {
    for program in copies() {
        assert_whole(&program, 7, 1);
        assert_totals(&program, &TOTALS, &[]);
        assert_eq!(program.count("*", &["--dedupe"]), 5);
        assert_eq!(program.count("delet! w/3 ledger", &["--syntax", "dtsearch"]), 1);
        assert_eq!(program.count(&format!("thread:{LEDGER_ID}"), &[]), 3);

        assert_original(&program, &format!("id:{LEDGER_ID}"), "mail/ada/Inbox/ledger.eml");
        assert_original(&program, "custodian:ben stays", "mail/benn/reply.eml");
        assert_original(&program, "call", "mail/benn/text.json");
        assert_original(&program, "cluster", "more/kept.eml");
        assert_original(&program, "bucket:shop", "more/collected.eml");
        assert_eq!(program.raw(&json!(ADVICE_ID)), b"Counsel advises keeping every page.");
    }
}

#[test]
fn holds_purges_and_pins_still_stand() {
    for program in copies() {
        let hold = &program.json(&["hold", "list"])["holds"][0];
        assert_eq!([&hold["name"], &hold["query"]], ["Eskbridge", "ledger"]);
        assert_eq!(hold["messages"], 2);

        let purge = &program.json(&["purge", "--history"])[0];
        assert_eq!(purge["custodians"], json!({"ada": 1, "cy": 1}));
        let removed = program.run(&["purge", "--show", &purge["version"].to_string()]);
        assert_eq!(removed.matches("2001-03-04").count(), 2, "{removed}");

        // Of the dated mail, only the attached record and the collected order are free to go.
        let plan = ["purge", "--before", "2022-01-01"];
        assert_eq!(program.json(&plan)["remove"], 2);
        program.run(&["hold", "release", "Eskbridge"]);
        assert_eq!(program.json(&plan)["kept"]["pinned"], 3);
    }
}

#[test]
fn people_sign_in_and_find_their_work() {
    for program in copies() {
        assert_totals(&program, &TOTALS_IN_THE_CASE, &["--case", "Eskbridge"]);
        let server = Server::start(&program, &[]);
        let (by_password, by_token) =
            (server.signed_in("ben"), server.with_token(&kept(&program, "token")));
        for ben in [&by_password, &by_token] {
            assert_eq!(ben.get("/api/v1/search?q=*").json()["total"], 5);
            ben.get("/api/v1/status").problem(403);
        }

        let work = |path: &str| by_token.get(&format!("/api/v1/cases/Eskbridge/{path}")).json();
        let note = &work("notes")["notes"][0];
        assert_eq!([&note["text"], &note["document"]], ["Ask who deleted it.", LEDGER_ID]);
        let search = &work("searches")["searches"][0];
        assert_eq!([&search["query"], &search["syntax"]], ["delet! w/5 ledger", "dtsearch"]);
        assert_eq!(work("reports/Terms")["report"]["total"], json!({"hits": 5, "with_family": 6}));
        let sample = work("samples/Check");
        assert_eq!([&sample["size"], &sample["population"]], [2, 5]);

        let taggings = work("taggings");
        let oldest = taggings["taggings"][1]["id"].as_str().unwrap();
        program.run(&["tag", "undo", oldest, "--case", "Eskbridge"]);
        assert_eq!(program.count("tag:responsive", &["--case", "Eskbridge"]), 0);
        let trail = program.run(&["audit", "export", "--action", "note.add"]);
        assert!(trail.contains("Ask who deleted it."), "{trail}");
        assert_whole(&program, 7, 1);
    }
}

#[test]
fn a_finished_export_downloads_and_an_unfinished_one_resumes() {
    for program in copies() {
        let exports = program.json(&["exports", "list"]);
        let [waiting, finished] = [0, 1].map(|it| exports[it]["id"].as_str().unwrap());

        let resumed = program.json(&["exports", "resume", waiting, "--on-conflict", "text-only"]);
        let manifest = &resumed["manifest"];
        assert_eq!(
            [&manifest["first_bates"], &manifest["last_bates"]],
            ["ESK0000003", "ESK0000004"]
        );
        assert_eq!([&manifest["withheld"], &manifest["text_only"]], [1, 1]);

        let server = Server::start(&program, &[]);
        let download = server.signed_in("ada").get(&format!("/api/v1/exports/{finished}/download"));
        assert_eq!(download.status, 200, "{}", download.text());
        // The zip is not compressed.
        let reply = fs::read(program.path("mail/ada/Inbox/reply.eml")).unwrap();
        assert_eq!(memmem::find_iter(&download.body, &reply).count(), 2);
    }
}

#[test]
fn acknowledged_mail_in_the_log_reaches_the_archive() {
    for program in copies() {
        let drain = ["collect", "--drain", "--wal", "wal"];
        assert!(program.complaint(1, &drain).contains("holds mail for /proc/self/cwd/archive"));
        fs::remove_file(program.path("wal/archive")).unwrap();
        program.run(&drain);
        assert_whole(&program, 11, 1);
        assert_original(&program, "bucket:shop folder:Orders label:paid", "more/appended.eml");
        assert_original(&program, "bucket:journal", "more/journaled.eml");
        // Only the envelope names this recipient.
        assert_eq!(program.count("bcc:cy@example.com", &[]), 3);
    }
}

#[test]
fn the_archive_takes_more_mail_and_is_reindexed_and_compacted() {
    for program in copies() {
        // The same mail has the same ids, and the renamed custodian is known by both names.
        let again = program.json(&["import", "mail/benn", "--custodian", "benn"]);
        assert_eq!(accounts(&again), [2, 0, 2, 0, 0]);

        program.write("new.eml", eml("new", "2020-06-01T10:00:00Z", "ledger"));
        program.run(&["import", "new.eml", "--custodian", "ada"]);
        program.run(&["index"]);
        for command in [&["compact", "--grace", "0"][..], &["reindex", "--rollback"], &["reindex"]]
        {
            program.run(command);
            assert_whole(&program, 8, 0);
            assert_totals(&program, &[("*", 8), ("ledger", 5), ("amount:>1000", 1)], &[]);
            assert_eq!(program.count("tag:privileged counsel", &["--case", "Eskbridge"]), 1);
        }
    }
}

/// The formats that a sample has, by the source file that defines each one's version.
fn formats_in(sample: &Path) -> BTreeMap<&'static str, u32> {
    let under = |folder: &str| -> Vec<u8> {
        sources(&sample.join(folder)).iter().flat_map(|file| fs::read(file).unwrap()).collect()
    };
    let binary = |bytes: &[u8], magic: &[u8]| {
        let start = memmem::find(bytes, magic).unwrap() + magic.len();
        u32::from_be_bytes(bytes[start..start + 4].try_into().unwrap())
    };
    let written = |bytes: &[u8], before: &str| -> u32 {
        Regex::new(&format!(r"{before}(\d+)")).unwrap().captures(&text(bytes)).unwrap()[1]
            .parse()
            .unwrap()
    };
    let (commits, json) = (under("archive/catalog/commits"), r#""format":"#);
    BTreeMap::from([
        ("archive/commit_log.rs", written(&commits, json)),
        ("archive/id_run.rs", binary(&under("archive/ids"), b"MQID")),
        ("archive/pin.rs", binary(&under("archive/pins"), b"MQPN")),
        ("archive/purge.rs", written(&under("archive/catalog/purges"), json)),
        ("archive/record_key.rs", written(&unpacked(&under("archive/shards")), json)),
        ("archive/snapshot.rs", binary(&under("archive/catalog/snapshots"), b"MQSN")),
        ("export/summary.rs", written(&under("archive/exports"), r#""manifest_format": ?"#)),
        ("index/bundle.rs", binary(&under("archive/segments"), b"MQSG")),
        ("ingest/collect/record.rs", binary(&under("wal"), b"MQWL")),
        ("schema/fault.rs", written(&commits, "format = ")),
    ])
}

/// What the Zstandard frames among these bytes hold.
fn unpacked(bytes: &[u8]) -> Vec<u8> {
    let mut content = Vec::new();
    for start in memmem::find_iter(bytes, b"\x28\xB5\x2F\xFD") {
        let mut frame = zstd::Decoder::new(&bytes[start..]).unwrap().single_frame();
        frame.read_to_end(&mut content).unwrap();
    }
    content
}

#[test]
fn every_format_that_the_program_writes_is_in_a_sample() {
    // A pull without its place starts over, and a batch's lines last for one run.
    let needless = ["ingest/pull/place.rs", "maintain/batch/lines.rs"];
    let sampled: BTreeSet<_> = samples().iter().flat_map(|it| formats_in(it)).collect();
    let (source, mut defined) = (Path::new(ROOT).join("src"), BTreeSet::new());
    let constant = Regex::new(r"const (?:MANIFEST_)?FORMAT: u32 = (\d+);").unwrap();
    for file in sources(&source) {
        let name = file.strip_prefix(&source).unwrap().to_str().unwrap();
        let content = text(&fs::read(&file).unwrap());
        let Some(found) = constant.captures(&content) else { continue };
        let version: u32 = found[1].parse().unwrap();
        assert!(
            needless.contains(&name) || sampled.iter().any(|it| *it == (name, version)),
            "no sample has format {version} of src/{name}; see docs/formats.md"
        );
        defined.insert(name.to_owned());
    }
    for (name, _) in sampled {
        assert!(defined.contains(name), "src/{name} no longer defines a format");
    }
}

#[test]
fn the_review_database_that_the_program_writes_is_in_a_sample() {
    let version = |program: &Mailquarry| -> i64 {
        let database = rusqlite::Connection::open(program.path("archive/review.sqlite")).unwrap();
        database.query_row("SELECT MAX(version) FROM migrations", [], |row| row.get(0)).unwrap()
    };
    let new = Mailquarry::with_examples();
    new.add_account("ada", "administrator");
    let newest = version(&new);
    assert!(
        samples().iter().any(|sample| version(&copy_of(sample)) == newest),
        "no sample has version {newest} of the review database; see docs/formats.md"
    );
}
