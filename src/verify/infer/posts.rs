//! Postconditions of fixed forms about the values that a function gives back, for each kind of result.

use super::{comparisons, subjects, those_that_hold};
use crate::ir::RegId;
use crate::logic::{Answer, Effort, Interval, Memo, Node, Path, Term, Terms};
use crate::verify::symbolic::{Executor, Meaning, Memory, Pointer, Probe, Scalar, Shape, Value, Variable};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const MAX_OUTPUTS: usize = 14;
const MAX_LIMITS: usize = 8;
const MAX_CODES: usize = 4;
const MAX_PAIRED: usize = 6;
const MAX_TESTS: usize = 300;
const STEPS_PER_KIND: u64 = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Result,
    /// 1 if the result is null.
    NullResult,
    Cell(Pointer, Shape),
    /// In a pointer, or the size of a block.
    Distance,
    Flag,
    /// Nothing is proved of it.
    Hidden,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// Stands for it in postconditions.
    pub variable: Term,
    pub value: Term,
    pub role: Role,
    /// Whether callers can work it out from the state on entry.
    pub settled: bool,
}

/// The formulas over the outputs' variables that hold on return.
pub fn prove(run: &mut Executor, exit: Path, outputs: &[Output], steps: u64) -> Vec<Term> {
    let is_open = |output: &&Output| {
        !output.settled && !matches!(output.role, Role::Cell(_, Shape { scalar: Scalar::Float(_), .. }))
    };
    let (flags, values): (Vec<Output>, Vec<Output>) =
        outputs.iter().filter(is_open).partition(|output| output.role == Role::Flag);
    let (flags, mut open) = (&flags[..flags.len().min(2 * MAX_OUTPUTS)], values);
    open.truncate(MAX_OUTPUTS);
    open.extend(flags);
    if open.is_empty() {
        return Vec::new();
    }
    let renewed = renewed(run, outputs);
    let candidates = candidates(run, &open, &renewed);
    let mut values: Memo = outputs.iter().map(|output| (output.variable, output.value)).collect();
    let terms = &mut run.prover.terms;
    let goals: Vec<Term> = candidates.iter().map(|&candidate| terms.substitute(candidate, &mut values)).collect();
    let of_flags = |&at: &usize| matches!(subjects(terms, candidates[at])[..], [only] if flags.iter().any(|flag| flag.variable == only));
    let groups: (Vec<usize>, Vec<usize>) = (0..goals.len()).partition(of_flags);
    let kinds = match outputs.iter().find(|output| matches!(output.role, Role::Result | Role::NullResult)) {
        Some(result) => kinds_of(run, result),
        None => vec![Term::TRUE],
    };
    let (mut posts, mut by_kind) = (Vec::new(), Vec::new());
    let last = run.prover.spent().saturating_add(steps);
    let share = |run: &mut Executor| {
        let left = last.saturating_sub(run.prover.spent());
        run.prover.allow(STEPS_PER_KIND.min(left / 2))
    };
    for kind in kinds.into_iter().filter(|&kind| kind != Term::FALSE) {
        let case = run.prover.terms.substitute(kind, &mut values);
        share(run);
        if matches!(run.prover.satisfy(exit, case, Effort::Light), Answer::Impossible) {
            posts.push(run.prover.terms.not(kind));
        } else {
            // What is initialised is asked apart, so that hard arithmetic cannot crowd it out.
            let mut holds = vec![false; goals.len()];
            for group in [&groups.0, &groups.1].into_iter().filter(|group| !group.is_empty()) {
                let own: Vec<Term> = group.iter().map(|&at| goals[at]).collect();
                share(run);
                group
                    .iter()
                    .zip(those_that_hold(&mut run.prover, exit, case, &own))
                    .for_each(|(&at, held)| holds[at] = held);
            }
            by_kind.push((kind, holds));
        }
    }
    if by_kind.is_empty() {
        return Vec::new();
    }
    let always: Vec<Term> =
        (0..goals.len()).filter(|&at| by_kind.iter().all(|kind| kind.1[at])).map(|at| candidates[at]).collect();
    let terms = &mut run.prover.terms;
    let always: IndexSet<Term> = always.into_iter().chain(posts).collect();
    let common = without_unchanged(terms, always.clone(), &always, &renewed);
    let common = strongest(terms, common, &[]);
    posts = common.clone();
    for (kind, holds) in by_kind {
        // A result that is known needs no comparing.
        let settled = if matches!(terms.node(kind), Node::IsZero(_)) { subjects(terms, kind) } else { Vec::new() };
        let telling =
            |&at: &usize| holds[at] && !subjects(terms, candidates[at]).iter().any(|subject| settled.contains(subject));
        let held: IndexSet<Term> = (0..goals.len()).filter(|&at| holds[at]).map(|at| candidates[at]).collect();
        let own = (0..goals.len()).filter(telling).map(|at| candidates[at]).collect();
        let own = without_unchanged(terms, own, &held, &renewed);
        let known = [&common[..], &[kind]].concat();
        for post in strongest(terms, own, &known) {
            run.conclusions.push(terms.not(post));
            posts.push(terms.implies(kind, post));
        }
    }
    posts.retain(|&post| post != Term::TRUE);
    posts
}

