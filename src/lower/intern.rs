//! From C's types to the program's table, in which the same struct of two units is one entry.

use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::types::{Grade, Kind, Length, Precision, Record, Ty};
use crate::ir::{self, PointerType, Type, TypeId, TypeKind};

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Void,
    Int((Grade, bool, bool), u8),
    Float(Precision, u64),
    Pointer(PointerType),
    Array(TypeId, Option<u64>),
    /// A record's outline, or a function type's spelling.
    Spelled(String),
}

#[derive(Default)]
pub struct TypeTable {
    pub types: Vec<Type>,
    ids: FxHashMap<Key, TypeId>,
    /// Each entry keeps its record alive, so that no other takes its address.
    records: FxHashMap<*const Record, (TypeId, Rc<Record>)>,
    /// The first definition of each tag, which stands for it in units that leave it incomplete.
    definitions: FxHashMap<String, Ty>,
}

impl TypeTable {
    pub fn note_definition(&mut self, ty: &Ty) {
        self.definitions.entry(ty.to_string()).or_insert_with(|| ty.clone());
    }

    pub fn intern(&mut self, ty: &Ty) -> TypeId {
        let (key, kind) = match &ty.kind {
            Kind::Void => (Key::Void, TypeKind::Void),
            Kind::Int(integer) => (Key::Int(integer.identity(), integer.size), TypeKind::Int(integer.range())),
            Kind::Float(real) => (Key::Float(real.precision, real.layout.size), TypeKind::Float(real.format())),
            Kind::Pointer(target, _) => {
                let pointer = PointerType {
                    target: self.intern(target),
                    target_const: target.is_constant(),
                    array: ty.qualifiers.array,
                    non_null: ty.qualifiers.non_null,
                    restrict: ty.qualifiers.restrict,
                };
                (Key::Pointer(pointer), TypeKind::Pointer(pointer))
            }
            Kind::Array(element, length) => {
                let element = self.intern(element);
                let length = if let Length::Fixed(length) = *length { Some(length) } else { None };
                (Key::Array(element, length), TypeKind::Array { element, length })
            }
            Kind::Function(_) => (Key::Spelled(ty.to_string()), TypeKind::Function),
            Kind::Record(record) => return self.record(ty, record),
        };
        self.entry(key, ty, kind).0
    }

    /// Also says whether the entry is new.
    fn entry(&mut self, key: Key, ty: &Ty, kind: TypeKind) -> (TypeId, bool) {
        let next = TypeId(self.types.len() as u32);
        let id = *self.ids.entry(key).or_insert(next);
        if id == next {
            self.types.push(Type { name: ty.to_string(), size: ty.size().unwrap_or(0), kind });
        }
        (id, id == next)
    }

    fn record(&mut self, ty: &Ty, record: &Rc<Record>) -> TypeId {
        if let Some((id, _)) = self.records.get(&Rc::as_ptr(record)) {
            return *id;
        }
        let complete = record.body.get().is_some();
        if !complete && let Some(definition) = self.definitions.get(&ty.to_string()).cloned() {
            return self.intern(&definition);
        }
        let (mut text, union) = (String::new(), record.union);
        outline(ty, &mut text);
        let (id, new) = self.entry(Key::Spelled(text), ty, TypeKind::Record { union, fields: Vec::new() });
        if complete {
            self.records.insert(Rc::as_ptr(record), (id, record.clone()));
        }
        if new {
            let fields = record.fields().iter().enumerate().map(|(index, field)| ir::Field {
                hidden: index >= record.real_fields().len(),
                name: field.name.clone(),
                offset: field.offset,
                ty: self.intern(&field.ty),
                bits: field.bits,
            });
            let fields = fields.collect();
            self.types[id.index()].kind = TypeKind::Record { union, fields };
        }
        id
    }
}

/// Tells types apart by their names and all that they hold by value. Pointers go by name alone.
fn outline(ty: &Ty, text: &mut String) {
    let _ = write!(text, "{ty} {:?}(", ty.size());
    if let Some(element) = ty.element() {
        outline(element, text);
    }
    for field in ty.record().map_or(&[][..], |record| record.fields()) {
        let _ = write!(text, "{} {} {:?} ", field.name, field.offset, field.bits);
        outline(&field.ty, text);
    }
    text.push(')');
}
