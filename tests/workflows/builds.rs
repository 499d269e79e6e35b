//! make, CMake and compilation databases.

use crate::support::*;
use serde_json::json;

#[test]
fn the_firmware_sample_verifies_and_leaves_no_file() {
    let project = Sandbox::with(&[]);
    project.copy_in(&repository().join("samples/firmware"));
    let before = project.files();
    project.sh("make -j3 verify").exits(0).says("3 functions: 0 violated, 0 unproved").never_says("jobserver");
    assert_eq!(project.files(), before);

    project.write("src/main.c", project.read("src/main.c").replace("CHANNEL 2u", "CHANNEL 4u"));
    project.sh("make verify").exits(2).says("src/adc.c");
    project.sh("make").exits(0);
}

#[test]
fn make_decides_how_many_threads_work() {
    let makefile = "shared:\n\t+surec check --no-cache --cc ./counting-cc\n\
                    sleeper:\n\twhile [ ! -f threads ]; do sleep 0.1; done\n";
    let project = Sandbox::with(&[("a.c", SAFE), ("Makefile", makefile)]);
    project.write_script("counting-cc", "ls /proc/$PPID/task | wc -l > count$$; mv count$$ threads; exec cc \"$@\"");
    let threads = |line: &str| -> usize {
        project.sh(&format!("rm -f threads; {line}")).exits(0).never_says("jobserver");
        project.read("threads").trim().parse().unwrap()
    };
    let with_jobs = |jobs: usize| threads(&format!("surec check --no-cache --cc ./counting-cc -j {jobs}"));
    let cores = std::thread::available_parallelism().unwrap().get();
    assert_eq!(threads("make -j2 shared"), with_jobs(cores.min(2)));
    assert_eq!(threads("make -j2 sleeper shared"), with_jobs(1));
    assert_eq!(threads("MAKEFLAGS='-j2 --jobserver-auth=8,9' surec check --no-cache --cc ./counting-cc"), with_jobs(1));
}

#[test]
fn the_database_that_cmake_writes_is_found() {
    if !has(&["cmake", "--version"]) {
        return;
    }
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_library(p src/a.c)\n\
                 target_include_directories(p PRIVATE include)\ntarget_compile_definitions(p PRIVATE LIMIT=5 NAME=\"a b\")\n";
    let source = format!("#include <name.h>\n{}", SAFE.replace("i < 4", "i < LIMIT"));
    let project = Sandbox::with(&[
        ("CMakeLists.txt", lists),
        ("include/name.h", "static const char name[] = NAME;\n"),
        ("src/a.c", &source),
        ("src/other_board.c", "#error not built\n"),
    ]);
    project.sh("cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON").exits(0);
    let before = project.files();
    project.sh("surec check").exits(1).says("src/a.c:7:").says("left out 1 C file");
    project.sh("surec check -p build").exits(1).never_says("left out");
    assert_eq!(project.files(), before);
}

#[test]
fn a_database_names_the_compiler_and_the_first_entry_wins() {
    let source = "int f(void) { return 1 / (int)(sizeof(long) - WIDTH); }\n";
    let project =
        Sandbox::with(&[("a.c", source), ("out/outer.rsp", "@inner.rsp"), ("out/inner.rsp", "'-DWIDTH=4'\n")]);
    project.write_script("out/cross-cc", "exec cc -m32 -ffreestanding \"$@\"");
    let directory = project.root.join("out");
    let database = json!([
        {"directory": directory, "file": "../a.c", "command": "ccache ./cross-cc @outer.rsp -MMD -c ../a.c -o a.o"},
        {"directory": directory, "file": "../a.c", "arguments": ["cc", "-DWIDTH=1", "-c", "../a.c"]},
        {"directory": directory, "file": "../start.S", "arguments": ["cc", "-c", "../start.S"]},
    ]);
    project.write("out/compile_commands.json", database.to_string());
    project.sh("surec check -p out --format gcc").exits(1).says("[div-zero]").says("its first entry is used");

    project.write("out/compile_commands.json", "[\n{");
    project.sh("surec check -p out").exits(2).says("compile_commands.json:2: ");
}
