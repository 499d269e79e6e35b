//! The names of pointers, and of places in memory.

use super::{Binding, Printer, Text};
use crate::ir::{Field, TypeId, TypeKind};
use crate::logic::{Linear, Term};
use crate::verify::symbolic::{Kind, Meaning, Part, Scalar, Shape};

impl Printer<'_, '_> {
    pub fn lvalue(&mut self, object: Term, offset: Term, shape: Shape) -> Option<String> {
        Some(self.place(object, offset, Some(shape))?.0)
    }

    pub fn pointer_name(&mut self, object: Term) -> Option<String> {
        Some(self.root(object)?.at(Binding::Postfix))
    }

    pub fn pointer_text(&mut self, object: Term, offset: Term) -> Option<String> {
        Some(self.address(object, offset)?.0)
    }

    pub fn element_size(&self, object: Term) -> i128 {
        let element = self.run.objects.find(object).and_then(|found| {
            if self.variable_type(object).is_some() { found.element } else { found.view.or(found.element) }
        });
        element.map_or(1, |ty| i128::from(self.run.program.ty(ty).size).max(1))
    }

    /// The pointer by which the object was found; for a variable, the variable.
    fn root(&mut self, object: Term) -> Option<Text> {
        let program = self.run.program;
        match (self.run.objects.find(object)?.kind, self.run.meaning(object)) {
            (Kind::Global(id), _) => Some(Text::name(program.global(id).name.clone())),
            (Kind::Function(id), _) => Some(Text::name(program.function(id).name.clone())),
            (Kind::Made { .. }, _) => {
                self.run.objects.names.get(&object).filter(|name| !name.is_empty()).cloned().map(Text::name)
            }
            (_, Some(Meaning::Parameter(register))) => {
                let name = &program.function(self.run.function).register(register).name;
                Some(Text::name(if name.is_empty() { "result" } else { name }))
            }
            (_, Some(Meaning::Content(_, shape))) => {
                let at = self.run.prover.terms.children(object);
                self.content(at[0], at[1], shape)
            }
            _ => None,
        }
    }

    /// The same, as the struct that the function takes it to be.
    fn viewed_root(&mut self, object: Term) -> Option<Text> {
        let (root, view) = (self.root(object)?, self.run.objects.find(object)?.view);
        Some(match view.filter(|_| self.variable_type(object).is_none()) {
            Some(view) => {
                Text(format!("({} *){}", self.run.program.ty(view).name, root.at(Binding::Prefix)), Binding::Prefix)
            }
            None => root,
        })
    }

    /// The type of the variable that the object is, if it is one.
    fn variable_type(&self, object: Term) -> Option<TypeId> {
        let found = self.run.objects.find(object)?;
        match found.kind {
            Kind::Global(id) => Some(self.run.program.global(id).ty),
            _ if found.private => found.element,
            _ => self.run.objects.declared_types.get(&object).copied(),
        }
    }

    /// The object's pointer, cast so that it counts in bytes unless it may count `in_elements`.
    pub(super) fn counted_pointer(&mut self, object: Term, in_elements: bool) -> Option<Text> {
        let variable =
            self.variable_type(object).filter(|&ty| !matches!(self.run.program.ty(ty).kind, TypeKind::Array { .. }));
        let root = if in_elements { self.viewed_root(object)? } else { self.root(object)? };
        let root = if variable.is_some() { Text(format!("&{}", root.0), Binding::Prefix) } else { root };
        Some(if in_elements || self.element_size(object) == 1 {
            root
        } else {
            Text(format!("(const char *){}", root.at(Binding::Prefix)), Binding::Prefix)
        })
    }

    fn distance(&mut self, object: Term, offset: Term) -> Option<Linear> {
        let start = self.run.objects.find(object)?.pointer.offset;
        let distance = self.run.prover.terms.sub(offset, start);
        Some(self.run.prover.terms.linear(distance))
    }

    pub(super) fn address(&mut self, object: Term, offset: Term) -> Option<Text> {
        if object == Term::ZERO {
            return Some(Text::name("NULL"));
        }
        let (distance, size) = (self.distance(object, offset)?, self.element_size(object));
        let (index, rest) = divide(&distance, size);
        if rest != Linear::default() {
            return self.place(object, offset, None).map(|place| Text(format!("&{}", place.0), Binding::Prefix));
        }
        let root = self.counted_pointer(object, true)?;
        Some(if index == Linear::default() {
            root
        } else {
            Text(format!("{} + {}", root.at(Binding::Sum), self.sum(&index)?.at(Binding::Product)), Binding::Sum)
        })
    }

    /// What the place held on entry.
    pub(super) fn content(&mut self, object: Term, offset: Term, shape: Shape) -> Option<Text> {
        let written = self.run.objects.find(object)?.usage.touched.iter().any(|touch| touch.1);
        let outer = self.after_entry;
        let changed = outer && written && self.run.may_have_changed(object, offset, shape);
        self.after_entry &= !changed;
        let place = self.place(object, offset, Some(shape));
        self.after_entry = outer;
        if changed { Some(Text::name(format!("old({})", place?.0))) } else { place }
    }

