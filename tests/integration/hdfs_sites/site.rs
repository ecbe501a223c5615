//! Two NameNodes with failover controllers, each in a process of its own, and a third process with
//! ZooKeeper, three JournalNodes and a DataNode.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::free_ports;
use super::realm::{REALM, Realm};
use crate::hadoop::{Daemons, java};
use crate::program::Mailquarry;
use crate::waiting::wait_until;

pub const URL: &str = "hdfs://prod";
const NAMES: [&str; 2] = ["one", "two"];

pub struct Site {
    name_nodes: [Daemons; 2],
    rest: Daemons,
    ports: [u16; 2],
    properties: BTreeMap<String, String>,
    realm: Option<Realm>,
    folder: TempDir,
}

impl Site {
    /// The first NameNode is the active one.
    pub fn start(has_kerberos: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let realm = has_kerberos.then(|| Realm::start(folder.path()));
        let [zookeeper, ports @ ..] = free_ports::<10>();
        let (journals, name_nodes) = ports.split_at(3);
        let mut properties = failover_properties(zookeeper, journals, name_nodes);
        properties.extend(realm.iter().flat_map(kerberos_properties));
        write_configuration(&folder.path().join("conf"), &properties);

        let mut site = Self {
            name_nodes: NAMES.map(|name| machine(folder.path(), name)),
            rest: machine(folder.path(), "rest"),
            ports: [name_nodes[0], name_nodes[3]],
            properties,
            realm,
            folder,
        };
        site.rest.ask(&["zookeeper", &zookeeper.to_string()]);
        for port in journals {
            site.rest.ask(&["journalnode", &port.to_string()]);
        }
        site.name_nodes[0].ask(&["format"]);
        site.name_nodes[0].ask(&["namenode"]);
        site.await_active(0);
        site.name_nodes[1].ask(&["bootstrap"]);
        site.name_nodes[1].ask(&["namenode"]);
        site.rest.ask(&["datanode"]);
        for name_node in &mut site.name_nodes {
            name_node.ask(&["await-datanode"]);
        }
        site
    }

    pub fn realm(&mut self) -> &mut Realm {
        self.realm.as_mut().unwrap()
    }

    /// Gives an order to the process that runs no NameNode.
    pub fn order(&mut self, words: &[&str]) {
        self.rest.ask(words);
    }

    pub fn url_of(&self, name_node: usize) -> String {
        format!("hdfs://localhost:{}", self.ports[name_node])
    }

    /// A program with the site's configuration, and with no ticket, keytab or token.
    pub fn client(&self, archive: &str) -> Mailquarry {
        self.client_without(archive, "")
    }

    pub fn client_without(&self, archive: &str, property: &str) -> Mailquarry {
        let mut program = Mailquarry::at(archive);
        let (configuration, mut properties) = (program.path("conf"), self.properties.clone());
        properties.remove(property);
        write_configuration(&configuration, &properties);
        let jars = std::env::var("MAILQUARRY_TEST_HADOOP_CLASSPATH").unwrap();
        let options = "-Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1";
        program.set("HADOOP_CONF_DIR", &configuration);
        program.set("KRB5_CONFIG", self.folder.path().join("krb5.conf"));
        program.set("KRB5CCNAME", ticket_cache(&program));
        program.set("CLASSPATH", format!("{}:{jars}", configuration.display()));
        program.set("LIBHDFS_OPTS", format!("{options} {}", self.java_kerberos_option()));
        program
    }

    /// Java ignores `KRB5_CONFIG`.
    pub fn java_kerberos_option(&self) -> String {
        format!("-Djava.security.krb5.conf={}", self.folder.path().join("krb5.conf").display())
    }

    /// Returns once the other one has stepped down for it.
    pub fn fail_over_to(&mut self, name_node: usize) {
        self.name_nodes[name_node].ask(&["take-over"]);
    }

    pub fn kill(&mut self, name_node: usize) {
        self.name_nodes[name_node].kill();
    }

    pub fn freeze(&self, name_node: usize) {
        self.name_nodes[name_node].freeze();
    }

