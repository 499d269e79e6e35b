//! The `__atomic`, `__c11_atomic` and `__sync` builtins. Another thread may store between any two of them.

use lang_c::ast::BinaryOperator as C;

use super::arithmetic::Modular;
use super::context::{Lowerer, Outcome, Source, Value};
use super::convert::zero;
use super::fold;
use super::place::{Memory, Place};
use super::types::{Integer, Ty};
use crate::frontend::Rank;
use crate::frontend::syntax;
use crate::ir::{Binary, Expr};

/// The operation of `fetch_add`, `add_and_fetch` and their like, and whether the old value is the result.
fn fetch_operation(name: &str) -> Option<(&str, bool)> {
    let before = name.strip_prefix("fetch_and_").or(name.strip_prefix("fetch_"));
    let after = name.strip_suffix("_and_fetch").or(name.strip_suffix("_fetch"));
    before.map(|op| (op, true)).or(after.map(|op| (op, false)))
}

impl<'a> Lowerer<'a> {
    pub fn atomic(&mut self, full_name: &str, arguments: &'a [syntax::Expr], source: Source) -> Outcome<Option<Value>> {
        let generic = full_name.strip_prefix("__atomic_");
        let name = generic.or(full_name.strip_prefix("__sync_")).or(full_name.strip_prefix("__c11_atomic_"));
        let (name, by_address) = (name.unwrap_or(full_name), generic.is_some());
        match (name, arguments) {
            ("thread_fence" | "signal_fence" | "synchronize", _) => return Ok(Some(Value::void())),
            ("always_lock_free" | "is_lock_free", [size, ..]) => {
                let (size, word) = (self.try_integer_constant(size)?, self.target().pointer.size);
                let is_word = size.is_some_and(|size| size.count_ones() == 1 && size <= i128::from(word));
                return Ok(Some(match is_word || name == "always_lock_free" {
                    true => Value::new(fold::boolean(is_word), Integer::BOOL),
                    false => self.any_value(&Integer::BOOL.into(), source, None)?,
                }));
            }
            (_, []) => return Ok(None),
            _ => {}
        }
        let pointer = self.value(&arguments[0])?;
        let pointer = self.latch(pointer);
        let mut object = self.pointee(pointer, source)?;
        if matches!(name, "test_and_set" | "clear") {
            object.ty = Integer::standard(self.target(), Rank::Char, false).into();
        }
        let ty = object.ty.unqualified();
        object.ty.qualifiers.atomic = true;
        let value = match (name, &arguments[1..]) {
            ("load", [result, _]) => {
                let value = self.load(object.into())?;
                self.store_through(result, value, source)?
            }
            ("load" | "load_n", _) => self.load(object.into())?,
            ("store" | "store_n" | "init", [new, ..]) => {
                let new = self.atomic_operand(new, by_address && name == "store")?;
                self.store(object.into(), new, source, false).map(|_| Value::void())?
            }
            ("clear" | "lock_release", _) => {
                self.store(object.into(), Value::new(zero(&ty), ty), source, false).map(|_| Value::void())?
            }
            ("test_and_set", _) => {
                let old = self.exchange(object, Value::new(Expr::int(1), ty), source)?;
                Value::new(fold::truth(old.expr), Integer::BOOL)
            }
            ("exchange", [new, result, _]) => {
                let new = self.atomic_operand(new, true)?;
                let old = self.exchange(object, new, source)?;
                self.store_through(result, old, source)?
            }
            ("exchange" | "exchange_n" | "lock_test_and_set", [new, ..]) => {
                let new = self.atomic_operand(new, false)?;
                self.exchange(object, new, source)?
            }
            (_, [expected, new, rest @ ..]) if name.contains("compare_") => {
                let always_strong = rest.first().filter(|_| by_address).map(|weak| self.try_integer_constant(weak));
                let weak =
                    name.ends_with("_weak") || always_strong.transpose()?.is_some_and(|weak| weak != Some(0.into()));
                self.compare_exchange(name, object, [expected, new], weak, source)?
            }
            (_, [operand, ..]) => match fetch_operation(name) {
                Some((op, yields_old)) => {
                    let operand = self.atomic_operand(operand, false)?;
                    let (target, old) = self.open_for_update(object.into())?;
                    let scaled = full_name.starts_with("__c11");
                    let new = self.wrapping_update(op, old.clone(), operand, scaled, source)?;
                    let new = self.put(target, new, source, !yields_old)?;
                    if yields_old { old } else { new }
                }
                None => return self.unmodelled(source, format!("`{full_name}`")),
            },
            _ => return self.unmodelled(source, format!("`{full_name}`")),
        };
        Ok(Some(value))
    }

