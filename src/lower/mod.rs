//! From parsed units to one linked [`Program`]. What each construct of C means is written here.
//!
//! The first pass reads every unit's file-scope declarations into symbols. The second resolves
//! names across units and lowers the user's definitions, and whatever else they turn out to use.

mod arithmetic;
mod assembly;
mod assign;
mod atomics;
mod builder;
mod builtins;
mod call;
mod condition;
mod context;
mod convert;
mod declaration;
mod declarator;
mod expression;
mod facts;
mod fold;
mod format;
mod function;
mod gaps;
mod global;
mod held_addresses;
mod initialiser;
mod intern;
mod intrinsics;
mod jump;
mod layout;
mod link;
mod literal;
mod local;
pub mod outline;
mod place;
mod probes;
mod record;
mod rows;
mod spec;
mod startup;
mod statement;
mod survey;
mod switch;
mod tidy;
mod types;
mod unread;

use crate::frontend::{Parsed, Rank};
use crate::ir::{self, Program};
use crate::settings::Settings;
use crate::source::InputError;
use context::Lowerer;
pub use fold::{root, substitute};
use types::{Integer, Precision, Real, Ty};

#[derive(Debug)]
pub struct Lowered {
    pub program: Program,
    /// Sorted, without repeats. The front end's own errors are not among them.
    pub errors: Vec<InputError>,
    /// Sorted, without repeats.
    pub assumptions: Vec<String>,
    /// Of the user's functions, from [`outline()`] alone.
    pub outlines: Vec<(ir::FunctionId, outline::Outline)>,
}

/// Lowering recurses as deep as the source nests. Only the pages that it touches are ever mapped.
const STACK_BYTES: usize = 512 << 20;

pub fn lower(parsed: &Parsed, settings: &Settings) -> Lowered {
    on_deep_stack(|| Lowerer::new(parsed, settings).run())
}

/// Gives a program that has marks in it, and is not for verifying.
pub fn outline(parsed: &Parsed, settings: &Settings) -> Lowered {
    on_deep_stack(|| Lowerer { outlines: Some(Vec::new()), ..Lowerer::new(parsed, settings) }.run())
}

fn on_deep_stack(work: impl Fn() -> Lowered + Copy + Send) -> Lowered {
    std::thread::scope(|scope| match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    })
}

impl Lowerer<'_> {
    fn run(mut self) -> Lowered {
        self.declare_units();
        self.intern_basic_types();
        self.lower_definitions();
        self.review_calls_in_specifications();
        facts::note_uses(&mut self.functions, &mut self.globals);
        self.mark_gaps_at_calls();
        let first = self.parsed.units.first().unwrap_or(&self.parsed.library).target;
        let mut program = Program {
            target: ir::Target {
                pointer_bits: (first.pointer.size * 8) as u8,
                big_endian: first.big_endian,
                char_signed: first.char_signed,
            },
            files: self.parsed.files.clone(),
            types: self.types.types,
            functions: self.functions,
            globals: self.globals,
        };
        facts::find_candidates(&mut program, &self.converted_signatures);
        held_addresses::note_links(&mut program);
        facts::mark_recursion(&mut program, &self.policy);
        let (mut errors, mut assumptions) = (self.errors, self.assumptions);
        assumptions.extend(facts::assumptions(&program));
        errors.sort();
        errors.dedup();
        assumptions.sort();
        assumptions.dedup();
        Lowered { program, errors, assumptions, outlines: self.outlines.unwrap_or_default() }
    }

    /// Summaries speak of memory through these, so no result depends on which of them other functions use.
    fn intern_basic_types(&mut self) {
        let target = &self.parsed.units.first().unwrap_or(&self.parsed.library).target;
        self.types.intern(&Integer::plain_char(target).into());
        for rank in [Rank::Int, Rank::Char, Rank::Short, Rank::Long, Rank::LongLong] {
            for signed in [true, false] {
                self.types.intern(&Integer::standard(target, rank, signed).into());
            }
        }
        for precision in [Precision::Double, Precision::Float] {
            self.types.intern(&Real::new(target, precision).into());
        }
        self.types.intern(&Integer::BOOL.into());
        self.types.intern(&Ty::void().pointer(target));
    }
}
