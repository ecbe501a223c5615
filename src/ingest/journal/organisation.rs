//! Which addresses are ours, and whose they are.

use std::collections::HashSet;
use std::str::FromStr;

use super::aliases::{Aliases, Target};
use super::spelling::{canonical, in_ascii};

/// `example.com`, or `.example.com` for every domain under it.
#[derive(Debug, Clone)]
pub struct OwnDomain(String);

impl FromStr for OwnDomain {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = text.trim().trim_start_matches(['*', '@']).trim_end_matches('.');
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || ".-_".contains(it)) {
            return Err(
                "expected a domain, such as example.com, or *.example.com for those under it",
            );
        }
        Ok(Self(in_ascii(&name.to_lowercase())))
    }
}

pub struct Organisation {
    pub domains: Vec<OwnDomain>,
    pub aliases: Aliases,
}

impl Organisation {
    pub fn is_empty(&self) -> bool {
        self.domains.is_empty()
    }

    /// An SRS address in our domain is ours, though it is nobody's.
    pub fn owns(&self, address: &str) -> bool {
        let is_own = |(_, domain): (&str, &str)| self.has_domain(&in_ascii(&domain.to_lowercase()));
        address.rsplit_once('@').is_some_and(is_own) || !self.custodians_of(address).is_empty()
    }

    /// Nobody if the address is not ours, and several if it is a list.
    pub fn custodians_of(&self, address: &str) -> Vec<String> {
        let (mut custodians, mut seen) = (Vec::new(), HashSet::new());
        let address = canonical(address);
        let mut waiting = vec![(address.clone(), None)];
        while let Some((address, alias)) = waiting.pop() {
            let Some((local, domain)) = address.rsplit_once('@') else { continue };
            let user = local.split('+').next().filter(|it| !it.is_empty()).unwrap_or(local);
            let (plain, is_own) = (format!("{user}@{domain}"), self.has_domain(domain));
            let names = [address.clone(), plain.clone(), format!("@{domain}")];
            let bare = [local, user].into_iter().filter(|_| is_own);
            let mut keys = names[..2].iter().map(String::as_str).chain(bare).chain([&*names[2]]);
            let targets = keys.find_map(|key| self.aliases.get(key));
            // An alias that names itself is a mailbox too.
            let Some(targets) = targets.filter(|_| alias.as_ref() != Some(&address)) else {
                custodians.extend(is_own.then_some(plain));
                continue;
            };
            if !seen.insert(address.clone()) {
                continue;
            }
            for target in targets {
                let next = match target {
                    Target::Name(name) => {
                        custodians.push(name.clone());
                        continue;
                    }
                    Target::Address(other) => other.clone(),
                    Target::User(other) => format!("{other}@{domain}"),
                    Target::Domain(other) => format!("{user}@{other}"),
                };
                waiting.push((canonical(&next), Some(address.clone())));
            }
        }
        // Mail to an address of ours that leads outside, or in a circle, is still ours.
        let is_ours = address.rsplit_once('@').is_some_and(|it| self.has_domain(it.1));
        if custodians.is_empty() && is_ours {
            custodians.push(address);
        }
        custodians
    }

    fn has_domain(&self, domain: &str) -> bool {
        let fits = |own: &str| own == domain || own.starts_with('.') && domain.ends_with(own);
        self.domains.iter().any(|own| fits(&own.0))
    }
}
