use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::collecting::{
    HOLDING, MAIL, append, log_files, reindex_compact_and_purge, rotate, start, status, stop,
};
use crate::program::{Mailquarry, eml, mbox, numbered};
use crate::serving::{FORM, Server};
use crate::tls_and_proxy::{Client, certify, port_of};
use crate::waiting::wait_until;

const MESSAGES: &str = "/api/v1/buckets/shop/messages";
const BATCHES: &str = "/api/v1/buckets/shop/batches";
const MULTIPART: (&str, &str) = ("content-type", "multipart/form-data; boundary=edge");

fn form(name: &str, files: impl Iterator<Item = String>) -> String {
    let head = format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"; filename=\"a\"");
    files.map(|file| format!("{head}\r\n\r\n{file}\r\n")).collect::<String>() + "--edge--\r\n"
}

fn files_in(program: &Mailquarry, folder: &str) -> usize {
    fs::read_dir(program.path("archive").join(folder)).unwrap().count()
}

#[test]
fn appended_mail_becomes_searchable_by_itself_with_its_custody() {
    let program = Mailquarry::new();
    let collector = start(&program, &["--rotate-interval", "0.1", "--host", "mx7"]);
    assert_eq!(program.json(&["status"])["messages"], 0);
    let filing = "Shop?custodian=ada&custodian=ben&folder=Orders/New&label=paid";
    let answer = append(&collector, filing, &numbered(0)).json();
    // curl calls any body a form.
    collector.post("/api/v1/buckets/news/messages", FORM, &numbered(1)).json();
    wait_until("all is searchable", || program.count("*", &[]) == 3);

    assert_eq!(program.raw(&answer["id"]), numbered(0).as_bytes());
    let ben = answer["ids"][1].as_str().unwrap();
    let shown = program.json(&["show", ben]);
    let custody =
        ["bucket", "host", "custodian", "folder", "labels", "source"].map(|it| &shown[it]);
    let expected = json!(["shop", "mx7", "ben", "Orders/New", ["paid"], "http:127.0.0.1"]);
    assert_eq!(json!(custody), expected);
    let lines = program.run(&["show", ben]);
    assert!(lines.contains("Bucket:    shop\nCollector: mx7\n"), "{lines}");
    assert_eq!(program.count("bucket:news custodian:unassigned", &[]), 1);
    assert!(log_files(&program).is_empty());

    let server = Server::start(&program, &[]);
    assert_eq!(server.get(&format!("/api/v1/messages/{ben}")).json()["bucket"], "shop");
    let page = server.get(&format!("/messages/{ben}")).text();
    assert!(page.contains("<dt>Bucket</dt><dd>shop</dd>") && page.contains("<dd>mx7</dd>"));
    assert!(server.get("/?q=*").text().contains("bucket%3Ashop"));
    let solr = server.get("/solr/mail/select?q=bucket:shop&fl=bucket").json();
    assert_eq!(solr["response"]["docs"], json!([{"bucket": "shop"}, {"bucket": "shop"}]));
}

#[test]
fn a_bucket_is_a_field_that_outlasts_reindexing_compaction_purging_and_a_lost_catalog() {
    let program = Mailquarry::new();
    program.write("ada/old.eml", numbered(9));
    program.run(&["import", "ada", "--custodian", "ada"]);
    let mut ids = Vec::new();
    for (host, numbers) in [("mx1", 0..3), ("mx2", 3..5)] {
        let mut collector = start(&program, &[HOLDING, &["--host", host]].concat());
        for number in numbers {
            let bucket = ["shop-eu?custodian=ada", "news?custodian=ada"][number % 2];
            ids.push(append(&collector, bucket, &numbered(number)).json()["id"].clone());
        }
        append(&collector, "shop-eu?custodian=gone", &numbered(7)).json();
        assert_eq!(stop(&mut collector), 0, "{}", collector.log());
    }
    assert_eq!(files_in(&program, "shards"), 5, "the import's, and one per host and bucket");
    let check = |shop: u64| {
        for syntax in ["simple", "dtsearch", "lucene"] {
            for (query, count) in [("bucket:Shop-EU", shop), ("bucket:n*", 2), ("bucket:shop", 0)] {
                assert_eq!(program.count(query, &["--syntax", syntax]), count, "{syntax} {query}");
            }
        }
        let found = program.json(&["search", "*", "--facet", "bucket"]);
        let counts = json!([{"value": "shop-eu", "count": shop}, {"value": "news", "count": 2}]);
        assert_eq!(found["facets"]["bucket"]["values"], counts);
        let counted = "SELECT count(*) AS n FROM messages WHERE bucket";
        assert_eq!(program.json(&["sql", &format!("{counted} = 'SHOP-eu'")]), json!([{"n": shop}]));
        assert_eq!(program.json(&["sql", &format!("{counted} IS NULL")]), json!([{"n": 1}]));
        let host = |id: &Value| program.json(&["show", id.as_str().unwrap()])["host"].clone();
        assert_eq!([host(&ids[0]), host(&ids[4])], ["mx1", "mx2"]);
    };
    check(4);
    reindex_compact_and_purge(&program);
    check(3);
    fs::remove_dir_all(program.path("archive/catalog")).unwrap();
    program.command(&["repair"]).output().unwrap();
    check(3);
}

