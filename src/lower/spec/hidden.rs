//! What a struct or union holds for specifications alone: ghost members, and which member was last assigned.
//!
//! They lie after the real members, so that copies, frames and summaries carry them like any others. `sizeof` leaves
//! them out, and so whatever treats such an object as bytes is `unsupported`.

use lang_c::ast::{CallExpression, Expression};
use lang_c::span::Span;
use lang_c::visit::{self, Visit};
use rustc_hash::FxHashSet;

use crate::frontend::syntax;
use crate::frontend::{Layout, Parsed, Rank};
use crate::ir::{Access, Expr};
use crate::lower::call::callee_name;
use crate::lower::context::{Lowerer, Outcome, Source};
use crate::lower::fold;
use crate::lower::layout::{Member, Packing, lay_out};
use crate::lower::place::Memory;
use crate::lower::types::{Field, Integer, Kind, Record, RecordBody, Ty};

/// The member that holds the index of a union's last assigned member.
const TAG: &str = "_ecv_holds";

#[derive(Default)]
struct HeldNames(FxHashSet<String>);

impl<'a> Visit<'a> for HeldNames {
    fn visit_call_expression(&mut self, call: &'a CallExpression, span: &'a Span) {
        if let (Some("_ecv_holds"), [_, member]) = (callee_name(call), &call.arguments[..])
            && let Expression::StringLiteral(name) = &member.node
        {
            self.0.insert(name.node.concat().replace('"', ""));
        }
        visit::visit_call_expression(self, call, span);
    }
}

/// The names that follow `holds` anywhere. Only unions with such a member keep track.
pub fn held_names(parsed: &Parsed) -> FxHashSet<String> {
    let mut names = HeldNames::default();
    for item in parsed.units.iter().flat_map(|unit| &unit.items).filter(|item| item.ecv_pointers) {
        names.visit_external_declaration(&item.declaration.node, &item.declaration.span);
    }
    names.0
}

impl Record {
    pub fn tag(&self) -> Option<&Field> {
        self.fields().last().filter(|field| field.name == TAG)
    }

    /// The members that C has.
    pub fn real_fields(&self) -> &[Field] {
        self.body.get().map_or(&[], |body| &body.fields[..body.real_count])
    }
}

impl Ty {
    /// A type with the size and alignment that the compiler gives this one.
    pub fn as_compiled(&self) -> Ty {
        match &self.kind {
            Kind::Array(element, length) if self.has_hidden_part() => element.as_compiled().array(*length),
            Kind::Record(record) => match record.body.get().and_then(|body| body.real_layout) {
                Some(layout) => Ty::opaque(self.to_string(), layout),
                None => self.clone(),
            },
            _ => self.clone(),
        }
    }

    pub fn has_hidden_part(&self) -> bool {
        self.element().is_some_and(Ty::has_hidden_part)
            || self.record().and_then(|record| record.body.get()).is_some_and(|body| body.real_layout.is_some())
    }
}

impl<'a> Lowerer<'a> {
    pub fn record_layout(&mut self, members: Vec<Member>, mut ghosts: Vec<Member>, packing: &Packing) -> RecordBody {
        if packing.union && members.iter().any(|member| self.held_names.contains(&member.name)) {
            let ty = Ty::from(Integer::standard(self.target(), Rank::Short, false));
            ghosts.push(Member { name: TAG.to_owned(), ty, width: None, packed: false, align: None });
        }
        let hides = !ghosts.is_empty() || members.iter().any(|member| member.ty.has_hidden_part());
        self.has_annotated_types |= hides;
        let compiled = |it: &Member| Member { name: it.name.clone(), ty: it.ty.as_compiled(), ..*it };
        let real_layout = hides.then(|| lay_out(members.iter().map(compiled).collect(), packing).1);
        let (mut fields, Layout { mut size, mut align }) = lay_out(members, packing);
        let real_count = fields.len();
        for Member { name, ty, .. } in ghosts {
            let offset = size.next_multiple_of(ty.align());
            (size, align) = (offset + ty.size().unwrap_or(0), align.max(ty.align()));
            fields.push(Field { name, offset, ty, bits: None });
        }
        let (layout, parts) =
            (Layout { size: size.next_multiple_of(align), align }, fields.iter().map(|it| it.ty.parts()));
        RecordBody { parts: parts.sum(), fields, layout, real_count, real_layout }
    }

    /// What to store where, to record a write to the memory in the unions that it lies in.
    pub fn tags_for(&mut self, memory: &Memory) -> Vec<(Access, Expr)> {
        let tagged = memory.trail.iter().filter_map(|step| Some((step, step.record.record()?.tag()?)));
        let store = |(step, tag): (&crate::lower::place::Step, &Field)| {
            let pointer = fold::offset(step.pointer.clone(), Expr::int(tag.offset));
            (Access { pointer, ty: self.type_id(&tag.ty), bits: None, member: None }, Expr::int(step.field as u64))
        };
        tagged.map(store).collect()
    }

    /// `union holds member`.
    pub(super) fn holds_member(&mut self, union: &'a syntax::Expr, member: &str, source: Source) -> Outcome<Expr> {
        let operand = self.operand(union)?;
        let Some(record) = operand.ty().record().filter(|record| record.union).cloned() else {
            return self.invalid(union.span, format!("`holds` needs a union, not `{}`", operand.ty()));
        };
        let Some(index) = record.real_fields().iter().position(|field| field.name == member) else {
            return self.invalid(source, format!("`{}` has no member `{member}`", operand.ty()));
        };
        let Some(tag) = record.tag() else { return self.unmodelled(source, "`holds` in this file") };
        let memory = self.in_memory(operand, source)?;
        let tag = self.field(memory, tag);
        Ok(fold::equal(self.load(tag.into())?.expr, Expr::int(index as u64)))
    }
}
