use std::io::Cursor;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::reader::{Item, LogReader};
use super::record::{FILE_HEADER_BYTES, FORMAT, Hashed, Marker, Parcel, Record, file_header};
use crate::ingest::Envelope;
use crate::model::ContentHash;
use crate::testing::seeded_with;

const MARKER: Marker = *b"\x91marker\xfe";

fn appends() -> impl Strategy<Value = Vec<Vec<Hashed>>> {
    let envelope = (".{0,8}", proptest::option::of("[a-z]{1,4}"))
        .prop_map(|(custodian, bucket)| Envelope { custodian, bucket, ..Envelope::default() });
    let parcel = (vec(any::<u8>(), 0..200), vec(envelope, 1..3)).prop_map(|(raw, envelopes)| {
        (ContentHash::of(&raw), Parcel { raw: raw.into(), envelopes })
    });
    vec(vec(parcel, 1..3), 1..6)
}

/// The file, and where each record ends.
fn written(appends: &[Vec<Hashed>], marker: &Marker) -> (Vec<u8>, Vec<usize>) {
    let (mut file, mut ends) = (file_header(FORMAT), Vec::new());
    for append in appends {
        let (record, start) = (Record::new(append.clone()), file.len());
        record.write(marker, &mut file).unwrap();
        assert_eq!((file.len() - start) as u64, record.bytes);
        ends.push(file.len());
    }
    (file, ends)
}

/// The sound appends, and whether anything was torn and damaged.
fn read(file: &[u8], is_open: bool) -> (Vec<Vec<Hashed>>, bool, bool) {
    let mut reader = LogReader::new(Cursor::new(file), MARKER, is_open).unwrap();
    let (mut appends, mut is_torn, mut is_damaged) = (Vec::new(), false, false);
    while let Some(item) = reader.next_item().unwrap() {
        match item {
            Item::Record { parcels, .. } => appends.push(parcels),
            Item::Torn(_) => is_torn = true,
            Item::Damaged(_) => is_damaged = true,
        }
    }
    (appends, is_torn, is_damaged)
}

proptest! {
    #![proptest_config(seeded_with(11))]

    #[test]
    fn what_was_written_is_read(appends in appends(), is_open: bool) {
        let (file, _) = written(&appends, &MARKER);
        prop_assert_eq!(read(&file, is_open), (appends, false, false));
    }

    #[test]
    fn a_cut_is_torn_in_an_open_file_and_damage_in_a_rotated_one(
        appends in appends(),
        cut: Index,
        is_open: bool,
    ) {
        let (file, ends) = written(&appends, &MARKER);
        let cut = cut.index(file.len());
        let whole = appends[..ends.partition_point(|end| *end <= cut)].to_vec();
        let is_inside = !ends.contains(&cut) && ![0, FILE_HEADER_BYTES].contains(&cut);
        let expected = (whole, is_inside && is_open, is_inside && !is_open);
        prop_assert_eq!(read(&file[..cut], is_open), expected);
    }

    #[test]
    fn zeros_or_rubbish_after_the_last_record_are_a_torn_tail(
        appends in appends(),
        tail in prop_oneof![vec(Just(0u8), 1..300), vec(any::<u8>(), 1..300)],
    ) {
        let file = [written(&appends, &MARKER).0, tail].concat();
        prop_assert_eq!(read(&file, true), (appends, true, false));
    }

    #[test]
    fn a_changed_byte_is_always_damage_and_costs_only_its_own_record(
        mut appends in appends(),
        place: Index,
        change in 1..=u8::MAX,
        is_open: bool,
    ) {
        let (mut file, ends) = written(&appends, &MARKER);
        let place = place.index(file.len());
        file[place] ^= change;
        if place >= FILE_HEADER_BYTES {
            appends.remove(ends.partition_point(|end| *end <= place));
        }
        prop_assert_eq!(read(&file, is_open), (appends, false, true));
    }

    #[test]
    fn an_overwritten_stretch_spares_the_records_around_it(
        appends in appends(),
        start: Index,
        rubbish in vec(any::<u8>(), 1..600),
    ) {
        let (sound, ends) = written(&appends, &MARKER);
        let mut file = sound.clone();
        file.iter_mut().skip(start.index(sound.len())).zip(rubbish).for_each(|(it, new)| *it = new);
        let starts = [FILE_HEADER_BYTES].into_iter().chain(ends.clone());
        let is_spared = starts.zip(ends).map(|(start, end)| file[start..end] == sound[start..end]);
        let spared = appends.into_iter().zip(is_spared).filter(|it| it.1).map(|it| it.0).collect();
        prop_assert_eq!(read(&file, false), (spared, false, file != sound));
    }

    #[test]
    fn a_log_inside_a_torn_message_is_not_taken_for_records(inner in appends()) {
        let raw = written(&inner, b"another!").0;
        let parcel = Parcel { raw: raw.into(), envelopes: vec![Envelope::default()] };
        let (file, _) = written(&[vec![(ContentHash::of(&parcel.raw), parcel)]], &MARKER);
        prop_assert_eq!(read(&file[..file.len() - 1], true), (Vec::new(), true, false));
    }
}
