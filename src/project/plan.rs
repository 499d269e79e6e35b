//! From what the user asked for to one compiler command for each file.

use super::database::{self, Database, Entry};
use super::{Project, flags};
use crate::disk::{identity, resolve, shorten};
use crate::frontend::{Command, Flags};
use crate::source::InputError;
use crate::text::counted;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What the command line says about the input.
#[derive(Debug, Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    pub compiler: Option<OsString>,
    pub database: Option<PathBuf>,
    /// `-I`, `-D` and `-U`.
    pub preprocessor_flags: Vec<OsString>,
    /// Those after `--`.
    pub build_flags: Vec<OsString>,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// In the order of their files' paths.
    pub commands: Vec<Command>,
    pub errors: Vec<InputError>,
    pub warnings: Vec<InputError>,
}

fn about(file: &Path, message: String) -> InputError {
    InputError { file: file.to_owned(), line: 0, column: 0, message }
}

fn is_c_file(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "c")
}

impl Project {
    /// `relocate` says where a path that the compilation database names is now found.
    pub fn plan(&self, request: &Request, relocate: &dyn Fn(&Path) -> PathBuf) -> Result<Plan, String> {
        let database_path = self.database_path(request);
        let database = database_path.as_deref().map(|path| Database::read(path, relocate)).transpose()?;
        let mut plan = Plan::default();
        let files = self.select(request, database.as_ref(), &mut plan);

        let chosen =
            request.compiler.as_ref().map(|words| compiler(words.as_bytes(), &self.working_directory)).transpose()?;
        let default = match (&chosen, &self.config.cc) {
            (Some(chosen), _) => chosen.clone(),
            (None, Some(words)) => compiler(words.as_bytes(), &self.root)?,
            (None, None) => compiler(std::env::var_os("CC").unwrap_or_default().as_bytes(), &self.working_directory)?,
        };
        let configured: Vec<_> = self.config.flags.iter().map(OsString::from).collect();
        let configured = flags::anchor(&Flags::select(&configured, &self.root)?.0, &self.root);
        let given = [&request.preprocessor_flags[..], &request.build_flags].concat();
        let given = Flags::select(&given, &self.working_directory)?.0;
        let anchored = flags::anchor(&given, &self.working_directory);

        for (identity, file) in files {
            let Some(entries) = database.as_ref().and_then(|database| database.0.get(&identity)) else {
                plan.commands.push(Command {
                    file: shorten(&self.working_directory, &file).to_owned(),
                    directory: self.working_directory.clone(),
                    compiler: default.clone(),
                    flags: [&configured[..], &given].concat(),
                });
                continue;
            };
            if let Some(mut command) = plan.first_command(&file, entries) {
                command.flags.extend(configured.iter().chain(&anchored).cloned());
                command.compiler = chosen.clone().unwrap_or(command.compiler);
                plan.commands.push(command);
            }
        }
        Ok(plan)
    }

    /// Whether `surec.toml` or a compilation database says what the program's files are.
    pub fn is_described(&self, request: &Request) -> bool {
        self.config_file.is_some() || self.database_path(request).is_some()
    }

    fn database_path(&self, request: &Request) -> Option<PathBuf> {
        let named = request.database.as_ref().map(|path| self.absolute(path));
        named.or_else(|| self.config.compile_commands.as_ref().map(|path| resolve(&self.root, path))).or_else(|| {
            // A build that passes its own flags does not want those of another.
            let folders = request.build_flags.is_empty().then(|| [self.root.clone(), self.root.join("build")])?;
            folders.into_iter().map(|folder| folder.join(database::FILE_NAME)).find(|file| file.is_file())
        })
    }

    /// The absolute paths of the files to analyse, by their identity.
    fn select(&self, request: &Request, database: Option<&Database>, plan: &mut Plan) -> BTreeMap<PathBuf, PathBuf> {
        let starts: Vec<PathBuf> = match (request.paths.as_slice(), self.config.sources.as_slice()) {
            ([], []) if request.database.is_some() || self.config.compile_commands.is_some() => {
                let files = database.into_iter().flat_map(|database| database.0.keys());
                let wanted = files.filter(|file| is_c_file(file) && !self.matches(&self.config.exclude, file));
                return wanted.map(|file| (file.clone(), file.clone())).collect();
            }
            ([], []) if self.config_file.is_some() => vec![self.root.clone()],
            ([], []) => vec![self.working_directory.clone()],
            ([], sources) => sources.iter().map(|path| resolve(&self.root, path)).collect(),
            (paths, _) => paths.iter().map(|path| self.absolute(path)).collect(),
        };
        let mut selected = BTreeMap::new();
        for start in starts {
            let files = match start.metadata() {
                Ok(metadata) if metadata.is_dir() => self.walk(&start, database, plan),
                Ok(_) => vec![start],
                Err(error) => {
                    plan.errors.push(about(&start, format!("cannot read this file: {error}")));
                    continue;
                }
            };
            for file in files {
                selected.entry(identity(&file)).or_insert(file);
            }
        }
        selected
    }

    /// The C files under a folder; if the build compiles some of them, only those.
    fn walk(&self, folder: &Path, database: Option<&Database>, plan: &mut Plan) -> Vec<PathBuf> {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().as_bytes();
            let skipped =
                name.starts_with(b".") || name == b"CMakeFiles" || self.matches(&self.config.exclude, entry.path());
            entry.depth() == 0 || !skipped
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_c_file(entry.path()) => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => {
                    // A cycle of links, or a broken link that is no C file, hides nothing.
                    let path = error.path().unwrap_or(folder);
                    if let Some(cause) = error.io_error().filter(|_| path.is_dir() || is_c_file(path)) {
                        plan.errors.push(about(path, format!("cannot read this: {cause}")));
                    }
                }
            }
        }
        let is_built = |file: &PathBuf| database.is_some_and(|database| database.0.contains_key(&identity(file)));
        let (built, others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_built);
        if built.is_empty() {
            return others;
        }
        if let Some(first) = others.first() {
            let (files, first) = (counted(others.len(), "C file"), shorten(&self.working_directory, first).display());
            let message = format!("left out {files} that the compilation database does not list, such as {first}");
            plan.warnings.push(about(folder, message));
        }
        built
    }
}

impl Plan {
    fn first_command(&mut self, file: &Path, entries: &[Entry]) -> Option<Command> {
        let unusable = |error| self.errors.push(about(file, format!("in the compilation database: {error}")));
        let first = entries.first()?.command().map_err(unusable).ok()?;
        let differs = |other: Command| (&other.compiler, &other.flags) != (&first.compiler, &first.flags);
        if entries[1..].iter().filter_map(|entry| entry.command().ok()).any(differs) {
            let message = "the compilation database compiles this file in several ways; its first entry is used";
            self.warnings.push(about(file, message.to_owned()));
        }
        Some(first)
    }
}

/// A compiler's command, as `$CC` holds it, made to run from any folder.
fn compiler(text: &[u8], directory: &Path) -> Result<Vec<OsString>, String> {
    let whole = resolve(directory, std::ffi::OsStr::from_bytes(text));
    if text.contains(&b'/') && whole.is_file() {
        return Ok(vec![whole.into()]);
    }
    let mut words = flags::without_wrappers(flags::split(text)?);
    if words[0].as_bytes().contains(&b'/') {
        words[0] = resolve(directory, &words[0]).into();
    }
    Ok(words)
}
