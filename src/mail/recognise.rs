//! Tells mail from other text by its content.

use std::borrow::Cow;

use super::header::{self, Entity};
use super::separator::Separator;
use super::{date, outlook, text_message};
use crate::text;

/// Enough of a file's start to tell what it is.
pub const SAMPLE_BYTES: usize = 64 << 10;

/// Whether `bytes` look like an RFC 5322 message or an Outlook item.
pub fn is_message(bytes: &[u8]) -> bool {
    if outlook::is_compound_file(bytes) || outlook::is_tnef(bytes) {
        return outlook::is_item(bytes);
    }
    let sample = with_plain_lines(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
    is_mail_header(&Entity::split(skip_to_header(&sample)))
}

/// The extension under which mail programs open a stored item.
pub fn file_extension(raw: &[u8]) -> &'static str {
    match raw {
        _ if outlook::is_msg(raw) => "msg",
        _ if outlook::is_tnef(raw) => "tnef",
        _ if text_message::read(raw).is_some() => "json",
        _ => "eml",
    }
}

/// Undoes what an editor may have done to a saved message: UTF-16, or classic Mac line ends.
pub fn with_plain_lines(bytes: &[u8]) -> Cow<'_, [u8]> {
    if is_utf16(bytes) {
        return text::decode(bytes, None).into_owned().into_bytes().into();
    }
    if header::has_mac_line_ends(bytes) {
        return header::with_unix_line_ends(bytes).into();
    }
    bytes.into()
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// Skips blank lines, and the `From ` line that a message may have kept from a mailbox.
pub fn skip_to_header(bytes: &[u8]) -> &[u8] {
    let start = header::skip_blank_start(bytes);
    let (line, rest) = header::split_line(start);
    match Separator::parse(line.strip_prefix(b">").unwrap_or(line)) {
        Some(_) => rest.trim_ascii_start(),
        None => start,
    }
}

/// An HTTP response has a date and a content type too, and a typed memo has `To:` and `From:`.
/// Mail has two fields of its own, and something that only a mail program writes.
pub fn is_mail_header(entity: &Entity) -> bool {
    let (mut own_fields, mut is_machine_written, mut has_generic_field) = (0, false, false);
    for field in entity.fields.iter().filter(|field| field.is_typical_of_mail()) {
        let is_any = |names: &[&str]| names.iter().any(|name| field.is(name));
        if field.is("date") {
            has_generic_field = true;
            is_machine_written |=
                field.value.contains(&b':') && date::parse(&field.text(None)).is_some();
        } else if is_any(&[
            "mime-version",
            "content-type",
            "content-transfer-encoding",
            "content-disposition",
        ]) {
            has_generic_field = true;
            is_machine_written = true;
        } else {
            own_fields += 1;
            is_machine_written |= is_any(&["message-id", "received", "return-path", "x-unsent"])
                || !field.is("subject") && field.value.contains(&b'@');
        }
    }
    // Outlook prints `Sent:` where it saves or quotes a message as text.
    let is_printout = entity.first("sent").is_some() && !has_generic_field;
    is_machine_written && !is_printout && own_fields + usize::from(has_generic_field) >= 2
}
