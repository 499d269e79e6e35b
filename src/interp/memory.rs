//! The objects of a run: their lives, and operations on stretches of their bytes.

use super::arithmetic::constant;
use super::budget::Budget;
use super::object::{Byte, Object, PAGE, PAGE_STEPS, Storage};
use super::scalars::{Codec, MAX_SCALAR, Shape};
use super::sparse::Sparse;
use super::value::{Base, ObjectId, Pointer, Value};
use super::{Flow, Outcome};
use crate::ir::{Global, GlobalId, Program};
use crate::witness::{Cell, Inputs, ObjectRef, Scalar};
use std::cell::OnceCell;

/// The live objects by slot. A global is absent until it is written.
pub type State = Sparse<Object>;

pub struct Memory<'a> {
    program: &'a Program,
    inputs: &'a Inputs,
    budget: &'a Budget,
    /// Whether defined globals start from their initialisers alone.
    fresh_start: bool,
    pub codec: Codec,
    pub state: State,
    /// Each global as it starts, built when first read.
    initial: Vec<OnceCell<Object>>,
    pub free_slots: Vec<u32>,
    next_slot: u32,
    /// Of the latest object.
    pub serial: u32,
}

fn invalid_access() -> Box<Outcome> {
    Box::new(Outcome::Inconclusive("an access that no check guards is outside any live object".to_owned()))
}

fn clamped(size: u64) -> i64 {
    i64::try_from(size).unwrap_or(i64::MAX)
}

