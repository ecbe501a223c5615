//! Uploads, and through them the job queue.

use std::io::{Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::outlook::sample_pst;
use crate::outlook_files::{Layout, Obfuscation};
use crate::program::{Mailquarry, accounts, mbox, numbered, text};
use crate::serving::{Answer, FORM, Server, form};
use crate::waiting::{wait_for, wait_until};

const BYTES: (&str, &str) = ("content-type", "application/octet-stream");
const MULTIPART: (&str, &str) = ("content-type", "multipart/form-data; boundary=cut");
/// Enough to keep a worker busy while the test acts.
const MANY: usize = 2500;

pub fn signal(server: &Server, signal: Signal) {
    kill_process(Pid::from_child(&server.process), signal).unwrap();
}

fn mailbox(count: usize) -> String {
    mbox((0..count).map(numbered))
}

fn post(server: &Server, path: &str, content_type: (&str, &str), body: &[u8]) -> Answer {
    server.send_bytes("POST", path, &[("authorization", &server.bearer()), content_type], body)
}

/// The path of its job.
pub fn upload(server: &Server, name: &str, content: impl AsRef<[u8]>) -> String {
    let path = format!("/api/v1/uploads?{}", form(&[("custodian", "Ada Lind"), ("name", name)]));
    let answer = post(server, &path, BYTES, content.as_ref());
    assert_eq!(answer.status, 202, "{}", answer.text());
    answer.header("location").to_owned()
}

fn job_when(server: &Server, job: &str, is_ready: impl Fn(&Value) -> bool) -> Value {
    wait_for(job, || Some(server.get(job).json()).filter(&is_ready))
}

pub fn ended(server: &Server, job: &str) -> Value {
    job_when(server, job, |job| !job["ended"].is_null())
}

fn when_indexing(server: &Server, job: &str) {
    let found = job_when(server, job, |job| job["tasks"][1]["state"] != "waiting");
    assert_eq!(found["tasks"][1]["state"], "running");
}

fn page_of(job: &str) -> String {
    job.replace("/api/v1", "/archive")
}

fn waiting_files(program: &Mailquarry) -> usize {
    std::fs::read_dir(program.path("archive/uploads")).map_or(0, Iterator::count)
}

fn multipart(parts: &[(&str, &str)]) -> Vec<u8> {
    let part = |(names, content): &(&str, &str)| {
        format!("--cut\r\nContent-Disposition: form-data; {names}\r\n\r\n{content}\r\n")
    };
    (parts.iter().map(part).collect::<String>() + "--cut--\r\n").into_bytes()
}

/// An upload of which only the head has been sent.
fn begin_upload(server: &Server, framing: &str) -> TcpStream {
    let host = server.origin.trim_start_matches("http://");
    let mut stream = TcpStream::connect(host).unwrap();
    let head = format!(
        "POST /api/v1/uploads?custodian=ada&name=a.mbox HTTP/1.1\r\nhost: {host}\r\n\
         authorization: {}\r\nconnection: close\r\n{framing}\r\n\r\n",
        server.bearer()
    );
    stream.write_all(head.as_bytes()).unwrap();
    stream
}

fn answer_on(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    // A refusal that leaves the body unread ends with a reset.
    let _ = stream.read_to_end(&mut answer);
    text(&answer)
}

#[test]
fn an_upload_is_imported_as_the_command_would_under_the_senders_file_name() {
    let program = Mailquarry::new();
    let server = Server::start(&program, &["--create"]);
    let content = mailbox(20);
    let path = upload(&server, "C:\\Users\\ada\\Gesendete Büchse.mbox", &content);
    let job = ended(&server, &path);
    assert_eq!(job["state"], "done", "{job}");
    assert_eq!(accounts(&job["tasks"][0]["output"]), [20, 20, 0, 0, 0]);
    assert_eq!(job["request"]["sha256"], hex::encode(Sha256::digest(&content)));
    program.assert_numbered_once(20);
    let shown = program.run(&["show", program.hits("*", &[])[0]["id"].as_str().unwrap(), "--json"]);
    let source = format!("\"upload:{}/Gesendete Büchse.mbox\"", job["id"].as_str().unwrap());
    assert!(shown.contains(&source), "{shown}");
    assert_eq!(waiting_files(&program), 0);

    program.write("Gesendete Büchse.mbox", &content);
    let again = program.json(&["import", "Gesendete Büchse.mbox", "--custodian", "Ada Lind"]);
    assert_eq!(accounts(&again), [20, 0, 20, 0, 0]);
    let trail = server.get("/api/v1/audit").text();
    assert!(trail.contains("\"upload\"") && trail.contains("\"upload.import\""), "{trail}");
    assert!(trail.contains(job["request"]["sha256"].as_str().unwrap()));
    assert!(program.run(&["verify"]).contains("20"));
}

#[test]
fn a_form_takes_its_fields_in_any_order_and_a_pst_is_read_where_it_waits() {
    let program = Mailquarry::new();
    let server = Server::start(&program, &["--create"]);
    let (file, custodian) = ("name=\"file\"; filename=\"one.eml\"", "name=\"custodian\"");
    let body = multipart(&[(file, &numbered(0)), (custodian, " Ben  Ode ")]);
    let answer = post(&server, "/archive/imports", MULTIPART, &body);
    assert_eq!(answer.status, 303, "{}", answer.text());
    ended(&server, &answer.header("location").replace("/archive", "/api/v1"));
    assert_eq!(
        program.raw(&program.hits("custodian:\"Ben Ode\"", &[])[0]["id"]),
        numbered(0).as_bytes()
    );

    let refused =
        post(&server, "/archive/imports", MULTIPART, &multipart(&[(custodian, " "), (file, "x")]));
    assert!(
        refused.status == 400 && refused.text().contains("name is empty"),
        "{}",
        refused.text()
    );

    let pst = sample_pst(Layout::Unicode, Obfuscation::Permuted);
    program.write("ada.pst", &pst);
    let job = ended(&server, &upload(&server, "ada.pst", &pst));
    let added = job["tasks"][0]["output"]["added"].as_u64().unwrap();
    let again = program.json(&["import", "ada.pst", "--custodian", "Ada Lind"]);
    assert!(added > 0 && accounts(&again)[..3] == [added, 0, added], "{job} {again}");
}

#[test]
fn every_failed_or_skipped_input_is_shown() {
    let program = Mailquarry::new();
    let server = Server::start(&program, &["--create"]);
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &str| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    };
    (0..1100).for_each(|number| add(&format!("notes/{number}.txt"), "shopping list"));
    add("Inbox/good.eml", &numbered(0));
    add("<img src=x>.pst", "!BDN and then nothing");
    let path = upload(&server, "laptop.zip", zip.finish().unwrap().into_inner());
    assert_eq!(accounts(&ended(&server, &path)["tasks"][0]["output"]), [2, 1, 0, 1, 1100]);

    let (mut notices, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = server.get(&format!("{path}/notices?offset={offset}")).json();
        notices.extend(page["notices"].as_array().unwrap().clone());
        offset = page["next_offset"].clone();
    }
    assert_eq!((notices.len(), &notices[0]["kind"]), (1101, &json!("failed")));
    assert!(notices[1100]["source"].as_str().unwrap().ends_with("/laptop.zip/notes/1099.txt"));
    for page in [page_of(&path), "/archive/imports".to_owned()] {
        let page = server.get(&page).text();
        assert!(
            page.contains("Done, with failures") && page.contains("laptop.zip/&#60;img"),
            "{page}"
        );
        assert!(!page.contains("<img src=x"));
    }
    assert!(server.get("/archive").text().contains("1 file could not be imported in full"));

    assert_eq!(server.post(&format!("{}/delete", page_of(&path)), FORM, "").status, 303);
    assert_eq!(program.json(&["status"])["failed_inputs"], json!({}));
    program.assert_numbered_once(1);

    let job = ended(&server, &upload(&server, "letter.txt", "Dear Ada"));
    assert_eq!(
        json!([job["state"], job["message"]]),
        json!(["failed", "no mail was found in the file"])
    );
}

