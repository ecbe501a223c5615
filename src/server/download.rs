//! Files that a browser saves and never shows.

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::text::is_reordering;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const LONGEST_NAME: usize = 150;

/// `name` and `media_type` may be anything that a sender wrote.
pub fn download(bytes: impl Into<Body>, name: &str, media_type: &str) -> Response {
    let headers = [
        (CONTENT_TYPE, inert(media_type).to_owned()),
        (CONTENT_DISPOSITION, disposition(name)),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".to_owned()),
    ];
    (headers, bytes.into()).into_response()
}

/// A download that called itself a script or a style sheet would pass the pages' `'self'` policy.
fn inert(media_type: &str) -> &str {
    let is_plain = media_type.bytes().all(|it| it.is_ascii_alphanumeric() || b"/.+-".contains(&it));
    let lower = media_type.to_ascii_lowercase();
    let is_active = ["script", "css", "html", "svg"].iter().any(|word| lower.contains(word));
    if is_plain && !is_active && lower.contains('/') {
        media_type
    } else {
        "application/octet-stream"
    }
}

/// RFC 6266, with an ASCII name for clients that know no other.
fn disposition(name: &str) -> String {
    let is_unsafe = |it: char| {
        it.is_control()
            || "\"\\/:*?<>|".contains(it)
            || matches!(it, '\u{200E}' | '\u{200F}')
            || is_reordering(it)
    };
    let name = name.replace(is_unsafe, "_");
    // The end of a long name has its extension.
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..];
    let name =
        Some(name.trim_matches(['.', ' '])).filter(|it| !it.is_empty()).unwrap_or("download");
    let ascii = name.replace(|it: char| !it.is_ascii() || matches!(it, '%' | ';'), "_");
    let encoded = utf8_percent_encode(name, ENCODED);
    format!("attachment; filename=\"{ascii}\"; filename*=UTF-8''{encoded}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_header_or_its_folder_or_hide_its_extension() {
        assert_eq!(
            disposition("../é\"\r\n\u{202E}fdp.exe"),
            "attachment; filename=\"______fdp.exe\"; filename*=UTF-8''_%C3%A9____fdp.exe"
        );
        assert!(disposition("..").contains("\"download\""));
        let long = disposition(&format!("{}.pdf", "é".repeat(9000)));
        assert!(long.len() < 600 && long.ends_with(".pdf"));
    }

    #[test]
    fn no_download_has_a_type_that_a_page_would_run() {
        for active in ["text/JavaScript", "text/css", "text/html", "image/svg+xml", "a/b\n", ""] {
            assert_eq!(inert(active), "application/octet-stream");
        }
        assert_eq!(inert("application/pdf"), "application/pdf");
    }
}
