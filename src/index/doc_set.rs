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
        let mut words = vec![u64::MAX; documents.div_ceil(64) as usize];
        if let Some(last) = words.last_mut() {
            *last >>= documents.wrapping_neg() % 64;
        }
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

    /// For documents in their order, after all that it has. No step waits for the one before.
    #[inline]
    pub fn append(&mut self, docs: impl Iterator<Item = u32>) {
        let mut docs = docs.peekable();
        let Some(mut place) = docs.peek().map(|doc| *doc as usize / 64) else { return };
        let mut word = self.words[place];
        for doc in docs {
            let is_same = std::mem::replace(&mut place, doc as usize / 64) == place;
            word = word & u64::from(is_same).wrapping_neg() | 1 << (doc % 64);
            self.words[place] = word;
        }
    }

    /// A set for the same segment, of documents that come in their order.
    #[must_use]
    pub fn of_sorted(&self, docs: impl Iterator<Item = u32>) -> Self {
        let mut set = self.cleared();
        set.append(docs);
        set
    }

    pub fn remove(&mut self, doc: u32) {
        self.words[doc as usize / 64] &= !(1 << (doc % 64));
    }

    #[inline]
    pub fn contains(&self, doc: u32) -> bool {
        self.words[doc as usize / 64] & (1 << (doc % 64)) != 0
    }

    /// True only if it has every document from one to the other. It judges whole runs of 64.
    pub fn has_all_around(&self, first: u32, last: u32) -> bool {
        self.words[first as usize / 64..=last as usize / 64].iter().all(|word| *word == u64::MAX)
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

    /// Without each run of 64 documents, given by its first, that `keep` refuses.
    #[must_use]
    pub fn filtered_by_runs(&self, keep: impl Fn(usize) -> bool) -> Self {
        let words = self.words.iter().enumerate();
        Self {
            words: words.map(|(at, it)| if *it != 0 && keep(at * 64) { *it } else { 0 }).collect(),
        }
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

    pub fn ranks(&self) -> Ranks<'_> {
        let counts = self.words.iter().map(|word| word.count_ones());
        let before = counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
        Ranks { words: &self.words, before: before.collect() }
    }

    /// Every document that it could hold is below this.
    pub fn capacity(&self) -> usize {
        self.words.len() * 64
    }

    /// Quicker than collecting [`Self::iter`].
    #[inline]
    pub fn list<T: Copy + Default>(&self, item: impl Fn(u32) -> T) -> Vec<T> {
        let mut list = vec![T::default(); self.count() as usize];
        let mut places = list.iter_mut();
        for (first, mut word) in (0..).step_by(64).zip(self.words.iter().copied()) {
            while word != 0
                && let Some(place) = places.next()
            {
                *place = item(first + word.trailing_zeros());
                word &= word - 1;
            }
        }
        list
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

/// Tells quickly how many of a set's documents come before a given one.
pub struct Ranks<'a> {
    words: &'a [u64],
    before: Vec<u32>,
}

impl Ranks<'_> {
    #[inline]
    pub fn of(&self, doc: u32) -> u32 {
        let (place, below) = (doc as usize / 64, (1u64 << (doc % 64)) - 1);
        self.before[place] + (self.words[place] & below).count_ones()
    }
}
