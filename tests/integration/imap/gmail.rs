//! Gmail's labels and XOAUTH2.

use super::dovecot::Dovecot;
use super::gmail_server::{ALL_MAIL, Gmail, Mail};
use super::proxy::{Fault, Proxy};
use super::{DATE, assert_says, note, outcome, pulled, restored};
use crate::collecting::reindex_compact_and_purge;
use crate::program::Mailquarry;

const ADA: &str = "ada@example.com";

fn mail(number: usize, flags: &str, labels: &[&str]) -> Mail {
    let labels = labels.iter().map(ToString::to_string).collect();
    Mail { text: note(number), labels, flags: flags.into(), date: DATE.into() }
}

fn filled() -> (Gmail, Proxy) {
    let gmail = Gmail::start();
    gmail.account().mail = vec![
        mail(0, "\\Seen", &["\\Inbox", "Kunden/M&APw-ller AG", "The \"big\" deal"]),
        mail(1, "\\Answered \\Seen", &["\\Sent", "\\Starred", "R&-D"]),
        mail(2, "", &[]),
        mail(3, "", &["\\Spam"]),
        mail(4, "\\Seen", &["\\Trash", "R&-D"]),
        mail(5, "\\Draft", &["\\Drafts"]),
    ];
    let proxy = Proxy::before(gmail.port);
    (gmail, proxy)
}

#[test]
fn a_message_with_three_labels_is_one_message_however_it_is_pulled() {
    let ((gmail, proxy), program) = (filled(), Mailquarry::new());
    let chosen = ["pull", "--label", "inbox", "--label", "kunden", "--label", "The \"big\" deal"];
    assert_eq!(pulled(&proxy.remote.run(0, &program, ADA, &chosen)), [1, 2, 0, 0]);
    assert_eq!(
        pulled(&proxy.remote.run(0, &program, ADA, &["pull", "--except", "Spam"])),
        [4, 1, 0, 0]
    );
    assert_eq!(pulled(&proxy.remote.run(0, &program, ADA, &["pull"])), [1, 0, 0, 0]);
    gmail.account().mail[2].labels.insert("\\Trash".into());
    assert_eq!(pulled(&proxy.remote.run(0, &program, ADA, &["pull"])), [0, 1, 0, 0]);
    program.assert_numbered_once(6);
    for query in
        ["label:Inbox label:\"Kunden/Müller AG\"", "label:Sent label:\"R&D\"", "label:Spam"]
    {
        assert_eq!(program.count(query, &[]), 1, "{query}");
    }
    assert_says(
        &proxy.remote.run(2, &program, ADA, &["pull", "--except", "R&D"]),
        "All Mail holds",
    );
}

#[test]
fn flags_and_labels_outlast_reindexing_compaction_and_purging() {
    let ((_gmail, proxy), program) = (filled(), Mailquarry::new());
    for custodian in ["ada", "gone"] {
        proxy.remote.run(0, &program, ADA, &["pull", "--custodian", custodian]);
    }
    reindex_compact_and_purge(&program);
    program.assert_numbered_once(6);
    let hits = program.hits("label:Sent label:\"R&D\"", &[]);
    let flags = program.json(&["show", hits[0]["id"].as_str().unwrap()])["flags"].to_string();
    assert!(flags.contains("Answered") && flags.contains("Seen"), "{flags}");
}

#[test]
fn a_hidden_all_mail_is_a_reported_gap() {
    let ((gmail, proxy), program) = (filled(), Mailquarry::new());
    gmail.account().hidden = ALL_MAIL;
    assert_says(&proxy.remote.run(3, &program, ADA, &["pull"]), "Gmail hides All Mail");
    assert_eq!(program.count("*", &[]), 5);
    assert!(program.run(&["status"]).contains("Gmail hides All Mail"));
    gmail.account().hidden = "";
    proxy.remote.run(0, &program, ADA, &["pull"]);
    program.assert_numbered_once(6);
    assert!(!program.run(&["status"]).contains("Gmail hides"));
}

#[test]
fn a_folder_limit_is_warned_of_and_what_it_hid_comes_once_it_is_lifted() {
    let ((gmail, proxy), program) = (filled(), Mailquarry::new());
    gmail.account().mail = (0..1003).map(|number| mail(number, "", &[])).collect();
    gmail.account().folder_limit = Some(1000);
    let pull = || proxy.remote.run(0, &program, ADA, &["pull", "--no-index"]);
    assert_says(&pull(), "exactly 1,000 messages");
    gmail.account().folder_limit = None;
    assert_eq!(pulled(&pull()), [3, 0, 0, 0]);
    assert_eq!(pulled(&pull()), [0; 4]);
}

