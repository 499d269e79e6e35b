//! The interpreter and the library's models, on small C programs.
//!
//! In the C files beside this one, `// run f(1, 2): OUTCOME` gives a function, its integer arguments
//! and how the run ends. `at +N` there is the line N below the comment. `// flags:` is for the compiler.

#[path = "../support/program.rs"]
mod program;

use program::Lowered;
use surec::checks::Check;
use surec::ir::{Int, Op, Provenance, RegId, TypeId, TypeKind};
use surec::settings::Settings;
use surec::witness::{Cell, InputObject, Inputs, ObjectRef, Point, Scalar, describe};

fn integer(value: i64) -> Scalar {
    Scalar::Int(value.into())
}

fn lower(source: &str, settings: &Settings) -> Lowered {
    let flags = source.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or("");
    Lowered::new(source, &flags.split_whitespace().collect::<Vec<_>>(), settings)
}

fn with_absolute_lines(expected: &str, line: usize) -> String {
    let part = |part: &str| match part.split_once(" at +") {
        Some((check, below)) => format!("{check} at {}", line + below.parse::<usize>().unwrap()),
        None => part.to_owned(),
    };
    expected.split(", ").map(part).collect::<Vec<_>>().join(", ")
}

fn check_runs(source: &str) {
    let lowered = lower(source, &Settings::default());
    let runs: Vec<_> =
        source.lines().zip(1..).filter_map(|(text, line)| Some((text.strip_prefix("// run ")?, line))).collect();
    assert!(!runs.is_empty());
    let mut misses = Vec::new();
    for (run, line) in runs {
        let (call, expected) = run.split_once("): ").unwrap();
        let (name, arguments) = call.split_once('(').unwrap();
        let arguments = arguments.split_terminator(", ").map(|text| integer(text.parse().unwrap())).collect();
        let found = lowered.show(&lowered.run(name, &Inputs { arguments, ..Inputs::default() }).outcome);
        let found = if found.starts_with("inconclusive") { "inconclusive" } else { &found };
        if found != with_absolute_lines(expected, line) {
            misses.push(format!("line {line}: {run}, but it {found}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn memory() {
    check_runs(include_str!("memory.c"));
}

#[test]
fn contracts() {
    check_runs(include_str!("contracts.c"));
}

#[test]
fn termination() {
    check_runs(include_str!("termination.c"));
}

#[test]
fn library() {
    check_runs(include_str!("library.c"));
}

/// The prover trusts these postconditions, and the differential test compares the bodies with libc.
#[test]
fn library_models_keep_their_postconditions() {
    let mut lowered = lower(include_str!("string_pairs.c"), &Settings::default());
    for function in lowered.program.functions.iter_mut().filter(|function| function.body.is_some()) {
        function.provenance = Provenance::User;
    }
    assert_eq!(lowered.show(&lowered.run("all_pairs", &Inputs::default()).outcome), "returns 64");
}

/// Gives the choices to each statement of `f` that is `wanted`.
fn choosing(lowered: &Lowered, wanted: impl Fn(&Op) -> bool, choices: &[i64]) -> Inputs {
    let (function, mut inputs) = (lowered.function("f"), Inputs::default());
    let body = lowered.program.function(function).body.as_ref().unwrap();
    for block in body.blocks_of(&body.order) {
        for (_, statement) in body.blocks[block.index()].statements.iter().zip(0..).filter(|(it, _)| wanted(&it.op)) {
            inputs
                .choices
                .insert(Point { function, block, statement }, choices.iter().map(|&c| Int::from(c)).collect());
        }
    }
    inputs
}

fn described(lowered: &Lowered, inputs: &Inputs) -> Vec<String> {
    let rows = describe(&lowered.program, lowered.function("f"), inputs);
    rows.into_iter().map(|(name, value)| format!("{name} = {value}")).collect()
}

#[test]
fn hardware_gives_its_choices_in_turn_and_then_the_last() {
    let source = "struct uart { volatile unsigned char status, data; };\n\
        int f(void) { int n = 0; for (int i = 0; i < 3; i++) n = 10 * n + ((struct uart *)0x4000)->data; return n; }";
    let lowered = lower(source, &Settings::default());
    let inputs = choosing(&lowered, |op| matches!(op, Op::VolatileLoad(..)), &[1, 2]);
    let run = lowered.run("f", &inputs);
    assert_eq!((lowered.show(&run.outcome).as_str(), run.depends_on_choices), ("returns 122", true));
    assert_eq!(described(&lowered, &inputs), ["data at line 2 = 1, then 2"]);
}

#[test]
fn a_chosen_result_must_meet_its_contract() {
    let source = "// flags: -include svcomp.h\nint level(void) _ecv_post(result < 5);\n\
        int f(void) { return level() + __VERIFIER_nondet_int(); }";
    let lowered = lower(source, &Settings::default());
    let outcome = |choice| lowered.run("f", &choosing(&lowered, |op| matches!(op, Op::Call(_)), &[choice])).outcome;
    assert_eq!(lowered.show(&outcome(4)), "returns 8");
    assert_eq!(lowered.show(&outcome(5)), "rejected");
}

#[test]
fn an_unset_variable_is_a_choice_where_uninit_is_off() {
    let mut settings = Settings::default();
    settings.checks.remove(Check::Uninit);
    let lowered = lower("int f(void) { int x; return x; }", &settings);
    let inputs = choosing(&lowered, |op| matches!(op, Op::Unset(_)), &[7]);
    assert_eq!(lowered.show(&lowered.run("f", &inputs).outcome), "returns 7");
    assert_eq!(described(&lowered, &inputs), ["x = 7"]);
}

fn target_of(lowered: &Lowered, parameter: u32) -> TypeId {
    let register = lowered.program.function(lowered.function("f")).register(RegId(parameter));
    let TypeKind::Pointer(pointer) = lowered.program.ty(register.ty).kind else { panic!("not a pointer") };
    pointer.target
}

fn pointer(object: usize, offset: u64) -> Scalar {
    Scalar::Pointer { object: ObjectRef::Input(object), offset }
}

#[test]
fn inputs_may_be_huge_shared_and_linked() {
    let source = "struct node { int key; struct node *next; };\n\
        int f(int *a, int *b, struct node *n) { a[1LL << 50] = 30; return a[1LL << 50] + *b + n->next->key; }";
    let lowered = lower(source, &Settings::default());
    let (int, node) = (target_of(&lowered, 0), target_of(&lowered, 2));
    let TypeKind::Record { fields, .. } = &lowered.program.ty(node).kind else { panic!("not a struct") };
    let cell = |offset, ty, value| Cell { offset, ty, bits: None, value };
    let links = vec![cell(0, int, integer(100)), cell(fields[1].offset, fields[1].ty, pointer(1, 0))];
    let inputs = Inputs {
        arguments: vec![pointer(0, 0), pointer(0, 8), pointer(1, 0)],
        objects: vec![
            InputObject { element: int, size: 1 << 62, heap: false, cells: vec![cell(8, int, integer(4))] },
            InputObject { element: node, size: lowered.program.ty(node).size, heap: false, cells: links },
        ],
        ..Inputs::default()
    };
    assert_eq!(lowered.show(&lowered.run("f", &inputs).outcome), "returns 134");
    let expected = ["a = {[2] = 4 /* 1152921504606846976 elements */}", "b = a + 2", "n = &{.key = 100, .next = n}"];
    assert_eq!(described(&lowered, &inputs), expected);
}

#[test]
fn a_big_endian_target_orders_bytes_and_bit_fields_from_the_top() {
    let source = "union u { unsigned char bytes[4]; unsigned word; struct { unsigned a : 4, b : 9; } fields; };\n\
        int f(void) { union u u; u.word = 0x12345678; u.fields.a = 7; return u.bytes[0] << 16 | u.fields.b; }";
    let mut lowered = lower(source, &Settings::default());
    lowered.program.target.big_endian = true;
    assert_eq!(lowered.show(&lowered.run("f", &Inputs::default()).outcome), format!("returns {}", 0x72_0046));
}

#[test]
fn specifications() {
    check_runs(include_str!("specifications.c"));
}
