//! Names from mail as names of files, on any system. Lengths are in UTF-16 units, as Windows counts
//! them, and keep a whole path well under its 260.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::DocumentId;
use crate::text::fold_value;
use crate::text::is_reordering;

const LONGEST_CUSTODIAN: usize = 32;
const LONGEST_FOLDER_PATH: usize = 80;
const LONGEST_SUBJECT: usize = 30;
const LONGEST_EXTENSION: usize = 10;

/// Never empty, hidden, `..` or a device, and without a separator.
fn safe_name(text: &str, longest: usize) -> String {
    let is_unsafe = |it: char| {
        it.is_control()
            || "<>:\"/\\|?*".contains(it)
            || matches!(it, '\u{200B}'..='\u{200F}' | '\u{2028}' | '\u{2029}')
            || is_reordering(it)
    };
    let is_trimmed = |it: char| it == '.' || it.is_whitespace();
    let mut units = 0;
    let kept = text.trim_start_matches(is_trimmed).chars().take_while(|it| {
        units += it.len_utf16();
        units <= longest
    });
    let name: String = kept.map(|it| if is_unsafe(it) { '_' } else { it }).collect();
    let name = name.trim_end_matches(is_trimmed);
    if name.is_empty() || is_device(name) { format!("_{name}") } else { name.to_owned() }
}

/// Windows reserves these with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|it| it.chars().count() == 1 && "0123456789¹²³".contains(it))
}

/// Gives custodians names that differ even where letter case does not count.
#[derive(Default)]
pub struct CustodianNames(HashSet<String>);

impl CustodianNames {
    pub fn next(&mut self, custodian: &str) -> String {
        let plain = safe_name(custodian, LONGEST_CUSTODIAN);
        let (mut name, mut number) = (plain.clone(), 1);
        while !self.0.insert(fold_value(&name)) {
            number += 1;
            name = format!("{plain} ({number})");
        }
        name
    }
}

/// A message's path below its custodian. The id makes it unique, whatever else is cut short.
pub fn message_path(
    folder: &str,
    sent: Option<Timestamp>,
    zone: &TimeZone,
    subject: &str,
    id: DocumentId,
) -> String {
    let (mut path, mut room) = (String::new(), LONGEST_FOLDER_PATH);
    for segment in folder.split('/').filter(|segment| !segment.is_empty()) {
        if room < 4 {
            break;
        }
        let name = safe_name(segment, room - 2) + "/";
        room = room.saturating_sub(name.encode_utf16().count());
        path.push_str(&name);
    }
    let day = sent.map_or("undated".to_owned(), |sent| zone.to_datetime(sent).date().to_string());
    let start = safe_name(&format!("{day} {}", subject.trim()), day.len() + 1 + LONGEST_SUBJECT);
    format!("{path}{start} {id}")
}

/// The extension of an attachment's name, if it has a plain one, or else of its detected type.
pub fn extension(name: &str, detected: &str) -> String {
    let is_plain = |it: &&str| {
        (1..=LONGEST_EXTENSION).contains(&it.len())
            && it.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    let own = name.trim_end().rsplit_once('.').map(|(_, extension)| extension);
    own.into_iter().chain([detected]).find(is_plain).unwrap_or("bin").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_with;

    #[test]
    fn custodians_keep_apart_where_their_names_would_merge() {
        let mut names = CustodianNames::default();
        let given = ["a/b", "A:B", "..", "nul.txt", "com¹"].map(|it| names.next(it));
        assert_eq!(given, ["a_b", "A_B (2)", "_", "_nul.txt", "_com¹"]);
    }

    proptest! {
        #![proptest_config(seeded_with(8))]

        #[test]
        fn every_path_stays_inside_and_suits_windows(
            folder in "([./\\\\: a漢😀\n]|CON|\\.\\./){0,150}",
            subject in "([./\\\\: a漢😀\n]|CON){0,80}",
        ) {
            let path = message_path(&folder, None, &TimeZone::UTC, &subject, DocumentId([7; 16]));
            prop_assert!(path.encode_utf16().count() <= 160);
            for name in path.split('/') {
                prop_assert!(!name.is_empty() && name.len() < 250 && !is_device(name));
                prop_assert!(!name.starts_with('.') && !name.ends_with(['.', ' ']));
                prop_assert!(!name.contains(['\\', ':', '\n']));
            }
        }
    }
}
