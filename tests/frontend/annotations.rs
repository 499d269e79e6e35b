use crate::outline::outline;
use crate::{Project, check};

#[track_caller]
fn check_ecv(source: &str, expected: &str) {
    check(&format!("#include <ecv.h>\n{source}"), expected);
}

#[test]
fn expressions_follow_the_table_of_precedence() {
    let table = [
        ("a => b => c || d", "Implies(a, Implies(b, LogicalOr(c, d)))"),
        ("a => b ? c : d", "If(Implies(a, b), c, d)"),
        ("a + 1 in 0..b - 1 == c", "Equals(In(Plus(a, 1), Range(0, Minus(b, 1))), c)"),
        ("a <= b < c && d", "LogicalAnd(LogicalAnd(LessOrEqual(a, b), Less(b, c)), d)"),
        ("a * b _ecv_pow c _ecv_pow d", "Multiply(a, Pow(b, Pow(c, d)))"),
        ("a idiv b imod c + 1", "Plus(IMod(IDiv(a, b), c), 1)"),
        ("old(a)[b] + (old a)[b]", "Plus(Old(Index(a, b)), Index(Old(a), b))"),
        ("old *a - old -b", "Minus(Old(Indirection(a)), Old(Minus(b)))"),
        ("a == + over b.all.take(c) * 2", "Equals(a, Multiply(Sum(b.all.take(c)), 2))"),
        ("a && && over b", "LogicalAnd(a, All(b))"),
        (
            "a && forall i in b; j in 0..i :- c || d",
            "LogicalAnd(a, Forall i(b, Forall j(Range(0, i), LogicalOr(c, d))))",
        ),
        ("exists unsigned char i :- i > -1; b", "Exists <unsigned char> i(Greater(i, Minus(1))), b"),
        ("(that i in a :- i) + (any i in a :- i)", "Plus(That i(a, i), Any i(a, i))"),
        ("for those i in a :- b yield i * i", "Yield i(Those i(a, b), Multiply(i, i))"),
        ("(let x = a; let y = x; x + y)", "Let x(a, Let y(x, Plus(x, y)))"),
        ("minof(int)..maxof(long)", "Range(MinOf<int>, MaxOf<long>)"),
        ("min_sizeof(int) + (integer)a", "Plus(<int>, Cast(a))"),
        ("disjoint(a.all, b[0..c]); a holds m", "Disjoint(a.all, Index(b, Range(0, c))), Holds m(a)"),
        (
            "isNullTerminated(not_null(a)); _ecv_equalBytes(a, b, c)",
            "IsNullTerminated(NotNull(a)), EqualBytes(a, b, c)",
        ),
        ("result == zero_init(int) || true", "LogicalOr(Equals(Result, ZeroInit<int>), Cast(1))"),
    ];
    let source: String = table.iter().map(|(written, _)| format!("int f(void) post({written});\n")).collect();
    check_ecv(&source, &table.map(|(_, tree)| format!("f Post({tree})")).join(" "));
}

#[test]
fn ranges_are_split_and_their_macros_expanded() {
    check_ecv(
        "#define N 8\n#define LAST(n) ((n) - 1)\n#define UP_TO(n) 0..n\n\
         void f(void) pre(0..N; N..9; i..5; 0..size-1; 0..a.upb; 1u..LAST(N); 0 .. N; UP_TO(N); 1.5);",
        "f Pre(Range(0, 8), Range(8, 9), Range(i, 5), Range(0, Minus(size, 1)), Range(0, a.upb), \
         Range(1, Minus(8, 1)), Range(0, 8), Range(0, 8), 1.5)",
    );
}

#[test]
fn a_declaration_hides_a_short_keyword() {
    check_ecv(
        "int f(int old, int result, int in, int pre) post(old - 1 == result; _ecv_result == old(in); pre in 0..in);",
        "f old result in pre Post(Equals(Minus(old, 1), result), Equals(Result, Old(in)), In(pre, Range(0, in)))",
    );
    check_ecv("int f(void) pre(result; value);", "f Pre(result, value)");
}

#[test]
fn qualifiers_and_function_clauses() {
    check_ecv(
        "typedef int *P; spec void f(out int * array null p, P null q) writes() writes(*p; volatile; some(int).x) returns(1);",
        "P @_ecv_spec f @_ecv_out p @_ecv_array @_ecv_null P @_ecv_null q Writes() \
         Writes(Indirection(p), Volatile, Some<int>.x) Returns(1)",
    );
    check_ecv("int f(int n) decrease(n; 1) assume(n) { return n; }", "Decrease(n, 1) Assume(n) f n n");
}

