//! The commands and their options. The doc comments are the `--help` text.

use crate::checks::{Check, CheckGroup, CheckSet};
use crate::disk::identity;
use crate::frontend;
use crate::project::{Config, Project, Request, Threshold};
use crate::report::formats::Format;
use crate::settings::Settings;
use crate::verify::Shard;
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub static VERSIONS: LazyLock<String> =
    LazyLock::new(|| format!("{} (Z3 {})", env!("CARGO_PKG_VERSION"), z3::full_version().trim_start_matches("Z3 ")));

const EXIT_STATUS: &str = "Exit status: 0 no findings; 1 findings; 2 bad usage, or input that could not be read.";

#[derive(Parser)]
#[command(name = "surec", version, long_version = VERSIONS.as_str(), about, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Verify files or folders as one program
    #[command(after_help = EXIT_STATUS, args_override_self = true)]
    Check(CheckOptions),
    /// Print inferred contracts, invariants and variants as annotations
    Infer {
        /// Show them as a patch to the source
        #[arg(long)]
        diff: bool,
        /// Put them into the source
        #[arg(long, conflicts_with = "diff")]
        write: bool,
        #[command(flatten)]
        analysis: AnalysisOptions,
    },
    /// Show why the obligations on a line hold or fail, step by step
    Explain {
        #[arg(value_name = "FILE:LINE")]
        place: SourceLine,
        #[command(flatten)]
        analysis: AnalysisOptions,
    },
    /// Print a C program that makes the violation on a line happen
    Replay {
        #[arg(value_name = "FILE:LINE")]
        place: SourceLine,
        /// Which of the line's violations
        #[arg(long)]
        check: Option<Check>,
        #[command(flatten)]
        analysis: AnalysisOptions,
    },
    /// Find inputs that meet a function's precondition and make a condition true on return
    Instance {
        /// Its name, or FILE:NAME
        function: String,
        /// As in a `post` clause, with `result` and `old`
        #[arg(allow_hyphen_values = true)]
        expr: String,
        #[command(flatten)]
        analysis: AnalysisOptions,
    },
    /// Print a file with its contracts turned into run-time checks
    Instrument {
        file: PathBuf,
        /// Check the inferred preconditions too
        #[arg(long)]
        inferred: bool,
        #[command(flatten)]
        analysis: AnalysisOptions,
    },
    /// Write a MISRA-style compliance report, as HTML, CSV and Markdown
    Report {
        /// The folder to write to
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        baseline: BaselineOptions,
        #[command(flatten)]
        analysis: AnalysisOptions,
    },
    /// Print the folder of the annotation headers, for -I
    Headers {
        /// Copy them into this folder instead
        #[arg(long, value_name = "DIR")]
        write: Option<PathBuf>,
    },
    /// Write a starting surec.toml
    Init,
    /// Check each commit before git makes it
    #[command(subcommand)]
    Hook(HookCommand),
    /// List the checks, or describe one
    Rules {
        name: Option<Check>,
        /// Print the reference page
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone)]
pub struct SourceLine {
    pub file: PathBuf,
    pub line: u32,
}

impl std::str::FromStr for SourceLine {
    type Err = &'static str;

    /// A column after the line, as in a finding, is passed over.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let split = |text| str::rsplit_once(text, ':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)));
        let last = split(text).ok_or("expected FILE:LINE, such as main.c:12")?;
        let (file, line) = split(last.0).unwrap_or(last);
        Ok(SourceLine { file: file.into(), line })
    }
}

