//! Clauses that bound a field or a file's static, which a function of the same file takes out of that bound.

use super::{Doubt, guarded, is_authors_word, witness};
use crate::checks::Check;
use crate::ir::{Access, Binary, Expr, FunctionId, GlobalId, Member, Op, Provenance, RegId, SiteRef, TypeId, TypeKind};
use crate::logic::{Answer, Effort, Memo, Model, Node, Term};
use crate::verify::attempt::Attempt;
use crate::verify::context::{Context, Shared};
use crate::verify::express::Expresser;
use crate::verify::function::Verified;
use crate::verify::infer::{sense, subjects};
use crate::verify::print::Printer;
use crate::verify::reuse::Reuse;
use crate::verify::symbolic::{Executor, Kind, Meaning, Part, State, Value};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// In the prover's steps, for one function against all the bounds that it may break.
const STEPS: u64 = 100_000;
const DEPTH: u32 = 2;
const MODEST: i128 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Holder {
    /// The struct that a parameter points to.
    Record(RegId, TypeId),
    Statics,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Bound {
    holder: Holder,
    condition: Expr,
    /// The numbers that it relates, with their names.
    subjects: Vec<(Expr, String)>,
    origin: SiteRef,
}

/// Where a number of the lasting state is held, if the term is one.
fn holder_of(run: &Executor, term: Term) -> Option<Holder> {
    let object = match run.meaning(term)? {
        Meaning::PartOf(pointer, Part::After) => return holder_of(run, pointer).filter(|_| run.on_entry(pointer)),
        Meaning::Content(..) => run.objects.find(run.prover.terms.children(term)[0])?,
        _ => return None,
    };
    let offset = run.prover.terms.children(term)[1];
    run.prover.terms.gap(offset, object.pointer.offset)?;
    match (object.kind, run.meaning(object.pointer.object)) {
        (Kind::Global(id), _) => run.program.global(id).is_static.then_some(Holder::Statics),
        (Kind::Entry, Some(Meaning::Parameter(register))) if !object.private => {
            let is_record = |ty: &TypeId| matches!(run.program.ty(*ty).kind, TypeKind::Record { .. });
            object.element.filter(is_record).map(|ty| Holder::Record(register, ty))
        }
        _ => None,
    }
}

/// The one holder of all that the formula speaks of.
fn sole_holder(run: &Executor, formula: Term) -> Option<Holder> {
    let mut holders = subjects(&run.prover.terms, formula).into_iter().map(|subject| holder_of(run, subject));
    let first = holders.next()?;
    first.filter(|_| holders.all(|holder| holder == first))
}

pub fn bounds(attempt: &mut Attempt) -> Vec<Bound> {
    let Attempt { run, precondition, .. } = attempt;
    precondition.clauses.iter().filter_map(|clause| bound(run, clause.formula, clause.origin)).collect()
}

fn bound(run: &mut Executor, clause: Term, origin: SiteRef) -> Option<Bound> {
    let ways = run.prover.terms.disjuncts(clause);
    let conclusion = Some(sense::parts_of(run, clause).1).filter(|it| ways.contains(it))?;
    let (holder, numbers) = (sole_holder(run, conclusion)?, subjects(&run.prover.terms, conclusion));
    // A caller can see to it that a count in a struct is not stepped too far, either way.
    let is_count = matches!(run.program.site(origin).check, Check::Overflow | Check::UnsignedSub)
        && numbers.len() == 1
        && holder != Holder::Statics;
    if is_count || is_authors_word(run, origin) || numbers.iter().any(|&it| run.objects.find(it).is_some()) {
        return None;
    }
    let own: Vec<Term> = ways.into_iter().filter(|&way| sole_holder(run, way) == Some(holder)).collect();
    let condition = run.prover.terms.any(own);
    let mut described = Vec::new();
    for number in numbers {
        let is_extent = matches!(run.meaning(number), Some(Meaning::PartOf(..)));
        let name = if is_extent { String::new() } else { Printer::new(run).print(number)? };
        described.push((Expresser::default().term(run, number)?, name));
    }
    Some(Bound { holder, condition: Expresser::default().term(run, condition)?, subjects: described, origin })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Field(Member),
    Static(GlobalId),
}

fn variable(access: &Access) -> Option<Variable> {
    let mut root = &access.pointer;
    while let Expr::Binary(Binary::Offset | Binary::Narrow, base, _) = root {
        root = base;
    }
    if let Expr::Global(id) = root { Some(Variable::Static(*id)) } else { access.member.map(Variable::Field) }
}

/// What the function and its callees assign by name.
fn assigned(shared: &Shared, id: FunctionId) -> FxHashSet<Variable> {
    let mut variables = FxHashSet::default();
    for next in shared.graph.reached([id], |callee| shared.program.function(callee).provenance == Provenance::User) {
        let blocks = shared.program.function(next).body.iter().flat_map(|body| &body.blocks);
        for statement in blocks.flat_map(|block| &block.statements) {
            if let Op::Store(access, _) = &statement.op {
                variables.extend(variable(access).into_iter().chain(access.member.map(Variable::Field)));
            }
        }
    }
    variables
}

/// For each function, the states that others leave and that its precondition excludes.
pub fn escapes(shared: &Shared, reuse: &Reuse, all: &[Verified]) -> FxHashMap<FunctionId, Vec<Doubt>> {
    let file = |verified: &Verified| shared.program.function(verified.result.function).loc.file;
    let mut by_file: FxHashMap<_, Vec<(&Verified, &Bound)>> = FxHashMap::default();
    for verified in all {
        by_file.entry(file(verified)).or_default().extend(verified.doubts.bounds.iter().map(|it| (verified, it)));
    }
    let of_writer = |writer: &Verified| {
        let (id, needed) = (writer.result.function, &by_file[&file(writer)]);
        if needed.is_empty() || shared.has_only_known_callers(id) {
            return Vec::new();
        }
        let changed = assigned(shared, id);
        let is_changed = |subject: &(Expr, String)| matches!(&subject.0, Expr::Load(access) if variable(access).is_some_and(|it| changed.contains(&it)));
        // A field that stays beside an extent is likely to be what sizes it, so more room may be there than is asked for.
        let may_break = |bound: &Bound| {
            let (extents, numbers): (Vec<_>, Vec<_>) = bound.subjects.iter().partition(|subject| subject.1.is_empty());
            numbers.iter().any(|it| is_changed(it)) && (extents.is_empty() || numbers.into_iter().all(is_changed))
        };
        let bounds: Vec<(&Bound, bool)> = needed.iter().map(|it| (it.1, may_break(it.1))).collect();
        if !bounds.iter().any(|bound| bound.1) {
            return Vec::new();
        }
        let search = || left_outside(&Context::new(shared), writer, &bounds);
        let found = guarded(|| reuse.answer(&("escapes", id, &bounds), search));
        found.into_iter().map(|(at, values)| (id, needed[at], values)).collect()
    };
    let mut doubts: FxHashMap<FunctionId, Vec<Doubt>> = FxHashMap::default();
    for (writer, (reader, bound), values) in all.par_iter().flat_map_iter(of_writer).collect::<Vec<_>>() {
        let known = doubts.entry(reader.result.function).or_default();
        if known.iter().any(|doubt| doubt.origins.contains(&bound.origin)) {
            continue;
        }
        let pairs = || bound.subjects.iter().zip(&values);
        let state: Vec<String> =
            pairs().filter(|it| !it.0.1.is_empty()).map(|((_, name), value)| format!("`{name} == {value}`")).collect();
        let reason = format!("`{}` can leave {}", shared.program.function(writer).name, state.join(" and "));
        let mut doubt = Doubt::of_origin(&reader.summary.pre, bound.origin, reason);
        doubt.fair.extend(pairs().map(|(it, &value)| Expr::binary(Binary::Equal, it.0.clone(), Expr::int(value))));
        known.push(doubt);
    }
    doubts
}

/// The states, on entry and on return, in which a bound's expressions can be read.
fn views(run: &Executor, holder: Holder) -> Option<[State; 2]> {
    let function = run.program.function(run.function);
    let mut arguments = Vec::new();
    if let Holder::Record(register, record) = holder {
        let points_to_it = |own: &RegId| matches!(run.program.ty(function.register(*own).ty).kind, TypeKind::Pointer(ty) if ty.target == record);
        let own = (0..function.parameters.len() as u32).map(RegId).find(points_to_it)?;
        arguments = vec![run.entry.register(own)?.value; register.index() + 1];
    }
    Some([&run.entry, run.exit.as_ref()?].map(|state| State::entering(state.path, state.memory, &arguments)))
}

/// Which of the marked bounds the function breaks when all of them held, with the values that it leaves.
fn left_outside(context: &Context, writer: &Verified, bounds: &[(&Bound, bool)]) -> Vec<(usize, Vec<i128>)> {
    let pre: Vec<Expr> = writer.summary.pre.iter().map(|clause| clause.words.condition.clone()).collect();
    let run = &mut witness::unrolled(context, writer.result.function, DEPTH, &pre, STEPS);
    let mut given = Vec::new();
    for (bound, _) in bounds {
        given.extend(views(run, bound.holder).map(|[entry, _]| run.truth(&entry, &bound.condition)));
    }
    let mut undisturbed = Memo::default();
    for choice in run.trace.choices.clone() {
        let Some(value) = choice.undisturbed else { continue };
        given.push(run.prover.terms.equal(choice.value, value));
        let value = run.prover.terms.substitute(value, &mut undisturbed.clone());
        undisturbed.insert(choice.value, value);
    }
    let given = run.prover.terms.all(given);
    let marked = bounds.iter().enumerate().filter(|entry| entry.1.1);
    marked.filter_map(|(at, bound)| Some((at, breach(run, bound.0, given, &mut undisturbed)?))).collect()
}

fn breach(run: &mut Executor, bound: &Bound, given: Term, undisturbed: &mut Memo) -> Option<Vec<i128>> {
    let [entry, exit] = views(run, bound.holder)?;
    let mut numbers = |state: &State| -> Vec<Term> {
        bound.subjects.iter().map(|subject| Value::number(run.value(state, &subject.0))).collect()
    };
    let (before, after) = (numbers(&entry), numbers(&exit));
    let kept = run.truth(&exit, &bound.condition);
    let terms = &mut run.prover.terms;
    let (broken, low, high) = (terms.not(kept), terms.int(-MODEST), terms.int(MODEST));
    let broken = terms.and(given, broken);
    let modest: Vec<Term> = after.iter().map(|&number| terms.between(low, number, high)).chain([broken]).collect();
    let modest = terms.all(modest);
    let mut model =
        [modest, broken].into_iter().find_map(|case| match run.prover.satisfy(exit.path, case, Effort::Exact) {
            Answer::Possible(model) => Some(model),
            _ => None,
        })?;
    let mut is_update = false;
    for (&old, &new) in before.iter().zip(&after) {
        let new = run.prover.terms.substitute(new, undisturbed);
        let new = taken(run, &mut model, new)?;
        // What a function with no body may have written is not this file's doing.
        run.on_entry(new).then_some(())?;
        is_update |= new != old && run.prover.terms.mentions(new, old);
    }
    // An initialiser's callers answer for how its arguments relate.
    (is_update || after.len() == 1).then_some(())?;
    after.iter().map(|&number| model.value(&run.prover.terms, number)).collect()
}

/// The term on the path that the model takes.
fn taken(run: &mut Executor, model: &mut Model, mut term: Term) -> Option<Term> {
    let terms = &mut run.prover.terms;
    let choice = |terms: &crate::logic::Terms, term| {
        terms.linear(term).parts.iter().find_map(|part| match *terms.node(part.0) {
            Node::Select(condition, ..) => Some(condition),
            _ => None,
        })
    };
    while let Some(condition) = choice(terms, term) {
        term = terms.branch_of(term, condition, model.holds(terms, condition)?);
    }
    Some(term)
}
