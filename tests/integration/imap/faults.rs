//! Dovecot behind a proxy that drops, stalls, throttles and leaves things out.

use std::fs;
use std::process::Stdio;

use super::dovecot::Dovecot;
use super::proxy::Fault::{Cut, Edit, Rewrite, Say, Stall};
use super::proxy::Proxy;
use super::{DATE, assert_says, note, pulled, restored};
use crate::program::{Mailquarry, mbox, numbered};
use crate::waiting::wait_for;

fn with_notes(count: usize) -> (Dovecot, Proxy, Mailquarry) {
    let dovecot = Dovecot::start("");
    let mut ada = dovecot.session("ada");
    (0..count).for_each(|number| ada.append("INBOX", "", DATE, &note(number)));
    let proxy = Proxy::before(dovecot.plain_port);
    (dovecot, proxy, Mailquarry::new())
}

fn kill_at_the_stall(proxy: &Proxy, program: &Mailquarry, user: &str, arguments: &[&str]) {
    let mut command = proxy.remote.command(program, user, arguments);
    let mut process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_for("the stall", || {
        assert_eq!(process.try_wait().unwrap(), None);
        proxy.has_stalled().then_some(())
    });
    process.kill().unwrap();
    process.wait().unwrap();
}

#[test]
#[ignore = "needs Dovecot"]
fn a_pull_outlasts_drops_stalls_and_throttling_and_writes_nothing() {
    let (_dovecot, proxy, program) = with_notes(520);
    let throttled = Say("TAG NO [THROTTLED] Some messages could not be FETCHed");
    let faults = [Cut(5000), Stall(3000), throttled, Cut(9000), Say("* BYE Going down"), Cut(2000)];
    proxy.spoil("UID FETCH", &faults.map(Some));
    let summary = proxy.remote.run(0, &program, "ada", &["pull", "--stall-timeout", "5"]);
    assert_eq!(pulled(&summary), [520, 0, 0, 0]);
    ["fell silent", "busy", "Going down"].iter().for_each(|it| assert_says(&summary, it));
    program.assert_numbered_once(520);
    assert_eq!(proxy.commands_with("UID FETCH 1:").len(), 1);
    let harmless =
        ["CAPABILITY", "AUTHENTICATE", "LIST", "EXAMINE", "SEARCH", "BODY.PEEK[", "LOGOUT"];
    assert!(proxy.commands_with("").iter().all(|it| harmless.iter().any(|word| it.contains(word))));

    proxy.behave();
    proxy.remote.run(0, &program, "ada", &["pull"]);
    assert_eq!(proxy.commands_with("FETCH"), [""; 0]);
}

#[test]
#[ignore = "needs Dovecot"]
fn what_the_server_lists_and_does_not_give_is_reported_and_tried_again() {
    let (dovecot, proxy, program) = with_notes(8);
    fn withhold(response: String) -> String {
        match response.split(' ').nth(1).unwrap() {
            "2" | "3" => String::new(),
            "4" => "* 4 FETCH (UID 4 BODY[] NIL)\r\n".into(),
            "5" => "* 5 FETCH (UID 5 RFC822.SIZE 500 BODY[] \"\")\r\n".into(),
            "6" => "* 6 FETCH (UID 6 BODY[] \"never closed)\r\n".into(),
            "7" => "* 7 FETCH (UID 7 RFC822.SIZE 500 BODY[] \"From: half\")\r\n".into(),
            _ => response,
        }
    }
    proxy.meddle(|command| match command.strip_prefix("UID FETCH ")?.split(' ').next()? {
        "2" => Some(Say("TAG NO The requested message could not be converted")),
        "3" => Some(Say("* BYE FETCH failed")),
        "7" => None,
        _ => Some(Edit(withhold)),
    });
    let summary = proxy.remote.run(3, &program, "ada", &["pull"]);
    assert_eq!(pulled(&summary), [3, 0, 5, 0]);
    assert_says(&summary, "UID=2: the server refused: The requested message");
    assert!(program.run(&["status"]).contains("5 messages could not be fetched"));

    dovecot.session("ada").expunge("INBOX", 6);
    proxy.behave();
    assert_eq!(pulled(&proxy.remote.run(0, &program, "ada", &["pull"])), [4, 0, 0, 1]);
    assert!(proxy.commands_with("FETCH")[0].starts_with("UID FETCH 2:5 "));
    assert_eq!((program.count("subject:note", &[]), program.count("*", &[])), (7, 7));
    assert!(!program.run(&["status"]).contains("could not be fetched"));
}

#[test]
#[ignore = "needs Dovecot"]
fn a_refused_or_incomplete_list_is_never_taken_for_an_empty_one() {
    let (_dovecot, proxy, program) = with_notes(3);
    let pull = |status| proxy.remote.run(status, &program, "ada", &["pull", "--retries", "1"]);
    proxy.spoil("LIST", &[Some(Say("TAG NO Internal error"))]);
    assert_says(&pull(1), "Internal error");
    for command in ["EXAMINE", "SEARCH"] {
        proxy.spoil(command, &[Some(Say("TAG NO Permission denied"))]);
        assert_eq!(pulled(&pull(3)), [0, 0, 1, 0]);
    }
    proxy.spoil("EXAMINE", &[Some(Say("TAG NO [UNAVAILABLE] Later")); 2]);
    assert_says(&pull(1), "gave up");
    proxy.spoil("SEARCH", &[Some(Say("* SEARCH 1 3\r\nTAG OK"))]);
    assert_eq!(pulled(&pull(3)), [2, 0, 1, 0]);
    assert_eq!(pulled(&pull(0)), [1, 2, 0, 0]);
    program.assert_numbered_once(3);
}

