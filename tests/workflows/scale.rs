//! Large generated code, and small code whose analysis could grow without bound.

use crate::support::*;

/// Far more than any run here needs, so that one that blows up fails instead of hanging.
const CAPPED: &str = "ulimit -t 120; ulimit -v 16000000; surec check --no-cache -j 1";

/// Each has one fault, at its far end.
#[test]
fn large_generated_code_is_verified_to_its_end() {
    let steps = lines(20_000, |n| format!("if (input > {n}) {{ at = {}; table[at] = {n}; }}", n % 16));
    let cases = lines(5_000, |n| format!("case {}: at = {}; break;", 3 * n, if n == 4_999 { 16 } else { n % 16 }));
    let bytes = lines(1 << 16, |n| format!("{}, ", n % 255 + 1).repeat(16));
    let terms = lines(2_000, |n| format!("(bits >> {} & 1) +", n % 8));
    let polls = "is_good = is_good && poll();\n".repeat(5_000);
    let chain = lines(5_000, |n| format!("static int f{}(int x) {{ return f{n}(x); }}", n + 1));
    let programs = [
        format!("int main(void) {{ int at = 0; {steps} return table[at + 1]; }}"),
        format!("int main(void) {{ int at = 0; switch (input) {{ {cases} }} return table[at]; }}"),
        format!("const unsigned char big[] = {{ {bytes} 0 }};\nint main(void) {{ return big[5] / big[1 << 20]; }}"),
        format!("int main(void) {{ unsigned char bits = input; return {terms} 1 / bits; }}"),
        format!("int poll(void);\nint main(void) {{ int is_good = 1; {polls} return 1 / is_good; }}"),
        format!("static int f0(int x) {{ return 1 / x; }}\n{chain} int main(void) {{ return f5000(0); }}"),
    ];
    for program in programs {
        let project = Sandbox::with(&[("a.c", &format!("extern volatile int input;\nint table[16];\n{program}"))]);
        let summary = project.sh(&format!("{CAPPED} --format json")).exits(1).json()["summary"].clone();
        let findings = summary["violated"].as_u64().unwrap() + summary["unproved"].as_u64().unwrap();
        assert_eq!(findings, 1, "{}: {summary}", &program[..80]);
    }
}

#[test]
fn an_unrolled_checksum_needs_one_clause_and_little_memory() {
    let additions = lines(20_000, |n| format!("sum += words[{n}];"));
    let source = format!("unsigned check(const unsigned *words) {{ unsigned sum = 0; {additions} return sum % 9; }}");
    let inferred =
        Sandbox::with(&[("a.c", &source)]).sh("ulimit -v 6000000; surec check --no-cache -j 1 --format json");
    assert_eq!(inferred.exits(0).json()["functions"][0]["pre"][0]["text"], "words.lim >= 20000");
}

#[test]
fn a_long_chain_of_copies_that_may_overlap_ends_within_the_cap() {
    let copy = "pairs[input & 3] = pairs[input & 3];";
    let shift = "memmove((char *)pairs + (input & 7), (char *)pairs + (input & 7), input & 15);";
    for body in [format!("for (int i = 0; i < 90; i++) {copy}"), shift.repeat(200)] {
        let source = format!(
            "#include <string.h>\nextern volatile unsigned char input;\nstruct {{ int a, b; }} pairs[4];\n\
             int main(void) {{ {body} return 10 / (pairs[0].a + input * input - 4); }}"
        );
        Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc")).exits(1).says("a.c:4:");
    }
}

#[test]
fn handlers_that_may_all_call_one_another_end_within_the_cap() {
    let states = lines(30, |n| format!("void s{n}(void *context) {{ if (input) next(context); else free(context); }}"));
    let table = lines(30, |n| format!("s{n},"));
    let source = format!(
        "#include <stdlib.h>\nextern volatile int input;\nvoid (*next)(void *);\n{states}\n\
         void (*const states[])(void *) = {{ {table} }};\n\
         int use(int *context) {{ s0(context); return *context; }}"
    );
    Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc")).exits(1).says("`*context` may use memory");
}

