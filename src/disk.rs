//! Paths, and files that we write.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// Replaces a file in one step, so that no reader sees half of it. A link is followed, a file keeps
/// its permissions, and a device or pipe is written in place.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, contents);
    }
    let path = if existing.is_some() { path.canonicalize() } else { std::path::absolute(path) }?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut file =
        tempfile::Builder::new().prefix(".surec-").make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(contents)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

/// `path` seen from the absolute folder `base`, with no `.` or `..`. Links are kept, except where
/// `..` leaves one.
pub fn resolve(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in base.join(path).components() {
        if component != Component::ParentDir {
            resolved.push(component);
            continue;
        }
        if resolved.is_symlink() {
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
        resolved.pop();
    }
    resolved
}

/// The path from `base` where it lies under it, and otherwise the path itself.
pub fn shorten<'a>(base: &Path, path: &'a Path) -> &'a Path {
    match path.strip_prefix(base) {
        Ok(rest) if rest.as_os_str().is_empty() => Path::new("."),
        Ok(rest) => rest,
        Err(_) => path,
    }
}

/// The same for every path to one file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
