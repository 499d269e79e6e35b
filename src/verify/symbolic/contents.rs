//! What a read finds where no write in the log accounts for it.

use super::objects::FIRST_MADE;
use super::read::{Probe, zero};
use super::{Executor, Kind, Meaning, Memory, Scalar, Shape, Value};
use crate::ir::{TypeId, TypeKind};
use crate::logic::{Interval, Term};

impl Executor<'_> {
    pub(super) fn unknown(&mut self, memory: Memory, probe: Probe) -> Value {
        if !probe.definedness {
            return self.as_bytes_of(probe, &mut |this, shape| this.unknown_content(memory, Probe { shape, ..probe }));
        }
        let bit = Shape {
            scalar: Scalar::Int(crate::ir::IntType { bits: 1, signed: false }),
            start: probe.shape.start | 0x80,
            ..probe.shape
        };
        let flag = self.unknown_content(memory, Probe::new(probe.at, bit)).number();
        Value::Number(self.prover.terms.nonzero(flag))
    }

    /// Reads a byte with the sign of its object's elements, so that both views of it agree.
    fn as_bytes_of(&mut self, probe: Probe, read: &mut dyn FnMut(&mut Self, Shape) -> Value) -> Value {
        let own = self
            .objects
            .get(probe.at.object)
            .element
            .filter(|&ty| self.is_byte(ty))
            .map(|ty| Shape::of(self.program, ty, None));
        match (own, probe.shape.scalar) {
            (Some(own), Scalar::Int(wanted)) if own.same_place(probe.shape) => {
                let byte = read(self, own).number();
                Value::Number(self.prover.terms.wrap(wanted, byte))
            }
            _ => read(self, probe.shape),
        }
    }

    pub(super) fn note_cell(&mut self, value: Value, place: Probe) {
        if let Value::Number(number) = value
            && matches!(self.prover.terms.node(number), crate::logic::Node::Apply(..))
            && !self.on_entry(number)
        {
            self.objects.cells.entry(number).or_insert(place);
        }
    }

    pub fn is_byte(&self, ty: TypeId) -> bool {
        matches!(self.program.ty(ty).kind, TypeKind::Int(int) if int.bits == 8)
    }

    pub(super) fn nothing(&self, probe: Probe) -> Value {
        if probe.definedness { Value::Number(Term::TRUE) } else { zero(probe.shape) }
    }

    /// That the place was initialised on entry, which callers can be asked to ensure.
    pub(super) fn entry_flag(&mut self, Probe { at, shape, .. }: Probe) -> Term {
        let meaning = Meaning::Initialised(self.objects.get(at.object).zone.own, shape);
        let flag = self.apply(meaning, Interval::BIT, 0, &[at.object, at.offset]);
        self.objects.places.insert(flag, (at, shape));
        self.prover.terms.nonzero(flag)
    }

    pub(super) fn on_entry_at(&mut self, probe: Probe) -> Value {
        let (object, at) = (self.objects.get(probe.at.object), probe.at);
        let (kind, regions) = (object.kind, object.zone.own);
        match kind {
            Kind::Null | Kind::Function(_) => self.nothing(probe),
            // A caller may have copied something uninitialised over it.
            Kind::Global(_) if probe.definedness && self.objects.checking_definedness => {
                self.need_initialised(at, probe.shape);
                Value::Number(Term::TRUE)
            }
            Kind::Hardware | Kind::Global(_) | Kind::Unknown { valid: true } if probe.definedness => {
                Value::Number(Term::TRUE)
            }
            Kind::Hardware => self.choose(self.entry.path, probe.shape, true),
            Kind::Made { .. } if probe.definedness => Value::Number(Term::FALSE),
            Kind::Entry if probe.definedness && object.starts_unset => Value::Number(Term::FALSE),
            Kind::Entry if probe.definedness => Value::Number(self.entry_flag(probe)),
            _ if probe.definedness
                && let Some(nodes) = &object.nodes =>
            {
                Value::Number(self.node_initialised(probe, nodes.drawn_at))
            }
            // Reading a pointer that was never written is a fault, so what it holds does not matter.
            Kind::Made { .. }
                if probe.shape.scalar == Scalar::Pointer
                    && self.context.settings.checks.contains(crate::checks::Check::Uninit) =>
            {
                zero(probe.shape)
            }
            Kind::Made { .. } | Kind::Unknown { .. } => self.unknown(Memory::ENTRY, probe),
            Kind::Reached(_) if probe.definedness => self.unknown(Memory::ENTRY, probe),
            Kind::Global(id) if self.starts_as_initialised(id) => self.initial_value(id, probe),
            Kind::Entry | Kind::Reached(_) | Kind::Global(_) => self.as_bytes_of(probe, &mut |this, shape| {
                let range =
                    if shape.scalar == Scalar::Pointer { Interval::new(0, FIRST_MADE - 1) } else { shape.range() };
                let content = this.apply(Meaning::Content(regions, shape), range, 0, &[at.object, at.offset]);
                this.objects.members.extend(probe.member.map(|member| (content, member)));
                let value = match shape.scalar {
                    Scalar::Pointer => {
                        let pointer = this.entry_pointer(content, probe.pointer_type, Some(at.object));
                        this.describe_argument(probe, pointer);
                        let found = this.objects.get(content);
                        if matches!(found.kind, Kind::Reached(_))
                            && found.nodes.is_none()
                            && !this.objects.get(at.object).is_lost()
                            && let Some(pointee) = this.link_type(probe)
                        {
                            this.trust(
                                pointer,
                                super::nodes::Nodes { pointee, drawn_at: Memory::ENTRY, sources: Vec::new() },
                            );
                        }
                        Value::Pointer(pointer)
                    }
                    _ => Value::Number(content),
                };
                if let Kind::Global(id) = kind {
                    this.limit_entry_content(id, Probe { shape, ..probe }, value);
                }
                value
            }),
        }
    }
}
