//! The units that a run needs, joined into one.

use super::Replay;
use crate::frontend::Unit;
use crate::frontend::listing::Declaration;
use crate::ir::{Expr, FunctionId, GlobalId, Provenance};
use crate::runnable::Sources;

use crate::runnable::outline::Outline;
use crate::runnable::spelling::string;
use crate::source::Loc;
use crate::verdict::Counterexample;
use crate::witness::{ObjectRef, Scalar};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// What a run may use.
#[derive(Default)]
pub struct Reach {
    pub functions: BTreeSet<FunctionId>,
    pub globals: BTreeSet<GlobalId>,
    /// The entry's comes first, and so keeps its names.
    pub units: Vec<usize>,
}

impl Reach {
    pub fn of(sources: &Sources, run: &Counterexample) -> Reach {
        let (program, inputs, mut reach) = (sources.program, &run.inputs, Reach::default());
        let cells = inputs.objects.iter().flat_map(|object| &object.cells).chain(inputs.globals.values().flatten());
        let given = cells.map(|cell| &cell.value).chain(&inputs.arguments).filter_map(|value| match *value {
            Scalar::Function(id) => Some(Expr::Function(id)),
            Scalar::Pointer { object: ObjectRef::Global(id), .. } => Some(Expr::Global(id)),
            _ => None,
        });
        let mut pending: Vec<Expr> = given.chain(inputs.globals.keys().map(|&id| Expr::Global(id))).collect();
        pending.push(Expr::Function(run.entry));
        let mut units = IndexSet::new();
        while let Some(next) = pending.pop() {
            let (loc, expressions): (Loc, Vec<&Expr>) = match next {
                Expr::Function(id) if reach.functions.insert(id) => {
                    let function = program.function(id);
                    pending.extend(function.callees().map(Expr::Function));
                    let code = function.statements().flat_map(|statement| statement.op.expressions());
                    let exits =
                        function.body.iter().flat_map(|body| &body.blocks).filter_map(|it| it.exit.expression());
                    let loops =
                        function.body.iter().flat_map(|body| &body.loops).flat_map(|it| it.clauses.expressions());
                    let claims = function.contract.pre.iter().chain(&function.contract.post).map(|it| &it.condition);
                    (function.loc, code.chain(exits).chain(loops).chain(claims).collect())
                }
                Expr::Global(id) if reach.globals.insert(id) => {
                    let global = program.global(id);
                    (global.loc, global.initialiser.iter().flatten().map(|initial| &initial.value).collect())
                }
                _ => continue,
            };
            units.extend(Some(loc.tokens.unit as usize).filter(|&unit| unit < sources.plain.len()));
            for expression in expressions {
                expression.walk(&mut |part| match *part {
                    Expr::Function(id) | Expr::Call(id, _) => pending.push(Expr::Function(id)),
                    Expr::Global(id) => pending.push(Expr::Global(id)),
                    _ => {}
                });
            }
        }
        Reach { units: units.into_iter().collect(), ..reach }
    }
}

/// The declarations that are printed.
#[derive(Default)]
pub struct Listed {
    /// The index of a unit, and of one of its declarations.
    declarations: Vec<(usize, usize)>,
    /// The names that they declare at file scope or with `extern`, and those of them that they define.
    pub declared: FxHashSet<String>,
    pub defined: FxHashSet<String>,
}

/// Whether the word is among a declaration's specifiers.
fn has_specifier(unit: &Unit, declaration: &Declaration, word: &str) -> bool {
    let end = declaration.declarators.first().copied().unwrap_or(declaration.tokens.end);
    (declaration.tokens.start..end).any(|at| unit.token(at).text == word)
}

