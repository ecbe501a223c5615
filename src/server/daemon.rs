//! The life of a process that listens: its runtime, its signals and its HTTP port.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;

use super::tls::{Tls, TlsListener};

pub struct Daemon {
    runtime: Runtime,
    signals: StopSignals,
}

struct StopSignals([Signal; 2]);

impl StopSignals {
    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

/// Says when the process has been asked to stop.
#[derive(Clone)]
pub struct Stopping(watch::Receiver<()>);

impl Stopping {
    pub async fn wait(mut self) {
        // Nothing is ever sent: the sender is dropped.
        let _ = self.0.changed().await;
    }
}

impl Daemon {
    /// Takes over the signals, so make it before announcing an address. SIGHUP rereads the certificate.
    pub fn new(tls: Option<Arc<Tls>>) -> io::Result<Self> {
        let runtime = Runtime::new()?;
        let _context = runtime.enter();
        if let Some(tls) = tls {
            let mut hangups = signal(SignalKind::hangup())?;
            runtime.spawn(async move {
                while hangups.recv().await.is_some() {
                    tokio::task::block_in_place(|| tls.reload());
                }
            });
        }
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        Ok(Self { runtime, signals: StopSignals(signals) })
    }

    /// After SIGINT or SIGTERM the work has `patience` to end. A second signal does not wait for it.
    pub fn run(
        self,
        patience: Duration,
        work: impl AsyncFnOnce(Stopping) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { runtime, mut signals } = self;
        let (stop, stopping) = watch::channel(());
        let out_of_patience = async {
            signals.next().await;
            tracing::info!("Stopping");
            drop(stop);
            let _ = tokio::time::timeout(patience, signals.next()).await;
            tracing::warn!("Stopped without waiting for the last requests and tasks");
        };
        let result = runtime.block_on(async {
            tokio::select! {
                result = work(Stopping(stopping)) => result.inspect(|()| tracing::info!("Stopped")),
                () = out_of_patience => Ok(()),
            }
        });
        runtime.shutdown_timeout(Duration::from_secs(2));
        result
    }
}

/// Ends when the requests that began before the stop have their answers.
pub async fn serve_http(
    listener: TcpListener,
    tls: Option<Arc<Tls>>,
    routes: Router,
    stopping: Stopping,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    tracing::info!(address = %listener.local_addr()?, version = env!("CARGO_PKG_VERSION"), "Listening");
    let routes = routes.into_make_service_with_connect_info::<SocketAddr>();
    let send_at_once = |stream: &TcpStream| drop(stream.set_nodelay(true));
    match tls {
        None => {
            let listener = listener.tap_io(move |stream| send_at_once(stream));
            axum::serve(listener, routes).with_graceful_shutdown(stopping.wait()).await
        }
        Some(tls) => {
            let listener = TlsListener::new(listener, tls);
            let listener = listener.tap_io(move |stream| send_at_once(stream.get_ref().0));
            axum::serve(listener, routes).with_graceful_shutdown(stopping.wait()).await
        }
    }
}

/// How a program on this computer reaches the address, without a closing slash.
pub fn origin(mut address: SocketAddr, has_tls: bool) -> String {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    format!("{}://{address}", if has_tls { "https" } else { "http" })
}
