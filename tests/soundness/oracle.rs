//! Compares the verdicts on a program with its runs in the interpreter.
//!
//! A driver reads its inputs from a port and ends in lines `SHOW(value);`. A first pass finds what
//! they show on some inputs. They are then replaced by assertions that those very runs do not
//! happen, which the verifier can prove only if it is wrong about one of the values.

use crate::campaign::{CRASH, Tally, WRONG_PROVED, WRONG_VIOLATED};
use crate::program::Lowered;
use crate::random::Random;
use crate::{native, outside};
use std::collections::BTreeSet;
use surec::interp::{self, Limits, Outcome, Run, Value};
use surec::ir::{BlockId, Callee, FunctionId, Int, Op, Program, Provenance, RegId, SiteRef, Statement};
use surec::settings::Settings;
use surec::verdict::{FunctionResult, Verdict};
use surec::witness::{Inputs, Point};

const RUNS: usize = 80;
const DENIED_RUNS: usize = 3;
const LIMITS: Limits = Limits { steps: 20_000 };
const BOUNDARIES: [i32; 10] = [i32::MIN, i32::MIN + 1, -129, -2, 127, 128, 255, 256, i32::MAX - 1, i32::MAX];
/// Which calls of `malloc` fail, in two runs out of eight.
const REFUSALS: [&[i32]; 2] = [&[1, 0], &[0, 1, 0]];
const SHOW: &str = "-DSHOW(value)=if (shown-- == 0) return value";

pub struct Fault {
    pub kind: &'static str,
    pub details: String,
    pub source: String,
}

pub struct Judgement {
    pub fault: Option<Fault>,
    pub tally: Tally,
}

/// The settings and the compiler's flags that the program's line `// flags:` gives.
fn options(source: &str) -> (Settings, Vec<&str>) {
    let line = source.lines().find_map(|line| line.strip_prefix("// flags: ")).unwrap_or_default();
    let (own, flags) = line.split_once(" -- ").unwrap_or((line, ""));
    let unroll = own.split(' ').find_map(|word| word.parse().ok()).unwrap_or(Settings::default().unroll);
    let settings = Settings { unroll, require_contracts: own.contains("--require-contracts"), ..Settings::default() };
    (settings, flags.split_whitespace().collect())
}

/// Only the generator rests on this reading, so it spares the preprocessor's process.
fn without_showing(template: &str) -> Result<Lowered, String> {
    let text =
        template.replace("#include", "#pragma").replace(" SHOW(", " (void)(").replace(" assert(", " _surec_assert(");
    Lowered::of(&surec::frontend::parse_preprocessed(text.as_bytes())?, &options(template).0)
}

/// For each driver that fails on every input, the lines on the way to one failure, innermost first.
pub fn fatal_lines(template: &str) -> Result<Vec<usize>, String> {
    let (lowered, mut lines) = (without_showing(template)?, Vec::new());
    for name in drivers(&lowered.program) {
        let failure = |values| match drive(&lowered, &name, values, -1).outcome {
            Outcome::Failed { path, .. } => Some(path),
            _ => None,
        };
        let paths: Option<Vec<Vec<SiteRef>>> = inputs().map(failure).collect();
        let sites = paths.iter().flat_map(|paths| paths[0].iter().rev());
        let users = sites.filter(|site| lowered.program.function(site.function).provenance == Provenance::User);
        lines.extend(users.map(|&site| lowered.program.site(site).loc.line as usize - 1));
    }
    Ok(lines)
}

