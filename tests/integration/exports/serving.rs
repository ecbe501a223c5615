use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::privilege::matter;
use super::sha256;
use crate::program::Mailquarry;
use crate::serving::{Answer, Server};
use crate::team::Client;
use crate::waiting::wait_for;

fn create(client: &Client, request: Value) -> String {
    let answer = client.json("POST", "/api/v1/exports", request);
    assert_eq!(answer.status, 202, "{}", answer.text());
    answer.header("location").to_owned()
}

fn export_when(client: &Client, path: &str, state: &str) -> Value {
    wait_for(&format!("{path} is {state}"), || {
        let export = client.get(path).json();
        assert!(export["state"] != "failed", "{export}");
        (export["state"] == state).then_some(export)
    })
}

fn ranged(client: &Client, path: &str, headers: &[(&str, &str)]) -> Answer {
    client.server.send(
        "GET",
        path,
        &[&[(client.credential.0, &*client.credential.1)], headers].concat(),
        "",
    )
}

fn assert_resumes(client: &Client, path: &str) -> Vec<u8> {
    let whole = client.get(path);
    assert_eq!((whole.status, whole.header("accept-ranges")), (200, "bytes"));
    let (length, mut joined) = (whole.body.len(), Vec::new());
    assert_eq!(whole.header("content-length"), length.to_string());
    for start in (0..length).step_by(length / 7) {
        let range = format!("bytes={start}-{}", start + length / 7 - 1);
        let piece = ranged(client, path, &[("range", &range), ("if-range", whole.header("etag"))]);
        let place = format!("bytes {start}-{}/{length}", start + piece.body.len() - 1);
        assert_eq!((piece.status, piece.header("content-range")), (206, &*place));
        joined.extend(piece.body);
    }
    assert!(joined == whole.body);
    assert_eq!(ranged(client, path, &[("range", "bytes=-30")]).body, joined[length - 30..]);
    assert_eq!(ranged(client, path, &[("range", "bytes=5-")]).body, joined[5..]);
    assert_eq!(
        ranged(client, path, &[("range", "bytes=5-"), ("if-range", "\"other\"")]).status,
        200
    );
    ranged(client, path, &[("range", &format!("bytes={length}-"))]).problem(416);
    joined
}

#[test]
fn downloads_join_the_parts_and_resume_anywhere() {
    let program = Mailquarry::with_examples();
    let server = Server::start(&program, &[]);
    let client = server.with_token(&server.token);
    let path = create(
        &client,
        json!({ "custodians": ["maren-voss", "ines-duarte"], "format": "mbox", "part_bytes": 5000 }),
    );
    let export = export_when(&client, &path, "done");
    assert_eq!(export["tasks"].as_array().unwrap().len(), 2);
    program.write("all.mbox", assert_resumes(&client, &format!("{path}/download")));
    assert_eq!(export["manifest"]["messages"], program.mailbox(&["all.mbox"]).len());
    program.write("one.mbox", client.get(&format!("{path}/download?custodian=Maren-Voss")).body);
    assert_eq!(
        program.mailbox(&["one.mbox"]).len() as u64,
        program.count("custodian:maren-voss", &[])
    );
    assert_eq!(
        client.get(&format!("{path}/download?file=manifest.json")).json(),
        export["manifest"]
    );
    client.get(&format!("{path}/download?file=../../review.sqlite")).problem(404);

    let path = create(&client, json!({ "q": "*", "format": "native", "out": program.path("out") }));
    export_when(&client, &path, "done");
    program.write("out.zip", assert_resumes(&client, &format!("{path}/download")));
    let script = "import hashlib, zipfile
found = zipfile.ZipFile('out.zip')
json.dump({it: hashlib.sha256(found.read(it)).hexdigest() for it in found.namelist()}, sys.stdout)";
    let files = program.files("out").into_iter().map(|(name, bytes)| (name, sha256(&bytes)));
    assert_eq!(program.python::<BTreeMap<String, String>>(script, &[]), files.collect());
    program.write("out/left-out.csv", "changed");
    client.get(&format!("{path}/download")).problem(409);
}

