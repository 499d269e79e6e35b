//! What a call writes, and where it leaves the pointers that it is given.

use super::origins::{Action, Origin, Origins, Set, is_pointer};
use crate::ir::{Call, Exit, Function, FunctionId, Parameter, Program, Provenance, TypeKind};
use crate::verify::CallGraph;
use std::borrow::Cow;
use std::collections::BTreeSet;

/// They return storage that stays the library's.
const LENDERS: [&str; 4] = ["getenv", "localeconv", "setlocale", "strerror"];
/// They hold on to a pointer after they return.
const KEEPERS: [&str; 4] = ["strtok", "setbuf", "setvbuf", "putenv"];
/// How the names start of library functions that change nothing but what they are handed, and of the exceptions.
const SELF_CONTAINED: [&str; 13] =
    ["mem", "str", "is", "to", "abs", "labs", "llabs", "fabs", "hton", "ntoh", "bswap", "__ctype_", "__errno_"];
const NOT_SELF_CONTAINED: [&str; 4] = ["strto", "strerror", "strdup", "strndup"];

/// No origin in it is automatic.
#[derive(Clone, Default, PartialEq)]
pub struct Summary {
    /// Each with whether its code is seen to write there.
    pub writes: BTreeSet<(Origin, bool)>,
    /// Targets and values.
    pub stores: BTreeSet<(Origin, Origin)>,
    pub results: Set,
}

impl Summary {
    pub fn unknown(program: &Program, call: &Call) -> Summary {
        let mut summary = Summary { results: [Origin::Unknown].into(), ..Summary::default() };
        summary.writes.insert((Origin::Unknown, false));
        for (index, argument) in call.arguments.iter().enumerate() {
            let TypeKind::Pointer(pointer) = program.ty(argument.ty).kind else { continue };
            let (target, beyond) = (Origin::Parameter(index), Origin::Beyond(index));
            summary.writes.insert((beyond, false));
            summary.stores.extend([(Origin::Unknown, target), (Origin::Unknown, beyond)]);
            if !pointer.target_const {
                summary.writes.insert((target, false));
                summary.stores.insert((target, Origin::Unknown));
            }
        }
        summary
    }
}

pub fn of_all(program: &Program, graph: &CallGraph) -> Vec<Summary> {
    let mut summaries = vec![Summary::default(); program.functions.len()];
    for group in &graph.groups {
        let mut update = |id: &&FunctionId| {
            let summary = of_function(program, &summaries, **id);
            std::mem::replace(&mut summaries[id.index()], summary) != summaries[id.index()]
        };
        while group.iter().filter(&mut update).count() > 0 && graph.is_cycle(group) {}
    }
    summaries
}

/// Adds what depends on the arguments at hand.
pub fn at_call<'a>(program: &Program, summaries: &'a [Summary], callee: FunctionId, call: &Call) -> Cow<'a, Summary> {
    let (function, summary) = (program.function(callee), &summaries[callee.index()]);
    let is_known = match function.provenance {
        Provenance::Library => !function.name.contains("scanf"),
        _ => function.body.is_some() && !function.variadic,
    };
    if is_known {
        return Cow::Borrowed(summary);
    }
    let mut unknown = Summary::unknown(program, call);
    let can_keep = |value| match value {
        Origin::Parameter(index) => {
            !matches!(function.parameters.get(index), Some(Parameter::StructCopy | Parameter::StructResult))
        }
        _ => true,
    };
    unknown.stores.retain(|&(_, value)| {
        value == Origin::Unknown || (function.provenance != Provenance::Library && can_keep(value))
    });
    unknown.writes.extend(&summary.writes);
    unknown.stores.extend(&summary.stores);
    unknown.results.extend(&summary.results);
    Cow::Owned(unknown)
}

fn of_function(program: &Program, summaries: &[Summary], id: FunctionId) -> Summary {
    let (function, origins) = (program.function(id), Origins::new(program, summaries, id));
    let is_own = |origin: &Origin| matches!(origin, Origin::Automatic(_) | Origin::Nothing);
    let is_callers = |origin| matches!(origin, Origin::Parameter(_) | Origin::Beyond(_));
    // What the function does with its own locals and the library's storage is its own finding.
    let exported = |origin| if matches!(origin, Origin::Automatic(_)) { Origin::Unknown } else { origin };
    let mut summary = Summary { results: summaries[id.index()].results.clone(), ..Summary::default() };
    // Only growing, so that a cycle comes to rest.
    summary.writes.clone_from(&summaries[id.index()].writes);
    for block in function.body.iter().flat_map(|body| &body.blocks) {
        for action in block.statements.iter().flat_map(|statement| origins.actions(&statement.op)) {
            match action {
                Action::Write { targets, is_certain } => {
                    let is_certain = is_certain && targets.iter().filter(|&&it| it != Origin::Nothing).count() == 1;
                    let outer = targets.into_iter().filter(|target| !is_own(target));
                    let outer = outer.map(|it| if matches!(it, Origin::Library(_)) { Origin::Unknown } else { it });
                    summary.writes.extend(outer.map(|target| (target, is_certain)));
                }
                Action::Store { targets, values, .. } => {
                    for &target in targets.iter().filter(|target| !is_own(target)) {
                        let values = values.iter().filter(|&&value| is_callers(target) || is_callers(value));
                        summary.stores.extend(values.map(|&value| (target, exported(value))));
                    }
                }
            }
        }
        if let Exit::Return(Some(value)) = &block.exit {
            summary.results.extend(origins.of(value).into_iter().map(exported));
        }
    }
    if function.body.is_none() {
        let written = function.contract.writes.iter().flatten().flat_map(|span| origins.of(&span.pointer));
        summary.writes.extend(written.map(|target| (target, false)));
    }
    if function.provenance != Provenance::User {
        add_library_facts(program, function, &mut summary);
    }
    summary
}

/// What the library's contracts and models leave out, since no verdict of the verifier needs it.
fn add_library_facts(program: &Program, function: &Function, summary: &mut Summary) {
    let name = function.name.trim_start_matches("__builtin_");
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let parameters = function.registers[..function.parameters.len()].iter().enumerate();
    let pointers = parameters.filter(|(_, it)| is_pointer(program, it.ty)).map(|(index, _)| Origin::Parameter(index));
    if let Some(lender) = LENDERS.into_iter().find(|&lender| lender == name) {
        summary.results = [Origin::Library(lender)].into();
    } else if function.body.is_none() && function.result.is_some_and(|ty| is_pointer(program, ty)) {
        let first = pointers.clone().next().filter(|_| starts(&["mem", "str", "fgets", "bsearch"]));
        summary.results.extend(first.into_iter().chain([Origin::Unknown]));
    }
    if KEEPERS.contains(&name) {
        summary.stores.extend(pointers.map(|pointer| (Origin::Unknown, pointer)));
    }
    if function.provenance == Provenance::Library && starts(&SELF_CONTAINED) && !starts(&NOT_SELF_CONTAINED) {
        summary.writes.retain(|(target, _)| matches!(target, Origin::Parameter(_)));
    } else if function.provenance == Provenance::Library {
        summary.writes.insert((Origin::Unknown, false));
    }
}
