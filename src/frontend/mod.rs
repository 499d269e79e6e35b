//! From C source to parsed units. [`syntax`] describes the result.

mod source_map;
pub mod syntax;
mod target;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

pub use syntax::{Allow, Item, Parsed, Unit};
pub use target::{Layout, Rank, Target};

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

/// The headers that users include, as file name and text.
pub const HEADERS: &[(&str, &str)] = &[];

/// A folder that holds [`HEADERS`]. It is always on the include path.
pub fn headers_folder() -> io::Result<PathBuf> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Preprocesses and parses each file, on the current rayon pool.
pub fn parse_all(_commands: &[Command]) -> Parsed {
    Parsed::default()
}
