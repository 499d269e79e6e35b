//! Contracts and loop annotations, in the annotation language.

use crate::report::{Clause, Function, Report};
use crate::text::printable;

/// What was inferred for each function, as `surec infer` prints it.
pub fn render(report: &Report) -> String {
    let blocks = report.functions.iter().map(|function| {
        let mut lines = annotations(function, |clause| clause.inferred);
        if lines.is_empty() {
            lines.push("// nothing inferred".to_owned());
        }
        let (place, parameters) = (&function.place, function.parameters.join(", "));
        let head = format!("// {}:{}\n{}({parameters})\n", printable(&place.file), place.line, function.name);
        lines.iter().fold(head, |block, line| block + "    " + &printable(line) + "\n")
    });
    blocks.collect::<Vec<_>>().join("\n")
}

/// A line for each chosen clause of the contract, and then the annotations of each loop.
pub fn annotations(function: &Function, chosen: impl Fn(&Clause) -> bool) -> Vec<String> {
    let each = |keyword: &str, clauses: &[Clause]| -> Vec<String> {
        clauses.iter().filter(|clause| chosen(clause)).map(|clause| format!("{keyword}({})", clause.text)).collect()
    };
    let list = |keyword: &str, items: &[String]| format!("{keyword}({})", items.join("; "));
    let variant = |items: &[String]| (!items.is_empty()).then(|| list("decrease", items));

    let mut lines = each("pre", &function.pre);
    lines.extend(function.writes.as_ref().map(|items| list("writes", items)));
    lines.extend(variant(&function.decrease));
    lines.extend(each("post", &function.post));
    for annotated in function.loops.iter().filter(|each| !each.keep.is_empty() || !each.decrease.is_empty()) {
        lines.push(format!("// the loop on line {}", annotated.line));
        let keeps = annotated.keep.iter().map(|invariant| format!("keep({invariant})"));
        lines.extend(keeps.chain(variant(&annotated.decrease)).map(|clause| format!("    {clause}")));
    }
    lines
}
