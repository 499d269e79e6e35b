use crate::outline::outline;
use crate::{Project, compilers};

/// The errors as `line:column: message`, the lost functions, and the outline of what is left.
fn read(source: &str) -> (Vec<String>, Vec<String>, String) {
    let parsed = Project::new(&[("a.c", source)]).parse("gcc", "");
    let errors = parsed.errors.iter().map(|error| format!("{}:{}: {}", error.line, error.column, error.message));
    (errors.collect(), parsed.units[0].broken.iter().map(|function| function.name.clone()).collect(), outline(&parsed))
}

#[test]
fn a_syntax_error_costs_only_its_function() {
    let table = [
        ("return x +;", "3:11: expected an expression before `;`"),
        ("x = 1\nreturn x;", "3:5: expected `;` before `return`"),
        ("g(x;", "3:4: expected `)` before `;`"),
        ("if (x) {", "4:1: expected `}` before `int`"),
        ("u8 y;", "3:1: unknown type name `u8`"),
        ("else x;", "3:1: expected a statement before `else`"),
        ("x = 0..1;", "3:6: `..` is an operator only in a specification"),
    ];
    for (body, error) in table {
        let found = read(&format!("int before;\nint f(int x) {{\n{body}\n}}\nint after(void) {{ return 1; }}"));
        assert_eq!(found, (vec![error.into()], vec!["f".into()], "before f x after 1".into()));
    }
}

#[test]
fn a_file_that_ends_within_a_nested_function_is_an_error() {
    let (errors, _, outline) = read("int before;\nint f(void) {\nint inner(x) int");
    assert_eq!((errors.len(), outline.starts_with("before")), (1, true), "{errors:?}");
    assert!(errors[0].starts_with("3:"), "{errors:?}");
}

#[test]
fn a_broken_typedef_does_not_spoil_the_syntax_of_its_uses() {
    let (errors, broken, outline) = read("typedef struct { int a[+]; } T;\nT x;");
    assert_eq!((errors.len(), broken.len(), &*outline), (1, 0, "T x"));
}

#[test]
fn a_mistyped_annotation_is_explained() {
    let table = [
        ("pre(x > 0, x < 9)", "10: the items of a clause are separated by `;`, not `,`"),
        ("pre(x = 0)", "7: a specification cannot assign; to compare, write `==`"),
        ("pre(x++)", "6: a specification cannot have side effects, as `++` has"),
        ("pre(x ==> x)", "7: implication is written `=>`"),
        ("pre(forall i in 0..x : i)", "22: expected `:-` before `:`"),
        ("pre(forall i 0..x :- i)", "14: expected `in` before `0`"),
        ("pre(x in 0..)", "13: expected an expression before `)`"),
        ("pre()", "5: expected an expression before `)`"),
        ("pre(disjoint(x))", "5: `disjoint` takes two or more arguments"),
        ("keep(x)", "1: `keep` belongs between the head of a loop and its body"),
        ("requires(x)", "1: unknown annotation or attribute `requires`; write `pre`"),
    ];
    for (clause, error) in table {
        let found = read(&format!("#include <ecv.h>\nint f(int x)\n{clause}\n{{ return x; }}\nint after;"));
        assert_eq!(found, (vec![format!("3:{error}")], vec!["f".into()], "f x after".into()));
    }
}

#[test]
fn a_preprocessor_error_names_its_file_and_line() {
    let project = Project::new(&[("a.c", "#include \"h.h\""), ("h.h", "\n#include \"missing.h\"")]);
    for compiler in compilers() {
        let [error] = &project.parse(compiler, "").errors[..] else { panic!("not one error") };
        assert_eq!((&error.file, error.line), (&project.path().join("h.h"), 2));
        assert!(error.message.contains("missing.h"));
    }
}

#[test]
fn a_missing_file_or_compiler_is_an_error() {
    let message = |name, compiler| Project::new(&[(name, "")]).parse(compiler, "").errors[0].message.clone();
    assert!(message("b.c", "gcc").starts_with("cannot read the file"));
    assert!(message("a.c", "no-such-compiler").starts_with("cannot run the compiler `no-such-compiler`"));
}

#[test]
fn no_damaged_program_causes_a_panic() {
    let program = "typedef struct { int a : 1 ; _ecv_invariant ( a ) } T ; enum e : int { A = 1 } ; \
        int f ( T * _ecv_array p ) _ecv_ghost ( int g ) _ecv_pre ( forall i in 0..9 :- ( let x = i ; x < 1 < 2 ) ) { \
        do _ecv_keep ( old p ) { asm goto ( \"\" : : : : l ) ; } while ( a ? : && l ) ; l : _ecv_ghost ( g = 1 ; ) \
        char c @ 1 ; return f ( sizeof ( T ) ) _ecv_ghost ( 1 ) ; } _ecv_assert ( ( int x ) : x )";
    let words: Vec<_> = program.split(' ').collect();
    let damaged =
        (0..words.len()).flat_map(|at| [words[..at].join(" "), [&words[..at], &words[at + 1..]].concat().join(" ")]);
    for source in damaged {
        let (errors, ..) = read(&source);
        assert!(errors.iter().all(|error| !error.contains("internal")), "{source}");
    }
}
