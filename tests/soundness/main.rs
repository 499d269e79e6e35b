//! No run of a generated program may fail where the verifier has no finding.
//!
//! `SUREC_SOAK=N` runs N times as many programs, and `SUREC_FIRST_SEED` moves them. A program that
//! shows a fault is cut down and kept, and its path is printed.

mod arithmetic;
mod cache;
#[path = "../support/campaign.rs"]
mod campaign;
mod contracts;
mod expressions;
mod generator;
mod idioms;
mod native;
mod oracle;
mod outside;
#[path = "../support/program.rs"]
mod program;
#[path = "../support/random.rs"]
mod random;
mod shrink;
mod statements;
mod structures;

use campaign::Tally;
use oracle::Judgement;

const PROGRAMS: u64 = 20;
/// Compiling with sanitizers takes longer than verifying, so only one program in this many is.
const NATIVE_PERIOD: u64 = 4;

fn judge_seed(seed: u64) -> Tally {
    let template = shrink::viable(generator::program(seed));
    let Judgement { fault, tally } = oracle::judge(&template, seed.is_multiple_of(NATIVE_PERIOD))
        .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    if let Some(fault) = fault {
        let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("unsound-{seed}.c"));
        eprintln!("seed {seed}: {}: {}", fault.kind, fault.details);
        let fault = shrink::smallest(&template, fault);
        std::fs::write(&file, &fault.source).unwrap();
        eprintln!("seed {seed}: {} ({})", fault.details, file.display());
    }
    tally
}

#[test]
fn no_run_fails_without_a_finding() {
    let tally = campaign::judge_all(PROGRAMS, judge_seed);
    // A verifier that gave up on everything, or programs that never failed, would also show no fault.
    let programs = tally.count("programs");
    assert!(tally.count("native runs") > 5 * programs, "{tally:?}");
    assert!(tally.count("cleared sites") > 4 * tally.count("findings"), "{tally:?}");
    assert!(tally.count("judged failures") > 10 * programs && tally.count("denials") > programs, "{tally:?}");
}
