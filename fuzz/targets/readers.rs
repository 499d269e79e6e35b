//! Any bytes, as `surec.toml`, as a baseline and as a compilation database.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use surec::checks::CheckSet;
use surec::project::{Config, Database, Project};
use surec::report::baseline::Baseline;
use surec::report::{Clause, Function, Report};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

/// Its precondition is compared with the one that a baseline records for `f`.
fn report() -> Report {
    let clauses = ["n <= a.lim", "a != NULL", "n > 0 => a[n - 1] in 0..9"];
    let function = Function {
        name: "f".into(),
        parameters: vec!["a".into(), "n".into()],
        pre: clauses.map(|text| Clause { text: text.into(), inferred: true }).into(),
        ..Function::default()
    };
    Report { functions: vec![function], ..Report::default() }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = FOLDER.path().join("input");
    std::fs::write(&file, bytes).unwrap();
    _ = Config::read(&file);
    if let Ok(baseline) = Baseline::parse(&String::from_utf8_lossy(bytes)) {
        baseline.apply(&mut report(), &Project::default(), CheckSet::default());
    }
    // `@FILE` in a command, however it is spelt, would read a file that the fuzzer does not own.
    let names_a_file = bytes.contains(&b'@') || bytes.windows(5).any(|escape| escape == b"u0040");
    if let Ok(database) = Database::read(&file, &Path::to_owned)
        && !names_a_file
    {
        database.0.values().flatten().for_each(|entry| _ = entry.command());
    }
});
