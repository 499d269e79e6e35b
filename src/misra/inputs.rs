//! Arbitrary inputs that a caller could give, drawn from the numbers that the code mentions.

use crate::ir::{Bits, Expr, FunctionId, GlobalId, Int, IntType, Op, Parameter, Program, TypeId, TypeKind};
use crate::lower::outline::mark_of;
use crate::verify::CallGraph;
use crate::witness::{Cell, InputObject, Inputs, ObjectRef, Point, Scalar};
use indexmap::IndexSet;
use std::collections::{BTreeMap, BTreeSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How many functions lend their numbers, nearest first.
const MOST_FUNCTIONS: usize = 32;
const MOST_CELLS: usize = 300;
const LONGEST_CHAIN: u32 = 3;
const LONGEST_ARRAY: u64 = 16;
const CHOICES_PER_POINT: u64 = 4;

pub fn mix(a: u64, b: u64) -> u64 {
    xxh3_64_with_seed(&b.to_le_bytes(), a)
}

/// What a function and its nearest callees mention.
#[derive(Default)]
pub struct Vocabulary {
    numbers: IndexSet<Int>,
    /// Those that code outside could have set. A static one keeps its initial value.
    globals: IndexSet<GlobalId>,
    /// `usize::MAX` where there are too many functions to count them.
    pub mark_count: usize,
}

impl Vocabulary {
    pub fn new(program: &Program, graph: &CallGraph, entry: FunctionId) -> Vocabulary {
        let (mut this, mut functions) = (Vocabulary::default(), IndexSet::from([entry]));
        for at in 0..MOST_FUNCTIONS {
            let Some(&id) = functions.get_index(at) else { return this };
            functions.extend(&graph.callees[id.index()]);
            for block in program.function(id).body.iter().flat_map(|body| &body.blocks) {
                let ops = || block.statements.iter().map(|statement| &statement.op);
                this.mark_count += ops().filter_map(mark_of).count();
                let code = ops().filter(|op| !matches!(op, Op::Check(..) | Op::Assume(_))).flat_map(Op::expressions);
                code.for_each(|expr| this.learn(program, expr, false));
                block.exit.expression().into_iter().for_each(|expr| this.learn(program, expr, true));
            }
        }
        Vocabulary { mark_count: usize::MAX, ..this }
    }

    fn learn(&mut self, program: &Program, expr: &Expr, is_tested: bool) {
        expr.walk(&mut |part| match *part {
            Expr::Int(number) if is_tested => self.numbers.extend([number]),
            Expr::Float(_, bits) if is_tested => self.numbers.extend([Int::from(f64::from_bits(bits) as i64)]),
            Expr::Global(id) if !program.global(id).is_static && !program.global(id).read_only => {
                self.globals.extend([id]);
            }
            _ => {}
        });
    }
}

/// Decides each part of the inputs by that part's path, so that one can vary while the rest stay.
#[derive(Clone)]
pub struct Recipe {
    seed: u64,
    changes: BTreeMap<u64, u64>,
    paths: Vec<u64>,
}

impl Recipe {
    pub fn new(seed: u64) -> Recipe {
        Recipe { seed, changes: BTreeMap::new(), paths: Vec::new() }
    }

    /// Whether its last inputs left nothing to choose.
    pub fn is_fixed(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn varied(&self, seed: u64) -> Recipe {
        let mut other = self.clone();
        for change in (1..=1 + mix(seed, 1) % 3).filter(|_| !self.is_fixed()) {
            // The early parts are nearest to the parameters.
            let pick = |salt| mix(seed, change * 4 + salt) as usize % self.paths.len();
            other.changes.insert(self.paths[pick(0).min(pick(1))], mix(seed, change * 4 + 2));
        }
        other
    }

    pub fn inputs(
        &mut self,
        program: &Program,
        id: FunctionId,
        words: &Vocabulary,
        choices: &BTreeSet<Point>,
    ) -> Inputs {
        self.paths.clear();
        let function = program.function(id);
        let mut maker = Maker { program, words, recipe: self, inputs: Inputs::default() };
        for (path, (&kind, register)) in (0..).zip(function.parameters.iter().zip(&function.registers)) {
            let value = match (path, &program.ty(register.ty).kind) {
                (0, TypeKind::Int(_)) if function.is_main() => Scalar::Int(Int::from(maker.draw(0) % 4)),
                (_, TypeKind::Pointer(list)) if function.is_main() => maker.strings(list.target, path),
                (_, TypeKind::Pointer(it)) if kind != Parameter::Plain => maker.object(it.target, false, path, 0),
                _ => maker.scalar(register.ty, None, path, 0),
            };
            maker.inputs.arguments.push(value);
        }
        for (index, &global) in (0..).zip(&words.globals) {
            let (path, mut cells) = (mix(u64::MAX, index), Vec::new());
            if !maker.draw(path).is_multiple_of(4) {
                maker.fill(&mut cells, 0, program.global(global).ty, None, mix(path, 0), 0);
                maker.inputs.globals.insert(global, cells);
            }
        }
        for (index, &point) in (0..).zip(choices) {
            let path = mix(u64::MAX - 1, index);
            let values = (0..CHOICES_PER_POINT).map(|turn| maker.number(mix(path, turn))).collect();
            maker.inputs.choices.insert(point, values);
        }
        maker.inputs
    }
}

struct Maker<'a> {
    program: &'a Program,
    words: &'a Vocabulary,
    recipe: &'a mut Recipe,
    inputs: Inputs,
}

impl Maker<'_> {
    fn draw(&mut self, path: u64) -> u64 {
        self.recipe.paths.push(path);
        self.recipe.changes.get(&path).copied().unwrap_or_else(|| mix(self.recipe.seed, path))
    }

    fn number(&mut self, path: u64) -> Int {
        let drawn = self.draw(path);
        let (kind, rest) = (drawn % 16, drawn / 16);
        let known = self.words.numbers.get_index(rest as usize % self.words.numbers.len().max(1)).copied();
        match (kind, known) {
            (0..=5, Some(number)) => number,
            (6, Some(number)) => number + 1,
            (7, Some(number)) => number - 1,
            (8, _) => Int::from(rest % 256),
            (9, _) => -Int::from(rest % 4),
            (10, _) => (Int::ONE << (rest % 65) as u32) - Int::from(rest / 65 % 2),
            _ => Int::from(rest % 5),
        }
    }

    fn scalar(&mut self, ty: TypeId, bits: Option<Bits>, path: u64, depth: u32) -> Scalar {
        match self.program.ty(ty).kind {
            TypeKind::Int(ty) => {
                Scalar::Int(IntType { bits: bits.map_or(ty.bits, |bits| bits.width), ..ty }.wrap(self.number(path)))
            }
            TypeKind::Float(_) => Scalar::Float(f64::from(self.number(path).as_f32())),
            TypeKind::Pointer(it) if depth == LONGEST_CHAIN || (!it.non_null && self.draw(path).is_multiple_of(6)) => {
                Scalar::Null
            }
            TypeKind::Pointer(it) => match self.program.ty(it.target).kind {
                TypeKind::Function => Scalar::UnknownFunction,
                TypeKind::Record { .. } => self.object(it.target, it.array, path, depth),
                _ => self.object(it.target, true, path, depth),
            },
            _ => Scalar::Null,
        }
    }

    /// One element more than it fills, so that a string ends.
    fn object(&mut self, element: TypeId, is_array: bool, path: u64, depth: u32) -> Scalar {
        let count = if is_array { 1 + self.draw(mix(path, 0)) % LONGEST_ARRAY } else { 1 };
        let (size, mut cells) = (self.program.ty(element).size, Vec::new());
        (0..count).for_each(|at| self.fill(&mut cells, at * size, element, None, mix(path, at + 1), depth + 1));
        self.add(element, (count + u64::from(is_array)) * size, cells)
    }

    /// `argv`, to go with the count at path 0.
    fn strings(&mut self, string: TypeId, path: u64) -> Scalar {
        let (TypeKind::Pointer(pointer), size) = (&self.program.ty(string).kind, self.program.ty(string).size) else {
            return Scalar::Null;
        };
        let count = self.draw(0) % 4;
        let cell = |at| {
            let value = self.object(pointer.target, true, mix(path, at), 0);
            Cell { offset: at * size, ty: string, bits: None, value }
        };
        let cells = (0..count).map(cell).collect();
        self.add(string, (count + 1) * size, cells)
    }

    fn add(&mut self, element: TypeId, size: u64, cells: Vec<Cell>) -> Scalar {
        self.inputs.objects.push(InputObject { element, size, heap: true, cells });
        Scalar::Pointer { object: ObjectRef::Input(self.inputs.objects.len() - 1), offset: 0 }
    }

    fn fill(&mut self, cells: &mut Vec<Cell>, offset: u64, ty: TypeId, bits: Option<Bits>, path: u64, depth: u32) {
        match &self.program.ty(ty).kind {
            _ if self.recipe.paths.len() > MOST_CELLS => {}
            TypeKind::Void | TypeKind::Function => {}
            TypeKind::Array { element, length } => {
                for at in 0..length.unwrap_or(0).min(LONGEST_ARRAY) {
                    self.fill(
                        cells,
                        offset + at * self.program.ty(*element).size,
                        *element,
                        None,
                        mix(path, at),
                        depth,
                    );
                }
            }
            TypeKind::Record { union, fields } => {
                let only = union.then(|| self.draw(path) % fields.len().max(1) as u64);
                for (at, field) in (0..).zip(fields).filter(|(at, _)| only.is_none_or(|only| only == *at)) {
                    self.fill(cells, offset + field.offset, field.ty, field.bits, mix(path, at), depth);
                }
            }
            _ => cells.push(Cell { offset, ty, bits, value: self.scalar(ty, bits, path, depth) }),
        }
    }
}
