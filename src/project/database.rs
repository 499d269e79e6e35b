//! `compile_commands.json`.

use super::flags;
use crate::disk::{identity, resolve};
use crate::frontend::{Command, Flags};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const FILE_NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
pub struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The entries for each absolute path, in the database's order.
pub struct Database(pub BTreeMap<PathBuf, Vec<Entry>>);

impl Database {
    /// `path` is absolute, and names the file or its folder.
    pub fn read(path: &Path, relocate: &dyn Fn(&Path) -> PathBuf) -> Result<Database, String> {
        let file = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let text = std::fs::read(&file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&text);
        let entries: Vec<Entry> = serde_json::from_slice(text)
            .map_err(|error| format!("{}:{}: not a compilation database: {error}", file.display(), error.line()))?;
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for mut entry in entries {
            entry.directory = resolve(file.parent().unwrap_or(path), &entry.directory);
            let source = relocate(&resolve(&entry.directory, &entry.file));
            by_file.entry(identity(&source)).or_default().push(entry);
        }
        Ok(Database(by_file))
    }
}

impl Entry {
    pub fn command(&self) -> Result<Command, String> {
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.iter().map(OsString::from).collect(),
            (None, Some(command)) => flags::split(command.as_bytes())?,
            (None, None) => return Err("its entry has neither `arguments` nor `command`".to_owned()),
        };
        let mut compiler = flags::without_wrappers(words);
        // The program and any subcommand, as in `zig cc`.
        let is_subcommand = |word: &&OsString| word.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic);
        let arguments = compiler.split_off(1 + compiler[1..].iter().take_while(is_subcommand).count());
        let flags = Flags::select(&arguments, &self.directory)?.0;
        Ok(Command { file: self.file.clone(), directory: self.directory.clone(), compiler, flags })
    }
}
