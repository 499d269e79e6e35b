//! `git commit`, with our hook and with the pre-commit program.

use crate::support::*;
use serde_json::json;

const LIMIT_OK: &str = "#define LIMIT 4\n";
const LIMIT_BAD: &str = "#define LIMIT 5\n";

fn committed_project() -> Sandbox {
    let source = format!("#include \"limit.h\"\n{}", SAFE.replace("i < 4", "i < LIMIT"));
    let project = Sandbox::with(&[("src/a.c", &source), ("src/limit.h", LIMIT_OK), (".gitignore", "build/\n")]);
    project.sh("git init -q && git add . && git commit -qm start").exits(0);
    project
}

#[test]
fn the_hook_refuses_a_header_that_breaks_its_user() {
    let project = committed_project();
    project.sh("surec hook install && surec hook install").exits(0);
    project.write("src/limit.h", LIMIT_BAD);
    project.sh("git commit -am bad").exits(1).says("src/a.c:7:");
    project.write("src/limit.h", "#define LIMIT 3\n");
    project.sh("git commit -am good").exits(0);
}

#[test]
fn the_hook_judges_what_is_staged() {
    let project = committed_project();
    project.sh("surec hook install").exits(0);
    project.write("src/limit.h", LIMIT_BAD);
    project.sh("git add src").exits(0);
    project.write("src/limit.h", LIMIT_OK);
    project.sh("git commit -m bad").exits(1).says("─ src/a.c:7:");

    project.write("src/limit.h", "#define LIMIT 3\n");
    project.sh("git add src").exits(0);
    project.write("src/scratch.c", "not C");
    project.write("src/limit.h", LIMIT_BAD);
    project.sh("git commit -m good").exits(0);
    assert_eq!(project.read("src/limit.h"), LIMIT_BAD);
}

#[test]
fn staged_files_are_checked_with_an_untracked_build_folder() {
    let project = committed_project();
    let (build, source) = (project.root.join("build"), project.root.join("src/a.c"));
    let arguments = json!(["cc", "-include", "generated.h", "-I../include", "-c", source]);
    project.write(
        "build/compile_commands.json",
        json!([{"directory": build, "file": source, "arguments": arguments}]).to_string(),
    );
    project.write("build/generated.h", "#include <board.h>\n");
    project.write("src/limit.h", "");
    project.write("include/board.h", LIMIT_BAD);
    project.sh("git add .").exits(0);
    project.write("include/board.h", LIMIT_OK);
    project.sh("surec check").exits(0);
    project.sh("surec check --staged --format gcc -o found").exits(1);
    assert!(project.read("found").starts_with("src/a.c:7:"));
}

#[test]
fn an_existing_hook_is_left_alone() {
    let project = committed_project();
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nmake lint\n");
    project.sh("surec hook install").exits(2).says("surec check --staged");
    assert_eq!(project.read(".git/hooks/pre-commit"), "#!/bin/sh\nmake lint\n");
}

#[test]
fn the_pre_commit_program_runs_our_hook() {
    if !has(&["pre-commit", "--version"]) {
        return;
    }
    let manifest = std::fs::read_to_string(repository().join(".pre-commit-hooks.yaml")).unwrap();
    let hooks = Sandbox::with(&[(".pre-commit-hooks.yaml", &manifest)]);
    hooks.sh("git init -q && git add . && git commit -qm hooks && git tag v1").exits(0);

    let project = committed_project();
    let settings = json!({"repos": [{"repo": hooks.root, "rev": "v1", "hooks": [{"id": "surec-system"}]}]});
    project.write(".pre-commit-config.yaml", settings.to_string());
    project.sh("pre-commit install && git add .").exits(0);
    project.write("src/limit.h", LIMIT_BAD);
    project.sh("git commit -am bad").exits(1).says("src/a.c:7:");
    project.write("src/limit.h", "#define LIMIT 3\n");
    project.sh("git commit -am good").exits(0).says("Passed");
}