#[test]
fn a_refused_or_broken_upload_leaves_nothing() {
    let program = Mailquarry::new();
    let server = Server::start(&program, &["--create", "--max-upload", "1"]);
    let wrong_hash = format!("custodian=a&name=a&sha256={}", "0".repeat(64));
    for (query, body, parameter) in [
        ("name=a", "x", json!("custodian")),
        ("custodian=a", "x", json!("name")),
        ("custodian=a&name=..", "x", json!("name")),
        ("custodian=a&name=a%0Ab", "x", json!("name")),
        ("custodian=a&name=a&case=b", "x", json!("case")),
        (&wrong_hash, "x", json!("sha256")),
        ("custodian=a&name=a", "", Value::Null),
    ] {
        let answer = server.post(&format!("/api/v1/uploads?{query}"), BYTES, body);
        assert_eq!(answer.problem(400)["parameter"], parameter, "{query}");
    }
    let whole = multipart(&[("name=\"file\"; filename=\"a.eml\"", &numbered(0))]);
    post(&server, "/api/v1/uploads?custodian=a", MULTIPART, &whole[..whole.len() - 30])
        .problem(400);

    let announced = answer_on(begin_upload(&server, "content-length: 1048577"));
    assert!(announced.starts_with("HTTP/1.1 413") && announced.contains("1 MiB"), "{announced}");
    let mut unannounced = begin_upload(&server, "transfer-encoding: chunked");
    write!(unannounced, "100001\r\n{}", "x".repeat(0x100001)).unwrap();
    assert!(answer_on(unannounced).starts_with("HTTP/1.1 413"));

    for (framing, start) in
        [("content-length: 900000", ""), ("transfer-encoding: chunked", "fffff\r\n")]
    {
        let mut broken = begin_upload(&server, framing);
        write!(broken, "{start}{}", mailbox(3)).unwrap();
        wait_until("the file to be begun", || waiting_files(&program) == 1);
        broken.shutdown(Shutdown::Both).unwrap();
        wait_until("the file to go", || waiting_files(&program) == 0);
    }
    assert_eq!(server.get("/api/v1/jobs").json()["jobs"], json!([]));
}

