//! The MISRA rules that are off by default, each on both sides.

use crate::compliance::statuses;
use crate::support::*;

const PRELUDE: &str = "\
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <locale.h>
extern volatile int port;
int count, *kept;
int outside(int *p);
";

/// The worst verdict that the check gives the code.
fn verdict(check: &str, code: &str) -> String {
    let project = Sandbox::with(&[("a.c", &format!("{PRELUDE}{code}\n"))]);
    let report = project.sh("surec check --enable misra --format json").json();
    assert_eq!(report["errors"], serde_json::json!([]), "{code}");
    let obligations = report["obligations"].as_array().unwrap();
    let has = |verdict: &&str| obligations.iter().any(|each| each["check"] == check && each["verdict"] == *verdict);
    ["violated", "unproved"].into_iter().find(has).unwrap_or("holds").to_owned()
}

/// The first of `violated` and of `holds` are also taken through the report.
#[track_caller]
fn judge(rule: &str, check: &str, violated: &[&str], unproved: &[&str], holds: &[&str]) {
    for (expected, codes) in [("violated", violated), ("unproved", unproved), ("holds", holds)] {
        codes.iter().for_each(|code| assert_eq!(verdict(check, code), expected, "{code}"));
    }
    let status = |code: &str| statuses(&[("a.c", &format!("{PRELUDE}{code}\n"))], "", [rule]);
    assert_eq!(status(violated[0]), ["Violations"]);
    unproved.iter().take(1).for_each(|code| assert_eq!(status(code), ["Unproved"]));
    let is_partial = ["8.13", "12.2", "14.2"].contains(&rule);
    assert_eq!(status(holds[0]), [if is_partial { "Partly checked" } else { "Compliant" }]);
}

#[test]
fn unreachable_code() {
    let violated = [
        "int f(void) { return 1; count = 2; }",
        "void f(void) { if (sizeof(int) == 3) count = 1; }",
        "void f(void) { exit(1); count = 1; }",
        "void f(int n) { switch (n) { count = 1; case 1: break; } }",
    ];
    let unproved = [
        "void f(int n) { if (n > 3 && n < 2) count = 1; }",
        "static void g(int n) { if (n) count = 1; } void f(void) { g(0); }",
        "static int off; void f(void) { if (off) count = 1; }",
        "int main(int argc, char **argv) { if (argc < 0) return 1; return 0; }",
    ];
    let holds = [
        "int f(int n) { if (n == 1234) return 1; switch (n) { case 7: return 2; default: return 3; } }",
        "struct s { int a; struct s *next; }; int f(struct s *p) { if (p && p->next && p->next->a == 9) return 1; return 0; }",
        "int f(void) { if (port == 77) return 1; if (count < 0) return 2; return 0; }",
    ];
    judge("2.1", "unreachable", &violated, &unproved, &holds);
}

#[test]
fn conditions_that_never_vary() {
    let violated = [
        "int f(int n) { return 2 > 1 ? n : 0; }",
        "void f(int n) { if (n && 0) count = 1; }",
        "void f(void) { while (0) count = 1; }",
        "void f(void) { switch (2) { case 1: count = 1; break; case 2: count = 2; } }",
    ];
    let unproved = ["int f(int n) { if (n > 5) { if (n > 2) return 1; } return 0; }"];
    let holds = [
        "int f(int n) { switch (n) { case 1: return 5; } return n > 9 ? 1 : 0; }",
        "void f(void) { do { count = 1; } while (0); while (1) { if (port) break; } }",
    ];
    judge("14.3", "fixed-condition", &violated, &unproved, &holds);
}

#[test]
fn pointers_that_could_be_to_const() {
    let violated =
        ["int f(int *p) { p++; return *p; }", "size_t f(void) { char b[2] = \"a\", *p = b; return strlen(p); }"];
    let holds = [
        "void f(const int *p, int *q) { *q++ = *p; }",
        "int *f(int *p, int *q, int *r) { kept = q; outside(r); return p + 1; }",
        "static int g(int *p) { return *p; } int (*hook)(int *) = g;",
        "struct s { int a; }; int f(struct s value) { return value.a; }",
    ];
    judge("8.13", "const-pointee", &violated, &[], &holds);
}

#[test]
fn shifts_past_the_unpromoted_width() {
    let violated = [
        "int f(uint8_t a) { return a << 8; }",
        "unsigned f(void) { return 1u << 10; }",
        "int f(uint8_t a, uint8_t b) { return (a | b) >> 9; }",
        "void f(uint16_t a, unsigned n) { if (n <= 16) a >>= n; count = a; }",
    ];
    let holds = [
        "int f(uint8_t a) { return (a << 7) | ((uint16_t)a << 8); }",
        "unsigned f(uint8_t a, unsigned n) { return (a >> (n & 7)) | ((uint32_t)1 << 20) | (256u << 10); }",
    ];
    judge("12.2", "shift-width", &violated, &[], &holds);
}

