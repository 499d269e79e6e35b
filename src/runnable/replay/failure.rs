//! Checks for the faults of code that no sanitizer sees.

use crate::checks::Check;
use crate::ir::{Call, Expr, FrameCheck, Function, Op, RegId, SiteId, SiteRef, SnapshotId};
use crate::lower::substitute;
use crate::runnable::claims::{Printed, Translator};
use crate::runnable::contracts::message;
use crate::runnable::edits::Edits;
use crate::runnable::outline::{Outline, Shape};

/// Edits the operation at the site. Gives any statement that the function needs on entry.
pub fn expose(translator: &mut Translator, site: SiteId, outline: &Outline, edits: &mut Edits) -> Option<String> {
    let function = translator.function;
    let (check, tokens) = (function.site(site).check, function.site(site).loc.tokens.range());
    let message = message(translator.sources, function, site);
    let condition = function.statements().find_map(|statement| match &statement.op {
        Op::Check(own, condition) if *own == site => Some(condition),
        _ => None,
    });
    let is_of_output = check == Check::Uninit && function.site(site).written;
    let update = outline.updates.get(&tokens);
    match (check, outline.expressions.get(&tokens), condition) {
        (Check::UnsignedSub, Some(&Shape::Subtraction { operator }), _) => {
            edits.replace(operator, "), (");
            edits.wrap(tokens, format!("SUREC_SUBTRACT({message}, ("), "))");
        }
        (Check::Uninit, Some(Shape::Place), _) if !is_of_output => match update {
            Some(update) => {
                let target = translator.sources.plain[function.loc.tokens.unit as usize][tokens].join(" ");
                edits.wrap(update.clone(), format!("(SUREC_WRITTEN({message}, {target}), "), ")");
            }
            None => edits.wrap(tokens, format!("SUREC_WRITTEN({message}, "), ")"),
        },
        // A missing result, at a `return` or the closing brace.
        (Check::Uninit, None, _) if !is_of_output => {
            edits.wrap(tokens.start..tokens.start + 1, format!("SUREC_FAILED({message}); "), "")
        }
        // A `_Noreturn` function has come back.
        (Check::Postcondition, _, Some(_)) if function.contract.post.iter().all(|claim| claim.site != site) => {
            edits.wrap(tokens.start..tokens.start + 1, format!("SUREC_FAILED({message}); "), "")
        }
        (Check::Frame, shape, None) => {
            let frames = function.statements().find_map(|it| it.frame.as_ref().filter(|frame| frame.site == site))?;
            let (target, check) = match shape? {
                Shape::Update { target } => (target.clone(), "SUREC_IN_FRAME"),
                Shape::Place => (tokens, "SUREC_IN_FRAME"),
                Shape::Call => (tokens, "SUREC_KEEPS_FRAME"),
                _ => return None,
            };
            let frame = declare_frame(translator, frames)?;
            edits.wrap(target, format!("{check}({message}, surec_frame, "), ")");
            return Some(frame);
        }
        (Check::Constraint | Check::Uninit, shape, Some(condition)) if check == Check::Constraint || is_of_output => {
            let claim = translator.claim(&without_temporaries(function, &of_last_written(function, site, condition)));
            let (check, unit) = (format!("SUREC_CHECK({claim}, {message})"), function.loc.tokens.unit as usize);
            let (unit, returned) =
                (&translator.sources.parsed.units[unit], outline.returns.iter().find(|it| it.start == tokens.start));
            let is_listed = tokens.start > 1 && [2, 1].map(|back| unit.token(tokens.start - back).text) == ["=", "{"];
            match (shape.filter(|_| !is_listed), returned) {
                (Some(_), _) => edits.wrap(update.cloned().unwrap_or(tokens), format!("({check}, "), ")"),
                (None, Some(statement)) => edits.wrap(statement.clone(), format!("{{ {check}; "), " }"),
                (None, None) if unit.token(tokens.start).text == "}" => edits.wrap(tokens, format!("{check}; "), ""),
                // An initialiser, whose object can be named once its declaration has ended.
                (None, None) => {
                    let end = unit.find_token(tokens.start, &[";"]);
                    edits.wrap(end..end + 1, "", format!(" {check};"));
                }
            }
        }
        (Check::Null, Some(Shape::Place), _) if tokens.len() > 1 => {}
        (
            Check::UnsignedSub
            | Check::UnsignedWrap
            | Check::Conversion
            | Check::Frame
            | Check::Null
            | Check::Precondition,
            Some(_),
            Some(condition),
        ) => {
            let condition = translator.claim(&without_temporaries(function, condition));
            edits.wrap(update.cloned().unwrap_or(tokens), format!("(SUREC_CHECK({condition}, {message}), "), ")");
        }
        _ => {}
    }
    None
}

