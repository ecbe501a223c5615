//! The site's Hadoop configuration.
//!
//! `hdfs-native` reads the same files, but keeps what it finds to itself and ignores some of it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, io};

use hdfs_native::WriteOptions;

const TIMEOUT_VARIABLE: &str = "MAILQUARRY_HDFS_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_PORT: u16 = 8020;
/// As in Hadoop. It ends a property that names itself.
const MOST_SUBSTITUTIONS: usize = 20;

pub(super) struct Site {
    pub(super) folder: Option<PathBuf>,
    /// How long one call waits for one NameNode.
    pub(super) timeout: Duration,
    /// Trimmed, and with their variables filled in.
    pub(super) properties: HashMap<String, String>,
}

impl Site {
    pub fn from_environment() -> io::Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let folder = variable("HADOOP_CONF_DIR")
            .or_else(|| variable("HADOOP_HOME").map(|home| format!("{home}/etc/hadoop")));
        let timeout = match variable(TIMEOUT_VARIABLE) {
            Some(seconds) => parse_timeout(&seconds)?,
            None => DEFAULT_TIMEOUT,
        };
        Ok(Self::load(folder.map(PathBuf::from), timeout))
    }

    pub(super) fn load(folder: Option<PathBuf>, timeout: Duration) -> Self {
        let mut properties = HashMap::new();
        for name in ["core-site.xml", "hdfs-site.xml"] {
            // hdfs-native reports a file that is there but cannot be read.
            if let Some(Ok(xml)) =
                folder.as_ref().map(|folder| fs::read_to_string(folder.join(name)))
            {
                properties.extend(parse_properties(&xml));
            }
        }
        let expanded =
            |(name, value): (&String, &String)| (name.clone(), expand(value, &properties));
        Self { folder, timeout, properties: properties.iter().map(expanded).collect() }
    }

    /// Turns a URL's authority into `host:port`, or a nameservice that has several NameNodes.
    pub(super) fn resolve<'a>(&'a self, mut authority: &'a str) -> io::Result<String> {
        let default = self.get("fs.defaultFS").and_then(|url| url.strip_prefix("hdfs://"));
        if authority.is_empty() {
            authority = default.unwrap_or_default().trim_end_matches('/');
        }
        if authority.is_empty() {
            return Err(io::Error::other(
                "it names no NameNode, and fs.defaultFS names none either; write \
                 hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR to the folder of core-site.xml",
            ));
        }
        let has_port =
            authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        if has_port || !self.name_nodes(authority).is_empty() {
            return Ok(authority.to_owned());
        }
        let address = self.get(&format!("dfs.namenode.rpc-address.{authority}"));
        Ok(address.map_or_else(|| format!("{authority}:{DEFAULT_PORT}"), str::to_owned))
    }

    /// The ids of a nameservice's NameNodes.
    pub(super) fn name_nodes(&self, nameservice: &str) -> Vec<&str> {
        let ids = self.get(&format!("dfs.ha.namenodes.{nameservice}")).unwrap_or_default();
        ids.split(',').map(str::trim).filter(|id| !id.is_empty()).collect()
    }

    pub(super) fn uses_kerberos(&self) -> bool {
        self.get("hadoop.security.authentication")
            .is_some_and(|it| it.eq_ignore_ascii_case("kerberos"))
    }

    /// In Hadoop it is the client that applies the umask and chooses the replication.
    pub(super) fn write_options(&self) -> WriteOptions {
        // One that cannot be read must not open the mail to others.
        let umask = self.get("fs.permissions.umask-mode");
        let umask = umask.map_or(0o022, |text| parse_umask(text).unwrap_or(0o077));
        let replication = self.get("dfs.replication").and_then(|count| count.parse().ok());
        WriteOptions { permission: 0o666 & !umask, replication, ..WriteOptions::default() }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }
}

fn parse_properties(xml: &str) -> Vec<(String, String)> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let Ok(document) = roxmltree::Document::parse_with_options(xml, options) else {
        return Vec::new();
    };
    let mut properties = Vec::new();
    for property in document.descendants().filter(|node| node.has_tag_name("property")) {
        let text = |tag| property.children().find(|child| child.has_tag_name(tag))?.text();
        if let (Some(name), Some(value)) = (text("name"), text("value")) {
            properties.push((name.trim().to_owned(), value.trim().to_owned()));
        }
    }
    properties
}

