use proptest::prelude::*;

use super::{NOTE, read};
use crate::mail::{Message, is_message, parse};
use crate::model::{Limits, Problem, ProblemKind};
use crate::testing::seeded_cases;

fn multipart(subtype: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--{subtype}\n{part}\n")).collect();
    format!("Content-Type: multipart/{subtype}; boundary={subtype}\n\n{parts}--{subtype}--\n")
}

fn names(message: &Message) -> Vec<&str> {
    message.attachments.iter().map(|attachment| &*attachment.name).collect()
}

fn kinds(problems: &[Problem]) -> Vec<ProblemKind> {
    problems.iter().map(|problem| problem.kind).collect()
}

#[test]
fn every_alternative_and_inline_text_is_body_and_named_text_is_not() {
    let alternatives = multipart("alternative", &["\nplain", "Content-Type: TEXT/HTML\n\n<p>rich"]);
    let named = "Content-Type: text/plain; name=a b.txt; charset=latin1\n\nnamed";
    let marked = "Content-Disposition: attachment\n\nmarked";
    let raw = multipart(
        "mixed",
        &[&alternatives, named, marked, "Content-Disposition: inline\n\nfooter"],
    );
    for line_end in ["\n", "\r\n"] {
        let message = read(raw.replace('\n', line_end));
        assert_eq!(message.bodies, ["plain", "rich", "footer"]);
        assert_eq!(names(&message), ["a b.txt", ""]);
        assert_eq!(message.attachments[0].content, b"named");
        assert_eq!(message.attachments[0].charset.as_deref(), Some("latin1"));
    }
}

#[test]
fn a_boundary_is_found_however_it_is_declared() {
    let declarations = [
        ";\n boundary=\n \"b c\"",
        ";\nBOUNDARY = \"b c\"",
        " boundary=\"b\n c\"",
        "; boundary=b c",
        "; boundary=other",
        "",
    ];
    for declaration in declarations {
        let raw = format!(
            "Content-Type: multipart/mixed{declaration}\n\n--b c \nContent-Type: text/html\n\n<b>one\n--b c--"
        );
        assert_eq!(read(raw).bodies, ["one"], "{declaration}");
    }
}

#[test]
fn boundary_text_within_a_line_is_text() {
    let text = "see --mixed\n--mixedness\n--mixed--up";
    assert_eq!(read(multipart("mixed", &[&format!("\n{text}")])).bodies, [text]);
}

#[test]
fn text_survives_missing_boundaries() {
    let header = "Content-Type: multipart/mixed; boundary=b\n\n";
    assert_eq!(read(format!("{header}--b\n\none\n--b\n\ntwo")).bodies, ["one", "two"]);
    assert_eq!(read(format!("{header}no parts")).bodies, ["no parts"]);
    assert_eq!(read(format!("{header}--b\nNote: no header\n--b--")).bodies, ["Note: no header"]);
}

#[test]
fn a_part_without_an_empty_line_keeps_its_text() {
    let bodies = |text: &str| {
        read(multipart("mixed", &[&format!("Content-Type: text/plain\n{text}")])).bodies
    };
    assert_eq!(bodies("See below\nSubject: cap\n\nend"), ["See below\nSubject: cap\n\nend"]);
    assert_eq!(bodies("Urgent: call me\n\nend"), ["Urgent: call me\n", "end"]);
}

#[test]
fn one_boundary_may_serve_two_levels() {
    let raw = multipart("mixed", &[&multipart("mixed", &["\none"]), "\ntwo"]);
    assert_eq!(read(raw).bodies, ["one", "two"]);
}

#[test]
fn text_outside_the_parts_is_kept_unless_it_is_a_stock_note() {
    let bodies = |preamble: &str| {
        read(format!(
            "Content-Type: multipart/mixed; boundary=b\n\n{preamble}\n--b\n\none\n--b--\nfooter"
        ))
        .bodies
    };
    assert_eq!(bodies("This is a multi-part message in MIME format.\n"), ["one", "footer"]);
    assert_eq!(
        bodies("This is a MIME message.\nCall me."),
        ["This is a MIME message.\nCall me.", "one", "footer"]
    );
}

