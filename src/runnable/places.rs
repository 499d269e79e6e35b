//! Pointers and places in memory, by the user's members and indices where these reach them.

use super::claims::{Printed, Translator};
use super::spelling::{integer, is_name, scalar_type};
use crate::ir::{Access, Binary, Expr, Int, Parameter, RegId, TypeId, TypeKind, Unary};

/// The name that the result has in a function's checks.
pub const RESULT: &str = "surec_result";

/// Stands in a path for a member that only specifications have.
const HIDDEN: &str = "<hidden>";
pub const GHOST_MEMBER: &str = "a ghost member";

/// Where an address starts.
#[derive(Clone)]
pub enum Root {
    Variable(String, TypeId),
    /// With the type that a compiler sees it point to, if that is known.
    Pointer(String, Option<TypeId>),
}

impl Root {
    pub fn pointer(&self) -> String {
        match self {
            Root::Variable(name, _) => format!("(&{name})"),
            Root::Pointer(text, _) => text.clone(),
        }
    }
}

/// A number of bytes: a constant, and multiples of expressions.
#[derive(Clone, Default)]
pub struct Distance {
    constant: Int,
    terms: Vec<(String, Int)>,
}

impl Distance {
    pub fn text(&self) -> String {
        let number = |value| integer(value).unwrap_or_default();
        let term = |(text, factor): &(String, Int)| match *factor {
            Int::ONE => text.clone(),
            factor => format!("{text} * {}", number(factor)),
        };
        let constant = (self.constant != 0 || self.terms.is_empty()).then(|| number(self.constant));
        self.terms.iter().map(term).chain(constant).collect::<Vec<_>>().join(" + ")
    }

    fn is_zero(&self) -> bool {
        self.constant == 0 && self.terms.is_empty()
    }

    /// The whole elements in it, and what is left.
    fn divide(&self, size: u64) -> Option<(Distance, Distance)> {
        let size = Some(Int::from(size)).filter(|&size| size > 0)?;
        let (whole, rest): (Vec<_>, Vec<_>) = self.terms.iter().cloned().partition(|term| term.1 % size == 0);
        let terms = whole.into_iter().map(|(text, factor)| (text, factor / size)).collect();
        let (quotient, remainder) = (self.constant.div_euclid(size), self.constant.rem_euclid(size));
        Some((Distance { constant: quotient, terms }, Distance { constant: remainder, terms: rest }))
    }
}

