//! From C source to parsed units. [`syntax`] describes the result, and `docs/frontend.md` what is accepted.
//!
//! Each file goes through these steps:
//! 1. `compiler` preprocesses it with the `flags` that matter, and `scan` reads the output as tokens.
//! 2. `probe` finds the target, and `align` each token's column in the user's file.
//! 3. `split` cuts the tokens into top-level declarations, and picks those that are needed.
//! 4. `rewrite` turns annotations and extensions into markers, and `parse` hands the result to lang-c.

mod additions;
mod align;
mod compiler;
mod flags;
mod headers;
mod keywords;
mod lexer;
pub mod library;
pub mod listing;
mod macros;
mod parse;
mod pragmas;
mod probe;
mod rewrite;
mod scan;
mod source_file;
mod source_map;
mod spelling;
mod split;
pub mod syntax;
mod target;
mod token;
mod unit;
mod words;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;

use rayon::prelude::*;

pub use additions::Addition;
pub use flags::Flags;
pub use headers::{HEADERS, headers_folder};
use probe::Probes;
pub use syntax::{Allow, Directive, Item, Parsed, Unit};
pub use target::{Layout, Rank, Target};
use unit::LocalUnit;

/// How one file is compiled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    /// C, whatever its suffix. A relative path starts at `directory`.
    pub file: PathBuf,
    /// Where the compiler runs. Empty for the working directory.
    pub directory: PathBuf,
    /// The program and its leading arguments.
    pub compiler: Vec<OsString>,
    /// As a Makefile holds them. Those that write files or concern the linker are dropped.
    pub flags: Vec<OsString>,
}

/// What the preprocessor made of a file.
pub struct Output {
    pub text: Vec<u8>,
    /// Escher's `ecv.h`, if the file includes it. It was made to come out empty.
    pub emptied_header: Option<PathBuf>,
}

/// Keeps outputs between runs, by the index of their commands.
pub trait OutputStore: Sync {
    /// Only an output that the preprocessor would give again.
    fn get(&self, unit: usize) -> Option<Output>;
    fn put(&self, unit: usize, output: &Output);
}

/// lang-c recurses once for each `else if` and each `case` in a row. Only the pages that it touches take memory.
const PARSER_STACK_BYTES: usize = 512 << 20;

/// Preprocesses and parses each file, on the current rayon pool.
pub fn parse_all(commands: &[Command]) -> Parsed {
    parse_with(commands, &[], None)
}

/// As [`parse_all`], with more annotations than the files hold, and with outputs from earlier runs.
pub fn parse_with(commands: &[Command], additions: &[Addition], outputs: Option<&dyn OutputStore>) -> Parsed {
    let headers = headers_folder().map_err(|error| format!("cannot write the annotation headers: {error}"));
    let probes = Probes::default();
    let read = |(index, command)| {
        let outputs = outputs.map(|store| (store, index));
        let unit = headers
            .clone()
            .and_then(|headers| on_deep_stack(|| LocalUnit::read(command, additions, &headers, &probes, outputs)));
        unit.unwrap_or_else(|message| LocalUnit::failed(command, message))
    };
    let units = commands.par_iter().enumerate().with_max_len(1).map(read).collect();
    join(units, &headers.unwrap_or_default())
}

/// Parses text that needs no preprocessing, for x86-64. It runs no compiler and reads no file, so it can be fuzzed.
pub fn parse_preprocessed(text: &[u8]) -> Result<Parsed, String> {
    on_deep_stack(|| join(vec![LocalUnit::from_preprocessed(text)], Path::new("")))
}

/// Adds the library's contracts, whose files lie in `headers`.
fn join(units: Vec<LocalUnit>, headers: &Path) -> Parsed {
    let target = units.iter().find(|unit| unit.preprocessed).map(LocalUnit::target).unwrap_or_default();
    let names = units.iter().flat_map(|unit| &unit.names).map(String::as_str);
    let library = library::read(names, target, headers);

    let mut parsed = Parsed::default();
    parsed.units = units.into_iter().enumerate().map(|(index, unit)| unit.join(&mut parsed, index)).collect();
    let count = parsed.units.len();
    parsed.library = library.join(&mut parsed, count);
    sort_and_dedup(&mut parsed.errors);
    sort_and_dedup(&mut parsed.warnings);
    sort_and_dedup(&mut parsed.allows);
    parsed
}

/// Runs `work` while this thread waits. A panic in it becomes an error.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, work);
        let outcome = thread.map_err(|error| format!("cannot start the parser: {error}"))?.join();
        outcome.map_err(|_| "internal error while parsing this file".to_owned())
    })
}

fn sort_and_dedup<T: Ord>(list: &mut Vec<T>) {
    list.sort();
    list.dedup();
}
