use std::fs;

use serde_json::{Value, json};

use crate::program::{FIXTURES, Mailquarry, eml, mbox, text};

fn with_bodies(bodies: &[(&str, &str)]) -> Mailquarry {
    let program = Mailquarry::new();
    program.write("ada.mbox", mbox(bodies.iter().map(|(date, body)| eml("note", date, body))));
    program.run(&["import", "ada.mbox"]);
    program
}

fn strings(value: &Value) -> Vec<&str> {
    value.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

#[test]
fn each_invented_case_gives_its_totals() {
    let listing = fs::read_to_string(format!("{FIXTURES}/cases/cases.jsonl")).unwrap();
    for case in listing.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (program, name) = (Mailquarry::new(), case["case"].as_str().unwrap());
        for arguments in case["imports"].as_array().unwrap().iter().map(strings) {
            program.run(
                &[
                    &["import", &format!("{FIXTURES}/cases/{name}/{}", arguments[0])],
                    &arguments[1..],
                ]
                .concat(),
            );
        }
        for row in case["expect"].as_array().unwrap() {
            let (query, flags) = (row["query"].as_str().unwrap(), strings(&row["flags"]));
            match row["total"].as_u64() {
                Some(total) => {
                    assert_eq!(program.count(query, &flags), total, "{name}: {query} {flags:?}")
                }
                None => assert!(
                    program
                        .complaint(2, &[&["search", query], &flags[..]].concat())
                        .contains("column")
                ),
            }
        }
    }
}

#[test]
fn a_hit_says_which_attachment_matched_and_that_can_be_read_and_downloaded() {
    let program = Mailquarry::new();
    program.run(&["import", &format!("{FIXTURES}/cases/family-scope/1.eml")]);
    let hit = &program.hits("yarrow", &[])[0];
    let attachment = &hit["matched_attachments"][0];
    assert_eq!(hit["snippet_from"], *attachment);
    assert!(
        hit["snippet_parts"]
            .as_array()
            .unwrap()
            .contains(&json!({"text": "yarrow", "mark": "term"}))
    );
    assert!(program.run(&["show", attachment["id"].as_str().unwrap()]).contains("yarrow"));
    assert!(text(&program.raw(&attachment["id"])).contains("yarrow"));
}

#[test]
fn duplicates_name_the_custodians_of_the_other_copies() {
    let program = Mailquarry::new();
    for (custodian, body) in [
        ("cy", "harbour  dues"),
        ("ada", "harbour\ndues"),
        ("ben", "harbour dues"),
        ("dee", "harbour fees"),
    ] {
        program.write("1.eml", eml("note", "2020-01-01", body));
        program.run(&["import", "1.eml", "--custodian", custodian]);
    }
    let hits = program.hits("dues", &["--dedupe"]);
    assert_eq!(
        (hits.len(), &hits[0]["custodian"], &hits[0]["duplicate_custodians"]),
        (1, &json!("cy"), &json!(["ada", "ben"]))
    );
    assert_eq!(program.count("harbour", &["--dedupe"]), 2);
}

#[test]
fn dates_warn_of_the_undated_mail_that_they_leave_out() {
    let program = with_bodies(&[("2020-01-01", "alder"), ("never", "alder"), ("never", "birch")]);
    assert!(
        program
            .complaint(0, &["search", "alder after:2019-01-01"])
            .contains("leave out 1 undated message ")
    );
    assert_eq!(program.complaint(0, &["search", "cedar after:2019-01-01"]), "");
}

#[test]
fn a_search_with_dates_opens_only_its_periods() {
    let program =
        with_bodies(&[("2020-01-31T23:59:59Z", "alder"), ("2020-02-01T00:00:00Z", "alder")]);
    let mut segments =
        fs::read_dir(program.path("archive/segments")).unwrap().map(|it| it.unwrap().path());
    fs::remove_file(segments.find(|it| it.to_str().unwrap().contains("2020-02-01_")).unwrap())
        .unwrap();
    assert_eq!(program.count("alder before:2020-02-01", &[]), 1);
    assert!(program.complaint(1, &["search", "alder"]).contains("2020-02-01_"));
}

