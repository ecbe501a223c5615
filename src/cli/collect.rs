use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, value_parser};
use indicatif::DecimalBytes;

use super::arguments::{data_path, name};
use super::compact::DEFAULT_GRACE_SECONDS;
use super::criteria::seconds;
use super::failure::{Failure, Outcome};
use super::journal::SmtpFlags;
use super::listening::{TlsFlags, address, bind, no_auth_at};
use super::logs::LogFlags;
use super::output;
use crate::ingest::{Collector, CollectorSettings};
use crate::maintain::CompactOptions;
use crate::net::Secret;
use crate::server::{Access, Daemon, Stopping, collector_routes, origin, serve_http, serve_smtp};
use crate::service::{Collecting, Site};

const DEFAULT_PORT: u16 = 8081;
const TOKEN_VARIABLE: &str = "MAILQUARRY_TOKEN";
const HELP: &str = "Send a message with:
  curl -H \"Authorization: Bearer $TOKEN\" --data-binary @message.eml \\
    'http://127.0.0.1:8081/api/v1/buckets/BUCKET/messages?custodian=NAME'

The token is in --token-file or MAILQUARRY_TOKEN. With neither, the printed URL holds a new one.";

#[derive(Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// Take mail over HTTP at HOST:PORT, or a port on 127.0.0.1 [default: 8081, unless --smtp is given]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// Ask for no credentials, so that anyone on this computer can add mail. Only on loopback
    #[arg(long, conflicts_with = "token_file")]
    no_auth: bool,
    /// A file with the token that HTTP clients must send
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    tls: TlsFlags,
    /// The local folder of the write-ahead log [default: inside a local archive, else under
    /// ~/.local/share/mailquarry]
    #[arg(long, value_name = "DIR")]
    wal: Option<PathBuf>,
    /// Refuse mail for now when the log holds this much
    #[arg(long, value_name = "MIB", default_value = "10240")]
    wal_limit: NonZeroU32,
    /// Archive a file of the log when it has this size
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = value_parser!(u32).range(1..=256))]
    rotate_size: u32,
    /// Or when its first message is this old
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    rotate_interval: Duration,
    /// The name that is kept with each message as its collector's [default: this computer's]
    #[arg(long, value_name = "NAME", value_parser = name)]
    host: Option<String>,
    /// Leave indexing and compacting to other workers, such as `index --watch`
    #[arg(long)]
    no_index: bool,
    /// As for `compact`
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_GRACE_SECONDS)]
    grace: u64,
    /// Take no mail: archive what the log holds, and end
    #[arg(long, conflicts_with = "smtp")]
    drain: bool,
    /// How long requests and archiving may take to end after SIGTERM or Ctrl+C
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    stop_timeout: u32,
    #[command(flatten)]
    logs: LogFlags,
    #[command(flatten)]
    journal: SmtpFlags,
}

