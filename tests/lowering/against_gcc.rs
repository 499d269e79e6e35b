//! Each `long long case_NAME(void)` must return in the interpreter what it returns under gcc.

use std::fmt::Write;
use std::process::Command;

fn agree(source: &str) {
    let program = super::lower(source);
    let names: Vec<_> = program.functions.iter().map(|it| &it.name).filter(|name| name.starts_with("case_")).collect();
    assert!(!names.is_empty());
    let calls: String = names.iter().map(|name| format!("__builtin_printf(\"%lld\\n\", {name}());\n")).collect();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), format!("{source}\nint main(void) {{\n{calls}}}\n")).unwrap();
    let built = Command::new("gcc").args(["-w", "main.c", "-o", "main"]).current_dir(&folder).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let printed = String::from_utf8(Command::new(folder.path().join("main")).output().unwrap().stdout).unwrap();
    assert_eq!(printed.lines().count(), names.len());
    let ours = names.iter().map(|name| (name, super::result(&program, name).to_string()));
    let differences: Vec<_> = ours.zip(printed.lines()).filter(|((_, ours), theirs)| ours != theirs).collect();
    assert!(differences.is_empty(), "((case, surec), gcc): {differences:?}");
}

#[test]
fn corners_of_the_language() {
    agree(include_str!("corners.c"));
}

/// Each case hashes a record's size and alignment, and the bits that each member covers.
#[test]
fn layouts() {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % limit
    };
    let types = [("char", 8), ("unsigned short", 16), ("int", 32), ("unsigned long long", 64), ("_Bool", 1)];
    let mut source = String::from(
        "static unsigned hash(unsigned h, const void *p, unsigned n)\n\
         { for (unsigned i = 0; i < n; i++) h = h * 31 + ((const unsigned char *)p)[i]; return h; }\n",
    );
    for record in 0..400 {
        let (mut members, mut probes) = (String::new(), String::new());
        for member in 0..=below(6) {
            let (ty, bits) = types[below(5) as usize];
            let attribute =
                ["", "", "", "", "__attribute__((packed))", "__attribute__((aligned(4)))"][below(6) as usize];
            let (declarator, lvalue) = match below(8) {
                0 if member > 0 => (format!(": {}", below(2) * (1 + below(bits))), None),
                1 => (format!("m{member}[3] {attribute}"), Some(format!("m{member}[2]"))),
                2..=5 => (format!("m{member} : {} {attribute}", 1 + below(bits)), Some(format!("m{member}"))),
                _ => (format!("m{member} {attribute}"), Some(format!("m{member}"))),
            };
            write!(members, "{ty} {declarator}; ").unwrap();
            if let Some(lvalue) = lvalue {
                write!(probes, "__builtin_memset(&r, 0, sizeof r); r.{lvalue} = -1; h = hash(h, &r, sizeof r); ")
                    .unwrap();
            }
        }
        let kind = if below(6) == 0 { "union" } else { "struct" };
        let attribute = ["", "", "", "__attribute__((packed))", "__attribute__((aligned(16)))"][below(5) as usize];
        let pack = ["", "", "", "1", "2", "4"][below(6) as usize];
        writeln!(source, "#pragma pack({pack})\n{kind} r{record} {{ {members}}} {attribute};\n#pragma pack()").unwrap();
        let start = format!("{kind} r{record} r; unsigned h = sizeof r * 64 + _Alignof({kind} r{record});");
        writeln!(source, "long long case_{record}(void) {{ {start} {probes}return h; }}").unwrap();
    }
    agree(&source);
}
