//! Versions of the user's variables, such as `x2`, as names for the values in a proof.

use crate::ir::{Callee, Op, RegId};
use crate::logic::{Linear, Memo, Node, Term};
use crate::source::Loc;
use crate::verify::print::Printer;
use crate::verify::symbolic::{CutLoop, Executor, Named, Value};
use rustc_hash::FxHashMap;

/// When a loop's variable is looked at, other than at the head.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stage {
    Entry,
    Next,
}

#[derive(Default)]
pub struct Names {
    versions: FxHashMap<Term, String>,
    counts: FxHashMap<String, u32>,
    /// By a variable's value at the head.
    stand_ins: FxHashMap<(Term, Stage), Term>,
    /// Sums have no parts of their own, so a variable that holds one takes the place of one of its terms.
    rewrites: Memo,
}

impl Names {
    pub fn print(&self, run: &mut Executor, term: Term) -> String {
        let term = run.prover.terms.substitute(term, &mut self.rewrites.clone());
        if let Some((subject, low, high)) = as_range(run, term) {
            return format!("{} in {low}..{high}", self.print(run, subject));
        }
        let mut printer = Printer::new(run);
        self.versions.iter().for_each(|(term, name)| printer.name(*term, name));
        printer.print(term).unwrap_or_else(|| "a condition on memory".into())
    }

    fn version(&mut self, name: &str, term: Term) -> String {
        let count = self.counts.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let ends_in_a_word = name.ends_with(|letter: char| letter.is_alphabetic() || letter == '_');
        let version = if ends_in_a_word { format!("{name}{count}") } else { format!("{name}#{count}") };
        self.versions.insert(term, version.clone());
        version
    }

    /// Names the unknowns in a term that have no name yet, and lists them.
    pub fn introduce(&mut self, run: &mut Executor, term: Term) -> Vec<String> {
        let mut new = Vec::new();
        for &leaf in run.prover.terms.leaves(term).iter() {
            if run.prover.terms.symbol_age(leaf) > 0
                && run.objects.find(leaf).is_none()
                && !self.versions.contains_key(&leaf)
            {
                let (name, source) =
                    holder(run, leaf).map_or_else(|| given_by(run, leaf), |name| (name, String::new()));
                new.push(self.version(&name, leaf) + &source);
            }
        }
        new
    }

    /// Names the parts of a term that were assigned to variables. Gives each one's line and definition, inner ones first.
    pub fn assignments(&mut self, run: &mut Executor, term: Term) -> Vec<(u32, String)> {
        let mut parts = Vec::new();
        run.prover.terms.walk([term], |part| {
            parts.push(part);
            !self.rewrites.contains_key(&part)
        });
        let is_worked_out = |part: &Term| {
            run.prover.terms.value(*part).is_none() && !matches!(run.prover.terms.node(*part), Node::Apply(..))
        };
        parts.retain(|part| is_worked_out(part) && !self.rewrites.contains_key(part));
        parts.sort_by_key(|&part| run.prover.terms.size(part));
        let mut rows = Vec::new();
        for part in parts {
            let terms = &run.prover.terms;
            let holds_it = |value: &Term| terms.linear(*value).coefficient(part) == 1;
            let sums = run.assignments.iter().map(|entry| entry.0).filter(holds_it);
            let Some((value, (name, loc))) =
                [part].into_iter().chain(sums).find_map(|value| Some((value, assigned_to(run, value)?)))
            else {
                continue;
            };
            let (mut variables, text) = (self.introduce(run, value), self.print(run, value));
            let terms = &mut run.prover.terms;
            let (stand_in, rest) = (terms.bound_variable(), terms.add_scaled(value, part, -1));
            let rewritten = terms.add_scaled(stand_in, rest, -1);
            self.rewrites.insert(part, rewritten);
            variables.push(format!("{} = {text}", self.version(&name, stand_in)));
            rows.push((loc.line, variables.join(", ")));
        }
        rows
    }

