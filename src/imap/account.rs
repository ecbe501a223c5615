//! Whose mailbox it is, and what it takes to get in.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::ClientConfig;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::net::Secret;

const TLS_PORT: u16 = 993;
const STARTTLS_PORT: u16 = 143;
const EXPECTED: &str = "expected imaps://HOST[:PORT], or imap://HOST[:PORT] for STARTTLS";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Endpoint {
    host: Host,
    pub port: u16,
    pub starttls: bool,
}

/// A server, and the user if the text names one. A user may hold an `@`. An error never repeats
/// the text, in case it holds a password.
pub fn split_url(text: &str) -> Result<(Endpoint, Option<String>), String> {
    let (scheme, rest) = text.trim().split_once("://").unwrap_or(("imaps", text.trim()));
    let starttls = match scheme.to_ascii_lowercase().as_str() {
        "imaps" => false,
        "imap" => true,
        _ => return Err(EXPECTED.to_owned()),
    };
    let (user, place) = rest.rsplit_once('@').map_or((None, rest), |it| (Some(it.0), it.1));
    if user.is_some_and(|user| user.contains(':')) {
        return Err("a password does not belong in the server's address".to_owned());
    }
    let url = Url::parse(&format!("imap://{place}")).map_err(|_| EXPECTED)?;
    if !matches!(url.path(), "" | "/") || url.query().is_some() || url.fragment().is_some() {
        return Err(format!("{EXPECTED}, with no folder after it"));
    }
    let host = Host::parse(url.host_str().unwrap_or_default()).map_err(|_| EXPECTED)?;
    let port = url.port().unwrap_or(if starttls { STARTTLS_PORT } else { TLS_PORT });
    let user = user.map(|user| percent_decode_str(user).decode_utf8_lossy().into_owned());
    Ok((Endpoint { host, port, starttls }, user))
}

impl Endpoint {
    /// Without the brackets of an IPv6 address.
    pub(super) fn host(&self) -> String {
        self.host.to_string().trim_matches(['[', ']']).to_owned()
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, user: &str) -> fmt::Result {
        let (scheme, usual) =
            if self.starttls { ("imap", STARTTLS_PORT) } else { ("imaps", TLS_PORT) };
        write!(f, "{scheme}://{user}{}", self.host)?;
        if self.port == usual { Ok(()) } else { write!(f, ":{}", self.port) }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, "")
    }
}

impl TryFrom<String> for Endpoint {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match split_url(&text)? {
            (endpoint, None) => Ok(endpoint),
            _ => Err(format!("{EXPECTED}, with no user in it")),
        }
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.to_string()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub server: Endpoint,
    pub user: String,
}

impl Account {
    pub fn new(server: Endpoint, user: &str) -> Result<Self, &'static str> {
        match user.trim() {
            "" => Err("the user's name is empty"),
            user if user.contains(char::is_control) => Err("the user's name has a control code"),
            user => Ok(Self { server, user: user.to_owned() }),
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.server.write(f, &format!("{}@", self.user))
    }
}

#[derive(Debug, Clone)]
pub enum Proof {
    Password(Secret),
    /// An OAuth access token. Tokens expire, so its file is read again for each connection.
    Token(Secret, Option<PathBuf>),
}

#[derive(Debug, Clone)]
pub struct Login {
    pub account: Account,
    pub proof: Proof,
    pub tls: Arc<ClientConfig>,
    /// How long the server may be silent.
    pub stall_timeout: Duration,
    /// How often in a row a step is tried again.
    pub retries: u32,
}

impl Login {
    pub const USUAL_STALL_SECONDS: u64 = 120;
    pub const USUAL_RETRIES: u32 = 10;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_write_it() {
        for (text, server, user) in [
            (" Mail.Example.com ", "imaps://mail.example.com", None),
            ("IMAPS://mail.example.com:993/", "imaps://mail.example.com", None),
            ("imap://ada@example.com@[::1]:1143", "imap://[::1]:1143", Some("ada@example.com")),
            ("imap://ada%40example.com@host", "imap://host", Some("ada@example.com")),
        ] {
            let found = split_url(text).unwrap();
            assert_eq!((found.0.to_string().as_str(), found.1.as_deref()), (server, user));
        }
        for text in ["", "pop3://host", "imaps://host/INBOX", "host:x", "imaps://a:hunter2@host"] {
            assert!(!split_url(text).unwrap_err().contains("hunter2"));
        }
    }
}
