//! Checks for the faults of code that no sanitizer sees.

use crate::checks::Check;
use crate::ir::{Expr, FrameCheck, Function, Op, RegId, SiteId, SnapshotId};
use crate::runnable::claims::{Printed, Translator};
use crate::runnable::contracts::{message, statements};
use crate::runnable::edits::Edits;
use crate::runnable::outline::{Outline, Shape, Tokens};

/// Edits the operation at the site. Gives any statement that the function needs on entry.
pub fn expose(translator: &mut Translator, site: SiteId, outline: &Outline, edits: &mut Edits) -> Option<String> {
    let function = translator.function;
    let (check, tokens) = (function.site(site).check, function.site(site).loc.tokens.range());
    let message = message(translator.sources, function, site);
    let condition = statements(function).find_map(|statement| match &statement.op {
        Op::Check(own, condition) if *own == site => Some(condition),
        _ => None,
    });
    let update = outline.updates.get(&tokens);
    match (check, outline.expressions.get(&tokens), condition) {
        (Check::UnsignedSub, Some(&Shape::Subtraction { operator }), _) => {
            edits.replace(operator, "), (");
            edits.wrap(tokens, format!("SUREC_SUBTRACT({message}, ("), "))");
        }
        (Check::Uninit, Some(Shape::Place), _) => match update {
            Some(update) => {
                let target = translator.sources.plain[function.loc.tokens.unit as usize][tokens].join(" ");
                edits.wrap(update.clone(), format!("(SUREC_WRITTEN({message}, {target}), "), ")");
            }
            None => edits.wrap(tokens, format!("SUREC_WRITTEN({message}, "), ")"),
        },
        // A missing result, at a `return` or the closing brace.
        (Check::Uninit, None, _) => {
            edits.wrap(tokens.start..tokens.start + 1, format!("SUREC_FAILED({message}); "), "")
        }
        (Check::Frame, shape, None) => {
            let frames = statements(function).find_map(|it| it.frame.as_ref().filter(|frame| frame.site == site))?;
            let target = match shape? {
                Shape::Update { target } => target.clone(),
                Shape::Place => tokens,
                _ => return None,
            };
            return check_frame(translator, frames, target, &message, edits);
        }
        (Check::Constraint, shape, Some(condition)) => {
            let claim = translator.claim(&without_temporaries(function, &of_last_written(function, site, condition)));
            let (check, unit) = (format!("SUREC_CHECK({claim}, {message})"), function.loc.tokens.unit as usize);
            let (unit, returned) =
                (&translator.sources.parsed.units[unit], outline.returns.iter().find(|it| it.start == tokens.start));
            match (shape, returned) {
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
            Check::UnsignedSub | Check::UnsignedWrap | Check::Conversion | Check::Frame | Check::Null,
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

/// Checks a write against the function's `writes` clause.
fn check_frame(
    translator: &mut Translator,
    frames: &FrameCheck,
    target: Tokens,
    message: &str,
    edits: &mut Edits,
) -> Option<String> {
    let spans =
        translator.function.contract.writes.as_ref().filter(|_| frames.frames.iter().any(|frame| frame.0 == 0))?;
    translator.now = Some(SnapshotId::ENTRY);
    let items = spans.iter().map(|span| {
        Ok(format!("surec_address({}), {}, ", translator.pointer(&span.pointer)?, translator.number(&span.size)?))
    });
    let items = items.collect::<Printed<String>>().ok()?;
    edits.wrap(target, format!("SUREC_IN_FRAME({message}, surec_frame, "), ")");
    Some(format!("const surec_int surec_frame[] = {{{items}0, 0}};"))
}

/// A temporary points to the struct that was last written. Gives the condition for the latest such write before the site.
fn of_last_written(function: &Function, site: SiteId, condition: &Expr) -> Expr {
    let before = statements(function).take_while(|it| !matches!(it.op, Op::Check(own, _) if own == site));
    let is_tracker = |register: RegId| {
        statements(function).any(|it| matches!(it.op, Op::Assign(own, Expr::Null) if own == register))
            && function.register(register).name.is_empty()
    };
    let writes = before.filter_map(|statement| match &statement.op {
        Op::Assign(register, value) if *value != Expr::Null && is_tracker(*register) => Some((*register, value)),
        _ => None,
    });
    let latest: std::collections::BTreeMap<RegId, &Expr> = writes.collect();
    latest.into_iter().fold(condition.clone(), |condition, (register, value)| {
        crate::lower::substitute(&condition, &Expr::Reg(register), value)
    })
}

/// The condition, with the value of each temporary that is assigned once in its place.
fn without_temporaries(function: &Function, condition: &Expr) -> Expr {
    let value = |register: RegId| {
        let mut assignments = statements(function).filter(|statement| statement.op.assigned().contains(&register));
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
        crate::lower::substitute(&condition, register, &without_temporaries(function, value))
    })
}