#[test]
fn an_acknowledged_upload_survives_kill_9_at_every_step() {
    let program = Mailquarry::new();
    let server = Server::start(&program, &["--create", "--workers", "0"]);
    let job = upload(&server, "ada.mbox", mailbox(MANY));
    let _half_sent = begin_upload(&server, "content-length: 1000");
    wait_until("the second file", || waiting_files(&program) == 2);
    drop(server);
    for file in std::fs::read_dir(program.path("archive/uploads")).unwrap() {
        let file = std::fs::File::open(file.unwrap().path()).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(2)).unwrap();
    }

    let server = Server::start(&program, &[]);
    job_when(&server, &job, |job| job["tasks"][0]["attempt"] == 1);
    drop(server);
    let server = Server::start(&program, &[]);
    when_indexing(&server, &job);
    drop(server);

    // A server on another machine cannot see that the worker is dead, and waits for its lease.
    let server = Server::start(&program, &["--cache", "elsewhere"]);
    std::thread::sleep(Duration::from_millis(600));
    let held = server.get(&job).json()["tasks"][1].clone();
    assert_eq!(held["state"], "running");
    program.alter_review_state("UPDATE tasks SET due = 1");
    let done = ended(&server, &job);
    assert_eq!(done["state"], "done", "{done}");
    assert_eq!(done["tasks"][1]["attempt"], held["attempt"].as_u64().unwrap() + 1);
    program.assert_numbered_once(MANY);
    program.run(&["verify"]);
    assert_eq!(waiting_files(&program), 0);
}

