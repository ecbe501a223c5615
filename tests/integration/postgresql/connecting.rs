use std::collections::HashSet;
use std::net::TcpListener;
use std::time::Duration;

use serde_json::json;

use super::examples_with;
use crate::postgres_server::{PASSWORD, Postgres, USER, connect};
use crate::program::{Mailquarry, text};
use crate::serving::Server;

const IN_A_URL: &str = "p%40ss%2Fw0rd%20of%20the%20database";

/// The exit status of `case list`, and all that it says.
fn list_cases(program: &Mailquarry, url: &str, variables: &[(&str, &str)]) -> (i32, String) {
    let mut command = program.command(&["case", "list", "--database", url]);
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let said = text(&output.stdout) + &text(&output.stderr);
    assert!(!said.contains("w0rd"), "{said}");
    (output.status.code().unwrap(), said)
}

#[track_caller]
fn assert_refused((status, said): (i32, String), expected: i32, cause: &str) {
    assert!(status == expected && said.contains(cause), "{status}: {said}");
}

#[test]
fn a_wrong_url_is_refused_and_no_password_is_shown() {
    let program = Mailquarry::with_examples();
    for (url, cause) in [
        ("postgresql://ada:pass/w0rd@127.0.0.1/review", "%2F"),
        ("postgresql://ada:w0rd@127.0.0.1:port/review", "port"),
        ("postgres://127.0.0.1/review?password=w0rd&sslmode=prefer", "verify-full or disable"),
        ("postgresql://ada:w0rd@127.0.0.1/review?colour=red", "colour"),
        ("postgresql:/ada:w0rd@127.0.0.1/review", "expected postgresql://"),
        ("mysql://ada:w0rd@127.0.0.1/review", "expected postgresql://"),
        ("host=127.0.0.1 password=w0rd", "expected postgresql://"),
        ("Host=127.0.0.1;Password=w0rd", "expected postgresql://"),
        ("ada:w0rd@127.0.0.1/review", "expected postgresql://"),
        ("ada@127.0.0.1/review", "expected postgresql://"),
        ("127.0.0.1:5432/review", "expected postgresql://"),
    ] {
        assert_refused(list_cases(&program, url, &[]), 2, cause);
    }
    for file in ["./ada@home.sqlite", "sqlite:a=b.sqlite", "backups/12:00.sqlite"] {
        assert_eq!(list_cases(&program, file, &[]).0, 0, "{file}");
    }
    let mut help = program.command(&["--help"]);
    help.env("MAILQUARRY_DATABASE", "postgresql://ada:w0rd@127.0.0.1/review");
    assert!(!text(&help.output().unwrap().stdout).contains("w0rd"));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgresql://ada:w0rd@{}/a?connect_timeout=1", silent.local_addr().unwrap());
    assert_refused(list_cases(&program, &url, &[]), 1, "does not answer");
}

