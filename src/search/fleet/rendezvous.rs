//! Which searcher has a period: the one that bids most for it. So when one comes or goes, only its
//! own periods move, and no process has to tell another.

use std::fmt;
use std::str::FromStr;

use url::Url;

use crate::model::{FieldHasher, Period, PeriodLength};

/// However it was spelt, one address has one text, on which its periods depend.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SearcherUrl {
    text: String,
    seed: u64,
}

impl SearcherUrl {
    pub fn has_tls(&self) -> bool {
        self.text.starts_with("https:")
    }

    pub(super) fn bid(&self, period: Period) -> u64 {
        let start = period.seconds(PeriodLength::Day).map_or(i64::MIN, |seconds| seconds.start);
        // SplitMix64's finaliser. A cryptographic hash for each pair would cost more than a search.
        let mut bits = self.seed ^ start as u64;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    pub(super) fn has(&self, period: Period, among: &[Self]) -> bool {
        let own = self.bid(period);
        among.iter().all(|other| other.bid(period) <= own)
    }
}

impl FromStr for SearcherUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (text, advice) = (text.trim(), "expected https://HOST:PORT or http://HOST:PORT");
        let scheme = if text.contains("://") { "" } else { "http://" };
        let url = Url::parse(&format!("{scheme}{text}"));
        let url = url.map_err(|error| format!("{error}; {advice}"))?;
        let text = url.origin().ascii_serialization();
        if !matches!(url.scheme(), "http" | "https") || url.as_str().trim_end_matches('/') != text {
            return Err(format!("{advice}, and nothing else"));
        }
        let seed = u128::from_be_bytes(FieldHasher::new("searcher").field(&text).finish()) as u64;
        Ok(Self { text, seed })
    }
}

impl fmt::Display for SearcherUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn url(text: &str) -> SearcherUrl {
        text.parse().unwrap()
    }

    #[test]
    fn one_address_has_one_name() {
        for spelling in ["one.example:9001", " HTTP://One.Example:9001/ "] {
            assert_eq!(url(spelling), url("http://one.example:9001"));
        }
        for wrong in ["", "ftp://one:1", "http://ada@one:1", "http://one:1/path", "one:1?a"] {
            assert!(wrong.parse::<SearcherUrl>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn periods_are_spread_evenly_and_only_those_of_a_leaver_move() {
        let all: Vec<_> = (1..=5).map(|number| url(&format!("host{number}:9001"))).collect();
        let day = |day: i64| Timestamp::from_second(day * 86_400).ok();
        let periods: Vec<_> = (0..5000).map(|it| Period::of(day(it), PeriodLength::Day)).collect();
        for searcher in &all[1..] {
            let own: Vec<_> = periods.iter().filter(|it| searcher.has(**it, &all)).collect();
            assert!((900..1100).contains(&own.len()), "{}", own.len());
            let after: Vec<_> = periods.iter().filter(|it| searcher.has(**it, &all[1..])).collect();
            assert!(own.iter().all(|period| after.contains(period)));
            assert!(after.iter().all(|it| own.contains(it) || all[0].has(**it, &all)));
        }
    }
}
