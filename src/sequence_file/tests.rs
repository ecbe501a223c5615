use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use bytes::Bytes;
use proptest::prelude::*;
use proptest::sample::Index;
use sha2::{Digest, Sha256};

use super::codec::Codec;
use super::format::Layout;
use super::writable::{Writable, write_length, write_text};
use super::*;

const LIMIT: u64 = 1 << 20;

fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sequence-files");
    std::fs::read(folder.join(name)).unwrap()
}

/// The same 60 messages as Hadoop wrote them in each layout and codec.
static HADOOP_FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut files = vec![Vec::new()];
    let packed = fixture("uncompressed.seq.gz");
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut files[0]).unwrap();
    for layout in ["record", "block"] {
        for codec in ["deflate", "gzip", "bzip2", "snappy", "lz4", "zstd", "lzo"] {
            files.push(fixture(&format!("{layout}-{codec}.seq")));
        }
    }
    files
});

fn span(item: &Item) -> std::ops::Range<usize> {
    let (Item::Block(Block { offset, length, .. }) | Item::Damaged(Damage { offset, length, .. })) =
        item;
    *offset as usize..(offset + length) as usize
}

/// Reads a whole file and checks that the items tile it.
fn read_all(file: &[u8], limit: u64) -> Vec<Item> {
    let (format, start) = read_header(&mut &file[..]).unwrap();
    let reader = Reader::at(Cursor::new(file), &format, start..file.len() as u64, limit);
    let items: Vec<Item> = reader.map(Result::unwrap).collect();
    let mut position = start as usize;
    for item in &items {
        assert_eq!(span(item).start, position);
        assert!(!span(item).is_empty());
        position = span(item).end;
    }
    assert_eq!(position, file.len());
    items
}

fn read_in_splits(file: &[u8], split_bytes: usize) -> Vec<Item> {
    let (format, header) = read_header(&mut &file[..]).unwrap();
    let length = file.len() as u64;
    let mut items = Vec::new();
    for start in (0..length).step_by(split_bytes) {
        let range = start..start + split_bytes as u64;
        let reader = Reader::split(Cursor::new(file), &format, header, length, range, LIMIT);
        items.extend(reader.map(Result::unwrap));
    }
    items
}

fn records(items: &[Item]) -> Vec<&Record> {
    let mut records = Vec::new();
    for item in items {
        if let Item::Block(block) = item {
            records.extend(&block.records);
        }
    }
    records
}

fn reasons(items: &[Item]) -> Vec<&str> {
    let mut reasons = Vec::new();
    for item in items {
        if let Item::Damaged(damage) = item {
            reasons.push(damage.reason.as_str());
        }
    }
    reasons
}

fn plain_format(key: Writable, value: Writable) -> Format {
    Format { sync: *b"0123456789abcdef", layout: Layout::Uncompressed, key, value }
}

fn plain_record(key: &[u8], value: &[u8]) -> Vec<u8> {
    let total = (key.len() + value.len()) as u32;
    [&total.to_be_bytes(), &(key.len() as u32).to_be_bytes(), key, value].concat()
}

#[test]
fn every_layout_and_codec_gives_the_records_that_hadoop_wrote() {
    let expected = String::from_utf8(fixture("records.sha256")).unwrap();
    for file in HADOOP_FILES.iter() {
        let items = read_all(file, LIMIT);
        assert_eq!(reasons(&items), [""; 0]);
        let mut listing = String::new();
        for record in records(&items) {
            let name = record.key.strip_prefix("hdfs://namenode:8020/mail/2011/").unwrap();
            listing += &format!("{}  {name}\n", hex::encode(Sha256::digest(&record.value)));
        }
        assert_eq!(listing, expected);
    }
}