#[test]
fn a_rule_about_values_is_not_assumed_by_other_proofs() {
    let code = "int t[8]; int f(uint8_t a) { unsigned n = port & 15; return (a >> n) | t[n]; }";
    assert_eq!(verdict("shift-width", code), "violated");
    assert_ne!(verdict("bounds", code), "holds");
}

#[test]
fn effects_in_initialiser_lists() {
    let violated =
        ["int f(void) { int a[2] = {port, 0}; return a[0]; }", "int f(int n) { int a[2] = {n++, 0}; return a[0]; }"];
    let unproved = ["int f(void) { int a[1] = {outside(0)}; return a[0]; }"];
    let holds = [
        "static int g(int n) { int m = n; m &= 3; return m; } int f(int n) { int x = port, a[2] = {x, g(n)}; return a[1]; }",
    ];
    judge("13.1", "initialiser-effect", &violated, &unproved, &holds);
}

#[test]
fn effects_in_right_operands() {
    let violated = [
        "int f(int n) { return n && (count = 1); }",
        "int f(int n) { return n || port; }",
        "static int g(void) { count = 1; return 1; } static int h(void) { return g(); } int f(int n) { return n && h(); }",
        "static int g(int *p) { *p = 1; return 1; } int f(int n) { int x; return n && g(&x); }",
    ];
    let unproved = ["int f(int n) { return n && outside(0); }", "int f(int n) { return n && puts(\"a\"); }"];
    let holds = [
        "int f(int n) { return port && n && strlen(\"ab\") > 1; }",
        "static void g(int *p) { *p = 1; } static int h(void) { int x; g(&x); return x; } int f(int n) { return n && h(); }",
    ];
    judge("13.5", "operand-effect", &violated, &unproved, &holds);
}

#[test]
fn floating_counters() {
    let violated = [
        "void f(void) { for (float x = 0; x < 1; x += 0.1) count = 1; }",
        "void f(void) { double x = 0; while (x < 4) { count = 1; x++; } }",
    ];
    let unproved = ["void f(double x) { while (x > 1 && port) x = x / 2; }"];
    let holds = ["float f(void) { float x = 0; for (int i = 0; i < 4; i++) x += 0.5f; return x; }"];
    judge("14.1", "float-counter", &violated, &unproved, &holds);
}

#[test]
fn the_shape_of_for_loops() {
    let violated = [
        "void f(void) { for (int i = 0; i < 4; i++) i++; }",
        "void f(void) { int j = 0; for (int i = 0; i < 4; i++, j++) count = j; }",
        "void f(int n) { for (int i = 0; i < n; i++) n--; }",
        "void f(void) { for (int i = 0; i < 4;) i++; }",
        "void f(void) { for (int i = 0; i < 4 && port; i++) count = i; }",
    ];
    let unproved = ["void f(void) { for (int i = 0; i < count; i++) outside(0); }"];
    let holds = [
        "void f(void) { _Bool go = 1; for (int i = 0; i < 4 && go; i++) go = port; for (;;) {} }",
        "void f(void) { int i = 0; for (; i < 4; i += 2) outside(0); }",
    ];
    judge("14.2", "for-loop", &violated, &unproved, &holds);
}

#[test]
fn recursion() {
    let violated =
        ["int g(unsigned n); int f(unsigned n) { return n ? g(n - 1) : 0; } int g(unsigned n) { return f(n); }"];
    let unproved = ["void (*hook)(void); void f(void) { if (hook) hook(); } void (*other)(void) = f;"];
    let holds = ["static int g(void) { return 1; } int f(void) { return g() + g(); }"];
    judge("17.2", "recursion", &violated, &unproved, &holds);
}

#[test]
fn short_array_arguments() {
    let code = |length| {
        format!("int g(const int a[4]) {{ return a[0]; }} int f(void) {{ int b[{length}] = {{0}}; return g(b); }}")
    };
    judge("17.5", "array-argument", &[&code(3)], &[], &[&code(4)]);
}

#[test]
fn writes_to_parameters() {
    let violated = [
        "int f(int n) { n = 1; return n; }",
        "int f(int n) { int *p = &n; *p = 1; return n; }",
        "struct s { int a; }; int f(struct s value) { value.a = 1; return value.a; }",
    ];
    let unproved = ["int f(int n) { return outside(&n); }"];
    let holds = ["int f(int n, int *p) { const int *q = &n; *p = *q; return n; }"];
    judge("17.8", "parameter-write", &violated, &unproved, &holds);
}

#[test]
fn noreturn_functions_that_return() {
    let holds =
        ["_Noreturn void f(void) { exit(1); }", "_Noreturn void f(int n) { if (n > 0) exit(1); if (n < 1) exit(0); }"];
    judge("17.9", "noreturn", &["_Noreturn void f(int n) { if (n) exit(1); }"], &[], &holds);
}

#[test]
fn missing_noreturn() {
    let violated = ["void f(void) { for (;;) count = port; }", "void f(void) { abort(); }"];
    let unproved = ["void f(int n) { if (n > 0) exit(1); if (n < 1) exit(0); }"];
    let holds = ["_Noreturn void f(void) { abort(); } void g(int n) { if (n) f(); } int main(void) { for (;;) {} }"];
    judge("17.11", "missing-noreturn", &violated, &unproved, &holds);
}

