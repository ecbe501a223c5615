use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::{fmt, io};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::StorageError;

const HDFS: &str = "hdfs://";
const S3: &str = "s3://";
const ESCAPED_IN_FILE_URL: &AsciiSet = &CONTROLS.add(b'%');

/// An absolute local path, or an `hdfs://` or `s3://` URL.
///
/// As in Hadoop's and Amazon's own tools, the path of such a URL is literal: `%`, `#` and `?` are
/// letters of a name. Only a `file://` URL is percent-decoded.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// Ends with a slash only at the root.
    text: String,
    /// The real path, when it is not UTF-8 and `text` only resembles it.
    exact_path: Option<PathBuf>,
}

impl Location {
    /// Reads a path, a `file://` URL, `s3://BUCKET/PATH`, or `hdfs://` followed by `host:port`, a
    /// nameservice or nothing (for the site's `fs.defaultFS`) and then a path.
    pub fn parse(text: &str) -> Result<Self, StorageError> {
        let refuse = |reason: &str| {
            let cause = io::Error::new(io::ErrorKind::InvalidInput, reason);
            Err(StorageError::new("use", &without_credentials(text), cause))
        };
        let Some((scheme, authority, path)) = split_url(text) else {
            return Self::from_path(Path::new(text));
        };
        match scheme.to_ascii_lowercase().as_str() {
            "file" if matches!(authority, "" | "localhost") => {
                let path: Vec<u8> = percent_decode_str(path).collect();
                Self::from_path(&Path::new("/").join(OsStr::from_bytes(&path)))
            }
            "file" => refuse("a file URL starts with three slashes, as in file:///srv/mail"),
            "hdfs" if is_host_and_port(authority) => Ok(Self::remote(HDFS, authority, path)),
            "hdfs" => {
                refuse("write hdfs://HOST:PORT/PATH, hdfs://NAMESERVICE/PATH or hdfs:///PATH")
            }
            "s3" | "s3a" if is_bucket(authority) => Ok(Self::remote(S3, authority, path)),
            "s3" | "s3a" if without_credentials(text) != text => refuse(
                "write s3://BUCKET/PATH, with keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY and a server in AWS_ENDPOINT_URL",
            ),
            "s3" | "s3a" => refuse("write s3://BUCKET/PATH, and name a server in AWS_ENDPOINT_URL"),
            _ => {
                refuse(&format!("{scheme}:// is not supported; use a local path, hdfs:// or s3://"))
            }
        }
    }

    /// A local path, which may be relative to the working folder.
    pub fn from_path(path: &Path) -> Result<Self, StorageError> {
        let fail = |cause| StorageError::new("use", &format_args!("{path:?}"), cause);
        let mut resolved = PathBuf::new();
        for component in std::path::absolute(path).map_err(fail)?.components() {
            if component != Component::ParentDir {
                resolved.push(component);
                continue;
            }
            // Above a link lies the parent of its target.
            if resolved.is_symlink() {
                resolved = resolved.canonicalize().map_err(fail)?;
            }
            resolved.pop();
        }
        Ok(Self::local(resolved))
    }

    /// Names a file that is kept somewhere else. Nothing can be read from it.
    pub fn label(text: &str) -> Self {
        Self { text: text.to_owned(), exact_path: None }
    }

    /// The location of a name, or of names separated by slashes, below this one.
    pub fn join(&self, relative: &str) -> Self {
        if let Some((scheme, (authority, path))) = self.remote_parts() {
            return Self::remote(scheme, authority, &format!("{path}/{relative}"));
        }
        let mut path = self.path().to_owned();
        path.extend(relative.split('/').filter(|name| !matches!(*name, "" | ".")));
        Self::local(path)
    }

    /// `None` at the root.
    pub fn parent(&self) -> Option<Self> {
        match self.remote_parts() {
            Some((_, (_, "/"))) => None,
            Some(_) => Some(self.join("..")),
            None => self.path().parent().map(|parent| Self::local(parent.to_owned())),
        }
    }

    /// Where this lies once `from`, which is it or a folder above it, has become `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        if self == from {
            return Some(to.clone());
        }
        Some(self.parent()?.moved(from, to)?.join(self.name()))
    }

    /// The last name of the path; empty at the root.
    pub fn name(&self) -> &str {
        self.text.rsplit_once('/').map_or("", |(_, name)| name)
    }

    pub fn local_path(&self) -> Option<&Path> {
        self.remote_parts().is_none().then(|| self.path())
    }

    /// The NameNode or nameservice, which may be empty, and the absolute path.
    pub(super) fn hdfs_parts(&self) -> Option<(&str, &str)> {
        self.parts_after(HDFS)
    }

    /// The bucket, and the key with a slash before it.
    pub(super) fn s3_parts(&self) -> Option<(&str, &str)> {
        self.parts_after(S3)
    }

    fn remote_parts(&self) -> Option<(&'static str, (&str, &str))> {
        [HDFS, S3].into_iter().find_map(|scheme| Some((scheme, self.parts_after(scheme)?)))
    }

    fn parts_after(&self, scheme: &str) -> Option<(&str, &str)> {
        let rest = self.text.strip_prefix(scheme)?;
        Some(rest.split_at(rest.find('/')?))
    }

    /// `path` must be absolute and tidy.
    pub(super) fn local(path: PathBuf) -> Self {
        match path.into_os_string().into_string() {
            Ok(text) => Self { text, exact_path: None },
            Err(path) => Self { text: path.display().to_string(), exact_path: Some(path.into()) },
        }
    }

    /// Meaningful only for a local location.
    pub(super) fn path(&self) -> &Path {
        self.exact_path.as_deref().unwrap_or(Path::new(&self.text))
    }

    fn remote(scheme: &str, authority: &str, path: &str) -> Self {
        let mut names = Vec::new();
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                _ => names.push(name),
            }
        }
        Self { text: format!("{scheme}{authority}/{}", names.join("/")), exact_path: None }
    }
}

