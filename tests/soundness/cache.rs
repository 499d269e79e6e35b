//! A cached run says what a cold one does, after any series of edits.

use crate::random::{Random, seeds};
use crate::{generator, shrink};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;

const EDITS: usize = 5;
const FLAGS: [&str; 5] = ["-DLENGTH=3", "-funsigned-char", "-fwrapv", "-fpack-struct", "-O2"];
const SETTINGS: [&str; 6] = [
    "",
    "disable = [\"overflow\"]",
    "disable = [\"uninit\"]",
    "enable = [\"conversion\"]",
    "require-contracts = true",
    "malloc-never-fails = true",
];

fn check(folder: &Path, options: &[&str], flag: &str) -> String {
    let mut surec = Command::new(env!("CARGO_BIN_EXE_surec"));
    surec.args(["check", "--format", "json", "--unroll", "4"]).args(options).args(["--", "-DSHOW(value)=", flag]);
    let output = surec.current_dir(folder).output().unwrap();
    assert!(output.stdout.starts_with(b"{"), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Changes one digit that is a number of its own.
fn change_number(text: &mut String, random: &mut Random) {
    let bytes = text.as_bytes();
    let alone = |&at: &usize| {
        bytes[at].is_ascii_digit() && !bytes[at - 1].is_ascii_alphanumeric() && !bytes[at + 1].is_ascii_alphanumeric()
    };
    let at = random.pick(&(1..bytes.len() - 1).filter(alone).collect::<Vec<_>>());
    text.replace_range(at..=at, &(1 + random.below(5)).to_string());
}

fn agrees(seed: u64) {
    let (mut random, folder) = (Random(seed), tempfile::tempdir().unwrap());
    let program = shrink::viable(generator::program(seed));
    let start = program.find("\nstatic int (*hook)").unwrap();
    let mut header =
        "#ifndef LENGTH\n#define LENGTH 4\n#endif\n".to_owned() + &program[..start].replace("ring[4]", "ring[LENGTH]");
    let mut source = format!("#include \"shared.h\"{}\n", &program[start..]);
    let (mut flag, mut settings) = ("-O0", "");
    for edit in 0..=EDITS {
        for (name, text) in [("shared.h", &*header), ("program.c", &source), ("surec.toml", settings)] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let cached = check(folder.path(), &["--cache-dir", ".cache"], flag);
        if edit > 0 && cached != check(folder.path(), &["--no-cache"], flag) {
            panic!("seed {seed}: the cached run differs after edit {edit}, with {flag} in {}", folder.keep().display());
        }
        match random.below(8) {
            0 => flag = random.pick(&FLAGS),
            1 => settings = random.pick(&SETTINGS),
            2 | 3 => change_number(&mut header, &mut random),
            4 => source = source.replacen("{\n", "{\n\n    ", 1 + random.below(4)),
            _ => change_number(&mut source, &mut random),
        }
    }
}

#[test]
fn cached_and_cold_runs_agree_after_random_edits() {
    seeds(2).into_par_iter().for_each(agrees);
}
