//! A run's results as plain data, and every form in which they are shown.

pub mod assemble;
pub mod baseline;
pub mod compliance;
pub mod formats;
mod implication;
mod message;
pub mod policy;
mod sources;

use crate::checks::Check;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// All that a run found, with paths, names and texts resolved. Each list is in source order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub functions: Vec<Function>,
    pub obligations: Vec<Obligation>,
    /// By file, how many obligations [`Detail::Findings`] has left out.
    pub unlisted: BTreeMap<String, Settled>,
    pub allow_comments: Vec<AllowComment>,
    /// Input that could not be analysed.
    pub errors: Vec<Remark>,
    /// Things to mend that change no verdict.
    pub warnings: Vec<Remark>,
    pub assumptions: Vec<String>,
}

/// Which obligations a report lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    Everything,
    /// Those that are findings or allowed. The others are far more, and only counted.
    Findings,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Settled {
    pub proved: usize,
    pub required: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    /// From the working directory, where the file lies under it.
    pub file: String,
    /// 0 for a whole file.
    pub line: u32,
    /// In bytes, counted from 1; 0 where it is not known.
    pub column: u32,
    pub length: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.line, self.column) {
            (0, _) => write!(f, "{}", self.file),
            (line, 0) => write!(f, "{}:{line}", self.file),
            (line, column) => write!(f, "{}:{line}:{column}", self.file),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    pub place: Place,
    pub message: String,
}

/// One check named in a `surec: allow` comment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AllowComment {
    /// The line that it covers.
    pub place: Place,
    pub check: Check,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub place: Place,
    pub parameters: Vec<String>,
    /// Whether it may be called without its precondition being proved.
    pub is_exposed: bool,
    /// Whether another analysed function may call it.
    pub called: bool,
    pub pre: Vec<Clause>,
    pub post: Vec<Clause>,
    pub writes: Option<Vec<String>>,
    pub decrease: Vec<String>,
    pub loops: Vec<Loop>,
}

impl Function {
    pub fn inferred_pre(&self) -> impl Iterator<Item = &str> {
        self.pre.iter().filter(|clause| clause.inferred).map(|clause| clause.text.as_str())
    }

    /// Whether its verdicts rest on an inferred precondition that no analysed call checks.
    pub fn has_unchecked_pre(&self) -> bool {
        !self.called && self.inferred_pre().next().is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clause {
    pub text: String,
    pub inferred: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loop {
    pub line: u32,
    pub keep: Vec<String>,
    pub decrease: Vec<String>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Required,
    Unproved,
    Violated,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Required => "required",
            Verdict::Unproved => "unproved",
            Verdict::Violated => "violated",
        }
    }

    pub fn is_open(self) -> bool {
        self >= Verdict::Unproved
    }
}

/// An operation or clause of some function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub place: Place,
    pub function: String,
    pub check: Check,
    pub text: String,
    /// The function that it calls by name.
    pub callee: Option<String>,
    pub calls_library: bool,
    /// Whether it lies in a system header or our model of the library, not in the user's files.
    pub in_library: bool,
}

impl Operation {
    /// A check on a function as a whole, placed at its name.
    fn on(function: &Function, check: Check, text: String) -> Operation {
        let (place, function) = (function.place.clone(), function.name.clone());
        Operation { place, function, check, text, callee: None, calls_library: false, in_library: false }
    }

