//! Two servers with one archive and one database, and a cache each, as on two machines.

use std::fs;

use serde_json::{Value, json};

use super::examples_with;
use crate::postgres_server::Postgres;
use crate::program::{Mailquarry, mbox, numbered};
use crate::serving::Server;
use crate::team::{Client, PASSWORD};
use crate::waiting::wait_for;

const CASE: &str = "/api/v1/cases/Acme";

fn server(program: &Mailquarry, cache: &str, workers: &str) -> Server {
    Server::start(program, &["--cache", cache, "--workers", workers])
}

fn total(client: &Client, query: &str) -> u64 {
    let found = client.get(&format!("/api/v1/search?case=Acme&limit=0&q={query}")).json();
    found["total"].as_u64().unwrap()
}

fn when_done(client: &Client, path: &str) -> Value {
    let job = wait_for(path, || Some(client.get(path).json()).filter(|it| !it["ended"].is_null()));
    assert_eq!(job["state"], "done", "{job}");
    job
}

#[test]
#[ignore = "needs PostgreSQL"]
fn they_share_logins_tags_and_the_audit_trail() {
    let postgres = Postgres::start();
    let program = examples_with(&postgres.create("review"));
    let (one, two) = (server(&program, "one", "0"), server(&program, "two", "0"));
    let root = program.add_account("root", "administrator");
    program.add_account("rae", "reviewer");
    program.add_case("Acme", &[], &["rae"]);
    two.get("/api/v1/me").problem(401);
    let here = one.signed_in("rae");
    let there = two.with_cookie_like(&here);
    assert_eq!(there.get("/api/v1/me").json()["name"], "rae");

    // Each change reaches the other server, though that has just read the tag.
    let (ledger, both) = (total(&here, "ledger"), total(&here, "ledger+OR+lunch"));
    let tag = |client: &Client, body| client.json("POST", &format!("{CASE}/taggings"), body).json();
    let assert_hot = |count| assert_eq!([&here, &there].map(|it| total(it, "tag:Hot")), [count; 2]);
    assert!(0 < ledger && ledger < both);
    assert_hot(0);
    tag(&here, json!({"tag": "Hot", "q": "ledger"}));
    assert_hot(ledger);
    let lunch = tag(&there, json!({"tag": "Hot", "q": "lunch"}));
    assert_hot(both);
    let undo = format!("{CASE}/taggings/{}/undo", lunch["id"].as_str().unwrap());
    here.json("POST", &undo, json!({})).json();
    assert_hot(ledger);
    program.run(&["tag", "remove", "Hot", "*", "--case", "Acme", "--scope", "document"]);
    assert_hot(0);

    let searches = || program.run(&["audit", "export", "--action", "search"]).lines().count();
    let earlier = searches();
    std::thread::scope(|scope| {
        for client in [&here, &there, &here, &there, &here, &there] {
            scope.spawn(move || (0..8).for_each(|_| assert_eq!(total(client, "ledger"), ledger)));
        }
    });
    assert_eq!(searches(), earlier + 48);
    assert_eq!(two.with_token(&root).get("/api/v1/audit/verify").json()["intact"], true);

    let narrower = json!({"query": "lunch"});
    one.with_token(&root).json("PATCH", CASE, narrower).json();
    assert_eq!(total(&there, "*"), program.count("lunch", &[]));
    assert_eq!(there.submit("/logout", &[]).status, 303);
    here.get("/api/v1/me").problem(401);
    for server in [&one, &two, &one, &two, &one] {
        assert_eq!(server.try_password("rae", "not the password").status, 401);
    }
    assert_eq!([&one, &two].map(|it| it.try_password("rae", PASSWORD).status), [429; 2]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn one_imports_what_the_other_received_and_finishes_the_export_that_it_died_in() {
    const EACH: usize = 200;
    let (postgres, mut program) = (Postgres::start(), Mailquarry::new());
    program.database = Some(postgres.create("review"));
    let receiver = Server::start(&program, &["--create", "--cache", "one", "--workers", "0"]);
    let token = program.add_account("root", "administrator");
    let upload = |(number, custodian)| {
        let path = format!("/api/v1/uploads?custodian={custodian}&name=mail.mbox");
        let mail = mbox((number * EACH..(number + 1) * EACH).map(numbered));
        let bytes = ("content-type", "application/octet-stream");
        let answer = receiver.with_token(&token).send("POST", &path, bytes, &mail);
        answer.header("location").to_owned()
    };
    let uploads = [(0, "ada"), (1, "ben"), (2, "cy")].map(upload);
    drop(receiver);
    let (doomed, other) = (server(&program, "two", "1"), server(&program, "three", "1"));
    uploads.iter().for_each(|job| drop(when_done(&other.with_token(&token), job)));
    program.assert_numbered_once(3 * EACH);
    drop(other);

    let request = json!({"q": "*", "format": "loadfile", "part_bytes": 3072});
    let answer = doomed.with_token(&token).json("POST", "/api/v1/exports", request);
    let export = answer.header("location").to_owned();
    let id = export.rsplit('/').next().unwrap();
    let entries = || fs::read_dir(program.path("archive/exports").join(id)).map(Iterator::count);
    wait_for("the first parts", || entries().ok().filter(|count| *count > 6));
    drop(doomed);

    let survivor = server(&program, "three", "2");
    let client = survivor.with_token(&token);
    client.get(&format!("{export}/download")).problem(409);
    // In place of the half minute after which the dead server's lease ends.
    program.alter_review_state("UPDATE tasks SET due = 1");
    let job = when_done(&client, &format!("/api/v1/jobs/{id}"));
    assert!(job["tasks"].as_array().unwrap().iter().any(|task| task["attempt"] == 2), "{job}");

    // The same export without a break, from a database that has given no Bates numbers.
    let unbroken = ["export", "*", "--format", "loadfile", "--part-size", "3K", "--out", "out"];
    program.run(&[&unbroken[..], &["--database", "unused.sqlite"]].concat());
    let bystander = server(&program, "four", "0");
    for file in ["SHA256SUMS", "production.dat"] {
        let served = bystander.with_token(&token).get(&format!("{export}/download?file={file}"));
        assert_eq!(served.text(), fs::read_to_string(program.path("out").join(file)).unwrap());
    }
    assert_eq!(program.count("bates:*", &[]), 3 * EACH as u64);
    program.run(&["audit", "verify"]);
}
