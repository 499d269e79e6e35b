use crate::outline::outline;
use crate::{Project, check};

#[test]
fn a_comma_can_stand_in_the_middle_of_a_conditional() {
    check("int x = a ? b, c : d, y = e;", "x If(a, `b, c`, d) y e");
}

#[test]
fn gnu_expressions() {
    check("int x = a ?: b;", "x If(a, OmittedOperand, b)");
    check(
        "void f(void) { l: goto *(a && b ? (void *)&&l : &&l); }",
        "f l Goto(If(LogicalAnd(a, b), Cast(LabelAddress(\"l\")), LabelAddress(\"l\")))",
    );
    check("int x = __builtin_types_compatible_p(int, char *);", "x Compatible<int><char *>");
    check(
        "int x = __alignof__(a.b), y = sizeof (int[]){1, 2}[0];",
        "x `__alignof__(a.b)` y SizeOf(Index(`(int[]){1, 2}`, 0))",
    );
    check("int x = __real__ z[0] + 1;", "x Plus(Unsupported(\"a part of a complex number\"), 1)");
}

#[test]
fn gnu_statements() {
    check("void f(void) { a: int x; switch (x) { case 1 ... 2: [[fallthrough]]; default: } b: }", "f a x x 1 2 b");
    check("void f(void) { __attribute__((fallthrough)); a: __attribute__((unused)) x; }", "f a x");
    check("asm(\"nop\"); void f(void) { asm volatile goto(\"\" :: \"r\"(x) :: l); l:; }", "f x AsmGoto l l");
    check("void f(void) { int g(void) { return 1; } x; }", "f Unsupported(\"a nested function\") x");
    check("void f(void) { { __label__ l; l: goto l; } l:; }", "f l_8 l_8 l");
    check("_Static_assert(1); void f(void) { __auto_type x = 1; }", "1 f __auto_type x 1");
}

#[test]
fn attributes_of_types_go_to_the_type() {
    check(
        "struct __attribute__((__packed__)) s { _Alignas(4) char c } __attribute__((aligned(8), unused)) v;",
        "[@packed @aligned(8)] @aligned(4) c v",
    );
    check(
        "enum [[gnu::packed]] e { A [[deprecated]] = 1 }; enum f : unsigned char { B };",
        "[@packed] A 1 [@_surec_underlying(<unsigned char>)] B",
    );
    check(
        "#pragma pack(push, 2)\nstruct a { int x; };\n_Pragma(\"pack(push, n, 1)\") struct b { int x; };\n\
         #pragma pack(pop, n)\nstruct c { int x; };\n#pragma pack(pop)\nstruct d { int x; };",
        "[@_surec_pack(2)] x [@_surec_pack(1)] x [@_surec_pack(2)] x [] x",
    );
    check("void f(void) {}\n#pragma weak f\n", "@weak f");
}

#[test]
fn vendor_keywords() {
    check(
        "__no_init char a @ 0x10 + 1; char __at(2) b; char c @ \"ram\" = 3;",
        "@noinit a @_surec_at(Plus(10, 1)) @_surec_at(2) b c @section(\"ram\") 3",
    );
    check(
        "const __flash char * __far p; __interrupt void f(void) {} void g(void) __interrupt(1) {}",
        "p @interrupt f @interrupt g",
    );
    check("typedef __packed struct { int __data; } s;", "@packed [@packed] __data s");
}

#[test]
fn old_style_definitions() {
    check(
        "typedef int T; static n; f(a, b) T a; char *b; { register i; return a; } main() {}",
        "T n f a b T a b i a main",
    );
}

#[test]
fn typedef_names_can_be_hidden() {
    check("typedef int T; int f(int T) { return (T) - 1 + sizeof(T); }", "T f T Plus(Minus(T, 1), SizeOf(T))");
    check("typedef int T; int f(int x) { { int T; } T: return (T) - 1; }", "T f x T T Cast(Minus(1))");
    check(
        "typedef int T; typeof(T *) p; typedef enum { false, true } bool; bool b = true;",
        "T @_surec_type T p [] false true bool bool b true",
    );
}

