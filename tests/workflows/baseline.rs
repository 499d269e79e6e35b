//! Baselines and `contract-drift`.

use crate::support::*;

#[test]
fn only_new_findings_fail() {
    let project = Sandbox::with(&[("src/a.c", &buggy()), ("surec.toml", "")]);
    project.sh("surec check --write-baseline surec.baseline").exits(0).says("Recorded 1 finding");
    project.write("src/a.c", format!("// moved\n\n{}", buggy().replace("table[i]", "table [\n i ]")));
    project.sh("cd src && surec check").exits(0).says("1 in the baseline");
    project.sh("surec check --no-baseline").exits(1);
}

#[test]
fn a_record_excuses_one_finding() {
    let project = Sandbox::with(&[("a.c", UNMODELLED)]);
    project.sh("surec check --write-baseline surec.baseline").exits(0);
    project.write("a.c", twice_unmodelled());
    project.sh("surec check").exits(1).says("1 unproved").says("1 in the baseline");
}

#[test]
fn a_finding_that_becomes_a_violation_is_new() {
    let project = Sandbox::with(&[("a.c", &buggy())]);
    project.sh("surec check --write-baseline known").exits(0);
    project.sh("surec check --baseline known").exits(0);
    project.write("known", project.read("known").replace("violated", "unproved"));
    project.sh("surec check --baseline known").exits(1);
}

#[test]
fn a_stronger_precondition_is_drift() {
    let source =
        |name: &str, size: u32| format!("int table[{size}];\nint get(unsigned {name}) {{ return table[{name}]; }}\n");
    let project = Sandbox::with(&[("a.c", &source("i", 8))]);
    project.sh("surec check --write-baseline surec.baseline").exits(0);
    project.write("a.c", source("index", 16));
    project.sh("surec check").exits(0);
    project.write("a.c", source("i", 4));
    project.sh("surec check --format gcc").exits(1).says("a.c:2:5: warning: ").says("[contract-drift]");
    project.sh("surec check --disable contract-drift").exits(0);
}

#[test]
fn a_static_function_drifts_only_if_a_call_of_it_is_unproved() {
    let source = |size: u32, index: &str| {
        format!(
            "int table[{size}];\nunsigned next(void);\nstatic int get(unsigned i) {{ return table[i]; }}\n\
             int pick(void) {{ return get({index}); }}\n"
        )
    };
    for (index, status) in [("next()", 1), ("next() % 4", 0)] {
        let project = Sandbox::with(&[("a.c", &source(8, index))]);
        project.sh("surec check --write-baseline surec.baseline");
        project.sh("surec check").exits(0);
        project.write("a.c", source(4, index));
        project.sh("surec check").exits(status);
    }
}

#[test]
fn a_baseline_that_cannot_be_trusted_is_an_error() {
    let project = Sandbox::with(&[
        ("a.c", SAFE),
        ("newer", "surec-baseline 2\n"),
        ("merged", "surec-baseline 1\r\n<<<<<<< HEAD\r\n"),
    ]);
    project.sh("surec check --baseline absent").exits(2).says("cannot read absent");
    project.sh("surec check --baseline newer").exits(2).says("newer:1: this baseline has format 2");
    project.sh("surec check --baseline merged").exits(2).says("merged:2: ");
    project.sh("surec check a.c absent.c --write-baseline partial").exits(2);
    assert!(!project.root.join("partial").exists());
}
