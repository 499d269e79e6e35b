//! Every function and obligation, for scripts. `docs/formats.md` describes the fields.

use crate::checks::Check;
use crate::report::{self, Clause, Loop, Remark, Report, Summary, Verdict};
use serde::{Serialize, Serializer};
use std::io::{self, Write};

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    functions: Vec<Function<'a>>,
    obligations: Vec<Obligation<'a>>,
    errors: Vec<Message<'a>>,
    warnings: Vec<Message<'a>>,
    assumptions: &'a [String],
    summary: Summary,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    file: &'a str,
    line: u32,
    pre: &'a [Clause],
    post: &'a [Clause],
    writes: &'a Option<Vec<String>>,
    decrease: &'a [String],
    loops: &'a [Loop],
}

#[derive(Serialize)]
struct Operation<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    function: &'a str,
    check: Check,
}

#[derive(Serialize)]
struct Obligation<'a> {
    #[serde(flatten)]
    operation: Operation<'a>,
    verdict: Verdict,
    message: String,
    allowed: bool,
    baselined: bool,
    over_budget: bool,
    origin: Option<Operation<'a>>,
    condition: Option<&'a str>,
    suggestion: Option<&'a str>,
    counterexample: Option<Counterexample<'a>>,
    depth: Option<u32>,
}

#[derive(Serialize)]
struct Counterexample<'a> {
    entry: &'a str,
    #[serde(serialize_with = "as_object")]
    inputs: &'a [(String, String)],
    path: Vec<Operation<'a>>,
}

#[derive(Serialize)]
struct Message<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    message: &'a str,
}

fn as_object<S: Serializer>(pairs: &&[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

pub fn render(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let document = Document {
        version: 1,
        functions: report.functions.iter().map(function).collect(),
        obligations: report.obligations.iter().map(obligation).collect(),
        errors: report.errors.iter().map(message).collect(),
        warnings: report.warnings.iter().map(message).collect(),
        assumptions: &report.assumptions,
        summary: report.summary(),
    };
    super::write_json(out, &document)
}

fn function(function: &report::Function) -> Function<'_> {
    let report::Function { name, place, pre, post, writes, decrease, loops, .. } = function;
    Function { name, file: &place.file, line: place.line, pre, post, writes, decrease, loops }
}

fn operation(operation: &report::Operation) -> Operation<'_> {
    let report::Operation { place, function, check, .. } = operation;
    Operation { file: &place.file, line: place.line, column: place.column, function, check: *check }
}

fn obligation(obligation: &report::Obligation) -> Obligation<'_> {
    Obligation {
        operation: operation(&obligation.operation),
        verdict: obligation.verdict,
        message: obligation.message(),
        allowed: obligation.allowed.is_some(),
        baselined: obligation.baselined,
        over_budget: obligation.over_budget,
        origin: obligation.origin.as_ref().map(operation),
        condition: obligation.condition.as_deref(),
        suggestion: obligation.suggestion.as_deref(),
        counterexample: obligation.counterexample.as_ref().map(|run| Counterexample {
            entry: &run.entry,
            inputs: &run.inputs,
            path: run.path.iter().map(operation).collect(),
        }),
        depth: obligation.depth,
    }
}

fn message(Remark { place, message }: &Remark) -> Message<'_> {
    Message { file: &place.file, line: place.line, column: place.column, message }
}
