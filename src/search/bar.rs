//! What a hit must reach to be among the best, shared by the periods of one search.

use std::collections::BinaryHeap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Keeps the lowest leads of sort keys so far.
pub struct Bar {
    places: usize,
    leads: Mutex<BinaryHeap<u64>>,
}

impl Bar {
    pub fn new(places: usize) -> Self {
        Self { places, leads: Mutex::default() }
    }

    /// A hit with a higher lead has been beaten for every place.
    pub fn highest_lead(&self) -> u64 {
        let leads = self.leads();
        leads.peek().copied().filter(|_| leads.len() == self.places).unwrap_or(u64::MAX)
    }

    pub fn raise(&self, more: impl Iterator<Item = u64>) {
        let mut leads = self.leads();
        for lead in more {
            leads.push(lead);
            if leads.len() > self.places {
                leads.pop();
            }
        }
    }

    fn leads(&self) -> MutexGuard<'_, BinaryHeap<u64>> {
        self.leads.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
