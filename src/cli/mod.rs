//! The command line: options, the commands that they start, and exit statuses.

mod analysis;
mod check;
mod explain;
mod headers;
mod hook;
mod infer;
mod init;
mod instance;
mod instrument;
mod jobs;
mod options;
mod output;
mod replay;
mod report;
mod rules;
mod session;
mod timings;
mod trial;

use clap::{CommandFactory, Parser};
use options::{Cli, Command, HookCommand};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::Mutex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Clean = 0,
    Findings = 1,
    /// Bad usage, or input that could not be read.
    Trouble = 2,
}

/// An error is a message for the user, and means [`Status::Trouble`].
type Outcome = Result<Status, String>;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// To be called before the process opens any file.
pub fn main() -> ExitCode {
    let jobserver = jobs::Jobserver::inherit();
    quieten_panics();
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(&jobserver))).unwrap_or_else(|_| {
        Err(format!("internal error: {}", LAST_PANIC.lock().map(|text| text.clone()).unwrap_or_default()))
    });
    let status = outcome.unwrap_or_else(|message| {
        output::note(&format!("surec: error: {message}"));
        Status::Trouble
    });
    crate::logic::self_check::summary().inspect(|summary| output::note(summary));
    ExitCode::from(status as u8)
}

/// A panic is caught, and reported as an error in the function that caused it.
fn quieten_panics() {
    let standard = panic::take_hook();
    let is_wanted = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
    panic::set_hook(Box::new(move |info| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = info.to_string().replace('\n', " ");
        }
        if is_wanted {
            standard(info);
        }
    }));
}

fn run(jobserver: &jobs::Jobserver) -> Outcome {
    match Cli::parse().command {
        Command::Check(options) => check::check(options, jobserver),
        Command::Infer { diff: false, write: false, analysis } => infer::infer(analysis, jobserver),
        Command::Infer { write, analysis, .. } => infer::annotate(write, analysis, jobserver),
        Command::Explain { place, analysis } => explain::explain(&place, analysis, jobserver),
        Command::Replay { place, check, analysis } => replay::replay(&place, check, analysis, jobserver),
        Command::Instance { function, expr, analysis } => instance::instance(&function, &expr, analysis, jobserver),
        Command::Instrument { file, inferred, analysis } => {
            instrument::instrument(&file, inferred, analysis, jobserver)
        }
        Command::Report { output, baseline, analysis } => report::report(&output, &baseline, analysis, jobserver),
        Command::Headers { write } => headers::headers(write.as_deref()),
        Command::Init => init::init(),
        Command::Hook(HookCommand::Install { arguments }) => hook::install(&arguments),
        Command::Rules { name, markdown } => rules::rules(name, markdown),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "surec", &mut script);
            output::print(&script).map(|()| Status::Clean)
        }
    }
}

fn working_directory() -> Result<std::path::PathBuf, String> {
    std::env::current_dir().map_err(|error| format!("cannot find the working directory: {error}"))
}
