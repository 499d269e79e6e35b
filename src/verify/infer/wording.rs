//! Inferred annotations as a colleague would write them.

use super::outcome::Described;
use super::posts::Role;
use super::precondition::Precondition;
use crate::ir::TypeKind;
use crate::logic::{Effort, Memo, Node, Path, Term};
use crate::verdict::LoopResult;
use crate::verify::print::{Printer, merge_ranges};
use crate::verify::symbolic::{CutLoop, Executor, Kind, Named, Object, Reach, Value};
use indexmap::{IndexMap, IndexSet};
use std::cmp::Reverse;

const MAX_POST_SIZE: u32 = 80;
const SIMPLIFYING_STEPS: u64 = 50_000;

pub fn precondition(run: &mut Executor, inferred: &Precondition) -> Vec<String> {
    let formulas: Vec<Term> = inferred.clauses.iter().map(|clause| clause.formula).collect();
    let unguarded: Vec<Term> =
        formulas.iter().copied().filter(|&formula| run.prover.terms.disjuncts(formula).len() == 1).collect();
    // Clauses under one guard are said together.
    let mut groups: IndexMap<Term, Vec<Term>> = IndexMap::new();
    for &formula in &formulas {
        // Another clause may have met the guard.
        let mut ways = run.prover.terms.disjuncts(formula);
        ways.retain(|way| !unguarded.contains(&run.prover.terms.not(*way)));
        let formula = run.prover.terms.any(ways.iter().copied());
        let (excuse, own) = super::sense::parts_of(run, formula);
        groups.entry(excuse).or_default().push(own);
    }
    let mut texts = Vec::new();
    for (excuse, mut conclusions) in groups {
        // What reads through a pointer says that it is not null.
        let mut others = [&unguarded[..], &conclusions].concat();
        others.retain(|&other| run.prover.terms.disjuncts(other).len() == 1);
        conclusions.retain(|&conclusion| {
            let tested = run
                .objects
                .iter()
                .map(|object| object.pointer.object)
                .collect::<Vec<_>>()
                .into_iter()
                .find(|&object| run.prover.terms.nonzero(object) == conclusion);
            tested.is_none_or(|object| {
                !others.iter().any(|&other| {
                    !matches!(run.prover.terms.node(other), Node::Forall { .. })
                        && Printer::new(run).dereferences(other, object)
                })
            })
        });
        if excuse == Term::FALSE {
            texts.splice(
                0..0,
                merge_ranges(
                    conclusions.iter().filter_map(|&conclusion| Printer::new(run).print(conclusion)).collect(),
                ),
            );
        } else if !conclusions.is_empty() {
            let conclusion = run.prover.terms.all(conclusions.iter().copied());
            run.conclusions.push(run.prover.terms.not(conclusion));
            let whole = run.prover.terms.or(excuse, conclusion);
            match Printer::new(run).print(whole) {
                Some(text) => texts.push(text),
                None => texts.extend(conclusions.iter().filter_map(|&conclusion| {
                    let clause = run.prover.terms.or(excuse, conclusion);
                    Printer::new(run).print(clause)
                })),
            }
        }
    }
    let mut texts = merge_premises(texts);
    texts.extend(separation(run));
    texts
}

/// `a => b && c` for `a => b` and `a => c`.
fn merge_premises(texts: Vec<String>) -> Vec<String> {
    let is_plain = |part: &str| !["=>", "||", ":-", "?"].iter().any(|loose| part.contains(loose));
    let mut merged: Vec<String> = Vec::new();
    for text in texts {
        let parts = text.rsplit_once(" => ").filter(|(_, conclusion)| is_plain(conclusion) && is_balanced(conclusion));
        let same = |earlier: &&mut String| {
            parts.is_some_and(|(premise, _)| {
                earlier.rsplit_once(" => ").is_some_and(|it| it.0 == premise && is_plain(it.1))
                    && !premise.contains(":-")
            })
        };
        match merged.iter_mut().find(same).zip(parts) {
            Some((earlier, (_, conclusion))) => *earlier += &format!(" && {conclusion}"),
            None => merged.push(text),
        }
    }
    merged
}

