use std::fs;

use serde_json::json;

use super::client::Client;
use super::{Collector, JOURNAL, custodians, message};
use crate::collecting::reindex_compact_and_purge;
use crate::program::Mailquarry;

const OURS: &[&str] = &["--no-auth", "--own-domain", "@Example.com,*.branch.example"];

#[test]
fn a_recipient_in_the_envelope_alone_is_found_shown_and_exported() {
    let program = Mailquarry::new();
    let collector = Collector::start(&program, &[OURS, &["--journal-address", JOURNAL]].concat());
    let mut client = Client::greeted(collector.port);
    let recipients = [
        JOURNAL,
        "BEN@example.com",
        "journal+spy+x=rival.example@archive.invalid",
        "cy@east.branch.example",
    ];
    let mail = message("Ada <Ada@example.com>", "ben@example.com, ben+deals@example.com", "merger");
    client.deliver("ada@example.com", &recipients, &mail);
    client.deliver(
        "x@one.example",
        &[JOURNAL],
        &message("x@one.example", "y@notexample.com", "stray"),
    );
    let rerouted = message("x@one.example", "y@two.example", "rerouted");
    client.deliver(
        "x@one.example",
        &[JOURNAL],
        &format!("X-Gm-Original-To: dee@example.com\r\n{rerouted}"),
    );
    collector.stop();

    let everyone = ["ada@example.com", "ben@example.com", "cy@east.branch.example"];
    assert_eq!(custodians(&program, "merger bucket:journal folder:journal"), everyone);
    assert_eq!(custodians(&program, "stray"), ["unassigned"]);
    assert_eq!(custodians(&program, "bcc:dee@example.com"), ["dee@example.com"]);
    program.run(&["reindex"]);
    for query in [
        "bcc:spy+x@rival.example",
        "participant:@rival.example",
        "spy",
        "header.smtp-to:ben",
        "header.smtp-from:ada",
    ] {
        assert_eq!((query, program.count(query, &["--dedupe"])), (query, 1));
    }
    assert_eq!(program.count("bcc:ben OR participant:journal", &[]), 0);

    let hit = &program.hits("merger custodian:ada@example.com", &[])[0];
    assert_eq!(program.raw(&hit["id"]), mail.as_bytes());
    let view = program.json(&["show", hit["id"].as_str().unwrap()]);
    let blind = ["cy@east.branch.example", "spy+x@rival.example"];
    assert_eq!(
        view["smtp"],
        json!({"sender": "ada@example.com", "recipients": ["BEN@example.com", blind[0], blind[1]]})
    );
    assert_eq!(view["bcc"], json!(blind.map(|address| json!({"name": "", "address": address}))));
    program.run(&["export", "merger", "--format", "csv", "--out", "out"]);
    let rows = fs::read_to_string(program.path("out/metadata-0001.csv")).unwrap();
    assert_eq!(rows.matches("spy+x@rival.example").count(), 3, "{rows}");
}

#[test]
fn the_envelope_outlasts_reindexing_compaction_purging_and_a_lost_catalog() {
    let program = Mailquarry::new();
    program.write("aliases", "gone@example.com gone");
    let deliver = |subjects: &[&str]| {
        let collector = Collector::start(&program, &[OURS, &["--aliases", "aliases"]].concat());
        for subject in subjects {
            let mail = message("ada@example.com", "gone@example.com", subject);
            Client::greeted(collector.port).deliver("a@x.example", &["spy@rival.example"], &mail);
        }
        collector.stop();
    };
    let check = || {
        assert_eq!(custodians(&program, "*"), ["ada@example.com"; 2]);
        let hits = program.hits("bcc:spy@rival.example header.smtp-from:a", &[]);
        assert_eq!(hits.len(), 2);
        let view = program.json(&["show", hits[0]["id"].as_str().unwrap()]);
        let sent = json!({"sender": "a@x.example", "recipients": ["spy@rival.example"]});
        assert_eq!(view["smtp"], sent);
    };
    deliver(&["first"]);
    deliver(&["second"]);
    reindex_compact_and_purge(&program);
    check();
    fs::remove_dir_all(program.path("archive/catalog")).unwrap();
    program.command(&["repair"]).output().unwrap();
    check();
    deliver(&["first"]);
    assert_eq!(program.count("custodian:ada@example.com", &[]), 2);
}

