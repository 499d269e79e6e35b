//! Terms in the annotation language, in the user's names.

mod places;

use super::symbolic::{Executor, Meaning, Part, Scalar, Shape, float_of};
use crate::ir::{Binary, FloatOp, Unary};
use crate::logic::{Linear, Memo, Node, Operator, Term};
use rustc_hash::FxHashMap;

/// How tightly the outermost operator of a text binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Binder,
    Conditional,
    Implication,
    Or,
    And,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

#[derive(Clone, Debug)]
struct Text(String, Binding);

impl Text {
    fn name(name: impl Into<String>) -> Text {
        Text(name.into(), Binding::Postfix)
    }

    fn at(&self, least: Binding) -> String {
        if self.1 < least { format!("({})", self.0) } else { self.0.clone() }
    }
}

pub struct Printer<'r, 'a> {
    run: &'r mut Executor<'a>,
    names: FxHashMap<Term, Text>,
    /// Whether memory may have changed since entry, so that what it held then needs `old`.
    pub after_entry: bool,
    binders: usize,
}

/// Terms share their parts and text does not, so a term of a few levels could fill all memory.
const MAX_SIZE: u32 = 400;

impl<'r, 'a> Printer<'r, 'a> {
    pub fn new(run: &'r mut Executor<'a>) -> Printer<'r, 'a> {
        Printer { run, names: FxHashMap::default(), after_entry: false, binders: 0 }
    }

    pub fn name(&mut self, term: Term, name: &str) {
        let binding = if name.starts_with('*') {
            Binding::Prefix
        } else if name.contains(" - old(") {
            Binding::Sum
        } else {
            Binding::Postfix
        };
        self.names.insert(term, Text(name.to_owned(), binding));
    }

    /// `None` for a term that the language cannot say.
    pub fn print(&mut self, term: Term) -> Option<String> {
        let term = if self.run.prover.terms.size(term) <= MAX_SIZE { self.with_equal_pointers(term) } else { term };
        self.text(term).map(|text| text.0)
    }

    pub fn operand_of_comparison(&mut self, term: Term, limit: u32) -> Option<String> {
        (self.run.prover.terms.size(term) <= limit).then(|| self.operand(term, Binding::Shift)).flatten()
    }

    fn operand(&mut self, term: Term, least: Binding) -> Option<String> {
        Some(self.text(term)?.at(least))
    }

    fn infix(&mut self, a: Term, op: &str, b: Term, binding: Binding) -> Option<Text> {
        let tighter = if binding == Binding::Product { Binding::Prefix } else { Binding::Product };
        Some(Text(format!("{} {op} {}", self.operand(a, Binding::Product)?, self.operand(b, tighter)?), binding))
    }

