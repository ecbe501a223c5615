//! Certificates, keys and the TLS of clients.

use std::path::Path;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

const CERTIFICATE_ADVICE: &str = "it should have BEGIN CERTIFICATE; \
    `openssl x509` converts DER and `openssl pkcs12` converts PFX";
const KEY_ADVICE: &str = "it should have BEGIN PRIVATE KEY; `openssl pkey` converts DER";

pub fn cryptography() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "it lacks only post-quantum key exchange, as the manual says")]
    let provider = rustls::crypto::ring::default_provider();
    Arc::new(provider)
}

/// Trusts the authorities in the file and no others, or else those of the system.
pub fn client_tls(authorities: Option<&Path>) -> Result<ClientConfig, String> {
    let builder = ClientConfig::builder_with_provider(cryptography())
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let builder = match authorities {
        None => builder.with_platform_verifier().map_err(|error| {
            format!("cannot load the system's certificate authorities: {error}")
        })?,
        Some(file) => {
            let mut roots = RootCertStore::empty();
            for certificate in read_certificates(file)? {
                let added = roots.add(certificate);
                added.map_err(|error| format!("cannot use {}: {error}", file.display()))?;
            }
            builder.with_root_certificates(roots)
        }
    };
    Ok(builder.with_no_client_auth())
}

pub fn http_client(authorities: Option<&Path>) -> Result<reqwest::ClientBuilder, String> {
    Ok(reqwest::Client::builder().tls_backend_preconfigured(client_tls(authorities)?))
}

pub fn read_certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    read(file, "certificate", CERTIFICATE_ADVICE, |bytes| {
        let chain = CertificateDer::pem_slice_iter(bytes).collect::<Result<Vec<_>, _>>()?;
        if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) }
    })
}

pub fn read_private_key(file: &Path) -> Result<PrivateKeyDer<'static>, String> {
    read(file, "private key", KEY_ADVICE, PrivateKeyDer::from_pem_slice)
}

fn read<T>(
    path: &Path,
    what: &str,
    advice: &str,
    parse: impl FnOnce(&[u8]) -> Result<T, pem::Error>,
) -> Result<T, String> {
    let file = path.display();
    let bytes = std::fs::read(path).map_err(|cause| format!("cannot read {file}: {cause}"))?;
    // Windows saves text as UTF-16, or with a byte order mark.
    let text = crate::text::decode(&bytes, None);
    let is_locked = text.contains("BEGIN ENCRYPTED PRIVATE KEY") || text.contains("4,ENCRYPTED");
    parse(text.as_bytes()).map_err(|error| match error {
        _ if is_locked => {
            format!("the key in {file} has a passphrase; `openssl pkey` writes it without one")
        }
        pem::Error::NoItemsFound => format!("{file} holds no {what} in PEM form; {advice}"),
        // The error may quote a line of the key.
        _ => format!("{file} is cut off or damaged; it should hold a {what} in PEM form"),
    })
}
