//! Puts the query server together.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use axum::routing::get;
use axum::{Router, middleware};
use ipnet::IpNet;

use super::app::App;
use super::daemon::{Daemon, origin, serve_http};
use super::error::HttpError;
use super::peer::{self, Network};
use super::tls::Tls;
use super::{Access, api, guard, metrics, pages, solr};
use crate::service::{Service, Workers};

pub struct Settings {
    pub access: Access,
    pub tls: Option<Arc<Tls>>,
    pub trusted_proxies: Vec<IpNet>,
    pub max_searches: usize,
    pub workers: usize,
    /// In bytes.
    pub largest_upload: u64,
    /// How long requests and tasks may take to end once the server is told to stop.
    pub stop_timeout: Duration,
}

pub struct Server {
    daemon: Daemon,
    listener: TcpListener,
    origin: String,
    tls: Option<Arc<Tls>>,
    routes: Router,
    app: Arc<App>,
    workers: Workers,
    stop_timeout: Duration,
}

impl Server {
    pub fn new(service: Service, listener: TcpListener, settings: Settings) -> io::Result<Self> {
        let Settings { access, tls, max_searches, largest_upload, stop_timeout, .. } = settings;
        let service = Arc::new(service);
        let network = Network { has_tls: tls.is_some(), trusted_proxies: settings.trusted_proxies };
        let app = Arc::new(App::new(service.clone(), access, max_searches, largest_upload));
        Ok(Self {
            daemon: Daemon::new(tls.clone())?,
            origin: origin(listener.local_addr()?, tls.is_some()),
            routes: router(&app, network),
            workers: Workers::start(&service, settings.workers),
            listener,
            tls,
            app,
            stop_timeout,
        })
    }

    /// What to open in a browser on this computer.
    pub fn url(&self) -> String {
        match self.app.access.token_to_announce() {
            Some(token) => format!("{}/?token={token}", self.origin),
            None => format!("{}/", self.origin),
        }
    }

    /// Until SIGINT or SIGTERM.
    pub fn run(self) -> io::Result<()> {
        // `_app` outlives the runtime, since storage clients cannot be dropped on an async thread.
        let Self { daemon, listener, tls, routes, app: _app, workers, stop_timeout, .. } = self;
        let workers = &workers;
        daemon.run(stop_timeout, async |stopping| {
            let requests = serve_http(listener, tls, routes, stopping.clone());
            let tasks = async {
                stopping.wait().await;
                workers.stop();
                while !workers.have_stopped() {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                Ok(())
            };
            tokio::try_join!(requests, tasks).map(drop)
        })
    }
}

fn router(app: &Arc<App>, network: Network) -> Router {
    let guarded = api::routes()
        .merge(pages::routes())
        .merge(solr::routes())
        .fallback(HttpError::no_such_route)
        .method_not_allowed_fallback(HttpError::no_such_method)
        .layer(middleware::from_fn_with_state(app.clone(), guard::require_credentials));
    pages::public_routes()
        .route("/healthz", get(api::health))
        .method_not_allowed_fallback(HttpError::no_such_method)
        .merge(guarded)
        .layer(middleware::from_fn_with_state(app.clone(), guard::refuse_other_sites))
        .layer(middleware::from_fn(solr::reshape_errors))
        .layer(middleware::from_fn(pages::show_errors))
        .layer(middleware::map_response(guard::add_safety_headers))
        .layer(middleware::from_fn_with_state(app.metrics.clone(), metrics::observe))
        .layer(middleware::from_fn_with_state(Arc::new(network), peer::identify))
        .with_state(app.clone())
}