impl Translator<'_> {
    pub fn target(&self, pointer: TypeId) -> Option<TypeId> {
        match self.sources.program.ty(pointer).kind {
            TypeKind::Pointer(pointer) => Some(pointer.target),
            _ => None,
        }
    }

    pub fn address(&mut self, pointer: &Expr) -> Printed<(Root, Distance)> {
        let program = self.sources.program;
        let root = match pointer {
            Expr::Binary(Binary::Offset, base, bytes) => {
                let (root, mut distance) = self.address(base)?;
                self.add(&mut distance, bytes, Int::ONE)?;
                return Ok((root, distance));
            }
            Expr::Binary(Binary::Narrow, base, _) | Expr::Unary(Unary::Tail, base) => return self.address(base),
            Expr::At(snapshot, inner) if self.is_now(*snapshot) || self.is_result_pointer(inner) => {
                return self.address(inner);
            }
            Expr::At(snapshot, inner) => self.earlier_pointer(*snapshot, inner)?,
            Expr::Reg(id) => self.register_root(*id)?,
            Expr::Result => Root::Pointer(self.result()?, self.function.result.and_then(|ty| self.typed_target(ty))),
            Expr::Null => Root::Pointer("((void *)0)".to_owned(), None),
            Expr::Local(id) => {
                let local = &self.function.body.as_ref().ok_or("a local")?.locals[id.index()];
                Root::Variable(self.variable(&local.name)?, local.ty)
            }
            Expr::Global(id) => match program.global(*id) {
                global if global.name.ends_with('"') => Root::Pointer(global.name.clone(), None),
                global if self.sources.is_ghost(global.loc) => return Err("a ghost variable"),
                global if !is_name(&global.name) => return Err("an unnamed object"),
                global => Root::Variable(self.linked_name(&global.name, global.loc), global.ty),
            },
            Expr::Function(id) => {
                let function = program.function(*id);
                Root::Pointer(format!("((void *){})", self.linked_name(&function.name, function.loc)), None)
            }
            Expr::Load(access) => {
                let (text, ty) = self.place(access)?;
                Root::Pointer(text, ty.and_then(|ty| self.target(ty)))
            }
            Expr::Select(condition, a, b) => {
                let choice = self.choice(condition, |this, is_first| this.bytes(if is_first { a } else { b }))?;
                Root::Pointer(choice, None)
            }
            Expr::Call(function, arguments) => Root::Pointer(self.call(*function, arguments)?, None),
            Expr::Unary(Unary::FromAddress, address) => {
                Root::Pointer(format!("((void *)(__UINTPTR_TYPE__){})", self.number(address)?), None)
            }
            _ => return Err("this kind of pointer"),
        };
        Ok((root, Distance::default()))
    }

    fn typed_target(&self, pointer: TypeId) -> Option<TypeId> {
        self.target(pointer).filter(|_| !self.stands_in)
    }

    fn is_result_pointer(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Reg(id) if self.function.parameters.get(id.index()) == Some(&Parameter::StructResult))
    }

    fn register_root(&mut self, id: RegId) -> Printed<Root> {
        let ty = self.function.register(id).ty;
        Ok(match (self.function.parameters.get(id.index()), self.typed_target(ty)) {
            (Some(Parameter::StructResult), Some(target)) => Root::Variable(self.result()?, target),
            (Some(Parameter::StructCopy), Some(target)) => Root::Variable(self.register(id)?, target),
            (_, target) => Root::Pointer(self.register(id)?, target),
        })
    }

    fn add(&mut self, distance: &mut Distance, bytes: &Expr, factor: Int) -> Printed<()> {
        match bytes {
            Expr::Int(constant) => distance.constant += constant * factor,
            Expr::Binary(Binary::Add, a, b) => {
                self.add(distance, a, factor).and_then(|()| self.add(distance, b, factor))?
            }
            Expr::Binary(Binary::Mul, term, by) if matches!(**by, Expr::Int(_)) => {
                let Expr::Int(by) = **by else { unreachable!() };
                distance.terms.push((self.number(term)?, by * factor));
            }
            _ => distance.terms.push((self.number(bytes)?, factor)),
        }
        Ok(())
    }

    /// A pointer of any type.
    pub fn pointer(&mut self, pointer: &Expr) -> Printed<String> {
        Ok(self.typed_pointer(pointer)?.0)
    }

    /// A pointer that can be compared with any other.
    pub fn bytes(&mut self, pointer: &Expr) -> Printed<String> {
        Ok(format!("(void *){}", self.pointer(pointer)?))
    }

    pub fn typed_pointer(&mut self, pointer: &Expr) -> Printed<(String, Option<TypeId>)> {
        Ok(match self.address(pointer)? {
            (root, distance) if !distance.is_zero() => (moved(&root, &distance), None),
            (Root::Pointer(text, target), _) => (text, target),
            (root @ Root::Variable(_, ty), _) => (root.pointer(), Some(ty)),
        })
    }

    /// An lvalue, and its declared type unless it is reached through a cast.
    pub fn place(&mut self, access: &Access) -> Printed<(String, Option<TypeId>)> {
        let (root, distance) = self.address(&access.pointer)?;
        self.note_read(&root, !distance.terms.is_empty())?;
        let typed = match &root {
            Root::Variable(name, ty) => {
                self.path(*ty, &distance, access).map(|(path, ty)| (format!("{name}{path}"), ty))
            }
            Root::Pointer(text, target) => target.and_then(|target| {
                let (index, rest) = distance.divide(self.sources.program.ty(target).size)?;
                let (path, ty) = self.path(target, &rest, access)?;
                Some(match path.strip_prefix('.').filter(|_| index.is_zero()) {
                    Some(member) => (format!("{text}->{member}"), ty),
                    None => (format!("{text}[{}]{path}", index.text()), ty),
                })
            }),
        };
        match typed {
            Some((text, _)) if text.contains(HIDDEN) => Err(GHOST_MEMBER),
            Some((text, ty)) => Ok((text, Some(ty))),
            None if access.bits.is_some() => Err("a bit-field behind a cast"),
            None => Ok((
                format!("(*({} *){})", scalar_type(self.sources.program, access.ty), moved(&root, &distance)),
                None,
            )),
        }
    }

    /// The members and indices that lead to the access within a value of the type.
    fn path(&self, ty: TypeId, distance: &Distance, access: &Access) -> Option<(String, TypeId)> {
        let program = self.sources.program;
        let wanted = &program.ty(access.ty).kind;
        match &program.ty(ty).kind {
            &TypeKind::Array { element, .. } => {
                let (index, rest) = distance.divide(program.ty(element).size)?;
                self.path(element, &rest, access).map(|(path, ty)| (format!("[{}]{path}", index.text()), ty))
            }
            TypeKind::Record { fields, .. } => fields.iter().find_map(|field| {
                let within = Distance { constant: distance.constant - Int::from(field.offset), ..distance.clone() };
                let size = Int::from(program.ty(field.ty).size);
                let (path, ty) = match field.bits {
                    Some(_) => (field.bits == access.bits && within.is_zero()).then(|| (String::new(), field.ty))?,
                    None if within.constant < 0 || (size > 0 && within.constant >= size) => return None,
                    None => self.path(field.ty, &within, access)?,
                };
                Some((
                    if field.name.is_empty() {
                        path
                    } else {
                        format!(".{}{path}", if field.hidden { HIDDEN } else { &field.name })
                    },
                    ty,
                ))
            }),
            kind => {
                let is_same = kind == wanted || matches!((kind, wanted), (TypeKind::Pointer(_), TypeKind::Pointer(_)));
                (is_same && distance.is_zero() && access.bits.is_none()).then(|| (String::new(), ty))
            }
        }
    }
}

fn moved(root: &Root, distance: &Distance) -> String {
    format!("((char *){} + ({}))", root.pointer(), distance.text())
}
