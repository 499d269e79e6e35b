//! Each output format of `surec check`.

use crate::support::*;
use serde_json::json;
use std::path::PathBuf;
use std::process::Command;

#[test]
fn human_output_shows_the_call_and_the_operation_behind_it() {
    let project = Sandbox::with(&[("a.c", UNMODELLED), ("b.c", BAD_CALL)]);
    let ran = project
        .sh("surec check")
        .exits(1)
        .says("b.c:7:12")
        .says("return share(0);")
        .says("`100 / parts` divides by zero");
    assert!(
        ran.out.starts_with("error[precondition]: violated: the call breaks the precondition of `share`"),
        "{}",
        ran.out
    );
    ran.never_says("\x1b");
    project.sh("surec check --color always").says("\x1b[");
}

#[test]
fn the_summary_counts_preconditions_that_no_call_checks() {
    let project = Sandbox::with(&[("a.c", "int share(int n) { return 100 / n; }\n")]);
    project.sh("surec check").exits(0).says("1 inferred precondition that no analysed call checks");
    project.write("b.c", "int share(int n);\nint half(void) { return share(2); }\n");
    project.sh("surec check").exits(0).never_says("no analysed call");
}

#[test]
fn line_ends_marks_and_encodings_change_nothing() {
    let one_line = "extern volatile int in; int f(void) { return 1 / in; }\n";
    for source in [buggy(), one_line.to_owned()] {
        let project = Sandbox::with(&[("a.c", &source)]);
        let clean = project.sh("surec check").exits(1).out;
        project.write("a.c", [b"\xEF\xBB\xBF", source.replace('\n', "\r\n").as_bytes(), b"// \xB5s\r\n"].concat());
        assert_eq!(project.sh("surec check").out, clean);
    }
}

#[test]
fn the_underline_follows_tabs_and_latin_1() {
    let project = Sandbox::with(&[]);
    project.write("a.c", b"extern volatile int in;\nint f(void) {\n\t/* \xB5\xB5 */ return 1 / in;\n}\n");
    let out = project.sh("surec check").exits(1).out;
    let column = |needle: &str| out.lines().skip(1).find_map(|line| Some(line[..line.find(needle)?].chars().count()));
    assert_eq!(column("^").unwrap(), column("1 / in").unwrap(), "{out}");
}

#[test]
fn gcc_lines_have_a_place_a_level_and_a_check() {
    let out = Sandbox::with(&[("a.c", BAD_CALL)]).sh("surec check --format gcc").exits(1).out;
    let lines: Vec<_> = out.lines().collect();
    assert!(lines[0].starts_with("a.c:7:12: error: ") && lines[0].ends_with(" [precondition]"), "{out}");
    assert_eq!(lines[1..], ["a.c:3:12: note: `100 / parts` divides by zero"]);
}

#[test]
fn json_gives_the_origin_and_the_input() {
    let project = Sandbox::with(&[(
        "a.c",
        &BAD_CALL.replace("nobody(void)", "nobody(int k) _ecv_pre(k < 1)").replace("(0)", "(k)"),
    )]);
    project.sh("surec check --format json -o out/report.json -- -include surec.h").exits(1).says("1 violated");
    let report = project.sh("cat out/report.json").json();
    assert_eq!(report["functions"][0]["pre"], json!([{"text": "parts != 0", "inferred": true}]));
    let call = report["obligations"].as_array().unwrap().iter().find(|each| each["verdict"] == "violated").unwrap();
    assert_eq!((&call["origin"]["line"], &call["origin"]["check"]), (&json!(3), &json!("div-zero")));
    assert_eq!(call["counterexample"]["inputs"], json!({"k": "0"}));
}

#[test]
fn fingerprints_are_distinct_and_survive_moved_lines() {
    let source = twice_unmodelled();
    let project = Sandbox::with(&[("src/a.c", &source), (".git/HEAD", "")]);
    let items = || project.sh("cd src && surec check --format gitlab").exits(1).json();
    let before = items();
    assert_eq!(before[0]["location"], json!({"path": "src/a.c", "lines": {"begin": 3}}));
    assert_ne!(before[0]["fingerprint"], before[1]["fingerprint"]);
    project.write("src/a.c", format!("\n\n{}", source.replace("    ", "\t")));
    let after = items();
    assert_eq!([0, 1].map(|index| &after[index]["fingerprint"]), [0, 1].map(|index| &before[index]["fingerprint"]));
}

#[test]
fn sarif_has_flows_utf_16_columns_and_encoded_paths() {
    let project = Sandbox::with(&[("a \"b\".c", &BAD_CALL.replace("    return share", "/* é */ return share"))]);
    let log = project.sh("surec check --format sarif").exits(1).json();
    let result = &log["runs"][0]["results"][0];
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "a%20%22b%22.c");
    assert_eq!(location["region"], json!({"startLine": 7, "startColumn": 16, "endLine": 7, "endColumn": 24}));
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(steps.last().unwrap()["location"]["physicalLocation"]["region"]["startLine"], 3);

    let units = "/*é*/returnshare(0);\n}\n".encode_utf16().chain([65535]).chain(std::iter::repeat(0)).take(100);
    let hash = units.fold(0u64, |hash, unit| hash.wrapping_mul(37).wrapping_add(unit.into()));
    assert_eq!(result["partialFingerprints"]["primaryLocationLineHash"], format!("{hash:x}:1"));
}

/// The OASIS schema, from a crate that cargo downloads but never builds.
fn sarif_schema() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    let metadata = Ran::from(cargo.args(["metadata", "--locked", "--format-version", "1"]).current_dir(repository()))
        .exits(0)
        .json();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "serde-sarif").unwrap();
    PathBuf::from(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json")
}

#[test]
fn sarif_meets_its_schema() {
    if !has(&["/usr/bin/python3", "-c", "import jsonschema"]) {
        return;
    }
    let schema = sarif_schema();
    let project =
        Sandbox::with(&[("a.c", BAD_CALL), ("b.c", UNMODELLED), ("c.c", "#include <absent.h>\n"), ("d.c", SAFE)]);
    for (paths, status) in [(".", 2), ("d.c", 0)] {
        project.sh(&format!("surec check {paths} --format sarif -o log.json")).exits(status);
        project.run("/usr/bin/python3", &["-m", "jsonschema", "-i", "log.json", schema.to_str().unwrap()]).exits(0);
    }
}

#[test]
fn the_open_checks_of_one_access_are_shown_together() {
    let project = Sandbox::with(&[("a.c", "int *find(void);\nint read(void) { return *find(); }\n")]);
    let shown = project.sh("surec check").exits(1).says("also unproved for this access: ").out;
    assert_eq!(shown.matches("warning[").count(), 1, "{shown}");
    assert!(project.sh("surec check --format gcc").out.lines().count() > 1);
}