impl Replay<'_> {
    pub fn name_of(&self, name: &str, loc: Loc) -> String {
        self.spelling(loc.tokens.unit as usize, name).to_owned()
    }

    fn spelling<'s>(&'s self, unit: usize, name: &'s str) -> &'s str {
        self.shared.renamed.get(&(unit as u32)).and_then(|names| names.get(name)).map_or(name, String::as_str)
    }

    /// Leaves out what an earlier unit has said in the same words, and renames what would clash with it.
    pub fn select_declarations(&mut self) -> Listed {
        let (sources, program) = (self.sources, self.sources.program);
        let place = |loc: Loc| (loc.tokens.unit as usize, loc.tokens.start as usize);
        let functions = program.functions.iter().filter(|it| it.body.is_some() && it.provenance == Provenance::User);
        let objects = program.globals.iter().filter(|global| global.initialiser.is_some());
        let definitions: FxHashSet<_> =
            functions.map(|it| place(it.loc)).chain(objects.map(|it| place(it.loc))).collect();
        let running: FxHashSet<_> = self.outlines.keys().map(|&id| place(program.function(id).loc)).collect();
        let statics: BTreeSet<_> = self.reach.globals.iter().map(|&id| place(program.global(id).loc)).collect();
        let (mut listed, mut said) = (Listed::default(), FxHashSet::default());
        let external = program.functions.iter().filter(|it| !it.is_static && it.provenance == Provenance::User);
        let external: FxHashSet<&str> = external
            .map(|it| &*it.name)
            .chain(program.globals.iter().filter(|it| !it.is_static).map(|it| &*it.name))
            .collect();
        let placed: FxHashSet<_> = program.globals.iter().filter(|it| it.placed).map(|it| &it.name).collect();
        let mut taken = FxHashSet::default();
        for index in self.reach.units.clone() {
            let (unit, mut own, mut own_names) = (&sources.parsed.units[index], Vec::new(), Vec::new());
            let renamed = self.shared.renamed.entry(index as u32).or_default();
            renamed.insert("main".to_owned(), "surec_main".to_owned());
            for (number, declaration) in unit.declarations.iter().enumerate().filter(|(_, it)| !it.system && !it.ghost)
            {
                let (words, is_static) =
                    (&sources.plain[index][declaration.tokens.clone()], has_specifier(unit, declaration, "static"));
                let is_changed = words.iter().any(|word| word != "main" && renamed.contains_key(&**word));
                if (!is_static && !is_changed && !declaration.has_body && said.contains(words))
                    || (declaration.broken && !declaration.has_body)
                {
                    continue;
                }
                own.push(words);
                listed.declarations.push((index, number));
                let declarators = declaration.declarators.iter().filter(|_| is_static || declaration.typedef);
                for name in declarators.chain(&declaration.inner_names).map(|&at| unit.token(at).text) {
                    own_names.push(name);
                    if taken.contains(name) || (is_static && external.contains(name)) {
                        renamed.insert(name.to_owned(), format!("{name}_{}", index + 1));
                    }
                }
                let is_needed = declaration.declarators.iter().any(|&at| running.contains(&(index, at)))
                    || statics
                        .range((index, declaration.tokens.start)..(index, declaration.tokens.end))
                        .next()
                        .is_some();
                let defines = |at: &usize| definitions.contains(&(index, *at));
                let names = |at: &usize| unit.token(*at).text.to_owned();
                if !is_static && !declaration.typedef {
                    listed.declared.extend(declaration.declarators.iter().map(names));
                    listed.defined.extend(declaration.declarators.iter().filter(|at| defines(at)).map(names));
                }
                if !is_static && !has_specifier(unit, declaration, "extern") {
                    // An object at an address has no initial value, and is defined all the same.
                    listed
                        .defined
                        .extend(declaration.declarators.iter().map(names).filter(|name| placed.contains(name)));
                }
                let is_overridden = !is_static && !declaration.declarators.iter().any(defines);
                let (edits, outline) = (&mut self.edits[index], Outline::of(unit, &declaration.tokens));
                if declaration.has_body && !is_needed {
                    let start = outline
                        .body
                        .map_or_else(|| unit.find_token(declaration.tokens.start, &["{"]), |body| body.start);
                    edits.remove(if is_overridden {
                        declaration.tokens.clone()
                    } else {
                        start + 1..declaration.tokens.end - 1
                    });
                    continue;
                }
                if is_overridden && !declaration.has_body && has_specifier(unit, declaration, "__attribute__") {
                    let start = unit.find_token(declaration.tokens.start, &["=", ";"]);
                    edits.remove(start..declaration.tokens.end - 1);
                }
                let is_kept = |tokens: &std::ops::Range<usize>| !sources.plain[index][tokens.start].is_empty();
                outline
                    .addresses
                    .into_iter()
                    .filter(is_kept)
                    .for_each(|address| edits.wrap(address, "SUREC_DEVICE(", ")"));
                let inner =
                    declaration.tokens.clone().filter(|&at| declaration.has_body && unit.token(at).text == "extern");
                listed.declared.extend(inner.flat_map(|at| at..unit.find_token(at, &[";", "{"])).map(|at| names(&at)));
            }
            said.extend(own);
            taken.extend(own_names);
        }
        listed
    }

    /// The tokens on their own lines, with the directives that keep those lines' numbers.
    pub fn listing(&self, listed: &Listed) -> String {
        const LONGEST_GAP: u32 = 4;
        let (mut text, mut at_line, mut pack) = (String::new(), None, None);
        for &(index, number) in &listed.declarations {
            let (unit, edits) = (&self.sources.parsed.units[index], &self.edits[index]);
            let declaration = &unit.declarations[number];
            if std::mem::replace(&mut pack, declaration.pack) != declaration.pack {
                text += &format!("\n#pragma pack({})", pack.map_or(String::new(), |pack| pack.to_string()));
                at_line = None;
            }
            let mut previous = None;
            for at in declaration.tokens.clone() {
                let (token, plain) = (unit.token(at), &*self.sources.plain[index][at]);
                let is_alias = at > 1 && plain.starts_with('"') && unit.token(at - 2).text.trim_matches('_') == "alias";
                let aliased = is_alias.then(|| string(self.spelling(index, plain.trim_matches('"'))));
                let spelling = match aliased.as_deref().unwrap_or(plain) {
                    aliased if is_alias => aliased,
                    // With no optimisation, a call needs a definition that is not inline.
                    "inline" | "__inline" | "__inline__" | "__forceinline" => "",
                    _ if unit.is_member(at) => plain,
                    _ => self.spelling(index, plain),
                };
                let edited = edits.apply(at, spelling);
                if edited.is_empty() {
                    continue;
                }
                let indent = " ".repeat(token.column.clamp(1, 80) as usize - 1);
                match at_line {
                    Some((file, line)) if (file, line) == (token.file, token.line) => {
                        // Tokens that touch in the source can touch here.
                        let touches =
                            previous.is_some() && previous == token.bytes.map(|bytes| bytes.0) && !edits.touches(at);
                        let is_tight = touches && !token.spaced
                            || matches!(plain, ")" | "]" | ";" | ",")
                            || text.ends_with(['(', '[']);
                        text += if is_tight { "" } else { " " };
                    }
                    Some((file, line)) if file == token.file && (line..line + LONGEST_GAP).contains(&token.line) => {
                        text += &("\n".repeat((token.line - line) as usize) + &indent);
                    }
                    _ => {
                        text +=
                            &format!("\n#line {} {}\n{indent}", token.line, string(self.sources.file_name(token.file)))
                    }
                }
                text += &edited;
                at_line = Some((token.file, token.line)).filter(|_| !edited.contains('\n'));
                previous = token
                    .bytes
                    .filter(|(start, end)| end - start == edited.len() && edited == token.text)
                    .map(|bytes| bytes.1);
            }
        }
        text + "\n#pragma pack()"
    }
}
