//! Declarations and statements, one to a line so that a program can be cut down by lines.

use crate::generator::{Feature, Generator, Kind, Signature};

impl Generator {
    pub fn declaration(&mut self) {
        let kinds = self.kinds();
        let kind = self.random.pick(&kinds);
        self.declare(kind);
    }

    pub fn declare(&mut self, kind: Kind) {
        let (name, a, b) = (self.name("v"), self.number(0), self.number(0));
        if matches!(kind, Kind::Pointer | Kind::Array | Kind::Node) && self.uses(Feature::Heap, 2) {
            return self.allocate(kind, name);
        }
        let object = match kind {
            Kind::Array => Some((format!("int {name}[4]"), format!("{{{a}, 1, {b}, 2}}"))),
            Kind::Text => Some((format!("char {name}[4]"), self.random.pick(&["\"ab\"", "\"abc\"", "\"\""]).into())),
            Kind::Record => {
                let link = self.value(Kind::Pointer);
                Some((format!("struct record {name}"), format!("{{{a}, {{1, {b}}}, 2, -3, 4, {link}}}")))
            }
            Kind::Node => Some((format!("struct node {name}"), format!("{{{a}, {}}}", self.value(Kind::Node)))),
            _ => None,
        };
        let assignable = object.is_none();
        let (declared, value) = object.unwrap_or_else(|| (kind.declare(&name), self.value(kind)));
        let unset = self.uses(Feature::Unset, 6);
        self.line(if unset { format!("{declared};") } else { format!("{declared} = {value};") });
        self.admit(
            kind,
            if matches!(kind, Kind::Record | Kind::Node) { format!("(&{name})") } else { name },
            assignable,
        );
    }

    fn allocate(&mut self, kind: Kind, name: String) {
        let declared = if kind == Kind::Node { kind } else { Kind::Pointer }.declare(&name);
        let size = if kind == Kind::Pointer { 4 } else { 16 };
        let call = if self.random.one_in(2) { format!("malloc({size})") } else { format!("calloc(1, {size})") };
        let exit = self.exit();
        self.line(format!("{declared} = {call};"));
        if !self.random.one_in(12) {
            self.line(format!("if (!{name}) {exit}"));
        }
        self.admit(kind, &name, kind != Kind::Array);
        if kind != Kind::Array && !self.random.one_in(4) {
            let (value, next) = (self.number(0), self.value(Kind::Node));
            let node = format!("{name}->value = {value}; {name}->next = {next};");
            self.line(if kind == Kind::Node { node } else { format!("*{name} = {value};") });
        }
    }

    fn exit(&mut self) -> String {
        let value = self.current.as_ref().map(|current| current.result).map(|kind| self.value(kind));
        format!("return {};", value.unwrap_or("0".into()))
    }

    pub fn leave(&mut self) {
        let exit = self.exit();
        self.line(exit);
    }

    pub fn statements(&mut self, count: usize, depth: usize) {
        let mut made = 0;
        while made < count {
            made += usize::from(self.statement(depth).is_some());
        }
    }

    fn body(&mut self, head: String, depth: usize) {
        let count = 1 + self.random.below(2);
        self.block(head, |this| this.statements(count, depth - 1));
    }

    /// Gives `None` where what it drew does not fit here.
    fn statement(&mut self, depth: usize) -> Option<()> {
        let text = match self.random.below(34) {
            _ if self.uses(Feature::State, 3) => self.change_state(),
            _ if self.uses(Feature::Idioms, 5) => self.idiom()?,
            _ if self.uses(Feature::Corners, 6) => self.corner()?,
            _ if self.uses(Feature::Contracts, 8) => self.annotated_statement()?,
            _ if self.uses(Feature::Outside, 4) => self.call_outside()?,
            _ if self.uses(Feature::Lists, 5) => self.change_list()?,
            _ if self.uses(Feature::Callbacks, 8) => self.use_hook(),
            0..5 => format!("{} = {};", self.place(), self.number(2)),
            5 => format!("{}{};", self.place(), self.random.pick(&["++", "--", " += 2", " ^= 1"])),
            6..9 if depth > 0 => {
                let head = format!("if ({})", self.condition());
                self.body(head, depth);
                if self.random.one_in(3) {
                    self.body("else".into(), depth);
                }
                return Some(());
            }
            9..13 if depth > 0 && self.has(Feature::Loops) => return self.repeat(depth),
            13..16 if !self.functions.is_empty() => return self.call(),
            16 | 17 => format!("{} = {};", self.pointer_place()?, self.value(Kind::Pointer)),
            18 if self.current.is_some() => format!("if ({}) {}", self.condition(), self.exit()),
            33 if self.current.is_some() => {
                let ending = self.random.pick(&["abort();", "abort();", "for (;;) {}", "for (;;) total = 1;"]);
                format!("if ({}) {{ {} = 1; {ending} }} ;", self.condition(), self.place())
            }
            19 if !self.counters.is_empty() => format!("if ({}) break;", self.condition()),
            20 if self.has(Feature::Heap) => {
                let block = self.variable(|each| matches!(each.kind, Kind::Pointer | Kind::Node) && each.assignable)?;
                format!("if ({}) free({});", self.condition(), block.text)
            }
            21 | 22 => self.bulk()?,
            23 => format!("{}->next = {};", self.named(Kind::Node)?, self.value(Kind::Node)),
            24 => {
                format!("{} = {}({});", self.simple_target()?, self.named(Kind::Callback)?, self.value(Kind::Pointer))
            }
            25 if self.has(Feature::Contracts) => format!("_ecv_assert({});", self.claim(None)),
            32 if self.has(Feature::Contracts) => format!("assert({});", self.condition()),
            28 | 29 if depth > 0 && self.has(Feature::Jumps) => return self.jump(depth),
            30 | 31 if !self.repeatable.is_empty() => self.random.pick(&self.repeatable),
            26 | 27 => {
                let mut own = self.current.clone().filter(|current| current.recursive && self.counters.is_empty())?;
                own.parameters.remove(0);
                let first = self.random.pick(&["p0 - 1", "p0 - 1", "p0 / 2"]);
                self.block("if (p0 > 0)", |this| {
                    this.call_of(&own, Some(first));
                    let count = this.random.below(2);
                    this.statements(count, 0);
                });
                return Some(());
            }
            _ => return self.random.one_in(8).then(|| self.declaration()),
        };
        self.repeatable.extend((self.depth == 1 && self.counters.is_empty()).then(|| text.clone()));
        self.line(text);
        Some(())
    }

