//! The audit trail.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::program::Mailquarry;
use crate::serving::Server;

fn entries(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// As the manual says to compute it.
fn hash_of(entry: &Value) -> String {
    let texts =
        ["time", "account", "address", "case_id", "case_name", "action", "detail", "previous"];
    let texts = texts.map(|name| format!("{}\n", entry[name].as_str().unwrap())).concat();
    hex::encode(Sha256::digest(format!("{}\n{texts}", entry["number"])))
}

#[test]
fn a_days_work_is_recorded_and_can_be_filtered_and_exported() {
    let program = Mailquarry::with_examples();
    program.add_account("ada", "administrator");
    program.add_account("=max", "manager");
    program.add_case("A", &[], &["=max"]);
    program.add_case("B", &[], &[]);
    let server = Server::start(&program, &[]);
    let max = server.signed_in("=max");
    let found = max.get("/api/v1/search?q=ledger").json();
    let id = found["hits"][0]["id"].as_str().unwrap();
    max.get(&format!("/api/v1/messages/{id}")).json();
    assert_eq!(max.get(&format!("/api/v1/messages/{id}/raw")).status, 200);
    max.json("POST", "/api/v1/cases/A/taggings", json!({"tag": "Hot", "id": [id]})).json();
    program.count("ledger", &["--case", "B"]);

    let own = entries(&program.run(&["audit", "export", "--account", "=MAX"]));
    let actions: Vec<_> = own.iter().map(|entry| &entry["action"]).collect();
    assert_eq!(json!(actions), json!(["login", "search", "view", "download", "tag.add"]));
    let search: Value = serde_json::from_str(own[1]["detail"].as_str().unwrap()).unwrap();
    assert_eq!((&search["query"], &search["total"]), (&json!("ledger"), &found["total"]));
    assert_eq!((&own[1]["address"], &own[1]["case_name"]), (&json!("127.0.0.1"), &json!("A")));

    let listed = |filter: &str| max.get(&format!("/api/v1/audit?{filter}")).json();
    let count = |filter: &str| listed(filter)["entries"].as_array().unwrap().len();
    assert_eq!([count("action=search"), count("action=TAG"), count("action=ta")], [1, 1, 0]);
    assert_eq!(
        [count(&format!("action=view&text={id}")), count("text=%25"), count("to=2020")],
        [1, 0, 0]
    );
    let next = &listed("limit=1")["next"];
    assert_eq!(listed(&format!("limit=1&before={next}"))["entries"][0]["action"], "download");
    max.get("/api/v1/audit?case=B").problem(404);

    let csv = max.get("/api/v1/audit?format=csv").text();
    let rows: Vec<_> =
        csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), count(""));
    assert_eq!((&rows[rows.len() - 1][2], &rows[rows.len() - 1][6]), ("'=max", "audit.export"));
}

#[test]
fn searches_at_the_same_time_make_one_chain_and_tampering_shows() {
    let program = Mailquarry::with_examples();
    let server = Server::start(&program, &[]);
    std::thread::scope(|scope| {
        scope.spawn(|| (0..4).for_each(|_| assert!(program.count("ledger", &[]) > 0)));
        for _ in 0..4 {
            scope.spawn(|| {
                (0..9).for_each(|_| drop(server.get("/api/v1/search?q=ledger&limit=0").json()))
            });
        }
    });
    let all = entries(&server.get("/api/v1/audit?format=jsonl").text());
    assert_eq!(all.len(), 42);
    assert!(all.iter().all(|entry| entry["hash"] == hash_of(entry)));
    assert!(all.windows(2).all(|pair| pair[0]["hash"] == pair[1]["previous"]));
    let anchor = program.run(&["audit", "verify"]);

    let mut forged = all[19].clone();
    forged["detail"] = json!("{}");
    for (statement, fault) in [
        ("DELETE FROM audit WHERE number > 39".to_owned(), "ends before the anchor"),
        ("DELETE FROM audit WHERE number = 30".to_owned(), "Entry 30 is missing"),
        (
            "UPDATE audit SET detail = '{}' WHERE number = 20".to_owned(),
            "Entry 20 has been changed",
        ),
        (
            format!("UPDATE audit SET hash = '{}' WHERE number = 20", hash_of(&forged)),
            "Entry 21 does not follow",
        ),
    ] {
        program.alter_review_state(&statement);
        let complaint = program.complaint(1, &["audit", "verify", "--anchor", &anchor]);
        assert!(complaint.contains(fault), "{complaint}");
    }
    assert_eq!(server.get("/api/v1/audit/verify").json()["intact"], false);
}

#[test]
fn the_database_can_lie_elsewhere_and_a_search_makes_none() {
    let program = Mailquarry::with_examples();
    let elsewhere = ["--database", "elsewhere/review.db"];
    program.count("ledger", &elsewhere);
    assert!(!program.path("elsewhere").exists());
    program.add_case("A", &elsewhere, &[]);
    assert!(program.path("elsewhere/review.db").exists());
    assert_eq!(program.json(&["case", "list"]), json!([]));
}

#[test]
fn filters_ignore_letter_case_in_every_script() {
    let program = Mailquarry::with_examples();
    let token = program.add_account("Émile", "administrator");
    let server = Server::start(&program, &[]);
    for query in ["%22M%C3%9CLLER%22", "ledger", "m%C3%BCller"] {
        server.with_token(&token).get(&format!("/api/v1/search?q={query}")).json();
    }
    let count = |filter: &[&str]| {
        entries(&program.run(&[&["audit", "export", "--action", "search"], filter].concat())).len()
    };
    assert_eq!([count(&["--account", "émile"]), count(&["--account", "emile"])], [3, 0]);
    assert_eq!([count(&["--text", "Müller"]), count(&["--text", "\"müller\""])], [2, 1]);
    let page = program.json(&["audit", "list", "--account", "émile", "--limit", "2"]);
    assert_eq!(page["next"], page["entries"][1]["number"]);
}

#[test]
fn commands_that_change_what_a_case_sees_are_recorded() {
    let program = Mailquarry::with_examples();
    program.run(&["custodian", "merge", "maren-voss", "owen-calloway"]);
    program.run(&["reindex", "--rollback"]);
    let trail = entries(&program.run(&["audit", "export", "--action", "command"]));
    let titles = ["Import", "Merge the custodian maren-voss into owen-calloway", "Roll the index"];
    assert_eq!(trail.len(), titles.len());
    for (entry, title) in trail.iter().zip(titles) {
        assert!(entry["detail"].as_str().unwrap().contains(title), "{entry}");
    }
}
