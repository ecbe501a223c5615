//! Mail inside a journal report or a signature, and files inside a body.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::collection::vec;
use proptest::prelude::*;

use super::read;
use crate::mail::{open_signed, split_uuencoded};
use crate::model::{Address, ProblemKind};
use crate::testing::seeded;

fn report(mark: &str, envelope: &str, original: &str) -> String {
    format!(
        "{mark}\nFrom: journal@example.com\nDate: 15 Mar 2017 01:00 +0000\n\
        Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{envelope}\n--b\n\
        Content-Type: message/rfc822\n\n{original}\n--b--\n"
    )
}

const MARK: &str = "X-MS-Journal-Report:";
const ORIGINAL: &str = "From: ada@example.com\nTo: Ben <ben@example.org>\nSubject: Offer\n\
    Date: 14 Mar 2017 10:00 +0000\n\nobsidian";

fn addresses(people: &[Address]) -> Vec<&str> {
    people.iter().map(|person| person.address.as_str()).collect()
}

#[test]
fn a_journal_report_is_its_original_with_the_hidden_recipients() {
    let envelope = "Sender: ada@example.com\nSubject: Offer\nTo: BEN@example.org\nBcc: cy@example.net\n\
        Cc: dee@example.org, Expanded: board@example.org\nRecipient: ben@example.org\n\
        Recipient: eve@example.org, Forwarded: dee@example.org";
    let message = read(report(MARK, envelope, ORIGINAL));
    assert_eq!(message.sent.unwrap().to_string(), "2017-03-14T10:00:00Z");
    assert_eq!(addresses(&message.from), ["ada@example.com"]);
    assert_eq!(addresses(&message.to), ["ben@example.org"]);
    assert_eq!(addresses(&message.cc), ["dee@example.org", "board@example.org"]);
    assert_eq!(addresses(&message.bcc), ["cy@example.net", "eve@example.org"]);
    assert_eq!((message.bodies, message.attachments), (vec!["obsidian".to_owned()], vec![]));
}

#[test]
fn an_exchange_2003_envelope_lists_its_recipients() {
    let envelope = "Sender: \"Ada\" <smtp:ada@example.com>\nRecipients:\n\
        \"Ben\" <smtp:ben@example.org>,\n\"Cy\" <smtp:cy@example.net>";
    let message = read(report("Content-Identifier: ExJournalReport", envelope, ORIGINAL));
    assert_eq!(addresses(&message.bcc), ["cy@example.net"]);
}

#[test]
fn claiming_to_be_a_report_hides_nothing() {
    let message = read(report(MARK, "meet me at noon", "From: ada@example.com\n\nhello"));
    assert_eq!(message.bodies, ["hello", "meet me at noon\n"]);
    assert_eq!(message.sent.unwrap().to_string(), "2017-03-15T01:00:00Z");
    assert!(message.headers.iter().any(|it| it.name == "Journal-From"));
    assert_eq!(read(format!("{MARK}\nFrom: a@example.com\n\nno original")).bodies, ["no original"]);
}

/// Signed data of unstated lengths with its content in pieces, as Thunderbird writes it.
fn signed(content: &[u8]) -> Vec<u8> {
    let mut data =
        b"\x30\x80\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02\xa0\x80\x30\x80\x02\x01\x01\
        \x31\x80\x30\x00\0\0\x30\x80\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01\xa0\x80\x24\x80"
            .to_vec();
    for piece in content.chunks(7) {
        data.extend([0x04, 0x81, piece.len() as u8]);
        data.extend(piece);
    }
    [&data[..], b"\0\0\0\0\0\0\x31\0\0\0\0\0\0\0"].concat()
}

fn smime(data: &[u8]) -> String {
    format!(
        "From: ada@example.com\nContent-Type: application/pkcs7-mime; name=smime.p7m\n\
        Content-Transfer-Encoding: base64\n\n{}",
        STANDARD.encode(data)
    )
}

#[test]
fn opaque_signed_mail_reads_like_any_other() {
    let data = signed(b"Content-Type: text/plain\n\nthe signed words");
    let message = read(smime(&data));
    assert_eq!(message.bodies, ["the signed words"]);
    assert!(message.attachments.is_empty() && message.problems.is_empty());

    let cut = read(smime(&data[..data.len() - 20]));
    assert_eq!((cut.bodies[0].trim(), cut.problems[0].kind), ("the signed", ProblemKind::Damaged));
    assert_eq!(read(smime(&signed(b"%PDF-1.4"))).attachments.len(), 1);
}

fn uuencoded(content: &[u8]) -> String {
    let mut text = "begin 644 my notes.txt\r\n".to_owned();
    for line in content.chunks(45) {
        text.push(char::from(b' ' + line.len() as u8));
        for group in line.chunks(3) {
            let bits = (0..3).fold(0, |bits, i| bits << 8 | u32::from(*group.get(i).unwrap_or(&0)));
            text.extend([18, 12, 6, 0].map(|shift| char::from(b' ' + (bits >> shift & 63) as u8)));
        }
        text += "\r\n";
    }
    text + "`\r\nend\r\n"
}

#[test]
fn a_uuencoded_file_leaves_the_body_and_becomes_an_attachment() {
    let file = uuencoded(b"juniper");
    let message = read(format!("From: ada@example.com\n\nbefore\n{file}after"));
    assert_eq!(message.bodies, ["before\nafter"]);
    assert_eq!(message.attachments[0].name, "my notes.txt");
    assert_eq!(message.attachments[0].content, b"juniper");

    let header = "From: ada@example.com\nContent-Type: application/x; name=a\n\
        Content-Transfer-Encoding: x-uuencode";
    assert_eq!(read(format!("{header}\n\n{file}")).attachments[0].content, b"juniper");
}

#[test]
fn a_uuencoded_file_without_its_end_is_damaged() {
    let text = uuencoded(b"juniper").replace("`\r\nend", "Regards");
    let (prose, files) = split_uuencoded(text.as_bytes()).unwrap();
    assert_eq!(
        (&prose[..], files[0].problems[0].kind),
        (&b"Regards\r\n"[..], ProblemKind::Damaged)
    );
}

#[test]
fn prose_that_starts_with_begin_stays_prose() {
    assert_eq!(split_uuencoded(b"begin 2001 with a plan\nand keep to it\nend\n"), None);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_content_comes_back(content in vec(any::<u8>(), 1..200)) {
        let (_, files) = split_uuencoded(uuencoded(&content).as_bytes()).unwrap();
        prop_assert_eq!(&files[0].content, &content);
        prop_assert_eq!(open_signed(&signed(&content)).unwrap().content, content);
    }

    #[test]
    fn damage_gives_no_more_than_the_input_holds(changes in vec(any::<(usize, u8)>(), 1..6), end: usize) {
        let damage = |mut bytes: Vec<u8>| {
            let length = bytes.len();
            changes.iter().for_each(|(place, byte)| bytes[place % length] = *byte);
            bytes.truncate(length - end % 20);
            bytes
        };
        let data = damage(signed(b"some signed words"));
        prop_assert!(open_signed(&data).is_none_or(|it| it.content.len() < data.len()));
        let text = damage(uuencoded(&[7; 100]).into_bytes());
        prop_assert!(split_uuencoded(&text).is_none_or(|(prose, _)| prose.len() < text.len()));
        // This checks that a glance agrees.
        read(damage(report(MARK, "To: a@b.c, Expanded: é@b.c", ORIGINAL).into_bytes()));
    }
}
