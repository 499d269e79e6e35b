//! Stand-ins for what lies outside the program: hardware, allocation, and functions and objects with no definition.

use super::Replay;
use super::units::Listed;
use crate::checks::Check;
use crate::ir::{Callee, FunctionId, Op, Program, Provenance, TypeKind};
use crate::runnable::contracts::{stand_in_body, stand_in_head};
use crate::runnable::outline::Shape;
use crate::runnable::spelling::integer;
use crate::witness::Point;
use rustc_hash::FxHashSet;

/// For an array that a linker script defines.
const UNKNOWN_SIZE: u64 = 1 << 16;

/// Whether a library model is `wanted`, or calls it.
fn uses_model(program: &Program, model: FunctionId, wanted: FunctionId, depth: u32) -> bool {
    let function = program.function(model);
    let in_callee = || function.callees().any(|callee| uses_model(program, callee, wanted, depth - 1));
    function.provenance == Provenance::Library && (model == wanted || (depth > 0 && in_callee()))
}

impl Replay<'_> {
    /// Makes each read and call give what the counterexample says, and gives the declarations of those values.
    pub fn supply_choices(&mut self) -> String {
        let mut declarations = String::new();
        for (number, (&point, values)) in
            self.run.inputs.choices.iter().filter(|(_, values)| !values.is_empty()).enumerate()
        {
            let list = format!("surec_choices{number}");
            if self.supply(point, &list).is_some() {
                let texts: Vec<_> = values.iter().filter_map(|&value| integer(value)).collect();
                let (texts, count) = (texts.join(", "), texts.len());
                declarations +=
                    &format!("static struct surec_choices {list} = {{(const surec_int[]){{{texts}}}, {count}}};\n");
            }
        }
        declarations
    }

    fn supply(&mut self, point: Point, list: &str) -> Option<()> {
        let function = self.sources.program.function(point.function);
        let statement = function.body.as_ref()?.blocks[point.block.index()].statements.get(point.statement as usize)?;
        if function.name == "malloc" && matches!(statement.op, Op::Choose(_)) {
            self.supply_allocation(point.function, list);
            return Some(());
        }
        let (outline, tokens) = (self.outlines.get(&point.function)?, statement.loc.tokens.range());
        if let Op::Unset(register) = statement.op {
            // With `uninit` on, it is the lack of a value that must show.
            let is_integer = matches!(self.sources.program.ty(function.register(register).ty).kind, TypeKind::Int(_));
            (is_integer && self.sources.program.site(self.failure).check != Check::Uninit).then_some(())?;
            let declarator = outline.declarators.iter().rfind(|it| it.start < tokens.end && tokens.start < it.end)?;
            self.edits[statement.loc.tokens.unit as usize].wrap(
                declarator.clone(),
                "",
                format!(" = surec_choose(&{list})"),
            );
            return Some(());
        }
        let (unit, shape) = (statement.loc.tokens.unit as usize, outline.expressions.get(&tokens)?);
        let update = match shape {
            Shape::Update { target } => Some((target.clone(), tokens.clone())),
            _ => outline.updates.get(&tokens).map(|update| (tokens.clone(), update.clone())),
        };
        match (&statement.op, update) {
            (Op::VolatileLoad(..), Some((target, update))) => {
                let target = self.sources.plain[unit][target].join(" ");
                self.edits[unit].wrap(update, format!("({target} = surec_choose(&{list}), "), ")");
            }
            (Op::VolatileLoad(..) | Op::Call(_), None) => {
                self.edits[unit].wrap(tokens, format!("SUREC_CHOSEN({list}, "), ")")
            }
            _ => return None,
        }
        Some(())
    }

    /// Makes the calls that allocate fail where the list says so.
    fn supply_allocation(&mut self, malloc: FunctionId, list: &str) {
        let program = self.sources.program;
        for statement in self.outlines.keys().flat_map(|&id| program.function(id).statements()) {
            if let Op::Call(call) = &statement.op
                && matches!(call.callee, Callee::Direct(callee) if uses_model(program, callee, malloc, 3))
            {
                let tokens = statement.loc.tokens;
                self.edits[tokens.unit as usize].wrap(tokens.range(), format!("(surec_choose(&{list}) ? 0 : "), ")");
            }
        }
    }

    /// Definitions of the functions and objects that the listed code names and lacks.
    pub fn stand_ins(&mut self, listed: &Listed) -> String {
        let (sources, program, failure) = (self.sources, self.sources.program, self.failure);
        let (mut text, mut done) = (String::new(), FxHashSet::default());
        for id in program.function_ids() {
            let function = program.function(id);
            let is_missing = listed.declared.contains(&function.name)
                || function.body.is_none() && self.reach.functions.contains(&id);
            if is_missing
                && function.provenance == Provenance::User
                && !sources.is_ghost(function.loc)
                && !listed.defined.contains(&function.name)
                && !function.is_main()
                && done.insert(&function.name)
            {
                let head = stand_in_head(program, function, &format!("surec_for_{}", function.name));
                let body = stand_in_body(sources, &mut self.shared, function, &|site| {
                    (id, site) == (failure.function, failure.site)
                });
                text += &format!("\n{head} SUREC_SYMBOL(\"{}\");\n{head}\n{body}", function.name);
            }
        }
        for global in program.globals.iter().filter(|global| !global.is_static) {
            let name = &global.name;
            if listed.declared.contains(name) && !listed.defined.contains(name) && done.insert(name) {
                let size = global.size.unwrap_or(UNKNOWN_SIZE);
                text +=
                    &format!("char surec_for_{name}[{size}] SUREC_SYMBOL(\"{name}\") __attribute__((aligned(64)));\n");
            }
        }
        text
    }
}
