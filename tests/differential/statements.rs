//! Statements. Effects stand only where C orders them, and every loop has a counter of its own.

use crate::expressions::Term;
use crate::generator::Generator;
use crate::types::Type;

impl Generator {
    pub fn block(&mut self, depth: u32) -> String {
        let outer = self.scope.len();
        let statements: Vec<_> = (0..2 + self.random.below(3)).map(|_| self.statement(depth)).collect();
        let results: String = self.scope.split_off(outer).iter().map(|(name, ty)| Self::mix_all(name, ty)).collect();
        format!("{{\n{}\n{results}}}", statements.join("\n"))
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.below(if depth == 0 { 12 } else { 20 }) {
            0 => self.local(),
            1 => self.pointer(),
            2..5 => format!("mix({});", self.effect()),
            5 => format!("mix({});", self.term(3).text),
            6 => {
                let (first, op, second) = (self.effect(), self.random.pick(&["&&", "||", ","]), self.effect());
                format!("mix((({first}) {op} ({second})));")
            }
            7 => format!("{} ? ({}) : ({});", self.term(1).text, self.effect(), self.effect()),
            8 => self.copy(),
            9 => self.call(),
            10 => self.strings(),
            11 => self.jump(),
            12 | 13 => format!("if ({}) {} else {}", self.term(2).text, self.block(depth - 1), self.block(depth - 1)),
            14..17 => self.repeat(depth - 1),
            17 => self.switch(depth - 1),
            18 => self.walk(),
            _ => {
                let label = self.fresh("out");
                format!("{}\n{label}:;", self.block_with_jumps(&[&format!("goto {label}")], depth - 1))
            }
        }
    }

    fn block_with_jumps(&mut self, jumps: &[&str], depth: u32) -> String {
        let outer = self.jumps.len();
        self.jumps.extend(jumps.iter().map(|&jump| jump.to_owned()));
        let block = self.block(depth);
        self.jumps.truncate(outer);
        block
    }

    fn jump(&mut self) -> String {
        format!("if ({} & 1) {};", self.term(1).text, self.random.pick(&self.jumps))
    }

    fn local(&mut self) -> String {
        let (name, ty) = (self.fresh("v"), self.object_type());
        let declaration = if self.random.one_in(5) {
            format!("static {} = {};", ty.declare(&name), self.constant_initialiser(&ty))
        } else {
            format!("{} = {};", ty.declare(&name), self.initialiser(&ty))
        };
        self.scope.push((name, ty));
        declaration
    }

    fn pointer(&mut self) -> String {
        let (name, (target, ty)) = (self.fresh("p"), self.random.pick(&self.scope));
        let (other, test) = (self.variable_of(&ty).unwrap(), self.term(1).text);
        let declarator = ty.declare(&format!("(*{name})"));
        self.scope.push((format!("(*{name})"), ty));
        format!("{declarator} = {test} ? &{target} : &{other};\nmix({name} == &{other});")
    }

    pub fn variable_of(&mut self, ty: &Type) -> Option<String> {
        let names: Vec<_> = self.scope.iter().filter(|(_, other)| other == ty).map(|(name, _)| name.clone()).collect();
        (!names.is_empty()).then(|| self.random.pick(&names))
    }

    /// An assignment or a step, whose value is an integer.
    fn effect(&mut self) -> String {
        let ((place, ty), value) = (self.scalar_place(1), self.term(2));
        let current = Term::read(place.clone(), &ty);
        let is_wide_field = matches!(ty, Type::BitField(_, 32..));
        let op = self.random.pick(&["+", "-", "*"]);
        let can_step = !current.ty.promoted().signed || current.magnitude < 31;
        match self.random.below(8) {
            _ if is_wide_field => format!("{place} = {}", value.text),
            0 | 1 if current.combine(op, &value).is_some() => format!("{place} {op}= {}", value.text),
            2 => format!("{place} {}= {}", self.random.pick(&["&", "|", "^"]), value.text),
            3 => format!("{place} {}= {}", self.random.pick(&["/", "%"]), self.divisor(value).text),
            4 if current.ty.signed => format!("{place} >>= {} & 7", value.text),
            4 => format!("{place} <<= {} & 7", value.text),
            5 if can_step => format!("{place}{}", self.random.pick(&["++", "--"])),
            6 if can_step => format!("{}{place}", self.random.pick(&["++", "--"])),
            _ => format!("{place} = {}", value.text),
        }
    }

    fn copy(&mut self) -> String {
        let (place, ty) = self.place(1, |ty| matches!(ty, Type::Record(_)));
        match self.random.below(4) {
            _ if !matches!(ty, Type::Record(_)) => format!("{place} = {};", self.term(3).text),
            0 => format!("memset(&{place}, 0, sizeof {place});"),
            1 => format!("memmove(&{place}, &{}, sizeof {place});", self.record_value(&ty)),
            _ => format!("{place} = {};", self.record_value(&ty)),
        }
    }

    /// An lvalue.
    pub fn record_value(&mut self, ty: &Type) -> String {
        let variable = self.variable_of(ty).filter(|_| self.random.one_in(2));
        variable.unwrap_or_else(|| format!("({}){}", ty.declare(""), self.initialiser(ty)))
    }

    /// `fuel` bounds the number of calls, recursive ones too.
    fn call(&mut self) -> String {
        let (callee, result) = (self.random.pick(&self.functions), self.fresh("r"));
        let arguments: Vec<_> = callee.parameters.iter().map(|ty| self.value_of(ty)).collect();
        let name = &callee.name;
        let target = self.random.pick(&[name.clone(), format!("(*{name}_pointer)"), format!("{name}_pointer")]);
        let (declarator, results) = (callee.result.declare(&result), Self::mix_all(&result, &callee.result));
        format!("if (fuel > 0) {{\nfuel--;\n{declarator} = {target}({});\n{results}}}", arguments.join(", "))
    }

