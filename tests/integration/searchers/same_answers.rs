use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

use super::{PATIENT, archive, broad_search, one_process, same, search, server_figure};
use crate::fleet::{Fleet, comparable};
use crate::program::{Mailquarry, eml};
use crate::serving::{FORM, JSON, Server, form};
use crate::uploads::ended;

struct Pair {
    alone: Server,
    front: Server,
    fleet: Fleet,
    program: Mailquarry,
}

impl Pair {
    fn start(seed: u64) -> Self {
        let program = archive(seed);
        let (alone, fleet) = (one_process(&program), Fleet::start(&program, 3));
        Self { alone, front: fleet.front(&program, &PATIENT), fleet, program }
    }

    #[track_caller]
    fn same(&self, route: &str, pairs: &[(&str, &str)]) -> Value {
        same(&self.alone, &self.front, &format!("{route}?{}", form(pairs)))
    }

    #[track_caller]
    fn same_posted(&self, route: &str, pairs: &[(&str, &str)]) -> Value {
        let [expected, found] = [&self.alone, &self.front]
            .map(|it| comparable(it.post(route, FORM, &form(pairs)).json()));
        assert_eq!(found, expected, "{route} {pairs:?}");
        expected
    }

    fn ids(&self, pairs: &[(&str, &str)]) -> Vec<String> {
        let answer = self.alone.get(&search(&[pairs, &[("limit", "1000")]].concat())).json();
        answer["hits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["id"].as_str().unwrap().into())
            .collect()
    }

    /// A case with a tag on some of its mail.
    fn add_case(&self) {
        self.program.add_case(
            "Own",
            &["--custodian", "ben", "--custodian", "cy", "--from", "2020-06-01"],
            &[],
        );
        for (kind, body) in [
            ("tags", json!({"name": "mine"})),
            ("taggings", json!({"tag": "mine", "q": "sheet OR cap"})),
        ] {
            let answer =
                self.front.post(&format!("/api/v1/cases/Own/{kind}"), JSON, &body.to_string());
            assert!(answer.status < 300, "{}", answer.text());
        }
    }

    #[track_caller]
    fn assert_searchers_did_it_all(&self) {
        assert_eq!(server_figure(&self.front, "open_segments"), 0);
        assert!((0..3).all(|number| self.fleet.figure(number, "searcher_tasks_total") > 0));
    }
}

#[test]
fn searches_reports_and_counts_are_those_of_one_process() {
    let pair = Pair::start(1);
    pair.add_case();
    let counts =
        [("facets", "custodian,sender,domain,filetype,problem,matter"), ("histogram", "week")];
    let nested = (0..60).fold("gas".to_owned(), |inner, level| {
        format!("{} ({inner})", ["power AND", "audit OR"][level % 2])
    });
    let all_criteria = [
        &[("tz", "America/New_York")][..],
        &[("dedupe", "true"), ("tz", "+05:30")],
        &[("scope", "document"), ("as_of", "5")],
        &[("case", "Own"), ("dedupe", "true")],
    ];
    for (turn, criteria) in all_criteria.into_iter().enumerate() {
        let tagged = criteria.contains(&("case", "Own")).then_some("tag:mine AND NOT ledger");
        let queries = ["*", "pric* W/3 (gas OR power)", "sheet after:2021-02-10 NOT west", &nested];
        // Each order meets every query but the tag's, and all criteria.
        let sorts = ["relevance", "oldest", "points:desc"].into_iter().cycle().skip(turn);
        for (query, sort) in queries.into_iter().chain(tagged).zip(sorts) {
            let own = [criteria, &counts, &[("q", query), ("sort", sort)]].concat();
            let first = pair.same("/api/v1/search", &own);
            assert_ne!(first["total"], 0, "{own:?}");
            if let Some(cursor) = first["next_cursor"].as_str() {
                pair.same("/api/v1/search", &[&own[..], &[("cursor", cursor)]].concat());
            }
        }
        let terms =
            format!("gas W/2 cap\nsheet\npric*\nnothing\n(broken\n{}", tagged.unwrap_or("due"));
        let own = [criteria, &[("terms", &terms), ("by_custodian", "true"), ("within", "NOT n7")]];
        assert_ne!(pair.same_posted("/api/v1/report", &own.concat())["total"]["hits"], 0);
        let words = pair.same("/api/v1/expand", &[criteria, &[("q", "pric* OR n1*")]].concat());
        assert_eq!(words["terms"][0]["distinct"], 3);
    }
    pair.same(
        "/api/v1/search",
        &[("q", "+gas^2.7 power^0.3 \"price cap\"~3"), ("syntax", "lucene")],
    );
    assert_eq!(pair.same("/api/v1/search", &[("q", "gas")])["unsearchable"], 1);
    pair.same("/api/v1/problems", &[("list", "true")]);
    let coverage = |criteria: &[(&str, &str)]| pair.same("/api/v1/coverage", criteria).to_string();
    assert!(coverage(&[]).contains("\"ada\"") && !coverage(&[("case", "Own")]).contains("\"ada\""));
    pair.same("/api/v1/cases/Own/progress", &[]);
    assert!(pair.same("/api/v1/status", &[])["problems"].is_object());

    // What the searchers tagged and listed is what one process finds.
    let in_case = |query| pair.ids(&[("q", query), ("case", "Own"), ("sort", "oldest")]);
    assert_eq!(in_case("tag:mine"), in_case("sheet OR cap"));
    let body = json!({"name": "kept", "terms": "sheet\ngas W/1 cap"}).to_string();
    let kept = pair.front.post("/api/v1/cases/Own/reports", JSON, &body);

    assert_eq!(in_case("report:kept"), in_case("sheet OR (gas W/1 cap)"), "{}", kept.text());
    pair.assert_searchers_did_it_all();
}

#[test]
fn the_reader_with_its_threads_and_copies_is_that_of_one_process() {
    let pair = Pair::start(2);
    pair.add_case();
    let (mut links, mut longest, mut held) = (BTreeSet::new(), 0, 0);
    let timings = Regex::new(r"[\d.,]+(\s|&nbsp;)?m?s\b").unwrap();
    for (criteria, step) in [(&[][..], 9), (&[("case", "Own")], 5)] {
        let ids = pair.ids(&[criteria, &[("q", "*"), ("scope", "document")]].concat());
        for (number, id) in ids.iter().step_by(step).enumerate() {
            let route = format!("/api/v1/messages/{id}");
            let thread = pair.same(&format!("{route}/thread"), criteria);
            longest = longest.max(thread["total"].as_u64().unwrap());
            for message in thread["messages"].as_array().unwrap() {
                links.insert(message["link"].to_string());
                held += usize::from(message["held_by"].is_string());
            }
            pair.same(&format!("{route}/copies"), criteria);
            if number % 10 > 0 {
                continue;
            }
            pair.same(&route, &[criteria, &[("q", "gas OR sheet")]].concat());
            for query in [format!("thread:{id}"), format!("copies:{id}")] {
                let own = [criteria, &[("q", &query), ("scope", "document")]].concat();
                assert_ne!(pair.same("/api/v1/search", &own)["total"], 0);
            }
            let page = format!("/?{}", form(&[criteria, &[("q", "gas"), ("open", id)]].concat()));
            let [expected, found] = [&pair.alone, &pair.front].map(|it| it.get(&page));
            assert_eq!((expected.status, found.status), (200, 200));
            assert_eq!(
                timings.replace_all(&found.text(), ""),
                timings.replace_all(&expected.text(), "")
            );
        }
    }
    assert!(links.len() == 3 && longest > 25 && held > 0, "{links:?} {longest} {held}");
    pair.assert_searchers_did_it_all();
}

#[test]
fn solr_selects_what_one_process_does() {
    let pair = Pair::start(3);
    let facets = [
        ("facet", "true"),
        ("facet.field", "{!ex=own}custodian"),
        ("facet.field", "subject"),
        ("facet.field", "points"),
        ("facet.query", "body:west"),
        ("facet.range", "size"),
        ("facet.range.start", "0"),
        ("facet.range.end", "1000"),
        ("facet.range.gap", "100"),
    ];
    let query =
        [("q", "gas pric*"), ("fq", "{!tag=own}custodian:ada"), ("hl", "true"), ("hl.fl", "body")];
    for sort in ["score desc", "points asc", "subject desc,date asc"] {
        let sort = format!("{sort},id asc");
        let own =
            [&query[..], &facets, &[("sort", &sort), ("fl", "*,score"), ("rows", "15")]].concat();
        let mut cursor = "*".to_owned();
        for _ in 0..2 {
            let page =
                pair.same("/solr/mail/select", &[&own[..], &[("cursorMark", &cursor)]].concat());
            assert_eq!(page["response"]["docs"].as_array().unwrap().len(), 15);
            cursor = page["nextCursorMark"].as_str().unwrap().to_owned();
        }
    }
    pair.assert_searchers_did_it_all();

    // These are the exceptions, for which the server reads segments itself.
    pair.same("/api/v1/search", &[("q", "gas is:inclusive")]);
    pair.same("/solr/mail/select", &[("q", "gas"), ("fq", "is:inclusive")]);
    pair.same("/api/v1/terms", &[("q", "gas")]);
    pair.same("/api/v1/sql", &[("statement", "SELECT count(*) FROM messages")]);
    assert_ne!(server_figure(&pair.front, "open_segments"), 0);
}

#[test]
fn an_export_opens_only_the_periods_with_hits() {
    // No second server, as it could take the job.
    let program = archive(12);
    let fleet = Fleet::start(&program, 2);
    let front = fleet.front(&program, &PATIENT);
    // The last message, which no reply quotes.
    let body = json!({"name": "one", "q": "n399", "format": "mbox"}).to_string();
    let started = front.post("/api/v1/exports", JSON, &body);
    let export: Value = serde_json::from_slice(&started.body).unwrap();
    let id = export["id"].as_str().unwrap();
    let ended = ended(&front, &format!("/api/v1/jobs/{id}"));
    assert_eq!(ended["state"], "done", "{ended}");
    assert_eq!(front.get(&format!("/api/v1/exports/{id}")).json()["written"], 1);
    let open = server_figure(&front, "open_segments");
    assert!((1..=3).contains(&open), "{open}");
}

#[test]
fn searchers_follow_the_catalog_and_a_cursor_keeps_its_version() {
    let pair = Pair::start(4);
    let first = same(&pair.alone, &pair.front, &broad_search());
    let next = format!("{}&cursor={}", broad_search(), first["next_cursor"].as_str().unwrap());
    let second = same(&pair.alone, &pair.front, &next);
    for number in 0..5 {
        pair.program.write("new.eml", eml("gas", &format!("202{number}-02-02T10:00:00Z"), "gas"));
        pair.program.run(&["import", "new.eml"]);
        let total = same(&pair.alone, &pair.front, &broad_search())["total"].as_u64();
        assert_eq!(total, first["total"].as_u64().map(|total| total + number + 1));
    }
    pair.program.run(&["compact"]);
    same(&pair.alone, &pair.front, &broad_search());
    assert_eq!(same(&pair.alone, &pair.front, &next), second);
    pair.assert_searchers_did_it_all();
}

#[test]
fn a_term_that_fails_on_one_searcher_counts_on_none() {
    let pair = Pair::start(5);
    let limited = format!("{}[limits]\nquery_spans = 2000\n", super::SCHEMA);
    pair.program.write("schema.toml", limited);
    pair.program.write("new.eml", eml("long", "2021-02-02T10:00:00Z", &"gas power ".repeat(300)));
    pair.program.run(&["import", "new.eml"]);
    pair.program.run(&["reindex", "--schema", "schema.toml"]);
    let hard = "((gas W/90 power) W/90 gas) W/90 power";
    let report = pair.same_posted("/api/v1/report", &[("terms", &format!("{hard}\ngas"))]);
    assert!(report["terms"][0]["error"].as_str().unwrap().contains("query_spans"), "{report}");
    assert_eq!(report["terms"][1]["unique"], report["terms"][1]["hits"]);
    let [expected, found] = [&pair.alone, &pair.front].map(|it| it.get(&search(&[("q", hard)])));
    assert_eq!(found.problem(422), expected.problem(422));
}
