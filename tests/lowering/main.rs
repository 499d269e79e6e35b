//! Lowering: what the IR looks like, what it computes next to gcc, and how units link.

mod against_gcc;
mod bad_input;
mod linking;
mod printed;
mod scale;
mod sites;

use surec::frontend::{self, Command};
use surec::interp::{self, Limits, Outcome, Value};
use surec::ir::{Function, FunctionId, Global, Int, Program};
use surec::lower::Lowered;
use surec::settings::Settings;
use surec::witness::Inputs;

/// Each file whose name ends in `.c` is a unit.
fn lower_files(files: &[(&str, &str)], flags: &[&str], settings: &Settings) -> Lowered {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let units = files.iter().filter(|(name, _)| name.ends_with(".c")).map(|(name, _)| Command {
        file: name.into(),
        directory: folder.path().to_owned(),
        compiler: vec!["gcc".into()],
        flags: flags.iter().map(Into::into).collect(),
    });
    let parsed = frontend::parse_all(&units.collect::<Vec<_>>());
    assert_eq!(parsed.errors, []);
    surec::lower::lower(&parsed, settings)
}

fn link(files: &[(&str, &str)]) -> Program {
    let lowered = lower_files(files, &[], &Settings::default());
    assert_eq!(lowered.errors, []);
    lowered.program
}

fn lower(source: &str) -> Program {
    link(&[("test.c", source)])
}

fn id(program: &Program, name: &str) -> FunctionId {
    program.function_ids().find(|&id| program.function(id).name == name).expect(name)
}

fn function<'a>(program: &'a Program, name: &str) -> &'a Function {
    program.function(id(program, name))
}

fn global<'a>(program: &'a Program, name: &str) -> &'a Global {
    program.globals.iter().find(|global| global.name == name).expect(name)
}

/// What a function with no parameters returns.
fn result(program: &Program, name: &str) -> Int {
    match interp::run(program, id(program, name), &Inputs::default(), Limits { steps: 5_000_000 }).outcome {
        Outcome::Returned(Some(Value::Int(value))) => value,
        Outcome::Failed { path, .. } => panic!("{name} fails at {:?}", program.site(path[path.len() - 1])),
        other => panic!("{name}: {other:?}"),
    }
}