#[test]
fn escaping_locals() {
    let violated = [
        "void f(void) { int x = 0; kept = &x; kept = 0; }",
        "int *f(void) { int a[2], *p = a + 1; return p; }",
        "void f(int **out) { int x; *out = &x; }",
        "void f(void) { int *p; { int x = 0; p = &x; count = *p; } }",
    ];
    let unproved = [
        "static void g(int *p) { kept = p; } void f(void) { int x; g(&x); }",
        "int *f(void) { int x = 0, *p = &x; count = *p; p = 0; return p; }",
        "int f(void) { int x = 0; return outside(&x); }",
    ];
    let holds = [
        "struct s { int *p; }; static void init(struct s *s, int *p) { s->p = p; }
         int f(void) { int x = 1; struct s s; init(&s, &x); return *s.p; }",
        "int *f(void) { static int x; char b[4]; memset(b, 0, 4); puts(b); return &x; }",
    ];
    judge("18.6", "escaping-local", &violated, &unproved, &holds);
}

#[test]
fn overlapping_copies() {
    let violated = ["union { int16_t a; int32_t b; } u; void f(void) { u.b = u.a; }"];
    let holds = [
        "struct s { int16_t a; int32_t b; } s, t; void f(void) { s.b = s.a; s = t; s = s; }",
        "union { int16_t a[4]; int32_t b; } u; void f(void) { u.b = u.a[2]; }",
    ];
    judge("19.1", "overlap", &violated, &[], &holds);
    let status =
        |call: &str| statuses(&[("a.c", &format!("{PRELUDE}char b[8]; void f(void) {{ {call}; }}"))], "", ["19.1"]);
    assert_eq!(status("memcpy(b, b + 1, 4)"), ["Violations"]);
    assert_eq!(status("memmove(b, b + 1, 4)"), ["Compliant"]);
}

#[test]
fn the_librarys_own_storage() {
    let violated = [
        "int f(void) { char *p = getenv(\"A\"); return p != 0; }",
        "void f(void) { localeconv()->decimal_point[0] = ','; }",
        "static const char *g(void) { return strerror(1); } void f(void) { *(char *)g() = 0; }",
    ];
    let unproved = ["const char *name; void f(void) { name = getenv(\"A\"); }"];
    let holds = ["int f(void) { const char *p = getenv(\"A\"); return p && *p; }"];
    judge("21.19", "library-storage", &violated, &unproved, &holds);
}

#[test]
fn looking_inside_a_file() {
    let unproved = ["void *f(FILE *stream) { return stream; }"];
    let holds = ["FILE *f(FILE *stream) { return stream ? stream : stdout; }"];
    judge("22.5", "file-contents", &["void f(FILE *a, const FILE *b) { *a = *b; }"], &unproved, &holds);
}

#[test]
fn they_are_off_by_default_and_can_be_allowed_or_baselined() {
    let code = "int f(int n)\n{\n    n = 1;\n    return n;\n}\n";
    let project = Sandbox::with(&[("a.c", code)]);
    project.sh("surec check").exits(0);
    project.sh("surec check --enable misra").exits(1).says("the parameter `n` is changed");
    project.sh("surec check --enable misra --disable parameter-write").exits(0);
    project.sh("surec check --enable misra --write-baseline old && surec check --enable misra --baseline old").exits(0);
    project.write("a.c", code.replace("n = 1;", "n = 1; // surec: allow(parameter-write) it is tiny"));
    project.sh("surec check --enable misra").exits(0).says("1 allowed").never_says("not needed");
    assert_eq!(statuses(&[("a.c", code)], "--disable parameter-write", ["17.8"]), ["Not checked"]);
}

#[test]
fn a_headers_code_is_reached_if_any_file_reaches_it() {
    let user = |name: &str, value: u8| format!("#include \"h.h\"\nint {name}(void) {{ return sign({value}); }}\n");
    let header = "static inline int sign(int n)\n{\n    if (n)\n        return 1;\n    return 0;\n}\n";
    let project = Sandbox::with(&[("h.h", header), ("a.c", &user("a", 0)), ("b.c", &user("b", 1))]);
    project.sh("surec check --only unreachable a.c").exits(1);
    project.sh("surec check --only unreachable").exits(0);
}

#[test]
fn a_rule_that_needs_no_proof_still_needs_all_the_code() {
    assert_eq!(statuses(&[("a.c", BAD_CALL)], "", ["17.2", "18.1"]), ["Compliant", "Unproved"]);
    assert_eq!(statuses(&[("a.c", SAFE), ("b.c", "int f(void) { return +; }")], "", ["17.2"]), ["Unproved"]);
    let lost = "#include <setjmp.h>\njmp_buf b;\nvoid f(int n) { n = setjmp(b); } // surec: allow(unsupported) known\n";
    assert_eq!(statuses(&[("a.c", lost)], "", ["17.8"]), ["Unproved"]);
}
