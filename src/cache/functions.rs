//! Results about parts of a program, which outlast edits to its other parts.

use super::fingerprints::{Circumstances, Fingerprints};
use super::{Key, Store};
use crate::ir::portable::{decode, encode};
use crate::ir::{FunctionId, Program};
use crate::settings::Settings;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct FunctionCache<'a> {
    store: &'a Store,
    fingerprints: Fingerprints,
    /// Of what every result depends on.
    base: Key,
}

impl<'a> FunctionCache<'a> {
    /// Every result depends on `common`.
    pub fn new(
        store: &'a Store,
        program: &Program,
        settings: &Settings,
        common: &impl Serialize,
        circumstances: impl Fn(FunctionId) -> Circumstances,
    ) -> FunctionCache<'a> {
        let fingerprints = Fingerprints::new(program, circumstances);
        let mut cache = FunctionCache { store, fingerprints, base: Key::of(&(settings, program.target)) };
        cache.base = cache.key(common);
        cache
    }

    /// The answer must depend only on `question`, and on all that the ids in it lead to.
    pub fn answer<T: Serialize + DeserializeOwned>(&self, question: &impl Serialize, work: impl FnOnce() -> T) -> T {
        let key = self.key(question);
        self.get(key).unwrap_or_else(|| {
            let answer = work();
            let (bytes, mentions) = encode(&answer);
            self.store.put(key, &(bytes, self.fingerprints.of(&mentions)));
            answer
        })
    }

    fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let (bytes, mentions): (Vec<u8>, Vec<Key>) = self.store.get(key)?;
        decode(&bytes, self.fingerprints.find(&mentions)?)
    }

    fn key(&self, question: &impl Serialize) -> Key {
        let (bytes, mentions) = encode(question);
        Key::of(&(self.base, bytes, self.fingerprints.of(&mentions)))
    }
}