fn is_balanced(text: &str) -> bool {
    text.matches('(').count() == text.matches(')').count()
}

fn storage(run: &mut Executor, object: &Object) -> Option<String> {
    let size = object.element.map_or(0, |ty| i128::from(run.program.ty(ty).size));
    let within_one = |reach: Reach| matches!(reach, Reach::Between(start, end) if run.prover.terms.value(start).is_some_and(|start| start >= 0) && run.prover.terms.value(end).is_some_and(|end| end <= size));
    let single = !object.array && object.usage.touched.iter().all(|touch| within_one(touch.0));
    let name = Printer::new(run).pointer_name(object.pointer.object)?;
    Some(match object.kind {
        Kind::Global(_) => name,
        _ if single => format!("*{name}"),
        _ => format!("{name}.all"),
    })
}

/// That memory of one type which the function writes is apart from the rest that it uses.
fn separation(run: &mut Executor) -> Vec<String> {
    let mut by_type: IndexMap<_, Vec<Object>> = IndexMap::new();
    for object in run.objects.iter().filter(|object| !object.usage.touched.is_empty() && !object.private) {
        let exposed = match object.kind {
            Kind::Global(id) => !run.program.global(id).is_static || run.program.global(id).address_escapes,
            kind => kind == Kind::Entry,
        };
        if let Some(element) = object.element.filter(|_| exposed) {
            by_type.entry(element).or_default().push(object.clone());
        }
    }
    let mut clauses = Vec::new();
    for mut objects in by_type.into_values() {
        // Those whose regions meet have been allowed to overlap, though two variables never do.
        let (mut of_pointers, mut of_variables) = (0, 0);
        objects.retain(|object| {
            let is_pointer = object.kind == Kind::Entry;
            let is_apart = object.zone.own & (of_pointers | if is_pointer { of_variables } else { 0 }) == 0;
            *if is_pointer { &mut of_pointers } else { &mut of_variables } |= object.zone.own;
            is_apart
        });
        let (written, read): (Vec<Object>, Vec<Object>) =
            objects.into_iter().partition(|object| object.usage.touched.iter().any(|touch| touch.1));
        let groups: Vec<Vec<&Object>> = if read.is_empty() {
            vec![written.iter().collect()]
        } else {
            read.iter().map(|one| written.iter().chain([one]).collect()).collect()
        };
        for group in
            groups.into_iter().filter(|group| group.len() > 1 && group.iter().any(|object| object.kind == Kind::Entry))
        {
            let names: Vec<String> = group.into_iter().filter_map(|object| storage(run, object)).collect();
            clauses.extend((names.len() > 1).then(|| format!("disjoint({})", names.join(", "))));
        }
    }
    clauses
}

/// Without the formulas that the others imply at `path`. The longest go first.
fn independent(run: &mut Executor, mut formulas: Vec<Term>, path: Path) -> Vec<Term> {
    run.prover.allow(SIMPLIFYING_STEPS);
    let mut longest_first = formulas.clone();
    longest_first.sort_by_key(|&formula| Reverse(run.prover.terms.size(formula)));
    for formula in longest_first {
        let others = run.prover.terms.all(formulas.iter().copied().filter(|&other| other != formula));
        let given = run.prover.assume(path, others);
        if run.prover.follows(given, formula) {
            formulas.retain(|&other| other != formula);
        }
    }
    formulas
}

