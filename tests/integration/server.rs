//! `serve`: credentials, the REST API, and the pages as a browser without scripts gets them.

use std::collections::BTreeSet;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use regex::Regex;
use serde_json::{Value, json};

use crate::layers::sources;
use crate::program::{EXAMPLES, Mailquarry, eml, mbox, numbered, text};
use crate::serving::{FORM, HOSTILE, JSON, Server, UNREADABLE, form};

const API_SOURCE: &str = include_str!("../../src/server/api/mod.rs");
const PAGES_SOURCE: &str = include_str!("../../src/server/pages/mod.rs");
const NO_SUCH_ID: &str = "00000000000000000000000000000000";

fn examples() -> (Mailquarry, Server) {
    let program = Mailquarry::new();
    let server = Server::start(&program, &["--import", EXAMPLES, "--custodians-from-folders"]);
    (program, server)
}

/// Each method and path of a router's source, since a router cannot list them.
fn routes(source: &str) -> BTreeSet<(String, String)> {
    let (path, method) =
        (Regex::new(r#""(/.*?)""#), Regex::new(r"\b(get|post|put|patch|delete)\("));
    let (path, method, mut routes) = (path.unwrap(), method.unwrap(), BTreeSet::new());
    for route in source.split(".route(").skip(1) {
        let route = route.split("\n}").next().unwrap();
        let path = &path.captures(route).unwrap()[1];
        routes
            .extend(method.captures_iter(route).map(|it| (it[1].to_uppercase(), path.to_owned())));
    }
    assert!(routes.len() > 5);
    routes
}

fn captures(pattern: &str, page: &str) -> Vec<Vec<String>> {
    let unescaped = |it: Option<regex::Match>| it.unwrap().as_str().replace("&#38;", "&");
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(page).map(|it| it.iter().skip(1).map(unescaped).collect()).collect()
}

fn total_on_page(server: &Server, url: &str) -> String {
    let page = server.get(url);
    assert_eq!(page.status, 200, "{url}");
    captures(r"<h1>([\d,]+) ", &page.text())[0][0].clone()
}

#[test]
fn every_route_but_health_and_login_needs_the_token() {
    let (_program, server) = examples();
    let wrong = [("authorization", "Bearer wrong"), ("cookie", "mailquarry-80=wrong")];
    for (method, path) in routes(API_SOURCE).into_iter().chain(routes(PAGES_SOURCE)) {
        let is_public = path == "/login" || path.starts_with("/assets/");
        for headers in [&[][..], &wrong].into_iter().filter(|_| !is_public) {
            let answer = server.send(&method, &path.replace("{id}", NO_SUCH_ID), headers, "");
            assert_eq!(
                (answer.status, answer.header("www-authenticate")),
                (401, "Bearer"),
                "{path}"
            );
        }
    }
    server.send("GET", "/api/v1/unknown", &[], "").problem(401);
    server.send("GET", &format!("/api/v1/status?token={}", server.token), &[], "").problem(401);
    for path in ["/healthz", "/login", "/assets/style.css"] {
        assert_eq!(server.send("GET", path, &[], "").status, 200);
    }
    let status = server.get("/api/v1/status");
    assert_eq!(status.json()["messages"], 69);
    assert_eq!(status.header("cache-control"), "no-store");
    assert_eq!(status.header("x-content-type-options"), "nosniff");
    assert!(server.get("/").header("content-security-policy").starts_with("default-src 'none'"));
}

#[test]
fn the_printed_token_becomes_a_cookie_that_other_sites_cannot_use() {
    let (_program, server) = examples();
    let answer = server.send("GET", &format!("/?q=cap&token={}", server.token), &[], "");
    assert_eq!((answer.status, answer.header("location")), (303, "/?q=cap"));
    let (cookie, attributes) = answer.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite=Lax"));
    let port = server.origin.rsplit(':').next().unwrap();
    assert!(cookie.starts_with(&format!("mailquarry-{port}=")) && !cookie.contains(&server.token));

    let post = |more: &[(&str, &str)]| {
        server.send(
            "POST",
            "/api/v1/search",
            &[&[("cookie", cookie), FORM], more].concat(),
            "q=cap",
        )
    };
    post(&[("origin", &server.origin)]).json();
    post(&[]).problem(403);
    post(&[("origin", "http://127.0.0.1:1")]).problem(403);
    post(&[("sec-fetch-site", "same-site")]).problem(403);
}

#[test]
fn signing_in_leads_back_to_the_page_and_never_to_another_site() {
    let (_program, server) = examples();
    let sign_in = |token, next| {
        server.send("POST", "/login", &[FORM], &form(&[("token", token), ("next", next)]))
    };
    assert_eq!(sign_in(&server.url, "/report").header("location"), "/report");
    for elsewhere in ["//a.example", "/\\a.example", "/\t/a.example", "http://a.example"] {
        assert_eq!(sign_in(&server.token, elsewhere).header("location"), "/");
    }
    let refused = sign_in("wrong", "/");
    assert_eq!((refused.status, refused.header("set-cookie")), (401, ""));
}

#[test]
fn a_chosen_token_is_taken_and_never_printed() {
    let (program, token) = (Mailquarry::with_examples(), "a-token-for-scripts");
    let mut command = Server::command(&program, &[]);
    command.env("MAILQUARRY_TOKEN", token);
    let mut server = Server::spawn(&program, command);
    assert!(!server.url.contains(token) && !server.log().contains(token));
    server.token = token.into();
    server.get("/api/v1/status").json();

    let short = Server::command(&program, &[]).env("MAILQUARRY_TOKEN", "abc").output().unwrap();
    assert!(short.status.code() == Some(2) && text(&short.stderr).contains("16 or more"));
}

#[test]
fn without_a_token_foreign_hosts_and_origins_are_refused() {
    let program = Mailquarry::with_examples();
    let server = Server::start(&program, &["--no-auth"]);
    let status = |header| server.send("GET", "/api/v1/status", &[header], "");
    for own in [("host", "localhost:9"), ("host", "[::1]:9"), ("origin", &server.origin)] {
        status(own).json();
    }
    for host in ["a.example", "127.0.0.1.a.example", "localhost.a.example"] {
        status(("host", host)).problem(403);
    }
    for origin in ["http://a.example", "null", "http://127.0.0.1:1"] {
        status(("origin", origin)).problem(403);
    }
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let program = Mailquarry::new();
    let open_to_all = program.complaint(2, &["serve", "--no-auth", "--listen", "0.0.0.0:0"]);
    assert!(open_to_all.contains("loopback"));
    for flag in ["--custodians-from-folders", "--no-index", "--codec=deflate"] {
        assert!(program.complaint(2, &["serve", flag]).contains("--import"));
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let arguments = ["serve", "--listen", &address, "--import", EXAMPLES];
    assert!(program.complaint(1, &arguments).contains("is in use"));
    assert!(!program.path("archive").exists());
}

#[test]
fn a_signal_stops_the_server_cleanly() {
    let program = Mailquarry::with_examples();
    for signal in ["INT", "TERM"] {
        let mut server = Server::start(&program, &[]);
        let kill = format!("kill -{signal} {}", server.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(server.process.wait().unwrap().code(), Some(0));
    }
}

#[test]
fn a_url_a_form_json_and_the_command_line_get_the_same_answer() {
    let (program, server) = examples();
    let flags = ["--dedupe", "--sort=oldest", "--facet=custodian,label", "--histogram=year"];
    let expected = program.json(&[&["search", "price cap"], &flags[..]].concat());
    let pairs = "q=price+cap&dedupe=True&sort=oldest&facets=custodian&facets=label&histogram=year";
    let object = json!({"q": "price cap", "dedupe": true, "sort": "oldest", "cursor": null,
        "facets": ["custodian", "label"], "histogram": "year", "limit": 20});
    assert!(expected["total"].as_u64() > Some(5));
    for answer in [
        server.get(&format!("/api/v1/search?{pairs}")),
        server.post("/api/v1/search", FORM, pairs),
        server.post("/api/v1/search", JSON, &object.to_string()),
    ] {
        for key in ["total", "reading", "hits", "facets", "histogram", "version"] {
            assert_eq!(answer.json()[key], expected[key], "{key}");
        }
    }
}

#[test]
fn a_parameter_that_cannot_be_used_is_refused_by_name() {
    let (_program, server) = examples();
    for (query, name) in [
        ("q=a&dedup=true", "dedup"),
        ("q=a&dedupe=maybe", "dedupe"),
        ("q=a&limit=-1", "limit"),
        ("q=a&as_of=", "as_of"),
        ("q=a&facets=colour", "facets"),
        ("q=a&q=b", "q"),
        ("q=caf%E9", "q"),
        ("limit=1", "q"),
    ] {
        let answer = server.get(&format!("/api/v1/search?{query}"));
        assert_eq!(answer.problem(400)["parameter"], name, "{query}");
    }
    for body in [r#"{"q": "a", "q": "b"}"#, r#"{"q": ["a", "b"]}"#] {
        assert_eq!(server.post("/api/v1/search", JSON, body).problem(400)["parameter"], "q");
    }
    let in_url = server.post("/api/v1/search?dedup=true", JSON, r#"{"q": "a"}"#);
    assert_eq!(in_url.problem(400)["parameter"], "dedup");
    assert_eq!(server.get("/api/v1/status?x=1").problem(400)["parameter"], "x");
}

#[test]
fn every_error_of_the_api_is_problem_json() {
    let (_program, server) = examples();
    let invalid = server.get("/api/v1/search?q=%C3%A9+(cap").problem(400);
    assert_eq!([&invalid["position"], &invalid["column"], &invalid["length"]], [2, 3, 1]);
    assert!(invalid["suggestion"].as_str().unwrap().contains(')'));
    for query in ["q=a&tz=Mars", "q=a&cursor=x", "q=a&limit=10001", "q=a&as_of=999"] {
        server.get(&format!("/api/v1/search?{query}")).problem(400);
    }
    server.get("/api/v1/messages/%FF").problem(400);
    server.get(&format!("/api/v1/messages/{NO_SUCH_ID}/raw")).problem(404);
    server.get("/api/v2").problem(404);
    let wrong_method = server.get("/api/v1/report");
    wrong_method.problem(405);
    assert_eq!(wrong_method.header("allow"), "POST");
    server.post("/api/v1/search", JSON, "{").problem(400);
    server.post("/api/v1/search", ("content-type", "text/plain"), "q=a").problem(415);
    server.post("/api/v1/search", FORM, &"q".repeat((8 << 20) + 1)).problem(413);
    assert!(server.get("/nowhere").header("content-type").starts_with("text/html"));
}

#[test]
fn a_query_past_a_limit_names_it() {
    let default = include_str!("../../index-schema/default.toml");
    for (limit, value) in [("query_spans", 2), ("query_seconds", 1)] {
        let program = Mailquarry::new();
        let setting = Regex::new(&format!("(?m)^{limit} = \\S+")).unwrap();
        program.write("schema.toml", &*setting.replace(default, format!("{limit} = {value}")));
        program.write("long.eml", long_message());
        let server = Server::start(&program, &["--import", "long.eml", "--schema", "schema.toml"]);
        let query =
            if limit == "query_spans" { "(w1* W/9 w2*) W/9 w3*".into() } else { slow_query() };
        let stopped = server.post("/api/v1/search", FORM, &form(&[("q", &query)])).problem(422);
        assert!(stopped["detail"].as_str().unwrap().contains(limit), "{stopped}");
    }
}

fn long_message() -> String {
    let words: Vec<String> = (0..200_000).map(|number| format!("w{}", number * 7 % 1000)).collect();
    eml("long", "2020-01-15T10:00:00Z", &words.join(" "))
}

/// Each of its clauses goes through every word of `long_message` and finds nothing.
fn slow_query() -> String {
    let clauses: Vec<String> =
        (1..=9000).map(|distance| format!("(w* NOT W/{distance} w*)")).collect();
    clauses.join(" OR ")
}

fn send_slow_query(server: &Server) -> TcpStream {
    let (body, bearer) = (form(&[("q", &slow_query())]), server.bearer());
    let request = format!(
        "POST /api/v1/search HTTP/1.1\r\nHost: localhost\r\nAuthorization: {bearer}\r\n\
         Content-Type: {}\r\nContent-Length: {}\r\n\r\n{body}",
        FORM.1,
        body.len()
    );
    let mut client = TcpStream::connect(&server.origin["http://".len()..]).unwrap();
    client.write_all(request.as_bytes()).unwrap();
    client
}

#[test]
fn a_query_whose_client_has_gone_is_cancelled_and_gives_up_its_turn() {
    let program = Mailquarry::new();
    program.write("long.eml", long_message());
    let server = Server::start(&program, &["--import", "long.eml", "--max-searches", "1"]);
    // On a slow machine the client may go before its query has started.
    for patience in [300, 2000, 10_000] {
        let client = send_slow_query(&server);
        sleep(Duration::from_millis(patience));
        drop(client);
        assert_eq!(server.get("/api/v1/search?q=w7").json()["total"], 1);
        if server.log().contains("Cancelled a query") {
            return;
        }
    }
    panic!("no query was cancelled: {}", server.log());
}

#[test]
fn slow_queries_make_way_and_those_past_the_limit_are_refused() {
    let program = Mailquarry::new();
    program.write("long.eml", long_message());
    let server = Server::start(&program, &["--import", "long.eml", "--max-searches", "1"]);
    let clients = [(); 2].map(|()| {
        let client = send_slow_query(&server);
        client.set_nonblocking(true).unwrap();
        client
    });
    // One takes the only place for a slow search, and the other is stopped for a quick one.
    let mut status = [0; 12];
    let refused = loop {
        let quick = server.get("/api/v1/search?q=w7");
        assert!(quick.status == 503 || quick.json()["total"] == 1);
        if let Some(place) =
            clients.iter().position(|it| it.peek(&mut status).is_ok_and(|n| n == 12))
        {
            break place;
        }
    };
    assert_eq!(&status, b"HTTP/1.1 503");
    assert_eq!(server.get("/api/v1/search?q=w7").json()["total"], 1);
    assert!(clients[1 - refused].peek(&mut status).is_err(), "the other is still running");
}

#[test]
fn new_mail_appears_at_once_and_shifts_no_page_of_a_cursor() {
    let program = Mailquarry::new();
    program.write("first", mbox((0..30).map(numbered)));
    program.write("second", mbox((30..60).map(numbered)));
    let server = Server::start(&program, &["--import", "first"]);
    let search = |more: &str| server.get(&format!("/api/v1/search?q=note&limit=7{more}")).json();
    let (mut page, mut subjects) = (search(""), Vec::new());
    let version = page["version"].clone();
    program.run(&["import", "second"]);
    loop {
        assert_eq!(page["total"], 30);
        let hits = page["hits"].as_array().unwrap();
        subjects.extend(
            hits.iter().map(|hit| hit["subject"].as_str().unwrap()[5..].parse::<u32>().unwrap()),
        );
        let Value::String(cursor) = &page["next_cursor"] else { break };
        page = search(&format!("&cursor={cursor}"));
    }
    subjects.sort_unstable();
    assert_eq!(subjects, (0..30).collect::<Vec<_>>());
    assert_eq!(search("")["total"], 60);
    assert_eq!(search(&format!("&as_of={version}"))["total"], 30);

    let first_page = server.get("/?q=note").text();
    let next = &captures(r#"rel="next" href="(.*?)""#, &first_page)[0][0];
    assert!(server.get(next).text().contains("51–60 of 60"));
}

#[test]
fn originals_are_downloads_byte_for_byte_and_mail_text_stays_text() {
    let program = Mailquarry::new();
    program.write("hostile.eml", HOSTILE);
    let server = Server::start(&program, &["--import", "hostile.eml"]);
    let hit = &server.get("/api/v1/search?q=hostile").json()["hits"][0];
    let [message, attachment] =
        [&hit["id"], &hit["attachments"][0]["id"]].map(|id| id.as_str().unwrap());
    assert_eq!(server.get(&format!("/api/v1/messages/{message}/raw")).text(), HOSTILE);
    let file = server.get(&format!("/api/v1/messages/{attachment}/raw"));
    assert_eq!(file.text(), "<p>hostile</p><script>alert(8)</script>");
    assert_eq!(file.header("content-type"), "application/octet-stream");
    let disposition = file.header("content-disposition");
    assert!(disposition.starts_with("attachment; ") && !disposition.contains(['/', '<']));

    let view = server.get(&format!("/api/v1/messages/{message}?q=hostile")).json();
    assert_eq!(view["subject_parts"][0], json!({"text": "hostile", "mark": "term"}));
    assert_eq!(view["attachments"][0]["matched"], true);
    for url in [
        format!("/?q=hostile&open={message}"),
        format!("/?q=hostile&scope=document&open={attachment}"),
        format!("/messages/{message}"),
        format!("/?{}", form(&[("q", "\"><script>alert(9)</script>")])),
        format!("/report?{}", form(&[("terms", "</textarea><script>alert(9)</script>")])),
    ] {
        let page = server.get(&url).text();
        assert!(page.contains("alert("), "{url}");
        for markup in ["<script>", "<img src=x", "<svg onload", "<i onclick"] {
            assert!(!page.contains(markup), "{url} has {markup}");
        }
    }
}

#[test]
fn reports_and_expansions_agree_with_the_command_line() {
    let (program, server) = examples();
    let (terms, within) = ("1. price cap\n2. delet!\n3. (oops", "after:2023-06-01");
    program.write("terms.txt", terms);
    let expected = program.json(&["report", "terms.txt", "--within", within, "--by-custodian"]);
    let report = |format| {
        let body =
            json!({"terms": terms, "within": within, "by_custodian": true, "format": format});
        server.post("/api/v1/report", JSON, &body.to_string())
    };
    for key in ["terms", "total", "custodians"] {
        assert_eq!(report("json").json()[key], expected[key]);
    }
    assert!(
        report("csv").text().contains(&format!("1,price cap,{},", expected["terms"][0]["hits"]))
    );
    let workbook = report("xlsx");
    assert!(
        workbook.body.starts_with(b"PK")
            && workbook.header("content-disposition").ends_with(".xlsx")
    );
    let words = &server.get("/api/v1/expand?q=delet*").json()["terms"][0]["words"];
    assert_eq!(words[0]["count"], program.count(words[0]["word"].as_str().unwrap(), &[]));
}

#[test]
fn openapi_lists_every_route_and_defines_all_that_it_refers_to() {
    let (_program, server) = examples();
    let answer = server.get("/api/v1/openapi.json");
    let (description, mut described) = (answer.json(), BTreeSet::new());
    for (path, item) in description["paths"].as_object().unwrap() {
        described
            .extend(item.as_object().unwrap().keys().map(|it| (it.to_uppercase(), path.clone())));
    }
    let files = sources(concat!(env!("CARGO_MANIFEST_DIR"), "/src/server/api").as_ref());
    let source: String = files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let mut served = routes(&source);
    served.insert(("GET".into(), "/healthz".into()));
    assert_eq!(described, served);
    for name in captures(r"#/components/schemas/(\w+)", &answer.text()).concat() {
        assert!(description["components"]["schemas"][&name].is_object(), "{name}");
    }
    assert_eq!(description["components"]["securitySchemes"]["token"]["scheme"], "bearer");
    assert_eq!(description["security"], json!([{"token": []}]));
}

#[test]
fn a_count_on_a_page_leads_to_a_search_with_that_total_in_every_syntax() {
    let (program, server) = examples();
    program.write("unreadable.eml", UNREADABLE);
    program.run(&["import", "unreadable.eml"]);
    for syntax in ["simple", "dtsearch", "lucene"] {
        let query = form(&[("q", "price OR ledger"), ("syntax", syntax), ("tz", "Asia/Tokyo")]);
        let page = server.get(&format!("/?{query}")).text();
        let mut links = captures(r#"href="(.*?)" title.*?class="count">(\d+)"#, &page);
        // A folder's link also finds its subfolders.
        links.retain(|link| !link[0].contains("folder%3A"));
        links.extend(captures(r#"<a href="(.*?)" aria-label=".*?: (\d+) message"#, &page));
        links.extend(captures(r#"class="unsearchable" href="(.*?)".*?(\d+) could not"#, &page));
        assert!(links.len() > 25 && page.contains("1 could not be fully searched"), "{links:?}");

        let terms = [
            ("terms", "price cap\nledger OR fee\nNOT cap"),
            ("within", "after:2023-06-01 OR is:undated"),
        ];
        let options = [("syntax", syntax), ("dedupe", "true"), ("by_custodian", "true")];
        let report = server.get(&format!("/report?{}&{}", form(&terms), form(&options))).text();
        let counts = captures(r#"<td><a href="(.*?)">(\d+)</a>"#, &report);
        assert!(counts.len() > 20, "{counts:?}");
        for link in links.iter().chain(&counts) {
            assert_eq!(total_on_page(&server, &link[0]), link[1], "{}", link[0]);
        }
    }
}

#[test]
fn a_long_text_is_cut_short_only_with_a_count_of_the_hits_left_out() {
    let program = Mailquarry::new();
    program.write(
        "long.eml",
        eml("long", "2020-01-15T10:00:00Z", &("filler ".repeat(70_000) + "needle")),
    );
    let server = Server::start(&program, &["--import", "long.eml"]);
    let url =
        format!("/messages/{}?q=needle", program.hits("needle", &[])[0]["id"].as_str().unwrap());
    assert!(server.get(&url).text().contains("goes on, with 1 more hit."));
    assert!(server.get(&format!("{url}&uncut=true")).text().contains("<b>needle</b>"));
}
