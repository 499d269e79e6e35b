//! The result of a whole run, for when nothing that it read has changed.

use super::build::Build;
use super::{Key, Store};
use crate::frontend::Command;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    inputs: BTreeSet<PathBuf>,
    /// Of the inputs, when the result was made.
    state: Key,
    result: T,
}

pub struct RunCache<'a> {
    store: &'a Store,
    build: Build<'a>,
    key: Key,
}

impl<'a> RunCache<'a> {
    /// To be made before any input is read.
    pub fn new(store: &'a Store, commands: &'a [Command], settings: &impl Hash, directory: &Path) -> RunCache<'a> {
        let build = Build::new(commands, directory);
        // With these in the key, each branch of a project has an entry of its own.
        let sources: Vec<_> = commands.par_iter().map(|each| Key::of_file(&each.directory.join(&each.file))).collect();
        RunCache { store, key: Key::of(&("run", build.key, settings, sources)), build }
    }

    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        let entry: Entry<T> = self.store.get(self.key)?;
        (self.state(&entry.inputs)? == entry.state).then_some(entry.result)
    }

    /// `inputs` are the absolute paths of all the files that the run read.
    pub fn put(&self, inputs: BTreeSet<PathBuf>, result: &impl Serialize) {
        let Some(state) = self.state(&inputs) else { return };
        if self.build.are_settled(&inputs) {
            self.store.put(self.key, &Entry { inputs, state, result });
        }
    }

    fn state(&self, inputs: &BTreeSet<PathBuf>) -> Option<Key> {
        let contents: Vec<_> = inputs.par_iter().map(|file| Key::of_file(file)).collect::<Option<_>>()?;
        Some(Key::of(&(contents, self.build.rivals(inputs))))
    }
}
