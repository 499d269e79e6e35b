//! The result of a whole run, for when nothing that it read has changed.

use super::{Key, Store};
use crate::disk::resolve;
use crate::frontend::{self, Command};
use crate::project::flags;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;

/// The variables that give a compiler more folders to search.
const INCLUDE_VARIABLES: [&str; 2] = ["CPATH", "C_INCLUDE_PATH"];
/// Those that change which compiler or system headers a driver takes.
const DRIVER_VARIABLES: [&str; 3] = ["GCC_EXEC_PREFIX", "COMPILER_PATH", "SDKROOT"];

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    inputs: BTreeSet<PathBuf>,
    /// Of the inputs, when the result was made.
    state: Key,
    result: T,
}

pub struct RunCache<'a> {
    store: &'a Store,
    commands: &'a [Command],
    key: Key,
    started: SystemTime,
}

impl<'a> RunCache<'a> {
    /// To be made before any input is read.
    pub fn new(store: &'a Store, commands: &'a [Command], settings: &impl Hash, directory: &Path) -> RunCache<'a> {
        // Our own headers are inputs too, and must not look as if they were saved during the run.
        frontend::headers_folder().ok();
        let started = SystemTime::now();
        let compilers: BTreeSet<_> = commands
            .iter()
            .filter_map(|command| flags::find_program(command.compiler.first()?, &command.directory))
            .collect();
        let compilers: Vec<_> = compilers.iter().map(|compiler| Key::of_file(compiler)).collect();
        // With these in the key, each branch of a project has an entry of its own.
        let sources: Vec<_> = commands.par_iter().map(|each| Key::of_file(&each.directory.join(&each.file))).collect();
        let environment = (INCLUDE_VARIABLES.map(std::env::var_os), DRIVER_VARIABLES.map(std::env::var_os));
        let key = Key::of(&("run", commands, settings, directory, compilers, sources, environment));
        RunCache { store, commands, key, started }
    }

    pub fn get<T: DeserializeOwned>(&self) -> Option<T> {
        let entry: Entry<T> = self.store.get(self.key)?;
        (self.state(&entry.inputs)? == entry.state).then_some(entry.result)
    }

    /// `inputs` are the absolute paths of all the files that the run read.
    pub fn put(&self, inputs: BTreeSet<PathBuf>, result: &impl Serialize) {
        let Some(state) = self.state(&inputs) else { return };
        // A file saved during the run may not be the one that was analysed.
        let is_settled =
            |file: &PathBuf| file.metadata().and_then(|data| data.modified()).is_ok_and(|time| time < self.started);
        if inputs.iter().all(is_settled) {
            self.store.put(self.key, &Entry { inputs, state, result });
        }
    }

    fn state(&self, inputs: &BTreeSet<PathBuf>) -> Option<Key> {
        let contents: Vec<_> = inputs.par_iter().map(|file| Key::of_file(file)).collect::<Option<_>>()?;
        Some(Key::of(&(contents, self.rivals(inputs))))
    }

    /// The files that an `#include` or `__has_include` could find. A new one may hide an input.
    fn rivals(&self, inputs: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let mut folders: BTreeSet<PathBuf> = inputs.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
        for command in self.commands {
            folders.insert(command.directory.clone());
            for list in INCLUDE_VARIABLES.into_iter().filter_map(std::env::var_os) {
                folders.extend(std::env::split_paths(&list).map(|path| resolve(&command.directory, path)));
            }
            flags::map_paths(&[&command.compiler[..], &command.flags].concat(), |_, path| {
                folders.insert(resolve(&command.directory, path));
                path.to_owned()
            });
        }
        let names: BTreeSet<&OsStr> = inputs.iter().flat_map(|file| file.iter()).collect();
        let matters = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || names.contains(entry.file_name()) || entry.path().extension() == Some("h".as_ref())
        };
        let listing = |folder: &PathBuf| {
            let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(matters).flatten();
            let mut files: Vec<_> =
                entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect();
            files.sort();
            files
        };
        folders.par_iter().flat_map_iter(listing).collect()
    }
}
