//! Which inferred clauses to write: those that can be read back, and are then proved.

use super::anchors::{Anchor, function_anchor, loop_anchor};
use super::{Trial, faulty_addition};
use crate::checks::Check;
use crate::frontend::Addition;
use crate::ir::FunctionId;
use crate::ir::{Function, SiteMode};
use crate::verdict::{Clause, FunctionResult, Obligation, Verdict};
use crate::verify::Scope;
use std::collections::{BTreeMap, BTreeSet};

/// A frame that always holds. With none, `--require-contracts` would allow writes to the parameters' targets only.
const ANYTHING: &str = "some(void)";
/// How many versions of one clause are tried.
const MAX_TRIES: usize = 3;

/// In the order in which clauses are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Pre,
    Writes,
    Keep,
    Decrease,
    Post,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub anchor: Anchor,
    pub kind: Kind,
    pub text: String,
    /// The name of its function, and the anchor of that if it has one.
    pub owner: (String, Option<Anchor>),
}

impl Proposal {
    /// It keeps whole arrays apart, where callers need only keep apart what is used. The rest may do without it.
    fn is_separation(&self) -> bool {
        self.kind == Kind::Pre && self.text.starts_with("disjoint(")
    }

    pub fn addition(&self) -> Addition {
        let keyword = match self.kind {
            Kind::Pre => "pre",
            Kind::Writes => "writes",
            Kind::Keep => "keep",
            Kind::Decrease => "decrease",
            Kind::Post => "post",
        };
        self.anchor.addition(keyword, &self.text)
    }
}

fn owner(trial: &Trial, function: &Function) -> (String, Option<Anchor>) {
    (function.name.clone(), function_anchor(&trial.parsed, function))
}

/// What was inferred, of each kind of clause that a function or loop does not have yet.
pub fn proposals(trial: &Trial, results: &[FunctionResult]) -> Vec<Proposal> {
    // A header's function comes once from each unit, and the first stands for all.
    let mut found: BTreeMap<(Anchor, Kind), Vec<Proposal>> = BTreeMap::new();
    for result in results {
        let function = trial.program.function(result.function);
        let (contract, owner) = (&function.contract, owner(trial, function));
        let mut propose = |anchor: &Option<Anchor>, kind, is_written: bool, texts: Vec<String>| {
            let Some(anchor) = anchor.as_ref().filter(|_| !is_written && !texts.is_empty()) else { return };
            let make = |text| Proposal { anchor: anchor.clone(), kind, text, owner: owner.clone() };
            found.entry((anchor.clone(), kind)).or_insert_with(|| texts.into_iter().map(make).collect());
        };
        let inferred = |clauses: &[Clause]| clauses.iter().filter(|it| it.inferred).map(|it| it.text.clone()).collect();
        let list = |items: &[String]| Vec::from_iter((!items.is_empty()).then(|| items.join("; ")));
        propose(&owner.1, Kind::Pre, contract.has_pre, inferred(&result.pre));
        propose(
            &owner.1,
            Kind::Writes,
            contract.writes.is_some(),
            vec![result.writes.as_ref().map_or(ANYTHING.to_owned(), |items| items.join("; "))],
        );
        propose(&owner.1, Kind::Decrease, contract.variant.is_some(), list(&result.decrease));
        propose(&owner.1, Kind::Post, !contract.post.is_empty(), inferred(&result.post));
        for (inferred, body) in result.loops.iter().zip(function.body.iter().cycle()) {
            let own = &body.loops[inferred.id.index()];
            let anchor = loop_anchor(&trial.parsed, function, own);
            propose(&anchor, Kind::Keep, !own.clauses.keeps.is_empty(), inferred.keep.clone());
            propose(&anchor, Kind::Decrease, own.clauses.variant.is_some(), list(&inferred.decrease));
        }
    }
    found.into_values().flatten().collect()
}

fn findings<'r>(function: &'r Function, result: &'r FunctionResult) -> impl Iterator<Item = &'r Obligation> {
    let is_open = |it: &&Obligation| matches!(it.verdict, Verdict::Violated(_) | Verdict::Unproved { .. });
    result.obligations.iter().filter(is_open).filter(|it| function.site(it.site).mode == SiteMode::Checked)
}

