//! What the unit tests of all modules share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, so that a property fails always or never.
pub fn seeded() -> Config {
    seeded_with(1)
}

pub fn seeded_with(seed: u64) -> Config {
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

pub fn seeded_cases(cases: u32) -> Config {
    Config { cases, ..seeded() }
}
