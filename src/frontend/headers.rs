//! The headers that are built into the binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use include_dir::{Dir, include_dir};

/// The headers that users include, as file name and text.
pub const HEADERS: &[(&str, &str)] = &[
    ("ecv.h", include_str!("../../c-headers/ecv.h")),
    ("surec.h", include_str!("../../c-headers/surec.h")),
    ("svcomp.h", include_str!("../../c-headers/svcomp.h")),
];

/// Whether a system header is one of [`HEADERS`].
pub fn is_ours(path: &Path) -> bool {
    HEADERS.iter().any(|(name, _)| path.ends_with(name))
}

static ALL: Dir = include_dir!("$CARGO_MANIFEST_DIR/c-headers");

/// The subfolder of headers that stand in front of the system's own, under analysis only.
pub const WRAPPERS: &str = "wrappers";
/// More of them, which a build for another target must not find.
pub const AVR_WRAPPERS: &str = "avr-wrappers";
const LIBRARY: &str = "library";

fn files_in(folder: &'static Dir) -> impl Iterator<Item = (&'static Path, &'static [u8])> {
    let headers = folder.files().filter(|file| file.path().extension().is_some_and(|suffix| suffix == "h"));
    headers.map(|file| (file.path(), file.contents()))
}

/// Paths are relative to [`headers_folder`].
pub fn library_files() -> impl Iterator<Item = (&'static Path, &'static [u8])> {
    ALL.get_dir(LIBRARY).into_iter().flat_map(files_in)
}

fn all_files() -> impl Iterator<Item = (&'static Path, &'static [u8])> {
    let nested = ALL.dirs().flat_map(Dir::dirs);
    [&ALL].into_iter().chain(ALL.dirs()).chain(nested).flat_map(files_in)
}

/// A folder that holds [`HEADERS`]. It is always on the include path.
///
/// It lies in the user's cache, or failing that in the temporary folder, and is named after its contents.
pub fn headers_folder() -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    all_files().for_each(|file| file.hash(&mut hasher));
    let name = format!("headers-{:016x}", hasher.finish());
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    match cache.map(|cache| fill(cache.join("surec").join(&name))) {
        Some(Ok(folder)) => Ok(folder),
        _ => fill(std::path::absolute(env::temp_dir())?.join(format!("surec-{name}"))),
    }
}

/// Writes each file that is missing or changed. Runs at the same time are safe, as each file is renamed into place.
fn fill(folder: PathBuf) -> io::Result<PathBuf> {
    for (name, contents) in all_files() {
        let path = folder.join(name);
        if fs::read(&path).is_ok_and(|found| found == contents) {
            continue;
        }
        let parent = path.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let draft = tempfile::Builder::new().make_in(parent, |path| fs::File::create_new(path))?;
        io::Write::write_all(&mut draft.as_file(), contents)?;
        draft.persist(&path)?;
    }
    Ok(folder)
}
