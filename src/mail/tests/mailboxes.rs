use std::io::{self, Read};

use proptest::prelude::*;

use super::{NOTE, entries, gzip, items};
use crate::mail::{Entry, MailFile, MailItem, open};
use crate::testing::seeded_cases;

const SEPARATOR: &str = "From ada@example.com Tue Mar 14 10:00:00 2017\n";

fn messages(mailbox: impl AsRef<[u8]>) -> Vec<String> {
    items(mailbox, "Inbox").into_iter().map(|item| String::from_utf8(item.raw).unwrap()).collect()
}

#[test]
fn separators_of_every_writer_split_and_give_their_date() {
    let date = "2017-03-14T10:00:00Z".parse().ok();
    let separators = [
        (SEPARATOR, date),
        ("From - Tue Mar 14 10:00:00 2017\n", date),
        ("From 1498012345678901234@xxx Tue Mar 14 11:00:00 +0100 2017\n", date),
        ("From ada at example.com  Tue Mar 14 10:00:00 2017\n", date),
        ("From \"Ada E\"@example.com Tue Mar 14 10:00 2017 remote from x\n", date),
        ("From ???@??? Tue Mar 14 10:00:00 2017\n\n", date),
        ("From ada@example.com 2017-03-14 10:00:00\n", date),
        ("From nobody Thu Jan  1 00:00:00 1970\n", None),
        ("From 0123abc Mon Sep 17 00:00:00 2001\n", None),
        ("From - \n", None),
        ("From \n", None),
        ("From ada@example.com\n\n", None),
        ("From nobody\n", None),
    ];
    for (separator, container_date) in separators {
        for (line_end, gap) in [("\n", "\n"), ("\n", ""), ("\r\n", "\n"), ("\r", "\n")] {
            let entry = format!("{separator}{NOTE}{gap}").replace('\n', line_end);
            let raw = NOTE.replace('\n', line_end).into_bytes();
            let item = |offset| MailItem {
                raw: raw.clone(),
                container_date,
                offset: Some(offset),
                warning: None,
            };
            assert_eq!(
                items(entry.repeat(2), "Inbox"),
                [item(0), item(entry.len() as u64)],
                "{entry:?}"
            );
        }
    }
}

#[test]
fn a_body_line_that_starts_with_from_is_no_separator() {
    let texts = [
        "From my side it looks fine\n".to_owned(),
        format!("{SEPARATOR}is what the line looked like\n"),
        format!("{SEPARATOR}Note: that was the line\n"),
        format!("From the archive:\n{NOTE}"),
        format!("From yesterday\n{NOTE}"),
        format!("From the call on Tue at 10:00\n{NOTE}"),
        format!("From 0123abc Mon Sep 17 00:00:00 2001\n{NOTE}"),
    ];
    for text in texts {
        let message = format!("{NOTE}\n{text}");
        assert_eq!(messages(format!("{SEPARATOR}{message}\n{SEPARATOR}{NOTE}")), [&message, NOTE]);
    }
}

#[test]
fn one_mark_is_taken_from_escaped_lines() {
    let mailbox = format!("{SEPARATOR}{NOTE}>From a\n>>From b\n> From c >From d\n");
    assert_eq!(messages(mailbox), [format!("{NOTE}From a\n>From b\n> From c >From d\n")]);
}

#[test]
fn content_length_is_trusted_only_when_it_lands_on_a_separator_or_the_end() {
    let body = format!(">From kept\n\n{SEPARATOR}{NOTE}");
    let message = |length: usize| format!("Subject: Outer\nContent-Length: {length}\n\n{body}");
    let exact = message(body.len());
    assert_eq!(messages(format!("{SEPARATOR}{exact}\n").repeat(2)), [&*exact; 2]);
    for wrong in [0, body.len() - 5, body.len() + 9, 4_000_000_000] {
        assert_eq!(messages(format!("{SEPARATOR}{}\n{SEPARATOR}{NOTE}", message(wrong))).len(), 3);
    }
}

#[test]
fn text_before_the_first_separator_is_kept_and_an_empty_entry_is_not() {
    assert_eq!(items(format!("{NOTE}\n{SEPARATOR}{NOTE}"), "a.mbox").len(), 2);
    assert_eq!(messages(format!("\u{FEFF}\n{SEPARATOR}\n{SEPARATOR}{NOTE}")), [NOTE]);
}

