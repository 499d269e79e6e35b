//! Which parameter says how long a buffer is, as a reader of the function's signature would guess.

use super::subjects;
use crate::ir::{Field, RegId, TypeKind};
use crate::logic::{Node, Path, Term};
use crate::verify::symbolic::{CutLoop, Executor, Kind, Meaning, Memory, Object, Part, Value};

/// Parts of names that say how many, and those that say which.
const LENGTH_WORDS: &[&str] = &[
    "len", "length", "size", "sz", "count", "cnt", "num", "number", "max", "cap", "capacity", "bytes", "nbytes",
    "nmemb", "nelem", "amount", "total",
];
const CAPACITY_WORDS: &[&str] = &["size", "sz", "max", "cap", "capacity"];
const INDEX_WORDS: &[&str] = &[
    "i", "j", "k", "idx", "index", "pos", "position", "off", "offset", "first", "last", "start", "end", "from", "to",
    "lo", "low", "hi", "high", "left", "right", "top", "upb", "upper", "degree", "order", "r", "h",
];

pub struct Length {
    pub name: String,
    pub count: Term,
    /// The bytes that the buffer has, and those of each element.
    pub room: Term,
    pub unit: i128,
    /// Whether it comes straight after the buffer.
    pub is_next: bool,
    /// Whether it is surely of the whole buffer, and not of the part in use.
    pub is_whole: bool,
}

impl Length {
    /// That the buffer has just the elements that it is said to have, and `spare` more.
    pub fn is_exact(&self, run: &mut Executor, spare: i128) -> Term {
        let terms = &mut run.prover.terms;
        let elements = terms.plus(self.count, spare);
        let bytes = terms.scale(elements, self.unit);
        let (exact, natural) = (terms.equal(self.room, bytes), terms.at_most(Term::ZERO, self.count));
        terms.and(exact, natural)
    }
}

/// The likeliest first.
pub fn of(run: &mut Executor, buffer: &Object) -> Vec<Length> {
    if buffer.depth == 0 { among_parameters(run, buffer) } else { beside(run, buffer) }
}

/// Those after the buffer, and then those before it.
fn among_parameters(run: &mut Executor, buffer: &Object) -> Vec<Length> {
    let (program, room) = (run.program, buffer.pointer.bytes_after(&mut run.prover.terms));
    let unit = buffer.element.map_or(0, |ty| i128::from(program.ty(ty).size));
    let (Some(Meaning::Parameter(own)), 1..) = (run.meaning(buffer.pointer.object), unit) else { return Vec::new() };
    let function = program.function(run.function);
    let length = |register: RegId| {
        let declared = function.register(register);
        let (Value::Number(count), TypeKind::Int(_)) =
            (run.entry.register(register)?.value, &program.ty(declared.ty).kind)
        else {
            return None;
        };
        let (name, is_next) = (declared.name.clone(), register.0 == own.0 + 1);
        is_length(run, &name, count).then_some(Length { name, count, room, unit, is_next, is_whole: true })
    };
    (own.0..function.parameters.len() as u32).chain((0..own.0).rev()).map(RegId).filter_map(length).collect()
}

/// The fields that may say how long a buffer in the same struct is, a capacity before a count.
fn beside(run: &mut Executor, buffer: &Object) -> Vec<Length> {
    let (pointer, room) = (buffer.pointer.object, buffer.pointer.bytes_after(&mut run.prover.terms));
    let unit = buffer.element.map_or(0, |ty| i128::from(run.program.ty(ty).size));
    let (Some(&own), 1..) = (run.objects.members.get(&pointer), unit) else { return Vec::new() };
    let TypeKind::Record { fields, .. } = &run.program.ty(own.record).kind else { return Vec::new() };
    let terms = &run.prover.terms;
    let mut lengths = Vec::new();
    for (&count, member) in run.objects.members.iter().filter(|it| it.1.record == own.record) {
        let (place, other) = (terms.children(pointer), terms.children(count));
        let is_sibling = place[0] == other[0]
            && terms.gap(other[1], place[1]) == Some(i128::from(member.start) - i128::from(own.start));
        let field = fields.iter().find(|field| field.offset == member.start).filter(|_| is_sibling);
        if let Some(field) = field.filter(|it| matches!(run.program.ty(it.ty).kind, TypeKind::Int(_)))
            && words(&field.name).last().is_some_and(|word| is_count(word))
        {
            let is_capacity = |field: &Field| words(&field.name).iter().any(|it| CAPACITY_WORDS.contains(&it.as_str()));
            let numbers = fields.iter().filter(|it| matches!(run.program.ty(it.ty).kind, TypeKind::Int(_)));
            let is_whole = is_capacity(field) && numbers.filter(|field| is_capacity(field)).count() == 1;
            let (name, is_next, is_capacity) = (field.name.clone(), member.start == own.end, is_capacity(field));
            let length = Length { name, count, room, unit, is_next, is_whole };
            lengths.push(((!is_capacity, member.start.abs_diff(own.start), member.start), length));
        }
    }
    lengths.sort_by_key(|entry| (entry.0, entry.1.count));
    lengths.into_iter().map(|entry| entry.1).collect()
}