/// The versions of each clause that have been put in place.
#[derive(Default)]
struct Tried(BTreeMap<(Anchor, Kind), Vec<Vec<String>>>);

impl Tried {
    /// Notes the versions that are new, and gives them.
    fn untried(&mut self, mut proposals: Vec<Proposal>) -> Vec<Proposal> {
        let mut fresh = Vec::new();
        for clause in proposals.chunk_by_mut(|a, b| (&a.anchor, a.kind) == (&b.anchor, b.kind)) {
            let versions = self.0.entry((clause[0].anchor.clone(), clause[0].kind)).or_default();
            if clause[0].kind == Kind::Writes && !versions.is_empty() {
                clause[0].text = ANYTHING.to_owned();
            }
            let texts: Vec<String> = clause.iter().map(|proposal| proposal.text.clone()).collect();
            if versions.len() < MAX_TRIES && !versions.contains(&texts) {
                versions.push(texts);
                fresh.extend_from_slice(clause);
            }
        }
        fresh
    }
}

/// Why a trial is verified.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Inferring,
    /// Clauses are being tried, and callers still see all that is inferred of a callee.
    Drafting,
    /// As `--require-contracts` does: callers see only what is written.
    ContractsAlone,
}

/// The clauses to write, and those that are withheld.
///
/// It verifies the program with the clauses in place, drops those that fail and adds what is then inferred, until
/// nothing changes. So a second run has nothing to add.
pub fn settle(
    first: &Trial,
    read: impl Fn(&[Addition]) -> Trial,
    verify: impl Fn(&Trial, Purpose, Scope) -> Vec<FunctionResult>,
) -> (Vec<Proposal>, Vec<Proposal>) {
    let (mut kept, mut withheld) = pass(first, Vec::new(), &read, &verify);
    // What was left out may verify beside what was added since.
    for _ in 1..MAX_TRIES {
        if withheld.is_empty() || kept.is_empty() {
            break;
        }
        let before: Vec<Addition> = kept.iter().map(Proposal::addition).collect();
        let again;
        (kept, again) = pass(&read(&before), kept, &read, &verify);
        withheld.extend(again);
        if kept.iter().map(Proposal::addition).eq(before) {
            break;
        }
    }
    let identity = |proposal: &Proposal| (proposal.anchor.clone(), proposal.kind, proposal.text.clone());
    let mut named: BTreeSet<_> = kept.iter().map(identity).collect();
    withheld.retain(|proposal| named.insert(identity(proposal)));
    (kept, withheld)
}

