//! A function's clauses, as checks in its body.

use super::Sources;
use super::claims::{Printed, Shared, Translator, promised_result};
use super::edits::Edits;
use super::outline::{LoopTokens, Outline};
use super::places::{GHOST_MEMBER, RESULT};
use super::spelling::{in_comment, scalar_type, string};
use crate::checks::Check;
use crate::frontend::Unit;
use crate::ir::{
    Claim, Expr, Function, FunctionId, Loop, Op, Parameter, Program, SiteId, SnapshotId, TypeKind, Variant,
};
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The variable that holds the latest call, for each function that has a variant and can call itself.
pub struct Cycles(FxHashMap<FunctionId, String>);

impl Cycles {
    pub fn of(program: &Program) -> Cycles {
        let calls =
            program.function_ids().flat_map(|id| program.function(id).callees().map(move |callee| (id, callee)));
        let graph = DiGraphMap::<FunctionId, ()>::from_edges(calls);
        let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
        let cycles = groups.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
        let named = cycles.flat_map(|group| {
            let name = format!("surec_calls_{}", group[0].0);
            group.into_iter().map(move |id| (id, name.clone()))
        });
        Cycles(named.filter(|(id, _)| program.function(*id).contract.variant.is_some()).collect())
    }

    pub fn declarations(&self) -> String {
        let declare = |name| format!("static SUREC_THREAD_LOCAL struct surec_call *{name} __attribute__((unused));\n");
        self.0.values().collect::<BTreeSet<_>>().into_iter().map(declare).collect()
    }
}

/// The string literal that reports a site's failure.
pub fn message(sources: &Sources, function: &Function, site: SiteId) -> String {
    let site = function.site(site);
    let is_inferred = sources.program.is_added(site.loc);
    let (loc, origin) = if is_inferred { (function.loc, "inferred ") } else { (site.loc, "") };
    let (file, check) = (sources.file_name(loc.file), site.check.name());
    let text = site.text.replace("_ecv_", "");
    string(&format!("{file}:{}: {origin}{check} fails in {}: {text}", loc.line, function.name))
}

fn lines(statements: impl IntoIterator<Item = String>) -> String {
    statements.into_iter().map(|statement| format!("\n    {statement}")).collect()
}

pub struct Checker<'a> {
    pub translator: Translator<'a>,
    /// Which clauses to check.
    pub is_wanted: &'a dyn Fn(SiteId) -> bool,
}

