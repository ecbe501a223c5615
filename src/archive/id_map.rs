//! A sorted map that is cheap to copy, since each version of the catalog starts as a copy.

use std::ops::Index;
use std::sync::Arc;

use crate::model::{BatchId, FileId};

const BUCKET_BITS: u32 = 10;

/// An id whose bytes are random, and which sorts as they do.
pub trait RandomId: Copy + Ord {
    fn bytes(self) -> [u8; 16];
}

impl RandomId for FileId {
    fn bytes(self) -> [u8; 16] {
        self.0
    }
}

impl RandomId for BatchId {
    fn bytes(self) -> [u8; 16] {
        self.0
    }
}

/// Copies share their buckets, and a change copies only the one that it touches.
#[derive(Debug, Clone)]
pub struct IdMap<K, V> {
    /// By the first bits of the id, each sorted.
    buckets: Vec<Arc<Vec<(K, V)>>>,
    len: usize,
}

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self { buckets: std::iter::repeat_n(Arc::default(), 1 << BUCKET_BITS).collect(), len: 0 }
    }
}

impl<K: RandomId, V: Clone> IdMap<K, V> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, id: &K) -> Option<&V> {
        let (bucket, place) = self.find(id);
        Some(&self.buckets[bucket][place.ok()?].1)
    }

    pub fn contains_key(&self, id: &K) -> bool {
        self.get(id).is_some()
    }

    pub fn insert(&mut self, id: K, value: V) {
        let (bucket, place) = self.find(&id);
        let bucket = Arc::make_mut(&mut self.buckets[bucket]);
        match place {
            Ok(index) => bucket[index].1 = value,
            Err(index) => {
                bucket.insert(index, (id, value));
                self.len += 1;
            }
        }
    }

    pub fn remove(&mut self, id: &K) -> Option<V> {
        let (bucket, place) = self.find(id);
        let index = place.ok()?;
        self.len -= 1;
        Some(Arc::make_mut(&mut self.buckets[bucket]).remove(index).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> + Clone {
        self.buckets.iter().flat_map(|bucket| bucket.iter().map(|(id, value)| (id, value)))
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> + Clone {
        self.iter().map(|(id, _)| id)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> + Clone {
        self.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        let buckets = self.buckets.iter_mut().map(Arc::make_mut);
        buckets.flat_map(|bucket| bucket.iter_mut().map(|(_, value)| value))
    }

    fn find(&self, id: &K) -> (usize, Result<usize, usize>) {
        let bucket = bucket_of(*id);
        (bucket, self.buckets[bucket].binary_search_by(|(other, _)| other.cmp(id)))
    }
}

fn bucket_of(id: impl RandomId) -> usize {
    (u128::from_be_bytes(id.bytes()) >> (128 - BUCKET_BITS)) as usize
}

impl<K: RandomId, V: Clone> Extend<(K, V)> for IdMap<K, V> {
    /// Entries that come in order are only appended.
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (id, value) in entries {
            let bucket = &mut self.buckets[bucket_of(id)];
            if bucket.last().is_none_or(|(last, _)| *last < id) {
                Arc::make_mut(bucket).push((id, value));
                self.len += 1;
            } else {
                self.insert(id, value);
            }
        }
    }
}

impl<K: RandomId, V: Clone> Index<&K> for IdMap<K, V> {
    type Output = V;

    fn index(&self, id: &K) -> &V {
        self.get(id).expect("the catalog has the id")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded_cases;

    proptest! {
        #![proptest_config(seeded_cases(32))]

        #[test]
        fn it_is_a_sorted_map_whose_copies_stay_as_they_were(steps: Vec<(u8, u8, u8)>) {
            let (mut map, mut model) = (IdMap::default(), BTreeMap::new());
            let mut copies = Vec::new();
            for (step, seed, value) in steps {
                let id = FileId(std::array::from_fn(|at| if at == 0 { seed % 3 } else { seed % 16 }));
                match step % 3 {
                    0 => prop_assert_eq!(map.remove(&id), model.remove(&id)),
                    1 => map.insert(id, value),
                    _ => map.extend([(id, value)]),
                }
                if step % 3 > 0 {
                    model.insert(id, value);
                }
                copies.push((map.clone(), model.clone()));
            }
            for (map, model) in copies {
                prop_assert!(map.iter().eq(model.iter()) && map.len() == model.len());
                prop_assert!(model.iter().all(|(id, value)| map.get(id) == Some(value)));
            }
        }
    }
}
