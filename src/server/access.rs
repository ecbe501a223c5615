//! Who may come in: accounts, or until there is one, whoever has the start-up token.

use axum::http::header::{AUTHORIZATION, COOKIE, HOST};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::peer::Peer;
use crate::net::Secret;
use crate::service::{Caller, LOGIN_LIFETIME, Service, ServiceError, random_secret};

pub const SHORTEST_TOKEN: usize = 16;

/// Whether a token that an operator chose is long enough, and can be sent in a header.
pub fn is_fit_token(token: &str) -> bool {
    token.len() >= SHORTEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic())
}

#[derive(Clone)]
pub enum Access {
    /// Anyone who can connect.
    Open,
    Token(Secrets),
}

#[derive(Clone)]
pub struct Secrets {
    token: Secret,
    is_random: bool,
    /// Browsers send a cookie to every port of a host, so it does not hold the token itself.
    session: Secret,
}

/// What a request offers as proof, before it is checked.
#[derive(Clone)]
pub enum Credential {
    None,
    /// As a bearer token, or as the password of HTTP Basic.
    Token(String),
    Cookie(String),
}

impl Access {
    fn token(token: String, is_random: bool) -> Self {
        Self::Token(Secrets { token: token.into(), is_random, session: random_secret().into() })
    }

    pub fn with_random_token() -> Self {
        Self::token(random_secret(), true)
    }

    pub fn with_token(token: &str) -> Result<Self, String> {
        if !is_fit_token(token) {
            return Err(format!(
                "must be {SHORTEST_TOKEN} or more ASCII characters, without spaces"
            ));
        }
        Ok(Self::token(token.to_owned(), false))
    }

    /// For a server that starts with accounts, where no start-up token is of use.
    pub fn accounts_only() -> Self {
        Self::token(random_secret(), false)
    }

    /// A token that was chosen outlives the process, so it is kept out of logs.
    pub fn token_to_announce(&self) -> Option<&str> {
        match self {
            Self::Token(secrets) if secrets.is_random => Some(secrets.token.reveal()),
            _ => None,
        }
    }

    pub(super) fn caller(
        &self,
        service: &Service,
        credential: &Credential,
    ) -> Result<Option<Caller>, ServiceError> {
        let Self::Token(secrets) = self else {
            return Ok(Some(Caller::without_account("no sign-in")));
        };
        match credential {
            Credential::None => Ok(None),
            Credential::Token(given) if !secrets.token.matches(given.as_bytes()) => {
                service.caller_with_token(given)
            }
            Credential::Cookie(given) if !secrets.session.matches(given.as_bytes()) => {
                service.caller_with_cookie(given)
            }
            _ => Ok((!service.has_accounts()?).then(|| Caller::without_account("start-up token"))),
        }
    }

    /// The secret of the cookie that a browser gets for the start-up token, if `token` is that.
    pub(super) fn session_for(&self, token: &str) -> Option<&str> {
        let Self::Token(secrets) = self else { return None };
        secrets.token.matches(token.as_bytes()).then_some(secrets.session.reveal())
    }
}

impl Credential {
    pub fn of(headers: &HeaderMap) -> Self {
        match header(headers, AUTHORIZATION).and_then(|it| it.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                Self::Token(token.trim().to_owned())
            }
            // A proxy in front may ask for a password of its own, and pass it on.
            Some((scheme, pair)) if scheme.eq_ignore_ascii_case("basic") => {
                cookie(headers).map(Self::Cookie).or_else(|| basic(pair)).unwrap_or(Self::None)
            }
            _ => cookie(headers).map_or(Self::None, Self::Cookie),
        }
    }
}

/// The user name is free, since the token says whose it is.
fn basic(encoded: &str) -> Option<Credential> {
    let pair = STANDARD.decode(encoded.trim()).ok()?;
    Some(Credential::Token(String::from_utf8_lossy(&pair).rsplit_once(':')?.1.to_owned()))
}

fn cookie(headers: &HeaderMap) -> Option<String> {
    // Bytes, because another program's cookie on this host need not be ASCII.
    let prefix = format!("{}=", cookie_name(headers));
    let lines = headers.get_all(COOKIE).into_iter();
    let mut cookies = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let value = cookies.find_map(|cookie| cookie.trim_ascii().strip_prefix(prefix.as_bytes()))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// The `Set-Cookie` value that signs a browser in with a secret, or out with none.
pub(super) fn set_cookie(secret: Option<&str>, headers: &HeaderMap, peer: Peer) -> String {
    format!(
        "{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}",
        cookie_name(headers),
        secret.unwrap_or_default(),
        secret.map_or(0, |_| LOGIN_LIFETIME.as_secs()),
        if peer.is_secure { "; Secure" } else { "" }
    )
}

pub(super) fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn host(headers: &HeaderMap) -> Option<Authority> {
    header(headers, HOST)?.parse().ok()
}

/// Named for the port that the browser sees, so that two servers on one host do not clash.
fn cookie_name(headers: &HeaderMap) -> String {
    format!("mailquarry-{}", host(headers).and_then(|host| host.port_u16()).unwrap_or(80))
}