pub fn global_pointer(program: &Program, id: GlobalId) -> Pointer {
    let base = Base::Object(ObjectId { slot: id.0, serial: 0 });
    program.global(id).size.map_or(Pointer::unbounded(base, 0), |size| Pointer::whole(base, clamped(size)))
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a Program, inputs: &'a Inputs, budget: &'a Budget, fresh_start: bool) -> Self {
        Memory {
            program,
            inputs,
            budget,
            fresh_start,
            codec: Codec::new(program.target),
            state: State::default(),
            initial: vec![OnceCell::new(); program.globals.len()],
            free_slots: Vec::new(),
            next_slot: program.globals.len() as u32,
            serial: 0,
        }
    }

    /// Makes the input objects, which must be the first.
    pub fn create_inputs(&mut self) -> Flow {
        for input in &self.inputs.objects {
            let storage = if input.heap { Storage::Heap } else { Storage::Input };
            let mut object = Object::new(clamped(input.size), storage, false, Byte::ZERO);
            self.store_cells(&mut object, &input.cells);
            self.create(object)?;
        }
        Ok(())
    }

    pub fn input_value(&self, scalar: &Scalar) -> Value {
        let pointer = match *scalar {
            Scalar::Int(value) => return Value::Int(value),
            Scalar::Float(value) => return Value::Float(value.to_bits()),
            Scalar::Null => Pointer::NULL,
            Scalar::Function(function) => Pointer::whole(Base::Function(function), 0),
            Scalar::UnknownFunction => Pointer::whole(Base::UnknownFunction, 0),
            Scalar::Pointer { object: ObjectRef::Global(global), offset } => {
                Pointer { offset: clamped(offset), ..global_pointer(self.program, global) }
            }
            Scalar::Pointer { object: ObjectRef::Input(index), offset } => {
                let id = ObjectId { slot: (self.initial.len() + index) as u32, serial: index as u32 + 1 };
                let size = clamped(self.inputs.objects[index].size);
                Pointer { offset: clamped(offset), ..Pointer::whole(Base::Object(id), size) }
            }
        };
        Value::Pointer(pointer)
    }

    /// A cell that lies outside the object cannot be read, so it is left out.
    fn store_cells(&self, object: &mut Object, cells: &[Cell]) {
        for cell in cells {
            let shape = Shape::of(self.program, cell.ty, cell.bits);
            self.codec.store(object, clamped(cell.offset), shape, self.input_value(&cell.value), self.budget);
        }
    }

    fn build_global(&self, id: GlobalId) -> Object {
        let global = self.program.global(id);
        let size = global.size.map_or(i64::MAX, clamped);
        let mut object = Object::new(size, Storage::Static, global.read_only, Byte::ZERO);
        // The program's own size bounds this work.
        let free = Budget::new(0);
        for cell in global.initialiser.iter().flatten() {
            let (shape, value) = (Shape::of(self.program, cell.ty, cell.bits), constant(self.program, &cell.value));
            self.codec.store(&mut object, clamped(cell.offset), shape, value, &free);
        }
        let is_input = global.initialiser.is_none() || !(self.fresh_start || global.read_only);
        if let Some(cells) = self.inputs.globals.get(&id).filter(|_| is_input) {
            self.store_cells(&mut object, cells);
        }
        object
    }

    pub fn global_at(&self, pointer: Pointer) -> Option<&'a Global> {
        let Base::Object(id) = pointer.base else { return None };
        self.program.globals.get(id.slot as usize)
    }

    pub fn is_input(&self, pointer: Pointer) -> bool {
        matches!(pointer.base, Base::Object(id) if (1..=self.inputs.objects.len()).contains(&(id.serial as usize)))
    }

    /// The live object that the pointer is into.
    #[inline]
    pub fn object(&self, pointer: Pointer) -> Option<&Object> {
        let Base::Object(id) = pointer.base else { return None };
        match self.state.get(id.slot.into()) {
            Some(object) => (object.serial == id.serial).then_some(object),
            None => Some(self.initial.get(id.slot as usize)?.get_or_init(|| self.build_global(GlobalId(id.slot)))),
        }
    }

    /// The live object that holds `length` bytes from the pointer.
    #[inline]
    fn holder(&self, pointer: Pointer, length: u64) -> Option<&Object> {
        self.object(pointer).filter(|object| object.holds(pointer.offset, length))
    }

    #[inline]
    fn holder_mut(&mut self, pointer: Pointer, length: u64) -> Flow<(&mut Object, &Codec)> {
        let (Some(_), Base::Object(id)) = (self.holder(pointer, length), pointer.base) else {
            return Err(invalid_access());
        };
        let initial = || self.initial[id.slot as usize].get().expect("an absent live object is a built global").clone();
        Ok((self.state.get_or_insert_with(id.slot.into(), initial), &self.codec))
    }

    pub fn create(&mut self, mut object: Object) -> Flow<Pointer> {
        self.serial = self.serial.checked_add(1).ok_or(Outcome::OutOfSteps)?;
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.budget.charge(PAGE_STEPS);
            self.next_slot += 1;
            self.next_slot - 1
        });
        object.serial = self.serial;
        let pointer = Pointer::whole(Base::Object(ObjectId { slot, serial: self.serial }), object.size);
        self.state.insert(slot.into(), object);
        Ok(pointer)
    }

    pub fn create_uninitialised(&mut self, size: u64, storage: Storage, read_only: bool) -> Flow<Pointer> {
        self.create(Object::new(clamped(size), storage, read_only, Byte::UNINITIALISED))
    }

    /// Ends an automatic or heap object, if it is still live.
    pub fn end(&mut self, pointer: Pointer) {
        if let (Some(_), Base::Object(id)) = (self.object(pointer), pointer.base) {
            self.state.remove(id.slot.into());
            self.free_slots.push(id.slot);
        }
    }

    pub fn is_freeable(&self, pointer: Pointer) -> bool {
        let is_block = self.object(pointer).is_some_and(|object| object.storage == Storage::Heap);
        pointer.offset == 0 && (is_block || pointer.base == Base::Null)
    }

    #[inline]
    pub fn load(&self, pointer: Pointer, shape: Shape) -> Option<Value> {
        let bytes = &mut [Byte::UNINITIALISED; MAX_SCALAR][..shape.length()];
        self.holder(pointer, bytes.len() as u64)?.read(pointer.offset as u64, bytes);
        Some(self.codec.decode(shape, bytes))
    }

    #[inline]
    pub fn byte(&self, pointer: Pointer) -> Option<Byte> {
        let mut bytes = [Byte::UNINITIALISED];
        self.holder(pointer, 1)?.read(pointer.offset as u64, &mut bytes);
        Some(bytes[0])
    }

    #[inline]
    pub fn is_initialised(&self, pointer: Pointer, shape: Shape) -> Option<bool> {
        if pointer.base == Base::Hardware {
            return Some(true);
        }
        let bytes = &mut [Byte::UNINITIALISED; MAX_SCALAR][..shape.length()];
        self.holder(pointer, bytes.len() as u64)?.read(pointer.offset as u64, bytes);
        Some(self.codec.is_set(shape, bytes))
    }

    #[inline]
    pub fn store(&mut self, pointer: Pointer, shape: Shape, value: Value) -> Flow {
        if pointer.base != Base::Hardware {
            let budget = self.budget;
            let (object, codec) = self.holder_mut(pointer, shape.length() as u64)?;
            codec.store(object, pointer.offset, shape, value, budget);
        }
        Ok(())
    }

    pub fn fill(&mut self, pointer: Pointer, length: u64, byte: Byte) -> Flow {
        if pointer.base != Base::Hardware && length > 0 {
            let budget = self.budget;
            let (object, _) = self.holder_mut(pointer, length)?;
            budget.spend(object.fill_steps(length))?;
            object.fill(pointer.offset as u64, length, byte, budget);
        }
        Ok(())
    }

    /// Fills the part of `start..end` that lies in the pointer's object, if that is live and writable.
    pub fn fill_within(&mut self, pointer: Pointer, start: i64, end: i64, byte: Byte) -> Flow {
        let Some(object) = self.object(pointer).filter(|object| !object.read_only) else { return Ok(()) };
        let (start, end) = (start.max(0), end.min(object.size));
        self.fill(Pointer { offset: start, ..pointer }, end.saturating_sub(start).max(0) as u64, byte)
    }

    pub fn copy(&mut self, to: Pointer, from: Pointer, length: u64) -> Flow {
        if from.base == Base::Hardware || to.base == Base::Hardware || length == 0 {
            return self.fill(to, length, Byte::UNKNOWN);
        }
        let budget = self.budget;
        self.holder(from, length).ok_or_else(invalid_access)?;
        self.holder(to, length).ok_or_else(invalid_access)?;
        let pages = length.div_ceil(PAGE as u64);
        budget.spend((pages - 1) * PAGE_STEPS)?;
        let mut buffer = [Byte::UNINITIALISED; PAGE];
        for page in 0..pages {
            // Where the two overlap, each byte is read before it is overwritten.
            let start = PAGE as u64 * if to.offset > from.offset { pages - 1 - page } else { page };
            let bytes = &mut buffer[..(length - start).min(PAGE as u64) as usize];
            self.object(from).ok_or_else(invalid_access)?.read(from.offset as u64 + start, bytes);
            self.holder_mut(to, length)?.0.write(to.offset as u64 + start, bytes, budget);
        }
        Ok(())
    }

    /// An uninitialised byte is no terminator. Where one comes before a terminator the length is
    /// unknown, unless the string `is_read`: then it is no string at all.
    pub fn string_length(&self, pointer: Pointer, is_read: bool) -> Option<i64> {
        if pointer.base == Base::Null {
            return Some(0);
        }
        let object = self.object(pointer)?;
        let room = pointer.upper.min(object.size).checked_sub(pointer.offset).filter(|_| pointer.offset >= 0)?;
        let (mut buffer, mut has_gap) = ([Byte::UNINITIALISED; PAGE], false);
        for start in (0..room).step_by(PAGE) {
            self.budget.spend(PAGE_STEPS / 2).ok()?;
            let bytes = &mut buffer[..(room - start).min(PAGE as i64) as usize];
            object.read((pointer.offset + start) as u64, bytes);
            for (byte, index) in bytes.iter().zip(start..) {
                match *byte {
                    Byte::UNINITIALISED | Byte::PADDING if is_read => return Some(room),
                    Byte::UNINITIALISED | Byte::PADDING => has_gap = true,
                    Byte::ZERO => return (!has_gap).then_some(index),
                    _ if byte.value & byte.known == 0 => return None,
                    _ => {}
                }
            }
        }
        Some(room.max(0))
    }

    /// True only if every object of `earlier` is as it was. Objects made since do not count: what
    /// is unchanged cannot point to them.
    pub fn is_unchanged_from(&self, earlier: &State) -> bool {
        self.state.matches(earlier, &mut |now, before| {
            self.budget.charge(1);
            match (now, before) {
                (Some(now), Some(before)) => now.is_unchanged_from(before, self.budget),
                (Some(now), None) => now.storage != Storage::Static,
                (None, before) => before.is_none(),
            }
        })
    }
}
