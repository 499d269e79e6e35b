//! `replay`, `instrument`, `instance`, `infer --diff` and `infer --write`.

use crate::support::{BAD_CALL, Ran, SAFE, Sandbox};

fn replayed(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.sh(&format!("surec replay {arguments} > replay.c")).exits(0);
    let program = sandbox.read("replay.c");
    let ran = sandbox.sh(program.lines().next().unwrap().strip_prefix("/* ").unwrap());
    assert_ne!(ran.status, Some(0), "{program}");
    ran
}

#[test]
fn a_replay_joins_files_and_stands_in_for_the_environment() {
    let driver = "\
#define LEVEL (*(volatile unsigned *)0xE000E010u)
static int table[2];
int sensor(void);
int level(void) { LEVEL = 1; return LEVEL == 77 ? 3 + table[0] * 0 : 0; }
";
    let user = "\
#include <surec.h>
int level(void);
int mode(void) _ecv_writes();
static int table[3];
int user(void)
{
    return mode() == 5 ? table[level()] : 0;
}
";
    let sandbox = Sandbox::with(&[("src/driver.c", driver), ("src/user.c", user)]);
    replayed(&sandbox, "src/user.c:7 src").says("src/user.c:7").says("index 3 out of bounds");
}

#[test]
fn a_replay_keeps_the_macros_that_steer_a_system_header() {
    let header = "#ifndef CHIP\n#error no chip\n#endif\nLINKAGE int slots(void) { return CHIP; }\n";
    let source = "\
#define UNRELATED 1
#define PRIVATE static
#define LINKAGE PRIVATE
#include <chip.h>
#undef CHIP
int table[4];
int main(void) { int CHIP = slots(); return table[CHIP]; }
";
    let sandbox = Sandbox::with(&[("sdk/chip.h", header), ("a.c", source)]);
    replayed(&sandbox, "a.c:7 -- -isystem sdk -DCHIP=4").says("a.c:7").says("index 4 out of bounds");
    assert!(!sandbox.read("replay.c").contains("UNRELATED"));
}

#[test]
fn a_replay_builds_inputs_and_checks_the_claim() {
    let source = "\
#include <ecv.h>
struct pair { int low; unsigned wide : 3; int * array values; };
static int pick(const struct pair *p)
pre(p->values.lim == 2)
post(result != 9)
{
    static int calls;
    return p->wide == 5 && p->values[1] == 2 && calls == 3 ? 9 : (calls = p->low, 0);
}
";
    replayed(&Sandbox::with(&[("a.c", source)]), "a.c:5").says("a.c:5: postcondition fails in pick: result != 9");
}

#[test]
fn a_replay_shows_a_call_and_refuses_a_safe_line() {
    let sandbox = Sandbox::with(&[("a.c", BAD_CALL), ("safe.c", SAFE)]);
    replayed(&sandbox, "a.c:7:12").says("division by zero").says("a.c:7");
    sandbox.sh("surec replay safe.c:6").exits(2).says("nothing to replay at safe.c:6");
    sandbox.sh("surec replay safe.c").exits(2).says("FILE:LINE");
}

const CONTRACTS: &str = "\
#include <ecv.h>
#define GIVE(x) do { return (x); } while (0)
int fault;
ghost(integer twice(integer x) returns(2 * x);)
int scale(int * array v, unsigned n)
pre(n <= v.lim; n < 10)
post(forall k in 0..(n - 1) :- v[k] == twice(old(v[k])))
{
    for (unsigned i = 0; i < n; ++i)
    keep(i <= n; fault != 3 || i < 2)
    relate(prev(i) < i)
    decrease(fault == 4 ? 1 : n - i)
    {
        v[i] *= fault == 2 ? 3 : 2;
        if (fault == 5) i--;
    }
    assert(fault != 6);
    GIVE(__LINE__);
}
int down(int n) decrease(n) { return n == 0 ? 0 : down(fault == 7 ? n : n - 1); }
int main(int count, char * array * array words)
{
    int v[3] = {1, 2, 3};
    fault = words[1][0] - '0';
    return scale(v, fault == 1 ? 10 : 3) - 18 + down(3);
}
";

