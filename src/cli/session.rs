//! What every command that reads C sets up: the project, its files, settings, threads and cache.

use super::jobs::{Jobserver, Workers};
use super::options::{AnalysisOptions, BaselineOptions};
use super::output::note;
use super::timings::Timings;
use super::{analysis, working_directory};
use crate::cache::Store;
use crate::disk::{resolve, shorten};
use crate::project::staged::Staged;
use crate::project::{BASELINE_FILE, Plan, Project};
use crate::report::assemble::remark;
use crate::report::baseline::Baseline;
use crate::report::{Detail, Place, Remark, Report, policy};
use crate::settings::Settings;
use std::env;
use std::path::{Path, PathBuf};

const DEFAULT_CACHE_MEGABYTES: u64 = 512;

pub struct Session {
    pub project: Project,
    pub plan: Plan,
    pub settings: Settings,
    pub workers: Workers,
    pub store: Option<Store>,
    pub timings: Timings,
    shows_timings: bool,
    /// Holds the copy of the staged files, if the working directory has moved into one.
    _staged: Option<Staged>,
}

impl Session {
    pub fn start(options: &AnalysisOptions, only_staged: bool, jobserver: &Jobserver) -> Result<Session, String> {
        let (timings, launched_in) = (Timings::start(), working_directory()?);
        let staged = only_staged.then(|| Staged::prepare(&launched_in)).transpose()?;
        let relocate = |path: &Path| staged.as_ref().map_or_else(|| path.to_owned(), |staged| staged.relocate(path));
        if staged.is_some() {
            env::set_current_dir(relocate(&launched_in)).map_err(|error| format!("nothing is staged here: {error}"))?;
        }

        let project = Project::locate(working_directory()?, options.config.as_deref().map(relocate).as_deref())?;
        let config = &project.config;
        let settings = options.settings(config)?;
        let mut request = options.request();
        request.paths.iter_mut().for_each(|path| *path = relocate(path));
        let mut plan = project.plan(&request, &relocate)?;
        if let Some(staged) = &staged {
            staged.adapt(&mut plan.commands)?;
        }

        let folder = options.cache_dir.as_ref().map(|folder| resolve(&launched_in, folder));
        let folder =
            folder.or_else(|| Some(resolve(&project.root, config.cache_dir.as_ref()?))).or_else(default_cache_folder);
        let byte_limit = config.cache_megabytes.unwrap_or(DEFAULT_CACHE_MEGABYTES).saturating_mul(1 << 20);
        let store = folder
            .filter(|_| !options.no_cache && !config.no_cache)
            .and_then(|folder| Store::open(&folder, byte_limit));
        let workers = jobserver.workers(options.jobs.or(config.jobs))?;
        Ok(Session {
            project,
            plan,
            settings,
            workers,
            store,
            timings,
            shows_timings: options.timings,
            _staged: staged,
        })
    }

    /// Verifies the program, and applies the baseline and then the project's policy.
    pub fn report(&self, baseline: Option<Baseline>, detail: Detail) -> Report {
        let (commands, directory) = (&self.plan.commands, &self.project.working_directory);
        let mut report = self.workers.pool.install(|| analysis::run(self, detail));
        report.errors.extend(self.plan.errors.iter().map(|error| remark(directory, error)));
        report.warnings.extend(self.plan.warnings.iter().map(|warning| remark(directory, warning)));
        self.timings.stage("baseline and deviations", || {
            if let Some(baseline) = baseline {
                baseline.apply(&mut report, &self.project, self.settings.checks);
            }
            policy::apply(&mut report, &self.project, self.settings.checks);
        });

        if report.functions.is_empty() && report.errors.is_empty() {
            let missing = if commands.is_empty() { "C files were" } else { "function to report on was" };
            let place = Place { file: ".".to_owned(), ..Place::default() };
            report.errors.push(Remark { place, message: format!("nothing was verified: no {missing} found") });
        }
        report
    }

    pub fn baseline(&self, options: &BaselineOptions) -> Result<Option<Baseline>, String> {
        let project = &self.project;
        let file = options.baseline.clone().or_else(|| Some(resolve(&project.root, project.config.baseline.as_ref()?)));
        let file = file.or_else(|| Some(project.root.join(BASELINE_FILE)).filter(|file| file.exists()));
        let Some(file) = file.filter(|_| !options.no_baseline) else { return Ok(None) };
        let name = shorten(&project.working_directory, &file).display();
        let text = std::fs::read_to_string(&file).map_err(|error| format!("cannot read {name}: {error}"))?;
        Baseline::parse(&text).map(Some).map_err(|(line, message)| format!("{name}:{line}: {message}"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.store.iter().for_each(Store::trim);
        if self.shows_timings {
            note(&self.timings.table());
        }
    }
}

fn default_cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("SUREC_CACHE_DIR").or_else(|| Some(shared()?.join("surec")))
}
