//! Side effects where none are wanted, and writes to parameters.

use super::origins::{Action, Origin};
use super::{Finding, Subject, violated_if};
use crate::checks::Check;
use crate::ir::Op;
use crate::lower::outline::{Slot, Stretch};
use crate::report::Verdict;

pub fn check(subject: &Subject, found: &mut Vec<Finding>) {
    for quiet in &subject.outline.quiet {
        let (check, stretch) = &quiet.what;
        found
            .extend(side_effect(subject, stretch).map(|verdict| Finding::new(*check, quiet.loc, &quiet.text, verdict)));
    }
    parameter_writes(subject, found);
}

/// The verdict on a claim that the code has no side effect; `None` if it has none.
pub fn side_effect(subject: &Subject, stretch: &Stretch) -> Option<Verdict> {
    // A statement expression may have variables of its own.
    let is_outer = |slot| subject.named(slot).is_some_and(|it| it.is_parameter || it.position < stretch.start);
    let lasts = |origin: &&Origin| if let Origin::Automatic(slot) = origin { is_outer(*slot) } else { true };
    let of_action = |action| {
        let Action::Write { mut targets, is_certain } = action else { return None };
        targets.remove(&Origin::Nothing);
        let lasting = targets.iter().filter(lasts).count();
        (lasting > 0).then(|| violated_if(is_certain && lasting == targets.len()))
    };
    let of_op = |op: &Op| match op.assigned().iter().any(|&register| is_outer(Slot::Register(register))) {
        true => Some(Verdict::Violated),
        false => subject.origins.actions(op).into_iter().filter_map(of_action).max(),
    };
    subject.outline.trace[stretch.clone()].iter().filter_map(|statement| of_op(&statement.op)).max()
}

fn parameter_writes(subject: &Subject, found: &mut Vec<Finding>) {
    for statement in &subject.outline.trace {
        let mut note = |slot, is_certain| {
            let parameter = subject.named(slot).filter(|variable| variable.is_parameter);
            let finding = |name| Finding::new(Check::ParameterWrite, statement.loc, name, violated_if(is_certain));
            found.extend(parameter.map(|parameter| finding(&parameter.name)));
        };
        statement.op.assigned().iter().for_each(|&register| note(Slot::Register(register), true));
        for action in subject.origins.actions(&statement.op) {
            let (origins, is_certain) = match action {
                Action::Write { targets, is_certain } => (targets, is_certain),
                // Whoever finds the address there may write through it.
                Action::Store { targets, values, .. }
                    if !targets.iter().all(|it| matches!(it, Origin::Automatic(_))) =>
                {
                    (values, false)
                }
                Action::Store { .. } => continue,
            };
            for &origin in &origins {
                let Origin::Automatic(slot) = origin else { continue };
                note(slot, is_certain && origins.len() == 1);
            }
        }
    }
}
