//! What the preprocessor's output depends on, besides the contents of the files that it reads.

use super::Key;
use crate::disk::resolve;
use crate::frontend::{self, Command};
use crate::project::flags;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;

/// The variables that give a compiler more folders to search.
const INCLUDE_VARIABLES: [&str; 2] = ["CPATH", "C_INCLUDE_PATH"];
/// Those that change which compiler or system headers a driver takes.
const DRIVER_VARIABLES: [&str; 3] = ["GCC_EXEC_PREFIX", "COMPILER_PATH", "SDKROOT"];

pub struct Build<'a> {
    commands: &'a [Command],
    /// Of the commands, their compilers and their environment.
    pub key: Key,
    started: SystemTime,
}

impl<'a> Build<'a> {
    /// To be made before any input is read.
    pub fn new(commands: &'a [Command], directory: &Path) -> Build<'a> {
        // Our own headers are inputs too, and must not look as if they were saved during the run.
        frontend::headers_folder().ok();
        let started = SystemTime::now();
        let compilers: BTreeSet<_> = commands
            .iter()
            .filter_map(|command| flags::find_program(command.compiler.first()?, &command.directory))
            .collect();
        let compilers: Vec<_> = compilers.iter().map(|compiler| Key::of_file(compiler)).collect();
        let environment = (INCLUDE_VARIABLES.map(std::env::var_os), DRIVER_VARIABLES.map(std::env::var_os));
        Build { commands, key: Key::of(&(commands, directory, compilers, environment)), started }
    }

    /// A file saved during the run may not be the one that was analysed.
    pub fn are_settled(&self, inputs: &BTreeSet<PathBuf>) -> bool {
        inputs.iter().all(|file| file.metadata().and_then(|data| data.modified()).is_ok_and(|time| time < self.started))
    }

    /// Of the files that an `#include` or `__has_include` could find. A new one may hide an input.
    pub fn rivals(&self, inputs: &BTreeSet<PathBuf>) -> Key {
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
        Key::of(&folders.par_iter().flat_map_iter(listing).collect::<Vec<_>>())
    }
}
