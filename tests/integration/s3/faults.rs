//! Wrong settings, lesser stores and lost replies.

use std::collections::HashSet;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::client_of;
use super::relay::{Fault, Relay};
use crate::program::{Mailquarry, accounts, eml, mbox, numbered, text};
use crate::seaweed::{SECRET_KEY, Seaweed};
use crate::serving::Server;
use crate::waiting::wait_until;

fn client_through(relay: &Relay, server: &Seaweed, archive: &str) -> Mailquarry {
    let mut program = client_of(server, &server.url(archive));
    program.set("AWS_ENDPOINT_URL", &relay.endpoint);
    program.write("ada.mbox", mbox((0..30).map(numbered)));
    program
}

fn is_conditional(head: &str) -> bool {
    head.contains("\nif-none-match: *")
}

#[test]
fn a_secret_in_an_address_is_refused_and_never_printed() {
    let address = "s3://KEY:hush/hush@mail/archive";
    let (by_variable, by_flag) = (Mailquarry::at(address), Mailquarry::new());
    for error in [
        by_variable.complaint(2, &["status"]),
        by_flag.complaint(2, &["status", "--archive", address]),
        by_flag.complaint(2, &["import", address]),
    ] {
        assert!(error.contains("AWS_SECRET_ACCESS_KEY") && !error.contains("hush"), "{error}");
    }
    assert!(!by_variable.run(&["--help"]).contains("hush"));
}

#[test]
#[ignore = "needs SeaweedFS: run scripts/test"]
fn wrong_settings_are_named_and_a_store_without_conditional_writes_is_refused() {
    let server = Seaweed::start();
    let program = client_of(&server, &server.url("archive"));
    program.write("1.eml", numbered(1));
    program.write("2.eml", numbered(2));
    program.run(&["import", "1.eml"]);
    let before = server.keys("archive");

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = format!("http://{}", silent.local_addr().unwrap());
    let elsewhere = Relay::to(&server.address, |_| Fault::Refuse(301, "PermanentRedirect"));
    let other_region =
        Relay::to(&server.address, |_| Fault::Refuse(400, "AuthorizationHeaderMalformed"));
    let unencrypted = Relay::to(&server.address, |head| match head.contains("-encryption:") {
        true => Fault::Refuse(400, "NotImplemented"),
        false => Fault::None,
    });
    let cases: [(&[(&str, &str)], &str); 13] = [
        (&[("AWS_SECRET_ACCESS_KEY", "the/wrong+key")], "check AWS_SECRET_ACCESS_KEY"),
        (&[("AWS_ACCESS_KEY_ID", "stranger")], "does not know the key in AWS_ACCESS_KEY_ID"),
        (&[("AWS_ACCESS_KEY_ID", "reader")], "denied access"),
        (&[("AWS_ACCESS_KEY_ID", "two\nlines")], "AWS_ACCESS_KEY_ID has a character"),
        (&[("AWS_SECRET_ACCESS_KEY", "")], "but not AWS_SECRET_ACCESS_KEY"),
        (
            // Were the keys not missed, only this test's own port would be asked for a role.
            &[
                ("AWS_ACCESS_KEY_ID", ""),
                ("AWS_SECRET_ACCESS_KEY", ""),
                ("AWS_METADATA_ENDPOINT", &silent),
            ],
            "S3 needs keys",
        ),
        (&[("MAILQUARRY_ARCHIVE", "s3://other/archive")], "has no such bucket"),
        (&[("AWS_ENDPOINT_URL", &server.address)], "AWS_ENDPOINT_URL should be like"),
        (&[("AWS_ENDPOINT_URL", &format!("https://{}", server.address))], "is unreachable"),
        (
            &[("AWS_ENDPOINT_URL", &silent), ("MAILQUARRY_S3_TIMEOUT", "3")],
            "did not answer in time",
        ),
        (&[("AWS_ENDPOINT_URL", &elsewhere.endpoint)], "set AWS_REGION"),
        (&[("AWS_ENDPOINT_URL", &other_region.endpoint)], "set AWS_REGION"),
        (
            &[
                ("AWS_ENDPOINT_URL", &unencrypted.endpoint),
                ("AWS_SERVER_SIDE_ENCRYPTION", "AES256"),
            ],
            "answered NotImplemented",
        ),
    ];
    for (variables, cause) in cases {
        let mut import = program.command(&["import", "2.eml"]);
        let output = import.envs(variables.iter().copied()).output().unwrap();
        let error = text(&output.stderr);
        assert!(output.status.code() == Some(1) && error.contains(cause), "{cause}: {error}");
        assert!(!error.contains(SECRET_KEY) && !error.contains("wrong+key"), "{error}");
    }

    let ignoring = Relay::to(&server.address, |_| Fault::HideFailedCondition);
    let rejecting = Relay::to(&server.address, |head| match is_conditional(head) {
        true => Fault::Refuse(501, "NotImplemented"),
        false => Fault::None,
    });
    for relay in [ignoring, rejecting] {
        for archive in ["new", "archive"] {
            let program = client_through(&relay, &server, archive);
            let error = program.complaint(1, &["import", "ada.mbox"]);
            assert!(error.contains("lacks conditional writes"), "{error}");
        }
        assert_eq!(client_through(&relay, &server, "archive").count("*", &[]), 1);
        let requests = relay.requests.lock().unwrap();
        assert!(requests.iter().all(|line| !line.starts_with("put") || line.contains(".partial ")));
    }
    assert_eq!((server.keys("new"), server.keys("archive")), (Vec::new(), before));
}