    /// With no shape, any place that starts there.
    fn place(&mut self, object: Term, offset: Term, shape: Option<Shape>) -> Option<Text> {
        let (root, distance, found) =
            (self.viewed_root(object)?, self.distance(object, offset)?, self.run.objects.find(object)?);
        let typed = match (self.variable_type(object), found.view.or(found.element)) {
            (Some(ty), _) => self.path(ty, distance.clone(), shape).map(|path| Text::name(format!("{}{path}", root.0))),
            (None, Some(element)) => {
                let indexed = found.array || found.usage.room == 0;
                let (index, rest) = divide(&distance, self.element_size(object));
                let (root, first) = (root.at(Binding::Postfix), index == Linear::default());
                match self.path(element, rest, shape) {
                    Some(path) if first && path.starts_with('.') => Some(Text::name(format!("{root}->{}", &path[1..]))),
                    Some(path) if first && !indexed && path.is_empty() => {
                        Some(Text(format!("*{root}"), Binding::Prefix))
                    }
                    Some(path) => Some(Text::name(format!("{root}[{}]{path}", self.sum(&index)?.0))),
                    None => None,
                }
            }
            (None, None) => None,
        };
        typed.or_else(|| {
            let ty = self.run.context.type_of(shape.filter(|shape| shape.bits().is_none())?, None)?;
            let name = if shape?.scalar == Scalar::Pointer { "void *" } else { &self.run.program.ty(ty).name };
            let (index, rest) = divide(&distance, shape?.size());
            let root = self.counted_pointer(object, true)?.at(Binding::Prefix);
            Some(match rest == Linear::default() {
                true => Text::name(format!("(({name} *){root})[{}]", self.sum(&index)?.0)),
                false => Text(
                    format!("*({name} *)((char *){root} + {})", self.sum(&distance)?.at(Binding::Product)),
                    Binding::Prefix,
                ),
            })
        })
    }

    /// The members and indices that lead to the place within a value of the type.
    fn path(&mut self, ty: TypeId, distance: Linear, shape: Option<Shape>) -> Option<String> {
        let program = self.run.program;
        match &program.ty(ty).kind {
            _ if shape.is_none() && distance == Linear::default() => Some(String::new()),
            TypeKind::Array { element, .. } => {
                let (index, rest) = divide(&distance, i128::from(program.ty(*element).size).max(1));
                Some(format!("[{}]{}", self.sum(&index)?.0, self.path(*element, rest, shape)?))
            }
            TypeKind::Record { fields, .. } => {
                let size = |field: &Field| i128::from(program.ty(field.ty).size);
                let gap = |field: &Field| {
                    let within = distance.constant - i128::from(field.offset);
                    if within < 0 {
                        -within
                    } else if size(field) == 0 {
                        0
                    } else {
                        (within - size(field) + 1).max(0)
                    }
                };
                let mut near: Vec<&Field> =
                    fields.iter().filter(|field| gap(field) == 0 || !distance.parts.is_empty()).collect();
                near.sort_by_key(|field| gap(field));
                near.into_iter().find_map(|field| {
                    let within = Linear { constant: distance.constant - i128::from(field.offset), ..distance.clone() };
                    let rest = match field.bits {
                        Some(_) => (within == Linear::default()
                            && shape == Some(Shape::of(program, field.ty, field.bits)))
                        .then(String::new)?,
                        None => self.path(field.ty, within, shape)?,
                    };
                    Some(if field.name.is_empty() { rest } else { format!(".{}{rest}", field.name) })
                })
            }
            TypeKind::Void | TypeKind::Function => None,
            _ => (distance == Linear::default() && shape == Some(Shape::of(program, ty, None))).then(String::new),
        }
    }