#[test]
fn names_and_literals_become_ascii() {
    check("int a$b, é = 'é';", "a_u0024b _u00e9 '\\303\\251'");
    check(r#"void *p = "é\e\u00e9", *q = L"éa";"#, r#"p "\303\251\033\303\251" q L"\xe9\x61""#);
    let latin1 = Project::new(&[("a.c", b"/* \xb0 */ char *p = \"\xb0C\";")]);
    assert_eq!(latin1.view("", outline), r#"p "\260C""#);
    let c23 = Project::new(&[("a.c", "void f(void) { auto x = 1'000; }")]);
    assert_eq!(c23.view("-std=c2x", outline), "f __auto_type x 1000");
}

#[test]
fn library_calls_stay_calls_in_an_optimised_build() {
    let source = "#include <ctype.h>\n#include <stdio.h>\n#include <string.h>\n\
                  void f(char *s) { isdigit(*s); tolower(1); memcpy(s, s, 1); printf(s); }";
    let (outline, system_bodies) = Project::new(&[("a.c", source)]).view("-O2 -Wp,-D_FORTIFY_SOURCE=2", |parsed| {
        let is_body = |item: &&surec::frontend::Item| {
            item.system && matches!(item.declaration.node, lang_c::ast::ExternalDeclaration::FunctionDefinition(_))
        };
        (outline(parsed), parsed.units[0].items.iter().filter(is_body).count())
    });
    assert_eq!((&*outline, system_bodies), ("f s isdigit(Indirection(s)) tolower(1) memcpy(s, s, 1) printf(s)", 0));
}

#[test]
fn only_the_declarations_in_use_are_parsed() {
    let project = Project::new(&[
        ("sdk/sdk.h", "typedef int used_t; typedef int unused_t; enum { ON }; used_t used(void); int nonsense(+);"),
        ("a.c", "#include <sdk.h>\nint f(void) { return used() + ON + __builtin_strlen(\"\"); }"),
    ]);
    let texts = |unit: &surec::frontend::Unit| {
        unit.items.iter().map(|item| unit.text(item.declaration.span)).collect::<Vec<_>>()
    };
    let (items, library) =
        project.view("-isystem sdk", |parsed| (texts(&parsed.units[0]), texts(&parsed.library).concat()));
    assert_eq!(items[..3], ["typedef int used_t;", "enum { ON };", "used_t used(void);"]);
    assert_eq!(items.len(), 4);
    assert!(library.contains("strlen(") && !library.contains("malloc("), "{library}");
}

#[test]
fn deep_and_long_code_parses() {
    let nest = |open: &str, middle: &str, close: &str, depth| open.repeat(depth) + middle + &close.repeat(depth);
    let source = [
        format!("int a = {};", nest("(", "1", "+1)", 300)),
        format!("int b = {};", nest("sizeof(char[", "1", "])", 60)),
        format!("int c = {};", nest("_Alignof(char[", "1", "])", 60)),
        format!("int d = {};", nest("({ int y = ", "1", "; y; })", 60)),
        format!("int e = {};", nest("1 + ", "1", "", 2000)),
        format!("{} g;", nest("typeof(", "int", ")", 60)),
        format!("{} s;", nest("_ecv_seq<", "int", ">", 5)),
        nest("struct { ", "int a;", "} m;", 60),
        format!("void f(int x) {{ {} }}", nest("if (x) x; else ", ";", "", 2000)),
    ];
    let items = Project::new(&[("a.c", source.join("\n"))]).view("", |parsed| parsed.units[0].items.len());
    assert_eq!(items, source.len());
}

#[test]
fn the_corners_of_gnu_c_parse() {
    let items = Project::new(&[("a.c", include_str!("corners.c"))]).view("", |parsed| parsed.units[0].items.len());
    assert!(items > 60, "only {items} declarations");
    check("int x = 0x1d + 1.5d; void *p = &(struct s){};", "x Plus(1d, 1.5) p Address(`(struct s){}`)");
}
