//! The project as it would be committed.
//!
//! Where the work tree differs from git's index, the index is checked out into a temporary folder.
//! What git does not track, such as generated headers, is linked into it.

use super::flags;
use super::git::Git;
use crate::disk::resolve;
use crate::frontend::Command;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;

pub struct Staged {
    top: PathBuf,
    /// The top of the tree to analyse: `top` itself, or a folder in `scratch`.
    tree: PathBuf,
    scratch: Option<TempDir>,
    /// Neither staged nor ignored, so no part of the commit or of its build.
    strays: BTreeSet<PathBuf>,
}

impl Staged {
    pub fn prepare(working_directory: &Path) -> Result<Staged, String> {
        let git = Git::around(working_directory)?;
        let strays = git.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?.into_iter().collect();
        let mut staged = Staged { top: git.top.to_owned(), tree: git.top.to_owned(), scratch: None, strays };
        if git.paths(&["diff", "-z", "--name-only", "--ignore-submodules"])?.is_empty() {
            return Ok(staged);
        }

        let failed = |error: io::Error| format!("cannot copy the staged files: {error}");
        let scratch = TempDir::with_prefix("surec-staged-").map_err(failed)?;
        let parent = scratch.path().canonicalize().map_err(failed)?;
        staged.tree = parent.join(git.top.file_name().unwrap_or("top".as_ref()));
        staged.scratch = Some(scratch);
        fs::create_dir(&staged.tree).map_err(failed)?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(staged.tree.join(""));
        git.run(&["checkout-index".as_ref(), "--all".as_ref(), prefix.as_os_str()])?;

        let mut linked = git.paths(&["ls-files", "-z", "--others", "--directory"])?;
        linked.push(".git".into());
        linked.extend(submodules(&staged.tree));
        linked.iter().try_for_each(|path| staged.link(path)).map_err(failed)?;
        // `../sdk` is beside the copy, as it is beside the repository.
        link_entries(git.top.parent().unwrap_or(git.top), &parent).ok();
        Ok(staged)
    }

    /// Where a path into the work tree is found in the staged one.
    pub fn relocate(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.top) {
            Ok(rest) if !path.starts_with(&self.tree) => self.tree.join(rest),
            _ => path.to_owned(),
        }
    }

    /// Drops the files that are no part of the commit, and points the other commands at the staged tree.
    pub fn adapt(&self, commands: &mut Vec<Command>) -> Result<(), String> {
        for command in commands.iter_mut() {
            command.file = self.relocate(&command.file);
            command.directory = self.relocate(&command.directory);
            command.flags = flags::map_paths(&command.flags, |_, path| self.relocate(path));
            self.make_real(&command.directory).map_err(|error| format!("cannot copy the staged files: {error}"))?;
        }
        commands.retain(|command| {
            let file = resolve(&command.directory, &command.file);
            !file.strip_prefix(&self.tree).is_ok_and(|path| self.strays.contains(path))
        });
        Ok(())
    }

    fn link(&self, path: &Path) -> io::Result<()> {
        let link = self.tree.join(path);
        // A submodule is checked out as an empty folder.
        fs::remove_dir(&link).ok();
        if link.symlink_metadata().is_ok() {
            return Ok(());
        }
        fs::create_dir_all(link.parent().unwrap_or(&self.tree))?;
        symlink(self.top.join(path), link)
    }

    /// Turns the links on the way to a folder of the copy into folders of links, so that
    /// `-I../include` from `build/` stays in the copy.
    fn make_real(&self, folder: &Path) -> io::Result<()> {
        let (Some(_), Ok(rest)) = (&self.scratch, folder.strip_prefix(&self.tree)) else { return Ok(()) };
        let mut path = self.tree.clone();
        for component in rest.components() {
            path = resolve(&path, component);
            if !path.starts_with(&self.tree) {
                break;
            }
            if path.is_symlink() {
                let target = path.canonicalize()?;
                fs::remove_file(&path)?;
                fs::create_dir(&path)?;
                link_entries(&target, &path)?;
            }
        }
        Ok(())
    }
}

/// Gives `to` a link to each entry of `from` that it lacks.
fn link_entries(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let link = to.join(entry.file_name());
        if link.symlink_metadata().is_err() {
            symlink(entry.path(), link)?;
        }
    }
    Ok(())
}

/// In a fresh checkout, only submodules are empty folders.
fn submodules(tree: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(tree).min_depth(1).into_iter().flatten();
    let is_empty = |folder: &Path| fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    let folders = entries.filter(|entry| entry.file_type().is_dir() && is_empty(entry.path()));
    folders.filter_map(|entry| Some(entry.path().strip_prefix(tree).ok()?.to_owned())).collect()
}
