//! Restores in cases, over REST and in the pages.

use std::fs;

use serde_json::{Value, json};

use super::gmail_server::Gmail;
use super::proxy::{Fault, Proxy};
use super::{PASSWORD, assert_says, restored};
use crate::layers::sources;
use crate::program::{Mailquarry, numbered, text};
use crate::serving::Server;
use crate::team::Client;
use crate::waiting::{wait_for, wait_until};

const ADA: &str = "ada@example.com";

/// The case has Ada's five messages: one is privileged, one is a copy of it and one contains it.
fn with_a_case() -> (Mailquarry, [String; 2], Gmail, Proxy) {
    let program = Mailquarry::new();
    (0..3).for_each(|it| program.write(&format!("mail/ada/Inbox/{it}.eml"), numbered(it)));
    program.write("mail/ada/Kept/0.eml", numbered(0));
    let forward =
        format!("Date: 1 May 2021 10:00 +0000\nContent-Type: message/rfc822\n\n{}", numbered(0));
    program.write("mail/ada/Sent/3.eml", format!("From: ben@example.org\nSubject: Fwd\n{forward}"));
    program.write("mail/ben/Inbox/4.eml", numbered(4));
    program.run(&["import", "mail", "--custodians-from-folders"]);
    program.add_account("boss", "administrator");
    let tokens =
        [("rae", "reviewer"), ("max", "manager")].map(|it| program.add_account(it.0, it.1));
    program.add_case("Own", &["--custodian", "ada"], &["rae", "max"]);
    program.run(&["tag", "add", "Privileged", "folder:Kept", "--case", "Own"]);
    let gmail = Gmail::start();
    let proxy = Proxy::before(gmail.port);
    (program, tokens, gmail, proxy)
}

fn serve(program: &Mailquarry, proxy: &Proxy) -> Server {
    let allowed = proxy.remote.url.replace("://", "://*@example.com@");
    Server::start(
        program,
        &["--restore-to", &allowed, "--restore-ca-file", &proxy.remote.authority],
    )
}

fn settled(client: &Client, path: &str) -> Value {
    wait_for("the restore", || {
        let restore = client.get(path).json();
        (restore["state"] != "queued" && restore["state"] != "running").then_some(restore)
    })
}

#[test]
fn a_command_stops_before_privileged_mail_and_stays_in_its_case() {
    let (program, _, gmail, proxy) = with_a_case();
    let run = |status, more: &[&str]| {
        proxy.remote.run(
            status,
            &program,
            ADA,
            &[&["restore", "*", "--case", "Own"], more].concat(),
        )
    };
    assert_says(&run(1, &[]), "3 messages would give away a document that is tagged Privileged");
    assert!(gmail.account().mail.is_empty());
    assert_eq!(restored(&run(0, &["--withhold", "privileged"])), [2, 0, 3, 0]);
    assert!(gmail.account().mail.iter().all(|it| !it.text.contains("note 0")));
    assert_eq!(restored(&run(0, &["--on-privileged", "restore"])), [2, 3, 0, 0]);
    assert!(gmail.account().mail.iter().all(|it| !it.text.contains("note 4")));
}

#[test]
fn only_managers_restore_and_only_where_the_operator_allows() {
    let (program, [rae, max], gmail, proxy) = with_a_case();
    let ask = |server: &Server, token: &str, change: (&str, &str)| {
        let mut body =
            json!({"q": "*", "server": proxy.remote.url, "user": ADA, "password": PASSWORD});
        body[change.0] = change.1.into();
        server.with_token(token).json("POST", "/api/v1/restores", body)
    };
    let server = Server::start(&program, &[]);
    assert!(ask(&server, &max, ("q", "*")).problem(403).to_string().contains("--restore-to"));
    assert!(server.with_token(&max).get("/restores").text().contains("switched off"));
    drop(server);

    let (server, elsewhere) = (serve(&program, &proxy), Proxy::before(gmail.port));
    ask(&server, &rae, ("q", "*")).problem(403);
    ask(&server, &max, ("server", &elsewhere.remote.url)).problem(403);
    ask(&server, &max, ("user", "max@home.example")).problem(403);
    ask(&server, &max, ("user", "max@home.example*a@example.com")).problem(403);
    for change in [("q", "(a"), ("q", " "), ("password", ""), ("user", "a\r\nb@example.com")] {
        ask(&server, &max, change).problem(400);
    }
    let in_url = format!("/api/v1/restores?q=a&server={}&user={ADA}&password=p", proxy.remote.url);
    assert_eq!(server.with_token(&max).submit(&in_url, &[]).problem(400)["parameter"], "password");
    assert_eq!([proxy.commands_with(""), elsewhere.commands_with("")].concat(), [""; 0]);
}

#[test]
fn a_job_asks_for_a_decision_survives_a_restart_and_never_stores_the_password() {
    let (program, [_, token], gmail, proxy) = with_a_case();
    let server = serve(&program, &proxy);
    let max = server.with_token(&token);
    assert!(max.get("/?q=note").text().contains("/restores?q=note"));
    assert!(max.get("/restores?q=note").text().contains("value=\"Privileged\" checked"));
    let fields = [("q", "*"), ("server", &proxy.remote.url), ("user", ADA), ("password", PASSWORD)];
    let page = max.submit("/restores", &fields).header("location").to_owned();
    let (api, resume) = (format!("/api/v1{page}"), format!("/api/v1{page}/resume"));
    assert_eq!(settled(&max, &api)["state"], "needs_decision");
    assert!(max.get(&page).text().contains("Your decision is needed"));

    proxy.spoil("APPEND", &[Some(Fault::Stall(0))]);
    let decision = json!({"password": PASSWORD, "on_privileged": "withhold"});
    max.json("POST", &resume, decision).json();
    wait_until("the stall", || proxy.has_stalled());
    let rival = proxy.remote.run(1, &program, ADA, &["restore", "*"]);
    assert_says(&rival, "another restore to that account is running");
    let first_log = server.log();
    drop(server);

    let server = serve(&program, &proxy);
    let max = server.with_token(&token);
    assert_eq!(settled(&max, &api)["state"], "interrupted");
    max.json("POST", &resume, json!({"password": "wrong"})).json();
    assert!(settled(&max, &api)["message"].as_str().unwrap().contains("could not sign in"));
    assert_eq!(max.submit(&format!("{page}/resume"), &[("password", PASSWORD)]).status, 303);
    assert_eq!(restored(&settled(&max, &api)), [1, 1, 3, 0]);
    assert_eq!(gmail.account().mail.len(), 2);
    assert_eq!(max.get(&page).text().matches("Kept back").count(), 3);

    let trail = max.get("/api/v1/audit?case=Own&action=restore").text();
    for action in ["restore.create", "restore.stop", "restore.resume", "restore.finish"] {
        assert!(trail.contains(action), "{trail}");
    }
    let logs = [first_log, server.log()];
    drop(server);
    let files =
        sources(&program.path("archive")).into_iter().map(|it| text(&fs::read(it).unwrap()));
    assert!(files.chain(logs).all(|it| !it.contains("pässword")));
}