pub fn judge(template: &str, natively: bool) -> Result<Judgement, String> {
    let (settings, flags) = options(template);
    let showing = Lowered::read(template, &[&flags[..], &[SHOW]].concat(), &settings)?;
    if let Some(lost) =
        showing.program.functions.iter().find(|it| it.provenance == Provenance::User && it.body.is_none())
    {
        return Err(format!("{} is called and has no body", lost.name));
    }
    let source = deny_observations(template, &showing);
    let declared = outside::hidden(&source);
    let lowered = Lowered::new(&declared, &flags, &settings);
    let results = surec::verify::verify(&lowered.program, &settings, None, &|_| {});
    let findings = findings(&results);
    let sites: usize = results.iter().map(|result| result.obligations.len()).sum();
    let mut tally = Tally::default();
    tally.add("cleared sites", sites - findings.len());
    tally.add("findings", findings.len());
    tally.add("denials", source.matches("if (a == ").count());
    let fault = results.iter().find_map(|result| wrong_result(&lowered, result));
    let mut failing = BTreeSet::new();
    let names: Vec<String> = lowered.program.functions.iter().map(|function| function.name.clone()).collect();
    let places = findings.iter().map(|&site| place_of(&lowered.program, site)).collect();
    let mut whole = if declared == source { lowered } else { Lowered::new(&source, &flags, &settings) };
    let fault = fault.or_else(|| missed_failure(&mut whole, &places, &mut failing, &mut tally));
    let is_counted = |name: &String| is_generated(name) && !failing.contains(name);
    for result in results.iter().filter(|result| is_counted(&names[result.function.index()])) {
        let verdicts = || result.obligations.iter().map(|each| &each.verdict);
        tally.add("unfailing functions", usize::from(!verdicts().any(|it| matches!(it, Verdict::Violated(_)))));
        tally.add("cleared functions", usize::from(verdicts().all(is_cleared)));
    }
    let runs = if natively && flags.is_empty() { good_runs(template, &showing) } else { Vec::new() };
    tally.add("native runs", runs.len());
    let source = if fault.is_some() { source } else { template.to_owned() };
    let fault = fault.or_else(|| native::difference(template, SHOW, &runs));
    fault.iter().for_each(|(kind, _)| tally.add(kind, 1));
    Ok(Judgement { fault: fault.map(|(kind, details)| Fault { kind, details, source }), tally })
}

fn is_cleared(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Proved | Verdict::Required)
}

/// The runs that return: each input's, and for the first few, one for each value that they can show.
fn good_runs(template: &str, showing: &Lowered) -> Vec<native::Run> {
    let (most_shown, mut runs) = (template.matches("SHOW(").count() as i32 / 2, Vec::new());
    for driver in drivers(&showing.program) {
        let run = |values, shown| match drive(showing, &driver, values, shown).outcome {
            Outcome::Returned(Some(Value::Int(result))) => {
                Some(native::Run { driver: driver.clone(), values, shown, result: result.as_i32() })
            }
            _ => None,
        };
        let plain: Vec<native::Run> = inputs().filter_map(|values| run(values, -1)).collect();
        for values in plain.iter().take(DENIED_RUNS).map(|each| each.values) {
            runs.extend((0..most_shown).filter_map(|shown| run(values, shown)));
        }
        runs.extend(plain);
    }
    runs
}

fn findings(results: &[FunctionResult]) -> BTreeSet<SiteRef> {
    let all = results.iter().flat_map(|result| result.obligations.iter().map(|each| (result.function, each)));
    all.filter(|(_, each)| !is_cleared(&each.verdict))
        .map(|(function, each)| SiteRef { function, site: each.site })
        .collect()
}

/// What names a site both with and without the code that the verifier does not see.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    function: String,
    check: &'static str,
    /// Its line and column, and how many like it come before.
    at: (u32, u32, usize),
}

fn place_of(program: &Program, site: SiteRef) -> Place {
    let (function, own) = (program.function(site.function), program.site(site));
    let alike = function.sites[..site.site.index()].iter().filter(|it| (it.check, it.loc) == (own.check, own.loc));
    Place {
        function: function.name.clone(),
        check: own.check.name(),
        at: (own.loc.line, own.loc.column, alike.count()),
    }
}

