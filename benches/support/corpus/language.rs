//! An invented language, with Zipf's frequencies, set phrases and a vocabulary that never ends.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

const COMMON_WORDS: u64 = 30_000;
/// This share of words comes from a Pareto tail, so the vocabulary grows as Heaps' law has it.
const RARE_SHARE: f64 = 0.05;
const TAIL_EXPONENT: f64 = 0.8;
/// This share follows from the word before.
const PHRASE_SHARE: f64 = 0.3;
const TOPIC_SHARE: f64 = 0.1;
const TOPIC_WORDS: usize = 12;
const LINE_BYTES: usize = 64;

/// Seeded random numbers.
pub struct Dice(u64);

impl Dice {
    pub fn new(purpose: &str, number: u64) -> Self {
        Self(FxBuildHasher.hash_one((purpose, number)))
    }

    /// From 0 up to 1, by SplitMix64.
    pub fn fraction(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.fraction() < share
    }

    pub fn below(&mut self, end: u64) -> u64 {
        (self.fraction() * end as f64) as u64
    }

    /// Below `end`, each about as likely as one over its rank.
    pub fn ranked(&mut self, end: u64) -> u64 {
        ((end + 1) as f64).powf(self.fraction()) as u64 - 1
    }

    fn word(&mut self) -> u64 {
        match self.chance(RARE_SHARE) {
            true => {
                (COMMON_WORDS as f64 * (1.0 - self.fraction()).powf(-1.0 / TAIL_EXPONENT)) as u64
            }
            false => self.ranked(COMMON_WORDS),
        }
    }
}

/// Common words are short, and no two ranks share a word.
pub fn word(rank: u64) -> String {
    const CONSONANTS: &[u8] = b"tnsrldcmpbgv";
    const VOWELS: &[u8] = b"eaiou";
    const SYLLABLES: u64 = (CONSONANTS.len() * VOWELS.len()) as u64;
    let (mut word, mut rest) = (String::new(), Some(rank));
    while let Some(number) = rest {
        let syllable = (number % SYLLABLES) as usize;
        word.push(CONSONANTS[syllable % CONSONANTS.len()].into());
        word.push(VOWELS[syllable % VOWELS.len()].into());
        rest = (number / SYLLABLES).checked_sub(1);
    }
    word
}

/// The words that one conversation keeps coming back to.
pub struct Topic([u64; TOPIC_WORDS]);

impl Topic {
    pub fn new(number: u64) -> Self {
        let mut dice = Dice::new("topic", number);
        Self(std::array::from_fn(|_| dice.word().saturating_add(100)))
    }

    pub fn title(&self) -> String {
        let length = 2 + self.0[0] as usize % 5;
        self.0[..length].iter().map(|rank| word(*rank)).collect::<Vec<_>>().join(" ")
    }

    pub fn lines(&self, words: usize, dice: &mut Dice) -> Vec<String> {
        let (mut lines, mut line, mut rank) = (Vec::new(), String::new(), 0u64);
        for _ in 0..words {
            rank = if dice.chance(PHRASE_SHARE) {
                Dice::new("follower", rank.wrapping_mul(8) + dice.ranked(8)).word()
            } else if dice.chance(TOPIC_SHARE) {
                self.0[dice.below(TOPIC_WORDS as u64) as usize]
            } else {
                dice.word()
            };
            line += &word(rank);
            line += if dice.chance(0.07) { ". " } else { " " };
            if line.len() >= LINE_BYTES {
                lines.push(std::mem::take(&mut line));
            }
        }
        lines.extend((!line.is_empty()).then_some(line));
        lines
    }
}