#[test]
fn each_kind_of_clause_is_checked_at_run_time() {
    let sandbox = Sandbox::with(&[("a.c", CONTRACTS)]);
    sandbox.sh("surec instrument a.c > b.c && cc -Wall -Werror -I\"$(surec headers)\" b.c -o b && ./b 0").exits(0);
    assert!(sandbox.read("b.c").contains("/* Not checked (an extent): n <= v.lim */"));
    let failures = [
        "6: precondition",
        "7: postcondition",
        "10: invariant",
        "12: variant",
        "11: relation",
        "17: assertion",
        "20: variant",
    ];
    for (fault, failure) in (1..).zip(failures) {
        sandbox.sh(&format!("./b {fault}; test $? -gt 128")).exits(0).says(&format!("a.c:{failure} fails"));
    }
}

#[test]
fn inferred_preconditions_are_checked_on_request() {
    let sandbox = Sandbox::with(&[("a.c", &format!("{BAD_CALL}int main(void) {{ return nobody(); }}\n"))]);
    sandbox.sh("surec instrument a.c").exits(0).never_says("parts != 0");
    sandbox
        .sh("surec instrument --inferred a.c > b.c && cc b.c -o b && ./b")
        .says("a.c:1: inferred precondition fails in share");
}

#[test]
fn inferred_clauses_are_written_once_and_change_nothing_else() {
    let source: &[u8] = b"\xef\xbb\xbf/* caf\xe9 */\r\nvoid clear(int *a, unsigned n)\r\n{\r\n\tfor (unsigned i = 0; i < n; i++) {\r\n\t\ta[i] = 0;\r\n\t}\r\n}";
    let sandbox = Sandbox::with(&[]);
    let read = |name: &str| std::fs::read(sandbox.root.join(name)).unwrap();
    let compile = "cc -O2 -c -I\"$(surec headers)\" a.c -o";
    sandbox.write("a.c", source);
    sandbox.sh(&format!("{compile} before.o && surec infer --diff a.c > patch")).exits(0);
    assert_eq!(read("a.c"), source);
    sandbox.sh("git apply patch && mv a.c patched").exits(0);
    sandbox.write("a.c", source);

    sandbox.sh(&format!("surec infer --write a.c && {compile} after.o")).exits(0);
    let written = read("a.c");
    assert_eq!((&written, read("before.o")), (&read("patched"), read("after.o")));
    let mut rest = written.iter();
    assert!(source.iter().all(|byte| rest.any(|other| other == byte)));
    let text = String::from_utf8_lossy(&written);
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    for part in ["*/\r\n#include \"surec.h\"\r\n", "\r\n_ecv_pre(", "\r\n\t_ecv_decrease("] {
        assert!(text.contains(part), "{part:?} in {text}");
    }
    sandbox.sh("surec check --require-contracts a.c").exits(0);
    sandbox.sh("surec infer --write a.c").exits(0).says("Wrote 0 clauses");
    assert_eq!(read("a.c"), written);
}

#[test]
fn a_file_with_ecv_h_gets_short_keywords() {
    let sandbox = Sandbox::with(&[("a.c", &format!("#include <ecv.h>\n{BAD_CALL}"))]);
    sandbox.sh("surec infer --diff a.c").exits(0).says("+pre(parts != 0)").never_says("surec.h");
}

#[test]
fn the_forms_that_inference_prints_are_read_back() {
    let source = "\
#include <surec.h>
void free(void *);
char last(char *s) _ecv_pre(s != NULL; strlen(s) >= 1; isHeapBlock(s)) { char c = s[1]; free(s); return c; }
long gap(int *p, int *q) _ecv_pre(p.base == q.base) _ecv_post(-7 idiv 2 == -4; -7 imod 2 == 1) { return p - q; }
";
    let sandbox = Sandbox::with(&[("a.c", source), ("b.c", &source.replace("; isHeapBlock(s)", ""))]);
    sandbox.sh("surec check a.c").exits(0);
    sandbox.sh("surec check b.c").exits(1).says("lifetime");
}

