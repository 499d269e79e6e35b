//! Standard output, standard error and the files that the user asks for.

use crate::disk::write_atomically;
use clap::ColorChoice;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

/// A reader that has gone, such as `head`, is no error.
pub fn print(bytes: &[u8]) -> Result<(), String> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

pub fn note(line: &str) {
    writeln!(io::stderr(), "{line}").ok();
}

/// Makes its folder too.
pub fn save(path: &Path, contents: &[u8]) -> Result<(), String> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| write_atomically(path, contents))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

pub fn use_colour(choice: ColorChoice, to_file: bool) -> bool {
    let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    match choice {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => !to_file && !refused && io::stdout().is_terminal(),
    }
}
