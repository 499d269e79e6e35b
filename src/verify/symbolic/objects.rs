//! The objects that a run meets, what its symbols stand for, and what it asks of its callers.

use super::{Executor, Memory, Pointer, Probe, Scalar, Shape, Value, Zone};
use crate::ir::{Binary, FunctionId, GlobalId, PointerType, RegId, TypeId, Unary};
use crate::logic::{Interval, Node, Symbol, Term};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

// Objects are numbered: null, the globals, the functions, hardware, any others that exist on entry,
// and those that the function makes.
pub const FIRST_FUNCTION: i128 = 1 << 26;
pub const HARDWARE: i128 = 1 << 27;
pub const FIRST_MADE: i128 = 1 << 30;
/// Callers are asked about pointers up to this far from a parameter or a global.
const MAX_DEPTH: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Function(FunctionId),
    Hardware,
    Global(GlobalId),
    /// Reached on entry by a path that callers can follow, so that the ambient conditions cover it.
    Entry,
    /// Reached on entry through the given object, at a place that only the run knows.
    Reached(Term),
    Made {
        heap: bool,
        read_only: bool,
        age: u32,
    },
    /// Anything in its zone. A contract vouches for a `valid` one.
    Unknown {
        valid: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Object {
    pub kind: Kind,
    /// The pointer by which it was found.
    pub pointer: Pointer,
    pub zone: Zone,
    pub element: Option<TypeId>,
    /// Declared `array`, so that it may have room for nothing.
    pub array: bool,
    /// The type of the pointer by which it was found.
    pub declared: Option<PointerType>,
    /// A struct passed or returned by value, which no one else sees.
    pub private: bool,
    pub starts_unset: bool,
    /// How many pointers in memory lead to it.
    pub depth: u32,
    pub usage: Usage,
    /// The struct that it is cast to, and whether it is used as unrelated types.
    pub view: Option<TypeId>,
    pub recast: bool,
    /// What an untraced pointer is known to lead to.
    pub nodes: Option<std::rc::Rc<super::nodes::Nodes>>,
}

impl Object {
    pub fn holds_data(&self) -> bool {
        !matches!(self.kind, Kind::Null | Kind::Function(_) | Kind::Hardware)
    }

    /// Whether callers can know it only as some part of an area.
    pub fn is_untraced(&self) -> bool {
        matches!(self.kind, Kind::Reached(_) | Kind::Unknown { valid: false })
    }

    /// Whether nothing shows that it is valid.
    pub fn is_lost(&self) -> bool {
        self.is_untraced() && self.nodes.is_none()
    }

    pub fn new(kind: Kind, pointer: Pointer, zone: Zone, element: Option<TypeId>) -> Object {
        Object {
            kind,
            pointer,
            zone,
            element,
            array: false,
            declared: None,
            private: false,
            starts_unset: false,
            depth: 0,
            usage: Usage::default(),
            view: None,
            recast: false,
            nodes: None,
        }
    }
}

/// The bytes of an access, counted from the object's pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    Between(Term, Term),
    /// Anywhere within the extent that the precondition asks for.
    Indexed,
    /// The same, from this many bytes on, as in a flexible array.
    Tail(i128),
}

/// Scalars that are read before they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub reach: Reach,
    /// They lie at `phase` plus multiples of `stride`, from the start of `reach`.
    pub phase: i128,
    pub stride: i128,
    pub shape: Shape,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Each with whether it is written.
    pub touched: Vec<(Reach, bool)>,
    pub read: Vec<Run>,
    /// Those of them that no invariant can spare callers.
    pub surely_read: FxHashSet<Run>,
    /// Whether any write was not through a volatile lvalue.
    pub plainly_written: bool,
    pub freed: bool,
    pub live: bool,
    pub writable: bool,
    pub non_null: bool,
    pub room: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Offset,
    Before,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// A number, or the object of a pointer.
    Parameter(RegId),
    /// Applied to an object and an offset: memory on entry, in the regions given. A number, or the
    /// object of a pointer.
    Content(u128, Shape),
    /// Another part of the pointer whose object is the term.
    PartOf(Term, Part),
    /// These also take an object and an offset.
    Initialised(u128, Shape),
    Freeable,
    Table(GlobalId, Shape, i128, i128, i128),
    Later(Memory, Shape, Option<Part>),
    /// This takes the upper bound too.
    StringLength(u128),
    /// These take what the IR's operation does.
    Unary(Unary),
    Binary(Binary),
    /// Where an object that the function makes lies, which is new in each iteration of a loop.
    AddressOf(Term),
    /// These take an object.
    Address,
    Live(Memory),
    Writable,
    Size(GlobalId),
    /// What a function that a specification calls gives, in this memory.
    Value(FunctionId, Memory),
    /// What a call of a query gives in this memory.
    Answer(FunctionId, Memory),
}

