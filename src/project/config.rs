//! `surec.toml`. `docs/configuration.md` describes its keys.

use crate::checks::{Check, CheckGroup};
use crate::disk::resolve;
use crate::text::unknown_name;
use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub sources: Vec<PathBuf>,
    pub exclude: Patterns,
    pub third_party: Patterns,
    pub compile_commands: Option<PathBuf>,
    pub cc: Option<String>,
    pub flags: Vec<String>,

    pub enable: Vec<CheckGroup>,
    pub disable: Vec<CheckGroup>,
    pub only: Vec<CheckGroup>,
    pub wrapping_types: Vec<String>,
    pub unroll: Option<u32>,
    pub max_size: Option<u64>,
    pub require_contracts: bool,
    pub malloc_never_fails: bool,

    pub fail_on: Option<Threshold>,
    pub baseline: Option<PathBuf>,
    pub jobs: Option<std::num::NonZeroUsize>,
    pub no_cache: bool,
    pub cache_dir: Option<PathBuf>,
    pub cache_megabytes: Option<u64>,

    #[serde(rename = "deviation")]
    pub deviations: Vec<Deviation>,
    #[serde(rename = "guideline")]
    pub guidelines: Vec<Guideline>,
}

/// The mildest verdict that fails a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    Violated,
    #[default]
    Unproved,
}

/// Accepts the findings of one check in some files and functions, and records why.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Deviation {
    pub check: Check,
    #[serde(default)]
    pub files: Patterns,
    #[serde(default)]
    pub functions: Vec<String>,
    pub reason: String,
    pub background: Option<String>,
    pub risks: Option<String>,
    pub approved_by: Option<String>,
}

/// What a project says about one MISRA guideline.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Guideline {
    pub id: String,
    pub category: Option<Category>,
    pub reason: Option<String>,
    /// Another tool, or a review.
    pub enforced_by: Option<String>,
}

/// From the most lenient to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Disapplied,
    Advisory,
    Required,
    Mandatory,
}

/// Files and folders, named from the project's root, with `*`, `**` and `?` as wildcards.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns(Vec<Pattern>);

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(texts: Vec<String>) -> Result<Patterns, String> {
        let parse = |text: &String| {
            Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
                .map_err(|error| format!("`{text}`: {error}"))
        };
        texts.iter().map(parse).collect::<Result<_, _>>().map(Patterns)
    }
}

impl Patterns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(Pattern::as_str)
    }

    /// Whether one names the absolute `path` or a folder that holds it.
    pub(super) fn matches(&self, root: &Path, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.0.iter().any(|pattern| {
            let mut candidates = path.strip_prefix(root).into_iter().flat_map(Path::ancestors);
            path.starts_with(resolve(root, pattern.as_str()))
                || candidates.any(|each| pattern.matches_path_with(each, options))
        })
    }
}

impl Config {
    pub fn read(file: &Path) -> Result<Config, String> {
        let name = file.display();
        let text = std::fs::read_to_string(file).map_err(|error| format!("cannot read {name}: {error}"))?;
        let config: Config = toml::from_str(&text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            format!("{name}:{line}: {}", with_nearest_key(error.message()))
        })?;
        match config.deviations.iter().find(|deviation| deviation.reason.trim().is_empty()) {
            Some(deviation) => Err(format!("{name}: the deviation for `{}` gives no reason", deviation.check.name())),
            None => Ok(config),
        }
    }
}

/// Serde quotes the unknown key and then all the known ones.
fn with_nearest_key(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => unknown_name("key", key, quoted),
        _ => message.to_owned(),
    }
}
