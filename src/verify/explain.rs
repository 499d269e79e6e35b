//! A proof as steps in the user's names, with only the facts that it uses.

use super::attempt::{Attempt, Given};
use super::context::{Context, Shared};
use super::function;
use super::print::Printer;
use super::symbolic::{CutLoop, Executor, Goal, Named, Remark, Value};
use crate::ir::{FunctionId, SiteId};
use crate::logic::{Effort, Memo, Path, Term};
use crate::source::Loc;
use rustc_hash::FxHashMap;

const STEPS: u64 = 2_000_000;

/// One row. Its texts may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    pub line: u32,
    /// The versions of variables that the step brings in.
    pub variables: String,
    pub known: String,
    pub why: String,
    pub left: String,
}

pub struct Explanation {
    pub function: FunctionId,
    pub site: SiteId,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
struct Fact {
    at: Path,
    condition: Term,
    formula: Term,
}

struct Explainer<'r, 'a> {
    run: &'r mut Executor<'a>,
    /// The versions of variables, such as `x2`, that stand for unknown values.
    versions: Vec<(Term, String)>,
    counts: FxHashMap<String, u32>,
    steps: Vec<Step>,
}

/// Explains each obligation on the line. The callees' summaries must be in `shared`.
pub fn explain(shared: &Shared, line: Loc) -> Vec<Explanation> {
    let mut context = Context::new(shared);
    context.explained = Some(line);
    let mut explanations = Vec::new();
    for id in shared.program.function_ids().filter(|&id| shared.published(id).is_some()) {
        let sites: Vec<SiteId> = function::listed_sites(shared.program.function(id))
            .filter(|&site| context.explains(shared.program.function(id).site(site).loc))
            .collect();
        if sites.is_empty() {
            continue;
        }
        let pre = context.summary(id).map(|summary| summary.pre.clone()).unwrap_or_default();
        let mut attempt = function::first_attempt(&context, id, Given::Exactly(&pre));
        explanations.extend(sites.into_iter().map(|site| Explanation {
            function: id,
            site,
            steps: steps_for(&mut attempt, site),
        }));
    }
    explanations
}

fn steps_for(attempt: &mut Attempt, site: SiteId) -> Vec<Step> {
    let line = attempt.run.program.function(attempt.run.function).site(site).loc.line;
    let own = |goal: &&Goal| goal.site.site == site;
    let mut goals: Vec<Goal> = attempt.open.iter().filter(own).take(1).cloned().collect();
    if goals.is_empty() {
        goals = attempt
            .run
            .trace
            .goals
            .iter()
            .filter(own)
            .filter(|goal| goal.formula != Term::TRUE)
            .take(4)
            .cloned()
            .collect();
    }
    let ending = attempt
        .measures
        .iter()
        .find(|entry| attempt.run.trace.loops[*entry.0].termination.is_some_and(|own| own.site == site));
    let ending = ending.map(|(&index, measure)| (attempt.run.trace.loops[index].clone(), measure.clone()));
    attempt.run.prover.allow(STEPS);
    let mut explainer =
        Explainer { run: &mut attempt.run, versions: Vec::new(), counts: FxHashMap::default(), steps: Vec::new() };
    goals.iter().for_each(|goal| explainer.goal(line, goal));
    if let Some((found, measure)) = ending {
        explainer.measure(line, &found, &measure);
    }
    if explainer.steps.is_empty() {
        let why = "the types, the constants or the ambient conditions decide it".into();
        explainer.steps.push(Step { line, why, left: "nothing".into(), ..Step::default() });
    }
    explainer.steps
}

impl Explainer<'_, '_> {
    fn print(&mut self, term: Term) -> String {
        let mut printer = Printer::new(self.run);
        self.versions.iter().for_each(|(term, name)| printer.name(*term, name));
        printer.print(term).unwrap_or_else(|| "a condition on memory".into())
    }

    fn version(&mut self, name: &str) -> String {
        let count = self.counts.entry(name.to_owned()).or_default();
        *count += 1;
        let plain = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && !name.ends_with(|letter: char| letter.is_ascii_digit());
        if plain { format!("{name}{count}") } else { format!("({name})#{count}") }
    }

