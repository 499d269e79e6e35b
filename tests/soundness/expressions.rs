//! Expressions with no effects. Most are safe on small inputs.

use crate::generator::{Feature, Generator, Kind, Variable};

impl Generator {
    /// Later declarations are likelier.
    pub fn variable(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let found: Vec<&Variable> = self.scope.iter().filter(|variable| suits(variable)).collect();
        let count = Some(found.len()).filter(|&count| count > 0)?;
        Some(found[self.random.below(count).max(self.random.below(count))].clone())
    }

    pub fn named(&mut self, kind: Kind) -> Option<String> {
        self.variable(|variable| variable.kind == kind).map(|variable| variable.text)
    }

    fn index(&mut self, length: &str) -> String {
        match (self.random.below(10), self.counters.last().cloned()) {
            (0..6, Some(counter)) => counter,
            (0 | 1 | 6, _) => format!("{} & 3", self.simple()),
            (2, _) => self.simple(),
            (3 | 7, _) => format!("{length} - 1"),
            _ => self.random.below(4).to_string(),
        }
    }

    fn simple(&mut self) -> String {
        self.named(Kind::Int).unwrap_or("1".into())
    }

    /// An lvalue of type `int`.
    fn cell(&mut self) -> String {
        if self.uses(Feature::Tables, 4) {
            let forms = ["grid[(@) & 1][(#) & 1]", "pairs[@].first", "pairs[@].second", "(*slots[(@) & 1])"];
            return self.random.pick(&forms).replace('@', &self.index("4")).replace('#', &self.index("4"));
        }
        let found = self.variable(|each| each.kind != Kind::Int || each.assignable);
        let Some(Variable { kind, text, length, .. }) = found else { return "total".into() };
        match kind {
            Kind::Int => text,
            Kind::Pointer if self.uses(Feature::Arrays, 12) => format!("{text}[{}]", self.random.pick(&[1, -1])),
            Kind::Pointer => format!("(*{text})"),
            Kind::Array => format!("{text}[{}]", self.index(&length)),
            Kind::Record => match self.random.below(5) {
                0 | 1 => format!("{text}->items[{}]", self.index("4")),
                2 => format!("(*{text}->link)"),
                _ => format!("{text}->{}", self.random.pick(&["key", "key", "pair.first"])),
            },
            Kind::Node => format!("{text}->{}", self.random.pick(&["value", "value", "value", "value", "next->value"])),
            Kind::Pair => format!("{text}.{}", self.random.pick(&["first", "second"])),
            Kind::Handle => format!("(**{text})"),
            Kind::Text | Kind::Callback => "total".into(),
        }
    }

    /// An lvalue of any integer type.
    pub fn place(&mut self) -> String {
        if let Some(record) = self.named(Kind::Record).filter(|_| self.random.one_in(5)) {
            format!("{record}->{}", self.random.pick(&["low", "mid", "half"]))
        } else if let Some(text) = self.named(Kind::Text).filter(|_| self.random.one_in(4)) {
            format!("{text}[{}]", self.index("4"))
        } else if self.uses(Feature::Wide, 5) {
            self.random.pick(&["wide", "narrow"]).into()
        } else if self.in_clause {
            self.cell()
        } else if self.uses(Feature::Casts, 6) {
            format!("((unsigned char *)&{})[{}]", self.cell(), self.index("4"))
        } else if self.uses(Feature::Unions, 5) {
            let part = self.random.pick(&["whole", "bytes[0]", "bytes[1]", "halves[0]", "halves[1]"]);
            format!("((union word *)&{})->{part}", self.cell())
        } else {
            self.cell()
        }
    }

