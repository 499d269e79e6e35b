//! Whole programs with no undefined behaviour. Their `checksum` function sums up all that they compute.

use crate::random::Random;
use crate::types::{BOOL, BYTE, INTEGERS, Record, Type};
use std::rc::Rc;

const PRELUDE: &str = "\
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
static unsigned long long hash;
static int fuel = 12;
static char text[16] = \"abcab\";
static void mix(unsigned long long value) { hash = (hash ^ value ^ hash >> 29) * 1099511628211u; }
";

pub struct Signature {
    pub name: String,
    pub result: Type,
    pub parameters: Vec<Type>,
}

pub struct Generator {
    pub random: Random,
    pub records: Vec<Rc<Record>>,
    pub functions: Vec<Rc<Signature>>,
    /// Lvalues of whole objects, all initialised.
    pub scope: Vec<(String, Type)>,
    /// The ways out of the current block.
    pub jumps: Vec<String>,
    names: usize,
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        random: Random(seed),
        records: Vec::new(),
        functions: Vec::new(),
        scope: Vec::new(),
        jumps: Vec::new(),
        names: 0,
    };
    let mut text = PRELUDE.to_owned();
    text.extend((0..4).map(|_| generator.record()));
    text.extend((0..8).map(|_| generator.global()));
    text.extend((0..3).map(|_| generator.prototype()));
    text.extend(generator.functions.clone().iter().map(|signature| generator.function(signature)));
    text + &generator.checksum()
}

impl Generator {
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn mix_all(name: &str, ty: &Type) -> String {
        ty.scalars(name).iter().map(|scalar| format!("mix({scalar}); ")).collect::<String>() + "\n"
    }

    /// One that can be passed and returned.
    fn value_type(&mut self) -> Type {
        if !self.records.is_empty() && self.random.one_in(3) {
            return Type::Record(self.random.pick(&self.records));
        }
        Type::Integer(self.random.pick(INTEGERS))
    }

    pub fn object_type(&mut self) -> Type {
        let mut ty = self.value_type();
        while self.random.one_in(3) && ty.scalars("").len() < 8 {
            ty = Type::Array(Box::new(ty), 1 + self.random.below(3));
        }
        ty
    }

    fn member_type(&mut self, union: bool) -> Type {
        let ty = self.random.pick(INTEGERS);
        match self.random.below(3) {
            0 if ty.bits <= 64 => Type::BitField(ty, 1 + self.random.below(ty.bits as usize) as u32),
            // Not every byte is a `_Bool`, and a struct has padding.
            _ if union => Type::Integer(if ty == BOOL { BYTE } else { ty }),
            _ => self.object_type(),
        }
    }

    fn record(&mut self) -> String {
        let union = self.random.one_in(4);
        let mut members: Vec<_> = (0..=self.random.below(5)).map(|_| self.member_type(union)).collect();
        if union {
            members.insert(0, Type::Array(Box::new(Type::Integer(BYTE)), 16));
        }
        let name = self.fresh(if union { "union u" } else { "struct s" });
        let mut text = format!("{name} {{");
        for (index, member) in members.iter().enumerate() {
            let gap = self.random.pick(&["", "", "", "", "", "", " int : 0;", " unsigned : 3;"]);
            text += &format!(" {};{gap}", member.declare(&format!("m{index}")));
        }
        // A pointer into a packed member would be misaligned.
        let is_flat =
            members[usize::from(union)..].iter().all(|ty| matches!(ty, Type::Integer(_) | Type::BitField(..)));
        let packing = if is_flat && self.random.one_in(3) { " __attribute__((packed))" } else { "" };
        self.records.push(Rc::new(Record { name, union, members }));
        format!("{text} }}{packing};\n")
    }

    /// In braces for an aggregate, which may leave parts out and name others.
    pub fn initialiser(&mut self, ty: &Type) -> String {
        let parts: Vec<(String, &Type)> = match ty {
            Type::Integer(_) | Type::BitField(..) => return self.term(2).text,
            Type::Array(element, length) => (0..*length).map(|index| (format!("[{index}]"), &**element)).collect(),
            Type::Record(record) => {
                let members = record.members.iter().take(if record.union { 1 } else { usize::MAX });
                members.enumerate().map(|(index, member)| (format!(".m{index}"), member)).collect()
            }
        };
        let (start, count) = (self.random.below(parts.len()), 1 + self.random.below(parts.len().min(5)));
        let items: Vec<_> = match self.random.below(4) {
            0 => {
                let chosen = parts.iter().cycle().skip(start).take(count);
                chosen.map(|(designator, ty)| format!("{designator} = {}", self.initialiser(ty))).collect()
            }
            1 => (0..count).map(|_| self.term(1).text).collect(),
            _ => parts.iter().take(count).map(|(_, ty)| self.initialiser(ty)).collect(),
        };
        format!("{{{}}}", items.join(", "))
    }

    pub fn constant_initialiser(&mut self, ty: &Type) -> String {
        let scope = std::mem::take(&mut self.scope);
        let initialiser = self.initialiser(ty);
        self.scope = scope;
        initialiser
    }

    fn global(&mut self) -> String {
        let (name, ty) = (self.fresh("g"), self.object_type());
        let value =
            if self.random.one_in(5) { String::new() } else { format!(" = {}", self.constant_initialiser(&ty)) };
        let text = format!("{}{}{value};\n", self.random.pick(&["", "static "]), ty.declare(&name));
        self.scope.push((name, ty));
        text
    }

    fn head(signature: &Signature, name: &str) -> String {
        let parameters = signature.parameters.iter().enumerate().map(|(index, ty)| ty.declare(&format!("a{index}")));
        signature.result.declare(&format!("{name}({})", parameters.collect::<Vec<_>>().join(", ")))
    }

    fn prototype(&mut self) -> String {
        let parameters = (0..=self.random.below(3)).map(|_| self.value_type()).collect();
        let signature = Rc::new(Signature { name: self.fresh("f"), result: self.value_type(), parameters });
        self.functions.push(signature.clone());
        let name = &signature.name;
        let pointer = Self::head(&signature, &format!("(*{name}_pointer)"));
        format!("static {};\nstatic {pointer} = {name};\n", Self::head(&signature, name))
    }

    fn function(&mut self, signature: &Signature) -> String {
        let globals = self.scope.len();
        self.scope.extend(signature.parameters.iter().enumerate().map(|(index, ty)| (format!("a{index}"), ty.clone())));
        self.jumps = vec![format!("return {}", self.value_of(&signature.result))];
        let (body, result) = (self.block(2), self.value_of(&signature.result));
        self.scope.truncate(globals);
        format!("static {}\n{{\n{body}\nreturn {result};\n}}\n", Self::head(signature, &signature.name))
    }

    fn checksum(&mut self) -> String {
        let mut text = "unsigned long long checksum(void)\n{\n".to_owned();
        for _ in 0..3 {
            let label = self.fresh("done");
            self.jumps = vec![format!("goto {label}")];
            text += &format!("{}\n{label}:;\n", self.block(2));
        }
        for signature in self.functions.clone() {
            let arguments: Vec<_> = signature.parameters.iter().map(|ty| self.value_of(ty)).collect();
            text += &format!("{}({});\n", signature.name, arguments.join(", "));
        }
        text.extend(self.scope.iter().map(|(name, ty)| Self::mix_all(name, ty)));
        text + "return hash;\n}\n"
    }
}
