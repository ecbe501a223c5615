//! Runs calls to one cluster with a deadline, and repeats those that are safe to repeat.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use hdfs_native::{Client, ClientBuilder, HdfsError};

use super::Site;
use super::errors::{explain, is_transient};
use crate::net;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// How long to keep trying a cluster that has not been answering, as with a mistyped port.
const PATIENCE_WHEN_SILENT: Duration = Duration::from_secs(2);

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
        Ok(Self { site, address, connection: Mutex::default(), is_answering: false.into() })
    }

    /// Whether the last call had an answer, good or bad.
    pub fn is_answering(&self) -> bool {
        self.is_answering.load(Relaxed)
    }

    /// Runs a call that must not be repeated.
    pub fn once<T>(&self, call: impl Future<Output = Result<T, HdfsError>>) -> io::Result<T> {
        let timeout = self.site.timeout;
        let result = match net::block_on(async { tokio::time::timeout(timeout, call).await }) {
            Ok(result) => result.map_err(|error| explain(error, &self.address)),
            Err(_) => Err(io::Error::new(
                ErrorKind::TimedOut,
                format!(
                    "the NameNode at {}, or a DataNode, did not answer within {timeout:?}; check \
                     that HDFS is running, or raise MAILQUARRY_HDFS_TIMEOUT",
                    self.address
                ),
            )),
        };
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
        // A frozen DataNode must leave time to try the next replica.
        let socket_timeout = (self.site.timeout / 2).as_millis().max(1);
        let mut overrides =
            vec![("dfs.client.socket-timeout".to_owned(), socket_timeout.to_string())];
        let mut name_nodes = self.site.name_nodes(&self.address);
        if name_nodes.is_empty() {
            // Its own retries would outlast the deadline and so hide the cause.
            overrides.push(("dfs.client.failover.max.attempts".into(), "0".into()));
        } else {
            let first = generation % name_nodes.len();
            name_nodes.rotate_left(first);
            overrides.push((format!("dfs.ha.namenodes.{}", self.address), name_nodes.join(",")));
        }
        let mut builder = ClientBuilder::new()
            .with_url(format!("hdfs://{}", self.address))
            .with_config(overrides)
            .with_io_runtime(net::runtime().handle().clone());
        if let Some(folder) = &self.site.folder {
            builder = builder.with_config_dir(folder.to_string_lossy());
        }
        builder.build().map_err(|error| match error {
            HdfsError::IOError(cause) => {
                io::Error::other(format!("the Hadoop configuration cannot be loaded: {cause}"))
            }
            other => explain(other, &self.address),
        })
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
