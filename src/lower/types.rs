//! C's types, with their qualifiers and the sizes that the target gives them.

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::rc::Rc;

use crate::frontend::{Layout, Rank, Target};
use crate::ir::{Bits, FloatType, IntType, RegId, SnapshotId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub atomic: bool,
    pub restrict: bool,
    /// eCv's `array`.
    pub array: bool,
    /// An eCv pointer that is not marked `null`, or a value that is known to be an address.
    pub non_null: bool,
    /// Listed in `wrapping-types`.
    pub wrapping: bool,
    pub ghost: bool,
    /// For a struct value in a specification: the state in which its bytes are read, if not the current one.
    pub as_of: Option<SnapshotId>,
    /// Of a scalar.
    pub invariant: Option<InvariantId>,
    /// It has an `invariant` that is not modelled, or is a function pointer with clauses.
    pub constrained: bool,
    /// From `aligned` on a typedef; 0 for the natural alignment.
    pub align: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvariantId(pub u32);

#[derive(Clone, Debug)]
pub struct Ty {
    pub kind: Kind,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Int(Integer),
    Float(Real),
    Pointer(Rc<Ty>, Layout),
    Array(Rc<Ty>, Length),
    Record(Rc<Record>),
    Function(Rc<Signature>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grade {
    Bool,
    Standard(Rank),
    /// eCv's `integer`.
    Unbounded,
}

#[derive(Clone, Copy, Debug)]
pub struct Integer {
    pub grade: Grade,
    pub signed: bool,
    /// `char`, as opposed to `signed char` and `unsigned char`.
    pub plain_char: bool,
    pub size: u8,
    pub align: u8,
    /// The lowest and highest constant of an enumeration.
    pub enumeration: Option<(i64, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precision {
    Float,
    Double,
    LongDouble,
    Quad,
}

#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub precision: Precision,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u64),
    /// `[]`.
    Unknown,
    /// The register holds the number of elements.
    Variable(RegId),
    /// Variable, and written where nothing is evaluated, as in a prototype.
    Unevaluated,
}

#[derive(Debug)]
pub struct Record {
    pub union: bool,
    /// `struct tag`, or the first typedef of an unnamed one.
    pub name: OnceCell<String>,
    /// A type whose values are copied but never looked into: complex numbers, vectors, `va_list`.
    pub opaque: bool,
    pub body: OnceCell<RecordBody>,
    pub invariant: Cell<Option<InvariantId>>,
}

#[derive(Debug)]
pub struct RecordBody {
    pub fields: Vec<Field>,
    pub layout: Layout,
    /// The other fields are for specifications alone.
    pub real_count: usize,
    /// The compiler's, where it differs because of such fields.
    pub real_layout: Option<Layout>,
    /// The sum of [`Ty::parts`] over the fields.
    pub parts: u64,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub offset: u64,
    pub ty: Ty,
    pub bits: Option<Bits>,
}

#[derive(Debug)]
pub struct Signature {
    pub result: Ty,
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    /// False for `()`, which says nothing about the parameters.
    pub prototyped: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    /// Where the name is declared, as an offset in its unit.
    pub position: usize,
    pub ty: Ty,
    pub out: bool,
    /// In bytes, where it is declared as an array of fixed length.
    pub array_size: Option<u64>,
}

impl Integer {
    pub const BOOL: Integer =
        Integer { grade: Grade::Bool, signed: false, plain_char: false, size: 1, align: 1, enumeration: None };
    pub const UNBOUNDED: Integer = Integer { grade: Grade::Unbounded, signed: true, size: 32, ..Integer::BOOL };

    pub fn standard(target: &Target, rank: Rank, signed: bool) -> Integer {
        let Layout { size, align } = target.integer(rank);
        Integer { grade: Grade::Standard(rank), signed, size: size as u8, align: align as u8, ..Integer::BOOL }
    }

    pub fn plain_char(target: &Target) -> Integer {
        Integer { plain_char: true, ..Integer::standard(target, Rank::Char, target.char_signed) }
    }

    /// The type that the compiler picks for a width, or else the widest.
    pub fn of_size(target: &Target, size: u64, signed: bool) -> Integer {
        let ranks = [Rank::Char, Rank::Int, Rank::Short, Rank::Long, Rank::LongLong];
        let rank = ranks.into_iter().find(|&rank| target.integer(rank).size == size);
        Integer::standard(target, rank.unwrap_or(Rank::Int128), signed)
    }

    pub fn range(self) -> IntType {
        match self.grade {
            Grade::Bool => IntType { bits: 1, signed: false },
            Grade::Standard(_) => IntType { bits: self.size * 8, signed: self.signed },
            Grade::Unbounded => IntType::UNBOUNDED,
        }
    }

    pub fn identity(self) -> (Grade, bool, bool) {
        (self.grade, self.signed, self.plain_char)
    }

    pub fn promoted(self, target: &Target) -> Integer {
        if self.grade >= Grade::Standard(Rank::Int) {
            return self;
        }
        Integer::standard(target, Rank::Int, self.signed || u64::from(self.size) < target.int.size)
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Integer, target: &Target) -> Integer {
        let (a, b) = (self.promoted(target), other.promoted(target));
        let (high, low) = if a.grade >= b.grade { (a, b) } else { (b, a) };
        Integer { signed: high.signed && (low.signed || high.size > low.size), enumeration: None, ..high }
    }
}

impl Real {
    pub fn new(target: &Target, precision: Precision) -> Real {
        let layout = match precision {
            Precision::Float => target.float,
            Precision::Double => target.double,
            Precision::LongDouble => target.long_double,
            Precision::Quad => Layout { size: 16, align: 16 },
        };
        Real { precision, layout }
    }

    pub fn format(self) -> FloatType {
        match self.layout.size {
            4 => FloatType::Single,
            8 => FloatType::Double,
            _ => FloatType::Extended,
        }
    }
}

impl Record {
    pub fn fields(&self) -> &[Field] {
        self.body.get().map_or(&[], |body| &body.fields)
    }

    /// The indices that lead to a member, through anonymous structs and unions.
    pub fn find(&self, name: &str) -> Option<Vec<usize>> {
        self.fields().iter().enumerate().find_map(|(index, field)| {
            if !field.name.is_empty() {
                return (field.name == name).then(|| vec![index]);
            }
            let mut path = field.ty.record()?.find(name)?;
            path.insert(0, index);
            Some(path)
        })
    }
}

impl Field {
    /// The bytes that it touches.
    pub fn size(&self) -> u64 {
        self.ty.bytes_touched(self.bits)
    }
}

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Ty {
        Ty { kind, qualifiers: Qualifiers::default() }
    }
}

impl From<Integer> for Ty {
    fn from(integer: Integer) -> Ty {
        Kind::Int(integer).into()
    }
}

impl From<Real> for Ty {
    fn from(real: Real) -> Ty {
        Kind::Float(real).into()
    }
}

impl Ty {
    pub fn void() -> Ty {
        Kind::Void.into()
    }

    pub fn opaque(name: String, layout: Layout) -> Ty {
        let body = RecordBody { fields: Vec::new(), layout, real_count: 0, real_layout: None, parts: 0 };
        Kind::Record(Rc::new(Record {
            union: false,
            name: name.into(),
            opaque: true,
            body: body.into(),
            invariant: Cell::default(),
        }))
        .into()
    }

    pub fn pointer(self, target: &Target) -> Ty {
        Kind::Pointer(Rc::new(self), target.pointer).into()
    }

    pub fn array(self, length: Length) -> Ty {
        Kind::Array(Rc::new(self), length).into()
    }

    pub fn integer(&self) -> Option<Integer> {
        if let Kind::Int(integer) = self.kind { Some(integer) } else { None }
    }

    pub fn real(&self) -> Option<Real> {
        if let Kind::Float(real) = self.kind { Some(real) } else { None }
    }

    pub fn pointee(&self) -> Option<&Ty> {
        if let Kind::Pointer(target, _) = &self.kind { Some(target) } else { None }
    }

    pub fn element(&self) -> Option<&Ty> {
        if let Kind::Array(element, _) = &self.kind { Some(element) } else { None }
    }

    pub fn length(&self) -> Option<Length> {
        if let Kind::Array(_, length) = self.kind { Some(length) } else { None }
    }

    pub fn record(&self) -> Option<&Rc<Record>> {
        if let Kind::Record(record) = &self.kind { Some(record) } else { None }
    }

    pub fn signature(&self) -> Option<&Rc<Signature>> {
        if let Kind::Function(signature) = &self.kind { Some(signature) } else { None }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_bool(&self) -> bool {
        self.integer().is_some_and(|integer| integer.grade == Grade::Bool)
    }

    pub fn is_pointer(&self) -> bool {
        self.pointee().is_some()
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::Int(_) | Kind::Float(_) | Kind::Pointer(..))
    }

    /// Whether both are integers, both pointers, and so on.
    pub fn is_same_kind(&self, other: &Ty) -> bool {
        std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind)
    }

    pub fn is_opaque(&self) -> bool {
        self.record().is_some_and(|record| record.opaque)
    }

    /// The type of the same value, once it has been taken out of `old` or `prev`.
    pub fn read_at(mut self, snapshot: SnapshotId) -> Ty {
        if self.record().is_some() {
            self.qualifiers.as_of.get_or_insert(snapshot);
        }
        self
    }

    pub fn is_current_struct(&self) -> bool {
        self.record().is_some() && self.qualifiers.as_of.is_none()
    }

    /// `_ecv_seq<T>`.
    pub fn is_sequence(&self) -> bool {
        self.record().is_some_and(|it| it.opaque && it.name.get().is_some_and(|name| name.starts_with("_ecv_seq<")))
    }

    /// Those of an object of this type and of its parts.
    pub fn invariants(&self) -> Vec<InvariantId> {
        match &self.kind {
            Kind::Array(element, _) => element.invariants(),
            Kind::Record(record) => record
                .invariant
                .get()
                .into_iter()
                .chain(record.fields().iter().flat_map(|it| it.ty.invariants()))
                .collect(),
            _ => self.qualifiers.invariant.into_iter().collect(),
        }
    }

    /// All that annotations add to the type and to what it points to: each invariant, and `None` for hidden parts.
    pub fn rules(&self) -> Vec<Option<InvariantId>> {
        let mut rules: Vec<_> = self.invariants().into_iter().map(Some).collect();
        rules.extend(self.has_hidden_part().then_some(None));
        rules.extend(self.pointee().into_iter().flat_map(Ty::rules));
        if let Some(signature) = self.signature() {
            let types = signature.parameters.iter().map(|parameter| &parameter.ty).chain([&signature.result]);
            rules.extend(types.flat_map(Ty::rules));
        }
        rules
    }

    /// Whether [`Self::rules`] differ. Code that sees a struct as incomplete cannot break its invariant.
    pub fn differs_in_rules(&self, other: &Ty) -> bool {
        let is_incomplete = |ty: &Ty| ty.record().is_some_and(|record| record.body.get().is_none());
        match (&self.kind, &other.kind) {
            (Kind::Pointer(a, _), Kind::Pointer(b, _)) | (Kind::Array(a, _), Kind::Array(b, _)) => {
                self.qualifiers.invariant != other.qualifiers.invariant || a.differs_in_rules(b)
            }
            _ => !is_incomplete(self) && !is_incomplete(other) && self.rules() != other.rules(),
        }
    }

    /// How many types a walk over this one meets. It does not enter a struct through a pointer.
    pub fn parts(&self) -> u64 {
        1 + match &self.kind {
            Kind::Pointer(target, _) if target.record().is_none() => target.parts(),
            Kind::Array(element, _) => element.parts(),
            Kind::Record(record) => record.body.get().map_or(0, |body| body.parts),
            Kind::Function(it) => it.result.parts() + it.parameters.iter().map(|it| it.ty.parts()).sum::<u64>(),
            _ => 0,
        }
    }

    /// Whether each read may give another value.
    pub fn is_shared(&self) -> bool {
        self.qualifiers.volatile || self.qualifiers.atomic
    }

    pub fn has_shared_part(&self) -> bool {
        self.is_shared()
            || self.element().is_some_and(Ty::has_shared_part)
            || self.record().is_some_and(|record| record.fields().iter().any(|field| field.ty.has_shared_part()))
    }

    pub fn has_flexible_member(&self) -> bool {
        let last = self.record().and_then(|record| record.fields().last());
        last.is_some_and(|field| matches!(field.ty.length(), Some(Length::Unknown | Length::Fixed(0))))
    }

    /// Whether an object of this type is `const`. An array's qualifiers are its elements'.
    pub fn is_constant(&self) -> bool {
        self.element().map_or(self.qualifiers.constant, Ty::is_constant)
    }

    pub fn has_unevaluated_length(&self) -> bool {
        match &self.kind {
            Kind::Array(_, Length::Unevaluated) => true,
            Kind::Array(inner, _) | Kind::Pointer(inner, _) => inner.has_unevaluated_length(),
            _ => false,
        }
    }

    /// The type of a value that is read from an object of this type.
    pub fn unqualified(&self) -> Ty {
        let Qualifiers { array, non_null, wrapping, as_of, .. } = self.qualifiers;
        Ty {
            kind: self.kind.clone(),
            qualifiers: Qualifiers { array, non_null, wrapping, as_of, ..Qualifiers::default() },
        }
    }

    /// Changes the qualifiers, which for an array are those of its elements.
    pub fn qualified(mut self, change: impl FnOnce(&mut Qualifiers)) -> Ty {
        match &mut self.kind {
            Kind::Array(element, _) => *element = Rc::new(Ty::clone(element).qualified(change)),
            _ => change(&mut self.qualifiers),
        }
        self
    }

    /// `None` where it is incomplete or has a variable length. GNU C gives `void` and functions 1.
    pub fn size(&self) -> Option<u64> {
        match &self.kind {
            Kind::Void | Kind::Function(_) => Some(1),
            Kind::Int(integer) => Some(integer.size.into()),
            Kind::Float(Real { layout, .. }) | Kind::Pointer(_, layout) => Some(layout.size),
            Kind::Array(element, Length::Fixed(length)) => element.size()?.checked_mul(*length),
            Kind::Array(..) => None,
            Kind::Record(record) => record.body.get().map(|body| body.layout.size),
        }
    }

    pub fn bytes_touched(&self, bits: Option<Bits>) -> u64 {
        match bits {
            Some(Bits { start, width }) => (u64::from(start) + u64::from(width)).div_ceil(8),
            None => self.size().unwrap_or(0),
        }
    }

    pub fn align(&self) -> u64 {
        if self.qualifiers.align != 0 {
            return self.qualifiers.align.into();
        }
        let natural = match &self.kind {
            Kind::Void | Kind::Function(_) => 1,
            Kind::Int(integer) => integer.align.into(),
            Kind::Float(Real { layout, .. }) | Kind::Pointer(_, layout) => layout.align,
            Kind::Array(element, _) => element.align(),
            Kind::Record(record) => record.body.get().map_or(1, |body| body.layout.align),
        };
        match self.size() {
            Some(size @ (2 | 4 | 8 | 16)) if self.qualifiers.atomic => natural.max(size),
            _ => natural,
        }
    }

    /// C's compatibility, leaving aside the outermost qualifiers.
    pub fn is_compatible(&self, other: &Ty) -> bool {
        let standard = |ty: &Ty| (ty.qualifiers.constant, ty.qualifiers.volatile, ty.qualifiers.atomic);
        match (&self.kind, &other.kind) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Int(a), Kind::Int(b)) => {
                a.identity() == b.identity() && a.enumeration.zip(b.enumeration).is_none_or(|(a, b)| a == b)
            }
            (Kind::Float(a), Kind::Float(b)) => a.precision == b.precision,
            (Kind::Pointer(a, _), Kind::Pointer(b, _)) => standard(a) == standard(b) && a.is_compatible(b),
            (Kind::Array(a, m), Kind::Array(b, n)) => {
                a.is_compatible(b) && !matches!((m, n), (Length::Fixed(m), Length::Fixed(n)) if m != n)
            }
            (Kind::Record(a), Kind::Record(b)) => Rc::ptr_eq(a, b) || a.opaque && b.opaque && a.name == b.name,
            (Kind::Function(a), Kind::Function(b)) => {
                let same_parameters = a.variadic == b.variadic
                    && a.parameters.len() == b.parameters.len()
                    && a.parameters.iter().zip(&b.parameters).all(|(a, b)| a.ty.is_compatible(&b.ty));
                a.result.is_compatible(&b.result) && (same_parameters || !a.prototyped || !b.prototyped)
            }
            _ => false,
        }
    }

    /// Whether a declaration with this type says no less than one with `earlier`.
    pub fn refines(&self, earlier: &Ty) -> bool {
        match (&self.kind, &earlier.kind) {
            (Kind::Array(_, Length::Unknown), Kind::Array(..)) => false,
            (Kind::Function(new), Kind::Function(old)) => new.prototyped || !old.prototyped,
            _ => true,
        }
    }

    fn spell(&self, inner: String) -> String {
        let grouped = || if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        let base = match &self.kind {
            Kind::Pointer(target, _) => return target.spell(format!("*{inner}")),
            Kind::Array(element, Length::Fixed(length)) => return element.spell(format!("{}[{length}]", grouped())),
            Kind::Array(element, _) => return element.spell(format!("{}[]", grouped())),
            Kind::Function(signature) => {
                let mut list: Vec<_> = signature.parameters.iter().map(|parameter| parameter.ty.to_string()).collect();
                list.extend(signature.variadic.then(|| "...".to_owned()));
                list.extend((list.is_empty() && signature.prototyped).then(|| "void".to_owned()));
                return signature.result.spell(format!("{}({})", grouped(), list.join(", ")));
            }
            Kind::Void => "void".to_owned(),
            Kind::Int(integer) => integer.to_string(),
            Kind::Float(real) => ["float", "double", "long double", "_Float128"][real.precision as usize].to_owned(),
            Kind::Record(record) => match record.name.get() {
                Some(name) => name.clone(),
                None => format!("{} {{...}}", if record.union { "union" } else { "struct" }),
            },
        };
        if inner.is_empty() || inner.starts_with('[') { base + &inner } else { format!("{base} {inner}") }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rank = match self.grade {
            Grade::Bool => return out.write_str("_Bool"),
            Grade::Unbounded => return out.write_str("integer"),
            Grade::Standard(rank) => rank,
        };
        let sign = match (self.plain_char, self.signed) {
            (false, false) => "unsigned ",
            (false, true) if rank == Rank::Char => "signed ",
            _ => "",
        };
        write!(out, "{sign}{}", ["char", "short", "int", "long", "long long", "__int128"][rank as usize])
    }
}

/// As a cast spells it, without qualifiers.
impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spell(String::new()))
    }
}
