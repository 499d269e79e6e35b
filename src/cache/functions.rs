//! Results about parts of a program, which outlast edits to all that their work did not read.

use super::fingerprints::Fingerprints;
use super::{Key, Store};
use crate::ir::portable::{Entity, decode, encode};
use crate::ir::watch::{Read, watch};
use crate::ir::{FunctionId, Program};
use crate::settings::Settings;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::{PoisonError, RwLock};

/// How many answers to one question are kept, so that undoing an edit or changing branch costs nothing.
const VERSIONS: usize = 4;

pub struct FunctionCache<'a> {
    store: &'a Store,
    program: &'a Program,
    fingerprints: Fingerprints,
    /// Of what the verifier has found out so far.
    published: RwLock<FxHashMap<Read, Key>>,
    /// Of what every result depends on.
    base: Key,
}

#[derive(Serialize, Deserialize)]
struct Version {
    reads: Portable,
    /// Of what was read, as it then was.
    state: Key,
    answer: Portable,
}

/// A value's bytes, and the lasting names of what it mentions.
#[derive(Hash, Serialize, Deserialize)]
struct Portable(Vec<u8>, Vec<Key>);

impl<'a> FunctionCache<'a> {
    /// Every result depends on `common`.
    pub fn new(
        store: &'a Store,
        program: &'a Program,
        settings: &Settings,
        common: &impl Serialize,
        circumstances: impl Fn(FunctionId) -> Key,
    ) -> FunctionCache<'a> {
        let (fingerprints, base) = (Fingerprints::new(program, circumstances), Key::of(&(settings, program.target)));
        let mut cache = FunctionCache { store, program, fingerprints, published: RwLock::default(), base };
        cache.base = Key::of(&(base, cache.portable(common)));
        cache
    }

    /// To be called before any work can read it.
    pub fn publish(&self, what: Read, value: &impl Serialize) {
        let key = Key::of(&self.portable(value));
        self.published.write().unwrap_or_else(PoisonError::into_inner).insert(what, key);
    }

    /// `work` must stay on this thread, and depend only on `question`, the program and what is published.
    pub fn answer<T: Serialize + DeserializeOwned>(&self, question: &impl Serialize, work: impl FnOnce() -> T) -> T {
        self.answer_that(question, |_| true, work)
    }

    /// As [`Self::answer`], but a stored answer is taken only if it also `holds`.
    pub fn answer_that<T: Serialize + DeserializeOwned>(
        &self,
        question: &impl Serialize,
        holds: impl Fn(&T) -> bool,
        work: impl FnOnce() -> T,
    ) -> T {
        let (bytes, mentions) = encode(question);
        let code = |entity: &Entity| if let Entity::Function(id) = *entity { Some(Read::Code(id)) } else { None };
        let subjects: Vec<Read> = mentions.iter().filter_map(code).collect();
        let key = Key::of(&(self.base, bytes, self.fingerprints.of(&mentions), self.state(&subjects)));

        let mut versions: Vec<Version> = self.store.get(key).unwrap_or_default();
        let is_current = |version: &&Version| {
            self.restore::<Vec<Read>>(&version.reads).is_some_and(|reads| self.state(&reads) == version.state)
        };
        if let Some(answer) =
            versions.iter().filter(is_current).filter_map(|version| self.restore(&version.answer)).find(holds)
        {
            return answer;
        }
        let (answer, reads) = watch(self.program, work);
        versions.truncate(VERSIONS - 1);
        versions.insert(
            0,
            Version { reads: self.portable(&reads), state: self.state(&reads), answer: self.portable(&answer) },
        );
        self.store.put(key, &versions);
        answer
    }

    fn state(&self, reads: &[Read]) -> Key {
        let published = self.published.read().unwrap_or_else(PoisonError::into_inner);
        let state = |read: &Read| match *read {
            Read::Code(function) => Some(self.fingerprints.of_code(function)),
            Read::AllGlobals => Some(self.fingerprints.all_globals),
            Read::Summary(_) | Read::LimitsOfGlobal(_) | Read::LimitsOfType(_) => published.get(read).copied(),
            Read::Site(at) => {
                self.program.function(at.function).sites.get(at.site.index()).map(|site| Key::of(&encode(site).0))
            }
        };
        Key::of(&reads.iter().map(state).collect::<Vec<_>>())
    }

    fn portable(&self, value: &impl Serialize) -> Portable {
        let (bytes, mentions) = encode(value);
        Portable(bytes, self.fingerprints.of(&mentions))
    }

    fn restore<T: DeserializeOwned>(&self, Portable(bytes, mentions): &Portable) -> Option<T> {
        decode(bytes, self.fingerprints.find(mentions)?)
    }
}
