//! `purge`: what goes, what stays, and that the bytes are gone.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::program::{FIXTURES, Mailquarry, accounts, eml, mbox, numbered};
use crate::serving::Server;

pub const SECRET: &str = "quokkalantern";
/// It divides a month, so that segments are rewritten and not just dropped.
pub const OLD: [&str; 2] = ["--before", "2010-03-15"];

pub fn plan(program: &Mailquarry, flags: &[&str]) -> Value {
    program.json(&[&["purge"], flags].concat())
}

pub fn purge(program: &Mailquarry, flags: &[&str]) -> Value {
    let code = plan(program, flags)["code"].as_str().unwrap().to_owned();
    plan(program, &[flags, &["--confirm", &code]].concat())
}

/// Three messages with the secret in every part, and three that are younger.
pub fn import_old_and_new(program: &Mailquarry) {
    for number in 0..3 {
        let old = format!(
            "From: {SECRET}@{SECRET}.example\nDate: {} Mar 2010 10:00 +0000\nSubject: {SECRET}\n\
             Content-Type: multipart/mixed; boundary=b\n\n--b\n\nbody {SECRET}\n--b\n\
             Content-Disposition: attachment; filename={SECRET}.txt\n\nattached {SECRET}\n--b--\n",
            number + 1
        );
        let new = eml(&format!("note {number}"), "20 Mar 2010 10:00 +0000", "this stays");
        program.write("ada.mbox", mbox([old, new].into_iter()));
        program.run(&["import", "ada.mbox"]);
    }
}

/// The files under a folder that hold the text, as it is or in any zstd frame.
pub fn files_with(folder: &Path, text: &str) -> Vec<String> {
    let has = |bytes: &[u8]| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    let mut found = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files_with(&path, text));
            continue;
        }
        let bytes = fs::read(&path).unwrap();
        let unpacked = |start: usize| {
            let mut frame = Vec::new();
            let _ =
                zstd::Decoder::new(&bytes[start..]).unwrap().single_frame().read_to_end(&mut frame);
            frame
        };
        if has(&bytes)
            || memchr::memmem::find_iter(&bytes, b"\x28\xB5\x2F\xFD").any(|it| has(&unpacked(it)))
        {
            found.push(path.display().to_string());
        }
    }
    found
}

fn secret_files(program: &Mailquarry) -> Vec<String> {
    files_with(&program.path("archive"), SECRET)
}

fn years_ago(years: i64) -> String {
    (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(years * 8766)).to_string()
}

#[test]
fn the_bytes_are_gone_from_every_generation_and_every_leftover() {
    let program = Mailquarry::new();
    import_old_and_new(&program);
    // Not by the secret, because the audit trail keeps what people search for.
    let gone = program.hits("has:attachment", &[]);
    for command in [&["compact"][..], &["reindex"], &["reindex", "--no-switch"]] {
        program.run(command);
    }
    // As killed processes leave them.
    let with_secret = secret_files(&program);
    let one = |folder| with_secret.iter().find(|it| it.contains(folder)).unwrap();
    let stray = "0".repeat(32);
    for (folder, name) in [
        ("/shards/", format!("{stray}.seq")),
        ("/shards/", ".abc.partial".to_owned()),
        ("/segments/", format!("2010-03-01_{stray}.seg")),
    ] {
        fs::copy(one(folder), program.path(format!("archive{folder}{name}"))).unwrap();
    }

    let purged = purge(&program, &OLD);
    assert_eq!((&purged["removed"], &purged["waiting_files"]), (&json!(3), &json!(0)));
    assert_eq!(secret_files(&program), [""; 0]);
    program.complaint(1, &["show", gone[0]["id"].as_str().unwrap()]);
    // Rewritten segments answer, and rank, as those built afresh do.
    let staying = program.hits("stays", &[]);
    assert_eq!(staying.len(), 3);
    for command in [&["status"][..], &["reindex", "--rollback"], &["reindex"], &["repair"]] {
        program.run(command);
        assert_eq!(program.hits("stays", &[]), staying);
        assert_eq!(program.json(&["verify"])["intact"], 3);
    }

    let record = program.run(&["purge", "--show", &purged["version"].to_string()]);
    assert_eq!(record.lines().count(), 4);
    for hit in &gone {
        let [id, hash, date] = ["id", "sha256", "date"].map(|key| hit[key].as_str().unwrap());
        assert!(record.contains(&format!("{id},{hash},ada,{date}")), "{record}");
    }
    assert_eq!(
        plan(&program, &["--history"])[0]["rules"],
        json!(["everyone: keep since 2010-03-15"])
    );
    // Importing is somebody's own act, and is not taken for a double.
    assert_eq!(accounts(&program.json(&["import", "ada.mbox"])), [2, 1, 1, 0, 0]);
}