#[test]
fn an_instance_is_found_or_ruled_out() {
    let source = "\
#include <ecv.h>
#define TARGET 21
int triple(int x) pre(x in 0..100) post(result > 500) { return 3 * x; }
int factorial(int n) pre(n in 0..6) decrease(n) { return n == 0 ? 1 : n * factorial(n - 1); }
";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    let instance = |function, condition| sandbox.run("surec", &["instance", function, condition, "a.c"]);
    instance("triple", "result == TARGET").exits(0).says("x = 7").says("result = 21");
    instance("factorial", "result == 24").exits(0).says("n = 4");
    instance("triple", "result == 303").exits(1).says("none exist");
    instance("triple", "1 / (x - x) == 0").exits(1).says("none exist");
    instance("tripel", "1").exits(2).says("`triple`");
    instance("triple", "result ==").exits(2).says("expected an expression");
}

#[test]
fn written_contracts_verify_with_nothing_inferred() {
    let source = "\
struct queue { _Atomic unsigned head; int slots[4]; void (*notify)(struct queue *); };
typedef unsigned char block[4][4];
static void mark(block *state) { (*state)[3][3] = 1; }
void mark_bytes(unsigned char *bytes) { mark((block *)bytes); }
void poke(struct queue *queue) { if (queue->notify) queue->notify(queue); }
void clear(int *items, unsigned count) { for (unsigned i = 0; items && i < count; i++) items[i] = 0; }
";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.sh("surec check --require-contracts").exits(1);
    sandbox.sh("surec infer --write && surec check --require-contracts").exits(0);
    assert!(sandbox.read("a.c").contains("_ecv_writes(some(void))"));
    assert_eq!(sandbox.sh("surec infer --diff").exits(0).out, "");

    // The guard comes first, so the written clause still admits a null pointer.
    sandbox.write("a.c", sandbox.read("a.c") + "void none(void) { clear(0, 3); }\n");
    sandbox.sh("surec check --require-contracts").exits(0);
    sandbox.write("a.c", sandbox.read("a.c") + "void pure(struct queue *q) _ecv_pre(q) _ecv_writes() { poke(q); }\n");
    sandbox.sh("surec check").exits(1).says("[frame]");
}

#[test]
fn a_scanner_s_contract_says_how_far_its_cursor_moved() {
    let source = "\
static int quoted(const char *text, unsigned *at, unsigned max) {
    if (*at >= max || text[*at] != '|') return 0;
    for (unsigned i = *at + 1; i < max; i++) if (text[i] == '|') { *at = i + 1; return 1; }
    return 0;
}
static int word(const char *text, unsigned *at, unsigned max, unsigned *length) {
    unsigned i = *at;
    while (i < max && text[i] != ' ') i++;
    if (i == *at) return 0;
    *length = i - *at;
    *at = i;
    return 1;
}
unsigned inside(const char *text, unsigned start, unsigned max) {
    unsigned at = start;
    return quoted(text, &at, max) ? at - start - 2 : 0;
}
char last(const char *text, unsigned start, unsigned max) {
    unsigned at = start, length = 0;
    return word(text, &at, max, &length) ? text[start + length - 1] : 0;
}
";
    let sandbox = Sandbox::with(&[("a.c", source)]);
    sandbox.sh("surec infer --write && surec check --require-contracts").exits(0);
    let written = sandbox.read("a.c");
    for (right, wrong) in [("at - start - 2", "at - start - 3"), ("start + length - 1", "start + length")] {
        sandbox.write("a.c", written.replace(right, wrong));
        sandbox.sh("surec check --require-contracts").exits(1);
    }
}

#[test]
fn only_a_precondition_may_read_an_atomic() {
    let source = "#include <ecv.h>\n_Atomic int level;\nint f(void) pre(level == 1) { return 6 / level; }\n";
    // Hardware may still change it before the body reads it.
    Sandbox::with(&[("a.c", source)]).sh("surec check").exits(1).says("[div-zero]");
    for (from, to) in [("_Atomic", "volatile"), ("pre(", "post(")] {
        Sandbox::with(&[("a.c", &source.replace(from, to))]).sh("surec check").exits(2).says("cannot read");
    }
}

#[test]
fn a_line_of_a_project_is_replayed_with_its_other_files() {
    let (library, user) = BAD_CALL.split_at(BAD_CALL.find("int nobody").unwrap());
    let sandbox = Sandbox::with(&[("share.c", library), ("user.c", &format!("int share(int);\n{user}"))]);
    sandbox.sh("surec replay user.c:4").exits(2).says("`share` has no body");
    sandbox.sh("surec init && surec replay user.c:4").exits(0).says("100 / parts");
}
