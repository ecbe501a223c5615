use jiff::Timestamp;
use proptest::prelude::*;
use serde_json::json;

use super::{TextMessages, read, time};
use crate::mail::Entry;
use crate::mail::source::Source;
use crate::model::PhoneNumber;
use crate::testing::seeded;

/// The text of each record, and how many failed.
fn texts(file: &[u8]) -> (Vec<String>, usize) {
    let (mut texts, mut failed) = (Vec::new(), 0);
    for entry in TextMessages::new(Source::new(file), u64::MAX) {
        match entry.unwrap() {
            Entry::Item(item) => texts.push(read(&item.raw).unwrap().bodies.concat()),
            Entry::Failed { .. } => failed += 1,
        }
    }
    (texts, failed)
}

fn record(text: &str, is_pretty: bool) -> String {
    let to = json!([{"name": "Ben"}, {"name": "Cy"}]);
    let record = json!({"from": "ada", "to": to, "time": 1_700_000_000, "text": text});
    if is_pretty { format!("{record:#}") } else { record.to_string() }
}

fn file(records: &[String], layout: usize) -> String {
    match layout {
        0 => records.join("\n"),
        1 => format!("[{}]", records.join(",")),
        2 => format!("[\r\n{}\r\n]\r\n", records.join(",\r\n")),
        _ => format!("{{\"messages\": [{}], \"count\": 1}}", records.join(", ")),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_layout_gives_the_same_texts(
        wanted in prop::collection::vec("[a-c{}\\[\\]\",:\\\\\né😀]{0,12}", 1..6),
        layout in 0..4_usize,
        is_pretty: bool,
        is_utf16: bool,
    ) {
        let records: Vec<String> = wanted.iter().map(|text| record(text, is_pretty)).collect();
        let file = file(&records, layout);
        let bytes = match is_utf16 {
            true => file.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            false => file.into_bytes(),
        };
        prop_assert_eq!(texts(&bytes), (wanted, 0));
    }

    #[test]
    fn a_record_that_is_cut_anywhere_costs_only_itself(
        kept in 1..80_usize,
        layout in 0..4_usize,
        is_pretty: bool,
    ) {
        let mut records = ["a", "b", "c", "d"].map(|text| record(text, is_pretty));
        records[1].truncate(kept.min(records[1].len() - 1));
        let (found, failed) = texts(file(&records, layout).as_bytes());
        prop_assert_eq!(found, ["a", "c", "d"]);
        prop_assert!(failed >= 1);
    }

    #[test]
    fn any_bytes_end(file in "([\\[\\]{}\",: \n\\\\é]|\"messages\":|\"from\":|\"text\":|1){0,40}") {
        let (found, failed) = texts(file.as_bytes());
        prop_assert!(found.len() + failed <= file.len() + 1);
    }

    #[test]
    fn a_printed_time_is_read_back(second in 1_000_000_000_i64..4_000_000_000) {
        let sent = Timestamp::from_second(second).unwrap();
        let forms = ["%Y%m%d%H%M%S", "%F %T", "%d.%m.%Y %T", "%b %d, %Y %I:%M:%S %p"];
        let printed = forms.map(|form| sent.strftime(form).to_string());
        let counts = ["", "123", "123456", "123456789", ".5"].map(|end| format!("{second}{end}"));
        for written in printed.iter().chain(&counts) {
            prop_assert_eq!(time::read(written, None).unwrap().time, sent, "{}", written);
        }
    }

    #[test]
    fn punctuation_does_not_change_a_number(gaps in prop::collection::vec("[ .()-]{0,2}", 11)) {
        let digits = "14155551234".chars().zip(&gaps).map(|(digit, gap)| format!("{digit}{gap}"));
        let number = PhoneNumber::parse(&format!("+{}", digits.collect::<String>())).unwrap();
        prop_assert_eq!((&*number.to_string(), number.national()), ("+14155551234", "4155551234"));
    }
}
