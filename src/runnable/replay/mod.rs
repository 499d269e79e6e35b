//! A program that makes a violation happen: the code that it needs, its inputs and its environment.

mod environment;
mod failure;
mod includes;
mod inputs;
mod unbuilt;
mod units;

use super::claims::{Shared, Translator};
use super::contracts::{Checker, Cycles, ghost_functions};
use super::edits::Edits;
use super::outline::Outline;
use super::spelling::{in_comment, is_name};
use super::{CHECKS_HEADER, Sources};
use crate::checks::Check;
use crate::frontend::{Command, Flags};
use crate::ir::{FunctionId, Provenance, SiteRef};
use crate::verdict::Counterexample;
use crate::witness::describe;
use std::collections::BTreeMap;
use units::Reach;

const HARNESS_HEADER: &str = include_str!("harness.h");

pub struct Violation<'a> {
    /// The obligation, as it is reported.
    pub site: SiteRef,
    pub counterexample: &'a Counterexample,
}

struct Replay<'a> {
    sources: &'a Sources<'a>,
    run: &'a Counterexample,
    /// The check that fails, which may be in a callee of the reported one.
    failure: SiteRef,
    reach: Reach,
    shared: Shared,
    /// By unit.
    edits: Vec<Edits>,
    /// Of the functions that may run.
    outlines: BTreeMap<FunctionId, Outline>,
}

/// `commands` are those of the units.
pub fn replay(sources: &Sources, commands: &[Command], violation: &Violation) -> String {
    let (program, run) = (sources.program, violation.counterexample);
    let reach = Reach::of(sources, run);
    let compiled = reach.functions.iter().map(|&id| (id, program.function(id))).filter(|(_, function)| {
        function.provenance == Provenance::User
            && function.body.is_some()
            && is_name(&function.name)
            && sources.is_compiled(function.loc)
    });
    let outlines = compiled.map(|(id, function)| {
        (id, Outline::of(&sources.parsed.units[function.loc.tokens.unit as usize], &sources.declaration_of(function)))
    });
    let mut replay = Replay {
        sources,
        run,
        failure: run.path.last().copied().unwrap_or(violation.site),
        outlines: outlines.collect(),
        reach,
        shared: Shared { has_extents: true, ..Shared::default() },
        edits: sources.plain.iter().map(|_| Edits::default()).collect(),
    };
    let listed = replay.select_declarations();
    let choices = replay.supply_choices();
    let main = replay.main_function();
    let cycles = Cycles::of(program);
    replay.add_checks(&cycles);
    let code = replay.listing(&listed);
    let stand_ins = replay.stand_ins(&listed);
    let entry = replay.unbuilt_entry().unwrap_or_default();
    let (prototypes, ghosts) = ghost_functions(sources, &mut replay.shared);

    let directives = includes::includes(sources, &replay.reach.units);
    let of_pointers = program.site(replay.failure).check == Check::PointerPair;
    let heading = replay.heading(&commands[replay.reach.units[0]], violation.site);
    let (pairs, cycles) = (if of_pointers { 2 } else { 0 }, cycles.declarations());
    let text = format!(
        "{heading}{directives}\n#define SUREC_POINTER_PAIRS \"{pairs}\"\n{CHECKS_HEADER}\n{HARNESS_HEADER}\n\
         {cycles}{prototypes}{choices}\n/* The code, preprocessed. What cannot run here has no body. */{code}\n"
    );
    format!("{text}#line {} \"replay.c\"\n{ghosts}{stand_ins}\n{entry}{main}", text.lines().count() + 2)
}

impl Replay<'_> {
    fn heading(&self, command: &Command, site: SiteRef) -> String {
        let (program, reported) = (self.sources.program, self.sources.program.site(site));
        let sanitizers = match program.site(self.failure).check {
            Check::PointerPair => ",pointer-compare,pointer-subtract",
            Check::FloatCast => ",float-cast-overflow",
            _ => "",
        };
        let text = |word: &std::ffi::OsString| word.to_string_lossy().into_owned();
        let mut words =
            vec!["cc".to_owned(), "-g".into(), "-w".into(), format!("-fsanitize=address,undefined{sanitizers}")];
        let flags =
            Flags::select(&[&command.compiler[1..], &command.flags].concat(), &command.directory).unwrap_or_default();
        let mut flags = flags.0.iter().map(text);
        while let Some(flag) = flags.next() {
            let layout =
                ["-m32", "-fshort-", "-fsingle-", "-fsigned-", "-funsigned-", "-fwrapv", "-fms-ext", "-std=gnu"];
            if flag == "-isystem" {
                words.push(flag);
                words.extend(flags.next().map(|folder| text(&command.directory.join(folder).into())));
            } else if layout.iter().any(|start| flag.starts_with(start)) {
                words.push(flag);
            }
        }
        let build = shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default();
        let place = format!("{}:{}", self.sources.file_name(reported.loc.file), reported.loc.line);
        let mut lines = vec![
            format!("{} replay.c -lm -o replay && ./replay", build.replace(&format!("'{}'", words[3]), &words[3])),
            String::new(),
            format!("{place}: violated {}: {}", reported.check.name(), reported.text),
            format!("The run starts in {}.", program.function(self.run.entry).name),
        ];
        let inputs = describe(program, self.run.entry, &self.run.inputs);
        lines.extend(inputs.into_iter().map(|(name, value)| format!("    {name} = {value}")));
        let lines: Vec<_> = lines.iter().map(|line| format!(" {}", in_comment(line)).trim_end().to_owned()).collect();
        format!("/*{}\n */\n", lines.join("\n *"))
    }

    /// Only the clause that fails is checked, so that nothing else can stop the run.
    fn add_checks(&mut self, cycles: &Cycles) {
        let (program, failure) = (self.sources.program, self.failure);
        let of_recursion = |site: SiteRef| {
            program.function(site.function).contract.variant.as_ref().is_some_and(|variant| variant.site == site.site)
        };
        for (&id, outline) in &self.outlines {
            let function = program.function(id);
            let edits = &mut self.edits[function.loc.tokens.unit as usize];
            let mut translator = Translator::new(self.sources, &mut self.shared, function, false);
            let on_entry =
                (id == failure.function).then(|| failure::expose(&mut translator, failure.site, outline, edits));
            if let [.., call, _] = self.run.path[..]
                && call.function == id
                && self.sources.is_ghost(program.function(failure.function).loc)
            {
                failure::expose_ghost_call(&mut translator, call.site, failure, edits);
            }
            let is_wanted = |site| {
                let site = SiteRef { function: id, site };
                site == failure || (of_recursion(site) && of_recursion(failure))
            };
            Checker { translator, is_wanted: &is_wanted }.edit(
                id,
                cycles,
                outline,
                on_entry.flatten().into_iter().collect(),
                edits,
            );
        }
    }
}
