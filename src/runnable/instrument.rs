//! A file as its author wrote it, with its contracts as run-time checks.

use super::claims::{Shared, Translator};
use super::contracts::{Checker, Cycles, ghost_functions};
use super::edits::Edits;
use super::outline::Outline;
use super::spelling::string;
use super::{CHECKS_HEADER, Sources};
use crate::frontend::Unit;
use crate::ir::Provenance;
use std::ops::Range;

/// Lines keep their numbers, and all that is not edited keeps its bytes.
pub fn instrument(sources: &Sources, unit_index: usize) -> Vec<u8> {
    let (program, unit) = (sources.program, &sources.parsed.units[unit_index]);
    let (mut shared, mut edits, cycles) = (Shared::default(), Edits::default(), Cycles::of(program));
    for id in program.function_ids() {
        let function = program.function(id);
        let is_here = (function.loc.tokens.unit as usize, function.loc.file) == (unit_index, unit.file);
        if is_here && function.provenance == Provenance::User && sources.is_compiled(function.loc) {
            let translator = Translator::new(sources, &mut shared, function, false);
            let outline = Outline::of(unit, &sources.declaration_of(function));
            Checker { translator, is_wanted: &|_| true }.edit(id, &cycles, &outline, Vec::new(), &mut edits);
        }
    }
    let (prototypes, definitions) = ghost_functions(sources, &mut shared);
    let name = string(sources.file_name(unit.file));
    let mut output = format!("{CHECKS_HEADER}{}{prototypes}#line 1 {name}\n", cycles.declarations()).into_bytes();
    append_edited(&mut output, unit, &edits);
    if !definitions.is_empty() {
        output.extend(format!("\n{definitions}").bytes());
    }
    output
}

fn append_edited(output: &mut Vec<u8>, unit: &Unit, edits: &Edits) {
    let (source, mut copied) = (unit.source(unit.file), 0);
    let own = (0..unit.token_count()).filter(|&at| unit.token(at).file == unit.file).collect::<Vec<_>>();
    for run in own.chunk_by(|&a, &b| unit.token(a).bytes == unit.token(b).bytes) {
        let (first, last) = (run[0], run[run.len() - 1]);
        let Some((start, end)) = unit.token(first).bytes.filter(|_| run.iter().any(|&at| edits.touches(at))) else {
            continue;
        };
        let line = unit.token(first).line as usize;
        let last_line = line + memchr::memchr_iter(b'\n', &source[start..end]).count();
        let mut put = |text: &[u8], next_line: Option<usize>| {
            output.extend(text);
            if let Some(line) = next_line {
                output.truncate(output.trim_ascii_end().len());
                output.extend(format!("\n#line {line}\n").bytes());
            }
        };
        put(source.get(copied..start).unwrap_or_default(), None);
        copied = end;
        let is_inside = run.iter().any(|&at| {
            edits.replaces(at)
                || (at != first && !edits.before(at).is_empty())
                || (at != last && !edits.after(at).is_empty())
        });
        if is_inside {
            let text = expansion(unit, first..last + 1, edits);
            put(text.as_bytes(), (text.contains('\n') || last_line != line).then_some(last_line));
        } else {
            let (before, after) = (edits.before(first), edits.after(last));
            put(before.as_bytes(), before.contains('\n').then_some(line));
            put(&source[start..end], None);
            put(after.as_bytes(), after.contains('\n').then_some(last_line));
        }
    }
    output.extend(&source[copied..]);
}

/// A token, or the use of a macro that has an edit inside it.
fn expansion(unit: &Unit, tokens: Range<usize>, edits: &Edits) -> String {
    let spelling = |at| match unit.token(at).text {
        "_surec_assert" => "assert",
        text => text,
    };
    tokens.map(|at| edits.apply(at, spelling(at))).collect::<Vec<_>>().join(" ")
}
