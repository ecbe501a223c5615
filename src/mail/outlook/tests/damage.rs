//! Cut-off and altered files give an error or a problem, and nothing far larger than themselves.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;

use super::super::compressed_rtf;
use super::*;
use crate::outlook_files::{Layout, Obfuscation, Object, Pst as Writer, Value};
use crate::testing::seeded;

const ITEMS: usize = 6;
/// The header is followed by nothing of use until here.
const PST_HEADER_BYTES: usize = 564;

static MSG: LazyLock<Vec<u8>> = LazyLock::new(|| files::msg(&small_item()));
static TNEF: LazyLock<Vec<u8>> = LazyLock::new(|| files::tnef(&small_item()));
static PSTS: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    [Layout::Ansi, Layout::Unicode, Layout::LargePages].map(|layout| {
        let mut pst = Writer::new(layout, Obfuscation::None);
        for _ in 0..ITEMS {
            pst.add(Writer::TOP, &small_item());
        }
        pst.finish()
    })
});

/// Nearly all structure, so that most changes hit some.
fn small_item() -> Item {
    let mut item = Item::sample().with(0x1009, Value::Binary(bodies::PACKED.into()));
    item.attachments[0].0.insert(0x3701, Value::Binary(b"figures".into()));
    item.with(0x007D, "Date: 1 Jan 2018 00:00 +0000\r\n")
        .object("a", Object::Ole("CONTENTS", vec![1]))
}

fn changes() -> impl Strategy<Value = Vec<(Index, u8)>> {
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xFF), 0..8_u8];
    prop::collection::vec((any::<Index>(), byte), 1..12)
}

/// Changes bytes that are in use, or their neighbours, since padding proves nothing.
fn altered(file: &[u8], changes: &[(Index, u8)]) -> Vec<u8> {
    let mut file = file.to_vec();
    let used: Vec<usize> =
        (5..file.len()).filter(|&at| file[at] != 0 || file[at - 1] != 0).collect();
    for (index, byte) in changes {
        file[*index.get(&used)] = *byte;
    }
    file
}

fn read_item(raw: &[u8]) -> Message {
    assert!(mail::to_eml(raw, &Limits::default()).len() < 100_000);
    parse(raw)
}

#[test]
fn a_msg_that_lacks_its_end_keeps_its_text() {
    let file =
        files::msg(&Item::mail("Ledger", "The lantern is lit.").file("a.txt", files::long_text()));
    let message = parse(&file[..file.len() - 2048]);
    assert_eq!((&*message.subject, bodies(&message)), ("Ledger", vec!["The lantern is lit."]));
    assert_eq!(kinds(&message.problems), [ProblemKind::Damaged]);
}

#[test]
fn a_name_map_or_a_folder_that_fails_its_checksum_is_a_problem_of_the_item() {
    let mut pst = Writer::new(Layout::Unicode, Obfuscation::None);
    let folder = pst.folder(Writer::TOP, "Deals");
    pst.add(folder, &small_item());
    let whole = pst.finish();
    for name in [&b"K\0e\0y\0w\0o\0r\0d\0s"[..], b"D\0e\0a\0l\0s"] {
        let mut file = whole.clone();
        memchr::memmem::find_iter(&whole, name).for_each(|place| file[place] = b'X');
        assert_eq!(kinds(&parse(&contents(&file).items[0].eml).problems), [ProblemKind::Damaged]);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_altered_msg_or_winmail_is_survived(changes in changes()) {
        read_item(&altered(&MSG, &changes));
        read_item(&altered(&TNEF, &changes));
    }

    #[test]
    fn a_cut_off_msg_is_whole_or_has_a_problem(end: Index) {
        let (message, whole) = (read_item(&MSG[..end.index(MSG.len())]), parse(&MSG));
        let has_problem = !message.problems.is_empty() || message.attachments.iter().any(|it| !it.problems.is_empty());
        prop_assert!(has_problem || message == whole);
    }

    #[test]
    fn a_winmail_with_a_changed_value_or_a_cut_in_one_has_a_problem(place in 0..15_usize, is_cut: bool) {
        let place = memchr::memmem::find(&TNEF, b"T\0h\0e\0").unwrap() + place;
        let mut file = TNEF.clone();
        file[place] ^= 1;
        file.truncate(if is_cut { place } else { usize::MAX });
        prop_assert_eq!(kinds(&read_item(&file).problems), [ProblemKind::Damaged]);
    }

    #[test]
    fn a_cut_off_winmail_is_survived(end: Index) {
        read_item(&TNEF[..end.index(TNEF.len())]);
    }

    #[test]
    fn no_item_of_an_altered_or_cut_off_pst_vanishes_unreported(
        layout in 0..3_usize,
        changes in changes(),
        end in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let mut file = altered(&PSTS[layout], &changes);
        file.truncate(end.map_or(usize::MAX, |end| end.index(file.len())));
        let Ok(Contents { items, failures, .. }) = read_pst(&file, &Limits::default()) else {
            prop_assert!(!file.starts_with(&PSTS[layout][..PST_HEADER_BYTES]));
            return Ok(());
        };
        prop_assert!(items.len() == ITEMS || !failures.is_empty());
        for item in items {
            prop_assert!(item.eml.len() < 100_000);
            parse(&item.eml);
        }
    }

    #[test]
    fn any_compressed_rtf_unpacks_to_a_bounded_size(runs: Vec<u8>, size: u32) {
        let packed = [&size.to_le_bytes()[..], &[0xFF; 4], b"LZFu\0\0\0\0", &runs].concat();
        prop_assert!(compressed_rtf::unpack(&packed).rtf.len() <= runs.len() * 8);
    }
}