impl Checker<'_> {
    fn message(&self, site: SiteId) -> String {
        message(self.translator.sources, self.translator.function, site)
    }

    fn remark(&self, heading: &str, site: SiteId, why: &str) -> String {
        format!("/* {heading} ({why}): {} */", in_comment(&self.translator.function.site(site).text))
    }

    fn check(&mut self, site: SiteId, claim: &Expr) -> Vec<String> {
        if !(self.is_wanted)(site) {
            return Vec::new();
        }
        let mut condition = self.translator.claim(claim);
        if self.translator.omitted == Some(GHOST_MEMBER) {
            // What is left would measure the object as if it had that member.
            condition = "1".to_owned();
        }
        let heading = if condition == "1" { "Not checked" } else { "Checked in part" };
        let remark = self.translator.omitted.take().map(|why| self.remark(heading, site, why));
        let check = (condition != "1").then(|| format!("SUREC_CHECK({condition}, {});", self.message(site)));
        remark.into_iter().chain(check).collect()
    }

    fn checks(&mut self, claims: &[Claim]) -> Vec<String> {
        claims.iter().flat_map(|claim| self.check(claim.site, &claim.condition)).collect()
    }

    /// The declaration of `surec_measure`, or else a remark.
    fn measure(&mut self, variant: &Variant) -> Result<String, String> {
        let components: Printed<Vec<_>> = variant.components.iter().map(|it| self.translator.number(it)).collect();
        let components = components.map_err(|why| self.remark("Not checked", variant.site, why))?;
        Ok(format!("const surec_int surec_measure[] = {{{}}};", components.join(", ")))
    }

    /// What declares and what assigns the chosen saved values.
    fn saved(&self, from: usize, is_chosen: impl Fn(SnapshotId) -> bool) -> (Vec<String>, Vec<String>) {
        let saved = self.translator.saved[from..].iter().filter(|saved| is_chosen(saved.snapshot));
        saved.map(|saved| (saved.declaration.clone(), saved.assignment.clone())).unzip()
    }

    /// `on_entry` follows the checks of the precondition.
    pub fn edit(
        &mut self,
        id: FunctionId,
        cycles: &Cycles,
        outline: &Outline,
        on_entry: Vec<String>,
        edits: &mut Edits,
    ) {
        let (sources, function) = (self.translator.sources, self.translator.function);
        let (Some(tokens), Some(body)) = (outline.body.clone(), &function.body) else { return };
        let unit = &sources.parsed.units[function.loc.tokens.unit as usize];
        self.translator.now = Some(SnapshotId::ENTRY);
        let mut entry = self.checks(&function.contract.pre);
        entry.extend(on_entry);
        let variant = function.contract.variant.as_ref().filter(|variant| (self.is_wanted)(variant.site));
        if let Some((variant, latest)) = variant.zip(cycles.0.get(&id)) {
            let (count, message) = (variant.components.len(), self.message(variant.site));
            entry.extend(self.measure(variant).map_or_else(|remark| vec![remark], |measure| vec![
                measure,
                format!("struct surec_call surec_call __attribute__((cleanup(surec_leave))) = {{surec_measure, {count}, {message}, &{latest}, 0}};"),
                "surec_enter(&surec_call);".to_owned(),
            ]));
        }
        self.translator.now = None;
        let mut seen = FxHashSet::default();
        for found in body.loops.iter().filter(|found| seen.insert(found.loc.tokens.start)) {
            if let Some(tokens) =
                outline.loops.get(&(found.loc.tokens.start as usize)).filter(|_| sources.is_compiled(found.loc))
            {
                self.edit_loop(found, unit, tokens, edits);
            }
        }
        self.edit_assertions(outline, edits);
        let mut exit = self.checks(&function.contract.post);
        self.save_for_ghosts(edits);
        if function.contract.writes.is_some() && function.contract.written && !self.translator.shared.has_extents {
            entry.push("/* Not checked (a frame): writes */".to_owned());
        }
        let unmodelled = (0..).map(SiteId).zip(&function.sites).filter(|(id, site)| {
            site.check == Check::Unsupported && sources.is_ghost(site.loc) && (self.is_wanted)(*id)
        });
        entry.extend(
            unmodelled
                .map(|(id, site)| self.remark("Not checked", id, &format!("not modelled, line {}", site.loc.line))),
        );
        if exit.iter().any(|line| line.starts_with("SUREC_CHECK")) {
            entry.extend(self.divert_returns(outline, edits));
            exit.insert(0, "surec_return:".to_owned());
            exit.push(if has_result(function) { format!("return {RESULT};") } else { "return;".to_owned() });
        }
        let (declarations, assignments) = self.saved(0, |snapshot| snapshot == SnapshotId::ENTRY);
        entry.extend(declarations.into_iter().chain(assignments));
        if !entry.is_empty() || !exit.is_empty() {
            edits.wrap(tokens, format!("{{{}\n", lines(entry)), format!("{}\n}}", lines(exit)));
        }
    }

    /// Saves what claims read of a sequence that a ghost variable keeps.
    fn save_for_ghosts(&self, edits: &mut Edits) {
        let sources = self.translator.sources;
        for statement in self.translator.function.statements().filter(|statement| sources.is_ghost(statement.loc)) {
            let (&Op::Snapshot(own), Some(start)) = (&statement.op, sources.start_of_ghost(statement.loc)) else {
                continue;
            };
            let (declarations, assignments) = self.saved(0, |snapshot| snapshot == own);
            if !declarations.is_empty() {
                edits.wrap(start..start + 1, lines(declarations.into_iter().chain(assignments)), "");
            }
        }
    }

    /// Sends each `return` to the checks at the end, and gives the declaration of the result.
    fn divert_returns(&self, outline: &Outline, edits: &mut Edits) -> Option<String> {
        let function = self.translator.function;
        let plain = &self.translator.sources.plain[function.loc.tokens.unit as usize];
        for tokens in outline.returns.iter().filter(|tokens| !plain[tokens.start].is_empty()) {
            let has_value = tokens.len() > 2 && has_result(function);
            edits.replace(tokens.start, if has_value { format!("{RESULT} = (") } else { String::new() });
            edits.replace(tokens.end - 1, if has_value { ");" } else { ";" });
            edits.wrap(tokens.clone(), "{ ", " goto surec_return; }");
        }
        let parameters = function.parameters.iter().zip(&function.registers);
        let real = parameters.filter(|(kind, _)| **kind != Parameter::StructResult);
        let names: Vec<_> = real.filter_map(|(_, register)| self.translator.variable(&register.name).ok()).collect();
        let name = self.translator.linked_name(&function.name, function.loc);
        has_result(function).then(|| format!("__typeof__({name}({})) {RESULT} = {{0}};", names.join(", ")))
    }

    fn edit_assertions(&mut self, outline: &Outline, edits: &mut Edits) {
        let function = self.translator.function;
        let (mut seen, mut checks) = (FxHashSet::default(), vec![Vec::new(); outline.assertions.len()]);
        for statement in function.statements() {
            let Op::Check(site, claim) = &statement.op else { continue };
            let start = function.site(*site).loc.tokens.start as usize;
            let index = outline.assertions.partition_point(|tokens| tokens.end <= start);
            if outline.assertions.get(index).is_some_and(|tokens| tokens.contains(&start)) && seen.insert(*site) {
                checks[index].extend(self.check(*site, claim));
            }
        }
        let plain = &self.translator.sources.plain[function.loc.tokens.unit as usize];
        for (tokens, checks) in outline.assertions.iter().zip(checks) {
            if !checks.is_empty() && !plain[tokens.start].is_empty() {
                edits.wrap(tokens.clone(), format!("(({{ {} }}), ", checks.join(" ")), ")");
            }
        }
    }

    /// The checks at the head go before the condition, and that of the variant before the body.
    fn edit_loop(&mut self, found: &Loop, unit: &Unit, tokens: &LoopTokens, edits: &mut Edits) {
        let (clauses, first_saved) = (&found.clauses, self.translator.saved.len());
        let (mut before, mut head, mut start) = (Vec::new(), self.checks(&clauses.keeps), Vec::new());
        let (relations, number) = (self.checks(&clauses.relations), found.head.0);
        if !relations.is_empty() {
            before.push(format!("int surec_rounds{number} = 0;"));
            head.push(format!("if (surec_rounds{number}) {{ {} }}", relations.join(" ")));
            head.push(format!("surec_rounds{number} = 1;"));
        }
        if let Some(variant) = clauses.variant.as_ref().filter(|variant| (self.is_wanted)(variant.site)) {
            let (count, last, message) =
                (variant.components.len(), format!("surec_last{number}"), self.message(variant.site));
            // Of a list, only the component that changes is held to its bound.
            let first = if count == 1 { "surec_measure[0] >= 0" } else { "1" };
            match self.measure(variant) {
                Err(remark) => before.push(remark),
                Ok(measure) => {
                    before.push(format!("surec_int {last}[{count}] = {{0}}; int {last}_set = 0;"));
                    start.extend([
                        measure,
                        format!("SUREC_CHECK({last}_set ? surec_lowers({last}, surec_measure, {count}) : {first}, {message});"),
                        format!("__builtin_memcpy({last}, surec_measure, sizeof {last}); {last}_set = 1;"),
                    ]);
                }
            }
        }
        let is_previous = |snapshot| Some(snapshot) == clauses.previous;
        let old = self.saved(first_saved, |snapshot| snapshot != SnapshotId::ENTRY && !is_previous(snapshot));
        let previous = self.saved(first_saved, is_previous);
        before.extend([old.0, old.1, previous.0].concat());
        head.extend(previous.1);
        if before.is_empty() && head.is_empty() {
            return;
        }

        let (keyword, before) = (tokens.whole.start, lines(before));
        let test = if head.is_empty() { String::new() } else { format!("({{{}\n    }}), ", lines(head.clone())) };
        let mut on_entering = String::new();
        match unit.token(keyword).text {
            "do" => {
                edits.wrap(tokens.whole.clone(), format!("{{{before} "), " }");
                on_entering = lines(head);
            }
            "while" => {
                edits.wrap(tokens.whole.clone(), format!("{{{before} "), " }");
                edits.replace(keyword + 1, format!("({test}"));
            }
            // `for (a; b; c)` becomes `{ a; for (; b; c) }`, so that what is saved may use what `a` declares.
            _ => {
                let end = unit.find_token(keyword + 2, &[";"]);
                let always = if unit.token(end + 1).text == ";" { "1" } else { "" };
                edits.wrap(tokens.whole.clone(), "{", " }");
                edits.remove(keyword..keyword + 2);
                edits.replace(end, format!(";{before} for (; {test}{always}"));
            }
        }
        if !on_entering.is_empty() || !start.is_empty() {
            edits.wrap(tokens.body.clone(), format!("{{{on_entering}{}\n    ", lines(start)), " }");
        }
    }
}