#[test]
fn only_a_cases_managers_export_and_download_and_all_of_it_is_audited() {
    let program = Mailquarry::with_examples();
    let tokens =
        [("root", "administrator"), ("mia", "manager"), ("rex", "reviewer"), ("otto", "manager")]
            .map(|(name, role)| program.add_account(name, role));
    program.add_case("ours", &["--custodian", "maren-voss"], &["mia", "rex"]);
    program.add_case("theirs", &[], &["otto"]);
    let server = Server::start(&program, &[]);
    let [root, mia, rex, otto] = tokens.each_ref().map(|token| server.with_token(token));
    let request = json!({ "q": "*", "format": "mbox", "case": "ours" });
    rex.json("POST", "/api/v1/exports", request.clone()).problem(403);
    otto.json("POST", "/api/v1/exports", request.clone()).problem(404);
    let elsewhere = json!({ "q": "*", "format": "mbox", "out": program.path("out") });
    mia.json("POST", "/api/v1/exports", elsewhere).problem(403);

    let path = create(&mia, request);
    let export = export_when(&mia, &path, "done");
    assert_eq!(export["manifest"]["messages"], program.count("custodian:maren-voss", &[]));
    let download = format!("{path}/download");
    for outsider in [&rex, &otto] {
        for (method, path) in [("GET", &path), ("GET", &download), ("DELETE", &path)] {
            outsider.json(method, path, json!({})).problem(404);
        }
    }
    assert_eq!(otto.get("/api/v1/exports").json()["exports"], json!([]));
    assert_eq!(mia.get(&download).status, 200);
    program.run(&["case", "remove-member", "ours", "mia"]);
    mia.get(&download).problem(404);

    assert_eq!((program.pins(), program.files("archive/exports").is_empty()), (1, false));
    assert_eq!(root.json("DELETE", &path, json!({})).status, 204);
    assert_eq!((program.pins(), program.files("archive/exports").is_empty()), (0, true));
    program.write("audit.csv", root.get("/api/v1/audit?format=csv").body);
    let trail = program.csv("audit.csv");
    for action in ["export.create", "export.finish", "export.download"] {
        let own = trail.iter().filter(|row| {
            ["mia", "ours", action].iter().all(|it| row.values().any(|value| value == it))
        });
        assert_eq!(own.count(), 1, "{action}");
    }
}

#[test]
fn an_export_waits_for_a_worker_and_can_be_cancelled_and_resumed() {
    let program = Mailquarry::with_examples();
    let server = Server::start(&program, &["--workers", "0"]);
    let client = server.with_token(&server.token);
    let path = create(&client, json!({ "q": "*", "format": "csv" }));
    client.get(&format!("{path}/download")).problem(409);
    assert_eq!(
        client.json("POST", &format!("{path}/cancel"), json!({})).json()["state"],
        "cancelled"
    );
    assert_eq!(client.json("POST", &format!("{path}/resume"), json!({})).json()["state"], "queued");
    drop(server);
    let server = Server::start(&program, &[]);
    assert_eq!(export_when(&server.with_token(&server.token), &path, "done")["written"], 69);
}

#[test]
fn the_pages_lead_from_the_form_through_the_decision_to_the_download() {
    let program = matter();
    program.add_account("root", "administrator");
    let server = Server::start(&program, &[]);
    let client = server.signed_in("root");
    let form = client.get("/exports?case=matter&q=covering").text();
    assert!(
        form.contains("It had 3 messages") && form.contains("value=\"Privileged\" checked"),
        "{form}"
    );
    let fields = |template| {
        [
            ("case", "matter"),
            ("q", "*"),
            ("format", "loadfile"),
            ("withhold", "Privileged"),
            ("name", "<b>First"),
            ("bates_start", ""),
            ("template", template),
        ]
    };
    let refused = client.submit("/exports", &fields("SUBJCT"));
    assert!(refused.status == 400 && refused.text().contains("did you mean SUBJECT?"));
    let page =
        client.submit("/exports", &fields("BEGBATES\r\nSUBJECT")).header("location").to_owned();
    export_when(&client, &format!("/api/v1{page}"), "needs_decision");
    let asking = client.get(&page).text();
    assert!(
        asking.contains("renamed.txt")
            && asking.contains("Withhold the whole family")
            && !asking.contains("<b>First")
    );

    assert_eq!(
        client.submit(&format!("{page}/resume"), &[("on_conflict", "text_only")]).status,
        303
    );
    export_when(&client, &format!("/api/v1{page}"), "done");
    assert!(client.get(&page).text().contains("download?file=privilege-log.xlsx"));
    assert!(client.get("/exports?case=matter").text().contains("PROD0000001 to PROD0000008"));
    let numbering = client.get("/api/v1/exports/numbering?case=matter").json();
    assert_eq!(
        (&numbering["next"], &numbering["template"]),
        (&json!("PROD0000009"), &json!("BEGBATES\r\nSUBJECT"))
    );
    assert_eq!(client.submit(&format!("{page}/delete"), &[]).status, 303);
    assert_eq!(client.get(&page).status, 404);
}
