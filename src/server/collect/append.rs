//! Reads messages from a request, and answers once they are durable.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{ConnectInfo, DefaultBodyLimit, FromRequest, Multipart, Request, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use utoipa::{IntoParams, ToSchema};

use crate::ingest::{
    AppendError, Collector, Envelope, Parcel, Reservation, checked_bucket, single_message,
};
use crate::mail::{self, Entry, MailFile, MailItem};
use crate::model::{DocumentId, grouped};
use crate::server::access::header;
use crate::server::error::HttpError;
use crate::server::input::{Fields, InPath, lines};
use crate::service::checked_envelope;

/// A body up to this size costs about what its connection does, and never waits for memory.
const SMALL_BYTES: usize = 64 << 10;
/// What is reserved for a body whose size is not known in advance.
const GUESSED_BYTES: u64 = 16 << 20;
/// For memory, and for each piece of a body.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Messages times custodians.
const MOST_COPIES: usize = 10_000;
/// These bound what each copy repeats.
const MOST_LABELS: usize = 32;
const LONGEST_FOLDER: usize = 1000;
const GZIP: &[u8] = b"\x1f\x8b";
/// With this name, bytes that are no other kind of file are stored even if they are not understood.
const AS_MESSAGE: &str = "message.eml";

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filing {
    /// Whose mail it is. Each one gets a copy. By default `unassigned`.
    #[serde(default, deserialize_with = "lines")]
    #[param(explode = true, required = false)]
    custodian: Vec<String>,
    /// Segments joined by `/`.
    folder: Option<String>,
    #[serde(default, deserialize_with = "lines")]
    #[param(explode = true, required = false)]
    label: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Appended {
    /// The first of `ids`.
    #[schema(value_type = Option<String>)]
    id: Option<DocumentId>,
    /// For each message in turn, the id of each custodian's copy. A retry gets the same ones.
    #[schema(value_type = Vec<String>)]
    ids: Vec<DocumentId>,
}

/// Append one message
///
/// The body is the whole message, or one text message as JSON, and may be gzipped. After a 503 or
/// a lost answer, send it again: that adds no second copy.
#[utoipa::path(
    post,
    path = "/api/v1/buckets/{bucket}/messages",
    params(("bucket" = String, Path, description = "Any name; it needs no creating"), Filing),
    request_body(content = String, content_type = "message/rfc822"),
    responses((status = OK, description = "It is synced to the log", body = Appended))
)]
pub async fn message(
    State(collector): State<Arc<Collector>>,
    InPath(bucket): InPath<String>,
    request: Request,
) -> Result<Json<Appended>, HttpError> {
    let received = Received::read(&collector, &bucket, request).await?;
    let (body, limit) = (received.body.clone(), collector.message_limit());
    let is_json = media_type(&received.head.headers).contains("json");
    let is_quick = body.len() <= SMALL_BYTES && !body.starts_with(GZIP);
    let read =
        move || single_message(&body, if is_json { "message.json" } else { AS_MESSAGE }, limit);
    let item = if is_quick { read() } else { on_a_thread(read).await? };
    received.append(&collector, vec![item.map_err(AppendError::Invalid)?]).await
}

/// Append several messages, all or none
///
/// The body is a form with a file `message` for each, or an mbox, or text messages as JSON.
#[utoipa::path(
    post,
    path = "/api/v1/buckets/{bucket}/batches",
    params(("bucket" = String, Path, description = "Any name; it needs no creating"), Filing),
    request_body(content((String = "multipart/form-data"), (String = "application/mbox"))),
    responses((status = OK, description = "All are synced to the log", body = Appended))
)]
pub async fn batch(
    State(collector): State<Arc<Collector>>,
    InPath(bucket): InPath<String>,
    request: Request,
) -> Result<Json<Appended>, HttpError> {
    let received = Received::read(&collector, &bucket, request).await?;
    let most_messages = MOST_COPIES / received.envelopes.len();
    let mut batch =
        Gathered { items: Vec::new(), most_messages, bytes: 0, limit: collector.message_limit() };
    let items = if media_type(&received.head.headers) == "multipart/form-data" {
        let files = form_files(&received, most_messages).await?;
        on_a_thread(move || {
            files
                .iter()
                .try_for_each(|it| batch.add(single_message(it, AS_MESSAGE, batch.limit)))?;
            Ok(batch.items)
        })
        .await?
    } else {
        let body = received.body.clone();
        on_a_thread(move || batch.add_file(&body).map(|()| batch.items)).await?
    };
    received.append(&collector, items?).await
}

