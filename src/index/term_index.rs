//! One field's dictionary, and the way from it to postings and positions.

use std::io;
use std::ops::Range;

use tantivy::directory::{CompositeFile, FileSlice, OwnedBytes};
use tantivy::index::SegmentComponent::{self, Positions, Terms};
use tantivy::postings::TermInfo;
use tantivy::schema::Field;
use tantivy::termdict::TermDictionary;
use tantivy::{HasLen, SegmentReader};
use tantivy_fst::raw::{CompiledAddr, Fst, Node};

use super::postings::{Detail, Postings};
use super::term_infos::TermInfos;

/// After a dictionary's keys and values: the values' length (u64), a version and a kind (u32).
const FOOTER_BYTES: usize = 16;

pub struct TermIndex {
    dictionary: TermDictionary,
    /// The dictionary's two halves, which tantivy keeps to itself. `None` if it is empty.
    tree: Option<(Fst<OwnedBytes>, TermInfos)>,
    postings: FileSlice,
    positions: FileSlice,
}

impl TermIndex {
    pub(super) fn open(segment: &SegmentReader, field: Field) -> tantivy::Result<Self> {
        let part = |component| -> tantivy::Result<_> {
            let file = CompositeFile::open(&segment.open_read(component)?)?;
            Ok(file.open_read(field).unwrap_or_else(FileSlice::empty))
        };
        Ok(Self::of(part(Terms)?, part(SegmentComponent::Postings)?, part(Positions)?)?)
    }

    fn of(terms: FileSlice, postings: FileSlice, positions: FileSlice) -> io::Result<Self> {
        if terms.is_empty() {
            return Ok(Self {
                dictionary: TermDictionary::empty(),
                tree: None,
                postings,
                positions,
            });
        }
        let dictionary = TermDictionary::open(terms.clone())?;
        let (both, footer) = terms.split_from_end(FOOTER_BYTES);
        let (keys, infos) = both.split_from_end(footer.read_bytes()?.read_u64() as usize);
        let keys = Fst::new(keys.read_bytes()?).map_err(io::Error::other)?;
        let tree = Some((keys, TermInfos::open(infos.read_bytes()?))).filter(|it| !it.0.is_empty());
        // They start with the number of the field's words.
        Ok(Self { dictionary, tree, postings: postings.slice_from(size_of::<u64>()), positions })
    }

    /// For the ordinals of a [`Branch`].
    pub fn terms_at(&self, ordinals: Range<u64>) -> impl Iterator<Item = TermInfo> {
        self.tree.iter().flat_map(move |(_, infos)| ordinals.clone().map(|it| infos.get(it)))
    }

    pub fn terms(&self) -> &TermDictionary {
        &self.dictionary
    }

    pub fn term(&self, key: &str) -> Option<TermInfo> {
        let (keys, infos) = self.tree.as_ref()?;
        Some(infos.get(keys.get(key)?.value()))
    }

    pub fn is_empty(&self) -> bool {
        self.tree.is_none()
    }

    /// The keys that start with these bytes, if there are any.
    pub fn branch(&self, start: &[u8]) -> Option<Branch<'_>> {
        let (keys, _) = self.tree.as_ref()?;
        let root = Branch { keys, address: keys.root().addr(), ordinals: 0..keys.len() as u64 };
        start.iter().try_fold(root, |branch, byte| branch.open().child(*byte))
    }

    pub fn with_postings<T>(
        &self,
        term: &TermInfo,
        detail: Detail,
        read: impl FnOnce(Postings) -> T,
    ) -> io::Result<T> {
        let bytes = self.postings.read_bytes_slice(term.postings_range.clone())?;
        Ok(read(Postings::new(&bytes, term.doc_freq as usize, detail)))
    }

    /// For a [`super::PositionStream`].
    pub fn positions(&self, term: &TermInfo) -> io::Result<OwnedBytes> {
        self.positions.read_bytes_slice(term.positions_range.clone())
    }
}

