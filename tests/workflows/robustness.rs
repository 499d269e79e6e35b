//! Odd files, large generated code, and runs that are cut short.

use crate::support::*;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

/// Far more than any run here needs, so that one that blows up fails instead of hanging.
const CAPPED: &str = "ulimit -t 120; ulimit -v 16000000; surec check --no-cache -j 1";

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

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Each has one fault, at its far end.
#[test]
fn large_generated_code_is_verified_to_its_end() {
    let steps = lines(20_000, |n| format!("if (input > {n}) {{ at = {}; table[at] = {n}; }}", n % 16));
    let cases = lines(5_000, |n| format!("case {}: at = {}; break;", 3 * n, if n == 4_999 { 16 } else { n % 16 }));
    let bytes = lines(1 << 16, |n| format!("{}, ", n % 255 + 1).repeat(16));
    let terms = lines(2_000, |n| format!("(bits >> {} & 1) +", n % 8));
    let chain = lines(5_000, |n| format!("static int f{}(int x) {{ return f{n}(x); }}", n + 1));
    let programs = [
        format!("int main(void) {{ int at = 0; {steps} return table[at + 1]; }}"),
        format!("int main(void) {{ int at = 0; switch (input) {{ {cases} }} return table[at]; }}"),
        format!("const unsigned char big[] = {{ {bytes} 0 }};\nint main(void) {{ return big[5] / big[1 << 20]; }}"),
        format!("int main(void) {{ unsigned char bits = input; return {terms} 1 / bits; }}"),
        format!("static int f0(int x) {{ return 1 / x; }}\n{chain} int main(void) {{ return f5000(0); }}"),
    ];
    for program in programs {
        let project = Sandbox::with(&[("a.c", &format!("extern volatile int input;\nint table[16];\n{program}"))]);
        let summary = project.sh(&format!("{CAPPED} --format json")).exits(1).json()["summary"].clone();
        let findings = summary["violated"].as_u64().unwrap() + summary["unproved"].as_u64().unwrap();
        assert_eq!(findings, 1, "{}: {summary}", &program[..80]);
    }
}

#[test]
fn a_long_chain_of_copies_that_may_overlap_ends_within_the_cap() {
    let copy = "pairs[input & 3] = pairs[input & 3];";
    let shift = "memmove((char *)pairs + (input & 7), (char *)pairs + (input & 7), input & 15);";
    for body in [format!("for (int i = 0; i < 90; i++) {copy}"), shift.repeat(200)] {
        let source = format!(
            "#include <string.h>\nextern volatile unsigned char input;\nstruct {{ int a, b; }} pairs[4];\n\
             int main(void) {{ {body} return 10 / (pairs[0].a + input * input - 4); }}"
        );
        Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc")).exits(1).says("a.c:4:");
    }
}

#[test]
fn handlers_that_may_all_call_one_another_end_within_the_cap() {
    let states = lines(30, |n| format!("void s{n}(void *context) {{ if (input) next(context); else free(context); }}"));
    let table = lines(30, |n| format!("s{n},"));
    let source = format!(
        "#include <stdlib.h>\nextern volatile int input;\nvoid (*next)(void *);\n{states}\n\
         void (*const states[])(void *) = {{ {table} }};\n\
         int use(int *context) {{ s0(context); return *context; }}"
    );
    Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc")).exits(1).says("`*context` may use memory");
}

