//! Struct, union and enumeration types.

use std::cell::OnceCell;
use std::rc::Rc;

use lang_c::ast::{EnumType, StructDeclaration, StructField, StructKind, StructType};
use lang_c::span::Node;

use super::context::{Binding, Lowerer, Outcome, Value};
use super::declarator::Attributes;
use super::layout::{Member, Packing};
use super::types::{Integer, Kind, Length, Record, RecordBody, Ty};
use crate::frontend::Rank;
use crate::frontend::syntax::{self, attribute};
use crate::ir::{Expr, Int};

impl<'a> Lowerer<'a> {
    fn tag(&self, name: &str) -> Option<Ty> {
        self.visible_scopes().find_map(|scope| scope.tags.get(name)).cloned()
    }

    pub fn record_type(&mut self, node: &'a Node<StructType>) -> Outcome<Ty> {
        let union = node.node.kind.node == StructKind::Union;
        let tag = node.node.identifier.as_ref().map(|tag| tag.node.name.as_str());
        let parts = syntax::record_parts(&node.node);
        let known = tag.and_then(|tag| match parts {
            Some(_) => self.scope().tags.get(tag).filter(|ty| ty.size().is_none()).cloned(),
            None => self.tag(tag),
        });
        let record = known.as_ref().and_then(Ty::record).cloned().unwrap_or_else(|| {
            let name = tag.map(|tag| format!("{} {tag}", if union { "union" } else { "struct" }));
            let name = name.map_or_else(OnceCell::new, OnceCell::from);
            Rc::new(Record { union, name, opaque: false, body: OnceCell::new(), invariant: Default::default() })
        });
        let ty = Ty::from(Kind::Record(record.clone()));
        if let (Some(tag), None) = (tag, known) {
            self.scope().tags.insert(tag.to_owned(), ty.clone());
        }
        let is_definition = parts.is_some();
        if let Some((attributes, members)) = parts {
            let attributes = Attributes(attributes);
            let body = self.record_body(union, &attributes, members)?;
            self.limit_parts(body.parts, node.span)?;
            record.invariant.set(self.add_invariants(attributes.clauses(), None));
            self.has_annotated_types |= record.invariant.get().is_some();
            if record.body.set(body).is_err() {
                return self.invalid(node.span, format!("`{ty}` is defined inside itself"));
            }
            if tag.is_some() && self.scopes.is_empty() {
                self.types.note_definition(&ty);
            }
        }
        self.invariants.just_defined = is_definition.then_some(record);
        Ok(ty)
    }

    fn record_body(
        &mut self,
        union: bool,
        attributes: &Attributes<'a>,
        declarations: &'a [Node<StructDeclaration>],
    ) -> Outcome<RecordBody> {
        if let Some(order) = attributes.get("scalar_storage_order") {
            return self.unmodelled(order.name.span, "`scalar_storage_order`");
        }
        let (mut members, mut ghost_members) = (Vec::new(), Vec::new());
        for declaration in declarations {
            match &declaration.node {
                StructDeclaration::Field(field) => self.members(field, &mut members, &mut ghost_members)?,
                StructDeclaration::StaticAssert(assertion) => self.static_assert(assertion)?,
            }
        }
        let limit = attributes.argument(attribute::PACK).map(|limit| self.count(limit)).transpose()?;
        let align = self.asked_alignment(attributes)?;
        let packing = Packing { union, packed: attributes.has("packed"), limit: limit.filter(|&it| it > 0), align };
        if let (Some(last), false) = (declarations.last(), ghost_members.is_empty())
            && members.last().is_some_and(|it| matches!(it.ty.length(), Some(Length::Unknown | Length::Fixed(0))))
        {
            return self.unmodelled(last.span, "a ghost member beside a flexible array");
        }
        Ok(self.record_layout(members, ghost_members, &packing))
    }