/// That each buffer whose extent the goal speaks of is as long as its length says. With `or_string`,
/// one that a loop scans for a terminator may have that instead.
pub fn promised(run: &mut Executor, goal: Term, or_string: bool) -> Vec<Term> {
    let mut promises = Vec::new();
    for subject in subjects(&run.prover.terms, goal) {
        let Some(Meaning::PartOf(object, Part::After)) = run.meaning(subject) else { continue };
        let buffer = run.objects.get(object).clone();
        // A struct is more often a context than an array.
        let is_record = buffer.element.is_some_and(|ty| matches!(run.program.ty(ty).kind, TypeKind::Record { .. }));
        let lengths = of(run, &buffer);
        if let Some(length) = lengths.first().filter(|length| !is_record || length.is_next) {
            let bytes = run.prover.terms.scale(length.count, length.unit);
            let mut promise = run.prover.terms.at_most(bytes, length.room);
            if or_string && length.unit == 1 && is_scanned(run, object) {
                let end = run.string_length(Path::ROOT, Memory::ENTRY, buffer.pointer);
                let ends = run.prover.terms.less(end, length.room);
                promise = run.prover.terms.or(promise, ends);
            }
            promises.push(promise);
        }
    }
    promises
}

/// The condition, or else a terminator, if it asks for a fixed room in a text that a loop scans for one.
pub fn or_terminated(run: &mut Executor, condition: Term) -> Option<Term> {
    let &[room] = &subjects(&run.prover.terms, condition)[..] else { return None };
    let Some(Meaning::PartOf(object, Part::After)) = run.meaning(room) else { return None };
    let text = run.objects.get(object);
    (text.depth == 0 && text.element.is_some_and(|ty| run.program.ty(ty).name == "char") && is_scanned(run, object))
        .then_some(())?;
    let end = run.string_length(Path::ROOT, Memory::ENTRY, text.pointer);
    let ends = run.prover.terms.less(end, room);
    Some(run.prover.terms.or(condition, ends))
}

/// That each array from the caller in which the goal seeks a string's end is a string.
pub fn strings(run: &mut Executor, goal: Term) -> Vec<Term> {
    let mut promises = Vec::new();
    for leaf in run.prover.terms.leaves(goal).to_vec() {
        let object = run.is_string_length(leaf).then(|| run.objects.find(run.prover.terms.children(leaf)[0]));
        if let Some(root) =
            object.flatten().filter(|it| it.kind == Kind::Entry && !run.on_entry(leaf)).map(|it| it.pointer)
        {
            let (end, terms) = (run.string_length(Path::ROOT, Memory::ENTRY, root), &mut run.prover.terms);
            let room = root.bytes_after(terms);
            promises.push(terms.less(end, room));
        }
    }
    promises.dedup();
    promises
}

/// Whether a loop goes on only while a byte of the object is not zero.
fn is_scanned(run: &Executor, object: Term) -> bool {
    let (terms, facts) = (&run.prover.terms, &run.prover.facts);
    let loops = run.trace.loops.iter().filter_map(|found| Some((found.head.path, found.back.as_ref()?.path)));
    loops.flat_map(|(head, back)| facts.guards(head, back)).flat_map(|guard| terms.conjuncts(guard)).any(|test| {
        let Node::Not(zero) = *terms.node(test) else { return false };
        matches!(*terms.node(zero), Node::IsZero(byte)
            if matches!(run.meaning(byte), Some(Meaning::Content(..))) && terms.children(byte)[0] == object)
    })
}

/// The words of a name in any style: `bufLen`, `buf_len` and `BUF_LEN` have the same.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some('_'));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// A name can say that it is a length. One that says nothing is a length if it bounds a loop's counter.
fn is_length(run: &Executor, name: &str, value: Term) -> bool {
    let words = words(name);
    // `max_code` is the last code, where `max_codes` says how many there are.
    if matches!(&words[..], [first, .., last] if first == "max" && !is_count(last) && !last.ends_with('s')) {
        return false;
    }
    if words.iter().any(|word| INDEX_WORDS.contains(&word.as_str())) && words.last().is_some_and(|it| !is_count(it)) {
        return false;
    }
    // A number that a loop divides down is being written out, a digit at a time.
    let mut variables = run.trace.loops.iter().flat_map(|found| &found.variables);
    let is_divided = variables.any(|it| {
        it.entry == value && matches!(*run.prover.terms.node(it.next), Node::Quotient(own, _) if own == it.head)
    });
    !is_divided
        && (words.iter().any(|word| is_count(word)) || run.trace.loops.iter().any(|found| counts(run, found, value)))
}

/// Whether the loop counts from the value or up to it.
pub fn counts(run: &Executor, found: &CutLoop, value: Term) -> bool {
    let terms = &run.prover.terms;
    let mut tests = found.back.iter().flat_map(|back| run.prover.facts.guards(found.head.path, back.path));
    let is_of_counter = |test| found.variables.iter().any(|variable| terms.mentions(test, variable.head));
    found.variables.iter().any(|variable| variable.entry == value)
        || tests.any(|test| terms.mentions(test, value) && is_of_counter(test))
}

fn is_count(word: &str) -> bool {
    LENGTH_WORDS.iter().any(|known| word.ends_with(known))
}
