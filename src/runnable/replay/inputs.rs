//! The `main` that builds a counterexample's inputs and makes the call.

use super::Replay;
use crate::checks::Check;
use crate::ir::{Bits, Global, GlobalId, IntType, Parameter, TypeKind};
use crate::runnable::claims::Translator;
use crate::runnable::outline::Outline;
use crate::runnable::spelling::{float, integer, is_name, scalar_type};
use crate::witness::{Cell, ObjectRef, Scalar};
use std::collections::BTreeSet;

impl Replay<'_> {
    pub fn main_function(&mut self) -> String {
        let (program, inputs) = (self.sources.program, &self.run.inputs);
        let (entry, mut lines, mut labelled) = (program.function(self.run.entry), Vec::new(), BTreeSet::new());
        for (index, object) in inputs.objects.iter().enumerate() {
            lines.push(format!("char *surec_input{index} = surec_object({}ULL);", object.size));
        }
        let is_free = |global: &Global| !global.read_only || global.initialiser.is_none();
        let globals = inputs.globals.iter().filter(|(id, _)| is_free(program.global(**id)));
        let objects = inputs.objects.iter().enumerate().map(|(index, object)| (ObjectRef::Input(index), &object.cells));
        for (object, cells) in objects.chain(globals.map(|(&id, cells)| (ObjectRef::Global(id), cells))) {
            for Cell { offset, ty, bits, value } in cells {
                let at = self.scalar(&Scalar::Pointer { object, offset: *offset }, &mut labelled);
                let value = self.scalar(value, &mut labelled);
                lines.push(match bits {
                    Some(Bits { start, width }) => format!("surec_store_bits({at}, {start}, {width}, {value});"),
                    None => format!("SUREC_STORE({}, {at}, {value});", scalar_type(program, *ty)),
                });
            }
        }
        if program.site(self.failure).check == Check::Frame {
            let is_watched = |id: &&GlobalId| {
                let global = program.global(**id);
                !global.read_only
                    && global.initialiser.is_some()
                    && is_name(&global.name)
                    && self.sources.is_compiled(global.loc)
            };
            let globals = self.reach.globals.iter().filter(is_watched);
            let globals = globals.filter_map(|&id| Some((ObjectRef::Global(id), program.global(id).size?)));
            let objects =
                inputs.objects.iter().enumerate().map(|(index, object)| (ObjectRef::Input(index), object.size));
            for (object, size) in objects.chain(globals).collect::<Vec<_>>() {
                let start = self.scalar(&Scalar::Pointer { object, offset: 0 }, &mut labelled);
                lines.push(format!("surec_watch({start}, {size});"));
            }
        }
        let (mut arguments, is_built) = (Vec::new(), self.outlines.contains_key(&self.run.entry));
        for (index, (kind, register)) in entry.parameters.iter().zip(&entry.registers).enumerate() {
            let value = inputs.arguments.get(index).map_or("0".to_owned(), |value| self.scalar(value, &mut labelled));
            let translator = Translator::new(self.sources, &mut self.shared, entry, false);
            let is_ghost = is_built && !register.name.is_empty() && translator.variable(&register.name).is_err();
            match (kind, &program.ty(register.ty).kind) {
                _ if is_ghost || *kind == Parameter::StructResult => {}
                (Parameter::StructCopy, TypeKind::Pointer(pointer)) => {
                    arguments.push(format!("*({} *){value}", program.ty(pointer.target).name));
                }
                (Parameter::Out, _) => arguments.push(format!("surec_unwritten({value})")),
                _ => arguments.push(value),
            }
        }
        let name = if is_built { self.name_of(&entry.name, entry.loc) } else { super::unbuilt::ENTRY.to_owned() };
        lines.push(format!("{name}({});", arguments.join(", ")));
        lines.push("surec_print(2, \"The run ended, and no check saw the fault.\\n\");".to_owned());
        let labels = labelled.into_iter().map(|id: GlobalId| format!("extern char surec_static{}[];\n", id.0));
        let body: String = lines.into_iter().map(|line| format!("    {line}\n")).collect();
        format!("{}int main(void)\n{{\n{body}    return 0;\n}}\n", labels.collect::<String>())
    }

    fn scalar(&mut self, value: &Scalar, labelled: &mut BTreeSet<GlobalId>) -> String {
        match *value {
            Scalar::Int(value) => integer(IntType { bits: 128, signed: true }.wrap(value)).unwrap_or_default(),
            Scalar::Float(value) => float(value),
            Scalar::Null => "(void *)0".to_owned(),
            Scalar::UnknownFunction => "(void *)surec_unknown_function".to_owned(),
            Scalar::Function(id) => {
                let function = self.sources.program.function(id);
                format!("(void *){}", self.name_of(&function.name, function.loc))
            }
            Scalar::Pointer { object: ObjectRef::Input(index), offset } => {
                format!("(void *)(surec_input{index} + {offset})")
            }
            Scalar::Pointer { object: ObjectRef::Global(id), offset } => {
                format!("(void *)((char *)&{} + {offset})", self.global(id, labelled))
            }
        }
    }

    /// A `static` inside a function is reached through a label for the assembler.
    fn global(&mut self, id: GlobalId, labelled: &mut BTreeSet<GlobalId>) -> String {
        let global = self.sources.program.global(id);
        let (index, name) = (global.loc.tokens.unit as usize, global.loc.tokens.start as usize);
        let unit = self.sources.parsed.units.get(index).filter(|_| global.is_static && is_name(&global.name));
        let owner = unit.and_then(|unit| unit.declarations.iter().find(|it| it.has_body && it.tokens.contains(&name)));
        let Some((unit, owner)) = unit.zip(owner) else { return self.name_of(&global.name, global.loc) };
        let declarator = Outline::of(unit, &owner.tokens).declarators.into_iter().rfind(|it| it.contains(&name));
        if let Some(declarator) = declarator.filter(|_| labelled.insert(id)) {
            self.edits[index].wrap(declarator, "", format!(" SUREC_SYMBOL(\"surec_static{}\")", id.0));
        }
        format!("surec_static{}", id.0)
    }
}