#[test]
fn a_message_over_the_limit_fails_alone() {
    let small = format!("{SEPARATOR}{NOTE}\n");
    let mailbox = format!("{small}{SEPARATOR}{NOTE}{}\n{small}", "x".repeat(1 << 20));
    let entries = entries(mailbox.as_bytes(), "a", NOTE.len() as u64);
    let [Entry::Item(_), Entry::Failed { offset, .. }, Entry::Item(_)] = entries[..] else {
        panic!("{entries:?}")
    };
    assert_eq!(offset, Some(small.len() as u64));
}

#[test]
fn a_cut_off_gzip_gives_its_whole_messages_and_then_one_error() {
    let member = gzip(format!("{SEPARATOR}{NOTE}\n").as_bytes());
    assert_eq!(messages(member.repeat(3)), [NOTE; 3]);
    let half = gzip(format!("{SEPARATOR}{NOTE}half a li").as_bytes());
    let cut = [&member.repeat(3)[..], &half[..half.len() - 8]].concat();
    let Ok(MailFile::Mailbox(mailbox)) = open(&cut[..], "a.gz", 99) else { panic!("no mailbox") };
    assert_eq!(mailbox.map(|entry| entry.is_ok()).collect::<Vec<_>>(), [true, true, true, false]);
}

const FULL: &str =
    "From: ada@example.com\nDate: 14 Mar 2017 10:00 +0000\nMessage-ID: <1@example.com>\n\nledger\n";

#[test]
fn an_unusual_separator_splits_where_a_full_header_follows() {
    let date = "2017-03-14T10:00:00Z".parse().ok();
    for (separator, date) in [
        ("From ada 2017-03-14 10:00:00\n", date),
        ("From ada Di Mär 14 10:00:00 2017\n", date),
        ("From ada 1489485600\n", date),
        ("From ada@example.com 1489485600\n", date),
        ("From ada Tue Mar 14 10:00:00 2017\n\n\n", date),
        ("From\u{A0}ada\u{A0}Tue\u{A0}Mar\u{A0}14\u{A0}10:00:00\u{A0}2017\n", date),
        ("From ada wt. 14 lis 10:00:00 2017\n", None),
        ("From root\n", None),
        ("From Ada Lind <ada@example.com>\n", None),
    ] {
        for first in [SEPARATOR, separator] {
            let mailbox = format!("{first}{FULL}\n{separator}{FULL}\n");
            assert_eq!(messages(&mailbox), [FULL; 2], "{mailbox:?}");
            assert_eq!(items(&mailbox, "a")[1].container_date, date, "{mailbox:?}");
        }
    }
}

#[test]
fn joined_files_split_but_escaped_and_quoted_separators_do_not() {
    let one = format!("{SEPARATOR}{FULL}");
    for gap in ["\u{FEFF}", "\n\u{FEFF}", "\n\0\0\0", "\x1A"] {
        assert_eq!(messages(format!("{one}{gap}{one}")), [FULL; 2], "{gap:?}");
    }
    assert_eq!(messages(format!("{}{one}", one.trim_end())), [FULL.trim_end(), FULL]);
    for mark in [">", ">>", " ", "=3E", "&gt;", "<pre>", "X-Line: "] {
        assert_eq!(messages(format!("{one}\n{mark}{one}")).len(), 1, "{mark:?}");
    }
}

#[test]
fn a_mailbox_may_lack_its_first_separator_but_an_attached_one_stays_whole() {
    let rest = format!("\n{SEPARATOR}{FULL}");
    assert_eq!(messages(format!("{FULL}{rest}")), [FULL; 2]);
    assert_eq!(items(format!("{FULL}{rest}"), "a.eml").len(), 1);
    let outer = format!("Content-Type: multipart/mixed; boundary=b\n{FULL}--b\n{rest}--b--\n");
    assert_eq!(messages(&outer), [&*outer]);
    let closed = format!("Content-Type: multipart/mixed; boundary=b\n{FULL}--b\n\n--b--\nfooter\n");
    assert_eq!(messages(format!("{closed}{rest}")), [&closed, FULL]);
}

