//! Finds a term's postings and positions by its ordinal, which tantivy offers only with its key.
//!
//! ```text
//! the length of the heads and the number of terms (u64), a head for each group, the groups
//! a head:  where its group starts (u64); of its first term the documents (u32), the start (u64)
//!          and length (u32) of the postings, and those of the positions; three widths in bits
//! a group: for each later term, how far on its postings and positions start, and its documents;
//!          then how far on the last term's end
//! ```
//! Numbers are little-endian.

use bytes::Buf;
use tantivy::directory::OwnedBytes;
use tantivy::postings::TermInfo;

const TERMS_PER_GROUP: usize = 256;
const HEAD_BYTES: usize = 39;

pub struct TermInfos {
    heads: OwnedBytes,
    groups: OwnedBytes,
}

impl TermInfos {
    pub fn open(mut bytes: OwnedBytes) -> Self {
        let (length, _terms) = (bytes.read_u64(), bytes.read_u64());
        let (heads, groups) = bytes.split(length as usize);
        Self { heads, groups }
    }

    #[inline]
    pub fn get(&self, ordinal: u64) -> TermInfo {
        let (group, place) =
            (ordinal as usize / TERMS_PER_GROUP, ordinal as usize % TERMS_PER_GROUP);
        let mut head = &self.heads[group * HEAD_BYTES..][..HEAD_BYTES];
        let (group, doc_freq) = (&self.groups[head.get_u64_le() as usize..], head.get_u32_le());
        let [postings_range, positions_range] = [(); 2].map(|()| {
            let start = head.get_u64_le() as usize;
            start..start + head.get_u32_le() as usize
        });
        let Some(earlier) = place.checked_sub(1) else {
            return TermInfo { doc_freq, postings_range, positions_range };
        };
        let [documents, postings, positions] = [(); 3].map(|()| usize::from(head.get_u8()));
        let width = postings + positions + documents;
        let read =
            |term: usize, from: usize, bits: usize| bits_at(group, term * width + from, bits);
        let range = |origin: usize, from: usize, bits: usize| {
            origin + read(earlier, from, bits)..origin + read(place, from, bits)
        };
        TermInfo {
            doc_freq: read(earlier, postings + positions, documents) as u32,
            postings_range: range(postings_range.start, 0, postings),
            positions_range: range(positions_range.start, postings, positions),
        }
    }
}

#[inline]
fn bits_at(bytes: &[u8], first: usize, count: usize) -> usize {
    let bytes = &bytes[first / 8..];
    let word = match bytes.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    (word >> (first % 8) & ((1 << count) - 1)) as usize
}