    fn text(&mut self, term: Term) -> Option<Text> {
        if let Some(name) = self.names.get(&term) {
            return Some(name.clone());
        }
        if self.run.prover.terms.size(term) > MAX_SIZE {
            return None;
        }
        let int = |printer: &mut Self, value| printer.run.prover.terms.int(value);
        Some(match self.run.prover.terms.node(term).clone() {
            Node::Linear(linear) => self.sum(&linear)?,
            Node::Big(value) => Text::name(value.to_string()),
            Node::Bool(holds) => Text::name(holds.to_string()),
            Node::Apply(_, arguments) => self.application(term, &arguments)?,
            Node::Select(condition, a, b) => {
                let (condition, a, b) = (
                    self.operand(condition, Binding::Or)?,
                    self.operand(a, Binding::Sum)?,
                    self.operand(b, Binding::Sum)?,
                );
                Text(format!("{condition} ? {a} : {b}"), Binding::Conditional)
            }
            Node::Binary(operator @ (Operator::Mul | Operator::Div), a, b)
                if self.exponent(a).or(self.exponent(b)).is_some() =>
            {
                match (operator, self.exponent(a), self.exponent(b)) {
                    (Operator::Mul, _, Some(count)) => self.infix(a, "<<", count, Binding::Shift)?,
                    (Operator::Mul, Some(count), _) => self.infix(b, "<<", count, Binding::Shift)?,
                    _ => self.infix(a, "/", b, Binding::Product)?,
                }
            }
            Node::Binary(operator, a, b) => match operator {
                Operator::Add => self.infix(a, "+", b, Binding::Sum)?,
                Operator::Mul => self.infix(a, "*", b, Binding::Product)?,
                Operator::Div => self.infix(a, "/", b, Binding::Product)?,
                Operator::Rem => self.infix(a, "%", b, Binding::Product)?,
                Operator::And => self.infix(a, "&", b, Binding::Bitwise)?,
                Operator::Or => self.infix(a, "|", b, Binding::Bitwise)?,
                Operator::Xor => self.infix(a, "^", b, Binding::Bitwise)?,
            },
            Node::Quotient(bytes, by) if self.array_of(bytes, by).is_some() => {
                Text::name(format!("{}.lim", self.array_of(bytes, by)?.at(Binding::Postfix)))
            }
            Node::Quotient(a, by) | Node::Modulo(a, by) => {
                let natural = self.run.prover.terms.range(a).low >= 0;
                let op = match (self.run.prover.terms.node(term), natural) {
                    (Node::Quotient(..), true) => "/",
                    (Node::Quotient(..), false) => "idiv",
                    (_, true) => "%",
                    (_, false) => "imod",
                };
                let by = int(self, by);
                self.infix(a, op, by, Binding::Product)?
            }
            Node::Wrap(ty, a) => {
                let fits = self.run.fits(ty, a);
                if self.run.prover.follows(self.run.entry.path, fits) {
                    return self.text(a);
                }
                let cast =
                    self.run.context.type_of(Shape { scalar: Scalar::Int(ty), start: 0, width: ty.bits.into() }, None);
                let cast = cast.filter(|_| ty.bits >= 8 && ty.bits.is_power_of_two())?;
                Text(
                    format!("({}){}", self.run.program.ty(cast).name, self.operand(a, Binding::Prefix)?),
                    Binding::Prefix,
                )
            }
            Node::PowerOfTwo(count) => self.infix(Term::ONE, "<<", count, Binding::Shift)?,
            Node::AtMostZero(inner) => self.comparison(inner, "<=")?,
            Node::IsZero(inner) => self.comparison(inner, "==")?,
            Node::And(parts) => self.conjunction(&parts)?,
            Node::Not(inner) => match self.run.prover.terms.node(inner).clone() {
                Node::IsZero(inner) => self.comparison(inner, "!=")?,
                Node::And(excluded) => self.disjunction(&excluded)?,
                _ => Text(format!("!{}", self.operand(inner, Binding::Prefix)?), Binding::Prefix),
            },
            Node::Forall { variable, low, high, body } => {
                let taken = |name: &&str| {
                    self.run.program.function(self.run.function).registers.iter().any(|register| register.name == *name)
                };
                let name =
                    ["k", "j", "m", "kk", "jj", "mm"].into_iter().filter(|name| !taken(name)).nth(self.binders)?;
                let (low, high) = (self.operand(low, Binding::Postfix)?, self.operand(high, Binding::Postfix)?);
                self.names.insert(variable, Text::name(name));
                self.binders += 1;
                let body = self.text(body);
                self.binders -= 1;
                Text(format!("forall {name} in {low}..{high} :- {}", body?.0), Binding::Binder)
            }
        })
    }

    /// The pointer that has so many bytes after it, if its elements have this size.
    fn array_of(&mut self, bytes: Term, size: i128) -> Option<Text> {
        let Meaning::PartOf(object, Part::After) = self.run.meaning(bytes)? else { return None };
        (self.element_size(object) == size).then(|| self.counted_pointer(object, true))?
    }

