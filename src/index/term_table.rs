//! Numbers the distinct terms of one field, in the order in which they come.

use rustc_hash::FxHashMap;

/// A term's first 15 bytes and then its length, or 16 if it is longer. These sort as terms do.
type Key = [u8; 16];
const LONGEST_SHORT: usize = 15;
/// What a term costs here and while it is written, beside the text of a long one.
const TERM_BYTES: usize = 80;

/// Most terms are short, and finding one then reads no memory outside its table.
#[derive(Default)]
pub struct TermTable {
    short: FxHashMap<Key, u32>,
    long: FxHashMap<Box<[u8]>, u32>,
    long_bytes: usize,
}

impl TermTable {
    pub fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    pub fn memory_bytes(&self) -> usize {
        self.len() * TERM_BYTES + self.long_bytes
    }

    pub fn number(&mut self, term: &[u8]) -> u32 {
        if term.len() <= LONGEST_SHORT {
            return self.number_of_short(key_of(term));
        }
        if let Some(number) = self.long.get(term) {
            return *number;
        }
        let number = self.len() as u32;
        self.long_bytes += term.len();
        self.long.insert(term.into(), number);
        number
    }

    /// For the `length` ASCII letters, in either case, and digits with which `text` starts.
    #[inline]
    pub fn number_of_plain(&mut self, text: &[u8], length: usize) -> u32 {
        let Some(start) = text.first_chunk().filter(|_| length <= LONGEST_SHORT) else {
            return self.number(&text[..length].to_ascii_lowercase());
        };
        // Digits have the bit of lower case already.
        let lower = u128::from_le_bytes(*start) | u128::from_le_bytes([0x20; 16]);
        let key = lower & ((1 << (8 * length)) - 1) | (length as u128) << (8 * LONGEST_SHORT);
        self.number_of_short(key.to_le_bytes())
    }

    #[inline]
    fn number_of_short(&mut self, key: Key) -> u32 {
        let next = self.len() as u32;
        *self.short.entry(key).or_insert(next)
    }

    /// Each term with its number, in the order of their bytes.
    pub fn sorted(&self) -> Vec<(&[u8], u32)> {
        let short = self.short.iter().map(|(key, number)| {
            (u128::from_be_bytes(*key), &key[..usize::from(key[LONGEST_SHORT])], *number)
        });
        let long = self.long.iter();
        let long = long.map(|(term, number)| (u128::from_be_bytes(key_of(term)), &**term, *number));
        let mut all: Vec<_> = short.chain(long).collect();
        all.sort_unstable();
        all.into_iter().map(|(_, term, number)| (term, number)).collect()
    }
}

fn key_of(term: &[u8]) -> Key {
    let (mut key, kept) = (Key::default(), term.len().min(LONGEST_SHORT));
    key[..kept].copy_from_slice(&term[..kept]);
    key[LONGEST_SHORT] = term.len().min(LONGEST_SHORT + 1) as u8;
    key
}
