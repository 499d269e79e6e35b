//! The preprocessor's output for each file, for when nothing that it read has changed.

use super::build::Build;
use super::{Key, Store};
use crate::disk::resolve;
use crate::frontend::{self, Addition, Command, Output, OutputStore, Parsed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// What the latest run of a build read.
#[derive(Serialize, Deserialize)]
struct Index {
    /// Sorted, each with the key of its contents.
    files: Vec<(PathBuf, Option<Key>)>,
    rivals: Key,
    /// For each command that succeeded, where its output is stored, and its inputs as places in `files`.
    units: Vec<Option<(Key, Vec<usize>)>>,
}

struct UnitCache<'a> {
    store: &'a Store,
    /// For each command, where an output is stored that is still right, and where a new one is.
    old: Vec<Option<Key>>,
    new: Vec<OnceLock<Key>>,
}

impl OutputStore for UnitCache<'_> {
    fn get(&self, unit: usize) -> Option<Output> {
        let (packed, emptied_header): (Vec<u8>, _) = self.store.get(self.old[unit]?)?;
        Some(Output { text: lz4_flex::block::decompress_size_prepended(&packed).ok()?, emptied_header })
    }

    fn put(&self, unit: usize, Output { text, emptied_header }: &Output) {
        let key = *self.new[unit].get_or_init(|| Key::of(&("output", text, emptied_header)));
        self.store.put(key, &(lz4_flex::block::compress_prepend_size(text), emptied_header));
    }
}

/// As [`frontend::parse_with`], but it preprocesses only the files whose output may have changed.
pub fn parse(store: Option<&Store>, commands: &[Command], additions: &[Addition], directory: &Path) -> Parsed {
    let Some(store) = store else { return frontend::parse_with(commands, additions, None) };
    let build = Build::new(commands, directory);
    let key = Key::of(&("units", build.key));
    let old = store.get(key).map_or_else(|| vec![None; commands.len()], |index| still_right(&build, &index));
    let cache = UnitCache { store, old, new: vec![OnceLock::new(); commands.len()] };
    let parsed = frontend::parse_with(commands, additions, Some(&cache));
    if cache.new.iter().all(|new| new.get().is_none()) {
        return parsed;
    }

    let named: BTreeSet<&PathBuf> = parsed.units.iter().flat_map(|unit| &unit.inputs).collect();
    let inputs: BTreeSet<PathBuf> = named.iter().map(|file| resolve(directory, file)).collect();
    let files: Vec<_> = inputs.par_iter().map(|file| (file.clone(), Key::of_file(file))).collect();
    let place = |file: &PathBuf| {
        let file = resolve(directory, file);
        files.partition_point(|(other, _)| *other < file)
    };
    let units = parsed.units.iter().zip(cache.new.iter().zip(&cache.old)).map(|(unit, (new, old))| {
        let output = new.get().or(old.as_ref()).filter(|_| !unit.inputs.is_empty())?;
        Some((*output, unit.inputs.iter().map(place).collect()))
    });
    let (units, rivals) = (units.collect(), build.rivals(&inputs));
    if build.are_settled(&inputs) {
        store.put(key, &Index { files, rivals, units });
    }
    parsed
}

fn still_right(build: &Build, index: &Index) -> Vec<Option<Key>> {
    let is_hidden = build.rivals(&index.files.iter().map(|(file, _)| file.clone()).collect()) != index.rivals;
    let is_same = |(file, key): &(PathBuf, Option<Key>)| !is_hidden && key.is_some() && Key::of_file(file) == *key;
    let same: Vec<bool> = index.files.par_iter().map(is_same).collect();
    let output = |(output, inputs): &(Key, Vec<usize>)| inputs.iter().all(|&file| same[file]).then_some(*output);
    index.units.iter().map(|unit| output(unit.as_ref()?)).collect()
}
