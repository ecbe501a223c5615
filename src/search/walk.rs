//! Walks a dictionary's tree, and only into the branches where a wildcard can match.

use std::io;
use std::ops::Range;

use super::error::Fault;
use super::lookup::Lookup;
use crate::index::{END_OF_VALUE, LONGEST_TERM, shown_term};
use crate::query::Stencil;

/// How far a key has come through a stencil.
#[derive(Clone, Copy, Default)]
struct Fit {
    places: usize,
    /// Of the character that fills the last of those places.
    bytes_left: u32,
}

impl Lookup<'_> {
    /// In order, the words under `prefix` that begin with `start` and go on as the stencil does.
    /// Each comes with its ordinal. If the stencil is enough, many may come at once, and unnamed.
    pub fn walk(
        self,
        prefix: &str,
        start: &str,
        stencil: &Stencil,
        mut visit: impl FnMut(Option<&str>, Range<u64>),
    ) -> Result<(), Fault> {
        let mut key = [prefix, start].concat().into_bytes();
        // Neither the end of a value nor the hash of an overlong word may pass for letters.
        let is_enough = stencil.is_enough
            && !start.is_empty()
            && key.len() + stencil.places.len() * char::MAX_LEN_UTF8 < LONGEST_TERM / 2;
        let root = self.index.branch(&key).map(|it| (it, key.len(), None, Fit::default()));
        let mut waiting = Vec::from_iter(root);
        while let Some((branch, length, byte, fit)) = waiting.pop() {
            let is_filled = fit.places == stencil.places.len() && fit.bytes_left == 0;
            if is_filled && is_enough {
                self.meter.spend((branch.ordinals.end - branch.ordinals.start) as usize)?;
                visit(None, branch.ordinals);
                continue;
            }
            key.truncate(length);
            key.extend(byte);
            let fork = branch.open();
            if let Some(ordinal) = fork.ordinal().filter(|_| is_filled) {
                self.meter.spend(key.len())?;
                let word = std::str::from_utf8(&key[prefix.len()..]).map_err(io::Error::other)?;
                if word != END_OF_VALUE {
                    visit(Some(shown_term(word)), ordinal..ordinal + 1);
                }
            }
            self.meter.spend(1)?;
            let wanted = stencil.places.get(fit.places).filter(|_| fit.bytes_left == 0);
            if let Some(Some(byte)) = wanted {
                let fit = Fit { places: fit.places + 1, bytes_left: 0 };
                waiting.extend(fork.child(*byte).map(|it| (it, key.len(), Some(*byte), fit)));
                continue;
            }
            waiting.extend(fork.children_backwards().map(|(byte, child)| {
                let (places, bytes) = match wanted {
                    Some(_) => (fit.places + 1, byte.leading_ones()),
                    None => (fit.places, fit.bytes_left),
                };
                (child, key.len(), Some(byte), Fit { places, bytes_left: bytes.saturating_sub(1) })
            }));
        }
        Ok(())
    }
}
