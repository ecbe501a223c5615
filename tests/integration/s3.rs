//! The whole program against a real S3 server.

mod faults;
mod relay;

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::program::{EXAMPLES, FIXTURES, Mailquarry, accounts, eml, mbox, numbered, text};
use crate::purge::{OLD, SECRET, files_with, import_old_and_new, plan};
use crate::seaweed::Seaweed;
use crate::serving::{JSON, Server};
use crate::waiting::wait_for;

/// It has the server's keys, and none of the settings of whoever runs the tests.
pub fn client_of(server: &Seaweed, archive: &str) -> Mailquarry {
    let mut program = Mailquarry::at(archive);
    for (name, _) in std::env::vars_os() {
        if let Some(name) = name.to_str().filter(|it| it.starts_with("AWS_")) {
            program.set(name, "");
        }
    }
    program.set("NO_PROXY", "127.0.0.1");
    server.environment().iter().for_each(|(name, value)| program.set(name, value));
    program
}

fn finished_job(server: &Server, path: &str) -> Value {
    let has_ended = |job: &Value| job["state"] == "done" || job["state"] == "failed";
    wait_for(path, || Some(server.get(path).json()).filter(has_ended))
}

#[test]
#[ignore = "needs SeaweedFS: run scripts/test"]
fn an_archive_on_s3_answers_exports_and_is_kept_up_as_a_local_one_is() {
    let (server, local) = (Seaweed::start(), Mailquarry::with_examples());
    let program = client_of(&server, &server.url("a b/100% Zoë+#1"));
    assert!(program.complaint(1, &["status"]).contains("there is no archive at s3://mail/a b/"));
    let summary = program.json(&["import", EXAMPLES, "--custodians-from-folders"]);
    assert_eq!(accounts(&summary), [69, 69, 0, 0, 0]);
    let query = "\"price cap\" OR attachment:lantern";
    let hits = program.hits(query, &[]);
    assert_eq!(hits, local.hits(query, &[]));
    assert_eq!(program.raw(&hits[0]["id"]), local.raw(&hits[0]["id"]));

    let out = server.url("out");
    let export = |out| ["export", query, "--format", "native", "--out", out];
    let remote = program.json(&export(&out));
    program.run(&export("here"));
    let keys = server.keys("out");
    assert!(keys.len() > hits.len() && !keys.iter().any(|key| key.contains("UNFINISHED")));
    let sums = fs::read_to_string(program.path("here/SHA256SUMS")).unwrap();
    let mail: Vec<&str> =
        sums.lines().map(|it| &it[66..]).filter(|it| it.ends_with(".eml")).collect();
    assert!(mail.len() >= hits.len());
    for name in mail {
        let here = fs::read(program.path("here").join(name)).unwrap();
        assert!(server.get(&format!("out/{name}")) == here, "{name}");
    }
    assert!(program.complaint(1, &export(&out)).contains("not an empty"));
    program.run(&["exports", "delete", remote["id"].as_str().unwrap()]);
    assert_eq!(server.keys("out"), [""; 0]);

    let site = Server::start(&program, &[]);
    let upload = crate::uploads::upload(&site, "late.mbox", mbox((0..5).map(numbered)));
    assert_eq!(finished_job(&site, &upload)["state"], "done");
    let request = json!({ "q": "subject:note custodian:\"Ada Lind\"", "format": "mbox" });
    let job = site.post("/api/v1/exports", JSON, &request.to_string());
    let job: Value = serde_json::from_slice(&job.body).unwrap();
    let path = format!("/api/v1/exports/{}", job["id"].as_str().unwrap());
    assert_eq!(finished_job(&site, &path)["state"], "done");
    let download = site.get(&format!("{path}/download"));
    assert!(download.status == 200 && download.text().contains(&numbered(3)));
    drop(site);

    program.run(&["reindex"]);
    assert!(program.json(&["compact", "--grace", "0"])["deleted_files"].as_u64() > Some(0));
    assert_eq!(program.json(&["repair"])["periods_rebuilt"], json!([]));
    assert_eq!(program.json(&["verify"])["intact"], 74);
    assert_eq!(program.count(query, &[]), local.count(query, &[]));
}

