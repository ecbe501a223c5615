//! Runs calls to one cluster with a deadline, and repeats those that are safe to repeat.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use hdfs_native::{Client, ClientBuilder, HdfsError};

use super::Site;
use super::errors::{explain, is_transient};
use super::login::address_for_token;
use crate::net;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// How long to keep trying a cluster that has not been answering, as with a mistyped port.
const PATIENCE_WHEN_SILENT: Duration = Duration::from_secs(2);
/// Between rounds of asking every NameNode whether it is the active one.
const FAILOVER_PAUSE: Duration = Duration::from_millis(500);
const ASK_THE_ACTIVE: &str =
    "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider";

pub(super) struct Cluster {
    pub site: Site,
    address: String,
    connection: Mutex<Connection>,
    is_answering: AtomicBool,
}

#[derive(Default)]
struct Connection {
    client: Option<Client>,
    /// How many clients were given up. Each new one asks another NameNode first, because
    /// `hdfs-native` would wait for ever on a frozen one.
    generation: usize,
}

impl Cluster {
    pub fn new(site: Site, authority: &str) -> io::Result<Self> {
        let address = site.resolve(authority)?;
        #[cfg(target_env = "gnu")]
        if site.uses_kerberos() {
            super::login::exit_before_gssapi_does();
        }
        Ok(Self { site, address, connection: Mutex::default(), is_answering: false.into() })
    }

    /// Whether the last call had an answer, good or bad.
    pub fn is_answering(&self) -> bool {
        self.is_answering.load(Relaxed)
    }

    /// Runs a call that involves DataNodes, whose failure says nothing about the NameNode.
    pub fn transfer<T>(&self, call: impl Future<Output = Result<T, HdfsError>>) -> io::Result<T> {
        let timeout = self.site.timeout;
        let run = || net::block_on(async { tokio::time::timeout(timeout, call).await });
        // `hdfs-native` panics on a damaged token, and when several nodes of a pipeline fail.
        match panic::catch_unwind(AssertUnwindSafe(run)) {
            Ok(Ok(result)) => result.map_err(|error| explain(error, &self.address, &self.site)),
            Ok(Err(_)) => Err(io::Error::new(
                ErrorKind::TimedOut,
                format!(
                    "the NameNode at {}, or a DataNode, did not answer within {timeout:?}; check \
                     that HDFS is running, or raise MAILQUARRY_HDFS_TIMEOUT",
                    self.address
                ),
            )),
            Err(_) => Err(io::Error::other("the HDFS client met a damaged token or reply")),
        }
    }

    /// Runs a call that must not be repeated.
    pub fn once<T>(&self, call: impl Future<Output = Result<T, HdfsError>>) -> io::Result<T> {
        let result = self.transfer(call);
        let is_silent = result.as_ref().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::NotConnected)
        });
        self.is_answering.store(!is_silent, Relaxed);
        result
    }

    /// Repeats a call after transient faults until the timeout, and gives each NameNode of a
    /// nameservice one timeout to answer.
    pub fn retry<T>(
        &self,
        mut call: impl AsyncFnMut(&Client) -> Result<T, HdfsError>,
    ) -> io::Result<T> {
        let timeout = self.site.timeout;
        let patience =
            if self.is_answering() { timeout } else { timeout.min(PATIENCE_WHEN_SILENT) };
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        let mut timeouts = 0;
        loop {
            let (client, generation) = self.client()?;
            let error = match self.once(call(&client)) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            if error.kind() == ErrorKind::TimedOut {
                self.give_up_client(generation);
                timeouts += 1;
                if timeouts < self.site.name_nodes(&self.address).len() {
                    continue;
                }
            }
            if !is_transient(&error) || started.elapsed() + pause > patience {
                return Err(error);
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    pub fn client(&self) -> io::Result<(Client, usize)> {
        let mut connection = self.lock();
        let client = match connection.client.take() {
            Some(client) => client,
            None => self.build_client(connection.generation)?,
        };
        connection.client = Some(client.clone());
        Ok((client, connection.generation))
    }

    fn give_up_client(&self, generation: usize) {
        let mut connection = self.lock();
        // Calls that time out together move on by one NameNode, not by one each.
        if connection.generation == generation {
            *connection = Connection { client: None, generation: generation + 1 };
        }
    }

    fn build_client(&self, generation: usize) -> io::Result<Client> {
        let (address, timeout) = (&self.address, self.site.timeout);
        let mut settings = self.site.properties.clone();
        let mut set = |name: &str, value: &dyn Display| {
            settings.insert(format!("dfs.{name}"), value.to_string());
        };
        // A frozen DataNode must leave time to try the next replica.
        set("client.socket-timeout", &(timeout / 2).as_millis().max(1));
        set("client.block.write.replace-datanode-on-failure.best-effort", &true);
        // Its own retries must end before the deadline, which would hide their cause.
        let mut name_nodes = self.site.name_nodes(address);
        let rounds = timeout.as_millis() * 3 / 4 / FAILOVER_PAUSE.as_millis();
        let failovers = (rounds + 1) * name_nodes.len() as u128;
        set("client.failover.max.attempts", &failovers.saturating_sub(1));
        set("client.failover.sleep.max.millis", &FAILOVER_PAUSE.as_millis());
        if !name_nodes.is_empty() {
            let first = generation % name_nodes.len();
            name_nodes.rotate_left(first);
            set(&format!("ha.namenodes.{address}"), &name_nodes.join(","));
            // An observer NameNode may not yet know of another process's commit.
            set(&format!("client.failover.proxy.provider.{address}"), &ASK_THE_ACTIVE);
        }
        let host =
            if self.site.uses_kerberos() { address_for_token(address)? } else { address.clone() };
        let mut builder = ClientBuilder::new()
            .with_url(format!("hdfs://{host}"))
            .with_config(settings)
            .with_io_runtime(net::runtime().handle().clone());
        if let Some(folder) = &self.site.folder {
            builder = builder.with_config_dir(folder.to_string_lossy());
        }
        builder.build().map_err(|error| match error {
            HdfsError::IOError(cause) => {
                io::Error::other(format!("the Hadoop configuration cannot be loaded: {cause}"))
            }
            other => explain(other, address, &self.site),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
