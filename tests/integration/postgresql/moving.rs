use serde_json::{Value, json};

use crate::postgres_server::{Postgres, connect};
use crate::program::{Mailquarry, mbox, numbered};
use crate::serving::Server;
use crate::team::Client;

const CASE: &str = "/api/v1/cases/Acme";

/// All that a manager can read of the review state, without adding to it.
fn everything(client: &Client) -> Vec<Value> {
    let own =
        ["", "/tags", "/taggings", "/notes", "/searches", "/samples", "/reports", "/progress"];
    let shared = ["cases", "accounts", "jobs", "exports?case=Acme"];
    let paths = own.map(|it| format!("{CASE}{it}")).into_iter();
    let paths = paths.chain(shared.map(|it| format!("/api/v1/{it}")));
    paths.map(|path| client.get(&path).json()).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_move_takes_everything_once_and_retires_the_file() {
    let (postgres, mut program) = (Postgres::start(), Mailquarry::new());
    program.write("ada.mbox", mbox((0..600).map(numbered)));
    program.run(&["import", "ada.mbox"]);
    program.add_account("ada", "administrator");
    for name in ["Zeta", "Étoile", "a-z", "ab", "Acme"] {
        program.add_case(name, &[], &["ada"]);
    }
    program.run(&["tag", "add", "Hot", "*", "--case", "Acme"]);
    program.run(&[
        "export",
        "after:2020-06-01",
        "--format",
        "loadfile",
        "--out",
        "out",
        "--case",
        "Acme",
    ]);
    let old = Server::start(&program, &[]);
    let ada = old.signed_in("ada");
    ada.json("PATCH", CASE, json!({"description": "nul \u{0} and one \u{1}"})).json();
    ada.json("POST", &format!("{CASE}/notes"), json!({"text": "Zoë's", "q": "*"})).json();
    let report = json!({"name": "Round 1", "terms": "note\nzinc"});
    ada.json("POST", &format!("{CASE}/reports"), report).json();
    let before = everything(&ada);
    let anchor = program.run(&["audit", "verify"]);

    assert!(program.complaint(2, &["database", "move"]).contains("--database postgresql://"));
    let (url, used) = (postgres.create("review"), postgres.create("used"));

    let mistyped = [&to(&url)[..], &["--from", "absent.sqlite"]].concat();
    assert!(program.complaint(1, &mistyped).contains("no review database at absent.sqlite"));
    program.write("empty.sqlite", "");
    let empty = [&to(&url)[..], &["--from", "empty.sqlite"]].concat();
    assert!(program.complaint(1, &empty).contains("empty.sqlite is no review database"));
    program.run(&["case", "create", "Other", "--database", &used]);
    assert!(program.complaint(1, &to(&used)).contains("name an empty one"));

    // A copy that differs is noticed, and nothing of it stays.
    program.run(&["case", "list", "--database", &url]);
    let alter = "CREATE FUNCTION alter_it() RETURNS trigger LANGUAGE plpgsql \
        AS 'BEGIN NEW.author = ''eve''; RETURN NEW; END'; \
        CREATE TRIGGER altered BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION alter_it()";
    connect(&url).batch_execute(alter).unwrap();
    assert!(program.complaint(1, &to(&url)).contains("the table notes differs"));
    connect(&url).batch_execute("DROP TRIGGER altered ON notes").unwrap();
    assert_eq!(everything(&ada), before);

    let moved = program.json(&to(&url));
    assert_eq!(
        (&moved["copied"], &moved["audit"]["anchor"]),
        (&json!(true), &json!(anchor.trim()))
    );
    let marks = json!({"name": "marks", "rows": 600});
    assert!(moved["tables"].as_array().unwrap().contains(&marks), "{moved}");
    ada.get("/api/v1/cases").problem(503);
    assert!(program.complaint(1, &["search", "note"]).contains("was moved to postgresql://"));

    // As a kill between the copy and the retiring leaves it.
    program.alter_review_state("DROP TABLE moved_to");
    connect(&url).batch_execute("DELETE FROM audit WHERE action = 'database.move'").unwrap();
    assert_eq!(program.json(&to(&url))["copied"], false);
    assert!(program.complaint(1, &["case", "list"]).contains("was moved to"));
    assert!(program.complaint(1, &to(&postgres.create("third"))).contains("was moved to"));

    program.database = Some(url.clone());
    let new = Server::start(&program, &[]);
    assert_eq!(everything(&new.with_cookie_like(&ada)), before);
    assert_eq!(program.count("bates:* tag:Hot", &["--case", "Acme"]), 100);
    assert_eq!(program.json(&["database", "move"])["copied"], false);
    program.run(&["audit", "verify", "--anchor", &anchor]);
    let recorded = program.json(&["audit", "list", "--action", "database.move"]);
    assert_eq!(recorded["entries"].as_array().unwrap().len(), 1);

    // What shows that a trail was tampered with is moved too.
    let tampered = Mailquarry::with_examples();
    tampered.alter_review_state("UPDATE audit SET detail = '{}'");
    let url = postgres.create("tampered") + "?sslmode=disable";
    assert!(tampered.complaint(3, &to(&url)).contains("broken before the move"));
    let advice = tampered.complaint(1, &["case", "list"]);
    assert!(advice.contains(&format!("was moved to {url};")), "{advice}");
    let verdict = tampered.complaint(1, &["audit", "verify", "--database", &url]);
    assert!(verdict.contains("Entry 1 has been changed"), "{verdict}");
}

fn to(url: &str) -> [&str; 4] {
    ["database", "move", "--database", url]
}
