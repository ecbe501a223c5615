//! Tells from its first letter and its length that a word is none of a clause's.

use super::plan::TermSet;

/// For each ASCII letter or digit, a bit for each length that a word which starts so may have.
pub struct Sieve([u16; 64]);

impl Sieve {
    pub fn of(sets: &[TermSet]) -> Self {
        let mut lengths = [0; 64];
        for word in sets.iter().flat_map(|set| &set.exact) {
            if let Some(first) = word.bytes().next() {
                lengths[slot(first)] |= length_bit(word.len());
            }
        }
        for (_, matcher) in sets.iter().flat_map(|set| &set.inexact) {
            let prefix = matcher.prefix().as_bytes();
            match prefix.first() {
                Some(first) => lengths[slot(*first)] |= !(length_bit(prefix.len()) - 1),
                None => return Self([u16::MAX; 64]),
            }
        }
        Self(lengths)
    }

    /// For a word of ASCII letters, in either case, and digits.
    #[inline]
    pub fn passes(&self, word: &[u8]) -> bool {
        word.first().is_some_and(|first| self.0[slot(*first)] & length_bit(word.len()) != 0)
    }
}

/// Both cases of a letter share one.
fn slot(byte: u8) -> usize {
    usize::from(byte & 0x1F | (byte & 0x40) >> 1)
}

/// All long words share the last.
fn length_bit(length: usize) -> u16 {
    1 << length.min(15)
}
