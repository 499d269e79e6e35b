//! Cuts lines out of programs.

use crate::campaign::UNLIKE_GCC;
use crate::generator::PREAMBLE;
use crate::oracle::{Fault, fatal_lines, judge};

/// Drops statements that always fail, so that runs get further.
pub fn viable(mut template: String) -> String {
    const MOST_DROPPED: usize = 6;
    let mut fatal = fatal_lines(&template).unwrap_or_default();
    for _ in 0..MOST_DROPPED {
        let lines: Vec<&str> = template.lines().collect();
        let droppable = |&&at: &&usize| lines[at].starts_with(' ') && !lines[at].trim().starts_with("return");
        let without = |&at: &usize| {
            let shorter = [&lines[..at], &lines[end_of(&lines, at)..]].concat().join("\n");
            Some((fatal_lines(&shorter).ok()?, shorter))
        };
        let Some(next) = fatal.iter().filter(droppable).find_map(without) else { break };
        (fatal, template) = next;
    }
    template
}

/// Cuts a program down while it shows the same kind of fault.
pub fn smallest(template: &str, mut fault: Fault) -> Fault {
    let mut lines: Vec<&str> = template.lines().collect();
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, lines.len()) > lines.len() {
        // Functions go first, and callers before their callees.
        for deep in [false, true] {
            for at in (PREAMBLE.lines().count()..lines.len()).rev() {
                if at >= lines.len() || lines[at].starts_with(' ') != deep || lines[at].ends_with('}') {
                    continue;
                }
                let shorter = [&lines[..at], &lines[end_of(&lines, at)..]].concat();
                let found =
                    judge(&shorter.join("\n"), fault.kind == UNLIKE_GCC).ok().and_then(|judgement| judgement.fault);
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