#[derive(Clone, Copy, Debug)]
pub enum Named {
    Register(FunctionId, RegId),
    Cell(Pointer, Shape),
}

/// Memory used other than through an object that callers can name.
#[derive(Clone, Copy, Debug)]
pub struct ZoneUse {
    pub zone: Zone,
    pub written: bool,
    /// Whether anything rests on its content, as opposed to its being scrambled only.
    pub accessed: bool,
    /// The type of the pointers that it is used through, if they have one.
    pub pointee: Option<TypeId>,
}

#[derive(Default)]
pub struct Objects {
    objects: IndexMap<Term, Object, FxBuildHasher>,
    symbols: FxHashMap<Meaning, Symbol>,
    meanings: FxHashMap<Symbol, Meaning>,
    /// The symbols whose values come from hardware or from a function with no body.
    pub external: FxHashSet<Symbol>,
    pub names: FxHashMap<Term, String>,
    pub used_zones: Vec<ZoneUse>,
    /// Whether any pointer has been made a number.
    pub(super) has_addresses: bool,
    shared_regions: FxHashMap<(TypeId, Option<GlobalId>), u32>,
    /// For each region of linked nodes, all through which one of them was found.
    node_regions: Vec<Zone>,
    regions: u32,
    pub(super) made: i128,
    pub(super) has_untyped_blocks: bool,
    /// Goes back when a loop is run again, so that each pass puts its objects in the same regions.
    pub(super) made_regions: i128,
    pub(super) byte_reads: FxHashMap<(Term, Term), Pointer>,
    /// The struct members as which contents on entry were read.
    pub members: FxHashMap<Term, crate::ir::Member>,
    /// What holds each value at the head of a loop.
    pub holders: IndexMap<Value, Named, FxBuildHasher>,
    /// The place in memory of each number that a loop's head or a call leaves unknown.
    pub cells: FxHashMap<Term, Probe>,
    /// The types with which pointers have been read or stored at each place.
    pub pointer_types: FxHashMap<(Pointer, Shape), PointerType>,

    /// The types of the objects of local variables.
    pub declared_types: FxHashMap<Term, TypeId>,
    /// Whether a check, as opposed to a description, is asking if something is initialised.
    pub(super) checking_definedness: bool,
    /// `argv` and `argc`.
    pub(super) argument_list: Option<(Pointer, Term)>,
    /// The place that each [`Meaning::Initialised`] is about.
    pub places: FxHashMap<Term, (Pointer, Shape)>,
    /// Where each scalar was last shown to be initialised.
    pub(super) shown_initialised: FxHashMap<(Term, Term, Shape), (crate::logic::Path, Memory)>,
    pub(super) reads: FxHashMap<(Memory, Pointer, Shape, bool), Value>,
    pub(super) strings: FxHashMap<(Memory, Pointer), Term>,
    pub(super) tables: FxHashMap<Meaning, Option<super::tables::Runs>>,
}

impl Objects {
    pub fn get(&self, object: Term) -> &Object {
        &self.objects[&object]
    }

    pub fn find(&self, object: Term) -> Option<&Object> {
        self.objects.get(&object)
    }

    pub(super) fn get_mut(&mut self, object: Term) -> &mut Object {
        &mut self.objects[&object]
    }

