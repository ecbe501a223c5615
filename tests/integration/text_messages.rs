//! SMS and chat, imported from JSON as people write it.

use std::fs;

use serde_json::{Value, json};

use crate::collecting;
use crate::program::{Mailquarry, accounts, text};
use crate::serving::JSON;

const SENT: &str = "2024-03-14T09:30:00Z";

fn sms(from: &str, to: &str, words: &str) -> Value {
    json!({"sender": from, "recipients": [to], "time": SENT, "text": words})
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn imported(records: &[Value]) -> Mailquarry {
    let program = Mailquarry::new();
    program.write("ada.jsonl", lines(records));
    program.run(&["import", "ada.jsonl"]);
    program
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_layout_and_encoding_gives_the_same_messages() {
    let records =
        [sms("+1 415 555 0123", "+44 7700 900123", "café first"), sms("ben", "ada", "second")];
    let (array, rows) = (json!(records), lines(&records));
    let latin = rows.chars().map(|it| it as u8).collect();
    let files: [Vec<u8>; 9] = [
        rows.clone().into(),
        format!("\u{feff}\r\n{}", rows.replace('\n', "\r\n\r\n")).into(),
        array.to_string().into(),
        format!("{array:#}").into(),
        format!("{:#}\n{:#}", records[0], records[1]).into(),
        format!("{:#}", json!({"count": 2, "messages": array, "phone": "x"})).into(),
        utf16(&format!("\u{feff}{array:#}"), u16::to_le_bytes),
        utf16(&rows, u16::to_be_bytes),
        latin,
    ];
    let program = Mailquarry::new();
    for (number, file) in files.iter().enumerate() {
        program.write(&format!("in/export{number}.txt"), file);
    }
    program.write("in/settings.json", r#"{"author": "Ada", "version": 2}"#);
    assert_eq!(accounts(&program.json(&["import", "in"])), [18, 18, 0, 0, 1]);
    assert_eq!(accounts(&program.json(&["import", "in"])), [18, 0, 18, 0, 1]);
    let hits = program.hits("café", &[]);
    assert_eq!(hits.len(), files.len());
    for hit in hits {
        assert_eq!((&hit["date"], &hit["from"]["address"]), (&json!(SENT), &json!("+14155550123")));
        assert_eq!(hit["to"], json!([{"name": "", "address": "+447700900123"}]));
    }
    assert_eq!(program.count("label:\"text message\"", &["--dedupe"]), 2);
}

#[test]
fn the_json_is_stored_as_it_came_and_ids_outlast_a_growing_file() {
    let program = Mailquarry::new();
    let record = r#"{ "From":"ada" , "TO":"ben", "Sent At":1710408600, "Body":"kiln \ud83d", "Tower":"north 7" }"#;
    program.write("one.json", format!("\u{feff}{record}\r\n"));
    program.write("log.jsonl", format!("{record}\n"));
    program.run(&["import", "one.json", "log.jsonl"]);
    let raw = |query| text(&program.raw(&program.hits(query, &[])[0]["id"]));
    assert_eq!(raw("kiln custodian:log"), record);
    assert_eq!(raw("kiln custodian:unassigned"), format!("\u{feff}{record}\r\n"));
    assert_eq!(program.count("header.x-text-tower:north", &[]), 2);

    program.write("log.jsonl", format!("{record}\n{}", sms("ben", "ada", "later")));
    assert_eq!(accounts(&program.json(&["import", "one.json", "log.jsonl"])), [3, 1, 2, 0, 0]);
    program.run(&["reindex"]);
    program.run(&["verify"]);
    assert_eq!(program.count("from:ada to:ben date:[2024-03-14 TO 2024-03-14]", &[]), 2);
}

#[test]
fn a_collector_takes_them_singly_and_in_batches() {
    let program = Mailquarry::new();
    let mut collector = collecting::start(&program, &["--stop-timeout", "300"]);
    let post =
        |route, body: &str| collector.post(&format!("/api/v1/buckets/sms/{route}"), JSON, body);
    let records = ["one", "two", "three"].map(|words| sms("+14155550123", "ben", words));
    let single = format!("{:#}\n", records[0]);
    let id = post("messages", &single).json()["id"].clone();
    assert_eq!(post("messages", &single).json()["id"], id);
    let ids = post("batches", &lines(&records[1..])).json()["ids"].clone();
    assert_eq!(post("batches", &json!(records[1..]).to_string()).json()["ids"], ids);
    let doubtful = single.replace(SENT, "03/04/2024");
    for route in ["messages", "batches"] {
        let answer = post(route, &doubtful);
        assert!(answer.status == 400 && text(&answer.body).contains("is ambiguous"), "{route}");
    }
    assert_eq!(collecting::stop(&mut collector), 0);
    assert_eq!(program.count("bucket:sms from:415-555-0123", &[]), 3);
    assert_eq!(text(&program.raw(&id)), single);
}

#[test]
fn a_number_is_found_however_either_side_spells_it() {
    let american = ["+1 (415) 555-0123", "415.555.0123", "14155550123", "tel:+1-415-555-0123"];
    let british =
        ["+44 (0)20 7946 0958", "020 7946 0958", "0044 2079460958", "Ben <+442079460958>"];
    let mut records: Vec<Value> =
        american.iter().zip(british).map(|(from, to)| sms(from, to, "wanted")).collect();
    records.push(sms("+1 515 555 0123", "+33 20 7946 0958", "other"));
    records.push(json!({"from": 15155550123_u64, "to": "Cy (212) 555-0100; dee@example.com", "text": "other"}));
    let program = imported(&records);
    for query in [
        "from:+14155550123",
        "from:4155550123",
        "from:415-555-0123",
        "from:(415) 555-0123",
        "from:+1 415 555 0123",
        "from:\"1 (415) 555 0123\"",
        "to:+442079460958",
        "to:\"+44 (0)20 7946 0958\"",
        "participant:00442079460958",
    ] {
        assert_eq!((query, program.count(query, &[])), (query, 4));
        assert_eq!((query, program.count(&format!("{query} other"), &[])), (query, 0));
    }
    assert_eq!(program.count("to:020 7946 0958", &[]), 5, "no country means any country");
    assert_eq!(program.count("from:+1 415 555 0123 and wanted", &["--syntax", "dtsearch"]), 4);
    assert_eq!(program.count("from:\"(415) 555-0123\"", &["--syntax", "lucene"]), 4);
    let found = program.json(&["search", "to:+14155550123"]);
    assert_eq!((&found["total"], &found["warnings"]), (&json!(0), &json!([])));
    assert_eq!(program.count("to:cy to:+12125550100 to:dee@example.com from:5155550123", &[]), 1);
}

#[test]
fn replies_edits_and_people_as_chat_programs_write_them_are_found() {
    let program = imported(&[json!({
        "from": {"id": 7, "first_name": "Ada", "last_name": "Quill"},
        "to": "14155550123@s.whatsapp.net",
        "time": SENT,
        "text": "kiln",
        "history": {"edits": [{"text": "furnace"}]},
        "replies": [{"from": "ben", "text": "glaze"}],
    })]);
    for query in ["furnace", "glaze", "from:\"Ada Quill\"", "to:415-555-0123"] {
        assert_eq!((query, program.count(query, &[])), (query, 1));
    }
}

#[test]
fn a_time_is_read_in_any_spelling_that_has_one_meaning() {
    let mut records: Vec<Value> = [
        json!({"time": "2024-03-14T10:30:00.250+01:00"}),
        json!({"time": "2024-03-14 09:30"}),
        json!({"time": "Thu, 14 Mar 2024 05:30:00 EDT"}),
        json!({"time": "3/14/2024 9:30 AM"}),
        json!({"time": "14.03.2024 10:30 Europe/Berlin"}),
        json!({"time": "20240314093000"}),
        json!({"time": "/Date(1710408600000)/"}),
        json!({"Timestamp": 1_710_408_600}),
        json!({"timestamp_ms": 1_710_408_600_123_u64}),
        json!({"ts": "1710408600.000200"}),
        json!({"date_sent": 0, "date": "1710408600000"}),
        json!({"date": "2024-03-14", "time": "9:30 am"}),
        json!({"date": "2024-03-14", "time": "09.30"}),
        json!({"date": "2024-03-14", "time": "3 PM", "tz": "+05:30"}),
        json!({"date": "2024-03-14T00:00:00", "time": "09:30"}),
        json!({"time": "2024-03-14 10:30 (UTC+01:00)"}),
        json!({"time": "2024-03-14 04:30 \u{2212}05:00"}),
        json!({"time": "2024-03-14 04:30 Etc/GMT+5"}),
        json!({"time": "2024-03-14 15:00", "timezone": "+05:30"}),
        json!({"time": "2024-03-14 05:30", "TZ": "America/New_York"}),
    ]
    .into();
    for record in &mut records {
        (record["from"], record["text"]) = (json!("ada"), json!(record.to_string()));
    }
    let hits = imported(&records).hits("*", &[]);
    assert_eq!(hits.len(), records.len());
    hits.iter().for_each(|hit| assert_eq!(hit["date"], SENT, "{hit}"));
}

#[test]
fn a_bad_record_costs_only_itself_and_names_its_cause() {
    let at = |time: Value| json!({"from": "a", "to": "b", "time": time, "text": "x"}).to_string();
    let faults = [
        (at(json!("03/04/2024 10:00 PM")), "the day or the month may be first"),
        (at(json!("2024-03-14 10:00 IST")), "the zone \"IST\""),
        (r#"{"from":"a","text":"x","time":"2024-03-14 10:00","tz":-300}"#.into(), "zone \"-300\""),
        (at(json!(732_101_400)), "is no Unix time"),
        (at(json!("yesterday")), "cannot be read"),
        (r#"{"from": "a", "to": "b", "text": "cut of"#.into(), "a line ends inside quotes"),
        (r#"{"from": "a", "to": ["#.into(), "is not valid JSON"),
        (r#"{"from": "a", "to": "b", "text": "x",}"#.into(), "trailing comma"),
        (r#"{"to": "b", "text": "x"}"#.into(), "has no sender"),
        (r#"{"from": "a", "words": "x"}"#.into(), "has no text"),
        ("Exported on Monday".into(), "starts with {"),
    ];
    let good = |number| sms("ada", "ben", &format!("good {number}"));
    let rows =
        faults.iter().enumerate().map(|(number, (row, _))| format!("{row}\n{}\n", good(number)));
    let program = Mailquarry::new();
    program.write("ada.jsonl", rows.collect::<String>());
    let output = program.expect_status(3, &["import", "ada.jsonl", "--json"]);
    assert_eq!(accounts(&serde_json::from_slice(&output.stdout).unwrap()), [22, 11, 0, 11, 0]);
    let complaints = text(&output.stderr);
    for (number, (_, cause)) in faults.iter().enumerate() {
        let place = format!("line {}: ", 2 * number + 1);
        let is_told = complaints.lines().any(|line| line.contains(&place) && line.contains(cause));
        assert!(is_told, "{place}{cause}\n{complaints}");
    }

    let broken = r#"{"from":"a","to":[{"name":"b"},{"name":"c"}],"text":"a 5" nail"}"#;
    program.write("ben.json", format!("[{},{broken},{},{}", good(1), good(2), good(3)));
    let output = program.expect_status(3, &["import", "ben.json", "--json"]);
    assert_eq!(accounts(&serde_json::from_slice(&output.stdout).unwrap()), [5, 3, 0, 2, 0]);
    assert!(text(&output.stderr).contains("may be cut off"));

    let open = r#"{"from":"a","text":"x","to":[{"name":"b"}"#;
    program.write("cy.json", format!(r#"{{"messages":[{},{open},{}]}}"#, good(1), good(2)));
    assert!(program.complaint(3, &["import", "cy.json"]).contains("recipients is not closed"));
    assert_eq!(program.count("good", &[]), 16);
}

#[test]
fn what_cannot_be_searched_or_dated_is_told() {
    let program = Mailquarry::new();
    let picture = json!({"from": "ada", "to": "ben", "attachments": [{"name": "site.jpg"}]});
    program.write("ada.jsonl", lines(&[picture]));
    assert!(program.complaint(0, &["import", "ada.jsonl"]).contains("archived as undated"));
    assert_eq!(program.count("problem:unsupported is:undated", &[]), 1);
}

#[test]
fn the_same_people_or_the_same_conversation_make_a_thread() {
    let chat =
        |from, room, words| json!({"user": from, "channel": room, "ts": SENT, "text": words});
    let program = imported(&[
        sms("+14155550123", "+447700900123", "question"),
        sms("07700 900123", "(415) 555-0123", "answer"),
        sms("+14155550123", "+447700900456", "aside"),
        chat("ada", "#kiln", "opening"),
        chat("ben", "#kiln", "closing"),
        chat("ben", "#lunch", "soup"),
    ]);
    for (word, size) in [("question", 2), ("aside", 1), ("opening", 2), ("soup", 1)] {
        let thread = format!("thread:{}", program.hits(word, &[])[0]["id"].as_str().unwrap());
        assert_eq!((word, program.count(&thread, &[])), (word, size));
    }
    assert_eq!(program.count("is:inclusive", &[]), 6);
}

#[test]
fn a_text_message_is_shown_and_exported_in_every_format() {
    let mut record = sms("Zoë <+14155550123>", "+447700900123", "burn it\nFrom now on, call");
    record["note"] = json!("x\r\nBcc: forged@example.com");
    let program = imported(std::slice::from_ref(&record));
    let shown = program.run(&["show", program.hits("burn", &[])[0]["id"].as_str().unwrap()]);
    assert!(shown.contains("Zoë <+14155550123>") && shown.contains("From now on"), "{shown}");

    let exported = |format: &str, ending: &str| {
        program.run(&["export", "burn", "--format", format, "--out", &format!("{format}{ending}")]);
        let mut waiting = vec![program.path(format!("{format}{ending}"))];
        let mut content = String::new();
        while let Some(path) = waiting.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) if path.ends_with("manifest.json") || path.ends_with("summary.json") => {}
                Err(_) if path.to_str().unwrap().ends_with(ending) => {
                    content += &fs::read_to_string(path).unwrap();
                }
                Err(_) => {}
            }
        }
        content
    };
    assert!(exported("native", ".json").contains(&record.to_string()));
    assert!(exported("loadfile", ".json").contains(&record.to_string()));
    assert!(exported("loadfile", ".txt").contains("To: +447700900123\r\n\r\nburn it\r\n"));
    assert!(exported("loadfile", ".dat").contains("Zoë <+14155550123>"));
    assert!(exported("csv", ".csv").contains("Zoë <+14155550123>"));

    let reader = Mailquarry::new();
    reader.write("back.mbox", exported("mbox", ".mbox"));
    reader.run(&["import", "back.mbox"]);
    let hit = &reader.hits("\"it from now\" to:07700900123 NOT bcc:forged", &[])[0];
    assert_eq!(hit["from"], json!({"name": "Zoë", "address": "+14155550123"}));
    assert_eq!(hit["date"], SENT);
}
