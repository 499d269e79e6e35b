//! Works out which part of an object each piece of an initialiser is for. Nothing is evaluated.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use lang_c::ast::{Designator, Expression, Initializer, InitializerListItem};
use lang_c::span::{Node, Span};
use rustc_hash::FxHashMap;

use super::context::{Lowerer, Outcome};
use super::types::{Field, Kind, Length, Record, Ty};
use crate::frontend::syntax;
use crate::ir::Bits;

/// A part of the object.
#[derive(Clone)]
pub struct Slot {
    pub offset: u64,
    pub ty: Ty,
    pub bits: Option<Bits>,
}

impl Slot {
    pub fn first_bit(&self) -> u128 {
        u128::from(self.offset) * 8 + self.bits.map_or(0, |bits| bits.start.into())
    }

    pub fn bit_count(&self) -> u128 {
        self.bits.map_or(u128::from(self.ty.size().unwrap_or(0)) * 8, |bits| bits.width.into())
    }
}

/// A scalar, a whole struct, or an array that a string literal fills.
pub struct Entry<'a> {
    pub slot: Slot,
    pub value: &'a syntax::Expr,
}

pub struct Plan<'a> {
    /// With the length that the initialiser gives it.
    pub ty: Ty,
    /// It includes a flexible array member's elements.
    pub size: u64,
    /// By offset. One may override a part of an earlier, larger one. What none covers is zero.
    pub entries: Vec<Entry<'a>>,
    /// Which member each union that keeps track is given. Later ones override.
    pub tags: Vec<(Slot, u64)>,
}

#[derive(Default)]
struct Planner<'a> {
    /// No value means that the slot starts afresh.
    steps: Vec<(Slot, Option<&'a syntax::Expr>)>,
    /// The end of the furthest step so far, in bits.
    reached: u128,
    overrides: bool,
    /// The end of the furthest element of an array with no stated length, and its number.
    open_end: (u64, u64),
    tags: Vec<(Slot, u64)>,
    active_members: FxHashMap<(u64, *const Record), u64>,
}

/// An aggregate that is being filled, and its next element.
type Cursor = Vec<(Slot, u64)>;

/// `[a ... b]` makes an entry for each index.
const LONGEST_RANGE: u64 = 1 << 22;

impl<'a> Planner<'a> {
    fn put(&mut self, slot: Slot, value: &'a syntax::Expr) {
        self.clear(&slot);
        self.reached = self.reached.max(slot.first_bit() + slot.bit_count());
        self.steps.push((slot, Some(value)));
    }

    fn clear(&mut self, slot: &Slot) {
        if slot.first_bit() < self.reached {
            self.overrides = true;
            self.steps.push((slot.clone(), None));
        }
    }

    /// Takes the innermost aggregate's next element, if it has one.
    fn next(&mut self, cursor: &mut Cursor) -> Option<Slot> {
        let (parent, next) = cursor.last_mut()?;
        let index = std::mem::replace(next, next.saturating_add(1));
        match &parent.ty.kind {
            Kind::Array(_, Length::Fixed(length)) if index >= *length => None,
            Kind::Array(element, length) => {
                let size = element.size()?;
                let offset = index.checked_mul(size)?.checked_add(parent.offset)?;
                if *length == Length::Unknown {
                    self.open_end = self.open_end.max((offset.checked_add(size)?, index + 1));
                }
                Some(Slot { offset, ty: Ty::clone(element), bits: None })
            }
            Kind::Record(record) => {
                let field = record.real_fields().get(usize::try_from(index).ok()?)?;
                if record.union {
                    *next = u64::MAX;
                    let slot =
                        |tag: &Field| Slot { offset: parent.offset + tag.offset, ty: tag.ty.clone(), bits: None };
                    self.tags.extend(record.tag().map(|tag| (slot(tag), index)));
                    let earlier = self.active_members.insert((parent.offset, Rc::as_ptr(record)), index);
                    if earlier.is_some_and(|earlier| earlier != index) {
                        self.clear(parent);
                    }
                }
                Some(Slot { offset: parent.offset + field.offset, ty: field.ty.clone(), bits: field.bits })
            }
            _ => (index == 0).then(|| parent.clone()),
        }
    }