#[test]
fn two_servers_share_the_queue_and_one_takes_over_from_the_other() {
    let program = Mailquarry::new();
    let doomed = Server::start(&program, &["--create"]);
    let job = upload(&doomed, "ada.mbox", mailbox(MANY));
    when_indexing(&doomed, &job);
    let survivor = Server::start(&program, &[]);
    drop(doomed);
    // Only the dead worker's unlocked file can free a task with such a lease.
    program.alter_review_state("UPDATE tasks SET due = due * 2 WHERE attempt = 1");
    assert_eq!(ended(&survivor, &job)["tasks"][1]["attempt"], 2);
    program.assert_numbered_once(MANY);
}

#[test]
fn a_stopping_server_finishes_its_requests_and_hands_back_its_tasks() {
    let program = Mailquarry::new();
    let mut server = Server::start(&program, &["--create", "--stop-timeout", "170"]);
    let job = upload(&server, "ada.mbox", mailbox(MANY));
    let late = mbox([numbered(MANY)].into_iter());
    when_indexing(&server, &job);
    let mut running = begin_upload(&server, &format!("content-length: {}", late.len()));
    let is_partial = |it: std::fs::DirEntry| it.path().extension().is_some();
    let files = || std::fs::read_dir(program.path("archive/uploads")).unwrap().flatten();
    wait_until("the request", || files().any(is_partial));
    signal(&server, Signal::TERM);
    wait_for("the port to close", || TcpStream::connect(&server.origin["http://".len()..]).err());
    running.write_all(late.as_bytes()).unwrap();
    assert!(answer_on(running).starts_with("HTTP/1.1 202"));
    assert!(server.process.wait().unwrap().success());
    assert!(
        server.log().contains("handed back") && !server.log().contains("WARN"),
        "{}",
        server.log()
    );

    let idle = Server::start(&program, &["--workers", "0"]);
    let task = idle.get(&job).json()["tasks"][1].clone();
    assert_eq!(json!([task["state"], task["error"]]), json!(["waiting", null]));
    let _worker = Server::start(&program, &[]);
    for job in idle.get("/api/v1/jobs").json()["jobs"].as_array().unwrap() {
        ended(&idle, &format!("/api/v1/jobs/{}", job["id"].as_str().unwrap()));
    }
    program.assert_numbered_once(MANY + 1);
}

#[test]
fn a_job_is_cancelled_tried_again_and_deleted() {
    let program = Mailquarry::new();
    let idle = Server::start(&program, &["--create", "--workers", "0"]);
    let [kept, unwanted] = ["a.mbox", "b.mbox"].map(|name| upload(&idle, name, mailbox(5)));
    let steer = |action: &str| idle.post(&format!("{kept}/{action}"), FORM, "");
    steer("retry").problem(409);
    assert_eq!(steer("cancel").json()["state"], "cancelled");
    steer("cancel").problem(409);
    assert_eq!(
        idle.send("DELETE", &unwanted, &[("authorization", &idle.bearer())], "").status,
        204
    );
    idle.get(&unwanted).problem(404);
    assert_eq!(waiting_files(&program), 1);

    let _worker = Server::start(&program, &[]);
    ended(&idle, &upload(&idle, "c.eml", numbered(5)));
    assert_eq!(program.count("*", &[]), 1);
    steer("retry").json();
    assert_eq!(ended(&idle, &kept)["state"], "done");
    program.assert_numbered_once(6);
    let trail = idle.get("/api/v1/audit").text();
    assert!(
        ["job.cancel", "job.retry", "job.delete"].iter().all(|it| trail.contains(it)),
        "{trail}"
    );
}
