//! A function that is too large for its budget.

use crate::support::*;

/// Each loop is run until it does nothing new, so the work grows with every level.
fn nest(extra: &str) -> String {
    let heads: String =
        (0..40).map(|i| format!("for (int i{i} = 0; i{i} < n; i{i}++) {{ p = p[i{i}].next;\n")).collect();
    format!(
        "struct node {{ struct node *next; }};\nvoid deep(struct node *p, int n)\n{{\n{heads}{extra}{}}}\n",
        "}".repeat(40)
    )
}

#[test]
fn it_gives_one_finding_and_keeps_its_obligations_unproved() {
    let project = Sandbox::with(&[("a.c", &nest(""))]);
    let lines = project.sh("surec check --format gcc").exits(1).says("a.c:2:6: warning").says("[budget]").out;
    assert_eq!(lines.lines().count(), 1, "{lines}");

    let report = project.sh("surec check --format json").exits(1).json();
    let all = report["obligations"].as_array().unwrap();
    let untried: Vec<_> = all.iter().filter(|it| it["over_budget"] == true).collect();
    assert!(untried.len() > 40 && untried.iter().all(|it| it["verdict"] == "unproved"));
    assert_eq!(report["summary"]["unproved"], untried.len() + 1);
    project.sh("surec check --only div-zero,bounds").exits(1).says("[budget]");
    project.sh("surec check --disable budget").exits(2).says("cannot be disabled");
}

#[test]
fn it_can_be_allowed_or_baselined_but_not_grow() {
    let project = Sandbox::with(&[("a.c", &nest(""))]);
    project.sh("surec check --write-baseline surec.baseline").exits(0).says("Recorded 1 finding");
    project.write("a.c", nest("\n"));
    project.sh("surec check").exits(0).says("0 unproved");
    project.write("a.c", nest("n = 100 / n;"));
    project.sh("surec check").exits(1).says("[budget]");
    project.write("a.c", nest("").replace("int n)", "int n) // surec: allow(budget) reviewed"));
    project.sh("surec check --no-baseline").exits(0).never_says("not needed");
}
