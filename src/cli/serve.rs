use std::io;
use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::time::Duration;

use clap::{Arg, Args};
use ipnet::IpNet;

use super::arguments::location;
use super::failure::{Failure, Outcome};
use super::import::ImportFlags;
use super::listening::{TlsFlags, address, bind, network};
use super::logs::LogFlags;
use super::output::{self, tell};
use super::searcher::FleetFlags;
use crate::server::{Access, Server, Settings};
use crate::service::{Service, Site};
use crate::storage::Location;

const TOKEN_VARIABLE: &str = "MAILQUARRY_TOKEN";
const TOKEN_HELP: &str = "Until there is an account, the printed URL holds a new random token, \
    which the API takes as a bearer token. Set MAILQUARRY_TOKEN to choose one.";

#[derive(Args)]
#[command(after_help = TOKEN_HELP, mut_args = needing_import)]
pub struct Arguments {
    /// HOST:PORT, or a port on 127.0.0.1. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// Ask nobody to sign in, so that anyone on this computer can read the mail. Only on loopback
    #[arg(long)]
    no_auth: bool,
    /// How many searches run at once, beside as many that have taken over a second
    #[arg(long, value_name = "N", default_value = "8")]
    max_searches: NonZeroU16,
    /// How many tasks of uploads and exports run at once. With 0, other servers must run them
    #[arg(long, value_name = "N", default_value_t = 2)]
    workers: u8,
    /// The largest file that can be uploaded
    #[arg(long, value_name = "MIB", default_value = "102400")]
    max_upload: NonZeroU32,
    /// How long requests and tasks may take to end after SIGTERM or Ctrl+C
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    stop_timeout: u32,
    #[command(flatten)]
    tls: TlsFlags,
    /// Believe X-Forwarded-For, -Proto and -Host from these addresses or networks
    #[arg(long, value_name = "NETWORK", value_delimiter = ',', value_parser = network, conflicts_with = "no_auth")]
    trusted_proxy: Vec<IpNet>,
    #[command(flatten)]
    logs: LogFlags,
    #[command(flatten)]
    restores: super::restore::ServeFlags,
    /// Make an empty archive if there is none, to be filled by uploads
    #[arg(long)]
    create: bool,
    /// First import these files or folders
    #[arg(long, value_name = "PATH", num_args = 1.., value_parser = location())]
    import: Vec<Location>,
    #[command(flatten, next_help_heading = "Searchers")]
    fleet: FleetFlags,
    #[command(flatten, next_help_heading = "With --import")]
    flags: ImportFlags,
}

fn needing_import(flag: Arg) -> Arg {
    if flag.get_help_heading() == Some("With --import") { flag.requires("import") } else { flag }
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let access = self.access()?;
        let tls = self.tls.load()?;
        let fleet = self.fleet.load()?;
        // Before a long import, so that a taken port is known at once.
        let listener = bind(self.listen)?;
        let (service, outcome) = match self.import.is_empty() {
            true if self.create => (Service::open_or_create(site, None)?, Outcome::Done),
            true => (Service::open(site)?, Outcome::Done),
            false => {
                let (service, finished) = self.flags.import(site, &self.import)?;
                finished.write(&mut io::stderr())?;
                (service, finished.outcome())
            }
        };
        let mut service = self.restores.allow(service)?;
        if let Some(fleet) = fleet {
            service.use_searchers(fleet);
        }
        let access = match (service.has_accounts()?, self.no_auth) {
            (true, false) => Access::accounts_only(),
            _ => access,
        };
        self.logs.start();
        if !self.listen.ip().is_loopback() && tls.is_none() && self.trusted_proxy.is_empty() {
            tracing::warn!(
                "Mail and passwords cross the network unencrypted. Give --tls-certificate, or \
                 put a proxy in front and name it with --trusted-proxy"
            );
        }
        if let Err(error) = service.sweep_uploads() {
            tracing::warn!(%error, "Unfinished uploads were not deleted");
        }
        let settings = Settings {
            access,
            tls,
            trusted_proxies: self.trusted_proxy,
            max_searches: self.max_searches.get().into(),
            workers: self.workers.into(),
            largest_upload: u64::from(self.max_upload.get()) << 20,
            stop_timeout: Duration::from_secs(self.stop_timeout.into()),
        };
        let server = Server::new(service, listener, settings)
            .map_err(|cause| Failure::Other(format!("cannot start the server: {cause}")))?;
        if self.logs.is_for_people() {
            tell("Open this address in a browser. Ctrl+C stops the server.");
        }
        output::print(|out| Ok(writeln!(out, "{}", server.url())?))?;
        server.run().map_err(|cause| Failure::Other(format!("the server failed: {cause}")))?;
        Ok(outcome)
    }

    fn access(&self) -> Result<Access, Failure> {
        if self.no_auth {
            return super::listening::no_auth_at(self.listen).map(|()| Access::Open);
        }
        match std::env::var_os(TOKEN_VARIABLE) {
            None => Ok(Access::with_random_token()),
            Some(token) => Access::with_token(token.to_string_lossy().trim())
                .map_err(|reason| Failure::Usage(format!("{TOKEN_VARIABLE} {reason}"))),
        }
    }
}
