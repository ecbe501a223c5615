//! HTTPS with the operator's certificate.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use axum::serve::Listener;
use rustls::{InconsistentKeys, ServerConfig};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::net;

const LONGEST_HANDSHAKE: Duration = Duration::from_secs(10);
const HANDSHAKE_RECORD: u8 = 22;
const USE_HTTPS: &str = "HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\n\
    connection: close\r\n\r\nThis server speaks HTTPS. Start the address with https://.\n";

pub struct Tls {
    certificate: PathBuf,
    key: PathBuf,
    acceptor: RwLock<TlsAcceptor>,
}

impl Tls {
    pub fn load(certificate: PathBuf, key: PathBuf) -> Result<Self, String> {
        Ok(Self { acceptor: RwLock::new(acceptor(&certificate, &key)?), certificate, key })
    }

    pub(super) fn acceptor(&self) -> TlsAcceptor {
        self.acceptor.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// If the files are wrong now, the old certificate stays in use.
    pub(super) fn reload(&self) {
        match acceptor(&self.certificate, &self.key) {
            Ok(new) => {
                *self.acceptor.write().unwrap_or_else(PoisonError::into_inner) = new;
                tracing::info!("Read the certificate again");
            }
            Err(error) => tracing::error!(error, "The old certificate stays in use"),
        }
    }
}

fn acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor, String> {
    let (chain, private) = (net::read_certificates(certificate)?, net::read_private_key(key)?);
    let (certificate, key) = (certificate.display(), key.display());
    let mut config = ServerConfig::builder_with_provider(net::cryptography())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, private))
        .map_err(|error| match error {
            rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch) => format!(
                "the key in {key} does not belong to the first certificate in {certificate}, \
                 which must be the server's own"
            ),
            error => format!("cannot use {certificate} with {key}: {error}"),
        })?;
    // HTTP/2 is for the clients that offer nothing else, as SolrJ's does.
    config.alpn_protocols = vec![b"http/1.1".to_vec(), b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

/// Each handshake is a task of its own, so a slow client keeps nobody waiting.
pub(super) struct TlsListener {
    plain: TcpListener,
    tls: Arc<Tls>,
    handshakes: JoinSet<io::Result<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsListener {
    pub fn new(plain: TcpListener, tls: Arc<Tls>) -> Self {
        Self { plain, tls, handshakes: JoinSet::new() }
    }
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, address) = Listener::accept(&mut self.plain) => {
                    let handshake = shake_hands(self.tls.acceptor(), stream);
                    self.handshakes.spawn(async move {
                        Ok((tokio::time::timeout(LONGEST_HANDSHAKE, handshake).await??, address))
                    });
                }
                Some(ended) = self.handshakes.join_next() => {
                    match ended.unwrap_or_else(|panic| Err(panic.into())) {
                        Ok(connection) => return connection,
                        Err(error) => tracing::debug!(%error, "A TLS handshake failed"),
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.plain.local_addr()
    }
}

async fn shake_hands(
    acceptor: TlsAcceptor,
    mut stream: TcpStream,
) -> io::Result<TlsStream<TcpStream>> {
    let mut first = [HANDSHAKE_RECORD];
    stream.peek(&mut first).await?;
    if first == [HANDSHAKE_RECORD] {
        return acceptor.accept(stream).await;
    }
    stream.write_all(USE_HTTPS.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and lose the answer.
    tokio::io::copy(&mut stream.take(1 << 20), &mut tokio::io::sink()).await?;
    Err(io::Error::other("the client spoke plain HTTP"))
}