    /// The source's name for what holds an unknown value, and the line where it first does.
    fn holder(&mut self, unknown: Term) -> Option<(String, Option<u32>)> {
        let function = self.run.program.function(self.run.function);
        let holds = |value: &Value| match *value {
            Value::Number(number) => number == unknown,
            Value::Pointer(pointer) => self.run.prover.terms.linear(pointer.offset).coefficient(unknown) != 0,
        };
        if let Some((&value, &named)) = self.run.objects.holders.iter().find(|entry| holds(entry.0)) {
            let name = match named {
                Named::Register(owner, register) => self.run.program.function(owner).register(register).name.clone(),
                Named::Cell(at, shape) => Printer::new(self.run).lvalue(at.object, at.offset, shape)?,
            };
            return Some((if matches!(value, Value::Pointer(_)) { format!("{name}_steps") } else { name }, None));
        }
        let given = self
            .run
            .assignments
            .iter()
            .find(|entry| entry.0 == unknown && !function.register(entry.1).name.is_empty())?;
        Some((function.register(given.1).name.clone(), Some(given.2.line)))
    }

    /// Names the unknowns in a term that have no name yet, and lists those that an assignment gave.
    fn introduce(&mut self, term: Term) -> String {
        let mut new = Vec::new();
        for &leaf in self.run.prover.terms.leaves(term).iter() {
            if self.run.prover.terms.symbol_age(leaf) == 0
                || self.run.objects.find(leaf).is_some()
                || self.versions.iter().any(|entry| entry.0 == leaf)
            {
                continue;
            }
            let (name, line) = self.holder(leaf).unwrap_or(("value".into(), None));
            let version = self.version(&name);
            new.push(line.map_or_else(|| version.clone(), |line| format!("{version} (from line {line})")));
            self.versions.push((leaf, version));
        }
        new.join(", ")
    }

    fn entails(&mut self, facts: &[Fact], goal: Term) -> bool {
        let prover = &mut self.run.prover;
        let each: Vec<Term> = facts.iter().map(|fact| prover.terms.implies(fact.condition, fact.formula)).collect();
        let all = prover.terms.all(each);
        let given = prover.assume(Path::ROOT, all);
        prover.proves(given, goal, Effort::Full)
    }

    /// A least set of the facts that gives the goal. Written ones are kept in preference to inferred ones.
    fn used(&mut self, mut facts: Vec<Fact>, goal: Term) -> Vec<Fact> {
        facts.sort_by_key(|fact| {
            (self.run.remarks.contains_key(&fact.at), std::cmp::Reverse(self.run.prover.terms.size(fact.formula)))
        });
        let mut chunk = facts.len().div_ceil(2);
        while chunk > 0 {
            let mut start = 0;
            while start < facts.len() {
                let rest = [&facts[..start], &facts[(start + chunk).min(facts.len())..]].concat();
                if self.entails(&rest, goal) { facts = rest } else { start += chunk }
            }
            chunk /= 2;
        }
        facts
    }

    fn goal(&mut self, line: u32, goal: &Goal) {
        let prover = &mut self.run.prover;
        let known = prover.facts.sourced_hypotheses(&mut prover.terms, goal.path);
        let facts: Vec<Fact> =
            known.into_iter().map(|(at, condition, formula)| Fact { at, condition, formula }).collect();
        let holds = self.entails(&facts, goal.formula);
        let leaves = self.run.prover.terms.leaves(goal.formula);
        let mut facts = if holds {
            self.used(facts, goal.formula)
        } else {
            facts
                .into_iter()
                .filter(|fact| self.run.prover.terms.leaves(fact.formula).iter().any(|leaf| leaves.contains(leaf)))
                .take(12)
                .collect()
        };
        facts.sort_by_key(|fact| fact.at);
        let start = self.steps.len();
        facts.iter().for_each(|&fact| self.fact(fact));
        let (variables, claim) = (self.introduce(goal.formula), self.print(goal.formula));
        self.steps[start..].iter_mut().for_each(|step| step.left.clone_from(&claim));
        let why = match (holds, facts.is_empty()) {
            (true, true) => "by arithmetic on the values' ranges",
            (true, false) => "follows from the rows above",
            (false, _) => "does not follow from what is known",
        };
        let (known, left) = if holds { (claim, "nothing".into()) } else { (String::new(), claim) };
        self.steps.push(Step { line, variables, known, why: why.into(), left });
    }

