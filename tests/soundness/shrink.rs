//! Cuts a program down while it shows the same kind of fault.

use crate::oracle::{Fault, judge};

pub fn smallest(template: &str, mut fault: Fault) -> Fault {
    let mut lines: Vec<&str> = template.lines().collect();
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, lines.len()) > lines.len() {
        // Functions go first, and callers before their callees.
        for deep in [false, true] {
            for at in (0..lines.len()).rev() {
                if at >= lines.len() || lines[at].starts_with(' ') != deep || lines[at].ends_with('}') {
                    continue;
                }
                let shorter = [&lines[..at], &lines[end_of(&lines, at)..]].concat();
                let found = judge(&shorter.join("\n")).ok().and_then(|judgement| judgement.fault);
                if let Some(found) = found.filter(|found| found.kind == fault.kind) {
                    (lines, fault) = (shorter, found);
                }
            }
        }
    }
    fault
}

/// The line after the statement or function that starts at `first`.
fn end_of(lines: &[&str], first: usize) -> usize {
    let mut depth = 0;
    let closes = |line: &&str| {
        depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
        depth <= 0
    };
    lines[first..].iter().position(closes).map_or(lines.len(), |length| first + length + 1)
}
