use lang_c::ast::{Attribute, BinaryOperatorExpression};
use lang_c::span::Span;
use lang_c::visit::{self, Visit};
use surec::frontend::Parsed;
use surec::frontend::syntax::Clause;

use crate::Project;

#[derive(Default)]
struct Spans(Vec<Span>);

impl<'a> Visit<'a> for Spans {
    fn visit_binary_operator_expression(&mut self, binary: &'a BinaryOperatorExpression, span: &'a Span) {
        self.0.push(*span);
        visit::visit_binary_operator_expression(self, binary, span);
    }

    fn visit_attribute(&mut self, attribute: &'a Attribute, _: &'a Span) {
        self.0.extend(Clause::of(attribute).iter().flat_map(|clause| clause.items).map(|item| item.span));
    }
}

/// `line:column+length text` of each binary operation and each item of a function's clause.
fn places(source: impl AsRef<[u8]>) -> Vec<String> {
    Project::new(&[("a.c", source)]).view("", |parsed: &Parsed| {
        let (unit, mut spans) = (&parsed.units[0], Spans::default());
        for item in unit.items.iter().filter(|item| !item.system) {
            spans.visit_external_declaration(&item.declaration.node, &item.declaration.span);
        }
        let describe = |&span| (unit.loc(span), unit.text(span));
        spans
            .0
            .iter()
            .map(describe)
            .map(|(loc, text)| format!("{}:{}+{} {text}", loc.line, loc.column, loc.length))
            .collect()
    })
}

#[test]
fn columns_count_the_bytes_that_were_written() {
    let expected = ["1:9+5 a + b", "2:20+15 c * d"];
    assert_eq!(places("int x = a + b;\n\tint  y = /* é */ c   /* ? */ * d;"), expected);
    assert_eq!(places(b"\xef\xbb\xbfint x = a + b;\r\n\tint  y = /* \xe9\xe9 */ c   /* ? */ * d;\r\n"), expected);
}

#[test]
fn code_from_a_macro_is_placed_at_its_use() {
    let macros = "#define SUM p + q\n#define TWICE(x) (x * 2)\n#define GLUE(a, ...) a ## __VA_ARGS__\n#define NONE\n";
    assert_eq!(
        places(format!("{macros}int x = NONE SUM + SUM, y = TWICE(SUM), z = GLUE(S, UM), w = a - b;")),
        [
            "5:14+9 SUM + SUM",
            "5:14+9 p + q + p",
            "5:14+3 SUM",
            "5:29+10 p + q * 2",
            "5:29+10 q * 2",
            "5:45+11 GLUE(S, UM)",
            "5:62+5 a - b"
        ]
    );
}

#[test]
fn code_after_a_long_macro_use_keeps_its_line() {
    assert_eq!(
        places(
            "#include <stddef.h>\n#define F(a, b) a\nint x = F(1,\n 2), y = a - NULL, /*\n*/ z = \\\n  c + __LINE__;"
        ),
        ["4:10+8 a - NULL", "6:3+12 c + __LINE__"]
    );
}

#[test]
fn each_item_of_a_clause_has_its_own_place() {
    assert_eq!(
        places(
            "#include <ecv.h>\n#define N 4\nint f(int i)\npre(i in 0..N;\n    forall k in 0..i :-\n      k < N)\npost(old(i));"
        ),
        ["4:5+9 i in 0..N", "5:5+19 forall k in 0..i :- k < N", "7:6+6 old(i)"]
    );
}

#[test]
fn allow_comments_govern_a_line() {
    let source = "int a; // surec: allow(bounds) by design\n// surec: allow(null, shift) next\n// more words\nint b;\n\
                  char *s = \"// surec: allow(null)\"; /* surec: allow(uninit) in a block */";
    let allows = Project::new(&[("a.c", source)]).view("", |parsed| {
        parsed.allows.iter().map(|allow| format!("{} {} {}", allow.line, allow.check, allow.reason)).collect::<Vec<_>>()
    });
    assert_eq!(allows, ["1 bounds by design", "4 null next", "4 shift next", "5 uninit in a block"]);
    let errors = Project::new(&[("a.c", "\n// surec: allow(bound)\n")]).parse("gcc", "").errors;
    assert_eq!((errors[0].line, &*errors[0].message), (2, "`bound` is not the name of a check"));
}
