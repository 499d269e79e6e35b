//! Jumps, and what loops owe at their heads and at the start of each iteration.

use super::Flow;
use super::machine::Machine;
use super::repetition::LoopWatch;
use super::value::Value;
use crate::ir::{BlockId, Claim, Expr, Function, Loop, LoopId, Provenance, SiteMode};

/// What a run needs to know of a function beyond its statements.
pub struct Outline {
    /// Whether a specification may look back at the state on entry.
    pub needs_entry_state: bool,
    /// Empty where there is no loop.
    blocks: Vec<Role>,
}

#[derive(Clone, Copy, Default)]
struct Role {
    /// In the body's order, in which only the end of an iteration goes back.
    position: u32,
    heads: Option<LoopId>,
    /// A loop with a variant whose iterations start here, after its head.
    starts: Option<LoopId>,
}

impl Outline {
    pub fn of(function: &Function) -> Outline {
        let is_model = function.provenance == Provenance::Library && function.body.is_some();
        let has_claims = function.contract.written || function.sites.iter().any(|site| site.written);
        let mut blocks = Vec::new();
        if let Some(body) = function.body.as_ref().filter(|body| !body.loops.is_empty()) {
            blocks.resize(body.blocks.len(), Role::default());
            for (block, position) in body.blocks_of(&body.order).into_iter().zip(0..) {
                blocks[block.index()].position = position;
            }
            for (found, id) in body.loops.iter().zip((0..).map(LoopId)) {
                blocks[found.head.index()].heads = Some(id);
                if let Some(start) = later_start(found).filter(|_| found.clauses.variant.is_some()) {
                    blocks[start.index()].starts = Some(id);
                }
            }
        }
        Outline { needs_entry_state: has_claims && !is_model, blocks }
    }
}

/// Where an iteration starts, if not at the head.
fn later_start(found: &Loop) -> Option<BlockId> {
    found.clauses.body.filter(|&start| start != found.head)
}

#[derive(Default)]
pub struct LoopState {
    /// The variant at the start of the latest iteration.
    measure: Option<Vec<Value>>,
    pub watch: LoopWatch,
}

/// Whether the first component that changes goes down and stays within its bound.
pub fn lowers(before: &[Value], after: &[Value]) -> Option<bool> {
    for (before, after) in before.iter().zip(after) {
        let (before, after) = (before.as_int()?, after.as_int()?);
        if before != after {
            return Some(after < before && after >= 0);
        }
    }
    Some(false)
}

pub fn show_measure(measure: &[Value]) -> String {
    let show = |value: &Value| value.as_int().map_or("?".to_owned(), |value| value.to_string());
    let components = measure.iter().map(show).collect::<Vec<_>>().join("; ");
    if measure.len() == 1 { components } else { format!("({components})") }
}

impl<'a> Machine<'a> {
    pub fn start_body(&mut self) -> Flow {
        self.frame.outline.blocks.first().copied().map_or(Ok(()), |role| self.arrive(role, false))
    }

    #[inline]
    pub fn jump(&mut self, to: BlockId) -> Flow {
        let from = std::mem::replace(&mut self.frame.block, to);
        self.frame.statement = 0;
        let roles = &self.frame.outline.blocks;
        match roles.get(to.index()) {
            Some(&role) if role.heads.is_some() || role.starts.is_some() => {
                self.arrive(role, role.position <= roles[from.index()].position)
            }
            _ => Ok(()),
        }
    }

    fn arrive(&mut self, role: Role, comes_round: bool) -> Flow {
        let Some(body) = &self.frame.function.body else { return Ok(()) };
        if let Some(id) = role.starts.filter(|_| !comes_round) {
            self.check_loop_variant(id, &body.loops[id.index()])?;
        }
        let Some(id) = role.heads else { return Ok(()) };
        let found = &body.loops[id.index()];
        if comes_round {
            self.check_clauses(&found.clauses.keeps, "after an iteration")?;
            self.check_clauses(&found.clauses.relations, "across an iteration")?;
            self.watch_loop(id, found)?;
        } else {
            self.frame.loops[id.index()] = LoopState::default();
            self.check_clauses(&found.clauses.keeps, "on entry to the loop")?;
        }
        if let Some(snapshot) = found.clauses.previous {
            self.take_snapshot(snapshot);
        }
        if later_start(found).is_none() { self.check_loop_variant(id, found) } else { Ok(()) }
    }

    #[inline]
    fn check_clauses(&mut self, claims: &'a [Claim], when: &str) -> Flow {
        claims.iter().try_for_each(|claim| {
            self.check(claim.site, &claim.condition, |machine| Some(machine.with_values(when, &claim.condition)))
        })
    }

    /// Adds the values of the integer variables that the condition names.
    fn with_values(&self, text: &str, condition: &Expr) -> String {
        let mut values = Vec::new();
        condition.walk(&mut |part| {
            let Expr::Reg(id) = *part else { return };
            let (name, register) = (&self.frame.function.register(id).name, self.register(id));
            let shown = register.value.as_int().filter(|_| register.set && !name.is_empty());
            let shown = shown.map(|value| format!("{name} = {value}")).filter(|shown| !values.contains(shown));
            values.extend(shown);
        });
        if values.is_empty() { text.to_owned() } else { format!("{text}, with {}", values.join(", ")) }
    }

    fn check_loop_variant(&mut self, id: LoopId, found: &'a Loop) -> Flow {
        let variant = found.clauses.variant.as_ref();
        let Some(variant) = variant.filter(|variant| self.frame.mode(variant.site) != SiteMode::Ignored) else {
            return Ok(());
        };
        let now: Vec<_> = variant.components.iter().map(|component| self.eval(component)).collect();
        let before = self.frame.loops[id.index()].measure.take();
        // Of a list, only the component that changes is held to its bound.
        let holds = match (&before, &now[..]) {
            (Some(before), _) => lowers(before, &now),
            (None, [only]) => only.as_int().map(|value| value >= 0),
            (None, _) => Some(true),
        };
        if !holds.ok_or_else(|| self.unknown("a variant"))? {
            let detail = match before {
                Some(before) => {
                    format!("an iteration takes it from {} to {}", show_measure(&before), show_measure(&now))
                }
                None => format!("it is {} when the first iteration starts", show_measure(&now)),
            };
            return self.fail(self.callers.len(), variant.site, Some(detail));
        }
        self.frame.loops[id.index()].measure = Some(now);
        Ok(())
    }
}