#[test]
fn a_block_decodes_from_its_own_bytes_and_the_stored_format() {
    for file in HADOOP_FILES.iter() {
        let stored = serde_json::to_string(&read_header(&mut &file[..]).unwrap().0).unwrap();
        let format = serde_json::from_str(&stored).unwrap();
        for item in read_all(file, LIMIT) {
            let bytes = Bytes::copy_from_slice(&file[span(&item)]);
            let decoded = decode_block(&format, bytes, u64::MAX).unwrap();
            assert_eq!(Vec::from_iter(&decoded), records(&[item]));
        }
    }
}

#[test]
fn the_stored_form_of_a_format_is_stable() {
    let format = Format { sync: [0xab; 16], ..Format::for_writing(WriteCodec::Zstd) };
    assert_eq!(
        serde_json::to_string(&format).unwrap(),
        r#"{"sync":"abababababababababababababababab","layout":{"block":"zstd"},"key":"text","value":"bytes"}"#
    );
}

#[test]
fn splits_of_every_size_yield_each_block_once() {
    let format = plain_format(Writable::Null, Writable::Text);
    let (record, marker) = (plain_record(b"", b"\x02hi"), format.marker().to_vec());
    let parts = [&format.header(&[]), &record, &marker, &record, &record, &marker, &marker];
    let file = parts.map(Vec::as_slice).concat();
    let whole = read_all(&file, LIMIT);
    assert_eq!((records(&whole).len(), reasons(&whole).len()), (3, 0));
    for split_bytes in 1..=file.len() {
        assert_eq!(read_in_splits(&file, split_bytes), whole, "{split_bytes}");
    }
}

#[test]
fn keys_are_rendered_by_their_class() {
    let cases: [(&str, &[u8], &str); 9] = [
        ("Text", b"\x03a\xc3\xa9", "aé"),
        ("BytesWritable", b"\0\0\0\x02ok", "ok"),
        ("BytesWritable", b"\0\0\0\x02\xff\x00", "ff00"),
        ("IntWritable", b"\xff\xff\xff\xfe", "-2"),
        ("LongWritable", b"\0\0\0\x01\0\0\0\0", "4294967296"),
        ("VIntWritable", b"\x8e\x01\x2c", "300"),
        ("VLongWritable", b"\x86\x01\x2b", "-300"),
        ("NullWritable", b"", ""),
        ("MD5Hash", b"\x01\xfe", "01fe"),
    ];
    for (class, key, expected) in cases {
        let class = Writable::from_class(&format!("org.apache.hadoop.io.{class}"));
        let header = plain_format(class, Writable::Text).header(&[]);
        let items = read_all(&[header, plain_record(key, b"\x04mail")].concat(), LIMIT);
        assert_eq!(records(&items), [&Record { key: expected.into(), value: "mail".into() }]);
    }
}

#[test]
fn each_fault_of_a_header_has_its_own_error() {
    let error = |bytes: &[u8]| read_header(&mut &bytes[..]).unwrap_err();
    for foreign in [&b""[..], b"SE", b"From: a@example.org", b"SEQUENCE:1"] {
        assert!(matches!(error(foreign), Error::NotSequenceFile));
    }
    assert!(matches!(error(b"SEQ\x04"), Error::UnsupportedVersion(4)));

    let header = Format::for_writing(WriteCodec::Zstd).header(&[("name", "value")]);
    for cut in 3..header.len() {
        assert!(matches!(error(&header[..cut]), Error::DamagedHeader(_)), "{cut}");
    }

    let numbers = plain_format(Writable::Text, Writable::Long).header(&[]);
    assert!(error(&numbers).to_string().contains("org.apache.hadoop.io.LongWritable"));

    let mut brotli = b"SEQ\x06\x01K\x01V\x01\x01".to_vec();
    write_text(&mut brotli, "org.example.BrotliCodec");
    assert!(matches!(error(&brotli), Error::UnsupportedCodec(name) if name.contains("Brotli")));
}