impl Arguments {
    pub fn run(self, site: &Site) -> Result<Outcome, Failure> {
        let failed = |cause: io::Error| Failure::Other(format!("the collector failed: {cause}"));
        let tls = self.tls.load()?;
        let http = match self.http_address() {
            Some(address) => Some((self.access(address)?, bind(address)?)),
            None => None,
        };
        let settings = self.settings(site)?;
        if self.drain && !Collector::has_used(&settings.folder) {
            let folder = settings.folder.display();
            return Err(Failure::Usage(format!(
                "there is no log in {folder}; give the --wal that the collector had"
            )));
        }
        let smtp = self.journal.listen(&settings.host, tls.clone(), self.no_auth)?;
        let collector = Collector::open(&settings, &site.archive).map_err(|cause| {
            Failure::Other(format!("cannot use the log in {}: {cause}", settings.folder.display()))
        })?;
        let collector = Arc::new(collector);
        self.logs.start();
        let daemon = Daemon::new(tls.clone()).map_err(failed)?;
        let collecting = Collecting::start(site, &collector, self.upkeep());
        if let Some((access, listener)) = &http {
            let address = listener.local_addr().map_err(failed)?;
            if !address.ip().is_loopback() && tls.is_none() {
                tracing::warn!(
                    "Mail and the token cross the network unencrypted. Give --tls-certificate"
                );
            }
            let token = access.token_to_announce().map(|token| format!("?token={token}"));
            let url = format!("{}/{}", origin(address, tls.is_some()), token.unwrap_or_default());
            output::print(|out| Ok(writeln!(out, "{url}")?))?;
        }
        if let Some((listener, _)) = &smtp {
            let address = listener.local_addr().map_err(failed)?;
            output::print(|out| Ok(writeln!(out, "smtp://{address}")?))?;
        }
        let patience = Duration::from_secs(self.stop_timeout.into());
        let work = async |stopping: Stopping| {
            let over_http = async {
                let Some((access, listener)) = http else { return Ok(()) };
                let routes = collector_routes(collector.clone(), access);
                serve_http(listener, tls.clone(), routes, stopping.clone()).await
            };
            let over_smtp = async {
                let Some((listener, settings)) = smtp else { return Ok(()) };
                serve_smtp(listener, settings, collector.clone(), stopping.clone()).await
            };
            // A client that stalls must leave time for archiving.
            let out_of_patience = async {
                stopping.clone().wait().await;
                tokio::time::sleep(patience / 2).await;
            };
            let served = tokio::select! {
                served = async { tokio::try_join!(over_http, over_smtp) } => served.map(drop),
                () = out_of_patience => Ok(()),
            };
            collector.close();
            while !collecting.has_ended() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            served
        };
        daemon.run(patience, work).map_err(failed)?;
        Ok(outcome(&collector, &settings))
    }

    fn http_address(&self) -> Option<SocketAddr> {
        let default = (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into();
        self.http.or(self.journal.smtp.is_none().then_some(default)).filter(|_| !self.drain)
    }

    fn access(&self, address: SocketAddr) -> Result<Access, Failure> {
        if self.no_auth {
            return no_auth_at(address).map(|()| Access::Open);
        }
        match Secret::find(self.token_file.as_deref(), TOKEN_VARIABLE).map_err(Failure::Usage)? {
            None => Ok(Access::with_random_token()),
            Some(token) => Access::with_token(token.reveal().trim())
                .map_err(|reason| Failure::Usage(format!("the token {reason}"))),
        }
    }

    fn settings(&self, site: &Site) -> Result<CollectorSettings, Failure> {
        let default_folder = || data_path(&site.archive, "wal", "wal");
        Ok(CollectorSettings {
            folder: self.wal.clone().unwrap_or_else(default_folder),
            host: self.host.clone().map_or_else(host_name, Ok)?,
            log_limit: u64::from(self.wal_limit.get()) << 20,
            rotate_bytes: u64::from(self.rotate_size) << 20,
            rotate_interval: self.rotate_interval,
        })
    }

    fn upkeep(&self) -> Option<CompactOptions> {
        let grace = Duration::from_secs(self.grace);
        (!self.no_index).then_some(CompactOptions {
            grace,
            is_thrifty: true,
            drops_previous: false,
        })
    }
}

fn host_name() -> Result<String, Failure> {
    let output = Command::new("uname").arg("-n").output().ok();
    let host = output.and_then(|output| name(&String::from_utf8_lossy(&output.stdout)).ok());
    host.ok_or_else(|| Failure::Usage("this computer's name is not known; give --host".into()))
}

/// Says what a stop leaves undone.
fn outcome(collector: &Collector, settings: &CollectorSettings) -> Outcome {
    let (status, folder) = (collector.backlog().status(), settings.folder.display());
    if status.log_bytes > 0 {
        tracing::warn!(
            %folder,
            error = status.archive_error,
            "{} of mail is still in the log. The next start archives it, as does `collect --drain`",
            DecimalBytes(status.log_bytes)
        );
    }
    if status.unindexed_shards > 0 {
        tracing::warn!(
            "Some mail is not searchable yet. The next start indexes it, as does `index`"
        );
    }
    if status.damaged_files > 0 {
        tracing::error!(%folder, "The log has damaged files, which the archive's `status` lists");
    }
    Outcome::unless(status.log_bytes + status.damaged_files)
}