pub fn postcondition(run: &mut Executor, described: &Described) -> Vec<String> {
    let result = run.exit.as_ref().and_then(|exit| exit.result);
    let posts = independent(run, described.posts.clone(), run.entry.path);
    let mut printer = Printer::new(run);
    printer.after_entry = true;
    let mut named = Vec::new();
    for output in &described.outputs {
        let name = match output.role {
            Role::Result => Some("result".to_owned()),
            Role::Cell(at, shape) => printer.lvalue(at.object, at.offset, shape),
            _ => None,
        };
        named.extend(name.map(|name| (name, *output)));
    }
    named.iter().for_each(|(name, output)| printer.name(output.variable, name));
    let mut texts = Vec::new();
    if let Some(Value::Pointer(pointer)) = result {
        texts.extend(printer.pointer_text(pointer.object, pointer.offset).map(|text| format!("result == {text}")));
    }
    for (name, output) in named.iter().filter(|entry| entry.1.settled) {
        texts.extend(
            printer.operand_of_comparison(output.value, MAX_POST_SIZE).map(|value| format!("{name} == {value}")),
        );
    }
    texts.extend(merge_ranges(posts.iter().filter_map(|&post| printer.print(post)).collect()));
    texts
}

pub fn frame(run: &mut Executor, described: &Described) -> Option<Vec<String>> {
    let written = described.written.as_ref()?;
    let mut items = IndexSet::new();
    for &(at, shape) in written {
        let object = run.objects.get(at.object).clone();
        let wholly = written.iter().any(|other| other.0.object == at.object && other.1.is_none());
        // An index may be out of range on the paths that do not write.
        let is_fixed = run.prover.terms.add_scaled(at.offset, object.pointer.offset, -1);
        let is_fixed = run.prover.terms.value(is_fixed).is_some();
        if !object.private {
            let cell = shape
                .filter(|_| !wholly && is_fixed)
                .and_then(|shape| Printer::new(run).lvalue(at.object, at.offset, shape));
            items.insert(cell.or_else(|| storage(run, &object))?);
        }
    }
    Some(items.into_iter().collect())
}

