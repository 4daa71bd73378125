//! A bounded memory of answers, for one thread.

use std::{borrow::Borrow, hash::Hash};

use foldhash::HashMap;

const ANSWERS: usize = 8_192;

/// Forgets everything when it is full: an answer takes only microseconds to find again.
pub struct Memo<K, V>(HashMap<K, V>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Eq + Hash, V: Copy> Memo<K, V> {
    pub fn get<Q>(&mut self, question: &Q, answer: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
        Q: Eq + Hash + ToOwned<Owned = K> + ?Sized,
    {
        if let Some(&known) = self.0.get(question) {
            return known;
        }
        if self.0.len() >= ANSWERS {
            self.0.clear();
        }
        *self.0.entry(question.to_owned()).or_insert_with(answer)
    }
}