    fn exponent(&self, term: Term) -> Option<Term> {
        match *self.run.prover.terms.node(term) {
            Node::PowerOfTwo(count) => Some(count),
            _ => None,
        }
    }

    fn conjunction(&mut self, parts: &[Term]) -> Option<Text> {
        let texts: Option<Vec<String>> = parts.iter().map(|&part| self.operand(part, Binding::And)).collect();
        let texts = merge_ranges(texts?);
        Some(Text(texts.join(" && "), if texts.len() == 1 { Binding::Comparison } else { Binding::And }))
    }

    /// As an implication whose conclusion is the part that speaks of the most memory.
    fn disjunction(&mut self, excluded: &[Term]) -> Option<Text> {
        let excluded = &self.without_needless_tests(excluded)[..];
        if let &[only] = excluded {
            let formula = self.run.prover.terms.not(only);
            return self.text(formula);
        }
        // A pointer is tested before anything reads through it.
        let is_guard = |printer: &mut Self, part: Term| match printer.run.prover.terms.leaves(part).iter().max() {
            Some(&object) if printer.run.prover.terms.nonzero(object) == part => {
                excluded.iter().any(|&other| printer.dereferences(other, object))
            }
            _ => false,
        };
        let weight = |printer: &mut Self, part: Term| {
            let leaves = printer.run.prover.terms.leaves(part);
            let extents = leaves
                .iter()
                .any(|&leaf| matches!(printer.run.meaning(leaf), Some(Meaning::PartOf(_, Part::After | Part::Before))));
            (
                !is_guard(printer, part) && !super::infer::sense::compares_pointers(printer.run, part),
                printer.run.conclusions.contains(&part),
                extents,
                leaves.len(),
                part,
            )
        };
        let last = excluded.iter().map(|&part| weight(self, part)).max()?.4;
        let mut premises: Vec<Term> = excluded.iter().copied().filter(|&part| part != last).collect();
        premises.sort_by_cached_key(|&part| !is_guard(self, part));
        let conclusion = self.run.prover.terms.not(last);
        Some(Text(
            format!("{} => {}", self.conjunction(&premises)?.0, self.operand(conclusion, Binding::Or)?),
            Binding::Implication,
        ))
    }

    /// Null is a heap block too, and a test that an inner premise repeats is made once.
    fn without_needless_tests(&mut self, premises: &[Term]) -> Vec<Term> {
        let mut kept = premises.to_vec();
        for &premise in premises {
            if let &[flag] = &super::infer::subjects(&self.run.prover.terms, premise)[..]
                && self.run.meaning(flag) == Some(Meaning::Freeable)
                && self.run.prover.terms.is_zero(flag) == premise
            {
                let object = self.run.prover.terms.children(flag)[0];
                let non_null = self.run.prover.terms.nonzero(object);
                kept.retain(|&other| other != non_null);
            }
        }
        let terms = &mut self.run.prover.terms;
        let plain: Vec<Term> =
            kept.iter().copied().filter(|&part| matches!(terms.node(part), Node::AtMostZero(_))).collect();
        for part in kept.iter_mut().filter(|part| !plain.contains(part)) {
            let mut known: Memo =
                plain.iter().flat_map(|&test| [(test, Term::TRUE), (terms.not(test), Term::FALSE)]).collect();
            *part = terms.substitute(*part, &mut known);
        }
        kept
    }