#[test]
fn only_the_plan_that_was_shown_can_be_confirmed() {
    let program = Mailquarry::new();
    import_old_and_new(&program);
    let shown = program.run(&["purge", OLD[0], OLD[1], "--list", "plan.csv"]);
    let code = shown.trim().rsplit(' ').next().unwrap();
    assert_eq!(fs::read_to_string(program.path("plan.csv")).unwrap().lines().count(), 4);
    let confirm = |before| ["purge", "--before", before, "--confirm", code];
    assert!(program.complaint(1, &confirm("2011")).contains("nothing was removed"));
    program.write("ben.mbox", mbox([eml("late", "1 Jan 2009 10:00 +0000", "")].into_iter()));
    program.run(&["import", "ben.mbox"]);
    assert!(program.complaint(1, &confirm(OLD[1])).contains("nothing was removed"));
    assert_eq!(program.count("*", &[]), 7);
    for wrong in [&["purge"][..], &["purge", "--older-than", "7"], &["purge", "--before", "2099"]] {
        program.complaint(2, wrong);
    }
}

#[test]
fn the_plan_accounts_for_every_message_and_the_longer_rule_holds() {
    let program = Mailquarry::new();
    let aged = |name: &str, years| eml(name, &years_ago(years), "");
    let late = format!("Received: by mx; {}\n{}", years_ago(1), aged("slow clock", 9));
    let undated = "From: a@example.com\nSubject: undated\n\n".to_owned();
    let ada = [
        aged("goes", 9),
        aged("young", 4),
        aged("held", 9),
        undated,
        late,
        eml("epoch", "1 Jan 1970 00:00 +0000", ""),
    ];
    program.write("mail/ada.mbox", mbox(ada.into_iter()));
    program.write("mail/ben.mbox", mbox([aged("goes", 12), aged("young", 9)].into_iter()));
    program.write("mail/cy.mbox", mbox([aged("unruled", 12)].into_iter()));
    program.run(&["import", "mail"]);
    program.write("ada.mbox", mbox([aged("pending", 20)].into_iter()));
    program.run(&["import", "ada.mbox", "--no-index"]);
    program.run(&["hold", "place", "Matter", "--query", "subject:held"]);
    program.write("rules.csv", "Custodian;Keep\r\nADA;2 years\r\nada;7 years\r\nben;10 years\r\n");

    let rules = ["--rules", "rules.csv"];
    let shown = plan(&program, &rules);
    let kept = json!({
        "not_indexed": 1, "no_rule": 1, "undated": 1, "too_recent": 2,
        "held": 1, "pinned": 0, "damaged_shard": 0, "doubtful_date": 2,
    });
    assert_eq!((&shown["remove"], &shown["kept"]), (&json!(2), &kept));
    assert!(shown["cautions"][0].as_str().unwrap().contains("no effect"));
    assert_eq!(plan(&program, &["--rules", "rules.csv", "--older-than", "15y"])["remove"], 0);
    assert_eq!(plan(&program, &["--rules", "rules.csv", "--trust-dates"])["remove"], 4);
    program.write("typo.txt", "everyone: 1 year\nbne: forever\n");
    assert!(program.complaint(2, &["purge", "--rules", "typo.txt"]).contains("is it \"ben\"?"));

    for (table, cause) in [
        ("Custodian,Years,Months\nada,0,240", "both \"years\" and \"months\""),
        ("Custodian,Folder,Keep\nada,Trash,30 days", "the column \"folder\""),
        ("Custodian,Days\nada,90\nCustodian,Years\nben,70", "headings differ"),
    ] {
        program.write("unclear.csv", table);
        assert!(program.complaint(2, &["purge", "--rules", "unclear.csv"]).contains(cause));
    }
    assert_eq!(purge(&program, &rules)["custodians"], json!({"ada": 1, "ben": 1}));
    program.run(&["index"]);
    assert_eq!((program.count("goes", &[]), program.count("*", &[])), (0, 8));
    program.run(&["verify"]);
}