struct Received {
    head: Parts,
    body: Bytes,
    /// One for each custodian.
    envelopes: Vec<Envelope>,
    _memory: Option<Reservation>,
}

impl Received {
    async fn read(
        collector: &Collector,
        bucket: &str,
        request: Request,
    ) -> Result<Self, HttpError> {
        let (head, body) = request.into_parts();
        // First, since a client that is still sending would see a broken connection and no reason.
        let (body, _memory) = read_body(collector, &head.headers, body).await?;
        if body.trim_ascii().is_empty() {
            return Err(HttpError::new(StatusCode::BAD_REQUEST, "The body is empty."));
        }
        let encoding = header(&head.headers, CONTENT_ENCODING).unwrap_or("identity");
        if !["identity", "gzip"].iter().any(|known| known.eq_ignore_ascii_case(encoding)) {
            let reason = "The only Content-Encoding is gzip.";
            return Err(HttpError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
        }
        Ok(Self { envelopes: envelopes(&head, bucket).await?, head, body, _memory })
    }

    async fn append(
        self,
        collector: &Collector,
        items: Vec<MailItem>,
    ) -> Result<Json<Appended>, HttpError> {
        drop(self.body);
        let parcel = |MailItem { raw, container_date, .. }: MailItem| {
            let dated = |envelope: &Envelope| Envelope { container_date, ..envelope.clone() };
            Parcel { raw: raw.into(), envelopes: self.envelopes.iter().map(dated).collect() }
        };
        let parcels = items.into_iter().map(parcel).collect();
        let ids = collector.append(parcels).await?;
        Ok(Json(Appended { id: ids.first().copied(), ids }))
    }
}

async fn envelopes(head: &Parts, bucket: &str) -> Result<Vec<Envelope>, HttpError> {
    let bucket = checked_bucket(bucket).map_err(AppendError::Invalid)?;
    let Filing { mut custodian, folder, label } = match head.uri.query() {
        None => Filing::default(),
        // Without the body, which is never a form of parameters, whatever curl calls it.
        Some(_) => {
            let mut request = Request::new(Body::empty());
            *request.uri_mut() = head.uri.clone();
            Fields::<Filing>::from_request(request, &()).await?.0
        }
    };
    let too_much =
        |name, what: String| Err(HttpError::bad_parameter(name, format!("There may be {what}.")));
    if custodian.len() > MOST_COPIES {
        return too_much("custodian", format!("{} custodians", grouped(MOST_COPIES as u64)));
    }
    if label.len() > MOST_LABELS {
        return too_much("label", format!("{MOST_LABELS} labels"));
    }
    if folder.as_ref().is_some_and(|folder| folder.len() > LONGEST_FOLDER) {
        return too_much("folder", format!("{LONGEST_FOLDER} bytes in a folder's path"));
    }
    let client = head.extensions.get::<ConnectInfo<SocketAddr>>().map(|it| it.ip().to_canonical());
    let shared = Envelope {
        folder: folder.unwrap_or_default(),
        labels: label,
        source: client.map_or_else(|| "http".to_owned(), |address| format!("http:{address}")),
        bucket: Some(bucket),
        ..Envelope::default()
    };
    if custodian.is_empty() {
        custodian.push(String::new());
    }
    let copy = |custodian| Ok(checked_envelope(Envelope { custodian, ..shared.clone() })?);
    custodian.into_iter().map(copy).collect()
}

async fn read_body(
    collector: &Collector,
    headers: &HeaderMap,
    body: Body,
) -> Result<(Bytes, Option<Reservation>), HttpError> {
    let limit = collector.message_limit();
    let promised: Option<u64> = header(headers, CONTENT_LENGTH).and_then(|it| it.parse().ok());
    if promised.is_some_and(|promised| promised > limit) {
        return Err(too_large(limit));
    }
    let (mut pieces, mut bytes, mut memory) = (body.into_data_stream(), Vec::new(), None);
    let cut_off = || HttpError::new(StatusCode::REQUEST_TIMEOUT, "The body did not arrive whole.");
    while let Some(piece) = timeout(LONGEST_WAIT, pieces.next()).await.map_err(|_| cut_off())? {
        bytes.extend_from_slice(&piece.map_err(|_| cut_off())?);
        if bytes.len() as u64 > limit {
            return Err(too_large(limit));
        }
        let is_packed = bytes.starts_with(GZIP);
        if memory.is_none() && (bytes.len() > SMALL_BYTES || is_packed) {
            let wanted = promised.unwrap_or(GUESSED_BYTES);
            let wanted = if is_packed { wanted.max(GUESSED_BYTES) } else { wanted };
            let reason = "The collector is busy with other large messages. Try again shortly.";
            let reserved = timeout(LONGEST_WAIT, collector.reserve(wanted)).await;
            memory = Some(
                reserved.map_err(|_| HttpError::new(StatusCode::SERVICE_UNAVAILABLE, reason))?,
            );
            bytes.reserve((promised.unwrap_or(0) as usize).saturating_sub(bytes.len()));
        }
    }
    if promised.is_some_and(|promised| promised != bytes.len() as u64) {
        return Err(cut_off());
    }
    Ok((bytes.into(), memory))
}

async fn form_files(received: &Received, most: usize) -> Result<Vec<Bytes>, HttpError> {
    let mut request = Request::new(Body::from(received.body.clone()));
    *request.headers_mut() = received.head.headers.clone();
    DefaultBodyLimit::disable().apply(&mut request);
    let malformed = |reason: String| HttpError::new(StatusCode::BAD_REQUEST, reason);
    let form = Multipart::from_request(request, &()).await;
    let (mut form, mut files) = (form.map_err(|it| malformed(it.body_text()))?, Vec::new());
    while files.len() <= most
        && let Some(field) = form.next_field().await.map_err(|it| malformed(it.body_text()))?
    {
        if field.name() != Some("message") {
            let reason =
                "Each field of the form must be named `message`. Parameters go in the URL.";
            return Err(malformed(reason.to_owned()));
        }
        files.push(field.bytes().await.map_err(|it| malformed(it.body_text()))?);
    }
    Ok(files)
}

/// The messages of a batch, which unpacked may be no larger than one message.
struct Gathered {
    items: Vec<MailItem>,
    most_messages: usize,
    bytes: u64,
    limit: u64,
}

impl Gathered {
    fn add_file(&mut self, content: &[u8]) -> Result<(), HttpError> {
        let item = |entry| match entry {
            Entry::Item(item) => Ok(item),
            Entry::Failed { reason, .. } => Err(reason),
        };
        match mail::open(content, "batch", self.limit) {
            Ok(MailFile::Single(entry)) => self.add(item(entry)),
            Ok(MailFile::Mailbox(mut entries)) => entries
                .try_for_each(|entry| self.add(entry.map_err(|it| it.to_string()).and_then(item))),
            Err(cause) => self.add(Err(cause.to_string())),
            Ok(_) => Err(HttpError::new(
                StatusCode::BAD_REQUEST,
                "A batch is a form of files named `message`, an mbox, or text messages as JSON.",
            )),
        }
    }

    fn add(&mut self, item: Result<MailItem, String>) -> Result<(), HttpError> {
        let number = self.items.len() + 1;
        let item = item.map_err(|reason| {
            AppendError::Invalid(format!(
                "nothing was appended, because of message {number}: {reason}"
            ))
        })?;
        self.bytes += item.raw.len() as u64;
        if self.bytes > self.limit {
            return Err(too_large(self.limit));
        }
        if number > self.most_messages {
            let most = grouped(MOST_COPIES as u64);
            let reason = format!("A batch may make {most} copies, counting each custodian's.");
            return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, reason));
        }
        self.items.push(item);
        Ok(())
    }
}

async fn on_a_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, HttpError> {
    tokio::task::spawn_blocking(work).await.map_err(HttpError::internal)
}

fn media_type(headers: &HeaderMap) -> String {
    let value = header(headers, CONTENT_TYPE).unwrap_or_default();
    value.split(';').next().unwrap_or_default().trim().to_lowercase()
}

fn too_large(limit: u64) -> HttpError {
    let reason = format!("A request may hold {} bytes of mail (message_bytes).", grouped(limit));
    HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, reason)
}