    pub fn restart(&mut self, name_node: usize) {
        self.kill(name_node);
        self.name_nodes[name_node] = machine(self.folder.path(), NAMES[name_node]);
        self.name_nodes[name_node].ask(&["namenode"]);
        self.name_nodes[name_node].ask(&["await-datanode"]);
    }

    pub fn await_active(&mut self, name_node: usize) {
        wait_until("the NameNode is active", || {
            self.name_nodes[name_node].ask(&["is-active"]) == "true"
        });
    }
}

pub fn ticket_cache(program: &Mailquarry) -> PathBuf {
    program.path("tickets")
}

fn machine(folder: &Path, name: &str) -> Daemons {
    let mut daemons = Daemons::spawn(java("Site").arg(folder).arg(name));
    daemons.answer();
    daemons
}

/// Each NameNode has three ports.
fn failover_properties(
    zookeeper: u16,
    journals: &[u16],
    name_nodes: &[u16],
) -> BTreeMap<String, String> {
    let quorum: Vec<_> = journals.iter().map(|port| format!("localhost:{port}")).collect();
    let mut properties = owned(&[
        ("fs.defaultFS", URL),
        ("dfs.nameservices", "prod"),
        ("dfs.ha.namenodes.prod", &NAMES.join(", ")),
        (
            "dfs.client.failover.proxy.provider.prod",
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
        ),
        ("dfs.namenode.shared.edits.dir", &format!("qjournal://{}/prod", quorum.join(";"))),
        ("dfs.journalnode.enable.sync", "false"),
        ("dfs.ha.automatic-failover.enabled", "true"),
        // The JournalNodes are what keeps a deposed NameNode from writing.
        ("dfs.ha.fencing.methods", "shell(true)"),
        ("ha.zookeeper.quorum", &format!("127.0.0.1:{zookeeper}")),
        ("dfs.replication", "1"),
    ]);
    for (name, ports) in NAMES.iter().zip(name_nodes.chunks(3)) {
        properties.extend([
            (format!("dfs.namenode.rpc-address.prod.{name}"), format!("localhost:{}", ports[0])),
            (format!("dfs.namenode.http-address.prod.{name}"), format!("localhost:{}", ports[1])),
            (format!("dfs.ha.zkfc.port.prod.{name}"), ports[2].to_string()),
        ]);
    }
    properties
}

fn kerberos_properties(realm: &Realm) -> BTreeMap<String, String> {
    let (keytab, web) = (realm.keytab("hdfs"), format!("HTTP/localhost@{REALM}"));
    let mut properties = owned(&[
        ("hadoop.security.authentication", "kerberos"),
        ("hadoop.rpc.protection", "privacy"),
        ("dfs.data.transfer.protection", "privacy"),
        ("dfs.encrypt.data.transfer.cipher.suites", "AES/CTR/NoPadding"),
        ("dfs.block.access.token.enable", "true"),
        ("dfs.web.authentication.kerberos.principal", &web),
        ("dfs.web.authentication.kerberos.keytab", &keytab),
        // Spares the DataNode's web pages a certificate. Its transfers still need SASL.
        ("ignore.secure.ports.for.testing", "true"),
    ]);
    for daemon in ["namenode", "datanode", "journalnode"] {
        properties.extend([
            (format!("dfs.{daemon}.kerberos.principal"), format!("hdfs/localhost@{REALM}")),
            (format!("dfs.{daemon}.kerberos.internal.spnego.principal"), web.clone()),
            (format!("dfs.{daemon}.keytab.file"), keytab.clone()),
        ]);
    }
    properties
}

fn owned(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

/// Java's logins read only the one file, and its daemons here only the other.
fn write_configuration(folder: &Path, properties: &BTreeMap<String, String>) {
    let mut xml = String::from("<configuration>\n");
    for (name, value) in properties {
        xml += &format!("<property><name>{name}</name><value>{value}</value></property>\n");
    }
    xml += "</configuration>\n";
    fs::create_dir_all(folder).unwrap();
    for name in ["core-site.xml", "hdfs-site.xml"] {
        fs::write(folder.join(name), &xml).unwrap();
    }
}