    fn sum(&mut self, linear: &Linear) -> Option<Text> {
        let mut parts: Vec<(i128, Option<Text>)> = Vec::new();
        for &(atom, factor) in &linear.parts {
            parts.push((factor, Some(self.text(atom)?)));
        }
        parts.extend((linear.constant != 0 || parts.is_empty()).then_some((linear.constant, None)));
        parts.sort_by_key(|part| part.0 < 0);
        if let [(1, Some(only))] = &parts[..] {
            return Some(only.clone());
        }
        let mut text = String::new();
        for (index, (factor, atom)) in parts.iter().enumerate() {
            text += match (index, *factor < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            text += &match (factor.abs(), atom) {
                (1, Some(atom)) => atom.at(if index == 0 && *factor < 0 { Binding::Prefix } else { Binding::Product }),
                (factor, Some(atom)) => format!("{factor} * {}", atom.at(Binding::Prefix)),
                (constant, None) => constant.to_string(),
            };
        }
        let binding = match &parts[..] {
            [(0.., None)] => Binding::Postfix,
            [(_, None)] => Binding::Prefix,
            [_] => Binding::Product,
            _ => Binding::Sum,
        };
        Some(Text(text, binding))
    }

    /// `difference op 0`, with each term on the side where it is positive.
    fn comparison(&mut self, difference: Term, op: &str) -> Option<Text> {
        let linear = self.run.prover.terms.linear(difference);
        if let Some(special) = self.about_pointers(&linear, op).or_else(|| self.about_floats(&linear, op)) {
            return special;
        }
        // Of what is never negative, `<= 0` is `== 0`.
        let is_least =
            linear.constant == 0 && linear.parts.len() == 1 && self.run.prover.terms.range(difference).low == 0;
        let op = if op == "<=" && is_least { "==" } else { op };
        let mut linear = self.in_elements(linear, op == "<=")?;
        let side = |linear: &Linear, sign: i128| Linear {
            constant: 0,
            parts: linear
                .parts
                .iter()
                .filter(|part| part.1 * sign > 0)
                .map(|&(atom, factor)| (atom, factor * sign))
                .collect(),
        };
        let upper_index = |printer: &Self, atom| {
            printer.names.get(&atom).and_then(|text| text.0.strip_suffix(".lim")).map(|array| format!("{array}.upb"))
        };
        if let (&[(limit, 1)], "<=", 1) = (&side(&linear, -1).parts[..], op, linear.constant)
            && let Some(upper) = upper_index(self, limit).filter(|_| linear.parts.len() > 1)
        {
            return Some(Text(
                format!("{} <= {upper}", self.sum(&side(&linear, 1))?.at(Binding::Shift)),
                Binding::Comparison,
            ));
        }
        let op = if op == "<=" && linear.constant == 1 { "<" } else { op };
        linear.constant -= i128::from(op == "<");
        let (mut left, mut right) = (side(&linear, 1), side(&linear, -1));
        let flipped = left.parts.is_empty()
            || (op != "<"
                && op != "<="
                && self.names.contains_key(&right.parts.first().map_or(Term::ZERO, |part| part.0)));
        if linear.constant > 0 && !right.parts.is_empty() {
            left.constant = linear.constant
        } else {
            right.constant = -linear.constant
        }
        let (left, right) = (self.sum(&left)?.at(Binding::Shift), self.sum(&right)?.at(Binding::Shift));
        let text = match (flipped, op) {
            (true, "<" | "<=") => format!("{right} {} {left}", op.replace('<', ">")),
            (true, _) => format!("{right} {op} {left}"),
            _ => format!("{left} {op} {right}"),
        };
        Some(Text(text, Binding::Comparison))
    }

    /// The form with extents and pointer differences counted in elements, where the rest allows it.
    fn in_elements(&mut self, linear: Linear, inequality: bool) -> Option<Linear> {
        let part_of = |printer: &Self, atom| match printer.run.meaning(atom) {
            Some(Meaning::PartOf(object, part)) if !printer.names.contains_key(&atom) => Some((object, part)),
            _ => None,
        };
        let parts: Vec<(Term, i128, Term, Part)> = linear
            .parts
            .iter()
            .filter_map(|&(atom, factor)| part_of(self, atom).map(|(object, part)| (atom, factor, object, part)))
            .collect();
        let Some(size) = parts.first().map(|part| self.element_size(part.2)) else { return Some(linear) };
        let whole = parts.iter().all(|part| self.element_size(part.2) == size)
            && linear.parts.iter().all(|part| part_of(self, part.0).is_some() || part.1 % size == 0)
            && (inequality || linear.constant % size == 0);
        let offsets: Vec<_> = parts.iter().filter(|part| part.3 == Part::Offset).collect();
        if offsets.iter().map(|part| part.1).sum::<i128>() != 0 {
            return None;
        }
        let origin = offsets.iter().min_by_key(|part| part.1).map(|part| part.2);
        let mut memo = Memo::default();
        for &(atom, _, object, part) in &parts {
            let pointer = self.counted_pointer(object, whole)?;
            let text = match (part, origin) {
                (Part::Offset, Some(origin)) if origin == object => {
                    memo.insert(atom, Term::ZERO);
                    continue;
                }
                (Part::Offset, Some(origin)) => Text(
                    format!(
                        "{} - {}",
                        pointer.at(Binding::Sum),
                        self.counted_pointer(origin, whole)?.at(Binding::Product)
                    ),
                    Binding::Sum,
                ),
                _ => Text::name(format!(
                    "{}.{}",
                    pointer.at(Binding::Postfix),
                    if part == Part::Before { "lwb" } else { "lim" }
                )),
            };
            let count = self.run.prover.terms.bound_variable();
            self.names.insert(count, text);
            memo.insert(atom, self.run.prover.terms.scale(count, if whole { size } else { 1 }));
        }
        let terms = &mut self.run.prover.terms;
        let scaled = linear.parts.iter().try_fold(Linear::constant(linear.constant), |sum, &(atom, factor)| {
            sum.combine(1, &terms.linear(memo.get(&atom).copied().unwrap_or(atom)), factor)
        })?;
        Some(if inequality || scaled.constant % scaled.content().max(1) == 0 { scaled.tightened() } else { scaled })
    }

    fn is_float(&self, atom: Term) -> bool {
        match self.run.meaning(atom) {
            Some(Meaning::Parameter(register)) => {
                let ty = self.run.program.function(self.run.function).register(register).ty;
                matches!(Shape::of(self.run.program, ty, None).scalar, Scalar::Float(_))
            }
            Some(Meaning::Content(_, shape)) => matches!(shape.scalar, Scalar::Float(_)),
            Some(Meaning::Unary(op)) => !matches!(op, Unary::FloatToInt(..)),
            meaning => matches!(meaning, Some(Meaning::Binary(_))),
        }
    }

    fn about_floats(&mut self, linear: &Linear, op: &str) -> Option<Option<Text>> {
        linear.parts.iter().find(|part| self.is_float(part.0))?;
        let &[(atom, factor @ (1 | -1))] = &linear.parts[..] else { return Some(None) };
        let place = -linear.constant * factor;
        if (op, factor, float_of(place)) == ("<=", 1, f64::INFINITY) {
            return Some(
                self.operand(atom, Binding::Shift).map(|name| Text(format!("{name} == {name}"), Binding::Comparison)),
            );
        }
        let round = |place: i128| float_of(place).fract() == 0.0;
        Some(self.operand(atom, Binding::Shift).filter(|_| float_of(place).is_finite()).map(|name| {
            let text = match (op, factor) {
                ("<=", 1) if round(place + 1) && !round(place) => format!("{name} < {:?}", float_of(place + 1)),
                ("<=", -1) if round(place - 1) && !round(place) => format!("{name} > {:?}", float_of(place - 1)),
                ("<=", -1) => format!("{name} >= {:?}", float_of(place)),
                _ => format!("{name} {op} {:?}", float_of(place)),
            };
            Text(text, Binding::Comparison)
        }))
    }

    fn application(&mut self, term: Term, arguments: &[Term]) -> Option<Text> {
        Some(match self.run.meaning(term)? {
            _ if self.run.objects.find(term).is_some() => return None,
            Meaning::Parameter(register) => {
                Text::name(self.run.program.function(self.run.function).register(register).name.clone())
            }
            Meaning::Content(_, shape) | Meaning::Table(_, shape, ..) => {
                self.content(arguments[0], arguments[1], shape)?
            }
            Meaning::Answer(callee, _) if !self.after_entry => {
                let arguments = self.run.arguments_of(callee, arguments).into_iter().map(|argument| match argument {
                    super::symbolic::Value::Number(number) => self.operand(number, Binding::Conditional),
                    super::symbolic::Value::Pointer(pointer) => self.pointer_text(pointer.object, pointer.offset),
                });
                let arguments = arguments.collect::<Option<Vec<_>>>()?.join(", ");
                Text::name(format!("{}({arguments})", self.run.program.function(callee).name))
            }
            Meaning::StringLength(_) => Text::name(format!("strlen({})", self.address(arguments[0], arguments[1])?.0)),
            Meaning::PartOf(object, part @ (Part::Before | Part::After)) => Text::name(format!(
                "{}.{}",
                self.counted_pointer(object, false)?.at(Binding::Postfix),
                if part == Part::Before { "lwb" } else { "lim" }
            )),
            Meaning::Unary(Unary::FloatFromInt(_) | Unary::FloatConvert { .. }) => {
                Text(format!("(double){}", self.operand(arguments[0], Binding::Prefix)?), Binding::Prefix)
            }
            Meaning::Binary(Binary::Float(_, op)) => {
                let mut operand = |term| match self.run.prover.terms.value(term) {
                    Some(place) => Some(format!("{:?}", float_of(place))),
                    None => self.operand(term, Binding::Prefix),
                };
                let symbol = [(FloatOp::Add, "+"), (FloatOp::Sub, "-"), (FloatOp::Mul, "*")]
                    .into_iter()
                    .find(|entry| entry.0 == op)
                    .map_or("/", |entry| entry.1);
                Text(format!("{} {symbol} {}", operand(arguments[0])?, operand(arguments[1])?), Binding::Sum)
            }
            _ => return None,
        })
    }
}

/// Writes `x >= a` and `x <= b` as `x in a..b`, and `x <= y` and `x >= y` as `x == y`.
pub fn merge_ranges(mut clauses: Vec<String>) -> Vec<String> {
    fn sides(clause: &str) -> Option<(String, String)> {
        let simple = !["=>", "&&", "||", ":-", "?", " < ", " > ", "=="].iter().any(|mark| clause.contains(mark));
        let (low, high) = clause
            .split_once(" <= ")
            .or(clause.split_once(" >= ").map(|(high, low)| (low, high)))
            .filter(|_| simple)?;
        Some((low.to_owned(), high.to_owned()))
    }
    let is_limit = |text: &str| {
        text.parse::<i128>().is_ok() || [".lwb", ".upb", ".lim"].iter().any(|member| text.ends_with(member))
    };
    let bracketed = |text: &str| {
        if text.contains([' ', '-']) && !text.contains("->") || text.contains(' ') {
            format!("({text})")
        } else {
            text.to_owned()
        }
    };
    let mut index = 0;
    while index < clauses.len() {
        let merged = sides(&clauses[index]).and_then(|(low, subject)| {
            clauses.iter().enumerate().find_map(|(other, clause)| match sides(clause)? {
                (same, high) if same == subject && high == low => Some((
                    other,
                    if is_limit(&subject) || low == "result" {
                        format!("{low} == {subject}")
                    } else {
                        format!("{subject} == {low}")
                    },
                )),
                (same, high) if same == subject && !is_limit(&subject) && is_limit(&low) => {
                    Some((other, format!("{subject} in {}..{}", bracketed(&low), bracketed(&high))))
                }
                _ => None,
            })
        });
        match merged {
            Some((other, text)) if other != index => {
                clauses[index.min(other)] = text;
                clauses.remove(index.max(other));
            }
            _ => index += 1,
        }
    }
    clauses
}
