//! What a run shows about each guideline. Silence is never compliance.

use super::Run;
use super::guidelines::Guideline;
use crate::checks::{Check, Duty, WhenOff};
use crate::project::Category;
use crate::report::policy::deviation_for;
use crate::report::{Obligation, Report, Verdict};
use crate::text::counted;

/// In the order in which a reader should look at them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Violations,
    Unproved,
    Conditional,
    Deviations,
    PartlyChecked,
    Compliant,
    Disapplied,
    NotChecked,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Violations => "Violations",
            Status::Unproved => "Unproved",
            Status::Conditional => "Conditional",
            Status::Deviations => "Deviations",
            Status::PartlyChecked => "Partly checked",
            Status::Compliant => "Compliant",
            Status::Disapplied => "Disapplied",
            Status::NotChecked => "Not checked",
        }
    }
}

pub struct Assessment<'a> {
    pub guideline: &'a Guideline<'a>,
    pub obligations: Vec<&'a Obligation>,
    pub status: Status,
    pub explanation: String,
}

pub fn assess<'a>(report: &'a Report, guidelines: &'a [Guideline], run: &Run) -> Vec<Assessment<'a>> {
    let is_required_call =
        |each: &Obligation| each.verdict == Verdict::Required && each.operation.check == Check::Precondition;
    let assessor = Assessor {
        run,
        doubt: doubt(report, run),
        has_errors: !report.errors.is_empty(),
        unchecked: report.summary().unchecked_preconditions,
        has_required_call: report.obligations.iter().any(is_required_call),
    };
    let assess = |guideline: &'a Guideline| {
        let candidates = if guideline.checks.is_empty() { &[] } else { &report.obligations[..] };
        let obligations: Vec<_> = candidates.iter().filter(|obligation| guideline.concerns(obligation)).collect();
        let (status, explanation) = assessor.judge(guideline, &obligations);
        Assessment { guideline, obligations, status, explanation }
    };
    guidelines.iter().map(assess).collect()
}

/// Why no proof in this run can be taken as compliance, if there is such a reason.
fn doubt(report: &Report, run: &Run) -> Option<String> {
    let is_assumed = |check: Check| check.info().when_off == WhenOff::Assumed;
    let is_off =
        |check: &&Check| check.info().on_by_default && is_assumed(**check) && !run.settings.checks.contains(**check);
    // Other proofs lean on contracts and invariants, and cannot see into what is not modelled. An
    // open call names one origin, but may break its callee's precondition in other ways too.
    let undermines = |obligation: &&Obligation| {
        let check = obligation.operation.check;
        let is_leant_on = (check.info().duty == Duty::Author && is_assumed(check))
            || matches!(check, Check::Precondition | Check::Unsupported | Check::Frame | Check::Assertion);
        is_leant_on && obligation.verdict.is_open() && obligation.allowed.is_none()
    };
    if !report.errors.is_empty() {
        Some("Some code could not be analysed.".to_owned())
    } else if let Some(check) = Check::ALL.iter().find(is_off) {
        Some(format!("The proofs assume the check {}, which is off.", check.name()))
    } else {
        let open = &report.obligations.iter().find(undermines)?.operation;
        Some(format!("The proofs rest on an open {} obligation at {}.", open.check.name(), open.place))
    }
}

struct Assessor<'a> {
    run: &'a Run<'a>,
    doubt: Option<String>,
    has_errors: bool,
    /// How many inferred preconditions no analysed call checks.
    unchecked: usize,
    /// Such a call may pass on a duty under any guideline, not only its origin's.
    has_required_call: bool,
}

impl Assessor<'_> {
    fn judge(&self, guideline: &Guideline, obligations: &[&Obligation]) -> (Status, String) {
        let enabled = guideline.checks.iter().filter(|&&check| self.run.settings.checks.contains(check)).count();
        // A baseline is no deviation, an `allow` needs an approved record, and a mandatory rule has no deviations.
        let is_deviation = |obligation: &Obligation| {
            let record = deviation_for(self.run.project, obligation).filter(|_| obligation.allowed.is_some());
            guideline.category != Category::Mandatory && record.is_some_and(|record| record.approved_by.is_some())
        };
        let count =
            |test: &dyn Fn(&Obligation) -> bool| obligations.iter().filter(|obligation| test(obligation)).count();
        // An allowed obligation adds nothing to a precondition, so only `proved` settles it.
        let is_open =
            |each: &Obligation| each.verdict.is_open() || (each.allowed.is_some() && each.verdict != Verdict::Proved);
        let violated = count(&|each| each.verdict == Verdict::Violated && !is_deviation(each));
        let open = count(&|each| is_open(each) && !is_deviation(each));
        let deviations = count(&is_open);
        let rests_on_proofs = !guideline.checks.iter().all(|check| check.needs_no_prover());
        let is_conditional = rests_on_proofs
            && self.unchecked > 0
            && (self.has_required_call || count(&|each| each.verdict == Verdict::Required) > 0);

        if guideline.category == Category::Disapplied {
            (Status::Disapplied, guideline.configured.and_then(|each| each.reason.clone()).unwrap_or_default())
        } else if guideline.checks.is_empty() {
            (Status::NotChecked, String::new())
        } else if violated > 0 {
            (Status::Violations, format!("{} with no approved deviation.", counted(violated, "violation")))
        } else if open > 0 {
            (Status::Unproved, format!("{} to review.", counted(open, "open obligation")))
        } else if enabled == 0 {
            (Status::NotChecked, "Its checks are off.".to_owned())
        } else if let Some(doubt) = self.doubt.as_ref().filter(|_| rests_on_proofs || self.has_errors) {
            (Status::Unproved, doubt.clone())
        } else if !guideline.is_decided || enabled < guideline.checks.len() {
            (Status::PartlyChecked, "Nothing is open, but the checks cover only part of this guideline.".to_owned())
        } else if is_conditional {
            let preconditions = counted(self.unchecked, "inferred precondition");
            (Status::Conditional, format!("Holds if callers outside this run meet {preconditions}."))
        } else if deviations > 0 {
            (Status::Deviations, format!("{} under an approved deviation.", counted(deviations, "obligation")))
        } else if obligations.is_empty() {
            (Status::Compliant, "The code has no such operation.".to_owned())
        } else {
            (Status::Compliant, "Proved, under the run's assumptions.".to_owned())
        }
    }
}
