//! The words in which every format describes an obligation.

use super::{Counterexample, Obligation, Operation, Verdict};
use crate::checks::Check;
use crate::text::printable;

/// Longer source text is cut short in a message.
const LONGEST_QUOTE: usize = 80;

/// What is said of an operation `{}` where its check holds, may fail, and is known to fail.
fn phrases(check: Check) -> [&'static str; 3] {
    match check {
        Check::Bounds => ["{} stays in bounds", "{} may go out of bounds", "{} goes out of bounds"],
        Check::Null => ["the pointer in {} is not null", "the pointer in {} may be null", "the pointer in {} is null"],
        Check::UnsignedSub => ["{} does not go below zero", "{} may go below zero", "{} goes below zero"],
        Check::Overflow => ["{} does not overflow", "{} may overflow", "{} overflows"],
        Check::DivZero => ["{} does not divide by zero", "{} may divide by zero", "{} divides by zero"],
        Check::Shift => ["the shift {} is defined", "the shift {} may be undefined", "the shift {} is undefined"],
        Check::FloatCast => {
            ["{} fits its integer type", "{} may not fit its integer type", "{} does not fit its integer type"]
        }
        Check::Uninit => ["{} has a value", "{} may have no value", "{} has no value"],
        Check::Lifetime => [
            "{} uses live memory",
            "{} may use memory that is dead or not its to free",
            "{} uses memory that is dead or not its to free",
        ],
        Check::PointerPair => [
            "the pointers in {} share an array",
            "the pointers in {} may be in different arrays",
            "the pointers in {} are in different arrays",
        ],
        Check::ReadOnly => {
            ["{} writes to writable memory", "{} may write to read-only memory", "{} writes to read-only memory"]
        }
        Check::Assertion => ["the assertion {} holds", "the assertion {} may fail", "the assertion {} fails"],
        Check::Precondition => {
            ["the precondition {} holds", "the precondition {} may fail", "the precondition {} fails"]
        }
        Check::Postcondition => {
            ["the postcondition {} holds", "the postcondition {} may fail", "the postcondition {} fails"]
        }
        Check::Frame => {
            ["{} writes only what `writes` allows", "{} may write outside `writes`", "{} writes outside `writes`"]
        }
        Check::Invariant => ["the invariant {} holds", "the invariant {} may fail", "the invariant {} fails"],
        Check::Variant => [
            "the variant {} goes down and is bounded",
            "the variant {} may not go down within its bound",
            "the variant {} does not go down within its bound",
        ],
        Check::Constraint => [
            "the type's invariant holds for {}",
            "the type's invariant may fail for {}",
            "the type's invariant fails for {}",
        ],
        Check::Relation => ["the relation {} holds", "the relation {} may fail", "the relation {} fails"],
        Check::Termination => ["{} ends", "{} may never end", "{} never ends"],
        Check::SuspectContract => [
            "{} asks nothing unexpected of callers",
            "the precondition that {} needs may hide a bug",
            "the precondition that {} needs hides a bug",
        ],
        Check::ContractDrift => [
            "the baseline implies the precondition {}",
            "callers must now meet {}, which the baseline does not imply",
            "callers must now meet {}, which the baseline does not imply",
        ],
        Check::UnsignedWrap => ["{} does not wrap around", "{} may wrap around", "{} wraps around"],
        Check::Conversion => {
            ["converting {} keeps its value", "converting {} may change its value", "converting {} changes its value"]
        }
        Check::Unreachable => ["{} is reached", "{} may never be reached", "{} is never reached"],
        Check::ConstPointee => {
            ["{} needs to write what it points to", "{} could perhaps point to `const`", "{} could point to `const`"]
        }
        Check::ShiftWidth => [
            "the count in {} is below the operand's own width",
            "the count in {} may reach the operand's own width",
            "the count in {} reaches the operand's own width",
        ],
        Check::InitialiserEffect => [
            "the initialiser {} has no side effect",
            "the initialiser {} may have a side effect",
            "the initialiser {} has a side effect",
        ],
        Check::OperandEffect => [
            "the right operand {} has no side effect",
            "the right operand {} may have a side effect",
            "the right operand {} has a side effect",
        ],
        Check::FloatCounter => {
            ["{} does not count a loop", "the floating {} may count a loop", "the floating {} counts a loop"]
        }
        Check::ForLoop => [
            "the {} loop is a plain counting one",
            "the {} loop may not be a plain counting one",
            "the {} loop is not a plain counting one",
        ],
        Check::FixedCondition => {
            ["the condition {} varies", "the condition {} may never vary", "the condition {} never varies"]
        }
        Check::Recursion => ["{} is not recursive", "{} may be recursive", "{} is recursive"],
        Check::ArrayArgument => [
            "{} is as long as the parameter declares",
            "{} may be shorter than the parameter declares",
            "{} is shorter than the parameter declares",
        ],
        Check::ParameterWrite => {
            ["the parameter {} is not changed", "the parameter {} may be changed", "the parameter {} is changed"]
        }
        Check::Noreturn => [
            "the `_Noreturn` function {} does not return here",
            "the `_Noreturn` function {} may return",
            "the `_Noreturn` function {} returns",
        ],
        Check::MissingNoreturn => [
            "{} can return",
            "{} may never return, and is not marked `_Noreturn`",
            "{} never returns, but is not marked `_Noreturn`",
        ],
        Check::EscapingLocal => [
            "the address of {} does not outlive it",
            "the address of {} may outlive it",
            "the address of {} outlives it",
        ],
        Check::Overlap => ["the sides of {} do not overlap", "the sides of {} may overlap", "the sides of {} overlap"],
        Check::LibraryStorage => [
            "the result of {} is treated as `const`",
            "the result of {} may be treated as writable",
            "the result of {} is treated as writable",
        ],
        Check::FileContents => {
            ["{} does not look inside a `FILE`", "{} may be used to look inside a `FILE`", "{} looks inside a `FILE`"]
        }
        _ => ["{} passes this check", "{} may fail this check", "{} fails this check"],
    }
}