#[test]
fn code_whose_ways_double_at_each_step_ends_within_the_cap() {
    let choices = lines(60, |n| format!("if (input) at = input ? at : {n}; else if (input) at = input ? at : 1;"));
    let jumps = lines(80, |n| format!("l{n}: if (input) goto l{}; at += step; step ^= at & 3;", n + 2));
    let nodes = lines(40, |n| {
        let (next, last) = (n + 1, n + 2);
        format!(
            "struct node *n{last} = malloc(sizeof *n0); if (!n{last}) abort(); n{last}->a = n{next}; n{last}->b = n{n};"
        )
    });
    let bodies = [
        format!("for (int i = 0; i < input; i++) {{ {choices} }}"),
        format!("{jumps} l80: l81: at = at * at - step;"),
        format!("struct node *n0 = 0, *n1 = 0; {nodes} root->a->b = n41;"),
    ];
    for body in bodies {
        let source = format!(
            "#include <stdlib.h>\nextern volatile int input;\nstruct node {{ struct node *a, *b; }};\n\
             unsigned run(struct node *root, unsigned at) {{ unsigned step = input & 3; {body}\n\
             return 100 / (at ^ input); }}"
        );
        Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc")).exits(1).says("[div-zero]");
    }
}

#[test]
fn claims_that_multiply_at_each_level_run_out_of_budget() {
    let ghosts = lines(24, |n| format!("ghost(int g{}(int x) returns(g{n}(x) ^ g{n}(x / 2));)", n + 1));
    let sums = lines(8, |n| format!("(+ over for k{n} in 0..19 yield k{n} * x +"));
    for claim in ["g24(x)".to_owned(), format!("{sums} 1{}", ")".repeat(8))] {
        let source = format!(
            "#include <ecv.h>\nghost(int g0(int x) returns(x);)\n{ghosts}\n\
             int same(int x) pre({claim} > 0) post(result == 0) {{ return x; }}"
        );
        let ran = Sandbox::with(&[("a.c", &source)]).sh(&format!("{CAPPED} --format gcc"));
        ran.exits(1).says("the analysis of `same` ran out of budget");
    }
}

#[test]
fn code_past_a_limit_is_refused_and_the_rest_is_checked() {
    let doubled_structs = lines(40, |n| format!("struct s{} {{ struct s{n} a, b; }};", n + 1));
    let doubled_functions = lines(40, |n| format!("typedef void (*f{})(f{n}, f{n});", n + 1));
    let bodies = [
        (format!("return {}x;", "!".repeat(1_000_000)), "50000 tokens deep"),
        (format!("return {}x;", "x + ".repeat(500_000)), "50000 tokens deep"),
        (format!("{} return 0;", "if (x) x--; else ".repeat(200_000)), "50000 tokens deep"),
        (format!("return {}x{};", "(".repeat(5_000), ")".repeat(5_000)), "1024 deep"),
        (format!("int {}p; return 0;", "*".repeat(40_000)), "256 pointers"),
        (format!("struct s0 {{ char c; }}; {doubled_structs} return 0;"), "200000 nested members"),
        (format!("typedef void (*f0)(void); {doubled_functions} return 0;"), "200000 nested members"),
    ];
    for (body, limit) in bodies {
        let project = Sandbox::with(&[("a.c", &format!("int deep(int x) {{ {body} }}\n{}", buggy()))]);
        project.sh(&format!("{CAPPED} --format gcc")).exits(2).says(limit).says("`table[i]` goes out of bounds");
    }
}

#[test]
fn a_function_with_too_many_loops_is_unproved_and_the_rest_is_checked() {
    let loops = "for (int i = 0; i < 4; i++) cells[i] = i;\n".repeat(20_000);
    let project = Sandbox::with(&[("a.c", &format!("void fill(int *cells) {{ {loops} }}\n{}", buggy()))]);
    let ran = project.sh(&format!("{CAPPED} --format gcc"));
    ran.exits(1).says("more than 2000 loops").says("`table[i]` goes out of bounds");
}

#[test]
fn the_deepest_code_that_is_accepted_fits_the_stack() {
    let inferred_types = format!("{}x{};", "({ __auto_type y = ".repeat(60), "; y; })".repeat(60));
    for body in
        [inferred_types, "!".repeat(49_900), "x = ".repeat(24_900), "if (x) ".repeat(24_900), "x ? 0 : ".repeat(12_400)]
    {
        let project = Sandbox::with(&[("a.c", &format!("void deep(int x) {{ {body} x; }}"))]);
        project.sh(CAPPED).exits(0);
    }
}
