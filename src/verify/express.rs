//! Terms as expressions over a function's parameters and memory on entry, which any caller can read.

use super::summary::{Area, Unknown};
use super::symbolic::{Executor, FIRST_FUNCTION, Kind, Meaning, Memory, Part, Pointer, Scalar, Shape, Value, Zone};
use crate::ir::{Access, Binary, BoundId, Expr, Fold, FoldOp, FunctionId, GlobalId, Member, PointerType, Unary};
use crate::logic::{Interval, Linear, Node, Operator, Term};
use rustc_hash::FxHashMap;

/// A larger term is named, so that what terms share is not spelt out twice.
const NAMED_SIZE: u32 = 10;
/// Where nothing can be named, shared terms are spelt out each time, and could double at every level.
const MAX_SIZE: u32 = 10_000;

#[derive(Default)]
pub struct Expresser {
    /// Whether what the state on entry does not fix may be left unknown.
    open: bool,
    pub unknowns: Vec<Unknown>,
    pub known: FxHashMap<Term, Expr>,
    blocks: FxHashMap<Term, Expr>,
    binders: Vec<Term>,
}

impl Expresser {
    pub fn with_unknowns() -> Expresser {
        Expresser { open: true, ..Expresser::default() }
    }

    pub fn declare(&mut self, unknown: Unknown) -> Expr {
        self.unknowns.push(unknown);
        Unknown::name(self.unknowns.len() - 1)
    }

    pub fn any(&mut self, range: Interval) -> Expr {
        self.declare(Unknown::Integer { range, external: false })
    }

    pub fn term(&mut self, run: &mut Executor, term: Term) -> Option<Expr> {
        if let Some(known) = self.known.get(&term) {
            return Some(known.clone());
        }
        if !self.open && run.prover.terms.size(term) > MAX_SIZE {
            return None;
        }
        let closed = !self.binders.iter().any(|&variable| run.prover.terms.mentions(term, variable));
        let expr = match self.structure(run, term) {
            Some(expr) if self.open && closed && run.prover.terms.size(term) > NAMED_SIZE => {
                self.declare(Unknown::Alias(expr))
            }
            Some(expr) => expr,
            None if self.open && closed => self.unknown(run, term),
            None => return None,
        };
        if closed {
            self.known.insert(term, expr.clone());
        }
        Some(expr)
    }

    pub fn unknown(&mut self, run: &mut Executor, term: Term) -> Expr {
        let external = run.prover.terms.leaves(term).iter().any(|&leaf| run.is_external(leaf));
        self.declare(Unknown::Integer { range: run.prover.terms.range(term), external })
    }

