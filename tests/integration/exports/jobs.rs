use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::program::{Mailquarry, mbox, numbered};

/// Three custodians in several shards.
fn archive() -> Mailquarry {
    let program = Mailquarry::new();
    for (first, name) in [(0, "ada"), (40, "ben"), (80, "cy")] {
        program.write(&format!("mail/{name}.mbox"), mbox((first..first + 40).map(numbered)));
    }
    program.run(&["import", "mail", "--custodians-from-folders", "--shard-size", "20"]);
    program
}

fn command(format: &str) -> [&str; 8] {
    ["export", "*", "--format", format, "--out", "out", "--part-size", "3K"]
}

/// Kills the export once its folder has this many entries. False if it had ended by then.
fn kill_at(program: &Mailquarry, format: &str, entries: usize) -> bool {
    kill_command_at(program, &command(format), entries)
}

fn kill_command_at(program: &Mailquarry, arguments: &[&str], entries: usize) -> bool {
    let mut child =
        program.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while fs::read_dir(program.path("out")).map_or(0, Iterator::count) < entries
        && child.try_wait().unwrap().is_none()
    {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    program.json(&["exports", "list"])[0]["state"] != "done"
}

#[test]
fn a_kill_and_the_same_command_again_give_the_same_bytes() {
    let original = archive();
    for format in ["mbox", "native", "csv", "loadfile"] {
        let (unbroken, broken) = (original.copy_of_archive(), original.copy_of_archive());
        unbroken.run(&command(format));
        let kills =
            [1, 5, 13].into_iter().take_while(|entries| kill_at(&broken, format, *entries)).count();
        assert!(kills > 1, "{format}");
        if kills == 3 {
            broken.run(&command(format));
        }
        assert!(broken.files("out") == unbroken.files("out"), "{format}");
        assert_eq!(
            (broken.json(&["exports", "list"]).as_array().unwrap().len(), broken.pins()),
            (1, 0)
        );
    }
}

#[test]
fn the_list_stays_frozen_and_readable_through_import_compaction_and_reindexing() {
    let original = archive();
    let program = original.copy_of_archive();
    original.run(&command("loadfile"));
    assert!(kill_at(&program, "loadfile", 6));
    program.write("mail/ada.mbox", mbox((500..510).map(numbered)));
    program.run(&["import", "mail/ada.mbox"]);
    program.run(&["reindex"]);
    (0..2).for_each(|_| drop(program.run(&["compact", "--grace", "0", "--drop-previous"])));
    assert_eq!((program.pins(), program.count("bates:*", &[])), (1, 0));
    let other = ["export", "note", "--format", "mbox", "--out", "out"];
    assert!(program.complaint(1, &other).contains("another export to that folder is unfinished"));
    program.run(&command("loadfile"));
    assert!(program.files("out") == original.files("out"));
    assert_eq!(program.count("bates:*", &[]), 120);
}

#[test]
fn a_document_that_is_tagged_after_the_check_keeps_the_export_from_finishing() {
    let program = archive();
    program.add_case("matter", &[], &[]);
    let tag = |verb, query| program.run(&["tag", verb, "Privileged", query, "--case", "matter"]);
    tag("add", "custodian:cy");
    let flags = ["--case", "matter", "--withhold", "Privileged"];
    let arguments = [&command("loadfile")[..], &flags].concat();
    assert!(kill_command_at(&program, &arguments, 6));
    tag("add", "custodian:ada");
    let complaint = program.complaint(1, &arguments);
    assert!(complaint.contains("Already written: 40 documents"), "{complaint}");
    assert!(program.path("out/UNFINISHED.txt").exists());

    tag("remove", "custodian:ada");
    assert_eq!(program.json(&arguments)["manifest"]["withheld"], 40);
}

#[test]
fn an_export_whose_folder_was_emptied_starts_again() {
    let program = archive();
    assert!(kill_at(&program, "mbox", 6));
    fs::remove_dir_all(program.path("out")).unwrap();
    program.run(&command("mbox"));
    program.assert_sums_hold("out");
    assert_eq!(program.pins(), 0);
}

#[test]
fn nothing_is_overwritten_and_a_deletion_takes_only_its_own() {
    let program = archive();
    program.write("taken/notes.txt", "mine");
    for (out, status) in [("taken", 1), ("taken/notes.txt", 1), ("archive/shards/x", 2)] {
        program.expect_status(status, &["export", "*", "--format", "mbox", "--out", out]);
    }
    assert_eq!(program.files("taken").len(), 1);

    let delete = |export: &serde_json::Value| {
        program.run(&["exports", "delete", export["id"].as_str().unwrap()])
    };
    let earlier = program.export("*", "native", "again", &[]);
    program.expect_status(1, &["export", "*", "--format", "native", "--out", "again"]);
    fs::remove_dir_all(program.path("again")).unwrap();
    let later = program.export("*", "native", "again", &[]);
    delete(&earlier);
    program.assert_sums_hold("again");
    program.write("again/part-0001/notes.txt", "mine");
    delete(&later);
    assert_eq!(program.files("again").into_keys().collect::<Vec<_>>(), ["part-0001/notes.txt"]);

    assert!(kill_at(&program, "loadfile", 6));
    delete(&program.json(&["exports", "list"])[0]);
    assert!(!program.path("out").exists() && program.pins() == 0);
    assert_eq!(
        program.export("*", "loadfile", "next", &[])["manifest"]["first_bates"],
        "PROD0000121"
    );
}

#[test]
fn no_option_is_ignored() {
    let program = Mailquarry::with_examples();
    for (flags, cause) in [
        (["--bates-prefix", "A"], "only the format loadfile"),
        (["--withhold", "Privileged"], "belongs to a case"),
        (["--on-conflict", "text-only"], "name the tag"),
        (["--part-size", "500"], "with its unit"),
    ] {
        let complaint = program.complaint(
            2,
            &[&["export", "*", "--format", "mbox", "--out", "out"][..], &flags].concat(),
        );
        assert!(complaint.contains(cause), "{complaint}");
    }
    program.expect_status(2, &["export", "(", "--format", "mbox", "--out", "out"]);
    assert!(!program.path("out").exists());
}
