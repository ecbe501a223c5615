//! Where a server's users may send mail. Without a list, anybody who may export could make the
//! server connect to any host.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use rustls::ClientConfig;

use crate::imap::{self, Account, Endpoint, Login, Proof};
use crate::service::ServiceError;

#[derive(Debug, Clone)]
pub struct Destination {
    pub server: Endpoint,
    /// A name, or `*` and how names must end. `None` is everyone.
    pub users: Option<String>,
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        imap::split_url(text).map(|(server, users)| Self { server, users })
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.users.as_deref().unwrap_or("anyone"), self.server)
    }
}

impl Destination {
    fn admits(&self, account: &Account) -> bool {
        let (user, users) = (account.user.to_lowercase(), self.users.as_deref().unwrap_or("*"));
        let fits = match users.to_lowercase().strip_prefix('*') {
            Some("") => true,
            // Some servers read `a@other.example*b@example.com` as b signing in for a.
            Some(end) => {
                user.strip_suffix(end).is_some_and(|it| !it.contains(['@', '*', '\\', '/']))
            }
            None => user == users.to_lowercase(),
        };
        fits && self.server == account.server
    }
}

pub struct Destinations {
    pub allowed: Vec<Destination>,
    pub tls: Arc<ClientConfig>,
}

impl Destinations {
    pub(super) fn login(&self, account: Account, proof: Proof) -> Result<Login, ServiceError> {
        if !self.allowed.iter().any(|it| it.admits(&account)) {
            let allowed: Vec<String> = self.allowed.iter().map(ToString::to_string).collect();
            let allowed = allowed.join(", or ");
            return Err(ServiceError::Forbidden(format!("mail may be restored only to {allowed}")));
        }
        let stall_timeout = Duration::from_secs(Login::USUAL_STALL_SECONDS);
        let (tls, retries) = (self.tls.clone(), Login::USUAL_RETRIES);
        Ok(Login { account, proof, tls, stall_timeout, retries })
    }
}