#[derive(Subcommand)]
pub enum HookCommand {
    /// Add a pre-commit hook that runs `surec check --staged`. An existing hook is never replaced
    Install {
        /// More arguments for `surec check`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

#[derive(Args)]
pub struct CheckOptions {
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[arg(long, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
    /// The mildest verdict that gives exit status 1 [default: unproved]
    #[arg(long, value_name = "VERDICT")]
    pub fail_on: Option<Threshold>,
    #[command(flatten)]
    pub baseline: BaselineOptions,
    /// Accept today's findings and preconditions, by recording them in this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    pub write_baseline: Option<PathBuf>,
    /// Judge what is staged in git, not the work tree
    #[arg(long)]
    pub staged: bool,
    /// Print a stage's output, and verify nothing
    #[arg(long, value_name = "STAGE")]
    pub dump: Option<Stage>,
    /// Verify part K of N into the cache, and report nothing; a run without it then reports on all
    #[arg(long, value_name = "K/N", value_parser = shard, conflicts_with_all = ["dump", "write_baseline", "no_cache"])]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub analysis: AnalysisOptions,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let numbers = text.split_once('/').and_then(|(part, count)| Some((part.parse().ok()?, count.parse().ok()?)));
    match numbers {
        Some((part @ 1.., count)) if part <= count => Ok(Shard { index: part - 1, count }),
        _ => Err("expected K/N, where K is from 1 to N, such as 2/4"),
    }
}

#[derive(Args)]
pub struct BaselineOptions {
    /// Accept the findings that this file records [default: surec.baseline, if the project has one]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Use no baseline
    #[arg(long, conflicts_with = "baseline")]
    pub no_baseline: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Stage {
    /// The compiler command for each file
    Commands,
    /// The control-flow graphs
    Ir,
}

/// What every command that reads C takes.
#[derive(Args)]
pub struct AnalysisOptions {
    /// C files, and folders to search for them [default: the sources in surec.toml, or .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The flags that the build gives the compiler
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    build_flags: Vec<OsString>,

    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR", help_heading = "Input")]
    include: Vec<OsString>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Input")]
    define: Vec<OsString>,
    /// Undefine a macro, after every -D
    #[arg(short = 'U', value_name = "NAME", help_heading = "Input")]
    undefine: Vec<OsString>,
    /// The compiler that preprocesses, and whose target is used [default: $CC, or cc]
    #[arg(long, value_name = "COMPILER", help_heading = "Input")]
    cc: Option<OsString>,
    /// Take files and flags from this compile_commands.json, or from the one in this folder
    #[arg(short = 'p', long, value_name = "PATH", help_heading = "Input")]
    compile_commands: Option<PathBuf>,
    /// Read settings from this file [default: the nearest surec.toml]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub config: Option<PathBuf>,

    /// Turn these checks on; `surec rules` lists them
    #[arg(long, value_name = "CHECK,..", value_delimiter = ',', help_heading = "Checks")]
    enable: Vec<CheckGroup>,
    /// Turn these checks off
    #[arg(long, value_name = "CHECK,..", value_delimiter = ',', help_heading = "Checks")]
    disable: Vec<CheckGroup>,
    /// Run only these checks, `unsupported` and `budget`
    #[arg(long, value_name = "CHECK,..", value_delimiter = ',', help_heading = "Checks")]
    only: Vec<CheckGroup>,
    /// Unroll loops and recursion this deep [default: 100]
    #[arg(long, value_name = "N", help_heading = "Checks")]
    unroll: Option<u32>,
    /// Bound the sizes of input arrays in a search for counterexamples
    #[arg(long, value_name = "N", help_heading = "Checks")]
    max_size: Option<u64>,
    /// Infer no preconditions: every one must be written
    #[arg(long, help_heading = "Checks")]
    require_contracts: bool,
    /// Assume that allocation succeeds
    #[arg(long, help_heading = "Checks")]
    malloc_never_fails: bool,

    /// Use this many threads [default: what make's jobserver gives, or one for each core]
    #[arg(short, long, value_name = "N", help_heading = "Speed")]
    pub jobs: Option<NonZeroUsize>,
    /// Neither read nor write the cache
    #[arg(long, help_heading = "Speed")]
    pub no_cache: bool,
    /// Keep the cache here [default: $SUREC_CACHE_DIR, or ~/.cache/surec]
    #[arg(long, value_name = "DIR", help_heading = "Speed")]
    pub cache_dir: Option<PathBuf>,
    /// Print which stages and functions took longest, on standard error
    #[arg(long, help_heading = "Speed")]
    pub timings: bool,
}

impl AnalysisOptions {
    /// Makes sure that the file is among those that are read.
    pub fn include_path(&mut self, file: &Path) {
        self.paths.push(file.to_owned());
    }

    /// With no path, a C file is read alone unless it is among a project's sources. Says whether it is.
    pub fn default_to(&mut self, file: &Path, directory: &Path) -> Result<bool, String> {
        if !self.paths.is_empty() || file.extension().is_some_and(|suffix| suffix == "h") {
            return Ok(false);
        }
        let (project, request) = (Project::locate(directory.to_owned(), self.config.as_deref())?, self.request());
        let sought = identity(&project.absolute(file));
        let is_sought = |command: &frontend::Command| identity(&command.directory.join(&command.file)) == sought;
        let is_alone = !(project.is_described(&request)
            && project.plan(&request, &Path::to_owned)?.commands.iter().any(is_sought));
        self.paths.extend(is_alone.then(|| file.to_owned()));
        Ok(is_alone)
    }

    pub fn request(&self) -> Request {
        let lists = [("-I", &self.include), ("-D", &self.define), ("-U", &self.undefine)];
        let flags = lists
            .into_iter()
            .flat_map(|(flag, values)| values.iter().flat_map(move |value| [flag.into(), value.clone()]));
        Request {
            paths: self.paths.clone(),
            compiler: self.cc.clone(),
            database: self.compile_commands.clone(),
            preprocessor_flags: flags.collect(),
            build_flags: self.build_flags.clone(),
        }
    }

    /// The checks that are on, where `more` are on by default too.
    pub fn checks(&self, config: &Config, more: &[CheckGroup]) -> Result<CheckSet, String> {
        let defaults = choose(CheckSet::default(), &[], more, &[])?;
        let configured = choose(defaults, &config.only, &config.enable, &config.disable)?;
        choose(configured, &self.only, &self.enable, &self.disable)
    }

    /// The command line overrides `surec.toml`.
    pub fn settings(&self, config: &Config) -> Result<Settings, String> {
        let defaults = Settings::default();
        Ok(Settings {
            checks: self.checks(config, &[])?,
            unroll: self.unroll.or(config.unroll).unwrap_or(defaults.unroll),
            max_size: self.max_size.or(config.max_size),
            require_contracts: self.require_contracts || config.require_contracts,
            malloc_never_fails: self.malloc_never_fails || config.malloc_never_fails,
            wrapping_types: config.wrapping_types.clone(),
            ..defaults
        })
    }
}

fn choose(
    start: CheckSet,
    only: &[CheckGroup],
    enable: &[CheckGroup],
    disable: &[CheckGroup],
) -> Result<CheckSet, String> {
    let mut checks = if only.is_empty() { start } else { CheckSet::from_iter([Check::Unsupported, Check::Budget]) };
    only.iter().chain(enable).flat_map(|group| &group.0).for_each(|&check| checks.insert(check));
    disable.iter().flat_map(|group| &group.0).for_each(|&check| checks.remove(check));
    match [Check::Unsupported, Check::Budget].into_iter().find(|&check| !checks.contains(check)).map(Check::name) {
        Some(name) => Err(format!("`{name}` cannot be disabled; put `// surec: allow({name}) REASON` on the line")),
        None => Ok(checks),
    }
}