#[test]
fn a_record_over_the_limit_costs_only_its_block() {
    for file in HADOOP_FILES.iter() {
        let whole = read_all(file, LIMIT);
        let largest = records(&whole).iter().map(|record| record.value.len()).max().unwrap() as u64;
        assert_eq!(read_all(file, largest), whole);
        for limit in [largest - 1, 50_000] {
            let limited = read_all(file, limit);
            assert_eq!(limited.len(), whole.len());
            let [reason] = reasons(&limited)[..] else { panic!("{:?}", reasons(&limited)) };
            assert!(reason.contains(&format!("limit of {limit} bytes")), "{reason}");
        }
    }
}

#[test]
fn a_wrong_length_does_not_swallow_later_blocks() {
    let format = plain_format(Writable::Null, Writable::Text);
    let good = [&format.marker()[..], &plain_record(b"", b"\x04good")].concat();
    // This record's lengths agree with each other, and take in the whole of the next block.
    let greedy = plain_record(b"", &[&[good.len() as u8][..], &good].concat());
    let items = read_all(&[format.header(&[]), greedy].concat(), LIMIT);
    assert_eq!(reasons(&items).len(), 1);
    assert_eq!(records(&items)[0].value, "good");
}

#[test]
fn a_wrong_length_does_not_hide_a_record_behind_a_compressed_value() {
    for file in &HADOOP_FILES[1..8] {
        let items = read_all(file, LIMIT);
        let (first, second) = (span(&items[0]), span(&items[1]));
        let mut file = file.clone();
        let both = (second.end - first.start - 8) as u32;
        file[first.start..][..4].copy_from_slice(&both.to_be_bytes());
        assert!(matches!(read_all(&file, LIMIT)[0], Item::Damaged(_)));
    }
}

#[test]
fn a_block_file_that_ends_with_a_marker_was_cut() {
    let format = Format::for_writing(WriteCodec::Zstd);
    let file = [&format.header(&[])[..], &format.marker()].concat();
    assert_eq!(reasons(&read_all(&file, LIMIT)).len(), 1);
}

#[test]
fn unpacking_stops_at_the_lengths_that_a_block_states() {
    let format = Format::for_writing(WriteCodec::Zstd);
    let bomb = zstd::encode_all(io::repeat(0).take(64 << 20), 1).unwrap();
    assert!(Codec::Zstd.decompress(&bomb, 1000).unwrap().is_none());
    let mut block = [&format.marker()[..], &[1]].concat();
    for _ in 0..4 {
        write_length(&mut block, bomb.len());
        block.extend(&bomb);
    }
    let error = decode_block(&format, block.into(), u64::MAX).unwrap_err();
    assert!(error.to_string().contains("do not match"), "{error}");
}

#[test]
fn a_file_shorter_than_its_stated_length_has_a_damaged_tail() {
    let file = fixture("block-zstd.seq");
    let (format, start) = read_header(&mut &file[..]).unwrap();
    let stated = file.len() + 500;
    let reader = Reader::at(Cursor::new(&file), &format, start..stated as u64, LIMIT);
    let last = reader.last().unwrap().unwrap();
    assert!(matches!(last, Item::Damaged(_)));
    assert_eq!(span(&last), file.len()..stated);
}

/// Hands out a few bytes at a time, and fails at an offset.
struct Trickle<'a> {
    file: Cursor<&'a [u8]>,
    fails_at: u64,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.file.position() >= self.fails_at {
            return Err(io::Error::other("the disk failed"));
        }
        self.file.by_ref().take(7).read(buffer)
    }
}

impl Seek for Trickle<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}

#[test]
fn a_failing_input_is_an_error_and_not_damage() {
    let file = fixture("block-deflate.seq");
    let (format, start) = read_header(&mut &file[..]).unwrap();
    let input = Trickle { file: Cursor::new(&file), fails_at: 9_000 };
    let mut results: Vec<_> = Reader::at(input, &format, start..file.len() as u64, LIMIT).collect();
    assert_eq!(results.pop().unwrap().unwrap_err().to_string(), "the disk failed");
    let items: Vec<Item> = results.into_iter().map(Result::unwrap).collect();
    assert!(!items.is_empty() && read_all(&file, LIMIT).starts_with(&items));
}

