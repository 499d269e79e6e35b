//! Runs C source in the interpreter.

use surec::frontend::{self, Command, Parsed};
use surec::interp::{self, Limits, Outcome, Run, Value};
use surec::ir::{FunctionId, Program, Provenance};
use surec::settings::Settings;
use surec::witness::Inputs;

pub struct Lowered {
    pub program: Program,
}

impl Lowered {
    pub fn new(source: &str, flags: &[&str], settings: &Settings) -> Lowered {
        Lowered::read(source, flags, settings).unwrap()
    }

    /// Gives the errors of a source that has any.
    pub fn read(source: &str, flags: &[&str], settings: &Settings) -> Result<Lowered, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("test.c"), source).unwrap();
        let parsed = frontend::parse_all(&[Command {
            file: "test.c".into(),
            directory: folder.path().to_owned(),
            compiler: vec!["gcc".into()],
            flags: flags.iter().map(Into::into).collect(),
        }]);
        Lowered::of(&parsed, settings)
    }

    pub fn of(parsed: &Parsed, settings: &Settings) -> Result<Lowered, String> {
        let lowered = surec::lower::lower(parsed, settings);
        if parsed.errors.is_empty() && lowered.errors.is_empty() {
            Ok(Lowered { program: lowered.program })
        } else {
            Err(format!("{:?} {:?}", parsed.errors, lowered.errors))
        }
    }

    pub fn function(&self, name: &str) -> FunctionId {
        self.program.function_ids().find(|&id| self.program.function(id).name == name).expect(name)
    }

    pub fn run(&self, name: &str, inputs: &Inputs) -> Run {
        interp::run(&self.program, self.function(name), inputs, Limits { steps: 3_000_000 })
    }

    /// A failure is the check and line of each site on its path, those in the library aside.
    pub fn show(&self, outcome: &Outcome) -> String {
        match outcome {
            Outcome::Returned(Some(Value::Int(value))) => format!("returns {value}"),
            Outcome::Returned(Some(Value::Unknown)) => "returns an unknown value".to_owned(),
            Outcome::Returned(_) => "returns".to_owned(),
            Outcome::Failed { path, detail } => {
                let users = path.iter().filter(|at| self.program.function(at.function).provenance == Provenance::User);
                let sites = users.map(|&at| self.program.site(at));
                let places = sites.map(|site| format!("{} at {}", site.check.name(), site.loc.line));
                format!("fails {}", places.chain(detail.clone()).collect::<Vec<_>>().join(", "))
            }
            Outcome::Inconclusive(reason) => format!("inconclusive: {reason}"),
            Outcome::Stopped => "stops".to_owned(),
            Outcome::Rejected => "rejected".to_owned(),
            Outcome::OutOfSteps => "out of steps".to_owned(),
        }
    }
}