#[test]
fn the_histogram_counts_days_in_the_users_zone() {
    let program = with_bodies(&[
        ("2020-01-31T20:00:00Z", "a"),
        ("2020-04-02T00:00:00Z", "b"),
        ("never", "c"),
    ]);
    let histogram =
        &program.json(&["search", "*", "--histogram", "month", "--tz", "Asia/Tokyo"])["histogram"];
    let buckets = json!([{"start": "2020-02-01", "count": 1}, {"start": "2020-03-01", "count": 0}, {"start": "2020-04-01", "count": 1}]);
    assert_eq!((&histogram["buckets"], &histogram["undated"]), (&buckets, &json!(1)));
    assert_eq!(program.count("before:2020-02-01", &["--tz", "-05:00"]), 1);
    assert!(program.complaint(2, &["search", "*", "--tz", "Mars"]).contains("not a time zone"));
}

#[test]
fn a_search_can_be_repeated_as_of_its_version_or_limited_to_what_came_since() {
    let program = with_bodies(&[("2020-01-01", "alder"), ("2020-01-02", "alder birch")]);
    let before = program.json(&["search", "alder"]);
    program.write("late.eml", eml("late", "2020-01-01", "alder alder and many more words"));
    program.run(&["import", "late.eml"]);
    let version = before["version"].to_string();
    assert_eq!(program.json(&["search", "alder", "--as-of", &version])["hits"], before["hits"]);
    assert_eq!(program.count("NOT birch", &["--since", &version]), 1);
    assert!(program.complaint(2, &["search", "alder", "--as-of", "99"]).contains("no version 99"));
}

#[test]
fn expansion_lists_real_words_with_their_counts() {
    let program =
        with_bodies(&[("2020-01-01", "price prices"), ("2021-01-01", "Price price prick applied")]);
    let terms = &program.json(&["expand", "pric* OR apply~"])["terms"];
    let words = json!([{"word": "price", "count": 2}, {"word": "prices", "count": 1}, {"word": "prick", "count": 1}]);
    assert_eq!((&terms[0]["words"], &terms[1]["words"][0]["word"]), (&words, &json!("applied")));
    assert_eq!(
        program.json(&["expand", "pric*", "--within", "before:2020-06-01"])["terms"][0]["distinct"],
        2
    );
}

#[test]
fn a_query_past_a_limit_fails_and_names_it() {
    let program = with_bodies(&[("2020-01-01", &"a b ".repeat(1500))]);
    assert_eq!(program.count("a W/3000 b", &[]), 1);
    assert!(program.complaint(1, &["search", "(a W/3000 b) W/2 a"]).contains("query_spans"));
    assert!(
        program.complaint(1, &["search", "a", "--timeout", "0.000001"]).contains("query_seconds")
    );
}

#[test]
fn no_word_is_too_long_to_find() {
    let word = "ab".repeat(35_000);
    let program = with_bodies(&[
        ("2020-01-01", &format!("before {word} after")),
        ("2020-01-01", &format!("{word}c")),
    ]);
    assert_eq!(
        [&word, "\"before ab* after\"", "problem:limit"].map(|query| program.count(query, &[])),
        [1, 1, 2]
    );
    for header in ["Subject", "X-Note"] {
        program.write("long.eml", format!("From: ada@example.com\n{header}: {word}y\n\nShort.\n"));
        program.run(&["import", "long.eml"]);
    }
    assert_eq!(program.count("short problem:limit", &[]), 2);
}

#[test]
fn mail_cannot_send_escapes_to_the_terminal() {
    let program = Mailquarry::new();
    program.write("1.eml", eml("=?utf-8?q?=1B]0;title=07?=", "2020-01-01", "clear \x1b[2J screen"));
    program.run(&["import", "1.eml"]);
    let id = program.hits("*", &[])[0]["id"].as_str().unwrap().to_owned();
    let printed = program.run(&["search", "screen"]) + &program.run(&["show", &id, "--headers"]);
    assert!(printed.contains("[2J") && !printed.contains(['\x1b', '\x07']));
}