/// The keys that share some first bytes.
pub struct Branch<'a> {
    keys: &'a Fst<OwnedBytes>,
    address: CompiledAddr,
    /// Each step in the tree adds the number of keys that it passes over, so these are known
    /// without a look at the keys.
    pub ordinals: Range<u64>,
}

impl<'a> Branch<'a> {
    pub fn open(self) -> Fork<'a> {
        Fork { node: self.keys.node(self.address), branch: self }
    }
}

pub struct Fork<'a> {
    branch: Branch<'a>,
    node: Node<'a>,
}

impl<'a> Fork<'a> {
    /// The ordinal of the key that ends here, if one does.
    pub fn ordinal(&self) -> Option<u64> {
        self.node.is_final().then_some(self.branch.ordinals.start)
    }

    pub fn child(&self, byte: u8) -> Option<Branch<'a>> {
        let (Branch { keys, ordinals, .. }, number) = (&self.branch, self.node.find_input(byte)?);
        let start = |number| ordinals.start + self.node.transition(number).out.value();
        let end = if number + 1 < self.node.len() { start(number + 1) } else { ordinals.end };
        let address = self.node.transition_addr(number);
        Some(Branch { keys, address, ordinals: start(number)..end })
    }

    /// Each with its next byte, the highest first.
    pub fn children_backwards(&self) -> impl Iterator<Item = (u8, Branch<'a>)> {
        let (keys, Range { start: first, mut end }) =
            (self.branch.keys, self.branch.ordinals.clone());
        (0..self.node.len()).rev().map(move |number| {
            let step = self.node.transition(number);
            let start = first + step.out.value();
            let ordinals = start..std::mem::replace(&mut end, start);
            (step.inp, Branch { keys, address: step.addr, ordinals })
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_map;
    use proptest::prelude::*;
    use tantivy::termdict::TermDictionaryBuilder;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded_cases(40))]

        #[test]
        fn a_branch_has_the_terms_that_start_as_it_does(
            terms in btree_map("[a-cé]{0,6}|[ -~]{2}", (1..5000u32, 1..9usize, 0..3usize), 0..900),
            scale in prop::sample::select(vec![0, 1, 70_001]),
        ) {
            let mut builder = TermDictionaryBuilder::create(Vec::new()).unwrap();
            let (mut expected, mut last) = (Vec::new(), TermInfo::default());
            for (key, (doc_freq, postings, positions)) in &terms {
                let after = |range: Range<usize>, length| range.end..range.end + length;
                last = TermInfo {
                    doc_freq: *doc_freq,
                    postings_range: after(last.postings_range, postings * scale.max(1)),
                    positions_range: after(last.positions_range, positions * scale),
                };
                builder.insert(key, &last).unwrap();
                expected.push((key, last.clone()));
            }
            let [terms, rest] = [builder.finish().unwrap(), vec![0; 8]].map(FileSlice::from);
            let index = TermIndex::of(terms, rest.clone(), rest).unwrap();
            for start in ["", "a", "ab", "é", "cé", "~", "aaaaaaa"] {
                let wanted = expected.iter().filter(|(key, _)| key.starts_with(start));
                let wanted: Vec<_> = wanted.map(|(_, term)| term.clone()).collect();
                let whole = expected.iter().find(|(key, _)| *key == start).map(|it| it.1.clone());
                prop_assert_eq!(index.term(start), whole);
                let Some(branch) = index.branch(start.as_bytes()) else {
                    prop_assert_eq!(wanted, []);
                    continue;
                };
                prop_assert_eq!(&index.terms_at(branch.ordinals.clone()).collect::<Vec<_>>(), &wanted);
                let fork = branch.open();
                let mut parts: Vec<_> = fork.children_backwards().map(|it| it.1.ordinals).collect();
                parts.extend(fork.ordinal().map(|it| it..it + 1));
                prop_assert!(parts.into_iter().rev().flat_map(|it| index.terms_at(it)).eq(wanted));
            }
        }
    }
}
