//! Variables of static storage as objects, and the links that the program makes between them.

use super::{Executor, Kind, Meaning, Object, Pointer, Zone};
use crate::ir::{Expr, GlobalId, TypeId, TypeKind};
use crate::logic::{Interval, Term};
use crate::verify::kept::Limit;

impl Executor<'_> {
    pub fn global(&mut self, id: GlobalId) -> Pointer {
        let object = self.prover.terms.int(1 + i128::from(id.0));
        if let Some(known) = self.objects.find(object) {
            return known.pointer;
        }
        let global = self.program.global(id);
        let high = match global.size {
            Some(size) => self.prover.terms.int(size.into()),
            None => self.apply(Meaning::Size(id), Interval::new(0, self.max_size()), 1, &[]),
        };
        let mut element = global.ty;
        while let TypeKind::Array { element: inner, .. } = self.program.ty(element).kind {
            element = inner;
        }
        let zone = if self.is_constant(id) {
            Zone::CONSTANTS
        } else if global.is_static {
            self.region_for(Some(element).filter(|_| global.address_escapes)).found_through(Zone::STATICS)
        } else {
            self.region_for(Some(element)).found_through(Zone::EXTERNALS)
        };
        let is_exposed = global.is_led_to_externally && self.heeds_links();
        let zone = if is_exposed { zone.found_through(Zone::EXPOSED) } else { zone };
        let pointer = self.objects.add(Object::new(
            Kind::Global(id),
            Pointer { object, high, ..Pointer::NULL },
            zone,
            Some(element),
        ));
        if self.starts_as_initialised(id) {
            for initial in global.initialiser.iter().flatten().filter(|initial| !matches!(initial.value, Expr::Int(_)))
            {
                initial.value.walk(&mut |part| {
                    let target = self.zone_at(part);
                    self.log.link(zone, target);
                });
            }
        } else {
            let targets = self.zone_led_to(id, |_| true);
            self.log.link(zone, targets);
        }
        pointer
    }

    /// `main` makes the links between variables itself. What rests on an interrupt's pointer lists the assumption that it
    /// leads to no variable that is used by name.
    fn heeds_links(&self) -> bool {
        !self.context.starts_program(self.function)
            && !self.context.tried.iter().flatten().any(|it| it.limit == Limit::Valid)
    }

    /// That of all to which the program makes the variable lead, by pointers to the `wanted` types.
    fn zone_led_to(&mut self, holder: GlobalId, wanted: impl Fn(TypeId) -> bool) -> Zone {
        let heeded = self.heeds_links();
        let links = self.program.global(holder).leads_to.iter().filter(|link| heeded && wanted(link.0));
        links.fold(Zone::default(), |zone, link| zone.union(self.zone_at(&link.1)))
    }

    /// Empty unless it is the address of a variable or a function.
    fn zone_at(&mut self, address: &Expr) -> Zone {
        let pointer = match *address {
            Expr::Global(id) => self.global(id),
            Expr::Function(id) => self.function_pointer(id),
            _ => return Zone::default(),
        };
        self.objects.get(pointer.object).zone
    }

    /// The zone of a pointer that `holder` has on entry, with that of each variable which the program may aim it at.
    pub(super) fn with_linked_variables(&mut self, zone: Zone, holder: Option<Term>, element: Option<TypeId>) -> Zone {
        let Some(variable) = self.variable_before(holder) else { return zone };
        let targets = self.zone_led_to(variable, |pointee| Some(pointee) == element);
        let is_exposed = targets.meets(Zone::EXTERNALS.union(Zone::EXPOSED).further());
        let zone = Zone { own: zone.own | targets.own, ..zone };
        if is_exposed { zone.found_through(Zone::EXPOSED) } else { zone }
    }

    /// The object, the one in which the pointer to it was found on entry, and so on.
    pub(super) fn way_to(&self, object: Option<Term>) -> impl Iterator<Item = Term> {
        std::iter::successors(object, |&object| {
            matches!(self.meaning(object), Some(Meaning::Content(..))).then(|| self.prover.terms.children(object)[0])
        })
    }

    /// The variable from which an object was found on entry.
    pub(super) fn variable_before(&self, object: Option<Term>) -> Option<GlobalId> {
        if let Kind::Global(id) = self.objects.find(self.way_to(object).last()?)?.kind { Some(id) } else { None }
    }
}
