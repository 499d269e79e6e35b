//! The room that `sprintf` is found to need must bracket what the system's library writes.

use crate::program::Lowered;
use crate::random::{Random, seeds};
use std::process::Command;
use surec::interp::Outcome;
use surec::settings::Settings;
use surec::witness::Inputs;

const CALLS: usize = 60;
const INTEGERS: &[&str] =
    &["0", "7", "-1", "9", "10", "-99", "255", "256", "-32768", "99999", "-2147483647 - 1", "4294967295", "LLONG_MIN"];
const FLOATS: &[&str] = &[
    "0.0",
    "-0.5",
    "9.4999",
    "9.9999999",
    "-999999.7",
    "1e7",
    "-1e-300",
    "-1.7e308",
    "1e308 * 10",
    "0.0 * (1e308 * 10)",
];

/// The arguments of a call after the buffer, and whether its length should be known exactly.
fn call(random: &mut Random) -> (String, bool) {
    let (letter, ty, values): (&str, &str, &[&str]) = match random.below(8) {
        0 => ("s", "const char *", &["\"\"", "\"a\"", "\"seven!!\""]),
        1 | 2 => (random.pick(&["f", "e", "g", "G", "a"]), "double", FLOATS),
        3 => (random.pick(&["hhd", "hhu", "hd", "hx", "c"]), "int", INTEGERS),
        4 => (random.pick(&["lld", "llu", "llo", "llX"]), "long long", INTEGERS),
        _ => (random.pick(&["d", "i", "u", "o", "x"]), "int", INTEGERS),
    };
    let flag = match letter.chars().last() {
        Some('s' | 'c') => random.pick(&["", "-"]),
        Some('u') => random.pick(&["", "-", "0"]),
        Some('d' | 'i') => random.pick(&["", "-", "0", "+", " "]),
        _ => random.pick(&["", "-", "0", "#"]),
    };
    let width = random.pick(&["", "", "3", "12", "*"]);
    let precision = if letter == "c" { "" } else { random.pick(&["", "", ".", ".1", ".5", ".*"]) };
    let stars = [width, precision].into_iter().filter(|part| part.ends_with('*'));
    let amounts: String = stars.map(|_| format!("{}, ", random.pick(&[-9, -1, 0, 2, 8]))).collect();
    let value = random.pick(values);
    (format!("\"<%%%{flag}{width}{precision}{letter}\", {amounts}({ty})({value})"), ty != "double" && flag != "#")
}

#[test]
fn the_room_that_sprintf_needs_is_the_systems() {
    for seed in seeds(6) {
        let (mut random, folder) = (Random(seed), tempfile::tempdir().unwrap());
        let calls: Vec<(String, bool)> = (0..CALLS).map(|_| call(&mut random)).collect();
        let headers = "#include <limits.h>\n#include <stdio.h>\n";
        let lines: String = calls.iter().map(|it| format!("printf(\"%d\\n\", snprintf(0, 0, {}));\n", it.0)).collect();
        std::fs::write(folder.path().join("a.c"), format!("{headers}int main(void) {{\n{lines}}}\n")).unwrap();
        let native = Command::new("sh").args(["-c", "gcc -w a.c && ./a.out"]).current_dir(&folder).output().unwrap();
        let lengths: Vec<usize> = String::from_utf8(native.stdout).unwrap().lines().flat_map(str::parse).collect();
        assert_eq!(lengths.len(), CALLS, "{}", String::from_utf8_lossy(&native.stderr));

        let mut source = headers.to_owned();
        for (index, ((arguments, _), length)) in calls.iter().zip(lengths).enumerate() {
            for (name, size) in [("fits", length + 1), ("short", length)] {
                source += &format!("void {name}{index}(void) {{ char to[{size}]; sprintf(to, {arguments}); }}\n");
            }
        }
        let lowered = Lowered::new(&source, &[], &Settings::default());
        for (index, (arguments, is_exact)) in calls.iter().enumerate() {
            let [fits, short] = ["fits", "short"].map(|name| {
                match lowered.run(&format!("{name}{index}"), &Inputs::default()).outcome {
                    Outcome::Returned(_) => Some(true),
                    Outcome::Failed { .. } => Some(false),
                    _ => None,
                }
            });
            let is_right = if *is_exact {
                (fits, short) == (Some(true), Some(false))
            } else {
                fits != Some(false) && short != Some(true)
            };
            assert!(is_right, "seed {seed}: {arguments}: {fits:?} with just enough room, {short:?} with less");
        }
    }
}
