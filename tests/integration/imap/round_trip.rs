//! Out of Dovecot and back into it.

use super::dovecot::Dovecot;
use super::proxy::Certificate;
use super::{DATE, PASSWORD, Remote, assert_says, note, outcome, pulled, restored};
use crate::outlook_files::{Item, msg};
use crate::program::Mailquarry;

const FOLDERS: [&str; 4] = [
    "Kunden.M&APw-ller",
    r#""R&-D \"secret\" (old) \\ new""#,
    "&U,BTFw-",
    "Kunden.M&APw-ller.2021",
];

fn fill(dovecot: &Dovecot) {
    let mut ada = dovecot.session("ada");
    for (number, folder) in FOLDERS.into_iter().enumerate() {
        ada.run(&format!("CREATE {folder}"));
        ada.append(folder, "\\Seen \\Flagged $Label1", " 7-Jul-2019 23:30:00 -0700", &note(number));
    }
    ada.append(FOLDERS[0], "", DATE, &note(1));
    ada.append("INBOX", "\\Answered", DATE, "From nobody\r\n\r\nno header, no last line end {3}");
    for body in ["first", "other", "third"] {
        let reused = format!("Message-ID: <same@example.com>\r\nSubject: Same\r\n\r\n{body}\r\n");
        ada.append("INBOX", "", DATE, &reused);
        ada.append("INBOX", "\\Draft", DATE, &format!("To: ben@example.org\r\n\r\n{body} für\r\n"));
    }
}

#[test]
#[ignore = "needs Dovecot"]
fn an_account_comes_back_as_it_was_and_only_once() {
    let (dovecot, program) = (Dovecot::start(""), Mailquarry::new());
    fill(&dovecot);
    let (before, tls) = (dovecot.session("ada").everything(), dovecot.over_tls());
    assert_eq!(pulled(&tls.run(0, &program, "ada", &["pull"])), [12, 0, 0, 0]);
    assert_eq!(dovecot.session("ada").everything(), before);
    assert_eq!(program.count("custodian:ada folder:\"Kunden/Müller/2021\"", &[]), 1);
    assert_eq!(program.count("folder:台北", &[]), 1);
    assert_eq!(pulled(&tls.run(0, &program, "ada", &["pull"])), [0; 4]);
    dovecot.session("ada").append("INBOX", "", DATE, &note(9));
    assert_eq!(pulled(&tls.run(0, &program, "ada", &["pull"])), [1, 0, 0, 0]);

    let starttls = dovecot.over_starttls();
    assert_eq!(restored(&starttls.run(0, &program, "ben", &["restore", "first"])), [2, 0, 0, 0]);
    assert_eq!(restored(&starttls.run(0, &program, "ben", &["restore", "*"])), [11, 2, 0, 0]);
    assert_eq!(restored(&tls.run(0, &program, "ben", &["restore", "*"])), [0, 13, 0, 0]);
    assert_eq!(dovecot.session("ben").mail(), dovecot.session("ada").mail());

    dovecot.session("ada").expunge("INBOX", 2);
    assert_eq!(restored(&tls.run(0, &program, "ada", &["restore", "*"])), [1, 12, 0, 0]);
    assert_eq!(dovecot.session("ben").mail(), dovecot.session("ada").mail());
    program.run(&["verify"]);
    assert!(!program.run(&["pin", "list"]).contains("restore-"));
}

#[test]
#[ignore = "needs Dovecot"]
fn folders_are_chosen_with_those_under_them_and_a_typing_error_is_refused() {
    let (dovecot, program) = (Dovecot::start(""), Mailquarry::new());
    fill(&dovecot);
    let remote = dovecot.over_starttls();
    assert_says(&remote.run(2, &program, "ada", &["pull", "--folder", "Kunde"]), "Kunden/Müller");
    assert!(!program.path("archive").exists());
    let chosen =
        ["pull", "--folder", "kunden", "--except", "Kunden/Müller/2021", "--custodian", "A"];
    assert_eq!(pulled(&remote.run(0, &program, "ada", &chosen)), [2, 0, 0, 0]);
    assert_eq!(program.count("custodian:A folder:Kunden/Müller", &[]), 2);
}

