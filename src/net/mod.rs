//! What does every network client need? A runtime, TLS and secrets.

mod runtime;
mod secret;
mod tls;

pub use runtime::{block_on, runtime};
pub use secret::Secret;
pub use tls::{client_tls, cryptography, http_client, read_certificates, read_private_key};