/// A breakdown, or a violation whose inputs do not fail at its site.
fn wrong_result(lowered: &Lowered, result: &FunctionResult) -> Option<(&'static str, String)> {
    let name = &lowered.program.function(result.function).name;
    if let Some(error) = &result.internal_error {
        return Some((CRASH, format!("{name}: {error}")));
    }
    result.obligations.iter().find_map(|obligation| {
        let Verdict::Violated(example) = &obligation.verdict else { return None };
        let site = SiteRef { function: result.function, site: obligation.site };
        match lowered.run(&lowered.program.function(example.entry).name, &example.inputs).outcome {
            Outcome::Failed { path, .. } if path.contains(&site) => None,
            other => Some((WRONG_VIOLATED, format!("{name} {}", lowered.show(&other)))),
        }
    })
}

fn missed_failure(
    lowered: &mut Lowered,
    findings: &BTreeSet<Place>,
    failing: &mut BTreeSet<String>,
    tally: &mut Tally,
) -> Option<(&'static str, String)> {
    let doubtful = mark_doubtful_calls(&mut lowered.program, findings);
    let (program, drivers) = (&lowered.program, drivers(&lowered.program));
    let has_interrupts = program.functions.iter().any(|function| outside::is_interrupt(&function.name));
    let allocation = allocation(program);
    for (name, (number, values)) in drivers.iter().flat_map(|name| inputs().enumerate().map(move |each| (name, each))) {
        let mut inputs = port_inputs(lowered, name, values, -1);
        let refusals = REFUSALS.get(7 - number % 8).map_or(&[][..], |list| list).iter().map(|&each| Int::from(each));
        inputs.choices.extend(allocation.map(|point| (point, refusals.collect())));
        let run = interp::run(program, lowered.function(name), &inputs, LIMITS);
        let Outcome::Failed { path, detail } = &run.outcome else { continue };
        let path: Vec<Place> = path.iter().map(|&site| place_of(program, site)).collect();
        failing.extend(path.iter().map(|place| place.function.clone()));
        // Here an interrupt is a call, so what it writes counts against a frame, as that of a real one does not.
        let may_be_of_interrupt = has_interrupts && detail.as_deref().is_some_and(outside::tells_of_interrupt);
        if may_be_of_interrupt
            || doubtful.iter().any(|point| run.choices_taken.contains_key(point))
            || path.iter().any(|place| outside::is_outside(&place.function))
        {
            continue;
        }
        tally.add("judged failures", 1);
        if !path.iter().any(|site| findings.contains(site)) {
            return Some((WRONG_PROVED, format!("{name} on {values:?}, run {number}, {}", lowered.show(&run.outcome))));
        }
    }
    None
}

/// Where `malloc` chooses whether to fail.
fn allocation(program: &Program) -> Option<Point> {
    let function = program.function_ids().find(|&id| program.function(id).name == "malloc")?;
    (0..).map(BlockId).zip(&program.function(function).body.as_ref()?.blocks).find_map(|(block, code)| {
        let at = code.statements.iter().position(|statement| matches!(statement.op, Op::Choose(_)))?;
        Some(Point { function, block, statement: at as u32 })
    })
}

/// A run can break an inferred precondition without failing, and no verdict speaks of what it does
/// next. So each call with a finding gets a choice before it, which a run reports having passed.
fn mark_doubtful_calls(program: &mut Program, findings: &BTreeSet<Place>) -> Vec<Point> {
    let library: Vec<bool> = program.functions.iter().map(|each| each.provenance == Provenance::Library).collect();
    let calls = program.function_ids().flat_map(|function| {
        program.function(function).statements().filter_map(move |statement| match &statement.op {
            Op::Call(call) => Some(SiteRef { function, site: call.site }),
            _ => None,
        })
    });
    let findings: BTreeSet<SiteRef> = calls.filter(|&call| findings.contains(&place_of(program, call))).collect();
    let mut points = Vec::new();
    for (function, found) in (0..).map(FunctionId).zip(&mut program.functions) {
        let (Some(body), Some(model)) = (&mut found.body, found.registers.first().cloned()) else { continue };
        let spare = RegId(found.registers.len() as u32);
        found.registers.push(model);
        for (block, code) in (0..).map(BlockId).zip(&mut body.blocks) {
            for statement in std::mem::take(&mut code.statements) {
                if let Op::Call(call) = &statement.op
                    && findings.contains(&SiteRef { function, site: call.site })
                    && !matches!(call.callee, Callee::Direct(callee) if library[callee.index()])
                {
                    points.push(Point { function, block, statement: code.statements.len() as u32 });
                    code.statements.push(Statement {
                        op: Op::Choose(spare),
                        loc: statement.loc,
                        frame: None,
                        volatile: false,
                    });
                }
                code.statements.push(statement);
            }
        }
    }
    points
}

