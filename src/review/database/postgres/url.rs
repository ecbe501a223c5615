//! A PostgreSQL URL as libpq has it, except that TLS always checks whom it talks to.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::{Host, SslMode, TargetSessionAttrs};

use super::explain;
use crate::net::Secret;

/// Where Debian and Red Hat put the socket.
const USUAL_SOCKETS: &str = "/var/run/postgresql";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that has left the network is given up after this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct PostgresUrl {
    pub(super) config: Config,
    /// In place of the system's.
    pub(super) authorities: Option<PathBuf>,
    shown: String,
}

impl PostgresUrl {
    /// From what follows `postgresql://`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (authority, tail) = text.split_at(text.find(['/', '?']).unwrap_or(text.len()));
        // Otherwise a part of the password would be taken for the host, and shown.
        if tail.contains('@') {
            return Err(
                "write `/`, `?` and `@` in a password or a parameter as %2F, %3F and %40, \
                or give the password with --database-password-file"
                    .to_owned(),
            );
        }
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();

        let (mut password, mut mode, mut authorities) = (password, None, None);
        let (mut public, mut others) = (Vec::new(), Vec::new());
        for parameter in query.split('&').filter(|it| !it.is_empty()) {
            match parameter.split_once('=') {
                Some((key, value)) if key.eq_ignore_ascii_case("password") => {
                    password = value;
                    continue;
                }
                Some(("sslmode", value)) => mode = Some(value.to_ascii_lowercase()),
                Some(("sslrootcert", value)) => authorities = Some(decoded(value)),
                _ => others.push(parameter),
            }
            public.push(parameter);
        }
        let user = if user.is_empty() { String::new() } else { user.replace('@', "%40") + "@" };
        let url = |hosts: &str, parameters: &[&str]| {
            let mark = if parameters.is_empty() { "" } else { "?" };
            format!("postgresql://{user}{hosts}{path}{mark}{}", parameters.join("&"))
        };
        // People are told to use it, so it must ask for the same TLS.
        let shown = url(hosts, &public);
        // A port alone is that of a socket. The client would look for a host without a name.
        let port = hosts.strip_prefix(':').map(|port| format!("port={port}"));
        others.extend(port.as_deref());
        let plain = url(if port.is_some() { "" } else { hosts }, &others);
        let mut config: Config = plain.parse().map_err(|error| explain(&error))?;

        if !password.is_empty() {
            config.password(percent_decode_str(password).collect::<Vec<u8>>());
        }
        set_defaults(&mut config);
        let has_tls = match mode.as_deref() {
            None => authorities.is_some() || !is_on_this_computer(&config),
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            Some(_) => return Err("sslmode must be verify-full or disable".to_owned()),
        };
        config.ssl_mode(if has_tls { SslMode::Require } else { SslMode::Disable });
        let authorities = authorities.filter(|it| it != "system").map(PathBuf::from);
        Ok(Self { config, authorities, shown })
    }

    pub fn set_password(&mut self, password: &Secret) {
        self.config.password(password.reveal());
    }

    pub fn has_tls(&self) -> bool {
        self.config.get_ssl_mode() == SslMode::Require
    }
}

fn set_defaults(config: &mut Config) {
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        config.host_path(USUAL_SOCKETS);
    }
    if config.get_application_name().is_none() {
        config.application_name("mailquarry");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(LONGEST_SILENCE).keepalives_idle(LONGEST_SILENCE / 2);
        config.keepalives_interval(LONGEST_SILENCE / 8);
    }
    // A standby may lag, and would then count tags that are not the present ones.
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
}

fn is_on_this_computer(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Unix(_) => true,
        Host::Tcp(name) => {
            name.eq_ignore_ascii_case("localhost")
                || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
        }
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_with;

    #[test]
    fn tls_is_left_out_only_on_this_computer_or_on_request() {
        for (text, has_tls) in [
            ("/review", false),
            ("ada@LocalHost:5433/review", false),
            ("[::1],127.0.0.1/review", false),
            ("%2Frun%2Fpostgresql/review", false),
            ("db.example.com/review?sslmode=disable", false),
            ("db.example.com/review", true),
            ("localhost,db.example.com/review", true),
            ("localhost/review?hostaddr=192.0.2.1", true),
            ("localhost/review?sslmode=require", true),
            ("localhost/review?sslrootcert=ca.pem", true),
        ] {
            assert_eq!(PostgresUrl::parse(text).unwrap().has_tls(), has_tls, "{text}");
        }
        assert!(PostgresUrl::parse("localhost/review?sslmode=prefer").is_err());
    }

    proptest! {
        #![proptest_config(seeded_with(5))]

        #[test]
        fn a_password_is_taken_whole_or_refused_and_never_shown(marks in "[@:/?#&=, \\[\\]]{0,4}") {
            let password = format!("open{marks}sesame");
            let said = match PostgresUrl::parse(&format!("ada:{password}@db.example.com/review")) {
                Ok(url) => {
                    prop_assert_eq!(url.config.get_password(), Some(password.as_bytes()));
                    format!("{url} {url:?}")
                }
                Err(reason) => reason,
            };
            prop_assert!(!said.contains("open") && !said.contains("sesame"), "{}", said);
        }
    }
}
