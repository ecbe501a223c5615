//! The one spelling of an address, of the many that mail servers give it.

use std::sync::LazyLock;

use regex::Regex;

/// In lower case, without needless quotes or a mail server's tags, and with its domain in ASCII.
/// A user alone, or `@domain`, stays that.
pub fn canonical(address: &str) -> String {
    // Bounce address tag validation signs each message's sender anew.
    static BATV: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:(?:ms)?prvs1?=[^=]+=|btv1==[^=]+==)(.+)$"));
    // A server that forwards mail folds its sender into an address of its own domain.
    static SRS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:srs0|srs1[=+-][^=]*=[^=]*=)[=+-][^=]*=[^=]*=([^=]+)=(.+)$"));
    let address = address.to_lowercase();
    let Some((local, domain)) = address.rsplit_once('@') else { return address };
    let is_plain = |text: &&str| !text.contains(|it: char| "\"\\ (),:;<>@[]".contains(it));
    let quoted = local.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let local = quoted.filter(is_plain).filter(|it| !it.is_empty()).unwrap_or(local);
    let (local, domain) = match SRS.captures(local).map(|it| it.extract::<2>().1) {
        Some([domain, local]) => (local, domain),
        None => (local, domain),
    };
    let local = BATV.captures(local).map_or(local, |it| it.extract::<1>().1[0]);
    format!("{local}@{}", in_ascii(domain.trim_end_matches('.')))
}

/// Mail names `bücher.example` in either of its forms.
pub fn in_ascii(domain: &str) -> String {
    match domain.is_ascii() {
        true => domain.to_owned(),
        false => url::Host::parse(domain).map_or_else(|_| domain.to_owned(), |it| it.to_string()),
    }
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
