//! Csmith's programs have no undefined behaviour. So the interpreter must give gcc's checksum, no check of that may be
//! `violated`, and the verifier must not prove that the checksum is another.

use crate::campaign::{self, CRASH, Tally, UNLIKE_GCC, WRONG_PROVED, WRONG_VIOLATED};
use crate::program::Lowered;
use std::path::Path;
use std::process::Command;
use surec::checks::Check;
use surec::interp::{Outcome, Value};
use surec::ir::SiteRef;
use surec::settings::Settings;
use surec::verdict::Verdict;
use surec::witness::Inputs;

/// A `volatile` that the program never stores to is hardware to surec.
const OPTIONS: &str =
    "--no-argc --no-volatiles --no-volatile-pointers --max-funcs 4 --max-block-depth 3 --max-array-dim 2";
const TARGETS: [&str; 3] = ["-m64", "-m32", "-funsigned-char"];
/// A run that the interpreter finishes, or sees repeat itself, takes gcc's code a few milliseconds.
const ENDLESS_SECONDS: &str = "0.2";
const PATIENT_SECONDS: &str = "60";
const TOO_LONG: &str = "too long";
const AGREES: &str = "agree";

/// Stands for `csmith.h`, with a cheaper checksum.
const RUNTIME: &str = "\
#include <limits.h>
#include <stdint.h>
#include <float.h>
int printf(const char *, ...);
float fabsf(float), ldexpf(float, int);
double fabs(double), ldexp(double, int);
#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define FUNC_NAME(name) (safe_##name)
#include <csmith/safe_math.h>
static uint32_t crc32_context;
static void mix(uint64_t value) { crc32_context = crc32_context * 31u + (uint32_t)value + (uint32_t)(value >> 32); }
#define transparent_crc(value, name, flag) mix(value)
#define platform_main_begin()
#define crc32_gentab()
#ifdef __SUREC__
#include <surec.h>
#define platform_main_end(sum, flag) DENIAL; return (sum) >> 1
#else
#define platform_main_end(sum, flag) printf(\"%u\", (unsigned)(sum) >> 1)
#endif
";

fn output(folder: &Path, program: &str, arguments: &[&str]) -> Option<String> {
    let ran = Command::new(program).args(arguments).current_dir(folder).output().expect(program);
    ran.status.success().then(|| String::from_utf8(ran.stdout).unwrap())
}

/// The program's checksum, if it ends in time.
fn native_checksum(folder: &Path, target: &str, seconds: &str) -> Option<u32> {
    output(folder, "gcc", &["-w", "-pipe", target, "program.c"]).expect("gcc compiles the program");
    output(folder, "timeout", &[seconds, "./a.out"]).map(|printed| printed.parse().unwrap())
}

/// How the program counts. A fault comes with its details.
fn judge(seed: u64, folder: &Path) -> Result<&'static str, (&'static str, String)> {
    let (number, target) = (seed.to_string(), TARGETS[seed as usize % TARGETS.len()]);
    let options: Vec<&str> = OPTIONS.split(' ').chain(["--seed", &number]).collect();
    let source = output(folder, "csmith", &options).expect("csmith runs").replace("#include \"csmith.h\"", RUNTIME);
    std::fs::write(folder.join("program.c"), &source).unwrap();

    let mut settings = Settings { unroll: 8, ..Settings::default() };
    settings.checks.remove(Check::UnsignedSub);
    let read = |denial: &str| Lowered::read(&source, &[target, denial], &settings).map_err(|errors| (CRASH, errors));
    let lowered = read("-DDENIAL=")?;
    let outcome = lowered.run("main", &Inputs::default()).outcome;
    let is_endless = |path: &[SiteRef]| lowered.program.site(path[path.len() - 1]).check == Check::Termination;
    let native = match &outcome {
        Outcome::OutOfSteps => return Ok(TOO_LONG),
        Outcome::Failed { path, .. } if is_endless(path) => match native_checksum(folder, target, ENDLESS_SECONDS) {
            None => return Ok(TOO_LONG),
            ended => ended,
        },
        _ => native_checksum(folder, target, PATIENT_SECONDS),
    };
    let Some(expected) = native.filter(|&sum| outcome == Outcome::Returned(Some(Value::Int(sum.into())))) else {
        let found = lowered.show(&outcome);
        return Err((UNLIKE_GCC, format!("gcc {target} gives {native:?}, but the interpreter: {found}")));
    };

    let lowered = read(&format!("-DDENIAL=uint32_t seen = ~crc32_context >> 1; _ecv_assert(seen != {expected})"))?;
    let (mut other_findings, mut is_denied) = (0, false);
    for result in surec::verify::verify(&lowered.program, &settings, None, &|_| {}) {
        result.internal_error.map_or(Ok(()), |error| Err((CRASH, error)))?;
        for obligation in &result.obligations {
            let site = lowered.program.site(SiteRef { function: result.function, site: obligation.site });
            match (&obligation.verdict, site.written) {
                // Csmith does not promise that loops end, and one may be endless on arguments that `main` never gives.
                (Verdict::Violated(example), false)
                    if site.check == Check::Termination && !lowered.program.function(example.entry).is_main() =>
                {
                    other_findings += 1;
                }
                (Verdict::Violated(_), false) => {
                    let (check, line) = (site.check.name(), site.loc.line);
                    return Err((WRONG_VIOLATED, format!("{check} on line {line} with {target}")));
                }
                (Verdict::Unproved { .. }, false) => other_findings += 1,
                (Verdict::Proved | Verdict::Required, true) => is_denied = true,
                _ => {}
            }
        }
    }
    // A call with a finding may break an inferred precondition, and nothing is promised after that.
    if is_denied && other_findings == 0 {
        return Err((WRONG_PROVED, format!("another checksum with {target}")));
    }
    Ok(AGREES)
}

#[test]
fn csmith_programs_run_as_under_gcc_and_violate_nothing() {
    if output(Path::new("."), "sh", &["-c", "command -v csmith"]).is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI must have csmith");
        return eprintln!("skipped: csmith is not installed");
    }
    let tally = campaign::judge_all(6, |seed| {
        let folder = tempfile::tempdir().unwrap();
        Tally::of(judge(seed, folder.path()).unwrap_or_else(|(fault, details)| {
            eprintln!("seed {seed}: {fault}: {details} ({})", folder.keep().join("program.c").display());
            fault
        }))
    });
    assert!(tally.count(AGREES) >= tally.count(TOO_LONG));
}