    pub fn value_of(&mut self, ty: &Type) -> String {
        if matches!(ty, Type::Record(_)) { self.record_value(ty) } else { self.term(2).text }
    }

    fn repeat(&mut self, depth: u32) -> String {
        let (i, label, count) = (self.fresh("i"), self.fresh("in"), 1 + self.random.below(3));
        let (test, form) = (self.term(1).text, self.random.below(6));
        let body = self.block_with_jumps(if form == 0 { &[] } else { &["break", "continue"] }, depth);
        match form {
            0 => format!("{{ int {i} = 0;\n{label}: {body}\nif (++{i} < {count}) goto {label}; }}"),
            1 => format!("{{ unsigned {i} = {count};\nwhile ({i}--) {{ mix({i}); {body} }} }}"),
            2 => format!("{{ short {i} = 0;\ndo {body} while (++{i} < {count} && {test}); }}"),
            3 => format!(
                "{{ int {i} = 0;\nif ({test} & 1) goto {label};\nfor (; {i} < {count}; {i}++) {{ mix({i});\n{label}: {body} }} }}"
            ),
            4 => format!(
                "{{ int {i} = {count};\nswitch ({test} & 3) {{ case 0: do {{ mix(1); case 1: {body} case 2: mix({i}); }} while (--{i}); }} }}"
            ),
            _ => format!("for (int {i} = 0; {i} < {count}; {i}++) {{ mix({i}); {body} }}"),
        }
    }

    fn switch(&mut self, depth: u32) -> String {
        let mut labels = vec!["case 0", "case -1", "case 1", "case 2 ... 3", "case -2: case -3", "default"];
        let mut text = format!("switch ((int){} % 5) {{\n", self.term(2).text);
        for _ in 0..=self.random.below(4) {
            let label = labels.swap_remove(self.random.below(labels.len()));
            let end = self.random.pick(&["break;", ""]);
            text += &format!("{label}: {} {end}\n", self.block_with_jumps(&["break"], depth.saturating_sub(1)));
        }
        text + "}"
    }

    /// Steps a pointer through an array, or through the bytes of an integer.
    fn walk(&mut self) -> String {
        let (p, (name, ty)) = (self.fresh("q"), self.random.pick(&self.scope));
        match &ty {
            Type::Array(element, length) => format!(
                "for ({} = {name} + {length}; {p} > {name};) {{\n--{p};\nmix({p} - {name});\n{}}}",
                element.declare(&format!("(*{p})")),
                Self::mix_all(&format!("(*{p})"), element),
            ),
            Type::Integer(_) => format!(
                "for (unsigned char *{p} = (unsigned char *)&{name}; {p} != (unsigned char *)(&{name} + 1);) mix(*{p}++);"
            ),
            _ => Self::mix_all(&name, &ty),
        }
    }

    /// `text` has 16 bytes, of which the last stays zero.
    fn strings(&mut self) -> String {
        let word = self.random.pick(&["\"\"", "\"a\"", "\"ab\"", "\"Abc\"", "\"ca\\377\"", "\"b\" \"cab\""]);
        let (n, letter) = (format!("({} & 7)", self.term(1).text), self.random.pick(&["'a'", "'b'", "'c'", "0"]));
        let place = |call: String| format!("{{ char *at = {call}; mix(at ? at - text : -1); }}");
        let sign = |call: String| format!("mix(({call} > 0) - ({call} < 0));");
        match self.random.below(15) {
            0 => format!("mix(stpcpy(text + {n}, {word}) - text);"),
            1 => format!("strncpy(text, {word}, {n});"),
            2 => format!("if (strlen(text) < 8) strcat(strncat(text, {word}, {n} / 2), {word});"),
            3 => format!("memmove(text + {n}, text + 3, 8);"),
            4 => format!("memset(strcpy(text, {word}) + 2, {letter}, {n});"),
            5 => place(format!("{}(text, {letter})", self.random.pick(&["strchr", "strrchr"]))),
            6 => place(format!("{}(text, {word})", self.random.pick(&["strstr", "strpbrk"]))),
            7 => place(format!("memchr(text, {letter}, {n})")),
            8 => sign(format!("{}(text, {word})", self.random.pick(&["strcmp", "strcasecmp"]))),
            9 => sign(format!("{}(text, text + 2, {n})", self.random.pick(&["strncmp", "strncasecmp", "memcmp"]))),
            10 => format!("mix({}(text, {word}) + strnlen(text, {n}));", self.random.pick(&["strspn", "strcspn"])),
            11 => format!("{{ char *s = realloc(strndup(text, {n}), 20); mix(strlen(strcat(s, {word}))); free(s); }}"),
            12 => format!(
                "{{ char *rest = text; {} {} }}",
                place(format!("strsep(&rest, {word})")),
                place(format!("strtok_r(text, {word}, &rest)"))
            ),
            13 => format!("mix(stpncpy(text, {word}, {n}) - text + strxfrm(text + 8, {word}, 8));"),
            _ => format!(
                "{{ char **all = calloc(8, sizeof *all), *kept[8];\nall[{n}] = text + 1;\nmemcpy(kept, all, sizeof kept);\n\
                 free(all);\nmix(*kept[{n}] + !kept[3]); }}"
            ),
        }
    }
}