fn has_result(function: &Function) -> bool {
    function.result.is_some() || function.parameters.contains(&Parameter::StructResult)
}

/// The head of a function of ours that has the same representation.
pub fn stand_in_head(program: &Program, function: &Function, name: &str) -> String {
    let parameters = function.registers[..function.parameters.len()].iter().enumerate();
    let parameters: Vec<_> =
        parameters.map(|(index, it)| format!("{} surec_parameter{index}", scalar_type(program, it.ty))).collect();
    let result = function.result.map_or("int".to_owned(), |ty| scalar_type(program, ty));
    format!("{result} {name}({})", if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") })
}

/// What a function with no body returns by its contract.
fn promised(translator: &mut Translator) -> Option<String> {
    let (term, ty) = promised_result(translator.function).zip(translator.function.result)?;
    match translator.sources.program.ty(ty).kind {
        TypeKind::Pointer(_) => translator.bytes(term).ok(),
        _ => translator.number(term).ok(),
    }
}

/// A body that checks the wanted preconditions, and returns what the contract says or else zero.
pub fn stand_in_body(
    sources: &Sources,
    shared: &mut Shared,
    function: &Function,
    is_wanted: &dyn Fn(SiteId) -> bool,
) -> String {
    let mut checker = Checker { translator: Translator::new(sources, shared, function, true), is_wanted };
    checker.translator.now = Some(SnapshotId::ENTRY);
    let checks = lines(checker.checks(&function.contract.pre));
    format!("{{{checks}\n    return {};\n}}\n", promised(&mut checker.translator).unwrap_or_else(|| "0".to_owned()))
}

/// The prototypes and the definitions of the ghost functions that are called.
pub fn ghost_functions(sources: &Sources, shared: &mut Shared) -> (String, String) {
    let (mut prototypes, mut definitions, mut done) = (String::new(), String::new(), BTreeSet::new());
    while let Some(&id) = shared.ghosts.difference(&done).next() {
        done.insert(id);
        let function = sources.program.function(id);
        let head = stand_in_head(sources.program, function, &format!("surec_ghost_{}_{}", function.name, id.0));
        let mut translator = Translator::new(sources, shared, function, true);
        translator.now = Some(SnapshotId::ENTRY);
        let tests = function.contract.pre.iter().map(|claim| translator.claim(&claim.condition));
        let tests: String =
            tests.map(|test| format!("    if (!({test})) {{ surec_outside = 1; return 0; }}\n")).collect();
        let value = promised(&mut translator).unwrap_or_else(|| "(surec_unknown(), 0)".to_owned());
        let result = function.result.map_or("int".to_owned(), |ty| scalar_type(sources.program, ty));
        prototypes += &format!("static {head};\n");
        definitions += &format!(
            "static {head}\n{{\n    {result} {RESULT};\n    \
             if (surec_undecided || surec_depth > SUREC_DEEPEST) {{ surec_unknown(); return 0; }}\n\
             {tests}    surec_depth++;\n    {RESULT} = {value};\n    surec_depth--;\n    return {RESULT};\n}}\n"
        );
    }
    (prototypes, definitions)
}