#[test]
#[ignore = "needs SeaweedFS: run scripts/test"]
fn neither_a_gateways_404_nor_an_empty_page_passes_for_absence() {
    const NO_ROUTE: Fault = Fault::Answer(404, "404 page not found");
    const EMPTY_PAGE: &str = "<ListBucketResult><IsTruncated>true</IsTruncated>\
        <NextContinuationToken>in/0</NextContinuationToken></ListBucketResult>";
    let server = Seaweed::start();
    server.put("in/1.eml", numbered(100));
    let paging = Relay::to(&server.address, |head| {
        let is_first_page = head.contains("prefix=in%2f") && !head.contains("continuation-token");
        if is_first_page { Fault::Answer(200, EMPTY_PAGE) } else { Fault::None }
    });
    let writer = client_through(&paging, &server, "archive");
    assert_eq!(accounts(&writer.json(&["import", &server.url("in")])), [1, 1, 0, 0, 0]);
    assert!(paging.requests.lock().unwrap().iter().any(|it| it.contains("continuation-token")));

    let is_lost = Arc::new(AtomicBool::new(false));
    let seen = is_lost.clone();
    let gateway = Relay::to(&server.address, move |head| {
        let is_deletion = head.starts_with("delete") && !head.contains(".partial ");
        if is_deletion || seen.load(SeqCst) { NO_ROUTE } else { Fault::None }
    });
    let program = client_through(&gateway, &server, "archive");
    let site = Server::start(&program, &[]);
    let search = || site.get("/api/v1/search?q=note");
    assert_eq!(search().json()["total"], 1);
    is_lost.store(true, SeqCst);
    writer.run(&["import", "ada.mbox"]);
    let answer = search();
    assert!(answer.status >= 500, "{}", answer.text());
    is_lost.store(false, SeqCst);
    assert_eq!(search().json()["total"], 31);
    drop(site);

    let error = program.complaint(1, &["compact", "--grace", "0"]);
    assert!(error.contains("cannot delete") && error.contains("status 404"), "{error}");
}

#[test]
#[ignore = "needs SeaweedFS: run scripts/test"]
fn lost_replies_and_passing_errors_lose_nothing_and_double_nothing() {
    let server = Seaweed::start();
    let faults: [fn() -> Fault; 3] = [
        || Fault::LoseReply,
        || Fault::Refuse(409, "ConditionalRequestConflict"),
        || Fault::Refuse(503, "SlowDown"),
    ];
    for (number, fault) in faults.into_iter().enumerate() {
        let mut seen = HashSet::new();
        let relay = Relay::to(&server.address, move |head| {
            let is_first =
                is_conditional(head) && seen.insert(head.lines().next().unwrap().to_owned());
            if is_first { fault() } else { Fault::None }
        });
        let program = client_through(&relay, &server, &format!("archive-{number}"));
        let summary = program.json(&["import", "ada.mbox", "--shard-size", "8"]);
        assert_eq!(accounts(&summary), [30, 30, 0, 0, 0]);
        program.assert_numbered_once(30);
        let out = server.url(&format!("out-{number}"));
        assert_eq!(
            program.json(&["export", "*", "--format", "csv", "--out", &out])["state"],
            "done"
        );
    }

    // Random digits shrink to half, which is two parts of an upload.
    let mut noise = vec![0; 10 << 20];
    getrandom::fill(&mut noise).unwrap();
    let large = eml("large", "2020-01-15T10:00:00Z", &hex::encode(noise));
    let import = ["import", "large.eml", "--no-index"];
    let failing = Relay::to(&server.address, |head| match head.contains("partnumber=2") {
        true => Fault::Refuse(400, "QuotaExceeded"),
        false => Fault::None,
    });
    let program = client_through(&failing, &server, "large");
    program.write("large.eml", &large);
    assert!(program.complaint(1, &import).contains("QuotaExceeded"));
    // The program asks for the abort, and does not wait for a slow answer.
    wait_until("the upload is aborted", || server.unfinished_uploads() == 0);
    assert_eq!(server.keys("large/shards"), [""; 0]);

    // The request that joins the parts is repeated, and by then the store knows no such upload.
    let mut joins = 0;
    let losing = Relay::to(&server.address, move |head| {
        if !(head.starts_with("post") && head.contains("?uploadid=")) {
            return Fault::None;
        }
        joins += 1;
        if joins == 1 { Fault::LoseReply } else { Fault::Refuse(404, "NoSuchUpload") }
    });
    let program = client_through(&losing, &server, "large");
    program.write("large.eml", &large);
    assert_eq!(accounts(&program.json(&import)), [1, 1, 0, 0, 0]);
    assert!(
        losing
            .requests
            .lock()
            .unwrap()
            .iter()
            .any(|line| line.starts_with("head /mail/large/shards/"))
    );
    assert_eq!(program.json(&["verify"])["intact"], 1);
}
