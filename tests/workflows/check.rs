//! Options, exit statuses and `surec.toml`.

use crate::support::*;

#[test]
fn the_status_tells_clean_code_from_findings_and_trouble() {
    let project =
        Sandbox::with(&[("safe.c", SAFE), ("bug.c", &buggy()), ("open.c", UNMODELLED), ("data.c", "int x;\n")]);
    project.sh("surec check safe.c").exits(0).says("1 function: 0 violated, 0 unproved");
    project.sh("surec check bug.c").exits(1);
    project.sh("surec check bug.c --fail-on violated").exits(1);
    project.sh("surec check open.c").exits(1);
    project.sh("surec check open.c --fail-on violated").exits(0).says("1 unproved");
    project.sh("surec check bug.c absent.c").exits(2).says("absent.c").says("1 violated");
    project.sh("surec check data.c").exits(2).says("nothing was verified");
    project.sh("mkdir empty && surec check empty").exits(2).says("no C files");
}

#[test]
fn a_syntax_error_costs_only_its_function() {
    let project = Sandbox::with(&[("a.c", &format!("{SAFE}int broken(void) {{ return 1 +; }}\n"))]);
    let ran = project.sh("surec check --format json").exits(2);
    assert!(ran.functions().contains(&"lookup".to_owned()));
    assert_eq!(ran.json()["errors"][0]["file"], "a.c");
    assert_eq!(ran.json()["errors"][0]["line"], 8);
}

#[test]
fn checks_are_chosen_by_name() {
    let project = Sandbox::with(&[("a.c", &buggy())]);
    project.sh("surec check --disable bounds").exits(0);
    project.sh("surec check --only null,overflow").exits(0);
    project.sh("surec check --only null --enable misra").exits(1);
    project.sh("surec check --only bonds").exits(2).says("the nearest is `bounds`");
    project.sh("surec check --disable unsupported").exits(2).says("cannot be disabled");
}

#[test]
fn folders_are_walked_and_a_named_file_is_c() {
    let function = |name| format!("int {name}(void) {{ return 0; }}\n");
    let files = [("src/deep/a.c", "a"), (".hidden/b.c", "b"), ("build/CMakeFiles/c.c", "c"), ("d.txt", "d")];
    let project = Sandbox::with(&[]);
    files.iter().for_each(|(file, name)| project.write(file, function(name)));
    project.sh("ln -s .. src/cycle && ln -s deep/a.c src/same.c").exits(0);
    assert_eq!(project.sh("surec check --format json").exits(0).functions(), ["a"]);
    assert_eq!(project.sh("surec check --format json d.txt src/deep ./src/deep/a.c").exits(0).functions(), ["d", "a"]);
}

#[test]
fn a_function_in_a_header_is_listed_once_with_its_worst_verdict() {
    let header = "extern volatile unsigned char input;\n\
                  static inline int pick(void) { static int t[SIZE]; return t[input & 3]; }\n";
    let unit =
        |size, name| format!("#define SIZE {size}\n#include \"pick.h\"\nint {name}(void) {{ return pick(); }}\n");
    let project =
        Sandbox::with(&[("pick.h", header), ("a.c", &unit(4, "a")), ("b.c", &unit(3, "b")), ("c.c", &unit(4, "c"))]);
    let ran = project.sh("surec check --format json").exits(1);
    assert_eq!(ran.functions(), ["a", "b", "c", "pick"]);
    assert_eq!(ran.json()["summary"]["violated"], 1);
}