#[test]
fn file_names_are_decoded() {
    let cases = [
        ("filename*=iso-8859-1'de'Geb%FChr.txt; filename=fallback", "Gebühr.txt"),
        ("filename*1*=%BCr; filename*0*=utf-8''f%C3;\n filename*2=\" 5%.txt\"", "für 5%.txt"),
        ("filename=\"=?utf-8?Q?Z=C3?=\n =?utf-8?Q?=BCrich.txt?=\"", "Zürich.txt"),
        ("filename==?utf-8?B?w6kudHh0?=", "é.txt"),
        (r#"size=3; filename="C:\docs\a \"b\"; c.txt""#, r#"C:\docs\a "b"; c.txt"#),
    ];
    for (parameters, name) in cases {
        assert_eq!(names(&read(format!("Content-Disposition: inline; {parameters}\n\nx"))), [name]);
    }
}

#[test]
fn wrapped_lines_are_joined_as_their_format_says() {
    let body = |content_type: &str, text: &str| {
        read(format!("Content-Type: {content_type}\n\n{text}")).bodies
    };
    let flowed = "> sett \r\n> lement \r\nnew \r\n-- \r\n From me";
    assert_eq!(
        body("text/plain; format=flowed; DelSp=Yes", flowed),
        ["> settlement\nnew\n-- \nFrom me\n"]
    );
    assert_eq!(body("text/plain; format=flowed", flowed), ["> sett lement \nnew \n-- \nFrom me\n"]);
    assert_eq!(
        body("text/calendar", "SUMMARY:sett\r\n lement\\nagenda"),
        ["SUMMARY:settlement\nagenda"]
    );
    assert_eq!(body("text/enriched", "<color><param>red</param>a</color> <<b"), ["a <b"]);
}

#[test]
fn attached_messages_stay_whole() {
    let digest = read(multipart("digest", &[&format!("\n{NOTE}")]));
    let status = "Content-Type: message/delivery-status\n\nAction: failed";
    let report =
        read(multipart("report", &[status, &format!("Content-Type: message/rfc822\n\n{NOTE}")]));
    assert_eq!(report.bodies, ["Action: failed"]);
    assert_eq!(digest.attachments, report.attachments);
    assert_eq!(digest.attachments[0].media_type, "message/rfc822");
    assert_eq!(digest.attachments[0].content, NOTE.as_bytes());
}

#[test]
fn a_file_that_is_labelled_as_text_is_an_attachment() {
    assert_eq!(names(&read(multipart("mixed", &["\n%PDF-1.4"]))), [""]);
}

#[test]
fn a_signed_copy_of_the_header_is_not_body() {
    let part = "Content-Type: text/plain; protected-headers=v1\nSubject: Note\n\ntext";
    assert_eq!(read(multipart("signed", &[part])).bodies, ["text"]);
}

#[test]
fn a_signature_is_no_document() {
    let signature = "Content-Type: application/pgp-signature; name=signature.asc\n\nxyz";
    assert_eq!(names(&read(multipart("signed", &["\ntext", signature]))), [""; 0]);
    assert_eq!(names(&read(multipart("mixed", &["\ntext", signature]))), ["signature.asc"]);
}

#[test]
fn only_pictures_that_the_body_shows_are_inline() {
    let message = read(multipart(
        "related",
        &[
            "Content-Type: text/html\n\n<img SRC=\"CID:a%40x\"><td background=b.gif><img src='cid:d'>",
            "Content-Type: image/png; name=a\nContent-ID: <a@x>\n\npixels",
            "Content-Type: image/gif; name=b\nContent-Location: b.gif\n\npixels",
            "Content-Type: image/png; name=c\nContent-ID: <a>\nContent-Disposition: inline\n\npixels",
            "Content-Type: image/png; name=d\nContent-ID: <d>\n\n%PDF-1.4",
        ],
    ));
    let references: Vec<_> =
        message.inline_pictures.iter().map(|picture| &picture.reference).collect();
    assert_eq!(references, ["a@x", "b.gif"]);
    assert_eq!(names(&message), ["c", "d"]);
}

#[test]
fn encrypted_content_is_a_problem() {
    let control = "Content-Type: application/pgp-encrypted\n\nVersion: 1";
    let pgp = multipart("encrypted", &[control, "Content-Type: application/octet-stream\n\nxyz"]);
    let smime = "Content-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64\n\nMIAGCSqGSIb3DQEHA6CA";
    for message in [read(pgp), read(smime)] {
        assert_eq!(message.attachments.len(), 1);
        assert_eq!(kinds(&message.attachments[0].problems), [ProblemKind::Encrypted]);
    }
    let armour = "-----BEGIN PGP MESSAGE-----\nxyz";
    assert_eq!(kinds(&read(format!("{NOTE}{armour}")).problems), [ProblemKind::Encrypted]);
    assert_eq!(read(format!("{NOTE}It starts with {armour}")).problems, []);
}

#[test]
fn a_part_that_apple_mail_keeps_elsewhere_is_damaged() {
    let part = "Content-Type: application/pdf; name=a.pdf\nX-Apple-Content-Length: 900\n\n";
    assert_eq!(
        kinds(&read(multipart("mixed", &[part])).attachments[0].problems),
        [ProblemKind::Damaged]
    );
}

#[test]
fn endless_nesting_ends_at_the_limit_and_spares_the_rest() {
    let opening =
        |level| format!("Content-Type: multipart/mixed; boundary={level}x\n\n--{level}x\n");
    let deep: String = (0..2000).map(opening).collect();
    let raw = multipart("mixed", &[&deep, "\nafter"]);
    for nesting in [32, u32::MAX] {
        let message = parse(raw.as_bytes(), &Limits { nesting, ..Limits::default() });
        assert_eq!(kinds(&message.problems), [ProblemKind::Limit]);
        assert_eq!(message.bodies, ["after"]);
    }
}

#[test]
fn attachments_past_the_limit_are_one_problem() {
    let raw = multipart("mixed", &["Content-Disposition: attachment\n\nx"; 4]);
    let within =
        |family_documents| parse(raw.as_bytes(), &Limits { family_documents, ..Limits::default() });
    assert_eq!((within(5).attachments.len(), kinds(&within(5).problems)), (4, vec![]));
    assert_eq!(
        (within(3).attachments.len(), kinds(&within(3).problems)),
        (2, vec![ProblemKind::Limit])
    );
}

fn varied_message() -> String {
    let header = "From: \"Zoë, A\" (c) <a@x.example>, G: b at x.example;\nSubject: =?utf-8?Q?Z=C3?= =?utf-7?B?vA==?=\n\
        Date: Tue, 14 Mar 2017 10:00:00 +0100 (é)\nX-Gmail-Labels: \"a,b\",c\n";
    let related = multipart(
        "related",
        &[
            "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<img src=3D'cid:é'>a=\nb&eacute;",
            "Content-Type: image/gif; name*0*=utf-8''%C3; name*1=\"é\"\nContent-ID: <é>\nContent-Transfer-Encoding: base64\n\nR0lGODlh",
        ],
    );
    format!(
        "{header}{}",
        multipart(
            "mixed",
            &[&related, "Content-Type: text/plain; format=flowed; delsp=yes\n\n> é \n>b"]
        )
    )
}

proptest! {
    #![proptest_config(seeded_cases(2000))]

    #[test]
    fn altered_mail_is_read_and_agrees_with_a_glance(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, "[-=?\"<>(;:*'\\\\\r\n é0]{0,3}", any::<Option<u8>>()), 1..10),
    ) {
        let mut raw = varied_message().into_bytes();
        for (place, removed, inserted, byte) in edits {
            let start = place.index(raw.len());
            raw.splice(start..raw.len().min(start + removed), inserted.bytes().chain(byte));
        }
        let message = read(&raw);
        prop_assert!(!is_message(&raw) || !message.headers.is_empty());
    }
}

#[test]
fn a_message_cut_off_anywhere_in_its_text_keeps_what_came_before() {
    let raw =
        multipart("mixed", &[&multipart("alternative", &["\nfirst words"]), "\nsecond words"]);
    for end in raw.find("first").unwrap() + 5..raw.len() {
        assert!(read(&raw[..end]).bodies[0].starts_with("first"), "{end}");
    }
}
