//! Places in the user's files, and errors in what they hold.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A stretch of one line of the user's source. Code from a macro is placed at its use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc {
    pub file: FileId,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    /// In bytes.
    pub length: u32,
}

/// The files that a program's places refer to.
#[derive(Clone, Debug, Default)]
pub struct Files {
    paths: Vec<PathBuf>,
    ids: rustc_hash::FxHashMap<PathBuf, FileId>,
}

impl Files {
    pub fn intern(&mut self, path: &Path) -> FileId {
        if let Some(&id) = self.ids.get(path) {
            return id;
        }
        let id = FileId(self.paths.len() as u32);
        self.paths.push(path.to_owned());
        self.ids.insert(path.to_owned(), id);
        id
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.paths[file.0 as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Path)> {
        (0..).map(FileId).zip(self.paths.iter().map(PathBuf::as_path))
    }
}

/// Input that could not be read. It costs its own function or file, and the run exits with 2.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InputError {
    pub file: PathBuf,
    /// 0 where the error concerns the whole file.
    pub line: u32,
    /// 0 where it is not known.
    pub column: u32,
    pub message: String,
}
