//! Several units as one program.

use surec::ir::{Callee, Op, Program, Provenance};

use super::{function, global, link, lower, result};

#[test]
fn statics_stay_apart_and_strong_beats_weak() {
    let a = "static int own = 1; int shared; __attribute__((weak)) int hook(void) { return 10; }
             int b(void); int a(void) { shared = 200; return own + hook() + b(); }";
    let b = "static int own = 2; int shared; int hook(void) { return 30; } int b(void) { return own + shared; }";
    for files in [[("a.c", a), ("b.c", b)], [("b.c", b), ("a.c", a)]] {
        let program = link(&files);
        assert_eq!(result(&program, "a"), 233);
        assert_eq!(program.functions.iter().filter(|function| function.name == "hook").count(), 2);
    }
}

#[test]
fn a_call_prefers_its_own_units_definition() {
    let unit =
        |name: &str, value: u32| format!("int pick(void) {{ return {value}; }} int {name}(void) {{ return pick(); }}");
    let program = link(&[("a.c", &unit("a", 1)), ("b.c", &unit("b", 2))]);
    assert_eq!([result(&program, "a"), result(&program, "b")], [1, 2]);
}

#[test]
fn an_alias_is_its_target() {
    let program = lower(
        r#"int base(void) { return 4; } int other(void) __attribute__((weak, alias("base"))); int f(void) { return other(); }"#,
    );
    assert_eq!(result(&program, "f"), 4);
}

#[test]
fn a_struct_is_one_type_even_where_it_is_incomplete() {
    let program = link(&[
        ("node.h", "struct node { struct node *next; int value; };"),
        ("a.c", "struct node; void a(struct node *n) {}"),
        ("b.c", "#include \"node.h\"\nvoid b(struct node *n) {}"),
        ("c.c", "#include \"node.h\"\nvoid c(struct node *n) {}"),
        ("d.c", "struct node { char other; }; void d(struct node *n) {}"),
    ]);
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| function(&program, name).registers[0].ty);
    assert!(a == b && b == c && c != d);
}

#[test]
fn a_headers_contract_binds_the_definition_once() {
    let program = link(&[
        ("half.h", "#include <ecv.h>\nint half(int even)\npre(even % 2 == 0)\nreturns(even / 2);"),
        ("a.c", "#include \"half.h\"\nint a(void) { return half(4); }"),
        ("b.c", "#include \"half.h\"\nint b(void) { return half(6); }"),
        ("half.c", "int half(int n) { return n >> 1; }"),
    ]);
    let half = function(&program, "half");
    assert_eq!((half.contract.pre.len(), half.contract.post.len()), (1, 1));
    let site = half.site(half.contract.post[0].site);
    assert_eq!((site.text.as_str(), site.loc.line), ("result == even / 2", 4));
    assert!(program.files.path(site.loc.file).ends_with("half.h"));
}

#[test]
fn the_library_replaces_only_what_it_models() {
    let program = lower(
        "int abs(int); int read(int channel); unsigned long strlen(const char *s) { return 9; }
         int f(void) { return abs(-1) + read(2) + strlen(\"\"); }",
    );
    let provenances = ["abs", "read", "strlen"].map(|name| function(&program, name).provenance);
    assert_eq!(provenances, [Provenance::Library, Provenance::User, Provenance::User]);
}

fn candidates<'a>(program: &'a Program, caller: &str) -> Vec<&'a str> {
    let blocks = &function(program, caller).body.as_ref().unwrap().blocks;
    let found = blocks.iter().flat_map(|block| &block.statements).find_map(|statement| match &statement.op {
        Op::Call(call) => {
            if let Callee::Indirect { candidates, .. } = &call.callee {
                Some(candidates)
            } else {
                None
            }
        }
        _ => None,
    });
    found.unwrap().iter().map(|&id| program.function(id).name.as_str()).collect()
}

#[test]
fn an_indirect_call_may_reach_its_own_type_and_what_was_converted() {
    let program = lower(
        "int same(void *p) { return 0; } int not_taken(void *p) { return 0; }
         int other(long *p) { return 0; } int converted(char *p) { return 0; }
         int (*a)(void *) = same, (*b)(long *) = other, (*c)(void *) = (int (*)(void *))converted;
         int call(int (*f)(void *)) { return f(0); }",
    );
    assert_eq!(candidates(&program, "call"), ["same", "converted"]);
}

#[test]
fn uses_of_globals_are_noted() {
    let program = lower(
        "static struct { char text[4]; } rows[3]; static int only_read, passed; int in_section __attribute__((section(\".a\")));
         extern char symbol[]; void take(int *);
         int f(int i) { rows[i].text[i] = symbol[0]; take(&passed); return only_read; }",
    );
    let facts = |name| (global(&program, name).stored_to, global(&program, name).address_escapes);
    assert_eq!(["rows", "only_read", "passed"].map(facts), [(true, false), (false, false), (false, true)]);
    assert!(global(&program, "in_section").placed);
    assert!(global(&program, "symbol").size.is_none() && global(&program, "symbol").initialiser.is_none());
}