#[test]
fn no_hold_changes_while_that_cannot_be_recorded() {
    let program = Mailquarry::with_examples();
    program.run(&["hold", "place", "Eskbridge"]);
    let before = program.run(&["hold", "list"]);
    let down = format!("postgresql://ada@/review?host={}", program.path("no-socket").display());
    for [what, verb, name] in
        [["hold", "release", "Eskbridge"], ["hold", "place", "Other"], ["pin", "release", "any"]]
    {
        let said = program.complaint(1, &[what, verb, name, "--database", &down]);
        assert!(said.contains("cannot use the review database"), "{said}");
    }
    assert_eq!(program.run(&["hold", "list"]), before);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_server_is_given_its_password_and_must_prove_who_it_is() {
    let (mut postgres, program) = (Postgres::start(), Mailquarry::with_examples());
    postgres.create("review");
    let (url, right) = (postgres.tcp_url("review"), [("MAILQUARRY_DATABASE_PASSWORD", PASSWORD)]);
    program.write("password", format!("{PASSWORD}\r\n"));
    let list = |url: &str, variables: &[(&str, &str)]| list_cases(&program, url, variables);
    assert_refused(list(&url, &[]), 1, "--database-password-file");
    assert_refused(list(&url.replace('@', ":w0rd@"), &[]), 1, "password authentication failed");
    assert_eq!(list(&url, &right).0, 0);
    assert_eq!(list(&url, &[("MAILQUARRY_DATABASE_PASSWORD_FILE", "password")]).0, 0);
    assert_eq!(list(&url.replace('@', &format!(":{IN_A_URL}@")), &[]).0, 0);
    assert_eq!(list(&format!("{url}?password={IN_A_URL}"), &[]).0, 0);
    assert_eq!(list(&format!("{url}?sslmode=Disable"), &right).0, 0);
    let socket = postgres.socket_url("review");
    let (folder, port) = socket.split_once('@').unwrap().1.split_once(':').unwrap();
    assert_eq!(list(&format!("postgresql://{USER}@:{port}?host={folder}"), &[]).0, 0);
    connect(&socket).batch_execute("CREATE ROLE guest LOGIN").unwrap();
    let as_guest = socket.replacen(USER, "guest", 1);
    assert_refused(list(&as_guest, &[]), 1, "should own the database");
    assert_refused(list(&postgres.tcp_url("absent"), &right), 1, "\"absent\" does not exist");
    let latin = "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'";
    connect(&postgres.socket_url("postgres")).batch_execute(latin).unwrap();
    assert_refused(list(&postgres.socket_url("latin"), &[]), 1, "must be UTF8");

    let certify = |name: &str, host: &str| {
        let made = rcgen::generate_simple_self_signed([host.to_owned()]).unwrap();
        program.write(name, made.cert.pem());
        made.cert.pem() + &made.signing_key.serialize_pem()
    };
    let own = postgres.write("server.pem", &certify("trusted.pem", "127.0.0.1"));
    certify("other.pem", "127.0.0.1");
    let trusting = |file: &str| format!("{url}?sslmode=verify-full&sslrootcert={file}");
    assert_refused(list(&trusting("trusted.pem"), &right), 1, "does not support TLS");
    let rules = "local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n";
    let rules = format!("hba_file={}", postgres.write("rules", rules));
    postgres.crash();
    let (certificate, key) = (format!("ssl_cert_file={own}"), format!("ssl_key_file={own}"));
    postgres.resume(&["ssl=on", &certificate, &key, &rules]);
    assert_eq!(list(&trusting("trusted.pem"), &right).0, 0);
    assert_refused(list(&url, &right), 1, "no encryption");
    assert_refused(list(&trusting("other.pem"), &right), 1, "certificate");
    assert_refused(list(&format!("{url}?sslmode=require"), &right), 1, "TLS handshake");
    let renamed = trusting("trusted.pem").replace("127.0.0.1", "localhost");
    assert_refused(list(&format!("{renamed}&hostaddr=127.0.0.1"), &right), 1, "not valid for name");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_outlasts_a_crash_of_the_database_and_answers_nothing_without_it() {
    let mut postgres = Postgres::start();
    let url = postgres.create("review");
    let program = examples_with(&url);
    let token = program.add_account("ada", "administrator");
    program.add_case("Acme", &[], &[]);
    let server = Server::start(&program, &["--workers", "0"]);
    let ada = server.with_token(&token);
    let tagging = json!({"tag": "Hot", "q": "ledger"});
    let tagged = ada.json("POST", "/api/v1/cases/Acme/taggings", tagging).json()["changed"].clone();
    let hot = "/api/v1/search?case=Acme&q=tag:Hot";

    // More requests at once than the server has connections.
    std::thread::scope(|scope| {
        (0..30).for_each(|_| drop(scope.spawn(|| ada.get("/api/v1/cases").json())));
    });
    let count = "SELECT COUNT(*) FROM pg_stat_activity WHERE application_name = 'mailquarry'";
    assert!((2..=11).contains(&connect(&url).query_one(count, &[]).unwrap().get::<_, i64>(0)));
    let total = ada.get(hot).json()["total"].clone();
    assert!(tagged.as_u64() > Some(0) && total == program.count("ledger", &[]));

    postgres.crash();
    postgres.resume(&[]);
    assert_eq!(ada.get(hot).json()["total"], total);

    postgres.crash();
    let refusal = ada.get(hot).problem(503).to_string();
    assert!(!refusal.contains("postgresql://") && server.log().contains("postgresql://"));
    assert_eq!(ada.get("/cases").status, 503);
    assert!(program.complaint(1, &["search", "ledger"]).contains("the review database"));
    assert!(program.complaint(0, &["reindex"]).contains("not in the audit trail"));

    postgres.resume(&["log_statement=all"]);
    let found = ada.get(hot).json();
    assert_eq!(found["total"], total);
    let id = found["hits"][0]["id"].as_str().unwrap();
    let asked = postgres.log().len();
    assert_eq!(ada.get(&format!("/?case=Acme&q=tag:Hot&open={id}")).status, 200);
    let statements = &postgres.log()[asked..];
    assert_eq!(statements.matches("created FROM cases").count(), 1, "{statements}");
    assert!(!statements.contains("FROM marks WHERE tag"), "{statements}");
    program.run(&["audit", "verify"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_writer_waits_for_its_turn_only_once() {
    let postgres = Postgres::start();
    let url = postgres.create("review");
    let program = examples_with(&url);
    let token = program.add_account("ada", "administrator");
    let server = Server::start(&program, &["--workers", "0"]);
    let ada = server.with_token(&token);
    let create = |name: &str| ada.json("POST", "/api/v1/cases", json!({ "name": name })).status;
    let success = create("First");
    assert!(success < 300, "{success}");

    let mut other = connect(&url);
    let turn = i64::from_be_bytes(*b"mquarry1");
    other.batch_execute(&format!("SELECT pg_advisory_lock({turn})")).unwrap();
    std::thread::scope(|scope| {
        let request = scope.spawn(|| create("Second"));
        // Ends each wait as its time limit would.
        let cancel = "SELECT pid, pg_cancel_backend(pid) FROM pg_locks \
            WHERE locktype = 'advisory' AND NOT granted";
        let mut cancelled = HashSet::new();
        while !request.is_finished() {
            let rows = other.query(cancel, &[]).unwrap();
            cancelled.extend(rows.iter().map(|row| row.get::<_, i32>(0)));
            std::thread::sleep(Duration::from_millis(20));
        }
        assert_eq!((request.join().unwrap(), cancelled.len()), (503, 1));
    });
    other.batch_execute("SELECT pg_advisory_unlock_all()").unwrap();
    assert_eq!(create("Second"), success);
}
