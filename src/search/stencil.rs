//! Keeps a dictionary scan for `wom?n*` out of the branches where nothing can match.

use tantivy_fst::Automaton;

/// It lets through every key that starts as it says, and some that do not.
pub struct Stencil {
    /// The bytes that the scan's range has settled already.
    pub settled: usize,
    /// `None` stands for one character.
    pub rest: Vec<Option<u8>>,
}

impl Automaton for Stencil {
    /// How many places the key has filled, or `None` once it differs.
    type State = Option<usize>;

    fn start(&self) -> Self::State {
        Some(0)
    }

    fn is_match(&self, state: &Self::State) -> bool {
        state.is_some()
    }

    fn can_match(&self, state: &Self::State) -> bool {
        state.is_some()
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        let filled = (*state)?;
        match filled.checked_sub(self.settled).and_then(|place| self.rest.get(place)) {
            Some(Some(wanted)) if *wanted != byte => None,
            // A character of several bytes shifts what follows, so nothing more is checked.
            Some(None) if !byte.is_ascii() => Some(self.settled + self.rest.len()),
            _ => Some(filled + 1),
        }
    }
}