#[test]
fn every_spelling_of_an_address_is_one_custodian() {
    let program = Mailquarry::new();
    program.write("aliases", "zoe@bücher.example Zoe");
    let flags = [OURS, &["--own-domain", "bücher.example", "--aliases", "aliases"]].concat();
    let collector =
        Collector::start(&program, &[&flags[..], &["--journal-address", JOURNAL]].concat());
    let mut client = Client::greeted(collector.port);
    client.deliver("", &["SRS0=Hh3x=TT=one.example=x@example.com"], "Subject: bounce\r\n");
    let (ada, stranger) = ("ada@example.com", "x@one.example");
    let overlong = format!("{}@example.com", "a".repeat(400));
    let cases = [
        ("prvs=1234abcdef=ada@example.com", stranger, ada),
        ("btv1==812a4c==Ada@example.com", ada, ada),
        ("SRS0=Hh3x=TT=one.example=x@example.com", ada, ada),
        ("SRS0=Hh3x=TT=example.com=ada@list.example", stranger, ada),
        ("SRS1=k9=list.example==Hh3x=TT=example.com=ada@example.com", stranger, ada),
        ("\"ada\"@example.com", "\"ada\"@example.com", ada),
        (stranger, "ada@example.com.", ada),
        ("ben@xn--bcher-kva.example", "ben@Bücher.example", "ben@xn--bcher-kva.example"),
        (stranger, "zoe@xn--bcher-kva.example", "Zoe"),
        (ada, overlong.as_str(), ada),
    ];
    for (number, (sender, to, _)) in cases.iter().enumerate() {
        client.deliver(sender, &[JOURNAL], &message(stranger, to, &format!("case{number}")));
    }
    let everyone: Vec<String> = (0..20_001).map(|it| format!("u{it}@example.com")).collect();
    client.deliver(ada, &[JOURNAL], &message(ada, &everyone.join(",\r\n "), "all hands"));
    collector.stop();
    for (number, (sender, to, wanted)) in cases.iter().enumerate() {
        assert_eq!(custodians(&program, &format!("case{number}")), [*wanted], "{sender} {to}");
    }
    assert_eq!(custodians(&program, "label:\"Too many custodians\""), ["unassigned"]);
}

#[test]
fn an_exchange_report_is_filed_by_the_envelope_in_its_body() {
    let program = Mailquarry::new();
    let collector = Collector::start(&program, OURS);
    let original = message("ada@example.com", "board@example.com", "minutes");
    let report = format!(
        "From: MicrosoftExchange329e@example.com\r\nTo: journal@example.com\r\nX-MS-Journal-Report:\r\n\
         Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\n\
         Sender: assistant@example.com\r\nOn-Behalf-Of: ada@example.com\r\nSubject: minutes\r\n\
         To: ben@example.com, Expanded: board@example.com\r\nBcc: cy@example.com\r\nBcc: spy@rival.example\r\n\
         --b\r\nContent-Type: message/rfc822\r\n\r\n{original}\r\n--b--\r\n"
    );
    Client::greeted(collector.port).deliver(
        "MicrosoftExchange329e@example.com",
        &["journal@example.com"],
        &report,
    );
    collector.stop();
    let wanted =
        ["ada", "assistant", "ben", "board", "cy"].map(|user| format!("{user}@example.com"));
    assert_eq!(custodians(&program, "*"), wanted);
    assert_eq!(
        program.count("subject:minutes bcc:spy@rival.example NOT participant:journal", &[]),
        5
    );
}

#[test]
fn aliases_are_read_as_operators_list_them() {
    let manual = include_str!("../../../docs/journaling.md");
    let documented = manual.split("```\n").find(|block| block.starts_with("# An address")).unwrap();
    let more = "\"sales@example.com\",\"Sales Desk\",\nall: legal,\n\tcy\nloop@example.com -> round@example.com\n\
        round@example.com = loop@example.com\nboss@example.com boss@example.com dee@example.com\n\
        gone@example.com gone@elsewhere.example\ntickets: \"|/usr/bin/tickets --new\"\n";
    let file = format!("\u{feff}Alias,Custodian\n\n{documented}{more}").replace('\n', "\r\n");
    let program = Mailquarry::new();
    program
        .write("aliases.csv", file.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    let collector = Collector::start(&program, &[OURS, &["--aliases", "aliases.csv"]].concat());
    let mut client = Client::greeted(collector.port);
    let cases: [(&str, &[&str]); 11] = [
        ("A.Lind+x@example.com, ada@example.com", &["Ada Lind"]),
        ("ada.private@mail.example", &["Ada Lind"]),
        ("ada@old.example, eve@old.example", &["Ada Lind", "eve@example.com"]),
        ("c.okafor@example.com", &["Cy Okafor"]),
        (
            "postmaster@example.com, abuse@example.com, postmaster@other.example",
            &["ben@example.com"],
        ),
        ("sales@example.com", &["Sales Desk"]),
        ("all@example.com", &["Ada Lind", "Cy Okafor", "ben@example.com"]),
        ("loop@example.com", &["loop@example.com"]),
        ("boss@example.com", &["boss@example.com", "dee@example.com"]),
        ("gone@example.com", &["gone@example.com"]),
        ("tickets@example.com", &["tickets@example.com"]),
    ];
    for (number, (to, _)) in cases.iter().enumerate() {
        client.deliver(
            "x@one.example",
            &[JOURNAL],
            &message("x@one.example", to, &format!("case{number}")),
        );
    }
    collector.stop();
    for (number, (to, wanted)) in cases.iter().enumerate() {
        assert_eq!(custodians(&program, &format!("case{number}")), *wanted, "{to}");
    }

    program.write("aliases.csv", "a@example.com Ada\nBen Quill\n");
    let arguments =
        [&["collect", "--smtp", "127.0.0.1:0", "--aliases", "aliases.csv"], OURS].concat();
    assert!(program.complaint(2, &arguments).contains("aliases.csv, line 2: there is no address"));
}
