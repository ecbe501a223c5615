//! What operators watch: a log line for each request, and figures for Prometheus. Both name a
//! request by its route's pattern, since its URL can hold a query or a token.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::error::HttpError;
use super::input::NoInput;
use super::peer::Peer;
use super::visit::Visit;
use crate::service::Vitals;

pub const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const BUCKETS: [f64; 12] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0];
const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
/// As in nginx's log.
const CLIENT_HAS_GONE: u16 = 499;
/// Machines ask for these all day.
const ROUTINE: [&str; 3] = ["/healthz", "/metrics", "/assets/{name}"];

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    requests: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
    running: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            running: Gauge::default(),
        }
    }
}

/// Counts when it is dropped, which also happens if the client goes first.
struct Observation {
    metrics: Arc<Metrics>,
    method: &'static str,
    route: Option<MatchedPath>,
    address: Option<IpAddr>,
    started: Instant,
    status: u16,
}

impl Drop for Observation {
    fn drop(&mut self) {
        let Self { method, status, .. } = *self;
        let (route, elapsed) =
            (self.route.as_ref().map_or("other", MatchedPath::as_str), self.started.elapsed());
        let mut labels = vec![("route", route.to_owned())];
        self.metrics.seconds.get_or_create(&labels).observe(elapsed.as_secs_f64());
        labels.extend([("method", method.to_owned()), ("status", status.to_string())]);
        self.metrics.requests.get_or_create(&labels).inc();
        self.metrics.running.dec();
        let (ms, address) = (elapsed.as_millis() as u64, self.address.map(tracing::field::display));
        match ROUTINE.contains(&route) && status < 400 {
            true => tracing::debug!(method, route, status, ms, address, "Request"),
            false => tracing::info!(method, route, status, ms, address, "Request"),
        }
    }
}

pub async fn observe(
    State(metrics): State<Arc<Metrics>>,
    request: Request,
    next: Next,
) -> Response {
    metrics.running.inc();
    let mut observation = Observation {
        metrics,
        method: METHODS.into_iter().find(|it| *it == request.method().as_str()).unwrap_or("other"),
        route: request.extensions().get().cloned(),
        address: request.extensions().get::<Peer>().and_then(|peer| peer.address),
        started: Instant::now(),
        status: CLIENT_HAS_GONE,
    };
    let response = next.run(request).await;
    observation.status = response.status().as_u16();
    response
}

/// Give figures to Prometheus
///
/// For administrators.
#[utoipa::path(
    get,
    path = "/metrics",
    responses((
        status = OK,
        description = "Requests, the archive's size and the job queue",
        body = String,
        content_type = "application/openmetrics-text"
    ))
)]
pub async fn metrics(visit: Visit, _: NoInput) -> Result<Response, HttpError> {
    let vitals = visit.call(|service, caller| service.vitals(caller)).await?;
    exposition(&registry(&visit.app.metrics, vitals))
}

pub fn exposition(registry: &Registry) -> Result<Response, HttpError> {
    let mut text = String::new();
    encode(&mut text, registry).map_err(HttpError::internal)?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text).into_response())
}

pub fn register_open_segments(registry: &mut Registry, (count, bytes): (u64, u64)) {
    let help = "Segments that this process has open";
    registry.register("open_segments", help, ConstGauge::new(count as i64));
    registry.register("open_segment_bytes", "Their size", ConstGauge::new(bytes as i64));
}

fn registry(metrics: &Metrics, vitals: Vitals) -> Registry {
    let mut registry = Registry::with_prefix("mailquarry");
    let build = Info::new(vec![("version", env!("CARGO_PKG_VERSION"))]);
    registry.register("build", "The program's version", build);
    registry.register("http_requests", "Requests that have ended", metrics.requests.clone());
    let seconds = metrics.seconds.clone();
    registry.register("http_request_duration_seconds", "Time until an answer began", seconds);
    registry.register(
        "http_requests_running",
        "Requests not yet answered",
        metrics.running.clone(),
    );
    for (name, help, value) in [
        ("messages", "Messages that are stored", vitals.messages),
        ("pending_messages", "Messages that are not searchable yet", vitals.pending),
        ("documents", "Messages and attachments that are indexed", vitals.documents),
        ("reindex_pending_messages", "Messages that a reindex has yet to do", vitals.reindexing),
        ("failed_inputs", "Files whose last import failed", vitals.failed_inputs),
        ("shard_bytes", "The size of the stored mail", vitals.shard_bytes),
        ("segment_bytes", "The size of the live index", vitals.segment_bytes),
        ("segments", "Files in the live index", vitals.segments),
        ("catalog_version", "The newest commit", vitals.catalog_version),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    register_open_segments(&mut registry, vitals.open_segments);
    let searchers = Family::<Labels, Gauge>::default();
    for (url, is_up) in vitals.searchers {
        searchers.get_or_create(&vec![("searcher", url)]).set(is_up.into());
    }
    registry.register("searcher_up", "Whether a searcher is given its periods", searchers);
    let jobs = Family::<[(&str, &str); 2], Gauge>::default();
    for (kind, state, count) in vitals.jobs {
        jobs.get_or_create(&[("kind", kind.name()), ("state", state.name())]).set(count as i64);
    }
    registry.register("jobs", "Jobs in the queue", jobs);
    registry
}
