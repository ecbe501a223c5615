//! Bombs, damage, and readers that hang or die. A script in Tesseract's place does the hanging and
//! the killing, inside the real child process.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use super::build::{self, PICTURE, gzip, message, paragraph, zip};
use super::{archived, archived_under, assert_finds, attachments, outline, write_schema};
use crate::program::{Mailquarry, text};
use crate::waiting::wait_until;

const MIB: usize = 1 << 20;
const AFTER: (&str, &[u8]) = ("after.rtf", br"{\rtf1 later words}");

fn assert_rest_is_intact(program: &Mailquarry) {
    assert_eq!(program.count(r#"body:"covering note" attachment:"later words""#, &[]), 1);
    assert_eq!(program.json(&["status"])["pending"], 0);
}

fn details(program: &Mailquarry) -> String {
    attachments(program).iter().map(|it| it["problems"].to_string()).collect()
}

/// A gzip file that unpacks to this many mebibytes of zeros.
fn zeros(mebibytes: usize) -> Vec<u8> {
    gzip(&vec![0; MIB]).repeat(mebibytes)
}

#[test]
fn a_zip_bomb_stops_at_the_limit_of_its_message() {
    let bomb = zip(&[("1.gz", &zeros(3)), ("2.gz", &zeros(30)), ("3.txt", b"small words")]);
    let program = archived_under(&[("2_147_483_648", "5_000_000")], &[AFTER, ("bomb.zip", &bomb)]);
    assert_eq!(
        outline(&program)[1..],
        [
            "bomb.zip zip",
            " 1.gz gz",
            "  1 unknown unsupported",
            " 2.gz gz",
            "  2 unknown limit",
            " 3.txt txt"
        ]
    );
    assert!(details(&program).contains("limits.unpacked_bytes"));
    assert_finds(&program, &["small words"]);
    assert_rest_is_intact(&program);
}

#[test]
fn a_member_larger_than_a_message_may_be_is_listed_and_not_unpacked() {
    let bomb = zip(&[("big", &vec![0; 2 * MIB]), ("next.txt", b"next words")]);
    let program = archived_under(&[("536_870_912", "1_000_000")], &[("bomb.zip", &bomb), AFTER]);
    assert_eq!(outline(&program)[..3], ["bomb.zip zip", " big unknown limit", " next.txt txt"]);
    assert_rest_is_intact(&program);
}

#[test]
fn nesting_stops_at_32_levels() {
    let nested = (0..40).fold(b"core".to_vec(), |inner, _| zip(&[("z", &inner)]));
    let program = archived(&[("z", &nested), AFTER]);
    assert_eq!(
        outline(&program)[31..],
        [format!("{}z zip limit", " ".repeat(31)), "after.rtf rtf".into()]
    );
    assert!(details(&program).contains("limits.nesting"));
    assert_rest_is_intact(&program);
}

#[test]
fn nesting_that_fans_out_stops_at_the_limit_of_documents() {
    let nested = (0..9)
        .fold(b"core".to_vec(), |inner, _| zip(&[("a", &inner), ("b", &inner), ("c", &inner)]));
    let program =
        archived_under(&[("documents = 10_000", "documents = 200")], &[("z", &nested), AFTER]);
    assert_eq!(program.json(&["status"])["documents"], 200);
    assert!(details(&program).contains("limits.family_documents"));
    assert_rest_is_intact(&program);
}

#[test]
fn text_past_its_limit_is_cut_and_reported() {
    let long = format!("{{\\rtf1 start {} end}}", "word ".repeat(100));
    let program = archived_under(&[("67_108_864", "100")], &[("long", long.as_bytes()), AFTER]);
    assert_eq!(outline(&program)[0], "long rtf limit");
    assert_eq!((program.count("start", &[]), program.count("end", &[])), (1, 0));
    assert_rest_is_intact(&program);
}

#[test]
fn a_reader_that_needs_too_much_memory_is_stopped() {
    // Each open paragraph takes 24 bytes.
    let odt = zip(&[("mimetype", b""), ("content.xml", "<p>".repeat(4_200_000).as_bytes())]);
    let program = archived_under(&[("1_073_741_824", "134_217_728")], &[("a", &odt), AFTER]);
    assert!(details(&program).contains("limits.attachment_memory_bytes"), "{}", details(&program));
    assert_rest_is_intact(&program);
}

#[test]
fn cut_off_files_are_damaged_and_keep_what_was_readable() {
    let cut = |file: Vec<u8>, before: &[u8]| {
        file[..memchr::memmem::find(&file, before).unwrap()].to_vec()
    };
    let pdf = cut(build::saved(build::pdf(&["first page", "second page"])), b"second");
    let docx = cut(build::docx(&paragraph("drafted words"), &[]), b"word/_rels");
    let archive = cut(zip(&[("1.txt", b"zipped words"), ("2.txt", b"lost")]), b"2.txt");
    let tar = cut(build::tar(&[("3.txt", b"tarred words, and lost")]), b"lost");
    let program = archived(&[("a", &pdf), ("b", &docx), ("c", &archive), ("d", &tar), AFTER]);
    assert_eq!(
        outline(&program)[..6],
        [
            "a pdf damaged",
            "b docx damaged",
            "c zip damaged",
            " 1.txt txt",
            "d tar damaged",
            " 3.txt txt damaged"
        ]
    );
    assert_finds(&program, &["first page", "drafted words", "zipped words", "tarred words"]);
    assert_rest_is_intact(&program);
}

/// An import with OCR on, for which `script` runs on each picture.
fn import_with_tesseract(program: &Mailquarry, seconds: u32, script: &str) -> Command {
    program.write(
        "bin/tesseract",
        format!(
            "#!/bin/sh\n[ \"$1\" = --list-langs ] && printf 'List\\neng\\n' && exit\n{script}\n"
        ),
    );
    std::fs::set_permissions(program.path("bin/tesseract"), PermissionsExt::from_mode(0o755))
        .unwrap();
    write_schema(
        program,
        &[
            ("enabled = false", "enabled = true"),
            ("attachment_seconds = 60", &format!("attachment_seconds = {seconds}")),
        ],
    );
    let mut command = program.command(&["import", "mail", "--schema", "schema.toml"]);
    command.env("PATH", format!("{}:/usr/bin:/bin", program.path("bin").display()));
    command
}

fn archived_with_tesseract(seconds: u32, script: &str) -> Mailquarry {
    let (program, pdf) = (Mailquarry::new(), build::saved(build::pdf(&["typed page", ""])));
    program.write("mail/1.eml", message(&[("a.pdf", &pdf), AFTER]));
    let output = import_with_tesseract(&program, seconds, script).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    program
}

#[test]
fn a_reader_that_hangs_costs_the_rest_of_one_document() {
    let program = archived_with_tesseract(15, "sleep 600");
    assert_eq!(outline(&program), ["a.pdf pdf limit", "after.rtf rtf"]);
    assert!(details(&program).contains("limits.attachment_seconds"));
    assert_finds(&program, &["typed page"]);
    assert_rest_is_intact(&program);
}

#[test]
fn a_reader_that_dies_costs_the_rest_of_one_document() {
    let program = archived_with_tesseract(60, "kill -ABRT $PPID");
    assert_eq!(outline(&program), ["a.pdf pdf damaged", "after.rtf rtf"]);
    assert_finds(&program, &["typed page"]);
    assert_rest_is_intact(&program);
}

#[test]
fn an_attachment_seen_again_is_not_read_again() {
    let program = Mailquarry::new();
    for number in 0..6 {
        program
            .write(&format!("mail/{number}.eml"), message(&[(&format!("{number}.jpg"), PICTURE)]));
    }
    assert!(
        import_with_tesseract(&program, 60, "echo run >> runs; echo seen")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(program.count("attachment:seen", &[]), 6);
    assert_eq!(std::fs::read_to_string(program.path("runs")).unwrap(), "run\n");
}

#[test]
fn a_tesseract_that_goes_missing_fails_the_run_and_leaves_the_mail_pending() {
    let program = Mailquarry::new();
    program
        .write("mail/1.eml", message(&[("1.jpg", PICTURE), ("2.jpg", &[PICTURE, b"2"].concat())]));
    let mut import = import_with_tesseract(&program, 60, "/bin/rm bin/tesseract");
    let output = import.env("PATH", program.path("bin")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("install Tesseract"));
    assert_eq!(program.json(&["status"])["pending"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn children_die_with_their_parent() {
    let program = Mailquarry::new();
    program.write("mail/1.eml", message(&[("1.jpg", PICTURE)]));
    let mut import = import_with_tesseract(
        &program,
        600,
        "echo $PPID $$ > ids.new; mv ids.new ids; exec sleep 600",
    );
    let mut import = import.stderr(Stdio::null()).spawn().unwrap();
    wait_until("started", || program.path("ids").exists());
    import.kill().unwrap();
    import.wait().unwrap();
    for id in std::fs::read_to_string(program.path("ids")).unwrap().split_whitespace() {
        let state = || std::fs::read_to_string(format!("/proc/{id}/stat")).ok();
        wait_until("ended", || state().is_none_or(|state| state.contains(") Z ")));
    }
}
