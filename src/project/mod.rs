//! Which files are analysed, with which flags: paths, `compile_commands.json` and `surec.toml`.

mod config;
mod database;
pub mod flags;
pub mod git;
mod plan;
pub mod staged;

pub use config::{Category, Config, Deviation, Guideline, Patterns, Threshold};
pub use database::Database;
pub use plan::{Plan, Request};

use crate::disk::{identity, resolve, shorten};
use std::path::{Path, PathBuf};

pub const CONFIG_FILE: &str = "surec.toml";
pub const BASELINE_FILE: &str = "surec.baseline";

/// Where a run takes place. Its paths are absolute.
#[derive(Debug, Default)]
pub struct Project {
    pub working_directory: PathBuf,
    /// The folder of `surec.toml`, or else of the git repository, or else the working directory.
    pub root: PathBuf,
    pub repository: Option<PathBuf>,
    pub config_file: Option<PathBuf>,
    pub config: Config,
}

impl Project {
    /// Reads the named settings, or the nearest `surec.toml` within the repository.
    pub fn locate(working_directory: PathBuf, config_file: Option<&Path>) -> Result<Project, String> {
        let repository = git::repository_of(&working_directory).map(Path::to_owned);
        let config_file = config_file.map(|file| resolve(&working_directory, file)).or_else(|| {
            let within = |folder: &&Path| repository.as_ref().is_none_or(|top| folder.starts_with(top));
            working_directory
                .ancestors()
                .take_while(within)
                .map(|folder| folder.join(CONFIG_FILE))
                .find(|file| file.exists())
        });
        let config = match &config_file {
            Some(file) => Config::read(shorten(&working_directory, file))?,
            None => Config::default(),
        };
        let root =
            config_file.as_deref().and_then(Path::parent).or(repository.as_deref()).unwrap_or(&working_directory);
        Ok(Project { root: root.to_owned(), working_directory, repository, config_file, config })
    }

    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        resolve(&self.working_directory, path)
    }

    /// The same from any working directory.
    pub fn path_from_root(&self, file: &str) -> String {
        shorten(&self.root, &self.absolute(file)).to_string_lossy().into_owned()
    }

    /// As a code host knows the file: from the top of the repository, with links resolved.
    pub fn path_in_repository(&self, file: &str) -> String {
        let top = self.repository.as_ref().unwrap_or(&self.root);
        shorten(top, &identity(&self.absolute(file))).to_string_lossy().into_owned()
    }

    pub fn matches(&self, patterns: &Patterns, file: impl AsRef<Path>) -> bool {
        patterns.matches(&self.root, &self.absolute(file))
    }
}
