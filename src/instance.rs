//! Inputs on which a function returns with a given condition true.

use crate::annotate::Trial;
use crate::interp::{self, Limits, Outcome, Value};
use crate::ir::{Expr, FunctionId, Unary};
use crate::verdict::{FunctionResult, Verdict};
use crate::witness::describe;

const INTERPRETED_STEPS: u64 = 10_000_000;

pub enum Answer {
    /// The name and value of each input, and then of the result.
    Found(Vec<(String, String)>),
    /// With the inferred precondition that this rests on, if it does.
    Impossible(Vec<String>),
    NotFound {
        depth: Option<u32>,
    },
}

/// `trial` has the condition as its only addition, a `post` of the function. `None` if that is not modelled.
///
/// A copy of the function claims the opposite, so that a violation is an instance and a proof shows that there is
/// none. Calls, recursive ones too, still go to the original, which claims nothing new.
pub fn search(
    trial: &mut Trial,
    id: FunctionId,
    verify: impl FnOnce(&Trial, FunctionId) -> Vec<FunctionResult>,
) -> Option<Answer> {
    let function = trial.program.function(id);
    let index = function.contract.post.iter().position(|claim| trial.addition_at(function, claim.site).is_some())?;
    let mut claim = trial.program.functions[id.index()].contract.post.remove(index);
    claim.condition = Expr::unary(Unary::Not, claim.condition);
    let (site, mut copy) = (claim.site, trial.program.function(id).clone());
    (copy.is_static, copy.address_taken, copy.contract.post) = (false, false, vec![claim]);
    copy.sites[site.index()].mode = crate::ir::SiteMode::Checked;
    let copy_id = FunctionId(trial.program.functions.len() as u32);
    trial.program.functions.push(copy);

    let result = verify(trial, copy_id).into_iter().find(|result| result.function == copy_id)?;
    let inferred = result.pre.into_iter().filter(|clause| clause.inferred).map(|clause| clause.text);
    Some(match result.obligations.into_iter().find(|obligation| obligation.site == site)?.verdict {
        Verdict::Proved => Answer::Impossible(Vec::new()),
        Verdict::Required => Answer::Impossible(inferred.collect()),
        Verdict::Unproved { depth } => Answer::NotFound { depth },
        Verdict::Violated(run) => {
            let mut values = describe(&trial.program, copy_id, &run.inputs);
            trial.program.functions[copy_id.index()].contract.post.clear();
            let result =
                match interp::run(&trial.program, copy_id, &run.inputs, Limits { steps: INTERPRETED_STEPS }).outcome {
                    Outcome::Returned(Some(Value::Int(value))) => Some(value.to_string()),
                    Outcome::Returned(Some(value)) => value.as_float().map(|value| format!("{value:?}")),
                    _ => None,
                };
            values.extend(result.map(|value| ("result".to_owned(), value)));
            Answer::Found(values)
        }
    })
}
