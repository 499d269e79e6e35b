//! Generated programs must give the same checksum under gcc and in the interpreter.
//!
//! `SUREC_SOAK=N` runs N times as many, and `SUREC_FIRST_SEED` moves them.
//! A program that differs is kept, and its path is printed.

#[path = "../support/campaign.rs"]
mod campaign;
mod csmith;
mod expressions;
mod formats;
mod generator;
#[path = "../support/program.rs"]
mod program;
#[path = "../support/random.rs"]
mod random;
mod statements;
mod types;

use program::Lowered;
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;
use surec::checks::Check;
use surec::interp::{Outcome, Value};
use surec::settings::Settings;
use surec::witness::Inputs;

const DRIVER: &str = "#include <stdio.h>\nint main(void) { printf(\"%llu\", checksum()); }\n";

fn native_checksum(source: &str, folder: &Path) -> u64 {
    let (file, binary) = (folder.join("native.c"), folder.join("native"));
    std::fs::write(&file, format!("{source}{DRIVER}")).unwrap();
    let built = Command::new("gcc").arg("-w").arg(file).arg("-o").arg(&binary).arg("-lm").output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    String::from_utf8(Command::new(binary).output().unwrap().stdout).unwrap().parse().unwrap()
}

/// How the two differ on this seed, if they do.
fn difference(seed: u64) -> Option<String> {
    let (source, folder) = (generator::program(seed), tempfile::tempdir().unwrap());
    let expected = native_checksum(&source, folder.path());
    let mut settings = Settings::default();
    settings.checks.remove(Check::UnsignedSub);
    let lowered = Lowered::new(&source, &[], &settings);
    let outcome = lowered.run("checksum", &Inputs::default()).outcome;
    (outcome != Outcome::Returned(Some(Value::Int(expected.into())))).then(|| {
        let (found, kept) = (lowered.show(&outcome), folder.keep().join("native.c"));
        format!("seed {seed}: gcc gives {expected}, but the interpreter: {found} ({})", kept.display())
    })
}

#[test]
fn the_interpreter_agrees_with_gcc() {
    let differences: Vec<String> = random::seeds(48).into_par_iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
