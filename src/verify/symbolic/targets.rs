//! The objects that a pointer may lead into, and where an access lies in them.

use super::{Executor, Pointer, Value, Zone};
use super::{Kind, Object, Reach};
use crate::logic::{Node, Term};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A pointer that may point into more objects than this is treated as unknown.
const MAX_TARGETS: usize = 300;
const MAX_SYMBOLIC_TARGETS: usize = 7;

impl Executor<'_> {
    /// The pointer as a choice of pointers that each lead into one object, with their conditions.
    pub fn targets(&mut self, pointer: Pointer) -> SmallVec<[(Term, Pointer); 2]> {
        if self.objects.find(pointer.object).is_some() {
            return smallvec![(Term::TRUE, pointer)];
        }
        let mut objects = Vec::new();
        self.prover.terms.walk([pointer.object], |term| {
            let choice = matches!(self.prover.terms.node(term), Node::Select(..)) && self.objects.find(term).is_none();
            objects.extend((!choice && !self.prover.terms.is_formula(term)).then_some(term));
            choice
        });
        let changing = objects.iter().filter(|&&object| self.prover.terms.value(object).is_none()).count();
        if objects.len() > MAX_TARGETS
            || changing > MAX_SYMBOLIC_TARGETS
            || objects.iter().any(|&object| self.objects.find(object).is_none())
        {
            let zone_of = |object| self.objects.find(object).map_or(Zone::ANYWHERE, |object| object.zone);
            let zone = objects.into_iter().map(zone_of).fold(Zone::default(), Zone::union);
            self.objects.add(Object::new(Kind::Unknown { valid: false }, pointer, zone, None));
            return smallvec![(Term::TRUE, pointer)];
        }
        let mut memo = FxHashMap::default();
        self.split(pointer, &mut memo)
    }

    fn split(
        &mut self,
        pointer: Pointer,
        memo: &mut FxHashMap<Pointer, SmallVec<[(Term, Pointer); 2]>>,
    ) -> SmallVec<[(Term, Pointer); 2]> {
        let condition = match *self.prover.terms.node(pointer.object) {
            Node::Select(condition, ..) if self.objects.find(pointer.object).is_none() => condition,
            _ => return smallvec![(Term::TRUE, pointer)],
        };
        if let Some(known) = memo.get(&pointer) {
            return known.clone();
        }
        let [first, second] = [true, false].map(|holds| {
            let branch = pointer.map(|part| self.prover.terms.branch_of(part, condition, holds));
            self.split(branch, memo)
        });
        let terms = &mut self.prover.terms;
        let mut all: SmallVec<[(Term, Pointer); 2]> = SmallVec::new();
        for &(guard, target) in &first {
            let other = second
                .iter()
                .find(|other| other.1.object == target.object)
                .map_or((Term::FALSE, target), |&other| other);
            let either = Value::select(terms, condition, Value::Pointer(target), Value::Pointer(other.1));
            all.push((terms.choose(condition, guard, other.0), either.pointer()));
        }
        for &(guard, target) in
            second.iter().filter(|target| first.iter().all(|other| other.1.object != target.1.object))
        {
            all.push((terms.choose(condition, Term::FALSE, guard), target));
        }
        memo.insert(pointer, all.clone());
        all
    }

    /// The targets that are not plainly ruled out on this path.
    pub fn targets_at(&mut self, path: crate::logic::Path, pointer: Pointer) -> SmallVec<[(Term, Pointer); 2]> {
        let mut targets = self.targets(pointer);
        if (2..=8).contains(&targets.len()) {
            let last = targets[0];
            targets.retain(|target| {
                let excluded = self.prover.terms.not(target.0);
                !self.prover.evident(path, excluded)
            });
            if targets.len() <= 1 {
                targets = smallvec![(Term::TRUE, targets.first().unwrap_or(&last).1)];
            }
        }
        targets
    }

    pub fn zone_of(&mut self, pointer: Pointer) -> Zone {
        self.targets(pointer)
            .iter()
            .fold(Zone::default(), |zone, target| zone.union(self.objects.get(target.1.object).zone))
    }

    /// Where `size` bytes at `at` lie, in terms that a caller can work out.
    pub fn reach_of(&mut self, at: Pointer, size: Term) -> Reach {
        let root = self.objects.get(at.object).pointer;
        let terms = &mut self.prover.terms;
        let (start, low, high) =
            (terms.sub(at.offset, root.offset), terms.sub(at.low, root.offset), terms.sub(at.high, root.offset));
        let end = terms.add(start, size);
        // In a recursion, exact places would pile up without end.
        let element = self.objects.get(at.object).element.map_or(0, |ty| i128::from(self.program.ty(ty).size));
        let plain = |this: &Self, term| match this.context.in_cycle(this.function) {
            true => this.prover.terms.value(term).is_some_and(|value| (0..=element).contains(&value)),
            false => this.on_entry(term) && this.prover.terms.size(term) <= 24,
        };
        let after = root.bytes_after(&mut self.prover.terms);
        if plain(self, start) && plain(self, end) {
            Reach::Between(start, end)
        } else if end == after {
            match self.indexed_reach(at) {
                Reach::Tail(start) => Reach::Between(self.prover.terms.int(start), after),
                _ => Reach::Between(root.bytes_before(&mut self.prover.terms), after),
            }
        } else if at.high != root.high && plain(self, low) && plain(self, high) {
            Reach::Between(low, high)
        } else {
            self.indexed_reach(at)
        }
    }

    /// Where bytes at `at` lie, when only the precondition says how far they go.
    pub fn indexed_reach(&self, at: Pointer) -> Reach {
        let (terms, root) = (&self.prover.terms, self.objects.get(at.object).pointer);
        let start = terms.gap(at.offset, root.offset).or(terms.gap(at.low, root.offset));
        // In a recursion, exact places would pile up without end.
        start.filter(|&start| start > 0 && !self.context.in_cycle(self.function)).map_or(Reach::Indexed, Reach::Tail)
    }

    /// Notes a use of memory, which callers must keep apart from the function's other uses.
    pub(super) fn touch(&mut self, at: Pointer, size: Term, written: bool) {
        const MAX_STRETCHES: usize = 96;
        let object = self.objects.get(at.object);
        match object.kind {
            Kind::Reached(_) | Kind::Unknown { .. } => {
                // What is read through a lost pointer allows for every write, so nothing rests on its being apart.
                let pointee = self.layout(at.object).filter(|_| object.is_untraced());
                self.objects.use_zone(object.zone, pointee, written, !object.is_lost())
            }
            Kind::Entry | Kind::Global(_) if object.zone != Zone::CONSTANTS => {
                let reach = self.reach_of(at, size);
                let touched = &mut self.objects.get_mut(at.object).usage.touched;
                let reach = if touched.len() < MAX_STRETCHES { reach } else { Reach::Indexed };
                match touched.iter_mut().find(|known| known.0 == reach) {
                    Some(known) => known.1 |= written,
                    None => touched.push((reach, written)),
                }
            }
            _ => {}
        }
    }
}
