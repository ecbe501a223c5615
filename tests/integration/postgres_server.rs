//! A private PostgreSQL, which sorts text as English does and asks for a password over TCP.

use std::fs::{self, File, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use postgres::error::SqlState;
use postgres::{Client, NoTls};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

pub const USER: &str = "mailquarry";
pub const PASSWORD: &str = "p@ss/w0rd of the database";
/// Makes every test keep its review state on this server. It is a URL without a database's name.
const VARIABLE: &str = "MAILQUARRY_TEST_POSTGRES";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    process: Option<Child>,
    folder: TempDir,
    pub port: u16,
}

/// The URL of a database for the test that has this folder, if the tests run on PostgreSQL.
pub fn database_for(folder: &Path) -> Option<String> {
    let server = std::env::var(VARIABLE).ok()?;
    let name = format!("test_{}", hex::encode(folder.file_name().unwrap().as_encoded_bytes()));
    let created =
        connect(&format!("{server}/postgres")).batch_execute(&format!("CREATE DATABASE {name}"));
    if let Err(error) = created {
        assert_eq!(error.code(), Some(&SqlState::DUPLICATE_DATABASE), "{error:?}");
    }
    Some(format!("{server}/{name}"))
}

pub fn connect(url: &str) -> Client {
    Client::connect(url, NoTls).unwrap()
}

/// Debian keeps the server's programs off the `PATH`, in a folder for each version.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|it| it.path().join("bin").join(name)).filter(|it| it.exists());
    found.max().unwrap_or_else(|| name.into())
}

impl Postgres {
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        // Not in TMPDIR, which another user may be unable to enter, or be too deep for a socket.
        let mut server = Self { process: None, folder: TempDir::new_in("/tmp").unwrap(), port };
        server.hand_over(server.folder.path());
        server.write("password", PASSWORD);
        let mut initdb = server.command("initdb");
        initdb.args(["--no-sync", "--encoding=UTF8", "--locale=C", "--username", USER]);
        initdb.args(["--locale-provider=icu", "--icu-locale=en", "--pwfile=password"]);
        initdb.args(["--auth-local=trust", "--auth-host=scram-sha-256", "data"]);
        let output = initdb.output().expect("PostgreSQL 15 or later is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        server.resume(&[]);
        server
    }

    fn hand_over(&self, path: &Path) {
        if geteuid().is_root() {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    /// A file that only the server may read.
    pub fn write(&self, name: &str, content: &str) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        self.hand_over(&path);
        path.display().to_string()
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command.current_dir(self.folder.path()).stdin(Stdio::null()).env("LC_ALL", "C");
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Each setting is `name=value`.
    pub fn resume(&mut self, settings: &[&str]) {
        let (mut command, log) = (self.command("postgres"), self.folder.path().join("log"));
        command.args(["-D", "data", "-h", "127.0.0.1", "-p", &self.port.to_string(), "-k"]);
        command.arg(self.folder.path()).stderr(File::create(&log).unwrap());
        for setting in ["fsync=off", "max_connections=400"].iter().chain(settings) {
            command.args(["-c", setting]);
        }
        let (url, started) = (self.socket_url("postgres"), Instant::now());
        let process = self.process.insert(command.spawn().unwrap());
        while Client::connect(&url, NoTls).is_err() {
            let is_alive = process.try_wait().unwrap().is_none();
            let is_in_time = started.elapsed() < Duration::from_secs(120);
            assert!(is_alive && is_in_time, "{}", fs::read_to_string(&log).unwrap());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Without a checkpoint or a goodbye.
    pub fn crash(&mut self) {
        if let Some(mut process) = self.process.take()
            && process.try_wait().is_ok_and(|status| status.is_none())
        {
            let _ = kill_process(Pid::from_child(&process), Signal::QUIT);
            let _ = process.wait();
        }
    }

    /// Since it was last started.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    fn socket(&self) -> String {
        let folder = self.folder.path().display().to_string().replace('/', "%2F");
        format!("postgresql://{USER}@{folder}:{}", self.port)
    }

    /// It needs no password.
    pub fn socket_url(&self, database: &str) -> String {
        format!("{}/{database}", self.socket())
    }

    /// It needs [`PASSWORD`].
    pub fn tcp_url(&self, database: &str) -> String {
        format!("postgresql://{USER}@127.0.0.1:{}/{database}", self.port)
    }

    /// Makes an empty database, and gives its socket's URL.
    pub fn create(&self, name: &str) -> String {
        let statement = format!("CREATE DATABASE {name}");
        connect(&self.socket_url("postgres")).batch_execute(&statement).unwrap();
        self.socket_url(name)
    }

    /// Runs this program's tests again, those whose names start so, with their review state here.
    pub fn run_tests(&self, prefixes: &[&str]) {
        let tests = || Command::new(std::env::current_exe().unwrap());
        let listed = String::from_utf8(tests().arg("--list").output().unwrap().stdout).unwrap();
        let names: Vec<&str> = listed.lines().filter_map(|it| it.strip_suffix(": test")).collect();
        let mut command = tests();
        for prefix in prefixes {
            assert!(names.iter().any(|name| name.starts_with(prefix)), "no test is in {prefix}");
            command.args(names.iter().filter(|name| name.starts_with(prefix)));
        }
        let output = command.arg("--exact").env(VARIABLE, self.socket()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        let count = "SELECT COUNT(*) FROM pg_database WHERE datname LIKE 'test%'";
        let used = connect(&self.socket_url("postgres")).query_one(count, &[]).unwrap();
        assert!(used.get::<_, i64>(0) > 0, "the tests did not come here");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