    /// Whether it is the check, at a function's closing brace, that a value was returned.
    fn is_missing_return(&self) -> bool {
        self.check == Check::Uninit && self.text.starts_with("the result of ")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obligation {
    pub operation: Operation,
    pub verdict: Verdict,
    /// The operation or clause behind a call's precondition.
    pub origin: Option<Operation>,
    pub condition: Option<String>,
    pub reason: Option<String>,
    pub suggestion: Option<String>,
    pub counterexample: Option<Counterexample>,
    /// No counterexample exists up to this depth.
    pub depth: Option<u32>,
    /// The reason that an `allow` comment or a deviation in `surec.toml` gives.
    pub allowed: Option<String>,
    pub baselined: bool,
    /// Whether it was never tried. Its function's `budget` obligation is then the finding.
    pub over_budget: bool,
    /// For a `budget` obligation, how many others it stands for.
    pub stands_for: usize,
}

impl Obligation {
    pub fn new(operation: Operation, verdict: Verdict) -> Obligation {
        Obligation {
            operation,
            verdict,
            origin: None,
            condition: None,
            reason: None,
            suggestion: None,
            counterexample: None,
            depth: None,
            allowed: None,
            baselined: false,
            over_budget: false,
            stands_for: 0,
        }
    }

    pub fn is_finding(&self) -> bool {
        self.verdict.is_open() && self.allowed.is_none() && !self.baselined && !self.over_budget
    }

    /// The operation that would go wrong: for a call, the one inside the callee.
    pub fn cause(&self) -> &Operation {
        self.origin.as_ref().unwrap_or(&self.operation)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counterexample {
    /// The function in which the run starts.
    pub entry: String,
    /// Names and their values, as C.
    pub inputs: Vec<(String, String)>,
    /// The calls under way, outermost first, and then the check that failed.
    pub path: Vec<Operation>,
}

/// Each obligation is counted once.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    pub proved: usize,
    pub required: usize,
    pub violated: usize,
    pub unproved: usize,
    pub allowed: usize,
    pub baselined: usize,
    pub unchecked_preconditions: usize,
}

impl Report {
    /// Lists the obligations, or counts them.
    pub fn add(&mut self, obligations: impl IntoIterator<Item = Obligation>, detail: Detail) {
        for obligation in obligations {
            let is_settled = !obligation.verdict.is_open() && obligation.allowed.is_none();
            if detail == Detail::Findings && is_settled {
                let settled = self.unlisted.entry(obligation.operation.place.file).or_default();
                *if obligation.verdict == Verdict::Proved { &mut settled.proved } else { &mut settled.required } += 1;
            } else if detail == Detail::Everything || !obligation.over_budget {
                self.obligations.push(obligation);
            }
        }
    }

    /// Violations first, and otherwise in source order.
    pub fn findings(&self) -> Vec<&Obligation> {
        let mut findings: Vec<_> = self.obligations.iter().filter(|obligation| obligation.is_finding()).collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        findings
    }

    pub fn summary(&self) -> Summary {
        let unchecked_preconditions = self.functions.iter().filter(|function| function.has_unchecked_pre()).count();
        let mut summary = Summary { unchecked_preconditions, ..Summary::default() };
        for settled in self.unlisted.values() {
            summary.proved += settled.proved;
            summary.required += settled.required;
        }
        for obligation in self.obligations.iter().filter(|obligation| !obligation.over_budget) {
            *match obligation.verdict {
                Verdict::Proved => &mut summary.proved,
                _ if obligation.allowed.is_some() => &mut summary.allowed,
                _ if obligation.baselined => &mut summary.baselined,
                Verdict::Required => &mut summary.required,
                Verdict::Unproved => &mut summary.unproved,
                Verdict::Violated => &mut summary.violated,
            } += 1 + obligation.stands_for;
        }
        summary
    }

    /// Restores source order after an addition.
    pub fn sort(&mut self) {
        self.functions.sort_by(|a, b| a.place.cmp(&b.place));
        if !self.obligations.is_sorted_by_key(|obligation| &obligation.operation.place) {
            self.obligations.sort_by(|a, b| a.operation.place.cmp(&b.operation.place));
        }
        sort_unique(&mut self.allow_comments);
        sort_unique(&mut self.errors);
        sort_unique(&mut self.warnings);
        sort_unique(&mut self.assumptions);
    }
}

fn sort_unique<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}

/// Numbers equal keys from 0, in the order in which they come.
struct Ordinals<K>(rustc_hash::FxHashMap<K, usize>);

impl<K: Eq + std::hash::Hash> Ordinals<K> {
    fn new() -> Self {
        Ordinals(Default::default())
    }

    fn next(&mut self, key: K) -> usize {
        *self.0.entry(key).and_modify(|last| *last += 1).or_insert(0)
    }
}
