//! Questions for git.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The top of the work tree that holds an absolute folder.
pub fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

pub struct Git<'a> {
    pub top: &'a Path,
}

impl Git<'_> {
    pub fn around(folder: &Path) -> Result<Git<'_>, String> {
        repository_of(folder).map(|top| Git { top }).ok_or_else(|| "this is not a git repository".to_owned())
    }

    /// Runs at the top, where the variables that git gives a hook make sense.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, String> {
        let output = Command::new("git").args(arguments).current_dir(self.top).output();
        let output = output.map_err(|error| format!("cannot run git: {error}"))?;
        if !output.status.success() {
            return Err(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(output.stdout)
    }

    /// The paths that a command with `-z` lists.
    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>, String> {
        let output = self.run(arguments)?;
        let names = output.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| Path::new(OsStr::from_bytes(name)).components().collect()).collect())
    }

    pub fn hooks_folder(&self) -> Result<PathBuf, String> {
        let output = self.run(&["rev-parse", "--git-path", "hooks"])?;
        Ok(self.top.join(OsStr::from_bytes(output.trim_ascii_end())))
    }
}