#[test]
fn a_retry_adds_no_copy_before_or_after_rotation_or_at_another_collector() {
    let program = Mailquarry::new();
    let mut collector = start(&program, &[HOLDING, &["--host", "mx1"]].concat());
    let first = append(&collector, "shop", &numbered(0)).json();
    assert_eq!(append(&collector, "SHOP", &numbered(0)).json(), first);
    rotate(&collector);
    assert_eq!(append(&collector, "shop?label=again", &numbered(0)).json(), first);
    rotate(&collector);
    let counts = status(&collector);
    let counts = ["appended", "archived", "already_archived"].map(|name| counts[name].clone());
    assert_eq!(counts, [3, 1, 2]);
    assert_eq!(stop(&mut collector), 0);

    let mut other = start(&program, &[HOLDING, &["--host", "mx2"]].concat());
    assert_eq!(append(&other, "shop", &numbered(0)).json(), first);
    assert_ne!(append(&other, "news", &numbered(0)).json(), first);
    assert_eq!(stop(&mut other), 0);
    assert_eq!([program.count("bucket:shop", &[]), program.count("*", &[])], [1, 2]);
}

#[test]
fn a_batch_is_a_form_or_an_mbox_and_is_taken_whole_or_not_at_all() {
    let program = Mailquarry::new();
    let mut collector = start(&program, HOLDING);
    let ids = collector.post(BATCHES, MULTIPART, &form("message", (0..3).map(numbered))).json();
    assert_eq!(ids["ids"][2], append(&collector, "shop", &numbered(2)).json()["id"]);
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(mbox((3..300).map(numbered)).as_bytes()).unwrap();
    let headers = [("authorization", &*collector.bearer()), ("content-encoding", "gzip")];
    let answer = collector.send_bytes("POST", BATCHES, &headers, &packed.finish().unwrap()).json();
    assert_eq!(answer["ids"].as_array().unwrap().len(), 297);

    let spoilt = form("message", [numbered(300), String::new()].into_iter());
    let refusal = collector.post(BATCHES, MULTIPART, &spoilt).problem(400);
    assert!(refusal["detail"].as_str().unwrap().contains("message 2"), "{refusal}");
    collector.post(BATCHES, MULTIPART, &form("custodian", (300..301).map(numbered))).problem(400);
    let cut = form("message", (300..302).map(numbered));
    collector.post(BATCHES, MULTIPART, &cut[..cut.len() - 50]).problem(400);
    collector.post(BATCHES, MULTIPART, "--edge--\r\n").problem(400);
    assert_eq!(stop(&mut collector), 0);
    program.assert_numbered_once(300);
}

#[test]
fn bad_requests_are_refused_with_the_cause_and_odd_mail_is_kept() {
    let program = Mailquarry::new();
    program.write("small.toml", "[limits]\nmessage_bytes = 2000");
    program.write("first.eml", numbered(0));
    program.run(&["import", "first.eml", "--schema", "small.toml"]);
    let mut collector = start(&program, HOLDING);
    wait_until("the limit is known", || {
        append(&collector, "shop", &" ".repeat(2001)).status == 413
    });
    for (bucket, body, cause) in [
        ("shop", " \r\n", "empty"),
        ("..%2Fup", &numbered(1), "bucket's name"),
        ("two%20words", &numbered(1), "bucket's name"),
        ("shop?custodain=ada", &numbered(1), "Did you mean `custodian`"),
        ("shop?custodian=a%00b", &numbered(1), "cannot be seen"),
        (&format!("shop?{}", "label=a&".repeat(33)), &numbered(1), "32 labels"),
        ("shop", &mbox((1..3).map(numbered)), "not one message"),
    ] {
        let refusal = append(&collector, bucket, body).problem(400);
        assert!(refusal["detail"].as_str().unwrap().contains(cause), "{refusal}");
    }
    collector.get(MESSAGES).problem(405);

    let mut stream = TcpStream::connect(collector.origin.trim_start_matches("http://")).unwrap();
    let head = format!("Host: localhost\r\nAuthorization: {}", collector.bearer());
    write!(stream, "POST {MESSAGES} HTTP/1.1\r\n{head}\r\nContent-Length: 900\r\n\r\n").unwrap();
    stream.write_all(numbered(1).as_bytes()).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let _ = stream.read_to_end(&mut Vec::new());

    let odd = append(&collector, "shop", "no header, only words\n").json();
    assert_eq!(stop(&mut collector), 0);
    assert_eq!(program.raw(&odd["id"]), b"no header, only words\n");
    assert_eq!(program.count("bucket:*", &[]), 1);
}