/// What a run does that finds the `written` clauses in the source. `first` has them.
fn pass(
    first: &Trial,
    written: Vec<Proposal>,
    read: &impl Fn(&[Addition]) -> Trial,
    verify: &impl Fn(&Trial, Purpose, Scope) -> Vec<FunctionResult>,
) -> (Vec<Proposal>, Vec<Proposal>) {
    let results = verify(first, Purpose::Inferring, Scope::All);
    let is_clear =
        |result: &&FunctionResult| findings(first.program.function(result.function), result).next().is_none();
    let cleared: BTreeSet<_> =
        results.iter().filter(is_clear).map(|it| owner(first, first.program.function(it.function))).collect();
    let (mut kept, mut withheld, mut tried) = (written, Vec::new(), Tried::default());
    let mut fresh = tried.untried(proposals(first, &results));
    let mut failed = BTreeSet::new();
    while !fresh.is_empty() || !failed.is_empty() {
        // A precondition that lacks a clause would be taken for the whole of it.
        let broken: BTreeSet<_> = failed
            .iter()
            .map(|&at: &usize| &kept[at])
            .filter(|it| it.kind == Kind::Pre && !it.is_separation())
            .map(|it| it.anchor.clone())
            .collect();
        let is_kept =
            |index, it: &Proposal| !(failed.contains(&index) || (it.kind == Kind::Pre && broken.contains(&it.anchor)));
        let (good, bad): (Vec<_>, Vec<_>) = kept.drain(..).enumerate().partition(|(index, it)| is_kept(*index, it));
        withheld.extend(bad.into_iter().map(|(_, proposal)| proposal));
        kept.extend(good.into_iter().map(|(_, proposal)| proposal).chain(fresh.drain(..)));
        kept.sort_by(|a, b| (&a.anchor, a.kind).cmp(&(&b.anchor, b.kind)));

        let trial = read(&kept.iter().map(Proposal::addition).collect::<Vec<_>>());
        failed = unreadable(&trial, first, kept.len());
        if failed.is_empty() {
            let results = verify(&trial, Purpose::Drafting, Scope::All);
            failed = refuted(&trial, &results, &kept, &cleared);
            if failed.is_empty() {
                fresh = tried.untried(proposals(&trial, &results));
            }
            if failed.is_empty() && fresh.is_empty() {
                let is_claim =
                    |it: &Proposal| matches!(it.kind, Kind::Keep | Kind::Post) && cleared.contains(&it.owner);
                let owners: BTreeSet<_> = kept.iter().filter(|it| is_claim(it)).map(|it| &it.owner).collect();
                let is_owner = |&id: &FunctionId| owners.contains(&owner(&trial, trial.program.function(id)));
                let functions: Vec<_> = trial.program.function_ids().filter(is_owner).collect();
                let results = verify(&trial, Purpose::ContractsAlone, Scope::Functions(&functions));
                failed = refuted(&trial, &results, &kept, &BTreeSet::new());
                failed.retain(|&at| is_claim(&kept[at]));
            }
        }
    }
    (kept, withheld)
}

/// The additions that are in error or not modelled; all of them, if one has caused an error elsewhere.
fn unreadable(trial: &Trial, first: &Trial, count: usize) -> BTreeSet<usize> {
    let mut failed: BTreeSet<_> = trial.errors.iter().filter_map(faulty_addition).collect();
    for function in &trial.program.functions {
        let sites =
            (0..).map(crate::ir::SiteId).zip(&function.sites).filter(|(_, site)| site.check == Check::Unsupported);
        failed.extend(sites.filter_map(|(id, _)| trial.addition_at(function, id)));
    }
    if failed.is_empty() && trial.errors.len() > first.errors.len() { (0..count).collect() } else { failed }
}

/// The additions that are not proved, or that give findings to a function that had none.
fn refuted(
    trial: &Trial,
    results: &[FunctionResult],
    kept: &[Proposal],
    cleared: &BTreeSet<(String, Option<Anchor>)>,
) -> BTreeSet<usize> {
    let mut by_owner: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    kept.iter()
        .enumerate()
        .for_each(|(index, proposal)| by_owner.entry((&proposal.owner, proposal.kind)).or_default().push(index));
    let clauses = |function, kind| by_owner.get(&(&owner(trial, function), kind)).cloned().unwrap_or_default();
    let (mut failed, mut suspects) = (BTreeSet::new(), BTreeSet::new());
    for result in results {
        let function = trial.program.function(result.function);
        let (mut own, mut causes) = (Vec::new(), Vec::new());
        for finding in findings(function, result) {
            let added = finding.origin.and_then(|it| trial.addition_at(trial.program.function(it.function), it.site));
            match (trial.addition_at(function, finding.site), function.site(finding.site).check) {
                (Some(index), _) => own.push(index),
                (None, Check::Frame) => own.extend(clauses(function, Kind::Writes)),
                (None, _) if cleared.contains(&owner(trial, function)) => causes.push(added),
                _ => {}
            }
        }
        // The first suspect is a callee's separation, then the function's own precondition, and then a callee's.
        own.extend(causes.iter().flatten().filter(|&&index| kept[index].is_separation()));
        let pre = clauses(function, Kind::Pre);
        if own.is_empty() && !causes.is_empty() {
            suspects.extend(if pre.is_empty() { causes.into_iter().flatten().collect() } else { pre });
        }
        failed.extend(own);
    }
    failed.extend(suspects);
    failed
}