    /// The term as it is at that stage of the loop, and the definitions of the versions that are new.
    pub fn at_stage(&mut self, run: &mut Executor, found: &CutLoop, term: Term, stage: Stage) -> (Vec<String>, String) {
        let (mut renamed, mut given) = (Memo::default(), Vec::new());
        for variable in &found.variables {
            let value = if stage == Stage::Entry { variable.entry } else { variable.next };
            if !run.prover.terms.mentions(term, variable.head) {
                continue;
            }
            let Some(name) = holder(run, variable.head) else {
                renamed.insert(variable.head, value);
                continue;
            };
            if !self.stand_ins.contains_key(&(variable.head, stage)) {
                given.extend(self.introduce(run, value));
                for part in run.prover.terms.children(value) {
                    given.extend(self.assignments(run, part).into_iter().map(|(_, definition)| definition));
                }
                let stand_in = run.prover.terms.bound_variable();
                given.push(format!("{} = {}", self.version(&name, stand_in), self.print(run, value)));
                self.stand_ins.insert((variable.head, stage), stand_in);
            }
            renamed.insert(variable.head, self.stand_ins[&(variable.head, stage)]);
        }
        let renamed = run.prover.terms.substitute(term, &mut renamed);
        (given, self.print(run, renamed))
    }
}

/// Two constant bounds on one sum.
fn as_range(run: &mut Executor, term: Term) -> Option<(Term, i128, i128)> {
    let terms = &mut run.prover.terms;
    let &[a, b] = &terms.conjuncts(term)[..] else { return None };
    let (&Node::AtMostZero(a), &Node::AtMostZero(b)) = (terms.node(a), terms.node(b)) else { return None };
    let together = terms.add(a, b);
    terms.value(together)?;
    let positives = |linear: Linear| linear.parts.iter().filter(|part| part.1 > 0).count();
    let (upper, lower) = if positives(terms.linear(a)) >= positives(terms.linear(b)) { (a, b) } else { (b, a) };
    let (high, low) = (-terms.linear(upper).constant, terms.linear(lower).constant);
    (terms.linear(upper).parts.len() > 1).then(|| (terms.plus(upper, high), low, high))
}

/// The source's name for the variable that holds an unknown value at the head of a loop.
fn holder(run: &mut Executor, unknown: Term) -> Option<String> {
    let holds = |value: &Value| match *value {
        Value::Number(number) => number == unknown,
        Value::Pointer(pointer) => run.prover.terms.linear(pointer.offset).coefficient(unknown) != 0,
    };
    let (&value, &named) = run.objects.holders.iter().find(|entry| holds(entry.0))?;
    let name = match named {
        Named::Register(owner, register) => run.program.function(owner).register(register).name.clone(),
        Named::Cell(at, shape) => Printer::new(run).lvalue(at.object, at.offset, shape)?,
    };
    Some(if matches!(value, Value::Pointer(_)) { format!("{name}_steps") } else { name })
}

fn assigned_to(run: &Executor, value: Term) -> Option<(String, Loc)> {
    let name = |register: RegId| &run.program.function(run.function).register(register).name;
    let &(_, register, loc) = run.assignments.iter().find(|entry| entry.0 == value && !name(entry.1).is_empty())?;
    Some((name(register).clone(), loc))
}

/// A name for any other unknown, and words for where it comes from.
fn given_by(run: &Executor, unknown: Term) -> (String, String) {
    let name = |fallback: &str| assigned_to(run, unknown).map_or(fallback.to_owned(), |(name, _)| name);
    let Some(&(_, register, loc)) = run.assignments.iter().find(|entry| entry.0 == unknown) else {
        return (name("value"), String::new());
    };
    let blocks = run.program.function(run.function).body.iter().flat_map(|body| &body.blocks);
    let mut statements = blocks.flat_map(|block| &block.statements);
    let statement = statements.find(|statement| statement.loc == loc && statement.op.assigned().contains(&register));
    let (fallback, source) = match statement.map(|statement| &statement.op) {
        Some(Op::VolatileLoad(..)) => ("read", "the volatile read on ".to_owned()),
        Some(Op::Call(call)) => match call.callee {
            Callee::Direct(callee) => ("returned", format!("{} on ", run.program.function(callee).name)),
            Callee::Indirect { .. } => ("returned", "the call on ".to_owned()),
        },
        _ => ("value", String::new()),
    };
    (name(fallback), format!(" (from {source}line {})", loc.line))
}
