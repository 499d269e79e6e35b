//! Which obligations there are, and how options and comments change them.

use surec::checks::Check;
use surec::ir::{Program, SiteMode};
use surec::settings::Settings;

use super::{function, lower, lower_files};

fn lines(program: &Program, check: Check) -> Vec<u32> {
    let sites = program.functions.iter().flat_map(|function| &function.sites).filter(|site| site.check == check);
    let mut lines: Vec<_> = sites.map(|site| site.loc.line).collect();
    lines.sort();
    lines
}

/// The lines that end in `// here` must be those with a site of the check, one each.
fn marked(source: &str, check: Check, settings: &Settings) {
    let lowered = lower_files(&[("test.c", source)], &[], settings);
    assert_eq!(lowered.errors, []);
    let expected: Vec<_> = (1..).zip(source.lines()).filter(|(_, it)| it.ends_with("// here")).map(|it| it.0).collect();
    assert_eq!(lines(&lowered.program, check), expected);
}

#[test]
fn modular_idioms_owe_no_unsigned_sub() {
    let source = "
typedef unsigned tick;
void use(unsigned);
unsigned plain(unsigned a, unsigned b) { return a - b; } // here
unsigned constant(void) { return 1u - 2u; }
unsigned negated(unsigned a) { return 0 - a; }
unsigned masked(unsigned a, unsigned b) { a &= b - 1; return ((a - b + 1) & 7) + (a - b) % 8; }
unsigned odd_modulus(unsigned a, unsigned b) { return (a - b) % 7; } // here
int to_signed(unsigned a, unsigned b) { return (int)(a - b); }
long long to_wider(unsigned a, unsigned b) { return (long long)(a - b); } // here
unsigned ticks(tick a, tick b) { a--; return a - b; }
void count_down(unsigned n) { while (n--) use(n); }
void count_down_narrow(unsigned char n) { while (n-- > 0) use(n); }
unsigned read_afterwards(unsigned n) { while (n--) use(n); return n; } // here
void tested_too_late(unsigned n) { while (--n) use(n); } // here
void never_read(unsigned n) { n -= 4; }
unsigned char narrow(unsigned char n, int by) { n -= by; return n; } // here
int promoted(unsigned char a, unsigned char b) { return a - b; }";
    marked(source, Check::UnsignedSub, &Settings { wrapping_types: vec!["tick".to_owned()], ..Settings::default() });
}

#[test]
fn an_operation_is_placed_on_its_operators_line() {
    marked("int f(int a, int b)\n{\n    return a\n        / b; // here\n}", Check::DivZero, &Settings::default());
}

#[test]
fn optional_checks_have_sites_only_when_enabled() {
    let source = "char narrowed(int a) { return a; } // here\nchar cast(int a) { return (char)a; }\nint widened(char a) { return a; }";
    let mut settings = Settings::default();
    settings.checks.insert(Check::Conversion);
    marked(source, Check::Conversion, &settings);
    assert!(lines(&lower(source), Check::Conversion).is_empty());
}

#[test]
fn only_calls_that_can_come_back_owe_termination() {
    let source = "
#include <surec.h>
int leaf(int n) { return n; }
int odd(int n);
int (*next)(int) = odd;
int even(int n) { return n ? next(n / 2) : 1; } // here
int odd(int n) { return leaf(n) ? even(n / 2) : 0; } // here
long measured(long n) _ecv_decrease(n) { return n > 0 ? measured(n / 2) : 0; }";
    marked(source, Check::Termination, &Settings::default());
}

#[test]
fn what_is_not_modelled_is_said() {
    let source = r#"
#include <setjmp.h>
#include <time.h>
#include <surec.h>
jmp_buf place;
int jumps(void) { return setjmp(place); } // here
void barrier(void) { __asm__ volatile("" ::: "memory"); } // here
_Complex double square(_Complex double z) { return z * z; } // here
void *unknown_library(time_t *t) { return gmtime(t); } // here
void dead(void) { if (0) __asm__("nop"); }
int claim(double *p) _ecv_post(+ _ecv_over p.all > 0) { return 0; } // here
int captured(int *p) _ecv_post((_ecv_let k = *p; _ecv_old(p[k]) == 0)) { return 0; } // here
int lost(int n) _ecv_pre(_ecv_forall double x :- x != n);
int caller(void) { return lost(4); } // here"#;
    marked(source, Check::Unsupported, &Settings::default());
}

#[test]
fn a_check_that_is_off_or_allowed_is_assumed_or_ignored() {
    let source = "
unsigned f(unsigned a, unsigned b, int *p)
{
    a = a / b; // surec: allow(div-zero) the caller checks
    a = a - b; // surec: allow(unsigned-sub) modular
    return a + *p;
}";
    let mut settings = Settings::default();
    settings.checks.remove(Check::Null);
    let lowered = lower_files(&[("test.c", source)], &[], &settings);
    let site = |check| function(&lowered.program, "f").sites.iter().find(|site| site.check == check).unwrap();
    let state = |check| (site(check).mode, site(check).allowed.as_deref());
    assert_eq!(state(Check::DivZero), (SiteMode::Assumed, Some("the caller checks")));
    assert_eq!(state(Check::UnsignedSub), (SiteMode::Ignored, Some("modular")));
    assert_eq!(state(Check::Null), (SiteMode::Assumed, None));
    assert_eq!(state(Check::Bounds), (SiteMode::Checked, None));
    let assumed =
        ["f meets the div-zero check allowed on line 4: the caller checks", "the disabled null check holds everywhere"];
    assert_eq!(lowered.assumptions, assumed);
}

#[test]
fn wrapv_removes_overflow() {
    let source = "int f(void) { int most = 2147483647; return most + 1; }";
    let program = lower_files(&[("test.c", source)], &["-fwrapv"], &Settings::default()).program;
    assert_eq!(super::result(&program, "f"), i128::from(i32::MIN));
}

#[test]
fn a_system_bodys_gap_is_reported_at_the_users_call() {
    let header = "static inline void nop(void) { __asm__(\"nop\"); }\nstatic inline void rest(void) { nop(); }";
    let files = [("core.h", header), ("test.c", "#include <core.h>\nvoid idle(void) { rest(); }")];
    let program = lower_files(&files, &["-isystem", "."], &Settings::default()).program;
    let sites = function(&program, "idle").sites.iter().filter(|site| site.check == Check::Unsupported);
    assert_eq!(sites.map(|site| site.text.as_str()).collect::<Vec<_>>(), ["the body of `rest`"]);
}