/// Fills in `${property}` and `${env.VARIABLE}`, and leaves those that are unknown.
fn expand(value: &str, properties: &HashMap<String, String>) -> String {
    let mut value = value.to_owned();
    for _ in 0..MOST_SUBSTITUTIONS {
        let known = value.match_indices("${").find_map(|(start, _)| {
            let (name, _) = value[start + 2..].split_once('}')?;
            let found = match name.strip_prefix("env.") {
                Some(variable) => env::var(variable).ok()?,
                None => properties.get(name)?.clone(),
            };
            Some((start..start + name.len() + 3, found))
        });
        let Some((range, found)) = known else { break };
        value.replace_range(range, &found);
    }
    value
}

/// Octal, or what it lets through, as in `u=rwx,g=rx,o=`.
fn parse_umask(text: &str) -> Option<u32> {
    if let Ok(octal) = u32::from_str_radix(text, 8) {
        return Some(octal);
    }
    let bits = |letters: &str, meanings: &[(char, u32)]| {
        letters.chars().try_fold(0_u32, |bits, letter| {
            Some(bits | meanings.iter().find(|(it, _)| *it == letter)?.1)
        })
    };
    let mut allowed = 0;
    for clause in text.split(',') {
        let (who, rights) = clause.trim().split_once(['=', '+'])?;
        let who = if who.is_empty() { "a" } else { who };
        allowed |= bits(who, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?
            & bits(rights, &[('r', 0o444), ('w', 0o222), ('x', 0o111), ('-', 0)])?;
    }
    Some(0o777 & !allowed)
}

fn parse_timeout(text: &str) -> io::Result<Duration> {
    match text.trim().parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(io::Error::other(format!(
            "{TIMEOUT_VARIABLE} is {text:?}; set it to a number of seconds above 0, up to 86400"
        ))),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The folder must outlive the site.
    pub fn site_with(properties: &[(&str, &str)], timeout: Duration) -> (Site, tempfile::TempDir) {
        let mut xml = String::from("<configuration>");
        for (name, value) in properties {
            xml += &format!("<property><name>{name}</name><value>{value}</value></property>");
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("hdfs-site.xml"), xml + "</configuration>").unwrap();
        (Site::load(Some(folder.path().to_owned()), timeout), folder)
    }

    #[test]
    fn authorities_resolve_as_in_hadoop() {
        let properties = [
            ("fs.defaultFS", " hdfs://prod/ "),
            ("dfs.ha.namenodes.prod", "one, two"),
            ("dfs.namenode.rpc-address.single", "namenode.example:9000"),
        ];
        let (site, _folder) = site_with(&properties, DEFAULT_TIMEOUT);
        for (authority, expected) in [
            ("", "prod"),
            ("prod", "prod"),
            ("single", "namenode.example:9000"),
            ("host.example", "host.example:8020"),
            ("host.example:9000", "host.example:9000"),
        ] {
            assert_eq!(site.resolve(authority).unwrap(), expected);
        }
        let error = Site::load(None, DEFAULT_TIMEOUT).resolve("").unwrap_err();
        assert!(error.to_string().contains("HADOOP_CONF_DIR"));
    }

    #[test]
    fn variables_are_filled_in() {
        let properties = [
            ("domain", "example"),
            ("host", "nn.${domain}"),
            ("fs.defaultFS", "hdfs://${host}:9000"),
            ("other", "${unknown} ${domain} ${"),
            ("circle", "${circle}"),
        ];
        let (site, _folder) = site_with(&properties, DEFAULT_TIMEOUT);
        assert_eq!(site.resolve("").unwrap(), "nn.example:9000");
        assert_eq!(site.get("other"), Some("${unknown} example ${"));
        assert_eq!(site.get("circle"), Some("${circle}"));
    }

    #[test]
    fn files_are_no_more_open_than_the_umask_says_in_either_spelling() {
        for (umask, expected) in [
            ("027", 0o640),
            ("u=rwx,g=,o=", 0o600),
            ("u=rwx, g=r-x, o=", 0o640),
            ("ug=rwx,o=r", 0o664),
            ("private", 0o600),
        ] {
            let (site, _folder) =
                site_with(&[("fs.permissions.umask-mode", umask)], DEFAULT_TIMEOUT);
            assert_eq!(site.write_options().permission, expected, "{umask}");
        }
        assert_eq!(Site::load(None, DEFAULT_TIMEOUT).write_options().permission, 0o644);
    }

    #[test]
    fn a_timeout_is_a_positive_number_of_seconds() {
        assert_eq!(parse_timeout("2.5").unwrap(), Duration::from_millis(2500));
        for wrong in ["0", "-1", "soon", "NaN", "1e99"] {
            assert!(parse_timeout(wrong).unwrap_err().to_string().contains(TIMEOUT_VARIABLE));
        }
    }
}
