//! From a model of a symbolic run to small inputs that the interpreter can run.

use super::symbolic::{
    Executor, FIRST_FUNCTION, HARDWARE, Kind, Meaning, Object, Scalar as Held, Shape, Value, float_of,
};
use crate::ir::{FunctionId, RegId, TypeKind};
use crate::logic::{Answer, Effort, Model, Path, Term};
use crate::witness::{Cell, InputObject, Inputs, ObjectRef, Scalar};
use std::collections::BTreeMap;

/// Input objects are numbered from here, clear of every global and function.
const FIRST_INPUT: i128 = HARDWARE + 1;

/// How plain the inputs must be.
#[derive(Clone, Copy)]
struct Modesty {
    /// A bound on the elements of arrays and the size of numbers.
    limit: Option<i128>,
    /// Whether pointers may share an object, or point into its middle.
    aliasing: bool,
}

pub enum Found {
    Inputs(Inputs),
    /// The formula cannot hold there at all.
    Impossible,
    Nothing,
}

/// Inputs on which `formula` should hold at `path`, the plainest that can be found.
pub fn find(run: &mut Executor, path: Path, formula: Term) -> Found {
    let effort = if run.prover.terms.has_unfoldings() { Effort::Full } else { Effort::Exact };
    match run.prover.satisfy(path, formula, effort) {
        Answer::Impossible => return Found::Impossible,
        Answer::Unknown if !run.prover.terms.has_unfoldings() => return at_extremes(run, path, formula),
        // Small inputs leave little to unfold.
        Answer::Unknown | Answer::Possible(_) => {}
    }
    let steps =
        [(Some(4), false), (Some(16), false), (Some(300), false), (None, false), (Some(16), true), (None, true)];
    for (limit, aliasing) in steps {
        let modest = constraints(run, Modesty { limit, aliasing });
        let wanted = run.prover.terms.and(formula, modest);
        if let Answer::Possible(mut model) = run.prover.satisfy(path, wanted, Effort::Exact) {
            return read(run, &mut model).map_or(Found::Nothing, Found::Inputs);
        }
    }
    at_extremes(run, path, formula)
}

/// Arithmetic that no solver can invert mostly fails with every input at one end of its range.
fn at_extremes(run: &mut Executor, path: Path, formula: Term) -> Found {
    let (plain, numbers) = (constraints(run, Modesty { limit: None, aliasing: false }), free_numbers(run));
    for highest in [true, false] {
        let terms = &mut run.prover.terms;
        let mut wanted = vec![formula, plain];
        for &number in &numbers {
            let range = terms.range(number);
            let end = terms.int(if highest { range.high } else { range.low });
            wanted.push(terms.equal(number, end));
        }
        let wanted = terms.all(wanted);

        if let Answer::Possible(mut model) = run.prover.satisfy(path, wanted, Effort::Exact) {
            return read(run, &mut model).map_or(Found::Nothing, Found::Inputs);
        }
    }
    Found::Nothing
}

/// The integer arguments, and the first values that the environment chooses.
fn free_numbers(run: &Executor) -> Vec<Term> {
    let chosen = run.trace.choices.iter().filter(|choice| choice.undisturbed.is_none()).map(|choice| choice.value);
    let given = arguments(run).into_iter().filter_map(|argument| match argument {
        (Value::Number(number), Held::Int(_)) => Some(number),
        _ => None,
    });
    chosen.take(64).chain(given).collect()
}

fn input_objects(run: &Executor) -> Vec<Object> {
    run.objects.iter().filter(|object| matches!(object.kind, Kind::Entry | Kind::Reached(_))).cloned().collect()
}

fn constraints(run: &mut Executor, modesty: Modesty) -> Term {
    let objects = input_objects(run);
    let mut all = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        let (pointer, element) = (object.pointer, object.element.map(|ty| run.program.ty(ty)));
        let terms = &mut run.prover.terms;
        if matches!(element.map(|ty| &ty.kind), Some(TypeKind::Function)) {
            continue;
        }
        let size = element.map_or(1, |ty| i128::from(ty.size).max(1));
        let (null, first, own) =
            (pointer.is_null(terms), terms.int(FIRST_INPUT), terms.int(FIRST_INPUT + index as i128));
        let (whole, rest) = (terms.is_zero(pointer.low), terms.modulo(pointer.high, size));
        let mut real = vec![whole, terms.is_zero(rest)];
        if modesty.aliasing {
            let misaligned = terms.modulo(pointer.offset, size);
            real.extend([terms.at_most(first, pointer.object), terms.is_zero(misaligned)]);
            for other in &objects[..index] {
                let same = terms.equal(pointer.object, other.pointer.object);
                let written = |object: &Object| object.usage.touched.iter().any(|touch| touch.1);
                let may_share = other.element == object.element
                    && (other.zone.meets(object.zone) || !(written(object) || written(other)));
                let consistent = if may_share { terms.equal(pointer.high, other.pointer.high) } else { Term::FALSE };
                real.push(terms.implies(same, consistent));
            }
        } else {
            real.extend([terms.equal(pointer.object, own), terms.is_zero(pointer.offset)]);
        }
        let elements = [modesty.limit, run.context.settings.max_size.map(i128::from)].into_iter().flatten().min();
        // A byte pointer may stand for a whole struct.
        let least = terms.int(if object.array { 0 } else { size });
        let most = terms.int(elements.map_or(1 << 40, |count| count * size));
        real.push(terms.between(least, pointer.high, most));
        let real = terms.all(real);
        all.push(terms.or(null, real));
    }
    let numbers = free_numbers(run);
    let terms = &mut run.prover.terms;
    all.extend(run.trace.choices.iter().filter_map(|choice| Some(terms.equal(choice.value, choice.undisturbed?))));
    if let Some(limit) = modesty.limit {
        let (low, high) = (terms.int(-limit), terms.int(limit));
        all.extend(numbers.into_iter().map(|number| terms.between(low, number, high)));
    }
    terms.all(all)
}

