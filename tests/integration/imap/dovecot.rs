//! A private Dovecot 2.3 on loopback, in which every name has an account with one password.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;

use super::proxy::Certificate;
use super::session::Session;
use super::{PASSWORD, Remote};
use crate::program::text;
use crate::waiting::wait_for;

/// Dovecot will not read mail as root.
const NOBODY: u32 = 65_534;

pub struct Dovecot {
    process: Child,
    /// It offers STARTTLS, and on loopback does not insist.
    pub plain_port: u16,
    tls_port: u16,
    certificate: Certificate,
    _folder: TempDir,
}

fn unprivileged(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn configuration(folder: &Path, ports: [u16; 2], more: &str) -> String {
    let id = |flag| text(&unprivileged("id").arg(flag).output().unwrap().stdout).trim().to_owned();
    let (user, group, folder, [plain, tls]) = (id("-un"), id("-gn"), folder.display(), ports);
    format!(
        "base_dir = {folder}/run\nstate_dir = {folder}/state\nlog_path = {folder}/log\n\
         protocols = imap\nlisten = 127.0.0.1\nimport_environment = TZ=UTC\n\
         default_internal_user = {user}\ndefault_internal_group = {group}\n\
         default_login_user = {user}\nfirst_valid_uid = 1\nmail_fsync = never\n\
         ssl_cert = <{folder}/certificate\nssl_key = <{folder}/key\n\
         auth_mechanisms = plain xoauth2\nauth_failure_delay = 0\n\
         mail_location = maildir:~/Maildir\nmail_max_userip_connections = 100\n\
         passdb {{\n driver = passwd-file\n args = username_format=everyone {folder}/passwords\n}}\n\
         userdb {{\n driver = static\n args = uid={user} gid={group} home={folder}/home/%u\n}}\n\
         service anvil {{\n chroot =\n unix_listener anvil-auth-penalty {{\n mode = 0\n }}\n}}\n\
         service imap-login {{\n chroot =\n inet_listener imap {{\n port = {plain}\n }}\n\
         inet_listener imaps {{\n port = {tls}\n }}\n}}\n{more}"
    )
}

impl Dovecot {
    /// `more` is added to its configuration. By default the levels of a name are parted by dots.
    pub fn start(more: &str) -> Self {
        let (folder, certificate) = (TempDir::new().unwrap(), Certificate::new());
        let path = |name: &str| folder.path().join(name);
        fs::write(path("certificate"), &certificate.pem).unwrap();
        fs::write(path("key"), &certificate.key_pem).unwrap();
        fs::write(path("passwords"), format!("everyone:{{PLAIN}}{PASSWORD}\n")).unwrap();
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = free.map(|listener| listener.local_addr().unwrap().port());
        fs::write(path("dovecot.conf"), configuration(folder.path(), ports, more)).unwrap();
        if geteuid().is_root() {
            for name in ["", "certificate", "key", "passwords", "dovecot.conf"] {
                std::os::unix::fs::chown(path(name), Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        let mut command = unprivileged("dovecot");
        command.args(["-F", "-c"]).arg(path("dovecot.conf")).stdin(Stdio::null());
        let process = command.process_group(0).spawn().expect("Dovecot is installed");
        let [plain_port, tls_port] = ports;
        let mut dovecot = Self { process, plain_port, tls_port, certificate, _folder: folder };
        wait_for("Dovecot", || {
            assert_eq!(dovecot.process.try_wait().unwrap(), None, "Dovecot did not start");
            TcpStream::connect(("127.0.0.1", plain_port)).ok()
        });
        dovecot
    }

    pub fn over_tls(&self) -> Remote {
        self.certificate.at(format!("imaps://127.0.0.1:{}", self.tls_port))
    }

    pub fn over_starttls(&self) -> Remote {
        self.certificate.at(format!("imap://127.0.0.1:{}", self.plain_port))
    }

    pub fn session(&self, user: &str) -> Session {
        Session::open(self.plain_port, user)
    }
}

impl Drop for Dovecot {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        let _ = self.process.wait();
    }
}
