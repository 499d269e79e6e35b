//! The rows for one obligation.

use super::Step;
use super::facts::{self, Fact};
use super::names::{Names, Stage};
use crate::checks::Check;
use crate::ir::{Site, SiteId};
use crate::logic::Term;
use crate::verify::symbolic::{CutLoop, Executor, Goal, Remark};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Proved,
    Required,
    /// Induction left it open, and the search then covered every run.
    Unrolled,
    Open,
}

pub struct Table<'r, 'a> {
    run: &'r mut Executor<'a>,
    site: &'a Site,
    names: Names,
    pub steps: Vec<Step>,
}

impl<'r, 'a> Table<'r, 'a> {
    pub fn new(run: &'r mut Executor<'a>, site: SiteId) -> Self {
        let site = run.program.function(run.function).site(site);
        Table { run, site, names: Names::default(), steps: Vec::new() }
    }

    pub fn goal(&mut self, goal: &Goal, standing: Standing) {
        let known = facts::known(self.run, goal, standing != Standing::Proved);
        let is_entailed =
            matches!(standing, Standing::Proved | Standing::Required) && facts::entail(self.run, &known, goal.formula);
        let mut shown = match standing {
            Standing::Unrolled => Vec::new(),
            _ if is_entailed => facts::used(self.run, known, goal.formula),
            _ => facts::related(self.run, known, goal.formula),
        };
        shown.sort_by_key(|fact| fact.at);

        // An invariant's own proof assumes it, and a gap is easier to see with few rows.
        let with_induction = is_entailed && self.site.check != Check::Invariant;
        let (mut left, mut lefts, mut count) = (goal.formula, vec![(self.steps.len(), goal.formula)], 0);
        let loops: Vec<Option<usize>> = shown.iter().map(|&fact| self.loop_of(fact)).collect();
        for group in loops.chunk_by(|a, b| a.is_some() && a == b) {
            let facts = &shown[count..count + group.len()];
            match group[0] {
                Some(index) => self.invariants(&self.run.trace.loops[index].clone(), facts, with_induction),
                None => self.fact(facts[0]),
            }
            count += group.len();
            let mut parts = self.run.prover.terms.conjuncts(left);
            parts.retain(|part| !facts::entail(self.run, &shown[..count], *part));
            let rest = self.run.prover.terms.all(parts);
            lefts.extend((rest != left && rest != Term::TRUE).then_some((self.steps.len() - 1, rest)));
            left = if rest == Term::TRUE { left } else { rest };
        }

        let why = match standing {
            _ if is_entailed && shown.is_empty() => "by arithmetic on the values' ranges",
            _ if is_entailed => "follows from the rows above",
            Standing::Proved | Standing::Required => "follows from all that is known here",
            Standing::Unrolled => "not shown by induction, but every run was unrolled or executed",
            Standing::Open => "does not follow from what is known",
        };
        let why =
            goal.note.filter(|_| standing == Standing::Open).map_or(why.to_owned(), |note| format!("{why} ({note})"));
        self.row(self.site.loc.line, goal.formula, why);
        // Every version has its name by now.
        for (row, term) in lefts {
            self.steps[row].left = self.names.print(self.run, term);
        }
        let gap = self.names.print(self.run, left);
        let last = self.steps.last_mut().expect("a row was just added");
        match standing {
            Standing::Open => (last.known, last.left) = (String::new(), gap),
            _ => last.left = "nothing".into(),
        }
    }

    fn row(&mut self, line: u32, formula: Term, why: String) {
        for (line, variables) in self.names.assignments(self.run, formula) {
            self.steps.push(Step { line, variables, why: "assignment".into(), ..Step::default() });
        }
        let (variables, known) = (self.names.introduce(self.run, formula), self.names.print(self.run, formula));
        self.steps.push(Step { line, variables: variables.join(", "), known, why, left: String::new() });
    }

    /// The loop of which the fact is an invariant.
    fn loop_of(&self, fact: Fact) -> Option<usize> {
        let head = match self.run.remarks.get(&fact.at) {
            Some(&(_, Remark::Invariant(head))) => head,
            _ => fact.at,
        };
        self.run.trace.loops.iter().position(|found| found.head.path == head)
    }

    fn fact(&mut self, fact: Fact) {
        let own_line = self.run.program.function(self.run.function).loc.line;
        let (line, why) = match self.run.remarks.get(&fact.at).copied() {
            Some((loc, Remark::Guard)) => (loc.line, "guard".to_owned()),
            Some((loc, Remark::Checked)) => (loc.line, "an earlier obligation".to_owned()),
            Some((loc, Remark::Assumed)) => (loc.line, "assumption".to_owned()),
            Some((loc, Remark::Returned(callee))) => {
                (loc.line, format!("postcondition of {}", self.run.program.function(callee).name))
            }
            _ if fact.at > self.run.entry.path => {
                (self.steps.last().map_or(own_line, |step| step.line), "one of these paths was taken".to_owned())
            }
            _ if fact.at == self.run.entry.path && self.run.context.infers_precondition(self.run.function) => {
                (own_line, "inferred precondition".to_owned())
            }
            _ => (own_line, "precondition".to_owned()),
        };
        let whole = fact.whole(self.run);
        self.row(line, whole, why);
    }

    fn invariants(&mut self, found: &CutLoop, facts: &[Fact], with_induction: bool) {
        let body = self.run.program.function(found.function).body.as_ref();
        let keyword = body.map_or(0, |body| body.loops[found.id.index()].loc.line);
        let stages = [
            (Some(Stage::Entry), "established on entry"),
            (None, "at the start of any iteration"),
            (Some(Stage::Next), "kept by the iteration"),
        ];
        for (stage, when) in stages.into_iter().filter(|(stage, _)| with_induction || stage.is_none()) {
            for fact in facts {
                let written = self.run.remarks.get(&fact.at).map(|(loc, _)| loc.line);
                let (variables, known) = match stage {
                    Some(stage) => self.names.at_stage(self.run, found, fact.formula, stage),
                    None => (self.names.introduce(self.run, fact.formula), self.names.print(self.run, fact.formula)),
                };
                let why = format!("{}invariant, {when}", if written.is_some() { "" } else { "inferred " });
                let (line, variables) = (written.unwrap_or(keyword), variables.join(", "));
                self.steps.push(Step { line, variables, known, why, left: String::new() });
            }
        }
    }

    pub fn measure(&mut self, found: &CutLoop, measure: &[Term]) {
        let (relation, why) = match measure {
            [_] => ("<", "inferred variant, which has finitely many values"),
            _ => ("<=", "component of the inferred variant; each iteration lowers one, and keeps those before it"),
        };
        for &component in measure {
            let (mut variables, before) =
                (self.names.introduce(self.run, component), self.names.print(self.run, component));
            let (given, after) = self.names.at_stage(self.run, found, component, Stage::Next);
            variables.extend(given);
            self.steps.push(Step {
                line: self.site.loc.line,
                variables: variables.join(", "),
                known: format!("{after} {relation} {before}"),
                why: why.into(),
                left: "nothing".into(),
            });
        }
    }
}