#[test]
fn a_grace_is_reported_and_old_cursors_and_versions_say_what_happened() {
    let program = Mailquarry::new();
    import_old_and_new(&program);
    let server = Server::start(&program, &[]);
    let first = server.get("/api/v1/search?q=*&limit=1").json();
    let version = program.json(&["status"])["version"].to_string();

    let purged = purge(&program, &[OLD[0], OLD[1], "--grace", "3600"]);
    assert_eq!((&purged["deleted_files"], &purged["waiting_files"]), (&json!(0), &json!(6)));
    assert!(program.run(&["status"]).contains("6 files with purged mail"));
    assert_eq!(server.get("/api/v1/search?q=*").json()["total"], 3);
    let cursor = first["next_cursor"].as_str().unwrap();
    assert!(
        server.get(&format!("/api/v1/search?q=*&cursor={cursor}")).text().contains("purged since")
    );
    assert!(program.complaint(0, &["search", "*", "--as-of", &version]).contains("purged"));
    assert_eq!(
        program.complaint(0, &["search", "*", "--as-of", &purged["version"].to_string()]),
        ""
    );
    let list = server.get(&format!("/api/v1/purges/{}/messages", purged["version"]));
    assert_eq!(list.text().lines().count(), 4);
    assert_eq!(server.get("/api/v1/purges").json()["purges"][0]["removed"], 3);

    program.run(&["repair"]);
    program.run(&["compact", "--grace", "0"]);
    assert_eq!((secret_files(&program).len(), program.count("*", &[])), (0, 3));
}

#[test]
fn the_mail_of_a_damaged_shard_stays() {
    let program = Mailquarry::new();
    import_old_and_new(&program);
    let shard = secret_files(&program).into_iter().find(|it| it.ends_with(".seq")).unwrap();
    let whole = fs::read(&shard).unwrap();
    fs::write(&shard, &whole[..whole.len() - 10]).unwrap();
    let output = program.expect_status(3, &["purge", OLD[0], OLD[1], "--json"]);
    let shown: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&shown["remove"], &shown["kept"]["damaged_shard"]), (&json!(2), &json!(1)));
    program
        .expect_status(3, &["purge", OLD[0], OLD[1], "--confirm", shown["code"].as_str().unwrap()]);
    fs::write(&shard, whole).unwrap();
    assert_eq!(program.json(&["verify"])["intact"], 4);
}

