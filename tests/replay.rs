//! Replays each violation that `tests/cases` marks, builds it as its first comment says, and runs it.

use rayon::prelude::*;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use walkdir::WalkDir;

const SUREC: &str = env!("CARGO_BIN_EXE_surec");

struct Violation {
    case: PathBuf,
    flags: Vec<String>,
    place: String,
    check: String,
    /// The check that fails in the end, in a callee for a precondition.
    cause: String,
}

enum Outcome {
    FailsAtLine,
    RunsClean,
    Other(String),
}

fn surec(arguments: &[&str], case: &Path, flags: &[String]) -> Output {
    let mut command = Command::new(SUREC);
    command.args(arguments).arg(case.file_name().unwrap()).arg("--no-cache").args(flags);
    command.current_dir(case.parent().unwrap()).output().unwrap()
}

fn violations(case: &Path) -> Vec<Violation> {
    let files = WalkDir::new(case).sort_by_file_name().into_iter().flatten().filter(|entry| entry.path().is_file());
    let text: String =
        files.map(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned()).collect();
    let flags = text.lines().filter_map(|line| shlex::split(line.split_once("// flags:")?.1)).flatten();
    let flags: Vec<String> = flags.collect();
    let report: Value = serde_json::from_slice(&surec(&["check", "--format", "json"], case, &flags).stdout).unwrap();
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    let obligations = report["obligations"].as_array().unwrap().iter();
    let mut found: Vec<_> = obligations
        .filter(|each| each["verdict"] == "violated")
        .map(|each| Violation {
            case: case.to_owned(),
            flags: flags.clone(),
            place: format!("{}:{}", word(&each["file"]), each["line"]),
            check: word(&each["check"]),
            cause: word(each["origin"].get("check").unwrap_or(&each["check"])),
        })
        .collect();
    found.retain(|violation| violation.cause != "termination");
    found.dedup_by(|a, b| (&a.place, &a.check) == (&b.place, &b.check));
    found
}

fn replay(violation: &Violation) -> Outcome {
    let arguments = ["replay", "--check", &violation.check, &violation.place];
    let program = String::from_utf8(surec(&arguments, &violation.case, &violation.flags).stdout).unwrap();
    let Some(command) = program.lines().next().and_then(|line| line.strip_prefix("/* ")) else {
        return Outcome::Other("no program".to_owned());
    };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("replay.c"), &program).unwrap();
    let ran = Command::new("timeout").args(["120", "sh", "-c", command]).current_dir(&folder).output().unwrap();
    let errors = String::from_utf8_lossy(&ran.stderr);
    // What follows the first stack trace says where objects were made.
    let report = errors.split("\n\n").next().unwrap_or_default();
    let names_line =
        report.split(&violation.place).skip(1).any(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()));
    match ran.status.success() {
        true => Outcome::RunsClean,
        false if names_line && folder.path().join("replay").exists() => Outcome::FailsAtLine,
        false => Outcome::Other(errors.lines().take(8).collect::<Vec<_>>().join("\n")),
    }
}

#[test]
fn violations_fail_at_their_lines() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = std::env::var_os("SUREC_CASES").map_or(root.join("tests/cases"), PathBuf::from);
    let entries = WalkDir::new(folder).min_depth(2).max_depth(2).sort_by_file_name().into_iter().flatten();
    let cases = entries.map(|entry| entry.into_path()).filter(|it| it.is_dir() || it.extension() == Some("c".as_ref()));
    let all: Vec<_> = cases.collect::<Vec<_>>().par_iter().flat_map_iter(|case| violations(case)).collect();
    let outcomes: Vec<_> = all.par_iter().map(replay).collect();

    let manual = std::fs::read_to_string(root.join("docs/replay.md")).unwrap();
    let unseen = manual.split("## What no check sees").nth(1).unwrap();
    let (mut failing, mut undocumented) = (0, 0);
    for (Violation { place, check, cause, .. }, outcome) in all.iter().zip(outcomes) {
        match outcome {
            Outcome::FailsAtLine => failing += 1,
            Outcome::RunsClean => {
                println!("{place}: {check} ({cause}) runs clean");
                undocumented += usize::from(!unseen.contains(&format!("| `{cause}` |")));
            }
            Outcome::Other(errors) => println!("{place}: {check} ({cause}) fails elsewhere:\n{errors}"),
        }
    }
    println!("{failing} of {} violations fail at their lines", all.len());
    assert!(failing > 0 && failing * 100 >= all.len() * 95);
    assert_eq!(undocumented, 0, "docs/replay.md must name each kind that runs clean");
}
