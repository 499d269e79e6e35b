//! Expressions with no effects. Each carries a bound on its size, by which overflow is avoided.

use crate::generator::Generator;
use crate::types::{BYTE, INT, INTEGERS, Integer, LONG_LONG, Type, UNSIGNED, WORD};

pub struct Term {
    pub text: String,
    pub ty: Integer,
    /// Its absolute value is at most two to this power.
    pub magnitude: u32,
}

impl Term {
    pub fn any(text: String, ty: Integer) -> Term {
        Term { text, ty, magnitude: ty.bits }
    }

    fn small(text: String, magnitude: u32) -> Term {
        Term { text, ty: INT, magnitude }
    }

    pub fn cast(self, ty: Integer) -> Term {
        let magnitude = if ty.signed { self.magnitude.min(ty.bits) } else { ty.bits };
        Term { text: format!("(({}){})", ty.name, self.text), ty, magnitude }
    }

    /// The result of an operation in `ty`, or `None` if it could overflow.
    fn fitting(text: String, ty: Integer, magnitude: u32) -> Option<Term> {
        if ty.signed {
            (magnitude < ty.bits - 1).then_some(Term { text, ty, magnitude })
        } else {
            Some(Term::any(text, ty))
        }
    }

    /// For `+`, `-` and `*`.
    pub fn combine(&self, op: &str, other: &Term) -> Option<Term> {
        let magnitude =
            if op == "*" { self.magnitude + other.magnitude } else { self.magnitude.max(other.magnitude) + 1 };
        Term::fitting(format!("({} {op} {})", self.text, other.text), self.ty.common(other.ty), magnitude)
    }

    /// The value of an integer lvalue. Compilers differ on the type of a bit-field wider than `int`.
    pub fn read(text: String, ty: &Type) -> Term {
        match *ty {
            Type::Integer(ty) => Term::any(text, ty),
            Type::BitField(_, width) if width < INT.bits => Term::small(text, width),
            Type::BitField(ty, _) => Term::any(text, ty).cast(ty),
            Type::Array(..) | Type::Record(_) => unreachable!(),
        }
    }
}

impl Generator {
    pub fn literal(&mut self) -> Term {
        let edge = 1u64 << self.random.pick(&[7, 8, 15, 16, 31, 32, 63]);
        let choices = [self.random.bits() % 4, self.random.bits() % 300, edge - 1, edge, self.random.bits()];
        let value = self.random.pick(&choices);
        let magnitude = 64 - value.leading_zeros();
        match (self.random.below(6), magnitude) {
            (0, ..32) => Term::small(format!("(-{value})"), magnitude),
            (1, ..8) => Term::small(format!("'\\{value:o}'"), magnitude),
            (2, ..=32) => Term::any(format!("{value}u"), UNSIGNED),
            (3, ..64) => Term { text: format!("{value}LL"), ty: LONG_LONG, magnitude },
            (4, ..32) => Term::small(format!("0{value:o}"), magnitude),
            (_, ..32) => Term::small(format!("{value}"), magnitude),
            (_, 32) => Term::any(format!("{value:#x}"), UNSIGNED),
            (_, ..64) => Term { text: format!("{value}"), ty: LONG_LONG, magnitude },
            _ => Term::any(format!("{value:#x}"), WORD),
        }
    }

    /// A constant expression where no variable is in scope.
    pub fn term(&mut self, depth: u32) -> Term {
        if depth == 0 || self.random.one_in(8) {
            if self.scope.is_empty() || self.random.one_in(4) {
                return self.literal();
            }
            let (text, ty) = self.scalar_place(depth.saturating_sub(1));
            return Term::read(text, &ty);
        }
        let (a, b) = (self.term(depth - 1), self.term(depth - 1));
        let common = a.ty.common(b.ty);
        match self.random.below(if self.scope.is_empty() { 13 } else { 16 }) {
            0..3 => {
                let op = self.random.pick(&["+", "-", "*"]);
                a.combine(op, &b).or_else(|| a.cast(common.unsigned()).combine(op, &b)).unwrap()
            }
            3 => {
                let divisor = self.divisor(b);
                let text = format!("({} {} {})", a.text, self.random.pick(&["/", "%"]), divisor.text);
                Term::any(text, a.ty.common(divisor.ty))
            }
            4 => Term::any(format!("({} {} {})", a.text, self.random.pick(&["&", "|", "^"]), b.text), common),
            5 => Term::any(format!("({} >> ({} & {}))", a.text, b.text, a.ty.promoted().bits - 1), a.ty.promoted()),
            6 if a.ty == BYTE => Term::small(format!("({} << ({} & 15))", a.text, b.text), 23),
            6 => {
                let ty = a.ty.promoted().unsigned();
                Term::any(format!("({} << ({} & {}))", a.cast(ty).text, b.text, ty.bits - 1), ty)
            }
            7 | 8 => {
                let op = self.random.pick(&["<", "<=", ">", ">=", "==", "!=", "&&", "||"]);
                Term::small(format!("({} {op} {})", a.text, b.text), 0)
            }
            9 => Term::any(format!("({} ? {} : {})", self.term(depth - 1).text, a.text, b.text), common),
            10 => a.cast(self.random.pick(INTEGERS)),
            11 => self.unary(a),
            12 => self.floating(a, b),
            13 => self.library_call(a),
            // gcc 12 crashes on a comma between constants in the argument of a builtin.
            14 => Term { text: format!("({}, {} + (fuel < 0))", a.text, b.text), ty: b.ty.promoted(), ..b },
            _ => self.measure(a, b),
        }
    }

