//! Takes journaled mail by SMTP (RFC 5321). It has no client, so it can pass nothing on.

mod body;
mod command;
mod session;
mod sign_in;
mod wire;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use ipnet::IpNet;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::daemon::Stopping;
use super::tls::Tls;
use crate::ingest::{Collector, Journal};
use crate::net::Secret;
use session::Session;

pub struct SmtpSettings {
    /// What the server calls itself.
    pub host: String,
    pub journal: Journal,
    /// Those who need no password.
    pub networks: Vec<IpNet>,
    pub password: Option<Secret>,
    pub tls: Option<Arc<Tls>>,
    pub requires_tls: bool,
    pub most_bytes: u64,
    pub most_recipients: usize,
    pub most_connections: usize,
    /// How long a sender may be silent.
    pub timeout: Duration,
}

/// Ends when the messages that began before the stop have their answers.
pub async fn serve_smtp(
    listener: std::net::TcpListener,
    settings: SmtpSettings,
    collector: Arc<Collector>,
    stopping: Stopping,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let mut listener = TcpListener::from_std(listener)?;
    tracing::info!(address = %listener.local_addr()?, "Listening for SMTP");
    if settings.journal.organisation.is_empty() {
        tracing::warn!("Without --own-domain, journaled mail has no custodian");
    }
    // Those who have yet to give the password cannot crowd out the rest.
    let lobby = Arc::new(Semaphore::new(settings.most_connections.div_ceil(2)));
    let places = Arc::new(Semaphore::new(settings.most_connections));
    let (settings, mut sessions) = (Arc::new(settings), JoinSet::new());
    loop {
        let (stream, peer) = tokio::select! {
            connection = Listener::accept(&mut listener) => connection,
            Some(_) = sessions.join_next() => continue,
            () = stopping.clone().wait() => break,
        };
        let peer = peer.ip().to_canonical();
        let is_allowed = settings.networks.iter().any(|network| network.contains(&peer));
        if !is_allowed && settings.password.is_none() {
            tracing::warn!(%peer, "Refused a sender that --smtp-allow does not name");
            turn_away(stream, "554 5.7.1 This address may not send mail here");
            continue;
        }
        let waiting = (!is_allowed).then(|| lobby.clone().try_acquire_owned()).transpose();
        let (Ok(waiting), Ok(place)) = (waiting, places.clone().try_acquire_owned()) else {
            tracing::warn!(%peer, "Deferred a sender, as --smtp-max-connections is reached");
            turn_away(stream, "421 4.3.2 Too many connections; try again later");
            continue;
        };
        let session = Session::new(settings.clone(), collector.clone(), peer, waiting);
        let stopping = stopping.clone();
        sessions.spawn(async move {
            if let Err(error) = session.run(stream, stopping).await {
                tracing::info!(%peer, %error, "An SMTP connection ended early");
            }
            drop(place);
        });
    }
    drop(listener);
    while sessions.join_next().await.is_some() {}
    Ok(())
}

/// A new socket has room for one line, so this never waits.
fn turn_away(stream: TcpStream, reply: &str) {
    if let Ok(mut stream) = stream.into_std() {
        let _ = stream.write_all(format!("{reply}\r\n").as_bytes());
    }
}