/// The function's `writes` clause, as it is on entry.
fn declare_frame(translator: &mut Translator, frames: &FrameCheck) -> Option<String> {
    let spans =
        translator.function.contract.writes.as_ref().filter(|_| frames.frames.iter().any(|frame| frame.0 == 0))?;
    translator.now = Some(SnapshotId::ENTRY);
    let items = spans.iter().map(|span| {
        Ok(format!("surec_address({}), {}, ", translator.pointer(&span.pointer)?, translator.number(&span.size)?))
    });
    let items = items.collect::<Printed<String>>().ok()?;
    Some(format!("const surec_int surec_frame[] = {{{items}0, 0}};"))
}

/// Checks a clause of a ghost function's precondition where ghost code calls it.
pub fn expose_ghost_call(translator: &mut Translator, call: SiteId, clause: SiteRef, edits: &mut Edits) -> Option<()> {
    let (sources, function) = (translator.sources, translator.function);
    let callee = sources.program.function(clause.function);
    let claim = callee.contract.pre.iter().find(|claim| claim.site == clause.site)?;
    let call = function
        .statements()
        .find_map(|it| if let Op::Call(own) = &it.op { (own.site == call).then_some(own) } else { None })?;
    let condition = translator.claim(&without_temporaries(function, &with_arguments(&claim.condition, call)));
    let start = sources.start_of_ghost(function.site(call.site).loc)?;
    edits.wrap(start..start + 1, format!("SUREC_CHECK({condition}, {}); ", message(sources, function, call.site)), "");
    Some(())
}

/// What a callee's expression means at a call.
pub fn with_arguments(expr: &Expr, call: &Call) -> Expr {
    // By way of registers that no argument can mention.
    let spare = |index| Expr::Reg(RegId(u32::MAX - index));
    let apart = (0..call.arguments.len() as u32)
        .fold(expr.clone(), |expr, index| substitute(&expr, &Expr::Reg(RegId(index)), &spare(index)));
    call.arguments
        .iter()
        .zip(0..)
        .fold(apart, |expr, (argument, index)| substitute(&expr, &spare(index), &argument.value))
}

/// A temporary points to the struct that was last written. Gives the condition for the latest such write before the site.
fn of_last_written(function: &Function, site: SiteId, condition: &Expr) -> Expr {
    let before = function.statements().take_while(|it| !matches!(it.op, Op::Check(own, _) if own == site));
    let is_tracker = |register: RegId| {
        function.statements().any(|it| matches!(it.op, Op::Assign(own, Expr::Null) if own == register))
            && function.register(register).name.is_empty()
    };
    let writes = before.filter_map(|statement| match &statement.op {
        Op::Assign(register, value) if *value != Expr::Null && is_tracker(*register) => Some((*register, value)),
        _ => None,
    });
    let latest: std::collections::BTreeMap<RegId, &Expr> = writes.collect();
    latest
        .into_iter()
        .fold(condition.clone(), |condition, (register, value)| substitute(&condition, &Expr::Reg(register), value))
}

/// The condition, with the value of each temporary that is assigned once in its place.
fn without_temporaries(function: &Function, condition: &Expr) -> Expr {
    let value = |register: RegId| {
        let mut assignments = function.statements().filter(|statement| statement.op.assigned().contains(&register));
        match (&assignments.next()?.op, assignments.next()) {
            (Op::Assign(_, value), None) => Some(value),
            _ => None,
        }
    };
    let mut temporaries = Vec::new();
    condition.walk(&mut |part| match *part {
        Expr::Reg(id) if function.register(id).name.is_empty() => temporaries.extend(value(id).map(|it| (part, it))),
        _ => {}
    });
    temporaries.into_iter().fold(condition.clone(), |condition, (register, value)| {
        substitute(&condition, register, &without_temporaries(function, value))
    })
}
