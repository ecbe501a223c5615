//! The flags of `collect --smtp`.

use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, value_parser};
use ipnet::IpNet;

use super::failure::Failure;
use super::listening;
use crate::ingest::{Aliases, Journal, Organisation, OwnDomain, checked_bucket};
use crate::net::Secret;
use crate::server::{SmtpSettings, Tls};
use crate::text;

const PASSWORD_VARIABLE: &str = "MAILQUARRY_SMTP_PASSWORD";

#[derive(Args)]
#[command(next_help_heading = "SMTP journaling")]
pub struct SmtpFlags {
    /// Take journaled mail by SMTP on this address
    #[arg(long, value_name = "ADDR", value_parser = listening::address)]
    pub smtp: Option<SocketAddr>,
    /// Senders in these networks need no password
    #[arg(long, value_name = "NETWORK", value_delimiter = ',', value_parser = listening::network, requires = "smtp")]
    smtp_allow: Vec<IpNet>,
    /// Holds the password for all other senders [default: the variable MAILQUARRY_SMTP_PASSWORD]
    #[arg(long, value_name = "FILE", requires = "smtp")]
    smtp_password_file: Option<PathBuf>,
    /// Take no mail before STARTTLS
    #[arg(long, requires = "smtp", requires = "tls_certificate")]
    smtp_require_tls: bool,
    /// Where the mail server sends its copies. Mail for anyone outside the organisation is then
    /// refused [default: journal or archive, at any domain]
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',', value_parser = mail_address, requires = "smtp")]
    journal_address: Vec<String>,
    /// Each participant in these domains is a custodian, and gets a copy
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',', requires = "smtp")]
    own_domain: Vec<OwnDomain>,
    /// Lines of an address and whose it is: a custodian's name, or other addresses
    #[arg(long, value_name = "FILE", requires = "own_domain")]
    aliases: Option<PathBuf>,
    /// The bucket for journaled mail
    #[arg(long, value_name = "NAME", default_value = "journal", value_parser = checked_bucket)]
    smtp_bucket: String,
    /// The largest message
    #[arg(long, value_name = "MIB", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    smtp_max_size: u32,
    /// The most recipients of one delivery
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    smtp_max_recipients: u32,
    /// The most connections at once
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u16).range(1..))]
    smtp_max_connections: u16,
    /// How long a sender may be silent. A whole message may take 12 times as long
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    smtp_timeout: u32,
}

fn mail_address(text: &str) -> Result<String, &'static str> {
    let address = text.trim().trim_matches(['<', '>']);
    let parts =
        address.rsplit_once('@').filter(|(user, host)| !user.is_empty() && !host.is_empty());
    parts
        .map(|_| address.to_owned())
        .ok_or("expected an address, such as journal@archive.example.com")
}

impl SmtpFlags {
    /// `None` without `--smtp`.
    pub fn listen(
        &self,
        host: &str,
        tls: Option<Arc<Tls>>,
        no_auth: bool,
    ) -> Result<Option<(TcpListener, SmtpSettings)>, Failure> {
        let Some(address) = self.smtp else { return Ok(None) };
        let usage = |text: &str| Err(Failure::Usage(text.to_owned()));
        let password = Secret::find(self.smtp_password_file.as_deref(), PASSWORD_VARIABLE);
        let password = password.map_err(Failure::Other)?;
        if password.is_some() && tls.is_none() {
            return usage(
                "an SMTP password is never taken in the clear; add --tls-certificate and --tls-key",
            );
        }
        let mut networks = self.smtp_allow.clone();
        if networks.is_empty() && password.is_none() {
            if !no_auth || !address.ip().is_loopback() {
                return usage(
                    "say who may send by SMTP: --smtp-allow NETWORK, --smtp-password-file FILE, \
                     or --no-auth on a loopback address",
                );
            }
            networks.extend(["127.0.0.0/8", "::1/128"].iter().flat_map(|it| it.parse::<IpNet>()));
        }
        let aliases = self.aliases.as_deref().map(read_aliases).transpose()?.unwrap_or_default();
        let organisation = Organisation { domains: self.own_domain.clone(), aliases };
        let (addresses, bucket) = (self.journal_address.clone(), self.smtp_bucket.clone());
        let settings = SmtpSettings {
            host: host.replace(|it: char| !it.is_ascii_graphic(), "-"),
            journal: Journal { addresses, organisation, bucket },
            networks,
            password,
            tls,
            requires_tls: self.smtp_require_tls,
            most_bytes: u64::from(self.smtp_max_size) << 20,
            most_recipients: self.smtp_max_recipients as usize,
            most_connections: self.smtp_max_connections.into(),
            timeout: Duration::from_secs(self.smtp_timeout.into()),
        };
        Ok(Some((listening::bind(address)?, settings)))
    }
}

fn read_aliases(path: &Path) -> Result<Aliases, Failure> {
    let file = path.display();
    let bytes = std::fs::read(path)
        .map_err(|cause| Failure::Other(format!("cannot read {file}: {cause}")))?;
    match Aliases::parse(&text::decode(&bytes, None)) {
        Ok(aliases) if aliases.is_empty() => {
            Err(Failure::Usage(format!("{file} lists no address")))
        }
        aliases => aliases.map_err(|fault| Failure::Usage(format!("{file}, {fault}"))),
    }
}