#[test]
#[ignore = "needs SeaweedFS: run scripts/test"]
fn racing_importers_add_each_message_once_and_a_purge_says_what_the_bucket_keeps() {
    let server = Seaweed::start();
    let program = client_of(&server, &server.url("raced"));
    program.write("ada.mbox", mbox((0..200).map(numbered)));
    let start = |size| {
        let mut import = program.command(&["import", "ada.mbox", "--shard-size", size]);
        import.stdout(Stdio::null()).spawn().unwrap()
    };
    for mut importer in [start("10"), start("20"), start("33")] {
        assert!(importer.wait().unwrap().success());
    }
    program.assert_numbered_once(200);
    assert_eq!(program.json(&["verify"])["intact"], 200);

    let archive = server.url("purged");
    let (program, other) = (client_of(&server, &archive), client_of(&server, &archive));
    import_old_and_new(&program);
    assert_eq!(other.count(SECRET, &[]), 3);
    let purge = |flags: &[&str]| {
        let code = plan(&program, flags)["code"].as_str().unwrap().to_owned();
        program.complaint(0, &[&["purge", "--confirm", &code], flags].concat())
    };
    let warnings = purge(&OLD);
    assert!(!warnings.contains("may remain"), "{warnings}");
    assert_eq!((other.count(SECRET, &[]), other.count("*", &[])), (0, 3));
    for (number, key) in server.keys("purged").iter().enumerate() {
        other.write(&format!("bucket/{number}"), server.get(key));
    }
    assert_eq!(files_with(&other.path(""), SECRET), [""; 0]);

    let versioning = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
    server.send("PUT", "?versioning", versioning.as_bytes()).unwrap();
    server.send("POST", "/purged/shards/killed.seq?uploads", b"").unwrap();
    let warnings = purge(&["--before", "2011-01-01"]);
    assert!(
        warnings.contains("keeps old versions") && warnings.contains("has parts"),
        "{warnings}"
    );
}

#[test]
#[ignore = "needs SeaweedFS: run scripts/test"]
fn sources_on_s3_are_read_past_a_page_of_a_listing_and_whatever_their_names() {
    let server = Seaweed::start();
    let program = client_of(&server, "archive");
    let odd = ["a b", "a+b", "a%20b", "Zoë 名", "<&>'\"", "#?=;", " spaced ", "back\\slash"];
    let names = odd.map(str::to_owned).into_iter().chain((0..1005).map(|it| format!("{it}.eml")));
    for (number, name) in names.enumerate() {
        let message = eml(&format!("note {number}"), "2020-01-15T10:00:00Z", "short");
        server.put(&format!("in/ada/{name}"), message);
    }
    server.put("in/empty/", "");
    server.put("in-another/ben/1.eml", numbered(5000));
    let summary = program.json(&["import", &server.url("in/"), "--custodians-from-folders"]);
    assert_eq!(accounts(&summary), [1013, 1013, 0, 0, 0]);
    assert_eq!(program.count("custodian:ada", &[]), 1013);
    assert!(program.complaint(1, &["import", &server.url("i")]).contains("s3://mail/i"));

    let file = format!("{FIXTURES}/sequence-files/block-lz4.seq");
    server.put("old/ben/part-0", fs::read(&file).unwrap());
    let attach = ["attach", "s3a://mail/old", "--path-pattern", "old/{custodian}/*"];
    assert_eq!(accounts(&program.json(&attach)), [60, 60, 0, 0, 0]);
    let (local, id) = (Mailquarry::new(), &program.hits("custodian:ben", &[])[0]["id"]);
    local.run(&["attach", &file]);
    assert_eq!(text(&program.raw(id)), text(&local.raw(id)));
    assert_eq!(program.json(&["verify"])["intact"], 1073);
}
