//! How the records of an attached file get their custodian and folder.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;
use serde::{Deserialize, Serialize};

/// The custodian of mail for which nothing names one.
pub const UNASSIGNED: &str = "unassigned";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AttachOptions {
    /// For records to which no pattern gives one.
    pub custodian: Option<String>,
    pub key_pattern: Option<NamePattern>,
    pub path_pattern: Option<NamePattern>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Naming {
    /// For records whose key gives none.
    pub custodian: String,
    pub folder: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_pattern: Option<NamePattern>,
}

pub struct Names {
    pub custodian: String,
    pub folder: String,
    /// False if there is a pattern and the text does not fit it.
    pub fits: bool,
}

impl Naming {
    pub fn of_key(&self, key: &str) -> Names {
        self.through(self.key_pattern.as_ref(), key)
    }

    /// What a pattern finds in a text, with this naming's values for what it does not.
    pub fn through(&self, pattern: Option<&NamePattern>, text: &str) -> Names {
        let found = pattern.map(|pattern| pattern.0.captures(text));
        let group = |name| {
            let value = found.as_ref()?.as_ref()?.name(name)?.as_str().trim();
            (!value.is_empty()).then_some(value)
        };
        Names {
            custodian: group("custodian").unwrap_or(&self.custodian).to_owned(),
            folder: group("folder").unwrap_or(&self.folder).replace('\\', "/"),
            fits: !matches!(found, Some(None)),
        }
    }
}

/// A template such as `{custodian}/{folder}/*`, or a regular expression with groups of those names.
/// It is stored as the regular expression.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct NamePattern(Arc<Regex>);

impl FromStr for NamePattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_expression = text.contains("(?<") || text.contains("(?P<");
        let expression = if is_expression { text.to_owned() } else { expression_for(text)? };
        let regex = Regex::new(&expression).map_err(|error| error.to_string())?;
        if !regex.capture_names().flatten().any(|name| name == "custodian" || name == "folder") {
            return Err("it needs {custodian} or {folder}, as in '{custodian}/{folder}/*'".into());
        }
        Ok(Self(Arc::new(regex)))
    }
}

/// A template fits the end of a text, from its start or from a slash.
fn expression_for(template: &str) -> Result<String, String> {
    const PARTS: [(&str, &str); 7] = [
        ("/{folder}/", r"[/\\](?:(?<folder>.+)[/\\])?"),
        ("{custodian}", r"(?<custodian>[^/\\]+?)"),
        ("{folder}", "(?<folder>.+?)"),
        ("**", ".*"),
        ("*", r"[^/\\]*"),
        ("/", r"[/\\]"),
        ("\\", r"[/\\]"),
    ];
    let mut expression = String::from(r"(?s)(?:^|[/\\])");
    let mut rest = template.trim_start_matches('/');
    while let Some(character) = rest.chars().next() {
        if let Some((part, meaning)) = PARTS.iter().find(|(part, _)| rest.starts_with(part)) {
            expression.push_str(meaning);
            rest = &rest[part.len()..];
        } else if character == '{' {
            return Err("only {custodian} and {folder} may stand in braces".into());
        } else {
            expression.push_str(&regex::escape(&rest[..character.len_utf8()]));
            rest = &rest[character.len_utf8()..];
        }
    }
    Ok(expression + "$")
}

impl TryFrom<String> for NamePattern {
    type Error = String;

    /// Every shard of an attached folder stores the pattern, and compiling it is slow.
    fn try_from(text: String) -> Result<Self, String> {
        static COMPILED: Mutex<BTreeMap<String, NamePattern>> = Mutex::new(BTreeMap::new());
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = compiled.get(&text) {
            return Ok(pattern.clone());
        }
        let pattern: Self = text.parse()?;
        compiled.insert(text, pattern.clone());
        Ok(pattern)
    }
}

impl From<NamePattern> for String {
    fn from(pattern: NamePattern) -> Self {
        pattern.0.as_str().to_owned()
    }
}

impl PartialEq for NamePattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_give_custodian_and_folder() {
        for (pattern, key, wanted) in [
            ("{custodian}/{folder}/*", "ada/Inbox/2019/1.eml", ("ada", "Inbox/2019", true)),
            ("{custodian}/{folder}/*", r"ada\Inbox\2019\1.eml", ("ada", "Inbox/2019", true)),
            ("{custodian}/{folder}/*", "ada/1.eml", ("ada", "", true)),
            ("{custodian}/{folder}/*", "1.eml", ("nobody", "", false)),
            ("/mail/{custodian}/*.seq", "hdfs://nn/mail/ben/part-0.seq", ("ben", "", true)),
            ("{custodian}_*.msg", "cy_17_a.msg", ("cy", "", true)),
            (r"^\d+-(?<custodian>\w+)", "17-dee.eml", ("dee", "", true)),
        ] {
            let stored = String::from(pattern.parse::<NamePattern>().unwrap());
            let key_pattern = Some(stored.try_into().unwrap());
            let naming = Naming { custodian: "nobody".into(), folder: String::new(), key_pattern };
            let names = naming.of_key(key);
            assert_eq!((&*names.custodian, &*names.folder, names.fits), wanted, "{pattern} {key}");
        }
    }

    #[test]
    fn a_pattern_that_names_nothing_is_refused() {
        for pattern in ["*/*", "{custodain}/*", "(?<who>.*)", "(?<custodian>"] {
            assert!(pattern.parse::<NamePattern>().is_err(), "{pattern}");
        }
    }
}
