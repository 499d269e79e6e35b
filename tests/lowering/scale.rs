//! Large input gives IR of proportionate size and bounded depth.

use surec::ir::{Expr, Function};

use super::{function, global, lower, result};

/// The nodes of all its expressions, and of the largest one.
fn sizes(function: &Function) -> (usize, usize) {
    let blocks = &function.body.as_ref().unwrap().blocks;
    let statements = blocks.iter().flat_map(|block| &block.statements).flat_map(|statement| statement.op.expressions());
    let size = |expr: &Expr| {
        let mut count = 0;
        expr.walk(&mut |_| count += 1);
        count
    };
    let all: Vec<_> = statements.chain(blocks.iter().filter_map(|block| block.exit.expression())).map(size).collect();
    (all.iter().sum(), all.into_iter().max().unwrap_or(0))
}

#[test]
fn long_expressions() {
    for (ty, op, expected) in [("int", "+", 2000), ("unsigned", "+", 2000), ("int", "&&", 1), ("int", "? 1 :", 1)] {
        let program = lower(&format!("int f(void) {{ {ty} x = 1; return {}; }}", ["x"; 2000].join(&format!(" {op} "))));
        let (total, largest) = sizes(function(&program, "f"));
        assert!(total < 2000 * 12 && largest < 100, "{ty} {op}: {total}, {largest}");
        assert_eq!(result(&program, "f"), expected);
    }
}

#[test]
fn wide_switch() {
    let cases: String = (0..5000).map(|case| format!("case {}: return {case};\n", case * 3)).collect();
    let program = lower(&format!("int f(void) {{ int k = 4321 * 3; switch (k) {{ {cases} }} return -1; }}"));
    assert!(function(&program, "f").body.as_ref().unwrap().blocks.len() < 5000 * 3);
    assert_eq!(result(&program, "f"), 4321);
}

#[test]
fn sparse_table() {
    let program = lower("const char table[1 << 30] = {[1 << 29] = 5, 0, [7] = 1};");
    assert_eq!(global(&program, "table").initialiser.as_ref().unwrap().len(), 2);
}

#[test]
fn many_jumps_past_many_variables() {
    let steps: String =
        (0..2000).map(|n| format!("int v{n}[1] = {{{n}}}; if (v{n}[0] == 1500) goto out; n++;\n")).collect();
    let program = lower(&format!("int f(void) {{ int n = 0; {steps} out: return n; }}"));
    assert!(sizes(function(&program, "f")).0 < 2000 * 30);
    assert_eq!(result(&program, "f"), 1500);
}
