//! Names on the wire: quoting, and the modified UTF-7 of RFC 3501, section 5.1.3.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// A control code could end the command, and no quoted string can hold one.
pub(super) fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace(|it: char| it.is_ascii_control(), "?"))
}

pub fn encode_name(name: &str) -> String {
    let is_plain = |it: &char| (' '..='~').contains(it);
    let (characters, mut encoded) = (name.chars().collect::<Vec<_>>(), String::new());
    for run in characters.chunk_by(|a, b| is_plain(a) == is_plain(b)) {
        let text: String = run.iter().collect();
        if is_plain(&run[0]) {
            encoded += &text.replace('&', "&-");
        } else {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            encoded += &format!("&{}-", STANDARD_NO_PAD.encode(bytes).replace('/', ","));
        }
    }
    encoded
}

/// Some servers send names as they are, such as `R&D`. Those stay.
pub(super) fn decode_name(name: &str) -> String {
    let decode = || {
        let (mut decoded, mut rest) = (String::new(), name);
        while let Some((plain, shifted)) = rest.split_once('&') {
            let (run, after) = shifted.split_once('-')?;
            let bytes = STANDARD_NO_PAD.decode(run.replace(',', "/")).ok()?;
            let (pairs, []) = bytes.as_chunks::<2>() else { return None };
            let units: Vec<u16> = pairs.iter().copied().map(u16::from_be_bytes).collect();
            decoded += plain;
            decoded +=
                &if run.is_empty() { "&".into() } else { String::from_utf16(&units).ok()? };
            rest = after;
        }
        Some(decoded + rest)
    };
    decode().unwrap_or_else(|| name.to_owned())
}

/// The nearest thing to a label that a flag can be.
pub fn keyword(label: &str) -> String {
    let ascii = if label.is_ascii() { label.to_owned() } else { encode_name(label) };
    ascii.replace(|it: char| !it.is_ascii_graphic() || "(){%*\"\\]".contains(it), "_")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn names_are_spelled_as_in_the_standard() {
        assert_eq!(encode_name("mail/台北/日本語"), "mail/&U,BTFw-/&ZeVnLIqe-");
        assert_eq!(encode_name("R&D"), "R&-D");
        assert_eq!(decode_name("R&D - old"), "R&D - old");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_name_comes_back(name in "(?s)(.|[-&,a]){0,12}") {
            let encoded = encode_name(&name);
            prop_assert!(encoded.bytes().all(|it| (b' '..=b'~').contains(&it)));
            prop_assert_eq!(decode_name(&encoded), name);
        }
    }
}