#[test]
fn an_mmdf_file_splits_at_its_marks_alone() {
    let message = format!("{NOTE}>From a\n\n{SEPARATOR}{FULL}");
    for separator in ["", SEPARATOR] {
        let entry = format!("\x01\x01\x01\x01\n{separator}{message}\x01\x01\x01\x01\n");
        assert_eq!(messages(entry.repeat(3)), [&*message; 3]);
    }
}

#[test]
fn further_headers_that_are_not_split_off_are_warned_of() {
    let warned = |mailbox: String| -> Vec<bool> {
        items(mailbox, "a.mbox").iter().map(|item| item.warning.is_some()).collect()
    };
    assert_eq!(warned(format!("{FULL}\n{FULL}")), [true]);
    assert_eq!(warned(format!("{SEPARATOR}{FULL}\nFrom who knows\n{FULL}")), [true]);
    assert_eq!(warned(format!("{FULL}--b\nContent-Type: message/rfc822\n\n{FULL}")), [false]);
    assert_eq!(warned(format!("{SEPARATOR}{FULL}\nFrom my side\n{NOTE}")), [false]);
}

#[test]
fn a_mailbox_gzipped_twice_is_read() {
    assert_eq!(
        messages(gzip(&gzip(format!("{SEPARATOR}{NOTE}\n").repeat(2).as_bytes()))),
        [NOTE; 2]
    );
}

struct Trickle<'a> {
    bytes: &'a [u8],
    chunk: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.chunk);
        self.bytes.read(&mut buffer[..length])
    }
}

#[test]
fn a_separator_is_found_wherever_the_buffer_ends() {
    let first_read = 3 + (128 << 10);
    for length in first_read - 60..first_read + 10 {
        let long = format!("{NOTE}{}\n", "x".repeat(length - SEPARATOR.len() - NOTE.len()));
        assert_eq!(messages(format!("{SEPARATOR}{long}\n{SEPARATOR}{NOTE}")), [&long, NOTE]);
    }
}

fn line() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => "(>{0,2}From )?[a-z@: ]{0,12}\n",
        2 => Just(format!("{SEPARATOR}{NOTE}")),
        2 => Just("\n".to_owned()),
        1 => (0..70_000_usize).prop_map(|length| "x".repeat(length) + "\n"),
    ]
}

proptest! {
    #![proptest_config(seeded_cases(96))]

    #[test]
    fn a_written_mailbox_splits_into_the_same_messages_at_any_chunk_size(
        bodies in prop::collection::vec(prop::collection::vec(line(), 0..8), 1..8),
        chunk in prop_oneof![1..10_usize, 10..200_000_usize],
        line_end in prop::sample::select(vec!["\n", "\r\n"]),
        uses_content_length: bool,
    ) {
        let (mut mailbox, mut expected) = (String::new(), Vec::new());
        for lines in bodies {
            let body = lines.concat().replace('\n', line_end);
            let length = if uses_content_length { format!("Content-Length: {}\n", body.len()) } else { String::new() };
            let message = format!("From: ada@example.com\n{length}\n").replace('\n', line_end) + &body;
            let offset = Some(mailbox.len() as u64);
            mailbox += &SEPARATOR.replace('\n', line_end);
            for line in message.split_inclusive('\n') {
                if !uses_content_length && line.trim_start_matches('>').starts_with("From ") {
                    mailbox.push('>');
                }
                mailbox += line;
            }
            mailbox += line_end;
            let container_date = "2017-03-14T10:00:00Z".parse().ok();
            expected.push(Entry::Item(MailItem { raw: message.into(), container_date, offset, warning: None }));
        }
        prop_assert_eq!(entries(Trickle { bytes: mailbox.as_bytes(), chunk }, "a", u64::MAX), expected);
    }

    #[test]
    fn no_word_of_a_garbled_mailbox_is_lost(
        text in "(From |From - |From a@b|Content-Length: [0-9]{1,2}|To: a|Cc: b|\n|\n\n|\r|>|\nword\n){0,40}",
    ) {
        let stored: Vec<u8> = items(&text, "a.mbox").into_iter().flat_map(|item| item.raw).collect();
        prop_assert_eq!(String::from_utf8_lossy(&stored).matches("word").count(), text.matches("word").count());
    }
}
