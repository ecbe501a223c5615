/// A set of the documents of one segment, a bit for each.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DocSet {
    words: Vec<u64>,
}

impl DocSet {
    pub fn empty(documents: u32) -> Self {
        Self { words: vec![0; documents.div_ceil(64) as usize] }
    }

    pub fn full(documents: u32) -> Self {
        let mut words = vec![u64::MAX; (documents / 64) as usize];
        words.extend((!documents.is_multiple_of(64)).then(|| (1 << (documents % 64)) - 1));
        Self { words }
    }

    /// An empty set for the same segment.
    pub fn cleared(&self) -> Self {
        Self { words: vec![0; self.words.len()] }
    }

    #[inline]
    pub fn insert(&mut self, doc: u32) {
        self.words[doc as usize / 64] |= 1 << (doc % 64);
    }

    pub fn insert_all(&mut self, docs: impl Iterator<Item = u32>) {
        docs.for_each(|doc| self.insert(doc));
    }

    pub fn remove(&mut self, doc: u32) {
        self.words[doc as usize / 64] &= !(1 << (doc % 64));
    }

    #[inline]
    pub fn contains(&self, doc: u32) -> bool {
        self.words[doc as usize / 64] & (1 << (doc % 64)) != 0
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|word| *word == 0)
    }

    pub fn count(&self) -> u64 {
        self.words.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub fn intersect(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word &= other);
    }

    pub fn unite(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word &= !other);
    }

    #[must_use]
    pub fn filtered(&self, mut keep: impl FnMut(u32) -> bool) -> Self {
        let mut kept = self.cleared();
        self.iter().filter(|doc| keep(*doc)).for_each(|doc| kept.insert(doc));
        kept
    }

    /// Those of its documents that are listed.
    #[must_use]
    pub fn among(&self, docs: &[u32]) -> Self {
        let mut kept = self.cleared();
        docs.iter().filter(|doc| self.contains(**doc)).for_each(|doc| kept.insert(*doc));
        kept
    }

    /// Its first document that is not before this one.
    pub fn first_from(&self, doc: u32) -> Option<u32> {
        let mut place = doc as usize / 64;
        let mut word = self.words.get(place)? & (u64::MAX << (doc % 64));
        while word == 0 {
            place += 1;
            word = *self.words.get(place)?;
        }
        Some(place as u32 * 64 + word.trailing_zeros())
    }

    /// Tells quickly how many of its documents come before a given one.
    pub fn ranks(&self) -> impl Fn(u32) -> u32 + '_ {
        let counts = self.words.iter().map(|word| word.count_ones());
        let before: Vec<u32> =
            counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
        move |doc| {
            let (place, below) = (doc as usize / 64, (1u64 << (doc % 64)) - 1);
            before[place] + (self.words[place] & below).count_ones()
        }
    }

    /// Every document that it could hold is below this.
    pub fn capacity(&self) -> usize {
        self.words.len() * 64
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        (0..).step_by(64).zip(&self.words).flat_map(|(first, word): (u32, &u64)| {
            let mut word = *word;
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros())?;
                word &= word - 1;
                Some(first + bit)
            })
        })
    }
}