#[test]
fn an_attached_file_is_left_as_it_is_and_its_purged_records_do_not_return() {
    let program = Mailquarry::new();
    let original = fs::read(format!("{FIXTURES}/sequence-files/block-lz4.seq")).unwrap();
    program.write("old/part-0", &original);
    program.run(&["attach", "old"]);
    program.run(&["hold", "place", "One", "--query", "marker31"]);
    let everything = ["--older-than", "0d"];
    let assert_stays_at = |count| {
        for command in
            [&["reindex"][..], &["attach", "old"], &["compact", "--grace", "0"], &["attach", "old"]]
        {
            program.run(command);
            assert_eq!(program.count("*", &[]), count);
        }
        assert_eq!(program.json(&["verify"])["intact"], count);
        assert_eq!(fs::read(program.path("old/part-0")).unwrap(), original);
    };
    let kept = program.raw(&program.hits("marker31", &[])[0]["id"]);

    let purged = purge(&program, &everything);
    let (file, records) = purged["attached"].as_object().unwrap().iter().next().unwrap();
    assert!(file.ends_with("old/part-0") && records == 59, "{purged}");
    let record = program.run(&["purge", "--show", &purged["version"].to_string()]);
    assert_eq!(record.matches("old/part-0,").count(), 59);
    assert_stays_at(1);
    assert_eq!(program.raw(&program.hits("*", &[])[0]["id"]), kept);
    program.run(&["hold", "release", "one"]);
    purge(&program, &everything);
    assert_stays_at(0);
}

const KEPT: usize = 24;

/// [`numbered`] messages to keep, each in a shard and a segment with one to remove.
fn with_many() -> Mailquarry {
    let program = Mailquarry::new();
    let doomed = |number: usize| {
        eml("old", &format!("2020-0{}-02T10:00:00Z", number % 6 + 1), &format!("{SECRET} {number}"))
    };
    program.write("ada.mbox", mbox((0..KEPT).flat_map(|it| [numbered(it), doomed(it)])));
    program.run(&["import", "ada.mbox", "--shard-size", "6"]);
    program.run(&["hold", "place", "Notes", "--query", "subject:note"]);
    program.run(&["reindex"]);
    program
}

#[test]
fn a_kill_at_any_moment_removes_all_or_nothing_and_the_same_command_finishes() {
    const MOMENTS: u32 = 16;
    let original = with_many();
    let code = plan(&original, &["--before", "2021"])["code"].as_str().unwrap().to_owned();
    let confirm = ["purge", "--before", "2021", "--confirm", &code];
    let (unbroken, started) = (original.copy_of_archive(), Instant::now());
    unbroken.run(&confirm);
    let (whole_run, mut killed) = (started.elapsed(), 0);
    for moment in 1..=MOMENTS {
        let program = original.copy_of_archive();
        let mut child = program.command(&confirm).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole_run * moment / MOMENTS);
        child.kill().unwrap();
        killed += u32::from(child.wait().unwrap().code().is_none());
        let intact = program.json(&["verify"])["intact"].as_u64().unwrap() as usize;
        assert!([KEPT, 2 * KEPT].contains(&intact), "{intact}");

        program.run(&confirm);
        program.assert_numbered_once(KEPT);
        assert_eq!(program.json(&["verify"])["intact"], KEPT);
        assert_eq!(secret_files(&program), [""; 0]);
    }
    assert!(killed > 0);
}

#[test]
fn an_import_a_compaction_and_a_reindex_may_run_beside_it() {
    let original = with_many();
    let flags = ["--before", "2021", "--custodian", "ada"];
    let code = plan(&original, &flags)["code"].as_str().unwrap().to_owned();
    for _ in 0..3 {
        let program = original.copy_of_archive();
        program.write("ben.mbox", mbox((KEPT..2 * KEPT).map(numbered)));
        let confirm = [&["purge", "--confirm", &code], &flags[..]].concat();
        let commands = [
            &confirm[..],
            &["import", "ben.mbox", "--shard-size", "5"],
            &["compact"],
            &["reindex"],
        ];
        let start =
            |it| program.command(it).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        for output in commands.map(start).map(|child| child.wait_with_output().unwrap()) {
            assert!(output.status.success(), "{output:?}");
        }
        program.run(&["index"]);
        program.assert_numbered_once(2 * KEPT);
        assert_eq!(program.json(&["verify"])["intact"], 2 * KEPT);
        assert_eq!(secret_files(&program), [""; 0]);
    }
}
