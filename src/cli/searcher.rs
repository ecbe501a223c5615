//! The searcher, and the flags with which a server uses searchers.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::Args;

use super::failure::{Failure, Outcome};
use super::listening::{TlsFlags, address, bind};
use super::logs::LogFlags;
use super::output;
use crate::net::{self, Secret};
use crate::search::{Fleet, SearcherUrl};
use crate::server::{SHORTEST_TOKEN, SearcherSettings, is_fit_token, origin, serve_searcher};
use crate::service::Site;

const TOKEN_VARIABLE: &str = "MAILQUARRY_SEARCHER_TOKEN";
const AFTER_HELP: &str = "It prints its URL once its periods are warm. Its open segments, and its \
    copies of remote ones, stay within --cache-size.";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// HOST:PORT, or a port on 127.0.0.1. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8090", value_parser = address)]
    listen: SocketAddr,
    /// All searchers, as `serve` has them, to tell which periods to warm [default: all periods]
    #[arg(long, value_name = "URL", value_delimiter = ',', env = "MAILQUARRY_SEARCHERS")]
    searchers: Vec<Listed>,
    /// Which of them this one is [default: the one at the address of --listen]
    #[arg(long, value_name = "URL")]
    url: Option<SearcherUrl>,
    /// A file with the token that callers must send [default: MAILQUARRY_SEARCHER_TOKEN]
    #[arg(long, alias = "searcher-token-file", value_name = "FILE")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    tls: TlsFlags,
    #[command(flatten)]
    logs: LogFlags,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let token = token(self.token_file.as_deref(), "--token-file")?;
        let (tls, listener) = (self.tls.load()?, bind(self.listen)?);
        let failed = |cause: io::Error| Failure::Other(format!("the searcher failed: {cause}"));
        let origin = origin(listener.local_addr().map_err(failed)?, tls.is_some());
        let url = self.url.map_or_else(|| origin.parse(), Ok).map_err(Failure::Usage)?;
        let searchers = urls(&self.searchers);
        if !searchers.is_empty() && !searchers.contains(&url) {
            let reason =
                format!("{url} is not among --searchers; say which this one is with --url");
            return Err(Failure::Usage(reason));
        }
        let station = site.open_station()?;
        self.logs.start();
        if !self.listen.ip().is_loopback() && tls.is_none() {
            tracing::warn!(
                "Mail and the token cross the network unencrypted. Give --tls-certificate"
            );
        }
        let line = url.to_string();
        let announce = move || drop(output::print(|out| Ok(writeln!(out, "{line}")?)));
        let settings = SearcherSettings { token, tls, url, searchers };
        serve_searcher(station, listener, settings, announce).map_err(failed)?;
        Ok(Outcome::Done)
    }
}

#[derive(Args)]
pub struct FleetFlags {
    /// Have these `searcher` processes read the index
    #[arg(long, value_name = "URL", value_delimiter = ',', env = "MAILQUARRY_SEARCHERS")]
    searchers: Vec<Listed>,
    /// A file with their token [default: MAILQUARRY_SEARCHER_TOKEN]
    #[arg(long, value_name = "FILE", requires = "searchers")]
    searcher_token_file: Option<PathBuf>,
    /// Trust only the authorities in this PEM file for their certificates [default: the system's]
    #[arg(long, value_name = "FILE", requires = "searchers")]
    searcher_ca: Option<PathBuf>,
    /// How long one may be silent, or lag behind the others, before they take its periods
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    searcher_timeout: Duration,
}

impl FleetFlags {
    pub fn load(&self) -> Result<Option<Fleet>, Failure> {
        let searchers = urls(&self.searchers);
        if searchers.is_empty() {
            if self.searcher_token_file.is_some() || self.searcher_ca.is_some() {
                let reason = "--searcher-token-file and --searcher-ca need a URL in --searchers";
                return Err(Failure::Usage(reason.into()));
            }
            return Ok(None);
        }
        let token = token(self.searcher_token_file.as_deref(), "--searcher-token-file")?;
        let plain = searchers.iter().find(|url| !url.has_tls());
        if let Some(url) = plain.filter(|_| self.searcher_ca.is_some()) {
            let reason = format!("--searcher-ca is given, but {url} is not an https:// URL");
            return Err(Failure::Usage(reason));
        }
        let client = net::http_client(self.searcher_ca.as_deref()).map_err(Failure::Other)?;
        let fleet = Fleet::new(searchers, token, client, self.searcher_timeout);
        fleet.map(Some).map_err(Failure::Other)
    }
}

/// What stands between two commas. A list that a script has joined may be empty, or end in one.
#[derive(Clone)]
struct Listed(Option<SearcherUrl>);

impl FromStr for Listed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (!text.trim().is_empty()).then(|| text.parse()).transpose().map(Self)
    }
}

fn urls(listed: &[Listed]) -> Vec<SearcherUrl> {
    listed.iter().filter_map(|it| it.0.clone()).collect()
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|it: &f64| (0.1..=3600.0).contains(it));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.1 to 3600")
}

fn token(file: Option<&Path>, flag: &str) -> Result<Secret, Failure> {
    let secret = Secret::find(file, TOKEN_VARIABLE).map_err(Failure::Usage)?;
    let token = secret.as_ref().map_or("", |secret| secret.reveal().trim());
    if !is_fit_token(token) {
        return Err(Failure::Usage(format!(
            "searchers need a token of at least {SHORTEST_TOKEN} ASCII letters, digits or signs, in \
             {flag} or {TOKEN_VARIABLE}; `openssl rand -hex 32` makes one"
        )));
    }
    Ok(token.to_owned().into())
}
