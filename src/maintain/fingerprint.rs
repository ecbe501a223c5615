//! What `verify` prints, for a later run to check that history has not changed.

use std::fmt;
use std::str::FromStr;

use crate::model::{ContentHash, Version};

/// A version with its commit's hash, which depends on every commit and file before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fingerprint(pub(super) Version, pub(super) ContentHash);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

impl FromStr for Fingerprint {
    type Err = &'static str;

    /// It may have been copied from paper, with spaces in it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text: String = text.split_whitespace().collect();
        let parts = text
            .split_once(':')
            .and_then(|(version, hash)| version.parse().ok().zip(hash.parse().ok()));
        let (version, hash) = parts.ok_or(
            "expected a version, a colon and 64 hexadecimal digits, as verify prints them",
        )?;
        Ok(Self(Version(version), hash))
    }
}
