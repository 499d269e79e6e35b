//! Inputs as C values, for people to read.

use super::{Cell, Inputs, ObjectRef, Point, Scalar};
use crate::ir::{
    Access, Binary, Bits, Callee, Expr, Field, FunctionId, Int, IntType, Op, Parameter, Program, TypeId, TypeKind,
    Unary,
};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Longer lists are cut short, and longer arrays show only the elements that are given.
const LONGEST_LIST: usize = 32;
/// How many pointers are followed in a row.
const DEEPEST: usize = 16;

/// The name and value of each parameter, then of each global, then of each choice.
pub fn describe(program: &Program, function: FunctionId, inputs: &Inputs) -> Vec<(String, String)> {
    let mut writer = Writer { program, inputs, names: FxHashMap::default(), depth: 0 };
    let function = program.function(function);
    let mut rows = Vec::new();
    for ((kind, register), value) in function.parameters.iter().zip(&function.registers).zip(&inputs.arguments) {
        let name =
            if register.name.is_empty() { format!("argument {}", rows.len() + 1) } else { register.name.clone() };
        let text = writer.scalar(value, &name);
        match kind {
            Parameter::Plain | Parameter::Out => rows.push((name, text)),
            Parameter::StructCopy => rows.push((name, text.trim_start_matches('&').to_owned())),
            Parameter::StructResult => {}
        }
    }
    for (&id, cells) in inputs.globals.iter().filter(|(_, cells)| !cells.is_empty()) {
        let global = program.global(id);
        let contents = Contents::new(cells, global.initialiser.as_ref().is_none_or(Vec::is_empty));
        rows.push((global.name.clone(), writer.value(&contents, global.ty, 0, None, &global.name)));
    }
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for (&point, values) in inputs.choices.iter().filter(|(_, values)| !values.is_empty()) {
        let name = choice_name(program, point);
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let name = if *count == 1 { name } else { format!("{name} #{count}") };
        rows.push((name, list(values.iter().map(Int::to_string), ", then ")));
    }
    rows
}

fn list(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut items: Vec<String> = items.take(LONGEST_LIST + 1).collect();
    if let Some(excess) = items.get_mut(LONGEST_LIST) {
        *excess = "...".to_owned();
    }
    items.join(separator)
}

/// The cells of one object, by offset.
struct Contents<'a> {
    cells: BTreeMap<u64, Vec<&'a Cell>>,
    /// Whether the other bytes are zero, rather than left to an initialiser.
    rest_is_zero: bool,
}

impl<'a> Contents<'a> {
    fn new(list: &'a [Cell], rest_is_zero: bool) -> Self {
        let mut cells: BTreeMap<u64, Vec<&Cell>> = BTreeMap::new();
        list.iter().for_each(|cell| cells.entry(cell.offset).or_default().push(cell));
        Contents { cells, rest_is_zero }
    }

    fn within(&self, start: u64, size: u64) -> impl DoubleEndedIterator<Item = &'a Cell> {
        self.cells.range(start..start.saturating_add(size)).flat_map(|(_, cells)| cells.iter().copied())
    }
}

struct Writer<'a> {
    program: &'a Program,
    inputs: &'a Inputs,
    /// For each object already shown, the pointer that it was shown under, and that pointer's offset.
    names: FxHashMap<usize, (String, u64)>,
    depth: usize,
}

