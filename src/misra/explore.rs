//! Runs a function on many inputs, varying those that went somewhere new. It is deterministic.

use super::inputs::{Recipe, Vocabulary, mix};
use crate::interp::{self, Limits};
use crate::ir::{FunctionId, Program};
use crate::lower::outline::{Mark, mark_of};
use crate::verify::CallGraph;
use crate::witness::Point;
use std::collections::BTreeSet;

const STEPS_PER_RUN: u64 = 100_000;
const STEPS_PER_ENTRY: u64 = 2_000_000;
/// What making the inputs counts as.
const STEPS_TO_START: u64 = 400;
/// How many runs in a row may find nothing new.
const PATIENCE: u64 = 500;

/// The marks that runs from `entry` were seen to reach.
pub fn marks_from(program: &Program, graph: &CallGraph, entry: FunctionId) -> Vec<(FunctionId, Mark)> {
    let vocabulary = Vocabulary::new(program, graph, entry);
    let (mut passed, mut choices) = (BTreeSet::<Point>::new(), BTreeSet::<Point>::new());
    let (mut useful, mut last_news, mut steps) = (Vec::<Recipe>::new(), 0, 0);
    for round in 0.. {
        let mut recipe = match mix(round, 0) as usize % (useful.len() * 4).max(1) {
            pick if pick % 4 == 0 => Recipe::new(round),
            pick => useful[pick / 4].varied(round),
        };
        let inputs = recipe.inputs(program, entry, &vocabulary, &choices);
        let run = interp::cover(program, entry, &inputs, Limits { steps: STEPS_PER_RUN });
        let known = passed.len() + choices.len();
        passed.extend(run.passed);
        choices.extend(run.choices);
        steps += STEPS_TO_START + run.steps;
        let is_all_there_is = recipe.is_fixed() && choices.is_empty();
        if passed.len() + choices.len() > known {
            last_news = round;
            useful.push(recipe);
        }
        let is_done = last_news == round && marks(program, &passed).count() >= vocabulary.mark_count;
        if is_done || is_all_there_is || steps > STEPS_PER_ENTRY || round - last_news > PATIENCE {
            break;
        }
    }
    marks(program, &passed).collect()
}

fn marks(program: &Program, points: &BTreeSet<Point>) -> impl Iterator<Item = (FunctionId, Mark)> {
    points.iter().filter_map(|point| {
        let block = &program.function(point.function).body.as_ref()?.blocks[point.block.index()];
        Some((point.function, mark_of(&block.statements[point.statement as usize].op)?))
    })
}