/// A loop's invariants that say something that the others do not, and its measure.
pub fn of_loop(run: &mut Executor, found: &CutLoop, invariants: &[Term], measure: &[Term]) -> LoopResult {
    const MAX_SHOWN: usize = 24;
    const MAX_IMPLICATIONS: usize = 2;
    let mut names = Vec::new();
    let mut positions = Memo::default();
    let own = |value: Value| {
        found.variables.iter().map(|variable| variable.head).find(|&head| match value {
            Value::Number(number) => number == head,
            Value::Pointer(pointer) => {
                run.prover.terms.linear(pointer.offset).coefficient(head) > 0
                    && run.prover.terms.age(pointer.object) < found.age
            }
        })
    };
    let holders: Vec<(Value, Named, Option<Term>)> =
        run.objects.holders.iter().map(|(&value, &named)| (value, named, own(value))).collect();
    let function = run.program.function(run.function);
    let (mut reassigned, mut own_names, mut moved) = (Vec::new(), Vec::new(), Vec::new());
    for (value, named, head) in holders {
        let name = match named {
            Named::Register(owner, register) if owner == run.function => {
                Some(function.register(register).name.clone()).filter(|name| !name.is_empty())
            }
            Named::Register(..) => None,
            Named::Cell(at, shape) => Printer::new(run).lvalue(at.object, at.offset, shape),
        };
        let Some(name) = name else { continue };
        match (value, head) {
            (Value::Number(number), _) => {
                own_names.extend(head.map(|head| (head, name.clone())));
                names.push((number, name.clone()));
                let entry =
                    found.variables.iter().find(|variable| Some(variable.head) == head).map(|variable| variable.entry);
                reassigned.extend(
                    entry
                        .filter(|&entry| {
                            run.prover.terms.value(entry).is_none()
                                && !matches!(run.prover.terms.node(entry), Node::Linear(_))
                        })
                        .map(|entry| (entry, name)),
                );
            }
            (Value::Pointer(pointer), Some(head)) => {
                let size = match named {
                    Named::Register(_, register) => match run.program.ty(function.register(register).ty).kind {
                        TypeKind::Pointer(ty) => i128::from(run.program.ty(ty.target).size),
                        _ => continue,
                    },
                    Named::Cell(..) => Printer::new(run).element_size(pointer.object),
                };
                let steps = run.prover.terms.linear(pointer.offset).coefficient(head) / size.max(1);
                let count = run.prover.terms.bound_variable();
                positions.insert(head, run.prover.terms.quotient(count, steps.max(1)));
                names.push((count, format!("{name} - old({name})")));
                moved.push(name);
            }
            _ => {}
        }
    }
    // Within the loop, a name that it assigns means nothing else.
    let is_taken =
        |term: Term, name: &str| own_names.iter().any(|own| own.1 == name) && own_names.iter().all(|own| own.0 != term);
    names.retain(|(term, name)| !is_taken(*term, name));
    // A value that has a name of its own is not called after the variable that starts with it.
    reassigned.retain(|(entry, _)| Printer::new(run).print(*entry).is_none_or(|text| is_taken(*entry, &text)));
    let print = |run: &mut Executor, term: Term| {
        let is_stale = |run: &mut Executor, leaf: Term| {
            reassigned.iter().all(|entry| entry.0 != leaf)
                && Printer::new(run).print(leaf).is_some_and(|text| is_taken(leaf, &text))
        };
        if run.prover.terms.leaves(term).iter().any(|&leaf| is_stale(run, leaf)) {
            return None;
        }
        let term = run.prover.terms.substitute(term, &mut positions.clone());
        let mut printer = Printer::new(run);
        reassigned.iter().for_each(|(entry, name)| printer.name(*entry, &format!("old({name})")));
        names.iter().for_each(|(term, name)| printer.name(*term, name));
        // The extent and contents of a pointer that moves would be read from its new place.
        let is_misread = |text: &str, name: &String| {
            let rest = text.replace(&format!("{name} - old({name})"), "");
            rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
        };
        printer.print(term).filter(|text| !moved.iter().any(|name| is_misread(text, name)))
    };
    // A guard that held before the loop is not worth saying.
    let unguarded = |run: &mut Executor, invariant: Term| {
        let mut ways = run.prover.terms.disjuncts(invariant);
        ways.retain(|way| {
            let guard = run.prover.terms.not(*way);
            run.prover.terms.age(guard) >= found.age || !run.prover.follows(found.entry.path, guard)
        });
        run.prover.terms.any(ways)
    };
    let invariants: IndexSet<Term> = invariants.iter().map(|&invariant| unguarded(run, invariant)).collect();
    let mut shown: Vec<(Term, String)> = invariants.into_iter().filter_map(|it| Some((it, print(run, it)?))).collect();
    shown.sort_by_key(|entry| (entry.1.contains("=>"), entry.1.len()));
    shown.dedup_by(|a, b| a.1 == b.1);
    shown.truncate(MAX_SHOWN);
    for index in (0..shown.len()).rev() {
        let others =
            run.prover.terms.all(shown.iter().enumerate().filter(|entry| entry.0 != index).map(|entry| entry.1.0));
        let given = run.prover.assume(found.entry.path, others);
        if run.prover.proves(given, shown[index].0, Effort::Light) {
            shown.remove(index);
        }
    }
    // The others are inferred again wherever they are needed.
    shown.truncate(shown.partition_point(|entry| !entry.1.contains("=>")) + MAX_IMPLICATIONS);
    let decrease = measure.iter().map(|&component| {
        // A written variant is bounded by zero.
        let terms = &mut run.prover.terms;
        let natural = terms.at_most(Term::ZERO, component);
        let bounded = found.back.as_ref().is_none_or(|back| run.prover.follows(back.path, natural));
        let lowest = if bounded { 0 } else { run.prover.terms.range(component).low };
        let shifted = run.prover.terms.plus(component, -lowest);
        print(run, shifted)
    });
    let decrease = decrease.collect::<Option<_>>().unwrap_or_default();
    LoopResult { id: found.id, keep: merge_ranges(shown.into_iter().map(|entry| entry.1).collect()), decrease }
}
