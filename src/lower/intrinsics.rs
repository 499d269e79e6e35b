//! The `__surec_` primitives from which the library's models are made. They check nothing.

use super::context::{Lowerer, Outcome, Source, Value};
use super::fold;
use super::types::{Integer, Ty};
use crate::frontend::Rank;
use crate::frontend::syntax;
use crate::ir::{Access, Expr, Op, Span, Unary};

impl<'a> Lowerer<'a> {
    pub fn intrinsic(&mut self, name: &str, arguments: &'a [syntax::Expr], source: Source) -> Outcome<Option<Value>> {
        if let ("unknown", [lvalue]) = (name, arguments) {
            let place = self.place(lvalue)?;
            let value = self.any_value(place.ty(), source, None)?;
            self.store(place, value, source, false)?;
            return Ok(Some(Value::void()));
        }
        let byte = Ty::from(Integer::standard(self.target(), Rank::Char, false));
        let (pointer, size) = (self.void_pointer(), Ty::from(self.size_t()));
        let types = match name {
            "copy" => vec![&pointer, &pointer, &size],
            "fill" => vec![&pointer, &byte, &size],
            "allocate" => vec![&size],
            "free" | "strlen" | "freeable" | "writable" | "live" | "initialised" | "scramble" => vec![&pointer],
            "choose_int" | "allocation_fails" => Vec::new(),
            _ => return Ok(None),
        };
        if arguments.len() != types.len() {
            return self.invalid(source, format!("`__surec_{name}` takes {} arguments", types.len()));
        }
        let mut values = Vec::new();
        for ((value, at), ty) in self.arguments(arguments)?.into_iter().zip(types) {
            values.push(self.cast(value, ty, at)?.expr);
        }
        let operand = |index: usize| values[index].clone();
        let query = match name {
            "strlen" => return Ok(Some(Value::new(Expr::unary(Unary::StringLength, operand(0)), size))),
            "freeable" => Some(Expr::unary(Unary::Freeable, operand(0))),
            "writable" => Some(Expr::unary(Unary::Writable, operand(0))),
            "live" => Some(Expr::unary(Unary::Live, operand(0))),
            "initialised" => {
                let access = Access { pointer: operand(0), ty: self.type_id(&byte), bits: None, member: None };
                Some(Expr::Initialised(Box::new(access)))
            }
            "allocation_fails" if self.policy.settings.malloc_never_fails => Some(fold::boolean(false)),
            _ if self.in_spec() => return self.invalid(source, "a specification cannot change anything"),
            _ => None,
        };
        if let Some(query) = query {
            return Ok(Some(self.truth_value(query)));
        }
        self.at(source);
        let (op, value) = match name {
            "choose_int" => return Ok(Some(self.chosen(self.int()))),
            "allocation_fails" => return Ok(Some(self.chosen(Integer::BOOL))),
            "allocate" => {
                let result = self.temporary(&pointer);
                (Op::Allocate { result, size: operand(0) }, Value::new(Expr::Reg(result), pointer))
            }
            "copy" => (Op::Copy { to: operand(0), from: operand(1), size: operand(2) }, Value::void()),
            "fill" => {
                (Op::Fill { span: Span { pointer: operand(0), size: operand(2) }, byte: operand(1) }, Value::void())
            }
            "free" => (Op::Free(operand(0)), Value::void()),
            _ => (
                Op::Unsupported { site: None, results: Vec::new(), pointers: values, clobbers_memory: true },
                Value::void(),
            ),
        };
        self.emit_writing(op, None, source);
        Ok(Some(value))
    }
}