impl Writer<'_> {
    fn size(&self, ty: TypeId) -> u64 {
        self.program.ty(ty).size.max(1)
    }

    /// `name` is an expression for the scalar, by which a later pointer can refer to its target.
    fn scalar(&mut self, value: &Scalar, name: &str) -> String {
        match *value {
            Scalar::Int(value) => value.to_string(),
            Scalar::Float(value) if value.is_nan() => "NAN".to_owned(),
            Scalar::Float(value) if value.is_infinite() => format!("{}INFINITY", if value < 0.0 { "-" } else { "" }),
            Scalar::Float(value) => format!("{value:?}"),
            Scalar::Null => "NULL".to_owned(),
            Scalar::Function(id) => self.program.function(id).name.clone(),
            Scalar::UnknownFunction => "<some function>".to_owned(),
            Scalar::Pointer { object: ObjectRef::Global(id), offset } => {
                let global = self.program.global(id);
                match self.program.ty(global.ty).kind {
                    TypeKind::Array { element, .. } => self.moved(global.name.clone(), offset.into(), element),
                    _ => self.moved(format!("&{}", global.name), offset.into(), global.ty),
                }
            }
            Scalar::Pointer { object: ObjectRef::Input(index), offset } => self.pointer(index, offset, name),
        }
    }

    fn moved(&self, pointer: String, bytes: i128, element: TypeId) -> String {
        let (size, sign) = (i128::from(self.size(element)), if bytes < 0 { '-' } else { '+' });
        match bytes {
            0 => pointer,
            _ if bytes % size == 0 => format!("{pointer} {sign} {}", bytes.abs() / size),
            _ => format!("(char *){pointer} {sign} {}", bytes.abs()),
        }
    }

    fn pointer(&mut self, index: usize, offset: u64, name: &str) -> String {
        let object = &self.inputs.objects[index];
        if let Some((first, base)) = self.names.get(&index) {
            return self.moved(first.clone(), i128::from(offset) - i128::from(*base), object.element);
        }
        if self.depth == DEEPEST {
            return "...".to_owned();
        }
        self.names.insert(index, (name.to_owned(), offset));
        self.depth += 1;
        let (contents, count) = (Contents::new(&object.cells, true), object.size / self.size(object.element));
        let text = match &self.program.ty(object.element).kind {
            TypeKind::Record { fields, .. } if count == 1 || has_flexible_member(self.program, fields) => {
                format!("&{}", self.record(&contents, fields, 0, &format!("{name}->")))
            }
            _ => self.array(&contents, object.element, 0, Some(count), name),
        };
        self.depth -= 1;
        self.moved(text, offset.into(), object.element)
    }

    fn value(&mut self, contents: &Contents, ty: TypeId, offset: u64, bits: Option<Bits>, name: &str) -> String {
        let size = self.size(ty);
        let exact = contents.within(offset, 1).rfind(|cell| cell.bits == bits && self.size(cell.ty) == size);
        match (&self.program.ty(ty).kind, exact) {
            (TypeKind::Record { fields, .. }, _) => self.record(contents, fields, offset, &format!("{name}.")),
            (&TypeKind::Array { element, length }, _) => self.array(contents, element, offset, length, name),
            (&TypeKind::Int(int), Some(&Cell { value: Scalar::Int(value), bits: None, .. })) => {
                int.wrap(value).to_string()
            }
            (_, Some(cell)) => self.scalar(&cell.value, name),
            (&TypeKind::Int(int), None) => self.assembled(contents, int, offset, size, bits).to_string(),
            (TypeKind::Pointer(_), None) => "NULL".to_owned(),
            (_, None) => self.assembled(contents, IntType { bits: 8, signed: false }, offset, 1, None).to_string(),
        }
    }

    /// An integer that is given by cells of other sizes.
    fn assembled(&self, contents: &Contents, ty: IntType, offset: u64, size: u64, bits: Option<Bits>) -> Int {
        let big_endian = self.program.target.big_endian;
        let shift = |place: u64, size: u64| 8 * if big_endian { size - 1 - place } else { place } as u32;
        let byte = |at: u64| {
            let mut near = contents.within(at.saturating_sub(15), at.min(15) + 1).rev();
            near.find_map(|cell| match (&cell.value, at - cell.offset, self.size(cell.ty)) {
                (Scalar::Int(value), place, size) if place < size && cell.bits.is_none() => {
                    Some(value >> shift(place, size) & 0xff)
                }
                _ => None,
            })
        };
        let Some(Bits { start, width }) = bits else {
            return ty.wrap((0..size).filter_map(|place| Some(byte(offset + place)? << shift(place, size))).sum());
        };
        let length = (start + width).div_ceil(8);
        let unit = self.assembled(contents, IntType { bits: 8 * length, signed: false }, offset, length.into(), None);
        IntType { bits: width, ..ty }.wrap(unit >> if big_endian { 8 * length - start - width } else { start })
    }

    /// `prefix` and a member's name make an expression for the member.
    fn record(&mut self, contents: &Contents, fields: &[Field], offset: u64, prefix: &str) -> String {
        let members = self.members(contents, fields, offset, prefix);
        if members.is_empty() { "{0}".to_owned() } else { format!("{{{}}}", list(members.into_iter(), ", ")) }
    }

    fn members(&mut self, contents: &Contents, fields: &[Field], offset: u64, prefix: &str) -> Vec<String> {
        let mut members = Vec::new();
        for field in fields {
            let (start, ty) = (offset + field.offset, self.program.ty(field.ty));
            let size = if matches!(ty.kind, TypeKind::Array { length: None, .. }) { u64::MAX } else { ty.size };
            let mut given = contents.within(start, if field.bits.is_some() { 1 } else { size });
            if !given.any(|cell| field.bits.is_none() || cell.bits.is_none() || cell.bits == field.bits) {
                continue;
            }
            match &ty.kind {
                TypeKind::Record { fields, .. } if field.name.is_empty() => {
                    members.extend(self.members(contents, fields, start, prefix));
                }
                _ => {
                    let value = self.value(contents, field.ty, start, field.bits, &format!("{prefix}{}", field.name));
                    members.push(format!(".{} = {value}", field.name));
                }
            }
        }
        members
    }

    fn array(&mut self, contents: &Contents, element: TypeId, offset: u64, length: Option<u64>, name: &str) -> String {
        let size = self.size(element);
        let cells = contents.within(offset, length.map_or(u64::MAX, |length| length.saturating_mul(size)));
        let given: BTreeSet<u64> = cells
            .flat_map(|cell| (cell.offset - offset) / size..=(cell.offset - offset + self.size(cell.ty) - 1) / size)
            .filter(|&index| length.is_none_or(|length| index < length))
            .collect();
        let mut at = |index| self.value(contents, element, offset + index * size, None, &format!("{name}[{index}]"));
        match length.filter(|_| contents.rest_is_zero) {
            Some(length) if length <= LONGEST_LIST as u64 => format!("{{{}}}", list((0..length).map(at), ", ")),
            length => {
                let elements = list(given.into_iter().map(|index| format!("[{index}] = {}", at(index))), ", ");
                let count = length.map_or(String::new(), |length| format!(" /* {length} elements */"));
                format!("{{{}{count}}}", if elements.is_empty() { "0" } else { &elements })
            }
        }
    }
}

