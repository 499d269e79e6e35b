//! An error costs only its own function.

use surec::checks::Check;
use surec::settings::Settings;

use super::{function, global, lower_files, result};

#[test]
fn each_error_names_its_line_and_spares_the_rest() {
    let cases = [
        ("int bad(void) { return missing; }", "`missing` is not declared"),
        ("int bad(struct s *p) { return p->b; }", "`struct s` has no member `b`"),
        ("int bad(struct s v) { return v + 1; }", "this operator does not apply to `struct s` and `int`"),
        ("int bad(int n) { return *n; }", "`int` is not a pointer"),
        ("int bad(void) { goto nowhere; }", "there is no label `nowhere`"),
        ("int bad(int n) { switch (n) { case 1: case 1: ; } }", "this `switch` has two cases for 1"),
        ("int bad(void) { 1 = 2; }", "this is not an lvalue"),
        ("int bad(void) { int a[2] = {[2] = 1}; }", "the index 2 lies outside `int[2]`"),
        ("int bad(int n) _ecv_pre(m > 0) { return n; }", "`m` is not declared"),
        ("int bad(int *p) _ecv_pre(p.size > 0) { return 0; }", "unknown ghost member `size`; the nearest is `slice`"),
        ("int bad(int n) { _ecv_ghost(n = 1;) return n; }", "ghost code may change only ghost variables"),
    ];
    for (text, message) in cases {
        let source = format!("#include <surec.h>\nstruct s {{ int a; }};\n{text}\nint good(void) {{ return 7; }}");
        let lowered = lower_files(&[("test.c", &source)], &[], &Settings::default());
        let errors: Vec<_> = lowered.errors.iter().map(|error| (error.line, error.message.as_str())).collect();
        assert_eq!(errors, [(3, message)]);
        let bad = function(&lowered.program, "bad");
        assert!(
            bad.body.is_some() && bad.sites.iter().all(|site| site.check == Check::Unsupported) && bad.sites.len() == 1
        );
        assert_eq!(result(&lowered.program, "good"), 7);
    }
}

#[test]
fn a_lost_body_may_still_use_the_statics_that_it_names() {
    let source = "static int named, unnamed; static int helper(void) { return unnamed; }
                  int bad(void) { named = helper(); return missing; }";
    let program = lower_files(&[("test.c", source)], &[], &Settings::default()).program;
    assert!(global(&program, "named").address_escapes && !global(&program, "unnamed").address_escapes);
    assert!(function(&program, "helper").address_taken);
}
