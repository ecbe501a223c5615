//! Mail per custodian, problems and progress; metrics and the log.

use std::process::Stdio;

use regex::Regex;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::program::{Mailquarry, eml, mbox, numbered};
use crate::serving::{FORM, JSON, Server, UNREADABLE};
use crate::uploads::{ended, signal, upload};
use crate::waiting::wait_until;

fn with_gaps() -> Mailquarry {
    let program = Mailquarry::new();
    let dates = ["2020-01-10T12:00:00Z", "2020-01-31T23:30:00Z", "2020-04-01T12:00:00Z", "never"];
    program.write("mail/ada.mbox", mbox(dates.iter().map(|date| eml(date, date, "gas"))));
    program.write("mail/ADA/1.eml", eml("late", "2021-02-03T12:00:00Z", "gas"));
    program.write("mail/<b>ben/1.eml", UNREADABLE);
    let locked = "Subject: locked

-----BEGIN PGP MESSAGE-----

hQEMA
-----END PGP MESSAGE-----
";
    program.write("mail/<b>ben/2.eml", locked);
    program.run(&["import", "mail", "--custodians-from-folders"]);
    program
}

/// Checks that each number which links to a search is that search's total, and gives them.
fn linked_counts(server: &Server, page: &str) -> Vec<u64> {
    let link = Regex::new(r#"<a href="/\?(q=[^"]+)">(\d+)[ <]"#).unwrap();
    let page = server.get(page);
    assert_eq!(page.status, 200, "{}", page.text());
    let check = |found: regex::Captures| {
        let (query, count) = (found[1].replace("&#38;", "&"), found[2].parse().unwrap());
        assert_eq!(
            server.get(&format!("/api/v1/search?{query}")).json()["total"],
            count,
            "{query}"
        );
        count
    };
    link.captures_iter(&page.text()).map(check).collect()
}

#[test]
fn coverage_counts_each_period_and_names_the_gaps() {
    let program = with_gaps();
    let server = Server::start(&program, &[]);
    let coverage = server.get("/api/v1/coverage").json();
    assert_eq!(coverage["messages"], 7);
    let ada = json!({
        "name": "ADA", "messages": 5, "undated": 1,
        "periods": [
            { "start": "2020-01-01", "messages": 2 },
            { "start": "2020-04-01", "messages": 1 },
            { "start": "2021-02-01", "messages": 1 },
        ],
        "gaps": [{ "from": "2020-02-01", "to": "2020-03-31" }, { "from": "2020-05-01", "to": "2021-01-31" }],
    });
    assert_eq!(coverage["custodians"][1], ada);
    let ada_in = |query: &str| {
        server.get(&format!("/api/v1/coverage?{query}")).json()["custodians"][1].clone()
    };
    assert_eq!(
        ada_in("tz=Europe/Berlin")["gaps"][0],
        json!({ "from": "2020-03-01", "to": "2020-03-31" })
    );
    assert_eq!(ada_in("interval=year")["gaps"], json!([]));
    server.get("/api/v1/coverage?dedupe=true").problem(400);

    let overview = server.get("/archive").text();
    assert!(overview.contains("11 empty months") && !overview.contains("<b>ben"), "{overview}");
    assert_eq!(linked_counts(&server, "/archive/custodian?name=ada"), [1, 2, 1, 1]);
    assert!(server.get("/archive/custodian?name=ada").text().contains("May 2020 to January 2021"));
    let problems = linked_counts(&server, "/archive/problems");
    assert_eq!(problems, [2, 1, 1, 1, 1]);
}

#[test]
fn a_member_sees_only_the_cases_mail_and_none_of_the_administrators_pages() {
    let program = with_gaps();
    let server = Server::start(&program, &[]);
    let job = upload(&server, "secret.mbox", mbox((0..2).map(numbered)));
    ended(&server, &job);
    program.add_account("root", "administrator");
    let bearer = format!("Bearer {}", program.add_account("mia", "manager"));
    let scope =
        ["--custodian", "ada", "--custodian", "cy", "--from", "2020-03-15", "--to", "2020-06-15"];
    program.add_case("Spring", &scope, &["mia"]);
    let get = |path: &str| server.send("GET", path, &[("authorization", &bearer)], "");
    let coverage = get("/api/v1/coverage").json();
    let gap = |from, to| json!({ "from": from, "to": to });
    let wanted = json!([
        {
            "name": "ada", "messages": 1, "undated": 0,
            "periods": [{ "start": "2020-04-01", "messages": 1 }],
            "gaps": [gap("2020-03-01", "2020-03-31"), gap("2020-05-01", "2020-06-30")],
        },
        { "name": "cy", "messages": 0, "undated": 0, "periods": [], "gaps": [gap("2020-03-01", "2020-06-30")] },
    ]);
    assert_eq!(coverage["custodians"], wanted);
    for page in ["/archive", "/archive/problems", "/archive/custodian?name=ada", "/archive/jobs"] {
        let page = get(page);
        let leaks = ["ben<", "Ada Lind", "secret", ">2021"].map(|word| page.text().contains(word));
        assert!(page.status == 200 && leaks == [false; 4], "{}", page.text());
    }
    assert_eq!(get("/api/v1/jobs").json()["jobs"], json!([]));
    for (path, status) in [
        ("/archive/custodian?name=Ada+Lind", 404),
        ("/archive/imports", 403),
        ("/metrics", 403),
        (&job, 404),
        (&format!("{job}/notices"), 404),
    ] {
        assert_eq!(get(path).status, status, "{path}");
    }
    let post = |path: &str| server.send("POST", path, &[("authorization", &bearer), FORM], "");
    post("/api/v1/uploads?custodian=ada&name=a.eml").problem(403);
    post(&format!("{job}/retry")).problem(404);
}

#[test]
fn commands_show_their_progress_and_a_killed_one_shows_as_interrupted() {
    let program = Mailquarry::new();
    program.write("mail/ada.mbox", mbox((0..1500).map(numbered)));
    program.write("mail/notes.txt", "shopping list");
    program.run(&["import", "mail", "--no-index"]);
    let server = Server::start(&program, &[]);
    let newest = || server.get("/api/v1/jobs?kind=command").json()["jobs"][0].clone();
    let import = newest();
    assert_eq!(
        json!([import["state"], import["tasks"][0]["output"]["added"]]),
        json!(["done", 1500])
    );
    assert!(
        server
            .get(&format!("/archive/jobs/{}", import["id"].as_str().unwrap()))
            .text()
            .contains("notes.txt")
    );
    assert!(server.get("/archive/imports").text().contains("1,500 cannot be searched yet"));

    program.run(&["index"]);
    let mut reindex = program.command(&["reindex"]).stderr(Stdio::null()).spawn().unwrap();
    let has_begun = || !server.get("/api/v1/status").json()["reindex"].is_null();
    wait_until("the reindex", has_begun);
    let running = newest();
    assert_eq!(json!([running["title"], running["state"]]), json!(["Reindex", "running"]));
    reindex.kill().unwrap();
    reindex.wait().unwrap();
    wait_until("the death to be seen", || newest()["state"] == "interrupted");
    let page = server.get("/archive/imports").text();
    assert!(page.contains("Interrupted") && page.contains("A reindex is building"), "{page}");
    server
        .post(&format!("/api/v1/jobs/{}/cancel", running["id"].as_str().unwrap()), FORM, "")
        .problem(409);
}

#[test]
fn metrics_and_the_log_name_routes_and_never_what_was_asked() {
    let program = Mailquarry::with_examples();
    let mut server = Server::start(&program, &["--log-format", "json", "--log-level", "debug"]);
    server.get("/api/v1/search?q=eskbridge").json();
    server.get("/api/v1/search?q=eskbridge+AND+(").problem(400);
    server.post("/api/v1/search", JSON, r#"{"q": "eskbridge"}"#).json();
    server.get("/eskbridge/1");
    server.get("/api/v1/jobs/esk%62ridge/notices");
    server.send("GET", &format!("/?token={}", server.token), &[], "");
    assert_eq!(server.send("GET", "/metrics", &[], "").status, 401);

    let metrics = server.get("/metrics");
    assert!(metrics.header("content-type").starts_with("application/openmetrics-text"));
    let (metrics, messages) = (metrics.text(), program.count("*", &[]));
    for line in [
        r#"mailquarry_http_requests_total{route="/api/v1/search",method="GET",status="200"} 1"#,
        r#"mailquarry_http_requests_total{route="other",method="GET",status="404"} 1"#,
        r#"mailquarry_http_request_duration_seconds_count{route="/api/v1/search"} 3"#,
        r#"mailquarry_jobs{kind="command",state="done"} 1"#,
        r#"mailquarry_http_request_duration_seconds_count{route="/api/v1/jobs/{job}/notices"} 1"#,
        "mailquarry_http_requests_running 1",
        &format!("mailquarry_messages {messages}"),
        "# EOF",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in {metrics}");
    }

    signal(&server, Signal::TERM);
    assert!(server.process.wait().unwrap().success());
    let log = server.log();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let refused = events.iter().find(|event| event["status"] == 400).unwrap();
    assert_eq!(
        json!([refused["route"], refused["address"]]),
        json!(["/api/v1/search", "127.0.0.1"])
    );
    assert_eq!(events.last().unwrap()["message"], "Stopped");
    for text in [log, metrics] {
        assert!(!text.contains("eskbridge") && !text.contains(&server.token), "{text}");
    }
}
