//! A function with few possible inputs is simply run on all of them.

use super::symbolic::{Executor, Kind, Scalar as Held, Shape, Value};
use crate::ir::{Int, RegId};
use crate::logic::{Effort, Term};
use crate::witness::{Inputs, Point, Scalar};
use std::collections::BTreeMap;

const MAX_RUNS: i128 = 5000;

/// Every input that the precondition may allow, if the function reads only a few small integers.
pub fn all_inputs(run: &mut Executor) -> Option<Vec<Inputs>> {
    let fixed = |kind| !matches!(kind, Kind::Global(id) if !run.starts_as_initialised(id));
    if run.abandoned || !run.objects.iter().all(|object| fixed(object.kind)) {
        return None;
    }
    let function = run.program.function(run.function);
    let mut all = vec![Inputs::default()];
    for register in (0..function.parameters.len() as u32).map(RegId) {
        let shape = Shape::of(run.program, function.register(register).ty, None);
        let (Held::Int(_), Value::Number(parameter)) = (shape.scalar, run.entry.register(register)?.value) else {
            return None;
        };
        let opposite = run.prover.terms.scale(parameter, -1);
        let (low, high) = (-greatest(run, opposite)?, greatest(run, parameter)?);
        if (high - low + 1) * all.len() as i128 > MAX_RUNS {
            return None;
        }
        let with = |inputs: &Inputs, value: i128| Inputs {
            arguments: [&inputs.arguments[..], &[Scalar::Int(value.into())]].concat(),
            ..Inputs::default()
        };
        all = all.iter().flat_map(|inputs| (low..=high).map(|value| with(inputs, value))).collect();
    }
    Some(all)
}

/// The runs that part from this one at a choice between two values which its inputs left open.
pub fn other_ways(inputs: &Inputs, flips: &[(Point, Int)]) -> Vec<Inputs> {
    // Each list ends in a 0, which stands for all later choices.
    let fixed = inputs.choices.values().map(|list| list.len() - 1).sum();
    let parting = |at: usize| {
        let mut choices: BTreeMap<Point, Vec<Int>> = BTreeMap::new();
        for &(point, value) in flips[..at].iter().chain([&(flips[at].0, Int::ONE)]) {
            choices.entry(point).or_default().push(value);
        }
        choices.values_mut().for_each(|list| list.push(Int::ZERO));
        Inputs { choices, ..inputs.clone() }
    };
    (fixed..flips.len()).map(parting).collect()
}

/// An upper bound that the precondition gives, if it is a small one.
fn greatest(run: &mut Executor, term: Term) -> Option<i128> {
    let mut holds = |bound: i128| {
        let bound = run.prover.terms.int(bound);
        let below = run.prover.terms.at_most(term, bound);
        run.prover.proves(run.entry.path, below, Effort::Light)
    };
    let (mut low, mut high) = (-MAX_RUNS, MAX_RUNS);
    holds(high).then_some(())?;
    while low < high {
        let middle = (low + high).div_euclid(2);
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    Some(high)
}