    fn jump(&mut self, depth: usize) -> Option<()> {
        let (label, i, condition) = (self.name("l"), self.name("i"), self.condition());
        match self.random.below(3) {
            0 => {
                let head = format!("switch ({})", self.number(1));
                self.block(head, |this| {
                    for case in ["case 0:", "case 1: case 3:", "default:"] {
                        this.body(case.into(), depth);
                        let end = this.random.pick(&["break;", ";"]);
                        this.line(end);
                    }
                });
            }
            1 => {
                self.line(format!("if ({condition}) goto {label};"));
                self.body(String::new(), depth);
                self.line(format!("{label}:;"));
            }
            _ => {
                self.line(format!("int {i} = 0;"));
                self.body(format!("{label}:"), depth);
                self.line(format!("if (++{i} < 3 && {condition}) goto {label};"));
            }
        }
        Some(())
    }

    pub fn simple_target(&mut self) -> Option<String> {
        self.variable(|each| each.kind == Kind::Int && each.assignable).map(|each| each.text)
    }

    /// A statement that moves many bytes.
    fn bulk(&mut self) -> Option<String> {
        let ((to, count), (from, _)) = (self.array(), self.array());
        Some(match self.random.below(11) {
            8 => format!("pairs[{} & 3] = {};", self.number(0), self.value(Kind::Pair)),
            9 => format!("{} = {};", self.named(Kind::Pair)?, self.value(Kind::Pair)),
            10 => format!("{} = pairs[{} & 3];", self.named(Kind::Pair)?, self.number(0)),
            0 => format!("*{} = *{};", self.named(Kind::Record)?, self.named(Kind::Record)?),
            1 => format!("{}->pair = {};", self.named(Kind::Record)?, self.value(Kind::Pair)),
            2 => format!("*{} = *{};", self.named(Kind::Node)?, self.named(Kind::Node)?),
            3 => format!("{} = (int)strlen({});", self.place(), self.named(Kind::Text)?),
            _ if !self.has(Feature::Library) => return None,
            4 => format!("memset({to}, {}, {count} * sizeof(int));", self.random.below(2)),
            5 => format!(
                "memcpy({}, {}, {});",
                self.value(Kind::Pointer),
                self.value(Kind::Pointer),
                self.random.pick(&[1, 4])
            ),
            _ => format!("{}({to}, {from}, {count} * sizeof(int));", self.random.pick(&["memcpy", "memmove"])),
        })
    }

    fn repeat(&mut self, depth: usize) -> Option<()> {
        let (i, walker, (array, length)) = (self.name("i"), self.name("w"), self.array());
        let limit = if self.random.one_in(3) { self.number(0) } else { length.clone() };
        let (mut head, walks) = match self.random.below(10) {
            0..4 => (format!("for (int {i} = 0; {i} < {limit}; {i}++)"), None),
            4 => (format!("for (int {i} = {limit} - 1; {i} >= 0; {i}--)"), None),
            5 => (format!("for (int {i} = {}; {i} <= {limit}; {i} += 2)", self.random.below(2)), None),
            6 => (format!("for (int {i} = 0; {i} < 4 && {}; {i}++)", self.condition()), None),
            7 => {
                let start = format!("int {i} = 0, *{walker} = {array}");
                (format!("for ({start}; {walker} < {array} + {length}; {walker}++, {i}++)"), Some(Kind::Pointer))
            }
            8 => (format!("for (int {i} = 0; {}[{i}]; {i}++)", self.named(Kind::Text)?), None),
            _ => {
                let first = self.named(Kind::Node)?;
                self.line(format!("struct node *{walker} = {first};"));
                (format!("for (int {i} = 0; {walker} && {i} < 3; {walker} = {walker}->next, {i}++)"), Some(Kind::Node))
            }
        };
        head += &self.loop_clauses(&i, &array, &limit);
        let visible = self.scope.len();
        walks.into_iter().for_each(|kind| self.admit(kind, &walker, false));
        self.counters.push(i);
        self.body(head, depth);
        self.counters.pop();
        self.scope.truncate(visible);
        Some(())
    }

    pub fn call(&mut self) -> Option<()> {
        let count = self.functions.len();
        let callee = self.functions.get(self.random.below(count).max(self.random.below(count)))?.clone();
        self.call_of(&callee, None);
        Some(())
    }

    fn call_of(&mut self, callee: &Signature, first: Option<&str>) {
        let mut arguments: Vec<String> = first.into_iter().map(str::to_owned).collect();
        arguments.extend(callee.parameters.iter().map(|&kind| self.value(kind)));
        if self.random.one_in(3) {
            return self.line(format!("{}({});", callee.name, arguments.join(", ")));
        }
        let name = self.name("r");
        self.line(format!("{} = {}({});", callee.result.declare(&name), callee.name, arguments.join(", ")));
        self.admit(callee.result, name, true);
    }
}