/// The formulas that no other, and none of `known`, plainly implies.
fn strongest(terms: &mut Terms, formulas: IndexSet<Term>, known: &[Term]) -> Vec<Term> {
    let mut weaker = |formula: Term, other: Term| terms.and(formula, other) == other;
    let kept = formulas.iter().filter(|&&formula| {
        !known.iter().any(|&other| weaker(formula, other))
            && !formulas.iter().any(|&other| other != formula && weaker(formula, other))
    });
    kept.copied().collect()
}

/// Zero, each of a few status codes, and the other results on either side of zero.
fn kinds_of(run: &mut Executor, result: &Output) -> Vec<Term> {
    let terms = &mut run.prover.terms;
    let mut codes = BTreeSet::new();
    terms.walk([result.value], |term| {
        codes.extend(terms.value(term).filter(|&code| code > 0));
        matches!(terms.node(term), Node::Select(..))
    });
    let mut kinds = vec![terms.is_zero(result.variable), terms.less(result.variable, Term::ZERO)];
    let mut positive = terms.less(Term::ZERO, result.variable);
    let is_flag = terms.range(result.value).high <= 1;
    for &code in codes.iter().filter(|_| !is_flag && codes.len() <= MAX_CODES) {
        let code = terms.int(code);
        let kind = terms.equal(result.variable, code);
        let other = terms.not(kind);
        positive = terms.and(positive, other);
        kinds.push(kind);
    }
    kinds.push(positive);
    kinds
}

/// All that needs saying of a cell that keeps its value is that it does.
fn without_unchanged(
    terms: &mut Terms,
    mut own: IndexSet<Term>,
    held: &IndexSet<Term>,
    renewed: &Renewed,
) -> IndexSet<Term> {
    for &(before, variable) in renewed {
        if held.contains(&terms.at_most(before, variable)) && held.contains(&terms.at_most(variable, before)) {
            let count = own.len();
            own.retain(|&post| !terms.mentions(post, variable));
            own.extend((own.len() < count).then(|| terms.equal(variable, before)));
        }
    }
    own
}

/// Each cell's value on entry, with the variable for its value on return.
type Renewed = Vec<(Term, Term)>;

fn renewed(run: &mut Executor, outputs: &[Output]) -> Renewed {
    let mut renewed = Vec::new();
    for output in outputs {
        if let Role::Cell(at, shape) = output.role
            && let Value::Number(before) = run.read_in(Path::ROOT, Memory::ENTRY, Probe::new(at, shape))
            && run.on_entry(before)
        {
            renewed.push((before, output.variable));
        }
    }
    renewed
}

fn candidates(run: &mut Executor, open: &[Output], renewed: &Renewed) -> Vec<Term> {
    let limits = limits(run);
    let any_limit = run.context.in_cycle(run.function) || run.prover.patient;
    let mut candidates = IndexSet::new();
    let terms = &mut run.prover.terms;
    let variables: Vec<Variable> = run.trace.loops.iter().flat_map(|found| found.variables.clone()).collect();
    let starts = variables.iter().map(|variable| variable.entry);
    let mut tested = FxHashSet::default();
    terms.walk(run.trace.conditions.iter().copied().chain(starts), |term| tested.insert(term));
    let tests = comparisons(terms, run.trace.conditions.iter().copied(), MAX_TESTS);
    let tests: Vec<Vec<Term>> = tests.into_iter().map(|test| sources(terms, &[], terms.children(test)[0])).collect();
    for output in open {
        let mut before = renewed.iter().find(|entry| entry.1 == output.variable).map(|entry| entry.0);
        // What a mere output held before matters only if it is left alone.
        if let Some(unread) = before.take_if(|before| !tested.contains(before)) {
            candidates.extend([terms.at_most(unread, output.variable), terms.at_most(output.variable, unread)]);
        }
        // A scanner's cursor may pass two delimiters, or as much as another output says.
        if let Some(before) = before.filter(|_| !run.trace.loops.is_empty()) {
            let others =
                renewed.iter().map(|cell| cell.1).filter(|&other| renewed.len() == 2 && other != output.variable);
            for distance in others.chain([terms.int(2)]) {
                let passed = terms.add(before, distance);
                candidates.insert(terms.at_most(passed, output.variable));
            }
        }
        let is_flag = matches!(output.role, Role::Flag | Role::NullResult)
            || output.role == Role::Result && is_code(terms, output.value);
        let related =
            if is_flag || any_limit { FxHashSet::default() } else { related(terms, &variables, &tests, output.value) };
        let own = limits
            .iter()
            .filter(|&&limit| !is_flag && (any_limit || terms.value(limit).is_some() || related.contains(&limit)));
        for limit in [Term::ZERO].iter().chain(&before).chain(own).copied().collect::<Vec<_>>() {
            let variable = output.variable;
            candidates.extend([
                terms.less(variable, limit),
                terms.at_most(variable, limit),
                terms.at_most(limit, variable),
                terms.less(limit, variable),
            ]);
            if let Some(before) = before.filter(|&before| before != limit && terms.value(limit).is_none()) {
                let (was, is) = (terms.at_most(before, limit), terms.at_most(variable, limit));
                run.conclusions.push(terms.not(is));
                candidates.insert(terms.implies(was, is));
            }
        }
    }
    // A span that is handed back as a start and a length ends where it may.
    let cells: Vec<&Output> =
        open.iter().filter(|it| matches!(it.role, Role::Cell(_, shape) if shape.width > 8)).collect();
    for pair in cells.windows(2).filter(|_| cells.len() <= MAX_PAIRED) {
        let end = terms.add(pair[0].variable, pair[1].variable);
        let lengths = limits.iter().filter(|&&limit| terms.children(limit).is_empty() && terms.value(limit).is_none());
        candidates.extend(lengths.copied().collect::<Vec<_>>().into_iter().map(|limit| terms.at_most(end, limit)));
    }
    // What the precondition says of a cell may hold of it again.
    for clause in run.precondition.iter().chain(&run.declared) {
        let again = terms.substitute(*clause, &mut renewed.iter().copied().collect());
        candidates.extend((again != *clause).then_some(again));
    }
    candidates.into_iter().filter(|&candidate| candidate != Term::TRUE && candidate != Term::FALSE).collect()
}