#[test]
fn only_health_is_open_and_no_auth_stays_on_this_computer() {
    let program = Mailquarry::new();
    let collector = start(&program, HOLDING);
    let described = collector.get("/api/v1/openapi.json").json();
    assert_eq!(described["paths"].as_object().unwrap().len(), 7);
    for (path, methods) in described["paths"].as_object().unwrap() {
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        for headers in [&[][..], &[("authorization", "Bearer 0123456789abcdef")]] {
            let answer = collector.send(&method, &path.replace("{bucket}", "shop"), headers, "");
            assert_eq!(answer.status, if path == "/healthz" { 200 } else { 401 }, "{path}");
        }
    }
    append(&collector, "shop", &numbered(0)).json();
    let metrics = collector.get("/metrics").text();
    assert!(metrics.contains("\nmailquarry_collector_appended_total 1\n"), "{metrics}");
    assert!(!collector.log().contains(&collector.token));
    drop(collector);

    let open = start(&program, &["--no-auth"]);
    open.send("POST", MESSAGES, &[], &numbered(0)).json();
    for header in [("origin", "https://example.com"), ("host", "example.com")] {
        open.send("POST", MESSAGES, &[header], &numbered(1)).problem(403);
    }
    let everywhere = ["collect", "--no-auth", "--http", "0.0.0.0:0"];
    assert!(program.complaint(2, &everywhere).contains("loopback"));
}

#[test]
fn it_speaks_tls_and_keeps_a_chosen_token_to_itself() {
    let program = Mailquarry::new();
    let trusted = certify(&program, "site");
    program.write("token", "a-token-of-our-own-choice\r\n");
    let flags = "--tls-certificate site.crt --tls-key site.key --token-file token";
    let mut collector = start(&program, &flags.split(' ').collect::<Vec<_>>());
    assert!(collector.url.starts_with("https://") && collector.token.is_empty());

    let (client, line) =
        (Client { port: port_of(&collector), trusted }, format!("POST {MESSAGES}"));
    let token = [("authorization", "Bearer a-token-of-our-own-choice")];
    assert!(client.send(&line, &token, &numbered(0)).unwrap().contains(" 200 OK"));
    assert!(client.send(&line, &[], &numbered(1)).unwrap().contains(" 401 "));
    assert_eq!(stop(&mut collector), 0);
    assert!(!collector.log().contains("own-choice"));
    program.assert_numbered_once(1);
}

#[test]
fn the_log_rotates_at_its_size_and_indexing_can_be_left_to_others() {
    let program = Mailquarry::new();
    let flags = [HOLDING, &["--rotate-size", "1", "--no-index"]].concat();
    let mut collector = start(&program, &flags);
    for number in 0..5 {
        let subject = format!("note {number}");
        let message = eml(&subject, "2020-01-15T10:00:00Z", &"word\n".repeat(60_000));
        collector.post(MESSAGES, MAIL, &message).json();
    }
    wait_until("the first four are archived", || status(&collector)["archived"] == 4);
    assert_eq!(stop(&mut collector), 0);
    assert_eq!(program.json(&["status"])["pending"], 5);

    // A collector that does index takes up collected mail, and leaves an import to its workers.
    program.write("later.eml", numbered(5));
    program.run(&["import", "later.eml", "--no-index"]);
    program.run(&["collect", "--wal", "wal", "--drain"]);
    assert_eq!(program.json(&["status"])["pending"], 1);
    assert_eq!(program.count("bucket:shop word", &[]), 5);
}

#[test]
fn files_do_not_pile_up() {
    let program = Mailquarry::new();
    let mut collector = start(&program, &[HOLDING, &["--grace", "0"]].concat());
    for number in 0..40 {
        append(&collector, "shop", &eml(&format!("note {number}"), "2020-01-15", "text")).json();
        rotate(&collector);
    }
    wait_until("all is searchable", || program.count("*", &[]) == 40);
    wait_until("small files are merged", || {
        ["segments", "shards", "ids"].iter().all(|folder| files_in(&program, folder) <= 12)
    });
    assert_eq!(stop(&mut collector), 0);
    program.assert_numbered_once(40);
    program.run(&["verify"]);
}