#[test]
fn code_whose_ways_double_at_each_step_ends_within_the_cap() {
    let choices = lines(60, |n| format!("if (input) at = input ? at : {n}; else if (input) at = input ? at : 1;"));
    let jumps = lines(80, |n| format!("l{n}: if (input) goto l{}; at += step; step ^= at & 3;", n + 2));
    let nodes = lines(40, |n| {
        let (next, last) = (n + 1, n + 2);
        format!(
            "struct node *n{last} = malloc(sizeof *n0); if (!n{last}) abort(); n{last}->a = n{next}; n{last}->b = n{n};"
        )
    });
    let bodies = [
        format!("for (int i = 0; i < input; i++) {{ {choices} }}"),
        format!("{jumps} l80: l81: at = at * at - step;"),
        format!("struct node *n0 = 0, *n1 = 0; {nodes} root->a->b = n41;"),
    ];
    for body in bodies {
        let source = format!(
            "#include <stdlib.h>\nextern volatile int input;\nstruct node {{ struct node *a, *b; }};\n\
             unsigned run(struct node *root, unsigned at) {{ unsigned step = input & 3; {body}\n\
             return 100 / (at ^ input); }}"
        );
        Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc")).exits(1).says("[div-zero]");
    }
}

#[test]
fn claims_that_multiply_at_each_level_run_out_of_budget() {
    let ghosts = lines(24, |n| format!("ghost(int g{}(int x) returns(g{n}(x) ^ g{n}(x / 2));)", n + 1));
    let sums = lines(8, |n| format!("(+ over for k{n} in 0..19 yield k{n} * x +"));
    for claim in ["g24(x)".to_owned(), format!("{sums} 1{}", ")".repeat(8))] {
        let source = format!(
            "#include <ecv.h>\nghost(int g0(int x) returns(x);)\n{ghosts}\n\
             int same(int x) pre({claim} > 0) post(result == 0) {{ return x; }}"
        );
        let ran = Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc"));
        ran.exits(1).says("the analysis of `same` ran out of budget");
    }
}

#[test]
fn code_past_a_limit_is_refused_and_the_rest_is_checked() {
    let doubled_structs = lines(40, |n| format!("struct s{} {{ struct s{n} a, b; }};", n + 1));
    let doubled_functions = lines(40, |n| format!("typedef void (*f{})(f{n}, f{n});", n + 1));
    let bodies = [
        (format!("return {}x;", "!".repeat(1_000_000)), "50000 tokens deep"),
        (format!("return {}x;", "x + ".repeat(500_000)), "50000 tokens deep"),
        (format!("{} return 0;", "if (x) x--; else ".repeat(200_000)), "50000 tokens deep"),
        (format!("return {}x{};", "(".repeat(5_000), ")".repeat(5_000)), "1024 deep"),
        (format!("int {}p; return 0;", "*".repeat(40_000)), "256 pointers"),
        (format!("struct s0 {{ char c; }}; {doubled_structs} return 0;"), "200000 nested members"),
        (format!("typedef void (*f0)(void); {doubled_functions} return 0;"), "200000 nested members"),
    ];
    for (body, limit) in bodies {
        let project = Sandbox::with(&[("a.c", &format!("int deep(int x) {{ {body} }}\n{}", buggy()))]);
        project.sh(&format!("{CAPPED} --format gcc")).exits(2).says(limit).says("`table[i]` goes out of bounds");
    }
}

#[test]
fn a_function_with_too_many_loops_is_unproved_and_the_rest_is_checked() {
    let loops = "for (int i = 0; i < 4; i++) cells[i] = i;\n".repeat(20_000);
    let project = Sandbox::with(&[("a.c", &format!("void fill(int *cells) {{ {loops} }}\n{}", buggy()))]);
    let ran = project.sh(&format!("{CAPPED} --format gcc"));
    ran.exits(1).says("more than 2000 loops").says("`table[i]` goes out of bounds");
}

#[test]
fn the_deepest_code_that_is_accepted_fits_the_stack() {
    let inferred_types = format!("{}x{};", "({ __auto_type y = ".repeat(60), "; y; })".repeat(60));
    for body in
        [inferred_types, "!".repeat(49_900), "x = ".repeat(24_900), "if (x) ".repeat(24_900), "x ? 0 : ".repeat(12_400)]
    {
        let project = Sandbox::with(&[("a.c", &format!("void deep(int x) {{ {body} x; }}"))]);
        project.sh(CAPPED).exits(0);
    }
}