/// The unknowns that the number is made of, in any iteration, without those that only choose among them.
fn sources(terms: &Terms, variables: &[Variable], number: Term) -> Vec<Term> {
    let (mut found, mut roots) = (Vec::new(), vec![number]);
    while !roots.is_empty() {
        let known = found.len();
        terms.walk(std::mem::take(&mut roots), |term| {
            let is_leaf = matches!(terms.node(term), Node::Apply(..));
            found.extend((is_leaf && !found.contains(&term)).then_some(term));
            !is_leaf && !terms.is_formula(term)
        });
        roots
            .extend(variables.iter().filter(|it| found[known..].contains(&it.head)).flat_map(|it| [it.entry, it.next]));
    }
    found
}

/// What the value is made of, and what that is compared with, directly or by way of one other value.
fn related(terms: &Terms, variables: &[Variable], tests: &[Vec<Term>], value: Term) -> FxHashSet<Term> {
    let mut related: FxHashSet<Term> = sources(terms, variables, value).into_iter().collect();
    for _ in 0..2 {
        let compared = tests.iter().filter(|test| test.iter().any(|it| related.contains(it))).flatten();
        let new: FxHashSet<Term> = compared.copied().filter(|it| !related.contains(it)).collect();
        related.extend(new.into_iter().flat_map(|it| sources(terms, variables, it)));
    }
    related
}

/// Whether the value is one of a few constants, which it makes no sense to compare with lengths.
fn is_code(terms: &Terms, value: Term) -> bool {
    let mut only_constants = true;
    terms.walk([value], |term| {
        let is_choice = matches!(terms.node(term), Node::Select(..));
        only_constants &= is_choice || terms.is_formula(term) || terms.value(term).is_some();
        is_choice
    });
    only_constants || terms.range(value).within(Interval::BIT)
}

/// The parameters, and the values on entry and constants that the code compares with.
fn limits(run: &mut Executor) -> Vec<Term> {
    let function = run.program.function(run.function);
    let integer = |register: &RegId| {
        matches!(Shape::of(run.program, function.register(*register).ty, None).scalar, Scalar::Int(_))
    };
    let parameters = (0..function.parameters.len() as u32).map(RegId).filter(integer);
    let mut limits: IndexSet<Term> =
        parameters.filter_map(|register| Some(run.entry.register(register)?.value.number())).take(4).collect();
    limits.extend([Term::ONE, run.prover.terms.int(-1)]);
    let mut constants = IndexSet::new();
    for test in comparisons(&run.prover.terms, run.trace.conditions.iter().rev().copied(), 60)
        .into_iter()
        .filter(|_| !run.context.in_cycle(run.function))
    {
        let linear = run.prover.terms.linear(run.prover.terms.children(test)[0]);
        let content = |&subject: &Term| {
            run.on_entry(subject)
                && run.objects.find(subject).is_none()
                && matches!(run.meaning(subject), Some(Meaning::Content(_, shape)) if shape.width > 8)
        };
        if linear.parts.len() > 1 {
            limits.extend(
                subjects(&run.prover.terms, test)
                    .into_iter()
                    .filter(content)
                    .take(MAX_LIMITS.saturating_sub(limits.len())),
            );
        } else if linear.constant.abs() < 1 << 30
            && linear.parts.iter().all(|part| run.prover.terms.children(part.0).is_empty())
        {
            constants.insert(run.prover.terms.int(-linear.constant * linear.parts[0].1.signum()));
        }
    }
    limits.extend(constants.into_iter().take(4));
    limits.into_iter().collect()
}