    /// The pointer through which a byte was read at the place.
    pub fn bounds_of(&self, object: Term, offset: Term) -> Option<Pointer> {
        self.byte_reads.get(&(object, offset)).copied()
    }

    /// In the order in which they were met.
    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    pub(super) fn add(&mut self, object: Object) -> Pointer {
        self.objects.entry(object.pointer.object).or_insert(object).pointer
    }

    pub fn meaning(&self, symbol: Symbol) -> Option<Meaning> {
        self.meanings.get(&symbol).copied()
    }

    pub(super) fn use_zone(&mut self, zone: Zone, pointee: Option<TypeId>, written: bool, accessed: bool) {
        match self.used_zones.iter_mut().find(|used| (used.zone, used.pointee) == (zone, pointee)) {
            Some(used) => (used.written, used.accessed) = (used.written || written, used.accessed || accessed),
            None if written || accessed => self.used_zones.push(ZoneUse { zone, written, accessed, pointee }),
            None => {}
        }
    }

    /// The zone with every region of nodes that it has one of, since any of those may be linked in.
    pub(super) fn with_node_regions(&self, zone: Zone) -> Zone {
        let met = self.node_regions.iter().filter(|region| region.meets(zone));
        met.fold(zone, |all, region| Zone { own: all.own | region.own, ..all })
    }

    /// The regions that the next `count` objects to be made will get.
    pub(super) fn zone_of_next(&self, count: usize) -> Zone {
        (self.made_regions..).take(count).map(Zone::made).fold(Zone::default(), Zone::union)
    }

    fn new_region(&mut self) -> u32 {
        self.regions += 1;
        (Zone::FIRST_FREE + self.regions - 1).min(Zone::LAST_FREE)
    }

    /// That of a type, or of a type within one group of linked variables.
    pub(super) fn shared_region(&mut self, ty: TypeId, group: Option<GlobalId>) -> u32 {
        self.shared_regions.get(&(ty, group)).copied().unwrap_or_else(|| {
            let region = self.new_region();
            *self.shared_regions.entry((ty, group)).or_insert(region)
        })
    }
}

