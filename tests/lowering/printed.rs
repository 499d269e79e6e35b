//! The printed IR of constructs whose shape the prover relies on.

use insta::assert_snapshot;

fn printed(source: &str) -> String {
    format!("{}\n{}", source.trim(), surec::ir::print::program(&super::lower(source)))
}

#[test]
fn switch() {
    assert_snapshot!(printed(
        "
int small(int k) { int r = 0; switch (k) { case 1: case 2: r = 5; case 7: r++; break; default: return -1; } return r; }
int large(unsigned char k) { switch (k) { case 0: case 2: case 4: case 6: case 8: case 10: case 12: case 14: case 16 ... 20: return 1; } return 0; }"
    ));
}

#[test]
fn goto() {
    assert_snapshot!(printed(
        "
void use(int *);
int out_of_scope(int k) { { int x = k; use(&x); if (k) goto out; k = 2; } out: return k; }
int into_scope(int k) { if (k) goto in; { int x = 1, y[1]; in: use(y); return x; } }
void once(int *p) { do { use(p); } while (0); }"
    ));
}

#[test]
fn bit_fields() {
    assert_snapshot!(printed(
        "
struct flags { unsigned char tag; unsigned mode : 3, wide : 11; int level : 4; } flags;
int update(unsigned v) { flags.wide = v; flags.mode--; return flags.level = flags.mode; }"
    ));
}

#[test]
fn promotions() {
    assert_snapshot!(printed(
        "
unsigned product(unsigned short a, unsigned short b) { return a * b; }
unsigned char inverted(unsigned char a) { return ~a; }
int mixed(int a, unsigned b, long long c) { return (a < b) + (c < b); }
unsigned long long shifted(unsigned char a, int n) { return a << n; }"
    ));
}
