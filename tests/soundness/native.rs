//! Repeats the interpreter's good runs under gcc's sanitizers, which share no code with surec.

use crate::campaign::UNLIKE_GCC;
use crate::generator::VARIABLES;
use std::process::Command;

/// The null check would refuse `&p->first` with a null `p`, which surec allows. An access through null still faults.
/// Linking takes half as long where the sanitizers' own libraries are not searched.
const FLAGS: &str = "-w -O0 -pipe -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
                     -fno-sanitize=null -Dmain=program_main -Dport=next_input() -Wl,--allow-shlib-undefined";

pub struct Run {
    pub driver: String,
    pub values: [i32; 3],
    pub shown: i32,
    pub result: i32,
}

/// Prints each run's result, and puts the variables back after it.
fn harness(runs: &[Run]) -> String {
    let for_variables = |form: &str| VARIABLES.split(' ').map(|name| form.replace('@', name)).collect::<String>();
    let row =
        |Run { driver, values: [a, b, c], shown, .. }: &Run| format!("{{{driver}, {{{a}, {b}, {c}, {shown}}}}},\n");
    format!(
        "\nstatic const struct {{ int (*driver)(void); int inputs[4]; }} runs[] = {{ {} }};
        #undef main
        static int run, taken;
        volatile int next_input() {{ return taken < 4 ? runs[run].inputs[taken++] : 0; }}
        int dprintf(int, const char *, ...);
        int main(void) {{
            {}
            for (; run < sizeof runs / sizeof *runs; run++, taken = 0) {{
                dprintf(1, \"%d\\n\", runs[run].driver());
                {}
            }}
        }}\n",
        runs.iter().map(row).collect::<String>(),
        for_variables("char saved_@[sizeof @]; memcpy(saved_@, &@, sizeof @);"),
        for_variables("memcpy(&@, saved_@, sizeof @);"),
    )
}

/// The first run that fails or gives another result, as a kind of fault and its details.
pub fn difference(template: &str, show: &str, runs: &[Run]) -> Option<(&'static str, String)> {
    runs.first()?;
    let folder = tempfile::tempdir().unwrap();
    // gcc returns null where it sees that a function returns the address of its own variable.
    let (mut source, mut returns_pointer) = (String::new(), false);
    for line in template.lines() {
        if !line.starts_with(' ') {
            returns_pointer = line.split('(').next().is_some_and(|head| head.contains('*'));
        }
        source += &line.replace("return ", if returns_pointer { "return hidden = " } else { "return " });
        source.push('\n');
    }
    std::fs::write(folder.path().join("program.c"), format!("void *hidden;\n{source}\n{}", harness(runs))).unwrap();
    let mut gcc = Command::new("gcc");
    gcc.args(FLAGS.split(' ')).args([show, "-I", concat!(env!("CARGO_MANIFEST_DIR"), "/c-headers"), "program.c"]);
    let built = gcc.current_dir(&folder).output().unwrap();
    assert!(built.status.success(), "{}\n{template}", String::from_utf8_lossy(&built.stderr));

    let mut program = Command::new("timeout");
    program.arg("60").arg(folder.path().join("a.out"));
    let ran =
        program.env("ASAN_OPTIONS", "detect_leaks=0:detect_stack_use_after_return=1:symbolize=0").output().unwrap();
    let (printed, complaint) = (String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
    let mut results = printed.lines().map(|line| line.parse::<i32>().unwrap());
    runs.iter().find_map(|Run { driver, values, shown, result }| {
        let found = match results.next() {
            Some(native) if native == *result => return None,
            Some(native) => format!("gives {native}, not {result}"),
            None => complaint.lines().take(2).collect(),
        };
        Some((UNLIKE_GCC, format!("{driver} on {values:?}, showing value {shown}: {found}")))
    })
}
