//! Streams a download, or the range of it that a client asks for (RFC 9110, section 14).

use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::{ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE, ETAG, IF_RANGE, RANGE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use futures_util::stream;
use tokio::sync::mpsc;

use super::access::header;
use super::app::App;
use super::download::download as attachment;
use super::error::HttpError;
use crate::service::Download;

const BUFFER_BYTES: usize = 128 << 10;

pub fn respond(app: Arc<App>, download: Download, request: &HeaderMap) -> Response {
    let (length, tag) = (download.length, format!("\"{}\"", download.version));
    let is_current = header(request, IF_RANGE).is_none_or(|known| known == tag);
    let asked = header(request, RANGE).filter(|_| is_current).and_then(|it| read_range(it, length));
    if asked.as_ref().is_some_and(Range::is_empty) {
        let reason = format!("The download has {length} bytes.");
        let refusal = HttpError::new(StatusCode::RANGE_NOT_SATISFIABLE, reason);
        return ([(CONTENT_RANGE, format!("bytes */{length}"))], refusal).into_response();
    }
    let status = if asked.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    let place = asked
        .as_ref()
        .map(|it| (CONTENT_RANGE, format!("bytes {}-{}/{length}", it.start, it.end - 1)));
    let range = asked.unwrap_or(0..length);
    let headers = [
        (ACCEPT_RANGES, "bytes".to_owned()),
        (CONTENT_LENGTH, (range.end - range.start).to_string()),
        (ETAG, tag),
    ];
    let (name, media_type) = (download.name.clone(), download.media_type);
    let response = attachment(body(app, download, range), &name, media_type);
    (status, headers, AppendHeaders(place), response).into_response()
}

/// `None` for what a server may ignore, such as several ranges. Empty if it lies past the end.
fn read_range(text: &str, length: u64) -> Option<Range<u64>> {
    let (unit, range) = text.split_once('=')?;
    let (first, last) = range.split_once('-').filter(|_| unit.eq_ignore_ascii_case("bytes"))?;
    match (first.trim(), last.trim()) {
        ("", suffix) => Some(length.saturating_sub(suffix.parse().ok()?)..length),
        (first, "") => Some(first.parse().ok()?..length),
        (first, last) => {
            let (first, last): (u64, u64) = first.parse().ok().zip(last.parse().ok())?;
            (first <= last).then(|| first..last.saturating_add(1).min(length))
        }
    }
}

/// The client's pace is the reader's. After a failure the body ends short of its stated length.
fn body(app: Arc<App>, download: Download, range: Range<u64>) -> Body {
    let (sender, mut chunks) = mpsc::channel(4);
    tokio::spawn(async move {
        let written = app.call(move |service| {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, Chunks(sender.clone()));
            let written = service.write_download(&download, &range, &mut out).and_then(|()| out.flush());
            drop(out);
            if let Err(error) = written
                && !sender.is_closed()
            {
                tracing::error!(kind = %error.kind(), "A file of an export is missing or has changed");
                let _ = sender.blocking_send(Err(error));
            }
            Ok(())
        });
        written.await
    });
    Body::from_stream(stream::poll_fn(move |context| chunks.poll_recv(context)))
}

struct Chunks(mpsc::Sender<io::Result<Bytes>>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_with;

    proptest! {
        #![proptest_config(seeded_with(8))]

        #[test]
        fn a_range_never_passes_the_end(text in "bytes=[0-9]{0,21}-[0-9, -]{0,21}", length in 0..2000u64) {
            prop_assert!(read_range(&text, length).is_none_or(|range| range.end <= length));
        }
    }
}