fn has_flexible_member(program: &Program, fields: &[Field]) -> bool {
    fields.last().is_some_and(|field| matches!(program.ty(field.ty).kind, TypeKind::Array { length: None, .. }))
}

/// An unset variable goes by its name, and anything else by what is read and where.
fn choice_name(program: &Program, point: Point) -> String {
    let function = program.function(point.function);
    let Some(block) = function.body.as_ref().map(|body| &body.blocks[point.block.index()]) else {
        return format!("{}()", function.name);
    };
    let statement = block.statements.get(point.statement as usize);
    let what = match statement.map(|statement| &statement.op) {
        Some(Op::Unset(register)) if !function.register(*register).name.is_empty() => {
            return function.register(*register).name.clone();
        }
        Some(Op::Choose(_)) => return format!("a choice in {}()", function.name),
        Some(Op::VolatileLoad(_, access)) => place_name(program, point.function, access),
        Some(Op::Call(call)) => match call.callee {
            Callee::Direct(callee) => format!("{}()", program.function(callee).name),
            Callee::Indirect { .. } => "the call".to_owned(),
        },
        _ => "the read".to_owned(),
    };
    format!("{what} at line {}", statement.map_or(block.loc, |statement| statement.loc).line)
}

fn place_name(program: &Program, function: FunctionId, access: &Access) -> String {
    if let Some(member) = access.member
        && let TypeKind::Record { fields, .. } = &program.ty(member.record).kind
        && let Some(field) = fields.iter().rfind(|field| field.offset <= member.start && field.bits == access.bits)
    {
        return field.name.clone();
    }
    let (mut pointer, mut is_moved) = (&access.pointer, false);
    while let Expr::Binary(Binary::Offset | Binary::Narrow, base, _) = pointer {
        (pointer, is_moved) = (base, true);
    }
    let variable = |id| &program.function(function).register(id).name;
    let (name, plain) = match pointer {
        Expr::Global(id) => (program.global(*id).name.clone(), ""),
        Expr::Reg(id) if !variable(*id).is_empty() => (variable(*id).clone(), "*"),
        Expr::Unary(Unary::FromAddress, address) => match **address {
            Expr::Int(address) => (format!("{address:#x}"), "*"),
            _ => return "the read".to_owned(),
        },
        _ => return "the read".to_owned(),
    };
    if is_moved { format!("{name}[...]") } else { format!("{plain}{name}") }
}
