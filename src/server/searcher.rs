//! The port of a searcher. Whoever has its token can read all mail, so it is for front servers only.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;

use super::access::Credential;
use super::daemon::{Daemon, serve_http};
use super::error::HttpError;
use super::metrics::{exposition, register_open_segments};
use super::tls::Tls;
use super::turns::Turns;
use crate::net::Secret;
use crate::search::{Cancel, Refusal, SearcherUrl, Station};
use crate::service::ServiceError;

/// A request holds the ids of the tags in its query, at 22 bytes each.
const LARGEST_REQUEST: usize = 1 << 30;
/// Many, since the front servers have made their searches wait already.
const TURNS: usize = 256;
/// How often the catalog is read for new segments, and for purges.
const WARMING_INTERVAL: Duration = Duration::from_secs(2);
/// What is cut off then goes to the other searchers.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);

pub struct SearcherSettings {
    pub token: Secret,
    pub tls: Option<Arc<Tls>>,
    pub url: SearcherUrl,
    /// With it.
    pub searchers: Vec<SearcherUrl>,
}

struct Shared {
    station: Station,
    token: Secret,
    turns: Turns,
    is_warm: AtomicBool,
    answered: Counter,
}

/// Until SIGINT or SIGTERM. `announce` is called once it is warm.
pub fn serve_searcher(
    station: Station,
    listener: TcpListener,
    SearcherSettings { token, tls, url, searchers }: SearcherSettings,
    announce: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    let daemon = Daemon::new(tls.clone())?;
    let (is_warm, answered) = Default::default();
    let shared = Arc::new(Shared { station, token, turns: Turns::new(TURNS), is_warm, answered });
    let routes = Router::new()
        .route("/searcher/task", post(task))
        .route("/metrics", get(metrics))
        .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
        .route_layer(middleware::from_fn_with_state(shared.clone(), require_token))
        .route("/healthz", get(health))
        .fallback(HttpError::no_such_route)
        .method_not_allowed_fallback(HttpError::no_such_method)
        .with_state(shared.clone());
    std::thread::spawn(move || keep_warm(&shared, &url, &searchers, announce));
    daemon.run(STOP_TIMEOUT, async |stopping| serve_http(listener, tls, routes, stopping).await)
}

fn keep_warm(shared: &Shared, url: &SearcherUrl, all: &[SearcherUrl], announce: impl FnOnce()) {
    let (mut announce, mut was_failing) = (Some(announce), false);
    loop {
        let outcome = shared.station.warm(url, all);
        if let Some(error) = outcome.as_ref().err().filter(|_| !was_failing) {
            tracing::warn!(%error, "Warming failed, and is tried again");
        }
        was_failing = outcome.is_err();
        if let Some(announce) = announce.take_if(|_| outcome.is_ok()) {
            let (segments, bytes) = shared.station.open_segments();
            shared.is_warm.store(true, Ordering::Relaxed);
            tracing::info!(segments, bytes, "Ready");
            announce();
        }
        std::thread::sleep(WARMING_INTERVAL);
    }
}

async fn require_token(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    match Credential::of(request.headers()) {
        Credential::Token(token) if shared.token.matches(token.as_bytes()) => {
            Ok(next.run(request).await)
        }
        _ => Err(HttpError::new(StatusCode::UNAUTHORIZED, "It has another token.")),
    }
}

impl Shared {
    fn require_warmth(&self) -> Result<(), HttpError> {
        if self.is_warm.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(HttpError::new(StatusCode::SERVICE_UNAVAILABLE, "It is still warming its periods."))
    }
}

async fn health(State(shared): State<Arc<Shared>>) -> Result<&'static str, HttpError> {
    shared.require_warmth().map(|()| "ok\n")
}

async fn task(State(shared): State<Arc<Shared>>, request: Bytes) -> Result<Vec<u8>, HttpError> {
    shared.require_warmth()?;
    let cancel = Cancel::default();
    let (worker, heeded) = (shared.clone(), cancel.clone());
    let work = move || {
        worker.station.answer(&request, heeded).map_err(|refusal| match refusal {
            Refusal::Mismatch(reason) => ServiceError::Conflict(reason),
            Refusal::Failed(error) => error.into(),
        })
    };
    let reply = shared.turns.run(&cancel, work).await?;
    shared.answered.inc();
    Ok(reply)
}

async fn metrics(State(shared): State<Arc<Shared>>) -> Result<Response, HttpError> {
    let mut registry = Registry::with_prefix("mailquarry");
    registry.register("searcher_tasks", "Tasks that were answered", shared.answered.clone());
    register_open_segments(&mut registry, shared.station.open_segments());
    exposition(&registry)
}