fn is_driver(name: &str) -> bool {
    name == "main" || name.starts_with("drive")
}

/// Whether the function is made anew for each program, unlike the helpers.
fn is_generated(name: &str) -> bool {
    is_driver(name) || name.strip_prefix('f').is_some_and(|number| number.parse::<u32>().is_ok())
}

fn drivers(program: &Program) -> Vec<String> {
    program.functions.iter().map(|function| function.name.clone()).filter(|name| is_driver(name)).collect()
}

fn inputs() -> impl Iterator<Item = [i32; 3]> {
    let mut random = Random(1);
    let mut one = move || if random.one_in(8) { random.pick(&BOUNDARIES) } else { random.below(8) as i32 - 1 };
    std::iter::repeat_with(move || [one(), one(), one()]).take(RUNS)
}

fn drive(lowered: &Lowered, name: &str, values: [i32; 3], shown: i32) -> Run {
    interp::run(&lowered.program, lowered.function(name), &port_inputs(lowered, name, values, shown), LIMITS)
}

/// The port gives the three inputs, and then which value to show.
fn port_inputs(lowered: &Lowered, name: &str, values: [i32; 3], shown: i32) -> Inputs {
    let function = lowered.function(name);
    let entry = &lowered.program.function(function).body.as_ref().expect("a driver has a body").blocks[0];
    let reads = (0..).zip(&entry.statements).filter(|(_, statement)| matches!(statement.op, Op::VolatileLoad(..)));
    let points = reads.map(|(statement, _)| Point { function, block: BlockId(0), statement });
    let choices = points.zip(values.into_iter().chain([shown]).map(|value| vec![Int::from(value)])).collect();
    Inputs { choices, ..Inputs::default() }
}

fn deny_observations(template: &str, showing: &Lowered) -> String {
    let (mut source, mut driver, mut shown) = (String::new(), "", Vec::new());
    for line in template.lines() {
        if let Some(name) = line.strip_prefix("int ").and_then(|rest| rest.split('(').next()) {
            driver = name;
        }
        if let Some(value) = line.trim().strip_prefix("SHOW(").and_then(|rest| rest.strip_suffix(");")) {
            shown.push(value);
            continue;
        }
        if !shown.is_empty() {
            let returns =
                |&values: &[i32; 3]| matches!(drive(showing, driver, values, -1).outcome, Outcome::Returned(_));
            for values in inputs().filter(returns).take(DENIED_RUNS) {
                source += &denial(showing, driver, values, &shown);
            }
            shown.clear();
        }
        source += &format!("{line}\n");
    }
    source
}

fn denial(showing: &Lowered, driver: &str, values: [i32; 3], shown: &[&str]) -> String {
    let seen = (0..).zip(shown).filter_map(|(index, text)| match drive(showing, driver, values, index).outcome {
        Outcome::Returned(Some(Value::Int(value))) => Some(format!("(int)({text}) != {value}")),
        _ => None,
    });
    let [a, b, c] = values;
    let ways: Vec<String> = seen.chain(["0".into()]).collect();
    format!("    if (a == {a} && b == {b} && c == {c}) _ecv_assert({});\n", ways.join(" || "))
}
