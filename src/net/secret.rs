//! Passwords and tokens, which are never taken from the command line and never printed.

use std::fmt;
use std::path::Path;

use subtle::ConstantTimeEq;

use crate::model::ContentHash;
use crate::text;

#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// The one line of the file if one is named, else the environment variable.
    pub fn find(file: Option<&Path>, variable: &str) -> Result<Option<Self>, String> {
        let Some(file) = file else {
            let value = std::env::var_os(variable);
            return value.map(|it| Self::one_line(&it.to_string_lossy(), variable)).transpose();
        };
        let place = file.display().to_string();
        let bytes = std::fs::read(file).map_err(|cause| format!("cannot read {place}: {cause}"))?;
        Self::one_line(&text::decode(&bytes, None), &place).map(Some)
    }

    /// Spaces stay, as a password may begin or end with one.
    fn one_line(text: &str, place: &str) -> Result<Self, String> {
        let mut lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
        match (lines.next(), lines.next()) {
            (Some(line), None) => Ok(Self(line.to_owned())),
            (None, _) => Err(format!("{place} is empty")),
            _ => Err(format!("{place} has several lines, and should hold the secret alone")),
        }
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// The time that this takes tells nothing of the secret, not even its length.
    pub fn matches(&self, candidate: &[u8]) -> bool {
        ContentHash::of(self.0.as_bytes()).0.ct_eq(&ContentHash::of(candidate).0).into()
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(…)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_file(content: &[u8]) -> Result<Secret, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        Secret::find(Some(file.path()), "UNUSED").map(Option::unwrap)
    }

    #[test]
    fn a_file_gives_the_same_secret_however_it_was_saved() {
        let utf16 = "\u{feff}pä ss\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = ["pä ss", "pä ss\n", "\u{feff}pä ss\r\n\r\n", "\npä ss\n \n"];
        for content in texts.map(Vec::from).into_iter().chain([utf16]) {
            let secret = from_file(&content).unwrap();
            assert!(secret.matches("pä ss".as_bytes()) && !secret.matches("pä s".as_bytes()));
            assert!(!format!("{secret:?}").contains("ss"));
        }
        assert!(from_file(b" \n").unwrap_err().ends_with("is empty"));
        assert!(from_file(b"user\npassword\n").unwrap_err().contains("several lines"));
    }
}
