//! Variables of static storage as objects, and the links that the program makes between them.

use super::{Executor, Kind, Meaning, Object, Pointer, Zone};
use crate::ir::{Expr, GlobalId, Links, TypeId, TypeKind};
use crate::logic::{Interval, Term};
use crate::verify::kept::Limit;

impl<'a> Executor<'a> {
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
        let links = self.links_of(id).filter(|_| zone != Zone::CONSTANTS);
        let zone = links.map_or(zone, |links| self.with_held(zone, links, &links.held_as));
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
                    let target = match *part {
                        Expr::Global(target) => self.global(target),
                        Expr::Function(target) => self.function_pointer(target),
                        _ => return,
                    };
                    self.log.link(zone, self.objects.get(target.object).zone);
                });
            }
        } else if let Some(links) = links {
            self.link_to_group(zone, links);
        }
        pointer
    }

    /// `main` makes the links between variables itself. What rests on an interrupt's pointer lists the assumption that it
    /// leads to no variable that is used by name.
    fn links_of(&self, variable: GlobalId) -> Option<&'a Links> {
        let is_assumed_apart = self.context.tried.iter().flatten().any(|kept| kept.limit == Limit::Valid);
        let links = self.program.global(variable).links.as_ref();
        links.filter(|_| !self.context.starts_program(self.function) && !is_assumed_apart)
    }

    /// Adds the regions that the variables of a group share with the pointers to them, one for each type.
    fn with_held(&mut self, zone: Zone, links: &Links, pointees: &[TypeId]) -> Zone {
        pointees.iter().fold(zone, |zone, &pointee| {
            let zone = zone.union(Zone::region(self.objects.shared_region(pointee, Some(links.group))));
            if links.is_external { zone.found_through(Zone::EXPOSED) } else { zone }
        })
    }

    /// The zone of a pointer that `holder` has on entry, with that of all at which the program may aim it.
    pub(super) fn with_linked(&mut self, zone: Zone, holder: Option<Term>, element: Option<TypeId>) -> Zone {
        let links = self.variable_before(holder).and_then(|variable| self.links_of(variable));
        let Some((links, element)) = links.zip(element) else { return zone };
        if self.program.may_hold_pointers(element) {
            self.link_to_group(zone, links);
        }
        if links.leads_to.contains(&element) {
            self.with_held(zone, links, &[element])
        } else if self.program.ty(element).kind == TypeKind::Function && !links.functions.is_empty() {
            zone.union(Zone::CODE)
        } else {
            zone
        }
    }

    fn link_to_group(&mut self, holder: Zone, links: &Links) {
        let variables = self.with_held(Zone::default(), links, &links.leads_to);
        links.functions.iter().for_each(|&function| _ = self.function_pointer(function));
        self.log.link(holder, if links.functions.is_empty() { variables } else { variables.union(Zone::CODE) });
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
