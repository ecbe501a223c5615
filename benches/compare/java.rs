//! Starts the programs in `benches/peers`.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Outcome, peers_class_path};

const HOME: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");
/// Ceilings, with nothing reserved up front, so that memory counts only what is used.
const IMPORTING_HEAP: &str = "-Xmx4g";
const SERVING_HEAP: &str = "-Xmx1g";

pub struct Java {
    class_path: String,
}

impl Java {
    pub fn build() -> Outcome<Self> {
        Ok(Self { class_path: peers_class_path()? })
    }

    /// The arguments of `java` for a job that wants throughput.
    pub fn batch(&self, rest: &[&str]) -> Vec<String> {
        let own = [IMPORTING_HEAP, "-XX:+UseParallelGC", "-cp", &self.class_path];
        own.iter().chain(rest).map(|it| it.to_string()).collect()
    }

    pub fn solr_import(&self, index: &Path, mail: &Path) -> Vec<String> {
        self.batch(&[&data(index), "SolrPeer", HOME, "import", &mail.to_string_lossy()])
    }

    /// With the collector that Solr's own start script chooses.
    pub fn solr_server(&self, index: &Path) -> Command {
        let mut command = Command::new("java");
        command.args([SERVING_HEAP, "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=250"]);
        command.args(["-cp", &self.class_path, &data(index), "SolrPeer", HOME, "serve"]);
        command.stdin(Stdio::piped());
        command
    }
}

fn data(index: &Path) -> String {
    format!("-Dmail.data={}", index.display())
}
