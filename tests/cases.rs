//! Runs surec on each case in `tests/cases/GROUP/`, and compares its verdicts with the case's marks.
//!
//! A case is a C file, or a folder of them that is checked as one program. `// expect: VERDICT CHECK`
//! says that an obligation on its line has that verdict; `fails` stands for `violated` or `unproved`.
//! No other line may have a finding. `// flags: ...` adds arguments.

use libtest_mimic::{Arguments, Failed, Trial};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use walkdir::WalkDir;

/// Verdicts and checks, by file and line.
type Verdicts = BTreeMap<(PathBuf, usize), BTreeSet<(String, String)>>;

#[derive(Deserialize)]
struct Report {
    obligations: Vec<Obligation>,
    errors: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
struct Obligation {
    file: PathBuf,
    line: usize,
    check: String,
    verdict: String,
    allowed: bool,
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let entries = WalkDir::new(&root).min_depth(2).max_depth(2).sort_by_file_name().into_iter().flatten();
    let cases = entries.map(|entry| entry.into_path()).filter(|path| path.is_dir() || has_suffix(path, "c"));
    let trials = cases.map(|case| {
        let name = case.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || run(&case))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|each| each == suffix)
}

fn is_finding(verdict: &str) -> bool {
    matches!(verdict, "violated" | "unproved" | "fails")
}

fn read_marks(case: &Path) -> Result<(Vec<String>, Verdicts), Failed> {
    let (mut flags, mut marks) = (Vec::new(), Verdicts::new());
    for entry in WalkDir::new(case).sort_by_file_name() {
        let file = entry?.into_path();
        if !has_suffix(&file, "c") && !has_suffix(&file, "h") {
            continue;
        }
        for (number, line) in (1..).zip(String::from_utf8_lossy(&std::fs::read(&file)?).lines()) {
            if let Some((_, words)) = line.split_once("// flags:") {
                flags.extend(shlex::split(words).ok_or("a quote is left open in the flags")?);
            }
            for mark in line.split_once("// expect:").into_iter().flat_map(|(_, list)| list.split(',')) {
                let (verdict, check) = mark.trim().split_once(' ').ok_or_else(|| format!("bad mark `{mark}`"))?;
                let place = (file.canonicalize()?, number);
                marks.entry(place).or_default().insert((verdict.to_owned(), check.trim().to_owned()));
            }
        }
    }
    Ok((flags, marks))
}

fn run(case: &Path) -> Result<(), Failed> {
    let (flags, marks) = read_marks(case)?;
    let folder = case.parent().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_surec"))
        .args(["check", "--format", "json", "--no-cache"])
        .arg(case.file_name().unwrap())
        .args(flags)
        .current_dir(folder)
        .output()?;
    let report: Report = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("no JSON: {}", String::from_utf8_lossy(&output.stderr)))?;

    let mut seen = Verdicts::new();
    for obligation in report.obligations.into_iter().filter(|obligation| !obligation.allowed) {
        let place = (folder.join(obligation.file).canonicalize()?, obligation.line);
        seen.entry(place).or_default().insert((obligation.verdict, obligation.check));
    }
    let mut problems: Vec<String> = report.errors.iter().map(|error| format!("error: {error}")).collect();
    let status = i32::from(seen.values().flatten().any(|(verdict, _)| is_finding(verdict)));
    if problems.is_empty() && output.status.code() != Some(status) {
        problems.push(format!("{}, expected {status}", output.status));
    }
    problems.extend(differences(&marks, &seen));
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

fn differences(marks: &Verdicts, seen: &Verdicts) -> Vec<String> {
    let judges_suspects = marks.values().flatten().any(|(_, check)| check == "suspect-contract");
    let nothing = BTreeSet::new();
    let mut problems = Vec::new();
    for place in marks.keys().chain(seen.keys()).collect::<BTreeSet<_>>() {
        let (wanted, got) = (marks.get(place).unwrap_or(&nothing), seen.get(place).unwrap_or(&nothing));
        let mut complain = |text: String| problems.push(format!("{}:{}: {text}", place.0.display(), place.1));
        for (verdict, check) in wanted {
            let verdicts: Vec<_> = got.iter().filter(|(_, each)| each == check).map(|(each, _)| each).collect();
            if !verdicts.iter().any(|each| *each == verdict || (verdict == "fails" && is_finding(each))) {
                complain(format!("expected {verdict} {check}, got {verdicts:?}"));
            }
        }
        for (verdict, check) in got.iter().filter(|(verdict, _)| is_finding(verdict)) {
            let is_marked = wanted.iter().any(|(mark, marked)| marked == check && is_finding(mark));
            if !is_marked && (judges_suspects || check != "suspect-contract") {
                complain(format!("unexpected {verdict} {check}"));
            }
        }
    }
    problems
}