    fn structure(&mut self, run: &mut Executor, term: Term) -> Option<Expr> {
        let node = run.prover.terms.node(term).clone();
        if let Node::AtMostZero(inner) | Node::IsZero(inner) = node
            && run.prover.terms.linear(inner).parts.iter().any(|part| is_object(run, part.0))
        {
            return self.about_objects(run, &run.prover.terms.linear(inner), matches!(node, Node::IsZero(_)));
        }
        let mut of = |term| self.term(run, term);
        Some(match node {
            Node::Linear(linear) => {
                linear.parts.iter().try_fold(Expr::int(linear.constant), |sum, &(atom, factor)| {
                    let part =
                        if factor == 1 { of(atom)? } else { Expr::binary(Binary::Mul, Expr::int(factor), of(atom)?) };
                    Some(if sum == Expr::int(0) { part } else { Expr::binary(Binary::Add, sum, part) })
                })?
            }
            Node::Big(value) => Expr::Int(*value),
            Node::Bool(holds) => Expr::int(u8::from(holds)),
            Node::Select(condition, a, b) => Expr::Select(Box::new(of(condition)?), Box::new(of(a)?), Box::new(of(b)?)),
            Node::Binary(operator, a, b) => {
                let op = match operator {
                    Operator::Add => Binary::Add,
                    Operator::Mul => Binary::Mul,
                    Operator::Div => Binary::Div,
                    Operator::Rem => Binary::Rem,
                    Operator::And => Binary::BitAnd,
                    Operator::Or => Binary::BitOr,
                    Operator::Xor => Binary::BitXor,
                };
                Expr::binary(op, of(a)?, of(b)?)
            }
            Node::Quotient(a, divisor) if divisor.count_ones() == 1 => {
                Expr::binary(Binary::Shr, of(a)?, Expr::int(divisor.trailing_zeros()))
            }
            Node::Modulo(a, modulus) if modulus.count_ones() == 1 => {
                Expr::binary(Binary::BitAnd, of(a)?, Expr::int(modulus - 1))
            }
            Node::Quotient(a, divisor) => rounding_down(Binary::Div, of(a)?, divisor),
            Node::Modulo(a, modulus) => rounding_down(Binary::Rem, of(a)?, modulus),
            Node::Wrap(ty, a) => Expr::Wrap(ty, Box::new(of(a)?)),
            Node::PowerOfTwo(a) => Expr::binary(Binary::Shl, Expr::int(1), of(a)?),
            Node::AtMostZero(a) => Expr::binary(Binary::LessEqual, of(a)?, Expr::int(0)),
            Node::IsZero(a) => Expr::binary(Binary::Equal, of(a)?, Expr::int(0)),
            Node::Not(a) => Expr::unary(Unary::Not, of(a)?),
            Node::And(parts) => {
                parts.iter().map(|&part| of(part)).reduce(|a, b| Some(Expr::binary(Binary::And, a?, b?)))??
            }
            Node::Forall { variable, low, high, body } => {
                let (low, high, name) = (of(low)?, of(high)?, BoundId(self.unknowns.len() as u32));
                let bound = self.declare(Unknown::Variable);
                self.known.insert(variable, bound);
                self.binders.push(variable);
                let body = self.term(run, body);
                self.binders.pop();
                self.known.remove(&variable);
                Expr::Fold(Box::new(Fold { op: FoldOp::All, variable: name, low, high, body: body? }))
            }
            Node::Apply(_, arguments) => return self.application(run, term, &arguments),
        })
    }

    /// A test of which objects pointers lead into.
    fn about_objects(&mut self, run: &mut Executor, linear: &Linear, equality: bool) -> Option<Expr> {
        Some(match (&linear.parts[..], linear.constant, equality) {
            (&[(object, 1)], 0, _) => Expr::unary(Unary::IsNull, self.root(run, object)?),
            (&[(object, -1)], 1, false) => Expr::unary(Unary::Not, Expr::unary(Unary::IsNull, self.root(run, object)?)),
            (&[(a, 1), (b, -1)], 0, true) => Expr::binary(Binary::SameObject, self.root(run, a)?, self.root(run, b)?),
            (&[(object, 1)], constant, true) => {
                let other = run.prover.terms.int(-constant);
                Expr::binary(Binary::SameObject, self.root(run, object)?, self.root(run, other)?)
            }
            _ => return None,
        })
    }

