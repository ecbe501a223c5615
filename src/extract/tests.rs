//! The parsers written here, on records made by hand and on any damage to them.

use proptest::collection::vec;
use proptest::prelude::*;

use super::findings::{Allowance, Findings, Job};
use super::reading::Reading;
use super::{Extractor, Family, FileType, office, pdf, read, zips};
use crate::mail::{Attachment, Message};
use crate::model::{DocumentId, Limits, Ocr};
use crate::testing::seeded;

fn job(file_type: FileType) -> Job {
    let allowance = Allowance { bytes: 1 << 20, members: 50, may_nest: true };
    Job {
        file_type,
        charset: None,
        limits: Limits::default(),
        ocr: Ocr::default(),
        allowance,
        wanted_member: None,
    }
}

/// Runs a reader in this process, where a panic fails the test.
fn found_by(job: &Job, reader: impl FnOnce(&mut Findings)) -> Reading {
    let mut reading = Reading::new(job);
    reader(&mut Findings::new(job, &mut |finding| reading.accept(finding)));
    reading
}

pub fn found(reader: impl FnOnce(&mut Findings)) -> Reading {
    found_by(&job(FileType::named("unknown")), reader)
}

/// One of the samples, with some bytes changed and perhaps cut off.
pub fn damaged(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    (proptest::sample::select(samples), vec(any::<(usize, u8)>(), 0..5), any::<Option<usize>>())
        .prop_map(|(mut bytes, changes, cut)| {
            let length = bytes.len();
            changes.into_iter().for_each(|(place, byte)| bytes[place % length] = byte);
            bytes.truncate(cut.map_or(length, |cut| cut % length));
            bytes
        })
}

fn texts() -> Vec<Vec<u8>> {
    let samples = [
        "BEGIN:VCALENDAR\r\nDTSTART:20170314T1000Z\r\nX;CN=\"é:\";ENCODING=QUOTED-PRINTABLE:a=\r\n=E9\r\n b\r\nATTACH;ENCODING=BASE64:YQ==\r\n",
        "<?xml version='1.0' encoding='é'?><!DOCTYPE a [<!ENTITY b 'c'>]><a b='&#233;'>&b;&nbsp;<![CDATA[é]]><!--é--></a>",
        "<?xml?><office:document ><office:meta><dc:title>é</dc:title></office:meta><t:table-cell o:value='1e9' o:date-value='2017-03-14'><t:p>é</t:p></t:table-cell>",
        "<?xml?><w:wordDocument><w:p><w:del><w:delText>é</w:delText></w:del><w:t>a</w:t></w:p>",
        "é\nbegin 644 a\n#86)C\n`\nend\n",
        "From a Tue Mar 14 10:00:00 2017\nFrom: a@b.c\nTo: d@e.f\n\nx\n\nFrom a Tue Mar 14 10:00:00 2017\nFrom: a@b.c\n\ny",
        "a\0 \0b\0\r\0\n\0",
    ];
    samples.map(|sample| sample.as_bytes().to_vec()).into()
}

const STORED_ENTRY: &[u8] =
    b"PK\x03\x04\x14\0\0\0\0\0\0\0\0\0\0\0\0\0\x02\0\0\0\x02\0\0\0\x01\0\0\0ahi";

#[test]
fn a_family_records_how_each_document_was_read() {
    let file = |content: &[u8]| Attachment { content: content.to_vec(), ..Attachment::default() };
    let attachments = vec![file(br"{\rtf1 words{\pict ffd8}}"), file(b"plain")];
    let extractor = Extractor::new(&Limits::default(), &Ocr::default()).unwrap();
    let family = Family::of_message(
        DocumentId([0; 16]),
        Message { attachments, ..Message::default() },
        &extractor,
        super::Earlier::default(),
    )
    .unwrap();
    assert_eq!(family.enclosures[0].texts, ["words"]);
    let records = family.enclosures.iter().map(|it| serde_json::to_string(&it.read_with).unwrap());
    assert_eq!(
        records.collect::<Vec<_>>(),
        [r#"{"version":1,"has_pictures":true}"#, r#"{"version":1}"#]
    );
}

#[test]
fn a_reading_is_reused_only_under_an_allowance_that_gives_the_same() {
    let roomy = job(FileType::named("zip"));
    let tight = Job { allowance: Allowance { bytes: 1, ..roomy.allowance }, ..roomy.clone() };
    let read = |job| found_by(job, |findings| findings.file("a", b"hi".to_vec()));
    assert!(read(&roomy).holds_for(Allowance { bytes: 2, ..roomy.allowance }));
    assert!(!read(&roomy).holds_for(tight.allowance));
    assert!(read(&tight).holds_for(tight.allowance));
    assert!(!read(&tight).holds_for(roomy.allowance));
}

#[test]
fn declared_entities_are_not_expanded() {
    let xml = b"<!DOCTYPE a [<!ENTITY b 'ha'><!ENTITY c '&b;&b;&b;'>]><a>&c;</a>";
    let reading = found_by(&job(FileType::named("xml")), |findings| read::read(xml, findings));
    assert_eq!(reading.texts[0], "&c;\n");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damaged_text_gives_text_in_proportion(content in damaged(texts())) {
        let attachment = Attachment { content, ..Attachment::default() };
        let reading = found_by(&job(FileType::of(&attachment)), |it| read::read(&attachment.content, it));
        prop_assert!(reading.texts.concat().len() <= 4 * attachment.content.len());
    }

    #[test]
    fn any_bytes_have_a_type(content in vec(any::<u8>(), 0..600)) {
        let attachment = Attachment { content, ..Attachment::default() };
        prop_assert!(FileType::of(&attachment).media_type.contains('/'));
    }

    #[test]
    fn a_zip_without_its_directory_is_damaged(content in damaged(vec![STORED_ENTRY.repeat(3)])) {
        let reading = found(|findings| zips::read(&content, findings));
        prop_assert!(!reading.problems.is_empty() && reading.members.len() <= 3);
    }

    #[test]
    fn a_pdf_without_its_end_has_a_problem(content in damaged(vec![b"%PDF-1.4\n1 0 obj<</Type/Page>>endobj 9999999 0 obj<</Type /Page>>endobj".to_vec()])) {
        prop_assert!(!found(|findings| pdf::read(&content, findings)).problems.is_empty());
    }

    #[test]
    fn a_damaged_part_gives_no_more_than_it_holds(content in damaged(texts())) {
        let reading = found(|findings| office::salvage_part("word/document.xml", &content, findings));
        prop_assert!(reading.texts.concat().len() <= 4 * content.len());
    }
}