    /// The formula with one name for each test that two pointers are equal, in place of the tests of their parts.
    pub(super) fn with_equal_pointers(&mut self, mut formula: Term) -> Term {
        if !self.run.prover.terms.is_formula(formula) {
            return formula;
        }
        let tests = crate::verify::infer::comparisons(&self.run.prover.terms, [formula], 32);
        for &same_object in &tests {
            let linear = self.run.prover.terms.linear(self.run.prover.terms.children(same_object)[0]);
            let (&[(a, 1), (b, -1)], 0) = (&linear.parts[..], linear.constant) else { continue };
            let (Some(first), Some(second)) = (self.run.objects.find(a), self.run.objects.find(b)) else { continue };
            let (terms, offsets) = (&mut self.run.prover.terms, (first.pointer.offset, second.pointer.offset));
            let same_place = terms.equal(offsets.0, offsets.1);
            if !tests.contains(&same_place) {
                continue;
            }
            let nulls = [terms.is_zero(a), terms.is_zero(b)];
            let (null, at_place) = (terms.any(nulls), terms.or(nulls[0], same_place));
            let (equal, name) = (terms.and(same_object, at_place), terms.fresh(crate::logic::Interval::BIT));
            let named = terms.nonzero(name);
            let given = |terms: &mut crate::logic::Terms, equal| {
                terms.substitute(formula, &mut [(same_object, equal), (same_place, Term::TRUE)].into_iter().collect())
            };
            let (expanded, shortened) = (given(terms, equal), given(terms, named));
            let agrees = terms.choose(formula, expanded, Term::FALSE);
            let neither = terms.any([formula, expanded]);
            let neither = terms.not(neither);
            let faithful = terms.any([agrees, neither, null]);
            let texts = self.pointer_text(a, offsets.0).zip(self.pointer_text(b, offsets.1));
            if let Some((a, b)) = texts.filter(|_| self.run.prover.follows(crate::logic::Path::ROOT, faithful)) {
                self.names.insert(named, Text(format!("{a} == {b}"), Binding::Comparison));
                self.names.insert(self.run.prover.terms.not(named), Text(format!("{a} != {b}"), Binding::Comparison));
                formula = shortened;
            }
        }
        formula
    }

    /// A comparison that is about pointers and not about numbers; within, `None` if it cannot be said.
    pub(super) fn about_pointers(&mut self, linear: &Linear, op: &str) -> Option<Option<Text>> {
        let compared = |text: Option<String>| Some(text.map(|text| Text(text, Binding::Comparison)));
        let called = |negated: bool, name: &str, argument: Option<Text>| {
            Some(argument.map(|argument| {
                Text(format!("{}{name}({})", if negated { "!" } else { "" }, argument.0), Binding::Prefix)
            }))
        };
        for &(atom, factor) in &linear.parts {
            let arguments = self.run.prover.terms.children(atom);
            match self.run.meaning(atom) {
                Some(Meaning::Freeable) => {
                    return called(factor > 0, "isHeapBlock", self.address(arguments[0], arguments[1]));
                }
                Some(Meaning::StringLength(_)) if op == "<=" => {
                    let terms = &mut self.run.prover.terms;
                    let room = terms.sub(arguments[2], arguments[1]);
                    let (ended, whole) = (terms.less(atom, room), terms.sum(linear.clone()));
                    let whole = terms.at_most_zero(whole);
                    if whole == ended || whole == terms.not(ended) {
                        return called(whole != ended, "isNullTerminated", self.address(arguments[0], arguments[1]));
                    }
                }
                _ => {}
            }
        }
        linear
            .parts
            .iter()
            .find(|part| self.run.objects.find(part.0).is_some() && !self.names.contains_key(&part.0))?;
        match (&linear.parts[..], linear.constant) {
            (&[(object, 1)], 0) => {
                compared(self.root(object).map(|root| format!("{} == NULL", root.at(Binding::Prefix))))
            }
            (&[(object, -1)], 1) if op == "<=" => {
                compared(self.root(object).map(|root| format!("{} != NULL", root.at(Binding::Prefix))))
            }
            (&[(a, 1), (b, -1)], 0) if op != "<=" => {
                compared(self.pointer_name(a).zip(self.pointer_name(b)).map(|(a, b)| format!("{a}.base {op} {b}.base")))
            }
            (&[(object, 1)], constant) if op != "<=" => {
                let other = self.run.prover.terms.int(-constant);
                let function = matches!(self.run.objects.find(other).map(|found| found.kind), Some(Kind::Function(_)));
                let pair = self.pointer_name(object).zip(self.counted_pointer(other, true));
                compared(pair.map(|(a, b)| format!("{a}{} {op} {}", if function { "" } else { ".base" }, b.0)))
            }
            _ => Some(None),
        }
    }

    /// Whether a formula speaks of what the pointer leads to, and so is false if that is null.
    pub fn dereferences(&mut self, formula: Term, object: Term) -> bool {
        let leaves = self.run.prover.terms.leaves(formula);
        let through = |&leaf: &Term| match self.run.meaning(leaf) {
            Some(Meaning::PartOf(own, Part::Before | Part::After)) => own == object,
            Some(Meaning::Content(..) | Meaning::StringLength(_)) => self.run.prover.terms.children(leaf)[0] == object,
            _ => false,
        };
        leaves.iter().any(through)
    }
}

/// The whole elements in a distance, and what is left.
fn divide(distance: &Linear, size: i128) -> (Linear, Linear) {
    let (whole, rest): (Vec<_>, Vec<_>) = distance.parts.iter().partition(|part| part.1 % size == 0);
    let parts = whole.into_iter().map(|&(atom, factor)| (atom, factor / size)).collect();
    (
        Linear { constant: distance.constant.div_euclid(size), parts },
        Linear { constant: distance.constant.rem_euclid(size), parts: rest.into_iter().copied().collect() },
    )
}