fn write_codec() -> impl Strategy<Value = WriteCodec> {
    prop_oneof![Just(WriteCodec::Zstd), Just(WriteCodec::Deflate)]
}

proptest! {
    #![proptest_config(crate::testing::seeded_cases(128))]

    #[test]
    fn written_blocks_are_read_back(
        codec in write_codec(),
        written in prop::collection::vec((".{0,150}", prop::collection::vec(any::<u8>(), 0..400)), 1..20),
        block_records in 1..8usize,
    ) {
        let format = Format::for_writing(codec);
        let written: Vec<(&str, &[u8])> = written.iter().map(|(key, value)| (&key[..], &value[..])).collect();
        let mut file = format.header(&[("writer", "test")]);
        for block in written.chunks(block_records) {
            file.extend(format.encode_block(block).unwrap());
        }
        let items = read_all(&file, LIMIT);
        let read: Vec<_> = records(&items).iter().map(|record| (&record.key[..], &record.value[..])).collect();
        prop_assert_eq!(read, written);
    }

    #[test]
    fn an_altered_written_block_never_gives_other_records(
        codec in write_codec(), place: Index, bit in 0..8u8,
    ) {
        let format = Format::for_writing(codec);
        let mut block = format.encode_block(&[("a.eml", b"Subject: one"), ("b.eml", b"two")]).unwrap();
        let original = decode_block(&format, block.clone().into(), LIMIT).unwrap();
        *place.get_mut(&mut block) ^= 1u8 << bit;
        if let Ok(decoded) = decode_block(&format, block.into(), LIMIT) {
            prop_assert_eq!(decoded, original);
        }
    }

    #[test]
    fn a_cut_keeps_the_blocks_before_it_and_is_reported(which: Index, place: Index) {
        let file = which.get(&HADOOP_FILES);
        let whole = read_all(file, LIMIT);
        let start = span(&whole[0]).start;
        let cut = start + place.index(file.len() - start);
        let kept = whole.iter().take_while(|item| span(item).end <= cut).count();
        let items = read_all(&file[..cut], LIMIT);
        prop_assert_eq!(&items[..kept], &whole[..kept]);
        prop_assert_eq!(reasons(&items).len(), usize::from(span(&whole[kept]).start < cut));
    }

    #[test]
    fn altered_bytes_cost_nothing_past_the_next_marker(
        which: Index,
        place: Index,
        noise in prop::collection::vec(any::<u8>(), 1..12),
        split_bytes in 2_000..40_000usize,
    ) {
        let mut file = which.get(&HADOOP_FILES).clone();
        let marker = read_header(&mut &file[..]).unwrap().0.marker();
        let whole = read_all(&file, LIMIT);
        // Lengths lie at the start of a block, so alter there half of the time.
        let target = span(place.get(&whole));
        let reach = if split_bytes % 2 == 0 { target.len() } else { 40 };
        let start = (target.start + split_bytes % reach).min(file.len() - noise.len());
        file[start..][..noise.len()].copy_from_slice(&noise);

        let items = read_all(&file, LIMIT);
        let before = whole.iter().take_while(|item| span(item).end <= start).count();
        let after = whole.iter().position(|item| {
            span(item).start >= start + noise.len() && file[span(item)].starts_with(&marker)
        });
        prop_assert!(items.starts_with(&whole[..before]));
        prop_assert!(items.ends_with(&whole[after.unwrap_or(whole.len())..]));
        prop_assert!(records(&items).len() == 60 || !reasons(&items).is_empty());
        prop_assert_eq!(read_in_splits(&file, split_bytes), items);
    }

    #[test]
    fn an_altered_header_is_read_or_refused(which: Index, place in 0..140usize, byte: u8) {
        let mut file = which.get(&HADOOP_FILES).clone();
        file[place] = byte;
        match read_header(&mut &file[..]) {
            Ok(_) => drop(read_all(&file, LIMIT)),
            Err(error) => prop_assert!(!matches!(error, Error::Io(_))),
        }
    }
}