    /// Neither 0 nor -1.
    pub fn divisor(&mut self, term: Term) -> Term {
        Term::any(format!("(({} | 2) & ~1)", term.text), term.ty.promoted())
    }

    fn unary(&mut self, a: Term) -> Term {
        let ty = a.ty.promoted();
        let negated = Term::fitting(format!("(-{})", a.text), ty, a.magnitude).filter(|_| self.random.one_in(2));
        negated.unwrap_or_else(|| match self.random.pick(&["~", "+", "!"]) {
            "!" => Term::small(format!("(!{})", a.text), 0),
            op => Term::any(format!("({op}{})", a.text), ty),
        })
    }

    fn floating(&mut self, a: Term, b: Term) -> Term {
        let (ty, scale) =
            (self.random.pick(&["float", "double"]), self.random.pick(&["0.37", "1.5f", "-3e-2", "0x1.8p3"]));
        match self.random.below(3) {
            0 => Term::small(format!("(int)(({ty})(short){} * {scale} + (signed char){})", a.text, b.text), 20),
            1 => Term::small(format!("(({ty})(long long){} / {scale} < (int){})", a.text, b.text), 0),
            _ => Term::any(format!("(long long)({ty})(unsigned){}", a.text), LONG_LONG),
        }
    }

    fn library_call(&mut self, a: Term) -> Term {
        let (a, suffix) = (a.text, self.random.pick(&["", "l", "ll"]));
        let text = match self.random.below(8) {
            0 => format!("__builtin_{}{suffix}({a})", self.random.pick(&["popcount", "parity", "ffs", "clrsb"])),
            1 => format!("__builtin_{}{suffix}({a} | 1 << 20)", self.random.pick(&["clz", "ctz"])),
            2 => return Term::any(format!("__builtin_bswap{}({a})", self.random.pick(&[16, 32, 64])), WORD).cast(WORD),
            3 => format!("abs((short){a})"),
            4 => format!("{}((unsigned char){a})", self.random.pick(&["tolower", "toupper"])),
            5 => format!("(int)strlen(text + (unsigned){a} % sizeof text)"),
            6 => format!("(int){}((short){a} / 4.0)", self.random.pick(&["floor", "ceil", "round", "trunc", "fabs"])),
            _ => {
                let classes = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit";
                format!("!is{}({a} & 127)", self.random.pick(&classes.split(' ').collect::<Vec<_>>()))
            }
        };
        Term::small(text, 16)
    }

    /// Sizes, alignments and types.
    fn measure(&mut self, a: Term, b: Term) -> Term {
        let (object, sum) = (self.random.pick(&self.scope).0, format!("{} + {}", a.text, b.text));
        let text = match self.random.below(4) {
            0 => format!("(int)sizeof({object})"),
            1 => format!("(int)_Alignof({})", self.random.pick(&self.records).name),
            2 => format!("(int)sizeof({sum})"),
            _ => format!("_Generic({sum}, int: 1, unsigned: 2, long: 3, unsigned long: 4, long long: 5, default: 6)"),
        };
        Term::small(text, 20)
    }

    /// A part of a variable in scope: the first on a random way down that is `wanted`, or an integer.
    pub fn place(&mut self, depth: u32, wanted: impl Fn(&Type) -> bool) -> (String, Type) {
        let (mut text, mut ty) = self.random.pick(&self.scope);
        while !wanted(&ty) {
            (text, ty) = match ty {
                Type::Integer(_) | Type::BitField(..) => break,
                Type::Array(element, length) => (self.element(&text, length, depth), *element),
                Type::Record(record) => {
                    let index = self.random.below(record.members.len());
                    let text = if self.random.one_in(4) { format!("(&{text})->") } else { format!("{text}.") };
                    (format!("{text}m{index}"), record.members[index].clone())
                }
            };
        }
        (text, ty)
    }

    pub fn scalar_place(&mut self, depth: u32) -> (String, Type) {
        self.place(depth, |_| false)
    }

    fn element(&mut self, array: &str, length: usize, depth: u32) -> String {
        let index = match depth {
            0 => self.random.below(length).to_string(),
            _ => format!("(unsigned){} % {length}", self.term(depth - 1).text),
        };
        match self.random.below(6) {
            0 => format!("(*({array} + {index}))"),
            1 => format!("({index})[{array}]"),
            2 => format!("({array} + {length})[-1 - (int)({index})]"),
            _ => format!("{array}[{index}]"),
        }
    }
}
