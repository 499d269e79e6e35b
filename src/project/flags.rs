//! The little that we need to know about a compiler's command line.

use crate::disk::resolve;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const WRAPPERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];
/// Each takes a path, joined to it or as the next word.
const PATH_FLAGS: [&str; 8] =
    ["-I", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot=", "-include", "-imacros"];

/// Splits on blanks and quotes, with none of a shell's expansions.
pub fn split(text: &[u8]) -> Result<Vec<OsString>, String> {
    let words =
        shlex::bytes::split(text).ok_or_else(|| format!("a quote is left open in `{}`", text.escape_ascii()))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}

/// Drops `ccache` and its like from the front of a command.
pub fn without_wrappers(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_wrapper =
        |word: &OsString| Path::new(word).file_name().is_some_and(|name| WRAPPERS.iter().any(|each| name == *each));
    while words.first().is_some_and(is_wrapper) {
        words.remove(0);
    }
    if words.first().is_none_or(|word| word.as_bytes().starts_with(b"-")) {
        words.insert(0, "cc".into());
    }
    words
}

/// Replaces each path that the flags name. `change` also gets the flag.
pub fn map_paths(flags: &[OsString], mut change: impl FnMut(&str, &Path) -> PathBuf) -> Vec<OsString> {
    let mut pending = None;
    let map = |word: &OsString| {
        if let Some(flag) = pending.take() {
            return change(flag, Path::new(word)).into();
        }
        let Some(flag) = PATH_FLAGS.into_iter().find(|flag| word.as_bytes().starts_with(flag.as_bytes())) else {
            return word.clone();
        };
        let mut joined = OsString::from(flag);
        match &word.as_bytes()[flag.len()..] {
            [] => pending = Some(flag),
            [b'-', ..] => return word.clone(),
            path => joined.push(change(flag, Path::new(OsStr::from_bytes(path)))),
        }
        joined
    };
    flags.iter().map(map).collect()
}

/// The same flags, for a compiler that runs somewhere other than `directory`.
pub fn anchor(flags: &[OsString], directory: &Path) -> Vec<OsString> {
    map_paths(flags, |flag, path| {
        let anchored = resolve(directory, path);
        // These two also look along the include path.
        if matches!(flag, "-include" | "-imacros") && !anchored.exists() { path.to_owned() } else { anchored }
    })
}

/// The file that running `program` in `directory` would start.
pub fn find_program(program: &OsStr, directory: &Path) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(resolve(directory, program));
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|file| file.is_file())
}