    pub fn number(&mut self, depth: usize) -> String {
        if depth == 0 || self.random.one_in(3) {
            return match self.random.below(12) {
                0..3 => self.random.pick(&["0", "1", "1", "2", "3", "4", "7", "(-1)", "300"]).into(),
                3..5 => self.counters.last().cloned().unwrap_or_else(|| self.simple()),
                _ => self.place(),
            };
        }
        let (a, b) = (self.number(depth - 1), self.number(depth - 1));
        if self.uses(Feature::Bits, 2) {
            let forms =
                ["(@ & #)", "(@ | #)", "(@ ^ #)", "(@ >> (# & 7))", "((@ & 15) << (# & 3))", "(~@)", "(@ >> 1)"];
            return self.random.pick(&forms).replace('@', &a).replace('#', &b);
        }
        if self.uses(Feature::Casts, 4) {
            let ty = self.random.pick(&["signed char", "unsigned char", "short", "unsigned", "_Bool"]);
            return format!("(int)({ty})((unsigned){a} + (unsigned){b})");
        }
        if !self.in_clause && self.uses(Feature::Wide, 6) {
            let forms =
                ["(int)(@ * 0.5 + #)", "(int)((long long)@ * # >> 4)", "((unsigned)@ < (unsigned)#)", "(port & 3)"];
            return self.random.pick(&forms).replace('@', &a).replace('#', &b);
        }
        match self.random.below(14) {
            0..4 => format!("({a} + {b})"),
            4..6 => format!("({a} - {b})"),
            6 => format!("({a} * {})", self.random.pick(&["2", "3", &b])),
            7 => format!("({a} / {})", self.random.pick(&["2", "-3", &b])),
            8 => format!("({a} % {})", self.random.pick(&["4", "3", &b])),
            9 => format!("({} ? {a} : {b})", self.condition()),
            10 => format!("squares[{}]", self.index("4")),
            11 => format!("({a} & 3)"),
            _ => format!("({a} + 1)"),
        }
    }

    pub fn condition(&mut self) -> String {
        let pointer = self.variable(|each| matches!(each.kind, Kind::Pointer | Kind::Node) && each.assignable);
        match (self.random.below(10), pointer) {
            (0, Some(pointer)) => format!("{} != 0", pointer.text),
            (1, Some(pointer)) if !self.in_clause => format!("{} == {}", pointer.text, self.value(pointer.kind)),
            (2, _) => format!("({} {} {})", self.condition(), self.random.pick(&["&&", "||"]), self.condition()),
            _ => format!("{} {} {}", self.number(1), self.random.pick(&["<", "<=", ">", "==", "!="]), self.number(0)),
        }
    }

    /// An lvalue of type `int *`.
    pub fn pointer_place(&mut self) -> Option<String> {
        if self.uses(Feature::Tables, 4) {
            return Some(format!("slots[({}) & 1]", self.index("4")));
        }
        let holds = |each: &Variable| {
            matches!(each.kind, Kind::Record | Kind::Handle) || (each.kind == Kind::Pointer && each.assignable)
        };
        self.variable(holds).map(|Variable { kind, text, .. }| match kind {
            Kind::Record => format!("{text}->link"),
            Kind::Handle => format!("(*{text})"),
            _ => text,
        })
    }

    /// A pointer to some `int`s, and how many it is said to have.
    pub fn array(&mut self) -> (String, String) {
        let record = self.named(Kind::Record).filter(|_| self.random.one_in(3));
        let (text, length) = match (record, self.variable(|each| each.kind == Kind::Array)) {
            (Some(record), _) => (format!("{record}->items"), "4".into()),
            (None, Some(array)) => (array.text, array.length),
            (None, None) => ("table".into(), "4".into()),
        };
        match self.random.below(8) {
            0 => (format!("({text} + 1)"), format!("({length} - 1)")),
            1 => (format!("({text} + 2)"), "2".into()),
            2 => (text, self.simple()),
            3 => (text, "2".into()),
            _ => (text, length),
        }
    }

    pub fn value(&mut self, kind: Kind) -> String {
        let named = self.named(kind);
        match kind {
            Kind::Int => self.number(1),
            Kind::Pointer | Kind::Node if self.random.one_in(24) => "0".into(),
            Kind::Pointer => {
                self.pointer_place().filter(|_| self.random.one_in(2)).unwrap_or_else(|| format!("&{}", self.cell()))
            }
            Kind::Array => <[String; 2]>::from(self.array()).join(", "),
            Kind::Record => named.unwrap_or("&shared".into()),
            Kind::Node => named.map_or("&last".into(), |node| node + self.random.pick(&["", "", "->next"])),
            Kind::Pair => match self.named(Kind::Record).filter(|_| self.random.one_in(2)) {
                Some(record) => format!("{record}->pair"),
                None => named.unwrap_or_else(|| format!("(struct pair){{{}, 1}}", self.number(0))),
            },
            Kind::Handle => format!("&{}", self.pointer_place().unwrap_or("cursor".into())),
            Kind::Text => match named.filter(|_| !self.random.one_in(6)) {
                Some(text) => text + self.random.pick(&["", "", "", " + 1"]),
                None => "\"abc\"".into(),
            },
            Kind::Callback => named.unwrap_or_else(|| self.random.pick(&["bump", "peek"]).into()),
        }
    }
}