    fn entries(self) -> Vec<Entry<'a>> {
        if !self.overrides {
            return self.steps.into_iter().filter_map(|(slot, value)| Some(Entry { slot, value: value? })).collect();
        }
        let mut kept = BTreeMap::new();
        for (slot, value) in self.steps {
            let (start, count) = (slot.first_bit(), slot.bit_count());
            match value {
                Some(value) => drop(kept.insert((start, Reverse(count)), Entry { slot, value })),
                None => {
                    let within = kept.range((start, Reverse(count))..(start + count.max(1), Reverse(u128::MAX)));
                    for key in within.map(|(key, _)| *key).collect::<Vec<_>>() {
                        kept.remove(&key);
                    }
                }
            }
        }
        kept.into_values().collect()
    }
}

fn is_text_for(ty: &Ty, value: &syntax::Expr) -> bool {
    matches!(value.node, Expression::StringLiteral(_)) && ty.element().is_some_and(|it| it.integer().is_some())
}

impl<'a> Lowerer<'a> {
    pub fn plan(&mut self, ty: &Ty, initialiser: &'a Node<Initializer>) -> Outcome<Plan<'a>> {
        match &initialiser.node {
            Initializer::List(items) => self.plan_list(ty, items, initialiser.span),
            Initializer::Expression(value) if ty.element().is_some() && !is_text_for(ty, value) => {
                self.invalid(value.span, "an array needs a list or a string to initialise it")
            }
            Initializer::Expression(value) => {
                let mut planner = Planner::default();
                self.assign_slot(&mut planner, Slot { offset: 0, ty: ty.clone(), bits: None }, value)?;
                self.finish_plan(planner, ty, initialiser.span)
            }
        }
    }

    pub fn plan_list(&mut self, ty: &Ty, items: &'a [Node<InitializerListItem>], span: Span) -> Outcome<Plan<'a>> {
        let mut planner = Planner::default();
        self.braces(&mut planner, Slot { offset: 0, ty: ty.clone(), bits: None }, items)?;
        self.finish_plan(planner, ty, span)
    }

    fn finish_plan(&self, planner: Planner<'a>, ty: &Ty, span: Span) -> Outcome<Plan<'a>> {
        let (end, count) = planner.open_end;
        let mut ty = ty.clone();
        if let Kind::Array(_, length @ Length::Unknown) = &mut ty.kind {
            *length = Length::Fixed(count);
        }
        match ty.size() {
            Some(size) => Ok(Plan { ty, size: size.max(end), tags: planner.tags.clone(), entries: planner.entries() }),
            None => self.invalid(span, format!("an object of type `{ty}` cannot be initialised")),
        }
    }

    fn assign_slot(&mut self, planner: &mut Planner<'a>, mut slot: Slot, value: &'a syntax::Expr) -> Outcome<()> {
        if let (Kind::Array(element, length @ Length::Unknown), Expression::StringLiteral(text)) =
            (&mut slot.ty.kind, &value.node)
        {
            let count = self.decode_string(text).1.len() as u64 + 1;
            planner.open_end = (slot.offset + count * element.size().unwrap_or(1), count);
            *length = Length::Fixed(count);
        }
        planner.put(slot, value);
        Ok(())
    }

    fn braces(&mut self, planner: &mut Planner<'a>, slot: Slot, items: &'a [Node<InitializerListItem>]) -> Outcome<()> {
        if let [only] = items
            && let Initializer::Expression(value) = &only.node.initializer.node
            && only.node.designation.is_empty()
            && is_text_for(&slot.ty, value)
        {
            return self.assign_slot(planner, slot, value);
        }
        if let Some(first) = items.first().filter(|_| slot.ty.is_opaque()) {
            // Converting its first element says that the type is not modelled.
            if let Initializer::Expression(value) = &first.node.initializer.node {
                planner.put(slot, value);
            }
            return Ok(());
        }
        planner.clear(&slot);
        let mut cursor = vec![(slot, 0)];
        for item in items {
            if !item.node.designation.is_empty() {
                cursor.truncate(1);
            }
            self.designate(planner, &mut cursor, &item.node.designation, &item.node.initializer)?;
        }
        Ok(())
    }

    fn designate(
        &mut self,
        planner: &mut Planner<'a>,
        cursor: &mut Cursor,
        designators: &'a [Node<Designator>],
        initialiser: &'a Node<Initializer>,
    ) -> Outcome<()> {
        let Some((designator, rest)) = designators.split_first() else {
            return self.fill_next(planner, cursor, initialiser);
        };
        let aggregate = cursor[cursor.len() - 1].0.ty.clone();
        let (first, last) = match &designator.node {
            Designator::Member(name) => {
                let Some(path) = aggregate.record().and_then(|record| record.find(&name.node.name)) else {
                    return self.invalid(name.span, format!("`{aggregate}` has no member `{}`", name.node.name));
                };
                for &anonymous in &path[..path.len() - 1] {
                    self.descend(planner, cursor, anonymous as u64, designator.span)?;
                }
                (path[path.len() - 1] as u64, path[path.len() - 1] as u64)
            }
            _ if aggregate.element().is_none() => {
                return self.invalid(designator.span, format!("`{aggregate}` is not an array"));
            }
            Designator::Index(index) => self.count(index).map(|index| (index, index))?,
            Designator::Range(range) => (self.count(&range.node.from)?, self.count(&range.node.to)?),
        };
        if matches!(aggregate.length(), Some(Length::Fixed(length)) if last >= length) {
            return self.invalid(designator.span, format!("the index {last} lies outside `{aggregate}`"));
        }
        if last.saturating_sub(first) > LONGEST_RANGE {
            return self.unmodelled(designator.span, "a range of this many elements");
        }
        let depth = cursor.len();
        for index in first..=last {
            cursor.truncate(depth);
            if rest.is_empty() {
                cursor[depth - 1].1 = index;
            } else {
                self.descend(planner, cursor, index, designator.span)?;
            }
            self.designate(planner, cursor, rest, initialiser)?;
        }
        Ok(())
    }

    fn descend(&self, planner: &mut Planner<'a>, cursor: &mut Cursor, index: u64, span: Span) -> Outcome<()> {
        let top = cursor.len() - 1;
        cursor[top].1 = index;
        let Some(slot) = planner.next(cursor) else { return self.invalid(span, "this names no part of the object") };
        cursor.push((slot, 0));
        Ok(())
    }

    fn fill_next(
        &mut self,
        planner: &mut Planner<'a>,
        cursor: &mut Cursor,
        initialiser: &'a Node<Initializer>,
    ) -> Outcome<()> {
        loop {
            let Some(slot) = planner.next(cursor) else {
                if cursor.len() == 1 {
                    // Compilers only warn of excess elements.
                    return Ok(());
                }
                cursor.pop();
                continue;
            };
            match &initialiser.node {
                Initializer::List(items) => return self.braces(planner, slot, items),
                Initializer::Expression(value) if self.takes_whole(&slot.ty, value)? => {
                    return self.assign_slot(planner, slot, value);
                }
                Initializer::Expression(_) if slot.ty.size() == Some(0) => return Ok(()),
                Initializer::Expression(_) => cursor.push((slot, 0)),
            }
        }
    }

    /// Whether the value is for all of the slot, and not for its first element with braces left out.
    fn takes_whole(&mut self, ty: &Ty, value: &'a syntax::Expr) -> Outcome<bool> {
        Ok(match &ty.kind {
            Kind::Array(..) => is_text_for(ty, value),
            Kind::Record(record) if !record.opaque => {
                !matches!(value.node, Expression::Constant(_) | Expression::StringLiteral(_))
                    && self.type_of(value)?.is_compatible(ty)
            }
            _ => true,
        })
    }
}
