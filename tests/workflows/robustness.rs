//! Odd files, and runs that are cut short.

use crate::support::*;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

#[test]
fn odd_names_and_endings_give_the_clean_result() {
    let clean = Sandbox::with(&[("a.c", &buggy())]).sh("surec check --format gcc").exits(1).out;
    for name in ["my sources/caf\u{e9} \u{fc}.c", "quote\"back\\slash.c", "-dash.c"] {
        let project = Sandbox::with(&[(name, buggy().trim_end())]);
        assert_eq!(project.sh("surec check --format gcc").exits(1).out, clean.replace("a.c", name));
    }
    let project = Sandbox::with(&[("a.c", &buggy().replace('\n', "\r"))]);
    assert_eq!(project.sh("surec check --format gcc").exits(1).out, clean);
}

#[test]
fn settings_files_may_have_a_mark_and_crlf() {
    let project = Sandbox::with(&[("a.c", &buggy()), ("surec.toml", "\u{feff}disable = [\"bounds\"]\r\n")]);
    let entry = serde_json::json!([{"directory": project.root, "file": "a.c", "command": "cc -c a.c"}]);
    project.write("commands.json", format!("\u{feff}{entry}\r\n"));
    project.write("known", "\u{feff}surec-baseline 1\r\n");
    project.sh("surec check -p commands.json --baseline known").exits(0);
}

#[test]
fn links_are_followed_once_and_a_broken_one_is_named() {
    let project = Sandbox::with(&[("src/a.c", SAFE)]);
    let functions =
        project.sh("ln -s .. src/up && ln -s a.c src/same.c && surec check --format json").exits(0).functions();
    assert_eq!(functions, ["lookup"]);
    project.sh("ln -s self.c src/self.c && surec check").exits(2).says("src/self.c").says("1 function");
    project.sh("rm src/self.c && ln -s gone src/lost.c && surec check").exits(2).says("src/lost.c");
}

#[test]
fn a_run_that_analysed_nothing_is_trouble() {
    let project = Sandbox::with(&[]);
    project.sh("surec check").exits(2).says("no C files");
    project.sh(": > empty.c && surec check").exits(2).says("no function");
    project.write("a.c", SAFE);
    project.sh("surec check --cc no-such-compiler").exits(2).says("cannot run the compiler `no-such-compiler`");
    project.sh("surec check --cc true").exits(2).says("--cc");
    project.write("a.c", (0..=255).cycle().take(5000).collect::<Vec<u8>>());
    project.sh("surec check").exits(2).never_says("internal error");
}

#[test]
fn output_that_cannot_be_written_is_trouble_and_spares_the_old_file() {
    let project = Sandbox::with(&[("a.c", SAFE), ("report.json", "old")]);
    project.sh("surec check > /dev/full").exits(2).says("No space left");
    project.sh("surec check -o /dev/full").exits(2).says("No space left");
    project.sh("surec check -o a.c/report").exits(2).says("cannot write").says("a.c/report");
    // A limit on file size fails a write as a full disk does.
    let before = project.files();
    project.sh("trap '' XFSZ; ulimit -f 0; surec check --format json -o report.json").exits(2).says("cannot write");
    assert_eq!((project.read("report.json").as_str(), project.files()), ("old", before));
    project.sh("surec check").exits(0);
}

#[test]
fn a_project_and_home_that_cannot_be_written_are_still_checked() {
    // Unlike permissions, this also holds for root.
    let project = Sandbox::with(&[("a.c", &format!("#include <surec.h>\n{}", buggy()))]);
    project.sh("HOME=/dev/null TMPDIR=\"$PWD\" surec check --cache-dir /dev/null/cache").exits(1);
}

fn wait_until(condition: impl Fn() -> bool) {
    let came_true = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        condition()
    });
    assert!(came_true);
}

#[test]
fn a_signal_leaves_no_process_and_no_damaged_file() {
    let project = Sandbox::with(&[("a.c", SAFE), ("report.json", "old")]);
    project.write_script(
        "endless-cc",
        "echo $$ > \"$HOME/new\"; mv \"$HOME/new\" \"$HOME/pid\"; while echo; do sleep 0.1; done",
    );
    let (before, pid_file) = (project.files(), project.home.join("pid"));
    // Ctrl-C goes to the whole group, and `kill` to surec alone.
    for (signal, group) in [(2, "-"), (15, ""), (9, "")] {
        let mut command = project.command("env");
        command.args(["--default-signal", SUREC, "check", "--cc", "./endless-cc", "-o", "report.json"]);
        let mut surec = command.stdin(Stdio::null()).process_group(0).spawn().unwrap();
        wait_until(|| pid_file.exists());
        let compiler = Path::new("/proc").join(std::fs::read_to_string(&pid_file).unwrap().trim()).join("stat");
        project.sh(&format!("kill -{signal} {group}{}", surec.id())).exits(0);
        assert_eq!(surec.wait().unwrap().signal(), Some(signal));
        wait_until(|| std::fs::read_to_string(&compiler).map_or(true, |state| state.contains(") Z ")));
        assert_eq!((project.read("report.json").as_str(), &project.files()), ("old", &before));
        std::fs::remove_file(&pid_file).unwrap();
    }
    project.sh("surec check").exits(0);
}

/// Z3 would handle the signal itself, for as long as a query takes.
#[test]
fn ctrl_c_is_never_caught() {
    const SIGINT_BIT: u64 = 1 << 1;
    let hard = |n| {
        format!(
            "void f{n}(short a, short b, short c) {{ _ecv_assert((a ^ b) * (b | c) != (a & c) * 12345 + 99991 + {n} || a == b); }}"
        )
    };
    let project = Sandbox::with(&[("a.c", &lines(8, hard))]);
    let mut command = project.command(SUREC);
    let mut surec = command.args(["check", "--no-cache"]).stdout(Stdio::null()).spawn().unwrap();
    while surec.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", surec.id())).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        assert_eq!(u64::from_str_radix(caught.trim(), 16).unwrap() & SIGINT_BIT, 0);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(surec.wait().unwrap().code(), Some(1));
}