#[test]
fn a_token_is_read_again_after_a_drop_and_no_refusal_repeats_a_secret() {
    let ((gmail, proxy), program) = (filled(), Mailquarry::new());
    gmail.account().token = "first".into();
    program.write("token", "stale\n");
    let with_token = ["pull", "--token-file", "token"];
    assert_says(&proxy.remote.run(1, &program, ADA, &with_token), "Invalid credentials");
    assert_eq!(proxy.commands_with("AUTHENTICATE").len(), 1);
    let mut guess = proxy.remote.command(&program, ADA, &["pull"]);
    let refused = outcome(1, guess.env("MAILQUARRY_IMAP_PASSWORD", "hunter2").output().unwrap());
    assert!(!refused.to_string().contains("hunter2") && !program.path("archive").exists());

    program.write("token", "first\r\n");
    let mut renewal = Some((gmail, program.path("token")));
    proxy.meddle(move |command| {
        let (gmail, file) = renewal.take_if(|_| command.contains("FETCH"))?;
        gmail.account().token = "second".into();
        std::fs::write(file, "second").unwrap();
        Some(Fault::Say("* BYE Session expired, please login again."))
    });
    assert_eq!(pulled(&proxy.remote.run(0, &program, ADA, &with_token)), [6, 0, 0, 0]);
}

#[test]
fn labels_flags_and_dates_go_back_once_even_if_labelling_was_refused_at_first() {
    let ((source, proxy), program) = (filled(), Mailquarry::new());
    proxy.remote.run(0, &program, ADA, &["pull"]);
    let target = Gmail::start();
    let proxy = Proxy::before(target.port);
    proxy.spoil("X-GM-LABELS", &[Some(Fault::Say("TAG NO Failure")), Some(Fault::Cut(0))]);
    assert_eq!(restored(&proxy.remote.run(3, &program, ADA, &["restore", "*"])), [5, 0, 0, 1]);
    assert_eq!(restored(&proxy.remote.run(0, &program, ADA, &["restore", "*"])), [0, 6, 0, 0]);
    let [mut got, mut wanted] = [&target, &source].map(|it| it.account().mail.clone());
    got.sort();
    wanted.sort();
    assert_eq!(got, wanted);

    let aside = ["restore", "label:Sent", "--into", "Zurück"];
    assert_eq!(restored(&proxy.remote.run(0, &program, ADA, &aside)), [0, 1, 0, 0]);
    assert!(target.account().mail.iter().any(|it| it.labels.contains("Zur&APw-ck/R&-D")));
}

#[test]
#[ignore = "needs Dovecot"]
fn on_another_server_a_labelled_message_is_one_copy_with_keywords() {
    let ((_gmail, proxy), program, dovecot) = (filled(), Mailquarry::new(), Dovecot::start(""));
    proxy.remote.run(0, &program, ADA, &["pull"]);
    dovecot.over_tls().run(0, &program, "ada", &["restore", "*"]);
    let mail = dovecot.session("ada").mail();
    let found: Vec<String> =
        mail.iter().map(|it| format!("{} {}", it.folder, it.flags.join(" "))).collect();
    let inbox = "INBOX Kunden/M&APw-ller_AG The__big__deal \\Seen";
    let own = "R&-D Sent \\Answered \\Flagged \\Seen";
    assert_eq!(found, ["Archive ", "Drafts \\Draft", inbox, own, "Spam ", "Trash R&D \\Seen"]);
}

#[test]
#[ignore = "needs Dovecot"]
fn a_label_that_is_too_long_for_a_keyword_costs_only_itself() {
    let ((gmail, proxy), program, dovecot) = (filled(), Mailquarry::new(), Dovecot::start(""));
    let long = "Clients/Northern Kilns Limited/Arbitration 2021/Correspondence";
    gmail.account().mail = vec![mail(0, "\\Seen", &["\\Inbox", "Urgent", long])];
    proxy.remote.run(0, &program, ADA, &["pull"]);
    let restore = dovecot.over_tls().run(0, &program, "ada", &["restore", "*"]);
    assert_says(&restore, "does not keep every flag");
    assert_eq!(dovecot.session("ada").mail()[0].flags, ["Urgent", "\\Seen"]);
}