    fn atomic_operand(&mut self, argument: &'a syntax::Expr, by_address: bool) -> Outcome<Value> {
        let value = if by_address {
            self.pointed_at(argument).and_then(|place| self.load(place))?
        } else {
            self.value(argument)?
        };
        Ok(self.latch(value))
    }

    fn store_through(&mut self, pointer: &'a syntax::Expr, value: Value, source: Source) -> Outcome<Value> {
        let place = self.pointed_at(pointer)?;
        self.store(place, value, source, false).map(|_| Value::void())
    }

    fn exchange(&mut self, object: Memory, new: Value, source: Source) -> Outcome<Value> {
        let (target, old) = self.open_for_update(object.into())?;
        self.put(target, new, source, false)?;
        Ok(old)
    }

    fn compare_exchange(
        &mut self,
        name: &str,
        object: Memory,
        [expected, new]: [&'a syntax::Expr; 2],
        weak: bool,
        source: Source,
    ) -> Outcome<Value> {
        let ty = object.ty.unqualified();
        if !ty.is_scalar() {
            return self.unmodelled(source, "an atomic comparison of structs");
        }
        let (expected_target, expected) = match name.contains("_and_swap") {
            true => (None, self.value(expected)?),
            false => {
                let place: Place = self.pointed_at(expected)?;
                self.open_for_update(place).map(|(target, value)| (Some(target), value))?
            }
        };
        let expected = self.cast(expected, &ty, source)?;
        let expected = self.latch(expected);
        let new = self.atomic_operand(new, name == "compare_exchange")?;
        let (target, old) = self.open_for_update(object.into())?;
        let mut succeeds = self.operate(&C::Equals, old.clone(), expected, source, Modular::No)?.expr;
        if weak {
            succeeds = fold::and(succeeds, self.chosen(Integer::BOOL).expr);
        }
        let (success, failure) = self.fork(succeeds);
        self.code.current = success;
        self.put(target, new, source, false)?;
        self.code.current = failure;
        if let Some(expected) = expected_target {
            self.put(expected, old.clone(), source, false)?;
        }
        let outcome = |block, value| (block, Value::new(fold::boolean(value), Integer::BOOL));
        let succeeded = self.merge([outcome(success, true), outcome(failure, false)]);
        Ok(if name.starts_with("val_") { old } else { succeeded })
    }

    /// Atomic arithmetic wraps, signed or not. gcc's builtins step a pointer by bytes, clang's by elements.
    fn wrapping_update(
        &mut self,
        op: &str,
        old: Value,
        operand: Value,
        scaled: bool,
        source: Source,
    ) -> Outcome<Value> {
        if old.ty.is_pointer() && matches!(op, "add" | "sub") {
            let bytes: Ty = Ty::void().pointer(self.target());
            let pointer = Value::new(old.expr, if scaled { old.ty } else { bytes });
            return self.operate(if op == "add" { &C::Plus } else { &C::Minus }, pointer, operand, source, Modular::No);
        }
        let operand = self.cast(operand, &old.ty, source)?.expr;
        let apply = |op| fold::binary(op, old.expr.clone(), operand.clone());
        let (exact, integer) = match (op, old.ty.integer()) {
            ("add", Some(integer)) => (apply(Binary::Add), integer),
            ("sub", Some(integer)) => (apply(Binary::Sub), integer),
            ("and", Some(integer)) => (apply(Binary::BitAnd), integer),
            ("or", Some(integer)) => (apply(Binary::BitOr), integer),
            ("xor", Some(integer)) => (apply(Binary::BitXor), integer),
            ("nand", Some(integer)) => (fold::sub(Expr::int(-1), apply(Binary::BitAnd)), integer),
            _ => return self.unknown(&old.ty, source, &format!("an atomic `{op}` of `{}`", old.ty)),
        };
        Ok(Value::new(fold::wrap(integer.range(), exact), old.ty))
    }
}