fn quote(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}

impl Operation {
    /// What the verdict says of it, as a sentence with no full stop.
    pub fn describe(&self, verdict: Verdict) -> String {
        let mood = match verdict {
            Verdict::Proved | Verdict::Required => 0,
            Verdict::Unproved => 1,
            Verdict::Violated => 2,
        };
        let sentence = match (self.check, &self.callee) {
            (Check::Unsupported, _) if mood == 0 => format!("not modelled, but never reached: {}", self.text),
            (Check::Unsupported, _) => format!("not modelled: {}", self.text),
            (Check::Budget, _) => format!("the analysis of `{}` ran out of budget", self.function),
            (Check::Precondition, Some(callee)) => {
                format!("the call {} the precondition of `{callee}`", ["meets", "may break", "breaks"][mood])
            }
            (Check::Uninit, _) if self.is_missing_return() => {
                let verb = ["always returns", "may end without", "ends without"][mood];
                format!("`{}` {verb} a value", self.function)
            }
            (Check::Termination, _) if self.text == "the loop" => {
                phrases(self.check)[mood].replacen("{}", &self.text, 1)
            }
            (check, _) => phrases(check)[mood].replacen("{}", &quote(&self.text), 1),
        };
        printable(&sentence).into_owned()
    }
}

impl Counterexample {
    /// `n = 4, a = {0, 0}`; empty where the run takes no input.
    pub fn values(&self) -> String {
        self.inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
    }
}

impl Obligation {
    /// One line.
    pub fn message(&self) -> String {
        let mut message = self.operation.describe(self.verdict);
        match (self.verdict, &self.reason) {
            (Verdict::Proved, _) => {}
            (Verdict::Required, _) => message += ", given the inferred precondition",
            (_, Some(reason)) => message += &format!(" ({})", printable(reason)),
            (_, None) if self.over_budget => message += " (the budget ran out before it was tried)",
            (_, None) => {}
        }
        message
    }

    /// What must hold here, unless the operation's own text says so.
    pub fn need(&self) -> Option<String> {
        let clause =
            self.origin.as_ref().filter(|origin| origin.check == Check::Precondition && origin.callee.is_none());
        let condition = self.condition.as_ref().or(clause.map(|clause| &clause.text))?;
        // Several lines of condition bury the finding. The JSON report has it whole.
        const READABLE_LENGTH: usize = 240;
        (*condition != self.operation.text && condition.len() <= READABLE_LENGTH)
            .then(|| format!("needs `{}`", printable(condition)))
    }

    /// The failing input, or how far the search for one went, and then the suggestion.
    pub fn notes(&self) -> Vec<String> {
        let run = self.counterexample.iter().map(|run| match run.values() {
            values if values.is_empty() => format!("a run of `{}` fails here, with no input", run.entry),
            values => format!("failing input to `{}`: {values}", run.entry),
        });
        let depth = self.depth.map(|depth| format!("no counterexample up to depth {depth}"));
        let suggestion = self.suggestion.as_ref().map(|clause| format!("suggestion: {clause}"));
        run.chain(depth).chain(suggestion).map(|note| printable(&note).into_owned()).collect()
    }

    /// The message, the condition and the notes, for a format with room for one text only.
    pub fn full_message(&self) -> String {
        [self.message()].into_iter().chain(self.need()).chain(self.notes()).collect::<Vec<_>>().join("; ")
    }

    /// The steps in the user's files that lead to the failure, each with its words. This
    /// obligation's own operation is one of them.
    pub fn trail(&self) -> Vec<(&Operation, String)> {
        let mut steps: Vec<&Operation> = self.counterexample.iter().flat_map(|run| &run.path).collect();
        if !steps.iter().any(|step| step.place == self.operation.place) {
            steps.insert(0, &self.operation);
        }
        if steps.last().is_some_and(|last| last.place == self.operation.place) {
            steps.extend(&self.origin);
        }
        steps.retain(|step| !step.in_library);
        // A deep recursion passes the same calls many times.
        let mut seen = rustc_hash::FxHashSet::default();
        steps.retain(|step| seen.insert(&step.place));

        let last = steps.len().saturating_sub(1);
        let words = |index, step: &Operation| match &step.callee {
            _ if index == last => step.describe(self.verdict),
            Some(callee) => format!("`{}` calls `{callee}`", step.function),
            None => format!("`{}` calls {}", step.function, printable(&quote(&step.text))),
        };
        steps.into_iter().enumerate().map(|(index, step)| (step, words(index, step))).collect()
    }
}
