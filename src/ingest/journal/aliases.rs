//! An operator's list of aliases: Postfix's `virtual`, `/etc/aliases`, or a spreadsheet's rows.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::spelling::{canonical, pattern};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Address(String),
    /// In the alias's own domain.
    User(String),
    /// The alias's user in this domain.
    Domain(String),
    /// A custodian.
    Name(String),
}

/// By an address, a user of any own domain, or `@domain`, in its canonical spelling.
#[derive(Debug, Default)]
pub struct Aliases(HashMap<String, Vec<Target>>);

impl Aliases {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut aliases = Self::default();
        for (number, entry) in entries(text) {
            aliases.add(&entry).map_err(|fault| format!("line {number}: {fault}"))?;
        }
        Ok(aliases)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&[Target]> {
        self.0.get(key).map(Vec::as_slice)
    }

    fn add(&mut self, entry: &str) -> Result<(), String> {
        static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(smtp|mailto):(\S)"));
        static USER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w.+-]+)\s*:(.*)$"));
        static VIRTUAL_USER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^([a-z0-9._+-]+)\s+(\S*@.*)$"));
        if entry.contains(":include:") {
            return Err("`:include:` is not followed; list the members here".into());
        }
        let entry = SCHEME.replace_all(entry, "$2");
        if let Some(found) = USER.captures(&entry).or_else(|| VIRTUAL_USER.captures(&entry)) {
            let target = |cell: &String| match target(cell) {
                Target::Name(user) if !user.contains(' ') => Target::User(user.to_lowercase()),
                other => other,
            };
            self.insert(&found[1], cells(&found[2]).iter().map(target));
            return Ok(());
        }
        let cells = cells(&entry);
        let Some(first_address) = cells.iter().position(|cell| cell.contains('@')) else {
            // A title or a row of headings, or the line by which Postfix declares a domain.
            let is_domain = cells.first().is_some_and(|it| it.contains('.'));
            return match self.is_empty() || cells.is_empty() || is_domain {
                true => Ok(()),
                false => Err("there is no address; write an address, then whose it is".into()),
            };
        };
        match cells.split_at(first_address) {
            ([], [alone]) => self.insert(alone, [Target::Name(alone.to_lowercase())].into_iter()),
            ([], [alias, targets @ ..]) => self.insert(alias, targets.iter().map(|it| target(it))),
            (name, addresses) => {
                for address in addresses.iter().filter(|it| it.contains('@')) {
                    self.insert(address, [Target::Name(name.join(" "))].into_iter());
                }
            }
        }
        Ok(())
    }

    fn insert(&mut self, alias: &str, targets: impl Iterator<Item = Target>) {
        self.0.entry(canonical(alias)).or_default().extend(targets);
    }
}

fn target(cell: &str) -> Target {
    match cell.strip_prefix('@') {
        Some(domain) => Target::Domain(domain.to_lowercase()),
        None if cell.contains('@') => Target::Address(cell.to_lowercase()),
        None => Target::Name(cell.to_owned()),
    }
}

/// Each with the number of its first line. A line goes on from the one before if it is indented further.
fn entries(text: &str) -> Vec<(usize, String)> {
    let (mut entries, mut indent) = (Vec::<(usize, String)>::new(), 0);
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        let content = line.split(" #").next().unwrap_or_default().trim();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        let own_indent = line.len() - line.trim_start().len();
        match entries.last_mut() {
            Some((_, entry))
                if own_indent > indent
                    && (entry.ends_with([',', ':']) || cells(content).len() < 2) =>
            {
                entry.extend([",", content]);
            }
            _ => {
                entries.push((number, content.to_owned()));
                indent = own_indent;
            }
        }
    }
    entries
}

/// Addresses, and the names between them. Commands and files are no people.
fn cells(text: &str) -> Vec<String> {
    static CELL: LazyLock<Regex> = LazyLock::new(|| {
        let address = r#"[^\s,;:|"<>=]*@[^\s,;:|"<>=]*[^\s,;:|"<>=-]"#;
        pattern(&format!(r#""([^"]*)"|({address})|([\w/\\][^\s,;:|"<>=]*)|[,;\t]"#))
    });
    let (mut all, mut is_in_name) = (Vec::<String>::new(), false);
    for found in CELL.captures_iter(text) {
        let [quoted, address, word] =
            [1, 2, 3].map(|it| found.get(it).map(|it| it.as_str().trim()));
        match (quoted, word, all.last_mut()) {
            (Some(list), ..) if list.contains('@') && !list.starts_with('|') => {
                all.extend(cells(list))
            }
            (_, Some(word), Some(name)) if is_in_name => name.extend([" ", word]),
            _ => all.extend(
                quoted.or(address).or(word).map(|it| it.trim_start_matches('\\').to_owned()),
            ),
        }
        is_in_name = word.is_some();
    }
    all.retain(|cell| !cell.is_empty() && !cell.starts_with(['|', '/']));
    all
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_separator_and_quoting_give_the_same_alias(
            gap in "( |\t|,|;|: | = | -> |->|, | \\| )",
            quote in "\"?",
            end in "(\n|\r\n|\r|,\n| # note\n)",
        ) {
            let row = |alias, target| format!("{quote}{alias}{quote}{gap}{quote}{target}{quote}{end}");
            let text = row("A@x.example", "Ada Lind") + &row("b@x.example", "c@x.example");
            let aliases = Aliases::parse(&text).unwrap();
            prop_assert_eq!(aliases.get("a@x.example").unwrap(), [Target::Name("Ada Lind".into())]);
            prop_assert_eq!(aliases.get("b@x.example").unwrap(), [Target::Address("c@x.example".into())]);
        }

        #[test]
        fn any_text_is_read_or_refused_by_line(text in "[a@.,:;\"<> \t\n#|/é-]{0,40}") {
            prop_assert!(Aliases::parse(&text).err().is_none_or(|it| it.starts_with("line ")));
        }
    }
}
