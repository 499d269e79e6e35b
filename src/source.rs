//! Places in the user's files, and errors in what they hold.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

/// The file in which annotations that are only being tried are placed: the first on line 1, and so on.
pub const ADDED_FILE: &str = "<added>";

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
    pub tokens: Tokens,
}

/// The preprocessed tokens of the whole construct at a place, by which it is found again inside a macro's expansion.
/// They differ from unit to unit, so they take no part in comparing places.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tokens {
    pub unit: u32,
    pub start: u32,
    pub end: u32,
}

impl Tokens {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn include(self, part: Tokens) -> bool {
        self.unit == part.unit && self.start <= part.start && part.end <= self.end
    }
}

impl PartialEq for Tokens {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Tokens {}

impl PartialOrd for Tokens {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Tokens {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for Tokens {
    fn hash<H: Hasher>(&self, _: &mut H) {}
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
