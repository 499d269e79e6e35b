//! C that runs: a file whose contracts check themselves, and a program that makes a violation happen.
//!
//! The code is the user's own, with `edits` to its tokens. Claims are printed from the IR, so that they mean
//! what they mean to the prover.

mod claims;
mod contracts;
mod edits;
mod instrument;
mod outline;
mod places;
mod replay;
mod spelling;

pub use instrument::instrument;
pub use replay::{Violation, replay};

use crate::frontend::Parsed;
use crate::ir::{Function, Program};
use crate::source::{FileId, Loc};
use std::borrow::Cow;
use std::ops::Range;

const CHECKS_HEADER: &str = include_str!("checks.h");

/// A program, and the units that it was lowered from.
pub struct Sources<'a> {
    parsed: &'a Parsed,
    program: &'a Program,
    /// As messages spell them, by file.
    file_names: Vec<String>,
    /// Each unit's tokens as a compiler is to read them.
    plain: Vec<Vec<Cow<'a, str>>>,
}

impl<'a> Sources<'a> {
    pub fn new(parsed: &'a Parsed, program: &'a Program, name: impl Fn(&std::path::Path) -> String) -> Self {
        let file_names = program.files.iter().map(|(_, path)| name(path)).collect();
        Sources { parsed, program, file_names, plain: parsed.units.iter().map(|unit| unit.plain_tokens()).collect() }
    }

    fn file_name(&self, file: FileId) -> &str {
        &self.file_names[file.0 as usize]
    }

    /// Whether an ordinary build sees what is at the place. False for a ghost, and for our library.
    fn is_compiled(&self, loc: Loc) -> bool {
        let plain = self.plain.get(loc.tokens.unit as usize);
        plain.and_then(|tokens| tokens.get(loc.tokens.start as usize)).is_some_and(|token| !token.is_empty())
    }

    fn is_ghost(&self, loc: Loc) -> bool {
        (loc.tokens.unit as usize) < self.plain.len() && !self.is_compiled(loc)
    }

    /// The keyword of the `ghost(...)` in which the place lies.
    fn start_of_ghost(&self, loc: Loc) -> Option<usize> {
        let unit = self.parsed.units.get(loc.tokens.unit as usize)?;
        (0..=loc.tokens.start as usize).rfind(|&at| unit.token(at).text == "_ecv_ghost")
    }

    /// The tokens of the declaration that names a function.
    fn declaration_of(&self, function: &Function) -> Range<usize> {
        let Some(unit) = self.parsed.units.get(function.loc.tokens.unit as usize) else { return 0..0 };
        let index = unit.declarations.partition_point(|it| it.tokens.end <= function.loc.tokens.start as usize);
        unit.declarations.get(index).map_or(0..0, |declaration| declaration.tokens.clone())
    }
}
