//! Csmith's programs have no undefined behaviour. So the interpreter must give gcc's checksum, nothing may be
//! `violated`, and the verifier must not prove that the checksum is another.

use crate::program::Lowered;
use crate::random::seeds;
use rayon::prelude::*;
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
const STACK_BYTES: usize = 256 << 20;

/// Stands for `csmith.h`, with a cheaper checksum.
const RUNTIME: &str = "\
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <float.h>
#include <math.h>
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

/// Whether the program was judged; one that runs for long is not.
fn judge(seed: u64, folder: &Path) -> Result<bool, String> {
    let (number, target) = (seed.to_string(), TARGETS[seed as usize % TARGETS.len()]);
    let options: Vec<&str> = OPTIONS.split(' ').chain(["--seed", &number]).collect();
    let source = output(folder, "csmith", &options).ok_or("csmith failed")?.replace("#include \"csmith.h\"", RUNTIME);
    std::fs::write(folder.join("program.c"), &source).unwrap();
    output(folder, "gcc", &["-w", target, "program.c"]).ok_or("gcc failed")?;
    let Some(printed) = output(folder, "timeout", &["1", "./a.out"]) else { return Ok(false) };
    let expected: u32 = printed.parse().unwrap();

    let mut settings = Settings { unroll: 8, ..Settings::default() };
    settings.checks.remove(Check::UnsignedSub);
    let lowered = Lowered::read(&source, &[target, "-DDENIAL="], &settings)?;
    match lowered.run("main", &Inputs::default()).outcome {
        Outcome::Returned(Some(Value::Int(found))) if found == i128::from(expected) => {}
        Outcome::OutOfSteps => return Ok(false),
        other => return Err(format!("gcc {target} gives {expected}, but the interpreter: {}", lowered.show(&other))),
    }

    let denial = format!("-DDENIAL=uint32_t seen = ~crc32_context >> 1; _ecv_assert(seen != {expected})");
    let lowered = Lowered::read(&source, &[target, &denial], &settings)?;
    let (mut other_findings, mut is_denied) = (0, false);
    for result in surec::verify::verify(&lowered.program, &settings, None, &|_| {}) {
        result.internal_error.map_or(Ok(()), Err)?;
        for obligation in &result.obligations {
            let site = lowered.program.site(SiteRef { function: result.function, site: obligation.site });
            match (&obligation.verdict, site.written) {
                (Verdict::Violated(_), false) => {
                    return Err(format!("{} is violated on line {} with {target}", site.check.name(), site.loc.line));
                }
                (Verdict::Unproved { .. }, false) => other_findings += 1,
                (Verdict::Proved | Verdict::Required, true) => is_denied = true,
                _ => {}
            }
        }
    }
    // A call with a finding may break an inferred precondition, and nothing is promised after that.
    if is_denied && other_findings == 0 { Err(format!("another checksum is proved with {target}")) } else { Ok(true) }
}

#[test]
fn csmith_programs_run_as_under_gcc_and_violate_nothing() {
    if output(Path::new("."), "sh", &["-c", "command -v csmith"]).is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI must have csmith");
        return eprintln!("skipped: csmith is not installed");
    }
    let judge_seed = |seed| {
        let folder = tempfile::tempdir().unwrap();
        let judged = judge(seed, folder.path());
        judged.map_err(|fault| eprintln!("seed {seed}: {fault} ({})", folder.keep().join("program.c").display()))
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().unwrap();
    let all: Vec<Result<bool, ()>> = pool.install(|| seeds(6).into_par_iter().map(judge_seed).collect());
    let count = |wanted| all.iter().filter(|&&each| each == wanted).count();
    eprintln!(
        "{} Csmith programs agree, {} run too long, {} show a fault",
        count(Ok(true)),
        count(Ok(false)),
        count(Err(()))
    );
    assert!(count(Err(())) == 0 && count(Ok(true)) >= count(Ok(false)));
}
