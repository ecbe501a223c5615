//! A private MIT KDC, with the principals of Hadoop's daemons and of two users.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::free_ports;
use crate::hadoop::run;
use crate::waiting::wait_until;

pub const REALM: &str = "MAILQUARRY.TEST";
/// How long the tickets of the user `brief` last. Those of `ada` last a day.
const BRIEF_SECONDS: u64 = 20;

pub struct Realm {
    folder: PathBuf,
    kdc: Child,
}

impl Realm {
    /// Leaves `krb5.conf`, `hdfs.keytab`, `ada.keytab` and `brief.keytab` in the folder.
    pub fn start(folder: &Path) -> Self {
        let ([port], path) = (free_ports(), folder.display());
        let settings = format!(
            "[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = \"\"
udp_preference_limit = 1
[realms]
{REALM} = {{
kdc = 127.0.0.1:{port}
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
database_name = {path}/principals
key_stash_file = {path}/stash
}}
[logging]
default = FILE:{path}/kdc.log
"
        );
        fs::write(folder.join("krb5.conf"), settings).unwrap();
        run(tool(folder, "kdb5_util").args(["create", "-s", "-P", "only for this test"]));
        let administer = |words: &[&str]| run(tool(folder, "kadmin.local").args(words));
        let brief = format!("{BRIEF_SECONDS} seconds");
        for (principal, keytab, life) in [
            ("hdfs/localhost", "hdfs.keytab", "1 day"),
            ("HTTP/localhost", "hdfs.keytab", "1 day"),
            ("ada", "ada.keytab", "1 day"),
            ("brief", "brief.keytab", &brief),
        ] {
            administer(&["addprinc", "-randkey", "-maxlife", life, principal]);
            administer(&["ktadd", "-k", keytab, principal]);
        }
        let kdc = tool(folder, "krb5kdc").arg("-n").stderr(Stdio::null()).spawn().unwrap();
        let realm = Self { folder: folder.to_owned(), kdc };
        wait_until("the KDC listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        realm
    }

    pub fn keytab(&self, user: &str) -> String {
        self.folder.join(format!("{user}.keytab")).display().to_string()
    }

    pub fn kinit(&self, user: &str, cache: &Path) {
        let mut kinit = tool(&self.folder, "kinit");
        run(kinit.args(["-k", "-t", &self.keytab(user), "-c"]).arg(cache).arg(user));
    }

    pub fn has_valid_ticket(&self, cache: &Path) -> bool {
        tool(&self.folder, "klist").arg("-s").arg(cache).status().unwrap().success()
    }

    /// The user's keytab is out of date from now on.
    pub fn change_key(&self, user: &str) {
        run(tool(&self.folder, "kadmin.local").args(["cpw", "-randkey", user]));
    }

    pub fn stop(&mut self) {
        self.kdc.kill().unwrap();
        self.kdc.wait().unwrap();
    }
}

impl Drop for Realm {
    fn drop(&mut self) {
        self.stop();
    }
}

fn tool(folder: &Path, name: &str) -> Command {
    let (mut command, settings) = (Command::new(name), folder.join("krb5.conf"));
    command.current_dir(folder).env("KRB5_CONFIG", &settings).env("KRB5_KDC_PROFILE", &settings);
    command.env("KRB5CCNAME", "MEMORY:");
    command
}