#[test]
#[ignore = "needs Dovecot"]
fn nothing_is_sent_to_a_server_that_is_not_proven() {
    let (dovecot, program, stranger) = (Dovecot::start(""), Mailquarry::new(), Certificate::new());
    for remote in [dovecot.over_tls(), dovecot.over_starttls()] {
        let untrusted = stranger.at(remote.url.clone());
        assert_says(&untrusted.run(1, &program, "ada", &["pull"]), "certificate");
        let misnamed = Remote { url: remote.url.replace("127.0.0.1", "localhost"), ..remote };
        assert_says(&misnamed.run(1, &program, "ada", &["pull"]), "not valid for name");
    }
    let without_tls = Dovecot::start("ssl = no\n");
    assert_says(&without_tls.over_starttls().run(1, &program, "ada", &["pull"]), "STARTTLS");
    assert!(!program.complaint(2, &["pull", "imaps://ada:hunter2@127.0.0.1"]).contains("hunter2"));

    let mut wrong = dovecot.over_tls().command(&program, "ada", &["pull"]);
    let refused = outcome(1, wrong.env("MAILQUARRY_IMAP_PASSWORD", "other").output().unwrap());
    assert_says(&refused, "could not sign in");
    assert!(!program.path("archive").exists());
    program.write("token", PASSWORD);
    dovecot.over_tls().run(0, &program, "ada", &["pull", "--token-file", "token"]);
}

#[test]
#[ignore = "needs Dovecot"]
fn imported_mail_fits_the_server_s_names_and_outlook_items_go_as_mime() {
    let prefixed = "namespace inbox {\n inbox = yes\n prefix = INBOX.\n separator = .\n}\n";
    let (dovecot, program) = (Dovecot::start(prefixed), Mailquarry::new());
    program.write("mail/ada/Plans/v1.2/1.eml", crate::program::numbered(0));
    program.write(
        "mail/ben/2.msg",
        msg(&Item::mail("From Outlook", "Its text").file("a.txt", "attached")),
    );
    program.run(&["import", "mail", "--custodians-from-folders"]);
    let (remote, all) = (dovecot.over_tls(), ["restore", "*", "--into", "Old", "--by-custodian"]);
    let first = remote.run(0, &program, "cy", &all);
    assert_eq!((restored(&first), &first["converted"]), ([2, 0, 0, 0], &1.into()));
    std::fs::remove_file(program.path("archive/review.sqlite")).unwrap();
    assert_eq!(restored(&remote.run(0, &program, "cy", &all)), [0, 2, 0, 0]);
    let mail = dovecot.session("cy").mail();
    let folders: Vec<&str> = mail.iter().map(|it| it.folder.as_str()).collect();
    assert_eq!(folders, ["INBOX.Old.ada.Plans.v1_2", "INBOX.Old.ben"]);
    assert_eq!((&mail[0].text, mail[0].date.as_str()), (&note(0), "15-Jan-2020 10:00:00 +0000"));
    assert!(mail[1].text.contains("Subject: From Outlook\r\n"), "{}", mail[1].text);
}

#[test]
#[ignore = "needs Dovecot"]
fn a_message_with_a_nul_is_known_again_by_its_bytes() {
    let (dovecot, program) = (Dovecot::start(""), Mailquarry::new());
    program.write("1.eml", crate::program::numbered(0).replace("note 0", "note\0"));
    program.run(&["import", "1.eml"]);
    let restore = || restored(&dovecot.over_tls().run(0, &program, "cy", &["restore", "*"]));
    assert_eq!(restore(), [1, 0, 0, 0]);
    std::fs::remove_file(program.path("archive/review.sqlite")).unwrap();
    assert_eq!(restore(), [0, 1, 0, 0]);
}

#[test]
#[ignore = "needs Dovecot"]
fn a_text_message_goes_once_as_mail() {
    let (dovecot, program) = (Dovecot::start(""), Mailquarry::new());
    let sms = r#"{"from": "+14155550123", "to": "ben", "time": 1710408600, "text": "Call me", "service": "SMS"}"#;
    program.write("phone.jsonl", sms);
    program.run(&["import", "phone.jsonl"]);
    let restore = || restored(&dovecot.over_tls().run(0, &program, "cy", &["restore", "*"]));
    assert_eq!(restore(), [1, 0, 0, 0]);
    std::fs::remove_file(program.path("archive/review.sqlite")).unwrap();
    assert_eq!(restore(), [0, 1, 0, 0]);
    let held = dovecot.session("cy").mail().remove(0);
    assert_eq!((&*held.folder, &*held.date), ("\"text message\"", "14-Mar-2024 09:30:00 +0000"));
    assert!(held.text.contains("Call me"), "{}", held.text);
}