#[test]
fn output_is_the_same_for_any_number_of_jobs_and_from_the_cache() {
    let project = Sandbox::with(&[("a.c", &buggy()), ("b.c", BAD_CALL), ("c.c", UNMODELLED)]);
    let first = project.sh("surec check --format json --no-cache -j 1").exits(1).out;
    for options in ["--no-cache -j 4", "", ""] {
        assert_eq!(project.sh(&format!("surec check --format json {options}")).out, first);
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let project = Sandbox::with(&[("a.c", &buggy())]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ran::from(project.command(SUREC).arg("check").stdout(writer)).exits(1).err, "");
}

#[test]
fn allow_comments_need_a_reason_and_a_finding() {
    let with = |code: &str, comment: &str| {
        Sandbox::with(&[("a.c", &code.replace(": 0;", &format!(": 0; // surec: {comment}")))])
    };
    with(&buggy(), "allow(bounds) the input is 2 bits wide")
        .sh("surec check")
        .exits(0)
        .says("1 allowed")
        .never_says("warning");
    with(&buggy(), "allow(bounds)").sh("surec check").exits(0).says("gives no reason");
    with(SAFE, "allow(bounds) old").sh("surec check").exits(0).says("is not needed");
    with(SAFE, "allow(shift) old").sh("surec check").exits(0).says("is not needed");
    with(SAFE, "allow(shift) old").sh("surec check --disable shift").exits(0).never_says("is not needed");
}

#[test]
fn infer_prints_contracts() {
    let project = Sandbox::with(&[("a.c", BAD_CALL)]);
    project.sh("surec infer").exits(0).says("// a.c:1\nshare(parts)\n    pre(parts != 0)\n");
}

#[test]
fn the_settings_file_applies_from_any_folder() {
    let settings =
        "sources = ['src', 'vendor']\nexclude = ['**/*_test.c']\nthird-party = ['vendor/']\nflags = ['-Iinclude']\n";
    let project = Sandbox::with(&[
        ("surec.toml", settings),
        ("include/lib.h", "int share(int parts);\n"),
        ("src/app.c", "#include <lib.h>\nint app(void) { return share(0); }\n"),
        ("src/app_test.c", "not C"),
        ("vendor/lib.c", BAD_CALL),
    ]);
    for folder in [".", "src"] {
        let ran = project.sh(&format!("cd {folder} && surec check --format json")).exits(1).says("third-party code");
        assert_eq!(ran.functions(), ["app"]);
        assert_eq!(ran.json()["summary"]["violated"], 1);
    }
}

#[test]
fn a_mistyped_setting_names_the_nearest() {
    let project = Sandbox::with(&[("a.c", SAFE), ("surec.toml", "unroll = 5\r\nthird_party = []\r\n")]);
    project.sh("surec check").exits(2).says("surec.toml:2: unknown key `third_party`; the nearest is `third-party`");
    project.write("surec.toml", "disable = ['nul']\n");
    project.sh("surec check").exits(2).says("surec.toml:1: unknown check `nul`; the nearest is `null`");
}

#[test]
fn init_writes_settings_that_work_and_keeps_existing_ones() {
    let project = Sandbox::with(&[("src/a.c", SAFE), ("tests/t.c", "not C")]);
    project.sh("surec init && surec check").exits(0);
    project.write("surec.toml", "# mine\n");
    project.sh("surec init").exits(2);
    assert_eq!(project.read("surec.toml"), "# mine\n");
}

#[test]
fn the_headers_compile_a_sample() {
    let project = Sandbox::with(&[]);
    project.copy_in(&repository().join("samples"));
    project.sh("cc -c -Wall -Werror -I\"$(surec headers)\" contracts.c").exits(0);
    project.sh("surec headers --write third/ecv && cc -c -Ithird/ecv contracts.c").exits(0);
}

#[test]
fn the_samples_show_what_their_comments_say() {
    let project = Sandbox::with(&[]);
    project.copy_in(&repository().join("samples"));
    project.sh("surec check contracts.c").exits(0);
    project.sh("surec check difference.c").exits(1).says("difference.c:18:").says("1 violated, 0 unproved");
    project.sh("surec check off_by_one.c").exits(1).says("off_by_one.c:15:").says("1 violated, 0 unproved");
}

#[test]
fn the_check_reference_is_up_to_date() {
    let project = Sandbox::with(&[]);
    let page = std::fs::read_to_string(repository().join("docs/checks.md")).unwrap();
    assert_eq!(project.sh("surec rules --markdown").exits(0).out, page, "run `make docs`");
    project.sh("surec rules div-zero").exits(0).says("INT33-C");
    project.sh("surec completions bash").exits(0).says("--write-baseline");
}
