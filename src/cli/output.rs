//! Standard output, standard error and the files that the user asks for.

use super::Status;
use crate::disk::write_atomically;
use crate::frontend::Command;
use crate::report::Report;
use crate::report::formats::render_errors;
use clap::ColorChoice;
use std::ffi::OsString;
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

pub fn command_line(command: &Command) -> String {
    let words = command.compiler.iter().chain(&command.flags).cloned().chain([command.file.clone().into()]);
    format!("cd {} && {}", shell_words([command.directory.clone().into()]), shell_words(words))
}

/// The words, quoted for a shell.
pub fn shell_words(words: impl IntoIterator<Item = OsString>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| word.to_string_lossy().into_owned()).collect();
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// Prints the errors to standard error, and gives the status of a command that has no findings.
pub fn print_report_errors(report: &Report) -> Status {
    render_errors(report, &mut std::io::stderr()).ok();
    if report.errors.is_empty() { Status::Clean } else { Status::Trouble }
}