    fn application(&mut self, run: &mut Executor, term: Term, arguments: &[Term]) -> Option<Expr> {
        if is_object(run, term) {
            return None;
        }
        let member = run.objects.members.get(&term).copied();
        Some(match run.meaning(term)? {
            Meaning::Parameter(register) => Expr::Reg(register),
            Meaning::PartOf(object, part) => match (part, self.root(run, object)?) {
                (Part::Before, root) => Expr::unary(Unary::BytesBefore, root),
                (Part::After, root) => Expr::unary(Unary::BytesAfter, root),
                (_, root) => Expr::binary(Binary::Distance, root, Expr::Null),
            },
            Meaning::Content(_, shape) | Meaning::Table(_, shape, ..) => {
                Expr::Load(Box::new(self.access(run, (arguments[0], arguments[1]), shape, member, None)?))
            }
            Meaning::Initialised(_, shape) => {
                Expr::Initialised(Box::new(self.access(run, (arguments[0], arguments[1]), shape, None, None)?))
            }
            Meaning::Freeable if !self.open => {
                Expr::unary(Unary::Freeable, self.place(run, arguments[0], arguments[1])?)
            }
            Meaning::StringLength(_) => {
                let low = run.objects.find(arguments[0])?.pointer.low;
                let string = Pointer { object: arguments[0], offset: arguments[1], low, high: arguments[2] };
                Expr::unary(Unary::StringLength, self.pointer(run, string)?)
            }
            Meaning::Answer(callee, Memory::ENTRY) if !self.open => {
                let arguments = run.arguments_of(callee, arguments).into_iter().map(|argument| match argument {
                    Value::Number(number) => self.term(run, number),
                    Value::Pointer(pointer) => self.pointer(run, pointer),
                });
                Expr::Call(callee, arguments.collect::<Option<_>>()?)
            }
            Meaning::Unary(op) => Expr::unary(op, self.term(run, arguments[0])?),
            Meaning::Binary(op) => Expr::binary(op, self.term(run, arguments[0])?, self.term(run, arguments[1])?),
            _ => return None,
        })
    }

    /// The pointer by which the object was found.
    pub fn root(&mut self, run: &mut Executor, object: Term) -> Option<Expr> {
        if let Some(number) = run.prover.terms.value(object) {
            return match run.objects.find(object).map(|object| object.kind) {
                _ if number == 0 => Some(Expr::Null),
                Some(Kind::Made { .. }) => self.blocks.get(&object).cloned(),
                Some(Kind::Hardware) => None,
                _ if number < FIRST_FUNCTION => Some(Expr::Global(GlobalId(number as u32 - 1))),
                _ => Some(Expr::Function(FunctionId(u32::try_from(number - FIRST_FUNCTION).ok()?))),
            };
        }
        let declared = match run.objects.find(object) {
            Some(found) => matches!(found.kind, Kind::Entry | Kind::Reached(_)).then_some(found.declared)?,
            None => is_object(run, object).then_some(None)?,
        };
        match run.meaning(object)? {
            Meaning::Parameter(register) => Some(Expr::Reg(register)),
            Meaning::Content(_, shape) => {
                let (at, member) = (run.prover.terms.children(object), run.objects.members.get(&object).copied());
                Some(Expr::Load(Box::new(self.access(run, (at[0], at[1]), shape, member, declared)?)))
            }
            _ => None,
        }
    }

    /// Gives a heap block that the function made a name of its own.
    pub fn declare_block(&mut self, object: Term, size: Expr, view: Option<crate::ir::TypeId>) {
        let block = self.declare(Unknown::Block(size, view));
        self.blocks.insert(object, block);
    }

    pub fn place(&mut self, run: &mut Executor, object: Term, offset: Term) -> Option<Expr> {
        let (root, start) = (self.root(run, object)?, run.objects.find(object)?.pointer.offset);
        let distance = run.prover.terms.sub(offset, start);
        Some(moved(root, self.term(run, distance)?))
    }

    /// The place, and that it lies past a header of fixed size if its lower bound does.
    pub fn place_in_tail(&mut self, run: &mut Executor, at: Pointer) -> Option<Expr> {
        let header = run.prover.terms.gap(at.low, run.objects.find(at.object)?.pointer.offset);
        if header.is_none_or(|header| header <= 0) {
            return self.place(run, at.object, at.offset);
        }
        let (tail, distance) = (self.place(run, at.object, at.low)?, run.prover.terms.sub(at.offset, at.low));
        Some(moved(Expr::unary(Unary::Tail, tail), self.term(run, distance)?))
    }

