//! `surec explain`.

use crate::support::{Ran, Sandbox};

const SOURCE: &str = "\
#include <ecv.h>
void count(int unrelated)
pre(unrelated > 77)
{
    int x = 0;
    while (x < 10)
    keep(x <= 10)
    {
        x++;
    }
    assert(x == 10);
}
int clamp(int v) post(result in 0..3);
int pick(int v)
{
    static const int table[4] = {1, 2, 3, 4};
    return table[clamp(v)];
}
int last(const int * array a, unsigned n)
pre(n <= a.lim)
{
    return a[n];
}
";

fn explain(place: &str) -> Ran {
    Sandbox::with(&[("a.c", SOURCE)]).run("surec", &["explain", place])
}

#[test]
fn an_invariant_is_established_kept_and_joined_with_the_exit_test() {
    let text = explain("a.c:11").exits(0).never_says("unrelated").out;
    let steps = ["x1 = 0", "established on entry", "x3 = x2 + 1", "kept by the iteration", "x2 >= 10", "nothing"];
    let positions = steps.map(|step| text.find(step).unwrap_or_else(|| panic!("no `{step}` in:\n{text}")));
    assert!(positions.is_sorted(), "{text}");
}

#[test]
fn a_callee_is_named_as_the_source_of_its_postcondition() {
    explain("a.c:17").exits(0).says("postcondition of clamp");
}

#[test]
fn a_failure_shows_the_gap_the_input_and_the_missing_clause() {
    explain("a.c:22:12").exits(1).says("does not follow").says("n = 0").says("pre(n <= a.upb)");
}

#[test]
fn a_line_with_no_obligation_is_refused() {
    explain("a.c:4").exits(2).says("nothing to explain at a.c:4");
}

#[test]
fn invariants_share_their_versions_and_assignments_are_named() {
    let source = "\
int find(const int *a, int n, int x)
{
    int low = 0, high = n;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (a[middle] < x) low = middle + 1; else high = middle;
    }
    return low;
}
";
    let ran = Sandbox::with(&[("a.c", source)]).sh("surec explain a.c:6").exits(0).never_says("low4");
    ran.says("middle1 = low").says("middle1 in a.lwb..a.upb").says("decide these:\n  proved (");
}

#[test]
fn a_proof_by_unrolling_says_so() {
    let source =
        "#include <ecv.h>\nunsigned f(unsigned n) pre(n <= 5) post(result > 0) { return n ? n * f(n - 1) : 1; }\n";
    Sandbox::with(&[("a.c", source)]).sh("surec explain a.c:2").exits(0).says("unrolled").never_says("does not follow");
}