    fn members(
        &mut self,
        field: &'a Node<StructField>,
        members: &mut Vec<Member>,
        ghosts: &mut Vec<Member>,
    ) -> Outcome<()> {
        let specifiers = self.member_specifiers(&field.node.specifiers)?;
        let is_unnamed = |ty: &Ty| ty.record().is_some_and(|record| record.name.get().is_none());
        if field.node.declarators.is_empty() && is_unnamed(&specifiers.ty) {
            let (packed, align) = (specifiers.attributes.has("packed"), self.asked_alignment(&specifiers.attributes)?);
            members.push(Member { name: String::new(), ty: specifiers.ty.clone(), width: None, packed, align });
        }
        for member in &field.node.declarators {
            let declared = self.declared(&specifiers, member.node.declarator.as_ref())?;
            let name = declared.name.map(|name| name.node.name.clone()).unwrap_or_default();
            if declared.attributes.has(attribute::GHOST) {
                ghosts.push(Member { name, ty: declared.ty, width: None, packed: false, align: None });
                continue;
            }
            let mut ty = declared.ty;
            match ty.length() {
                Some(Length::Variable(_) | Length::Unevaluated) => {
                    return self.unmodelled(member.span, "a member of variable length");
                }
                None if ty.size().is_none() => {
                    return self.invalid(member.span, format!("the type `{ty}` is incomplete"));
                }
                _ => {}
            }
            let mut width = None;
            if let Some(bits) = &member.node.bit_width {
                let count = self.count(bits)?;
                let unsigned = self.target().unsigned_bitfields && !specifiers.explicit_sign;
                match &mut ty.kind {
                    Kind::Int(integer) if count <= integer.range().bits.into() => integer.signed &= !unsigned,
                    _ => return self.invalid(member.span, format!("`{ty}` cannot hold a bit-field of width {count}")),
                }
                width = Some(count as u8);
                ty.qualifiers.constrained |= ty.qualifiers.invariant.take().is_some();
            }
            let align = self.asked_alignment(&declared.attributes)?;
            members.push(Member { name, ty, width, packed: declared.attributes.has("packed"), align });
        }
        Ok(())
    }

    pub fn enum_type(&mut self, node: &'a Node<EnumType>) -> Outcome<Ty> {
        let (attributes, enumerators) = syntax::enum_parts(&node.node);
        let attributes = Attributes(attributes);
        let tag = node.node.identifier.as_ref().map(|tag| tag.node.name.as_str());
        let fixed = attributes.argument(attribute::UNDERLYING).and_then(syntax::type_argument);
        let fixed = fixed.map(|name| self.type_name(name)).transpose()?.and_then(|ty| ty.integer());
        if enumerators.is_empty() {
            let forward = fixed.unwrap_or(Integer { signed: false, ..self.int() });
            return Ok(tag.and_then(|tag| self.tag(tag)).unwrap_or(forward.into()));
        }

        let (mut next, mut values) = (Int::ZERO, Vec::new());
        for enumerator in enumerators {
            let value = match &enumerator.node.expression {
                Some(expr) => self.integer_constant(expr)?,
                None => next,
            };
            let name = enumerator.node.identifier.node.name.as_str();
            let fits_int = self.int().range().wrap(value) == value;
            let ty = fixed.unwrap_or(if fits_int { self.int() } else { self.smallest(Rank::Int, value, value) });
            self.bind(name, Binding::Value(Value::new(Expr::Int(value), ty)));
            values.push((name, value, fits_int));
            next = value + 1;
        }
        let low = values.iter().map(|&(_, value, _)| value).min().unwrap_or_default();
        let high = values.iter().map(|&(_, value, _)| value).max().unwrap_or_default();
        let least = if attributes.has("packed") || self.target().short_enums { Rank::Char } else { Rank::Int };
        let underlying = fixed.unwrap_or_else(|| self.smallest(least, low, high));
        let limits = i64::try_from(low).ok().zip(i64::try_from(high).ok());
        let ty = Ty::from(Integer { enumeration: limits, ..underlying });
        for (name, value, _) in values.into_iter().filter(|&(.., fits_int)| !fits_int) {
            self.bind(name, Binding::Value(Value::new(Expr::Int(value), ty.clone())));
        }
        if let Some(tag) = tag {
            self.scope().tags.insert(tag.to_owned(), ty.clone());
        }
        Ok(ty)
    }

    /// The first type from `least` up that holds both values; unsigned unless one is negative.
    fn smallest(&self, least: Rank, low: Int, high: Int) -> Integer {
        let of_rank = |rank| Integer::standard(self.target(), rank, low < 0);
        let ranks = [Rank::Char, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong];
        let mut types = ranks.into_iter().filter(|&rank| rank >= least).map(of_rank);
        types.find(|ty| ty.range().min() <= low && high <= ty.range().max()).unwrap_or(of_rank(Rank::Int128))
    }
}