impl Executor<'_> {
    pub(super) fn symbol(&mut self, meaning: Meaning, range: Interval, age: u32) -> Symbol {
        *self.objects.symbols.entry(meaning).or_insert_with(|| {
            let symbol = self.prover.terms.symbol_aged(range, age);
            self.objects.meanings.insert(symbol, meaning);
            symbol
        })
    }

    pub(super) fn apply(&mut self, meaning: Meaning, range: Interval, age: u32, arguments: &[Term]) -> Term {
        let symbol = self.symbol(meaning, range, age);
        self.prover.terms.apply(symbol, arguments)
    }

    pub fn meaning(&self, term: Term) -> Option<Meaning> {
        match *self.prover.terms.node(term) {
            Node::Apply(symbol, _) => self.objects.meaning(symbol),
            _ => None,
        }
    }

    pub fn is_external(&self, term: Term) -> bool {
        matches!(self.prover.terms.node(term), Node::Apply(symbol, _) if self.objects.external.contains(symbol))
    }

    /// Whether the state on entry fixes the term.
    pub fn on_entry(&self, term: Term) -> bool {
        self.prover.terms.age(term) == 0
            && !self.binders.iter().any(|&variable| self.prover.terms.mentions(term, variable))
    }

    pub fn max_size(&self) -> i128 {
        (1 << (self.program.target.pointer_bits - 1)) - 1
    }

    /// The pointer into `object`, whose other parts are unknown. They are functions of `arguments`.
    fn complete(
        &mut self,
        object: Term,
        arguments: &[Term],
        symbol: &mut dyn FnMut(&mut Self, Part, Interval) -> Symbol,
    ) -> Pointer {
        let most = self.max_size();
        let ranges = [(Part::Offset, 0, most), (Part::Before, -most, 0), (Part::After, 0, most)];
        let [offset, before, after] = ranges.map(|(part, low, high)| {
            let symbol = symbol(self, part, Interval::new(low, high));
            self.prover.terms.apply(symbol, arguments)
        });
        let terms = &mut self.prover.terms;
        let pointer = Pointer { object, offset, low: terms.add(offset, before), high: terms.add(offset, after) };
        if self.objects.find(object).is_none() {
            let null = terms.is_zero(object);
            for part in [before, after] {
                let empty = terms.is_zero(part);
                let definition = terms.implies(null, empty);
                terms.define(part, definition);
            }
        }
        pointer
    }

    /// The pointer that a parameter or memory on entry holds, given the term for its object.
    pub(super) fn entry_pointer(&mut self, object: Term, ty: Option<PointerType>, holder: Option<Term>) -> Pointer {
        if let Some(known) = self.objects.find(object) {
            return known.pointer;
        }
        let parent = holder.map(|holder| self.objects.get(holder).clone());
        let depth = parent.as_ref().map_or(0, |parent| parent.depth + 1);
        // A recursion over linked nodes would ask for ever more of them.
        let linked = ty.is_some_and(|ty| self.context.linked_types.contains(&ty.target));
        let of_node = parent.as_ref().and_then(|parent| parent.element).is_some_and(|ty| self.context.is_node(ty));
        let depth =
            match (self.context.in_cycle(self.function), of_node && self.context.infers_precondition(self.function)) {
                (true, true) => MAX_DEPTH + 1,
                (true, false) if linked => depth * MAX_DEPTH,
                _ => depth,
            };
        let followed = self.on_entry(object)
            && depth <= MAX_DEPTH
            && parent.as_ref().is_none_or(|parent| matches!(parent.kind, Kind::Entry | Kind::Global(_)));
        let (age, arguments) = (self.prover.terms.age(object), self.prover.terms.children(object));
        let pointer = if followed {
            self.complete(object, &[], &mut |this, part, range| this.symbol(Meaning::PartOf(object, part), range, age))
        } else {
            let shape = Shape { scalar: Scalar::Pointer, start: 0, width: 0 };
            self.complete(object, &arguments, &mut |this, part, range| {
                this.symbol(Meaning::Later(Memory::ENTRY, shape, Some(part)), range, 1)
            })
        };
        let element = ty.map(|ty| ty.target);
        let zone = match (&parent, followed) {
            (Some(parent), false) if !element.is_some_and(|element| self.shares_region(element)) => {
                parent.zone.further()
            }
            _ => self.region_for(element).found_through(parent.map_or(Zone::default(), |parent| parent.zone)),
        };
        if linked {
            match self.objects.node_regions.iter_mut().find(|known| known.own == zone.own) {
                Some(known) => *known = known.union(zone),
                None => self.objects.node_regions.push(zone),
            }
        }
        let zone = self.with_linked(zone, holder, element);
        let kind = holder.filter(|_| !followed).map_or(Kind::Entry, Kind::Reached);
        let mut found = Object {
            array: ty.is_some_and(|ty| ty.array),
            declared: ty,
            depth,
            ..Object::new(kind, pointer, zone, element)
        };
        if followed && holder.is_some() && ty.is_some_and(|ty| ty.non_null) {
            found.usage.non_null = true;
            let non_null = self.prover.terms.nonzero(object);
            self.prover.terms.define(object, non_null);
        }
        self.objects.add(found)
    }

    /// Pointers to one type may alias where the precondition is written, and so may linked nodes.
    fn shares_region(&self, element: TypeId) -> bool {
        // A limit on trial must also hold of the calls that are proved by looking into the function.
        !self.context.infers_precondition(self.function)
            || self.context.linked_types.contains(&element)
            || self.context.tried.is_some()
    }

    /// A link that was there on entry may lead to any node of its type that the function was given.
    pub(super) fn with_fellow_nodes(&mut self, zone: Zone, pointee: Option<TypeId>) -> Zone {
        let of_entry = Zone { own: 0, ..zone }.without(Zone::MADE).beyond != 0;
        match pointee.filter(|ty| of_entry && self.context.linked_types.contains(ty)) {
            Some(ty) => zone.union(Zone::region(self.objects.shared_region(ty, None))),
            None => zone,
        }
    }

    pub(super) fn region_for(&mut self, element: Option<TypeId>) -> Zone {
        Zone::region(match element.filter(|&element| self.shares_region(element)) {
            Some(element) => self.objects.shared_region(element, None),
            None => self.objects.new_region(),
        })
    }

    /// A pointer to anywhere in the zone, or null.
    pub(super) fn unknown_pointer(&mut self, zone: Zone, valid: bool, element: Option<TypeId>) -> Pointer {
        // An empty zone would not meet itself.
        let zone = if zone == Zone::default() { Zone::UNNAMED } else { self.with_fellow_nodes(zone, element) };
        let object = self.prover.terms.fresh(Interval::new(0, 2 * FIRST_MADE));
        let pointer = self.complete(object, &[], &mut |this, _, range| this.prover.terms.symbol(range));
        self.objects.add(Object::new(Kind::Unknown { valid }, pointer, zone, element))
    }

    /// What memory holds at `at` after the event, of which nothing is known.
    pub(super) fn unknown_content(&mut self, memory: Memory, probe: Probe) -> Value {
        let Probe { at, shape, .. } = probe;
        let (entry, arguments) = (*self.log.entry(memory), [at.object, at.offset]);
        let range = if shape.scalar == Scalar::Pointer { Interval::new(0, 2 * FIRST_MADE) } else { shape.range() };
        let symbol = self.symbol(Meaning::Later(memory, shape, None), range, entry.age);
        if matches!(entry.event, super::Event::Scramble { how, .. } | super::Event::ScrambleZone(how) if how.external) {
            self.objects.external.insert(symbol);
        }
        let content = self.prover.terms.apply(symbol, &arguments);
        if shape.scalar != Scalar::Pointer {
            return Value::Number(content);
        }
        let pointer = self.complete(content, &arguments, &mut |this, part, range| {
            this.symbol(Meaning::Later(memory, shape, Some(part)), range, entry.age)
        });
        let zone = self.log.reach(self.objects.get(at.object).zone);
        let zone = self.with_fellow_nodes(zone, probe.pointer_type.map(|ty| ty.target));
        let known = self.objects.find(content).map(|object| object.zone);
        let element = probe.pointer_type.map(|ty| ty.target);
        self.objects.add(Object::new(Kind::Unknown { valid: false }, pointer, zone, element));
        // A read in a later iteration may find more stored there.
        let object = self.objects.get_mut(content);
        object.zone = object.zone.union(zone);
        if known.is_none() {
            self.draw(pointer, memory, probe);
        }
        Value::Pointer(pointer)
    }

    pub(super) fn make_object(&mut self, size: Term, element: Option<TypeId>, heap: bool, read_only: bool) -> Pointer {
        let number = FIRST_MADE + self.objects.made;
        let zone = self.objects.zone_of_next(1);
        self.objects.made += 1;
        self.objects.has_untyped_blocks |= heap;
        self.objects.made_regions += 1;
        let pointer = Pointer { object: self.prover.terms.int(number), high: size, ..Pointer::NULL };
        let kind = Kind::Made { heap, read_only, age: self.prover.terms.now() };
        self.objects.add(Object::new(kind, pointer, zone, element))
    }

    pub fn function_pointer(&mut self, id: FunctionId) -> Pointer {
        let pointer = Pointer { object: self.prover.terms.int(FIRST_FUNCTION + i128::from(id.0)), ..Pointer::NULL };
        self.log.link(Zone::CODE, Zone::STATICS);
        self.objects.add(Object::new(Kind::Function(id), pointer, Zone::CODE, None))
    }

    pub(super) fn hardware(&mut self, address: Term) -> Pointer {
        let (terms, most) = (&mut self.prover.terms, 1 << 65);
        let whole =
            Pointer { object: terms.int(HARDWARE), offset: Term::ZERO, low: terms.int(-most), high: terms.int(most) };
        Pointer { offset: address, ..self.objects.add(Object::new(Kind::Hardware, whole, Zone::default(), None)) }
    }
}