/// A refused URL as an error may repeat it. A secret can hold `/` and `@`, so all up to the last
/// `@` goes.
pub fn without_credentials(text: &str) -> String {
    match (split_url(text), text.rsplit_once('@')) {
        (Some((scheme, authority, _)), Some((_, place))) if authority.contains([':', '@']) => {
            format!("{scheme}://***@{place}")
        }
        _ => text.to_owned(),
    }
}

/// The scheme, authority and path. Hadoop prints `hdfs:/path` for `hdfs:///path`.
fn split_url(text: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = text.split_once(":/")?;
    let is_scheme = scheme.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
    if !is_scheme {
        return None;
    }
    let Some(rest) = rest.strip_prefix('/') else {
        let is_known =
            ["hdfs", "s3", "s3a", "file"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
        return is_known.then_some((scheme, "", rest));
    };
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    Some((scheme, authority, path))
}

fn is_bucket(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-_".contains(letter))
}

fn is_host_and_port(authority: &str) -> bool {
    !authority.contains(['@', '?', '#']) && url::Url::parse(&format!("{HDFS}{authority}/")).is_ok()
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(path) = &self.exact_path else {
            return serializer.serialize_str(&self.text);
        };
        let escaped = percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_FILE_URL);
        serializer.collect_str(&format_args!("file://{escaped}"))
    }
}

impl<'de> Deserialize<'de> for Location {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn parse(text: &str) -> Location {
        Location::parse(text).unwrap()
    }

    #[test]
    fn spellings_of_one_place_give_one_location() {
        for (typed, expected) in [
            ("/srv//mail/./in/../", "/srv/mail"),
            ("/srv/a%20b #1?", "/srv/a%20b #1?"),
            ("file:///srv/a%20b", "/srv/a b"),
            ("file://localhost/srv", "/srv"),
            ("file:/srv", "/srv"),
            ("HDFS://namenode:8020", "hdfs://namenode:8020/"),
            ("hdfs://prod//mail/x/../a%20b #1?/", "hdfs://prod/mail/a%20b #1?"),
            ("hdfs:///mail", "hdfs:///mail"),
            ("hdfs:/mail", "hdfs:///mail"),
            ("S3://mail", "s3://mail/"),
            ("s3a://mail//a%20b #1?/", "s3://mail/a%20b #1?"),
        ] {
            assert_eq!(parse(typed).to_string(), expected);
        }
        let working_folder = std::env::current_dir().unwrap();
        assert_eq!(parse("./re:/x").local_path(), Some(&*working_folder.join("re:/x")));
    }

    #[test]
    fn unusable_urls_are_refused_with_the_cause() {
        for (typed, cause) in [
            ("gs://bucket/mail", "gs:// is not supported"),
            ("s3://host:9000/bucket", "AWS_ENDPOINT_URL"),
            ("s3:/bucket", "s3://BUCKET/PATH"),
            ("file://srv/mail", "three slashes"),
            ("hdfs://namenode:port/mail", "hdfs://HOST:PORT/PATH"),
            ("", "empty"),
        ] {
            let error = Location::parse(typed).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_refusal_repeats_no_secret() {
        for (typed, shown) in [
            ("s3://KEY:hush@mail/2020", "s3://***@mail/2020"),
            ("s3a://KEY:hush/hush@hush@mail", "s3a://***@mail"),
            ("hdfs://ada:hush@namenode/mail", "hdfs://***@namenode/mail"),
            ("https://hush@example.com/mail", "https://***@example.com/mail"),
            ("gs://mail/ada@example.com", "gs://mail/ada@example.com"),
        ] {
            let error = Location::parse(typed).unwrap_err().to_string();
            assert!(error.contains(shown) && !error.contains("hush"), "{error}");
        }
    }

    #[test]
    fn parent_and_name_undo_join_up_to_the_root() {
        for root in [parse("/"), parse("hdfs://prod"), parse("hdfs:///"), parse("s3://mail")] {
            let file = root.join("a b/100%#?.eml");
            assert_eq!(file.name(), "100%#?.eml");
            assert_eq!(file.parent(), Some(root.join("a b")));
            assert_eq!(root.join("a b").parent().as_ref(), Some(&root));
            assert_eq!(root.parent(), None);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_location_survives_being_stored(
            typed in "(hdfs:|s3:|file:)?[/a.%2 #?:é]{0,12}",
            name: Vec<u8>,
        ) {
            let raw = Location::from_path(&Path::new("/mail").join(OsStr::from_bytes(&name)));
            for location in [Location::parse(&typed), raw].into_iter().flatten() {
                let stored = serde_json::to_string(&location).unwrap();
                prop_assert_eq!(serde_json::from_str::<Location>(&stored).unwrap(), location);
            }
        }
    }
}