#[test]
fn loop_clauses_reach_the_body() {
    check_ecv(
        "void f(void) { while (a) keep(b) relate(prev(i) < i) c; do keep(d) e; while (g) decrease(h); \
         if (a) for (;;) writes(i) b; else c; }",
        "f a Keep(b) Relate(Less(Prev(i), i)) c Keep(d) Decrease(h) e g a Writes(i) b c",
    );
    check_ecv("void f(void) { while (a) assume(b); assert(c; d); }", "f a Assume(b) Assert(c, d)");
}

#[test]
fn ghosts() {
    check_ecv(
        "ghost(integer g(integer n) returns(n); typedef _ecv_seq<int> S;) ghost int h;",
        "_ecv_integer @_ecv_ghost g _ecv_integer n Returns(n) SequenceType<int> @_ecv_ghost S @_ecv_ghost h",
    );
    check_ecv(
        "void f(void) ghost(int g) { ghost(int k = + over a; k += 1;) f() ghost(k in a); }",
        "f @_ecv_ghost g @_ecv_ghost k Sum(a) ghost: AssignPlus(k, 1) f(Ghost(In(k, a)))",
    );
}

#[test]
fn type_invariants() {
    check_ecv("typedef unsigned invariant(value < 60) minute;", "Invariant(Less(Value, 60)) minute");
    check_ecv(
        "struct s { int value; ghost(int g;) invariant(value < g) };",
        "[Invariant(Less(value, g))] value @_ecv_ghost g",
    );
}

#[test]
fn claims_at_file_scope() {
    check_ecv(
        "assume(N > 0)\n#ifdef __ECV__\nassert((int x, int y) : x < y => x + 1 <= y);\n#endif\nint z;",
        "Assume(Greater(N, 0)) Assert(Forall <int> x(Forall <int> y(Implies(Less(x, y), LessOrEqual(Plus(x, 1), y))))) z",
    );
}

#[test]
fn the_assert_of_assert_h_wins() {
    for includes in ["#include <assert.h>\n#include <ecv.h>", "#include <ecv.h>\n#include <assert.h>"] {
        check(
            &format!("{includes}\nvoid f(void) {{ assert(a >  1); _ecv_assert(b); }}"),
            "f CAssert `a > 1` Assert(b)",
        );
    }
    check("#define NDEBUG\n#include <assert.h>\nvoid f(void) { assert(a); }", "f Cast(0)");
}

#[test]
fn a_header_with_eschers_guard_is_replaced() {
    let header = "#ifndef __ECV_H_INCLUDED__\n#define __ECV_H_INCLUDED__\n#ifdef __ECV__\n#define __attribute__(x)\n#endif\n\
                  #define pre(x)\n#define array\n#define out\n#define assert(x) ((void)0)\n#endif\n";
    let source = "int array;\n#include \"checks.h\"\n#undef out\n\
                  void f(int * array out) pre(out.lim > 0) __attribute__((weak)) { assert(1); }";
    let project = Project::new(&[("checks.h", header), ("a.c", source)]);
    let expected = "array Pre(Greater(out.lim, 0)) @weak f out @_ecv_array Assert(1)";
    assert_eq!(
        project.view("", |parsed| (outline(parsed), parsed.units[0].items[1].ecv_pointers)),
        (expected.into(), true)
    );
}

#[test]
fn the_pointer_rule_follows_includes() {
    let project = Project::new(&[
        ("first.h", "#pragma once\n#include <ecv.h>\nint *a;"),
        ("plain.h", "#include <surec.h>\nint *b;"),
        ("sub/again.h", "#include <ecv.h>\nint *c;"),
        ("sub/indirect.h", "#include \"../first.h\"\nint *d;"),
        (
            "a.c",
            "#include \"first.h\"\n#include \"plain.h\"\n#include \"sub/again.h\"\n#include \"sub/indirect.h\"\nint *e;",
        ),
    ]);
    let rules =
        project.view("", |parsed| parsed.units[0].items.iter().map(|item| item.ecv_pointers).collect::<Vec<_>>());
    assert_eq!(rules, [true, false, true, true, true]);
}

#[test]
fn pragmas() {
    let source = "#pragma ECV noverifyincludefiles\n#include \"h.h\"\nint b;\n#pragma ECV verifyincludefiles\n#include \"h.h\"\n\
                  #define N 7\n#pragma surec unroll N\nvoid f(void) {}\nvoid g(void) {}\n\
                  #pragma ECV other\n#pragma ECV noverify\nint c;";
    let (items, warnings) = Project::new(&[("h.h", "int a;"), ("a.c", source)]).view("", |parsed| {
        let items: Vec<_> = parsed.units[0].items.iter().map(|item| (item.verify, item.unroll)).collect();
        (items, parsed.warnings.iter().map(|warning| warning.line).collect::<Vec<_>>())
    });
    assert_eq!(items, [(false, None), (true, None), (true, None), (true, Some(7)), (true, None), (false, None)]);
    assert_eq!(warnings, [10]);
}