fn arguments(run: &Executor) -> Vec<(Value, Held)> {
    let function = run.program.function(run.function);
    let argument = |register| {
        Some((run.entry.register(register)?.value, Shape::of(run.program, function.register(register).ty, None).scalar))
    };
    (0..function.parameters.len() as u32).map(RegId).filter_map(argument).collect()
}

fn read(run: &mut Executor, model: &mut Model) -> Option<Inputs> {
    let mut inputs = Inputs::default();
    let mut numbered: BTreeMap<i128, usize> = BTreeMap::new();
    for object in input_objects(run) {
        let terms = &run.prover.terms;
        let (number, size) = (model.value(terms, object.pointer.object)?, model.value(terms, object.pointer.high)?);
        let element = object.element.filter(|&ty| run.program.ty(ty).kind != TypeKind::Function);
        if let (true, Some(element)) = (number >= FIRST_INPUT, element) {
            numbered.entry(number).or_insert_with(|| {
                inputs.objects.push(InputObject { element, size: size.max(0) as u64, heap: false, cells: Vec::new() });
                inputs.objects.len() - 1
            });
        }
    }
    for (value, held) in arguments(run) {
        inputs.arguments.push(scalar(run, model, &numbered, value, held)?);
    }
    for (symbol, place, term, value) in model.points() {
        let (shape, content) = match run.objects.meaning(symbol) {
            Some(Meaning::Content(_, shape)) => (
                shape,
                run.objects
                    .find(term)
                    .map_or(Value::Number(run.prover.terms.int(value)), |object| Value::Pointer(object.pointer)),
            ),
            Some(Meaning::Freeable) => {
                numbered.get(&place[0]).into_iter().for_each(|&index| inputs.objects[index].heap |= value != 0);
                continue;
            }
            _ => continue,
        };
        let (Ok(offset), Some(ty)) = (
            u64::try_from(place[1]),
            run.context.type_of(shape, run.objects.find(term).and_then(|object| object.declared)),
        ) else {
            continue;
        };
        let Some(value) = scalar(run, model, &numbered, content, shape.scalar) else { continue };
        let (cell, end) = (Cell { offset, ty, bits: shape.bits(), value }, offset + shape.size() as u64);
        match object_of(run, &numbered, place[0]) {
            Some(ObjectRef::Input(index)) if end <= inputs.objects[index].size => {
                inputs.objects[index].cells.push(cell)
            }
            Some(ObjectRef::Global(id)) if run.program.global(id).size.is_some_and(|size| end <= size) => {
                inputs.globals.entry(id).or_default().push(cell)
            }
            _ => {}
        }
    }
    for choice in run.trace.choices.iter().filter(|choice| choice.undisturbed.is_none()) {
        let terms = &run.prover.terms;
        if run.prover.facts.guards(Path::ROOT, choice.path).all(|guard| model.holds(terms, guard) != Some(false)) {
            inputs.choices.entry(choice.point).or_default().push(model.value(terms, choice.value)?.into());
        }
    }
    Some(inputs)
}

fn object_of(run: &Executor, numbered: &BTreeMap<i128, usize>, number: i128) -> Option<ObjectRef> {
    let global = (1..=run.program.globals.len() as i128)
        .contains(&number)
        .then(|| ObjectRef::Global(crate::ir::GlobalId(number as u32 - 1)));
    global.or(numbered.get(&number).map(|&index| ObjectRef::Input(index)))
}

fn scalar(
    run: &Executor,
    model: &mut Model,
    numbered: &BTreeMap<i128, usize>,
    value: Value,
    held: Held,
) -> Option<Scalar> {
    let terms = &run.prover.terms;
    Some(match (value, held) {
        (Value::Number(number), Held::Int(_)) => Scalar::Int(model.value(terms, number)?.into()),
        (Value::Number(number), Held::Float(_)) => Scalar::Float(float_of(model.value(terms, number)?)),
        (Value::Number(_), Held::Pointer) => return None,
        (Value::Pointer(pointer), _) => match model.value(terms, pointer.object)? {
            0 => Scalar::Null,
            number if (0..run.program.functions.len() as i128).contains(&(number - FIRST_FUNCTION)) => {
                Scalar::Function(FunctionId((number - FIRST_FUNCTION) as u32))
            }
            number if numbered.contains_key(&number) => Scalar::Pointer {
                object: object_of(run, numbered, number)?,
                offset: u64::try_from(model.value(terms, pointer.offset)?).ok()?,
            },
            _ => Scalar::UnknownFunction,
        },
    })
}