    fn fact(&mut self, fact: Fact) {
        let function = self.run.program.function(self.run.function);
        let remark = self.run.remarks.get(&fact.at).copied();
        let of_loop = |found: &&CutLoop| match remark {
            Some((_, Remark::Invariant(head))) => found.head.path == head,
            _ => found.head.path == fact.at,
        };
        if let Some(found) = self.run.trace.loops.iter().find(of_loop).cloned() {
            let line = self
                .run
                .program
                .function(found.function)
                .body
                .as_ref()
                .map_or(0, |body| body.loops[found.id.index()].loc.line);
            return self.invariant(
                remark.map_or(line, |remark| remark.0.line),
                &found,
                fact.formula,
                if remark.is_some() { "invariant" } else { "inferred invariant" },
            );
        }
        let (line, why) = match remark {
            Some((loc, Remark::Guard)) => (loc.line, "guard".to_owned()),
            Some((loc, Remark::Checked)) => (loc.line, "an earlier obligation".to_owned()),
            Some((loc, Remark::Assumed)) => (loc.line, "assumption".to_owned()),
            Some((loc, Remark::Returned(callee))) => {
                (loc.line, format!("postcondition of {}", self.run.program.function(callee).name))
            }
            _ if fact.at == self.run.entry.path => (function.loc.line, "inferred precondition".to_owned()),
            _ if fact.at < self.run.entry.path => (function.loc.line, "precondition".to_owned()),
            _ => (
                self.steps.last().map_or(function.loc.line, |step| step.line),
                "one of these paths was taken".to_owned(),
            ),
        };
        let whole = self.run.prover.terms.implies(fact.condition, fact.formula);
        let step = Step { line, variables: self.introduce(whole), known: self.print(whole), why, left: String::new() };
        self.steps.push(step);
    }

    /// Gives the loop's variables in `term` their next versions, with these values.
    fn rename(
        &mut self,
        found: &CutLoop,
        term: Term,
        value: fn(&super::symbolic::Variable) -> Term,
    ) -> (String, String) {
        let (mut renamed, mut given) = (Memo::default(), Vec::new());
        for variable in &found.variables {
            if let Some((name, _)) =
                self.holder(variable.head).filter(|_| self.run.prover.terms.mentions(term, variable.head))
            {
                self.introduce(value(variable));
                let (version, stand_in) = (self.version(&name), self.run.prover.terms.bound_variable());
                given.push(format!("{version} = {}", self.print(value(variable))));
                self.versions.push((stand_in, version));
                renamed.insert(variable.head, stand_in);
            }
        }
        let renamed = self.run.prover.terms.substitute(term, &mut renamed);
        (given.join(", "), self.print(renamed))
    }

    fn invariant(&mut self, line: u32, found: &CutLoop, formula: Term, kind: &str) {
        let (variables, known) = self.rename(found, formula, |variable| variable.entry);
        self.steps.push(Step {
            line,
            variables,
            known,
            why: format!("{kind}, established on entry"),
            left: String::new(),
        });
        let head = Step {
            line,
            variables: self.introduce(formula),
            known: self.print(formula),
            why: format!("{kind}, at the start of any iteration"),
            left: String::new(),
        };
        let (variables, known) = self.rename(found, formula, |variable| variable.next);
        self.steps.extend([
            head,
            Step { line, variables, known, why: format!("{kind}, kept by the iteration"), left: String::new() },
        ]);
    }

    fn measure(&mut self, line: u32, found: &CutLoop, measure: &[Term]) {
        for &component in measure {
            let (variables, before) = (self.introduce(component), self.print(component));
            let (given, after) = self.rename(found, component, |variable| variable.next);
            let variables =
                [variables, given].into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ");
            let (relation, why) = if measure.len() == 1 {
                ("<", "inferred variant, which has finitely many values")
            } else {
                ("<=", "component of the inferred variant; each iteration lowers one, and keeps those before it")
            };
            self.steps.push(Step {
                line,
                variables,
                known: format!("{after} {relation} {before}"),
                why: why.into(),
                left: "nothing".into(),
            });
        }
    }
}
