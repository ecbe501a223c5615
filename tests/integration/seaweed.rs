//! A real S3 server for one test: SeaweedFS, which `scripts/test` installs.
//!
//! The library's unit tests include this file too.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::TempDir;
use ureq::Agent;
use ureq::http::Request;

pub const SECRET_KEY: &str = "the/secret+key";

/// The test itself sends unsigned requests, which may do anything.
const IDENTITIES: &str = r#"{"identities": [
    {"name": "anonymous", "actions": ["Admin", "Read", "Write", "List"]},
    {"name": "writer", "actions": ["Read", "Write", "List"],
     "credentials": [{"accessKey": "writer", "secretKey": "the/secret+key"}]},
    {"name": "reader", "actions": ["Read", "List"],
     "credentials": [{"accessKey": "reader", "secretKey": "the/secret+key"}]}
]}"#;

/// It has the bucket `mail`, and ends when this is dropped.
pub struct Seaweed {
    /// `127.0.0.1:PORT`
    pub address: String,
    process: Child,
    agent: Agent,
    ports: Vec<u16>,
    folder: TempDir,
}

impl Seaweed {
    pub fn start() -> Self {
        // Another test may take a port between its choice and its use.
        (0..3).find_map(|_| Self::try_start()).expect("SeaweedFS starts")
    }

    fn try_start() -> Option<Self> {
        let program = std::env::var("MAILQUARRY_TEST_SEAWEEDFS");
        let mut command = Command::new(program.expect("SeaweedFS is installed: run scripts/test"));
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("identities.json"), IDENTITIES).unwrap();
        command.current_dir(folder.path()).env_clear().stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(folder.path().join("log")).unwrap());
        command.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
        command.args(["-master.peers=none", "-master.telemetry=false", "-volume.max=100"]);
        command.args(["-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"]);
        command.args(["-s3", "-s3.config=identities.json", "-s3.port.iceberg=0"]);
        command.arg("-s3.localSocket=s3.sock");
        let free = [(); 8].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = Vec::from(free.map(|listener| listener.local_addr().unwrap().port()));
        for (part, pair) in ["s3", "master", "volume", "filer"].iter().zip(ports.chunks(2)) {
            command.arg(format!("-{part}.port={}", pair[0]));
            command.arg(format!("-{part}.port.grpc={}", pair[1]));
        }
        let settings = Agent::config_builder().http_status_as_error(false).proxy(None);
        let mut server = Self {
            address: format!("127.0.0.1:{}", ports[0]),
            process: command.spawn().expect("SeaweedFS runs"),
            agent: settings.timeout_global(Some(Duration::from_secs(120))).build().into(),
            ports,
            folder,
        };
        let started = Instant::now();
        // Buckets can be made before the part that stores objects is up, and has made room.
        let mut has_bucket = false;
        loop {
            has_bucket = has_bucket || server.send("PUT", "", b"").is_some();
            if has_bucket && server.send("PUT", "/ready", b"yes").is_some() {
                return Some(server);
            }
            if server.process.try_wait().unwrap().is_some() || started.elapsed().as_secs() > 120 {
                eprintln!("{}", fs::read_to_string(server.folder.path().join("log")).unwrap());
                return None;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    pub fn url(&self, key: &str) -> String {
        format!("s3://mail/{key}")
    }

    /// What a user would set.
    pub fn environment(&self) -> Vec<(String, String)> {
        let endpoint = format!("http://{}", self.address);
        let variables = [
            ("AWS_ENDPOINT_URL", endpoint.as_str()),
            ("AWS_ACCESS_KEY_ID", "writer"),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
        ];
        variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }

    pub fn put(&self, key: &str, content: impl AsRef<[u8]>) {
        self.send("PUT", &path_of(key), content.as_ref()).expect("the object is stored");
    }

    pub fn get(&self, key: &str) -> Vec<u8> {
        self.send("GET", &path_of(key), b"").expect("the object is there")
    }

    /// The first thousand below a folder, at any depth.
    pub fn keys(&self, folder: &str) -> Vec<String> {
        let listing = self.ask(&format!("?list-type=2&prefix={folder}/"));
        let keys = listing.split("<Key>").skip(1).map(|rest| rest.split('<').next().unwrap());
        keys.filter(|key| !key.ends_with('/')).map(str::to_owned).collect()
    }

    pub fn unfinished_uploads(&self) -> usize {
        self.ask("?uploads").matches("<Upload>").count()
    }

    fn ask(&self, query: &str) -> String {
        String::from_utf8(self.send("GET", query, b"").expect("the server answers")).unwrap()
    }

    /// The answer, if it is a success. `target` follows the bucket's URL.
    pub fn send(&self, method: &str, target: &str, body: &[u8]) -> Option<Vec<u8>> {
        let request =
            Request::builder().method(method).uri(format!("http://{}/mail{target}", self.address));
        let answer = match method {
            "GET" => self.agent.run(request.body(()).unwrap()),
            _ => self.agent.run(request.body(body).unwrap()),
        };
        let mut body = answer.ok().filter(|answer| answer.status().is_success())?.into_body();
        body.with_config().limit(u64::MAX).read_to_vec().ok()
    }
}

fn path_of(key: &str) -> String {
    key.split('/').map(|name| format!("/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))).collect()
}

impl Drop for Seaweed {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
        // No flag moves these.
        for (part, pair) in ["s3", "master", "volume", "filer"].iter().zip(self.ports.chunks(2)) {
            let _ = fs::remove_file(format!("/tmp/seaweedfs-{part}-grpc-{}.sock", pair[1]));
        }
    }
}