    /// A pointer into one object, with its bounds.
    pub fn pointer(&mut self, run: &mut Executor, pointer: Pointer) -> Option<Expr> {
        let whole = run.objects.find(pointer.object)?.pointer;
        if (pointer.low, pointer.high) == (whole.low, whole.high) {
            return self.place(run, pointer.object, pointer.offset);
        }
        let terms = &mut run.prover.terms;
        let (size, distance) = (terms.sub(pointer.high, pointer.low), terms.sub(pointer.offset, pointer.low));
        let narrowed =
            Expr::binary(Binary::Narrow, self.place(run, pointer.object, pointer.low)?, self.term(run, size)?);
        Some(moved(narrowed, self.term(run, distance)?))
    }

    pub fn access(
        &mut self,
        run: &mut Executor,
        (object, offset): (Term, Term),
        shape: Shape,
        member: Option<Member>,
        pointer: Option<PointerType>,
    ) -> Option<Access> {
        Some(Access {
            pointer: self.place(run, object, offset)?,
            ty: run.context.type_of(shape, pointer)?,
            bits: shape.bits(),
            member,
        })
    }
}

/// A pointer in memory is among the run's objects only at the indexes where the code read it.
fn is_object(run: &Executor, term: Term) -> bool {
    run.objects.find(term).is_some()
        || matches!(run.meaning(term), Some(Meaning::Content(_, shape)) if shape.scalar == Scalar::Pointer)
}

pub fn moved(pointer: Expr, distance: Expr) -> Expr {
    if distance == Expr::int(0) { pointer } else { Expr::binary(Binary::Offset, pointer, distance) }
}

fn rounding_down(op: Binary, dividend: Expr, divisor: i128) -> Expr {
    let natural = Expr::binary(Binary::LessEqual, Expr::int(0), dividend.clone());
    let lowered =
        Expr::binary(op, Expr::binary(Binary::Sub, dividend.clone(), Expr::int(divisor - 1)), Expr::int(divisor));
    let negative = if op == Binary::Rem { Expr::binary(Binary::Add, lowered, Expr::int(divisor - 1)) } else { lowered };
    Expr::Select(Box::new(natural), Box::new(Expr::binary(op, dividend, Expr::int(divisor))), Box::new(negative))
}

/// Areas that cover the part of the zone that exists outside the function.
pub fn areas(run: &mut Executor, zone: Zone) -> Vec<Area> {
    if zone.own == Zone::ANYWHERE.own {
        return vec![Area::Anywhere];
    }
    let roots = [(Zone::EXTERNALS, Area::Externals), (Zone::STATICS, Area::Statics)];
    let mut areas: Vec<Area> =
        roots.into_iter().filter(|root| root.0.own & zone.beyond != 0).map(|root| root.1).collect();
    let objects: Vec<_> = run
        .objects
        .iter()
        .filter(|object| matches!(object.kind, Kind::Entry | Kind::Global(_) | Kind::Reached(_)))
        .filter(|object| object.zone != Zone::CONSTANTS || run.can_have_pointers(object))
        .map(|object| (object.pointer.object, object.kind, object.zone))
        .collect();
    for (mut object, mut kind, own) in objects {
        let (inside, before) = (own.own & zone.own != 0, own.own & zone.beyond != 0);
        // What lies beyond an area that is already listed adds nothing.
        if !(before || inside && own != Zone::CONSTANTS) || own.without(Zone::EXPOSED).through & zone.beyond != 0 {
            continue;
        }
        let named = !matches!(kind, Kind::Reached(_));
        while let Kind::Reached(holder) = kind {
            (object, kind) = (holder, run.objects.get(holder).kind);
        }
        if let (Kind::Entry | Kind::Global(_), Some(root)) = (kind, Expresser::default().root(run, object)) {
            let found = [
                (inside && named).then(|| Area::Object(root.clone())),
                (before || !named).then_some(Area::Beyond(root)),
            ];
            areas.extend(found.into_iter().flatten().filter(|area| !areas.contains(area)).collect::<Vec<_>>());
        }
    }
    areas
}