#[test]
#[ignore = "needs Dovecot"]
fn a_message_that_is_always_unavailable_holds_up_no_other() {
    let (dovecot, proxy, program) = with_notes(6);
    dovecot.session("ada").run("CREATE Later");
    dovecot.session("ada").append("Later", "", DATE, &note(6));
    let pull = |status| proxy.remote.run(status, &program, "ada", &["pull", "--retries", "1"]);
    let unavailable = Say("TAG NO [UNAVAILABLE] Server error while fetching messages");
    proxy.meddle(move |command| command.contains("FETCH").then_some(unavailable));
    assert_says(&pull(1), "gave up");
    proxy.meddle(move |command| {
        let uids = command.strip_prefix("UID FETCH ")?.split(' ').next()?;
        ["1:6", "2"].contains(&uids).then_some(unavailable)
    });
    assert_eq!(pulled(&pull(3)), [6, 0, 1, 0]);
    proxy.behave();
    assert_eq!(pulled(&pull(0)), [1, 0, 0, 0]);
    program.assert_numbered_once(7);
}

#[test]
#[ignore = "needs Dovecot"]
fn a_kill_new_uids_and_an_older_catalog_lose_nothing_and_double_nothing() {
    let (dovecot, proxy, program) = with_notes(3);
    let refill = |ada: &mut super::session::Session, numbers: &[usize]| {
        ada.run("CREATE Later");
        numbers.iter().for_each(|number| ada.append("Later", "", DATE, &note(*number)));
    };
    refill(&mut dovecot.session("ada"), &[3, 4, 5]);
    proxy.spoil("FETCH", &[None, Some(Stall(900))]);
    kill_at_the_stall(&proxy, &program, "ada", &["pull"]);
    assert!(program.run(&["status"]).contains("has not finished"));
    assert_eq!(pulled(&proxy.remote.run(0, &program, "ada", &["pull"])), [3, 0, 0, 0]);
    assert!(!program.run(&["status"]).contains("has not finished"));

    let mut ada = dovecot.session("ada");
    ada.run("DELETE Later");
    refill(&mut ada, &[6, 5, 4, 3]);
    let mut session = Some(ada);
    proxy.meddle(move |command| {
        let mut ada = session.take_if(|_| command.contains("FETCH"))?;
        ada.run("DELETE Later");
        refill(&mut ada, &[7, 3, 4, 5, 6]);
        Some(Say("* BYE The mailbox was deleted"))
    });
    let summary = proxy.remote.run(0, &program, "ada", &["pull"]);
    assert_eq!(pulled(&summary), [2, 3, 0, 0]);
    assert_says(&summary, "renumbered");
    program.assert_numbered_once(8);

    let older = Mailquarry::with_examples();
    fs::rename(program.path("archive/pulls"), older.path("archive/pulls")).unwrap();
    assert_eq!(pulled(&proxy.remote.run(0, &older, "ada", &["pull"])), [8, 0, 0, 0]);
}

fn with_archived_notes(count: usize) -> (Dovecot, Proxy, Mailquarry) {
    let (dovecot, proxy, program) = with_notes(0);
    program.write("ada.mbox", mbox((0..count).map(numbered)));
    program.run(&["import", "ada.mbox"]);
    (dovecot, proxy, program)
}

#[test]
#[ignore = "needs Dovecot"]
fn a_restore_adds_each_message_once_through_a_kill_and_lost_answers() {
    let (dovecot, proxy, program) = with_archived_notes(8);
    proxy.spoil("APPEND", &[None, Some(Stall(0))]);
    kill_at_the_stall(&proxy, &program, "ben", &["restore", "*"]);
    let faults =
        [Cut(0), Say("TAG NO [UNAVAILABLE] Busy"), Say("* BYE"), Say("TAG NO [TOOBIG] No")];
    proxy.spoil("APPEND", &faults.map(Some));
    let second = proxy.remote.run(3, &program, "ben", &["restore", "*"]);
    assert_eq!(restored(&second), [5, 2, 0, 1]);
    assert_says(&second, "TOOBIG");

    proxy.meddle(|command| command.contains("HEADER.FIELDS").then_some(Say("TAG OK")));
    assert_eq!(restored(&proxy.remote.run(3, &program, "ben", &["restore", "*"])), [0, 0, 0, 8]);
    proxy.spoil("APPEND", &[Some(Say("TAG NO [OVERQUOTA] Quota exceeded"))]);
    assert_says(&proxy.remote.run(1, &program, "ben", &["restore", "*"]), "the account is full");
    assert_eq!(restored(&proxy.remote.run(0, &program, "ben", &["restore", "*"])), [1, 7, 0, 0]);
    let mut texts: Vec<String> =
        dovecot.session("ben").mail().into_iter().map(|it| it.text).collect();
    texts.dedup();
    assert_eq!((texts.len(), dovecot.session("ben").mail().len()), (8, 8));
    assert!(!program.run(&["pin", "list"]).contains("restore-"));
}

#[test]
#[ignore = "needs Dovecot"]
fn a_server_that_rewrites_mail_gets_no_doubles() {
    let (dovecot, proxy, program) = with_archived_notes(3);
    proxy.meddle(|it| {
        it.starts_with("APPEND").then_some(Rewrite(|text| text.replace("Ada", "ADA")))
    });
    assert_eq!(restored(&proxy.remote.run(0, &program, "ben", &["restore", "*"])), [3, 0, 0, 0]);
    dovecot.session("ben").expunge("ada", 1);
    assert_eq!(restored(&proxy.remote.run(0, &program, "ben", &["restore", "*"])), [1, 2, 0, 0]);
    assert_eq!(dovecot.session("ben").mail().len(), 3);
}
