//! The flags of every command that listens.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use ipnet::IpNet;

use super::failure::Failure;
use crate::server::Tls;

#[derive(Args)]
pub struct TlsFlags {
    /// Encrypt with this PEM file: the server's certificate, then its issuers'. SIGHUP rereads it
    #[arg(long, visible_alias = "tls-cert", value_name = "FILE", requires = "tls_key")]
    tls_certificate: Option<PathBuf>,
    /// The certificate's private key, as PEM without a passphrase
    #[arg(long, value_name = "FILE", requires = "tls_certificate")]
    tls_key: Option<PathBuf>,
}

impl TlsFlags {
    pub fn load(&self) -> Result<Option<Arc<Tls>>, Failure> {
        let files = self.tls_certificate.clone().zip(self.tls_key.clone());
        let tls = files.map(|(certificate, key)| Tls::load(certificate, key).map(Arc::new));
        tls.transpose().map_err(Failure::Other)
    }
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let advice = "expected HOST:PORT, such as 127.0.0.1:8080";
    let mut found = text.to_socket_addrs().map_err(|cause| format!("{cause}; {advice}"))?;
    found.next().ok_or_else(|| advice.to_owned())
}

pub fn network(text: &str) -> Result<IpNet, &'static str> {
    let single = text.trim().parse::<IpAddr>().map(|address| address.to_canonical().into());
    let network = single.or_else(|_| text.trim().parse());
    network.map_err(|_| "expected an address or a network, such as 127.0.0.1 or 10.0.0.0/8")
}

pub fn bind(address: SocketAddr) -> Result<TcpListener, Failure> {
    TcpListener::bind(address).map_err(|cause| {
        Failure::Other(match cause.kind() {
            ErrorKind::AddrInUse => format!(
                "{address} is in use by another program; choose another port, or 0 for any free one"
            ),
            _ => format!("cannot listen on {address}: {cause}"),
        })
    })
}

/// Whether `--no-auth` may be used there.
pub fn no_auth_at(address: SocketAddr) -> Result<(), Failure> {
    if address.ip().is_loopback() {
        return Ok(());
    }
    Err(Failure::Usage(format!(
        "--no-auth needs a loopback address such as 127.0.0.1, and {} is not one",
        address.ip()
    )))
}
